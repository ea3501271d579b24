//! Operations that take or give a vector of 256 bits.

use smallvec::SmallVec;

use super::{Outcome, evaluate, from_lanes, lanes};
use crate::{NodeData, Op, Type, Typing};

/// The bits of any value, the low 128 first. The second half is zero unless the value is a wide vector.
pub type Halves = [u128; 2];

/// The lanes of a vector of any width, from the lowest.
pub fn lanes_of_halves(ty: Type, bits: Halves) -> impl Iterator<Item = u128> + Clone {
    bits.into_iter().flat_map(move |half| lanes(ty.half(), half)).take(ty.lanes() as usize)
}

/// The vector of any width whose lanes are the first of `values`.
pub fn halves_from_lanes(ty: Type, values: impl IntoIterator<Item = u128>) -> Halves {
    let mut values = values.into_iter().take(ty.lanes() as usize);
    [(); 2].map(|()| from_lanes(ty.half(), values.by_ref()))
}

/// Like [`evaluate`], for values of up to 256 bits.
pub fn evaluate_halves(data: &NodeData, operands: &[(Type, Halves)]) -> Outcome<Halves> {
    let (ty, lane) = (data.ty, data.payload as usize);
    let all_lanes = |&(ty, bits): &(Type, Halves)| lanes_of_halves(ty, bits);
    let low_halves: SmallVec<[_; 3]> = operands.iter().map(|&(ty, bits)| (ty, bits[0])).collect();
    Outcome::Value(match (data.op, operands) {
        _ if !ty.is_wide() && operands.iter().all(|operand| !operand.0.is_wide()) => {
            return evaluate(data.op, data.flags, ty, &low_halves, data.payload).map(|bits| [bits, 0]);
        }
        _ if ty.is_extra_wide() || operands.iter().any(|operand| operand.0.is_extra_wide()) => return Outcome::Unknown,
        (Op::Bitcast | Op::Freeze, &[(_, bits)]) => bits,
        (Op::IsConstant, _) => [1, 0],
        (Op::Concat, &[(_, low), (_, high)]) => [low[0], high[0]],
        (Op::Half, &[(_, bits)]) => [bits[lane], 0],
        (Op::Select, &[(Type::Bool, holds), (_, a), (_, b)]) => [b, a][holds[0] as usize],
        (Op::Select, &[(_, mask), (_, a), (_, b)]) => [0, 1].map(|half| a[half] & mask[half] | b[half] & !mask[half]),
        (Op::Splat, &[(_, bits)]) => halves_from_lanes(ty, std::iter::repeat(bits[0])),
        (Op::ExtractLane, [vector]) => [all_lanes(vector).nth(lane).unwrap_or(0), 0],
        (Op::InsertLane, [vector, (_, new)]) => {
            let replaced = |(index, old)| if index == lane { new[0] } else { old };
            halves_from_lanes(ty, all_lanes(vector).enumerate().map(replaced))
        }
        (Op::Shuffle, [a, b, indices]) => {
            let both: SmallVec<[u128; 64]> = all_lanes(a).chain(all_lanes(b)).collect();
            halves_from_lanes(ty, all_lanes(indices).map(|index| both[index as usize % both.len()]))
        }
        (Op::DotPairs | Op::SumDistances, &[(from, a), (_, b)]) => [0, 1].map(|half| {
            let operands = [(from.half(), a[half]), (from.half(), b[half])];
            evaluate(data.op, data.flags, ty.half(), &operands, 0).folded().unwrap_or_default()
        }),
        _ if data.op.info().typing == Typing::Special => return Outcome::Unknown,
        _ => return by_halves(data, operands),
    })
}

/// An operation on each lane. Half the lanes of any vector fit in 128 bits.
fn by_halves(data: &NodeData, operands: &[(Type, Halves)]) -> Outcome<Halves> {
    let count = data.ty.lanes() / 2;
    let shortened = |ty: Type| ty.lane().vector(count * ty.lane().bits()).expect("the lanes of a vector");
    let [low, high] = [0, count as usize].map(|first| {
        let part = |&(ty, bits): &(Type, Halves)| {
            (shortened(ty), from_lanes(shortened(ty), lanes_of_halves(ty, bits).skip(first)))
        };
        evaluate(data.op, data.flags, shortened(data.ty), &operands.iter().map(part).collect::<SmallVec<[_; 3]>>(), 0)
    });
    let join = |low, high| {
        halves_from_lanes(data.ty, [low, high].into_iter().flat_map(|bits| lanes(shortened(data.ty), bits)))
    };
    match (low, high) {
        (Outcome::Trap | Outcome::Unknown, _) => low.map(|_| [0; 2]),
        (_, Outcome::Trap | Outcome::Unknown) => high.map(|_| [0; 2]),
        (Outcome::Value(low), high) => high.map(|high| join(low, high)),
        (low, Outcome::Value(high)) => low.map(|low| join(low, high)),
        (Outcome::AtRunTime(low), Outcome::AtRunTime(high)) => Outcome::AtRunTime(join(low, high)),
        (Outcome::Poison(low) | Outcome::AtRunTime(low), Outcome::Poison(high) | Outcome::AtRunTime(high)) => {
            Outcome::Poison(join(low, high))
        }
    }
}
