//! The objects behind handles, and errors.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

/// A module, an aggregate, a builder, a JIT, code or an output. It lives until `firth_free`.
pub type FirthObject = u64;

pub(crate) type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// An object, which has its name for messages.
pub(crate) trait Object: Any + Send {
    const KIND: &str;
}

static OBJECTS: RwLock<BTreeMap<FirthObject, Arc<dyn Any + Send + Sync>>> = RwLock::new(BTreeMap::new());
static LAST_HANDLE: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static ERROR: RefCell<CString> = RefCell::default();
}

/// The low half of the handle is zero. The handles of the object's parts count up from it.
pub(crate) fn add(object: impl Object) -> Outcome<FirthObject> {
    let last = LAST_HANDLE.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |last| last.checked_add(1));
    let handle = u64::from(last.map_err(|_| "there are no more handles")? + 1) << 32;
    OBJECTS.write().unwrap_or_else(PoisonError::into_inner).insert(handle, Arc::new(Mutex::new(object)));
    Ok(handle)
}

pub(crate) fn with<O: Object, T>(handle: FirthObject, work: impl FnOnce(&mut O) -> Outcome<T>) -> Outcome<T> {
    let object = OBJECTS.read().unwrap_or_else(PoisonError::into_inner).get(&handle).cloned();
    let object = object.and_then(|object| object.downcast::<Mutex<O>>().ok());
    let object = object.ok_or_else(|| format!("{handle:#x} is not a live {}", O::KIND))?;
    let mut object = object.lock().map_err(|_| format!("an internal error has damaged this {}", O::KIND))?;
    work(&mut object)
}

/// The handle of an object's part.
pub(crate) fn part(owner: FirthObject, index: usize) -> u64 {
    owner + 1 + index as u64
}

/// The index of a part. It is out of range if another object owns it.
pub(crate) fn index(owner: FirthObject, part: u64) -> usize {
    part.wrapping_sub(owner + 1) as usize
}

/// Runs the body of a function of the interface. If that fails, it notes why and gives nothing.
pub(crate) fn guard<T: Default>(work: impl FnOnce() -> Outcome<T>) -> T {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|it| Err(firth::Error::from_panic(it).into()));
    outcome.unwrap_or_else(|error| {
        let message = CString::new(error.to_string().replace('\0', "\\0")).unwrap_or_default();
        // A thread that is ending has nowhere to keep it.
        let _ = ERROR.try_with(|last| last.replace(message));
        T::default()
    })
}

/// Why this thread's latest failure happened. The text lasts until its next one.
#[unsafe(no_mangle)]
pub extern "C" fn firth_error() -> *const c_char {
    ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Frees an object. No address in freed code or in a freed output may be used again.
#[unsafe(no_mangle)]
pub extern "C" fn firth_free(object: FirthObject) -> bool {
    guard(|| {
        let removed = OBJECTS.write().unwrap_or_else(PoisonError::into_inner).remove(&object);
        removed.map(|_| true).ok_or_else(|| format!("{object:#x} is not a live object").into())
    })
}
