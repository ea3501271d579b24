//! From allocated code to a finished function.
//!
//! | step | what it does |
//! |---|---|
//! | [`rewrite`] | puts the allocator's registers, moves and spills into the code |
//! | [`side_exits`] | gives exceptions and conditional traps their edges |
//! | [`asm_goto`] | does the same for the labels of `asm goto` |
//! | [`slots`] | gives each slot its offset |
//! | [`flow`] | bypasses empty blocks, orders the rest, and copies small tails in place of jumps to them |
//! | [`shrink_wrap`] | finds the part of the function that needs the frame |
//! | [`merge_tails`] | lets blocks share the instructions that they end in |
//! | [`relay`] | where size matters, sends far jumps by way of near ones |
//! | [`points`], [`annotate`] | work out, and write down, what a debugger sees at each instruction |
//! | [`align`] | finds the loops that are worth padding |
//! | [`emit`] | hands instructions, labels and notes to the target's [`Writer`] |

mod align;
mod annotate;
mod asm_goto;
mod emit;
mod flow;
mod merge_tails;
mod points;
mod relay;
mod rewrite;
mod shrink_wrap;
mod side_exits;
mod slots;

use firth_ir::Function;
use firth_ir::analysis::Heat;
use firth_regalloc::Allocation;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Code, Instruction, Spot};
use crate::FunctionOptions;
use crate::compiled::{FramePlace, Home};
pub use align::paddings;
pub use emit::{Arranged, Writer};
pub use flow::hot_length;
use points::Points;
pub use relay::relay_jumps;
pub use rewrite::{Rewrite, Rewriter, rewrite};
pub use slots::place_slots;

/// The stack is probed in steps of this many bytes.
pub const PAGE: i64 = 4096;

/// How many times tails are merged where size matters.
const MERGING_ROUNDS: usize = 12;

/// A target's stack frame, once it is laid out.
pub trait Frame<I> {
    /// Whether it needs no prologue.
    fn is_empty(&self) -> bool;
    /// Whether the prologue keeps every register, so that it can run in the middle of the function.
    fn can_start_late(&self) -> bool;
    /// Whether `reg` may only be used after the prologue.
    fn guards(&self, reg: super::Reg) -> bool;
    /// Whether `inst`, which is no `asm`, can only run after the prologue.
    fn is_needed_by(&self, inst: &I) -> bool;
    /// How many instructions take it down.
    fn epilogue_length(&self) -> usize;
    /// A place in the frame, as debuggers are told of it.
    fn home(&self, spot: Spot) -> Home;
    fn place(&self, slot: u32) -> FramePlace;
}

/// How a block ends.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Exit<C> {
    /// Its last instruction returns, or nothing follows it.
    Leave,
    Jump(u32),
    /// Goes to the first target if the condition holds.
    Branch {
        when: C,
        targets: [u32; 2],
        first_share: f32,
    },
    /// Its last instruction is a call, which goes to the first target if it throws. Calls with the same `pad` are in
    /// one scope.
    Catch {
        catch: firth_ir::Catch,
        targets: [u32; 2],
        pad: u32,
    },
    /// Its last instruction jumps to one of the blocks in this entry of [`Body::target_lists`].
    Indirect(u32),
    /// Its last instruction is an `asm goto`, which goes on to the first block of this entry, or jumps to another.
    Ways(u32),
}

#[derive(Clone, Debug)]
pub struct Block<I: Instruction> {
    pub insts: Vec<I>,
    pub exit: Exit<I::Condition>,
    /// The source position of the exit.
    pub position: u32,
    pub frequency: f32,
    /// Its place in the source's order.
    pub source: u32,
    /// Whether the frame is set up on entry.
    pub is_framed: bool,
}

/// A function's code with physical registers. A block's number is also its label.
pub struct Body<I: Instruction> {
    pub blocks: Vec<Block<I>>,
    pub entry: u32,
    pub target_lists: Vec<Vec<u32>>,
    /// The entry of those for each `asm goto`, by its index in [`super::Pools::asms`].
    way_lists: FxHashMap<u32, u32>,
    /// How many labels lie within blocks.
    pub inner_labels: u32,
    /// What a profile makes of the frequencies.
    pub heat: Option<Heat>,
    /// If it is present, positions are the numbers of its points.
    points: Option<Points>,
}

/// The first of the labels within blocks. Emission renumbers them, once it is known how many blocks there are.
pub const FIRST_INNER_LABEL: u32 = 1 << 30;

impl<C> Exit<C> {
    /// What it tests, if it is a branch.
    fn condition(&self) -> Option<&C> {
        if let Exit::Branch { when, .. } = self { Some(when) } else { None }
    }

    /// For a branch that the block `next` follows, the index of the target that gets the conditional jump.
    fn taken_way(&self, next: Option<u32>) -> Option<usize> {
        let Exit::Branch { targets, first_share, .. } = *self else { return None };
        Some(usize::from(next == Some(targets[0]) || (next != Some(targets[1]) && first_share < 0.5)))
    }

    /// The targets that the exit names itself.
    pub fn targets_mut(&mut self) -> &mut [u32] {
        match self {
            Exit::Jump(target) => std::slice::from_mut(target),
            Exit::Branch { targets, .. } | Exit::Catch { targets, .. } => targets,
            Exit::Leave | Exit::Indirect(_) | Exit::Ways(_) => &mut [],
        }
    }

    pub fn targets(&self) -> &[u32] {
        match self {
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch { targets, .. } | Exit::Catch { targets, .. } => targets,
            Exit::Leave | Exit::Indirect(_) | Exit::Ways(_) => &[],
        }
    }
}

impl<I: Instruction> Body<I> {
    /// Marks the blocks that `roots` lead to, themselves included, without entering those that `enters` refuses.
    pub fn reach(&self, roots: impl IntoIterator<Item = u32>, enters: impl Fn(u32) -> bool) -> Vec<bool> {
        let mut reached = vec![false; self.blocks.len()];
        let mut list_is_done = vec![false; self.target_lists.len()];
        let mut pending: SmallVec<[u32; 16]> = roots.into_iter().collect();
        while let Some(block) = pending.pop() {
            if reached[block as usize] || !enters(block) {
                continue;
            }
            reached[block as usize] = true;
            match &self.blocks[block as usize].exit {
                &(Exit::Indirect(list) | Exit::Ways(list))
                    if !std::mem::replace(&mut list_is_done[list as usize], true) =>
                {
                    pending.extend_from_slice(&self.target_lists[list as usize]);
                }
                exit => exit.targets().iter().for_each(|&target| pending.push(target)),
            }
        }
        reached
    }

    pub fn successors<'b>(&'b self, block: &'b Block<I>) -> &'b [u32] {
        match block.exit {
            Exit::Indirect(list) | Exit::Ways(list) => &self.target_lists[list as usize],
            _ => block.exit.targets(),
        }
    }

    /// The blocks that the labels of an `asm` statement lead to.
    pub fn labels_of(&self, asm: &I) -> &[u32] {
        self.way_lists.get(&(asm.number() as u32)).map_or(&[], |&list| &self.target_lists[list as usize][1..])
    }

    /// For each block, how many edges enter it from the blocks of `order` and from indirect jumps.
    pub fn predecessor_counts(&self, order: &[u32]) -> Vec<u32> {
        let mut counts = vec![0; self.blocks.len()];
        let direct = order.iter().flat_map(|&block| self.blocks[block as usize].exit.targets());
        direct.chain(self.target_lists.iter().flatten()).for_each(|&target| counts[target as usize] += 1);
        counts
    }

    /// Keeps debuggers from looking for any variable in `reg` when they stop at `inst`.
    pub fn hide_register(&mut self, inst: &mut I, reg: super::Reg) {
        if let Some(points) = &mut self.points {
            *inst = inst.at(points.without_register(inst.position(), I::dwarf_number(reg)));
        }
    }

    pub fn reachable(&self) -> Vec<bool> {
        self.reach([self.entry], |_| true)
    }

    pub fn add_block(&mut self, block: Block<I>) -> u32 {
        self.blocks.push(block);
        self.blocks.len() as u32 - 1
    }
}

/// Places the frame, settles the flow of control, and returns the order of the blocks.
pub fn arrange<I: Instruction>(
    function: &Function,
    body: &mut Body<I>,
    code: &mut Code<I>,
    allocation: &Allocation,
    frame: &impl Frame<I>,
    options: &FunctionOptions,
) -> Vec<u32> {
    body.heat = Heat::of(function);
    body.points = Points::new(function, code, allocation, frame);
    flow::bypass_empty_blocks(body, &mut code.pools, options);
    let may_shrink = options.optimizes() && !options.prefers_size() && !code.calls_returning_twice;
    shrink_wrap::place_frame(body, code, frame, may_shrink);
    if body.blocks.len() == 1 {
        return vec![body.entry];
    }
    if !options.optimizes() {
        return flow::lay_out(body, &code.pools, options);
    }
    // Once two blocks have become one, those that lead to them may end alike.
    for _ in 0..if options.prefers_size() { MERGING_ROUNDS } else { 1 } {
        if !merge_tails::run(body, options) {
            break;
        }
        flow::bypass_empty_blocks(body, &mut code.pools, options);
    }
    let mut order = flow::lay_out(body, &code.pools, options);
    flow::copy_tails(body, &mut order, frame, options);
    order
}
