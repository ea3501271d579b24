//! Why a program stops at a conditional trap.

/// The code of a conditional trap. It becomes part of the faulting instruction, where a signal's handler or a debugger
/// can read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TrapCode(pub u8);

impl TrapCode {
    /// This one calls the C library's `abort` instead.
    pub const ABORT: TrapCode = TrapCode(0);
}
