//! Intrinsics: nodes that name an instruction of the table.
//!
//! The operands are in Intel's order. The first is the old value of the destination if the instruction modifies that,
//! and an immediate comes last. Their types choose among the instruction's rows and sizes. One that only sets the flags
//! gives an `i8` of zero or one, by the condition in its name.
//!
//! An `intrinsic_access` has an address where the row takes memory. For a gather or a scatter that is a base, a vector
//! of indices and a scale.

use firth_ir::internal::*;
use firth_ir::{Node, Op as Ir, Type};
use firth_regalloc::{self as regalloc, RegisterSet};
use smallvec::SmallVec;

use super::{Extension, Selector, read_from};
use crate::Error;
use crate::machine::Kind;
use crate::x86_64::intrinsic::Intrinsic;
use crate::x86_64::isa::*;

/// Whether a value of type `ty` can be the operand `form` of an instruction of this size.
fn suits(form: Form, size: Size, ty: Type) -> bool {
    let is_word = ty.is_int() && matches!(ty.bits(), 8..=64);
    match form {
        Form::Immediate(_) | Form::Value(_, Width::Mask) => is_word,
        Form::Value(Place::MemOnly | Place::Gathered, _) | Form::None | Form::Target => false,
        Form::Value(Place::Fixed(_), width) if width != Width::Vector => false,
        Form::Value(_, Width::Xmm(bytes)) if ty.is_float() => ty.bytes() == bytes.into(),
        Form::Value(Place::Reg, Width::Vector) if ty.is_float() => size == Size::X,
        Form::Value(_, width) => match width.register_size(size) {
            vector @ (Size::X | Size::Y | Size::Z) => ty.is_vector() && ty.bytes() == vector.bytes(),
            general => is_word && ty.bytes() == general.bytes(),
        },
    }
}

/// Where an operand of the instruction comes from.
#[derive(Clone, Copy)]
enum Source {
    Value(Form, Node),
    Memory(Node),
    Scattered { base: Node, indices: Node, scale: u8 },
}

/// An instruction, as yet without operands, that can do what a node asks.
pub(super) struct Choice {
    pub inst: Inst,
    /// The vector that has the lanes which the mask leaves out.
    others: Option<Node>,
    mask: Option<Node>,
    sources: SmallVec<[Source; 4]>,
}

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, node: Node) -> Result<(), Error> {
        let (ty, choice) = (self.ty(node), self.choose_instruction(node)?);
        let mut inst = choice.inst;
        let mut result = Reg::NONE;
        if inst.op.role() != Role::Read && ty != Type::Void {
            result = self.new_register(if inst.op.gives_mask() { Kind::Mask } else { Kind::of(ty) });
            inst = inst.with(result);
        }
        let mut implicit = SmallVec::<[_; 3]>::new();
        implicit.extend(choice.others.map(|others| regalloc::Operand::read(self.value(others).into())));
        for &source in &choice.sources {
            self.add_source(&mut inst, source, &mut implicit)?;
        }
        self.require(inst)?;
        if let Some(mask) = choice.mask {
            implicit.push(regalloc::Operand::read(self.mask_register(mask)?.into()));
            if inst.op.is_scattered() {
                // It clears the mask as it goes. The operands before that are the vector, the base and the indices.
                let tie = regalloc::Tie::To(2 + implicit.len() as u8);
                implicit.push(regalloc::Operand::write(self.new_register(Kind::Mask).into()).tied(tie));
            }
        }
        if implicit.is_empty() {
            self.emit(inst)
        } else {
            self.emit_with(inst, &implicit, RegisterSet::EMPTY)
        }
        match Intrinsic::of(self.function.node(node).payload).and_then(|intrinsic| intrinsic.cond) {
            Some(cond) => result = self.make(ty, |flag| Inst::unary(Op::Set, Size::B, flag).when(cond)),
            None if inst.op.gives_mask() => return self.define_mask(node, result),
            None => {}
        }
        self.define(node, result);
        Ok(())
    }

    /// Refuses an instruction that the function may not use.
    pub(super) fn require(&self, inst: Inst) -> Result<(), Error> {
        let Some(missing) = inst.extensions().find(|&extension| !self.has(extension)) else { return Ok(()) };
        let (name, missing) = (inst.op.mnemonic(), missing.name());
        Err(Error::new(format!("'{name}' needs -m{missing}, or the attribute target(\"{missing}\")")))
    }

    fn add_source(
        &mut self,
        inst: &mut Inst,
        source: Source,
        implicit: &mut SmallVec<[regalloc::Operand; 3]>,
    ) -> Result<(), Error> {
        let operand = match source {
            Source::Memory(address) => self.address(address).into(),
            Source::Scattered { base, indices, scale } => {
                Address::indexed(self.value(base), self.value(indices), scale).into()
            }
            Source::Value(_, node) if inst.op.role() == Role::Modify && inst.tied.is_none() => {
                inst.tied = self.value(node);
                return Ok(());
            }
            Source::Value(Form::Immediate(_), node) => {
                inst.immediate = self.number(node).unwrap_or(0) & 0xff;
                if inst.operand_count() == inst.slots.len() {
                    return Ok(());
                }
                inst.immediate.into()
            }
            Source::Value(_, node) if let Some(count) = self.constant_count(inst.op, node) => count.into(),
            Source::Value(Form::Value(_, Width::Mask), node) => self.mask_register(node)?.into(),
            Source::Value(Form::Value(Place::RegOrMem, _), node)
                if inst.operand_count() > 0 && inst.rounding == Rounding::Usual =>
            {
                self.register_or_memory(node)
            }
            Source::Value(Form::Value(Place::Fixed(number), _), node) => {
                implicit.push(read_from(self.value(node), Reg::xmm(number)));
                Reg::xmm(number).into()
            }
            Source::Value(_, node) => self.value(node).into(),
        };
        *inst = inst.with(operand);
        Ok(())
    }

    /// The count of a shift as an immediate, if it is a constant vector.
    fn constant_count(&self, op: Op, count: Node) -> Option<i64> {
        let is_shift = matches!(op.rows()[0].forms, [Form::Value(Place::RegOnly, _), Form::Immediate(_), _]);
        self.function.constant(count).filter(|_| is_shift).map(|bits| (bits as u64).min(255) as i64)
    }

    pub(super) fn choose_instruction(&self, node: Node) -> Result<Choice, Error> {
        let intrinsic = Intrinsic::of(self.function.node(node).payload);
        let intrinsic = intrinsic.ok_or_else(|| Error::new("there is no such intrinsic"))?;
        let (name, mut operands) = (intrinsic.ops[0].mnemonic(), self.function.operands(node));
        let mut rounding = Rounding::Usual;
        if let (Some(roundings), [rest @ .., last]) = (intrinsic.roundings, operands) {
            operands = rest;
            rounding = match self.number(*last) {
                Some(4) => Rounding::Usual,
                Some(mode @ 8..12) => roundings[mode as usize - 8],
                Some(12) if roundings[0] == Rounding::Quiet => Rounding::Quiet,
                _ => return Err(Error::new(format!("'{name}' cannot take this rounding mode"))),
            };
        }
        let rows = intrinsic.ops.iter().flat_map(|&op| op.rows().iter().map(move |row| (op, row)));
        let mut choices = rows.flat_map(|(op, row)| Size::ALL.map(|size| (op, row, size)));
        let choice = choices.find_map(|(op, row, size)| {
            let masking =
                if op.gives_mask() && intrinsic.masking == Masking::ZERO { Masking::MERGE } else { intrinsic.masking };
            let is_decorated = (masking, rounding) != (Masking::NONE, Rounding::Usual);
            let vex = is_decorated || row.needs_vex(size) || self.has(Extension::Avx) && op.has_vex_form();
            let inst = Inst { vex, masking, rounding, ..Inst::new(op, size) };
            let is_encoded =
                row.allows(size) && row.has_scheme(vex, size) && (!inst.is_evex() || row.takes_evex(&inst));
            let result_suits = match (op.role(), self.ty(node)) {
                (Role::Read, ty) => ty == Type::I8 && intrinsic.cond.is_some(),
                (Role::Write, Type::Void) => true,
                (Role::Write | Role::Modify, ty) => intrinsic.cond.is_none() && suits(row.forms[0], size, ty),
                (Role::Exchange, _) => false,
            };
            (is_encoded && result_suits).then(|| self.bind(node, inst, row, operands))?
        });
        choice.ok_or_else(|| match operands.last() {
            Some(&last) if self.ty(last).is_int() && self.number(last).is_none() => {
                Error::new(format!("the last operand of '{name}' must be a constant"))
            }
            _ => Error::new(format!("'{name}' cannot take these operands")),
        })
    }

    /// Gives each form of `row` its operands, if they suit it.
    fn bind(&self, node: Node, inst: Inst, row: &Row, operands: &[Node]) -> Option<Choice> {
        let (ty, mut operands) = (self.ty(node), operands.iter().copied());
        let mut next = |suits: &dyn Fn(Type) -> bool| operands.next().filter(|&operand| suits(self.ty(operand)));
        let has_others = inst.keeps_other_lanes() && ty != Type::Void;
        let others = if has_others { Some(next(&|own| own.is_vector() && own.bits() == ty.bits())?) } else { None };
        let mask = if inst.masking != Masking::NONE { Some(next(&Type::is_int)?) } else { None };
        let skipped = usize::from(inst.op.role() == Role::Write && ty != Type::Void);
        let forms = row.forms[skipped..].iter().copied().filter(|&form| form != Form::None);
        let (mut sources, mut wants_address) = (SmallVec::new(), self.op(node) == Ir::IntrinsicAccess);
        for form in forms.chain(row.has_byte.then_some(Form::Immediate(Immediate::Byte))) {
            // What a comparison would modify is its first source.
            let form = if form == Form::Value(Place::Reg, Width::Mask) {
                Form::Value(Place::Reg, Width::Vector)
            } else {
                form
            };
            sources.push(match form {
                Form::Value(Place::RegOrMem | Place::MemOnly, _) if std::mem::take(&mut wants_address) => {
                    Source::Memory(next(&|ty| ty == Type::POINTER)?)
                }
                Form::Value(Place::Gathered, width) if mask.is_some() && std::mem::take(&mut wants_address) => {
                    let base = next(&|ty| ty == Type::POINTER)?;
                    let indices = next(&|ty| suits(Form::Value(Place::Reg, width), inst.size, ty))?;
                    let scale = self.number(next(&Type::is_int)?).filter(|scale| matches!(scale, 1 | 2 | 4 | 8))?;
                    Source::Scattered { base, indices, scale: scale as u8 }
                }
                _ => {
                    let operand = next(&|ty| suits(form, inst.size, ty))?;
                    (!matches!(form, Form::Immediate(_)) || self.number(operand).is_some())
                        .then_some(Source::Value(form, operand))?
                }
            });
        }
        (!wants_address && operands.next().is_none()).then_some(Choice { inst, others, mask, sources })
    }
}
