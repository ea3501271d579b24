//! Keeps a long chain of `always_inline` functions linear.
//!
//! From the bottom up, each link would copy and simplify all the links below it. So every [`MAX_DEPTH`] links, one
//! leaves its call in place and marks it. The function at the top then inlines the marked calls from the top down,
//! without a commit in between. A marked call leads to a function that was finished before, so that comes to an end.

use firth_ir::internal::*;
use firth_ir::{Attributes, Block, Function, Handle, Node, Symbol};
use rustc_hash::FxHashMap;

use crate::Context;
use crate::module::Callees;

const MAX_DEPTH: u32 = 32;

/// Whether a function exists only to be inlined. It can still be called, should the top of the chain fail to inline it.
pub(super) fn is_link(context: &Context<'_>, symbol: Symbol) -> bool {
    context.symbols[symbol].attributes.has(Attributes::ALWAYS_INLINE) && context.symbols[symbol].is_local()
}

/// Takes the calls of deep links out of `chosen`, and marks them.
pub(super) fn put_off(function: &mut Function, context: &Context<'_>, chosen: &mut FxHashMap<Node, &Function>) {
    chosen.retain(|&call, callee| {
        let is_put_off =
            callee.inlining_depth >= MAX_DEPTH && function.callee(call).is_some_and(|symbol| is_link(context, symbol));
        if is_put_off {
            function.add_call_attributes(call, Attributes::ALWAYS_INLINE);
        }
        !is_put_off
    });
}

/// The marked calls in the blocks from `first` on.
pub(super) fn put_off_calls<'a>(
    function: &Function,
    first: Block,
    callees: Callees<'a>,
) -> FxHashMap<Node, &'a Function> {
    let marked = |&call: &Node| {
        let (body, _) = callees.get(function.callee(call)?)?;
        let is_marked =
            function.call_attributes(call).has(Attributes::ALWAYS_INLINE) && body.inlining_depth >= MAX_DEPTH;
        (is_marked && super::benefit::fits(function, call, body)).then_some((call, body))
    };
    function.blocks.values()[first.index()..].iter().flat_map(|block| &block.nodes).filter_map(marked).collect()
}
