//! Finds a read of a variable that no assignment can reach.
//!
//! In reverse postorder an assignment reaches only what comes after it, and what a backward edge from there on leads
//! to. That is linear to work out, and errs only by letting a read pass.

use firth_ir::analysis::Cfg;
use firth_ir::{Function, Op, Position, Table};

pub fn unassigned_read(function: &Function) -> Option<(Position, String)> {
    if function.variables.is_empty() {
        return None;
    }
    let cfg = Cfg::new(function);
    let earliest = earliest_reachable(function, &cfg);
    // For each variable, the first block and the first place in it that an assignment may reach.
    let mut first = Table::filled(function.variables.len(), (u32::MAX, 0));
    let places = || {
        let nodes =
            |(rank, &block)| function.nodes_in(block).iter().enumerate().map(move |(at, &node)| (rank, at, node));
        (0u32..).zip(cfg.order()).flat_map(nodes)
    };
    for (rank, at, node) in places().filter(|place| function.op(place.2) == Op::WriteVariable) {
        let own = earliest[rank as usize].map_or((rank, at), |rank| (rank, 0));
        let variable = function.variable(node);
        first[variable] = first[variable].min(own);
    }
    let mut reads = places().filter(|place| function.op(place.2) == Op::ReadVariable);
    let (rank, _, read) = reads.find(|&(rank, at, node)| (rank, at) < first[function.variable(node)])?;
    let message =
        format!("{}: {} is read, but never assigned before that", cfg.order()[rank as usize], function.variable(read));
    (!function.calls_returning_twice()).then(|| (function.position_of(read), message))
}

/// For each rank, the least that may run after its block, unless only greater ones do.
fn earliest_reachable(function: &Function, cfg: &Cfg) -> Vec<Option<u32>> {
    let (mut earliest, mut least) = (vec![None; cfg.order().len()], u32::MAX);
    for (rank, &block) in cfg.order().iter().enumerate().rev() {
        least = function.blocks[block].successors().map(|next| cfg.rank(next)).fold(least, u32::min);
        earliest[rank] = (least <= rank as u32).then_some(least);
    }
    for rank in 0..earliest.len() {
        earliest[rank] = earliest[rank].map(|back| earliest[back as usize].unwrap_or(back));
    }
    earliest
}
