//! Which pieces of a signature travel in registers, and in what order the lowered parameters come.

use firth_ir::{Convention, Function, Layout, Param, Signature, Type};

use super::classify::{argument_pieces, result_pieces};
use super::{Assigner, Home, INTEGER_ARGUMENTS, InstructionSet, have_registers, va_arg};
use crate::machine::abi::{self, Lowered, Lowering, Pieces, aggregate};

/// Lowers `function`, unless it is lowered already. The caller commits.
pub fn lower(function: &mut Function, set: InstructionSet) {
    abi::lower(
        function,
        |signature| lower_signature(signature, set),
        |results| have_registers(results, set),
        va_arg::expand,
    );
}

/// Whether an aggregate lies on the stack just as its pieces would, one after the other.
fn stacks_like_pieces(layout: &Layout, pieces: &Pieces) -> bool {
    layout.align <= 8 && pieces.len() as u64 == layout.size.div_ceil(8) && pieces.iter().all(|piece| piece.ty.is_int())
}

/// Aggregates are classified as for C's convention, however many registers another has.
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
                if signature.variadic_after.is_none()
                    && signature.convention != Convention::PreserveNone
                    && stacks_like_pieces(layout, &pieces) =>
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
