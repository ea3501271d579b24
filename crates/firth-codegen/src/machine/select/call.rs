//! What calls need on every target.

use firth_ir::internal::*;
use firth_ir::{Attributes, Handle, Node, NodeData, Op, Signature, Type};

use super::{Select, Selector};
use crate::Error;
use crate::machine::{Reg, Spot, index_of};

/// Whether a parameter or a result is a vector of 256 bits.
pub fn has_wide(signature: &Signature) -> bool {
    signature.params.iter().chain(&signature.results).any(|param| param.ty().is_wide())
}

impl<I: Select> Selector<'_, I> {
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
        if self.function.call_attributes(node).has(Attributes::MUST_TAIL) {
            return Err(Error::new(
                "this call cannot be a tail call: its arguments do not fit, or its result is not returned as it is",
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
