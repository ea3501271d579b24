//! Puts in place of a value what the facts say that it is where it is used.
//!
//! ```text
//! if (x > 10) return x < 5 ? a : b;         =>   if (x > 10) return b;
//! fail(); /* always gives -1 */ r + 1       =>   fail(); 0
//! ```
//!
//! Folding on construction finds every constant that follows from constants. This finds those that follow from branches,
//! from callees, or from themselves: a flag that stays constant round a loop since the branch that would change it is
//! never taken. A floating node is shared, so what is said of it must hold at a block that dominates all its uses.

use firth_ir::analysis::{DominatorTree, Facts};
use firth_ir::internal::*;
use firth_ir::{Block, Function, Node, Op, Table, Type};
use smallvec::SmallVec;

use crate::{Context, Pass, size};

pub(crate) const PASS: Pass =
    Pass::new("propagate-constants", "folds the values, selects and tests that are decided where they are used", run);

#[derive(Clone, Copy)]
enum Outcome {
    Constant(u128),
    Operand(usize),
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let mut found = Vec::new();
    for block in function.blocks.keys() {
        for node in size::nodes_of(function, block).filter(|&node| is_candidate(function, context, node)) {
            found.extend(decide(function, &context.facts(function), node, block).map(|outcome| (node, outcome)));
        }
    }
    if found.is_empty() {
        return false;
    }
    // So far each node was judged where the source first computes it, which costs nothing to find.
    let (places, facts) = (places_of_use(function, &context.flow(function).dominators), context.facts(function));
    found.retain_mut(|(node, outcome)| {
        let holding = places[*node].some().and_then(|block| decide(function, &facts, *node, block));
        holding.map(|holding| *outcome = holding).is_some()
    });
    !found.is_empty() && substitute(function, context, &found)
}

fn is_candidate(function: &Function, context: &Context<'_>, node: Node) -> bool {
    let data = function.node(node);
    match data.op {
        Op::Call => {
            let summary = firth_ir::analysis::CallSummary::of_call(function, context.symbols, node);
            let is_constant = summary.and_then(|it| it.result(data.ty)).is_some_and(|range| range.low == range.high);
            is_constant && !function.is_musttail_call(node)
        }
        Op::Phi => may_keep_first_value(function, context, node),
        Op::Select | Op::ZeroExtend | Op::SignExtend | Op::And | Op::Or => function.ty(data.operand(0)) == Type::Bool,
        Op::SMin | Op::SMax | Op::UMin | Op::UMax => true,
        _ => false,
    }
}

/// Whether a phi on a cycle starts as a constant and is not simply counted up or down.
fn may_keep_first_value(function: &Function, context: &Context<'_>, phi: Node) -> bool {
    let (cfg, block) = (&context.flow(function).cfg, function.phi_place(phi).0);
    let mut is_on_cycle = false;
    let is_candidate = cfg.phi_inputs(function, phi).all(|(edge, arg)| {
        let comes_round = cfg.is_retreating(edge.from, block);
        is_on_cycle |= comes_round;
        function.op(arg) == if comes_round { Op::Phi } else { Op::Const }
    });
    is_candidate && is_on_cycle
}

fn decide(function: &Function, facts: &Facts<'_>, node: Node, block: Block) -> Option<Outcome> {
    let data = function.node(node);
    let truth = |index| facts.truth(data.operand(index), block);
    Some(match data.op {
        Op::Select => Outcome::Operand(if truth(0)? { 1 } else { 2 }),
        Op::ZeroExtend => Outcome::Constant(truth(0)?.into()),
        Op::SignExtend => Outcome::Constant(if truth(0)? { u128::MAX } else { 0 }),
        Op::And | Op::Or => {
            let (index, holds) = (0..2).find_map(|index| Some((index, truth(index)?)))?;
            if holds == (data.op == Op::Or) { Outcome::Constant(holds.into()) } else { Outcome::Operand(1 - index) }
        }
        Op::SMin | Op::SMax | Op::UMin | Op::UMax => {
            let test = if matches!(data.op, Op::SMin | Op::SMax) { Op::SLe } else { Op::ULe };
            let is_least =
                |&index: &usize| facts.compare(test, data.operand(index), data.operand(1 - index), block) == Some(true);
            let least = (0..2).find(is_least)?;
            Outcome::Operand(if matches!(data.op, Op::SMin | Op::UMin) { least } else { 1 - least })
        }
        _ => Outcome::Constant(facts.constant(node, block)?),
    })
}

/// For each node that is used, the last block that dominates all its uses.
fn places_of_use(function: &Function, tree: &DominatorTree) -> Table<Node, Block> {
    let mut places = Table::filled(function.node_count(), Block::NONE);
    let add = |place: &mut Block, block| *place = place.some().map_or(block, |other| tree.common(other, block));
    for (block, data) in function.blocks.iter() {
        let operands = data.pinned().flat_map(|node| function.operands(node));
        operands.chain(data.edges.iter().flat_map(|edge| &edge.args)).for_each(|&value| add(&mut places[value], block));
    }
    for node in function.nodes().rev().filter(|&node| !function.is_pinned(node)) {
        if let Some(block) = places[node].some() {
            function.operands(node).iter().for_each(|&operand| add(&mut places[operand], block));
        }
    }
    places
}

/// Gives the users of the nodes in `found` their outcomes. The nodes themselves are not replaced: a call must still be
/// made, and a debugger may ask for a value in places where the outcome does not hold.
fn substitute(function: &mut Function, context: &Context<'_>, found: &[(Node, Outcome)]) -> bool {
    let (mut versions, mut found): (Table<Node, Node>, _) = (function.nodes().collect(), found.iter().peekable());
    let mut changed = false;
    for node in function.nodes() {
        let data = *function.node(node);
        let operands: SmallVec<[Node; 4]> = function.operands(node).iter().map(|&operand| versions[operand]).collect();
        function.position = function.position_of(node);
        // A yes from `is_constant` would promise that everything like its operand folds too. A call that is returned at
        // once is better left as a tail call.
        let is_spared = data.op == Op::IsConstant
            || (data.op == Op::Return && function.operands(node).iter().any(|&value| function.op(value) == Op::Call));
        if operands[..] != *function.operands(node) && !is_spared {
            if data.is_pinned() {
                operands.iter().enumerate().for_each(|(index, &value)| function.set_operand(node, index, value));
                changed = true;
            } else {
                let data = function.with_operands(data, &operands);
                versions[node] = function.make(data);
            }
        }
        if let Some(&(_, outcome)) = found.next_if(|entry| entry.0 == node) {
            context.remark(function, node, || "this is decided wherever it is used".to_owned());
            versions[node] = match outcome {
                Outcome::Constant(bits) => function.bits(data.ty, bits),
                Outcome::Operand(index) => operands[index],
            };
        }
    }
    if function.edge_args().any(|arg| versions[arg] != arg) {
        let edges = function.blocks.values_mut().iter_mut().flat_map(|block| &mut block.edges);
        edges.flat_map(|edge| &mut edge.args).for_each(|arg| *arg = versions[*arg]);
        changed = true;
    }
    changed
}
