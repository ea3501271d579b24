//! Belady's rule within a block: when registers run short, evict the value whose next use is furthest away.
//!
//! At an instruction, the free operands of a class are *early* definitions (tied ones included), *late* definitions, and
//! *dying* uses; the other residents live *through* it. These three limits let a greedy colouring succeed, if it takes
//! through values, early definitions, dying uses and late definitions in that order:
//!
//! ```text
//! through + early         <=  registers that the instruction neither reads nor destroys by name
//! through + early + dying <=  registers that it neither reads nor writes early by name
//! through + early + late  <=  registers that it does not destroy by name
//! ```

mod access;

use self::access::Operands;
use firth_table::{Lists, Table};

use super::demand::{self, Demand, FAR};
use super::entry::EntryChooser;
use super::loops::LoopPlans;
use super::{Access, Context, Residency, Resident, find_resident};
use crate::allocation::ImpossibleConstraints;
use crate::code::{Op, PerClass};
use crate::function::{Block, Inst, Origin, Role, VirtualReg};
use crate::liveness::NextUse;
use crate::registers::RegisterSet;

const DEAD: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Held {
    value: VirtualReg,
    /// The position of the next use, counted from the start of the block and on past its end, or [`DEAD`].
    next: u32,
    is_clean: bool,
    /// Whether the current instruction reads this very register.
    is_operand: bool,
}

/// How many free definitions an instruction has in one class.
#[derive(Clone, Copy, Default)]
struct Outputs {
    early: usize,
    late: usize,
}

struct Walker<'a> {
    context: Context<'a>,
    plans: &'a LoopPlans,
    residency: Residency,
    held: PerClass<Vec<Held>>,
    evicted: Vec<Resident>,
    /// The scores at the end of the current block.
    exit_score: Table<VirtualReg, f32>,
    block: Block,
    /// How many registers of each class that block may use.
    register_counts: PerClass<usize>,
    position: u32,
}

pub(super) fn walk(
    context: Context<'_>,
    plans: &LoopPlans,
    demand: &Demand,
) -> Result<Residency, ImpossibleConstraints> {
    let code = context.code;
    let residency = Residency {
        entry: Lists::with_capacity(code.block_count(), 4 * code.block_count()),
        exit: Lists::with_capacity(code.block_count(), 4 * code.block_count()),
        access: vec![Access::Register; code.ops.items().len()],
        evicted: Lists::new(code.inst_count()),
    };
    let (held, evicted, register_counts) = Default::default();
    let exit_score = Table::filled(code.values.len(), 0.0);
    let mut walker =
        Walker { context, plans, residency, held, evicted, exit_score, block: Block(0), register_counts, position: 0 };
    let mut chooser = EntryChooser::new(context, plans, demand);
    for &block in &code.flow.order {
        chooser.choose(block, &mut walker.residency);
        demand.exit[block].iter().for_each(|&(value, score)| walker.exit_score[value] = score);
        walker.walk_block(block)?;
        demand.exit[block].iter().for_each(|&(value, _)| walker.exit_score[value] = 0.0);
    }
    Ok(walker.residency)
}

impl Walker<'_> {
    fn walk_block(&mut self, block: Block) -> Result<(), ImpossibleConstraints> {
        let Context { code, liveness, .. } = self.context;
        self.block = block;
        self.register_counts = std::array::from_fn(|class| self.context.registers(block, class).len());
        for &Resident { value, is_clean } in &self.residency.entry[block] {
            let next = self.resolve(value, liveness.first_use(block, value).unwrap_or(NextUse::NEVER));
            self.held[code.values[value].class.index()].push(Held { value, next, is_clean, is_operand: false });
        }
        for (position, inst) in code.insts(block).enumerate().filter(|&(_, inst)| !code.elided[inst]) {
            self.position = position as u32;
            self.step(inst)?;
        }
        let held = self.held.iter_mut().flat_map(|held| held.drain(..));
        self.residency.exit.set(block, held.map(|Held { value, is_clean, .. }| Resident { value, is_clean }));
        self.residency.exit[block].sort_unstable_by_key(|resident| resident.value);
        Ok(())
    }

    fn resolve(&self, value: VirtualReg, next_use: NextUse) -> u32 {
        match next_use {
            NextUse::NEVER => DEAD,
            NextUse::LATER_BLOCK => {
                self.context.code.insts(self.block).len() as u32 + demand::distance(self.exit_score[value])
            }
            NextUse(position) => position,
        }
    }

    fn step(&mut self, inst: Inst) -> Result<(), ImpossibleConstraints> {
        let Context { code, liveness, .. } = self.context;
        let (ops, span) = (&code.ops[inst], code.ops.span(inst));
        let next_uses = &liveness.next_use[span.clone()];
        let mut accesses = std::mem::take(&mut self.residency.access);
        Operands { walker: self, ops, next_uses }.choose(&mut accesses[span.clone()]);
        self.residency.access = accesses;

        let mut outputs = PerClass::<Outputs>::default();
        let mut is_touched = code.classes.map(|class| !(class & code.reserved(inst).all()).is_empty());
        for (index, op) in ops.iter().enumerate() {
            let outputs = &mut outputs[op.class.index()];
            is_touched[op.class.index()] = true;
            match (op.role, self.residency.access[span.start + index]) {
                (Role::Use, access) => self.read(op, access, next_uses[index]),
                (_, Access::Memory) => {}
                _ if op.fixed.is_some() => {}
                (Role::Def, Access::Register | Access::TiedEither(..)) => outputs.late += 1,
                _ => outputs.early += 1,
            }
        }
        for class in (0..outputs.len()).filter(|&class| is_touched[class]) {
            self.make_room(inst, class, outputs[class])?;
        }
        if !self.evicted.is_empty() {
            self.residency.evicted.set(inst, self.evicted.drain(..));
        }
        for (index, op) in ops.iter().enumerate().filter(|(_, op)| op.role != Role::Use) {
            if next_uses[index] != NextUse::NEVER && self.residency.access[span.start + index] != Access::Memory {
                let (next, is_clean) = (self.resolve(op.value, next_uses[index]), liveness.confined[op.value]);
                self.held[op.class.index()].push(Held { value: op.value, next, is_clean, is_operand: false });
            }
        }
        // Fixed definitions may lie outside the supply, and must still fit into it.
        let overflows = |(class, held): (usize, &Vec<Held>)| held.len() > self.register_counts[class];
        if !code.reserved(inst).destroyed.is_empty() && self.held.iter().enumerate().any(overflows) {
            return Err(ImpossibleConstraints { inst });
        }
        Ok(())
    }

    fn read(&mut self, op: &Op, access: Access, next_use: NextUse) {
        let (next, is_operand) = (self.resolve(op.value, next_use), access == Access::Register);
        let held = &mut self.held[op.class.index()];
        if let Some(held) = held.iter_mut().find(|held| held.value == op.value) {
            held.next = next;
            held.is_operand |= is_operand;
        } else if is_operand {
            held.push(Held { value: op.value, next, is_clean: true, is_operand });
        }
    }

    /// Evicts values until the limits above hold, and forgets the ones that die here.
    fn make_room(
        &mut self,
        inst: Inst,
        class: usize,
        Outputs { early, late }: Outputs,
    ) -> Result<(), ImpossibleConstraints> {
        let (registers, reserved) = (self.context.registers(self.block, class), self.context.code.reserved(inst));
        let mut dying = self.held[class].iter().filter(|held| held.next == DEAD && held.is_operand).count();
        self.held[class].retain(|held| held.next != DEAD);
        let all = self.register_counts[class];
        let outside = |named: RegisterSet| if named.is_empty() { all } else { (registers - named).len() };
        let survivors = outside(reserved.all());
        if survivors * 2 < all {
            dying += self.release_before_call(class);
        }
        loop {
            let taken = self.held[class].len() + early;
            let lacks_inputs = taken + dying > outside(reserved.before());
            if !lacks_inputs && taken <= survivors && taken + late <= outside(reserved.destroyed) {
                break;
            }
            let candidates = self.held[class].iter().enumerate().filter(|(_, held)| !(lacks_inputs && held.is_operand));
            let (victim, _) =
                candidates.max_by_key(|(_, held)| self.remoteness(held)).ok_or(ImpossibleConstraints { inst })?;
            dying += self.evict(class, victim);
        }
        self.held[class].iter_mut().for_each(|held| held.is_operand = false);
        Ok(())
    }

    /// Evicts the values that cost nothing to evict and would not repay a move to a callee-saved register. Returns how
    /// many of them the instruction reads.
    fn release_before_call(&mut self, class: usize) -> usize {
        let code = self.context.code;
        let header = code.flow.loops_around(self.block).next().map(|info| info.header);
        let end = code.insts(self.block).len() as u32;
        let mut operands = 0;
        for index in (0..self.held[class].len()).rev() {
            let held = self.held[class][index];
            let is_unwanted = held.is_clean && held.next >= end + FAR / 3;
            let is_carried = |header| find_resident(&self.residency.entry[header], held.value).is_some();
            if (is_unwanted && !header.is_some_and(is_carried))
                || (header.is_none() && code.values[held.value].is_free())
            {
                operands += self.evict(class, index);
            }
        }
        operands
    }

    /// Returns 1 if the instruction reads the evicted register, which so becomes a dying use, and otherwise 0.
    fn evict(&mut self, class: usize, index: usize) -> usize {
        let Held { value, is_clean, is_operand, .. } = self.held[class].swap_remove(index);
        self.evicted.push(Resident { value, is_clean });
        usize::from(is_operand)
    }

    /// The distance to the next use, stretched for a value that is cheap to get back.
    fn remoteness(&self, held: &Held) -> u64 {
        let code = self.context.code;
        let info = &code.values[held.value];
        let has_cheap_store = code.flow.frequency[info.block] * 2.0 < code.flow.frequency[self.block];
        let stretch = match info.origin {
            Origin::Constant => 6,
            _ if held.is_clean || has_cheap_store => 3,
            _ => 2,
        };
        u64::from(held.next - self.position + 2) * stretch
    }
}
