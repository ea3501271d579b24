//! Turns a parallel move into a sequence of edits.
//!
//! A move runs once nothing else waits to read its target. What is left then are cycles (Rideau, Serpette and Leroy,
//! "Tilting at windmills with Coq", 2008): one among registers is resolved by swaps, and one through memory by setting a
//! value aside in a spare slot. A move from memory to memory passes through a free register, or else a borrowed one.

use firth_table::Table;
use rustc_hash::FxHashMap;

use crate::allocation::{Edit, Location, Slot};
use crate::registers::{Register, RegisterSet};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub to: Location,
    /// A home stands for rematerialisation.
    pub from: Location,
    /// The bytes that a write of the target must carry.
    pub size: u8,
    /// The bytes that a source in memory has.
    pub source_size: u8,
    /// The registers that the value may pass through.
    pub scratch: RegisterSet,
}

/// What a spare slot is for.
#[derive(Clone, Copy)]
enum Spare {
    Cycle,
    Borrowed,
}

/// What the moves do with one location.
#[derive(Clone, Copy, Default)]
struct Visitors {
    /// The index among the pending moves of the one that writes it.
    writer: Option<u32>,
    /// How many pending moves read it.
    readers: u32,
}

struct Traffic {
    registers: [Visitors; Register::LIMIT],
    memory: FxHashMap<Location, Visitors>,
}

impl Traffic {
    fn at(&mut self, location: Location) -> &mut Visitors {
        match location {
            Location::Register(register) => &mut self.registers[register.index()],
            _ => self.memory.entry(location).or_default(),
        }
    }

    fn writer(&mut self, location: Location) -> Option<usize> {
        self.at(location).writer.map(|index| index as usize)
    }
}

pub(crate) struct Sequencer {
    pub edits: Vec<Edit>,
    pub slot_sizes: Table<Slot, u8>,
    spares: [Option<Slot>; 2],
    pending: Vec<Option<Move>>,
    traffic: Traffic,
    /// The registers that hold something needed, and how many bytes of it.
    busy: RegisterSet,
    widths: [u8; Register::LIMIT],
    /// The registers that hold their final values.
    finished: RegisterSet,
}

impl Sequencer {
    pub fn new(slot_sizes: Table<Slot, u8>) -> Self {
        Sequencer {
            edits: Vec::with_capacity(16),
            slot_sizes,
            spares: [None; 2],
            pending: Vec::new(),
            traffic: Traffic { registers: [Visitors::default(); Register::LIMIT], memory: FxHashMap::default() },
            busy: RegisterSet::EMPTY,
            widths: [0; Register::LIMIT],
            finished: RegisterSet::EMPTY,
        }
    }

    /// Appends edits that do `moves` at once. If one goes from memory to memory, every live register must be a target.
    pub fn sequence(&mut self, moves: &[Move]) {
        if !self.survey(moves) {
            return self.run_independent(moves);
        }
        self.pending.clear();
        self.traffic.registers.fill(Visitors::default());
        self.traffic.memory.clear();
        let mut targets = self.finished;
        for &step in moves.iter().filter(|step| step.to != step.from) {
            // A value that is used twice in one register is moved there twice.
            if let Location::Register(register) = step.to {
                if targets.contains(register) {
                    continue;
                }
                targets.insert(register);
            }
            self.traffic.at(step.to).writer = Some(self.pending.len() as u32);
            self.traffic.at(step.from).readers += 1;
            self.pending.push(Some(step));
        }
        // Stores come first, since they free registers.
        for is_store in [true, false] {
            for index in 0..self.pending.len() {
                if self.pending[index].is_some_and(|step| matches!(step.to, Location::Slot(_)) == is_store) {
                    self.run_chain(index);
                }
            }
        }
        (0..self.pending.len()).for_each(|index| self.break_cycle(index));
    }

    /// Notes the busy registers, and tells whether the order of the moves may matter.
    fn survey(&mut self, moves: &[Move]) -> bool {
        let (mut read, mut written) = (RegisterSet::EMPTY, RegisterSet::EMPTY);
        let (mut writes_memory, mut reads_memory, mut is_repeated) = (false, false, false);
        self.finished = RegisterSet::EMPTY;
        for step in moves {
            match step.from {
                Location::Register(register) => {
                    let width = &mut self.widths[register.index()];
                    *width = if (read | self.finished).contains(register) { step.size.max(*width) } else { step.size };
                    if step.to == step.from { &mut self.finished } else { &mut read }.insert(register);
                }
                _ => reads_memory = true,
            }
            match step.to {
                _ if step.to == step.from => {}
                Location::Register(register) => {
                    is_repeated |= written.contains(register);
                    written.insert(register);
                }
                _ => writes_memory = true,
            }
        }
        self.busy = read | self.finished;
        is_repeated || !(self.busy & written).is_empty() || (writes_memory && reads_memory)
    }

    fn run_independent(&mut self, moves: &[Move]) {
        moves.iter().filter(|step| step.to != step.from).for_each(|&step| self.emit(step));
    }

    /// Runs the move at `index` if its target is free, then the one that waited for its source, and so on.
    fn run_chain(&mut self, mut index: usize) {
        while let Some(step) = self.pending[index].take_if(|step| self.traffic.at(step.to).readers == 0) {
            self.emit(step);
            let Some(next) = self.release(step.from) else { return };
            index = next;
        }
    }

    /// Notes that one reader of `source` is done. If it was the last, returns the move that writes `source`.
    fn release(&mut self, source: Location) -> Option<usize> {
        let count = &mut self.traffic.at(source).readers;
        *count = count.checked_sub(1)?;
        if *count > 0 {
            return None;
        }
        if let Location::Register(register) = source
            && !self.finished.contains(register)
        {
            self.busy.remove(register);
        }
        self.traffic.writer(source)
    }

    /// Resolves the cycle that the move at `start` is part of, if that move is still pending.
    fn break_cycle(&mut self, start: usize) {
        let Some(first) = self.pending[start] else { return };
        let next = |step: &Move| self.pending[self.traffic.writer(step.from)?].filter(|next| next.to != first.to);
        let cycle: Vec<Move> = std::iter::successors(Some(first), next).collect();
        let as_register = |step: &Move| if let Location::Register(register) = step.to { Some(register) } else { None };
        if let Some(registers) = cycle.iter().map(as_register).collect::<Option<Vec<_>>>() {
            let size = cycle.iter().map(|step| step.size).max().unwrap_or(first.size);
            self.edits.extend(registers.windows(2).map(|pair| Edit::Swap { first: pair[0], second: pair[1], size }));
            for (step, register) in cycle.iter().zip(registers) {
                self.pending[self.traffic.writer(step.to).expect("it is pending")] = None;
                self.finish(register, step.size);
            }
            return;
        }
        let aside = Location::Slot(self.spare(Spare::Cycle, first.size));
        self.emit(Move { to: aside, ..first });
        self.pending[start] = Some(Move { from: aside, source_size: first.size, ..first });
        if let Some(next) = self.release(first.from) {
            self.run_chain(next);
        }
    }

    fn spare(&mut self, purpose: Spare, size: u8) -> Slot {
        let slot = *self.spares[purpose as usize].get_or_insert_with(|| self.slot_sizes.push(size));
        self.slot_sizes[slot] = self.slot_sizes[slot].max(size);
        slot
    }

    fn finish(&mut self, register: Register, size: u8) {
        self.busy.insert(register);
        self.finished.insert(register);
        self.widths[register.index()] = size;
    }

    fn emit(&mut self, step: Move) {
        match (step.to, step.from) {
            (Location::Register(to), _) => {
                self.load(to, step);
                self.finish(to, step.size);
            }
            (Location::Slot(to), Location::Register(from)) => {
                self.edits.push(Edit::Spill { to, from, size: step.size })
            }
            (Location::Slot(to), _) => {
                let free = (step.scratch - self.busy).first();
                let through = free.or(step.scratch.first()).expect("the class has a register");
                let size = self.widths[through.index()];
                let saved = free.is_none().then(|| self.spare(Spare::Borrowed, size));
                self.edits.extend(saved.map(|to| Edit::Spill { to, from: through, size }));
                self.load(through, step);
                self.edits.push(Edit::Spill { to, from: through, size: step.size });
                self.edits.extend(saved.map(|from| Edit::Reload { to: through, from, size }));
            }
            (Location::Home(_), _) => unreachable!("a home never changes"),
        }
    }

    fn load(&mut self, to: Register, step: Move) {
        self.edits.push(match step.from {
            Location::Register(from) => Edit::Move { to, from, size: step.size },
            Location::Slot(from) => Edit::Reload { to, from, size: step.source_size.min(step.size) },
            Location::Home(value) => Edit::Rematerialize { to, value },
        });
    }
}
