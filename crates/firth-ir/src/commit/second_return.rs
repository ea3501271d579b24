//! Gives the variables their latest values when `setjmp` returns a second time.
//!
//! Control may come back from any later call, and through a signal's handler from any later instruction. So that way
//! has no edge of its own. Instead each variable that is live after `setjmp`, and may be assigned after it, is written
//! through to a slot and read from there on return:
//!
//! ```text
//! n = 0                        n = 0;  store s, 0
//! call setjmp           =>     call setjmp;  n = load s
//! n = n + 1                    n = n + 1;  store s, n
//! ```
//!
//! Every other value is the same on both returns. The back end keeps it in a spill slot of its own, and alias analysis
//! lets every call see every slot of such a function. So the passes need not know of any of this, and a loop beside
//! the call is optimized like any other.

use super::backing::Backing;
use crate::analysis::Cfg;
use crate::internal::*;
use crate::{BitSet, Block, Function, Node, Op, Table, Variable};

pub(super) fn keep_variables(function: &mut Function) {
    let returns = start_blocks_at_returns(function);
    let cfg = Cfg::new(function);
    let assigned = assigned_after(function, &returns);
    let mut backings: Table<Variable, Option<Backing>> = Table::filled(function.variables.len(), None);
    let mut reloads: Table<Block, Vec<Node>> = Table::filled(function.blocks.len(), Vec::new());
    for group in assigned.chunks(u64::BITS as usize) {
        let live = live_on_entry(function, &cfg, group);
        for &block in &returns {
            function.position = function.position_of(function.blocks[block].terminator).displaced();
            for (_, &variable) in group.iter().enumerate().filter(|(bit, _)| live[block] >> bit & 1 != 0) {
                let backing = *backings[variable].get_or_insert_with(|| Backing::new(function, variable));
                let value = backing.load(function, &mut reloads[block]);
                function.make_in(function.write_data(variable, value), &mut reloads[block]);
            }
        }
    }
    for &block in cfg.order() {
        let mut list = std::mem::take(&mut reloads[block]);
        for node in std::mem::take(&mut function.blocks[block].nodes) {
            list.push(node);
            if function.op(node) == Op::WriteVariable
                && let Some(backing) = backings[function.variable(node)]
            {
                function.position = function.position_of(node);
                backing.store(function, function.operand(node, 0), &mut list);
            }
        }
        function.blocks[block].nodes = list;
    }
}

/// Splits the blocks after each node that returns twice and its results, and gives the new ones.
fn start_blocks_at_returns(function: &mut Function) -> Vec<Block> {
    let mut returns = Vec::new();
    for block in function.blocks.keys() {
        let mut searched = function.blocks[block].nodes.len();
        loop {
            let nodes = &function.blocks[block].nodes;
            let Some(place) = nodes[..searched].iter().rposition(|&node| function.returns_twice(node)) else { break };
            let results = nodes[place + 1..].iter().take_while(|&&node| function.op(node) == Op::Result).count();
            function.position = function.position_of(nodes[place]);
            let after = function.add_block();
            function.blocks[after].nodes = function.blocks[block].nodes.split_off(place + 1 + results);
            function.move_exit(block, after);
            function.jump(block, after);
            returns.push(after);
            searched = place;
        }
    }
    returns
}

/// The variables that some path from `starts` assigns, in order.
fn assigned_after(function: &Function, starts: &[Block]) -> Vec<Variable> {
    let (mut seen, mut assigned) = (BitSet::new(function.blocks.len()), BitSet::new(function.variables.len()));
    let mut pending = starts.to_vec();
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            let writes = function.blocks[block].nodes.iter().filter(|&&node| function.op(node) == Op::WriteVariable);
            writes.for_each(|&write| _ = assigned.insert(function.variable(write)));
            pending.extend(function.blocks[block].successors());
        }
    }
    function.variables.keys().filter(|&variable| assigned.contains(variable)).collect()
}

/// For each block, a bit for each variable of the sorted `group` that may be read before it is assigned.
fn live_on_entry(function: &Function, cfg: &Cfg, group: &[Variable]) -> Table<Block, u64> {
    let (mut live, mut assigned) = (Table::filled(cfg.block_count(), 0u64), Table::filled(cfg.block_count(), 0u64));
    let bit = |node: Node| group.binary_search(&function.variable(node)).map_or(0, |place| 1 << place);
    for &block in cfg.order() {
        for &node in &function.blocks[block].nodes {
            match function.op(node) {
                Op::ReadVariable => live[block] |= bit(node) & !assigned[block],
                Op::WriteVariable => assigned[block] |= bit(node),
                _ => {}
            }
        }
    }
    let mut pending = cfg.order().to_vec();
    while let Some(block) = pending.pop() {
        for edge in cfg.predecessors(block) {
            let new = live[block] & !assigned[edge.from] & !live[edge.from];
            live[edge.from] |= new;
            pending.extend((new != 0).then_some(edge.from));
        }
    }
    live
}
