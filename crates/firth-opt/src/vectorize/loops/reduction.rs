//! Reductions: totals that a loop builds with an operation whose order does not matter. Each lane keeps its own, and
//! they are combined after the loop.

use firth_ir::{Function, Node, Op, Target, Type};

use super::vector_loop::VectorLoop;
use crate::vectorize::combiner;
use crate::vectorize::lanes::{join_lanes, join_parts, splat};
use crate::vectorize::recipe::mask_type;

/// How many operations may lie between a total and its next value.
const MAX_STEPS: usize = 6;

/// One operand that an iteration adds to the total.
struct Step {
    op: Op,
    value: Node,
    /// If it counts only sometimes, the test and the result for which it does.
    condition: Option<(Node, bool)>,
}

pub(super) struct Reduction {
    /// The place of the total among the header's phis.
    pub column: usize,
    pub ty: Type,
    /// What combines partial totals.
    op: Op,
    steps: Vec<Step>,
}

/// The steps from `phi` to `node`, if it is reached by at most `depth` of them.
fn steps_to(function: &Function, phi: Node, node: Node, depth: usize) -> Option<(Option<Op>, Vec<Step>)> {
    let data = function.node(node);
    if node == phi || depth == 0 {
        return (node == phi).then(|| (None, Vec::new()));
    }
    let (update, condition, other_arm) = match data.op {
        Op::Select => {
            let is_update =
                |arm: usize, other: usize| function.operands(data.operand(arm)).contains(&data.operand(other));
            let (arm, other) = if is_update(1, 2) { (1, 2) } else { (2, 1) };
            (data.operand(arm), Some((data.operand(0), arm == 1)), Some(data.operand(other)))
        }
        _ => (node, None, None),
    };
    let (combiner, update) = (combiner(function, update)?, function.node(update));
    (0..if update.op.is_commutative() { 2 } else { 1 }).find_map(|side| {
        let total = Some(update.operand(side)).filter(|&total| other_arm.is_none_or(|other| other == total))?;
        let (so_far, mut steps) = steps_to(function, phi, total, depth - 1)?;
        steps.push(Step { op: update.op, value: update.operand(1 - side), condition });
        so_far.is_none_or(|so_far| so_far == combiner).then_some((Some(combiner), steps))
    })
}

impl Reduction {
    /// The reduction whose total is `phi`, if `next` is made from it by steps of one kind that vectors can do.
    pub fn new(function: &Function, target: &dyn Target, column: usize, phi: Node, next: Node) -> Option<Reduction> {
        let ((op, steps), ty) = (steps_to(function, phi, next, MAX_STEPS)?, function.ty(phi));
        target.has_vector_op(op?, ty.vector(target.vector_bits())?).then_some(Reduction { column, ty, op: op?, steps })
    }

    /// The values that it takes in, each with the type that it wants.
    pub fn inputs(&self) -> impl Iterator<Item = (Node, Type)> {
        let mask = |step: &Step| step.condition.map(|condition| (condition.0, mask_type(self.ty)));
        self.steps.iter().flat_map(move |step| mask(step).into_iter().chain([(step.value, self.ty)]))
    }

    /// How many operations an iteration spends on it.
    pub fn operations(&self) -> u32 {
        self.inputs().count() as u32
    }

    /// Adds a vector of totals to the loop, and gives its next value. `start` is the total so far.
    pub fn accumulate(&self, vector_loop: &mut VectorLoop<'_>, start: Node) -> Node {
        let (vector, function) = (vector_loop.lanes.layout(self.ty).0, &mut *vector_loop.lanes.function);
        // The first value changes nothing if it is taken in twice, except in a sum, where zero does not.
        let neutral = if matches!(self.op, Op::Add | Op::Xor | Op::FAdd) { function.bits(self.ty, 0) } else { start };
        let neutral = splat(function, vector, neutral);
        let totals = vector_loop.carry(neutral);
        let mut next = totals;
        for step in &self.steps {
            let mut parts = vector_loop.parts(step.value, self.ty);
            if let Some((test, wanted)) = step.condition {
                for (part, mask) in parts.iter_mut().zip(vector_loop.parts(test, mask_type(self.ty))) {
                    let [if_true, if_false] = if wanted { [*part, neutral] } else { [neutral, *part] };
                    *part = vector_loop.lanes.function.select(mask, if_true, if_false);
                }
            }
            let all = join_parts(vector_loop.lanes.function, self.op, &parts);
            next = vector_loop.lanes.function.binary(step.op, next, all);
        }
        vector_loop.set_next(totals, next);
        next
    }

    /// The total after a vector loop that began with `start` and ended with `totals`.
    pub fn finish(&self, function: &mut Function, start: Node, totals: Node) -> Node {
        let total = join_lanes(function, self.op, totals);
        function.binary(self.op, start, total)
    }
}
