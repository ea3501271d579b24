//! What the optimizer may ask of a target.

use crate::{Builder, Function, Node, Op, Type};

/// A branch that could become selects.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Conversion {
    /// The cycles that the selects and both arms would take.
    pub cost: u32,
    /// How many selects it needs.
    pub selects: u32,
    /// How likely the condition is to hold.
    pub probability: f32,
    /// Whether it lies in a loop.
    pub is_in_loop: bool,
    /// The cycles that it takes to compute the condition. A select waits for them; a predicted branch does not.
    pub latency: u32,
}

impl Conversion {
    /// Describes a branch.
    pub fn new(cost: u32, selects: u32, probability: f32, is_in_loop: bool, latency: u32) -> Conversion {
        Conversion { cost, selects, probability, is_in_loop, latency }
    }
}

/// Instructions with wider vectors, which most processors have but a target may not assume. They change no result.
#[derive(Clone, Copy, Debug)]
pub struct Upgrade {
    /// What [`Function::target`] calls them.
    pub name: &'static str,
    /// Builds a `bool` that says whether the processor at hand can run them.
    pub probe: fn(&mut Builder<'_>) -> Node,
}

/// A processor and its ABI.
pub trait Target: Sync {
    /// The target for `function`, if [`Function::target`] makes that another one.
    fn for_function(&self, function: &Function) -> Option<Box<dyn Target>>;

    /// Whether a function of this target can hold the code of `callee`.
    fn can_inline(&self, callee: &Function) -> bool;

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

    /// How many cycles of selects and speculated work it is worth to be rid of a branch.
    ///
    /// Unless a profile says otherwise, a branch is taken to be mispredicted half as often as it goes its rarer way,
    /// and more often in a loop, where conditions mostly depend on the data. But there a condition that takes longer
    /// than a misprediction counts against the selects, since they put it on the loop's critical path.
    fn branch_cost(&self, conversion: &Conversion) -> u32 {
        let rarer = conversion.probability.min(1.0 - conversion.probability).max(0.25);
        let rate = rarer * if conversion.is_in_loop { 1.0 } else { 0.6 };
        let delay =
            if conversion.is_in_loop { conversion.latency.saturating_sub(self.misprediction_cost()) } else { 0 };
        1 + ((rate * self.misprediction_cost() as f32) as u32).saturating_sub(delay)
    }

    /// How many registers can hold values of this type.
    fn registers(&self, ty: Type) -> u32;

    /// Whether an address can add an index times `scale` to a base for free.
    fn has_scaled_index(&self, scale: u64) -> bool;

    /// Whether a load or a store can step its pointer for free, but cannot have both an index and an offset.
    fn has_stepping_accesses(&self) -> bool {
        false
    }

    /// Whether `op` on the vector type `ty` takes at most a few instructions.
    fn has_vector_op(&self, op: Op, ty: Type) -> bool;

    /// Whether the conversion `op` between two vector types with as many lanes takes at most a few instructions.
    fn has_vector_conversion(&self, op: Op, from: Type, to: Type) -> bool;

    /// Whether the shift `op` is quick on the vector type `ty` even if each lane has its own amount.
    fn has_lane_shifts(&self, op: Op, ty: Type) -> bool;

    /// Whether `masked_load` and `masked_store` exist for the vector type `ty`.
    fn has_masked_access(&self, _ty: Type) -> bool {
        false
    }

    /// About how many instructions it takes to load or store one lane of the vector type `ty` on its own.
    fn lane_access_cost(&self, _ty: Type) -> u32 {
        8
    }

    /// The size of a page, if a search may [`peek`](Op::Peek) at any byte of one and [`Op::SignBits`] is quick.
    fn page_size(&self) -> Option<u32> {
        None
    }

    /// What a second version of a function would use.
    fn upgrade(&self) -> Option<Upgrade> {
        None
    }

    /// The width of the widest vectors that are worth using, or zero if the code must not touch their registers.
    fn vector_bits(&self) -> u32;
}
