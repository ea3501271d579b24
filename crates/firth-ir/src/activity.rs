//! What the compiler was doing when it panicked, so that the report of a bug can say where to look.

use std::cell::RefCell;

thread_local! {
    static INTERRUPTED: RefCell<Option<(String, String)>> = const { RefCell::new(None) };
}

/// Stands for one pass over one function, until it is dropped.
#[must_use]
pub struct Activity<'a> {
    function: &'a str,
    pass: &'a str,
}

/// Notes that `pass` is working on `function`. It costs nothing unless there is a panic.
pub fn enter<'a>(function: &'a str, pass: &'a str) -> Activity<'a> {
    Activity { function, pass }
}

/// The function and the pass of the innermost activity that this thread's latest panic ended.
pub fn take_interrupted() -> Option<(String, String)> {
    INTERRUPTED.take()
}

impl Drop for Activity<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            INTERRUPTED.with_borrow_mut(|interrupted| {
                interrupted.get_or_insert_with(|| (self.function.to_owned(), self.pass.to_owned()));
            });
        }
    }
}
