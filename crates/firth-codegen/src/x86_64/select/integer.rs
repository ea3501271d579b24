//! Arithmetic on integers of up to 64 bits.
//!
//! Narrow integers are computed in 32 bits, with unspecified bits above their own. Whatever reads those bits extends
//! the value first.

use firth_ir::internal::*;
use firth_ir::{Flags as IrFlags, Node, Op as Ir, Type};
use firth_regalloc::RegisterSet;

use super::{Extension, Selector, Sign, exact_size, read_from, unsupported, working_size, written_to};
use crate::Error;
use crate::x86_64::isa::*;

/// How far back a division looks for the one that has its other result.
const DIVISION_WINDOW: usize = 24;

impl Selector<'_> {
    pub(super) fn integer(&mut self, node: Node) -> Result<Reg, Error> {
        let (ty, [left, right]) = (self.ty(node), self.operands(node));
        Ok(match self.op(node) {
            Ir::Add | Ir::PtrAdd => self.add(node),
            Ir::Sub => self.subtract(node),
            Ir::Mul => self.multiply(node),
            Ir::And => self.and(node),
            Ir::Or => self.bit_operation(node, Op::Bts).unwrap_or_else(|| self.commutative(Op::Or, node)),
            Ir::Xor if ty != Type::Bool && self.number(right) == Some(-1) => {
                let value = self.value(left);
                self.update(Op::Not, ty, value)
            }
            Ir::Xor if self.is_highest_bit(node) => {
                let value = self.value(self.function.operand(left, 0));
                self.compute(Op::Bsr, ty, value)
            }
            Ir::Xor => self.bit_operation(node, Op::Btc).unwrap_or_else(|| self.commutative(Op::Xor, node)),
            Ir::Shl | Ir::LShr | Ir::AShr => self.shift(node),
            Ir::RotateLeft => self.rotate(node),
            Ir::SDiv | Ir::SRem => self.divide(node, Sign::Signed),
            Ir::UDiv | Ir::URem => self.divide(node, Sign::Unsigned),
            op @ (Ir::SMulHigh | Ir::UMulHigh) => {
                let (left, right) = (self.value(left), self.register_or_memory(right));
                self.multiply_wide(if op == Ir::SMulHigh { Op::ImulWide } else { Op::Mul }, ty, left, right)[1]
            }
            op @ (Ir::SMin | Ir::SMax | Ir::UMin | Ir::UMax) => {
                let (left, right) = (self.value(left), self.value(right));
                self.emit(Inst::binary(Op::Cmp, exact_size(ty), left, right));
                let less = if matches!(op, Ir::SMin | Ir::SMax) { Cond::L } else { Cond::B };
                self.move_if(if matches!(op, Ir::SMin | Ir::UMin) { less.negated() } else { less }, ty, right, left)
            }
            Ir::Abs => {
                let value = self.widened(left, Sign::Signed);
                let negated = self.update(Op::Neg, ty, value);
                self.move_if(Cond::S, ty, value, negated)
            }
            Ir::LeadingZeros | Ir::TrailingZeros => self.count_zeros(node),
            Ir::PopCount => {
                let value = self.register_or_memory(left);
                self.compute(Op::Popcnt, ty, value)
            }
            Ir::ByteSwap => {
                let value = self.value(left);
                match ty {
                    Type::I8 => value,
                    Type::I16 => self.make(ty, |result| Inst::binary(Op::Rol, Size::W, result, 8).tied_to(value)),
                    _ => self.update(Op::Bswap, ty, value),
                }
            }
            Ir::ZeroExtend => self.extend(left, Sign::Unsigned, ty),
            Ir::SignExtend => self.extend(left, Sign::Signed, ty),
            Ir::Truncate => self.truncate(left, ty),
            op => return Err(unsupported(format_args!("'{}' on {ty}", op.name()))),
        })
    }

    pub(super) fn truncate(&mut self, node: Node, to: Type) -> Reg {
        let value = self.value(node);
        if to == Type::Bool { self.combine(Op::And, to, value, 1) } else { value }
    }

    /// `node` with all the bits of its working size specified.
    pub(super) fn widened(&mut self, node: Node, sign: Sign) -> Reg {
        if self.ty(node).bits() >= 32 { self.value(node) } else { self.extend(node, sign, Type::I32) }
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

    fn commutative(&mut self, op: Op, node: Node) -> Reg {
        let [left, right] = self.commuted(node);
        let (left, right) = (self.value(left), self.source(right));
        let ty = self.ty(node);
        // The flags of a byte operation spare the test of a `bool`.
        let size = if ty == Type::Bool { Size::B } else { working_size(ty) };
        self.make(ty, |result| Inst::binary(op, size, result, right).tied_to(left))
    }

    fn add(&mut self, node: Node) -> Reg {
        let (ty, [left, right]) = (self.ty(node), self.commuted(node));
        if let Some(address) = self.constant_address(node).filter(|address| address.segment == Segment::None) {
            return self.address_value(address, false);
        }
        if let Some(sum) = self.add_carry(left, right, Op::Adc).or_else(|| self.add_carry(right, left, Op::Adc)) {
            return sum;
        }
        for (value, other) in [(left, right), (right, left)] {
            if let Some([_, negated]) = self.matches(other, Ir::Sub).filter(|&[zero, _]| self.number(zero) == Some(0)) {
                let (value, negated) = (self.value(value), self.register_or_memory(negated));
                return self.combine(Op::Sub, ty, value, negated);
            }
        }
        match self.sum_mode(node) {
            Some(mode) if mode.absorbed > 1 => {
                let address = self.realize(mode);
                self.compute(Op::Lea, ty, address)
            }
            _ if self.suits_memory_operand(right) => self.commutative(Op::Add, node),
            _ => {
                let (left, right) = (self.value(left), self.register_or_immediate(right));
                self.combine(Op::Sum, ty, left, right)
            }
        }
    }

    fn subtract(&mut self, node: Node) -> Reg {
        let (ty, [left, right]) = (self.ty(node), self.operands(node));
        if self.number(left) == Some(0) {
            let value = self.value(right);
            return self.update(Op::Neg, ty, value);
        }
        self.add_carry(left, right, Op::Sbb).unwrap_or_else(|| {
            let (left, right) = (self.value(left), self.source(right));
            self.combine(Op::Sub, ty, left, right)
        })
    }

    /// Adds (`adc`) or subtracts (`sbb`) `flag`, if that is an unsigned comparison extended with zeros.
    fn add_carry(&mut self, value: Node, flag: Node, op: Op) -> Option<Reg> {
        let [test, _] = self.matches(flag, Ir::ZeroExtend)?;
        if !self.sets_carry(test) {
            return None;
        }
        let (ty, value) = (self.ty(value), self.value(value));
        Some(match self.condition(test) {
            Cond::B => self.combine(op, ty, value, 0),
            _ => self.combine(if op == Op::Adc { Op::Sbb } else { Op::Adc }, ty, value, -1),
        })
    }

    fn multiply(&mut self, node: Node) -> Reg {
        let (ty, [left, right]) = (self.ty(node), self.commuted(node));
        let Some(factor) = self.immediate(right) else { return self.commutative(Op::Imul, node) };
        let shift = factor.trailing_zeros() % 64;
        let steps: &[u8] = match (factor >> shift, shift) {
            (3, _) => &[2],
            (5, _) => &[4],
            (9, _) => &[8],
            (15, 0) => &[2, 4],
            (25, 0) => &[4, 4],
            (27, 0) => &[2, 8],
            (45, 0) => &[4, 8],
            (81, 0) => &[8, 8],
            (1, 1..) => &[],
            _ => {
                let source = self.register_or_memory(left);
                return self
                    .make(ty, |result| Inst::binary(Op::ImulImmediate, working_size(ty), result, source).with(factor));
            }
        };
        let mut value = self.value(left);
        for &scale in steps {
            value = self.compute(Op::Lea, ty, Address::indexed(value, value, scale));
        }
        if shift == 0 { value } else { self.shift_left(ty, value, shift.into()) }
    }

    /// The low and the high half of a product, by `mul` or `imul`.
    pub(super) fn multiply_wide(&mut self, op: Op, ty: Type, left: Reg, right: Operand) -> [Reg; 2] {
        let (low, high) = (self.new_value(ty), self.new_value(ty));
        let operands = [read_from(left, RAX), written_to(low, RAX), written_to(high, RDX)];
        self.emit_with(Inst::unary(op, working_size(ty), right), &operands, RegisterSet::EMPTY);
        [low, high]
    }

    fn and(&mut self, node: Node) -> Reg {
        let (ty, [left, right]) = (self.ty(node), self.operands(node));
        let zero_extension = match self.number(right) {
            Some(0xff) => Some(Op::Movzb),
            Some(0xffff) => Some(Op::Movzw),
            Some(0xffff_ffff) => Some(Op::Mov),
            // The 32-bit instruction is shorter, and takes more masks.
            Some(mask @ 0..=0xffff_fffe) if ty == Type::I64 => {
                let value = self.value(left);
                return self.make(ty, |result| Inst::binary(Op::And, Size::L, result, mask).tied_to(value));
            }
            _ => None,
        };
        if let Some(op) = zero_extension {
            let source = self.exact_operand(left);
            return self.make(ty, |result| Inst::binary(op, Size::L, result, source));
        }
        for (value, inverted) in [(left, right), (right, left)] {
            let Some([mask, _]) = self.matches(inverted, Ir::Xor).filter(|&[_, ones]| self.number(ones) == Some(-1))
            else {
                continue;
            };
            if let Some(bit) = self.single_bit(mask).filter(|_| ty.bits() >= 32) {
                let (value, bit) = (self.value(value), self.shift_amount(bit));
                return self.combine(Op::Btr, ty, value, bit);
            }
            if self.has(Extension::Bmi) && ty != Type::Bool {
                let (mask, value) = (self.value(mask), self.register_or_memory(value));
                return self.make(ty, |result| Inst::binary(Op::Andn, working_size(ty), result, mask).with(value));
            }
        }
        self.commutative(Op::And, node)
    }

    /// The `n` of a foldable `1 << n`.
    pub(super) fn single_bit(&self, node: Node) -> Option<Node> {
        self.matches(node, Ir::Shl).filter(|&[one, _]| self.number(one) == Some(1)).map(|[_, bit]| bit)
    }

    /// Sets or flips one bit, if that is what the `or` or `xor` does.
    fn bit_operation(&mut self, node: Node, op: Op) -> Option<Reg> {
        let (ty, [left, right]) = (self.ty(node), self.operands(node));
        let found =
            [(left, right), (right, left)].into_iter().find_map(|(value, mask)| Some((value, self.single_bit(mask)?)));
        let (value, bit) = found.filter(|_| ty.bits() >= 32)?;
        let (value, bit) = (self.value(value), self.shift_amount(bit));
        Some(self.combine(op, ty, value, bit))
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

    fn shift_left(&mut self, ty: Type, value: Reg, amount: i64) -> Reg {
        if amount == 1 { self.combine(Op::Sum, ty, value, value) } else { self.combine(Op::Shl, ty, value, amount) }
    }

    fn shift(&mut self, node: Node) -> Reg {
        let (ty, [left, amount]) = (self.ty(node), self.operands(node));
        let (op, with_any_register, value) = match self.op(node) {
            Ir::Shl => (Op::Shl, Op::Shlx, self.value(left)),
            Ir::LShr => (Op::Shr, Op::Shrx, self.widened(left, Sign::Unsigned)),
            _ => (Op::Sar, Op::Sarx, self.widened(left, Sign::Signed)),
        };
        match self.number(amount).map(|amount| amount & i64::from(working_size(ty).bits() - 1)) {
            Some(amount) if op == Op::Shl => self.shift_left(ty, value, amount),
            Some(amount) => self.combine(op, ty, value, amount),
            None if self.has(Extension::Bmi2) => {
                let amount = self.shift_amount(amount);
                self.make(ty, |result| Inst::binary(with_any_register, working_size(ty), result, value).with(amount))
            }
            None => {
                let amount = self.shift_amount(amount);
                self.combine(op, ty, value, amount)
            }
        }
    }

    fn rotate(&mut self, node: Node) -> Reg {
        let (ty, [value, amount]) = (self.ty(node), self.operands(node));
        let width = i64::from(ty.bits());
        let negated =
            self.matches(amount, Ir::Sub).filter(|&[whole, _]| self.number(whole).is_some_and(|n| n % width == 0));
        let (op, amount) = match (self.number(amount), negated) {
            (Some(amount), _) => (Op::Rol, Operand::Imm(amount & (width - 1))),
            (_, Some([_, amount])) => (Op::Ror, self.shift_amount(amount).into()),
            _ => (Op::Rol, self.shift_amount(amount).into()),
        };
        let value = self.value(value);
        self.make(ty, |result| Inst::binary(op, exact_size(ty), result, amount).tied_to(value))
    }

    /// One instruction gives the quotient and the remainder, so a division leaves its work to an earlier partner.
    fn divide(&mut self, node: Node, sign: Sign) -> Reg {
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
        let divisor =
            if ty.bits() >= 32 { self.register_or_memory(operands[1]) } else { self.widened(operands[1], sign).into() };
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

    /// Whether an `xor` turns a count of leading zeros back into the index that `bsr` gives.
    fn is_highest_bit(&self, node: Node) -> bool {
        let [count, mask] = self.operands(node);
        (self.op(count) == Ir::LeadingZeros && self.function.node(count).flags.has(IrFlags::NON_ZERO))
            && self.number(mask) == Some(i64::from(self.ty(node).bits()) - 1)
            && !self.has(Extension::Lzcnt)
    }

    fn count_zeros(&mut self, node: Node) -> Reg {
        let (ty, [operand, _]) = (self.ty(node), self.operands(node));
        let (is_leading, width) = (self.op(node) == Ir::LeadingZeros, i64::from(ty.bits()));
        let is_non_zero = self.function.node(node).flags.has(IrFlags::NON_ZERO);
        let value = self.value(operand);
        // A processor without `tzcnt` runs it as `bsf`, which differs only for zero.
        if self.has(if is_leading { Extension::Lzcnt } else { Extension::Bmi }) || (is_non_zero && !is_leading) {
            return self.compute(if is_leading { Op::Lzcnt } else { Op::Tzcnt }, ty, value);
        }
        let mut index = self.compute(if is_leading { Op::Bsr } else { Op::Bsf }, ty, value);
        if !is_non_zero {
            let for_zero = self.int(ty, if is_leading { 2 * width - 1 } else { width });
            index = self.move_if(Cond::E, ty, for_zero, index);
        }
        if is_leading { self.combine(Op::Xor, ty, index, width - 1) } else { index }
    }
}
