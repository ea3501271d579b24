//! All the code that is loaded, by address.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

use firth_ir::TrapCode;
use rustc_hash::FxHashMap;

use super::relocatable::{Relocatable, Segment};
use crate::object::tables::{StackMapRow, TrapRow};

/// By the start of their code. No one who holds the lock runs that code, so the handler of its faults may take it.
static UNITS: RwLock<BTreeMap<usize, Arc<Unit>>> = RwLock::new(BTreeMap::new());

#[derive(Debug)]
struct Unit {
    code: Range<usize>,
    definitions: FxHashMap<String, Range<usize>>,
    traps: Index<TrapRow>,
    stack_maps: Index<StackMapRow>,
}

/// The rows of a table, sorted by the address that each starts with.
struct Index<Row: 'static>(Vec<&'static Row>);

impl<Row> std::fmt::Debug for Index<Row> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} rows", self.0.len())
    }
}

/// Where a field that holds a distance leads.
fn follow(field: &i32) -> usize {
    (&raw const *field as usize).wrapping_add_signed(*field as isize)
}

impl<Row> Index<Row> {
    /// # Safety
    /// The rows must be there for as long as the index is used.
    unsafe fn new(start: usize, bytes: &Range<usize>) -> Self {
        let addresses = (start + bytes.start..start + bytes.end).step_by(size_of::<Row>());
        // SAFETY: the caller's promise.
        let mut rows: Vec<_> = addresses.map(|address| unsafe { &*(address as *const Row) }).collect();
        rows.sort_by_key(|&row| Self::address(row));
        Index(rows)
    }

    fn address(row: &Row) -> usize {
        // SAFETY: each kind of row starts with such a field.
        follow(unsafe { &*(&raw const *row).cast() })
    }

    fn rows_for(&self, address: usize) -> impl Iterator<Item = &Row> {
        let first = self.0.partition_point(|row| Self::address(row) < address);
        self.0[first..].iter().copied().take_while(move |row| Self::address(row) == address)
    }
}

/// Keeps a unit in the registry.
#[derive(Debug)]
pub struct Registration(Arc<Unit>);

impl Registration {
    /// # Safety
    /// The segments of `code` must lie at `starts` until this is dropped.
    pub unsafe fn new(code: &Relocatable, starts: [usize; 3]) -> Registration {
        let range = |start: usize, size: usize| start..start + size;
        let definitions = code.definitions.iter().map(|it| (it.name.clone(), range(it.place.within(starts), it.size)));
        let constants = starts[Segment::Constants as usize];
        // SAFETY: the caller's promise. Others use the unit only while they hold the lock.
        let (traps, stack_maps) =
            unsafe { (Index::new(constants, &code.traps), Index::new(constants, &code.stack_maps)) };
        let code = range(starts[0], code.segments[0].size);
        let unit = Arc::new(Unit { code, definitions: definitions.collect(), traps, stack_maps });
        if !unit.code.is_empty() {
            UNITS.write().unwrap_or_else(PoisonError::into_inner).insert(unit.code.start, unit.clone());
        }
        Registration(unit)
    }

    pub fn definition(&self, name: &str) -> Option<Range<usize>> {
        self.0.definitions.get(name).cloned()
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        if !self.0.code.is_empty() {
            UNITS.write().unwrap_or_else(PoisonError::into_inner).remove(&self.0.code.start);
        }
    }
}

/// Asks about the unit whose code holds `address`. This allocates nothing.
fn ask<T>(address: usize, question: impl FnOnce(&Unit) -> Option<T>) -> Option<T> {
    let units = UNITS.read().unwrap_or_else(PoisonError::into_inner);
    question(units.range(..=address).next_back().map(|entry| entry.1).filter(|unit| unit.code.contains(&address))?)
}

pub(super) fn is_code(address: usize) -> bool {
    ask(address, |_| Some(())).is_some()
}

/// The name of the function that holds an address.
pub fn function_at(address: usize) -> Option<String> {
    ask(address, |unit| unit.definitions.iter().filter(|it| it.1.contains(&address)).map(|it| it.0).min().cloned())
}

/// An instruction that may trap.
pub struct TrapSite {
    pub code: TrapCode,
    /// The file, the line and the column.
    pub position: Option<(String, u32, u32)>,
}

pub fn trap_code_at(instruction: usize) -> Option<TrapCode> {
    ask(instruction, |unit| Some(TrapCode(unit.traps.rows_for(instruction).next()?.code)))
}

pub fn trap_at(instruction: usize) -> Option<TrapSite> {
    ask(instruction, |unit| {
        let row = unit.traps.rows_for(instruction).next()?;
        // SAFETY: the field leads to a string among the unit's constants.
        let file = (row.file != 0).then(|| unsafe { CStr::from_ptr(follow(&row.file) as *const _) });
        let position = file.map(|file| (file.to_string_lossy().into_owned(), row.line, row.column.into()));
        Some(TrapSite { code: TrapCode(row.code), position })
    })
}

unsafe extern "C" {
    fn _Unwind_Backtrace(visit: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int, data: *mut c_void) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    fn _Unwind_GetCFA(frame: *mut c_void) -> usize;
    fn _Unwind_GetGR(frame: *mut c_void, register: c_int) -> usize;
}

/// Gives `visit` the address of each slot on this thread's stack that a stack map lists, from the innermost frame out.
pub fn visit_references(visit: &mut dyn FnMut(*mut usize)) {
    unsafe extern "C" fn add_frame(frame: *mut c_void, slots: *mut c_void) -> c_int {
        // SAFETY: the unwinder passes a frame, and the data that it was given. A frame's "frame address" is to it that
        // of the callee, and so the stack pointer.
        unsafe {
            let (slots, place) = (&mut *slots.cast::<Vec<*mut usize>>(), _Unwind_GetIP(frame));
            let slot = |row: &StackMapRow| {
                let base = if row.base < 0 { _Unwind_GetCFA(frame) } else { _Unwind_GetGR(frame, row.base) };
                base.wrapping_add_signed(row.offset as isize) as *mut usize
            };
            ask(place, |unit| {
                slots.extend(unit.stack_maps.rows_for(place).map(slot));
                Some(())
            });
        }
        0
    }
    let mut slots: Vec<*mut usize> = Vec::new();
    // SAFETY: the callback takes this list.
    unsafe { _Unwind_Backtrace(add_frame, (&raw mut slots).cast()) };
    slots.into_iter().for_each(visit);
}
