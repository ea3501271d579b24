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
use crate::holding::Holding;
use crate::liveness::NextUse;
use crate::registers::{Class, RegisterSet};

const DEAD: u32 = u32::MAX;
/// No position, and no place in a list.
const NOWHERE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Held {
    /// The position of the next use, counted from the start of the block and on past its end, or [`DEAD`].
    next: u32,
    is_clean: bool,
    /// The position of the latest instruction that reads this very register, or [`NOWHERE`].
    read_at: u32,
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
    held: Holding<Held>,
    /// No value before this place in its list is dead. It may be [`NOWHERE`].
    first_dead: PerClass<u32>,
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
        updates: Vec::new(),
    };
    let (first_dead, evicted, register_counts, position) = Default::default();
    let (held, exit_score, block) = (Holding::new(code), Table::filled(code.values.len(), 0.0), Block(0));
    let mut walker =
        Walker { context, plans, residency, held, first_dead, evicted, exit_score, block, register_counts, position };
    let mut chooser = EntryChooser::new(context, plans, demand);
    for &block in &code.flow.order {
        chooser.choose(block, &mut walker.residency);
        demand.exit[block].iter().for_each(|&(value, score)| walker.exit_score[value] = score);
        walker.walk_block(block)?;
        demand.exit[block].iter().for_each(|&(value, _)| walker.exit_score[value] = 0.0);
    }
    walker.residency.updates.sort_unstable();
    Ok(walker.residency)
}

impl Walker<'_> {
    fn walk_block(&mut self, block: Block) -> Result<(), ImpossibleConstraints> {
        let Context { code, liveness, .. } = self.context;
        self.block = block;
        self.register_counts = std::array::from_fn(|class| self.context.registers(block, class).len());
        for &Resident { value, is_clean } in &self.residency.entry[block] {
            let next = self.resolve(value, liveness.first_use(block, value).unwrap_or(NextUse::NEVER));
            self.held.push(code.values[value].class, value, Held { next, is_clean, read_at: NOWHERE });
        }
        self.first_dead = [0; Class::LIMIT];
        for (position, inst) in code.insts(block).enumerate().filter(|&(_, inst)| !code.elided[inst]) {
            self.position = position as u32;
            self.step(inst)?;
        }
        self.residency
            .exit
            .set(block, self.held.iter().map(|(value, held)| Resident { value, is_clean: held.is_clean }));
        self.held.clear();
        self.residency.exit[block].sort_unstable_by_key(|resident| resident.value);
        Ok(())
    }

    #[inline]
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

        let (mut outputs, reserved) = (PerClass::<Outputs>::default(), code.reserved(inst));
        let mut is_touched = code.classes.map(|class| !(class & reserved.all()).is_empty());
        for (index, op) in ops.iter().enumerate() {
            let outputs = &mut outputs[op.class.index()];
            is_touched[op.class.index()] = true;
            match (op.role, self.residency.access[span.start + index]) {
                (Role::Use, access) => self.read(op, access, next_uses[index]),
                (_, Access::Memory) => self.note_update(inst, op.value),
                _ if op.fixed.is_some() => {}
                (Role::Def, Access::Register | Access::TiedEither(..)) => outputs.late += 1,
                _ => outputs.early += 1,
            }
        }
        for class in Class::ALL.into_iter().filter(|class| is_touched[class.index()]) {
            let (Outputs { early, late }, dying) = (outputs[class.index()], self.forget_dead(class));
            let needed = self.held.of(class).len() + early + late.max(dying);
            if !reserved.all().is_empty() || needed > self.register_counts[class.index()] {
                self.make_room(inst, class, outputs[class.index()], dying)?;
            }
        }
        if !self.evicted.is_empty() {
            self.residency.evicted.set(inst, self.evicted.drain(..));
        }
        for (index, op) in ops.iter().enumerate().filter(|(_, op)| op.role != Role::Use) {
            if next_uses[index] != NextUse::NEVER && self.residency.access[span.start + index] != Access::Memory {
                let (next, is_clean) = (self.resolve(op.value, next_uses[index]), liveness.confined[op.value]);
                self.held.push(op.class, op.value, Held { next, is_clean, read_at: NOWHERE });
            }
        }
        // Fixed definitions may lie outside the supply, and must still fit into it.
        let overflows = |class: Class| self.held.of(class).len() > self.register_counts[class.index()];
        if !reserved.destroyed.is_empty() && Class::ALL.into_iter().any(overflows) {
            return Err(ImpossibleConstraints { inst });
        }
        Ok(())
    }

    fn note_update(&mut self, inst: Inst, new: VirtualReg) {
        let ops = &self.context.code.ops;
        let mut operands = ops[inst].iter().zip(&self.residency.access[ops.span(inst)]);
        let old = operands.find(|&(op, &access)| op.role == Role::Use && access == Access::Memory);
        self.residency.updates.extend(old.map(|(old, _)| (inst, new, old.value)));
    }

    #[inline]
    fn read(&mut self, op: &Op, access: Access, next_use: NextUse) {
        let is_operand = access == Access::Register;
        let index = match self.held.find(op.class, op.value) {
            Some(index) => index,
            None if is_operand => {
                self.held.push(op.class, op.value, Held { next: DEAD, is_clean: true, read_at: NOWHERE });
                self.held.of(op.class).len() - 1
            }
            None => return,
        };
        let next = self.resolve(op.value, next_use);
        let (held, first_dead) = (self.held.at(op.class, index), &mut self.first_dead[op.class.index()]);
        (held.next, held.read_at) = (next, if is_operand { self.position } else { held.read_at });
        *first_dead = (*first_dead).min(if next == DEAD { index as u32 } else { NOWHERE });
    }

    /// Forgets the values that die here. Returns how many of them the instruction reads in their own registers.
    #[inline]
    fn forget_dead(&mut self, class: Class) -> usize {
        let (first, mut dying) = (std::mem::replace(&mut self.first_dead[class.index()], NOWHERE), 0);
        self.held.retain_from(class, first as usize, |_, held| {
            dying += usize::from(held.next == DEAD && held.read_at == self.position);
            held.next != DEAD
        });
        dying
    }

    /// Evicts values until the limits above hold.
    fn make_room(
        &mut self,
        inst: Inst,
        class: Class,
        Outputs { early, late }: Outputs,
        mut dying: usize,
    ) -> Result<(), ImpossibleConstraints> {
        let (registers, reserved) =
            (self.context.registers(self.block, class.index()), self.context.code.reserved(inst));
        let all = self.register_counts[class.index()];
        let outside = |named: RegisterSet| if named.is_empty() { all } else { (registers - named).len() };
        let [survivors, for_inputs, for_outputs] = [reserved.all(), reserved.before(), reserved.destroyed].map(outside);
        if survivors * 2 < all {
            dying += self.release_before_call(class);
        }
        loop {
            let taken = self.held.of(class).len() + early;
            let lacks_inputs = taken + dying > for_inputs;
            if !lacks_inputs && taken <= survivors && taken + late <= for_outputs {
                return Ok(());
            }
            let may_go =
                |(_, (_, held)): &(usize, &(VirtualReg, Held))| !(lacks_inputs && held.read_at == self.position);
            let candidates = self.held.of(class).iter().enumerate().filter(may_go);
            let victim = candidates.max_by_key(|(_, (value, held))| self.remoteness(*value, held));
            dying += self.evict(class, victim.ok_or(ImpossibleConstraints { inst })?.0);
        }
    }

    /// Evicts the values that cost nothing to evict and would not repay a move to a callee-saved register. Returns how
    /// many of them the instruction reads.
    fn release_before_call(&mut self, class: Class) -> usize {
        let code = self.context.code;
        let header = code.flow.loops_around(self.block).next().map(|info| info.header);
        let end = code.insts(self.block).len() as u32;
        let mut operands = 0;
        for index in (0..self.held.of(class).len()).rev() {
            let (value, held) = self.held.of(class)[index];
            let is_unwanted = held.is_clean && held.next >= end + FAR / 3;
            let is_carried = |header| find_resident(&self.residency.entry[header], value).is_some();
            if (is_unwanted && !header.is_some_and(is_carried)) || (header.is_none() && code.values[value].is_free()) {
                operands += self.evict(class, index);
            }
        }
        operands
    }

    /// Returns 1 if the instruction reads the evicted register, which so becomes a dying use, and otherwise 0.
    fn evict(&mut self, class: Class, index: usize) -> usize {
        let (value, Held { is_clean, read_at, .. }) = self.held.swap_remove(class, index);
        self.evicted.push(Resident { value, is_clean });
        usize::from(read_at == self.position)
    }

    /// The distance to the next use, stretched for a value that is cheap to get back.
    fn remoteness(&self, value: VirtualReg, held: &Held) -> u64 {
        let code = self.context.code;
        let info = &code.values[value];
        let has_cheap_store = code.flow.frequency[info.block] * 2.0 < code.flow.frequency[self.block];
        let stretch = match info.origin {
            Origin::Constant => 6,
            _ if held.is_clean || has_cheap_store => 3,
            _ => 2,
        };
        u64::from(held.next - self.position + 2) * stretch
    }
}
