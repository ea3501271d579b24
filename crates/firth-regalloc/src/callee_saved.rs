//! Decides which registers each block may use, given that a callee-saved one costs a save and a restore.
//!
//! - A callee-saved register is used at all only if the blocks that are short of it run often enough to repay that.
//!   A function whose only calls are cold spills around them instead.
//! - If the function often returns without meeting a call or high pressure, the blocks on the way get no callee-saved
//!   register. The back end can then move the prologue off that path (shrink-wrapping).

use firth_table::{Lists, Table};

use crate::code::{Code, PerClass};
use crate::function::Block;
use crate::liveness::Liveness;
use crate::registers::{Machine, RegisterSet};

/// A callee-saved register pays once it is wanted this often for each run of the prologue.
const BREAK_EVEN: f32 = 0.6;
/// What a block's spill code costs by its size alone, in runs of the prologue.
const SIZE_COST: f32 = 0.04;
/// An early exit that is taken less often than this is not worth keeping clear.
const LEAST_EARLY_EXIT: f32 = 0.1;

pub(crate) struct Supply {
    /// The registers of the blocks that run after the prologue.
    framed: RegisterSet,
    pub callee_saved: RegisterSet,
    /// Whether each block runs before the prologue. All predecessors of such a block do too.
    is_frameless: Table<Block, bool>,
}

impl Supply {
    /// Every register, everywhere.
    pub fn unlimited(code: &Code, machine: &Machine) -> Self {
        let is_frameless = Table::filled(code.block_count(), false);
        Supply { framed: RegisterSet::ALL, callee_saved: machine.callee_saved, is_frameless }
    }

    pub fn economical(code: &Code, liveness: &Liveness, machine: &Machine) -> Self {
        let callee_saved = machine.callee_saved;
        let free = code.classes.map(|class| (class - callee_saved).len() as u32);
        let (is_frameless, prologue_frequency) = frameless_blocks(code, liveness, free);
        let mut framed = RegisterSet::ALL - callee_saved;
        for (index, class) in machine.classes.iter().enumerate() {
            let saved = class.order.iter().filter(|&&register| callee_saved.contains(register));
            for (already, &register) in (free[index]..).zip(saved) {
                let short = code.flow.order.iter().filter(|&&block| liveness.pressure[block].peak[index] > already);
                let gain: f32 = short.map(|&block| code.flow.frequency[block] / prologue_frequency + SIZE_COST).sum();
                if gain < BREAK_EVEN {
                    break;
                }
                framed.insert(register);
            }
        }
        Supply { framed, callee_saved, is_frameless }
    }

    pub fn registers(&self, block: Block) -> RegisterSet {
        if self.is_frameless[block] { self.framed - self.callee_saved } else { self.framed }
    }
}

/// The blocks that run before the prologue, and how often the prologue runs.
fn frameless_blocks(code: &Code, liveness: &Liveness, free: PerClass<u32>) -> (Table<Block, bool>, f32) {
    let flow = &code.flow;
    let is_heavy = |block: Block| {
        let pressure = &liveness.pressure[block];
        let is_call = pressure.first_call.is_some_and(|position| position as usize + 1 < code.insts(block).len());
        is_call || pressure.peak.iter().zip(free).any(|(&peak, free)| peak > free)
    };
    let blocks = || flow.order.iter().copied();
    let none = || (Table::filled(code.block_count(), false), 1.0);
    if is_heavy(Block(0)) || !blocks().any(is_heavy) {
        return none();
    }
    let after_heavy = flood(code, blocks().filter(|&block| is_heavy(block)), &flow.successors, |_| true);
    let exits = blocks().filter(|&block| flow.successors[block].is_empty());
    let escapes = flood(code, exits, &flow.predecessors, |block| !is_heavy(block));
    let is_frameless: Table<Block, bool> = escapes.keys().map(|block| escapes[block] && !after_heavy[block]).collect();
    let mut prologue_frequency = 0.0;
    for block in blocks().filter(|&block| is_frameless[block]) {
        let leaves = |&&to: &&Block| !escapes[to] || (!is_frameless[to] && flow.loop_of[to].is_some());
        prologue_frequency +=
            flow.successors[block].iter().filter(leaves).map(|&to| flow.edge_frequency(block, to)).sum::<f32>();
    }
    if !is_frameless[Block(0)] || prologue_frequency > 1.0 - LEAST_EARLY_EXIT {
        return none();
    }
    (is_frameless, prologue_frequency.max(f32::EPSILON))
}

/// The blocks that can be reached from `seeds` along `edges`, through blocks that are `open`.
fn flood(
    code: &Code,
    seeds: impl Iterator<Item = Block>,
    edges: &Lists<Block, Block>,
    open: impl Fn(Block) -> bool,
) -> Table<Block, bool> {
    let mut reached = Table::filled(code.block_count(), false);
    let mut pending: Vec<Block> = seeds.collect();
    while let Some(block) = pending.pop() {
        if !reached[block] && open(block) {
            reached[block] = true;
            pending.extend_from_slice(&edges[block]);
        }
    }
    reached
}
