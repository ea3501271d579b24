//! How much each value is wanted in a register at the borders of each block.
//!
//! A value's *score* is the chance that it is used before it is evicted, discounted by the distance to that use. On a
//! straight line, ranking by score is Belady's rule. At a branch the successors' scores are averaged by probability,
//! where the least distance would make a value of every rare opcode look urgent.
//!
//! A loop's header wants exactly what its plan keeps, so one backward pass suffices. Only the best few scores are
//! passed on, which keeps that pass linear; all other values score nothing.

use firth_table::{Lists, Table};

use super::Context;
use super::loops::LoopPlans;
use crate::function::{Block, VirtualReg};
use crate::liveness::NextUse;
use crate::registers::Class;

/// A score falls by a factor of e over this many instructions.
const HORIZON: f32 = 64.0;
/// What remains of the score of a value for which a block probably has no room.
const CROWDED_OUT: f32 = 0.1;
/// The distance that stands for no score at all.
pub(super) const FAR: u32 = 600;

pub(super) type Scores = Lists<Block, (VirtualReg, f32)>;

pub(super) struct Demand {
    pub entry: Scores,
    pub exit: Scores,
}

pub(super) fn score_of(scores: &[(VirtualReg, f32)], value: VirtualReg) -> f32 {
    scores.iter().find(|entry| entry.0 == value).map_or(0.0, |entry| entry.1)
}

/// The distance at which a certain use would have this score.
pub(super) fn distance(score: f32) -> u32 {
    if score == 0.0 { FAR } else { ((-score.ln() * HORIZON) as u32).min(FAR) }
}

fn discount(distance: u32) -> f32 {
    (-(distance as f32) / HORIZON).exp()
}

impl Demand {
    pub fn new(context: Context<'_>, plans: &LoopPlans) -> Self {
        let (code, flow) = (context.code, &context.code.flow);
        let scores = || Lists::with_capacity(code.block_count(), 4 * (code.block_count() - 1));
        let mut demand = Demand { entry: scores(), exit: scores() };
        if code.block_count() == 1 {
            return demand;
        }
        for current in flow.loops.keys() {
            demand
                .entry
                .set(flow.loops[current].header, plans.kept[current].iter().map(|kept| (kept.value, kept.score)));
        }
        let mut sums = Sums { score: Table::filled(code.values.len(), 0.0), values: Vec::with_capacity(32) };
        let mut ranked = Vec::with_capacity(32);
        for &block in flow.order.iter().rev() {
            demand.sum_successors(context, block, &mut sums);
            if flow.loop_headed_by(block).is_none() {
                rank_live_in(context, block, &sums, &mut ranked);
                demand.entry.set(block, ranked.drain(..));
            }
            demand.exit.set(block, sums.values.drain(..).map(|value| (value, std::mem::take(&mut sums.score[value]))));
        }
        demand
    }

    fn sum_successors(&self, context: Context<'_>, block: Block, sums: &mut Sums) {
        let (code, flow) = (context.code, &context.code.flow);
        let total: f32 = flow.successors[block].iter().map(|&successor| flow.frequency[successor]).sum();
        for &successor in &flow.successors[block] {
            for &(value, score) in &self.entry[successor] {
                sums.add(code.source_of(block, value), score * flow.frequency[successor] / total);
            }
        }
    }
}

/// The scores at the end of one block.
struct Sums {
    score: Table<VirtualReg, f32>,
    values: Vec<VirtualReg>,
}

impl Sums {
    fn add(&mut self, value: VirtualReg, score: f32) {
        if self.score[value] == 0.0 && score > 0.0 {
            self.values.push(value);
        }
        self.score[value] = (self.score[value] + score).min(1.0);
    }
}

/// Scores the values that are live into `block`, from their uses there and from `exit`.
fn rank_live_in(context: Context<'_>, block: Block, exit: &Sums, ranked: &mut Vec<(VirtualReg, f32)>) {
    let Context { code, liveness, supply } = context;
    let passing = discount(code.insts(block).len() as u32);
    for entry in &liveness.live_in[block] {
        let score = match entry.first_use {
            NextUse::LATER_BLOCK => exit.score[entry.value] * passing,
            NextUse(position) => discount(position),
        };
        if score > 1e-4 {
            ranked.push((entry.value, score));
        }
    }
    let pressure = &liveness.pressure[block];
    let capacity: [usize; Class::LIMIT] = std::array::from_fn(|class| context.registers(block, class).len());
    if pressure.peak.iter().zip(capacity).all(|(&peak, capacity)| peak as usize <= capacity) {
        return;
    }
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut room = capacity.map(|capacity| capacity + capacity / 2);
    let mut survivors = code.classes.map(|class| (class & supply.registers(block) & supply.callee_saved).len());
    let take = |count: &mut usize| std::mem::replace(count, count.saturating_sub(1)) > 0;
    ranked.retain_mut(|(value, score)| {
        let class = code.values[*value].class.index();
        let meets_call =
            pressure.first_call.is_some_and(|call| liveness.first_use(block, *value) > Some(NextUse(call)));
        if meets_call && !take(&mut survivors[class]) {
            *score *= CROWDED_OUT;
        }
        take(&mut room[class])
    });
}
