//! Blocks, and the variables that live and die with them.

use firth_table::Run;

use super::function::FunctionState;
use super::jump::BlockStart;
use super::{Checker, Meaning};
use crate::options::Standard;
use crate::source::Location;
use crate::tree::{Statement, StatementId, StatementKind};

/// A block whose statements are being read.
pub(crate) struct OpenBlock {
    pub first_statement: usize,
    pub first_literal: usize,
    /// Its position among the labels and jumps.
    pub start: u32,
    pub jumps: BlockStart,
    pub location: Location,
}

impl Checker<'_, '_> {
    pub fn function_state(&mut self) -> &mut FunctionState {
        self.function.as_mut().expect("statements are only read inside a function")
    }

    /// Appends a statement to the innermost open block.
    pub fn emit(&mut self, kind: StatementKind, location: Location) {
        let statement = self.unit.statements.push(Statement { kind, location });
        if let Some(function) = &mut self.function {
            function.statements.push(statement);
        }
    }

    /// Ends a block's scope and returns its statements.
    pub fn close_block(&mut self, block: &OpenBlock) -> Run {
        let (entries, end) = (self.jumps().end_block(block.jumps), self.position());
        let has_labels = !entries.is_empty();
        for index in 0..self.scopes.innermost().len() {
            if let Meaning::Local(id) = self.scopes.innermost()[index].meaning {
                let local = &mut self.unit.locals[id];
                (local.scope.end, local.entered_in_order) = (end, !has_labels);
                self.jumps().defer_order(id, &entries);
                self.warn_of_unused_local(id);
            }
        }
        self.scopes.leave();
        let literals = self.function_state().literals.split_off(block.first_literal);
        // Before C99, a controlled statement was no block of its own.
        if !literals.is_empty() && !has_labels && self.context().options.standard >= Standard::C99 {
            self.declare_literals(literals, block, end);
        }
        let statements = &mut self.function.as_mut().expect("blocks are only read inside a function").statements;
        let run = self.unit.block_items.push(&statements[block.first_statement..]);
        statements.truncate(block.first_statement);
        run
    }

    /// Declares the compound literals whose address is taken at the start of their block, with which they live and die.
    fn declare_literals(&mut self, mut literals: Vec<crate::tree::LocalId>, block: &OpenBlock, end: u32) {
        literals.retain(|&id| self.unit.locals[id].address_taken && !self.types().is_scalar(self.unit.locals[id].ty));
        let count = literals.len();
        for id in literals {
            let local = &mut self.unit.locals[id];
            (local.scope, local.entered_in_order) = (block.start..end, true);
            self.emit(StatementKind::Declare(id, crate::tree::InitialValue::None), block.location);
        }
        self.function_state().statements[block.first_statement..].rotate_right(count);
    }

    pub fn block_statement(&mut self, block: &OpenBlock) -> StatementId {
        let kind = StatementKind::Block(self.close_block(block));
        self.unit.statements.push(Statement { kind, location: block.location })
    }

    /// Whether the first clause of a `for` declares this, and it is not an automatic variable. A tag that is only
    /// mentioned there, and a function that is only called, do not count.
    pub fn is_foreign_to_for(&self, meaning: Meaning) -> bool {
        match meaning {
            Meaning::Local(_) => false,
            Meaning::Global(global) => !self.unit.globals[global].implicit,
            Meaning::Typedef(ty) => !self.types().is_erroneous(ty),
            Meaning::Tag(_) | Meaning::Enumerator(..) | Meaning::Label(_) | Meaning::Postponed(_) => true,
        }
    }
}
