//! Two `f32`s in one `f64`, which is how the ABI passes a struct of them. The IR packs and unpacks such a pair as an
//! integer, but it need never leave the vector registers.

use firth_ir::{Node, Op as Ir, Type};

use super::Selector;
use crate::x86_64::isa::*;

const LOW_BITS: u128 = 0xffff_ffff;

/// Where an `f32` lies.
#[derive(Clone, Copy)]
enum Half {
    /// In the low bits of a float.
    Low(Node),
    /// In the high bits of a pair.
    High(Node),
}

impl Selector<'_> {
    /// The value of a `bitcast` that gives a pair, or one of its halves.
    pub(super) fn float_pair(&mut self, node: Node) -> Option<Reg> {
        let (ty, [bits, _]) = (self.ty(node), self.operands(node));
        match ty {
            Type::F32 => self.half_behind(bits).map(|half| self.half_value(half)),
            Type::F64 if self.op(bits) == Ir::Or => {
                let halves = |low, high| self.low_part(low).zip(self.high_part(high));
                let [a, b] = self.operands(bits);
                let (low, high) = halves(a, b).or_else(|| halves(b, a))?;
                let (low, high) = (self.half_value(low), self.half_value(high));
                Some(self.combine(Op::Unpcklps, ty, low, high))
            }
            _ => None,
        }
    }

    fn half_value(&mut self, half: Half) -> Reg {
        let (Half::Low(node) | Half::High(node)) = half;
        let whole = self.value(node);
        match half {
            Half::Low(_) => whole,
            Half::High(_) => self.permute(Op::Pshufd, Type::F32, whole, 1),
        }
    }

    /// The half whose bits an `i32` is.
    fn half_behind(&self, bits: Node) -> Option<Half> {
        let Some(word) = self.only_operand(bits, Ir::Truncate) else {
            return self.float_behind(bits, Type::F32).map(Half::Low);
        };
        match self.with_constant(word, Ir::LShr, 32) {
            Some(whole) => self.float_behind(whole, Type::F64).map(Half::High),
            None => self.float_behind(word, Type::F64).map(Half::Low),
        }
    }

    /// The half that an `i64` has in its low bits, below zeros.
    fn low_part(&self, word: Node) -> Option<Half> {
        match self.with_constant(word, Ir::And, LOW_BITS) {
            Some(whole) => self.float_behind(whole, Type::F64).map(Half::Low),
            None => {
                self.half_behind(self.only_operand(word, Ir::ZeroExtend).filter(|&bits| self.ty(bits) == Type::I32)?)
            }
        }
    }

    /// The half that an `i64` has in its high bits, above zeros.
    fn high_part(&self, word: Node) -> Option<Half> {
        match self.with_constant(word, Ir::And, LOW_BITS << 32) {
            Some(whole) => self.float_behind(whole, Type::F64).map(Half::High),
            None => self.low_part(self.with_constant(word, Ir::Shl, 32)?),
        }
    }

    fn only_operand(&self, node: Node, op: Ir) -> Option<Node> {
        (self.op(node) == op).then(|| self.operands(node)[0])
    }

    /// The first operand of `node`, if that is `op` with `constant`.
    fn with_constant(&self, node: Node, op: Ir, constant: u128) -> Option<Node> {
        self.only_operand(node, op).filter(|_| self.function.constant(self.operands(node)[1]) == Some(constant))
    }

    /// The float of type `ty` whose bits `node` is.
    fn float_behind(&self, node: Node, ty: Type) -> Option<Node> {
        self.only_operand(node, Ir::Bitcast).filter(|&float| self.ty(float) == ty)
    }
}
