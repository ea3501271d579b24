//! Rewrites a function's signature, its returns and its calls so that they hold no aggregate.
//!
//! An aggregate that travels in registers becomes scalars, with loads on the sending side and stores on the receiving
//! side. The optimizer later removes the slots between them.

use firth_ir::{Builder, Function, Layout, Node, NodeData, Op, Param, Signature, Type};
use smallvec::SmallVec;

use super::classify::{Pieces, argument_pieces, result_pieces};
use super::{Assigner, va_arg};

/// What becomes of one parameter.
enum Lowering {
    /// It stays one parameter.
    Single,
    /// Each piece becomes a parameter.
    Argument(Pieces),
    /// Each piece becomes a result.
    Result(Pieces),
}

fn aggregate(param: &Param) -> Option<&Layout> {
    match param {
        Param::Aggregate(layout) | Param::AggregateResult(layout) => Some(layout),
        _ => None,
    }
}

fn has_aggregate(signature: &Signature) -> bool {
    signature.params.iter().any(|param| aggregate(param).is_some())
}

fn lower_signature(signature: &Signature) -> (Signature, Vec<Lowering>) {
    let mut lowered = Signature::new([], signature.results.iter().cloned());
    let mut assigner = Assigner::default();
    let mut lowerings = Vec::with_capacity(signature.params.len());
    let mut named = 0;
    for (index, param) in (0..).zip(&signature.params) {
        let first = lowered.params.len();
        let (lowering, single) = match param {
            Param::AggregateResult(layout) => (result_pieces(layout).map(Lowering::Result), Param::ResultAddress),
            Param::Aggregate(layout) => {
                let fits = |pieces: &Pieces| assigner.has_room_for(pieces.iter().map(|piece| piece.ty));
                let on_stack = Param::StackCopy { size: layout.size, align: layout.align };
                (argument_pieces(layout).filter(fits).map(Lowering::Argument), on_stack)
            }
            other => (None, other.clone()),
        };
        match &lowering {
            Some(Lowering::Argument(pieces)) => lowered.params.extend(pieces.iter().map(|piece| Param::from(piece.ty))),
            Some(Lowering::Result(pieces)) => lowered.results.extend(pieces.iter().map(|piece| Param::from(piece.ty))),
            _ => lowered.params.push(single),
        }
        for param in &lowered.params[first..] {
            assigner.argument(param);
        }
        if signature.variadic_after.is_some_and(|count| index < count) {
            named = lowered.params.len() as u32;
        }
        lowerings.push(lowering.unwrap_or(Lowering::Single));
    }
    lowered.variadic_after = signature.variadic_after.map(|_| named);
    (lowered, lowerings)
}

/// Lowers `function`, unless it is lowered already. The caller commits.
pub fn lower(function: &mut Function) {
    let needs_work = |node: Node| match function.op(node) {
        Op::Call => has_aggregate(function.call_signature(node)),
        op => op == Op::VaArg,
    };
    let mut pinned = function.blocks.values().iter().flat_map(|block| &block.nodes);
    if !has_aggregate(&function.signature) && !pinned.any(|&node| needs_work(node)) {
        return;
    }
    let result = has_aggregate(&function.signature).then(|| lower_parameters(function)).flatten();
    Builder::expand(function, |builder, node| {
        match (builder.function.op(node), &result) {
            (Op::Call, _) if has_aggregate(builder.function.call_signature(node)) => lower_call(builder, node),
            (Op::VaArg, _) => va_arg::expand(builder, node),
            (Op::Return, Some((address, pieces))) => {
                let values: SmallVec<[Node; 2]> = pieces.iter().map(|piece| piece.load(builder, *address)).collect();
                builder.ret(&values);
            }
            _ => return false,
        }
        true
    });
}

/// Gives the function its lowered signature. If it returns an aggregate in registers, says where that is built.
fn lower_parameters(function: &mut Function) -> Option<(Node, Pieces)> {
    let old_nodes: Vec<Node> = (0..function.signature.params.len()).map(|index| function.param(index)).collect();
    let (lowered, lowerings) = lower_signature(&function.signature);
    let old = std::mem::replace(&mut function.signature, lowered);
    let restricted = std::mem::take(&mut function.restrict_params);
    let body = function.add_block();
    function.move_exit(Function::ENTRY, body);
    function.blocks[body].nodes = std::mem::take(&mut function.blocks[Function::ENTRY].nodes);

    let mut builder = Builder::new(function);
    builder.set_position(builder.function.extent.0);
    let mut count = 0;
    // A floating parameter would be the very node that stood for an old one, which is being replaced.
    let mut next = |builder: &mut Builder<'_>, ty: Type| {
        let node = builder.function.append(Function::ENTRY, NodeData::new(Op::Param, ty, &[]).with_payload(count));
        count += 1;
        node
    };
    let mut result = None;
    for (((index, param), lowering), old_node) in (0..).zip(&old.params).zip(lowerings).zip(old_nodes) {
        let value = match (aggregate(param), &lowering) {
            (Some(layout), Lowering::Argument(_) | Lowering::Result(_)) => {
                let slot = builder.slot(layout.size, layout.align);
                builder.slot_address(slot)
            }
            _ => next(&mut builder, param.ty()),
        };
        match lowering {
            Lowering::Single if restricted.contains(&index) => {
                builder.function.restrict_params.push(builder.function.node(value).payload as u32);
            }
            Lowering::Single => {}
            Lowering::Argument(pieces) => pieces.iter().for_each(|piece| {
                let part = next(&mut builder, piece.ty);
                piece.store(&mut builder, value, part);
            }),
            Lowering::Result(pieces) => result = Some((value, pieces)),
        }
        builder.function.replace(old_node, value);
    }
    builder.jump(body);
    result
}

fn lower_call(builder: &mut Builder<'_>, call: Node) {
    let (signature, lowerings) = lower_signature(builder.function.call_signature(call));
    let attributes = builder.function.call_attributes(call);
    let old: SmallVec<[Node; 8]> = builder.function.operands(call).into();
    let mut operands: SmallVec<[Node; 8]> = old[..1].into();
    for (lowering, &value) in lowerings.iter().zip(&old[1..]) {
        match lowering {
            Lowering::Single => operands.push(value),
            Lowering::Argument(pieces) => operands.extend(pieces.iter().map(|piece| piece.load(builder, value))),
            Lowering::Result(_) => {}
        }
    }
    if let Some(Lowering::Result(pieces)) = lowerings.first() {
        let results = builder.call(operands[0], &signature, attributes, &operands[1..]);
        pieces.iter().zip(results).for_each(|(piece, value)| piece.store(builder, old[1], value));
        builder.function.remove(call);
    } else {
        // The call keeps its node, which its results refer to.
        let payload = builder.function.call_payload(&signature, attributes);
        let data = builder.function.node_data(Op::Call, signature.call_type(), &operands).with_payload(payload);
        builder.function.overwrite(call, data);
        builder.keep(call);
    }
}
