//! Moves what all arms of a branch or switch begin with in front of it, so that it is written once.
//!
//! ```text
//! branch c, a, b   a: x = load p; f(x); ...   b: y = load p; f(y); ...   =>   x = load p; f(x); branch c, a, b
//! ```
//!
//! Every path does the same as before, and in the same order. Blocks are visited last to first, so a node rises
//! through a whole tree of branches. Each comparison but the last of a branch removes nodes, so the time is linear.

use firth_ir::analysis::{Cfg, tail_call};
use firth_ir::internal::*;
use firth_ir::{Attributes, Block, Effect, Function, Node, Op, Switches, Type};
use smallvec::SmallVec;

use crate::{Context, Pass};

pub(crate) const PASS: Pass =
    Pass::new("hoist-common", "does once, before a branch, what all its arms begin with", run);

/// How many floating nodes are looked at to compare two pinned ones.
const BUDGET: u32 = 24;

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    // A sanitizer's report names the line, and the tables of a collector or an unwinder name the call.
    if function.is_straight()
        || context.settings.has(Switches::SANITIZED)
        || function.may_have_references()
        || function.catches()
    {
        return false;
    }
    let (cfg, mut changed) = (&context.flow(function).cfg, false);
    for &block in cfg.order().iter().rev() {
        let Some(arms) = own_arms(function, cfg, block) else { continue };
        let mut count = 0;
        while let Some(twins) = twins_at(function, &arms, count) {
            context.remark(function, twins[0], || "every arm does this, so it moved before the branch".to_owned());
            hoist(function, block, &twins);
            count += 1;
        }
        for &arm in arms.iter().filter(|_| count > 0) {
            function.blocks[arm].nodes.drain(..count);
            changed = true;
        }
    }
    changed
}

/// The successors of a block, if there are several and nothing else leads to them.
fn own_arms(function: &Function, cfg: &Cfg, block: Block) -> Option<SmallVec<[Block; 2]>> {
    let is_own = |arm: Block| {
        let data = &function.blocks[arm];
        cfg.predecessors(arm).len() == 1 && data.phis.is_empty() && !data.nodes.is_empty()
    };
    // Such a node must stay just before its branch.
    let decides = |&last: &Node| matches!(function.op(last), Op::Asm | Op::Result);
    let data = &function.blocks[block];
    (matches!(function.op(data.terminator), Op::Branch | Op::Switch)
        && data.edges.len() > 1
        && data.successors().all(is_own)
        && !data.nodes.last().is_some_and(decides))
    .then(|| data.successors().collect())
}

/// The node at one place in each arm, if they all do the same.
fn twins_at(function: &Function, arms: &[Block], place: usize) -> Option<SmallVec<[Node; 2]>> {
    // Programs rely on a tail call to use no stack.
    let node_of = |&arm: &Block| {
        function.blocks[arm].nodes.get(place).copied().filter(|&node| tail_call(function, arm) != Some((place, node)))
    };
    let first = node_of(&arms[0]).filter(|&first| may_move(function, first))?;
    let twin_in = |arm: &Block| node_of(arm).filter(|&other| are_alike(function, [first, other], &mut { BUDGET }));
    std::iter::once(Some(first)).chain(arms[1..].iter().map(twin_in)).collect()
}

fn may_move(function: &Function, node: Node) -> bool {
    match function.op(node) {
        Op::Load | Op::Store => function.access(node).is_plain(),
        Op::Call => {
            let unusual = Attributes::MUST_TAIL | Attributes::RETURNS_TWICE | Attributes::NO_RETURN;
            function.call_signature(node).results.len() <= 1 && !function.call_attributes(node).has(unusual)
        }
        op => op.effect() == Effect::Traps || function.is_pinned_for_exceptions(node),
    }
}

/// Whether two nodes do the same to the same values, given the replacements so far.
fn are_alike(function: &Function, [a, b]: [Node; 2], budget: &mut u32) -> bool {
    let shape = |node: Node| {
        let data = function.node(node);
        (data.op, data.ty, data.flags, data.payload, function.operands(node).len())
    };
    shape(a) == shape(b)
        && function.operands(a).iter().zip(function.operands(b)).all(|(&a, &b)| {
            let pair = [a, b].map(|operand| function.resolve(operand));
            if pair[0] == pair[1] {
                return true;
            }
            *budget = budget.saturating_sub(1);
            *budget > 0
                && !function.is_pinned(pair[0])
                && !function.op(pair[0]).is_leaf()
                && are_alike(function, pair, budget)
        })
}

fn hoist(function: &mut Function, block: Block, twins: &[Node]) {
    function.position = function.position_of(twins[0]).displaced();
    let operands: SmallVec<[Node; 4]> = function.operands(twins[0]).into();
    let data = function.with_operands(*function.node(twins[0]), &operands);
    let copy = function.append(block, data);
    twins.iter().filter(|_| data.ty != Type::Void).for_each(|&twin| function.replace(twin, copy));
}
