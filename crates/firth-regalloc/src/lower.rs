//! Writes out the allocation: colours become locations, and transfers become edits.

use firth_table::Lists;

use crate::allocation::{Allocation, Edit, Location};
use crate::coalesce::Colouring;
use crate::code::Op;
use crate::function::{Block, Inst, Role, VirtualReg};
use crate::moves::{Move, Sequencer};
use crate::ranges::{Place, Ranges, Step, Transfer};
use crate::registers::{Class, RegisterSet};
use crate::spill::{Access, Context, Spilling};

struct Lowering<'a> {
    context: Context<'a>,
    spilling: &'a Spilling,
    ranges: &'a Ranges,
    colourings: &'a [Colouring],
    sequencer: Sequencer,
    moves: Vec<Move>,
    locations: Lists<Inst, Location>,
    /// The registers that the instructions write.
    written: RegisterSet,
}

pub(crate) fn lower(
    context: Context<'_>,
    spilling: &Spilling,
    ranges: &Ranges,
    colourings: &[Colouring],
) -> Allocation {
    let code = context.code;
    let (sequencer, moves) = (Sequencer::new(spilling.slot_sizes.clone()), Vec::with_capacity(16));
    let locations = Lists::with_capacity(code.inst_count(), code.ops.items().len());
    let written = RegisterSet::EMPTY;
    let mut lowering = Lowering { context, spilling, ranges, colourings, sequencer, moves, locations, written };
    let mut edits = Lists::with_capacity(code.inst_count(), code.inst_count() / 2);
    for &block in &code.flow.order {
        for inst in code.insts(block) {
            lowering.inst(block, inst);
            if !lowering.sequencer.edits.is_empty() {
                edits.set(inst, lowering.sequencer.edits.drain(..));
            }
        }
    }
    let used_registers = lowering.written | Edit::written_by(edits.items());
    Allocation {
        locations: lowering.locations,
        edits,
        elided: code.elided.clone(),
        slot_sizes: lowering.sequencer.slot_sizes,
        used_registers,
        statistics: Vec::new(),
    }
}

fn locate(
    spilling: &Spilling,
    colourings: &[Colouring],
    class: Class,
    (value, place): (VirtualReg, Place),
) -> Location {
    match place {
        Place::Range(node) => Location::Register(colourings[class.index()][node]),
        Place::Memory => spilling.slot_of[value].map_or(Location::Home(value), Location::Slot),
    }
}

impl Lowering<'_> {
    fn location(&self, place: (VirtualReg, Place)) -> Location {
        locate(self.spilling, self.colourings, self.context.code.values[place.0].class, place)
    }

    fn inst(&mut self, block: Block, inst: Inst) {
        let (code, ranges) = (self.context.code, self.ranges);
        let mut needless = None;
        if !code.elided[inst] {
            let locate = |(op, &place): (&Op, &Place)| {
                let location = locate(self.spilling, self.colourings, op.class, (op.value, place));
                if let (Role::Def | Role::EarlyDef, Location::Register(register)) = (op.role, location) {
                    self.written.insert(register);
                }
                location
            };
            self.locations.set(inst, code.ops[inst].iter().zip(&ranges.places[code.ops.span(inst)]).map(locate));
            self.written |= code.reserved(inst).destroyed;
            needless = self.commute(inst);
        }
        let is_needed = |transfer: &&Transfer| transfer.step != Step::Prepare || Some(transfer.to.1) != needless;
        for transfers in ranges.before[inst].chunk_by(|a, b| a.step == b.step) {
            self.sequence(block, transfers.iter().filter(is_needed));
        }
        if inst == code.terminator(block) {
            self.sequence(block, ranges.on_edge[block].iter());
        }
    }

    /// If a commutable definition got the register of its second input, leaves the first input where it was, and
    /// returns the place that it need not be copied to.
    fn commute(&mut self, inst: Inst) -> Option<Place> {
        let span = self.context.code.ops.span(inst);
        let (output, first, second) = self.spilling.residency.access[span.clone()].iter().enumerate().find_map(
            |(index, access)| match *access {
                Access::TiedEither(first, second) => Some((index, usize::from(first), usize::from(second))),
                _ => None,
            },
        )?;
        if self.locations[inst][output] != self.locations[inst][second] {
            return None;
        }
        let place = self.ranges.places[span.start + output];
        let is_copy = |transfer: &&Transfer| transfer.step == Step::Prepare && transfer.to.1 == place;
        self.locations[inst][first] = self.location(self.ranges.before[inst].iter().find(is_copy)?.from);
        Some(place)
    }

    fn sequence<'t>(&mut self, block: Block, transfers: impl Iterator<Item = &'t Transfer> + Clone) {
        if transfers.clone().all(|transfer| self.location(transfer.to) == self.location(transfer.from)) {
            return;
        }
        let Context { code, supply, .. } = self.context;
        self.moves.clear();
        for transfer in transfers {
            let (target, source) = (&code.values[transfer.to.0], &code.values[transfer.from.0]);
            let (to, from) = (self.location(transfer.to), self.location(transfer.from));
            let registers = self.context.registers(block, target.class.index());
            let scratch = Some(registers - supply.callee_saved).filter(|free| !free.is_empty()).unwrap_or(registers);
            // An undefined value is wherever it is wanted.
            if !source.is_undefined() {
                self.moves.push(Move { to, from, size: target.size, source_size: source.size, scratch });
            }
        }
        self.sequencer.sequence(&self.moves);
    }
}
