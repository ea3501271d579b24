//! Complex arithmetic (C17 annex G).
//!
//! A real operand is not widened with a zero, which would spoil infinities and the signs of zeros. Division of floating
//! numbers, and a product that comes out as NaNs, go to the runtime's routines, which scale and recover infinities.

use firth::ir::{self, Node, Op};

use super::function::FunctionLowering;
use super::place::{Place, Value};
use crate::tree::BinaryOp::{self, Add, Divide, Multiply, Subtract};
use crate::types::Type;

/// How seldom a product needs the runtime.
const RARELY: f32 = 1e-4;

fn split(value: Value) -> (Node, Option<Node>) {
    match value {
        Value::Complex(real, imaginary) => (real, Some(imaginary)),
        real => (real.node(), None),
    }
}

impl FunctionLowering<'_, '_> {
    pub(super) fn complex_binary(&mut self, op: BinaryOp, left: Value, right: Value, ty: Type) -> Value {
        let ((a, b), (c, d), part) = (split(left), split(right), self.types.component(ty));
        let imaginary = match (op, b, d) {
            (Multiply, Some(b), Some(d)) => return self.multiply([a, b, c, d], ty),
            (Divide, _, Some(d)) => {
                let b = b.unwrap_or_else(|| self.builder.bits(self.types.scalar(part), 0));
                return self.divide([a, b, c, d], ty);
            }
            (_, Some(b), Some(d)) => self.arithmetic(op, b, d, part),
            (Add | Subtract, Some(only), None) | (Add, None, Some(only)) => only,
            (Subtract, None, Some(d)) => self.negate(d, part),
            (_, Some(b), None) => self.arithmetic(op, b, c, part),
            (_, None, Some(d)) => self.arithmetic(op, a, d, part),
            (_, None, None) => unreachable!("one operand is complex"),
        };
        Value::Complex(self.arithmetic(op, a, c, part), imaginary)
    }

    /// `w * x op y * z`.
    fn products(&mut self, [w, x, y, z]: [Node; 4], op: BinaryOp, part: Type) -> Node {
        let (first, second) = (self.arithmetic(Multiply, w, x, part), self.arithmetic(Multiply, y, z, part));
        self.arithmetic(op, first, second, part)
    }

    fn multiply(&mut self, [a, b, c, d]: [Node; 4], ty: Type) -> Value {
        let part = self.types.component(ty);
        let (real, imaginary) = (self.products([a, c, b, d], Subtract, part), self.products([a, d, b, c], Add, part));
        if !self.types.is_float(part) || self.options.fast_math {
            return Value::Complex(real, imaginary);
        }
        let results = [(); 2].map(|()| Place::Variable(self.builder.variable(self.types.scalar(part))));
        let assign = |this: &mut Self, value: Value| {
            results
                .into_iter()
                .zip(value.nodes())
                .for_each(|(place, node)| this.initialize_with(place, part, Value::Scalar(node)));
        };
        assign(self, Value::Complex(real, imaginary));
        let failed = self.builder.binary(Op::FUnordered, real, imaginary);
        self.when(failed, RARELY, |this| {
            let product = this.runtime_operation(["__mulsc3", "__muldc3", "__mulxc3", "__multc3"], [a, b, c, d], ty);
            assign(this, product);
        });
        let [real, imaginary] = results.map(|place| self.load(place, part).node());
        Value::Complex(real, imaginary)
    }

    fn divide(&mut self, [a, b, c, d]: [Node; 4], ty: Type) -> Value {
        let part = self.types.component(ty);
        if self.types.is_float(part) && !self.options.fast_math {
            return self.runtime_operation(["__divsc3", "__divdc3", "__divxc3", "__divtc3"], [a, b, c, d], ty);
        }
        if !self.types.is_float(part) {
            return self.divide_integers([a, b, c, d], part);
        }
        let norm = self.products([c, c, d, d], Add, part);
        let [real, imaginary] = [([a, c, b, d], Add), ([b, c, a, d], Subtract)].map(|(factors, op)| {
            let numerator = self.products(factors, op, part);
            self.arithmetic(Divide, numerator, norm, part)
        });
        Value::Complex(real, imaginary)
    }

    /// Smith's method, which scales by the ratio of the divisor's smaller part to its larger. GCC uses it for integers too.
    fn divide_integers(&mut self, operands: [Node; 4], part: Type) -> Value {
        let wide = self.types.promoted(part);
        let [a, b, c, d] = operands.map(|node| self.convert_real(node, part, wide));
        let [first, second] =
            [c, d].map(|node| if self.types.is_signed(wide) { self.builder.unary(Op::Abs, node) } else { node });
        let is_steep = self.builder.binary(Op::ULt, first, second);
        let [a, b, c, d] =
            [(b, a), (a, b), (d, c), (c, d)].map(|(steep, flat)| self.builder.select(is_steep, steep, flat));
        let ratio = self.arithmetic(Divide, d, c, wide);
        let [scaled_a, scaled_b, scaled_d] = [a, b, d].map(|node| self.builder.binary(Op::Mul, node, ratio));
        let [real, norm, steep, flat] =
            [(Op::Add, a, scaled_b), (Op::Add, c, scaled_d), (Op::Sub, scaled_a, b), (Op::Sub, b, scaled_a)]
                .map(|(op, left, right)| self.builder.binary(op, left, right));
        let [real, imaginary] = [real, self.builder.select(is_steep, steep, flat)].map(|numerator| {
            let quotient = self.arithmetic(Divide, numerator, norm, wide);
            self.convert_real(quotient, wide, part)
        });
        Value::Complex(real, imaginary)
    }

    /// Calls the routine for the format of `ty`, of those that `names` lists from the narrowest.
    fn runtime_operation(&mut self, names: [&'static str; 4], operands: [Node; 4], ty: Type) -> Value {
        let part = self.types.component(ty);
        let format = self.types.float(part).map_or(0, |kind| kind.format(self.types.long_double) as usize);
        self.call_runtime(names[format], &operands.map(|node| (Value::Scalar(node), part)), ty, ir::Attributes::NONE)
    }

    pub(super) fn compare_complex(&mut self, op: BinaryOp, left: Value, right: Value, ty: Type) -> Node {
        let ((a, b), (c, d)) = (split(left), split(right));
        let zero = self.builder.bits(self.builder.ty(a), 0);
        let pairs = [(a, c), (b.unwrap_or(zero), d.unwrap_or(zero))];
        let [real, imaginary] =
            pairs.map(|(first, second)| self.compare(op, Value::Scalar(first), Value::Scalar(second), ty));
        self.builder.binary(if op == BinaryOp::Equal { Op::And } else { Op::Or }, real, imaginary)
    }
}
