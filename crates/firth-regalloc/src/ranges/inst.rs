//! The ranges that start and end at one instruction.
//!
//! They start in the order that the spiller's limits assume: values that live through the instruction, early and tied
//! definitions, dying uses, and late definitions.

use smallvec::SmallVec;

use super::{Cutter, Live, Place, Step, place_in};
use crate::coalesce::CopyKind;
use crate::code::{Definition, Op};
use crate::function::{Inst, Role, Tie, VirtualReg};
use crate::liveness::NextUse;
use crate::registers::{Register, RegisterSet};
use crate::spill::Access;

/// An operand, with what the earlier steps know about it.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    op: Op,
    /// Its index in [`Ranges::places`](super::Ranges::places).
    index: usize,
    access: Access,
    /// Where its value is before the instruction's transfers.
    source: Place,
    /// Whether its value has no register after the instruction.
    ends: bool,
}

impl Visit {
    fn is_free_use(&self) -> bool {
        self.op.role == Role::Use && self.access == Access::Register
    }
}

impl Cutter<'_> {
    /// Puts the operands of `inst` into `visits`.
    pub(super) fn visit(&self, inst: Inst, visits: &mut Vec<Visit>) {
        let (ops, residency) = (&self.context.code.ops, &self.spilling.residency);
        visits.clear();
        visits.extend(ops[inst].iter().zip(ops.span(inst)).map(|(&op, index)| Visit {
            op,
            index,
            access: residency.access[index],
            source: if op.role == Role::Use { place_in(&self.live[op.class.index()], op.value) } else { Place::Memory },
            ends: self.context.liveness.next_use[index] == NextUse::NEVER
                || residency.evicted[inst].iter().any(|resident| resident.value == op.value),
        }));
    }

    /// Brings the uses of `inst` to their places, and starts the ranges of its early and tied definitions.
    pub(super) fn prepare(&mut self, inst: Inst, visits: &[Visit]) {
        let code = self.context.code;
        let reserved = code.reserved(inst);
        let uses = || visits.iter().filter(|visit| visit.op.role == Role::Use);
        let evicted = self.spilling.residency.evicted[inst].iter().map(|resident| resident.value);
        // A last use stays where it is, unless the instruction names registers of its class and so might find it in the way.
        for value in uses().filter(|visit| visit.ends).map(|visit| visit.op.value).chain(evicted) {
            let is_read_in_place = visits.iter().any(|visit| visit.op.value == value && visit.is_free_use());
            if !is_read_in_place || !(code.classes[self.class_of(value)] & reserved.all()).is_empty() {
                self.end(value);
            }
        }
        if !reserved.all().is_empty() {
            (0..code.classes.len()).for_each(|class| self.clear_the_way(inst, class));
        }
        let free_uses = |ends: bool| visits.iter().filter(move |visit| visit.is_free_use() && visit.ends == ends);
        free_uses(false).for_each(|visit| self.fetch(visit, reserved.all()));
        for output in visits.iter().filter(|visit| visit.op.role != Role::Use && visit.op.fixed.is_none()) {
            self.start_early(output, visits, reserved.all());
        }
        free_uses(true).for_each(|visit| self.fetch(visit, reserved.before()));
        for (visit, register) in uses().filter_map(|visit| Some((visit, visit.op.fixed?))) {
            let place = self.pin(visit, register);
            self.shift(Step::Prepare, visit.op.value, place, visit.source, CopyKind::Constraint);
        }
        free_uses(true).for_each(|visit| self.end(visit.op.value));
    }

    /// Starts the ranges of the late definitions of `inst`, and moves the fixed ones on to ranges of their own.
    pub(super) fn define(&mut self, inst: Inst, visits: &[Visit]) {
        let (code, stores) = (self.context.code, &self.spilling.stores);
        let outputs = || visits.iter().filter(|visit| visit.op.role != Role::Use && visit.access != Access::Memory);
        let free_outputs = || outputs().filter(|visit| visit.op.fixed.is_none());
        let is_stored = |visit: &Visit| stores.at_definition[visit.op.value];
        for output in free_outputs().filter(|visit| visit.op.role == Role::Def && visit.access == Access::Register) {
            self.start_late(output, visits, code.reserved(inst).destroyed);
        }
        free_outputs().filter(|visit| visit.ends && !is_stored(visit)).for_each(|visit| self.end(visit.op.value));
        for (visit, register) in outputs().filter_map(|visit| Some((visit, visit.op.fixed?))) {
            let (value, pinned) = (visit.op.value, self.pin(visit, register));
            if code.values[value].definition == Definition::Terminator {
                self.start(value, RegisterSet::single(register), &[]);
            } else if !visit.ends || is_stored(visit) {
                let node = self.start(value, self.registers(&visit.op), &[]);
                self.shift(Step::Release, value, Place::Range(node), pinned, CopyKind::Constraint);
            }
        }
        for visit in outputs().filter(|visit| is_stored(visit)) {
            self.store(visit.op.value);
            if visit.ends {
                self.end(visit.op.value);
            }
        }
    }

    fn registers(&self, op: &Op) -> RegisterSet {
        self.context.registers(self.block, op.class.index())
    }

    fn end(&mut self, value: VirtualReg) {
        let live = &mut self.live[self.context.code.values[value].class.index()];
        if let Some(index) = live.iter().position(|live| live.value == value) {
            live.swap_remove(index);
        }
    }

    fn pin(&mut self, visit: &Visit, register: Register) -> Place {
        let place = Place::Range(self.problems[visit.op.class.index()].pinned_node(register));
        self.ranges.places[visit.index] = place;
        place
    }

    /// Finds the range of a free use. If none is live, one starts outside `closed`.
    fn fetch(&mut self, Visit { op, index, source, .. }: &Visit, closed: RegisterSet) {
        let mut place = place_in(&self.live[op.class.index()], op.value);
        if place == Place::Memory {
            place = Place::Range(self.start(op.value, self.registers(op) - closed, &[]));
            self.shift(Step::Prepare, op.value, place, *source, CopyKind::Permutation);
        }
        self.ranges.places[*index] = place;
    }

    /// Starts the range of `output` outside `closed`, if it must have its register before the instruction runs.
    fn start_early(&mut self, output: &Visit, visits: &[Visit], closed: RegisterSet) {
        let operand = |index: u8| &visits[usize::from(index)];
        let (input, other) = match output.access {
            Access::Tied(input) => (Some(operand(input)), None),
            Access::TiedEither(input, other) => (Some(operand(input)), Some(operand(other))),
            Access::Register if output.op.role == Role::EarlyDef => (None, None),
            _ => return,
        };
        // The definition may overwrite a last use of the very value that it starts as.
        let same = input.filter(|input| output.op.role == Role::Def && input.ends);
        let except: SmallVec<[_; 2]> = same.into_iter().chain(other).map(|visit| visit.op.value).collect();
        let place = Place::Range(self.start(output.op.value, self.registers(&output.op) - closed, &except));
        self.ranges.places[output.index] = place;
        if let Some(input) = input {
            self.ranges.places[input.index] = place;
            self.shift(Step::Prepare, input.op.value, place, input.source, CopyKind::TwoAddress);
        }
    }

    fn start_late(&mut self, output: &Visit, visits: &[Visit], closed: RegisterSet) {
        let node = self.start(output.op.value, self.registers(&output.op) - closed, &[]);
        self.ranges.places[output.index] = Place::Range(node);
        if let Tie::Prefer(first, second) = output.op.tie
            && let Some(input) = [first, second].map(|index| visits[usize::from(index)]).iter().find(|input| input.ends)
            && let Place::Range(old) = self.ranges.places[input.index]
        {
            self.problems[output.op.class.index()].add_hint(node, old);
        }
    }

    /// Cuts each range that lives through `inst` and might have one of the registers that it reserves.
    fn clear_the_way(&mut self, inst: Inst, class: usize) {
        let (code, problem) = (self.context.code, &self.problems[class]);
        let reserved = code.reserved(inst);
        let is_in_the_way = |live: &mut Live| !(problem.allowed(live.node) & reserved.all()).is_empty();
        let cut: SmallVec<[Live; 16]> = self.live[class].extract_if(.., is_in_the_way).collect();
        for Live { value, node } in cut {
            // A value may stay in a register that the instruction only reads it from.
            let own = code.ops[inst].iter().filter(|op| op.value == value).filter_map(|op| op.fixed).collect();
            let allowed = self.context.registers(self.block, class) - (reserved.read - own) - reserved.destroyed;
            let new = Place::Range(self.start(value, allowed, &[]));
            self.shift(Step::Prepare, value, new, Place::Range(node), CopyKind::Permutation);
        }
    }
}
