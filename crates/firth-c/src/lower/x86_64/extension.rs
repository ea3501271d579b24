//! What only some processors can do in one instruction: intrinsics, and `lrint`.

use firth::ir::{self, Node};

use crate::lower::function::FunctionLowering;
use crate::lower::place::{Place, Value};
use crate::lower::shape::Shape;
use crate::tree::ExprId;
use crate::types::Type;

impl FunctionLowering<'_, '_> {
    /// Whether this function may use the extension of the instruction set that has this name.
    fn has_extension(&self, name: &str) -> bool {
        let own = self.builder.function.target.as_deref().unwrap_or("");
        self.options.instruction_set.with_all(own).names().any(|known| known == name)
    }

    /// Whether this function can compare and swap sixteen bytes.
    pub(in crate::lower) fn swaps_pairs(&self) -> bool {
        self.types.target.swaps_pairs || self.has_extension("cx16")
    }

    /// Whether this function has an instruction that rounds a float to a whole number.
    pub(in crate::lower) fn rounds_floats(&self) -> bool {
        self.types.target.has_float_functions || self.has_extension("sse4.1")
    }

    /// Whether it has one that multiplies and adds with one rounding.
    pub(in crate::lower) fn fuses_floats(&self) -> bool {
        self.types.target.has_float_functions || self.has_extension("fma")
    }

    /// One instruction. It sees a vector of eight bytes as the low half of a whole one.
    pub(in crate::lower) fn intrinsic(&mut self, expr: ExprId, arguments: &[ExprId]) -> Value {
        let (unit, ty) = (self.unit, self.unit.type_of(expr));
        let payload = unit.integer_literal(arguments[0]).expect("the checker has made the payload") as u64;
        let types = || arguments[1..].iter().map(|&operand| unit.type_of(operand));
        if types().chain([ty]).any(|ty| self.shape(ty) == Shape::Memory) {
            self.error(expr, "this intrinsic needs -mavx512f, or the attribute target(\"avx512f\")");
            let nothing = self.temporary(if self.types.is_void(ty) { Type::INT } else { ty });
            return self.load(Place::Memory(nothing), ty);
        }
        let mut operands = Vec::new();
        for (&operand, ty) in arguments[1..].iter().zip(types()) {
            let value = self.scalar(operand);
            operands.push(match self.types.vector(ty) {
                // There are no instructions on one lane, so the spare one is computed too.
                Some((_, 1)) => self.fill_register(value, ty),
                Some(_) => self.enter_register(value, ty),
                None => value,
            });
        }
        let result = match self.shape(ty) {
            Shape::Scalar(scalar) => self.register_for(ty).unwrap_or(scalar),
            _ => ir::Type::Void,
        };
        let node = match types().any(|ty| self.types.is_pointer(ty)) {
            true => self.builder.intrinsic_access(result, &operands, payload),
            false => self.builder.intrinsic(result, &operands, payload),
        };
        if result == ir::Type::Void { Value::None } else { Value::Scalar(self.leave_register(node, ty)) }
    }

    /// `lrint`, which on this target is one instruction in the C library too.
    pub(in crate::lower) fn convert_in_current_mode(&mut self, value: Node) -> Option<Node> {
        let name = if self.builder.ty(value) == ir::Type::F32 { "cvtss2si" } else { "cvtsd2si" };
        let payload = self.types.target.has_instruction_sets.then(|| ir::x86_intrinsic(name))??;
        Some(self.builder.intrinsic(ir::Type::I64, &[value], payload))
    }
}
