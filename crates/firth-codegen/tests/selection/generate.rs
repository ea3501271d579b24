//! Seeded expressions.

use firth_ir::random::Random;
use firth_ir::{Lane, Op, Type, Typing};

use crate::expression::{Expression, Step};
use crate::values::{indices, value};

const INTEGERS: [Type; 6] = [Type::Bool, Type::I8, Type::I16, Type::I32, Type::I64, Type::I128];
const FLOATS: [Type; 4] = [Type::F32, Type::F64, Type::F80, Type::F128];

/// An operation, its type and those of its operands.
pub type Signature = (Op, Type, Vec<Type>);

/// Every well-typed use of an operation.
pub fn signatures() -> Vec<Signature> {
    let vectors = Lane::ALL.map(|lane| lane.scalar().vector(128).unwrap());
    let types: Vec<Type> =
        INTEGERS.into_iter().chain(FLOATS).chain(vectors).chain(vectors.map(Type::doubled)).collect();
    let mut all = Vec::new();
    for (&op, &ty) in Op::ALL.iter().flat_map(|op| types.iter().map(move |ty| (op, ty))) {
        let same = vec![ty; op.info().operands.unwrap_or(0).into()];
        let (is_int, is_float) = (ty.lane().is_int(), ty.lane().is_float());
        match (op, op.info().typing) {
            (Op::PtrAdd, _) => {}
            (Op::ByteSwap, _) if ty == Type::Bool => {}
            (_, Typing::Int) if is_int => all.push((op, ty, same)),
            (_, Typing::Float) if is_float => all.push((op, ty, same)),
            (_, Typing::IntTest) if is_int => all.push((op, ty.comparison(), same)),
            (_, Typing::FloatTest) if is_float => all.push((op, ty.comparison(), same)),
            (_, Typing::Conversion) => {
                all.extend(types.iter().filter(|&&to| converts(op, ty, to)).map(|&to| (op, to, vec![ty])))
            }
            (Op::Select, _) => all.push((op, ty, vec![Type::Bool, ty, ty])),
            (Op::DotPairs, _) if ty.is_vector() && ty.lane() == Type::I16 => {
                all.push((op, Type::I32.vector(ty.bits()).unwrap(), vec![ty; 2]))
            }
            (Op::SumDistances, _) if ty.is_vector() && ty.lane() == Type::I8 => {
                all.push((op, Type::I64.vector(ty.bits()).unwrap(), vec![ty; 2]))
            }
            (Op::Swizzle, _) if ty == Type::Vector(Lane::I8, 16) => all.push((op, ty, same)),
            (Op::SignBits, _) if ty == Type::Vector(Lane::I8, 16) => all.push((op, Type::I32, same)),
            (Op::Concat, _) if ty.is_wide() => all.push((op, ty, vec![ty.half(); 2])),
            (Op::Half, _) if ty.is_wide() => all.push((op, ty.half(), vec![ty])),
            (Op::Splat, _) if ty.is_vector() => all.push((op, ty, vec![ty.lane()])),
            (Op::ExtractLane, _) if ty.is_vector() => all.push((op, ty.lane(), vec![ty])),
            (Op::InsertLane, _) if ty.is_vector() => all.push((op, ty, vec![ty, ty.lane()])),
            (Op::Shuffle, _) if ty.is_vector() => all.push((op, ty, vec![ty, ty, ty.comparison()])),
            _ => {}
        }
    }
    all
}

fn converts(op: Op, from: Type, to: Type) -> bool {
    let kinds = (from.lane().is_int(), to.lane().is_int());
    match op {
        Op::Bitcast => from != to && from.bits() == to.bits(),
        _ if from.lanes() != to.lanes() => false,
        Op::ZeroExtend | Op::SignExtend => kinds == (true, true) && from.bits() < to.bits(),
        Op::Truncate => kinds == (true, true) && from.bits() > to.bits(),
        Op::SIntToFloat | Op::UIntToFloat => kinds == (true, false),
        Op::FloatToSInt | Op::FloatToUInt | Op::SaturateToSInt | Op::SaturateToUInt => {
            kinds == (false, true) && to != Type::Bool
        }
        _ => kinds == (false, false) && from != to,
    }
}

/// Each operation with its operands in memory, in registers and as constants.
pub fn every_operation(random: &mut Random) -> Vec<Expression> {
    let mut expressions = Vec::new();
    for (op, ty, operands) in signatures() {
        for variant in 0..6 {
            let operand = |(input, &ty): (usize, &Type)| match variant {
                _ if (op, input) == (Op::Shuffle, 2) => (ty, Step::Constant(indices(random, ty))),
                0 => (ty, Step::Loaded(input)),
                2 | 3 if input == 0 => (ty, Step::Constant(value(random, ty))),
                4.. if input == 1 => (ty, Step::Constant(value(random, ty))),
                _ if variant % 2 == 0 => (ty, Step::Loaded(input)),
                _ => (ty, Step::Held(input)),
            };
            let mut expression: Expression = operands.iter().enumerate().map(operand).collect();
            let lane = payload(op, &operands, random);
            expression.push((ty, Step::Apply(op, (0..operands.len()).collect(), lane)));
            expressions.push(expression);
        }
    }
    expressions
}

pub fn payload(op: Op, operands: &[Type], random: &mut Random) -> u64 {
    match op {
        Op::ExtractLane | Op::InsertLane => random.word() % u64::from(operands[0].lanes()),
        Op::Half => random.word() % 2,
        _ => 0,
    }
}

/// A tree of the operations on vectors of integers that patterns combine, and that are defined for all operands.
pub fn vector_expression(random: &mut Random) -> Expression {
    let (mut expression, ty) = (Expression::new(), random.pick(&INTEGERS[1..5]).vector(random.pick(&[128, 256])));
    grow_vector(&mut expression, ty.unwrap(), random.pick(&[1, 2, 3]), random);
    expression
}

fn grow_vector(expression: &mut Expression, ty: Type, depth: u32, random: &mut Random) -> usize {
    use Op::*;
    let other = random.pick(&INTEGERS[1..5]).vector(ty.bits()).unwrap_or(ty);
    let (op, types) = match random.below(12) {
        _ if depth == 0 || !ty.is_vector() => (Undef, vec![]),
        0..3 => (Shuffle, vec![ty; 2]),
        3 => (Select, vec![ty; 3]),
        4 if ty.is_wide() => (Concat, vec![ty.half(); 2]),
        4 => (Half, vec![ty.doubled()]),
        5 if other != ty => (Bitcast, vec![other]),
        6 if depth == 1 => (Splat, vec![ty.lane()]),
        6 => (InsertLane, vec![ty, ty.lane()]),
        7 | 8 => (random.pick(&[Eq, Ne, SLt, SLe, ULt, ULe]), vec![ty; 2]),
        _ => (random.pick(&[Add, Sub, Mul, And, And, Or, Xor, UMin]), vec![ty; 2]),
    };
    let step = match random.below(4) {
        _ if op != Undef => {
            let mut operands: Vec<usize> =
                types.iter().map(|&ty| grow_vector(expression, ty, depth - 1, random)).collect();
            if op == Shuffle {
                expression.push((ty, Step::Constant(indices(random, ty))));
                operands.push(expression.len() - 1);
            }
            Step::Apply(op, operands, payload(op, &types, random))
        }
        0 => Step::Constant(value(random, ty)),
        1 => Step::Held(random.below(3)),
        _ => Step::Loaded(random.below(3)),
    };
    expression.push((ty, step));
    expression.len() - 1
}

/// A tree of the integer operations that patterns combine, in which some steps are shared.
pub fn integer_expression(random: &mut Random) -> Expression {
    let (mut expression, ty) = (Expression::new(), random.pick(&INTEGERS[1..]));
    grow(&mut expression, ty, 3, random);
    expression
}

fn grow(expression: &mut Expression, ty: Type, depth: u32, random: &mut Random) -> usize {
    use Op::*;
    if let Some(shared) = expression.iter().rposition(|step| step.0 == ty).filter(|_| random.below(8) == 0) {
        return shared;
    }
    let other = random.pick(&INTEGERS);
    let (op, types) = match random.below(10) {
        _ if depth == 0 => (Undef, vec![]),
        0 => (Select, vec![Type::Bool, ty, ty]),
        1 | 2 if other.bits() < ty.bits() => (random.pick(&[ZeroExtend, SignExtend]), vec![other]),
        1 if other.bits() > ty.bits() => (Truncate, vec![other]),
        2..8 if ty == Type::Bool => (random.pick(&[Eq, Ne, SLt, SLe, ULt, ULe]), vec![other; 2]),
        3 => (random.pick(&[LShr, AShr, RotateLeft, UMin, SMax, SDiv, SRem, UDiv, URem]), vec![ty; 2]),
        _ => (random.pick(&[Add, Add, Add, Sub, Mul, And, And, Or, Xor, Shl]), vec![ty; 2]),
    };
    let step = match random.below(3) {
        _ if op != Undef => {
            let depths: Vec<u32> = types.iter().map(|_| if random.below(3) == 0 { 0 } else { depth - 1 }).collect();
            Step::Apply(
                op,
                types.iter().zip(depths).map(|(&ty, depth)| grow(expression, ty, depth, random)).collect(),
                0,
            )
        }
        0 => Step::Constant(value(random, ty)),
        1 => Step::Loaded(random.below(3)),
        _ => Step::Held(random.below(3)),
    };
    expression.push((ty, step));
    expression.len() - 1
}
