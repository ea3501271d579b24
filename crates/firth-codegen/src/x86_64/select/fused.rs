//! Multiplication and addition in one instruction, which rounds once.

use firth_ir::{Node, Op as Ir, Switches, Type};

use super::float::by_precision;
use super::{Extension, Selector, working_size};
use crate::x86_64::isa::*;

/// The instructions, by whether they negate the product and by whether they negate the addend.
const FUSED: [[[Op; 4]; 2]; 2] = {
    use Op::*;
    [
        [[Fmadd231ss, Fmadd231sd, Fmadd231ps, Fmadd231pd], [Fmsub231ss, Fmsub231sd, Fmsub231ps, Fmsub231pd]],
        [[Fnmadd231ss, Fnmadd231sd, Fnmadd231ps, Fnmadd231pd], [Fnmsub231ss, Fnmsub231sd, Fnmsub231ps, Fnmsub231pd]],
    ]
};

impl Selector<'_> {
    pub(super) fn multiply_add(&mut self, node: Node) -> Reg {
        let (ty, operands) = (self.ty(node), self.function.operands(node));
        let name = match ty.lane() {
            Type::F32 | Type::F64 if self.has(Extension::Fma) => {
                return self.fused(ty, [operands[0], operands[1], operands[2]], [false; 2]);
            }
            Type::F32 => "fmaf",
            Type::F64 => "fma",
            Type::F80 => "fmal",
            _ => "fmaf128",
        };
        self.call_runtime(name, operands, ty)[0]
    }

    /// Whether a product and a sum may become one instruction.
    pub(super) fn fuses(&self) -> bool {
        self.options.settings.has(Switches::FUSE_FLOATS) && self.has(Extension::Fma)
    }

    /// Two factors and an addend. `negations` says whether the product and the addend are negated.
    pub(super) fn fused(&mut self, ty: Type, mut operands: [Node; 3], mut negations: [bool; 2]) -> Reg {
        for (operand, part) in operands.iter_mut().zip([0, 0, 1]) {
            if let Some([negated, _]) = self.matches(*operand, Ir::FNeg) {
                (*operand, negations[part]) = (negated, !negations[part]);
            }
        }
        if self.suits_memory_operand(operands[0]) {
            operands.swap(0, 1);
        }
        let op = by_precision(ty, FUSED[usize::from(negations[0])][usize::from(negations[1])]);
        let (a, b, addend) = (self.value(operands[0]), self.register_or_memory(operands[1]), self.value(operands[2]));
        self.make(ty, |result| Inst::binary(op, working_size(ty), result, a).with(b).tied_to(addend))
    }
}
