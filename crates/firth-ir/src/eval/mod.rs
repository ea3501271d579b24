//! What each pure operation computes from constants. Folding, constant propagation, the interpreter and the tests of
//! the rules all take the meaning of an operation from here.

mod float;
mod integer;

use smallvec::SmallVec;

use crate::{Flags, NodeData, Op, Type, Typing};

pub use float::parse_float;

/// What an operation gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// These bits.
    Value(u128),
    /// These bits on x86, but only the program may compute them: that raises a float exception other than "inexact",
    /// or gives a NaN whose bits depend on the processor.
    AtRunTime(u128),
    /// Poison. Any value may stand for it; these bits are the least surprising.
    Poison(u128),
    /// A division by zero, or one that overflows.
    Trap,
    /// Nothing that can be told from the operands.
    Unknown,
}

impl Outcome {
    /// The constant that may replace the operation.
    #[inline]
    pub fn folded(self) -> Option<u128> {
        match self {
            Outcome::Value(bits) | Outcome::Poison(bits) => Some(bits),
            _ => None,
        }
    }

    /// The bits that the running program gets, if they are defined.
    pub fn bits(self) -> Option<u128> {
        match self {
            Outcome::Value(bits) | Outcome::AtRunTime(bits) => Some(bits),
            _ => None,
        }
    }

    fn unless(is_poison: bool, bits: u128) -> Outcome {
        if is_poison { Outcome::Poison(bits) } else { Outcome::Value(bits) }
    }
}

/// Applies `op`, whose result has type `ty`, to operands given as their types and bits. Floats round to nearest.
pub fn evaluate(op: Op, flags: Flags, ty: Type, operands: &[(Type, u128)], payload: u64) -> Outcome {
    let lane_shift = || payload as u32 * operands[0].0.lane().bits();
    match (op, operands) {
        (Op::Bitcast | Op::Freeze, &[(_, bits)]) => Outcome::Value(bits),
        (Op::IsConstant, _) => Outcome::Value(1),
        (Op::Select, &[(Type::Bool, holds), (_, a), (_, b)]) => Outcome::Value(if holds != 0 { a } else { b }),
        (Op::Select, &[(_, mask), (_, a), (_, b)]) => Outcome::Value(a & mask | b & !mask),
        (Op::Splat, &[(_, bits)]) => Outcome::Value(from_lanes(ty, std::iter::repeat(bits))),
        (Op::ExtractLane, &[(_, bits)]) => Outcome::Value(bits >> lane_shift() & ty.mask()),
        (Op::InsertLane, &[(_, bits), (lane, new)]) => {
            Outcome::Value(bits & !(lane.mask() << lane_shift()) | new << lane_shift())
        }
        (Op::Shuffle, &[(source, a), (_, b), (index_type, indices)]) => {
            let both: SmallVec<[u128; 32]> = lanes(source, a).chain(lanes(source, b)).collect();
            Outcome::Value(from_lanes(ty, lanes(index_type, indices).map(|index| both[index as usize % both.len()])))
        }
        _ if op.info().typing == Typing::Special => Outcome::Unknown,
        (_, &[a] | &[a, _]) => {
            let b = operands.get(1).map_or(0, |operand| operand.1);
            if ty.is_vector() { lane_by_lane(op, flags, ty, a.0, a.1, b) } else { scalar(op, flags, ty, a.0, a.1, b) }
        }
        _ => Outcome::Unknown,
    }
}

/// Like [`evaluate`], for operands that may be poison, which is `None`.
pub fn evaluate_with_poison(data: &NodeData, operands: &[(Type, Option<u128>)]) -> Outcome {
    if operands.iter().all(|operand| operand.1.is_some()) {
        let values: SmallVec<[_; 3]> = operands.iter().map(|&(ty, bits)| (ty, bits.unwrap_or_default())).collect();
        return evaluate(data.op, data.flags, data.ty, &values, data.payload);
    }
    let value = match (data.op, operands) {
        (Op::Freeze, _) => Some(0),
        (Op::Select, &[(Type::Bool, Some(holds)), a, b]) => (if holds != 0 { a } else { b }).1,
        (Op::And, &[(Type::Bool, a), (_, b)]) => a.or(b).filter(|&other| other == 0),
        (Op::Or, &[(Type::Bool, a), (_, b)]) => a.or(b).filter(|&other| other == 1),
        (Op::SDiv | Op::UDiv | Op::SRem | Op::URem, [_, (_, None | Some(0))]) => return Outcome::Trap,
        _ => None,
    };
    value.map_or(Outcome::Poison(0), Outcome::Value)
}

/// The lanes of a vector, from the lowest.
pub fn lanes(ty: Type, bits: u128) -> impl Iterator<Item = u128> {
    (0..ty.lanes()).map(move |index| bits >> (index * ty.lane().bits()) & ty.lane().mask())
}

/// The vector whose lanes are the first of `values`.
pub fn from_lanes(ty: Type, values: impl IntoIterator<Item = u128>) -> u128 {
    let lane = ty.lane();
    (0..ty.lanes()).zip(values).fold(0, |bits, (index, value)| bits | (value & lane.mask()) << (index * lane.bits()))
}

fn scalar(op: Op, flags: Flags, ty: Type, from: Type, a: u128, b: u128) -> Outcome {
    if from.is_int() && ty.is_int() {
        integer::evaluate(op, flags, ty, from, a, b)
    } else {
        float::evaluate(op, ty, from, a, b)
    }
}

/// A vector is poison, or left to run time, if any lane is.
fn lane_by_lane(op: Op, flags: Flags, ty: Type, from: Type, a: u128, b: u128) -> Outcome {
    let lane_type = if op.is_test() { Type::Bool } else { ty.lane() };
    let mut outcome: fn(u128) -> Outcome = Outcome::Value;
    let mut results = SmallVec::<[u128; 16]>::new();
    for (a, b) in lanes(from, a).zip(lanes(from, b)) {
        let bits = match scalar(op, flags, lane_type, from.lane(), a, b) {
            Outcome::Value(bits) => bits,
            Outcome::Poison(bits) => {
                outcome = Outcome::Poison;
                bits
            }
            Outcome::AtRunTime(bits) => {
                outcome = Outcome::AtRunTime;
                bits
            }
            other => return other,
        };
        results.push(if op.is_test() { bits.wrapping_neg() } else { bits });
    }
    outcome(from_lanes(ty, results))
}
