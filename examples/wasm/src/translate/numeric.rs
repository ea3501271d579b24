//! Arithmetic, comparisons and conversions of scalars.

use firth::ir::{Builder, Node, Op, TrapCode, Type};
use wasmparser::Operator::{self, *};

use super::Translator;
use crate::trap;

impl Translator<'_> {
    pub(super) fn numeric(&mut self, operator: &Operator<'_>) -> bool {
        self.integer(operator) || self.float(operator) || self.conversion(operator)
    }

    fn integer(&mut self, operator: &Operator<'_>) -> bool {
        match *operator {
            I32Const { value } => self.apply(|builder, []| builder.int(Type::I32, value.into())),
            I64Const { value } => self.apply(|builder, []| builder.int(Type::I64, value)),
            Drop => _ = self.pop::<1>(),
            Select | TypedSelect { .. } => {
                let condition = self.pop_condition();
                self.apply(|builder, [first, second]| builder.select(condition, first, second));
            }
            I32Eqz | I64Eqz | RefIsNull => self.test(|builder, [value]| builder.binary_int(Op::Eq, value, 0)),
            I32Eq | I64Eq => self.test(|builder, [a, b]| builder.ieq(a, b)),
            I32Ne | I64Ne => self.test(|builder, [a, b]| builder.ine(a, b)),
            I32LtS | I64LtS => self.test(|builder, [a, b]| builder.slt(a, b)),
            I32LtU | I64LtU => self.test(|builder, [a, b]| builder.ult(a, b)),
            I32GtS | I64GtS => self.test(|builder, [a, b]| builder.sgt(a, b)),
            I32GtU | I64GtU => self.test(|builder, [a, b]| builder.ugt(a, b)),
            I32LeS | I64LeS => self.test(|builder, [a, b]| builder.sle(a, b)),
            I32LeU | I64LeU => self.test(|builder, [a, b]| builder.ule(a, b)),
            I32GeS | I64GeS => self.test(|builder, [a, b]| builder.sge(a, b)),
            I32GeU | I64GeU => self.test(|builder, [a, b]| builder.uge(a, b)),
            I32Clz | I64Clz => self.unary(Op::LeadingZeros),
            I32Ctz | I64Ctz => self.unary(Op::TrailingZeros),
            I32Popcnt | I64Popcnt => self.unary(Op::PopCount),
            I32Add | I64Add => self.binary(Op::Add),
            I32Sub | I64Sub => self.binary(Op::Sub),
            I32Mul | I64Mul => self.binary(Op::Mul),
            I32And | I64And => self.binary(Op::And),
            I32Or | I64Or => self.binary(Op::Or),
            I32Xor | I64Xor => self.binary(Op::Xor),
            I32Rotl | I64Rotl => self.binary(Op::RotateLeft),
            I32Rotr | I64Rotr => self.apply(|builder, [value, amount]| builder.rotate_right(value, amount)),
            I32Shl | I64Shl => self.shift(Op::Shl),
            I32ShrS | I64ShrS => self.shift(Op::AShr),
            I32ShrU | I64ShrU => self.shift(Op::LShr),
            I32DivS | I64DivS => self.apply(|builder, [a, b]| builder.trapping_division(Op::SDiv, a, b)),
            I32DivU | I64DivU => self.apply(|builder, [a, b]| builder.trapping_division(Op::UDiv, a, b)),
            I32RemS | I64RemS => self.apply(|builder, [a, b]| builder.trapping_division(Op::SRem, a, b)),
            I32RemU | I64RemU => self.apply(|builder, [a, b]| builder.trapping_division(Op::URem, a, b)),
            _ => return false,
        }
        true
    }

    fn float(&mut self, operator: &Operator<'_>) -> bool {
        match *operator {
            F32Const { value } => self.apply(|builder, []| builder.bits(Type::F32, value.bits().into())),
            F64Const { value } => self.apply(|builder, []| builder.bits(Type::F64, value.bits().into())),
            F32Eq | F64Eq => self.test(|builder, [a, b]| builder.feq(a, b)),
            F32Ne | F64Ne => self.test(|builder, [a, b]| builder.fne(a, b)),
            F32Lt | F64Lt => self.test(|builder, [a, b]| builder.flt(a, b)),
            F32Gt | F64Gt => self.test(|builder, [a, b]| builder.fgt(a, b)),
            F32Le | F64Le => self.test(|builder, [a, b]| builder.fle(a, b)),
            F32Ge | F64Ge => self.test(|builder, [a, b]| builder.fge(a, b)),
            F32Abs | F64Abs => self.unary(Op::FAbs),
            F32Neg | F64Neg => self.unary(Op::FNeg),
            F32Ceil | F64Ceil => self.unary(Op::Ceiling),
            F32Floor | F64Floor => self.unary(Op::Floor),
            F32Trunc | F64Trunc => self.unary(Op::RoundToZero),
            F32Nearest | F64Nearest => self.unary(Op::RoundToEven),
            F32Sqrt | F64Sqrt => self.unary(Op::Sqrt),
            F32Add | F64Add => self.binary(Op::FAdd),
            F32Sub | F64Sub => self.binary(Op::FSub),
            F32Mul | F64Mul => self.binary(Op::FMul),
            F32Div | F64Div => self.binary(Op::FDiv),
            F32Min | F64Min => self.binary(Op::FMin),
            F32Max | F64Max => self.binary(Op::FMax),
            F32Copysign | F64Copysign => self.binary(Op::CopySign),
            _ => return false,
        }
        true
    }

    fn conversion(&mut self, operator: &Operator<'_>) -> bool {
        use Type::{F32, F64, I8, I16, I32, I64};
        match *operator {
            I32WrapI64 => self.convert(Op::Truncate, I32),
            I64ExtendI32S => self.convert(Op::SignExtend, I64),
            I64ExtendI32U => self.convert(Op::ZeroExtend, I64),
            I32Extend8S | I64Extend8S => self.extend_in_place(I8),
            I32Extend16S | I64Extend16S => self.extend_in_place(I16),
            I64Extend32S => self.extend_in_place(I32),
            I32TruncF32S | I32TruncF64S => self.truncate_or_trap(Op::FloatToSInt, I32),
            I32TruncSatF32S | I32TruncSatF64S => self.convert(Op::SaturateToSInt, I32),
            I32TruncF32U | I32TruncF64U => self.truncate_or_trap(Op::FloatToUInt, I32),
            I32TruncSatF32U | I32TruncSatF64U => self.convert(Op::SaturateToUInt, I32),
            I64TruncF32S | I64TruncF64S => self.truncate_or_trap(Op::FloatToSInt, I64),
            I64TruncSatF32S | I64TruncSatF64S => self.convert(Op::SaturateToSInt, I64),
            I64TruncF32U | I64TruncF64U => self.truncate_or_trap(Op::FloatToUInt, I64),
            I64TruncSatF32U | I64TruncSatF64U => self.convert(Op::SaturateToUInt, I64),
            F32ConvertI32S | F32ConvertI64S => self.convert(Op::SIntToFloat, F32),
            F32ConvertI32U | F32ConvertI64U => self.convert(Op::UIntToFloat, F32),
            F64ConvertI32S | F64ConvertI64S => self.convert(Op::SIntToFloat, F64),
            F64ConvertI32U | F64ConvertI64U => self.convert(Op::UIntToFloat, F64),
            F32DemoteF64 => self.convert(Op::FloatToFloat, F32),
            F64PromoteF32 => self.convert(Op::FloatToFloat, F64),
            I32ReinterpretF32 => self.convert(Op::Bitcast, I32),
            I64ReinterpretF64 => self.convert(Op::Bitcast, I64),
            F32ReinterpretI32 => self.convert(Op::Bitcast, F32),
            F64ReinterpretI64 => self.convert(Op::Bitcast, F64),
            _ => return false,
        }
        true
    }

    fn unary(&mut self, op: Op) {
        self.apply(|builder, [value]| builder.unary(op, value));
    }

    fn binary(&mut self, op: Op) {
        self.apply(|builder, [a, b]| builder.binary(op, a, b));
    }

    pub(super) fn convert(&mut self, op: Op, ty: Type) {
        self.apply(|builder, [value]| builder.convert(op, ty, value));
    }

    /// WebAssembly has an `i32` where Firth has a `bool`. The rules undo this at a branch.
    pub(super) fn test<const N: usize>(&mut self, build: impl FnOnce(&mut Builder<'_>, [Node; N]) -> Node) {
        self.apply(build);
        self.convert(Op::ZeroExtend, Type::I32);
    }

    fn shift(&mut self, op: Op) {
        self.apply(|builder, [value, amount]| {
            let amount = builder.binary_int(Op::And, amount, i64::from(builder.ty(value).bits()) - 1);
            builder.binary(op, value, amount)
        });
    }

    fn extend_in_place(&mut self, narrow: Type) {
        self.apply(|builder, [value]| {
            let low = builder.truncate(narrow, value);
            builder.sign_extend(builder.ty(value), low)
        });
    }

    fn truncate_or_trap(&mut self, op: Op, ty: Type) {
        self.apply(|builder, [value]| {
            let is_signed = op == Op::FloatToSInt;
            let end = 2f64.powi(ty.bits() as i32 - i32::from(is_signed));
            let least = if is_signed { -end } else { 0.0 };
            // The greatest float that is too low. Large floats are more than one apart.
            let [below, end] = match builder.ty(value) {
                Type::F32 => {
                    [(least as f32 - 1.0).min((least as f32).next_down()), end as f32].map(|it| builder.f32(it))
                }
                _ => [(least - 1.0).min(least.next_down()), end].map(|it| builder.f64(it)),
            };
            let is_nan = builder.unordered(value, value);
            builder.trap_if(is_nan, trap::NOT_A_NUMBER);
            for is_outside in [builder.fle(value, below), builder.fge(value, end)] {
                builder.trap_if(is_outside, TrapCode::OVERFLOW);
            }
            builder.convert(op, ty, value)
        });
    }
}
