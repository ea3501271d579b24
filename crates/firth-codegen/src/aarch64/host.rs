//! What catching traps needs if Firth itself runs on this processor.

#![allow(unsafe_code)]

use std::ffi::c_void;

use crate::jit::Registers;

/// Calls `function` with `argument`, after noting in `resume` how to go on as if it had returned.
pub unsafe fn call(function: usize, argument: *mut c_void, resume: *mut Registers) {
    // SAFETY: each register that a callee would keep is either noted or declared to be lost.
    unsafe {
        std::arch::asm!(
            "adr x9, 2f", "mov x10, sp", "stp x9, x10, [x1]", "stp x29, x19, [x1, 16]", "blr x2", "2:",
            in("x0") argument, in("x1") resume, in("x2") function,
            out("x20") _, out("x21") _, out("x22") _, out("x23") _, out("x24") _, out("x25") _, out("x26") _,
            out("x27") _, out("x28") _, clobber_abi("C"),
        );
    }
}

/// The places of the [`Registers`] in what a signal has interrupted.
pub fn registers(context: &mut libc::ucontext_t) -> [*mut usize; 4] {
    let state = &mut context.uc_mcontext;
    [&raw mut state.pc, &raw mut state.sp, &raw mut state.regs[29], &raw mut state.regs[19]].map(|place| place.cast())
}
