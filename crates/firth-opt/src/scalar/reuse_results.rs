//! Value numbering for the pinned nodes that only compute: divisions, float operations, and calls that write no memory.
//!
//! Such a node takes the result of an equal one that dominates it. Calls that read memory must also find it in the
//! same state. Float operations stay apart in a function that may change their mode or clear their exceptions.

use firth_ir::analysis::MemoryState;
use firth_ir::internal::*;
use firth_ir::{Attributes, Block, Effect, Function, Node, Op, Symbols, Table, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::memory::may_stop;
use crate::{Context, Pass};

pub(crate) const PASS: Pass =
    Pass::new("reuse-results", "reuses the results of equal divisions, float operations and pure calls", run);

/// Whether a pinned node's one result depends only on its operands, and perhaps on memory.
pub(crate) fn only_computes(function: &Function, node: Node) -> bool {
    match function.op(node) {
        Op::Call => {
            let attributes = function.call_attributes(node);
            attributes.is_removable() && !attributes.has(Attributes::ALLOCATES) && function.ty(node) != Type::Void
        }
        op => (op.effect() == Effect::Traps && function.is_pinned(node)) || function.is_pinned_for_exceptions(node),
    }
}

/// Whether such a node depends on memory.
pub(crate) fn reads_memory(function: &Function, node: Node) -> bool {
    function.op(node) == Op::Call && !function.call_attributes(node).has(Attributes::NO_MEMORY)
}

/// The functions of `<fenv.h>` after which a float operation may give another result, or has to raise anew.
const ENVIRONMENT_FUNCTIONS: [&str; 8] = [
    "feclearexcept",
    "feenableexcept",
    "feholdexcept",
    "fesetenv",
    "fesetexceptflag",
    "fesetmode",
    "fesetround",
    "feupdateenv",
];

/// Whether a node may change the rounding mode, or clear or unmask the float exceptions.
pub(crate) fn changes_float_environment(function: &Function, symbols: &Symbols, node: Node) -> bool {
    match function.callee(node) {
        Some(callee) => ENVIRONMENT_FUNCTIONS.contains(&symbols[callee].name.as_str()),
        None => function.op(node) == Op::Asm && may_stop(function, node),
    }
}

/// Whether a node that only computes has to stay on its side of such a change. A function of the module counts as only
/// computing even if it has float operations.
pub(crate) fn uses_float_environment(function: &Function, symbols: &Symbols, node: Node) -> bool {
    match function.op(node) {
        Op::Call => takes_a_float(function, node) || function.callee(node).is_some_and(|it| symbols[it].defined),
        op => op.raises(),
    }
}

fn takes_a_float(function: &Function, node: Node) -> bool {
    function.operands(node).iter().any(|&operand| function.ty(operand).lane().is_float())
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let mut candidates: Vec<Node> = function.nodes().filter(|&node| only_computes(function, node)).collect();
    let is_sensitive = |&node: &Node| uses_float_environment(function, context.symbols, node);
    if candidates.iter().any(is_sensitive)
        && function.nodes().any(|node| changes_float_environment(function, context.symbols, node))
    {
        candidates.retain(|node| !is_sensitive(node));
    }
    if candidates.len() < 2 {
        return false;
    }
    let (tree, blocks) = (&context.flow(function).dominators, function.source_blocks());
    let mut latest: FxHashMap<_, (Block, Node)> = FxHashMap::default();
    // For each node, the first that has its value. Floating ones take part, since they may stand between pinned ones.
    let mut leaders: Table<Node, Node> = function.nodes().collect();
    let (mut twins, mut candidates) = (Vec::new(), candidates.into_iter().peekable());
    for node in function.nodes() {
        let (data, is_candidate) = (function.node(node), candidates.next_if_eq(&node).is_some());
        if !is_candidate && (data.is_pinned() || !takes_a_float(function, node)) {
            continue;
        }
        let block = if is_candidate { blocks[node] } else { Function::ENTRY };
        let state =
            if reads_memory(function, node) { context.memory(function).before(node) } else { MemoryState::NONE };
        let mut operands: SmallVec<[Node; 4]> = function.operands(node).iter().map(|&input| leaders[input]).collect();
        if data.op.is_commutative() {
            operands.sort_unstable();
        }
        let payload = if data.op == Op::Call { 0 } else { data.payload };
        let earlier = latest.entry((data.op, data.flags, data.ty, payload, operands, state)).or_insert((block, node));
        if earlier.1 != node && tree.dominates(earlier.0, block) {
            leaders[node] = earlier.1;
            if is_candidate {
                context.remark(function, node, || "this result is already known".to_owned());
                twins.push((node, earlier.1));
            }
        } else {
            *earlier = (block, node);
        }
    }
    twins.iter().for_each(|&(node, earlier)| function.replace(node, earlier));
    !twins.is_empty()
}
