//! Inlining. Callees are finished before their callers, so a body is simplified once however often it is copied, and
//! its size is known. [`benefit`] decides; [`splice`] does the copying.

mod benefit;
mod catching;
mod chains;
mod flatten;
mod quick_exit;
pub(crate) mod recursion;
mod splice;

use firth_ir::internal::*;
use firth_ir::{Attributes, Block, Builder, Function, Handle, Node};
use rustc_hash::FxHashMap;

pub(super) use self::benefit::Summary;
use crate::{Context, Pass};

pub(crate) const PASS: Pass =
    Pass::new("inline", "replaces calls with their callees' bodies where that pays", |f, context| {
        run(f, context, true)
    });

pub(crate) const FORCED: Pass =
    Pass::new("inline-always", "inlines the `always_inline` functions", |f, context| run(f, context, false)).required();

fn run(function: &mut Function, context: &Context<'_>, by_benefit: bool) -> bool {
    let Some(callees) = context.callees else { return false };
    if by_benefit && context.wishes(Attributes::FLATTEN) {
        return flatten::run(function, context, callees);
    }
    let mut chosen = benefit::choose(function, context, callees, by_benefit).into_iter().collect();
    if chains::is_link(context, context.symbol) {
        chains::put_off(function, context, &mut chosen);
        return inline(function, context, &chosen);
    }
    let (changed, mut first) = (!chosen.is_empty(), Function::ENTRY);
    while !chosen.is_empty() {
        let added = Block::new(function.blocks.len());
        inline_from(function, first, context, &chosen);
        (first, chosen) = (added, chains::put_off_calls(function, added, callees));
    }
    changed
}

/// Replaces each of the `chosen` calls with the body beside it, and says whether there was any.
fn inline(function: &mut Function, context: &Context<'_>, chosen: &FxHashMap<Node, &Function>) -> bool {
    if !chosen.is_empty() {
        inline_from(function, Function::ENTRY, context, chosen);
    }
    !chosen.is_empty()
}

fn inline_from(function: &mut Function, first: Block, context: &Context<'_>, chosen: &FxHashMap<Node, &Function>) {
    if context.options.debug_info {
        function.keep_snapshots();
    }
    let (added, mut throwers) = (Block::new(function.blocks.len()), catching::Throwers::default());
    Builder::expand_calls(function, first, |builder, call| {
        Some(splice::splice(builder, call, chosen.get(&call)?, context.symbols, &mut throwers))
    });
    throwers.catch(function, added);
}
