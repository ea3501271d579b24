//! The choice among what a constraint allows.

use firth_ir::{Function, InlineAsm, Node, Op, Symbol, Type};

use super::Dialect;
use crate::Error;
use crate::machine::Reg;

/// A set of general and vector registers: a bit for each [`Reg::index`].
pub type Mask = u64;

pub const fn bit(reg: Reg) -> Mask {
    1 << reg.index()
}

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

    fn satisfies<D: Dialect>(self, letter: char, ty: Type) -> bool {
        match (self, letter) {
            (Constant::Address(..), _) => D::ADDRESS_LETTERS.contains(letter),
            (_, 'i' | 'n' | 'X') => true,
            (_, 'E' | 'F') => ty.is_float(),
            (Constant::Number(number), _) => D::satisfies(number, letter, ty),
        }
    }
}

/// Chooses a place for each operand, from the first alternative that suits them all.
pub fn choose<D: Dialect>(asm: &InlineAsm, constants: &[Option<Constant>]) -> Result<Vec<Choice<D::Special>>, Error> {
    let count = asm.operands.iter().map(|operand| operand.constraint.split(',').count()).max().unwrap_or(1);
    let mut unsatisfied = 0;
    for alternative in 0..count {
        let allowed: Vec<_> = (asm.operands.iter())
            .map(|operand| operand.constraint.split(',').nth(alternative).unwrap_or(&operand.constraint))
            .map(|text| D::allow(text.trim_start_matches(['=', '+', '&', '%'])))
            .collect();
        let choices =
            (0..allowed.len()).map(|index| allowed[index].choose::<D>(asm, index, constants[index]).ok_or(index));
        match choices.collect::<Result<Vec<_>, _>>() {
            Ok(mut choices) => {
                relieve_pressure::<D>(&mut choices, &allowed, D::clobbers(asm)?);
                return Ok(choices);
            }
            Err(index) => unsatisfied = index,
        }
    }
    let constraint = &asm.operands[unsatisfied].constraint;
    Err(Error::new(format!("impossible constraint '{constraint}' for operand {unsatisfied} of 'asm'")))
}

fn relieve_pressure<D: Dialect>(choices: &mut [Choice<D::Special>], allowed: &[Allowed<D::Special>], clobbers: Mask) {
    let is_general = |choice: &Choice<D::Special>| matches!(choice, Choice::Register(mask) if mask & D::GENERAL != 0);
    let mut used =
        choices.iter().filter(|choice| is_general(choice)).count() + (clobbers & D::GENERAL).count_ones() as usize;
    for index in (0..choices.len()).rev() {
        let can_move = is_general(&choices[index]) && allowed[index].memory && !choices.contains(&Choice::Tied(index));
        if used > D::COMFORTABLE_REGISTERS && can_move {
            choices[index] = Choice::Memory;
            used -= 1;
        }
    }
}

/// Where an operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice<S> {
    /// In one of these registers, which are all general or all vector registers.
    Register(Mask),
    /// Wherever the output with this number is.
    Tied(usize),
    Memory,
    Immediate,
    /// In a place that only its target knows.
    Special(S),
}

/// What one alternative of one constraint allows.
pub struct Allowed<'a, S> {
    /// Those among them that stand for constants count.
    pub letters: &'a str,
    pub registers: Mask,
    pub memory: bool,
    /// A place that is neither a single register nor memory.
    pub special: Option<Choice<S>>,
}

/// The output that a constraint names by its number, if it does.
pub fn tie<S>(constraint: &str) -> Option<Choice<S>> {
    constraint.chars().filter(char::is_ascii_digit).collect::<String>().parse().ok().map(Choice::Tied)
}

impl<S: Copy> Allowed<'_, S> {
    pub const NOTHING: Self = Allowed { letters: "", registers: 0, memory: false, special: None };

    fn choose<D: Dialect<Special = S>>(
        &self,
        asm: &InlineAsm,
        index: usize,
        constant: Option<Constant>,
    ) -> Option<Choice<S>> {
        let (operand, ty) = (&asm.operands[index], asm.operands[index].ty);
        if operand.in_memory {
            return self.memory.then_some(Choice::Memory);
        }
        if constant.is_some_and(|constant| self.letters.chars().any(|letter| constant.satisfies::<D>(letter, ty))) {
            return Some(Choice::Immediate);
        }
        let special = self.special.filter(|special| match *special {
            Choice::Tied(output) => {
                !operand.gives_result() && asm.operands.get(output).is_some_and(|output| output.gives_result())
            }
            Choice::Special(special) => D::suits(special, operand),
            _ => false,
        });
        special.or_else(|| self.register::<D>(ty)).or(self.memory.then_some(Choice::Memory))
    }

    fn register<D: Dialect>(&self, ty: Type) -> Option<Choice<S>> {
        let general = if ty.bits() <= 64 { self.registers & D::GENERAL } else { 0 };
        let vector = if matches!(ty.bits(), 16 | 32 | 64 | 128 | 256 | 512) { self.registers & D::VECTOR } else { 0 };
        let preferred = if ty.is_int() { [general, vector] } else { [vector, general] };
        let masks = if ty.is_int() && ty.bits() <= 64 { self.registers & D::MASKS } else { 0 };
        preferred.into_iter().chain([masks]).find(|&mask| mask != 0).map(Choice::Register)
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
