//! Corrects the loops' plans by what a first walk made of them.
//!
//! A plan rests on estimates. After the walk, both sides of its bargain are known: keeping a value at the header costs a
//! reload whenever it is not in a register on the back edge, and saves one whenever it is used before it is evicted.

use super::loops::LoopPlans;
use super::{Context, Residency, find_resident};
use crate::function::{Block, VirtualReg};
use crate::liveness::NextUse;

/// A value that is reloaded on fewer back edges than this stays.
const TOLERATED_RELOADS: f32 = 0.15;
/// The least chance of a use that a value is given once an inner loop keeps it.
const INNER_LOOP_USE: f32 = 0.5;

/// Drops the values that cost their loops at least as much as they save, and tells whether there were any.
pub(super) fn drop_losses(context: Context<'_>, residency: &Residency, plans: &mut LoopPlans) -> bool {
    let loops = &context.code.flow.loops;
    let mut chances = None;
    let mut has_changed = false;
    for current in loops.keys() {
        let header = loops[current].header;
        for (index, resident) in residency.entry.span(header).zip(&residency.entry[header]) {
            let reloads = share_reloaded(context, residency, header, resident.value);
            if reloads > TOLERATED_RELOADS
                && chances.get_or_insert_with(|| chances_of_use(context, residency))[index] <= reloads + 0.01
            {
                has_changed |= plans.drop(current, resident.value);
            }
        }
    }
    has_changed
}

/// The share of the header's runs that come from a back edge and have to reload `value`.
fn share_reloaded(context: Context<'_>, residency: &Residency, header: Block, value: VirtualReg) -> f32 {
    let (code, flow) = (context.code, &context.code.flow);
    let lacks = |&&from: &&Block| {
        let source = code.source_of(from, value);
        (source == value || !code.values[source].is_free()) && find_resident(&residency.exit[from], source).is_none()
    };
    let latches = flow.predecessors[header].iter().filter(|&&from| flow.is_back_edge(from, header));
    latches.filter(lacks).map(|&from| flow.frequency[from]).sum::<f32>() / flow.frequency[header]
}

/// For each entry of [`Residency::entry`]: the chance that it is used before it is evicted or meets a back edge.
fn chances_of_use(context: Context<'_>, residency: &Residency) -> Vec<f32> {
    let (code, flow) = (context.code, &context.code.flow);
    let mut chances = vec![0.0f32; residency.entry.items().len()];
    for &block in flow.order.iter().rev() {
        let (residents, start) = (&residency.entry[block], residency.entry.span(block).start);
        let total: f32 = flow.successors[block].iter().map(|&successor| flow.frequency[successor]).sum();
        for &successor in flow.successors[block].iter().filter(|&&successor| !flow.is_back_edge(block, successor)) {
            let least = if flow.loop_headed_by(successor).is_some() { INNER_LOOP_USE } else { 0.0 };
            for (later, resident) in residency.entry.span(successor).zip(&residency.entry[successor]) {
                if let Some(index) = find_resident(residents, code.source_of(block, resident.value)) {
                    chances[start + index] += chances[later].max(least) * flow.frequency[successor] / total;
                }
            }
        }
        let first_use = |value| context.liveness.first_use(block, value).unwrap_or(NextUse::NEVER);
        for (index, resident) in residents.iter().enumerate() {
            if first_use(resident.value) < NextUse::LATER_BLOCK {
                chances[start + index] = 1.0;
            }
        }
        for (position, inst) in code.insts(block).enumerate() {
            let unused =
                residency.evicted[inst].iter().filter(|evicted| first_use(evicted.value) > NextUse(position as u32));
            unused
                .filter_map(|evicted| find_resident(residents, evicted.value))
                .for_each(|index| chances[start + index] = 0.0);
        }
    }
    chances
}
