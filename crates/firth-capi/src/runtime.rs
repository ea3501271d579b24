//! What a language's runtime asks about running code.

use std::ffi::c_void;

use firth::runtime::{Trap, catch_traps, function_at, visit_references};

use crate::compile::{FirthOutput, add_output};
use crate::objects::guard;

pub const FIRTH_TRAP_NOT_COMPILED: u8 = 250;
pub const FIRTH_TRAP_UNREACHABLE: u8 = 251;
pub const FIRTH_TRAP_OVERFLOW: u8 = 252;
pub const FIRTH_TRAP_DIVISION_BY_ZERO: u8 = 253;
pub const FIRTH_TRAP_MEMORY: u8 = 254;
pub const FIRTH_TRAP_STACK_OVERFLOW: u8 = 255;

/// Runs `work(context)`, which calls compiled code. If that traps, this fails: the message says where, and the code is
/// left in `*code` unless that is null. The frames in between are abandoned, as by `longjmp`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_catch_traps(
    work: Option<unsafe extern "C" fn(context: *mut c_void)>,
    context: *mut c_void,
    code: *mut u8,
) -> bool {
    guard(|| {
        let work = work.ok_or("the function is null")?;
        let Err(trap) = (unsafe { catch_traps(|| work(context)) }) else { return Ok(true) };
        if let Some(code) = unsafe { code.as_mut() } {
            *code = trap.code.0;
        }
        Err(trap.into())
    })
}

/// Shows `visit` each reference in the frames of compiled code on this thread's stack. It may change them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_visit_references(
    visit: Option<unsafe extern "C" fn(reference: *mut *mut c_void, context: *mut c_void)>,
    context: *mut c_void,
) -> bool {
    guard(|| {
        let visit = visit.ok_or("the function is null")?;
        unsafe { visit_references(|reference| visit(std::ptr::from_mut(reference).cast(), context)) };
        Ok(true)
    })
}

/// The code of the trap that may happen at an instruction, or zero. A signal's handler may call this.
#[unsafe(no_mangle)]
pub extern "C" fn firth_trap_code_at(instruction: *const c_void) -> u8 {
    Trap::code_at(instruction as usize).map_or(0, |code| code.0)
}

/// The name of the loaded function that holds an address.
#[unsafe(no_mangle)]
pub extern "C" fn firth_function_at(address: *const c_void) -> FirthOutput {
    guard(|| add_output(function_at(address as usize).ok_or("no loaded function holds this address")?.into()))
}
