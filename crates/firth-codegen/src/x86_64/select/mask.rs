//! The mask registers of AVX-512.
//!
//! To the IR a mask is an integer. An intrinsic that gives one has it in a mask register, and also in a general one if
//! some user asks for that. So a mask that goes from a comparison to a masked instruction never leaves its file.

use firth_ir::{Node, Op as Ir, Type};
use firth_regalloc::Origin;

use super::Selector;
use crate::Error;
use crate::machine::Kind;
use crate::x86_64::isa::*;

/// How many operations may lie between a comparison and the use of its mask.
const DEPTH: u32 = 4;

impl Selector<'_> {
    /// The integer `node` in a mask register.
    pub fn mask_register(&mut self, node: Node) -> Result<Reg, Error> {
        let is_long = self.ty(node).bits() > 16;
        let op = if is_long { Op::QuadToMask } else { Op::WordToMask };
        self.require(Inst::new(op, Size::None))?;
        if self.is_in_mask(node, DEPTH) {
            return Ok(self.combined_mask(node, is_long));
        }
        let value = self.value(node);
        Ok(self.make_mask(|mask| Inst::binary(op, Size::None, mask, value)))
    }

    /// Says that `node` is in the register `mask`.
    pub(super) fn define_mask(&mut self, node: Node, mask: Reg) -> Result<(), Error> {
        let (ty, mut value) = (self.ty(node), Reg::NONE);
        if self.needed.contains(node) {
            value = self.new_value(ty);
            self.copy_mask(value, ty, mask)?;
        }
        self.define_pair(node, [value, mask]);
        Ok(())
    }

    /// Copies a mask register to `value`, an integer of type `ty`.
    pub fn copy_mask(&mut self, value: Reg, ty: Type, mask: Reg) -> Result<(), Error> {
        let inst = Inst::binary(if ty.bits() > 16 { Op::MaskToQuad } else { Op::MaskToWord }, Size::None, value, mask);
        self.require(inst).map(|()| self.emit(inst))
    }

    /// Whether `node` can be computed without a general register.
    fn is_in_mask(&self, node: Node, depth: u32) -> bool {
        let operand = |index| self.function.operand(node, index);
        match self.op(node) {
            Ir::Const => true,
            Ir::Intrinsic => self.choose_instruction(node).is_ok_and(|choice| choice.inst.op.gives_mask()),
            _ if depth == 0 => false,
            Ir::Truncate | Ir::Freeze => self.is_in_mask(operand(0), depth - 1),
            // A comparison clears the bits beyond its lanes.
            Ir::ZeroExtend => self.op(operand(0)) == Ir::Intrinsic && self.is_in_mask(operand(0), 0),
            Ir::And | Ir::Or | Ir::Xor => (0..2).all(|index| self.is_in_mask(operand(index), depth - 1)),
            _ => false,
        }
    }

    fn combined_mask(&mut self, node: Node, is_long: bool) -> Reg {
        let ops = match self.op(node) {
            Ir::Const => {
                let address = self.pooled(self.function.constant(node).unwrap_or(0), 8);
                let load = Inst::binary(if is_long { Op::Kmovq } else { Op::Kmovw }, Size::None, Reg::mask(1), address);
                return self.remade(Kind::Mask, Origin::Memory, load, true);
            }
            Ir::Intrinsic => return self.second_home(node),
            Ir::And => [Op::Kandw, Op::Kandq],
            Ir::Or => [Op::Korw, Op::Korq],
            Ir::Xor => [Op::Kxorw, Op::Kxorq],
            _ => return self.combined_mask(self.function.operand(node, 0), is_long),
        };
        let [left, right] = self.operands(node).map(|operand| self.combined_mask(operand, is_long));
        self.make_mask(|mask| Inst::binary(ops[usize::from(is_long)], Size::None, mask, left).with(right))
    }

    fn make_mask(&mut self, build: impl FnOnce(Reg) -> Inst) -> Reg {
        let mask = self.new_register(Kind::Mask);
        self.emit(build(mask));
        mask
    }
}
