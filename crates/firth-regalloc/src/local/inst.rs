//! Finds the locations of one instruction's operands: the fixed ones first, then the other uses, then the definitions.

use super::Allocator;
use crate::allocation::Location;
use crate::code::Op;
use crate::function::{Inst, Origin, Role, Tie, VirtualReg};
use crate::registers::{Register, RegisterSet};

/// The use that a definition starts as a copy of.
fn tied_input(op: &Op) -> Option<usize> {
    match op.tie {
        Tie::To(input) | Tie::Either(input, _) if op.fixed.is_none() => Some(input.into()),
        _ => None,
    }
}

impl Allocator<'_> {
    /// Records the locations, and adds the edits that bring the uses there.
    pub(super) fn prepare(&mut self, inst: Inst) -> Option<()> {
        let (ops, reserved) = (&self.code.ops[inst], self.code.reserved(inst));
        if !reserved.all().is_empty() {
            self.fill_fixed_registers(inst);
        }
        let start = |op: &Op| op.fixed.map_or(Location::Home(op.value), Location::Register);
        self.locations.set(inst, ops.iter().map(start));
        let free = || ops.iter().enumerate().filter(|(_, op)| op.fixed.is_none());
        let has_ties = ops.iter().any(|op| op.tie != Tie::None);
        let (mut read, mut defined, mut may_fold) = (RegisterSet::EMPTY, RegisterSet::EMPTY, !has_ties);
        for (index, op) in free().filter(|(_, op)| op.role == Role::Use) {
            if has_ties && ops.iter().any(|output| tied_input(output) == Some(index)) {
                continue;
            }
            self.locations[inst][index] =
                if op.accepts_stack && self.is_in_memory(op.value) && std::mem::take(&mut may_fold) {
                    self.location(op.value)
                } else {
                    let register = self.fetch(op, read | reserved.before())?;
                    read.insert(register);
                    Location::Register(register)
                };
        }
        let is_early = |op: &Op| op.role == Role::EarlyDef || tied_input(op).is_some();
        let outputs = |early| free().filter(move |(_, op)| op.role != Role::Use && is_early(op) == early);
        for (index, op) in outputs(true) {
            let input = tied_input(op);
            let register =
                self.start_early(inst, op, input.map(|input| ops[input].value), read | defined | reserved.all())?;
            input
                .into_iter()
                .chain([index])
                .for_each(|index| self.locations[inst][index] = Location::Register(register));
            defined.insert(register);
        }
        for (index, op) in outputs(false) {
            let register = self.start_late(inst, op, defined | reserved.destroyed)?;
            self.locations[inst][index] = Location::Register(register);
            defined.insert(register);
        }
        Some(())
    }

    /// Notes what the instruction has done.
    pub(super) fn complete(&mut self, inst: Inst) {
        let (code, destroyed) = (self.code, self.code.reserved(inst).destroyed);
        for op in code.ops[inst].iter().filter(|op| op.role == Role::Use) {
            if self.dies(op.value, inst) {
                self.register_of[op.value].into_iter().for_each(|register| self.vacate(register));
                self.slots.release(code, op.value);
            }
        }
        self.written |= destroyed;
        (self.occupied & destroyed).iter().for_each(|register| self.vacate(register));
        for (index, op) in code.ops[inst].iter().enumerate().filter(|(_, op)| op.role != Role::Use) {
            let Location::Register(register) = self.locations[inst][index] else { continue };
            if self.occupied.contains(register) {
                self.vacate(register);
            }
            self.written.insert(register);
            self.define(register, op.value);
        }
    }

    fn dies(&self, value: VirtualReg, inst: Inst) -> bool {
        let life = &self.lives[value];
        life.last_use == Some(inst) && !life.is_global
    }

    fn is_in_memory(&self, value: VirtualReg) -> bool {
        self.register_of[value].is_none()
            && (self.slots.of(value).is_some() || self.code.values[value].origin == Origin::Memory)
    }

    /// Saves what is still wanted of the registers that the instruction names, and gives the fixed uses theirs.
    fn fill_fixed_registers(&mut self, inst: Inst) {
        let (ops, reserved) = (&self.code.ops[inst], self.code.reserved(inst));
        for register in (self.occupied & reserved.all()).iter() {
            let value = self.holders[register.index()];
            let is_displaced =
                reserved.before().contains(register) && ops.iter().any(|op| op.value == value && op.fixed.is_none());
            if is_displaced || !self.dies(value, inst) {
                self.save(register);
            }
        }
        self.moves.clear();
        for (op, register) in ops.iter().filter(|op| op.role == Role::Use).filter_map(|op| Some((op, op.fixed?))) {
            self.plan_move(Location::Register(register), self.code.values[op.value].size, op.value);
        }
        self.sequencer.sequence(&self.moves);
        (self.occupied & reserved.before()).iter().for_each(|register| self.vacate(register));
    }

    /// The register of a use. If it has none, it is loaded into one outside `closed`.
    fn fetch(&mut self, op: &Op, closed: RegisterSet) -> Option<Register> {
        self.register_of[op.value].or_else(|| {
            let register = self.make_room(op, closed, None)?;
            self.load(register, op.value);
            self.occupy(register, op.value);
            Some(register)
        })
    }

    /// A register outside `closed` for a definition that has it before the instruction runs, with its `input` in it.
    fn start_early(&mut self, inst: Inst, op: &Op, input: Option<VirtualReg>, closed: RegisterSet) -> Option<Register> {
        let is_spare = |&input: &VirtualReg| self.dies(input, inst) || self.is_safe(input);
        let own = input.filter(is_spare).and_then(|input| self.register_of[input]);
        own.filter(|&register| !closed.contains(register)).or_else(|| {
            let register = self.make_room(op, closed, self.lives[op.value].hint)?;
            input.into_iter().for_each(|input| self.load(register, input));
            Some(register)
        })
    }

    /// A register outside `closed` for a definition that may overwrite a use.
    fn start_late(&mut self, inst: Inst, op: &Op, closed: RegisterSet) -> Option<Register> {
        let (open, locations) = (self.code.classes[op.class.index()] - closed, &self.locations[inst]);
        let dying = |index: usize| match (locations[index], &self.code.ops[inst][index]) {
            (Location::Register(register), input) if input.role == Role::Use && self.dies(input.value, inst) => {
                open.contains(register).then_some(register)
            }
            _ => None,
        };
        let tied =
            if let Tie::Prefer(first, second) = op.tie { dying(first.into()).or(dying(second.into())) } else { None };
        let hint = self.lives[op.value].hint.filter(|&hint| (open - self.occupied).contains(hint));
        let chosen = tied.or(hint).or_else(|| (0..locations.len()).find_map(dying));
        chosen.or_else(|| self.make_room(op, closed, None))
    }

    /// Empties a register of the operand's class outside `closed`: a free one, or else one that needs no store.
    fn make_room(&mut self, op: &Op, closed: RegisterSet, hint: Option<Register>) -> Option<Register> {
        let candidates = hint.iter().chain(&self.machine.classes[op.class.index()].order).copied();
        let taken = closed | self.occupied | self.machine.callee_saved;
        if let Some(free) = candidates.clone().find(|&register| !taken.contains(register)) {
            return Some(free);
        }
        let mut open = candidates.filter(|&register| !closed.contains(register));
        let is_cheap =
            |register: &Register| !self.occupied.contains(*register) || self.is_safe(self.holders[register.index()]);
        let register = open.clone().find(is_cheap).or_else(|| open.next())?;
        if self.occupied.contains(register) {
            self.save(register);
            self.vacate(register);
        }
        Some(register)
    }
}
