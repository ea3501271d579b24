//! What each pure operation computes from constants. Folding, constant propagation, the interpreter and the tests of
//! the rules all take the meaning of an operation from here.

mod exceptions;
mod float;
mod integer;
mod wide;

use smallvec::SmallVec;

use crate::{Flags, NodeData, Op, Type, Typing};

pub use exceptions::{Exceptions, exceptions};
pub use float::parse_float;
pub use wide::{Halves, evaluate_halves, halves_from_lanes, lanes_of_halves};

/// What an operation gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome<Bits = u128> {
    /// These bits.
    Value(Bits),
    /// These bits on x86, but only the program may compute them: that raises a float exception other than "inexact",
    /// or gives a NaN whose bits depend on the processor.
    AtRunTime(Bits),
    /// Poison. Any value may stand for it; these bits are the least surprising.
    Poison(Bits),
    /// A division by zero, or one that overflows.
    Trap,
    /// Nothing that can be told from the operands.
    Unknown,
}

impl<Bits> Outcome<Bits> {
    /// The constant that may replace the operation.
    #[inline]
    pub fn folded(self) -> Option<Bits> {
        match self {
            Outcome::Value(bits) | Outcome::Poison(bits) => Some(bits),
            _ => None,
        }
    }

    /// The bits that the running program gets, if they are defined.
    pub fn bits(self) -> Option<Bits> {
        match self {
            Outcome::Value(bits) | Outcome::AtRunTime(bits) => Some(bits),
            _ => None,
        }
    }

    /// The same outcome with other bits.
    pub fn map<New>(self, convert: impl FnOnce(Bits) -> New) -> Outcome<New> {
        match self {
            Outcome::Value(bits) => Outcome::Value(convert(bits)),
            Outcome::AtRunTime(bits) => Outcome::AtRunTime(convert(bits)),
            Outcome::Poison(bits) => Outcome::Poison(convert(bits)),
            Outcome::Trap => Outcome::Trap,
            Outcome::Unknown => Outcome::Unknown,
        }
    }

    fn unless(is_poison: bool, bits: Bits) -> Self {
        if is_poison { Outcome::Poison(bits) } else { Outcome::Value(bits) }
    }
}

/// Applies `op`, whose result has type `ty`, to operands given as their types and bits. Floats round to nearest.
/// No type may be wide: see [`evaluate_halves`].
pub fn evaluate(op: Op, flags: Flags, ty: Type, operands: &[(Type, u128)], payload: u64) -> Outcome {
    let lane_shift = || payload as u32 * operands[0].0.lane().bits();
    match (op, operands) {
        (Op::Bitcast | Op::Freeze, &[(_, bits)]) | (Op::Bounded, &[(_, bits), _]) => Outcome::Value(bits),
        (Op::IsConstant, _) => Outcome::Value(1),
        (Op::PtrAddWraps, &[(_, address), (_, bytes)]) => {
            Outcome::Value((address as u64).checked_add_signed(bytes as i64).is_none().into())
        }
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
        (Op::Swizzle, &[(_, table), (_, indices)]) => {
            let byte = |index: u128| table.checked_shr(8 * index as u32).unwrap_or(0);
            Outcome::Value(from_lanes(ty, lanes(ty, indices).map(byte)))
        }
        (Op::SignBits, &[(from, bits)]) => {
            Outcome::Value(lanes(from, bits).zip(0u32..).fold(0, |signs, (lane, place)| signs | (lane >> 7) << place))
        }
        (Op::FMulAdd, &[(_, a), (_, b), (_, c)]) => {
            let triples = lanes(ty, a).zip(lanes(ty, b)).zip(lanes(ty, c));
            from_outcomes(ty, triples.map(|((a, b), c)| float::multiply_add(ty.lane(), [a, b, c])))
        }
        (Op::DotPairs | Op::SumDistances, &[(from, a), (_, b)]) => {
            let product = |a, b| (from.lane().signed(a) * from.lane().signed(b)) as u128;
            let each = |(a, b): (u128, u128)| if op == Op::DotPairs { product(a, b) } else { a.abs_diff(b) };
            let terms: SmallVec<[u128; 16]> = lanes(from, a).zip(lanes(from, b)).map(each).collect();
            let groups = terms.chunks(terms.len() / ty.lanes() as usize);
            Outcome::Value(from_lanes(ty, groups.map(|group| group.iter().fold(0, |sum, term| term.wrapping_add(sum)))))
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

/// The lanes of a `const`, from the lowest.
pub fn lanes(ty: Type, bits: u128) -> impl Iterator<Item = u128> + Clone {
    (0..ty.lanes()).map(move |index| bits >> (index * ty.lane().bits() % 128) & ty.lane().mask())
}

/// The bits of the `const` whose lanes are the first of `values`. Those of a wide one repeat after 128 bits.
pub fn from_lanes(ty: Type, values: impl IntoIterator<Item = u128>) -> u128 {
    let (lane, indices) = (ty.lane(), 0..ty.narrow().lanes());
    indices.zip(values).fold(0, |bits, (index, value)| bits | (value & lane.mask()) << (index * lane.bits()))
}

fn scalar(op: Op, flags: Flags, ty: Type, from: Type, a: u128, b: u128) -> Outcome {
    if from.is_int() && ty.is_int() {
        integer::evaluate(op, flags, ty, from, a, b)
    } else {
        float::evaluate(op, flags, ty, from, a, b)
    }
}

fn lane_by_lane(op: Op, flags: Flags, ty: Type, from: Type, a: u128, b: u128) -> Outcome {
    let lane_type = if op.is_test() { Type::Bool } else { ty.lane() };
    let spread = |bits: u128| if op.is_test() { bits.wrapping_neg() } else { bits };
    let pairs = lanes(from, a).zip(lanes(from, b));
    from_outcomes(ty, pairs.map(|(a, b)| scalar(op, flags, lane_type, from.lane(), a, b).map(spread)))
}

/// A vector is poison, or left to run time, if any lane is.
fn from_outcomes(ty: Type, lanes: impl Iterator<Item = Outcome>) -> Outcome {
    let mut outcome: fn(u128) -> Outcome = Outcome::Value;
    let mut results = SmallVec::<[u128; 16]>::new();
    for lane in lanes {
        results.push(match lane {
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
        });
    }
    outcome(from_lanes(ty, results))
}
