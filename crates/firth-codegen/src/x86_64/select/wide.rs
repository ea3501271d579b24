//! `i128` in pairs of registers. Legalization has already rewritten the rarer operations in terms of these.

use firth_ir::{Node, Op as Ir, Type};

use super::Selector;
use super::float::WHOLE;
use super::integer::Sign;
use crate::Error;
use crate::x86_64::isa::*;

const HALF: Type = Type::I64;

impl Selector<'_> {
    /// Selects a node that gives or takes an `i128`.
    pub(super) fn wide(&mut self, node: Node) -> Result<(), Error> {
        let (ty, [left, right]) = (self.ty(node), self.operands(node));
        let halves = match self.op(node) {
            Ir::Freeze => self.pair(left),
            Ir::Truncate => [self.truncate_wide(left, ty), Reg::NONE],
            Ir::ZeroExtend => [self.as_half(left, Sign::Unsigned), self.int(HALF, 0)],
            Ir::SignExtend => {
                let low = self.as_half(left, Sign::Signed);
                [low, self.combine(Op::Sar, HALF, low, 63)]
            }
            Ir::Add => self.by_halves([Op::Add, Op::Adc], left, right),
            Ir::Sub => self.by_halves([Op::Sub, Op::Sbb], left, right),
            Ir::And => self.by_halves([Op::And; 2], left, right),
            Ir::Or => self.by_halves([Op::Or; 2], left, right),
            Ir::Xor => self.by_halves([Op::Xor; 2], left, right),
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

    fn as_half(&mut self, node: Node, sign: Sign) -> Reg {
        if self.ty(node) == HALF { self.value(node) } else { self.extend(node, sign, HALF) }
    }

    fn truncate_wide(&mut self, node: Node, to: Type) -> Reg {
        match (self.op(node), self.operands(node)) {
            (Ir::LShr | Ir::AShr, [inner, amount])
                if to != Type::Bool && self.function.constant(amount) == Some(64) =>
            {
                self.pair(inner)[1]
            }
            _ => self.truncate(node, to),
        }
    }

    /// The halves of `node`, as immediates where they can be.
    fn pair_source(&mut self, node: Node) -> [Operand; 2] {
        let bits = self.function.constant(node);
        [0, 1].map(|half| match bits.map(|bits| (bits >> (64 * half)) as i64) {
            Some(value) if i32::try_from(value).is_ok() => Operand::Imm(value),
            _ if half == 1 && self.op(node) == Ir::ZeroExtend => Operand::Imm(0),
            _ => self.half(node, half, true).into(),
        })
    }

    fn by_halves(&mut self, ops: [Op; 2], left: Node, right: Node) -> [Reg; 2] {
        let (left, right) = (self.pair(left), self.pair_source(right));
        [0, 1].map(|half| self.combine(ops[half], HALF, left[half], right[half]))
    }

    /// Whether `node` is its low half extended with `sign`.
    fn fits_half(&self, node: Node, sign: Sign) -> bool {
        match (self.function.constant(node), sign) {
            (Some(bits), Sign::Unsigned) => u64::try_from(bits).is_ok(),
            (Some(bits), Sign::Signed) => i64::try_from(bits as i128).is_ok(),
            (None, Sign::Unsigned) => self.op(node) == Ir::ZeroExtend,
            (None, Sign::Signed) => self.op(node) == Ir::SignExtend,
        }
    }

    fn low_half(&mut self, node: Node) -> Reg {
        match (self.op(node), self.operands(node)) {
            (Ir::ZeroExtend | Ir::SignExtend, [inner, _]) if self.ty(inner) == HALF => self.value(inner),
            _ => self.value(node),
        }
    }

    fn multiply_pairs(&mut self, left: Node, right: Node) -> [Reg; 2] {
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
