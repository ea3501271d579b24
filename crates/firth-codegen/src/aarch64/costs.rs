//! What the optimizer is told about AArch64. The cycles are about those of a Neoverse N1.

use firth_ir::{Function, Op, Target, Type};

use super::features::{self, Feature};
use super::{abi, legalize};

#[derive(Clone, Copy)]
pub struct Costs {
    /// What a function may use unless it says otherwise, and what the one at hand may.
    usual: crate::Target,
    own: crate::Target,
}

impl Costs {
    pub fn new(target: crate::Target) -> Costs {
        Costs { usual: target, own: target }
    }

    fn of(&self, function: &Function) -> crate::Target {
        let settings = function.target.iter().flat_map(|settings| settings.split(','));
        settings.fold(self.usual, |target, setting| target.with(setting).unwrap_or(target))
    }
}

impl Target for Costs {
    fn for_function(&self, function: &Function) -> Option<Box<dyn Target>> {
        function.target.is_some().then(|| Box::new(Costs { own: self.of(function), ..*self }) as _)
    }

    fn can_inline(&self, callee: &Function) -> bool {
        features::includes(self.own, self.of(callee))
    }

    fn lower_abi(&self, function: &mut Function) {
        crate::machine::abi::lower(function, abi::lower_signature, abi::have_registers, abi::expand_va_arg);
    }

    fn cost(&self, op: Op, ty: Type) -> u32 {
        let cycles = match op {
            Op::Truncate | Op::Freeze => return 0,
            _ if op.is_leaf() => return 0,
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem | Op::FDiv | Op::Sqrt => 14,
            Op::PopCount if !ty.is_vector() => 8,
            Op::Load | Op::SMulHigh | Op::UMulHigh | Op::FMulAdd => 4,
            Op::SIntToFloat | Op::UIntToFloat | Op::FloatToSInt | Op::FloatToUInt | Op::FloatToFloat => 4,
            Op::Mul | Op::FMul | Op::FAdd | Op::FSub | Op::SMulOverflows | Op::UMulOverflows => 3,
            Op::SMin | Op::SMax | Op::UMin | Op::UMax | Op::Abs | Op::TrailingZeros => 2,
            _ => 1,
        };
        match ty {
            Type::I128 => 3 * cycles,
            Type::F128 => cycles + 40,
            Type::Vector(..) if !self.has_vector_op(op, ty) => (cycles + 4) * ty.lanes(),
            _ => cycles,
        }
    }

    fn has_select(&self, ty: Type) -> bool {
        ty.is_int() || matches!(ty, Type::F32 | Type::F64)
    }

    fn misprediction_cost(&self) -> u32 {
        12
    }

    fn registers(&self, ty: Type) -> u32 {
        if ty.is_int() { 27 } else { 32 }
    }

    fn has_scaled_index(&self, scale: u64) -> bool {
        matches!(scale, 1 | 2 | 4 | 8)
    }

    fn has_stepping_accesses(&self) -> bool {
        true
    }

    fn has_vector_op(&self, op: Op, ty: Type) -> bool {
        legalize::has_vector_op(op, ty)
    }

    fn has_vector_conversion(&self, op: Op, from: Type, to: Type) -> bool {
        legalize::has_vector_conversion(op, from, to)
    }

    fn has_lane_shifts(&self, _: Op, _: Type) -> bool {
        true
    }

    /// A narrow lane goes by way of a general register, and only one such move starts in a cycle.
    fn lane_access_cost(&self, ty: Type) -> u32 {
        if ty.lane().bits() >= 32 { 2 } else { 6 }
    }

    fn vector_bits(&self) -> u32 {
        if Feature::GeneralOnly.is_in(self.own) { 0 } else { 128 }
    }
}
