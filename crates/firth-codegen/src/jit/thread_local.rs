//! Thread-local variables of code in memory.
//!
//! A shared library finds such a variable by passing two words of its global offset table to `__tls_get_addr`.
//! The C library knows nothing of our code, so that name resolves to [`look_up`] instead, which gives each thread
//! a copy of the variables when it first asks. Where code calls a descriptor's function instead, that calls
//! [`look_up`].

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::slice;
use std::sync::{Arc, OnceLock, Weak};

pub const LOOKUP_NAME: &str = "__tls_get_addr";

/// Where the first contents of one unit's variables lie.
#[derive(Debug)]
pub struct Template {
    contents: OnceLock<Range<usize>>,
    align: usize,
    this: Weak<Template>,
}

/// One thread's copy of a template.
struct Block {
    /// Keeps the template's address from being used again while the block is listed.
    template: Weak<Template>,
    bytes: Vec<u8>,
    start: usize,
}

/// Frees the thread's blocks when it ends. They have no destructor of their own, so that code which runs even
/// later, as `atexit` functions do, can still look up its variables.
struct Cleanup;

thread_local! {
    static BLOCKS: ManuallyDrop<RefCell<Vec<Block>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
    static CLEANUP: Cleanup = const { Cleanup };
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        // SAFETY: these only ask questions.
        let is_main_thread = unsafe { libc::gettid() == libc::getpid() };
        if !is_main_thread {
            BLOCKS.with(|blocks| blocks.take());
        }
    }
}

impl Template {
    pub fn new(align: usize) -> Arc<Self> {
        Arc::new_cyclic(|this| Self { contents: OnceLock::new(), align, this: this.clone() })
    }

    /// Says where the contents have come to lie.
    pub fn place(&self, contents: Range<usize>) {
        self.contents.get_or_init(|| contents);
    }

    /// # Safety
    /// The unit must still be loaded.
    unsafe fn copy(&self) -> Block {
        let range = self.contents.wait();
        let mut bytes = vec![0; range.len() + self.align];
        let start = bytes.as_ptr().align_offset(self.align);
        // SAFETY: the template lies in the unit's constants, which are readable and never change.
        let contents = unsafe { slice::from_raw_parts(range.start as *const u8, range.len()) };
        bytes[start..][..range.len()].copy_from_slice(contents);
        Block { template: self.this.clone(), bytes, start }
    }
}

/// The address of the calling thread's instance of a variable.
///
/// # Safety
/// The argument must be the address of the template of a unit that is still loaded, and an offset in it.
pub unsafe extern "C" fn look_up(&[template, offset]: &[usize; 2]) -> *mut u8 {
    BLOCKS.with(|blocks| {
        let mut blocks = blocks.borrow_mut();
        let index = blocks.iter().position(|block| block.template.as_ptr() as usize == template).unwrap_or_else(|| {
            // The first use arranges the clean-up. It fails only if that has already run.
            let _ = CLEANUP.try_with(|_| ());
            blocks.retain(|block| block.template.strong_count() > 0);
            // SAFETY: the loaded unit keeps its template alive.
            blocks.push(unsafe { (*(template as *const Template)).copy() });
            blocks.len() - 1
        });
        let block = &mut blocks[index];
        block.bytes.as_mut_ptr().wrapping_add(block.start + offset)
    })
}
