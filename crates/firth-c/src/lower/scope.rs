//! Leaving scopes: running cleanups, ending the lives of slots, and freeing variable-length arrays.
//!
//! Each kind of duty has a stack of the variables in scope, outermost first. Scopes nest, so a binary search finds how
//! much of a stack a jump leaves behind, and one restore of the stack pointer frees all the arrays there.
//!
//! A jump that leaves a few cleanups runs them itself. Returns and longer jumps share one chain of blocks, so that the
//! code stays linear. A variable says where to get off:
//!
//! ```text
//! goto out:  stop = 7;  jump c2        c2:  drop(&c);  jump c1
//! return:    stop = 9;  jump c2        c1:  drop(&b);  switch stop: 7 => out, else c0
//!                                      c0:  drop(&a);  return
//! ```

use firth::ir::{self, Block, Handle, Node, Op, Slot, Variable};

use super::function::FunctionLowering;
use crate::tree::{ExprId, LabelId, LocalId};

/// Every jump out of a scope ends the lives in it, so only this many at once have markers. Others last the whole call.
const MAX_MARKED_LIVES: usize = 128;

/// The most cleanups that a jump runs itself.
const MAX_COPIED_CLEANUPS: usize = 4;

/// The blocks that run one cleanup for all who share it.
struct Link {
    start: Block,
    /// It stays open until the cleanup's scope ends.
    end: Block,
    /// Where those go on for whom this is the last cleanup. Each is known by its block's number.
    stops: Vec<Block>,
}

/// What must happen on leaving the scopes that are open.
#[derive(Default)]
pub(super) struct Exits {
    /// The call of each variable that has the attribute `cleanup`.
    pub cleanups: Vec<(LocalId, ExprId)>,
    pub pads: super::unwinding::Pads,
    /// A link for each of the outermost cleanups.
    chain: Vec<Link>,
    /// The number of the block at which to leave the chain.
    stop: Option<Variable>,
    /// The block that returns after the chain, and what it returns.
    returning: Option<Block>,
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
        self.pads.truncate(heights.cleanups);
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
        self.close_chain(outside.cleanups);
        self.exits.truncate(outside);
        self.builder.return_to_scope(bound);
        result
    }

    /// Leaves the scopes that do not hold a label.
    pub(super) fn leave_scopes_for(&mut self, label: LabelId) {
        let position = self.unit.labels[label].position.unwrap_or(0);
        let stays = |local: LocalId| self.unit.locals[local].scope.contains(&position);
        let mut staying = Heights {
            cleanups: self.exits.cleanups.partition_point(|entry| stays(entry.0)),
            lives: self.exits.lives.partition_point(|entry| stays(entry.0)),
            arrays: self.exits.arrays.partition_point(|entry| stays(entry.0)),
        };
        if self.builder.is_open() && self.exits.cleanups.len() - staying.cleanups > MAX_COPIED_CLEANUPS {
            let stop = self.builder.block();
            self.follow_chain(staying.cleanups, stop);
            self.builder.switch_to(stop);
            // The lives go without their markers, which only makes them longer.
            staying = Heights { arrays: staying.arrays, ..self.exits.heights() };
        }
        self.leave_scopes(staying);
    }

    fn leave_scopes(&mut self, staying: Heights) {
        for index in (staying.cleanups..self.exits.cleanups.len()).rev() {
            if self.builder.is_open() {
                self.clean_up(index);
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
            return self.exit(results);
        }
        for (index, &value) in results.iter().enumerate() {
            if index == self.exits.results.len() {
                self.exits.results.push(self.builder.variable(self.builder.ty(value)));
            }
            self.builder.write(self.exits.results[index], value);
        }
        let known = self.exits.returning;
        let stop = *self.exits.returning.get_or_insert_with(|| self.builder.block());
        self.follow_chain(0, stop);
        if known.is_none() {
            self.builder.switch_to(stop);
            let results: Vec<Node> = self.exits.results.iter().map(|&result| self.builder.read(result)).collect();
            self.exit(&results);
        }
    }

    /// Ends the current block with a jump into the chain, which runs all cleanups but the first `staying` ones.
    fn follow_chain(&mut self, staying: usize, stop: Block) {
        let from = self.builder.current_block();
        for index in self.exits.chain.len()..self.exits.cleanups.len() {
            let start = self.builder.block();
            self.builder.switch_to(start);
            self.clean_up(index);
            self.exits.chain.push(Link { start, end: self.builder.current_block(), stops: Vec::new() });
        }
        self.exits.chain[staying].stops.push(stop);
        self.builder.switch_to(from);
        let variable = *self.exits.stop.get_or_insert_with(|| self.builder.variable(ir::Type::I32));
        let number = self.builder.int(ir::Type::I32, stop.index() as i64);
        self.builder.write(variable, number);
        self.builder.jump(self.exits.chain[self.exits.cleanups.len() - 1].start);
    }

    /// Ends the links of the cleanups that go out of scope, since nobody else can stop there now.
    fn close_chain(&mut self, staying: usize) {
        let current = self.builder.current_block();
        while self.exits.chain.len() > staying
            && let (Some(Link { end, mut stops, .. }), Some(variable)) = (self.exits.chain.pop(), self.exits.stop)
        {
            self.builder.switch_to(end);
            stops.sort_unstable();
            stops.dedup();
            match self.exits.chain.last().map(|outer| outer.start).or_else(|| stops.pop()) {
                Some(onward) if stops.is_empty() => self.fall_into(onward),
                Some(onward) if self.builder.is_open() => {
                    let case = |&stop: &Block| (stop.index() as u64, stop.index() as u64, stop);
                    let number = self.builder.read(variable);
                    self.builder.switch(number, onward, &stops.iter().map(case).collect::<Vec<_>>());
                }
                _ => self.builder.unreachable(),
            }
        }
        self.builder.switch_to(current);
    }
}
