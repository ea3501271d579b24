//! The physical registers: the general ones are 0 to 15, the vector ones 16 to 47, and the masks 48 to 55.

use super::Size;
pub use crate::machine::Reg;

pub const RAX: Reg = Reg(0);
pub const RCX: Reg = Reg(1);
pub const RDX: Reg = Reg(2);
pub const RBX: Reg = Reg(3);
pub const RSP: Reg = Reg(4);
pub const RBP: Reg = Reg(5);
pub const RSI: Reg = Reg(6);
pub const RDI: Reg = Reg(7);
pub const R8: Reg = Reg(8);
pub const R9: Reg = Reg(9);
pub const R10: Reg = Reg(10);
pub const R11: Reg = Reg(11);
pub const R12: Reg = Reg(12);
pub const R13: Reg = Reg(13);
pub const R14: Reg = Reg(14);
pub const R15: Reg = Reg(15);
pub const XMM0: Reg = Reg::xmm(0);

/// The register file that a physical register belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Bank {
    General,
    Vector,
    Mask,
    /// The x87 stack, which is never allocated.
    Stack,
    /// `%ah`, `%ch`, `%dh` and `%bh`, which only inline assembly names.
    HighByte,
}

const GENERAL_NAMES: [[&str; 16]; 4] = [
    ["al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil", "r8b", "r9b", "r10b", "r11b", "r12b", "r13b", "r14b", "r15b"],
    ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di", "r8w", "r9w", "r10w", "r11w", "r12w", "r13w", "r14w", "r15w"],
    [
        "eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "r8d", "r9d", "r10d", "r11d", "r12d", "r13d", "r14d",
        "r15d",
    ],
    ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"],
];
const HIGH_BYTE_NAMES: [&str; 4] = ["ah", "ch", "dh", "bh"];

impl Reg {
    /// The general register that the hardware numbers `number`.
    pub(in crate::x86_64) const fn general(number: u8) -> Reg {
        Reg(number as u32)
    }

    pub(in crate::x86_64) const fn xmm(number: u8) -> Reg {
        Reg(16 + number as u32)
    }

    pub(in crate::x86_64) const fn mask(number: u8) -> Reg {
        Reg(48 + number as u32)
    }

    /// Whether it is one of the sixteen vector registers that only an EVEX prefix can name.
    pub(in crate::x86_64) const fn is_upper_vector(self) -> bool {
        matches!(self.0, 32..48)
    }

    /// `%st(depth)`.
    pub(in crate::x86_64) const fn st(depth: u8) -> Reg {
        Reg(64 + depth as u32)
    }

    /// The second byte of `%rax`, `%rcx`, `%rdx` or `%rbx`.
    pub(in crate::x86_64) const fn high_byte(of: Reg) -> Reg {
        Reg(84 + of.0)
    }

    /// The number that encodes a physical register.
    pub(in crate::x86_64) const fn number(self) -> u8 {
        if self.is_upper_vector() { self.0 as u8 - 16 } else { self.0 as u8 & 15 }
    }

    /// The register file of a physical register.
    pub(in crate::x86_64) const fn bank(self) -> Bank {
        match self.0 {
            0..16 => Bank::General,
            16..48 => Bank::Vector,
            48..64 => Bank::Mask,
            64..80 => Bank::Stack,
            _ => Bank::HighByte,
        }
    }

    /// The register and the size that `name`, without its `%`, stands for.
    pub(in crate::x86_64) fn parse(name: &str) -> Option<(Reg, Size)> {
        for (names, size) in GENERAL_NAMES.iter().zip([Size::B, Size::W, Size::L, Size::Q]) {
            if let Some(number) = names.iter().position(|&known| known == name) {
                return Some((Reg::general(number as u8), size));
            }
        }
        if let Some(number) = HIGH_BYTE_NAMES.iter().position(|&known| known == name) {
            return Some((Reg::high_byte(Reg::general(number as u8)), Size::B));
        }
        let below = |digits: &str, limit: u8| digits.parse::<u8>().ok().filter(|&number| number < limit);
        match name.split_at_checked(3) {
            Some(("xmm", digits)) => Some((Reg::xmm(below(digits, 32)?), Size::X)),
            Some(("ymm", digits)) => Some((Reg::xmm(below(digits, 32)?), Size::Y)),
            Some(("zmm", digits)) => Some((Reg::xmm(below(digits, 32)?), Size::Z)),
            _ if let Some(digit) = name.strip_prefix('k') => Some((Reg::mask(below(digit, 8)?), Size::None)),
            Some(("st(", rest)) => Some((Reg::st(below(rest.strip_suffix(')')?, 8)?), Size::None)),
            _ => (name == "st").then_some((Reg::st(0), Size::None)),
        }
    }

    /// The register's name in AT&T syntax, `%` included, when `size` of it is used.
    pub(in crate::x86_64) fn name(self, size: Size) -> impl std::fmt::Display {
        Name(self, size)
    }

    // An instruction's operand slots hold these in place of a register.
    pub(super) const MEMORY: Reg = Reg(u32::MAX - 1);
    pub(super) const IMMEDIATE: Reg = Reg(u32::MAX - 2);
    pub(super) const TARGET: Reg = Reg(u32::MAX - 3);
}

struct Name(Reg, Size);

impl std::fmt::Display for Name {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Name(reg, size) = *self;
        if reg.is_virtual() {
            return write!(out, "%v{}", reg.virtual_index());
        }
        let number = usize::from(reg.number());
        match (reg.bank(), size) {
            (Bank::General, Size::B | Size::W | Size::L) => write!(out, "%{}", GENERAL_NAMES[size as usize][number]),
            (Bank::General, _) => write!(out, "%{}", GENERAL_NAMES[Size::Q as usize][number]),
            (Bank::Vector, Size::Y) => write!(out, "%ymm{number}"),
            (Bank::Vector, Size::Z) => write!(out, "%zmm{number}"),
            (Bank::Mask, _) => write!(out, "%k{number}"),
            (Bank::Vector, _) => write!(out, "%xmm{number}"),
            (Bank::Stack, _) if number == 0 => write!(out, "%st"),
            (Bank::Stack, _) => write!(out, "%st({number})"),
            (Bank::HighByte, _) => write!(out, "%{}", HIGH_BYTE_NAMES[number - 4]),
        }
    }
}
