//! Lowering what only x86-64 has: its instructions, its segments and register variables, and Microsoft's convention.

mod extension;
mod machine_place;
mod microsoft;
