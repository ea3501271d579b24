//! The instructions on `v128`.
//!
//! Those that change the width of the lanes go by way of a vector of 256 bits, which Firth splits where it must.

use firth::ir::{Builder, Lane, Node, Op, Type};
use wasmparser::MemArg;
use wasmparser::Operator::{self, *};

use super::Translator;
use crate::value::V128;

const I8X16: Type = Type::Vector(Lane::I8, 16);
const I16X8: Type = Type::Vector(Lane::I16, 8);
const I32X4: Type = Type::Vector(Lane::I32, 4);
const I64X2: Type = Type::Vector(Lane::I64, 2);
const F32X4: Type = Type::Vector(Lane::F32, 4);
const F64X2: Type = Type::Vector(Lane::F64, 2);
const F64X4: Type = Type::Vector(Lane::F64, 4);

const SIGNED: Op = Op::SignExtend;
const UNSIGNED: Op = Op::ZeroExtend;
const LOW: usize = 0;
const HIGH: usize = 1;

/// One arm for each instruction of a row, in which `$ty` is the type of the lanes that it sees.
macro_rules! by_lanes {
    ($operator:expr, $ty:ident; $($($name:ident $lanes:ident),+ => $translation:expr;)*) => {
        match $operator {
            $($($name => { let $ty = $lanes; $translation })+)*
            _ => return false,
        }
    };
}

impl Translator<'_> {
    pub(super) fn simd(&mut self, operator: &Operator<'_>) -> bool {
        self.vector_access(operator)
            || self.single_lane(operator)
            || self.lane_comparison(operator)
            || self.integer_lanes(operator)
            || self.float_lanes(operator)
            || self.resized_lanes(operator)
    }

    /// Replaces the top `N` vectors, seen as `ty`, with the vector that `build` makes of them.
    fn lanes<const N: usize>(&mut self, ty: Type, build: impl FnOnce(&mut Builder<'_>, [Node; N]) -> Node) {
        self.apply(|builder, vectors: [Node; N]| {
            let vectors = vectors.map(|vector| view(builder, ty, vector));
            let result = build(builder, vectors);
            view(builder, V128, result)
        });
    }

    fn each(&mut self, ty: Type, op: Op) {
        self.lanes(ty, |builder, [value]| builder.unary(op, value));
    }

    fn pairs(&mut self, ty: Type, op: Op) {
        self.lanes(ty, |builder, [a, b]| builder.binary(op, a, b));
    }

    fn vector_access(&mut self, operator: &Operator<'_>) -> bool {
        match *operator {
            V128Load { memarg } => {
                let vector = self.load(V128, memarg);
                self.stack.push(vector);
            }
            V128Load8x8S { memarg } => self.load_and_extend(memarg, I8X16, SIGNED),
            V128Load8x8U { memarg } => self.load_and_extend(memarg, I8X16, UNSIGNED),
            V128Load16x4S { memarg } => self.load_and_extend(memarg, I16X8, SIGNED),
            V128Load16x4U { memarg } => self.load_and_extend(memarg, I16X8, UNSIGNED),
            V128Load32x2S { memarg } => self.load_and_extend(memarg, I32X4, SIGNED),
            V128Load32x2U { memarg } => self.load_and_extend(memarg, I32X4, UNSIGNED),
            V128Load8Splat { memarg } => self.load_and_splat(memarg, I8X16),
            V128Load16Splat { memarg } => self.load_and_splat(memarg, I16X8),
            V128Load32Splat { memarg } => self.load_and_splat(memarg, I32X4),
            V128Load64Splat { memarg } => self.load_and_splat(memarg, I64X2),
            V128Load32Zero { memarg } => self.load_first_lane(memarg, I32X4),
            V128Load64Zero { memarg } => self.load_first_lane(memarg, I64X2),
            V128Load8Lane { memarg, lane } => self.load_lane(memarg, I8X16, lane),
            V128Load16Lane { memarg, lane } => self.load_lane(memarg, I16X8, lane),
            V128Load32Lane { memarg, lane } => self.load_lane(memarg, I32X4, lane),
            V128Load64Lane { memarg, lane } => self.load_lane(memarg, I64X2, lane),
            V128Store8Lane { memarg, lane } => self.store_lane(memarg, I8X16, lane),
            V128Store16Lane { memarg, lane } => self.store_lane(memarg, I16X8, lane),
            V128Store32Lane { memarg, lane } => self.store_lane(memarg, I32X4, lane),
            V128Store64Lane { memarg, lane } => self.store_lane(memarg, I64X2, lane),
            _ => return false,
        }
        true
    }

    fn load_lane(&mut self, memarg: MemArg, ty: Type, lane: u8) {
        let ([vector], value) = (self.pop(), self.load(ty.lane(), memarg));
        self.stack.push(vector);
        self.lanes(ty, |builder, [vector]| builder.insert_lane(vector, value, lane.into()));
    }

    fn load_first_lane(&mut self, memarg: MemArg, ty: Type) {
        self.apply(|builder, []| builder.bits(V128, 0));
        self.load_lane(memarg, ty, 0);
    }

    fn load_and_extend(&mut self, memarg: MemArg, ty: Type, sign: Op) {
        self.load_first_lane(memarg, I64X2);
        self.lanes(ty, |builder, [value]| extend_half(builder, sign, LOW, value));
    }

    fn load_and_splat(&mut self, memarg: MemArg, ty: Type) {
        let value = self.load(ty.lane(), memarg);
        self.lanes(ty, |builder, []| builder.splat(ty, value));
    }

    fn store_lane(&mut self, memarg: MemArg, ty: Type, lane: u8) {
        self.extract(ty, lane, None);
        let [value] = self.pop();
        self.store(value, memarg);
    }

    fn single_lane(&mut self, operator: &Operator<'_>) -> bool {
        match *operator {
            V128Const { value } => self.apply(|builder, []| builder.bits(V128, value.i128() as u128)),
            I8x16Shuffle { lanes } => {
                self.lanes(I8X16, |builder, [a, b]| builder.shuffle(a, b, lanes.map(usize::from)))
            }
            I8x16ExtractLaneS { lane } => self.extract(I8X16, lane, Some(SIGNED)),
            I8x16ExtractLaneU { lane } => self.extract(I8X16, lane, Some(UNSIGNED)),
            I16x8ExtractLaneS { lane } => self.extract(I16X8, lane, Some(SIGNED)),
            I16x8ExtractLaneU { lane } => self.extract(I16X8, lane, Some(UNSIGNED)),
            I32x4ExtractLane { lane } => self.extract(I32X4, lane, None),
            I64x2ExtractLane { lane } => self.extract(I64X2, lane, None),
            F32x4ExtractLane { lane } => self.extract(F32X4, lane, None),
            F64x2ExtractLane { lane } => self.extract(F64X2, lane, None),
            I8x16ReplaceLane { lane } => self.replace(I8X16, lane),
            I16x8ReplaceLane { lane } => self.replace(I16X8, lane),
            I32x4ReplaceLane { lane } => self.replace(I32X4, lane),
            I64x2ReplaceLane { lane } => self.replace(I64X2, lane),
            F32x4ReplaceLane { lane } => self.replace(F32X4, lane),
            F64x2ReplaceLane { lane } => self.replace(F64X2, lane),
            _ => return false,
        }
        true
    }

    fn extract(&mut self, ty: Type, lane: u8, extension: Option<Op>) {
        self.apply(|builder, [vector]| {
            let vector = view(builder, ty, vector);
            builder.extract_lane(ty.lane(), vector, lane.into())
        });
        extension.into_iter().for_each(|op| self.convert(op, Type::I32));
    }

    /// Pops a scalar, as a lane of `ty`.
    fn pop_lane(&mut self, ty: Type) -> Node {
        let [value] = self.pop();
        self.resize(ty.lane(), value)
    }

    fn replace(&mut self, ty: Type, lane: u8) {
        let value = self.pop_lane(ty);
        self.lanes(ty, |builder, [vector]| builder.insert_lane(vector, value, lane.into()));
    }

    fn lane_comparison(&mut self, operator: &Operator<'_>) -> bool {
        by_lanes! { *operator, ty;
            I8x16Eq I8X16, I16x8Eq I16X8, I32x4Eq I32X4, I64x2Eq I64X2 => self.lanes(ty, |it, [a, b]| it.ieq(a, b));
            I8x16Ne I8X16, I16x8Ne I16X8, I32x4Ne I32X4, I64x2Ne I64X2 => self.lanes(ty, |it, [a, b]| it.ine(a, b));
            I8x16LtS I8X16, I16x8LtS I16X8, I32x4LtS I32X4, I64x2LtS I64X2 => self.lanes(ty, |it, [a, b]| it.slt(a, b));
            I8x16GtS I8X16, I16x8GtS I16X8, I32x4GtS I32X4, I64x2GtS I64X2 => self.lanes(ty, |it, [a, b]| it.sgt(a, b));
            I8x16LeS I8X16, I16x8LeS I16X8, I32x4LeS I32X4, I64x2LeS I64X2 => self.lanes(ty, |it, [a, b]| it.sle(a, b));
            I8x16GeS I8X16, I16x8GeS I16X8, I32x4GeS I32X4, I64x2GeS I64X2 => self.lanes(ty, |it, [a, b]| it.sge(a, b));
            I8x16LtU I8X16, I16x8LtU I16X8, I32x4LtU I32X4 => self.lanes(ty, |it, [a, b]| it.ult(a, b));
            I8x16GtU I8X16, I16x8GtU I16X8, I32x4GtU I32X4 => self.lanes(ty, |it, [a, b]| it.ugt(a, b));
            I8x16LeU I8X16, I16x8LeU I16X8, I32x4LeU I32X4 => self.lanes(ty, |it, [a, b]| it.ule(a, b));
            I8x16GeU I8X16, I16x8GeU I16X8, I32x4GeU I32X4 => self.lanes(ty, |it, [a, b]| it.uge(a, b));
            F32x4Eq F32X4, F64x2Eq F64X2 => self.lanes(ty, |it, [a, b]| it.feq(a, b));
            F32x4Ne F32X4, F64x2Ne F64X2 => self.lanes(ty, |it, [a, b]| it.fne(a, b));
            F32x4Lt F32X4, F64x2Lt F64X2 => self.lanes(ty, |it, [a, b]| it.flt(a, b));
            F32x4Gt F32X4, F64x2Gt F64X2 => self.lanes(ty, |it, [a, b]| it.fgt(a, b));
            F32x4Le F32X4, F64x2Le F64X2 => self.lanes(ty, |it, [a, b]| it.fle(a, b));
            F32x4Ge F32X4, F64x2Ge F64X2 => self.lanes(ty, |it, [a, b]| it.fge(a, b));
            I8x16AllTrue I8X16, I16x8AllTrue I16X8, I32x4AllTrue I32X4, I64x2AllTrue I64X2
                => self.test(|it, [value]| all_true(it, ty, value));
            I8x16Bitmask I8X16, I16x8Bitmask I16X8, I32x4Bitmask I32X4, I64x2Bitmask I64X2
                => self.apply(|it, [value]| bitmask(it, ty, value));
        }
        true
    }

    fn integer_lanes(&mut self, operator: &Operator<'_>) -> bool {
        by_lanes! { *operator, ty;
            V128Not V128 => self.lanes(ty, |it, [value]| it.not(value));
            V128And V128 => self.pairs(ty, Op::And);
            V128Or V128 => self.pairs(ty, Op::Or);
            V128Xor V128 => self.pairs(ty, Op::Xor);
            V128AndNot V128 => self.lanes(ty, |it, [a, b]| { let kept = it.not(b); it.and(a, kept) });
            V128Bitselect V128 => self.lanes(ty, |it, [a, b, mask]| select_bits(it, mask, a, b));
            V128AnyTrue V128 => self.test(|it, [value]| {
                let bits = view(it, ty, value);
                test_bits(it, Op::Ne, bits)
            });
            I8x16Splat I8X16, I16x8Splat I16X8, I32x4Splat I32X4, I64x2Splat I64X2,
            F32x4Splat F32X4, F64x2Splat F64X2
                => { let value = self.pop_lane(ty); self.lanes(ty, |it, []| it.splat(ty, value)) };
            I8x16Swizzle I8X16 => self.lanes(ty, |it, [a, b]| it.swizzle(a, b));
            I8x16Popcnt I8X16 => self.each(ty, Op::PopCount);
            I8x16Abs I8X16, I16x8Abs I16X8, I32x4Abs I32X4, I64x2Abs I64X2 => self.each(ty, Op::Abs);
            I8x16Neg I8X16, I16x8Neg I16X8, I32x4Neg I32X4, I64x2Neg I64X2
                => self.lanes(ty, |it, [value]| it.ineg(value));
            I8x16Add I8X16, I16x8Add I16X8, I32x4Add I32X4, I64x2Add I64X2 => self.pairs(ty, Op::Add);
            I8x16Sub I8X16, I16x8Sub I16X8, I32x4Sub I32X4, I64x2Sub I64X2 => self.pairs(ty, Op::Sub);
            I16x8Mul I16X8, I32x4Mul I32X4, I64x2Mul I64X2 => self.pairs(ty, Op::Mul);
            I8x16MinS I8X16, I16x8MinS I16X8, I32x4MinS I32X4 => self.pairs(ty, Op::SMin);
            I8x16MinU I8X16, I16x8MinU I16X8, I32x4MinU I32X4 => self.pairs(ty, Op::UMin);
            I8x16MaxS I8X16, I16x8MaxS I16X8, I32x4MaxS I32X4 => self.pairs(ty, Op::SMax);
            I8x16MaxU I8X16, I16x8MaxU I16X8, I32x4MaxU I32X4 => self.pairs(ty, Op::UMax);
            I8x16Shl I8X16, I16x8Shl I16X8, I32x4Shl I32X4, I64x2Shl I64X2 => self.shift_lanes(ty, Op::Shl);
            I8x16ShrS I8X16, I16x8ShrS I16X8, I32x4ShrS I32X4, I64x2ShrS I64X2 => self.shift_lanes(ty, Op::AShr);
            I8x16ShrU I8X16, I16x8ShrU I16X8, I32x4ShrU I32X4, I64x2ShrU I64X2 => self.shift_lanes(ty, Op::LShr);
            I8x16AddSatS I8X16, I16x8AddSatS I16X8 => self.lanes(ty, |it, both| saturating(it, Op::Add, SIGNED, both));
            I8x16AddSatU I8X16, I16x8AddSatU I16X8
                => self.lanes(ty, |it, both| saturating(it, Op::Add, UNSIGNED, both));
            I8x16SubSatS I8X16, I16x8SubSatS I16X8 => self.lanes(ty, |it, both| saturating(it, Op::Sub, SIGNED, both));
            I8x16SubSatU I8X16, I16x8SubSatU I16X8
                => self.lanes(ty, |it, both| saturating(it, Op::Sub, UNSIGNED, both));
            I8x16AvgrU I8X16, I16x8AvgrU I16X8 => self.lanes(ty, average);
            I16x8Q15MulrSatS I16X8 => self.lanes(ty, multiply_fractions);
        }
        true
    }

    fn float_lanes(&mut self, operator: &Operator<'_>) -> bool {
        by_lanes! { *operator, ty;
            F32x4Abs F32X4, F64x2Abs F64X2 => self.each(ty, Op::FAbs);
            F32x4Neg F32X4, F64x2Neg F64X2 => self.each(ty, Op::FNeg);
            F32x4Ceil F32X4, F64x2Ceil F64X2 => self.each(ty, Op::Ceiling);
            F32x4Floor F32X4, F64x2Floor F64X2 => self.each(ty, Op::Floor);
            F32x4Trunc F32X4, F64x2Trunc F64X2 => self.each(ty, Op::RoundToZero);
            F32x4Nearest F32X4, F64x2Nearest F64X2 => self.each(ty, Op::RoundToEven);
            F32x4Sqrt F32X4, F64x2Sqrt F64X2 => self.each(ty, Op::Sqrt);
            F32x4Add F32X4, F64x2Add F64X2 => self.pairs(ty, Op::FAdd);
            F32x4Sub F32X4, F64x2Sub F64X2 => self.pairs(ty, Op::FSub);
            F32x4Mul F32X4, F64x2Mul F64X2 => self.pairs(ty, Op::FMul);
            F32x4Div F32X4, F64x2Div F64X2 => self.pairs(ty, Op::FDiv);
            F32x4Min F32X4, F64x2Min F64X2 => self.pairs(ty, Op::FMin);
            F32x4Max F32X4, F64x2Max F64X2 => self.pairs(ty, Op::FMax);
            F32x4PMin F32X4, F64x2PMin F64X2 => self.lanes(ty, |it, [a, b]| prefer_second(it, [b, a], [a, b]));
            F32x4PMax F32X4, F64x2PMax F64X2 => self.lanes(ty, |it, [a, b]| prefer_second(it, [a, b], [a, b]));
            I32x4TruncSatF32x4S F32X4 => self.lanes(ty, |it, [value]| it.convert(Op::SaturateToSInt, I32X4, value));
            F32x4ConvertI32x4S I32X4 => self.lanes(ty, |it, [value]| it.convert(Op::SIntToFloat, F32X4, value));
            I32x4TruncSatF64x2SZero F64X2
                => self.lanes(ty, |it, [value]| from_doubles(it, Op::SaturateToSInt, I32X4, value));
            F64x2ConvertLowI32x4S I32X4 => self.lanes(ty, |it, [value]| to_doubles(it, Op::SIntToFloat, value));
            I32x4TruncSatF32x4U F32X4 => self.lanes(ty, |it, [value]| it.convert(Op::SaturateToUInt, I32X4, value));
            F32x4ConvertI32x4U I32X4 => self.lanes(ty, |it, [value]| it.convert(Op::UIntToFloat, F32X4, value));
            I32x4TruncSatF64x2UZero F64X2
                => self.lanes(ty, |it, [value]| from_doubles(it, Op::SaturateToUInt, I32X4, value));
            F64x2ConvertLowI32x4U I32X4 => self.lanes(ty, |it, [value]| to_doubles(it, Op::UIntToFloat, value));
            F32x4DemoteF64x2Zero F64X2
                => self.lanes(ty, |it, [value]| from_doubles(it, Op::FloatToFloat, F32X4, value));
            F64x2PromoteLowF32x4 F32X4 => self.lanes(ty, |it, [value]| to_doubles(it, Op::FloatToFloat, value));
        }
        true
    }

    fn resized_lanes(&mut self, operator: &Operator<'_>) -> bool {
        by_lanes! { *operator, ty;
            I16x8ExtendLowI8x16S I8X16, I32x4ExtendLowI16x8S I16X8, I64x2ExtendLowI32x4S I32X4
                => self.lanes(ty, |it, [value]| extend_half(it, SIGNED, LOW, value));
            I16x8ExtMulLowI8x16S I8X16, I32x4ExtMulLowI16x8S I16X8, I64x2ExtMulLowI32x4S I32X4
                => self.lanes(ty, |it, both| multiply_halves(it, SIGNED, LOW, both));
            I16x8ExtendHighI8x16S I8X16, I32x4ExtendHighI16x8S I16X8, I64x2ExtendHighI32x4S I32X4
                => self.lanes(ty, |it, [value]| extend_half(it, SIGNED, HIGH, value));
            I16x8ExtMulHighI8x16S I8X16, I32x4ExtMulHighI16x8S I16X8, I64x2ExtMulHighI32x4S I32X4
                => self.lanes(ty, |it, both| multiply_halves(it, SIGNED, HIGH, both));
            I16x8ExtAddPairwiseI8x16S I8X16, I32x4ExtAddPairwiseI16x8S I16X8
                => self.lanes(ty, |it, [value]| add_neighbours(it, SIGNED, value));
            I8x16NarrowI16x8S I16X8, I16x8NarrowI32x4S I32X4 => self.lanes(ty, |it, both| narrow(it, SIGNED, both));
            I16x8ExtendLowI8x16U I8X16, I32x4ExtendLowI16x8U I16X8, I64x2ExtendLowI32x4U I32X4
                => self.lanes(ty, |it, [value]| extend_half(it, UNSIGNED, LOW, value));
            I16x8ExtMulLowI8x16U I8X16, I32x4ExtMulLowI16x8U I16X8, I64x2ExtMulLowI32x4U I32X4
                => self.lanes(ty, |it, both| multiply_halves(it, UNSIGNED, LOW, both));
            I16x8ExtendHighI8x16U I8X16, I32x4ExtendHighI16x8U I16X8, I64x2ExtendHighI32x4U I32X4
                => self.lanes(ty, |it, [value]| extend_half(it, UNSIGNED, HIGH, value));
            I16x8ExtMulHighI8x16U I8X16, I32x4ExtMulHighI16x8U I16X8, I64x2ExtMulHighI32x4U I32X4
                => self.lanes(ty, |it, both| multiply_halves(it, UNSIGNED, HIGH, both));
            I16x8ExtAddPairwiseI8x16U I8X16, I32x4ExtAddPairwiseI16x8U I16X8
                => self.lanes(ty, |it, [value]| add_neighbours(it, UNSIGNED, value));
            I8x16NarrowI16x8U I16X8, I16x8NarrowI32x4U I32X4 => self.lanes(ty, |it, both| narrow(it, UNSIGNED, both));
            I32x4DotI16x8S I16X8 => self.lanes(ty, |it, [a, b]| it.dot_pairs(a, b));
        }
        true
    }

    fn shift_lanes(&mut self, ty: Type, op: Op) {
        let amount = self.pop_lane(ty);
        self.lanes(ty, |builder, [value]| {
            let amount = builder.binary_int(Op::And, amount, i64::from(ty.lane().bits()) - 1);
            let amounts = builder.splat(ty, amount);
            builder.binary(op, value, amounts)
        });
    }
}

fn view(builder: &mut Builder<'_>, ty: Type, vector: Node) -> Node {
    if builder.ty(vector) == ty { vector } else { builder.bitcast(ty, vector) }
}

/// Whether any bit of a vector is set, by `Op::Ne`; or none, by `Op::Eq`.
fn test_bits(builder: &mut Builder<'_>, op: Op, vector: Node) -> Node {
    let words = view(builder, I64X2, vector);
    let [low, high] = [0, 1].map(|lane| builder.extract_lane(Type::I64, words, lane));
    let both = builder.or(low, high);
    builder.binary_int(op, both, 0)
}

/// The bits of `a` where `mask` has ones, and those of `b` elsewhere.
fn select_bits(builder: &mut Builder<'_>, mask: Node, a: Node, b: Node) -> Node {
    let differing = builder.xor(a, b);
    let flips = builder.and(differing, mask);
    builder.xor(b, flips)
}

fn all_true(builder: &mut Builder<'_>, ty: Type, vector: Node) -> Node {
    let (vector, zero) = (view(builder, ty, vector), builder.bits(ty, 0));
    let zeros = builder.ieq(vector, zero);
    test_bits(builder, Op::Eq, zeros)
}

/// The sign of each lane, as a bit. In each half, one product gathers them at the top.
fn bitmask(builder: &mut Builder<'_>, ty: Type, vector: Node) -> Node {
    let (width, count, words) = (ty.lane().bits(), ty.lanes() / 2, view(builder, I64X2, vector));
    let every = |step: u32, first: u32| (0..count).fold(0u64, |bits, lane| bits | 1 << (first + lane * step)) as i64;
    let [low, high] = [0, 1].map(|half| {
        let word = builder.extract_lane(Type::I64, words, half);
        let signs = builder.binary_int(Op::And, word, every(width, width - 1));
        let gathered = builder.binary_int(Op::Mul, signs, every(width - 1, 0));
        builder.binary_int(Op::LShr, gathered, (64 - count).into())
    });
    let high = builder.binary_int(Op::Shl, high, count.into());
    let mask = builder.or(low, high);
    builder.truncate(Type::I32, mask)
}

/// The same lanes, each twice as wide.
fn widen(builder: &mut Builder<'_>, sign: Op, vector: Node) -> Node {
    let wide = Type::int(2 * builder.ty(vector).lane().bits()).and_then(|lane| lane.vector(256));
    builder.convert(sign, wide.expect("the lanes are narrow"), vector)
}

fn extend_half(builder: &mut Builder<'_>, sign: Op, which: usize, vector: Node) -> Node {
    let wide = widen(builder, sign, vector);
    builder.half(wide, which)
}

fn multiply_halves(builder: &mut Builder<'_>, sign: Op, which: usize, factors: [Node; 2]) -> Node {
    let [a, b] = factors.map(|factor| extend_half(builder, sign, which, factor));
    builder.imul(a, b)
}

fn add_neighbours(builder: &mut Builder<'_>, sign: Op, vector: Node) -> Node {
    let wide = widen(builder, sign, vector);
    let [low, high] = [LOW, HIGH].map(|which| builder.half(wide, which));
    let [even, odd] = [0, 1].map(|first| builder.shuffle(low, high, (first..).step_by(2)));
    builder.iadd(even, odd)
}

/// The signed lanes of a wide vector as those of `ty`, each the nearest that fits.
fn saturate(builder: &mut Builder<'_>, ty: Type, sign: Op, wide: Node) -> Node {
    let greatest = (ty.lane().mask() >> u32::from(sign == SIGNED)) as i64;
    let [low, high] =
        [if sign == SIGNED { !greatest } else { 0 }, greatest].map(|it| builder.int_in_lanes(builder.ty(wide), it));
    let raised = builder.smax(wide, low);
    let clamped = builder.smin(raised, high);
    builder.truncate(ty, clamped)
}

fn saturating(builder: &mut Builder<'_>, op: Op, sign: Op, operands: [Node; 2]) -> Node {
    let [a, b] = operands.map(|operand| widen(builder, sign, operand));
    let exact = builder.binary(op, a, b);
    saturate(builder, builder.ty(operands[0]), sign, exact)
}

fn narrow(builder: &mut Builder<'_>, sign: Op, [low, high]: [Node; 2]) -> Node {
    let ty = if builder.ty(low) == I16X8 { I8X16 } else { I16X8 };
    let wide = builder.concat(low, high);
    saturate(builder, ty, sign, wide)
}

/// The mean, rounded up, without an overflow on the way.
fn average(builder: &mut Builder<'_>, [a, b]: [Node; 2]) -> Node {
    let (either, differing, one) = (builder.or(a, b), builder.xor(a, b), builder.int_in_lanes(builder.ty(a), 1));
    let half = builder.lshr(differing, one);
    builder.isub(either, half)
}

/// The rounded product of two fractions of fifteen bits.
fn multiply_fractions(builder: &mut Builder<'_>, factors: [Node; 2]) -> Node {
    let [a, b] = factors.map(|factor| widen(builder, SIGNED, factor));
    let [half, bits] = [1 << 14, 15].map(|number| builder.int_in_lanes(builder.ty(a), number));
    let product = builder.imul(a, b);
    let rounded = builder.iadd(product, half);
    let scaled = builder.ashr(rounded, bits);
    saturate(builder, I16X8, SIGNED, scaled)
}

/// The second operand where `less` is below `more`, and else the first.
fn prefer_second(builder: &mut Builder<'_>, [less, more]: [Node; 2], [first, second]: [Node; 2]) -> Node {
    let holds = builder.flt(less, more);
    builder.select(holds, second, first)
}

/// Converts two doubles to the low lanes of `ty`. The others are zero.
fn from_doubles(builder: &mut Builder<'_>, op: Op, ty: Type, vector: Node) -> Node {
    let zeros = builder.bits(F64X2, 0);
    let wide = builder.concat(vector, zeros);
    builder.convert(op, ty, wide)
}

fn to_doubles(builder: &mut Builder<'_>, op: Op, vector: Node) -> Node {
    let wide = builder.convert(op, F64X4, vector);
    builder.half(wide, LOW)
}
