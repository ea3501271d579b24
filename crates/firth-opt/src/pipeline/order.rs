//! Why each pass stands where it does.

use super::{FINISH, LOWER, PREPARE, SIMPLIFY, TRIM};
use crate::Pass;
use crate::control::{
    decide_branches, hoist_common, if_convert, lower_switches, merge_tests, tail_recursion, thread_jumps,
};
use crate::loops::{
    counts, interchange, jam, recurrences, reduce_strength, replace, rotate, unroll, unroll_partially, unswitch,
};
use crate::memory::{
    combine, dead_stores, forward_loads, hoist_loads, order_accesses, parallelize, promote_locations, promote_slots,
    split_copies,
};
use crate::module::{dead_symbols, inline, signatures, statics, tabulate_switches};
use crate::scalar::{
    expand_divisions, fold_globals, hints, infer_signs, merge_phis, object_sizes, regroup, reuse_results,
};
use crate::{references, sanitize, vectorize};

enum Constraint {
    /// Every run of the first comes before every run of the second.
    Before(Pass, Pass),
    /// Every run of the first leaves work for the second, which therefore runs again afterwards.
    Feeds(Pass, Pass),
    /// The second finds little to do unless the first has run.
    Prepares(Pass, Pass),
}

use Constraint::{Before, Feeds, Prepares};

const ORDER: &[Constraint] = &[
    // Inlining leaves safepoints without a call, and removing those frees their slots.
    Prepares(inline::PASS, references::IDLE),
    Feeds(references::IDLE, promote_slots::PASS),
    // An access that the source would not make could be a race, and a fuzzer steers by the branches that it has.
    Before(sanitize::RACES, hoist_loads::PASS),
    Before(sanitize::FEEDBACK, tabulate_switches::PASS),
    // A check keeps its variable in memory, and forwarding shows which checks have one address.
    Prepares(sanitize::DROP, promote_slots::PASS),
    Feeds(forward_loads::ACROSS_JOINS, sanitize::DROP),
    // A loop's range is known once its invariants have left it, and only a loop without checks can be vectorized.
    Before(hoist_loads::PASS, sanitize::VERSION),
    Before(sanitize::VERSION, if_convert::PASS),
    // The branches of checks would hinder every other pass.
    Before(order_accesses::PASS, sanitize::ADDRESSES),
    Before(sanitize::ADDRESSES, sanitize::EXPAND),
    // While variables are slots, no argument is a constant and no size is realistic.
    Prepares(promote_slots::PASS, signatures::PASS),
    Prepares(promote_slots::PASS, inline::PASS),
    // Dead callers would keep a function from being inlined as having one caller, and a static from being constant.
    Prepares(dead_symbols::PASS, inline::PASS),
    Prepares(dead_symbols::PASS, statics::PASS),
    // A static that is never written becomes a constant, whose loads fold.
    Feeds(statics::PASS, fold_globals::PASS),
    // Inlining leaves callees unused, and ends the escape of the slots that were passed to them.
    Feeds(inline::PASS, dead_symbols::PASS),
    Feeds(inline::PASS, promote_slots::PASS),
    Feeds(inline::FORCED, object_sizes::MEASURE),
    // A question may only get the safe answer once no inlining can give a better one.
    Before(inline::PASS, object_sizes::SETTLE),
    Before(object_sizes::SETTLE, hints::SETTLE),
    // A copy hides its bytes from forwarding. Forwarding one byte would spoil the pattern of a wide load.
    Before(split_copies::PASS, forward_loads::PASS),
    Before(combine::LOADS, forward_loads::PASS),
    // Constant indices let a local array become scalars.
    Feeds(unroll::PASS, promote_slots::PASS),
    // A merged test is one that later branches can be decided by, and only what stays undecided is worth copying for.
    Prepares(merge_tests::PASS, decide_branches::PASS),
    Prepares(decide_branches::PASS, thread_jumps::PASS),
    // A tail call costs nothing as a loop, so only the other calls of itself are worth inlining.
    Before(tail_recursion::PASS, inline::recursion::PASS),
    // Rotation and unrolling copy code, which would make callees look too large to inline.
    Before(inline::PASS, rotate::PASS),
    Before(inline::PASS, unroll_partially::PASS),
    // The test in front of a rotated loop is often known.
    Feeds(rotate::PASS, decide_branches::PASS),
    // Only in a rotated loop is the body sure to run, so that its accesses may go in front.
    Before(rotate::PASS, hoist_loads::PASS),
    Before(rotate::PASS, promote_locations::PASS),
    // Interchange wants an outer loop that holds nothing but the inner one.
    Before(rotate::PASS, interchange::PASS),
    Before(interchange::PASS, hoist_loads::PASS),
    // A place is only promoted if its address, which is often loaded, is invariant.
    Prepares(hoist_loads::PASS, promote_locations::PASS),
    // A store dies when its last reader is forwarded, and a load becomes invariant when a store dies.
    Before(forward_loads::ACROSS_JOINS, dead_stores::PASS),
    Feeds(dead_stores::PASS, hoist_loads::PASS),
    // Forwarded loads make results and phis equal.
    Feeds(forward_loads::ACROSS_JOINS, reuse_results::PASS),
    Feeds(forward_loads::ACROSS_JOINS, merge_phis::PASS),
    // A condition is only invariant once its loads have left the loop.
    Before(hoist_loads::PASS, unswitch::PASS),
    // A select can be neither threaded nor unswitched.
    Before(thread_jumps::PASS, if_convert::PASS),
    Before(unswitch::PASS, if_convert::PASS),
    // An unsigned division by a power of two is a shift, which is cheap enough for an arm.
    Before(infer_signs::DIVISIONS, if_convert::PASS),
    // A remainder that may trap keeps its arm from being converted.
    Before(crate::scalar::wrap_indices::PASS, if_convert::PASS),
    // If-conversion does better with arms that are still alike: it removes the branch too.
    Before(if_convert::PASS, hoist_common::PASS),
    // Counts merge best within one block, and a count in a loop keeps that from being replaced or vectorized.
    Before(if_convert::PASS, counts::MERGE),
    Before(counts::MERGE, counts::HOIST),
    Before(counts::HOIST, replace::PASS),
    // The library's `memset` beats a vector loop.
    Before(replace::PASS, vectorize::loops::PASS),
    // Jamming wants an inner loop of one block, and leaves one that may be vectorized.
    Before(if_convert::PASS, jam::PASS),
    Before(jam::PASS, vectorize::versions::PASS),
    // Only once its own calls are inlined does a function do nothing with a struct but load its fields.
    Before(inline::PASS, crate::module::split_arguments::PASS),
    // A second version shares all the work that does not depend on the width of vectors.
    Before(if_convert::PASS, vectorize::versions::PASS),
    Before(vectorize::versions::PASS, vectorize::loops::PASS),
    // Vectors in the body would keep a loop from being vectorized as a whole.
    Before(vectorize::loops::PASS, vectorize::blocks::PASS),
    // A short loop that has become straight code may store its vectors to the same places in each outer iteration.
    Feeds(vectorize::loops::PASS, promote_locations::PASS),
    // A stored value that is carried to the next iteration looks like a recurrence.
    Before(vectorize::loops::PASS, recurrences::PASS),
    // Unrolling only pays if no long chain hides the counting.
    Before(recurrences::PASS, unroll_partially::PASS),
    // These drop or change the promises not to wrap, by which the loop passes understand addresses.
    Before(unroll_partially::PASS, reduce_strength::PASS),
    Before(reduce_strength::PASS, infer_signs::EXTENSIONS),
    Before(reduce_strength::PASS, regroup::PASS),
    // Combined stores are no longer alike.
    Before(vectorize::blocks::PASS, combine::STORES),
    // The order of a block is only worth choosing, and its memory graph worth showing, once its nodes are final.
    Before(regroup::PASS, parallelize::PASS),
    Before(parallelize::PASS, order_accesses::PASS),
    // Products and jump tables hide what a division and a switch mean.
    Before(regroup::PASS, expand_divisions::PASS),
    Before(tabulate_switches::PASS, lower_switches::PASS),
    Before(counts::HOIST, counts::EXPAND),
];

/// The places of a pass's first run and of its last, leaving out the early ones that only a few functions get.
fn runs(pass: Pass) -> [usize; 2] {
    let steps = [PREPARE, SIMPLIFY, TRIM, FINISH, LOWER].concat();
    let is_it = |step: &super::Step| step.1.name == pass.name && !matches!(step.0, super::Since::Restricted);
    [steps.iter().position(is_it), steps.iter().rposition(is_it)].map(|place| place.expect("the pipeline has the pass"))
}

#[test]
fn the_pipeline_keeps_its_constraints() {
    for constraint in ORDER {
        let (Before(first, second) | Feeds(first, second) | Prepares(first, second)) = *constraint;
        let ([first_start, first_end], [second_start, second_end]) = (runs(first), runs(second));
        let holds = match constraint {
            Before(..) => first_end < second_start,
            Feeds(..) => first_end < second_end,
            Prepares(..) => first_start < second_start,
        };
        assert!(holds, "{} stands too late for {}", first.name, second.name);
    }
}
