//! What catching traps needs if Firth itself runs on this processor.

#![allow(unsafe_code)]

use std::ffi::c_void;

use crate::jit::Registers;

/// Calls `function` with `argument`, after noting in `resume` how to go on as if it had returned.
pub unsafe fn call(function: usize, argument: *mut c_void, resume: *mut Registers) {
    // SAFETY: each register that a callee would keep is either noted or declared to be lost.
    unsafe {
        std::arch::asm!(
            "lea rax, [rip + 2f]", "mov [rsi], rax", "mov [rsi + 8], rsp", "mov [rsi + 16], rbp", "mov [rsi + 24], rbx",
            "call rdx", "2:",
            in("rdi") argument, in("rsi") resume, in("rdx") function,
            out("r12") _, out("r13") _, out("r14") _, out("r15") _, clobber_abi("C"),
        );
    }
}

/// The places of the [`Registers`] in what a signal has interrupted.
pub fn registers(context: &mut libc::ucontext_t) -> [*mut usize; 4] {
    let all = context.uc_mcontext.gregs.as_mut_ptr();
    [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP, libc::REG_RBX].map(|index| all.wrapping_add(index as usize).cast())
}
