//! The one way in which edits take effect.
//!
//! A pass records replacements, relinks blocks and assigns variables as it likes. A commit then puts the variables
//! into SSA form, drops what is dead, tidies the CFG, and copies what remains into a fresh arena. Say that a pass has
//! replaced the load `%1` by 0:
//!
//! ```text
//! before                     first sweep                                 second sweep
//! a: %1 = load %p            %1 is not marked live, and goes
//!    %2 = eq %1, 0           is above a replacement, so folds to true
//!    branch %2, b, c         is decided, and becomes `jump b`            a and b are joined
//! b: return %x               is copied with no look at the rules         a: return %x
//! c: call @f; ...            is left empty                               is not reached, and goes
//! ```
//!
//! Operands are copied before their users, so one sweep does what a worklist would take many visits for. The copy is
//! also what keeps the numbers in the order of the source, which lets every analysis be one scan of a dense array.
//! What an edit did not touch takes a short way: an unchanged node skips the rules, and an unchanged CFG is not
//! analysed again.

mod backing;
mod liveness;
mod phis;
mod rebuild;
mod second_return;
mod ssa;
mod tidy;
pub(crate) mod trail;

pub use trail::Trail;

use std::borrow::Cow;

use self::tidy::Tidied;
use crate::analysis::{Cfg, reverse_postorder};
use crate::internal::*;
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
        self.commit_knowing(None);
    }

    fn current_cfg<'a>(&self, earlier: Option<Cow<'a, Cfg>>) -> Cow<'a, Cfg> {
        earlier.filter(|cfg| cfg.describes(self)).unwrap_or_else(|| Cow::Owned(Cfg::new(self)))
    }

    /// Says whether another sweep is needed.
    fn sweep(&mut self, earlier: Option<Cow<'_, Cfg>>, may_decide: bool) -> bool {
        self.shorten_replacements();
        tidy::decide_terminators(self);
        let cfg = self.current_cfg(earlier);
        let origins = self.snapshots.is_some().then(|| Origins::new(self, &cfg));
        phis::replace_redundant(self, &cfg);
        let live = liveness::mark(self, &cfg);
        liveness::prune(self, &cfg, &live);
        let tidied = if self.folds { tidy::bypass_empty_blocks(self, &cfg, &live) } else { Tidied::Nothing };
        let order = if tidied == Tidied::Nothing { cfg.order().to_vec() } else { reverse_postorder(self) };
        let decided = rebuild::rebuild(self, order, &live, origins, may_decide);
        let is_all_live = !self.arena.has_dead_nodes && !decided && tidied != Tidied::Branches;
        self.arena.all_live = is_all_live.then(|| self.node_count());
        decided || (tidied == Tidied::Branches && may_decide)
    }

    /// Points each replaced node straight at the end of its chain of replacements.
    fn shorten_replacements(&mut self) {
        for start in self.arena.replacements.keys() {
            if self.arena.replacements[start] == Node::NONE {
                continue;
            }
            let (mut node, end) = (start, self.resolve(start));
            while node != end {
                node = std::mem::replace(&mut self.arena.replacements[node], end);
            }
        }
    }
}

#[easy_ext::ext(Committing)]
pub impl Function {
    /// Commits, given the CFG as it was before the edits. That saves time if they have left it as it was.
    fn commit_knowing(&mut self, earlier: Option<&Cfg>) {
        self.arena.memory = Default::default();
        self.decisions.clear();
        self.is_simplified = false;
        (self.brand, self.first_symbol) = (crate::brand::Brand::NONE, None);
        for block in self.blocks.keys() {
            if self.blocks[block].terminator == Node::NONE {
                self.terminate(block, Op::Unreachable, &[], []);
            }
        }
        if self.has_second_returns && !self.variables.is_empty() {
            second_return::keep_variables(self);
        }
        let mut cfg = earlier.map(Cow::Borrowed);
        if !self.variables.is_empty() {
            let cfg = cfg.insert(self.current_cfg(earlier.map(Cow::Borrowed)));
            ssa::construct(self, cfg);
        }
        for sweep in 1.. {
            if !self.sweep(cfg.take(), sweep <= MAX_SWEEPS) {
                break;
            }
        }
        self.position = Position::NONE;
    }
}
