//! Why a program stops at a trap.

/// Why a trap happened. The trap table leads from the faulting instruction to it.
///
/// The codes from 1 to 239 are the front end's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TrapCode(pub u8);

impl TrapCode {
    /// At a conditional trap, this one calls the C library's `abort` instead. No access can have it.
    pub const ABORT: TrapCode = TrapCode(0);
    /// A function could not be compiled at its first call.
    pub const NOT_COMPILED: TrapCode = TrapCode(250);
    /// What was promised to be unreachable was reached.
    pub const UNREACHABLE: TrapCode = TrapCode(251);
    /// A quotient does not fit.
    pub const OVERFLOW: TrapCode = TrapCode(252);
    /// A divisor is zero.
    pub const DIVISION_BY_ZERO: TrapCode = TrapCode(253);
    /// There is no memory at an address, or it is protected.
    pub const MEMORY: TrapCode = TrapCode(254);
    /// The stack is used up.
    pub const STACK_OVERFLOW: TrapCode = TrapCode(255);
}
