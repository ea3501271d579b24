//! GCC's constraint letters for x86-64.

use firth_ir::{Function, InlineAsm, Type};

use crate::Error;
use crate::machine::inline_asm::{Allowed, Choice, Mask, bit, tie};
use crate::x86_64::isa::{Bank, Cond, RAX, RBX, RCX, RDI, RDX, RSI, RSP, Reg, XMM0};

pub const GENERAL: Mask = 0xffff & !bit(RSP);
pub const VECTOR: Mask = 0xffff_0000;
/// `%k0` cannot mask an instruction, and is never allocated.
pub const MASKS: Mask = 0xfe * bit(Reg::mask(0));
const WITH_HIGH_BYTE: Mask = 0xf;
const WITHOUT_PREFIX: Mask = 0xff & GENERAL;

/// The places for an operand that only x86-64 has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    /// In `%rdx:%rax`.
    Pair,
    /// In `%rsp` itself.
    StackPointer,
    /// At this depth of the x87 stack, or at any.
    X87(Option<u8>),
    /// In a register of MMX.
    Mmx,
    /// In the flags: whether this condition holds.
    Flag(Cond),
}

/// The physical register that a clobber or a register variable names.
pub fn named_register(name: &str) -> Option<Reg> {
    let (reg, _) = Reg::parse(name.trim_start_matches(['%', '#']))?;
    Some(if reg.bank() == Bank::HighByte { Reg::general(reg.number() - 4) } else { reg })
}

/// The number of the MMX register that a clobber names.
pub fn mmx_register(name: &str) -> Option<u8> {
    name.trim_start_matches('%').strip_prefix("mm")?.parse().ok()
}

/// The registers that a function's target takes from the compiler, with settings such as `fixed-r14`.
pub fn fixed_registers(function: &Function) -> Mask {
    let settings = function.target.iter().flat_map(|target| target.split(','));
    settings
        .filter_map(|setting| named_register(setting.strip_prefix("fixed-")?))
        .filter(|reg| reg.bank() != Bank::Stack)
        .fold(0, |mask, reg| mask | bit(reg))
}

/// The general and vector registers that the statement destroys.
pub fn clobbers(asm: &InlineAsm) -> Result<Mask, Error> {
    let is_harmless = |name: &str| {
        let name = name.trim_start_matches('%');
        matches!(name, "memory" | "cc" | "flags" | "fpsr" | "fpcr" | "dirflag" | "redzone")
            || mmx_register(name).is_some()
    };
    asm.clobbers.iter().try_fold(0, |mask, name| match named_register(name) {
        Some(reg) if reg.bank() == Bank::Stack || reg == RSP => Ok(mask),
        Some(reg) => Ok(mask | bit(reg)),
        None if is_harmless(name) => Ok(mask),
        None => Err(Error::new(format!("unknown register name '{name}' in 'asm'"))),
    })
}

pub fn satisfies(number: i64, letter: char, ty: Type) -> bool {
    let unsigned = (number as u128 & ty.mask()) as u64;
    match letter {
        'g' | 'e' => ty.is_int() && i32::try_from(number).is_ok(),
        'Z' => u32::try_from(unsigned).is_ok(),
        'I' => unsigned < 32,
        'J' => unsigned < 64,
        'K' => i8::try_from(number).is_ok(),
        'L' => matches!(unsigned, 0xff | 0xffff | 0xffff_ffff),
        'M' => unsigned < 4,
        'N' => unsigned < 256,
        'O' => unsigned < 128,
        _ => false,
    }
}

pub fn allow(text: &str) -> Allowed<'_, Special> {
    if let Some(condition) = text.strip_prefix("@cc") {
        return Allowed { special: Cond::parse(condition).map(Special::Flag).map(Choice::Special), ..Allowed::NOTHING };
    }
    if let Some(name) = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        return match named_register(name) {
            Some(RSP) => Allowed { special: Some(Choice::Special(Special::StackPointer)), ..Allowed::NOTHING },
            Some(reg) if reg.bank() == Bank::Stack => {
                Allowed { special: Some(Choice::Special(Special::X87(Some(reg.number())))), ..Allowed::NOTHING }
            }
            reg => Allowed { registers: reg.map_or(0, bit), ..Allowed::NOTHING },
        };
    }
    let special = tie(text).filter(|_| !text.contains('Y'));
    let mut allowed = Allowed { letters: text, special, ..Allowed::NOTHING };
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        allowed.memory |= "moV<>gX".contains(letter);
        allowed.registers |= match letter {
            'r' | 'q' | 'l' | 'p' | 'g' => GENERAL,
            'X' => GENERAL | VECTOR,
            'U' => 0x0fc7,
            'Q' => WITH_HIGH_BYTE,
            'R' => WITHOUT_PREFIX,
            'a' | 'A' => bit(RAX),
            'b' => bit(RBX),
            'c' => bit(RCX),
            'd' => bit(RDX),
            'S' => bit(RSI),
            'D' => bit(RDI),
            'Y' => match letters.next() {
                Some('z' | '0') => bit(XMM0),
                Some('k') => MASKS,
                _ => VECTOR,
            },
            'x' | 'v' => VECTOR,
            'k' => MASKS,
            _ => 0,
        };
        allowed.special = allowed.special.or(match letter {
            't' => Some(Choice::Special(Special::X87(Some(0)))),
            'u' => Some(Choice::Special(Special::X87(Some(1)))),
            'f' => Some(Choice::Special(Special::X87(None))),
            'A' => Some(Choice::Special(Special::Pair)),
            'y' => Some(Choice::Special(Special::Mmx)),
            _ => None,
        });
    }
    allowed
}
