//! Reductions: totals that a loop builds with an operation whose order does not matter. Each lane keeps its own, and
//! they are combined after the loop.

use firth_ir::{Flags, Function, Node, NodeData, Op, Type};

use super::lanes::{Lanes, bitcast, shuffle, vector_of};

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
    phi: Node,
    /// What combines partial totals.
    op: Op,
    steps: Vec<Step>,
}

/// The operation that combines totals which were built with this node's.
fn combiner(data: &NodeData) -> Option<Op> {
    match data.op {
        Op::Sub => Some(Op::Add),
        Op::Add | Op::And | Op::Or | Op::Xor | Op::SMin | Op::SMax | Op::UMin | Op::UMax => Some(data.op),
        Op::FAdd | Op::FSub if data.flags.has(Flags::FAST_MATH) => Some(Op::FAdd),
        _ => None,
    }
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
            (function.node(data.operand(arm)), Some((data.operand(0), arm == 1)), Some(data.operand(other)))
        }
        _ => (data, None, None),
    };
    let combiner = combiner(update)?;
    (0..if update.op.is_commutative() { 2 } else { 1 }).find_map(|side| {
        let total = Some(update.operand(side)).filter(|&total| other_arm.is_none_or(|other| other == total))?;
        let (so_far, mut steps) = steps_to(function, phi, total, depth - 1)?;
        steps.push(Step { op: update.op, value: update.operand(1 - side), condition });
        so_far.is_none_or(|so_far| so_far == combiner).then_some((Some(combiner), steps))
    })
}

impl Reduction {
    /// The reduction whose total is `phi`, if `next` is made from it by steps of one kind.
    pub fn new(function: &Function, column: usize, phi: Node, next: Node) -> Option<Reduction> {
        let (op, steps) = steps_to(function, phi, next, MAX_STEPS)?;
        Some(Reduction { column, phi, op: op?, steps })
    }

    /// The values that it takes in.
    pub fn inputs(&self) -> impl Iterator<Item = Node> {
        self.steps.iter().flat_map(|step| step.condition.map(|condition| condition.0).into_iter().chain([step.value]))
    }

    /// The operations of one iteration.
    pub fn operations(&self, function: &Function) -> impl Iterator<Item = (Op, Type)> {
        let ty = function.ty(self.phi);
        self.steps.iter().flat_map(move |step| {
            step.condition.map(|_| Op::Select).into_iter().chain([step.op]).map(move |op| (op, ty))
        })
    }

    /// Adds the totals to the vector loop, and gives the scalar one that follows it.
    pub fn emit(&self, lanes: &mut Lanes<'_>, start: Node) -> Node {
        let ty = lanes.function.ty(start);
        // The first value changes nothing if it is taken in twice, except in a sum, where zero does not.
        let neutral = if matches!(self.op, Op::Add | Op::Xor | Op::FAdd) { lanes.function.bits(ty, 0) } else { start };
        let neutral = lanes.function.unary(Op::Splat, vector_of(ty), neutral);
        let totals = lanes.carry(vector_of(ty), |_| neutral);
        let mut next = totals;
        for step in &self.steps {
            let mut parts = lanes.of(step.value);
            if let Some((test, wanted)) = step.condition {
                for (part, mask) in parts.iter_mut().zip(lanes.masks(test, ty)) {
                    *part = if wanted {
                        lanes.function.select(mask, *part, neutral)
                    } else {
                        lanes.function.select(mask, neutral, *part)
                    };
                }
            }
            let all = parts[1..].iter().fold(parts[0], |all, &part| lanes.function.binary(self.op, all, part));
            next = lanes.function.binary(step.op, next, all);
        }
        lanes.set_next(totals, next);
        let total = self.combine_lanes(lanes.function, next);
        lanes.function.binary(self.op, start, total)
    }

    /// Combines the upper half of the lanes with the lower, until one is left.
    fn combine_lanes(&self, function: &mut Function, mut totals: Node) -> Node {
        let (ty, words) = (function.ty(totals), vector_of(Type::I32));
        for bits in [64, 32, 16, 8].into_iter().filter(|&bits| bits >= ty.lane().bits()) {
            let whole = bitcast(function, words, totals);
            let upper = if bits >= 32 {
                shuffle(function, whole, whole, |lane| (lane + bits / 32) % 4)
            } else {
                let amount = function.int(Type::I32, bits.into());
                let amount = function.unary(Op::Splat, words, amount);
                function.binary(Op::LShr, whole, amount)
            };
            let upper = bitcast(function, ty, upper);
            totals = function.binary(self.op, totals, upper);
        }
        function.unary(Op::ExtractLane, ty.lane(), totals)
    }
}
