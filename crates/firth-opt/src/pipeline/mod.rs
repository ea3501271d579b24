//! The order of the passes. The levels are this one pipeline with more or less in it.
//!
//! Within a phase, a pass that comes again is skipped if nothing has changed since it last ran. `order.rs` says why
//! each pass stands where it does, and checks that.

#[cfg(test)]
mod order;

use firth_ir::{Attributes, Function};

use crate::{Context, Level, Pass, control, loops, memory, module, references, sanitize, scalar, vectorize};

/// The levels at which a step runs.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Since {
    O0,
    O1,
    O2,
    /// As `O2`, but not when optimizing for size.
    Speed,
    /// Only when optimizing for size.
    Size,
    /// As `O1`, but only in a module that counts for coverage or a profile.
    Counted,
    /// As `Speed`, but only for the functions that [`has_restrict_to_lose`].
    Restricted,
}

impl Since {
    pub(crate) fn includes(self, level: Level, is_counted: bool) -> bool {
        match self {
            Since::O0 => true,
            Since::O1 => level != Level::O0,
            Since::O2 => !matches!(level, Level::O0 | Level::O1),
            Since::Speed | Since::Restricted => matches!(level, Level::O2 | Level::O3),
            Since::Size => level == Level::Os,
            Since::Counted => level != Level::O0 && is_counted,
        }
    }
}

/// Whether a function should get the use of its `restrict` parameters at once, since inlining would forget them. A nest
/// of loops waits, because its loops may still change places, and so does code that a sanitizer has yet to see.
pub(crate) fn has_restrict_to_lose(function: &Function, context: &Context<'_>) -> bool {
    !function.restrict_params.is_empty()
        && context.options.sanitizers == Default::default()
        && (context.wishes(Attributes::INLINE_HINT | Attributes::ALWAYS_INLINE)
            || context.symbols[context.symbol].is_local())
        && context.flow(function).loops.all().all(|this| context.flow(function).loops[this].is_innermost)
}

pub(crate) type Step = (Since, Pass);

use Since::{Counted, O0, O1, O2, Restricted, Size, Speed};

/// First each function alone, then the module as a whole.
pub(crate) const PREPARE: &[Step] = &[
    (O0, sanitize::DROP),
    (O1, memory::promote_slots::PASS),
    (O1, module::dead_symbols::PASS),
    (O1, module::library::PASS),
    (Speed, module::specialize::PASS),
    (O2, module::signatures::PASS),
    (O1, module::statics::PASS),
];

/// Then each function after its callees.
pub(crate) const SIMPLIFY: &[Step] = &[
    (O1, module::inline::PASS),
    (O0, module::inline::FORCED),
    (O1, references::IDLE),
    (O1, scalar::object_sizes::MEASURE),
    (O1, sanitize::DROP_FOR_SLOTS),
    (O1, memory::promote_slots::PASS),
    (O1, scalar::fold_globals::PASS),
    (O1, memory::split_copies::PASS),
    (O2, memory::combine::LOADS),
    (O1, memory::forward_loads::PASS),
    (O2, module::inline::PASS),
    (O0, module::inline::FORCED),
    (O1, scalar::object_sizes::MEASURE),
    (O2, sanitize::DROP_FOR_SLOTS),
    (O2, memory::promote_slots::PASS),
    (O2, loops::unroll::PASS),
    (Speed, loops::unroll::PASS),
    (O2, sanitize::DROP_FOR_SLOTS),
    (O2, memory::promote_slots::PASS),
    (O1, scalar::library_calls::PASS),
    (O1, scalar::propagate_constants::PASS),
    (O1, control::merge_tests::PASS),
    (O1, scalar::reuse_results::PASS),
    (O1, control::decide_branches::PASS),
    (O2, control::thread_jumps::PASS),
    (O2, control::tail_recursion::PASS),
    (Restricted, loops::rotate::PASS),
    (Restricted, memory::hoist_loads::PASS),
    (Restricted, memory::promote_locations::PASS),
    (Restricted, memory::forward_loads::ACROSS_JOINS),
    (Restricted, memory::dead_stores::PASS),
    (Restricted, vectorize::blocks::gather_stores::PASS),
];

/// Then the module as a whole again. After this it may be saved, and go through all the above in a whole program.
/// Its questions are answered first, so that it has the same errors and the same references there as on its own.
pub(crate) const TRIM: &[Step] = &[
    (O1, module::dead_symbols::PASS),
    (O2, module::signatures::PASS),
    (Speed, module::split_arguments::PASS),
    (O2, module::statics::PASS),
    (Speed, module::pair_sines::PASS),
    (O1, scalar::object_sizes::SETTLE),
    (O1, scalar::hints::SETTLE),
];

/// What may change a function that was simplified before its module joined a whole program. If these do nothing, it
/// skips the other passes of [`SIMPLIFY`].
pub(crate) const REVISIT: &[Step] = &[(O1, scalar::fold_globals::PASS), (O1, module::inline::PASS)];

/// Last, what would hinder inlining or is best done once.
pub(crate) const FINISH: &[Step] = &[
    (O0, sanitize::RACES),
    (O0, sanitize::FEEDBACK),
    (Speed, control::explain_branches::PASS),
    (O2, module::tabulate_switches::PASS),
    (Speed, module::inline::recursion::PASS),
    (O1, scalar::fold_globals::PASS),
    (O2, loops::rotate::PASS),
    (O2, control::decide_branches::PASS),
    (O2, control::thread_jumps::PASS),
    (Speed, loops::interchange::PASS),
    (O1, sanitize::DROP),
    (O1, memory::hoist_loads::PASS),
    (O2, memory::promote_locations::PASS),
    (O2, memory::forward_loads::ACROSS_JOINS),
    (O1, memory::dead_stores::PASS),
    (Speed, memory::hoist_loads::PASS),
    (O2, control::decide_branches::PASS),
    (O2, scalar::reuse_results::PASS),
    (O2, scalar::merge_phis::PASS),
    (O2, control::merge_tests::PASS),
    (O2, sanitize::DROP),
    (Speed, sanitize::VERSION),
    (Speed, loops::unswitch::PASS),
    (O2, scalar::infer_signs::DIVISIONS),
    (Speed, scalar::wrap_indices::PASS),
    (O1, control::if_convert::PASS),
    (Size, control::hoist_common::PASS),
    (Counted, loops::counts::MERGE),
    (O1, loops::counts::HOIST),
    (O2, loops::replace::PASS),
    (Speed, loops::jam::PASS),
    (Speed, vectorize::versions::PASS),
    (Speed, vectorize::loops::PASS),
    (Speed, vectorize::blocks::PASS),
    (Speed, memory::promote_locations::OF_VECTORS),
    (Speed, loops::recurrences::PASS),
    (Speed, loops::unroll_partially::PASS),
    (O2, loops::reduce_strength::PASS),
    (O2, scalar::infer_signs::EXTENSIONS),
    (O1, memory::combine::STORES),
    (Speed, scalar::regroup::PASS),
    (O2, memory::parallelize::PASS),
    (O2, memory::order_accesses::PASS),
    (O0, module::dead_symbols::PASS),
];

/// What the back end cannot do without.
pub(crate) const LOWER: &[Step] = &[
    (O0, sanitize::ADDRESSES),
    (O0, sanitize::EXPAND),
    (O0, scalar::hints::DROP),
    (O0, loops::counts::EXPAND),
    (O1, scalar::expand_divisions::PASS),
    (O0, control::lower_switches::PASS),
];

/// Every pass, once, in the order of first appearance.
pub fn passes() -> Vec<Pass> {
    let mut passes: Vec<Pass> = Vec::new();
    for &(_, pass) in [PREPARE, SIMPLIFY, TRIM, FINISH, LOWER].into_iter().flatten() {
        if passes.iter().all(|known| known.name != pass.name) {
            passes.push(pass);
        }
    }
    passes
}
