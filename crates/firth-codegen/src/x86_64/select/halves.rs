//! Wide vectors and their halves.
//!
//! With AVX a wide vector has one register, whose low part also serves as its low half. Without, it has a pair of them,
//! like an `i128`, and legalization has left nothing but the operations that move it.

use firth_ir::internal::*;
use firth_ir::{Node, Op as Ir, Type};

use super::{Extension, Selector, working_size};
use crate::x86_64::isa::*;

impl Selector<'_> {
    pub(super) fn pair_of_vectors(&mut self, node: Node) -> [Reg; 2] {
        let [first, second] = self.operands(node);
        match self.op(node) {
            Ir::Concat => [self.value(first), self.value(second)],
            Ir::Load => {
                let address = self.address(first);
                self.load_halves(self.ty(node), address)
            }
            Ir::Bitcast | Ir::Freeze => self.pair(first),
            op => unreachable!("legalization splits '{}'", op.name()),
        }
    }

    pub(super) fn load_halves(&mut self, ty: Type, address: Address) -> [Reg; 2] {
        [0, 16].map(|offset| self.load(ty.half(), address.offset(offset)))
    }

    pub(super) fn vector_half(&mut self, node: Node) -> Reg {
        let (ty, [vector, _], which) = (self.ty(node), self.operands(node), self.function.node(node).payload as usize);
        if let Some(address) = self.folded_load(vector) {
            return self.load(ty, address.offset(ty.bytes() as i32 * which as i32));
        }
        if which == 0 || self.is_pair(self.ty(vector)) {
            return self.half(vector, which, true);
        }
        let op = if ty.is_wide() { Op::Extracti64x4 } else { self.by_domain(ty, Op::Extracti128, Op::Extractf128) };
        let whole = self.value(vector);
        self.make(ty, |half| Inst::binary(op, working_size(ty.doubled()), half, whole).with(1))
    }

    pub(super) fn concat(&mut self, node: Node) -> Reg {
        let (ty, [low, high]) = (self.ty(node), self.operands(node));
        if self.function.constant(high) == Some(0) || self.op(high) == Ir::Undef {
            let low = self.register_or_memory(low);
            return self.make(ty, |result| Inst::binary(Op::Movups, working_size(ty.half()), result, low));
        }
        let low = self.value(low);
        if ty.is_extra_wide() {
            let high = self.register_or_memory(high);
            return self.combine_by(Op::Inserti64x4, ty, low, high, 1);
        }
        if let Some([whole, _]) = self.matches(high, Ir::Half).filter(|_| self.function.node(high).payload == 1) {
            let whole = self.value(whole);
            return self.combine_by(Op::Blendps, ty, low, whole, 0xf0);
        }
        let (op, high) = (self.by_domain(ty, Op::Inserti128, Op::Insertf128), self.register_or_memory(high));
        self.combine_by(op, ty, low, high, 1)
    }

    /// Of two instructions that do the same, the one that suits the lanes of `ty` and that the processor has.
    fn by_domain(&self, ty: Type, on_integers: Op, on_floats: Op) -> Op {
        if ty.lane().is_int() && self.has(Extension::Avx2) { on_integers } else { on_floats }
    }
}
