//! `i128` in pairs of registers. Legalization has already rewritten the rarer operations in terms of these.

use firth_ir::internal::*;
use firth_ir::{Node, Op as Ir, Type};

use super::{Selector, Sign};
use crate::aarch64::isa::*;

const HALF: Type = Type::I64;

impl Selector<'_> {
    /// Selects a node that gives or takes an `i128`, unless that is for the runtime library.
    pub(super) fn wide(&mut self, node: Node) -> Option<[Reg; 2]> {
        let (ty, [left, right]) = (self.ty(node), self.operands(node));
        Some(match self.op(node) {
            Ir::Truncate => {
                let low = self.value(left);
                [if ty == Type::Bool { self.compute_with(Op::AndImm, ty, low, 1) } else { low }, Reg::NONE]
            }
            Ir::ZeroExtend => [self.as_half(left, Sign::Unsigned), self.int(HALF, 0)],
            Ir::SignExtend => {
                let low = self.as_half(left, Sign::Signed);
                [low, self.high_half(node, |this| this.compute_with(Op::AsrImm, HALF, low, 63))]
            }
            Ir::Add => self.by_halves(node, [Op::Adds, Op::Adc]),
            Ir::Sub => self.by_halves(node, [Op::Subs, Op::Sbc]),
            Ir::And => self.by_halves(node, [Op::And; 2]),
            Ir::Or => self.by_halves(node, [Op::Orr; 2]),
            Ir::Xor => self.by_halves(node, [Op::Eor; 2]),
            Ir::Mul => {
                let lows = [self.value(left), self.value(right)];
                [
                    self.compute(Op::Mul, HALF, &lows),
                    self.high_half(node, |this| this.high_product([left, right], lows)),
                ]
            }
            Ir::Shl | Ir::LShr | Ir::AShr => self.shift_pair(node),
            Ir::Select => {
                let (if_true, if_false) = (self.pair(right), self.pair(self.function.operand(node, 2)));
                let cond = self.condition(left);
                [0, 1].map(|half| self.choose(cond, if_true[half], if_false[half]))
            }
            _ => return None,
        })
    }

    /// What `compute` gives, if anyone wants the high half of `node`.
    fn high_half(&mut self, node: Node, compute: impl FnOnce(&mut Self) -> Reg) -> Reg {
        if self.needed_whole.contains(node) { compute(self) } else { Reg::NONE }
    }

    fn choose(&mut self, cond: Cond, if_true: Reg, if_false: Reg) -> Reg {
        self.compute_as(Inst::bare(Op::Csel).when(cond), HALF, &[if_true, if_false])
    }

    fn as_half(&mut self, node: Node, sign: Sign) -> Reg {
        if self.ty(node) == HALF { self.value(node) } else { self.extend(node, sign, HALF) }
    }

    fn is_zero_half(&self, node: Node, half: usize) -> bool {
        (self.function.known_bits(node).zeros >> (64 * half)) as i64 == -1
    }

    fn half_operand(&mut self, node: Node, half: usize) -> Reg {
        if self.is_zero_half(node, half) { ZR } else { self.half(node, half, true) }
    }

    fn by_halves(&mut self, node: Node, ops: [Op; 2]) -> [Reg; 2] {
        let count = 1 + usize::from(self.needed_whole.contains(node));
        let sources = [0, 1]
            .map(|half| (half < count).then(|| self.operands(node).map(|operand| self.half_operand(operand, half))));
        [0, 1].map(|half| sources[half].map_or(Reg::NONE, |sources| self.compute(ops[half], HALF, &sources)))
    }

    fn high_product(&mut self, factors: [Node; 2], lows: [Reg; 2]) -> Reg {
        if factors.iter().all(|&factor| self.op(factor) == Ir::SignExtend || self.function.sign_bits(factor) > 64) {
            return self.compute(Op::Smulh, HALF, &lows);
        }
        let mut high = self.compute(Op::Umulh, HALF, &lows);
        for (factor, other_low) in [(factors[0], lows[1]), (factors[1], lows[0])] {
            if !self.is_zero_half(factor, 1) {
                let upper = self.half(factor, 1, true);
                high = self.compute(Op::Madd, HALF, &[upper, other_low, high]);
            }
        }
        high
    }

    /// Bits leave the `near` half of the pair for the `far` one: the low for the high in a left shift.
    fn shift_pair(&mut self, node: Node) -> [Reg; 2] {
        let (op, [value, amount]) = (self.op(node), self.operands(node));
        let [low, high] = self.pair(value);
        let (shift, by_constant, near, far) = match op {
            Ir::Shl => (Op::Lsl, Op::LslImm, low, high),
            Ir::LShr => (Op::Lsr, Op::LsrImm, high, low),
            _ => (Op::Asr, Op::AsrImm, high, low),
        };
        let filling = |this: &mut Self| {
            if op == Ir::AShr { this.compute_with(Op::AsrImm, HALF, near, 63) } else { this.int(HALF, 0) }
        };
        let (near, far) = match self.function.constant(amount).map(|amount| amount as i64 & 127) {
            Some(0) => (near, far),
            Some(64) => (filling(self), near),
            Some(amount @ 65..) => (filling(self), self.compute_with(by_constant, HALF, near, amount - 64)),
            Some(amount) => {
                let across = Inst::bare(Op::Extr).with(if op == Ir::Shl { 64 - amount } else { amount });
                (self.compute_with(by_constant, HALF, near, amount), self.compute_as(across, HALF, &[high, low]))
            }
            None => {
                let [onward, back, back_one] =
                    if op == Ir::Shl { [Op::Lsl, Op::Lsr, Op::LsrImm] } else { [Op::Lsr, Op::Lsl, Op::LslImm] };
                let (amount, filling) = (self.value(amount), filling(self));
                // By one and then by the complement, as no single shift moves 64 places.
                let (leaving, rest) =
                    (self.compute_with(back_one, HALF, near, 1), self.compute(Op::Mvn, HALF, &[amount]));
                let parts = [self.compute(back, HALF, &[leaving, rest]), self.compute(onward, HALF, &[far, amount])];
                let (near, far) = (self.compute(shift, HALF, &[near, amount]), self.compute(Op::Orr, HALF, &parts));
                self.emit(Inst::new(Op::TstImm, Size::W, &[amount]).with(64));
                (self.choose(Cond::Ne, filling, near), self.choose(Cond::Ne, near, far))
            }
        };
        if op == Ir::Shl { [near, far] } else { [far, near] }
    }

    pub(super) fn compare_wide(&mut self, cond: Cond, left: Node, right: Node) -> Cond {
        // A subtraction with borrow leaves the zero flag meaningless.
        if matches!(cond, Cond::Le | Cond::Ls) {
            return self.compare_wide(cond.swapped(), right, left);
        }
        let [lows, highs] = [0, 1].map(|half| [left, right].map(|node| self.half_operand(node, half)));
        self.emit(Inst::new(Op::Cmp, Size::X, &lows));
        self.emit(match cond {
            Cond::Eq | Cond::Ne => Inst::new(Op::Ccmp, Size::X, &highs).when(Cond::Eq),
            _ => Inst::new(Op::Sbcs, Size::X, &[ZR, highs[0], highs[1]]),
        });
        cond
    }
}
