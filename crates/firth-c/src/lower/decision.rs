//! Notes which branches make up a Boolean expression, for condition coverage.

use firth::ir::{Block, Condition, Decision};
use rustc_hash::FxHashMap;

/// A decision that is being lowered.
#[derive(Default)]
pub(super) struct OpenDecision {
    /// The block in which the current operand started, unless it is the first.
    start: Option<Block>,
    /// Each branch's block and targets, and whether it tests the opposite of its condition.
    branches: Vec<(Block, [Block; 2], bool)>,
    /// For the start of an operand, the index of its branch.
    conditions: FxHashMap<Block, u32>,
    /// For the start of a constant operand, where it leads.
    shortcuts: FxHashMap<Block, Block>,
}

impl OpenDecision {
    pub fn start_operand(&mut self, block: Block) {
        self.start = Some(block);
    }

    pub fn add_constant(&mut self, target: Block) {
        self.shortcuts.extend(self.start.map(|start| (start, target)));
    }

    pub fn add_branch(&mut self, block: Block, targets: [Block; 2], is_negated: bool) {
        self.conditions.extend(self.start.map(|start| (start, self.branches.len() as u32)));
        self.branches.push((block, targets, is_negated));
    }

    /// The decision that leads to `yes` if it holds. It has no conditions if it is constant.
    pub fn finish(self, yes: Block) -> Decision {
        let number = |target: Block| {
            let end = std::iter::successors(Some(target), |block| self.shortcuts.get(block).copied()).last();
            let outcome = self.branches.len() as u32 + u32::from(end == Some(yes));
            end.and_then(|end| self.conditions.get(&end).copied()).unwrap_or(outcome)
        };
        let condition =
            |&(block, targets, is_negated): &(_, [Block; 2], _)| Condition::new(block, is_negated, targets.map(number));
        self.branches.iter().map(condition).collect()
    }
}
