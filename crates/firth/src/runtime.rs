//! What a language's runtime asks about the code that a [`Jit`](crate::Jit) has loaded: why it trapped, who called
//! whom, and where its references are.

#![allow(unsafe_code)]

use std::backtrace::Backtrace;
use std::fmt;

use firth_codegen::jit;
use firth_ir::TrapCode;

use crate::Position;

/// Why code stopped, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trap {
    /// The reason.
    pub code: TrapCode,
    /// The function whose code it is, unless that is private. The operation may have been inlined into it.
    pub function: Option<String>,
    /// The operation's place in the source, if it has one.
    pub position: Option<Position>,
    /// The address of the instruction.
    pub instruction: usize,
    /// The address that a faulting access tried to reach.
    pub address: Option<usize>,
}

impl Trap {
    /// The trap that may happen at an instruction, for a signal's handler of your own. This allocates.
    pub fn at(instruction: usize) -> Option<Trap> {
        let site = jit::trap_at(instruction)?;
        let position = site.position.map(|(file, line, column)| Position { file, line, column });
        Some(Trap { code: site.code, function: function_at(instruction), position, instruction, address: None })
    }

    /// The code alone. This allocates nothing.
    pub fn code_at(instruction: usize) -> Option<TrapCode> {
        jit::trap_code_at(instruction)
    }
}

impl fmt::Display for Trap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.position.as_ref().map(|position| write!(out, "{position}: ")).transpose()?;
        self.function.as_ref().map(|name| write!(out, "@{}: ", name.escape_debug())).transpose()?;
        match self.code {
            TrapCode::NOT_COMPILED => out.write_str("the function could not be compiled"),
            TrapCode::UNREACHABLE => out.write_str("unreachable code is reached"),
            TrapCode::OVERFLOW => out.write_str("integer overflow"),
            TrapCode::DIVISION_BY_ZERO => out.write_str("division by zero"),
            TrapCode::MEMORY => out.write_str("invalid memory access"),
            TrapCode::STACK_OVERFLOW => out.write_str("stack overflow"),
            TrapCode(code) => write!(out, "trap {code}"),
        }
    }
}

impl std::error::Error for Trap {}

/// Runs `work`, which calls compiled code, until it returns or that code traps or overflows the stack.
///
/// The first call installs handlers for `SIGSEGV`, `SIGBUS`, `SIGILL` and `SIGTRAP`. They pass each signal that is no
/// such trap on to the earlier handlers. Calls may nest, on any number of threads. A panic passes through.
///
/// # Errors
/// The trap.
///
/// # Safety
/// A trap abandons every frame between the compiled code and this call: `work`'s own, and those of any host functions
/// that called back into compiled code. None of them may hold a value that must be dropped.
pub unsafe fn catch_traps<T>(work: impl FnOnce() -> T) -> Result<T, Trap> {
    // SAFETY: the caller's promise.
    unsafe { jit::catch_traps(work) }.map_err(|jit::Fault { code, instruction, address }| {
        let position = Trap::at(instruction).and_then(|trap| trap.position);
        Trap { code, function: function_at(instruction), position, instruction, address }
    })
}

/// The name of the loaded function that holds an address.
pub fn function_at(address: usize) -> Option<String> {
    jit::function_at(address)
}

/// This thread's stack as [`Backtrace`] prints it in full, with the name of every loaded function.
///
/// The standard library lists the process's code only once, so by itself it cannot name a module that is loaded after
/// its first backtrace. This can, and needs no [`show_to_debuggers`](crate::Jit::show_to_debuggers). Print it from a
/// [hook](std::panic::set_hook) to have it at a panic.
pub fn backtrace() -> String {
    // A frame's line is `3: 0x5616 - name`, with the address that its callee returns to.
    let named = |line: &str| {
        let (head, _) = line.split_once(" - ")?;
        let address = usize::from_str_radix(head.split_once("0x")?.1, 16).ok()?;
        Some(format!("{head} - {}", function_at(address.checked_sub(1)?)?.escape_debug()))
    };
    format!("{:#}", Backtrace::force_capture())
        .lines()
        .map(|line| named(line).unwrap_or_else(|| line.to_owned()) + "\n")
        .collect()
}

/// Shows `visit` each [reference](crate::ir::Builder::reference) in the frames of compiled code on this thread's stack,
/// from the innermost out. Some may be null. The code goes on with whatever `visit` leaves in their place.
///
/// # Safety
/// What `visit` leaves must be as good to that code as what it found.
pub unsafe fn visit_references(mut visit: impl FnMut(&mut usize)) {
    // SAFETY: each slot is in a frame of this thread that is waiting for a call to return, and is listed once.
    jit::visit_references(&mut |slot| visit(unsafe { &mut *slot }));
}
