//! Dense tables indexed by typed 32-bit handles.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// An index into an [`Arena`].
pub(crate) trait Handle: Copy {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares handle types.
macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(u32);

        impl $crate::arena::Handle for $name {
            fn from_index(index: usize) -> Self {
                Self(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
pub(crate) use handles;

/// One of the lists in a [`Lists`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    start: u32,
    end: u32,
}

/// A growing table of `T`, indexed by `H`.
pub(crate) struct Arena<H, T> {
    entries: Vec<T>,
    handle: PhantomData<H>,
}

impl<H, T> Default for Arena<H, T> {
    fn default() -> Self {
        Arena { entries: Vec::new(), handle: PhantomData }
    }
}

impl<H: Handle, T> Arena<H, T> {
    pub fn push(&mut self, entry: T) -> H {
        self.entries.push(entry);
        H::from_index(self.entries.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Forgets the newest entries. No handle to them may be used again.
    pub fn truncate(&mut self, length: usize) {
        self.entries.truncate(length);
    }

    /// The handles of the entries from position `start` on.
    pub fn handles_from(&self, start: usize) -> impl DoubleEndedIterator<Item = H> + use<H, T> {
        (start..self.entries.len()).map(H::from_index)
    }
}

impl<H: Handle, T> Index<H> for Arena<H, T> {
    type Output = T;

    fn index(&self, handle: H) -> &T {
        &self.entries[handle.index()]
    }
}

impl<H: Handle, T> IndexMut<H> for Arena<H, T> {
    fn index_mut(&mut self, handle: H) -> &mut T {
        &mut self.entries[handle.index()]
    }
}

/// Many short lists, stored end to end.
pub(crate) struct Lists<T>(Vec<T>);

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Lists(Vec::new())
    }
}

impl<T: Copy> Lists<T> {
    pub fn push(&mut self, entries: &[T]) -> Run {
        let start = self.0.len() as u32;
        self.0.extend_from_slice(entries);
        Run { start, end: self.0.len() as u32 }
    }

    pub fn run(&self, run: Run) -> &[T] {
        &self.0[run.start as usize..run.end as usize]
    }
}
