//! Rewrites `asm` statements until they have only the operands that instructions have.
//!
//! | operand | becomes |
//! |---|---|
//! | `+r` | an output, and an input that is tied to it |
//! | a value that must be in memory | a slot |
//! | a value in the other kind of register | a bitcast |
//! | a condition, the stack pointer and the like | what the target makes of it: mostly, text before and after |
//! | a label of `asm goto`, if text follows the template | a local label, where that text comes again |
//!
//! Afterwards a constraint is `m`, `i`, the number of an output, or a set of registers in brackets, after `=` or
//! `=&` for an output.

use std::fmt::Write;

use firth_ir::internal::*;
use firth_ir::{Access, AsmOperand, Builder, Function, InlineAsm, Lane, Node, Op, Type};

use super::Dialect;
use super::constraint::{self, Choice, Constant, Mask, bit};
use super::template::{self, Part};
use crate::Error;
use crate::machine::Reg;

/// The numeric labels that follow this one are ours. Templates use small numbers.
const FIRST_LABEL: usize = 900_000;
const SLOT_ALIGN: u32 = 16;

/// Simplifies every statement, whose template goes through `prepare` first, and says whether there was one.
/// The caller then commits.
pub fn simplify<D: Dialect>(function: &mut Function, prepare: impl Fn(&str) -> String) -> Result<bool, Error> {
    if !function.nodes().any(|node| function.op(node) == Op::Asm) {
        return Ok(false);
    }
    let mut error = None;
    Builder::expand_calls(function, Function::ENTRY, |builder, node| {
        let position = builder.function.position_of(node);
        let results = (builder.function.op(node) == Op::Asm).then(|| rewrite::<D>(builder, node, &prepare))?;
        results.map_err(|failure| error.get_or_insert(failure.at(position))).ok()
    });
    error.map_or(Ok(true), Err)
}

/// How to get one of the old statement's results. Numbers count the new statement's results.
#[derive(Clone, Copy)]
enum Recovery {
    Register(usize),
    Pair(usize),
    Slot(Node),
}

pub struct Rewriter<'r, 'f, D> {
    builder: &'r mut Builder<'f>,
    operands: Vec<AsmOperand>,
    values: Vec<Node>,
    /// What stands in the template for each old operand and label.
    pub stand_ins: Vec<Part>,
    recoveries: Vec<(Recovery, Type)>,
    /// Text for before and after the template, in the template's notation.
    pub before: String,
    pub after: String,
    pub dialect: D,
}

fn rewrite<D: Dialect>(
    builder: &mut Builder,
    node: Node,
    prepare: &impl Fn(&str) -> String,
) -> Result<Vec<Node>, Error> {
    let function = &*builder.function;
    let mut asm = function.asm(node).clone();
    asm.template = prepare(&asm.template);
    let mut given = function.operands(node).iter().map(|&value| function.resolve(value));
    let values: Vec<_> = asm.operands.iter().map(|operand| operand.takes_value().then(|| given.next())?).collect();
    let constants: Vec<_> = (asm.operands.iter().zip(&values))
        .map(|(operand, value)| Constant::of(function, value.filter(|_| !operand.gives_result())?))
        .collect();
    let choices = constraint::choose::<D>(&asm, &constants)?;

    let mut rewriter = Rewriter::<D>::new(builder);
    for (index, value) in values.into_iter().enumerate() {
        rewriter.operand(&asm, index, &choices, value)?;
    }
    D::close(&mut rewriter, &asm)?;
    rewriter.labels(asm.labels as usize);
    rewriter.finish(asm)
}

impl<'r, 'f, D: Dialect> Rewriter<'r, 'f, D> {
    fn new(builder: &'r mut Builder<'f>) -> Self {
        Self {
            builder,
            operands: Vec::new(),
            values: Vec::new(),
            stand_ins: Vec::new(),
            recoveries: Vec::new(),
            before: String::new(),
            after: String::new(),
            dialect: D::default(),
        }
    }

    /// Adds an operand to the new statement, and returns its number.
    fn add(&mut self, constraint: String, ty: Type, value: Option<Node>) -> usize {
        let in_memory = constraint == "m";
        self.operands.push(AsmOperand::new(constraint, ty, in_memory));
        self.values.extend(value);
        self.operands.len() - 1
    }

    fn next_result(&self) -> usize {
        self.operands.iter().filter(|operand| operand.gives_result()).count()
    }

    /// Adds an output in a general register, for the text after the template to set.
    pub fn late_output(&mut self, carrier: Type, ty: Type) -> usize {
        self.recoveries.push((Recovery::Register(self.next_result()), ty));
        self.add(format!("={}", constraint::spell(D::GENERAL)), carrier, None)
    }

    fn operand(
        &mut self,
        asm: &InlineAsm,
        index: usize,
        choices: &[Choice<D::Special>],
        value: Option<Node>,
    ) -> Result<(), Error> {
        let old = &asm.operands[index];
        let number = |index| Part::Operand { index, modifier: None };
        let (choice, tie) = match choices[index] {
            Choice::Tied(output) => match self.stand_ins.get(output) {
                Some(&Part::Operand { index, .. }) => (choices[output], Some(index)),
                Some(_) => (choices[output], None),
                None => return Err(Error::new("the outputs of 'asm' must come before its inputs")),
            },
            choice => (choice, None),
        };
        let impossible = || Error::new(format!("operand {index} of 'asm' cannot share a place with its output"));
        let stand_in = match choice {
            Choice::Memory if old.in_memory => number(self.add("m".into(), old.ty, value)),
            Choice::Memory if tie.is_some() => return Err(impossible()),
            Choice::Memory => number(self.slot(old, value)),
            Choice::Immediate => number(self.add("i".into(), old.ty, value)),
            Choice::Register(mask) => {
                let carrier = carrier(old.ty, mask & (D::GENERAL | D::MASKS) != 0).ok_or_else(impossible)?;
                if old.gives_result() {
                    self.recoveries.push((Recovery::Register(self.next_result()), old.ty));
                }
                let value = value.map(|value| convert(self.builder, value, carrier));
                number(self.register(old, mask, carrier, value, tie))
            }
            Choice::Special(special) => D::place(self, special, index, old, value).ok_or_else(impossible)?,
            _ => return Err(impossible()),
        };
        self.stand_ins.push(stand_in);
        Ok(())
    }

    fn register(&mut self, old: &AsmOperand, mask: Mask, ty: Type, value: Option<Node>, tie: Option<usize>) -> usize {
        if !old.gives_result() {
            return self.add(tie.map_or_else(|| constraint::spell(mask), |tie| tie.to_string()), ty, value);
        }
        let early = if old.constraint.contains('&') { "&" } else { "" };
        let output = self.add(format!("={early}{}", constraint::spell(mask)), ty, None);
        if value.is_some() {
            self.add(output.to_string(), ty, value);
        }
        output
    }

    /// Puts an `i128` into two registers, and returns the number of the first.
    pub fn pair(&mut self, regs: [Reg; 2], old: &AsmOperand, value: Option<Node>) -> usize {
        if old.gives_result() {
            self.recoveries.push((Recovery::Pair(self.next_result()), old.ty));
        }
        let [low, _] = [(regs[0], 0), (regs[1], 64)].map(|(reg, shift)| {
            let half = value.map(|value| {
                let shifted = self.builder.binary_int(Op::LShr, value, shift);
                self.builder.convert(Op::Truncate, Type::I64, shifted)
            });
            self.register(old, bit(reg), Type::I64, half, None)
        });
        low
    }

    pub fn slot(&mut self, old: &AsmOperand, value: Option<Node>) -> usize {
        let slot = self.builder.slot(old.ty.bytes().next_power_of_two().into(), SLOT_ALIGN.max(old.ty.align()));
        let address = self.builder.slot_address(slot);
        if let Some(value) = value {
            self.builder.store(address, value, Access::aligned(SLOT_ALIGN));
        }
        if old.gives_result() {
            self.recoveries.push((Recovery::Slot(address), old.ty));
        }
        self.add("m".into(), old.ty, Some(address))
    }

    /// Every way out runs the text that follows the template.
    fn labels(&mut self, count: usize) {
        if count == 0 {
            return;
        }
        self.recoveries.push((Recovery::Register(self.next_result()), Type::I32));
        let labels = (self.operands.len()..).take(count).map(|index| Part::Operand { index, modifier: None });
        if self.after.is_empty() {
            return self.stand_ins.extend(labels);
        }
        let (closing, jump) = (self.after.clone(), D::JUMP);
        let _ = write!(self.after, "\n\t{jump} {FIRST_LABEL}f");
        for (local, label) in (FIRST_LABEL + 1..).zip(labels) {
            let _ = write!(self.after, "\n{local}:{closing}\n\t{jump} {label}");
            self.stand_ins.push(Part::Text(format!("{local}f")));
        }
        let _ = write!(self.after, "\n{FIRST_LABEL}:");
    }

    fn finish(self, mut asm: InlineAsm) -> Result<Vec<Node>, Error> {
        let mut text = self.before;
        for part in template::split(&asm.template, D::HAS_VARIANTS)? {
            let part = match part {
                Part::Operand { index, modifier } => match self.stand_ins.get(index) {
                    Some(&Part::Operand { index, .. }) => Part::Operand { index, modifier },
                    Some(text) => text.clone(),
                    None => return Err(Error::new(format!("'asm' has no operand {index}"))),
                },
                other => other,
            };
            let _ = write!(text, "{part}");
        }
        (asm.template, asm.operands) = (text + &self.after, self.operands);
        let builder = self.builder;
        let results = builder.asm(asm, &self.values);
        let recover = |(recovery, ty)| match recovery {
            Recovery::Register(result) => convert(builder, results[result], ty),
            Recovery::Slot(address) => builder.load(ty, address, Access::aligned(SLOT_ALIGN)),
            Recovery::Pair(first) => {
                let [low, high] = [first, first + 1].map(|half| builder.convert(Op::ZeroExtend, ty, results[half]));
                let high = builder.binary_int(Op::Shl, high, 64);
                builder.binary(Op::Or, low, high)
            }
        };
        Ok(self.recoveries.into_iter().map(recover).collect())
    }
}

/// The type in which a value of type `ty` lives in a general register, or in a vector register.
fn carrier(ty: Type, is_general: bool) -> Option<Type> {
    match (is_general, ty) {
        (true, _) => Type::int(ty.bits().max(8)).filter(|&carrier| carrier != Type::I128),
        // A float of 16 bits is an integer to the IR.
        (false, Type::I16 | Type::I32) => Some(Type::F32),
        (false, Type::I64) => Some(Type::F64),
        (false, Type::I128) => Some(Type::Vector(Lane::I64, 2)),
        (false, Type::F32 | Type::F64 | Type::F128 | Type::Vector(..)) => Some(ty),
        (false, _) => None,
    }
}

fn convert(builder: &mut Builder, value: Node, ty: Type) -> Node {
    let from = builder.ty(value);
    match from.bits().cmp(&ty.bits()) {
        _ if from == ty => value,
        _ if matches!((from, ty), (Type::I16, Type::F32) | (Type::F32, Type::I16)) => {
            let word = convert(builder, value, Type::I32);
            convert(builder, word, ty)
        }
        std::cmp::Ordering::Less => builder.convert(Op::ZeroExtend, ty, value),
        std::cmp::Ordering::Equal => builder.convert(Op::Bitcast, ty, value),
        std::cmp::Ordering::Greater => builder.convert(Op::Truncate, ty, value),
    }
}
