//! What the optimizer may ask of a target.

use crate::{Function, Op, Type};

/// A processor and its ABI.
pub trait Target: Sync {
    /// Rewrites the function's own signature, its calls and its `va_arg`s so that no
    /// [`Param::Aggregate`](crate::Param::Aggregate) or [`Param::AggregateResult`](crate::Param::AggregateResult) is
    /// left. It runs first, so that aggregates in registers are optimized like any scalars, and must leave a function
    /// that is already lowered as it is. The caller commits.
    fn lower_abi(&self, function: &mut Function);

    /// About how many cycles `op` takes on values of type `ty`.
    fn cost(&self, op: Op, ty: Type) -> u32;

    /// Whether a select of this type needs no branch.
    fn has_select(&self, ty: Type) -> bool;

    /// About how many cycles a mispredicted branch costs.
    fn misprediction_cost(&self) -> u32;

    /// How many registers can hold values of this type.
    fn registers(&self, ty: Type) -> u32;

    /// Whether an address can add an index times `scale` to a base for free.
    fn has_scaled_index(&self, scale: u64) -> bool;

    /// Whether `op` on the vector type `ty` takes at most a few instructions.
    fn has_vector_op(&self, op: Op, ty: Type) -> bool;
}
