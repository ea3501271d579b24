//! The function of a TLS descriptor, for code that runs from memory.

#![allow(unsafe_code)]

/// Takes in `x0` a descriptor, which is this function and the argument of `look_up`. Gives the variable's distance
/// from the thread pointer, and keeps every other register.
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn resolve() {
    std::arch::naked_asm!(
        "stp x29, x30, [sp, #-16]!; mov x29, sp",
        ".irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18",
        "str x\\n, [sp, #-16]!",
        ".endr",
        "sub sp, sp, #512",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "str q\\n, [sp, #16 * \\n]",
        ".endr",
        "add x0, x0, #8; bl {look_up}",
        "mrs x1, tpidr_el0; sub x0, x0, x1",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "ldr q\\n, [sp, #16 * \\n]",
        ".endr",
        "add sp, sp, #512",
        ".irp n, 18,17,16,15,14,13,12,11,10,9,8,7,6,5,4,3,2,1",
        "ldr x\\n, [sp], #16",
        ".endr",
        "ldp x29, x30, [sp], #16; ret",
        look_up = sym crate::jit::thread_local::look_up,
    )
}

#[cfg(target_arch = "aarch64")]
pub const FUNCTION: Option<unsafe extern "C" fn()> = Some(resolve);
#[cfg(not(target_arch = "aarch64"))]
pub const FUNCTION: Option<unsafe extern "C" fn()> = None;
