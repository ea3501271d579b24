//! From allocated code to a finished function.
//!
//! | step | what it does |
//! |---|---|
//! | [`rewrite`] | puts the allocator's registers, moves and spills into the code |
//! | [`upper_halves`] | keeps the `vzeroupper`s that are needed |
//! | [`flow`] | bypasses empty blocks, orders the rest, and copies small tails in place of jumps to them |
//! | [`shrink_wrap`] | finds the part of the function that needs the frame |
//! | [`merge_tails`] | lets blocks share the instructions that they end in |
//! | [`peephole`] | shortens instructions, and drops comparisons whose flags are already there |
//! | [`frame`] | gives each slot its offset, and writes prologues and epilogues |
//! | [`points`], [`annotate`] | work out, and write down, what a debugger sees at each instruction |
//! | [`align`] | finds the loops that are worth padding |
//! | [`transfers`] | writes the hooks, thunks and clearing that conventions add to entries, returns and branches |
//! | [`emit`] | hands instructions, labels and notes to the assembler |

mod align;
mod annotate;
mod emit;
mod flow;
mod frame;
mod merge_tails;
mod peephole;
mod points;
mod rewrite;
mod shrink_wrap;
mod transfers;
mod upper_halves;

use firth_ir::Function;
use firth_ir::analysis::Heat;
use firth_regalloc::Allocation;
use smallvec::SmallVec;

use super::code::Code;
use super::inline_asm::NeedsText;
use super::isa::{Cond, Inst};
use crate::compiled::{CompiledFunction, Form};
use crate::{Error, Options};
use frame::Frame;
use points::Points;

/// How a block ends.
#[derive(Clone, Copy, PartialEq, Debug)]
enum Exit {
    /// Its last instruction returns, or nothing follows it.
    Leave,
    Jump(u32),
    /// Goes to the first target if `cond` holds, or if `or_unordered` and the parity flag is set.
    Branch {
        cond: Cond,
        or_unordered: bool,
        targets: [u32; 2],
        first_share: f32,
    },
    /// Its last instruction jumps to one of the blocks in this entry of [`Body::target_lists`].
    Indirect(u32),
}

#[derive(Clone, Debug)]
struct Block {
    insts: Vec<Inst>,
    exit: Exit,
    /// The source position of the exit.
    position: u32,
    frequency: f32,
    /// Its place in the source's order.
    source: u32,
    /// Whether the frame is set up on entry.
    is_framed: bool,
}

/// A function's code with physical registers. A block's number is also its label.
struct Body {
    blocks: Vec<Block>,
    entry: u32,
    target_lists: Vec<Vec<u32>>,
    /// How many labels lie within blocks.
    inner_labels: u32,
    /// What a profile makes of the frequencies.
    heat: Option<Heat>,
    /// If it is present, positions are the numbers of its points.
    points: Option<Points>,
}

/// The first of the labels within blocks. Emission renumbers them, once it is known how many blocks there are.
const FIRST_INNER_LABEL: u32 = 1 << 30;

impl Exit {
    /// The targets that the exit names itself.
    fn targets_mut(&mut self) -> &mut [u32] {
        match self {
            Exit::Jump(target) => std::slice::from_mut(target),
            Exit::Branch { targets, .. } => targets,
            Exit::Leave | Exit::Indirect(_) => &mut [],
        }
    }

    fn targets(&self) -> &[u32] {
        match self {
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch { targets, .. } => targets,
            Exit::Leave | Exit::Indirect(_) => &[],
        }
    }
}

impl Body {
    /// Marks the blocks that `roots` lead to, themselves included, without entering those that `enters` refuses.
    fn reach(&self, roots: impl IntoIterator<Item = u32>, enters: impl Fn(u32) -> bool) -> Vec<bool> {
        let mut reached = vec![false; self.blocks.len()];
        let mut list_is_done = vec![false; self.target_lists.len()];
        let mut pending: SmallVec<[u32; 16]> = roots.into_iter().collect();
        while let Some(block) = pending.pop() {
            if reached[block as usize] || !enters(block) {
                continue;
            }
            reached[block as usize] = true;
            match &self.blocks[block as usize].exit {
                &Exit::Indirect(list) if !std::mem::replace(&mut list_is_done[list as usize], true) => {
                    pending.extend_from_slice(&self.target_lists[list as usize]);
                }
                exit => pending.extend(exit.targets().iter().copied()),
            }
        }
        reached
    }

    fn successors<'b>(&'b self, block: &'b Block) -> &'b [u32] {
        if let Exit::Indirect(list) = block.exit { &self.target_lists[list as usize] } else { block.exit.targets() }
    }

    fn reachable(&self) -> Vec<bool> {
        self.reach([self.entry], |_| true)
    }

    fn add_block(&mut self, block: Block) -> u32 {
        self.blocks.push(block);
        self.blocks.len() as u32 - 1
    }
}

/// Finishes `code`, which was selected for `function`.
pub fn finish(
    function: &Function,
    mut code: Code,
    allocation: &Allocation,
    options: &Options,
    form: Form,
) -> Result<CompiledFunction, Error> {
    let mut body = rewrite::apply(&mut code, allocation, options);
    body.heat = Heat::of(function);
    let frame = Frame::lay_out(&code.frame, allocation.used_registers(), options)?;
    body.points = Points::new(function, &code, allocation, &frame);
    let order = arrange(&mut body, &mut code, &frame, options);
    if options.optimize {
        peephole::run(&mut body, &order, options);
    }
    let transfers = transfers::Transfers::new(&code, allocation.used_registers(), options);
    let emit = |form| emit::emit(function, (&body, &order), &frame, &transfers, &code.pools, options, form);
    let compiled = emit(form).or_else(|NeedsText| emit(Form::Text)).expect("text holds any assembly");
    Ok(CompiledFunction { stack_usage: frame.usage(), ..compiled })
}

/// Places the frame, settles the flow of control, and returns the order of the blocks.
fn arrange(body: &mut Body, code: &mut Code, frame: &Frame, options: &Options) -> Vec<u32> {
    flow::bypass_empty_blocks(body, &mut code.pools, options);
    shrink_wrap::place_frame(body, frame, options.optimize && !code.calls_returning_twice);
    if body.blocks.len() == 1 {
        return vec![body.entry];
    }
    if !options.optimize {
        return flow::lay_out(body, &code.pools, options);
    }
    merge_tails::run(body, options);
    flow::bypass_empty_blocks(body, &mut code.pools, options);
    let mut order = flow::lay_out(body, &code.pools, options);
    flow::copy_tails(body, &mut order, frame, options);
    order
}
