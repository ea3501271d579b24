//! The allocator for code that is not optimized: one walk, with no liveness analysis and no colouring.
//!
//! Registers hold values only within a block. A value that another block needs is stored as soon as it is defined, and a
//! phi lives in its slot. Any other gets a slot only if it loses its register while it is still wanted:
//!
//! ```text
//! a = load p         r0 = load p
//! b = call f         spill r0 to s0; r0 = call f
//! c = add a, b       reload r1 from s0; r1 = add r1, r0       s0 is free again
//! jump next          spill r1 to s0; jump next                `next` uses c
//! ```
//!
//! Unoptimized C keeps its variables in memory, so nearly all of its values die in their block, and little is lost.

mod inst;
mod lives;
mod slots;

use firth_table::{Lists, Table};

use self::lives::Life;
use self::slots::Slots;
use crate::allocation::{Allocation, Edit, Location};
use crate::code::{Code, Definition};
use crate::function::{Block, Role, VirtualReg};
use crate::moves::{Move, Sequencer};
use crate::registers::{Machine, Register, RegisterSet};

struct Allocator<'a> {
    code: &'a Code,
    machine: &'a Machine,
    lives: Table<VirtualReg, Life>,
    slots: Slots,
    register_of: Table<VirtualReg, Option<Register>>,
    /// The value in each register that is `occupied`.
    holders: [VirtualReg; Register::LIMIT],
    occupied: RegisterSet,
    written: RegisterSet,
    /// It collects the edits before the next instruction, and makes the slots.
    sequencer: Sequencer,
    moves: Vec<Move>,
    locations: Lists<crate::Inst, Location>,
}

/// Gives nothing if an instruction needs so many registers that they have to be chosen with more care.
pub(crate) fn allocate(code: &Code, machine: &Machine) -> Option<Allocation> {
    let mut allocator = Allocator {
        code,
        machine,
        lives: lives::survey(code),
        slots: Slots::new(code),
        register_of: Table::filled(code.values.len(), None),
        holders: [VirtualReg(0); Register::LIMIT],
        occupied: RegisterSet::EMPTY,
        written: RegisterSet::EMPTY,
        sequencer: Sequencer::new(Table::new()),
        moves: Vec::new(),
        locations: Lists::with_capacity(code.inst_count(), code.ops.items().len()),
    };
    let mut edits = Lists::with_capacity(code.inst_count(), code.inst_count() / 2);
    for &block in &code.flow.order {
        allocator.enter(block);
        for inst in code.insts(block) {
            if !code.elided[inst] {
                allocator.prepare(inst)?;
            }
            if inst == code.terminator(block) {
                allocator.pass_arguments(block);
            }
            if !allocator.sequencer.edits.is_empty() {
                edits.set(inst, allocator.sequencer.edits.drain(..));
            }
            if !code.elided[inst] {
                allocator.complete(inst);
            }
        }
    }
    let Allocator { locations, sequencer: Sequencer { slot_sizes, .. }, written, .. } = allocator;
    let (elided, statistics) = (code.elided.clone(), Vec::new());
    let used_registers = written | Edit::written_by(edits.items());
    Some(Allocation { locations, edits, elided, slot_sizes, used_registers, statistics })
}

impl Allocator<'_> {
    fn enter(&mut self, block: Block) {
        let code = self.code;
        self.occupied.iter().for_each(|register| self.vacate(register));
        self.slots.advance_to(code, block);
        // Nothing can come after a terminator, so each successor stores what that defines.
        if let [from] = code.flow.predecessors[block] {
            let terminator = code.terminator(from);
            for index in (0..code.ops[terminator].len()).filter(|&index| code.ops[terminator][index].role != Role::Use)
            {
                let value = code.ops[terminator][index].value;
                if let (Location::Register(from), true) =
                    (self.locations[terminator][index], self.lives[value].is_global)
                {
                    self.store(value, from);
                }
            }
        }
    }

    /// Fills the slots of the phis that `block` leads to.
    fn pass_arguments(&mut self, block: Block) {
        let code = self.code;
        self.moves.clear();
        for (parameter, argument) in code.phi_inputs(block) {
            if self.lives[parameter].is_global {
                let to = Location::Slot(self.slot(parameter));
                self.plan_move(to, code.values[parameter].size, argument);
            }
        }
        if !self.moves.is_empty() {
            self.sequencer.sequence(&self.moves);
        }
    }

    fn plan_move(&mut self, to: Location, size: u8, value: VirtualReg) {
        let info = &self.code.values[value];
        let class = self.code.classes[info.class.index()];
        let scratch = Some(class - self.machine.callee_saved).filter(|cheap| !cheap.is_empty()).unwrap_or(class);
        // An undefined value is wherever it is wanted.
        if !info.is_undefined() {
            self.moves.push(Move { to, from: self.location(value), size, source_size: info.size, scratch });
        }
    }

    fn location(&self, value: VirtualReg) -> Location {
        let in_memory = || self.slots.of(value).map_or(Location::Home(value), Location::Slot);
        self.register_of[value].map_or_else(in_memory, Location::Register)
    }

    fn slot(&mut self, value: VirtualReg) -> crate::Slot {
        self.slots.assign(self.code, value, &self.lives[value], &mut self.sequencer.slot_sizes)
    }

    fn store(&mut self, value: VirtualReg, from: Register) {
        let to = self.slot(value);
        self.sequencer.edits.push(Edit::Spill { to, from, size: self.code.values[value].size });
    }

    /// Whether a value can be had without its register.
    fn is_safe(&self, value: VirtualReg) -> bool {
        self.slots.of(value).is_some() || !self.code.values[value].needs_store()
    }

    /// Makes sure that the value in `register` can be had without it.
    fn save(&mut self, register: Register) {
        let value = self.holders[register.index()];
        if !self.is_safe(value) {
            self.store(value, register);
        }
    }

    /// Copies a value to `to`, from wherever it is.
    fn load(&mut self, to: Register, value: VirtualReg) {
        let info = &self.code.values[value];
        self.sequencer.edits.extend(match self.location(value) {
            _ if info.is_undefined() => None,
            Location::Register(from) => Some(Edit::Move { to, from, size: info.size }),
            Location::Slot(from) => Some(Edit::Reload { to, from, size: info.size }),
            Location::Home(value) => Some(Edit::Rematerialize { to, value }),
        });
    }

    fn occupy(&mut self, register: Register, value: VirtualReg) {
        (self.holders[register.index()], self.register_of[value]) = (value, Some(register));
        self.occupied.insert(register);
    }

    fn vacate(&mut self, register: Register) {
        self.register_of[self.holders[register.index()]] = None;
        self.occupied.remove(register);
    }

    /// Notes a new value in its register.
    fn define(&mut self, register: Register, value: VirtualReg) {
        let Life { is_global, last_use, .. } = self.lives[value];
        if is_global && self.code.values[value].definition != Definition::Terminator {
            self.store(value, register);
        }
        if is_global || last_use.is_some() {
            self.occupy(register, value);
        }
    }
}
