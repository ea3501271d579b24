//! GCC's constraint letters for x86-64, and the choice among what a constraint allows.

use firth_ir::{Function, InlineAsm, Node, Op, Symbol, Type};

use crate::Error;
use crate::x86_64::isa::{Bank, Cond, RAX, RBX, RCX, RDI, RDX, RSI, RSP, Reg, XMM0};

/// A set of general and vector registers: a bit for each [`Reg::index`].
pub type Mask = u32;

pub const fn bit(reg: Reg) -> Mask {
    1 << reg.index()
}

pub const GENERAL: Mask = 0xffff & !bit(RSP);
pub const VECTOR: Mask = 0xffff_0000;
const WITH_HIGH_BYTE: Mask = 0xf;
const WITHOUT_PREFIX: Mask = 0xff & GENERAL;
/// Past this many operands in general registers, those that may be in memory go there.
const COMFORTABLE_REGISTERS: usize = 12;

/// An operand's value, if it is known before the program runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constant {
    Number(i64),
    Address(Symbol, i32),
}

impl Constant {
    pub fn of(function: &Function, mut node: Node) -> Option<Constant> {
        if function.ty(node).bits() <= 64
            && let Some(bits) = function.constant(node)
        {
            return Some(Constant::Number(function.signed_constant(node).unwrap_or(bits as i64)));
        }
        let mut offset = 0i64;
        while matches!(function.op(node), Op::PtrAdd | Op::Add) {
            offset = offset.checked_add(function.signed_constant(function.operand(node, 1))?)?;
            node = function.operand(node, 0);
        }
        Some(Constant::Address(function.symbol(node)?, offset.try_into().ok()?))
    }

    fn satisfies(self, letter: char, ty: Type) -> bool {
        let Constant::Number(number) = self else { return "isgXp".contains(letter) };
        let unsigned = (number as u128 & ty.mask()) as u64;
        match letter {
            'i' | 'n' | 'X' => true,
            'E' | 'F' => ty.is_float(),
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
}

/// Where an operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// In one of these registers, which are all general or all vector registers.
    Register(Mask),
    /// Wherever the output with this number is.
    Tied(usize),
    Memory,
    Immediate,
    /// In `%rdx:%rax`.
    Pair,
    /// In `%rsp` itself.
    StackPointer,
    /// At this depth of the x87 stack, or at any.
    X87(Option<u8>),
    /// In the flags: whether this condition holds.
    Flag(Cond),
}

/// The physical register that a clobber or a register variable names.
pub fn named_register(name: &str) -> Option<Reg> {
    let (reg, _) = Reg::parse(name.trim_start_matches(['%', '#']))?;
    Some(if reg.bank() == Bank::HighByte { Reg::general(reg.number() - 4) } else { reg })
}

/// The registers that a function's target takes from the compiler, with settings such as `fixed-r14`.
pub fn fixed_registers(function: &Function) -> Mask {
    let settings = function.target.iter().flat_map(|target| target.split(','));
    settings.filter_map(|setting| named_register(setting.strip_prefix("fixed-")?)).fold(0, |mask, reg| mask | bit(reg))
}

/// The general and vector registers that the statement destroys.
pub fn clobbers(asm: &InlineAsm) -> Result<Mask, Error> {
    let is_harmless = |name: &str| {
        let name = name.trim_start_matches('%');
        let is_numbered = |prefix| name.strip_prefix(prefix).is_some_and(|digits| digits.parse::<u8>().is_ok());
        matches!(name, "memory" | "cc" | "flags" | "fpsr" | "fpcr" | "dirflag" | "redzone")
            || ["mm", "k", "xmm", "ymm", "zmm"].into_iter().any(is_numbered)
    };
    asm.clobbers.iter().try_fold(0, |mask, name| match named_register(&name.replace("zmm", "xmm")) {
        Some(reg) if reg.bank() == Bank::Stack || reg == RSP => Ok(mask),
        Some(reg) => Ok(mask | bit(reg)),
        None if is_harmless(name) => Ok(mask),
        None => Err(Error::new(format!("unknown register name '{name}' in 'asm'"))),
    })
}

/// Chooses a place for each operand, from the first alternative that suits them all.
pub fn choose(asm: &InlineAsm, constants: &[Option<Constant>]) -> Result<Vec<Choice>, Error> {
    let count = asm.operands.iter().map(|operand| operand.constraint.split(',').count()).max().unwrap_or(1);
    let mut unsatisfied = 0;
    for alternative in 0..count {
        let allowed: Vec<Allowed> = (asm.operands.iter())
            .map(|operand| Allowed::new(operand.constraint.split(',').nth(alternative).unwrap_or(&operand.constraint)))
            .collect();
        let choices = (0..allowed.len()).map(|index| allowed[index].choose(asm, index, constants[index]).ok_or(index));
        match choices.collect::<Result<Vec<_>, _>>() {
            Ok(mut choices) => {
                relieve_pressure(&mut choices, &allowed, clobbers(asm)?);
                return Ok(choices);
            }
            Err(index) => unsatisfied = index,
        }
    }
    let constraint = &asm.operands[unsatisfied].constraint;
    Err(Error::new(format!("impossible constraint '{constraint}' for operand {unsatisfied} of 'asm'")))
}

fn relieve_pressure(choices: &mut [Choice], allowed: &[Allowed], clobbers: Mask) {
    let is_general = |choice: &Choice| matches!(choice, Choice::Register(mask) if mask & GENERAL != 0);
    let mut used =
        choices.iter().filter(|choice| is_general(choice)).count() + (clobbers & GENERAL).count_ones() as usize;
    for index in (0..choices.len()).rev() {
        let can_move = is_general(&choices[index]) && allowed[index].memory && !choices.contains(&Choice::Tied(index));
        if used > COMFORTABLE_REGISTERS && can_move {
            choices[index] = Choice::Memory;
            used -= 1;
        }
    }
}

/// What one alternative of one constraint allows.
#[derive(Default)]
struct Allowed<'a> {
    letters: &'a str,
    registers: Mask,
    memory: bool,
    /// A place that is neither a single register nor memory.
    special: Option<Choice>,
}

impl<'a> Allowed<'a> {
    fn new(text: &'a str) -> Self {
        let text = text.trim_start_matches(['=', '+', '&', '%']);
        if let Some(condition) = text.strip_prefix("@cc") {
            return Self { special: Cond::parse(condition).map(Choice::Flag), ..Self::default() };
        }
        if let Some(name) = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            return match named_register(name) {
                Some(RSP) => Self { special: Some(Choice::StackPointer), ..Self::default() },
                Some(reg) if reg.bank() == Bank::Stack => {
                    Self { special: Some(Choice::X87(Some(reg.number()))), ..Self::default() }
                }
                reg => Self { registers: reg.map_or(0, bit), ..Self::default() },
            };
        }
        let digits: String = text.chars().filter(char::is_ascii_digit).collect();
        let special = digits.parse().ok().filter(|_| !text.contains('Y')).map(Choice::Tied);
        let mut allowed = Self { letters: text, special, ..Self::default() };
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
                'Y' if matches!(letters.next(), Some('z' | '0')) => bit(XMM0),
                'x' | 'v' | 'Y' => VECTOR,
                _ => 0,
            };
            allowed.special = allowed.special.or(match letter {
                't' => Some(Choice::X87(Some(0))),
                'u' => Some(Choice::X87(Some(1))),
                'f' => Some(Choice::X87(None)),
                _ => None,
            });
        }
        allowed
    }

    fn choose(&self, asm: &InlineAsm, index: usize, constant: Option<Constant>) -> Option<Choice> {
        let (operand, ty) = (&asm.operands[index], asm.operands[index].ty);
        if operand.in_memory {
            return self.memory.then_some(Choice::Memory);
        }
        if constant.is_some_and(|constant| self.letters.chars().any(|letter| constant.satisfies(letter, ty))) {
            return Some(Choice::Immediate);
        }
        let special = self.special.filter(|special| match *special {
            Choice::Tied(output) => {
                !operand.gives_result() && asm.operands.get(output).is_some_and(|output| output.gives_result())
            }
            Choice::X87(_) => matches!(ty, Type::F32 | Type::F64 | Type::F80),
            Choice::Flag(_) => ty.is_int() && !operand.takes_value(),
            _ => ty == Type::POINTER,
        });
        let pair = (ty == Type::I128 && self.letters.contains('A')).then_some(Choice::Pair);
        special.or(pair).or_else(|| self.register(ty)).or(self.memory.then_some(Choice::Memory))
    }

    fn register(&self, ty: Type) -> Option<Choice> {
        let general = if ty.bits() <= 64 { self.registers & GENERAL } else { 0 };
        let vector = if matches!(ty.bits(), 32 | 64 | 128 | 256) { self.registers & VECTOR } else { 0 };
        let preferred = if ty.is_int() { [general, vector] } else { [vector, general] };
        preferred.into_iter().find(|&mask| mask != 0).map(Choice::Register)
    }
}

/// The constraint that [`registers`] reads as `mask`.
pub fn spell(mask: Mask) -> String {
    format!("[{mask:x}]")
}

/// The registers that a constraint of a simplified statement allows.
pub fn registers(constraint: &str) -> Option<Mask> {
    Mask::from_str_radix(constraint.split(['[', ']']).nth(1)?, 16).ok()
}
