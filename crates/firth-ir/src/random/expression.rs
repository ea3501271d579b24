//! Random expressions that are never poison and never trap.

use super::float_bits;
use super::program::{Generator, INTS, RECORD_SIZE, ROOM, TYPES};
use crate::{Access, Flags, Node, Op, Type};

/// The commoner ones stand more than once.
#[rustfmt::skip]
const INTEGER_OPERATIONS: &[Op] = {
    use Op::*;
    &[
        Add, Add, Add, Sub, Sub, Mul, And, And, Or, Or, Xor, Shl, Shl, LShr, LShr, AShr, RotateLeft,
        SDiv, UDiv, SRem, URem, SMin, SMax, UMin, UMax, Abs, LeadingZeros, TrailingZeros, PopCount, ByteSwap,
    ]
};

impl Generator<'_> {
    pub fn expression(&mut self, ty: Type, depth: u32) -> Node {
        match self.random.below(if depth == 0 { 5 } else { 16 }) {
            0 => self.constant(ty),
            1..=3 => self.variable(ty),
            4 => {
                let (address, access) = self.place(ty);
                self.builder.load(ty, address, access)
            }
            5 | 6 => {
                let other = if self.random.one_in(24) {
                    self.random.pick(&[Type::I128, Type::F80])
                } else {
                    self.random.pick(TYPES)
                };
                let value =
                    if other.bits() > 64 { self.wide(other, depth - 1) } else { self.expression(other, depth - 1) };
                self.convert(value, ty)
            }
            7 => {
                let (test, a, b) =
                    (self.test(depth - 1), self.expression(ty, depth - 1), self.expression(ty, depth - 1));
                self.builder.select(test, a, b)
            }
            8 if ty.is_int() => {
                let test = self.test(depth - 1);
                self.builder.convert(self.random.pick(&[Op::ZeroExtend, Op::SignExtend]), ty, test)
            }
            9 if self.random.one_in(3) => {
                let value = self.expression(ty, depth - 1);
                self.builder.unary(Op::Freeze, value)
            }
            _ => {
                let a = self.expression(ty, depth - 1);
                let b = if self.random.one_in(2) { self.constant(ty) } else { self.expression(ty, depth - 1) };
                self.arithmetic(a, b)
            }
        }
    }

    /// An expression over the elements that the innermost loop's counter picks.
    pub fn elementwise(&mut self, ty: Type, depth: u32) -> Node {
        match self.random.below(if depth == 0 { 6 } else { 20 }) {
            0 => self.constant(ty),
            1 => self.variable(ty),
            2..=5 => {
                let address = self.element(ty);
                self.builder.load(ty, address, Access::aligned(ty.align()))
            }
            6..=9 if ty.is_int() => {
                let other = self.random.pick(INTS);
                let value = self.elementwise(other, depth - 1);
                self.convert(value, ty)
            }
            10 | 11 => {
                let (a, b, c) = (self.elementwise(ty, depth - 1), self.elementwise(ty, 0), self.elementwise(ty, 0));
                let test = self.compare(a, b);
                self.builder.select(test, c, self.random.pick(&[a, b]))
            }
            _ => {
                let (a, b) = (self.elementwise(ty, depth - 1), self.elementwise(ty, depth - 1));
                match ty.is_int() && self.random.one_in(2) {
                    true => self.builder.binary(self.random.pick(&[Op::Add, Op::Sub, Op::Mul, Op::And]), a, b),
                    false => self.arithmetic(a, b),
                }
            }
        }
    }

    /// An operation in a type that is never stored.
    fn wide(&mut self, ty: Type, depth: u32) -> Node {
        let [a, b] = [(); 2].map(|()| {
            let value = self.expression(Type::I64, depth);
            self.convert(value, ty)
        });
        self.arithmetic(a, b)
    }

    fn constant(&mut self, ty: Type) -> Node {
        self.builder.bits(ty, self.random.edge_value(ty))
    }

    fn variable(&mut self, ty: Type) -> Node {
        if self.variables.is_empty() {
            return self.constant(ty);
        }
        let mut choices: Vec<_> = self.variables.iter().filter(|entry| entry.1 == ty).map(|entry| entry.0).collect();
        choices.push(self.random.pick(&self.variables).0);
        choices.extend(&self.counters);
        let value = self.builder.read(self.random.pick(&choices));
        self.convert(value, ty)
    }

    fn arithmetic(&mut self, a: Node, b: Node) -> Node {
        use Op::*;
        let (ty, builder) = (self.builder.ty(a), &mut self.builder);
        let op = self.random.pick(match ty {
            Type::I128 => &[Add, Sub, Mul, Mul, Xor, Shl, LShr, AShr],
            _ if ty.is_float() => &[FAdd, FSub, FMul, FDiv, FNeg, FAbs],
            _ => INTEGER_OPERATIONS,
        });
        match op {
            ByteSwap if ty == Type::I8 => a,
            _ if op.info().operands == Some(1) => builder.unary(op, a),
            Shl | LShr | AShr => {
                let amount = builder.binary_int(And, b, i64::from(ty.bits() - 1));
                builder.binary(op, a, amount)
            }
            SDiv | UDiv | SRem | URem => {
                let (next, two) = (builder.binary_int(Add, b, 1), builder.int(ty, 2));
                let traps = builder.binary(ULt, next, two);
                let divisor = builder.select(traps, two, b);
                builder.binary(op, a, divisor)
            }
            // Halves, or roots, leave room for the result.
            Add | Sub | Mul if self.random.one_in(3) => {
                let spare = i64::from(if op == Mul { ty.bits() / 2 } else { 1 });
                let (a, b) = (builder.binary_int(AShr, a, spare), builder.binary_int(AShr, b, spare));
                builder.binary_with(op, Flags::NO_SIGNED_WRAP, a, b)
            }
            _ => builder.binary(op, a, b),
        }
    }

    pub fn test(&mut self, depth: u32) -> Node {
        if depth > 0 && self.random.one_in(4) {
            let (a, b) = (self.test(depth - 1), self.test(depth - 1));
            return self.builder.binary(self.random.pick(&[Op::And, Op::Or, Op::Xor]), a, b);
        }
        let ty = self.random.pick(TYPES);
        let (a, b) = (self.expression(ty, depth), self.expression(ty, 0));
        self.compare(a, b)
    }

    fn compare(&mut self, a: Node, b: Node) -> Node {
        use Op::*;
        let choices: &[Op] =
            if self.builder.ty(a).is_float() { &[FEq, FNe, FLt, FLe] } else { &[Eq, Ne, SLt, SLe, ULt, ULe] };
        self.builder.binary(self.random.pick(choices), a, b)
    }

    pub fn convert(&mut self, value: Node, ty: Type) -> Node {
        let from = self.builder.ty(value);
        let op = match (from.is_float(), ty.is_float()) {
            _ if from == ty => return value,
            (true, true) => Op::FloatToFloat,
            (false, true) if from.bits() != 32 && from.bits() != 64 => {
                let value = self.convert(value, Type::I32);
                return self.convert(value, ty);
            }
            (false, true) => self.random.pick(&[Op::SIntToFloat, Op::UIntToFloat]),
            (false, false) if from.bits() > ty.bits() => Op::Truncate,
            (false, false) => self.random.pick(&[Op::ZeroExtend, Op::SignExtend]),
            (true, false) => {
                let whole = self.float_to_int(value);
                return self.convert(whole, ty);
            }
        };
        self.builder.convert(op, ty, value)
    }

    fn float_to_int(&mut self, value: Node) -> Node {
        let ty = self.builder.ty(value);
        if let Some(bits) = Type::int(ty.bits()).filter(|_| self.random.one_in(2)) {
            let value = self.without_nan(value);
            return self.builder.convert(Op::Bitcast, bits, value);
        }
        let (size, limit) = (self.builder.unary(Op::FAbs, value), self.builder.bits(ty, float_bits(ty, 1e9)));
        let fits = self.builder.binary(Op::FLt, size, limit);
        let safe = self.builder.select(fits, value, limit);
        self.builder.convert(Op::FloatToSInt, self.random.pick(&[Type::I32, Type::I64]), safe)
    }

    pub fn without_nan(&mut self, value: Node) -> Node {
        let ty = self.builder.ty(value);
        if !ty.is_float() {
            return value;
        }
        let (is_number, zero) = (self.builder.binary(Op::FEq, value, value), self.builder.bits(ty, 0));
        self.builder.select(is_number, value, zero)
    }

    /// Somewhere to load or store a value.
    pub fn place(&mut self, ty: Type) -> (Node, Access) {
        let (size, pointer) = (i64::from(ty.bytes()), self.random.pick(&self.pointers));
        let offset = size * self.random.below((RECORD_SIZE / size) as usize) as i64;
        let address = match self.random.below(6) {
            0 | 1 => return (self.builder.offset(self.record, offset), Access::aligned(ty.align())),
            2 if !self.counters.is_empty() => self.element(ty),
            3 => {
                let index = self.variable(Type::I64);
                let offset = self.builder.binary_int(Op::And, index, self.random.pick(&[ROOM, 16]) - size);
                self.builder.binary(Op::PtrAdd, pointer, offset)
            }
            _ => self.builder.offset(pointer, offset),
        };
        (address, Access::aligned(ty.align()).volatile(ty.is_int() && self.random.one_in(30)))
    }

    /// The address of the element that the innermost loop's counter picks, or of one just after it.
    pub fn element(&mut self, ty: Type) -> Node {
        let counter = self.builder.read(self.counters[self.counters.len() - 1]);
        let step = self.builder.int(self.builder.ty(counter), self.random.pick(&[0, 0, 0, 0, 1, 3]));
        let index = self.builder.binary_with(Op::Add, Flags::NO_SIGNED_WRAP, counter, step);
        let (index, size) = (self.convert(index, Type::I64), self.builder.int(Type::I64, ty.bytes().into()));
        let offset = self.builder.binary_with(Op::Mul, Flags::NO_SIGNED_WRAP, index, size);
        self.builder.binary(Op::PtrAdd, self.random.pick(&self.pointers), offset)
    }
}
