//! Inlines a small recursive function into itself, a few levels deep.
//!
//! Most calls of such a function are those at the bottom, which test and return. Once inlined, they are only the test.

use firth_ir::internal::*;
use firth_ir::{Attributes, Function, Node};
use rustc_hash::FxHashMap;

use super::Summary;
use super::benefit::fits;
use crate::{Context, Pass, size};

pub(crate) const PASS: Pass = Pass::new("inline-recursion", "inlines a small function into itself", run);

/// The size that the function may grow to, and the most levels that it takes in.
const MAX_SIZE: u32 = 100;
const MAX_LEVELS: usize = 3;

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let calls = own_calls(function, context);
    if calls.is_empty() || !may_inline(function, context) {
        return false;
    }
    let (own_size, blocks) = (size::of_function(function), function.source_blocks());
    let is_warm = |&call: &Node| !context.frequencies(function).is_cold(blocks[call]);
    if own_size * (1 + calls.len() as u32) > MAX_SIZE || !calls.iter().all(is_warm) {
        return false;
    }
    context.remark(function, calls[0], || "inlined the function into itself".to_owned());
    let (body, mut size) = (function.clone(), own_size);
    for _ in 0..MAX_LEVELS {
        let chosen: FxHashMap<_, _> = own_calls(function, context).into_iter().map(|call| (call, &body)).collect();
        size += own_size * chosen.len() as u32;
        if size > MAX_SIZE || !super::inline(function, context, &chosen) {
            break;
        }
        function.commit();
    }
    true
}

fn own_calls(function: &Function, context: &Context<'_>) -> Vec<Node> {
    let is_own = |&node: &Node| function.callee(node) == Some(context.symbol) && fits(function, node, function);
    function.nodes().filter(is_own).collect()
}

/// Slots would make each frame larger, which a deep recursion cannot afford.
fn may_inline(function: &Function, context: &Context<'_>) -> bool {
    let attributes = context.symbols[context.symbol].attributes;
    (context.symbols.is_final(context.symbol) && !attributes.has(Attributes::OPAQUE) && !context.prefers_size())
        && function.slots.is_empty()
        && Summary::new(function, attributes.without(Attributes::ALWAYS_INLINE)).is_some()
}
