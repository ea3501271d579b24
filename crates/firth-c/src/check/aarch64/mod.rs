//! What C's extensions need to know about AArch64: its registers, and how a program asks for its extensions.

use super::{Checker, Parsed, fail};
use crate::source::Location;
use crate::tree::{BinaryOp, ExprId};
use crate::types::Type;

const GENERAL: &str =
    "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 x30";

/// Those that can hold a global variable.
pub(super) const PRESERVED: [&str; 12] =
    ["sp", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28"];

/// The extensions that `target_clones` takes, with their bits in the kernel's `AT_HWCAP`.
const CAPABILITIES: [(&str, u32); 9] = [
    ("fp", 0),
    ("simd", 1),
    ("aes", 3),
    ("sha2", 6),
    ("crc", 7),
    ("lse", 8),
    ("rdma", 12),
    ("sha3", 17),
    ("dotprod", 20),
];

/// The 64-bit name of the general register that `name` is, or is a part of.
pub(super) fn general_register(name: &str) -> Option<&'static str> {
    let number = match name {
        "sp" | "wsp" => return Some("sp"),
        "fp" => 29,
        "lr" => 30,
        _ => name.strip_prefix(['x', 'w', 'r'])?.parse().ok()?,
    };
    GENERAL.split(' ').nth(number)
}

impl Checker<'_, '_> {
    /// Whether `capabilities` has all the extensions of a list such as `crc+lse`.
    pub(super) fn test_capabilities(&mut self, capabilities: ExprId, list: &str, location: Location) -> Parsed<ExprId> {
        let bit = |name| CAPABILITIES.iter().find(|entry| entry.0 == name).map(|entry| 1 << entry.1);
        let Some(bits) = list.trim_start_matches('+').split('+').try_fold(0, |bits, name| Some(bits | bit(name)?))
        else {
            fail!(self, location, "a function cannot be cloned for '{}'", list.escape_debug());
        };
        let wanted = self.integer(bits, Type::SIZE, location);
        let present = self.binary(BinaryOp::And, capabilities, wanted, location)?;
        self.binary(BinaryOp::Equal, present, wanted, location)
    }
}
