//! The values of a kernel. As in C, narrow integers are widened to `i32` for arithmetic.

use super::{ARRAYS, Kernel, MAX_LENGTH, REACH, REGIONS, Walk};
use crate::random::float_bits;
use crate::{Access, Node, Op, Type};

impl Kernel<'_> {
    pub(super) fn element_type(&mut self) -> Type {
        let any = self.random.pick(&[Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64]);
        if self.random.one_in(6) { any } else { self.usual }
    }

    /// The address of an element for the current iteration or lane, and its stride in elements.
    pub(super) fn element(&mut self, ty: Type) -> (Node, i64) {
        let region = REGIONS.iter().position(|&region| region == ty).unwrap_or(0);
        let (array, size) = (self.arrays[region * ARRAYS + self.random.below(ARRAYS)], i64::from(ty.bytes()));
        let fits = |&stride: &i64| stride * size * (MAX_LENGTH as i64 + 8) < REACH;
        let stride = Some(self.random.pick(self.strides)).filter(fits).unwrap_or(1);
        let address = match &mut self.walk {
            Walk::Index(index) => {
                let mut index = *index;
                if self.counter.is_some() && self.noise.one_in(12) {
                    // A stride of one or zero, which only the caller knows.
                    let step = self.builder.binary_int(Op::And, self.invariant, 1);
                    index = self.builder.binary(Op::Mul, index, step);
                }
                let offset = self.builder.binary_int(Op::Mul, index, stride * size);
                self.builder.binary(Op::PtrAdd, array, offset)
            }
            Walk::Pointers(pointers) => {
                let known =
                    pointers.iter().find(|known| (known.0, known.1) == (array, stride * size)).map(|known| known.2);
                let pointer = known.unwrap_or_else(|| self.builder.variable(Type::POINTER));
                pointers.extend(known.is_none().then_some((array, stride * size, pointer)));
                self.builder.read(pointer)
            }
        };
        (self.builder.offset(address, size * self.random.pick(&[0, 0, 0, 0, 0, 1, -1, 2, -4])), stride)
    }

    pub(super) fn load(&mut self, ty: Type) -> Node {
        let mut address = self.element(ty).0;
        if self.counter.is_some() && self.random.one_in(8) {
            let index = self.load(Type::I32);
            let (index, size) = (self.builder.binary_int(Op::And, index, 3), i64::from(ty.bytes()));
            let index = self.builder.convert(Op::ZeroExtend, Type::I64, index);
            let offset = self.builder.binary_int(Op::Mul, index, size);
            address = self.builder.binary(Op::PtrAdd, address, offset);
        }
        self.builder.load(ty, address, Access::aligned(ty.align()))
    }

    /// A value that is computed in the type that C would use, and then converted.
    pub(super) fn stored_value(&mut self, ty: Type, depth: u32) -> Node {
        let own = self.promoted(ty);
        let value = self.value(own, depth);
        let value = if own.is_float() { self.small(value) } else { value };
        self.convert(value, ty)
    }

    fn promoted(&mut self, ty: Type) -> Type {
        let ty = if self.random.one_in(4) { self.usual } else { ty };
        if ty.bits() < 32 { Type::I32 } else { ty }
    }

    pub(super) fn test(&mut self, depth: u32) -> Node {
        let ty = self.promoted(self.usual);
        let (a, b) = (self.value(ty, depth), self.value(ty, 0));
        let ops: &[Op] =
            if ty.is_float() { &[Op::FLt, Op::FLe, Op::FNe] } else { &[Op::SLt, Op::SLe, Op::ULt, Op::Eq, Op::Ne] };
        self.builder.binary(self.random.pick(ops), a, b)
    }

    fn value(&mut self, ty: Type, depth: u32) -> Node {
        if depth == 0 || self.noise.one_in(400) {
            return self.leaf(ty);
        }
        let a = self.value(ty, depth - 1);
        match self.random.below(12) {
            0 | 1 => {
                let (test, b) = (self.test(depth - 1), self.leaf(ty));
                self.builder.select(test, a, b)
            }
            2 => self.builder.unary(if ty.is_float() { Op::FAbs } else { Op::Abs }, a),
            3 | 4 if ty.is_int() => {
                let op = self.random.pick(&[Op::Shl, Op::LShr, Op::AShr, Op::AShr]);
                let amount = if self.random.one_in(4) {
                    self.leaf(ty)
                } else {
                    self.builder.int(ty, self.random.pick(&[1, 2, 7, 8, 15, 16]))
                };
                let amount = self.builder.binary_int(Op::And, amount, 31);
                self.builder.binary(op, a, amount)
            }
            3 if ty.is_float() => self.guarded_quotient(a),
            4 if ty.is_float() && self.noise.one_in(2) => self.away_from_zero(a),
            5 if ty.is_int() => {
                let test = self.test(0);
                let truth = self.builder.convert(self.random.pick(&[Op::ZeroExtend, Op::SignExtend]), ty, test);
                self.builder.binary(Op::Xor, a, truth)
            }
            _ => {
                use Op::*;
                let ops: &[Op] = if ty.is_float() {
                    &[FAdd, FSub, FMul]
                } else {
                    &[Add, Add, Sub, Sub, Mul, And, Or, Xor, SMin, SMax, UMin, UMax]
                };
                let (op, b) = (self.random.pick(ops), self.value(ty, depth - 1));
                self.builder.binary(op, a, b)
            }
        }
    }

    /// Builds a loop that adds or subtracts some `a / sqrt(b * b + 1)` each time, and gives the bits of the total.
    pub(super) fn sum_of_quotients(&mut self) -> Node {
        let (ty, bits) = self.random.pick(&[(Type::F32, Type::I32), (Type::F64, Type::I64)]);
        let (total, one) = (self.builder.variable(ty), self.builder.bits(ty, float_bits(ty, 1.0)));
        self.builder.write(total, one);
        self.simple_loop(|this| {
            this.strides = this.random.pick(&[this.strides, &[-1]]);
            for _ in 0..=this.random.below(2) {
                let [a, b] = [(); 2].map(|()| this.load(ty));
                let square = this.builder.fmul(b, b);
                let radicand = this.builder.fadd(square, one);
                this.store_if_negative(radicand);
                let root = this.builder.sqrt(radicand);
                let (old, term) = (this.builder.read(total), this.builder.fdiv(a, root));
                let new = this.builder.binary(this.random.pick(&[Op::FAdd, Op::FSub]), old, term);
                this.builder.write(total, new);
            }
        });
        let total = self.builder.read(total);
        let total = self.builder.convert(Op::Bitcast, bits, total);
        self.convert(total, Type::I64)
    }

    /// Makes a volatile store where a quiet test finds a float to be negative, as C's `sqrt` sets `errno`.
    fn store_if_negative(&mut self, value: Node) {
        let (zero, [negative, join]) =
            (self.builder.bits(self.builder.ty(value), 0), [(); 2].map(|()| self.builder.block()));
        let is_negative = self.builder.binary_with(Op::FLt, crate::Flags::QUIET, value, zero);
        self.builder.branch(is_negative, negative, join);
        self.builder.switch_to(negative);
        self.builder.store(self.arrays[0], self.invariant, crate::Access::aligned(8).volatile(true));
        self.builder.jump(join);
        self.builder.switch_to(join);
    }

    /// `divisor < 0 ? dividend / divisor : dividend`, with a branch. Many divisors that it leaves out are zero.
    fn guarded_quotient(&mut self, dividend: Node) -> Node {
        let ty = self.builder.ty(dividend);
        let (any, zero) = (self.leaf(ty), self.builder.bits(ty, 0));
        let magnitude = self.builder.unary(Op::FAbs, any);
        let divisor = self.builder.binary(Op::FSub, any, magnitude);
        let (result, [divide, join]) = (self.builder.variable(ty), [(); 2].map(|()| self.builder.block()));
        self.builder.write(result, dividend);
        let is_negative = self.builder.binary(Op::FLt, divisor, zero);
        self.builder.branch(is_negative, divide, join);
        self.builder.switch_to(divide);
        let quotient = self.builder.binary(Op::FDiv, dividend, divisor);
        self.builder.write(result, quotient);
        self.builder.jump(join);
        self.builder.switch_to(join);
        self.builder.read(result)
    }

    /// `value < 0 ? value - 0.5 : value + 0.5`, with a branch.
    fn away_from_zero(&mut self, value: Node) -> Node {
        let ty = self.builder.ty(value);
        let [zero, half] = [0.0, 0.5].map(|number| self.builder.bits(ty, float_bits(ty, number)));
        let (result, [down, up, join]) = (self.builder.variable(ty), [(); 3].map(|()| self.builder.block()));
        let is_negative = self.builder.binary(Op::FLt, value, zero);
        self.builder.branch(is_negative, down, up);
        for (arm, op) in [(down, Op::FSub), (up, Op::FAdd)] {
            self.builder.switch_to(arm);
            let moved = self.builder.binary(op, value, half);
            self.builder.write(result, moved);
            self.builder.jump(join);
        }
        self.builder.switch_to(join);
        self.builder.read(result)
    }

    fn leaf(&mut self, ty: Type) -> Node {
        let value = match (self.random.below(10), self.counter) {
            (0, _) => self.invariant,
            (1, _) => self.builder.function.resize(Op::ZeroExtend, Type::I8, self.invariant),
            (2 | 3, _) => {
                let random = if self.random.one_in(3) { &mut self.noise } else { &mut self.random };
                let number = random.pick(&[1, 3, 100, 127, 128, 255, 256, 32767, 32768, 65535, -1, -128, -129, -32768]);
                self.builder.int(Type::I32, number)
            }
            (4, Some(counter)) => counter,
            _ => {
                let ty = self.element_type();
                self.load(ty)
            }
        };
        self.convert(value, ty)
    }

    /// A float as it is if its magnitude is small, or else one.
    fn small(&mut self, value: Node) -> Node {
        let ty = self.builder.ty(value);
        let [limit, one] = [1000.0, 1.0].map(|number| self.builder.bits(ty, float_bits(ty, number)));
        let magnitude = self.builder.unary(Op::FAbs, value);
        let is_small = self.builder.binary(Op::FLt, magnitude, limit);
        self.builder.select(is_small, value, one)
    }

    pub(super) fn convert(&mut self, value: Node, ty: Type) -> Node {
        let from = self.builder.ty(value);
        match (from.is_float(), ty.is_float()) {
            _ if from == ty => value,
            (true, true) => self.builder.convert(Op::FloatToFloat, ty, value),
            (true, false) => {
                let number = self.builder.convert(Op::FloatToSInt, Type::I32, value);
                self.convert(number, ty)
            }
            (false, true) => {
                let narrow = self.convert(value, if from.bits() > 32 { Type::I16 } else { from });
                let (number, op) = (
                    self.convert(narrow, Type::I32),
                    self.random.pick(&[Op::SIntToFloat, Op::SIntToFloat, Op::UIntToFloat]),
                );
                let float = self.builder.convert(op, ty, number);
                if from == Type::I32 || op == Op::UIntToFloat { self.small(float) } else { float }
            }
            (false, false) => {
                self.builder.function.resize(self.random.pick(&[Op::ZeroExtend, Op::SignExtend]), ty, value)
            }
        }
    }
}
