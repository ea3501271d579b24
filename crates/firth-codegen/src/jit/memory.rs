//! Pages from the operating system.

use std::io;
use std::ops::Range;
use std::ptr;

use crate::Error;

/// A mapping this small is about to be written all over, so it gets its pages at once and not by a fault for each.
const MOST_POPULATED: usize = 64 << 10;

pub fn page_size() -> usize {
    // SAFETY: this only asks a question.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Private memory that starts out zero, writable and not executable.
#[derive(Debug)]
pub struct Mapping {
    /// What the system gave, which is more than was asked for if the alignment exceeds a page.
    whole: Range<usize>,
    address: usize,
    size: usize,
    is_writable: bool,
}

fn system_error(action: &str) -> Error {
    Error::new(format!("cannot {action} memory for code: {}", io::Error::last_os_error()))
}

impl Mapping {
    /// `align` is a power of two, and at least a page.
    pub fn new(size: usize, align: usize) -> Result<Self, Error> {
        let length = size.max(1) + (align - page_size());
        let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        let flags = if length <= MOST_POPULATED { flags | libc::MAP_POPULATE } else { flags };
        // SAFETY: a new anonymous mapping at an address of the system's choice overlaps nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), length, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(system_error("get"));
        }
        let start = start as usize;
        Ok(Self { whole: start..start + length, address: start.next_multiple_of(align), size, is_writable: true })
    }

    pub fn address(&self) -> usize {
        self.address
    }

    /// Copies `bytes` to `offset`. Nothing may be written after the first call of [`Mapping::protect`].
    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        assert!(self.is_writable && offset + bytes.len() <= self.size);
        // SAFETY: the range is inside the mapping, which is writable and to which no reference exists.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), (self.address + offset) as *mut u8, bytes.len()) };
    }

    /// Gives whole pages their final protection.
    pub fn protect(&mut self, range: Range<usize>, protection: libc::c_int) -> Result<(), Error> {
        assert!(range.end <= self.size && protection & libc::PROT_WRITE == 0);
        self.is_writable = false;
        if range.is_empty() {
            return Ok(());
        }
        // SAFETY: the range is inside the mapping, and `write` no longer touches it.
        match unsafe { libc::mprotect((self.address + range.start) as *mut _, range.len(), protection) } {
            0 => Ok(()),
            _ => Err(system_error("protect")),
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `new` mapped. Whoever calls the code promises not to outlive it.
        unsafe { libc::munmap(self.whole.start as *mut _, self.whole.len()) };
    }
}
