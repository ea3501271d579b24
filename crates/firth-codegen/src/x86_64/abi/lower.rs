//! Rewrites a function's signature, its returns and its calls so that they hold no aggregate.
//!
//! An aggregate that travels in registers becomes scalars, with loads on the sending side and stores on the receiving
//! side. The optimizer later removes the slots between them.

use firth_ir::internal::*;
use firth_ir::{Builder, Function, Layout, Node, NodeData, Op, Param, Signature, Type};
use smallvec::SmallVec;

use super::classify::{Pieces, argument_pieces, result_pieces};
use super::{Assigner, Home, INTEGER_ARGUMENTS, InstructionSet, va_arg};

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

struct Lowered {
    signature: Signature,
    lowerings: Vec<Lowering>,
    /// Where in the signature each of the lowerings' parameters is, from left to right.
    places: Vec<usize>,
}

/// Whether an aggregate lies on the stack just as its pieces would, one after the other.
fn stacks_like_pieces(layout: &Layout, pieces: &Pieces) -> bool {
    layout.align <= 8 && pieces.len() as u64 == layout.size.div_ceil(8) && pieces.iter().all(|piece| piece.ty.is_int())
}

fn lower_signature(signature: &Signature, set: InstructionSet) -> Lowered {
    let mut results = signature.returned().to_vec();
    let mut assigner = Assigner::new(&results, set);
    let mut lowerings = Vec::with_capacity(signature.params.len());
    // The lowered parameters, each with whether it goes on the stack.
    let mut params: Vec<(Param, bool)> = Vec::new();
    let (mut named, mut has_pieces_on_stack) = (0, false);
    for (index, param) in (0..).zip(&signature.params) {
        assigner.has_wide_registers &= signature.variadic_after != Some(index);
        let mut push = |assigner: &mut Assigner, param: Param| {
            let on_stack = matches!(assigner.argument(&param), Home::Stack(_));
            params.push((param, on_stack));
        };
        let pieces = match param {
            Param::AggregateResult(layout) => result_pieces(layout),
            _ => aggregate(param).and_then(argument_pieces),
        };
        lowerings.push(match (param, pieces) {
            (Param::AggregateResult(_), Some(pieces)) => {
                results.extend(pieces.iter().map(|piece| Param::from(piece.ty)));
                assigner = Assigner::new(&results, set);
                Lowering::Result(pieces)
            }
            (_, Some(pieces)) if travels_in_pieces(param, &pieces, &assigner) => {
                pieces.iter().for_each(|piece| push(&mut assigner, piece.ty.into()));
                Lowering::Argument(pieces)
            }
            (Param::Aggregate(layout), Some(pieces))
                if signature.variadic_after.is_none() && stacks_like_pieces(layout, &pieces) =>
            {
                params.extend(pieces.iter().map(|piece| (piece.ty.into(), true)));
                has_pieces_on_stack = true;
                Lowering::Argument(pieces)
            }
            _ => {
                push(&mut assigner, in_one_piece(param));
                Lowering::Single
            }
        });
        if signature.variadic_after.is_some_and(|count| index < count) {
            named = params.len() as u32;
        }
    }
    // Scalars reach the stack only when the registers are taken, so those come first, with a filler for any left.
    if has_pieces_on_stack {
        params.extend((usize::from(assigner.integers)..INTEGER_ARGUMENTS.len()).map(|_| (Type::I64.into(), false)));
    }
    let (params, places) = arrange(&params, has_pieces_on_stack);
    results.extend(signature.catches().map(Param::Exception));
    let mut lowered = Signature::new(params, results);
    lowered.variadic_after = signature.variadic_after.map(|_| named);
    Lowered { signature: lowered, lowerings, places }
}

/// The parameters, with those on the stack last if `stack_goes_last`; and the place of each among them.
fn arrange(params: &[(Param, bool)], stack_goes_last: bool) -> (Vec<Param>, Vec<usize>) {
    let mut order: Vec<usize> = (0..params.len()).collect();
    order.sort_by_key(|&index| stack_goes_last && params[index].1);
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &index)| places[index] = place);
    (order.iter().map(|&index| params[index].0.clone()).collect(), places)
}

/// The lowered form of a parameter that is not split.
fn in_one_piece(param: &Param) -> Param {
    match param {
        Param::AggregateResult(_) => Param::ResultAddress,
        Param::Aggregate(layout) => Param::StackCopy { size: layout.size, align: layout.align },
        other => other.clone(),
    }
}

/// Lowers `function`, unless it is lowered already. The caller commits.
pub fn lower(function: &mut Function, set: InstructionSet) {
    let needs_work = |node: Node| match function.op(node) {
        Op::Call => has_aggregate(function.call_signature(node)),
        op => op == Op::VaArg,
    };
    let mut pinned = function.blocks.values().iter().flat_map(|block| &block.nodes);
    if !has_aggregate(&function.signature) && !pinned.any(|&node| needs_work(node)) {
        return;
    }
    let result = has_aggregate(&function.signature).then(|| lower_parameters(function, set)).flatten();
    let mut caught = None;
    Builder::expand(function, |builder, node| {
        match (builder.function.op(node), &result) {
            (Op::Call, _) if has_aggregate(builder.function.call_signature(node)) => {
                caught = lower_call(builder, node, set).map(|exception| (node, exception));
            }
            (Op::Result, _)
                if let Some((call, exception)) = caught
                    && builder.function.node(node).operand(0) == call =>
            {
                builder.function.replace(node, exception);
            }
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
fn lower_parameters(function: &mut Function, set: InstructionSet) -> Option<(Node, Pieces)> {
    let old_nodes: Vec<Node> = (0..function.signature.params.len()).map(|index| function.param(index)).collect();
    let Lowered { signature, lowerings, places } = lower_signature(&function.signature, set);
    let old = std::mem::replace(&mut function.signature, signature);
    let restricted = std::mem::take(&mut function.restrict_params);
    let body = function.add_block();
    function.move_exit(Function::ENTRY, body);
    function.blocks[body].nodes = std::mem::take(&mut function.blocks[Function::ENTRY].nodes);

    let mut builder = Builder::new(function);
    builder.set_position(builder.function.extent.0);
    let mut places = places.into_iter();
    // A floating parameter would be the very node that stood for an old one, which is being replaced.
    let mut next = |builder: &mut Builder<'_>, ty: Type| {
        let place = places.next().expect("each parameter has a place");
        builder.function.append(Function::ENTRY, NodeData::new(Op::Param, ty, &[]).with_payload(place as u64))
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

/// If the call gets a new node and catches, returns the new node for the exception.
fn lower_call(builder: &mut Builder<'_>, call: Node, set: InstructionSet) -> Option<Node> {
    let Lowered { signature, lowerings, places } = lower_signature(builder.function.call_signature(call), set);
    let attributes = builder.function.call_attributes(call);
    let old: SmallVec<[Node; 8]> = builder.function.operands(call).into();
    let mut values: SmallVec<[Node; 8]> = SmallVec::new();
    for (lowering, &value) in lowerings.iter().zip(&old[1..]) {
        match lowering {
            Lowering::Single => values.push(value),
            Lowering::Argument(pieces) => values.extend(pieces.iter().map(|piece| piece.load(builder, value))),
            Lowering::Result(_) => {}
        }
    }
    let mut operands = vec![builder.function.undef(Type::I64); 1 + places.len()];
    operands[0] = old[0];
    values.into_iter().zip(places).for_each(|(value, place)| operands[1 + place] = value);
    if let Some(Lowering::Result(pieces)) = lowerings.first() {
        let results = builder.call(operands[0], &signature, attributes, &operands[1..]);
        pieces.iter().zip(&*results).for_each(|(piece, &value)| piece.store(builder, old[1], value));
        builder.function.remove(call);
        signature.catches().and(results.last().copied())
    } else {
        // The call keeps its node, which its results refer to.
        let payload = builder.function.call_payload(&signature, attributes);
        let data = builder.function.node_data(Op::Call, signature.call_type(), &operands).with_payload(payload);
        builder.function.overwrite(call, data);
        builder.keep(call);
        None
    }
}

/// Whether an argument is passed as its pieces would be. On the stack a wide vector is aligned to its size, and a
/// packed aggregate that holds one is not.
fn travels_in_pieces(param: &Param, pieces: &Pieces, assigner: &Assigner) -> bool {
    let has_room = assigner.has_room_for(pieces.iter().map(|piece| piece.ty));
    match pieces.iter().find(|piece| piece.ty.is_wide()) {
        Some(wide) => {
            has_room && assigner.has_wide_registers
                || aggregate(param).is_none_or(|layout| layout.align >= wide.ty.align())
        }
        None => has_room,
    }
}
