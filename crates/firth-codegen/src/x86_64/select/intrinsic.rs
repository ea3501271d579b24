//! Intrinsics: nodes that name an instruction of the table.
//!
//! The operands are in Intel's order. The first is the old value of the destination if the instruction modifies that,
//! and an immediate comes last. Their types choose among the instruction's rows and sizes. One that only sets the flags
//! gives an `i8` of zero or one, by the condition in its name.

use firth_ir::internal::*;
use firth_ir::{Node, Type};
use firth_regalloc::RegisterSet;
use smallvec::SmallVec;

use super::{Extension, Selector, read_from};
use crate::Error;
use crate::x86_64::intrinsic::Intrinsic;
use crate::x86_64::isa::*;

/// Whether a value of type `ty` can be the operand `form` of an instruction of this size.
fn suits(form: Form, size: Size, ty: Type) -> bool {
    let is_word = ty.is_int() && matches!(ty.bits(), 8..=64);
    match form {
        Form::Immediate(_) => is_word,
        Form::Value(Place::MemOnly | Place::Gathered, _) | Form::None | Form::Target => false,
        Form::Value(Place::Fixed(_), width) if width != Width::Vector => false,
        Form::Value(_, Width::Xmm(bytes)) if ty.is_float() => ty.bytes() == bytes.into(),
        Form::Value(Place::Reg, Width::Vector) if ty.is_float() => size == Size::X,
        Form::Value(_, width) => match width.register_size(size) {
            Size::X | Size::Y => ty.is_vector() && ty.bytes() == width.register_size(size).bytes(),
            general => is_word && ty.bytes() == general.bytes(),
        },
    }
}

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, node: Node) -> Result<Reg, Error> {
        let (data, operands) = (self.function.node(node), self.function.operands(node));
        let intrinsic = Intrinsic::of(data.payload).ok_or_else(|| Error::new("there is no such intrinsic"))?;
        let name = intrinsic.ops[0].mnemonic();
        let is_constant = operands.last().is_some_and(|&last| self.number(last).is_some());
        let (mut inst, row) = self.row_for(node, &intrinsic).ok_or_else(|| match is_constant {
            false if operands.last().is_some_and(|&last| self.ty(last).is_int()) => {
                Error::new(format!("the last operand of '{name}' must be a constant"))
            }
            _ => Error::new(format!("'{name}' cannot take these operands")),
        })?;
        let mut result = Reg::NONE;
        if inst.op.role() != Role::Read {
            result = self.new_value(data.ty);
            inst = inst.with(result);
        }
        let modifies = inst.op.role() == Role::Modify;
        if modifies {
            inst.tied = self.value(operands[0]);
        }
        let mut fixed = SmallVec::<[_; 1]>::new();
        for (&operand, &form) in operands[usize::from(modifies)..].iter().zip(&row.forms[inst.operand_count()..]) {
            inst = inst.with(match form {
                Form::Immediate(_) => Operand::Imm(self.number(operand).unwrap_or(0) & 0xff),
                _ if let Some(count) = self.constant_count(inst.op, operand) => count.into(),
                Form::Value(Place::RegOrMem, _) if inst.operand_count() > 0 => self.register_or_memory(operand),
                Form::Value(Place::Fixed(number), _) => {
                    fixed.push(read_from(self.value(operand), Reg::xmm(number)));
                    Reg::xmm(number).into()
                }
                _ => self.value(operand).into(),
            });
        }
        if let Some(missing) = inst.extensions().find(|&extension| !self.has(extension)) {
            let missing = missing.name();
            return Err(Error::new(format!("'{name}' needs -m{missing}, or the attribute target(\"{missing}\")")));
        }
        if fixed.is_empty() {
            self.emit(inst)
        } else {
            self.emit_with(inst, &fixed, RegisterSet::EMPTY)
        }
        Ok(intrinsic
            .cond
            .map_or(result, |cond| self.make(data.ty, |flag| Inst::unary(Op::Set, Size::B, flag).when(cond))))
    }

    /// The count of a shift as an immediate, if it is a constant vector.
    fn constant_count(&self, op: Op, count: Node) -> Option<i64> {
        let is_shift = matches!(op.rows()[0].forms, [Form::Value(Place::RegOnly, _), Form::Immediate(_), _]);
        self.function.constant(count).filter(|_| is_shift).map(|bits| (bits as u64).min(255) as i64)
    }

    /// The instruction for `node`, as yet without operands, and the row that takes them.
    fn row_for(&self, node: Node, intrinsic: &Intrinsic) -> Option<(Inst, &'static Row)> {
        let (ty, operands) = (self.ty(node), self.function.operands(node));
        let rows = intrinsic.ops.iter().flat_map(|&op| op.rows().iter().map(move |row| (op, row)));
        let mut choices = rows.flat_map(|(op, row)| Size::ALL.map(|size| (op, row, size)));
        choices.find_map(|(op, row, size)| {
            let vex = row.needs_vex(size) || self.has(Extension::Avx) && op.has_vex_form();
            let result_suits = match op.role() {
                Role::Read => ty == Type::I8 && intrinsic.cond.is_some(),
                Role::Write | Role::Modify => intrinsic.cond.is_none() && suits(row.forms[0], size, ty),
                Role::Exchange => false,
            };
            let forms = row.forms[usize::from(op.role() == Role::Write)..].iter().filter(|&&form| form != Form::None);
            let takes = |(&form, &operand): (&Form, &Node)| {
                let is_immediate = matches!(form, Form::Immediate(_));
                suits(form, size, self.ty(operand)) && (!is_immediate || self.number(operand).is_some())
            };
            let is_encoded = row.allows(size) && row.has_scheme(vex, size);
            (is_encoded && result_suits && forms.clone().count() == operands.len() && forms.zip(operands).all(takes))
                .then_some((Inst { vex, ..Inst::new(op, size) }, row))
        })
    }
}
