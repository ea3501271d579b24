//! Turns a function's calls of itself in tail position into a loop.
//!
//! A call counts too if its result is only added to something, or multiplied by it. The loop then keeps the running
//! total, and every return takes that in:
//!
//! ```text
//! f(n) = n == 0 ? 1 : n * f(n - 1)   =>   total = 1; while (n != 0) total *= n--; return total * 1
//! ```

use firth_ir::analysis::returned_after;
use firth_ir::internal::*;
use firth_ir::{Block, Edge, Function, Node, Op, Param, Switches};
use smallvec::SmallVec;

use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("loop-tail-recursion", "turns calls of a function by itself into jumps", run);

/// The most operations on the result of a call.
const MAX_DEPTH: usize = 6;

/// A call that ends its block, and after which the function only returns.
struct TailCall {
    block: Block,
    /// The operation that the result goes through, if any, with its other operands.
    op: Option<Op>,
    operands: SmallVec<[Node; 2]>,
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let mut calls: Vec<TailCall> =
        function.blocks.keys().filter_map(|block| tail_call(function, context, block)).collect();
    if calls.is_empty() || !can_loop(function, context) {
        return false;
    }
    let op =
        calls.iter().find_map(|call| call.op).filter(|_| !function.nodes().any(|node| function.is_musttail_call(node)));
    calls.retain(|call| call.op.is_none() || call.op == op);
    if calls.is_empty() {
        return false;
    }
    if let Some(entries) = function.entry_count.filter(|&entries| entries > 0) {
        let own: f32 = calls.iter().filter_map(|call| context.frequencies(function).count(call.block)).sum();
        function.entry_count = Some(entries.saturating_sub(own as u64).max(1));
    }
    make_loop(function, context, &calls, op);
    true
}

fn can_loop(function: &Function, context: &Context<'_>) -> bool {
    // Each call has a frame of its own, which an argument may point into and `longjmp` may come back to.
    let has_frame = !function.slots.is_empty()
        || function.calls_returning_twice()
        || function.nodes().any(|node| function.op(node) == Op::Alloca);
    let is_plain = function.signature.variadic_after.is_none()
        && function.signature.params.iter().all(|param| matches!(param, Param::Scalar(..)));
    is_plain
        && !has_frame
        && context.symbols.is_final(context.symbol)
        && !context.settings.has(Switches::AVOID_TAIL_CALLS)
}

fn tail_call(function: &Function, context: &Context<'_>, block: Block) -> Option<TailCall> {
    let call = *function.blocks[block].nodes.last()?;
    if function.callee(call) != Some(context.symbol) || *function.call_signature(call) != function.signature {
        return None;
    }
    let mut found = TailCall { block, op: None, operands: SmallVec::new() };
    let mut result = match returned_after(function, block)?[..] {
        [] => return Some(found),
        [only] => only,
        _ => return None,
    };
    while result != call {
        let data = function.node(result);
        let regroups = matches!(data.op, Op::Add | Op::Mul) && data.ty.is_int() && !data.is_pinned();
        if !regroups || *found.op.get_or_insert(data.op) != data.op || found.operands.len() == MAX_DEPTH {
            return None;
        }
        let side = (0..2).find(|&side| is_known_before(function, data.operand(side), call, MAX_DEPTH))?;
        found.operands.push(data.operand(side));
        result = data.operand(1 - side);
    }
    Some(found)
}

/// Whether a value that is used after `call` can be computed before it.
fn is_known_before(function: &Function, value: Node, call: Node, depth: usize) -> bool {
    let is_known = |&operand: &Node| depth > 0 && is_known_before(function, operand, call, depth - 1);
    value < call || (!function.is_pinned(value) && function.operands(value).iter().all(is_known))
}

fn make_loop(function: &mut Function, context: &Context<'_>, calls: &[TailCall], op: Option<Op>) {
    let header = function.add_block();
    let mut firsts = Vec::new();
    for index in 0..function.signature.params.len() {
        let param = function.param(index);
        let phi = function.add_phi(header, function.ty(param));
        function.replace(param, phi);
    }
    let total = op.map(|op| (op, function.add_phi(header, function.signature.call_type())));
    for &TailCall { block, ref operands, .. } in calls {
        let call = function.blocks[block].nodes.pop().expect("the call ends its block");
        context.remark(function, call, || "this call became a jump".to_owned());
        function.position = function.position_of(call);
        let mut again = Edge::new(header, &function.operands(call)[1..]);
        let sum = |(op, total)| operands.iter().fold(total, |total, &operand| function.binary(op, total, operand));
        again.args.extend(total.map(sum));
        function.jump(block, again);
    }
    function.blocks[header].nodes = std::mem::take(&mut function.blocks[Function::ENTRY].nodes);
    function.move_exit(Function::ENTRY, header);
    for index in 0..function.signature.params.len() {
        firsts.push(function.fresh_param(function.signature.params[index].ty(), index));
    }
    firsts.extend(total.map(|(op, total)| function.int(function.ty(total), i64::from(op == Op::Mul))));
    function.jump(Function::ENTRY, Edge::new(header, &firsts));
    total.into_iter().for_each(|(op, total)| return_with(function, op, total));
    function.restrict_params.clear();
}

/// Makes every return take in the running total.
fn return_with(function: &mut Function, op: Op, total: Node) {
    for block in function.blocks.keys() {
        let terminator = function.blocks[block].terminator;
        if function.op(terminator) == Op::Return {
            function.position = function.position_of(terminator);
            let result = function.binary(op, total, function.operand(terminator, 0));
            function.set_operand(terminator, 0, result);
        }
    }
}
