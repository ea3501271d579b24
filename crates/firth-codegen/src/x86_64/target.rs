//! What the optimizer is told about x86-64.

use firth_ir::{Function, Op, Target, Type};

use super::{abi, legalize};

/// The revisions of the instruction set, as the ABI's supplement names them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    /// SSE2, which every x86-64 processor has.
    #[default]
    Baseline,
    /// `x86-64-v2`: up to SSE4.2, and `popcnt`.
    V2,
    /// `x86-64-v3`: AVX2, BMI, BMI2 and `lzcnt`.
    V3,
}

/// The x86-64 processor with the System V ABI.
#[derive(Clone, Copy, Debug, Default)]
pub struct X86_64 {
    pub level: Level,
}

impl Target for X86_64 {
    fn lower_abi(&self, function: &mut Function) {
        abi::lower(function);
    }

    fn cost(&self, op: Op, ty: Type) -> u32 {
        let cycles = match op {
            Op::Truncate | Op::Freeze => return 0,
            _ if op.is_leaf() => return 0,
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem => 20,
            Op::FDiv | Op::Sqrt => 14,
            Op::PopCount if self.level == Level::Baseline => 12,
            Op::Load | Op::SMulHigh | Op::UMulHigh | Op::FMul => 4,
            Op::SIntToFloat | Op::UIntToFloat | Op::FloatToSInt | Op::FloatToUInt | Op::FloatToFloat => 5,
            Op::Mul | Op::FAdd | Op::FSub | Op::LeadingZeros | Op::SMulOverflows | Op::UMulOverflows => 3,
            Op::SMin | Op::SMax | Op::UMin | Op::UMax | Op::Abs | Op::TrailingZeros => 2,
            Op::Select if ty.is_float() => 3,
            _ => 1,
        };
        match ty {
            Type::I128 => 3 * cycles,
            Type::F80 => cycles + 15,
            Type::F128 => cycles + 40,
            Type::Vector(..) if !self.has_vector_op(op, ty) => (cycles + 4) * ty.lanes(),
            _ => cycles,
        }
    }

    fn has_select(&self, ty: Type) -> bool {
        ty.is_int() || matches!(ty, Type::F32 | Type::F64)
    }

    fn misprediction_cost(&self) -> u32 {
        16
    }

    fn registers(&self, ty: Type) -> u32 {
        if ty.is_int() { 15 } else { 16 }
    }

    fn has_scaled_index(&self, scale: u64) -> bool {
        matches!(scale, 1 | 2 | 4 | 8)
    }

    fn has_vector_op(&self, op: Op, ty: Type) -> bool {
        legalize::has_vector_op(op, ty, self.level)
    }
}
