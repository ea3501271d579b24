//! The functions of `<math.h>` that become operations. Each gives the value and the exceptions that the library does.

use firth::ir::{self, Flags, Node, Op};

use super::ModuleLowering;
use super::function::FunctionLowering;
use super::place::{Place, Value};
use crate::constant::Number;
use crate::tree::{ExprId, Math};
use crate::types::Type;

/// How seldom an argument is a NaN, or outside the function's domain.
const RARELY: f32 = 1e-4;

impl ModuleLowering<'_> {
    /// Declares the functions that give a sine and a cosine at once, where the optimizer may find a use for them. ISO C
    /// leaves their names to the program.
    pub(super) fn offer_sincos(&mut self) {
        let options = &self.context.options;
        for [sine, cosine, both] in [["sin", "cos", "sincos"], ["sinf", "cosf", "sincosf"]] {
            let symbols = self.module.symbols.values();
            let is_used = |name| symbols.iter().any(|data| data.standard && data.name == name);
            let is_reserved = !options.strict && options.knows_library_function(both);
            if is_reserved && is_used(sine) && is_used(cosine) && self.module.find(both).is_none() {
                let mut data = ir::SymbolData::new(both, ir::SymbolKind::Function, ir::Linkage::External);
                (data.standard, data.attributes) = (true, ir::Attributes::NO_UNWIND | ir::Attributes::ALWAYS_RETURNS);
                self.module.declare(data);
            }
        }
    }
}

impl FunctionLowering<'_, '_> {
    /// A function whose arguments have been evaluated. `call` emits the real call.
    pub(super) fn math_function(
        &mut self,
        function: Math,
        arguments: &[ExprId],
        values: &[(Value, Type)],
        call: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (operand, ty) = (|index: usize| values[index].0.node(), values[0].1);
        let (first, optimizes) = (operand(0), self.options.optimize);
        // These operations may run where the source does not, and a signalling NaN would raise there.
        let rounds = |this: &Self| !this.options.signaling_nans && this.rounds_floats();
        let node = match function {
            Math::Sqrt if self.builder.ty(first) != ir::Type::F128 => return self.square_root(first, ty, call),
            _ if !matches!(self.builder.ty(first), ir::Type::F32 | ir::Type::F64) => None,
            // As in GCC, a square that overflows sets no `errno`.
            Math::Pow if optimizes && self.is_two(arguments[1]) => Some(self.builder.fmul(first, first)),
            Math::Fma if self.fuses_floats() => Some(self.builder.multiply_add([first, operand(1), operand(2)])),
            Math::Floor if rounds(self) => Some(self.builder.floor(first)),
            Math::Ceil if rounds(self) => Some(self.builder.ceil(first)),
            Math::Trunc if rounds(self) => Some(self.builder.round_to_zero(first)),
            Math::Lrint if optimizes => self.convert_in_current_mode(first),
            Math::Fmin | Math::Fmax if optimizes && !self.options.signaling_nans => {
                return self.least_or_greatest(function == Math::Fmin, [first, operand(1)], ty);
            }
            _ => None,
        };
        node.map_or_else(|| call(self), Value::Scalar)
    }

    fn is_two(&self, expr: ExprId) -> bool {
        matches!(self.unit.literal(expr), Some(Number::Float(value)) if value.to_f64() == 2.0)
    }

    /// The library is called only to set `errno`.
    fn square_root(&mut self, value: Node, ty: Type, call: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.options.no_math_errno || self.options.fast_math {
            return Value::Scalar(self.builder.unary(Op::Sqrt, value));
        }
        let (scalar, root) = (self.builder.ty(value), self.builder.unary(Op::Sqrt, value));
        let (result, zero) = (Place::Variable(self.builder.variable(scalar)), self.builder.bits(scalar, 0));
        self.store(result, ty, Value::Scalar(root));
        let negative = self.builder.binary_with(Op::FLt, Flags::QUIET, value, zero);
        self.when(negative, RARELY, |this| {
            let root = call(this);
            this.store(result, ty, root);
        });
        self.load(result, ty)
    }

    /// The lesser or the greater of two numbers. A NaN gives way to the other, and never meets a comparison that raises.
    fn least_or_greatest(&mut self, is_least: bool, [left, right]: [Node; 2], ty: Type) -> Value {
        let of_numbers = |this: &mut Self| {
            // Such a processor puts -0 below 0, and so does its C library.
            if this.types.target.has_float_functions {
                return Value::Scalar(this.builder.binary(if is_least { Op::FMin } else { Op::FMax }, left, right));
            }
            let is_left = if is_least { this.builder.flt(left, right) } else { this.builder.flt(right, left) };
            Value::Scalar(this.builder.select(is_left, left, right))
        };
        if self.options.fast_math {
            return of_numbers(self);
        }
        let result = Place::Variable(self.builder.variable(self.builder.ty(left)));
        let [with_nan, without, join] = [(); 3].map(|()| self.builder.block());
        let has_nan = self.builder.unordered(left, right);
        self.builder.branch(has_nan, with_nan, without);
        self.builder.weigh(&[RARELY, 1.0 - RARELY]);

        self.builder.switch_to(with_nan);
        let is_left = self.builder.unordered(right, right);
        let other = self.builder.select(is_left, left, right);
        self.store(result, ty, Value::Scalar(other));
        self.builder.jump(join);

        self.builder.switch_to(without);
        let chosen = of_numbers(self);
        self.store(result, ty, chosen);
        self.continue_in(join);
        self.load(result, ty)
    }
}
