//! Inlines only the way by which a large function often returns at once.
//!
//! ```text
//! int get(struct file *f) { if (f->left) return f->next; ... }      c = get(f)   =>   c = f->left ? f->next : get(f)
//! ```
//!
//! The other way calls the whole function, which makes its test again. So the code up to the test may have no effect.

use firth_ir::internal::*;
use firth_ir::{Attributes, Block, Builder, Edge, Function, Op, Param, Symbol};

use crate::size;

/// The most code that a quick exit takes, with its test and the call that stays.
const MAX_SIZE: u32 = 16;
/// How many blocks may lie between the test and the return.
const MAX_BLOCKS: usize = 3;
/// The least share of the calls that must take it, if that is known.
const MIN_PROBABILITY: f32 = 0.5;

/// A function that does what `body` does: by its quick exit if it can, and else by calling `symbol`. That call is marked
/// `noinline`, so that it does not get the same test in front of it again.
pub(super) fn extract(body: &Function, symbol: Symbol) -> Option<Function> {
    let quick = quick_edge(body)?;
    let mut function = body.clone();
    let (signature, position) = (body.signature.clone(), body.position_of(body.blocks[Function::ENTRY].terminator));
    let mut builder = Builder::new(&mut function);
    let slow = builder.block();
    builder.switch_to(slow);
    builder.function.position = position;
    let args: Vec<_> = (0..signature.params.len()).map(|index| builder.param(index)).collect();
    let callee = builder.symbol_address(symbol);
    let results = builder.call(callee, &signature, Attributes::NO_INLINE, &args);
    builder.ret(&results);
    function.redirect(Function::ENTRY, 1 - quick, Edge::new(slow, &[]));
    function.commit();
    (function.slots.is_empty() && size::of_function(&function) <= MAX_SIZE).then_some(function)
}

/// The edge by which the entry block soon leads to a return.
fn quick_edge(body: &Function) -> Option<usize> {
    let (entry, signature) = (&body.blocks[Function::ENTRY], &body.signature);
    let is_plain =
        signature.variadic_after.is_none() && signature.params.iter().all(|it| matches!(it, Param::Scalar(..)));
    // A test that reads no memory is mostly a check of the arguments, which seldom fails.
    let only_reads = entry.nodes.iter().any(|&node| body.op(node) == Op::Load)
        && entry.nodes.iter().all(|&node| !body.has_effect(node) && body.op(node) != Op::Call);
    if !is_plain || !only_reads || body.op(entry.terminator) != Op::Branch {
        return None;
    }
    let is_likely = |edge: &Edge| !body.is_weighted(Function::ENTRY) || edge.probability >= MIN_PROBABILITY;
    entry.edges.iter().position(|edge| is_likely(edge) && returns_soon(body, edge.target))
}

fn returns_soon(body: &Function, first: Block) -> bool {
    let next = |&block: &Block| (body.terminator_op(block) == Op::Jump).then(|| body.blocks[block].edges[0].target);
    let makes_no_call = |&block: &Block| body.blocks[block].nodes.iter().all(|&node| body.op(node) != Op::Call);
    let mut path = std::iter::successors(Some(first), next).take(MAX_BLOCKS).take_while(makes_no_call);
    path.any(|block| body.terminator_op(block) == Op::Return)
}
