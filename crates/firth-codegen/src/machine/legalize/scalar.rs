//! Expansions of scalar operations. The bit tricks are those of Warren, "Hacker's Delight", chapters 2, 5 and 8.

use firth_ir::internal::*;
use firth_ir::{Builder, Node, Op, Type, Typing};

use super::{Expansion, Operation, choose_extreme, extension_for, magnitude, rotate_by_shifts};

/// The expansion of an operation that a processor with 64-bit registers may lack.
pub fn expansion<S: Copy>(Operation { op, ty, from, .. }: Operation<S>) -> Option<Expansion<S>> {
    use Op::*;
    use Type::{Bool, F128, I8, I16, I32, I64, I128};
    Some(match (op, from) {
        (And | Or | Xor | Eq | Ne | ULt | ULe, _) => return None,
        (LeadingZeros | TrailingZeros | PopCount, Bool | I8 | I16) => count_narrow,
        (SMulHigh | UMulHigh, Bool | I8 | I16 | I32) => high_product_narrow,
        (SMulOverflows | UMulOverflows, Bool | I8 | I16) | (SAddOverflows | SSubOverflows, Bool) => overflow_narrow,
        (ByteSwap | RotateLeft, Bool) => |_, operation| operation.left,
        (_, Bool) if matches!(op.info().typing, Typing::Int | Typing::IntTest) => promote,
        (PopCount, I32 | I64) => count_ones,
        (SignBits, _) => super::vector::signs_by_lanes,
        (LeadingZeros | TrailingZeros | PopCount | ByteSwap, I128) => by_halves,
        (SMin | SMax | UMin | UMax, I128) => choose_extreme,
        (Abs, I128) => magnitude,
        (RotateLeft, I128) => rotate_by_shifts,
        (SMulHigh | UMulHigh, I128) => high_product_wide,
        (SAddOverflows | SSubOverflows | SMulOverflows | UMulOverflows, I128) => overflow_wide,
        (UIntToFloat, Bool | I8 | I16 | I32) => widen_then_convert,
        (SIntToFloat, Bool | I8 | I16 | I32) if ty == F128 || from == Bool => widen_then_convert,
        (UIntToFloat, I64) if ty != F128 => unsigned_to_float,
        (FloatToUInt, _) if ty.bits() < 64 => convert_then_narrow,
        (FloatToSInt, _) if ty == Bool => convert_then_narrow,
        (FloatToUInt, _) if ty == I64 && from != F128 => float_to_unsigned,
        (AtomicSwap | CompareSwap, _) if ty.is_float() => atomic_on_bits,
        _ => return super::float::expansion(op),
    })
}

/// The operands, extended to `wide` as the operation reads them.
fn extended<S: Copy>(builder: &mut Builder<'_>, operation: Operation<S>, wide: Type) -> Vec<Node> {
    let operands = builder.function.operands(operation.node).to_vec();
    operands.into_iter().map(|operand| builder.convert(extension_for(operation.op), wide, operand)).collect()
}

fn promote<S: Copy>(builder: &mut Builder<'_>, operation: Operation<S>) -> Node {
    let operands = extended(builder, operation, Type::I32);
    if operation.op.is_test() {
        return builder.binary(operation.op, operands[0], operands[1]);
    }
    let result = builder.operation(operation.op, Type::I32, &operands, 0);
    builder.convert(Op::Truncate, operation.ty, result)
}

fn count_narrow<S: Copy>(builder: &mut Builder<'_>, Operation { op, ty, left, .. }: Operation<S>) -> Node {
    let mut value = builder.convert(Op::ZeroExtend, Type::I32, left);
    if op == Op::TrailingZeros {
        value = builder.binary_int(Op::Or, value, 1 << ty.bits());
    }
    let mut count = builder.unary(op, value);
    if op == Op::LeadingZeros {
        count = builder.binary_int(Op::Add, count, i64::from(ty.bits()) - 32);
    }
    builder.convert(Op::Truncate, ty, count)
}

fn high_product_narrow<S: Copy>(builder: &mut Builder<'_>, operation: Operation<S>) -> Node {
    let factors = extended(builder, operation, Type::I64);
    let product = builder.binary(Op::Mul, factors[0], factors[1]);
    let high = builder.binary_int(Op::LShr, product, operation.ty.bits().into());
    builder.convert(Op::Truncate, operation.ty, high)
}

fn overflow_narrow<S: Copy>(builder: &mut Builder<'_>, operation: Operation<S>) -> Node {
    let operands = extended(builder, operation, Type::I32);
    let op = match operation.op {
        Op::SAddOverflows => Op::Add,
        Op::SSubOverflows => Op::Sub,
        _ => Op::Mul,
    };
    let exact = builder.binary(op, operands[0], operands[1]);
    let wrapped = builder.convert(Op::Truncate, operation.from, exact);
    let wrapped = builder.convert(extension_for(operation.op), Type::I32, wrapped);
    builder.binary(Op::Ne, exact, wrapped)
}

/// Adds neighbouring fields of one, two and four bits, and then all bytes with a multiplication.
fn count_ones<S: Copy>(builder: &mut Builder<'_>, Operation { ty, left, .. }: Operation<S>) -> Node {
    let every = |byte: u64| (u64::MAX / 0xff * byte) as i64;
    let odd = builder.binary_int(Op::LShr, left, 1);
    let odd = builder.binary_int(Op::And, odd, every(0x55));
    let pairs = builder.binary(Op::Sub, left, odd);
    let upper = builder.binary_int(Op::LShr, pairs, 2);
    let [upper, lower] = [upper, pairs].map(|half| builder.binary_int(Op::And, half, every(0x33)));
    let nibbles = builder.binary(Op::Add, upper, lower);
    let upper = builder.binary_int(Op::LShr, nibbles, 4);
    let bytes = builder.binary(Op::Add, nibbles, upper);
    let bytes = builder.binary_int(Op::And, bytes, every(0x0f));
    let sums = builder.binary_int(Op::Mul, bytes, every(1));
    builder.binary_int(Op::LShr, sums, i64::from(ty.bits()) - 8)
}

fn halves(builder: &mut Builder<'_>, value: Node) -> [Node; 2] {
    [value, builder.binary_int(Op::LShr, value, 64)].map(|half| builder.convert(Op::Truncate, Type::I64, half))
}

fn by_halves<S: Copy>(builder: &mut Builder<'_>, Operation { op, ty, left, .. }: Operation<S>) -> Node {
    let halves = halves(builder, left);
    let results = halves.map(|half| builder.unary(op, half));
    let count = match op {
        Op::ByteSwap => {
            let [high, low] = results.map(|half| builder.convert(Op::ZeroExtend, ty, half));
            let high = builder.binary_int(Op::Shl, high, 64);
            return builder.binary(Op::Or, high, low);
        }
        Op::PopCount => builder.binary(Op::Add, results[0], results[1]),
        _ => {
            let first = usize::from(op == Op::LeadingZeros);
            let goes_on = builder.binary_int(Op::Eq, halves[first], 0);
            let both = builder.binary_int(Op::Add, results[1 - first], 64);
            builder.select(goes_on, both, results[first])
        }
    };
    builder.convert(Op::ZeroExtend, ty, count)
}

/// Long multiplication with digits of 64 bits.
fn high_product_wide<S: Copy>(builder: &mut Builder<'_>, Operation { op, ty, left, right, .. }: Operation<S>) -> Node {
    let digits =
        |builder: &mut Builder<'_>, value| halves(builder, value).map(|half| builder.convert(Op::ZeroExtend, ty, half));
    let (a, b) = (digits(builder, left), digits(builder, right));
    let product_plus = |builder: &mut Builder<'_>, a, b, carry| {
        let product = builder.binary(Op::Mul, a, b);
        builder.binary(Op::Add, product, carry)
    };
    let lowest = builder.binary(Op::Mul, a[0], b[0]);
    let [_, carry] = digits(builder, lowest);
    let middle = product_plus(builder, a[1], b[0], carry);
    let [middle, first_carry] = digits(builder, middle);
    let middle = product_plus(builder, a[0], b[1], middle);
    let [_, second_carry] = digits(builder, middle);
    let high = product_plus(builder, a[1], b[1], first_carry);
    let mut high = builder.binary(Op::Add, high, second_carry);
    for (factor, other) in [(left, right), (right, left)].into_iter().filter(|_| op == Op::SMulHigh) {
        let sign = builder.binary_int(Op::AShr, factor, 127);
        let excess = builder.binary(Op::And, sign, other);
        high = builder.binary(Op::Sub, high, excess);
    }
    high
}

fn overflow_wide<S: Copy>(builder: &mut Builder<'_>, Operation { op, left, right, .. }: Operation<S>) -> Node {
    match op {
        Op::UMulOverflows => {
            let high = builder.binary(Op::UMulHigh, left, right);
            builder.binary_int(Op::Ne, high, 0)
        }
        Op::SMulOverflows => {
            let (high, low) = (builder.binary(Op::SMulHigh, left, right), builder.binary(Op::Mul, left, right));
            let sign = builder.binary_int(Op::AShr, low, 127);
            builder.binary(Op::Ne, high, sign)
        }
        _ => {
            let result = builder.binary(if op == Op::SAddOverflows { Op::Add } else { Op::Sub }, left, right);
            let changed = builder.binary(Op::Xor, left, result);
            let unexpected = builder.binary(Op::Xor, right, if op == Op::SAddOverflows { result } else { left });
            let both = builder.binary(Op::And, changed, unexpected);
            builder.binary_int(Op::SLt, both, 0)
        }
    }
}

fn widen_then_convert<S: Copy>(builder: &mut Builder<'_>, operation: Operation<S>) -> Node {
    let wide = extended(builder, operation, Type::I64)[0];
    builder.convert(Op::SIntToFloat, operation.ty, wide)
}

fn convert_then_narrow<S: Copy>(builder: &mut Builder<'_>, Operation { ty, left, .. }: Operation<S>) -> Node {
    let wide = builder.convert(Op::FloatToSInt, Type::I64, left);
    builder.convert(Op::Truncate, ty, wide)
}

fn power_of_two(builder: &mut Builder<'_>, ty: Type, exponent: u128) -> Node {
    let bits = match ty {
        Type::F32 => (127 + exponent) << 23,
        Type::F64 => (1023 + exponent) << 52,
        _ => (16383 + exponent) << 64 | 1 << 63,
    };
    builder.bits(ty, bits)
}

fn unsigned_to_float<S: Copy>(builder: &mut Builder<'_>, Operation { ty, left, .. }: Operation<S>) -> Node {
    let is_large = builder.binary_int(Op::SLt, left, 0);
    if ty == Type::F80 {
        let (signed, wrap) = (builder.convert(Op::SIntToFloat, ty, left), power_of_two(builder, ty, 64));
        let zero = builder.bits(ty, 0);
        let correction = builder.select(is_large, wrap, zero);
        return builder.binary(Op::FAdd, signed, correction);
    }
    // A large value is halved, keeping its lowest bit so that it rounds the same, and doubled again afterwards.
    let (half, lowest) = (builder.binary_int(Op::LShr, left, 1), builder.binary_int(Op::And, left, 1));
    let half = builder.binary(Op::Or, half, lowest);
    let signed = builder.select(is_large, half, left);
    let converted = builder.convert(Op::SIntToFloat, ty, signed);
    let doubled = builder.binary(Op::FAdd, converted, converted);
    builder.select(is_large, doubled, converted)
}

/// A value of 2^63 or more loses that much, which is exact, and gets its top bit back after the conversion.
fn float_to_unsigned<S: Copy>(builder: &mut Builder<'_>, Operation { ty, left, from, .. }: Operation<S>) -> Node {
    let top = power_of_two(builder, from, 63);
    let (is_large, zero) = (builder.binary(Op::FLe, top, left), builder.bits(from, 0));
    let excess = builder.select(is_large, top, zero);
    let rest = builder.binary(Op::FSub, left, excess);
    let (low_bits, is_large) = (builder.convert(Op::FloatToSInt, ty, rest), builder.binary(Op::FLe, top, left));
    let top_bit = builder.convert(Op::ZeroExtend, ty, is_large);
    let top_bit = builder.binary_int(Op::Shl, top_bit, 63);
    builder.binary(Op::Xor, low_bits, top_bit)
}

fn atomic_on_bits<S: Copy>(builder: &mut Builder<'_>, Operation { node, op, ty, .. }: Operation<S>) -> Node {
    let bits = Type::int(8 * ty.align()).expect("a float fits an integer");
    let mut operands = builder.function.operands(node).to_vec();
    operands[1..].iter_mut().for_each(|value| *value = builder.convert(Op::Bitcast, bits, *value));
    let old = builder.operation(op, bits, &operands, builder.function.node(node).payload);
    builder.convert(Op::Bitcast, ty, old)
}
