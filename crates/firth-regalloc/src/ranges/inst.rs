//! The ranges that start and end at one instruction.
//!
//! They start in the order that the spiller's limits assume: values that live through the instruction, early and tied
//! definitions, dying uses, and late definitions.

use smallvec::SmallVec;

use super::{Cutter, Place, Step};
use crate::coalesce::{CopyKind, Node};
use crate::code::{Definition, Op};
use crate::function::{Inst, Role, Tie, VirtualReg};
use crate::liveness::NextUse;
use crate::registers::{Class, Register, RegisterSet};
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

fn fixed(visits: &[Visit]) -> impl Iterator<Item = (&Visit, Register)> {
    visits.iter().filter_map(|visit| Some((visit, visit.op.fixed?)))
}

impl Cutter<'_> {
    /// Puts the operands of `inst` into `visits`.
    pub(super) fn visit(&self, inst: Inst, visits: &mut Vec<Visit>) {
        let (ops, residency) = (&self.context.code.ops, &self.spilling.residency);
        let (evicted, span) = (&residency.evicted[inst], ops.span(inst));
        let known = residency.access[span.clone()].iter().zip(&self.context.liveness.next_use[span.clone()]);
        visits.clear();
        visits.extend(ops[inst].iter().zip(span).zip(known).map(|((&op, index), (&access, &next_use))| Visit {
            op,
            index,
            access,
            source: if op.role == Role::Use { self.place_of(op.class, op.value) } else { Place::Memory },
            ends: next_use == NextUse::NEVER || evicted.iter().any(|resident| resident.value == op.value),
        }));
    }

    /// Brings the uses of `inst` to their places, and starts the ranges of its early and tied definitions.
    pub(super) fn prepare(&mut self, inst: Inst, visits: &[Visit]) {
        let (code, spilling) = (self.context.code, self.spilling);
        let reserved = code.reserved(inst);
        // A last use stays where it is, unless the instruction names registers of its class and so might find it in the way.
        let mut end_early = |class: Class, value| {
            let is_read_in_place = || visits.iter().any(|visit| visit.op.value == value && visit.is_free_use());
            if !(code.classes[class.index()] & reserved.all()).is_empty() || !is_read_in_place() {
                self.end(class, value);
            }
        };
        for visit in visits.iter().filter(|visit| visit.op.role == Role::Use && visit.ends) {
            end_early(visit.op.class, visit.op.value);
        }
        for resident in &spilling.residency.evicted[inst] {
            end_early(code.values[resident.value].class, resident.value);
        }
        if !reserved.all().is_empty() {
            Class::ALL.into_iter().for_each(|class| self.clear_the_way(inst, class));
        }
        let free_uses = |ends: bool| visits.iter().filter(move |visit| visit.is_free_use() && visit.ends == ends);
        free_uses(false).for_each(|visit| self.fetch(visit, reserved.all()));
        for output in visits.iter().filter(|visit| visit.op.role != Role::Use && visit.op.fixed.is_none()) {
            self.start_early(output, visits, reserved.all());
        }
        free_uses(true).for_each(|visit| self.fetch(visit, reserved.before()));
        if !reserved.read.is_empty() {
            for (visit, register) in fixed(visits).filter(|(visit, _)| visit.op.role == Role::Use) {
                let place = self.pin(visit, register);
                self.shift(Step::Prepare, visit.op.value, place, visit.source, CopyKind::Constraint);
            }
        }
        free_uses(true).for_each(|visit| self.end(visit.op.class, visit.op.value));
    }

    /// Starts the ranges of the late definitions of `inst`, and moves the fixed ones on to ranges of their own.
    pub(super) fn define(&mut self, inst: Inst, visits: &[Visit]) {
        let (code, stores) = (self.context.code, &self.spilling.stores);
        let outputs = visits.iter().filter(|visit| visit.op.role != Role::Use && visit.access != Access::Memory);
        let is_stored = |visit: &Visit| stores.at_definition[visit.op.value];
        let mut is_done = true;
        for output in outputs.clone() {
            if output.op.fixed.is_none() && output.op.role == Role::Def && output.access == Access::Register {
                self.start_late(output, visits, code.reserved(inst).destroyed);
            }
            is_done &= output.op.fixed.is_none() && !output.ends && !is_stored(output);
        }
        if is_done {
            return;
        }
        for visit in outputs.clone().filter(|visit| visit.op.fixed.is_none() && visit.ends && !is_stored(visit)) {
            self.end(visit.op.class, visit.op.value);
        }
        for (visit, register) in fixed(visits).filter(|(visit, _)| visit.op.role != Role::Use) {
            let (value, pinned) = (visit.op.value, self.pin(visit, register));
            if code.values[value].definition == Definition::Terminator {
                self.start(value, RegisterSet::single(register), &[]);
            } else if !visit.ends || is_stored(visit) {
                let node = self.start(value, self.registers(&visit.op), &[]);
                self.shift(Step::Release, value, Place::Range(node), pinned, CopyKind::Constraint);
            }
        }
        for visit in outputs.filter(|visit| is_stored(visit)) {
            self.store(visit.op.value);
            if visit.ends {
                self.end(visit.op.class, visit.op.value);
            }
        }
    }

    fn registers(&self, op: &Op) -> RegisterSet {
        self.context.registers(self.block, op.class.index())
    }

    #[inline]
    fn end(&mut self, class: Class, value: VirtualReg) {
        if let Some(index) = self.live.find(class, value) {
            self.live.swap_remove(class, index);
        }
    }

    fn pin(&mut self, visit: &Visit, register: Register) -> Place {
        let place = Place::Range(self.problems[visit.op.class.index()].pinned_node(register));
        self.ranges.places[visit.index] = place;
        place
    }

    /// Finds the range of a free use. If none is live, one starts outside `closed`.
    #[inline]
    fn fetch(&mut self, Visit { op, index, source, .. }: &Visit, closed: RegisterSet) {
        let mut place = self.place_of(op.class, op.value);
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
        let except = [same, other].map(|visit| visit.unwrap_or(output).op.value);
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
    fn clear_the_way(&mut self, inst: Inst, class: Class) {
        let (code, problem) = (self.context.code, &self.problems[class.index()]);
        let (reserved, mut cut) = (code.reserved(inst), SmallVec::<[(VirtualReg, Node); 16]>::new());
        self.live.retain_from(class, 0, |value, node| {
            let is_clear = (problem.allowed(node) & reserved.all()).is_empty();
            if !is_clear {
                cut.push((value, node));
            }
            is_clear
        });
        for (value, node) in cut {
            // A value may stay in a register that the instruction only reads it from.
            let own = code.ops[inst].iter().filter(|op| op.value == value).filter_map(|op| op.fixed).collect();
            let allowed =
                self.context.registers(self.block, class.index()) - (reserved.read - own) - reserved.destroyed;
            let new = Place::Range(self.start(value, allowed, &[]));
            self.shift(Step::Prepare, value, new, Place::Range(node), CopyKind::Permutation);
        }
    }
}
