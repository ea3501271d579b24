//! Rewrites `asm` statements until they have only the operands that instructions have.
//!
//! | operand | becomes |
//! |---|---|
//! | `+r` | an output, and an input that is tied to it |
//! | a value that must be in memory | a slot |
//! | a value in the other kind of register | a bitcast |
//! | `=@ccz` | a `setz` after the text |
//! | `t`, `u`, `f` | slots, which the text pushes first and pops last |
//! | `A` | two registers |
//! | a label of `asm goto` | a local label, where the text sets the result that the switch reads |
//!
//! Afterwards a constraint is `m`, `i`, the number of an output, or a set of registers in brackets, after `=` or
//! `=&` for an output.

use std::fmt::Write;

use firth_ir::internal::*;
use firth_ir::{Access, AsmOperand, Builder, Function, InlineAsm, Lane, Node, Op, Type};

use super::constraint::{self, Choice, Constant, GENERAL, Mask, bit};
use super::template::{self, Part};
use crate::Error;
use crate::x86_64::isa::{Bank, RAX, RDX, RSP, Reg, Size};

/// The numeric labels that follow this one are ours. Templates use small numbers.
const FIRST_LABEL: usize = 900_000;
const X87_DEPTH: usize = 8;
const SLOT_ALIGN: u32 = 16;

/// Simplifies every statement, and says whether there was one. The caller then commits.
pub fn simplify(function: &mut Function, has_avx: bool) -> Result<bool, Error> {
    if !function.nodes().any(|node| function.op(node) == Op::Asm) {
        return Ok(false);
    }
    let mut error = None;
    let mut latest = (Node::NONE, Vec::new());
    Builder::expand(function, |builder, node| match builder.function.op(node) {
        Op::Asm => {
            let position = builder.function.position_of(node);
            let results = rewrite(builder, node, has_avx).map_err(|failure| error.get_or_insert(failure.at(position)));
            results.map(|results| latest = (node, results)).is_ok()
        }
        Op::Result if builder.function.operand(node, 0) == latest.0 => {
            let result = latest.1[builder.function.node(node).payload as usize];
            builder.function.replace(node, result);
            true
        }
        _ => false,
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

/// An operand on the x87 stack.
struct Stacked {
    /// Its number in the old statement.
    index: usize,
    depth: Option<u8>,
    ty: Type,
    /// The number of its slot among the new operands.
    slot: usize,
}

struct Rewriter<'r, 'f> {
    builder: &'r mut Builder<'f>,
    operands: Vec<AsmOperand>,
    values: Vec<Node>,
    /// What stands in the template for each old operand and label.
    stand_ins: Vec<Part>,
    recoveries: Vec<(Recovery, Type)>,
    /// Text for before and after the template, in the template's notation.
    before: String,
    after: String,
    pushed: Vec<Stacked>,
    popped: Vec<Stacked>,
}

fn rewrite(builder: &mut Builder, node: Node, has_avx: bool) -> Result<Vec<Node>, Error> {
    let function = &*builder.function;
    let mut asm = function.asm(node).clone();
    asm.template = template::choose_encoding(&asm.template, has_avx);
    let mut given = function.operands(node).iter().map(|&value| function.resolve(value));
    let values: Vec<_> = asm.operands.iter().map(|operand| operand.takes_value().then(|| given.next())?).collect();
    let constants: Vec<_> = (asm.operands.iter().zip(&values))
        .map(|(operand, value)| Constant::of(function, value.filter(|_| !operand.gives_result())?))
        .collect();
    let choices = constraint::choose(&asm, &constants)?;

    let mut rewriter = Rewriter::new(builder);
    for (index, value) in values.into_iter().enumerate() {
        rewriter.operand(&asm, index, &choices, value)?;
    }
    rewriter.x87_stack(&asm)?;
    rewriter.labels(asm.labels as usize);
    rewriter.finish(asm)
}

impl<'r, 'f> Rewriter<'r, 'f> {
    fn new(builder: &'r mut Builder<'f>) -> Self {
        Self {
            builder,
            operands: Vec::new(),
            values: Vec::new(),
            stand_ins: Vec::new(),
            recoveries: Vec::new(),
            before: String::new(),
            after: String::new(),
            pushed: Vec::new(),
            popped: Vec::new(),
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
    fn late_output(&mut self, carrier: Type, ty: Type) -> usize {
        self.recoveries.push((Recovery::Register(self.next_result()), ty));
        self.add(format!("={}", constraint::spell(GENERAL)), carrier, None)
    }

    fn operand(&mut self, asm: &InlineAsm, index: usize, choices: &[Choice], value: Option<Node>) -> Result<(), Error> {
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
                let carrier = carrier(old.ty, mask).ok_or_else(impossible)?;
                if old.gives_result() {
                    self.recoveries.push((Recovery::Register(self.next_result()), old.ty));
                }
                let value = value.map(|value| convert(self.builder, value, carrier));
                number(self.register(old, mask, carrier, value, tie))
            }
            Choice::Pair if old.ty == Type::I128 => number(self.pair(old, value)),
            Choice::StackPointer => {
                if old.gives_result() {
                    let output = self.late_output(Type::POINTER, old.ty);
                    let _ = write!(self.after, "\n\tmovq %%rsp, %{output}");
                }
                Part::Text(RSP.name(Size::Q).to_string())
            }
            Choice::Flag(cond) if tie.is_none() => {
                let output = self.late_output(Type::I8, old.ty);
                let _ = write!(self.after, "\n\tset{} %{output}", cond.name());
                number(output)
            }
            Choice::X87(depth) if matches!(old.ty, Type::F32 | Type::F64 | Type::F80) => {
                let (slot, ty) = (self.slot(old, value), old.ty);
                self.pushed.extend(value.map(|_| Stacked { index, depth, ty, slot }));
                self.popped.extend(old.gives_result().then_some(Stacked { index, depth, ty, slot }));
                Part::Text(String::new())
            }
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

    fn pair(&mut self, old: &AsmOperand, value: Option<Node>) -> usize {
        if old.gives_result() {
            self.recoveries.push((Recovery::Pair(self.next_result()), old.ty));
        }
        let [low, _] = [(RAX, 0), (RDX, 64)].map(|(reg, shift)| {
            let half = value.map(|value| {
                let shifted = self.builder.binary_int(Op::LShr, value, shift);
                self.builder.convert(Op::Truncate, Type::I64, shifted)
            });
            self.register(old, bit(reg), Type::I64, half, None)
        });
        low
    }

    fn slot(&mut self, old: &AsmOperand, value: Option<Node>) -> usize {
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

    /// The text pops the inputs that are clobbered or replaced by an output, and pushes the outputs. The other
    /// inputs are left beneath those.
    fn x87_stack(&mut self, asm: &InlineAsm) -> Result<(), Error> {
        let suffix = |ty| match ty {
            Type::F32 => 's',
            Type::F64 => 'l',
            _ => 't',
        };
        for operands in [&mut self.pushed, &mut self.popped] {
            operands.sort_by_key(|operand| operand.depth.unwrap_or(u8::MAX));
            for (operand, depth) in operands.iter().zip(0..) {
                if operand.depth.is_some_and(|wanted| wanted != depth) || usize::from(depth) >= X87_DEPTH {
                    return Err(Error::new("the x87 operands of 'asm' must lie together at the top of the stack"));
                }
                self.stand_ins[operand.index] = Part::Text(Reg::st(depth).name(Size::None).to_string());
            }
        }
        for input in self.pushed.iter().rev() {
            let _ = write!(self.before, "fld{} %{}\n\t", suffix(input.ty), input.slot);
        }
        for output in &self.popped {
            let _ = write!(self.after, "\n\tfstp{} %{}", suffix(output.ty), output.slot);
        }
        let clobbered = asm.clobbers.iter().filter_map(|name| constraint::named_register(name));
        let clobbered: Vec<u8> = clobbered.filter(|reg| reg.bank() == Bank::Stack).map(Reg::number).collect();
        for (input, depth) in self.pushed.iter().zip(0..) {
            let is_replaced = input.depth.is_some() && usize::from(depth) < self.popped.len();
            if !is_replaced && !clobbered.contains(&depth) {
                self.after.push_str("\n\tfstp %%st");
            }
        }
        Ok(())
    }

    /// Every way out runs the text that follows the template, and then says which way it was.
    fn labels(&mut self, count: usize) {
        if count == 0 {
            return;
        }
        let (result, closing) = (self.late_output(Type::I32, Type::I32), std::mem::take(&mut self.after));
        for way in 0..=count {
            if way > 0 {
                let _ = write!(self.after, "\n\tjmp {FIRST_LABEL}f\n{}:", FIRST_LABEL + way);
                self.stand_ins.push(Part::Text(format!("{}f", FIRST_LABEL + way)));
            }
            let _ = write!(self.after, "{closing}\n\tmovl ${way}, %{result}");
        }
        let _ = write!(self.after, "\n{FIRST_LABEL}:");
    }

    fn finish(self, mut asm: InlineAsm) -> Result<Vec<Node>, Error> {
        let mut text = self.before;
        for part in template::split(&asm.template)? {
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
        (asm.template, asm.operands, asm.labels) = (text + &self.after, self.operands, 0);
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

/// The type in which a value of type `ty` lives in one of these registers.
fn carrier(ty: Type, mask: Mask) -> Option<Type> {
    match (mask & GENERAL != 0, ty) {
        (true, _) => Type::int(ty.bits().max(8)).filter(|&carrier| carrier != Type::I128),
        (false, Type::I32) => Some(Type::F32),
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
        std::cmp::Ordering::Less => builder.convert(Op::ZeroExtend, ty, value),
        std::cmp::Ordering::Equal => builder.convert(Op::Bitcast, ty, value),
        std::cmp::Ordering::Greater => builder.convert(Op::Truncate, ty, value),
    }
}
