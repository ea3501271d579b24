//! Lowering what only x86-64 has: its instructions, its segments and register variables, and Microsoft's convention.

mod extension;
mod machine_place;
mod microsoft;

use firth::ir::Type;

use super::nested::Trampoline;

/// `movabs $display, %r10; movabs $entry, %r11; jmp *%r11`
pub(super) const MOVING_TRAMPOLINE: Trampoline = Trampoline {
    bytes: 24,
    opcodes: [(0, Type::I16, 0xba49), (10, Type::I16, 0xbb49), (20, Type::I32, 0xe3_ff41)],
    places: [2, 12],
    chain: "r10",
};
