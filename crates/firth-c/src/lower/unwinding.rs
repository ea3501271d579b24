//! `-fexceptions`: cleanups also run when an exception, `pthread_exit` or a cancellation unwinds their frame.
//!
//! Each cleanup in scope has a landing pad, which runs it and goes on to that of the cleanup around it. The outermost
//! hands the exception back to the unwinder. A call that may throw lands at the innermost:
//!
//! ```text
//! work()  --throws-->  pad 1:  drop(&b)  -->  pad 0:  drop(&a)  -->  _Unwind_Resume(exception)
//! ```

use firth::ir::{self, Attributes, Block, Catch, Node, Results, Signature, Variable};

use super::function::FunctionLowering;
use super::place::Value;
use crate::tree::{ExprId, ExprKind, LocalId};
use crate::types::Type;

/// The landing pads of the cleanups that are in scope.
#[derive(Default)]
pub(super) struct Pads {
    /// The outermost first, each with what the calls that land there catch.
    blocks: Vec<(Block, Catch)>,
    exception: Option<Variable>,
}

impl Pads {
    pub fn truncate(&mut self, cleanups: usize) {
        self.blocks.truncate(cleanups);
    }
}

impl FunctionLowering<'_, '_> {
    /// Brings a variable's cleanup into scope.
    pub(super) fn add_cleanup(&mut self, local: LocalId, call: ExprId) {
        self.exits.cleanups.push((local, call));
        if !self.options.exceptions {
            return;
        }
        let exception = *self.exits.pads.exception.get_or_insert_with(|| self.builder.variable(ir::Type::POINTER));
        let (current, pad) = (self.builder.current_block(), self.builder.block());
        self.builder.switch_to(pad);
        self.discard(call);
        match self.exits.pads.blocks.last() {
            Some(&(outer, _)) => self.fall_into(outer),
            None if self.builder.is_open() => {
                let exception = (Value::Scalar(self.builder.read(exception)), Type::VOID_POINTER);
                self.call_runtime("_Unwind_Resume", &[exception], Type::VOID, Attributes::NO_RETURN | Attributes::COLD);
            }
            None => {}
        }
        let outer = self.exits.pads.blocks.last().map_or(Catch::Cleanup, |&(_, catch)| catch);
        self.exits.pads.blocks.push((pad, if self.handles_cancellation(call) { Catch::Asynchronous } else { outer }));
        self.builder.switch_to(current);
    }

    /// Whether a cleanup is the C library's form of `pthread_cleanup_push`. POSIX promises that those run even when a
    /// thread is cancelled between calls.
    fn handles_cancellation(&self, call: ExprId) -> bool {
        let ExprKind::Call(callee, _) = self.unit.kind(call) else { return false };
        let name = |function| self.module.context.names.text(self.unit.globals[function].name);
        self.unit.direct_callee(callee).is_some_and(|function| name(function) == "__pthread_cleanup_routine")
    }

    /// Runs one of the cleanups in the ordinary way. If it throws, only those around it are left to run.
    pub(super) fn clean_up(&mut self, index: usize) {
        let pads = &mut self.exits.pads.blocks;
        let finished = pads.split_off(index.min(pads.len()));
        self.discard(self.exits.cleanups[index].1);
        self.exits.pads.blocks.extend(finished);
    }

    /// Makes a call that does not skip the cleanups in scope, if it throws.
    pub(super) fn guarded_call(
        &mut self,
        callee: Node,
        signature: &Signature,
        attributes: Attributes,
        arguments: &[Node],
    ) -> Results {
        let Pads { blocks, exception } = &self.exits.pads;
        let Some((&(pad, catch), exception)) = blocks.last().zip(*exception).filter(|_| attributes.may_unwind()) else {
            return self.builder.call(callee, signature, attributes, arguments);
        };
        let (results, landing) = self.builder.try_call(callee, signature, attributes, arguments, catch);
        let next = self.builder.current_block();
        self.builder.switch_to(landing.block);
        self.builder.write(exception, landing.exception);
        self.builder.jump(pad);
        self.builder.switch_to(next);
        results
    }
}
