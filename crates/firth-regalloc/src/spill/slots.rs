//! Gives stack slots to the values that are ever in memory.
//!
//! A value owns its slot for its whole live range. A memory phi first joins its arguments' slots where their ranges do
//! not overlap, hottest edge first, so that a variable that lives in memory is never copied from slot to slot. The
//! resulting groups then share slots by first fit, which keeps frames small.

use firth_table::{Partition, Table, handle};
use smallvec::SmallVec;

use super::stores::Stores;
use super::{Context, Residency};
use crate::allocation::Slot;
use crate::code::Definition;
use crate::function::{Role, VirtualReg};
use crate::liveness::NextUse;

/// How many slots a group tries before it takes a new one.
const FIT_ATTEMPTS: usize = 48;
/// How many segments the overlap tests may visit, for each segment in the function.
const BUDGET_PER_SEGMENT: usize = 64;
/// So many segments can be moved up for the price of one such visit.
const MOVES_PER_VISIT: usize = 32;

handle! {
    open
    /// A value that needs a slot, or the group that it stands for.
    Owner, "o"
}

/// Disjoint half-open segments in rising order, from start to end. Instruction `n` reads at `2n` and writes at `2n + 1`.
#[derive(Default)]
struct LiveRange(SmallVec<[(u32, u32); 2]>);

impl LiveRange {
    /// Whether the two overlap, or the budget for finding out is spent.
    fn may_overlap(&self, other: &Self, budget: &mut usize) -> bool {
        let (small, mut rest) = if self.0.len() < other.0.len() { (self, &other.0[..]) } else { (other, &self.0[..]) };
        small.0.iter().any(|&(start, end)| {
            *budget = budget.saturating_sub(1);
            rest = &rest[rest.partition_point(|segment| segment.1 <= start)..];
            *budget == 0 || rest.first().is_some_and(|segment| segment.0 < end)
        })
    }

    /// Merges from the back, so that the segments before those of the shorter range stay where they are.
    fn absorb(&mut self, mut other: Self, budget: &mut usize) {
        if self.0.len() < other.0.len() {
            std::mem::swap(self, &mut other);
        }
        let (length, mut unmoved) = (self.0.len(), self.0.len());
        self.0.extend_from_slice(&other.0);
        for (before, &segment) in other.0.iter().enumerate().rev() {
            let place = self.0[..unmoved].partition_point(|&own| own < segment);
            self.0.copy_within(place..unmoved, place + before + 1);
            (self.0[place + before], unmoved) = (segment, place);
        }
        *budget = budget.saturating_sub((length - unmoved) / MOVES_PER_VISIT);
    }
}

struct Groups {
    owner_of: Table<VirtualReg, Option<Owner>>,
    values: Table<Owner, VirtualReg>,
    /// The range of each group's representative. It is empty for a value that must not share.
    ranges: Table<Owner, LiveRange>,
    partition: Partition<Owner>,
    budget: usize,
}

pub(super) fn assign(
    context: Context<'_>,
    residency: &Residency,
    stores: &Stores,
) -> (Table<VirtualReg, Option<Slot>>, Table<Slot, u8>) {
    let code = context.code;
    let updates = &residency.updates;
    let stored = code.values.keys().filter(|&value| {
        stores.at_definition[value]
            || (code.values[value].definition == Definition::Parameter && stores.fills_slot(context, residency, value))
    });
    let in_memory = stored.chain(stores.before.items().iter().copied()).chain(updates.iter().map(|update| update.1));
    let (mut owner_of, mut values) = (Table::filled(code.values.len(), None), Table::default());
    for value in in_memory {
        owner_of[value].get_or_insert_with(|| values.push(value));
    }
    let ranges: Table<Owner, _> = values.keys().map(|_| LiveRange::default()).collect();
    let mut groups = Groups { owner_of, partition: Partition::new(values.len()), values, ranges, budget: 0 };
    if code.shares_slots && groups.values.len() > 1 {
        groups.measure_ranges(context);
        for &(_, new, old) in updates {
            groups.join(new, old, |_, _, _| true);
        }
        groups.join_phis(context, residency, stores);
    }
    groups.fit(context)
}

impl Groups {
    fn measure_ranges(&mut self, context: Context<'_>) {
        let Context { code, liveness, .. } = context;
        let sharer = |value| self.owner_of[value].filter(|_| !liveness.confined[value]);
        let ranges = &mut self.ranges;
        for &block in &code.flow.order {
            let end = code.terminator(block).0 * 2 + 2;
            let start = end - code.insts(block).len() as u32 * 2;
            for owner in liveness.live_in[block].iter().filter_map(|entry| sharer(entry.value)) {
                match ranges[owner].0.last_mut() {
                    Some(last) if last.1 == start => last.1 = end,
                    _ => ranges[owner].0.push((start, end)),
                }
            }
            for inst in code.insts(block) {
                for (op, &next_use) in code.ops[inst].iter().zip(&liveness.next_use[code.ops.span(inst)]) {
                    let Some(owner) = sharer(op.value) else { continue };
                    if op.role != Role::Use {
                        ranges[owner].0.push((inst.0 * 2 + 1, end));
                    } else if let (NextUse::NEVER, Some(last)) = (next_use, ranges[owner].0.last_mut()) {
                        last.1 = inst.0 * 2 + 1;
                    }
                }
            }
        }
        for range in ranges.values_mut() {
            range.0.sort_unstable();
            self.budget += BUDGET_PER_SEGMENT * range.0.len();
        }
    }

    fn join_phis(&mut self, context: Context<'_>, residency: &Residency, stores: &Stores) {
        let code = context.code;
        let mut copies = Vec::new();
        for &block in &code.flow.order {
            let inputs = code.phi_inputs(block).filter(|&(parameter, argument)| {
                self.owner_of[parameter].is_some()
                    && self.owner_of[argument].is_some()
                    && code.values[parameter].size == code.values[argument].size
                    && stores.fills_slot(context, residency, parameter)
            });
            copies.extend(inputs.map(|input| (code.flow.frequency[block], input)));
        }
        copies.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, (parameter, argument)) in copies {
            self.join(parameter, argument, |a, b, budget| {
                !a.0.is_empty() && !b.0.is_empty() && !a.may_overlap(b, budget)
            });
        }
    }

    fn join(&mut self, a: VirtualReg, b: VirtualReg, is_safe: impl Fn(&LiveRange, &LiveRange, &mut usize) -> bool) {
        let [a, b] = [a, b].map(|value| self.partition.find(self.owner_of[value].expect("the value is in memory")));
        if a != b && is_safe(&self.ranges[a], &self.ranges[b], &mut self.budget) {
            self.partition.merge_into(b, a);
            let range = std::mem::take(&mut self.ranges[b]);
            self.ranges[a].absorb(range, &mut self.budget);
        }
    }

    fn fit(mut self, context: Context<'_>) -> (Table<VirtualReg, Option<Slot>>, Table<Slot, u8>) {
        let mut leaders: Vec<Owner> = self.values.keys().filter(|&owner| self.partition.find(owner) == owner).collect();
        leaders.sort_by_key(|&owner| self.ranges[owner].0.first().map(|segment| segment.0));
        let (mut slot_of, mut sizes) = (Table::filled(self.owner_of.len(), None), Table::default());
        let mut shared: Vec<(Slot, LiveRange)> = Vec::new();
        // Where the search starts. It moves on after a failure, so that in time every slot is tried.
        let mut cursor = 0;
        for owner in leaders {
            let (value, range) = (self.values[owner], std::mem::take(&mut self.ranges[owner]));
            let size = context.code.values[value].size;
            if range.0.is_empty() {
                slot_of[value] = Some(sizes.push(size));
                continue;
            }
            let mut attempts = (0..shared.len().min(FIT_ATTEMPTS)).map(|step| (cursor + step) % shared.len());
            let fits = |&index: &usize| {
                sizes[shared[index].0] >= size && !shared[index].1.may_overlap(&range, &mut self.budget)
            };
            let index = attempts.find(fits).unwrap_or_else(|| {
                cursor += if shared.len() > FIT_ATTEMPTS { FIT_ATTEMPTS } else { 0 };
                shared.push((sizes.push(size), LiveRange::default()));
                shared.len() - 1
            });
            slot_of[value] = Some(shared[index].0);
            shared[index].1.absorb(range, &mut self.budget);
        }
        for owner in self.values.keys() {
            slot_of[self.values[owner]] = slot_of[self.values[self.partition.find(owner)]];
        }
        (slot_of, sizes)
    }
}
