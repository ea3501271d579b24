//! Places the stores of evicted values.
//!
//! An SSA value never changes, so any store that runs between its definition and its eviction will do. Each value gets
//! the cheaper of one store after its definition and one store for each eviction, where an eviction inside a loop may
//! be served from before the loop. A value that only cold calls evict is thus stored only on their paths.

use firth_table::{Lists, Table};

use super::{Context, Residency, find_resident, mirrors};
use crate::code::Definition;
use crate::function::{Block, Inst, VirtualReg};

/// What a store costs by its size alone, in runs of the function.
const SIZE_COST: f32 = 0.02;
/// A store moves out of this many loops at most.
const HOISTING_DEPTH: usize = 8;

pub(crate) struct Stores {
    /// The values that are stored as soon as they are defined.
    pub at_definition: Table<VirtualReg, bool>,
    /// The phis in registers whose arguments go to their slots as well.
    pub is_mirrored: Table<VirtualReg, bool>,
    /// The values that are stored before each instruction.
    pub before: Lists<Inst, VirtualReg>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Site {
    value: VirtualReg,
    inst: Inst,
    block: Block,
}

impl Stores {
    pub(super) fn place(context: Context<'_>, residency: &Residency) -> Self {
        let code = context.code;
        let mut sites = evictions(context, residency);
        sites.iter_mut().for_each(|site| *site = hoist(context, residency, *site));
        sites.sort_unstable();
        sites.dedup();
        let is_confined = |value| context.liveness.confined[value] && code.values[value].needs_store();
        let mut at_definition: Table<VirtualReg, bool> = code.values.keys().map(is_confined).collect();
        let cost = |block| code.flow.frequency[block] + SIZE_COST;
        let mut own_cost = Table::filled(if sites.is_empty() { 0 } else { code.values.len() }, 0.0);
        for sites in sites.chunk_by(|a, b| a.value == b.value) {
            let (value, at_sites) = (sites[0].value, sites.iter().map(|site| cost(site.block)).sum());
            let info = &code.values[value];
            at_definition[value] |= info.definition != Definition::Terminator && cost(info.block) <= at_sites;
            own_cost[value] = cost(info.block).min(at_sites);
        }
        let is_mirrored = if sites.is_empty() {
            Table::filled(code.values.len(), false)
        } else {
            mirrors::choose(context, residency, &at_definition, own_cost, cost)
        };
        code.values.keys().for_each(|value| at_definition[value] &= !is_mirrored[value]);
        let remaining = sites.iter().filter(|site| !at_definition[site.value] && !is_mirrored[site.value]);
        let before = Lists::grouped(code.inst_count(), remaining.map(|site| (site.inst, site.value)));
        Stores { at_definition, is_mirrored, before }
    }

    /// Whether the edges into the block of `parameter` must fill its slot.
    pub fn fills_slot(&self, context: Context<'_>, residency: &Residency, parameter: VirtualReg) -> bool {
        self.is_mirrored[parameter] || residency.is_memory_phi(context, parameter)
    }
}

/// The places where a live value that may not have been stored leaves its register.
fn evictions(context: Context<'_>, residency: &Residency) -> Vec<Site> {
    let Context { code, liveness, .. } = context;
    let mut sites = Vec::new();
    for &block in &code.flow.order {
        for inst in code.insts(block) {
            let dirty = residency.evicted[inst].iter().filter(|resident| !resident.is_clean);
            sites.extend(dirty.map(|resident| Site { value: resident.value, inst, block }));
        }
        let Some(join) = code.flow.join_after(block) else { continue };
        for value in residency.exit[block].iter().filter(|resident| !resident.is_clean).map(|resident| resident.value) {
            let is_dropped = find_resident(&residency.entry[join], value).is_none();
            if is_dropped && !code.values[value].is_parameter_of(join) && liveness.is_live_in(join, value) {
                sites.push(Site { value, inst: code.terminator(block), block });
            }
        }
    }
    sites
}

/// Moves `site` to the coldest of the blocks that enter the loops around it and have the value in a register.
fn hoist(context: Context<'_>, residency: &Residency, site: Site) -> Site {
    let (code, flow) = (context.code, &context.code.flow);
    let defined = flow.rank[code.values[site.value].block];
    let mut best = site;
    for info in flow.loops_around(site.block).take(HOISTING_DEPTH).take_while(|info| defined < flow.rank[info.header]) {
        if let [block] = *flow.forward_predecessors(info.header)
            && info.is_reducible
            && flow.frequency[block] < flow.frequency[best.block]
            && find_resident(&residency.exit[block], site.value).is_some()
        {
            best = Site { value: site.value, inst: code.terminator(block), block };
        }
    }
    best
}
