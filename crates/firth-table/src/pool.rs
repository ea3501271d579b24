//! Lists that are named by where they lie.

/// One of the lists in a [`Pool`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    start: u32,
    end: u32,
}

/// Many short lists, stored end to end.
pub struct Pool<T>(Vec<T>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool(Vec::new())
    }
}

impl<T: Copy> Pool<T> {
    /// Adds a list.
    #[inline]
    pub fn push(&mut self, entries: &[T]) -> Run {
        let start = self.0.len() as u32;
        self.0.extend_from_slice(entries);
        Run { start, end: self.0.len() as u32 }
    }

    /// The list that `run` names.
    #[inline]
    pub fn run(&self, run: Run) -> &[T] {
        &self.0[run.start as usize..run.end as usize]
    }
}
