//! What instances are made of. Compiled code holds the addresses of these, and reads the first fields of some.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::{io, ptr};

use wasmparser::{FuncType, GlobalType, MemoryType, TableType};

pub const PAGE_BITS: u64 = 16;

/// What a reference to a function points to.
#[repr(C)]
pub struct Function {
    pub code: Cell<usize>,
    /// Equal for equal types, throughout a store.
    pub type_id: u32,
    pub ty: FuncType,
}

pub struct Tag {
    pub type_id: u32,
    pub ty: FuncType,
}

pub struct Global {
    pub ty: GlobalType,
    pub initial: u128,
    /// Where a mutable one lies, once its module is compiled, if other modules can see it.
    pub address: Cell<usize>,
}

impl Global {
    pub fn bits(&self) -> u128 {
        // SAFETY: the store keeps the code that holds these sixteen bytes.
        if self.address.get() == 0 { self.initial } else { unsafe { *(self.address.get() as *const u128) } }
    }
}

/// The range of `count` items from `start`, if it lies within `length`.
fn within(start: u64, count: u64, length: usize) -> Option<Range<usize>> {
    (start + count <= length as u64).then_some(start as usize..(start + count) as usize)
}

/// Every address that an instruction can form lies in its reservation, so an access needs no check: beyond the memory's
/// size it faults.
#[repr(C)]
pub struct Memory {
    /// In bytes.
    pub size: Cell<u64>,
    pub base: *mut u8,
    pub ty: MemoryType,
}

/// An index and an offset of 32 bits each, and the widest access.
const RESERVATION: usize = (2 << 32) + (1 << PAGE_BITS);
/// A memory that starts here has a base that fits into an instruction, and so needs no register for it.
const LOW_ADDRESS: usize = 1 << 16;

impl Memory {
    pub fn new(ty: MemoryType) -> io::Result<Memory> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the address is only a wish, so the mapping overlaps nothing.
        let base = unsafe { libc::mmap(LOW_ADDRESS as *mut _, RESERVATION, libc::PROT_NONE, flags, -1, 0) };
        if base == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let memory = Memory { size: Cell::new(0), base: base.cast(), ty };
        if memory.grow(ty.initial) < 0 { Err(io::Error::last_os_error()) } else { Ok(memory) }
    }

    /// The old number of pages, or -1.
    pub extern "C" fn grow(&self, more: u64) -> i64 {
        let (old, protection) = (self.size.get() >> PAGE_BITS, libc::PROT_READ | libc::PROT_WRITE);
        let (fits, size) = (old + more <= self.ty.maximum.unwrap_or(1 << 16), (old + more) << PAGE_BITS);
        // SAFETY: this lies within the reservation.
        if !fits || unsafe { libc::mprotect(self.base.cast(), size as usize, protection) } != 0 {
            return -1;
        }
        self.size.set(size);
        old as i64
    }

    pub fn bytes(&self) -> &[Cell<u8>] {
        // SAFETY: so many bytes are accessible, and a memory never moves or shrinks.
        unsafe { std::slice::from_raw_parts(self.base.cast(), self.size.get() as usize) }
    }

    pub extern "C" fn init(&self, segment: &Segment<u8>, to: u64, from: u64, count: u64) -> u64 {
        segment.copy_to(self.bytes(), to, from, count).into()
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: `new` mapped this.
        unsafe { libc::munmap(self.base.cast(), RESERVATION) };
    }
}

/// Data or elements that an instance copies from.
pub struct Segment<T>(pub RefCell<Vec<T>>);

impl<T: Copy> Segment<T> {
    fn copy_to(&self, target: &[Cell<T>], to: u64, from: u64, count: u64) -> bool {
        let source = self.0.borrow();
        let ranges = within(to, count, target.len()).zip(within(from, count, source.len()));
        ranges
            .map(|(to, from)| target[to].iter().zip(&source[from]).for_each(|(place, &item)| place.set(item)))
            .is_some()
    }

    pub extern "C" fn discard(&self) -> u64 {
        self.0.take();
        0
    }
}

/// Its methods that may trap give 1, or 0 if they are out of bounds.
#[repr(C)]
pub struct Table {
    pub length: Cell<u64>,
    pub elements: Cell<*const Cell<u64>>,
    storage: RefCell<Vec<Cell<u64>>>,
    pub ty: TableType,
}

const MOST_ELEMENTS: u64 = 10_000_000;

impl Table {
    pub fn new(ty: TableType, filler: u64) -> io::Result<Table> {
        let table = Table { length: Cell::new(0), elements: Cell::new(ptr::null()), storage: RefCell::default(), ty };
        if table.grow(filler, ty.initial) < 0 { Err(io::ErrorKind::OutOfMemory.into()) } else { Ok(table) }
    }

    /// The old length, or -1.
    pub extern "C" fn grow(&self, filler: u64, more: u64) -> i64 {
        let (old, mut storage) = (self.length.get(), self.storage.borrow_mut());
        if old + more > self.ty.maximum.unwrap_or(u64::MAX).min(MOST_ELEMENTS) {
            return -1;
        }
        storage.resize((old + more) as usize, Cell::new(filler));
        self.length.set(old + more);
        self.elements.set(storage.as_ptr());
        old as i64
    }

    pub extern "C" fn fill(&self, to: u64, filler: u64, count: u64) -> u64 {
        let storage = self.storage.borrow();
        within(to, count, storage.len())
            .map(|to| storage[to].iter().for_each(|place| place.set(filler)))
            .is_some()
            .into()
    }

    pub extern "C" fn copy(&self, source: &Table, to: u64, from: u64, count: u64) -> u64 {
        let source = source.storage.borrow();
        let Some(from) = within(from, count, source.len()) else { return 0 };
        self.init(&Segment(RefCell::new(source[from].iter().map(Cell::get).collect())), to, 0, count)
    }

    pub extern "C" fn init(&self, segment: &Segment<u64>, to: u64, from: u64, count: u64) -> u64 {
        segment.copy_to(&self.storage.borrow(), to, from, count).into()
    }
}

/// It travels through the system's unwinder, whose header comes first.
#[repr(C, align(16))]
pub struct Exception {
    header: [u64; 4],
    pub tag: *const Tag,
    pub payload: *mut u128,
    values: Vec<u128>,
    is_kept: bool,
}

// The unwinder reads only the header.
#[allow(improper_ctypes)]
unsafe extern "C" {
    pub fn _Unwind_RaiseException(exception: *mut Exception) -> i32;
}

/// The exceptions that a program has taken references to. They live as long as their store.
#[derive(Default)]
pub struct KeptExceptions(RefCell<Vec<*mut Exception>>);

impl Exception {
    pub extern "C" fn allocate(tag: &Tag) -> *mut Exception {
        let (mut values, header) = (vec![0; tag.ty.params().len()], [u64::from_be_bytes(*b"FRTHwasm"), 0, 0, 0]);
        Box::into_raw(Box::new(Exception { header, tag, payload: values.as_mut_ptr(), values, is_kept: false }))
    }

    /// # Safety
    /// It has just been caught, and is not used again unless it was kept.
    pub unsafe extern "C" fn release(exception: *mut Exception) -> u64 {
        // SAFETY: the caller's promise.
        unsafe {
            if !(*exception).is_kept {
                drop(Box::from_raw(exception));
            }
        }
        0
    }
}

impl KeptExceptions {
    pub extern "C" fn keep(&self, exception: &mut Exception) -> u64 {
        if !std::mem::replace(&mut exception.is_kept, true) {
            self.0.borrow_mut().push(exception);
        }
        0
    }
}

impl Drop for KeptExceptions {
    fn drop(&mut self) {
        // SAFETY: each is listed once, and no code is left to use it.
        self.0.take().into_iter().for_each(|exception| drop(unsafe { Box::from_raw(exception) }));
    }
}

/// All that one instance's code can name, by index.
#[derive(Default)]
pub struct Objects {
    pub type_ids: Vec<u32>,
    pub functions: Vec<Rc<Function>>,
    pub tables: Vec<Rc<Table>>,
    pub memory: Option<Rc<Memory>>,
    pub globals: Vec<Rc<Global>>,
    pub tags: Vec<Rc<Tag>>,
    pub elements: Vec<Rc<Segment<u64>>>,
    pub data: Vec<Rc<Segment<u8>>>,
    pub kept_exceptions: Rc<KeptExceptions>,
}

impl Objects {
    pub fn memory(&self) -> &Rc<Memory> {
        self.memory.as_ref().expect("validation has seen to it")
    }
}
