//! The one way in which edits take effect.
//!
//! A pass records replacements, relinks blocks and assigns variables as it likes. A commit then puts the variables
//! into SSA form, drops what is dead, tidies the CFG, and copies what remains into a fresh arena. Each floating node
//! goes through the rules and the hash table again on the way, operands first, so one sweep does what a worklist
//! would take many visits for.

mod backing;
mod liveness;
mod phis;
mod rebuild;
mod second_return;
mod ssa;
mod tidy;
mod trail;

pub use trail::Trail;

use crate::analysis::Cfg;
use crate::snapshot::Origins;
use crate::{Function, Node, Op, Position};

/// A sweep that decides a branch is followed by another, to drop the arm. This many may decide branches.
const MAX_SWEEPS: usize = 4;

impl Function {
    /// Applies all recorded edits. Every [`Node`], [`Block`](crate::Block) and [`Slot`](crate::Slot) is renumbered.
    ///
    /// This builds the phis and drops what is dead, as the analyses expect. Compiling does it for you, and so does the
    /// end of a pass. It may panic if the function is malformed: see [`verify_function`](crate::verify::verify_function).
    pub fn commit(&mut self) {
        self.arena.memory = Default::default();
        (self.brand, self.first_symbol) = (crate::brand::Brand::NONE, None);
        for block in self.blocks.keys() {
            if self.blocks[block].terminator == Node::NONE {
                self.terminate(block, Op::Unreachable, &[], []);
            }
        }
        if !self.variables.is_empty() {
            if self.has_second_returns {
                second_return::keep_variables(self);
            }
            ssa::construct(self);
        }
        for sweep in 1.. {
            if !self.sweep(sweep <= MAX_SWEEPS) {
                break;
            }
        }
        self.position = Position::NONE;
    }

    /// Says whether another sweep is needed.
    fn sweep(&mut self, may_decide: bool) -> bool {
        self.shorten_replacements();
        tidy::decide_terminators(self);
        let cfg = Cfg::new(self);
        let origins = self.snapshots.is_some().then(|| Origins::new(self, &cfg));
        phis::replace_redundant(self, &cfg);
        let live = liveness::mark(self, &cfg);
        liveness::prune(self, &cfg, &live);
        let lost_a_branch = self.folds && tidy::bypass_empty_blocks(self, &cfg, &live);
        let decided = rebuild::rebuild(self, &live, origins, may_decide);
        decided || (lost_a_branch && may_decide)
    }

    /// Points each replaced node straight at the end of its chain of replacements.
    fn shorten_replacements(&mut self) {
        for start in self.arena.replacements.keys() {
            let (mut node, end) = (start, self.resolve(start));
            while node != end {
                node = std::mem::replace(&mut self.arena.replacements[node], end);
            }
        }
    }
}
