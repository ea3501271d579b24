//! `_Float16`. A value is its 16 bits, and instructions or libgcc's routines convert it to and from the types that have
//! arithmetic.

use firth::ir::{self, Attributes, Node};

use super::function::FunctionLowering;
use super::place::Value;
use crate::types::Type;

impl FunctionLowering<'_, '_> {
    pub(super) fn convert_from_half(&mut self, value: Node, to: Type) -> Node {
        let single = match self.types.target.has_instruction_sets {
            true => self.call_converter("__extendhfsf2", value, Type::HALF, Type::FLOAT),
            false => self.widen_half(value),
        };
        self.convert_real(single, Type::FLOAT, to)
    }

    /// Each format has a routine of its own, since rounding twice may go wrong. A `double` holds every integer that
    /// does not overflow.
    pub(super) fn convert_to_half(&mut self, value: Node, from: Type) -> Node {
        let real = if self.types.is_float(from) { from } else { Type::DOUBLE };
        let value = self.convert_real(value, from, real);
        let routine = match self.builder.ty(value) {
            ir::Type::F32 | ir::Type::F64 if !self.types.target.has_instruction_sets => {
                return self.narrow_to_half(value);
            }
            ir::Type::F32 => "__truncsfhf2",
            ir::Type::F64 => "__truncdfhf2",
            ir::Type::F80 => "__truncxfhf2",
            _ => "__trunctfhf2",
        };
        self.call_converter(routine, value, real, Type::HALF)
    }

    fn call_converter(&mut self, routine: &'static str, value: Node, from: Type, to: Type) -> Node {
        self.call_runtime(routine, &[(Value::Scalar(value), from)], to, Attributes::NO_UNWIND).node()
    }
}
