//! Builtins.

use firth::ir::{self, Access, Flags, Node, Op};
use smallvec::SmallVec;

use super::function::FunctionLowering;
use super::place::{Memory, Value};
use crate::constant::Float;
use crate::tree::{Builtin, ExprId, UnaryOp};
use crate::types::{FloatFormat, Type};

/// No stack is walked further than this by `__builtin_frame_address`.
const MAX_FRAME_LEVEL: i128 = 255;

impl FunctionLowering<'_, '_> {
    pub(super) fn builtin(&mut self, expr: ExprId, builtin: Builtin, arguments: &[ExprId]) -> Value {
        use Builtin::*;
        let ty = self.unit.type_of(expr);
        match builtin {
            ClearCache if self.types.target.has_instruction_cache => {
                let range = [0, 1].map(|end| (self.value(arguments[end]), Type::VOID_POINTER));
                self.call_runtime("__clear_cache", &range, Type::VOID, ir::Attributes::NONE)
            }
            Identity | Expect | ClearCache => {
                let first = self.value(arguments[0]);
                arguments[1..].iter().for_each(|&argument| self.discard(argument));
                if self.types.is_void(ty) { Value::None } else { first }
            }
            Abs | ByteSwap | LeadingZeros | TrailingZeros | LeadingSignBits | FirstSet | Popcount | Parity
            | IsAscii | IsDigit | ToAscii => {
                let operand = self.scalar(arguments[0]);
                let result = self.count_bits(builtin, operand, ty);
                Value::Scalar(self.resize(result, self.types.scalar(ty), false))
            }
            Overflow(op) | WouldOverflow(op) => self.checked_arithmetic(op, arguments, builtin == Overflow(op)),
            QuietLess { or_equal } => Value::Scalar(self.quiet_less(or_equal, [arguments[0], arguments[1]])),
            Fabs | Copysign | SignBit | RealPart | ImaginaryPart | Conjugate => {
                self.float_builtin(builtin, arguments, ty)
            }
            Shuffle => self.shuffle(&arguments[..arguments.len() - 1], arguments[arguments.len() - 1], ty),
            ShuffleVector => self.shuffle_vector([arguments[0], arguments[1]], &arguments[2..], ty),
            ClearPadding => {
                let (address, pointer) = (self.scalar(arguments[0]), self.unit.type_of(arguments[0]));
                self.clear_padding(address, self.types.pointee(pointer).expect("it has been checked"));
                Value::None
            }
            Intrinsic => self.intrinsic(expr, arguments),
            ConvertVector => self.convert_vector(arguments[0], ty),
            VaStart | VaArg | VaCopy | VaArgPack | VaArgPackLength => self.variadic_builtin(expr, builtin, arguments),
            AtomicLoad
            | AtomicStore
            | AtomicExchange
            | AtomicCompareExchange
            | AtomicUpdate { .. }
            | ThreadFence
            | SignalFence => self.atomic_builtin(builtin, arguments),
            _ => self.machine_builtin(builtin, arguments).map_or(Value::None, Value::Scalar),
        }
    }

    fn count_bits(&mut self, builtin: Builtin, value: Node, ty: Type) -> Node {
        let of_nonzero = |this: &mut Self, op, value| this.builder.unary_with(op, Flags::NON_ZERO, value);
        match builtin {
            Builtin::Abs => {
                let zero = self.builder.int(self.builder.ty(value), 0);
                self.check_overflow(Op::Sub, [zero, value], ty);
                self.builder.unary(Op::Abs, value)
            }
            Builtin::ByteSwap => self.builder.unary(Op::ByteSwap, value),
            Builtin::LeadingZeros if self.check_nonzero(value, true) => self.builder.unary(Op::LeadingZeros, value),
            Builtin::TrailingZeros if self.check_nonzero(value, false) => self.builder.unary(Op::TrailingZeros, value),
            Builtin::LeadingZeros => of_nonzero(self, Op::LeadingZeros, value),
            Builtin::TrailingZeros => of_nonzero(self, Op::TrailingZeros, value),
            Builtin::IsAscii => self.builder.binary_int(Op::ULt, value, 0x80),
            Builtin::IsDigit => {
                let digit = self.builder.binary_int(Op::Sub, value, b'0'.into());
                self.builder.binary_int(Op::ULt, digit, 10)
            }
            Builtin::ToAscii => self.builder.binary_int(Op::And, value, 0x7f),
            Builtin::Popcount => self.builder.unary(Op::PopCount, value),
            Builtin::Parity => {
                let count = self.builder.unary(Op::PopCount, value);
                self.builder.binary_int(Op::And, count, 1)
            }
            Builtin::FirstSet => {
                let (zeros, is_zero) =
                    (of_nonzero(self, Op::TrailingZeros, value), self.builder.binary_int(Op::Eq, value, 0));
                let position = self.builder.binary_int(Op::Add, zeros, 1);
                self.builder.select(is_zero, value, position)
            }
            // The first bit that differs from the one above it ends the run of sign bits.
            _ => {
                let doubled = self.builder.binary_int(Op::Shl, value, 1);
                let changes = self.builder.binary(Op::Xor, value, doubled);
                let stopped = self.builder.binary_int(Op::Or, changes, 1);
                of_nonzero(self, Op::LeadingZeros, stopped)
            }
        }
    }

    fn float_builtin(&mut self, builtin: Builtin, arguments: &[ExprId], ty: Type) -> Value {
        Value::Scalar(match (builtin, self.value(arguments[0])) {
            (Builtin::RealPart, Value::Complex(part, _)) | (Builtin::ImaginaryPart, Value::Complex(_, part)) => part,
            (Builtin::Conjugate, value) => return self.unary(UnaryOp::Complement, value, ty),
            (Builtin::Fabs, value) if self.types.is_half(ty) => {
                self.builder.binary_int(Op::And, value.node(), i16::MAX.into())
            }
            (Builtin::Fabs, value) => self.builder.unary(Op::FAbs, value.node()),
            (Builtin::Copysign, value) => {
                let sign = self.scalar(arguments[1]);
                self.builder.binary(Op::CopySign, value.node(), sign)
            }
            (_, value) => {
                let scalar = self.builder.ty(value.node());
                let word = match ir::Type::int(scalar.bits()).filter(|_| scalar.bits() <= 64) {
                    Some(integer) => self.bitcast(value.node(), integer),
                    None => {
                        let memory = self.spill(value, self.unit.type_of(arguments[0]));
                        let last = self.part_of(memory, u64::from(scalar.bytes()) - 2);
                        self.builder.load(ir::Type::I16, last.address, last.access())
                    }
                };
                let negative = self.builder.binary_int(Op::SLt, word, 0);
                self.builder.convert(Op::ZeroExtend, ir::Type::I32, negative)
            }
        })
    }

    fn quiet_less(&mut self, or_equal: bool, operands: [ExprId; 2]) -> Node {
        let [mut left, mut right] = operands.map(|operand| self.scalar(operand));
        let ty = self.builder.ty(left);
        // The runtime's routines raise the exception, so they are given infinity and zero in place of a NaN.
        if ty == ir::Type::F128 {
            let unordered = self.builder.binary(Op::FUnordered, left, right);
            let (infinity, zero) =
                (self.builder.bits(ty, Float::infinity(FloatFormat::Quad).bits), self.builder.bits(ty, 0));
            (left, right) =
                (self.builder.select(unordered, infinity, left), self.builder.select(unordered, zero, right));
        }
        let truth = self.builder.binary_with(if or_equal { Op::FLe } else { Op::FLt }, Flags::QUIET, left, right);
        self.builder.convert(Op::ZeroExtend, ir::Type::I32, truth)
    }

    fn variadic_builtin(&mut self, expr: ExprId, builtin: Builtin, arguments: &[ExprId]) -> Value {
        let lists: SmallVec<[Node; 2]> = arguments.iter().map(|&list| self.scalar(list)).collect();
        if arguments.first().is_some_and(|&list| self.unit.is_microsoft_list(list)) {
            return self.microsoft_list_builtin(builtin, &lists, self.unit.type_of(expr));
        }
        match (builtin, &self.forwarded) {
            (Builtin::VaStart, None) => self.builder.va_start(lists[0]),
            (Builtin::VaStart, Some(_)) => {
                self.error(expr, "'va_start' is used in a function that forwards its arguments")
            }
            (Builtin::VaCopy, _) => self.copy(
                Memory::untyped(lists[0], 8),
                Memory::untyped(lists[1], 8),
                self.types.target.va_list.members.iter().map(|member| u64::from(member.1.bytes())).sum(),
            ),
            (Builtin::VaArg, _) => {
                let ty = self.unit.type_of(expr);
                let parameter = self.module.parameter(ty);
                let node = self.builder.va_arg(lists[0], parameter);
                return self.passed_value(node, ty);
            }
            (Builtin::VaArgPackLength, Some(forwarded)) => {
                return Value::Scalar(self.builder.int(ir::Type::I32, forwarded.len() as i64));
            }
            _ => {
                self.error(
                    expr,
                    "the arguments for '...' can be forwarded only to a call, in a function that is called directly",
                );
                return Value::Scalar(self.builder.int(ir::Type::I32, 0));
            }
        }
        Value::None
    }

    /// The builtins that concern the stack, the processor or the optimizer.
    fn machine_builtin(&mut self, builtin: Builtin, arguments: &[ExprId]) -> Option<Node> {
        let constant = |index: usize| arguments.get(index).and_then(|&argument| self.unit.evaluate_integer(argument));
        let (first, second, third) = (constant(0), constant(1), constant(2));
        Some(match builtin {
            Builtin::ConstantP => {
                let value = self.scalar(arguments[0]);
                let known = self.builder.convert(Op::IsConstant, ir::Type::Bool, value);
                self.builder.convert(Op::ZeroExtend, ir::Type::I32, known)
            }
            Builtin::ObjectSize { at_run_time } => self.object_size(arguments[0], arguments[1], at_run_time),
            Builtin::Prefetch => {
                let address = self.scalar(arguments[0]);
                arguments[1..].iter().for_each(|&argument| self.discard(argument));
                self.builder.prefetch(
                    address,
                    third.map_or(3, |locality| locality as u8 & 3),
                    second.is_some_and(|writes| writes & 1 != 0),
                );
                return None;
            }
            Builtin::Alloca => {
                let (size, align) =
                    (self.scalar(arguments[0]), second.map_or(0, |bits| bits / 8).clamp(16, 1 << 28) as u32);
                let location = self.unit.expressions[arguments[0]].location;
                self.check_stack_growth(crate::diagnostic::Warning::AllocaLargerThan, size, location);
                self.exits.keep_stack();
                let address = self.builder.alloca(size, align.next_power_of_two());
                self.await_jumps();
                address
            }
            Builtin::FrameAddress => self.frame_address(first.unwrap_or(0)),
            Builtin::ReturnAddress if first == Some(0) => self.builder.return_address(),
            Builtin::ReturnAddress => {
                let frame = self.frame_address(first.unwrap_or(0));
                let saved = self.builder.offset(frame, 8);
                self.builder.load(ir::Type::POINTER, saved, Access::aligned(8))
            }
            Builtin::ThreadPointer => self.builder.thread_pointer(),
            Builtin::Setjmp => {
                let buffer = self.scalar(arguments[0]);
                self.builder.set_jump(buffer)
            }
            Builtin::Longjmp => {
                let buffer = self.scalar(arguments[0]);
                self.builder.long_jump(buffer);
                self.builder.unreachable();
                return None;
            }
            _ => {
                if builtin == Builtin::Trap {
                    self.builder.trap();
                } else {
                    self.check_unreachable();
                }
                self.builder.unreachable();
                return None;
            }
        })
    }

    /// Each frame starts with the address of its caller's.
    fn frame_address(&mut self, level: i128) -> Node {
        let own = self.builder.frame_address();
        (0..level.min(MAX_FRAME_LEVEL))
            .fold(own, |frame, _| self.builder.load(ir::Type::POINTER, frame, Access::aligned(8)))
    }
}
