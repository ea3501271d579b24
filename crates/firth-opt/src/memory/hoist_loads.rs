//! Moves loads, divisions and pure calls out of the loops in which their result cannot change.
//!
//! A load is invariant if its address is and its memory chain leads out of the loop. It may move if it is sure to run
//! anyway, or cannot trap. Pure operations need no such pass: placement moves them.

use firth_ir::analysis::{Location, Loop, MemoryState, Walk, Walker, is_dereferenceable};
use firth_ir::{Block, Function, Node, Table};

use super::{describe, is_plain_load};
use crate::loops::{certainty::certain_nodes, preheader};
use crate::scalar::reuse_results::{only_computes, reads_memory};
use crate::{Context, Pass};

pub(crate) const PASS: Pass =
    Pass::new("hoist-loads", "moves invariant loads, divisions and pure calls out of loops", run);

/// How many states a load may look at.
const BUDGET: u32 = 400;
/// A load that is not sure to run moves only if it runs in this share of the iterations.
const MIN_SHARE: f32 = 0.25;

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let flow = context.flow(function);
    if flow.loops.is_empty() {
        return false;
    }
    let (chains, frequencies) = (context.memory(function), context.frequencies(function));
    let certain = certain_nodes(function, flow);
    let mut walker = Walker::new(chains, flow);
    let mut homes: Table<Node, Block> = Table::new();
    let mut hoisted: Vec<(Loop, Node)> = Vec::new();
    for (node, &block) in function.source_blocks().iter() {
        let inputs = function.operands(node).iter().map(|&operand| homes[operand]);
        let home = flow.dominators.deepest(inputs);
        homes.push(if function.is_pinned(node) { block } else { home });
        let is_movable = is_plain_load(function, node) || only_computes(function, node);
        let Some(this) = flow.loops.innermost(block).filter(|_| is_movable) else { continue };
        let header = flow.loops[this].header;
        let finds_writes =
            reads_memory(function, node) && flow.loops.contains(this, chains.block_of(chains.before(node)));
        if flow.loops.contains(this, home) || finds_writes {
            continue;
        }
        let location = Location::read_by(function, node);
        let is_harmless = location.is_some_and(|location| is_dereferenceable(function, context.symbols, &location));
        // A call with no input at all, such as that for `errno`'s address, has nothing to trap on.
        let is_harmless = is_harmless
            || (function.callee(node).is_some() && function.operands(node).len() == 1 && !reads_memory(function, node));
        let is_frequent = frequencies.of(block) >= frequencies.of(header) * MIN_SHARE;
        if !(certain.contains(node) || (is_harmless && is_frequent)) {
            context.missed(function, node, || "this may trap, and does not run in every iteration".to_owned());
            continue;
        }
        if let Some(location) = location {
            let class = chains.class_read_by(node);
            let goal = flow.dominators.parent(header).map_or(MemoryState::NONE, |above| chains.at_exit(above, class));
            let state =
                walker.walk(function, chains.before(node), Walk { location, class, home, goal, budget: BUDGET });
            if flow.loops.contains(this, chains.block_of(state)) {
                let writer = walker.obstacle.or(chains.writer(state));
                let reason = || {
                    writer.map_or("the loop is too large".to_owned(), |writer| {
                        describe(function, writer) + " may alias it"
                    })
                };
                context.missed(function, node, || format!("this load stays in its loop: {}", reason()));
                continue;
            }
        }
        context.remark(function, node, || "moved out of its loop".to_owned());
        // To the nodes that follow it stands above the loop, though it may come from several of the loop's entries.
        homes[node] = flow.dominators.parent(header).unwrap_or(Function::ENTRY);
        hoisted.push((this, node));
    }

    let mut preheaders = Table::filled(flow.loops.all().len(), Block::NONE);
    for &(this, node) in &hoisted {
        if preheaders[this] == Block::NONE {
            preheaders[this] = preheader(function, flow, this);
        }
        function.position = function.position_of(node).displaced();
        let copy = function.append(preheaders[this], *function.node(node));
        function.replace(node, copy);
    }
    !hoisted.is_empty()
}
