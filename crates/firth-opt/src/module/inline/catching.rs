//! Inlining at a call that catches: the calls in the copied body must catch in its place.
//!
//! Each of them lands at the block after the body, with the exception among that block's arguments. The caller's own
//! branch on it is still there, and jump threading then leads each edge straight to its side of that branch. An exception
//! leaves the callee's safepoints on its way.

use firth_ir::internal::*;
use firth_ir::{Block, Builder, Catch, Edge, Function, Node, NodeData, Op, Type};
use rustc_hash::FxHashMap;

/// The copied calls that are still to catch, each with the block after its body and the number of safepoints around it.
#[derive(Default)]
pub(super) struct Throwers(FxHashMap<Node, (Catch, Block, usize)>);

impl Throwers {
    pub(super) fn add(&mut self, function: &mut Function, call: Node, catch: Catch, after: Block, safepoints: usize) {
        let (signature, attributes) = (function.call_signature(call), function.call_attributes(call));
        match signature.catches() {
            None if attributes.may_unwind() => _ = self.0.insert(call, (catch, after, safepoints)),
            // The search for a handler sees one call in each frame, so a cleanup within a handler must own up to it.
            Some(own) if own < catch => {
                let payload = function.call_payload(&signature.catching(catch), attributes);
                function.overwrite(call, function.node(call).with_payload(payload));
            }
            _ => {}
        }
    }

    /// Rebuilds the calls, which are in the blocks from `first` on.
    pub(super) fn catch(self, function: &mut Function, first: Block) {
        if self.0.is_empty() {
            return;
        }
        Builder::expand_calls(function, first, |builder, call| {
            let (catch, after, safepoints) = *self.0.get(&call)?;
            let function = &*builder.function;
            let (signature, attributes) = (function.call_signature(call).clone(), function.call_attributes(call));
            let operands = function.operands(call).to_vec();
            let (results, landing) = builder.try_call(operands[0], &signature, attributes, &operands[1..], catch);

            let function = &mut *builder.function;
            let types: Vec<_> = function.blocks[after].phis.iter().map(|&phi| function.ty(phi)).collect();
            let mut args: Vec<Node> = types.into_iter().map(|ty| function.undef(ty)).collect();
            *args.last_mut().expect("the exception is an argument") = landing.exception;
            for _ in 0..safepoints {
                function.append(landing.block, NodeData::new(Op::LeaveSafepoint, Type::Void, &[]));
            }
            function.jump(landing.block, Edge::new(after, &args));
            Some(results.to_vec())
        });
    }
}
