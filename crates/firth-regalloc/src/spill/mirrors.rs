//! Chooses the phis that start their block both in a register and in their slot.
//!
//! A variable that is seldom assigned but often evicted passes through a phi at every join, and each phi is a new value
//! that needs its own store. If the phis and their arguments share a slot, though, the slot is right already, and only
//! the assignments need stores. Such a phi is *mirrored*.
//!
//! The best choice is a minimum cut. A phi that is not mirrored pays for its own stores. One that is pays for each edge
//! whose argument is only in a register, unless that argument is a mirrored phi too.

use firth_table::{Lists, Table};

use super::{Context, Residency, find_resident};
use crate::code::Definition;
use crate::function::{Block, VirtualReg};

/// How many arcs the search for the cut may visit, for each arc. Past that, no phi is mirrored.
const BUDGET_PER_ARC: usize = 200;
/// Less capacity than this counts as none.
const NEGLIGIBLE: f32 = 1e-3;

struct Network {
    /// What the stores of each phi cost if it is not mirrored: its capacity from the source.
    supply: Table<VirtualReg, f32>,
    /// What mirroring each phi costs in any case: its capacity to the sink.
    drain: Table<VirtualReg, f32>,
    /// The head and the capacity of each arc. Arc `2n` runs from a phi to an argument, and `2n + 1` is its reverse.
    arcs: Vec<(VirtualReg, f32)>,
}

/// `own_cost` is what each value's stores cost if it is not mirrored, and `store_cost` what one in a block costs.
pub(super) fn choose(
    context: Context<'_>,
    residency: &Residency,
    at_definition: &Table<VirtualReg, bool>,
    own_cost: Table<VirtualReg, f32>,
    store_cost: impl Fn(Block) -> f32,
) -> Table<VirtualReg, bool> {
    let Context { code, liveness, .. } = context;
    let is_candidate = |value| {
        let info = &code.values[value];
        code.shares_slots
            && info.definition == Definition::Parameter
            && find_resident(&residency.entry[info.block], value).is_some()
    };
    let supply = code
        .values
        .keys()
        .map(|value| if own_cost[value] > 0.0 && is_candidate(value) { own_cost[value] } else { 0.0 });
    let mut network =
        Network { supply: supply.collect(), drain: Table::filled(code.values.len(), 0.0), arcs: Vec::new() };
    for &block in &code.flow.order {
        let (exit, cost) = (&residency.exit[block], store_cost(block));
        for (phi, argument) in code.phi_inputs(block).filter(|(phi, argument)| phi != argument) {
            let (info, join) = (&code.values[argument], code.values[phi].block);
            let can_share = info.needs_store()
                && info.size == code.values[phi].size
                && !liveness.confined[argument]
                && (info.is_parameter_of(join) || !liveness.is_live_in(join, argument));
            let is_dirty = find_resident(exit, argument).is_some_and(|index| !exit[index].is_clean);
            let depends = can_share && is_dirty && is_candidate(argument);
            if !is_candidate(phi) {
                network.supply[argument] += if depends && residency.is_memory_phi(context, phi) { cost } else { 0.0 };
            } else if depends {
                network.arcs.extend([(argument, cost), (phi, 0.0)]);
            } else if !info.is_undefined() && (!can_share || (is_dirty && !at_definition[argument])) {
                network.drain[phi] += cost;
            }
        }
    }
    network.source_side().unwrap_or_else(|| Table::filled(code.values.len(), false))
}

impl Network {
    /// The smaller side of a minimum cut, by augmenting paths. A search that finds no path has found part of that side,
    /// which no later path can cross.
    fn source_side(mut self) -> Option<Table<VirtualReg, bool>> {
        let count = self.supply.len();
        let leaving = Lists::grouped(count, (0..self.arcs.len()).map(|arc| (self.arcs[arc ^ 1].0, arc)));
        let mut budget = BUDGET_PER_ARC * (self.arcs.len() + 1);
        let mut is_reached = Table::filled(count, false);
        // The phis of one breadth-first search, each with the entry and the arc that led to it.
        let mut found: Vec<(VirtualReg, usize, usize)> = Vec::new();
        for start in self.supply.keys() {
            while self.supply[start] > NEGLIGIBLE && !is_reached[start] {
                found.clear();
                found.push((start, 0, 0));
                is_reached[start] = true;
                let mut next = 0;
                while let Some(&(phi, ..)) = found.get(next).filter(|entry| self.drain[entry.0] <= NEGLIGIBLE) {
                    budget = budget.checked_sub(leaving[phi].len())?;
                    for &arc in &leaving[phi] {
                        let (head, capacity) = self.arcs[arc];
                        if capacity > NEGLIGIBLE && !std::mem::replace(&mut is_reached[head], true) {
                            found.push((head, next, arc));
                        }
                    }
                    next += 1;
                }
                if next < found.len() {
                    self.augment(&found, next);
                    found.iter().for_each(|entry| is_reached[entry.0] = false);
                }
            }
        }
        Some(is_reached)
    }

    fn augment(&mut self, found: &[(VirtualReg, usize, usize)], end: usize) {
        let entries = std::iter::successors(Some(end), |&entry| Some(found[entry].1));
        let path = entries.take_while(|&entry| entry > 0).map(|entry| found[entry].2);
        let (first, last) = (found[0].0, found[end].0);
        let flow = path.clone().map(|arc| self.arcs[arc].1).fold(self.supply[first].min(self.drain[last]), f32::min);
        self.supply[first] -= flow;
        self.drain[last] -= flow;
        for arc in path {
            self.arcs[arc].1 -= flow;
            self.arcs[arc ^ 1].1 += flow;
        }
    }
}
