//! Applies a register allocation.

use firth_regalloc::{self as regalloc, Allocation, Edit, Location};
use rustc_hash::FxHashMap;

use super::{Block, Body, Exit, FIRST_INNER_LABEL};
use crate::machine::{Anchor, Code, Instruction, Purpose, Reg, Slot};
use crate::{FunctionOptions, lifetimes};

/// How a target turns the allocator's decisions into instructions, which it adds to [`Rewriter::out`].
pub trait Rewrite: Instruction {
    /// A move, a spill or the like. It must leave the flags alone.
    fn edit(rewriter: &mut Rewriter<Self>, edit: Edit);
    /// This instruction, with its operands in these locations.
    fn locate(self, rewriter: &mut Rewriter<Self>, locations: &[Location]);
}

pub struct Rewriter<'a, I: Instruction> {
    pub code: &'a Code<I>,
    pub options: &'a FunctionOptions<'a>,
    /// The number in the frame of the first spill slot.
    first_spill: u32,
    inner_labels: u32,
    /// The current block so far.
    pub out: Vec<I>,
}

impl<I: Instruction> Rewriter<'_, I> {
    pub fn spill_slot(&self, slot: regalloc::Slot) -> Anchor {
        Anchor::Slot(self.first_spill + slot.0)
    }

    pub fn recipe(&self, value: regalloc::VirtualReg) -> I {
        self.code.recipes[self.code.values[value.index()].recipe as usize]
    }

    pub fn new_label(&mut self) -> u32 {
        self.inner_labels += 1;
        FIRST_INNER_LABEL + self.inner_labels - 1
    }
}

/// Gives the instructions that `selected` has become the number of its site. Those of two sites are never merged.
fn mark_site<I: Instruction>(code: &Code<I>, selected: &I, insts: &mut [I]) {
    if !code.site_numbers.is_empty()
        && let Some(&number) = code.site_numbers.get(&selected.position())
    {
        let site = &code.pools.sites[number as usize - 1];
        insts.iter_mut().filter(|inst| site.concerns(*inst)).for_each(|inst| *inst = inst.with_implicit(number));
    }
}

/// Adds the spill slots to the frame, and returns the code with physical registers.
pub fn rewrite<I: Rewrite>(code: &mut Code<I>, allocation: &Allocation, options: &FunctionOptions) -> Body<I> {
    let first_spill = code.frame.slots.len() as u32;
    let spill_slot = |&size: &u8| Slot {
        size: size.into(),
        align: code.frame.align.max(16).min(size.into()),
        lifetime: lifetimes::ALWAYS,
        contents: Default::default(),
    };
    code.frame.slots.extend(allocation.slot_sizes().iter().map(spill_slot));
    for (number, inst) in (0..).zip(&code.insts).filter(|(_, inst)| inst.purpose() == Purpose::Asm) {
        let registers = allocation.locations(regalloc::Inst(number)).iter().map(|location| match *location {
            Location::Register(register) => Reg::from(register),
            _ => unreachable!("an operand of `asm` does not accept the stack"),
        });
        code.pools.asms[inst.number() as usize].1 = registers.collect();
    }
    let mut rewriter = Rewriter { code, options, first_spill, inner_labels: 0, out: Vec::new() };
    let (mut target_lists, mut way_branches) = (Vec::new(), FxHashMap::default());
    let mut blocks = Vec::with_capacity(code.blocks.len() + 4);
    let (mut point, has_points) = (0, code.meanings.is_some());
    let mut end_step = |out: &mut Vec<I>, start: usize| {
        point += 1;
        out[start..].iter_mut().filter(|_| has_points).for_each(|inst| *inst = inst.at(point));
        (out.len(), point)
    };
    for (source, block) in (0..).zip(&code.blocks) {
        let (mut done, mut exit_point) = (0, 0);
        rewriter.out.reserve_exact(block.insts.len() * 5 / 4 + 2);
        for number in block.insts.clone() {
            let id = regalloc::Inst(number);
            for &edit in allocation.edits_before(id) {
                I::edit(&mut rewriter, edit);
                (done, _) = end_step(&mut rewriter.out, done);
            }
            if !allocation.is_elided(id) {
                code.insts[number as usize].locate(&mut rewriter, allocation.locations(id));
                mark_site(code, &code.insts[number as usize], &mut rewriter.out[done..]);
            }
            (done, exit_point) = end_step(&mut rewriter.out, done);
        }
        let last = &code.insts[block.insts.end as usize - 1];
        let exit = match (last.purpose(), &block.successors[..]) {
            (Purpose::Goto, [target]) => Exit::Jump(target.0),
            (Purpose::Goto, [first, second]) if let Some(&ways) = code.way_branches.get(&source) => {
                way_branches.insert(target_lists.len() as u32, ways);
                target_lists.push(vec![first.0, second.0]);
                Exit::Ways(target_lists.len() as u32 - 1)
            }
            (Purpose::Goto, [pad, next]) => {
                Exit::Catch { catch: firth_ir::Catch::Cleanup, targets: [pad.0, next.0], pad: pad.0 }
            }
            (Purpose::Branch, [first, second]) => {
                let [a, b] = [first, second].map(|target| code.blocks[target.index()].frequency + f32::MIN_POSITIVE);
                let when = last.condition(allocation.locations(regalloc::Inst(block.insts.end - 1)));
                Exit::Branch { when, targets: [first.0, second.0], first_share: a / (a + b) }
            }
            (Purpose::IndirectJump, targets) => {
                target_lists.push(targets.iter().map(|target| target.0).collect());
                Exit::Indirect(target_lists.len() as u32 - 1)
            }
            _ => Exit::Leave,
        };
        let (insts, frequency) = (std::mem::take(&mut rewriter.out), block.frequency);
        // Without optimization, a jump without a position is none of the source's.
        let position =
            if has_points && (options.optimizes() || last.position() != 0) { exit_point } else { last.position() };
        blocks.push(Block { insts, exit, position, frequency, source, is_framed: false });
    }
    let (way_lists, inner_labels) = (FxHashMap::default(), rewriter.inner_labels);
    let mut body = Body { blocks, entry: 0, target_lists, way_lists, inner_labels, heat: None, points: None };
    if code.has_side_exits {
        super::side_exits::split(&mut body, options.debug_info || options.name_nodes);
    }
    if !code.asm_gotos.is_empty() {
        super::asm_goto::split(&mut body, code, &way_branches);
    }
    body
}
