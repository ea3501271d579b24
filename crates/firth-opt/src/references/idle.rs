//! Removes the safepoints in which nothing can collect, because their callee was inlined or turned out to write
//! nothing. Their slots can then be promoted like any others.
//!
//! Each `enter_safepoint` looks ahead through a bounded number of nodes.

use firth_ir::analysis::Cfg;
use firth_ir::{Block, Function, Node, Op, Symbols};

use super::is_safepoint;
use crate::{Context, Pass};

pub(crate) const PASS: Pass =
    Pass::new("remove-safepoints", "removes the safepoints in which nothing can collect", run);

/// How many nodes and blocks a safepoint may have.
const BUDGET: usize = 200;

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if !function.may_have_references() {
        return false;
    }
    let (cfg, mut idle) = (&context.flow(function).cfg, Vec::new());
    for (block, data) in function.blocks.iter() {
        for (place, &node) in data.nodes.iter().enumerate().filter(|&(_, &it)| function.op(it) == Op::EnterSafepoint) {
            let ends = ends_if_idle(function, context.symbols, cfg, block, place + 1);
            idle.extend(ends.into_iter().flat_map(|ends| ends.into_iter().chain([node])));
        }
    }
    idle.iter().for_each(|&node| function.remove(node));
    !idle.is_empty()
}

/// The marks that end the safepoint which starts at this place, if nothing in it collects and nothing else leads into it.
fn ends_if_idle(function: &Function, symbols: &Symbols, cfg: &Cfg, first: Block, place: usize) -> Option<Vec<Node>> {
    let (mut ends, mut budget) = (Vec::new(), BUDGET);
    let (mut entered, mut crossed, mut pending) = (Vec::new(), Vec::new(), vec![(first, place, 0)]);
    'blocks: while let Some((block, place, mut depth)) = pending.pop() {
        for node in function.nodes_in(block)[place..].iter().copied().chain(function.terminator(block)) {
            budget = budget.checked_sub(1).filter(|_| !is_safepoint(function, symbols, node))?;
            match function.op(node) {
                Op::EnterSafepoint => depth += 1,
                Op::LeaveSafepoint if depth > 0 => depth -= 1,
                Op::LeaveSafepoint => {
                    ends.push(node);
                    continue 'blocks;
                }
                _ => {}
            }
        }
        crossed.push(block);
        for next in function.blocks[block].successors() {
            if !entered.contains(&next) {
                budget = budget.checked_sub(1)?;
                entered.push(next);
                pending.push((next, 0, depth));
            }
        }
    }
    let mut ways_in = entered.iter().flat_map(|&block| cfg.predecessors(block));
    (!entered.contains(&first) && ways_in.all(|edge| crossed.contains(&edge.from))).then_some(ends)
}
