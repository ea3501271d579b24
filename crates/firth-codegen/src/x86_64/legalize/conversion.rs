//! Conversions between a vector of 128 bits and one of 256 with as many lanes.

use firth_ir::{Builder, Node, Op, Type};

use super::vector::{instruction, instruction_with};
use super::{Expansion, Extension, Operation};
use crate::machine::legalize::vector::half_of;
use crate::x86_64::isa::Op as X;

pub(super) fn expansion(op: Op, from: Type, to: Type) -> Option<Expansion> {
    Some(match (op, from.lane(), to.lane()) {
        (Op::ZeroExtend | Op::SignExtend, ..) => extend,
        (Op::Truncate, ..) => truncate,
        (Op::SIntToFloat, Type::I32, Type::F64) | (Op::FloatToFloat, _, Type::F64) => to_doubles,
        (Op::FloatToSInt, Type::F64, Type::I32) | (Op::FloatToFloat, Type::F64, _) => from_doubles,
        _ => return None,
    })
}

fn extend(builder: &mut Builder<'_>, Operation { op, ty, left, from, set, .. }: Operation) -> Node {
    if set.has(Extension::Avx2) {
        let ops = [[X::Pmovzxbw, X::Pmovsxbw], [X::Pmovzxwd, X::Pmovsxwd], [X::Pmovzxdq, X::Pmovsxdq]];
        let op = ops[from.lane().bytes().ilog2() as usize][usize::from(op == Op::SignExtend)];
        return instruction(builder, op, ty, &[left]);
    }
    let (zero, count) = (builder.bits(from, 0), from.lanes() as usize);
    let upper = if op == Op::SignExtend { builder.binary(Op::SLt, left, zero) } else { zero };
    let [low, high] = [0, count / 2].map(|first| {
        let interleaved = builder.shuffle(left, upper, (0..count).map(|lane| first + lane / 2 + lane % 2 * count));
        builder.convert(Op::Bitcast, ty.half(), interleaved)
    });
    builder.concat(low, high)
}

fn truncate(builder: &mut Builder<'_>, Operation { ty, left, .. }: Operation) -> Node {
    let [low, high] = [0, 1].map(|which| {
        let half = half_of(builder, left, which);
        builder.convert(Op::Bitcast, ty, half)
    });
    builder.shuffle(low, high, (0..).step_by(2))
}

fn to_doubles(builder: &mut Builder<'_>, Operation { op, ty, left, from, set, .. }: Operation) -> Node {
    let op = if op == Op::SIntToFloat { X::Cvtdq2pd } else { X::Cvtps2pd };
    if set.has(Extension::Avx) {
        return instruction(builder, op, ty, &[left]);
    }
    let upper = instruction_with(builder, X::Pshufd, from, &[left], 0xee);
    let [low, high] = [left, upper].map(|part| instruction(builder, op, ty.half(), &[part]));
    builder.concat(low, high)
}

fn from_doubles(builder: &mut Builder<'_>, Operation { op, ty, left, set, .. }: Operation) -> Node {
    let op = if op == Op::FloatToSInt { X::Cvttpd2dq } else { X::Cvtpd2ps };
    if set.has(Extension::Avx) {
        return instruction(builder, op, ty, &[left]);
    }
    let parts = [0, 1].map(|which| {
        let half = half_of(builder, left, which);
        instruction(builder, op, ty, &[half])
    });
    instruction(builder, X::Movlhps, ty, &parts)
}
