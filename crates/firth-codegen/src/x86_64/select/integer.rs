//! What the rules for integers leave to Rust: extensions, carries, the amounts of shifts, and fixed registers.

use firth_ir::{Node, Op as Ir, Type};
use firth_regalloc::RegisterSet;

use super::{Selector, Sign, read_from, working_size, written_to};
use crate::x86_64::isa::*;

/// How far back a division looks for the one that has its other result.
const DIVISION_WINDOW: usize = 24;

impl Selector<'_> {
    /// `node` with all the bits of its working size specified.
    pub(super) fn widened(&mut self, node: Node, sign: Sign) -> Reg {
        if self.ty(node).bits() >= 32 { self.value(node) } else { self.extend(node, sign, Type::I32) }
    }

    /// The same, or its place in memory if it needs no extension.
    pub(super) fn widened_operand(&mut self, node: Node, sign: Sign) -> Operand {
        if self.ty(node).bits() >= 32 { self.register_or_memory(node) } else { self.widened(node, sign).into() }
    }

    /// `node` extended to the wider type `to`.
    pub(super) fn extend(&mut self, node: Node, sign: Sign, to: Type) -> Reg {
        let from = self.ty(node);
        if let Some(bits) = self.function.constant(node) {
            return self.int(to, if sign == Sign::Signed { from.signed(bits) as i64 } else { bits as i64 });
        }
        if sign == Sign::Unsigned && (self.op(node) == Ir::Load || self.survey.is_zero_extended(node)) {
            return self.value(node);
        }
        if (from, sign) == (Type::Bool, Sign::Signed) {
            return self.mask(node, to);
        }
        let (op, size) = match (from, sign) {
            (Type::Bool | Type::I8, Sign::Unsigned) => (Op::Movzb, Size::L),
            (Type::I16, Sign::Unsigned) => (Op::Movzw, Size::L),
            (_, Sign::Unsigned) => (Op::Mov, Size::L),
            (Type::I8, Sign::Signed) => (Op::Movsb, working_size(to)),
            (Type::I16, Sign::Signed) => (Op::Movsw, working_size(to)),
            (_, Sign::Signed) => (Op::Movsl, Size::Q),
        };
        let source = self.exact_operand(node);
        self.make(to, |result| Inst::binary(op, size, result, source))
    }

    /// Adds (`adc`) or subtracts (`sbb`) the outcome of `test`, which sets the carry.
    pub(super) fn add_carry(&mut self, value: Node, test: Node, op: Op) -> Reg {
        let (ty, value) = (self.ty(value), self.value(value));
        match self.condition(test) {
            Cond::B => self.combine(op, ty, value, 0),
            _ => self.combine(if op == Op::Adc { Op::Sbb } else { Op::Adc }, ty, value, -1),
        }
    }

    /// The low and the high half of a product, by `mul` or `imul`.
    pub(super) fn multiply_wide(&mut self, op: Op, ty: Type, left: Reg, right: Operand) -> [Reg; 2] {
        let (low, high) = (self.new_value(ty), self.new_value(ty));
        let operands = [read_from(left, RAX), written_to(low, RAX), written_to(high, RDX)];
        self.emit_with(Inst::unary(op, working_size(ty), right), &operands, RegisterSet::EMPTY);
        [low, high]
    }

    /// The `n` of a foldable `1 << n`.
    pub(super) fn single_bit(&self, node: Node) -> Option<Node> {
        self.matches(node, Ir::Shl).filter(|&[one, _]| self.number(one) == Some(1)).map(|[_, bit]| bit)
    }

    /// The register with the amount of a shift, of which the processor reads only the low five or six bits.
    pub(super) fn shift_amount(&mut self, mut node: Node) -> Reg {
        let mask = if self.ty(node) == Type::I64 { 63 } else { 31 };
        loop {
            let [inner, other] = self.operands(node);
            match self.op(node) {
                Ir::ZeroExtend | Ir::SignExtend | Ir::Truncate if self.ty(inner) != Type::Bool => {}
                Ir::And if self.number(other).is_some_and(|bits| bits & mask == mask) => {}
                Ir::Sub if self.is_foldable(node) && self.number(inner).is_some_and(|whole| whole & mask == 0) => {
                    let value = self.value(other);
                    return self.update(Op::Neg, Type::I32, value);
                }
                _ => return self.value(node),
            }
            // Another user keeps this node in a register anyway.
            if self.survey.block_of(node) != self.block {
                return self.value(node);
            }
            node = inner;
        }
    }

    /// One instruction gives the quotient and the remainder, so a division leaves its work to an earlier partner.
    pub(super) fn divide(&mut self, node: Node, sign: Sign) -> Reg {
        let (ty, operands) = (self.ty(node), self.operands(node));
        let pair = if sign == Sign::Signed { [Ir::SDiv, Ir::SRem] } else { [Ir::UDiv, Ir::URem] };
        let own = usize::from(self.op(node) == pair[1]);
        let companion = self.own.companions.remove(&node);
        let earlier = self.function.blocks[self.block].nodes[..self.survey.place_of(node)].iter().rev();
        let is_partner = |&&other: &&Node| self.op(other) == pair[1 - own] && self.operands(other) == operands;
        if let Some(&partner) = earlier.take(DIVISION_WINDOW).find(is_partner)
            && companion.is_none()
            && !self.own.companions.contains_key(&partner)
        {
            self.needed.insert(partner);
            self.own.companions.insert(partner, node);
            // The partner replaces this.
            return Reg::NONE;
        }
        let low = self.widened(operands[0], sign);
        let divisor = self.widened_operand(operands[1], sign);
        let (op, high) = match sign {
            Sign::Unsigned => (Op::Div, self.make(ty, |zero| Inst::binary(Op::Mov, Size::L, zero, 0))),
            Sign::Signed => {
                let (high, spread) = (self.new_value(ty), if ty == Type::I64 { Op::Cqto } else { Op::Cltd });
                self.emit_with(
                    Inst::new(spread, Size::None),
                    &[read_from(low, RAX), written_to(high, RDX)],
                    RegisterSet::EMPTY,
                );
                (Op::Idiv, high)
            }
        };
        let results = [self.new_value(ty), self.new_value(ty)];
        let operands =
            [read_from(low, RAX), read_from(high, RDX), written_to(results[0], RAX), written_to(results[1], RDX)];
        self.emit_with(Inst::unary(op, working_size(ty), divisor), &operands, RegisterSet::EMPTY);
        companion.into_iter().for_each(|companion| self.define(companion, results[1 - own]));
        results[own]
    }
}
