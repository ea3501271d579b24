//! What the optimizer is told about x86-64.

use firth_ir::{Function, Op, Target, Type};

use super::instruction_set::{Extension, InstructionSet};
use super::{Conventions, abi, legalize};
use crate::machine::select::has_wide;

/// The x86-64 processor with the System V ABI.
#[derive(Clone, Copy, Debug, Default)]
pub struct X86_64 {
    /// What a function may use unless it says otherwise.
    usual: InstructionSet,
    /// What the function at hand may use.
    set: InstructionSet,
    conventions: Conventions,
}

impl X86_64 {
    /// The target for a module whose code may use `set`.
    pub fn new(set: InstructionSet) -> X86_64 {
        X86_64 { usual: set, set, conventions: Conventions::default() }
    }

    /// The same for a module that follows `conventions`.
    pub fn following(self, conventions: Conventions) -> X86_64 {
        X86_64 { conventions, ..self }
    }
}

impl InstructionSet {
    /// What `function` may use in a module that has this set.
    pub(super) fn within(self, function: &Function) -> InstructionSet {
        function.target.as_ref().map_or(self, |settings| self.with_all(settings))
    }
}

impl Target for X86_64 {
    fn for_function(&self, function: &Function) -> Option<Box<dyn Target>> {
        let set = self.usual.within(function);
        (set != self.set).then(|| Box::new(X86_64 { set, ..*self }) as _)
    }

    /// With AVX, the callee's own calls would pass wide vectors in another way.
    fn can_inline(&self, callee: &Function) -> bool {
        let theirs = self.usual.within(callee);
        let passes_wide = |node| callee.op(node) == Op::Call && has_wide(callee.call_signature(node));
        self.set.includes(theirs)
            && (self.set.has(Extension::Avx) == theirs.has(Extension::Avx) || !callee.nodes().any(passes_wide))
    }

    fn lower_abi(&self, function: &mut Function) {
        abi::lower(function, self.set);
    }

    fn cost(&self, op: Op, ty: Type) -> u32 {
        let cycles = match op {
            Op::Truncate | Op::Freeze => return 0,
            _ if op.is_leaf() => return 0,
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem => 20,
            Op::FDiv | Op::Sqrt => 14,
            Op::PopCount if !self.set.has(Extension::Popcnt) => 12,
            Op::Load | Op::SMulHigh | Op::UMulHigh | Op::FMul | Op::FMulAdd => 4,
            Op::SIntToFloat | Op::UIntToFloat | Op::FloatToSInt | Op::FloatToUInt | Op::FloatToFloat => 5,
            // These are put together from products of the even doublewords.
            Op::Mul if ty.is_vector() && ty.lane().bits() >= if self.set.has(Extension::Sse41) { 64 } else { 32 } => 7,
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
        legalize::has_vector_op(op, ty, self.set)
    }

    fn has_vector_conversion(&self, op: Op, from: Type, to: Type) -> bool {
        legalize::has_vector_conversion(op, from, to, self.set)
    }

    fn has_lane_shifts(&self, op: Op, ty: Type) -> bool {
        legalize::has_lane_shifts(op, ty, self.set)
    }

    fn has_masked_access(&self, ty: Type) -> bool {
        self.set.has(Extension::Avx) && ty.lane().bits() >= 32
    }

    fn lane_access_cost(&self, ty: Type) -> u32 {
        if ty.lane() == Type::F64 || self.set.has(Extension::Sse41) && ty.lane().bits() >= 32 { 2 } else { 8 }
    }

    fn page_size(&self) -> Option<u32> {
        Some(4096)
    }

    fn upgrade(&self) -> Option<firth_ir::Upgrade> {
        (self.vector_bits() == 128).then_some(super::upgrade::AVX2)
    }

    fn vector_bits(&self) -> u32 {
        match self.conventions.has_vector_registers {
            true if self.set.has(Extension::Avx2) => 256,
            true => 128,
            false => 0,
        }
    }
}
