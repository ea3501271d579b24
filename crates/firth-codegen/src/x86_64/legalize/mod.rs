//! Which operations x86-64 has no pattern for, and the expansions that use its own instructions.

mod conversion;
mod shuffle;
mod vector;

pub use crate::machine::legalize::uniform_lane;
pub use vector::{has_lane_shifts, has_vector_conversion, has_vector_op, lane_instruction};

use firth_ir::{Function, Op, Type};

use super::instruction_set::{Extension, InstructionSet};
use crate::machine::legalize::{self, choose_extreme, magnitude, rotate_by_shifts, splat_constant};

type Expansion = legalize::Expansion<InstructionSet>;
type Operation = legalize::Operation<InstructionSet>;

/// Says whether it rewrote anything.
pub fn legalize(function: &mut Function, set: InstructionSet) -> bool {
    legalize::run(function, set, |function, operation| match operation.op {
        _ if operation.is_on_vectors() => vector::expansion(function, operation),
        Op::SignBits => Some(vector::sign_bits),
        Op::PopCount if matches!(operation.ty, Type::I32 | Type::I64) && set.has(Extension::Popcnt) => None,
        op if matches!(operation.ty, Type::F32 | Type::F64) && vector::rounds_at_once(op, set) => Some(vector::round),
        _ => legalize::scalar::expansion(operation),
    })
}
