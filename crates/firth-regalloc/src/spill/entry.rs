//! Chooses the values that are in registers at the start of a block.
//!
//! Whatever a join expects and a predecessor lacks is reloaded on that edge. So the choice follows the hot
//! predecessors, and the cold ones pay: this is what splits live ranges around cold calls.

use firth_table::Table;

use super::demand::{Demand, score_of};
use super::loops::LoopPlans;
use super::{Context, Residency, Resident, find_resident};
use crate::code::{Loop, PerClass};
use crate::function::{Block, VirtualReg};
use crate::registers::Register;

/// How a value arrives over a join's forward edges.
#[derive(Clone, Copy, Default)]
struct Arrival {
    /// The share of runs in which it is in a register.
    in_register: f32,
    /// The share of runs in which it is nowhere else.
    dirty: f32,
    is_ever_dirty: bool,
    is_seen: bool,
}

pub(super) struct EntryChooser<'a> {
    context: Context<'a>,
    plans: &'a LoopPlans,
    demand: &'a Demand,
    /// It is empty until the first join.
    arrivals: Table<VirtualReg, Arrival>,
    /// The values with an entry in `arrivals`.
    arrived: Vec<VirtualReg>,
    /// The values that are worth a register, each with what it gains from one.
    gains: Vec<(VirtualReg, f32)>,
}

impl<'a> EntryChooser<'a> {
    pub fn new(context: Context<'a>, plans: &'a LoopPlans, demand: &'a Demand) -> Self {
        EntryChooser { context, plans, demand, arrivals: Table::new(), arrived: Vec::new(), gains: Vec::new() }
    }

    /// Fills in the entry of `block`, whose forward predecessors have their exits.
    pub fn choose(&mut self, block: Block, residency: &mut Residency) {
        let Context { code, liveness, .. } = self.context;
        match code.flow.predecessors[block] {
            [] => return,
            [from] => {
                let live = residency.exit[from].iter().filter(|resident| liveness.is_live_in(block, resident.value));
                return residency.entry.set(block, live.copied());
            }
            _ => self.gather_arrivals(block, residency),
        }
        let headed = code.flow.loop_headed_by(block);
        match headed {
            Some(current) => self.weigh_for_loop(current),
            None => self.weigh_for_join(block),
        }
        // A side entry may bring a value that was never stored round to the header.
        let is_settled = headed.is_none_or(|current| code.flow.loops[current].is_reducible);
        let mut room = code.classes.map(|class| (class & self.context.supply.registers(block)).len());
        self.gains.sort_by(|a, b| b.1.total_cmp(&a.1));
        let residents = self.gains.drain(..).filter_map(|(value, _)| {
            let info = &code.values[value];
            let room = &mut room[info.class.index()];
            *room = room.checked_sub(1)?;
            let is_stored = is_settled && !self.arrivals[value].is_ever_dirty && !info.is_parameter_of(block);
            Some(Resident { value, is_clean: is_stored || !info.needs_store() })
        });
        residency.entry.set(block, residents);
        residency.entry[block].sort_unstable_by_key(|resident| resident.value);
        self.arrived.drain(..).for_each(|value| self.arrivals[value] = Arrival::default());
    }

    fn gather_arrivals(&mut self, block: Block, residency: &Residency) {
        let code = self.context.code;
        self.arrivals.grow(code.values.len(), Arrival::default());
        self.arrived.reserve(Register::LIMIT);
        self.gains.reserve(Register::LIMIT);
        let predecessors = code.flow.forward_predecessors(block);
        let total: f32 = predecessors.iter().map(|&from| code.flow.frequency[from]).sum();
        for &from in predecessors {
            let (share, exit) = (code.flow.frequency[from] / total, &residency.exit[from]);
            for resident in exit {
                self.arrive(resident.value, share, resident.is_clean);
            }
            for (parameter, argument) in code.phi_inputs(from) {
                let info = &code.values[argument];
                if let Some(index) = find_resident(exit, argument) {
                    let shares_slot = self.plans.variable[argument] == self.plans.variable[parameter];
                    self.arrive(parameter, share, exit[index].is_clean && shares_slot);
                } else if !info.needs_store() || self.plans.variable[argument] != self.plans.variable[parameter] {
                    // It has to pass through a register on its way to the parameter's slot.
                    self.arrive(parameter, share, info.is_undefined());
                }
            }
        }
    }

    fn arrive(&mut self, value: VirtualReg, share: f32, is_clean: bool) {
        let arrival = &mut self.arrivals[value];
        if !std::mem::replace(&mut arrival.is_seen, true) {
            self.arrived.push(value);
        }
        arrival.in_register += share;
        if !is_clean {
            arrival.dirty += share;
            arrival.is_ever_dirty = true;
        }
    }

    fn weigh_for_loop(&mut self, current: Loop) {
        let code = self.context.code;
        let info = &code.flow.loops[current];
        let (plans, arrivals) = (self.plans, &self.arrivals);
        let mut spare = PerClass::<usize>::default();
        for kept in &plans.kept[current] {
            let is_worth_loading = kept.usage >= info.entry_frequency * 0.9;
            if is_worth_loading || arrivals[kept.value].in_register >= 0.5 {
                self.gains.push((kept.value, kept.score));
            } else {
                spare[code.values[kept.value].class.index()] += 1;
            }
        }
        // The plan has room for some values that the loop hardly uses. Any that arrive in registers may as well have it.
        let may_stay = |&&value: &&VirtualReg| {
            spare[code.values[value].class.index()] > 0
                && arrivals[value].in_register >= 0.5
                && self.context.liveness.is_live_in(info.header, value)
                && plans.kept[current].iter().all(|kept| kept.value != value)
        };
        let mut idle: Vec<VirtualReg> = self.arrived.iter().filter(may_stay).copied().collect();
        let usage = |value| plans.total_usage[plans.variable[value]];
        idle.sort_by(|&a, &b| usage(b).total_cmp(&usage(a)));
        for value in idle {
            let spare = &mut spare[code.values[value].class.index()];
            self.gains.extend((*spare > 0).then_some((value, 0.0)));
            *spare = spare.saturating_sub(1);
        }
    }

    fn weigh_for_join(&mut self, block: Block) {
        for &value in self.arrived.iter().filter(|&&value| self.context.liveness.is_live_in(block, value)) {
            let Arrival { in_register, dirty, .. } = self.arrivals[value];
            let score = score_of(&self.demand.entry[block], value);
            // A register saves the reload at the next use, and costs one on the edges that lack the value.
            let mut gain = score - (1.0 - in_register);
            if self.context.code.values[value].is_parameter_of(block) {
                // It also saves a phi the stores of its arguments, but the phi needs its own if it is evicted.
                gain += dirty - (1.0 - score);
            }
            if gain > -1e-4 {
                self.gains.push((value, gain));
            }
        }
    }
}
