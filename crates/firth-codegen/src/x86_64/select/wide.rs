//! `i128` in pairs of registers. Legalization has already rewritten the rarer operations in terms of these.

use firth_ir::internal::*;
use firth_ir::{Node, Op as Ir, Type};

use super::Selector;
use super::Sign;
use super::float::WHOLE;
use crate::Error;
use crate::x86_64::isa::*;

const HALF: Type = Type::I64;

impl Selector<'_> {
    /// Selects a node that gives or takes an `i128`.
    pub(super) fn wide(&mut self, node: Node) -> Result<(), Error> {
        let (ty, [left, right]) = (self.ty(node), self.operands(node));
        if let Some(low) = self.low_half_alone(node) {
            self.define(node, low);
            return Ok(());
        }
        let halves = match self.op(node) {
            Ir::Freeze => self.pair(left),
            Ir::Truncate => [self.truncate_wide(node), Reg::NONE],
            Ir::ZeroExtend => [self.as_half(left, Sign::Unsigned), self.int(HALF, 0)],
            Ir::SignExtend => {
                let low = self.as_half(left, Sign::Signed);
                [low, self.combine(Op::Sar, HALF, low, 63)]
            }
            Ir::Add => self.by_halves([Op::Add, Op::Adc], left, right),
            Ir::Sub => self.by_halves([Op::Sub, Op::Sbb], left, right),
            Ir::And | Ir::Or | Ir::Xor => [0, 1].map(|half| self.bitwise_half(node, half)),
            Ir::Mul => self.multiply_pairs(left, right),
            Ir::Shl | Ir::LShr | Ir::AShr => self.shift_pair(node),
            Ir::Select => {
                let (if_true, if_false) = (self.pair(right), self.pair(self.function.operand(node, 2)));
                let cond = self.condition(left);
                [0, 1].map(|half| self.move_if(cond, HALF, if_true[half], if_false[half]))
            }
            Ir::Bitcast if self.ty(left) == ty => self.pair(left),
            Ir::Bitcast if ty == Type::I128 => {
                let whole = self.value(left);
                let upper = self.combine(Op::Punpckhqdq, WHOLE, whole, whole);
                [whole, upper].map(|half| self.cross(HALF, 64, half))
            }
            Ir::Bitcast => {
                let [low, high] = self.pair(left).map(|half| self.cross(WHOLE, 64, half));
                [self.combine(Op::Punpcklqdq, ty, low, high), Reg::NONE]
            }
            _ => self.by_runtime(node)?,
        };
        self.define_pair(node, halves);
        Ok(())
    }

    /// The low half of an `i128` whose high half nobody wants, if that takes less work.
    fn low_half_alone(&mut self, node: Node) -> Option<Reg> {
        if self.ty(node) != Type::I128 || self.needed_whole.contains(node) {
            return None;
        }
        let [left, right] = self.operands(node);
        let op = match self.op(node) {
            Ir::And | Ir::Or | Ir::Xor => return Some(self.bitwise_half(node, 0)),
            Ir::LShr | Ir::AShr => {
                let amount = self.function.constant(right).filter(|amount| (1..64).contains(amount))?;
                let [low, high] = self.pair(left);
                let shift = |result| Inst::binary(Op::Shrd, Size::Q, result, high).with(amount as i64).tied_to(low);
                return Some(self.make(HALF, shift));
            }
            Ir::Add => Op::Sum,
            Ir::Sub => Op::Sub,
            Ir::Mul => Op::Imul,
            _ => return None,
        };
        let (left, right) = (self.low_half(left), self.low_half(right));
        Some(self.combine(op, HALF, left, right))
    }

    /// One half of an `i128`, if all its bits are known.
    fn known_half(&self, node: Node, half: usize) -> Option<i64> {
        let known = self.function.known_bits(node);
        let [zeros, ones] = [known.zeros, known.ones].map(|bits| (bits >> (64 * half)) as i64);
        (zeros | ones == -1).then_some(ones)
    }

    /// One half of an `and`, `or` or `xor`. Masks and packing often leave a half as it was.
    fn bitwise_half(&mut self, node: Node, half: usize) -> Reg {
        let [left, right] = self.operands(node);
        let (op, neutral) = match self.op(node) {
            Ir::And => (Op::And, -1),
            Ir::Or => (Op::Or, 0),
            _ => (Op::Xor, 0),
        };
        match [node, left, right].map(|value| self.known_half(value, half)) {
            [Some(bits), ..] => self.int(HALF, bits),
            [_, Some(bits), _] if bits == neutral => self.half(right, half, true),
            [.., Some(bits)] if bits == neutral => self.half(left, half, true),
            _ => {
                let (left, right) = (self.half(left, half, true), self.half_source(right, half));
                self.combine(op, HALF, left, right)
            }
        }
    }

    fn as_half(&mut self, node: Node, sign: Sign) -> Reg {
        if self.ty(node) == HALF { self.value(node) } else { self.extend(node, sign, HALF) }
    }

    fn truncate_wide(&mut self, node: Node) -> Reg {
        let [wide, _] = self.operands(node);
        match (self.op(wide), self.operands(wide)) {
            (Ir::LShr | Ir::AShr, [inner, amount])
                if self.ty(node) != Type::Bool && self.function.constant(amount) == Some(64) =>
            {
                self.pair(inner)[1]
            }
            _ => self.integer_rules(node).expect("the rules truncate the low half"),
        }
    }

    /// A half of `node`, as an immediate if it can be.
    fn half_source(&mut self, node: Node, half: usize) -> Operand {
        match self.known_half(node, half) {
            Some(value) if i32::try_from(value).is_ok() => Operand::Imm(value),
            _ => self.half(node, half, true).into(),
        }
    }

    fn pair_source(&mut self, node: Node) -> [Operand; 2] {
        [0, 1].map(|half| self.half_source(node, half))
    }

    fn by_halves(&mut self, ops: [Op; 2], left: Node, right: Node) -> [Reg; 2] {
        let (left, right) = (self.pair(left), self.pair_source(right));
        [0, 1].map(|half| self.combine(ops[half], HALF, left[half], right[half]))
    }

    /// Selects `*target += other` or `*target -= other` as two instructions, if `op` is one of those.
    pub(super) fn modify_pair_in_place(&mut self, op: Op, target: Node, other: Node) -> bool {
        let carrying = match op {
            Op::Add => Op::Adc,
            Op::Sub => Op::Sbb,
            _ => return false,
        };
        let (address, [low, high]) = (self.address(target), self.pair_source(other));
        self.emit(Inst::binary(op, Size::Q, address, low));
        self.emit(Inst::binary(carrying, Size::Q, address.offset(8), high));
        true
    }

    /// The load of 64 bits that `node` extends with zeros, if a multiplication can read it from memory.
    fn factor_in_memory(&self, node: Node) -> Option<Node> {
        let [load, _] = self.matches(node, Ir::ZeroExtend)?;
        (self.ty(load) == HALF && self.op(load) == Ir::Load && self.suits_memory_operand(load)).then_some(load)
    }

    /// Whether `node` is its low half extended with `sign`.
    fn fits_half(&self, node: Node, sign: Sign) -> bool {
        match sign {
            Sign::Unsigned => self.known_half(node, 1) == Some(0),
            Sign::Signed => self.op(node) == Ir::SignExtend || self.function.sign_bits(node) > 64,
        }
    }

    fn low_half(&mut self, node: Node) -> Reg {
        match (self.op(node), self.operands(node)) {
            (Ir::ZeroExtend | Ir::SignExtend, [inner, _]) if self.ty(inner) == HALF => self.value(inner),
            _ => self.value(node),
        }
    }

    fn multiply_pairs(&mut self, left: Node, right: Node) -> [Reg; 2] {
        for (factor, other) in [(right, left), (left, right)] {
            if let Some(load) = self.factor_in_memory(factor).filter(|_| self.fits_half(other, Sign::Unsigned)) {
                let (other, memory) = (self.low_half(other), self.register_or_memory(load));
                return self.multiply_wide(Op::Mul, HALF, other, memory);
            }
        }
        let lows = [self.low_half(left), self.low_half(right)];
        if self.fits_half(left, Sign::Signed) && self.fits_half(right, Sign::Signed) {
            return self.multiply_wide(Op::ImulWide, HALF, lows[0], lows[1].into());
        }
        let [low, mut high] = self.multiply_wide(Op::Mul, HALF, lows[0], lows[1].into());
        for (factor, other_low) in [(left, lows[1]), (right, lows[0])] {
            if !self.fits_half(factor, Sign::Unsigned) {
                let upper = self.pair(factor)[1];
                let cross = self.combine(Op::Imul, HALF, upper, other_low);
                high = self.combine(Op::Sum, HALF, high, cross);
            }
        }
        [low, high]
    }

    /// Bits leave the `near` half of the pair for the `far` one: the low for the high in a left shift.
    fn shift_pair(&mut self, node: Node) -> [Reg; 2] {
        let [value, amount] = self.operands(node);
        let [low, high] = self.pair(value);
        let (op, double, near, far) = match self.op(node) {
            Ir::Shl => (Op::Shl, Op::Shld, low, high),
            Ir::LShr => (Op::Shr, Op::Shrd, high, low),
            _ => (Op::Sar, Op::Shrd, high, low),
        };
        let filling =
            |this: &mut Self| if op == Op::Sar { this.combine(Op::Sar, HALF, near, 63) } else { this.int(HALF, 0) };
        let within = |this: &mut Self, amount: Operand| {
            let far = this.make(HALF, |result| Inst::binary(double, Size::Q, result, near).with(amount).tied_to(far));
            (this.combine(op, HALF, near, amount), far)
        };
        let (near, far) = match self.function.constant(amount).map(|amount| amount as i64 & 127) {
            Some(64) => (filling(self), near),
            Some(amount @ 65..) => (filling(self), self.combine(op, HALF, near, amount - 64)),
            Some(amount) => within(self, amount.into()),
            None => {
                let (amount, filling) = (self.value(amount), filling(self));
                let (near, far) = within(self, amount.into());
                self.emit(Inst::binary(Op::Test, Size::B, amount, 64));
                (self.move_if(Cond::Ne, HALF, filling, near), self.move_if(Cond::Ne, HALF, near, far))
            }
        };
        if op == Op::Shl { [near, far] } else { [far, near] }
    }

    pub(super) fn compare_wide(&mut self, cond: Cond, left: Node, right: Node) -> Cond {
        match cond {
            Cond::E | Cond::Ne => {
                let is_zero = self.function.constant(right) == Some(0);
                let [low, high] = if is_zero { self.pair(left) } else { self.by_halves([Op::Xor; 2], left, right) };
                self.combine(Op::Or, HALF, low, high);
                cond
            }
            // A subtraction with borrow leaves the zero flag meaningless.
            Cond::Le | Cond::Be => self.compare_wide(cond.swapped(), right, left),
            _ => {
                let (left, right) = (self.pair(left), self.pair_source(right));
                self.emit(Inst::binary(Op::Cmp, Size::Q, left[0], right[0]));
                self.combine(Op::Sbb, HALF, left[1], right[1]);
                cond
            }
        }
    }
}
