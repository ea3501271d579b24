//! Results for which there are too few registers go through memory.
//!
//! The caller passes the address of a slot as a new first argument, and the callee leaves all its results there. A tail
//! call passes on the address that it was given.

use firth_ir::internal::*;
use firth_ir::{Access, Builder, Function, Node, Op, Param, Signature};

/// Rewrites the function and its calls, where `overflows` holds for their signatures.
pub fn lower(function: &mut Function, overflows: impl Fn(&Signature) -> bool) {
    let is_own = overflows(&function.signature);
    if !is_own && !function.call_signatures().iter().any(&overflows) {
        return;
    }
    let own_results = function.signature.results.clone();
    function.commit();
    let own_address = is_own.then(|| add_parameter(function));
    let mut passed_on = Vec::new();
    Builder::expand_calls(function, Function::ENTRY, |builder, call| {
        let function = &*builder.function;
        let signature =
            (function.op(call) == Op::Call).then(|| function.call_signature(call)).filter(|it| overflows(it))?;
        let is_tail_call = function.is_musttail_call(call) && signature.results == own_results;
        let results = lower_call(builder, call, own_address.filter(|_| is_tail_call));
        passed_on.extend(is_tail_call.then(|| results.clone()));
        Some(results)
    });
    if let Some(address) = own_address {
        Builder::expand(function, |builder, node| {
            if builder.function.op(node) != Op::Return {
                return false;
            }
            let values: Vec<Node> =
                builder.function.operands(node).iter().map(|&it| builder.function.resolve(it)).collect();
            for (offset, &value) in offsets(&own_results).zip(&values).filter(|_| !passed_on.contains(&values)) {
                let place = builder.offset(address, offset);
                builder.store(place, value, Access::aligned(1));
            }
            builder.ret(&[]);
            true
        });
    }
    function.commit();
}

/// The results lie one after the other.
fn offsets(results: &[Param]) -> impl Iterator<Item = i64> {
    results.iter().scan(0, |end, result| Some(std::mem::replace(end, *end + i64::from(result.ty().align().max(8)))))
}

fn lowered(signature: &Signature) -> Signature {
    let mut lowered = signature.clone();
    lowered.params.insert(0, Param::Reference);
    lowered.results.drain(..signature.returned().len());
    lowered.variadic_after = signature.variadic_after.map(|named| named + 1);
    lowered
}

/// Gives the function its lowered signature, and returns the new parameter.
fn add_parameter(function: &mut Function) -> Node {
    let old: Vec<Node> = (0..function.signature.params.len()).map(|index| function.param(index)).collect();
    function.signature = lowered(&function.signature);
    function.restrict_params.iter_mut().for_each(|index| *index += 1);
    for (index, &param) in old.iter().enumerate() {
        let moved = function.fresh_param(function.ty(param), index + 1);
        function.replace(param, moved);
    }
    function.fresh_param(firth_ir::Type::POINTER, 0)
}

/// Builds the call anew, with its results at `address` or else in a new slot, and returns them.
fn lower_call(builder: &mut Builder<'_>, call: Node, address: Option<Node>) -> Vec<Node> {
    let (signature, attributes) =
        (builder.function.call_signature(call).clone(), builder.function.call_attributes(call));
    let address = address.unwrap_or_else(|| {
        let size = signature.returned().iter().map(|result| u64::from(result.ty().align().max(8))).sum();
        let slot = builder.slot(size, 8);
        builder.slot_address(slot)
    });
    let mut operands = builder.function.operands(call).to_vec();
    let callee = std::mem::replace(&mut operands[0], address);
    let exception = builder.call(callee, &lowered(&signature), attributes.without_sizes(), &operands);
    let load = |(offset, result): (i64, &Param)| {
        let place = builder.offset(address, offset);
        builder.load(result.ty(), place, Access::aligned(1))
    };
    offsets(signature.returned()).zip(signature.returned()).map(load).chain(exception.iter().copied()).collect()
}
