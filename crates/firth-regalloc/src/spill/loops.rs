//! Chooses the values that each loop carries in registers across its back edges.
//!
//! Keeping a value saves a reload whenever the loop uses it, and costs one whenever a call or a peak of pressure has
//! pushed it out. So the values that are live at the header are ranked by how often the loop uses them, and the least
//! used is dropped as long as it would be evicted more often than it is used. In an interpreter this leaves the program
//! counter and the stack pointer in callee-saved registers, whatever the rare opcodes need.
//!
//! Inner loops are planned first, and count in the loop around them as one event for each time that they are entered.

use firth_table::{Lists, Partition, Table};

use super::Context;
use crate::code::{Code, Loop};
use crate::function::{Block, Origin, Role, VirtualReg};
use crate::registers::Class;

/// What each further use in a block adds, since one reload may serve them all.
const REPEATED_USE: f32 = 0.25;
/// What a use counts if it can read memory itself.
const FOLDABLE_USE: f32 = 0.8;
/// Where uses and evictions balance, dropping wins: a reload at a use can fold, and one on the back edge cannot.
const EVICTION: f32 = 1.1;

/// A value that a loop keeps in a register.
#[derive(Clone, Copy, Debug)]
pub(super) struct Kept {
    pub value: VirtualReg,
    /// How often the loop uses it.
    pub usage: f32,
    /// How much it is wanted at the header, on the scale of [`super::demand`].
    pub score: f32,
}

pub(super) struct LoopPlans {
    pub kept: Lists<Loop, Kept>,
    /// For each value, one that stands for its variable: the values that phis connect within one loop.
    pub variable: Table<VirtualReg, VirtualReg>,
    /// How often the whole function uses each variable. It is empty if there is no loop.
    pub total_usage: Table<VirtualReg, f32>,
}

/// What the loop being planned does with a variable.
#[derive(Clone, Copy, Default)]
struct Tally {
    owner: Option<Loop>,
    last_block: Option<Block>,
    usage: f32,
    /// How often inner loops push it out.
    evictions: f32,
}

struct Planner<'a> {
    context: Context<'a>,
    plans: LoopPlans,
    tallies: Table<VirtualReg, Tally>,
}

impl LoopPlans {
    pub fn new(context: Context<'_>) -> Self {
        let (code, flow) = (context.code, &context.code.flow);
        let mut plans = LoopPlans {
            kept: Lists::new(flow.loops.len()),
            variable: find_variables(code),
            total_usage: Table::default(),
        };
        if flow.loops.is_empty() {
            return plans;
        }
        plans.total_usage = Table::filled(code.values.len(), 0.0);
        for &block in &flow.order {
            for op in code.ops_in(block).iter().filter(|op| code.wants_register(op)) {
                plans.total_usage[plans.variable[op.value]] += flow.frequency[block];
            }
        }
        let count = flow.loops.len();
        let blocks = Lists::grouped(count, flow.order.iter().filter_map(|&block| Some((flow.loop_of[block]?, block))));
        let children: Vec<_> = flow.loops.keys().filter_map(|inner| Some((flow.loops[inner].parent?, inner))).collect();
        let children = Lists::grouped(count, children.iter().copied());
        let tallies = Table::filled(code.values.len(), Tally::default());
        let classes = (0..Class::LIMIT).filter(|&class| code.value_counts[class] > 0);
        let mut planner = Planner { context, plans, tallies };
        for current in flow.loops.keys() {
            blocks[current].iter().for_each(|&block| planner.count_block(current, block));
            children[current].iter().for_each(|&inner| planner.count_inner_loop(current, inner));
            let kept: Vec<Kept> =
                classes.clone().flat_map(|class| planner.choose(current, &blocks[current], class)).collect();
            planner.plans.kept.set(current, kept);
        }
        planner.plans
    }

    /// Takes `value` out of the plan of `current`, and tells whether it was in it.
    pub fn drop(&mut self, current: Loop, value: VirtualReg) -> bool {
        let rest: Vec<Kept> = self.kept[current].iter().copied().filter(|kept| kept.value != value).collect();
        let was_kept = rest.len() < self.kept[current].len();
        self.kept.set(current, rest);
        was_kept
    }
}

fn find_variables(code: &Code) -> Table<VirtualReg, VirtualReg> {
    let mut variables = Partition::new(code.values.len());
    let loop_of = |value| code.flow.loop_of[code.values[value].block];
    for &block in &code.flow.order {
        for (parameter, argument) in code.phi_inputs(block) {
            if code.values[argument].needs_store() && loop_of(argument) == loop_of(parameter) {
                variables.merge_into(argument, parameter);
            }
        }
    }
    variables.into_leaders()
}

impl Planner<'_> {
    fn tally(&mut self, current: Loop, value: VirtualReg) -> &mut Tally {
        let tally = &mut self.tallies[self.plans.variable[value]];
        if tally.owner != Some(current) {
            *tally = Tally { owner: Some(current), ..Tally::default() };
        }
        tally
    }

    fn count_block(&mut self, current: Loop, block: Block) {
        let code = self.context.code;
        let frequency = code.flow.frequency[block];
        let count_use = |planner: &mut Self, value, weight: f32| {
            let tally = planner.tally(current, value);
            let is_repeated = tally.last_block.replace(block) == Some(block);
            tally.usage += frequency * weight * if is_repeated { REPEATED_USE } else { 1.0 };
        };
        for op in code.ops_in(block) {
            if op.role != Role::Use {
                // A variable in memory needs a store for each assignment.
                self.tally(current, op.value).usage += frequency;
            } else if code.wants_register(op) {
                count_use(self, op.value, if op.accepts_stack { FOLDABLE_USE } else { 1.0 });
            }
        }
        for (parameter, argument) in code.phi_inputs(block) {
            if self.plans.variable[parameter] != self.plans.variable[argument] {
                count_use(self, parameter, 1.0);
                if !code.values[argument].is_free() {
                    count_use(self, argument, 1.0);
                }
            }
        }
    }

    fn count_inner_loop(&mut self, current: Loop, inner: Loop) {
        let info = &self.context.code.flow.loops[inner];
        for entry in &self.context.liveness.live_in[info.header] {
            let usage = self.plans.kept[inner].iter().find(|kept| kept.value == entry.value).map(|kept| kept.usage);
            let tally = self.tally(current, entry.value);
            match usage {
                Some(usage) => tally.usage += usage.min(info.entry_frequency),
                None => tally.evictions += info.entry_frequency,
            }
        }
    }

    fn choose(&mut self, current: Loop, blocks: &[Block], class: usize) -> Vec<Kept> {
        let Context { code, liveness, .. } = self.context;
        let info = &code.flow.loops[current];
        let live = liveness.live_in[info.header].iter().map(|entry| entry.value);
        let mut candidates: Vec<(VirtualReg, Tally, (f32, f32))> = Vec::new();
        for value in live.filter(|&value| code.values[value].class.index() == class) {
            let tally = *self.tally(current, value);
            let reload = if code.values[value].origin == Origin::Constant { 0.5 } else { 1.0 };
            let worth =
                ((tally.usage - tally.evictions) * reload, self.plans.total_usage[self.plans.variable[value]] * reload);
            candidates.push((value, tally, worth));
        }
        if candidates.is_empty() {
            return Vec::new();
        }
        candidates.sort_by(|(.., a), (.., b)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let capacity = self.context.registers(info.header, class).len();
        let shortages = self.shortages(current, blocks, class, candidates.len());
        let (mut kept, mut dropped) = (Vec::new(), 0);
        for (index, &(value, tally, (_, total_usage))) in candidates.iter().enumerate() {
            // Dropping a value also costs its reload after the loop.
            let is_loss = (shortages[dropped] + tally.evictions) * EVICTION > tally.usage + info.entry_frequency * 0.5;
            if is_loss || candidates.len() - index > capacity {
                dropped += 1;
                continue;
            }
            let score = if tally.usage >= info.entry_frequency {
                0.6 + 0.35 * (tally.usage / code.flow.frequency[info.header]).min(1.0)
            } else {
                0.1 + 0.4 * (total_usage / info.entry_frequency).min(1.0)
            };
            kept.push(Kept { value, usage: tally.usage, score });
        }
        kept
    }

    /// For each `n` below `count`: how often the loop runs into a stretch that is short of more than `n` registers.
    fn shortages(&self, current: Loop, blocks: &[Block], class: usize, count: usize) -> Vec<f32> {
        let flow = &self.context.code.flow;
        let excess = |block: Block| {
            let peak = self.context.liveness.pressure[block].peak[class] as usize;
            peak.saturating_sub(self.context.registers(block, class).len()).min(count)
        };
        let mut steps = vec![0.0f64; count + 1];
        for &block in blocks {
            let is_header = block == flow.loops[current].header;
            for &from in &flow.predecessors[block] {
                let before = if is_header || flow.loop_of[from] != Some(current) { 0 } else { excess(from) };
                if before < excess(block) {
                    steps[before] += f64::from(flow.edge_frequency(from, block));
                    steps[excess(block)] -= f64::from(flow.edge_frequency(from, block));
                }
            }
        }
        let running_sum = |sum: &mut f64, step: &f64| {
            *sum += step;
            Some(*sum as f32)
        };
        steps.iter().scan(0.0, running_sum).collect()
    }
}
