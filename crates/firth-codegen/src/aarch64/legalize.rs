//! Which operations AArch64 has no pattern for.

use firth_ir::{Builder, Effect, Function, Node, Op, Type, Typing};

use crate::machine::legalize::vector::{assemble, by_halves, by_lanes, extract, half_of, in_one_half};
use crate::machine::legalize::{self, choose_extreme, float, rotate_by_shifts, scalar};

type Expansion = legalize::Expansion<()>;
type Operation = legalize::Operation<()>;

/// Says whether it rewrote anything.
pub fn legalize(function: &mut Function, has_vectors: bool) -> bool {
    legalize::run(function, (), |_, operation @ Operation { op, ty, from, .. }| match (op, from) {
        _ if operation.is_on_vectors() => vector_expansion(operation),
        (Op::PopCount, Type::I32 | Type::I64) if has_vectors => None,
        (Op::UIntToFloat, _) if ty != Type::F128 => None,
        (Op::FloatToUInt, Type::F32 | Type::F64) if ty != Type::Bool => None,
        (_, Type::F32 | Type::F64) if matches!(ty.bits(), 32 | 64) && float::expansion::<()>(op).is_some() => None,
        (Op::RotateLeft, Type::I8 | Type::I16) => Some(rotate_by_shifts),
        _ => scalar::expansion(operation),
    })
}

/// Whether a rule selects `op` on a vector of 128 bits with the lanes of `ty`.
fn is_selected(op: Op, ty: Type) -> bool {
    use Op::*;
    match op {
        Mul | SMulHigh | UMulHigh | SMin | SMax | UMin | UMax | LeadingZeros => ty.lane().bits() < 64,
        PopCount => ty.lane() == Type::I8,
        Add | Sub | And | Or | Xor | Shl | LShr | AShr | Abs | Eq | Ne | SLt | SLe | ULt | ULe => true,
        _ => !matches!(op.info().typing, Typing::Int | Typing::IntTest),
    }
}

fn short_expansion(op: Op) -> Option<Expansion> {
    match op {
        Op::SMin | Op::SMax | Op::UMin | Op::UMax => Some(choose_extreme),
        Op::RotateLeft => Some(rotate_by_shifts),
        _ => None,
    }
}

/// Whether `op` on operands of type `ty` takes a few instructions at most.
pub fn has_vector_op(op: Op, ty: Type) -> bool {
    is_selected(op, ty) || short_expansion(op).is_some()
}

/// Whether the conversion `op` between vectors with as many lanes takes a few instructions at most.
pub fn has_vector_conversion(op: Op, from: Type, to: Type) -> bool {
    match op {
        // Through a float of the integer's width, these would round twice or lose their range.
        Op::SIntToFloat | Op::UIntToFloat => {
            from.bits() == to.bits() || to.lane() == Type::F64 && from.lane() == Type::I32
        }
        Op::FloatToSInt | Op::FloatToUInt => {
            from.bits() == to.bits() || from.lane() == Type::F64 && to.lane() == Type::I32
        }
        Op::SaturateToSInt | Op::SaturateToUInt => from.bits() == to.bits(),
        _ => from.bits().max(to.bits()) <= 256 && from.bits().min(to.bits()) >= 128,
    }
}

fn vector_expansion(Operation { op, ty, from, .. }: Operation) -> Option<Expansion> {
    match op {
        Op::Shuffle => ty.is_wide().then_some(shuffle_halves),
        Op::ExtractLane | Op::InsertLane => from.is_wide().then_some(in_one_half),
        Op::Bitcast | Op::Freeze | Op::Concat | Op::Half => None,
        _ if matches!(op.effect(), Effect::Reads | Effect::Writes) => None,
        _ if op.info().typing == Typing::Conversion && from.bits() != ty.bits() => {
            (!has_vector_conversion(op, from, ty)).then_some(by_lanes)
        }
        _ if ty.is_wide() => Some(by_halves),
        _ if is_selected(op, from) => None,
        _ => short_expansion(op).or(Some(by_lanes)),
    }
}

/// Each half of a wide shuffle is a narrow one, if it draws on two of the sources' four halves.
fn shuffle_halves(builder: &mut Builder<'_>, Operation { node, ty, left, right, .. }: Operation) -> Node {
    let lanes =
        builder.function.constant_lanes(builder.function.operand(node, 2)).expect("a shuffle's indices are constant");
    let count = ty.half().lanes() as usize;
    let indices: Vec<usize> = lanes.map(|index| index as usize % (4 * count)).collect();
    let source = |builder: &mut Builder<'_>, quarter: usize| half_of(builder, [left, right][quarter / 2], quarter % 2);
    let [low, high] = [&indices[..count], &indices[count..]].map(|indices| {
        let quarters = || indices.iter().map(|index| index / count);
        let first = indices[0] / count;
        let second = quarters().find(|&quarter| quarter != first).unwrap_or(first);
        if quarters().all(|quarter| quarter == first || quarter == second) {
            let [a, b] = [first, second].map(|quarter| source(builder, quarter));
            return builder.shuffle(
                a,
                b,
                indices.iter().map(|index| index % count + usize::from(index / count != first) * count),
            );
        }
        assemble(builder, ty.half(), |builder, place| {
            let vector = source(builder, indices[place as usize] / count);
            extract(builder, vector, (indices[place as usize] % count) as u64)
        })
    });
    builder.concat(low, high)
}
