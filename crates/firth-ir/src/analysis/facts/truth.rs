//! The outcome of a test at a block.

use super::bounds::Relations;
use super::conditions::{self, Condition, Viewpoint, is_word, tested_for_null, with_constant};
use super::{BUDGET, Facts, MAX_DEPTH, relations_in};
use crate::analysis::EdgeRef;
use crate::internal::*;
use crate::{Block, Handle, Node, Op, Type};

/// A comparison is tried on each edge into a phi's block if there are at most this many.
const MAX_EDGES: usize = 3;

/// How many conditions from the earlier traps of its block a trap is held against.
const MAX_PASSED: usize = 16;

impl Facts<'_> {
    /// The value that a `bool` is sure to have.
    pub fn truth(&self, condition: Node, block: Block) -> Option<bool> {
        self.constant(condition, block).map(|bit| bit != 0)
    }

    /// The conditional traps of a block that can never stop the program.
    pub fn needless_traps(&self, block: Block) -> Vec<Node> {
        let (function, mut passed, mut needless) = (self.function, Vec::new(), Vec::new());
        for &trap in function.blocks[block].nodes.iter().filter(|&&node| function.op(node) == Op::TrapIf) {
            let further = &passed[passed.len().saturating_sub(MAX_PASSED)..];
            match self.constant_at(function.operand(trap, 0), Viewpoint { further, ..Viewpoint::start_of(block) }) {
                Some(0) => needless.push(trap),
                _ => passed.extend(conditions::of_trap(function, trap)),
            }
        }
        needless
    }

    /// The outcome that comparing two integers is sure to have. No node need make that comparison.
    pub fn compare(&self, op: Op, left: Node, right: Node, block: Block) -> Option<bool> {
        self.budget.set(BUDGET);
        let is_known_type = is_word(self.function.ty(left));
        if is_known_type { self.outcome(op, left, right, Viewpoint::start_of(block)) } else { None }
    }

    /// The edge that a block's branch or switch is sure to take.
    pub fn edge_taken(&self, block: Block) -> Option<usize> {
        let &[value] = self.function.operands(self.function.blocks[block].terminator) else { return None };
        self.edge_for(block, value, Viewpoint::end_of(block, &[]))
    }

    /// The edge that a block's branch or switch would take on `value`, as that is known along the edge `earlier`.
    pub fn edge_taken_after(&self, earlier: EdgeRef, block: Block, value: Node) -> Option<usize> {
        self.edge_for(block, value, Viewpoint::end_of(earlier.from, &conditions::of_edge(self.function, earlier)))
    }

    fn edge_for(&self, block: Block, value: Node, at: Viewpoint<'_>) -> Option<usize> {
        match self.function.terminator_op(block) {
            Op::Branch => Some(usize::from(self.constant_at(value, at)? == 0)),
            Op::Switch => Some(self.function.blocks[block].edge_for(self.constant_at(value, at)? as u64)),
            _ => None,
        }
    }

    pub(super) fn truth_at(&self, test: Node, at: Viewpoint<'_>, depth: u32) -> Option<bool> {
        let (function, data) = (self.function, self.function.node(test));
        if let Some(base) = tested_for_null(function, test) {
            let mut is_accessed = false;
            self.for_each_condition(base, at, |it| is_accessed |= matches!(it, Condition::Accessed(it) if it == base));
            if is_accessed {
                return Some(data.op == Op::Ne);
            }
        }
        if conditions::is_comparison(function, test) {
            return self.outcome(data.op, data.operand(0), data.operand(1), at);
        }
        let stated = self.bounds(test, at, 0).constant().map(|bit| bit != 0);
        stated.or_else(|| match data.op {
            Op::And | Op::Or if depth > 0 => {
                let decisive = data.op == Op::Or;
                match [0, 1].map(|index| self.truth_at(data.operand(index), at, depth - 1)) {
                    parts if parts.contains(&Some(decisive)) => Some(decisive),
                    [Some(_), Some(_)] => Some(!decisive),
                    _ => None,
                }
            }
            op if op.is_test() && data.ty == Type::Bool && is_word(function.ty(data.operand(0))) => {
                let [left, right] = [0, 1].map(|index| self.bounds(data.operand(index), at, MAX_DEPTH));
                left.cannot_overflow(op, &right).then_some(false)
            }
            _ => None,
        })
    }

    fn outcome(&self, op: Op, left: Node, right: Node, at: Viewpoint<'_>) -> Option<bool> {
        let (function, wanted) = (self.function, Relations::of(op, 0)?);
        // What the operations alone decide, the rules have folded.
        if !self.has_more_than_operations(left, at, 2) && !self.has_more_than_operations(right, at, 2) {
            return None;
        }
        let ranges = self.bounds(left, at, MAX_DEPTH).compare(&self.bounds(right, at, MAX_DEPTH));
        let possible = ranges & self.stated_relations(left, right, at);
        possible.decide(wanted).or_else(|| match function.constant(right) {
            Some(bits) if matches!(op, Op::Eq | Op::Ne) && with_constant(function, left, &[Op::And]).is_some() => {
                let known = self.bits(left, at, MAX_DEPTH);
                let differs = known.zeros & bits | known.ones & !bits != 0;
                (differs || known.zeros | known.ones == function.ty(left).mask()).then_some(differs == (op == Op::Ne))
            }
            Some(_) => None,
            None => (possible & self.relations_on_entry(left, right)).decide(wanted).or_else(|| {
                let swapped = self.stated_relations(right, left, at) & self.relations_on_entry(right, left);
                swapped.decide(Relations::of(op, 1)?)
            }),
        })
    }

    /// Whether a condition, a phi or a callee says anything about a value or about what it is computed from.
    fn has_more_than_operations(&self, value: Node, at: Viewpoint<'_>, depth: u32) -> bool {
        let (function, data) = (self.function, self.function.node(value));
        let mut is_known = match data.op {
            Op::Const => return false,
            Op::Phi => return true,
            Op::Call => self.result_of(value).is_some(),
            _ => false,
        };
        self.for_each_condition(value, at, |it| it.for_each_subject(function, |subject| is_known |= subject == value));
        let is_computed = depth > 0 && !data.is_pinned() && data.op != Op::PtrAdd;
        is_known
            || is_computed
                && function.operands(value).iter().any(|&it| self.has_more_than_operations(it, at, depth - 1))
    }

    /// The ways in which the comparisons that have been made of two values let them relate.
    fn stated_relations(&self, left: Node, right: Node, at: Viewpoint<'_>) -> Relations {
        let mut possible = if left == right { Relations::EQUAL } else { Relations::ALL };
        // Nothing is filed under a constant.
        self.for_each_condition(if self.function.op(left) == Op::Const { right } else { left }, at, |condition| {
            if let Some((relations, _)) = relations_in(self.function, condition, left).filter(|it| it.1 == right) {
                possible = possible & relations;
            }
        });
        possible
    }

    /// The ways in which a phi may relate to a value from before its block, by what is known on each edge. So `i < n`
    /// holds in a loop that is entered if `0 < n` and repeated if `i + 1 < n`.
    fn relations_on_entry(&self, phi: Node, other: Node) -> Relations {
        let function = self.function;
        if function.op(phi) != Op::Phi {
            return Relations::ALL;
        }
        let block = function.phi_place(phi).0;
        let last_before = function.blocks[Block::new(block.index() - 1)].terminator;
        if (other > last_before && !function.op(other).is_leaf()) || self.cfg.predecessors(block).len() > MAX_EDGES {
            return Relations::ALL;
        }
        let mut possible = Relations::NONE;
        for (edge, input) in self.cfg.phi_inputs(function, phi) {
            let further = conditions::of_edge(function, edge);
            let at = Viewpoint::end_of(edge.from, &further);
            let mut here = self.stated_relations(input, other, at);
            if function.op(input) == Op::Const {
                here = here & self.bounds(input, at, 0).compare(&self.bounds(other, at, 1));
            }
            possible |= here;
            if possible == Relations::ALL {
                break;
            }
        }
        possible
    }
}
