//! The heap of Firth's programs, made for a process that lives for milliseconds.
//!
//! Such a process touches each page for the first time, and the kernel takes four times as long to supply memory in
//! small pages as in huge ones. Huge pages pay only if they are full, and general allocators give each size a region of
//! its own. So blocks of all sizes are cut from one stretch of memory here, one after another. Against mimalloc, that
//! saves a seventh of the time that a small file takes.
//!
//! A size is rounded up to a *class*. Each thread keeps a list of free blocks for each class, and a block joins the
//! list of the thread that frees it. Rust says how large that block is, so it needs no header. A large free block may be
//! cut up, but blocks are never joined, and memory goes back to the system only at the end.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::ptr::{self, null_mut};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Every block is aligned to this, and its size is a multiple of it.
const GRAIN: usize = 16;
/// Larger blocks are the system's to manage.
const LARGEST: usize = 16 << 20;
const CLASSES: usize = Class::of(LARGEST).0 + 1;
const HUGE_PAGE: usize = 2 << 20;
/// A thread takes this much at a time from the memory that all share.
const PORTION: usize = 256 << 10;
/// A smaller free block is not worth cutting up.
const WORTH_CUTTING: Class = Class::of(4 << 10);

/// The sizes rise by [`GRAIN`] up to 128 bytes, and from there in four steps to each next power of two.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct Class(usize);

impl Class {
    /// The smallest that holds `size` bytes, which is not zero.
    #[inline]
    const fn of(size: usize) -> Class {
        let last = size - 1;
        let step = (last | 64).ilog2() as usize - 2;
        Class((step - 4) * 4 + (last >> step))
    }

    const fn size(self) -> usize {
        if self.0 < 8 { (self.0 + 1) * GRAIN } else { (self.0 % 4 + 5) << (self.0 / 4 + 3) }
    }

    /// The class for a layout, unless that is one for the system.
    #[inline]
    fn for_layout(layout: Layout) -> Option<Class> {
        (layout.size() <= LARGEST && layout.align() <= GRAIN).then(|| Class::of(layout.size()))
    }
}

/// Memory that nothing uses.
struct Pool {
    /// The first block of each list. A block starts with the address of the next.
    free: [*mut u8; CLASSES],
    /// The stretch that blocks are cut from.
    start: *mut u8,
    length: usize,
    /// Among the pools of threads that have ended, the next.
    older: *mut Pool,
}

impl Pool {
    const EMPTY: Pool = Pool { free: [null_mut(); CLASSES], start: null_mut(), length: 0, older: null_mut() };

    #[inline]
    fn pop(&mut self, class: Class) -> Option<*mut u8> {
        let block = Some(self.free[class.0]).filter(|block| !block.is_null())?;
        // SAFETY: `push` has written the link.
        self.free[class.0] = unsafe { block.cast::<*mut u8>().read() };
        Some(block)
    }

    /// # Safety
    /// The block has the size of the class, and nothing else uses it.
    #[inline]
    unsafe fn push(&mut self, class: Class, block: *mut u8) {
        unsafe { block.cast::<*mut u8>().write(self.free[class.0]) };
        self.free[class.0] = block;
    }

    fn cut(&mut self, size: usize) -> Option<*mut u8> {
        self.length = self.length.checked_sub(size)?;
        let block = self.start;
        self.start = block.wrapping_add(size);
        Some(block)
    }

    /// A block for a class whose list is empty. If the pool is too small, `supply` gives at least so many bytes more.
    fn make(&mut self, class: Class, supply: impl FnOnce(usize) -> Option<(*mut u8, usize)>) -> Option<*mut u8> {
        if self.length < class.size() {
            let mut larger = (class.0.max(WORTH_CUTTING.0)..CLASSES).map(Class);
            let stretch = larger.find_map(|larger| Some((self.pop(larger)?, larger.size())));
            let stretch = stretch.or_else(|| supply(class.size()))?;
            self.list_the_rest();
            (self.start, self.length) = stretch;
        }
        self.cut(class.size())
    }

    fn list_the_rest(&mut self) {
        while self.length > 0 {
            let class = Class(Class::of(self.length.min(LARGEST) + 1).0 - 1);
            if let Some(block) = self.cut(class.size()) {
                // SAFETY: it has just been cut to that size.
                unsafe { self.push(class, block) };
            }
        }
    }
}

/// What the threads draw on.
struct Shared(Pool);

// SAFETY: the memory of a pool belongs to no thread.
unsafe impl Send for Shared {}

impl Shared {
    fn lock() -> MutexGuard<'static, Shared> {
        static SHARED: Mutex<Shared> = Mutex::new(Shared(Pool::EMPTY));
        SHARED.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// At least `size` bytes for a thread's pool.
    fn portion(&mut self, size: usize) -> Option<(*mut u8, usize)> {
        let pool = &mut self.0;
        // What is too small for a whole portion is used up first.
        let mut listed = (Class::of(size).0.max(WORTH_CUTTING.0)..CLASSES).map(Class);
        listed.find_map(|class| Some((pool.pop(class)?, class.size()))).or_else(|| {
            let class = Class::of(size.max(PORTION));
            Some((pool.make(class, huge_pages)?, class.size()))
        })
    }
}

fn huge_pages(size: usize) -> Option<(*mut u8, usize)> {
    let layout = Layout::from_size_align(size, HUGE_PAGE).ok()?.pad_to_align();
    // SAFETY: the size is not zero, and the advice changes no byte. A kernel that refuses it gives small pages.
    unsafe {
        let start = Some(System.alloc(layout)).filter(|start| !start.is_null())?;
        libc::madvise(start.cast(), layout.size(), libc::MADV_HUGEPAGE);
        Some((start, layout.size()))
    }
}

thread_local! {
    /// It has no destructor, so using it takes no test.
    static POOL: UnsafeCell<Pool> = const { UnsafeCell::new(Pool::EMPTY) };
    static WILL: Will = const { Will };
}

#[inline]
fn with_pool<T>(work: impl FnOnce(&mut Pool) -> T) -> T {
    // SAFETY: no `work` allocates, so there is one reference at a time.
    POOL.with(|pool| work(unsafe { &mut *pool.get() }))
}

/// Leaves the pool of a thread that ends to the next one that starts. A compilation starts many in turn.
struct Will;

impl Drop for Will {
    fn drop(&mut self) {
        // SAFETY: the block is made for a pool, and `inherit` takes it over.
        unsafe {
            let place = Heap.alloc(Layout::new::<Pool>()).cast::<Pool>();
            if !place.is_null() {
                let pool = with_pool(|pool| std::mem::replace(pool, Pool::EMPTY));
                let mut shared = Shared::lock();
                place.write(Pool { older: shared.0.older, ..pool });
                shared.0.older = place;
            }
        }
    }
}

/// Starts this thread on the pool of one that has ended, if there is one.
#[cold]
fn inherit() {
    if WILL.try_with(|_| ()).is_err() {
        return;
    }
    let mut shared = Shared::lock();
    let place = shared.0.older;
    if !place.is_null() {
        // SAFETY: a `Will` has written it, and the lock keeps other threads from it.
        with_pool(|pool| unsafe {
            let mut freed = std::mem::replace(pool, place.read());
            shared.0.older = pool.older;
            pool.push(Class::of(size_of::<Pool>()), place.cast());
            for class in (0..CLASSES).map(Class) {
                while let Some(block) = freed.pop(class) {
                    pool.push(class, block);
                }
            }
        });
    }
}

/// The slow way to a block, which is null if the system has no more memory.
#[inline(never)]
fn make(class: Class) -> *mut u8 {
    if with_pool(|pool| pool.start.is_null()) {
        inherit();
    }
    with_pool(|pool| pool.make(class, |size| Shared::lock().portion(size))).unwrap_or(null_mut())
}

/// The global allocator.
pub struct Heap;

// SAFETY: a block is in at most one pool, and in none while it is in use. Its layout always leads to the same class.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match Class::for_layout(layout) {
            Some(class) => with_pool(|pool| pool.pop(class)).unwrap_or_else(|| make(class)),
            None => unsafe { System.alloc(layout) },
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match Class::for_layout(layout) {
            Some(class) => with_pool(|pool| unsafe { pool.push(class, block) }),
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    /// The system's large blocks cost nothing until they are touched.
    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe {
            if Class::for_layout(layout).is_none() {
                return System.alloc_zeroed(layout);
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            match [layout, wanted].map(Class::for_layout) {
                [None, None] => System.realloc(block, layout, size),
                [old, new] if old == new => block,
                _ => {
                    let moved = self.alloc(wanted);
                    if !moved.is_null() {
                        ptr::copy_nonoverlapping(block, moved, layout.size().min(size));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_gets_the_smallest_class_that_holds_it() {
        for class in (1..CLASSES).map(Class) {
            let below = Class(class.0 - 1).size();
            assert_eq!([below + 1, class.size()].map(Class::of), [class; 2]);
            assert!(class.size() > below && class.size().is_multiple_of(GRAIN));
        }
        assert_eq!(Class(CLASSES - 1).size(), LARGEST);
    }

    /// A block that is filled with one byte.
    struct Marked(usize, Layout, u8);

    impl Marked {
        fn fill(block: *mut u8, layout: Layout, mark: u8) -> Marked {
            assert!(!block.is_null() && block.addr().is_multiple_of(layout.align()));
            unsafe { block.write_bytes(mark, layout.size()) };
            Marked(block.expose_provenance(), layout, mark)
        }

        fn check(&self, block: *mut u8, size: usize) {
            assert!(unsafe { std::slice::from_raw_parts(block, size) } == vec![self.2; size]);
        }
    }

    /// Allocates, resizes and frees at random.
    fn churn(mut blocks: Vec<Marked>, mut seed: u64) -> Vec<Marked> {
        let mut below = move |limit: usize| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (seed >> 33) as usize % limit
        };
        for step in 0..2000 {
            let bits = 1 + below(if step % 100 == 0 { 25 } else { 14 });
            let size = 1 + below(1 << bits);
            if blocks.is_empty() || below(2) == 0 {
                let layout = Layout::from_size_align(size, 1 << below(7)).unwrap();
                blocks.push(Marked::fill(unsafe { Heap.alloc(layout) }, layout, step as u8));
                continue;
            }
            let old = blocks.swap_remove(below(blocks.len()));
            let (block, layout) = (ptr::with_exposed_provenance_mut(old.0), old.1);
            old.check(block, layout.size());
            if below(3) == 0 {
                let moved = unsafe { Heap.realloc(block, layout, size) };
                old.check(moved, layout.size().min(size));
                blocks.push(Marked::fill(moved, Layout::from_size_align(size, layout.align()).unwrap(), step as u8));
            } else {
                unsafe { Heap.dealloc(block, layout) };
            }
        }
        blocks
    }

    #[test]
    fn blocks_keep_their_bytes_as_threads_come_and_go() {
        let mut lists = [Vec::new(), Vec::new(), Vec::new()];
        for round in 0..6 {
            let mut seeds = 3 * round..;
            let threads = lists.map(|blocks| {
                let seed = seeds.next().unwrap();
                std::thread::spawn(move || churn(blocks, seed))
            });
            lists = threads.map(|thread| thread.join().unwrap());
        }
        for marked in lists.iter().flatten() {
            marked.check(ptr::with_exposed_provenance_mut(marked.0), marked.1.size());
        }
    }
}
