//! Turns a function's calls of itself in tail position into a loop.

use firth_ir::{Attributes, Block, Edge, Function, Node, Op, Param};

use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("loop-tail-recursion", "turns calls of a function by itself into jumps", run);

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if context.wishes(Attributes::NO_TAIL_CALLS) {
        return false;
    }
    let calls_itself = |block: &Block| {
        let call = *function.blocks[*block].nodes.last().unwrap_or(&function.blocks[*block].terminator);
        function.callee(call) == Some(context.symbol)
            && *function.call_signature(call) == function.signature
            && returns_result_of(function, *block, call)
    };
    let blocks: Vec<Block> = function.blocks.keys().filter(calls_itself).collect();
    // Each call has a frame of its own, which an argument may point into.
    let has_frame = !function.slots.is_empty() || function.nodes().any(|node| function.op(node) == Op::Alloca);
    let is_plain = function.signature.variadic_after.is_none()
        && function.signature.params.iter().all(|param| matches!(param, Param::Scalar(..)));
    if blocks.is_empty() || has_frame || !is_plain || !context.symbols.is_final(context.symbol) {
        return false;
    }

    if let Some(entries) = function.entry_count.filter(|&entries| entries > 0) {
        let own: f32 = blocks.iter().filter_map(|&block| context.frequencies(function).count(block)).sum();
        function.entry_count = Some(entries.saturating_sub(own as u64).max(1));
    }
    let header = function.add_block();
    for block in blocks {
        let Some(call) = function.blocks[block].nodes.pop() else { continue };
        context.remark(function, call, || "this call became a jump".to_owned());
        function.jump(block, Edge::new(header, &function.operands(call)[1..]));
    }
    function.blocks[header].nodes = std::mem::take(&mut function.blocks[Function::ENTRY].nodes);
    function.move_exit(Function::ENTRY, header);
    let mut args = Vec::new();
    for index in 0..function.signature.params.len() {
        let param = function.param(index);
        let phi = function.add_phi(header, function.ty(param));
        args.push(function.fresh_param(function.ty(param), index));
        function.replace(param, phi);
    }
    function.jump(Function::ENTRY, Edge::new(header, &args));
    function.restrict_params.clear();
    true
}

/// Whether all that follows `call`, at the end of `block`, is returning what it gives.
fn returns_result_of(function: &Function, block: Block, call: Node) -> bool {
    let is_result = |values: &[Node], result: Node| values.is_empty() || values == [result];
    let data = &function.blocks[block];
    match (function.op(data.terminator), &data.edges[..]) {
        (Op::Return, _) => is_result(function.operands(data.terminator), call),
        (Op::Jump, [edge]) => {
            let next = &function.blocks[edge.target];
            let result = edge.args.iter().position(|&arg| arg == call).map_or(Node::NONE, |column| next.phis[column]);
            next.nodes.is_empty()
                && function.op(next.terminator) == Op::Return
                && is_result(function.operands(next.terminator), result)
        }
        _ => false,
    }
}
