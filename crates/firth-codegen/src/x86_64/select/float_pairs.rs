//! Two `f32`s in one `f64`, which is how the ABI passes a struct of them. The IR packs and unpacks such a pair as an
//! integer, but it need never leave the vector registers.

use firth_ir::{Node, Op as Ir, Type};

use super::Selector;
use crate::x86_64::isa::*;

impl Selector<'_> {
    /// The value of a `bitcast` that gives a pair, or one of its halves.
    pub(super) fn float_pair(&mut self, node: Node) -> Option<Reg> {
        let (ty, [bits, _]) = (self.ty(node), self.operands(node));
        match ty {
            Type::F32 => {
                let word = self.only_operand(bits, Ir::Truncate)?;
                let shifted = self.moved_by_half(word, Ir::LShr);
                let pair = self.float_behind(shifted.unwrap_or(word), Type::F64)?;
                let pair = self.value(pair);
                let high = |result| Inst::binary(Op::Pshufd, Size::X, result, pair).with(1);
                Some(if shifted.is_some() { self.make(ty, high) } else { pair })
            }
            Type::F64 if self.op(bits) == Ir::Or => {
                let half = |word| self.float_behind(self.only_operand(word, Ir::ZeroExtend)?, Type::F32);
                let halves = |low, high| half(low).zip(half(self.moved_by_half(high, Ir::Shl)?));
                let [a, b] = self.operands(bits);
                let (low, high) = halves(a, b).or_else(|| halves(b, a))?;
                let (low, high) = (self.value(low), self.value(high));
                Some(self.combine(Op::Unpcklps, ty, low, high))
            }
            _ => None,
        }
    }

    fn only_operand(&self, node: Node, op: Ir) -> Option<Node> {
        (self.op(node) == op).then(|| self.operands(node)[0])
    }

    /// What `node` shifts by 32 bits.
    fn moved_by_half(&self, node: Node, shift: Ir) -> Option<Node> {
        self.only_operand(node, shift).filter(|_| self.function.constant(self.operands(node)[1]) == Some(32))
    }

    /// The float of type `ty` whose bits `node` is.
    fn float_behind(&self, node: Node, ty: Type) -> Option<Node> {
        self.only_operand(node, Ir::Bitcast).filter(|&float| self.ty(float) == ty)
    }
}
