//! The float exceptions that an operation raises, as IEEE 754 lists them.

use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Status};

use super::float::{is_invalid_test, square_root, with_format};
use super::{Halves, lanes_of_halves};
use crate::flag_set::flag_set;
use crate::{NodeData, Op, Type};

flag_set! {
    /// Some float exceptions.
    Exceptions: u8 {
        /// No result makes sense.
        INVALID = 0, "invalid";
        /// A finite number was divided by zero.
        DIVISION_BY_ZERO = 1, "division_by_zero";
        /// The result is too large.
        OVERFLOW = 2, "overflow";
        /// The result is tiny, and was rounded.
        UNDERFLOW = 3, "underflow";
        /// The result was rounded.
        INEXACT = 4, "inexact";
    }
}

/// What an operation raises in any of its lanes. Nothing is known of an `intrinsic`.
pub fn exceptions(data: &NodeData, operands: &[(Type, Halves)]) -> Exceptions {
    if !data.op.raises() || data.op == Op::Intrinsic {
        return Exceptions::NONE;
    }
    let (from, to) = (operands[0].0.lane(), data.ty.lane());
    let lanes = |index: usize| operands.get(index).map_or([0; 2], |operand| operand.1);
    let [a, b, c] = [0, 1, 2].map(|index| lanes_of_halves(operands[0].0, lanes(index)));
    let in_lane = |((a, b), c)| match data.op {
        Op::SIntToFloat => with_format!(to, Format => Format::from_i128(from.signed(a)).status),
        Op::UIntToFloat => with_format!(to, Format => Format::from_u128(a).status),
        Op::FloatToFloat => with_format!(from, Source => with_format!(to, Format => {
            FloatConvert::<Format>::convert(Source::from_bits(a), &mut false).status
        })),
        _ => with_format!(from, Format => status(data, [a, b, c].map(Format::from_bits))),
    };
    let all = a.zip(b).zip(c).map(in_lane).fold(Status::OK, |all, status| all | status);
    let meanings = [
        (Status::INVALID_OP, Exceptions::INVALID),
        (Status::DIV_BY_ZERO, Exceptions::DIVISION_BY_ZERO),
        (Status::OVERFLOW, Exceptions::OVERFLOW),
        (Status::UNDERFLOW, Exceptions::UNDERFLOW),
        (Status::INEXACT, Exceptions::INEXACT),
    ];
    meanings
        .into_iter()
        .filter(|meaning| all.contains(meaning.0))
        .fold(Exceptions::NONE, |all, meaning| all | meaning.1)
}

fn status<F: Float>(data: &NodeData, [a, b, c]: [F; 3]) -> Status {
    let (to, only_if) = (data.ty.lane(), |holds: bool, status: Status| if holds { status } else { Status::OK });
    match data.op {
        Op::FAdd => (a + b).status,
        Op::FSub => (a - b).status,
        Op::FMul => (a * b).status,
        Op::FDiv => (a / b).status,
        Op::FMulAdd => a.mul_add(b, c).status,
        Op::FloatToSInt => a.to_i128(to.bits() as usize).status,
        Op::FloatToUInt => a.to_u128(to.bits() as usize).status,
        Op::Sqrt if a.is_signaling() || a < F::ZERO => Status::INVALID_OP,
        Op::Sqrt => {
            let root = square_root(to, a.to_bits()).folded().map(F::from_bits);
            let square = root.map(|root| root * root);
            only_if(square.is_some_and(|square| square.status != Status::OK || square.value != a), Status::INEXACT)
        }
        op => only_if(is_invalid_test(op, data.flags, a, b), Status::INVALID_OP),
    }
}
