//! What calls need on every target.

use firth_ir::internal::*;
use firth_ir::{Attributes, Catch, Convention, Handle, Node, NodeData, Op, Signature, Type};
use firth_regalloc::RegisterSet;

use super::{Select, Selector};
use crate::Error;
use crate::machine::{Anchor, Reg, Spot, index_of};

/// Whether a parameter or a result is a vector of 256 bits.
pub fn has_wide(signature: &Signature) -> bool {
    signature.params.iter().chain(&signature.results).any(|param| param.ty().is_wide())
}

/// The bytes of arguments that a callee with this lowered signature takes off the stack.
pub fn popped_bytes<I: Select>(signature: &Signature) -> u32 {
    if signature.convention == Convention::Tail { I::stack_bytes(signature).next_multiple_of(16) as u32 } else { 0 }
}

impl<I: Select> Selector<'_, I> {
    /// Where the function's own arguments on the stack start.
    pub fn own_arguments(&self) -> Spot {
        (Anchor::Incoming, self.code.frame.arguments.growth as i32)
    }

    /// Whether every register may have changed when `call` returns, as it has after a `longjmp`.
    pub fn keeps_no_register(&self, call: Node) -> bool {
        self.function.call_attributes(call).has(Attributes::RETURNS_TWICE)
            || self.function.call_signature(call).catches() == Some(Catch::Asynchronous)
    }

    /// Where those of a tail call with this signature start.
    pub fn tail_arguments(&self, signature: &Signature) -> Spot {
        (Anchor::Incoming, (self.code.frame.arguments.size - popped_bytes::<I>(signature)) as i32)
    }

    /// Has the return or the tail call that was emitted last pop all but the arguments that it passes.
    pub fn pop_arguments(&mut self, passed: Option<&Signature>) {
        let popped = self.code.frame.arguments.size - passed.map_or(0, popped_bytes::<I>);
        self.code.implicit.last_mut().expect("the table is never empty").popped = popped;
    }

    /// Completes the call that was emitted last. Its convention lets the callee overwrite `clobbered`.
    pub fn note_call(&mut self, signature: &Signature, clobbered: RegisterSet) {
        let (popped, frame) = (popped_bytes::<I>(signature), &mut self.code.frame);
        // The unwinder could not tell where the stack pointer is.
        frame.has_frame_pointer |= popped > 0;
        frame.calls = true;
        frame.clobbered |= clobbered;
        self.code.implicit.last_mut().expect("the table is never empty").popped = popped;
    }

    /// Whether the root is a call that must not go through the procedure linkage table: the dynamic linker's resolver
    /// keeps only the registers that C's convention needs.
    pub fn must_bind_early(&self) -> bool {
        let is_call = self.root != Node::NONE && self.op(self.root) == Op::Call;
        is_call && !matches!(self.function.call_signature(self.root).convention, Convention::C | Convention::Tail)
    }

    /// Refuses the use of a pinned register that is not there.
    pub fn check_pinned_register(&self) -> Result<(), Error> {
        let refusal = || Error::new("there is no pinned register: set `Options::pinned_register`");
        self.options.pinned_register.then_some(()).ok_or_else(refusal)
    }

    /// Tells debuggers of a variable that is this parameter's copy on the stack.
    pub fn note_home(&mut self, param: usize, spot: Spot) {
        let is_param = |home: &NodeData| home.op == Op::Param && home.payload == param as u64;
        let homes = self.function.homes.iter().filter(|&&(_, home)| is_param(self.function.node(home)));
        self.code.pools.homes.extend(homes.map(|&(variable, _)| (variable, spot)));
    }

    /// This takes no instruction, only an entry in the unwind table.
    pub fn on_unwind(&mut self, node: Node) -> Result<(), Error> {
        let [routine, slot] = self.operands(node);
        let (Some(routine), Some(slot)) = (self.function.symbol(routine), self.function.slot(slot)) else {
            return Err(Error::new("'on_unwind' takes a symbol and a slot"));
        };
        if self.function.catches() {
            return Err(Error::new("a function with 'on_unwind' cannot catch exceptions"));
        }
        self.code.pools.personality = Some((routine.index() as u32, slot.index() as u32));
        Ok(())
    }

    pub fn runtime_index(&mut self, name: &'static str) -> u32 {
        index_of(&mut self.code.pools.runtime, name)
    }

    /// Refuses a call that had to be a tail call.
    pub fn check_plain_call(&self, node: Node) -> Result<(), Error> {
        if self.function.is_musttail_call(node) {
            return Err(Error::new(
                "this call cannot be a tail call: its arguments do not fit, its calling convention differs, or its \
                 result is not returned as it is",
            ));
        }
        Ok(())
    }

    /// Gives the call `node`, or the nodes that pick its results, their registers.
    pub fn define_results(&mut self, node: Node, values: &[[Reg; 2]]) {
        if let ([only], true) = (values, self.ty(node) != Type::Void) {
            self.define_pair(node, *only);
        }
        for (result, index) in self.survey.results(self.function, node) {
            self.define_pair(result, values[index]);
        }
    }
}
