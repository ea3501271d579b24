//! Leaving scopes: running cleanups, ending the lives of slots, and freeing variable-length arrays.
//!
//! Each kind of duty has a stack of the variables in scope, outermost first. Scopes nest, so a binary search finds how
//! much of a stack a jump leaves behind, and one restore of the stack pointer frees all the arrays there.

use firth::ir::{self, Block, Node, Op, Slot, Variable};

use super::function::FunctionLowering;
use crate::tree::{ExprId, LabelId, LocalId};

/// Every jump out of a scope ends the lives in it, so only this many at once have markers. Others last the whole call.
const MAX_MARKED_LIVES: usize = 128;

/// What must happen on leaving the scopes that are open.
#[derive(Default)]
pub(super) struct Exits {
    /// The call of each variable that has the attribute `cleanup`.
    pub cleanups: Vec<(LocalId, ExprId)>,
    /// For the outermost cleanups, a block that runs each and goes on to the one outside it. All returns share them.
    return_path: Vec<Block>,
    /// What is returned at the end of that path.
    results: Vec<Variable>,
    lives: Vec<(LocalId, Slot)>,
    /// Each variable-length array, with the variable that holds the stack pointer from before it.
    arrays: Vec<(LocalId, Variable)>,
    /// How many of the arrays last until the function returns.
    kept_arrays: usize,
}

/// The heights of the stacks in [`Exits`].
#[derive(Clone, Copy)]
struct Heights {
    cleanups: usize,
    lives: usize,
    arrays: usize,
}

impl Exits {
    fn heights(&self) -> Heights {
        Heights { cleanups: self.cleanups.len(), lives: self.lives.len(), arrays: self.arrays.len() }
    }

    fn truncate(&mut self, heights: Heights) {
        self.cleanups.truncate(heights.cleanups);
        self.return_path.truncate(heights.cleanups);
        self.lives.truncate(heights.lives);
        self.arrays.truncate(heights.arrays);
        self.kept_arrays = self.kept_arrays.min(heights.arrays);
    }

    /// Stack that `alloca` gives lasts until the function returns, so the arrays below it must last as long.
    pub fn keep_stack(&mut self) {
        self.kept_arrays = self.arrays.len();
    }
}

impl FunctionLowering<'_, '_> {
    /// Marks a variable's slot as in use until its scope is left.
    pub(super) fn begin_life(&mut self, local: LocalId, slot: Slot) {
        if self.exits.lives.len() < MAX_MARKED_LIVES {
            self.builder.slot_begin(slot);
            self.exits.lives.push((local, slot));
        }
    }

    /// Notes the stack pointer, to which leaving the scope of a variable-length array returns.
    pub(super) fn save_stack(&mut self, array: LocalId) {
        let saved = self.builder.variable(ir::Type::POINTER);
        let stack = self.builder.operation(Op::StackSave, ir::Type::POINTER, &[], 0);
        self.builder.write(saved, stack);
        self.exits.arrays.push((array, saved));
    }

    /// Runs `lower` in a new scope, and leaves that scope.
    pub(super) fn in_scope<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let (outside, bound) = (self.exits.heights(), self.builder.scope());
        self.block_depth += 1;
        let result = lower(self);
        self.close_scope();
        self.block_depth -= 1;
        self.leave_scopes(outside);
        self.exits.truncate(outside);
        self.builder.return_to_scope(bound);
        result
    }

    /// Leaves the scopes that do not hold a label.
    pub(super) fn leave_scopes_for(&mut self, label: LabelId) {
        let position = self.unit.labels[label].position.unwrap_or(0);
        let stays = |local: LocalId| self.unit.locals[local].scope.contains(&position);
        self.leave_scopes(Heights {
            cleanups: self.exits.cleanups.partition_point(|entry| stays(entry.0)),
            lives: self.exits.lives.partition_point(|entry| stays(entry.0)),
            arrays: self.exits.arrays.partition_point(|entry| stays(entry.0)),
        });
    }

    fn leave_scopes(&mut self, staying: Heights) {
        for index in (staying.cleanups..self.exits.cleanups.len()).rev() {
            if self.builder.is_open() {
                self.clean_up(self.exits.cleanups[index].1);
            }
        }
        if !self.builder.is_open() {
            return;
        }
        self.exits.lives[staying.lives..].iter().rev().for_each(|&(_, slot)| self.builder.slot_end(slot));
        if let Some(&(_, saved)) = self.exits.arrays.get(staying.arrays.max(self.exits.kept_arrays)) {
            let stack = self.builder.read(saved);
            self.builder.operation(Op::StackRestore, ir::Type::Void, &[stack], 0);
        }
    }

    /// Runs all cleanups, which is all that leaving the function needs, and returns.
    pub(super) fn leave_function(&mut self, results: &[Node]) {
        if self.exits.cleanups.is_empty() || !self.builder.is_open() {
            return self.builder.ret(results);
        }
        for (index, &value) in results.iter().enumerate() {
            if index == self.exits.results.len() {
                self.exits.results.push(self.builder.variable(self.builder.ty(value)));
            }
            self.builder.write(self.exits.results[index], value);
        }
        let (shared, built) = (self.exits.return_path.last().copied(), self.exits.return_path.len());
        self.exits.return_path.resize_with(self.exits.cleanups.len(), || self.builder.block());
        for index in (built..self.exits.cleanups.len()).rev() {
            self.continue_in(self.exits.return_path[index]);
            self.clean_up(self.exits.cleanups[index].1);
        }
        if let Some(block) = shared {
            return self.fall_into(block);
        }
        let results: Vec<Node> = self.exits.results.iter().map(|&result| self.builder.read(result)).collect();
        self.builder.ret(&results);
    }
}
