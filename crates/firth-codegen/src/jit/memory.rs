//! Pages from the operating system.

use std::ops::Range;
use std::sync::LazyLock;
use std::{io, ptr};

use super::relocatable::Segment;
use crate::Error;

/// A mapping this small is about to be written all over, so it gets its pages at once and not by a fault for each.
const MOST_POPULATED: usize = 64 << 10;

pub const WRITABLE: libc::c_int = libc::PROT_READ | libc::PROT_WRITE;
const ANONYMOUS: libc::c_int = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;

unsafe extern "C" {
    fn __clear_cache(start: *mut libc::c_void, end: *mut libc::c_void);
}

pub fn page_size() -> usize {
    // SAFETY: this only asks a question.
    static SIZE: LazyLock<usize> = LazyLock::new(|| unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize });
    *SIZE
}

/// The whole pages that a range touches.
pub fn pages(range: Range<usize>) -> Range<usize> {
    range.start / page_size() * page_size()..range.end.next_multiple_of(page_size())
}

impl Segment {
    pub(super) fn protection(self) -> libc::c_int {
        [libc::PROT_READ | libc::PROT_EXEC, libc::PROT_READ, WRITABLE][self as usize]
    }
}

fn system_error(action: &str) -> Error {
    Error::new(format!("cannot {action} memory for code: {}", io::Error::last_os_error()))
}

/// # Safety
/// The memory at `address` must be the caller's, and writable.
pub unsafe fn write(address: usize, bytes: &[u8]) {
    // SAFETY: the caller's promise.
    unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), address as *mut u8, bytes.len()) };
}

/// # Safety
/// The pages must be the caller's, and readable. Nothing may go on to use them in a way that `protection` forbids.
pub unsafe fn protect(pages: Range<usize>, protection: libc::c_int) -> Result<(), Error> {
    // SAFETY: the caller's promise. A processor that fetches through a cache of its own must be shown the code.
    let status = unsafe {
        if protection & libc::PROT_EXEC != 0 {
            __clear_cache(pages.start as *mut _, pages.end as *mut _);
        }
        if pages.is_empty() { 0 } else { libc::mprotect(pages.start as *mut _, pages.len(), protection) }
    };
    if status == 0 { Ok(()) } else { Err(system_error("protect")) }
}

/// Gives pages back to the system, and leaves writable zeros at their addresses.
///
/// # Safety
/// They must be the caller's, and their contents unused.
pub unsafe fn clear(pages: Range<usize>) -> Result<(), Error> {
    // SAFETY: the caller's promise.
    let start = unsafe { libc::mmap(pages.start as *mut _, pages.len(), WRITABLE, ANONYMOUS | libc::MAP_FIXED, -1, 0) };
    if start == libc::MAP_FAILED { Err(system_error("clear")) } else { Ok(()) }
}

/// Adds `bytes` at `address`, to pages that are not writable and in which other threads may be running.
///
/// The pages are built elsewhere, and then moved over the old ones in one step. So they are never writable and
/// executable at once, nor have a second, writable address.
///
/// # Safety
/// The pages must be the caller's. What precedes `address` in them must never change, and the rest be unused.
pub unsafe fn append(address: usize, bytes: &[u8], protection: libc::c_int) -> Result<(), Error> {
    let old = pages(address..address + bytes.len());
    let new = Mapping::new(old.len(), page_size())?;
    // SAFETY: the new pages are ours and as many as the old. Those who use the old ones find the same bytes afterwards.
    unsafe {
        write(new.address, std::slice::from_raw_parts(old.start as *const u8, address - old.start));
        write(new.address + (address - old.start), bytes);
        protect(new.whole.clone(), protection)?;
        let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
        if libc::mremap(new.address as *mut _, old.len(), old.len(), flags, old.start) == libc::MAP_FAILED {
            return Err(system_error("move"));
        }
        __clear_cache(old.start as *mut _, old.end as *mut _);
    }
    std::mem::forget(new);
    Ok(())
}

/// Private memory that starts out zero, writable and not executable.
#[derive(Debug)]
pub struct Mapping {
    /// What the system gave, which is more than was asked for if the alignment exceeds a page.
    whole: Range<usize>,
    pub address: usize,
}

impl Mapping {
    /// `align` is a power of two, and at least a page.
    pub fn new(size: usize, align: usize) -> Result<Self, Error> {
        let length = size.max(1) + (align - page_size());
        let flags = if length <= MOST_POPULATED { ANONYMOUS | libc::MAP_POPULATE } else { ANONYMOUS };
        // SAFETY: a new anonymous mapping at an address of the system's choice overlaps nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), length, WRITABLE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(system_error("get"));
        }
        let start = start as usize;
        Ok(Self { whole: start..start + length, address: start.next_multiple_of(align) })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `new` mapped. Whoever calls the code promises not to outlive it.
        unsafe { libc::munmap(self.whole.start as *mut _, self.whole.len()) };
    }
}
