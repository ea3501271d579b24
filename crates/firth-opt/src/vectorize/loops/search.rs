//! Searches: values that a loop keeps from the last iteration in which a test held.
//!
//! ```text
//! if (a[i] < 0) last = i;            if (a[i] > best) { best = a[i]; where = i; }
//! ```
//!
//! Each lane searches among its own iterations, and notes the round of its last find. After the loop the lanes' finds
//! are put through the same test, the later against the earlier. So ties, signed zeros and NaNs end as in the source.

use firth_ir::analysis::ControlFlow;
use firth_ir::internal::*;
use firth_ir::{BitSet, Block, Function, Node, NodeData, Op, Type};

use super::body::{Carried, Guard, RECURRENCE, Reader};
use crate::vectorize::terms::{Source, Term, Terms};
use crate::vectorize::{NARROW_BITS, Refusal};

pub(super) struct Search {
    /// The values that are kept, and last the round in which they were found.
    pub kept: Vec<Carried>,
    /// How a find compares with the best so far, if the test asks that.
    order: Option<Order>,
    /// The terms whose lanes differ from what the scalar loop would have computed.
    pub partial: BitSet<Term>,
}

#[derive(Clone, Copy)]
struct Order {
    /// Which of the kept values is compared.
    best: usize,
    op: Op,
    /// Whether the best so far is the first operand, and the result for which the other replaces it.
    is_best_first: bool,
    holds: bool,
}

/// Whether a phi's next value is sometimes itself.
pub(super) fn is_kept(reader: &Reader<'_>, flow: &ControlFlow, phi: Node) -> bool {
    let (function, next) = (reader.function, reader.next(phi));
    match function.op(next) {
        Op::Select => function.operands(next)[1..].contains(&phi),
        Op::Phi => {
            function.phi_place(next).0 != function.phi_place(phi).0
                && flow.cfg.phi_inputs(function, next).any(|input| input.1 == phi)
        }
        _ => false,
    }
}

/// Whether a phi is a running maximum or minimum that the test of one of the `kept` ones looks at.
pub(super) fn is_compared(reader: &Reader<'_>, phi: Node, kept: &[Node]) -> bool {
    let function = reader.function;
    let tests =
        |next: Node| function.op(next) == Op::Select && function.operands(function.operand(next, 0)).contains(&phi);
    matches!(function.op(reader.next(phi)), Op::SMax | Op::SMin | Op::UMax | Op::UMin)
        && kept.iter().any(|&other| tests(reader.next(other)))
}

/// What replaces a kept value, and when. A maximum or a minimum does not say when.
fn update(terms: &Terms, kept: &Carried) -> Option<(Term, Option<Guard>)> {
    let Source::Computed(op, operands) = &terms.0[kept.next].source else { return None };
    match (op, &operands[..]) {
        (Op::Select, &[test, new, old]) if old == kept.term => Some((new, Some((test, true)))),
        (Op::Select, &[test, old, new]) if old == kept.term => Some((new, Some((test, false)))),
        (Op::SMax | Op::SMin | Op::UMax | Op::UMin, &[a, b]) if a == kept.term => Some((b, None)),
        (Op::SMax | Op::SMin | Op::UMax | Op::UMin, &[a, b]) if b == kept.term => Some((a, None)),
        _ => None,
    }
}

impl Order {
    fn find(terms: &Terms, kept: &[Carried], finds: &[Term], (test, holds): Guard) -> Option<Order> {
        let Source::Computed(op, operands) = &terms.0[test].source else { return None };
        // A failed test of floats takes in NaNs, which have no place in any order.
        let is_order =
            matches!(op, Op::SLt | Op::SLe | Op::ULt | Op::ULe) || (matches!(op, Op::FLt | Op::FLe) && holds);
        (0..kept.len()).filter(|_| is_order).find_map(|best| {
            let is_best_first = operands[..] == [kept[best].term, finds[best]];
            (is_best_first || operands[..] == [finds[best], kept[best].term]).then_some(Order {
                best,
                op: *op,
                is_best_first,
                holds,
            })
        })
    }

    /// The operation on integers that keeps the best of two.
    fn extreme(self) -> Op {
        match (matches!(self.op, Op::SLt | Op::SLe), self.is_best_first == self.holds) {
            (true, true) => Op::SMax,
            (true, false) => Op::SMin,
            (false, true) => Op::UMax,
            (false, false) => Op::UMin,
        }
    }

    /// Whether `late` would replace `early`.
    fn replaces(self, function: &mut Function, block: Block, early: Node, late: Node) -> Node {
        let operands = if self.is_best_first { [early, late] } else { [late, early] };
        let mut pinned = Vec::new();
        let test = function.make_in(NodeData::new(self.op, Type::Bool, &operands), &mut pinned);
        function.blocks[block].nodes.extend(pinned);
        function.binary_int(Op::Xor, test, (!self.holds).into())
    }
}

impl Search {
    /// Gives each of some phis its term, which no other term may have asked for yet.
    pub fn begin(reader: &mut Reader<'_>, phis: &[Node]) -> Result<Vec<Carried>, Refusal> {
        for &phi in phis {
            let ty = reader.function.ty(phi);
            ty.vector(NARROW_BITS).ok_or(RECURRENCE)?;
            let term = reader.add(ty, Source::Carried);
            reader.body.term_of.insert(phi, term);
        }
        let carried = |&phi: &Node| {
            let (term, next) = (reader.term(phi)?, reader.term(reader.next(phi))?);
            Ok(Carried { term, next, column: Some(reader.function.phi_place(phi).1) })
        };
        phis.iter().map(carried).collect()
    }

    /// The search that these values make up, once the loop has all its other terms. Rounds are counted in `counter`.
    pub fn new(reader: &mut Reader<'_>, mut kept: Vec<Carried>, counter: Type) -> Option<Search> {
        let terms = &reader.body.terms;
        let (finds, guards): (Vec<Term>, Vec<Option<Guard>>) =
            kept.iter().map(|kept| update(terms, kept)).collect::<Option<_>>()?;
        let guard = guards.iter().find_map(|&guard| guard)?;
        let order = Order::find(terms, &kept, &finds, guard);
        let agrees = |index: usize| match (guards[index], &terms.0[kept[index].next].source) {
            (None, Source::Computed(op, _)) => order.is_some_and(|order| (order.best, order.extreme()) == (index, *op)),
            (own, _) => own == Some(guard),
        };
        let mut partial = BitSet::new(terms.0.len());
        kept.iter().for_each(|kept| _ = partial.insert(kept.term));
        for (term, data) in terms.0.iter() {
            if data.source.operands().iter().any(|&operand| partial.contains(operand)) {
                let is_expected = (term == guard.0 && order.is_some()) || kept.iter().any(|kept| kept.next == term);
                partial.insert(is_expected.then_some(term)?);
            }
        }
        if !(0..kept.len()).all(agrees) || finds.iter().any(|&find| partial.contains(find)) {
            return None;
        }
        let [rounds, found] = [(); 2].map(|()| reader.add(counter, Source::Carried));
        let one = reader.add(counter, Source::Constant(1));
        let round = reader.compute(Op::Add, counter, &[rounds, one]);
        kept.push(Carried { term: found, next: reader.select(guard, round, found), column: None });
        reader.body.carried.extend(kept.iter().chain(&[Carried { term: rounds, next: round, column: None }]));
        Some(Search { kept, order, partial })
    }

    /// The values that the scalar loop would have kept, given the lanes of each after the loop.
    pub fn finish(&self, function: &mut Function, block: Block, lanes: &[Vec<Node>]) -> Vec<Node> {
        let (mut winner, round): (Vec<Node>, usize) = (lanes.iter().map(|all| all[0]).collect(), lanes.len() - 1);
        for lane in 1..lanes[0].len() {
            let mut wins = function.binary(Op::ULe, winner[round], lanes[round][lane]);
            if let Some(order) = self.order {
                let (old, new) = (winner[order.best], lanes[order.best][lane]);
                let (replaces, is_replaced) =
                    (order.replaces(function, block, old, new), order.replaces(function, block, new, old));
                let stays = function.binary_int(Op::Xor, is_replaced, 1);
                wins = function.select(wins, replaces, stays);
            }
            winner.iter_mut().zip(lanes).for_each(|(value, all)| *value = function.select(wins, all[lane], *value));
        }
        winner
    }
}
