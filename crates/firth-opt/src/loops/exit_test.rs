//! Rewrites the test at the bottom of a loop, so that the loop keeps fewer values.
//!
//! ```text
//! do *p++ = 0; while (++i < n);   =>   end = p + (n - i);  do *p++ = 0; while (p != end);
//! do body; while (n-- != 0);      =>   do body; while (--n != -1);
//! ```
//!
//! The first is linear-function test replacement (Allen, Cocke and Kennedy, 1981), for a counter that does nothing but
//! count. The second spares the copy that would keep the counter's old value alive beside the new one.

use firth_ir::analysis::UsePosition;
use firth_ir::internal::*;
use firth_ir::{Function, Node, Op};

use super::induction::{Inductions, Trips, advance};
use crate::Context;

/// How many values that depend on a counter are followed, to see whether it only counts.
const MAX_DEPENDENTS: usize = 24;
/// A loop that is expected to make no more iterations than this keeps its counter.
const MIN_ITERATIONS: f32 = 4.5;

#[derive(Clone, Copy)]
pub(super) enum ExitTest {
    /// Test this pointer, which has this step.
    Pointer(Node, i64),
    /// Test the pointer that this access is about to get, which has this step.
    PointerOf(Node, i64),
    /// Test the counter after its step.
    AfterStep,
}

impl ExitTest {
    /// `stepping` are the accesses that will get pointers of their own, with their strides.
    pub fn choose(
        function: &Function,
        context: &Context<'_>,
        inductions: &Inductions<'_>,
        stepping: &[(Node, i64)],
    ) -> Option<ExitTest> {
        let trips = inductions.trips.filter(|trips| function.edge(trips.onward()).target == inductions.header)?;
        let pointer = || {
            let existing = inductions.pacemaker(function).map(|pointer| ExitTest::Pointer(pointer.phi, pointer.step));
            existing.or_else(|| {
                let is_fit = |&&(access, step): &&(Node, i64)| {
                    inductions.precedes_test(access)
                        && i32::try_from(step).is_ok_and(|step| step != 0)
                        && inductions.can_keep_pace(function, step)
                };
                stepping.iter().find(is_fit).map(|&(access, step)| ExitTest::PointerOf(access, step))
            })
        };
        let may_pay = inductions.entry.is_some() && trips.is_plain_distance() && !context.prefers_size();
        let is_long = |_: &ExitTest| super::expected_iterations(function, context, inductions.this) > MIN_ITERATIONS;
        let replacement = may_pay.then(pointer).flatten().filter(is_long);
        if replacement.is_some() && only_counts(function, &trips, stepping) {
            let branch = function.blocks[trips.exit.from].terminator;
            context.remark(function, branch, || "the loop ends by a pointer, and needs no counter".to_owned());
            return replacement;
        }
        let lags = !trips.tests_next && trips.is_equality() && function.constant(trips.bound).is_some();
        lags.then_some(ExitTest::AfterStep)
    }

    pub fn apply(self, function: &mut Function, inductions: &Inductions<'_>) {
        let Some(trips) = inductions.trips else { return };
        let branch = function.blocks[trips.exit.from].terminator;
        function.position = function.position_of(branch);
        let [value, end] = match self {
            ExitTest::Pointer(pointer, step) => next_and_end(function, inductions, &trips, pointer, step),
            ExitTest::PointerOf(access, step) => {
                let pointer = function.base_and_offset(function.operand(access, 0)).0;
                next_and_end(function, inductions, &trips, pointer, step)
            }
            ExitTest::AfterStep => {
                // The last step may wrap, so it must promise nothing. That of a widened counter already does not.
                let counter = trips.counter;
                if function.resolve(counter.next) == counter.next {
                    let plain = function.binary_int(function.op(counter.next), counter.phi, counter.step);
                    function.replace(counter.next, plain);
                }
                [function.resolve(counter.next), function.binary_int(Op::Add, trips.bound, counter.step)]
            }
        };
        let test = function.binary(if trips.exit.index == 0 { Op::Eq } else { Op::Ne }, value, end);
        function.set_operand(branch, 0, test);
    }
}

/// A pointer's next value, and what that is in the last iteration.
fn next_and_end(
    function: &mut Function,
    inductions: &Inductions<'_>,
    trips: &Trips,
    pointer: Node,
    step: i64,
) -> [Node; 2] {
    let starts = function.edge(inductions.entry.expect("the entries agree")).args.clone();
    let column = function.phi_place(pointer).1;
    let iterations = trips.iterations(function, starts[trips.counter.column]);
    [function.edge(trips.onward()).args[column], advance(function, Op::Add, starts[column], step, iterations)]
}

/// Whether nothing depends on the counter but its test and the addresses of `stepping`.
fn only_counts(function: &Function, trips: &Trips, stepping: &[(Node, i64)]) -> bool {
    let (def_use, branch) = (function.def_use(), function.blocks[trips.exit.from].terminator);
    let (mut dependents, mut done) = (vec![trips.counter.phi], 0);
    while let Some(&value) = dependents.get(done) {
        for edge in def_use.uses(value) {
            let is_replaced = edge.position() == UsePosition::Operand(0)
                && (edge.user == branch || stepping.iter().any(|access| access.0 == edge.user));
            if is_replaced || dependents.contains(&edge.user) {
                continue;
            } else if function.is_pinned(edge.user) || dependents.len() == MAX_DEPENDENTS {
                return false;
            }
            dependents.push(edge.user);
        }
        done += 1;
    }
    true
}
