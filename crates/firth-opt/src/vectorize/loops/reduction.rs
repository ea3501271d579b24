//! Reductions: totals that a loop builds with an operation whose order does not matter. Each lane keeps its own, and
//! they are combined after the loop.
//!
//! The order of a sum of floats does matter. Vectors then only compute its terms, and one scalar takes them in, lane
//! after lane. That gives the bits and the exceptions of the source, and pays where a term is much work.

use firth_ir::analysis::EdgeRef;
use firth_ir::internal::*;
use firth_ir::{Function, Node, NodeData, Op, Target, Type};

use super::addend::Addend;
use super::body::Reader;
use super::vector_loop::VectorLoop;
use crate::loops::induction::Inductions;
use crate::vectorize::lanes::{join_lanes, join_parts, scalars, splat};
use crate::vectorize::terms::Term;
use crate::vectorize::{NARROW_BITS, Refusal, combiner};

/// How many operations may lie between a total and its next value.
const MAX_STEPS: usize = 6;

/// One operand that an iteration adds to the total.
struct Step {
    op: Op,
    value: Node,
    condition: Option<Condition>,
}

/// When a step counts, if it does not always.
#[derive(Clone, Copy)]
enum Condition {
    /// When a test has this result.
    Test(Node, bool),
    /// When the iteration takes this edge.
    Edge(EdgeRef),
}

pub(super) struct Reduction {
    /// The place of the total among the header's phis.
    pub column: usize,
    pub ty: Type,
    /// What combines partial totals.
    op: Op,
    /// Whether the terms must be added in the source's order.
    is_ordered: bool,
    steps: Vec<Step>,
    /// One for each step, once the loop's terms are known.
    addends: Vec<Addend>,
}

/// The steps from `phi` to `node`, if it is reached by at most `depth` of them.
fn steps_to(
    function: &Function,
    inductions: &Inductions<'_>,
    phi: Node,
    node: Node,
    depth: usize,
) -> Option<(Option<Op>, Vec<Step>)> {
    let data = function.node(node);
    if node == phi || depth == 0 {
        return (node == phi).then(|| (None, Vec::new()));
    }
    let arms: Vec<(Condition, Node)> = match data.op {
        Op::Select => [1, 2].map(|arm| (Condition::Test(data.operand(0), arm == 1), data.operand(arm))).into(),
        Op::Phi if !inductions.is_invariant(node) && inductions.home(node) != inductions.header => {
            inductions.flow.cfg.phi_inputs(function, node).map(|(edge, value)| (Condition::Edge(edge), value)).collect()
        }
        _ => Vec::new(),
    };
    let (update, condition, other_arm) = match arms[..] {
        [a, b] if function.operands(a.1).contains(&b.1) => (a.1, Some(a.0), Some(b.1)),
        [a, b] => (b.1, Some(b.0), Some(a.1)),
        _ => (node, None, None),
    };
    let (combiner, update) = (combiner(function, update)?, function.node(update));
    (0..if update.op.is_commutative() { 2 } else { 1 }).find_map(|side| {
        let total = Some(update.operand(side)).filter(|&total| other_arm.is_none_or(|other| other == total))?;
        let (so_far, mut steps) = steps_to(function, inductions, phi, total, depth - 1)?;
        steps.push(Step { op: update.op, value: update.operand(1 - side), condition });
        so_far.is_none_or(|so_far| so_far == combiner).then_some((Some(combiner), steps))
    })
}

/// The same for additions and subtractions of floats that every iteration makes, in their order.
fn ordered_steps_to(function: &Function, phi: Node, node: Node, depth: usize) -> Option<Vec<Step>> {
    let data = function.node(node);
    if node == phi || depth == 0 || !matches!(data.op, Op::FAdd | Op::FSub) {
        return (node == phi).then(Vec::new);
    }
    (0..if data.op == Op::FAdd { 2 } else { 1 }).find_map(|side| {
        let mut steps = ordered_steps_to(function, phi, data.operand(side), depth - 1)?;
        steps.push(Step { op: data.op, value: data.operand(1 - side), condition: None });
        Some(steps)
    })
}

impl Reduction {
    /// The reduction whose total is `phi`, if `next` is made from it by steps of one kind that vectors can do.
    pub fn new(
        function: &Function,
        inductions: &Inductions<'_>,
        target: &dyn Target,
        phi: Node,
        next: Node,
    ) -> Option<Reduction> {
        let (op, steps, is_ordered) = match steps_to(function, inductions, phi, next, MAX_STEPS) {
            Some((op, steps)) => (op?, steps, false),
            None => (Op::FAdd, ordered_steps_to(function, phi, next, MAX_STEPS)?, true),
        };
        let (column, ty) = (function.phi_place(phi).1, function.ty(phi));
        let reduction = Reduction { column, ty, op, is_ordered, steps, addends: Vec::new() };
        (!ty.is_vector() && target.has_vector_op(op, ty.vector(target.vector_bits())?)).then_some(reduction)
    }

    /// How many of an iteration's operations stay scalar, and each wait for the one before.
    pub fn ordered_steps(&self) -> u32 {
        if self.is_ordered { self.steps.len() as u32 } else { 0 }
    }

    /// How many operations an iteration spends on it.
    pub fn scalar_cost(&self) -> u32 {
        self.steps.iter().map(|step| 1 + u32::from(matches!(step.condition, Some(Condition::Test(..))))).sum()
    }

    /// Settles how each step is done.
    pub fn choose_addends(&mut self, target: &dyn Target, reader: &mut Reader<'_>) -> Result<(), Refusal> {
        let is_supported = |addend: &Addend| {
            let vector = |(op, lane, _): (Op, Type, Type)| Some((op, lane.vector(NARROW_BITS)?));
            addend.gatherer().and_then(vector).is_some_and(|(op, ty)| target.has_vector_op(op, ty))
        };
        let is_wide_sum = self.op == Op::Add && self.ty.bits() >= 32;
        let choose = |step: &Step| {
            let mask = match step.condition {
                Some(Condition::Test(test, holds)) => Some((reader.term(test)?, holds)),
                Some(Condition::Edge(edge)) => reader.edge_guard(edge)?,
                None => None,
            };
            let term = reader.term(step.value)?;
            let narrow = (is_wide_sum && mask.is_none()).then(|| Addend::narrow(&reader.body.terms, term)).flatten();
            Ok(narrow.filter(is_supported).unwrap_or(Addend::Whole(term, mask)))
        };
        self.addends = self.steps.iter().map(choose).collect::<Result<_, Refusal>>()?;
        Ok(())
    }

    /// The terms that the vector loop takes in, each with the type that it wants.
    pub fn inputs(&self) -> impl Iterator<Item = (Term, Type)> {
        self.addends.iter().flat_map(|addend| addend.inputs(self.ty)).flatten()
    }

    /// Adds a vector of totals to the loop, and gives its next value. `start` is the total so far.
    pub fn accumulate(&self, vector_loop: &mut VectorLoop<'_>, start: Node) -> Node {
        if self.is_ordered {
            return self.accumulate_in_order(vector_loop, start);
        }
        let (vector, function) = (vector_loop.lanes.layout(self.ty).0, &mut *vector_loop.lanes.function);
        // The first value changes nothing if it is taken in twice, except in a sum, where zero does not.
        let neutral = if matches!(self.op, Op::Add | Op::Xor | Op::FAdd) { function.bits(self.ty, 0) } else { start };
        let neutral = splat(function, vector, neutral);
        let totals = vector_loop.carry(neutral);
        let mut next = totals;
        for (step, addend) in self.steps.iter().zip(&self.addends) {
            let parts = addend.parts(vector_loop, neutral);
            let all = join_parts(vector_loop.lanes.function, self.op, &parts);
            next = vector_loop.lanes.function.binary(step.op, next, all);
        }
        vector_loop.set_next(totals, next);
        next
    }

    /// Adds the total itself to the loop, and gives its next value.
    fn accumulate_in_order(&self, vector_loop: &mut VectorLoop<'_>, start: Node) -> Node {
        let total = vector_loop.carry(start);
        let lanes_of = |(term, ty)| {
            let parts = vector_loop.lanes.of(term, ty);
            let mut lanes = scalars(vector_loop.lanes.function, &parts);
            if vector_loop.descends() {
                lanes.reverse();
            }
            lanes
        };
        let terms: Vec<Vec<Node>> = self.inputs().map(lanes_of).collect();
        let (mut next, lanes) = (total, &mut vector_loop.lanes);
        for iteration in 0..terms[0].len() {
            for (step, values) in self.steps.iter().zip(&terms) {
                let data = NodeData::new(step.op, self.ty, &[next, values[iteration]]);
                next = lanes.function.make_in(data, &mut lanes.pinned);
            }
        }
        vector_loop.set_next(total, next);
        next
    }

    /// The total after a vector loop that began with `start` and ended with `totals`.
    pub fn finish(&self, function: &mut Function, start: Node, totals: Node) -> Node {
        if self.is_ordered {
            return totals;
        }
        let total = join_lanes(function, self.op, totals);
        function.binary(self.op, start, total)
    }
}
