//! The types, flags and payload of one node.

use smallvec::SmallVec;

use super::require;
use crate::internal::*;
use crate::{Flags, Function, Handle, Node, NodeData, Op, Param, Payload, Symbols, Type, Typing, Variable};

const POINTER: Type = Type::POINTER;

pub(super) fn check(function: &Function, symbols: &Symbols, node: Node) -> Result<(), String> {
    let data = function.node(node);
    let limit = match data.op.info().payload {
        Payload::Symbol => symbols.len(),
        Payload::Slot => function.slots.len(),
        Payload::Variable => function.variables.len(),
        _ if data.op == Op::Param => function.signature.params.len(),
        _ => 0,
    };
    let names_something =
        matches!(data.op.info().payload, Payload::Symbol | Payload::Slot | Payload::Variable) || data.op == Op::Param;
    require(!names_something || data.payload < limit as u64, "what it names does not exist")?;
    require(data.flags.without(allowed_flags(data.op)) == Flags::NONE, "it has a flag that its operation cannot have")?;
    require(
        data.is_pinned() || data.op.effect() == crate::Effect::Pure || !may_not_float(function, data),
        "it must be pinned",
    )?;

    check_types(function, data)
}

/// Checks the types of a node that need not exist yet. Its operands must.
#[inline]
pub(crate) fn check_types(function: &Function, data: &NodeData) -> Result<(), String> {
    let type_of = |&value: &Node| function.ty(function.resolve(value));
    match data.operands_in(&function.arena.lists) {
        [] => check_against(function, data, &[]),
        [only] => check_against(function, data, &[type_of(only)]),
        [left, right] => check_against(function, data, &[type_of(left), type_of(right)]),
        many => check_against(function, data, &many.iter().map(type_of).collect::<SmallVec<[Type; 8]>>()),
    }
}

fn check_against(function: &Function, data: &NodeData, operands: &[Type]) -> Result<(), String> {
    let fits = match data.op.info().typing {
        Typing::Special => fits_special(function, data, operands),
        _ => fits_regular(data.op, data.ty, operands),
    };
    if fits && (is_value(data.ty) || !data.ty.is_vector()) { Ok(()) } else { Err(mismatch(function, data, operands)) }
}

#[cold]
fn mismatch(function: &Function, data: &NodeData, operands: &[Type]) -> String {
    let operands: Vec<String> = operands.iter().map(Type::to_string).collect();
    let expected = super::expectation::of(function, data);
    format!("`{}` cannot take ({}) and give {}: it expects {expected}", data.op.name(), operands.join(", "), data.ty)
}

/// Whether a register can hold a value of this type.
pub(super) fn is_value(ty: Type) -> bool {
    if ty.is_vector() { matches!(ty.bits(), 128 | 256 | 512) } else { ty.bits() > 0 }
}

fn may_not_float(function: &Function, data: &NodeData) -> bool {
    data.op.effect() != crate::Effect::Traps || function.may_trap(data)
}

fn allowed_flags(op: Op) -> Flags {
    Flags::PINNED
        | match op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl => Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP,
            Op::SDiv | Op::UDiv | Op::LShr | Op::AShr => Flags::EXACT,
            Op::LeadingZeros | Op::TrailingZeros => Flags::NON_ZERO,
            Op::FLt | Op::FLe => Flags::FAST_MATH | Flags::QUIET,
            _ if op.effect() == crate::Effect::Ends => Flags::WEIGHTED,
            _ if matches!(op.info().typing, Typing::Int | Typing::IntTest) => Flags::NONE,
            _ => Flags::FAST_MATH,
        }
}

/// Whether the types suit an operation of the table that is not [`Typing::Special`].
pub(crate) fn fits_regular(op: Op, ty: Type, operands: &[Type]) -> bool {
    let from = operands[0];
    let (source, result) = (from.lane(), ty.lane());
    let are_alike = operands.iter().all(|&other| other == from);
    match (op, op.info().typing) {
        (Op::PtrAdd, _) => are_alike && ty == from && ty == POINTER,
        (_, Typing::Int) => are_alike && ty == from && source.is_int(),
        (_, Typing::Float) => are_alike && ty == from && source.is_float(),
        (_, Typing::IntTest) => are_alike && ty == from.comparison() && source.is_int(),
        (_, Typing::FloatTest) => are_alike && ty == from.comparison() && source.is_float(),
        (Op::Bitcast, _) => from.bits() == ty.bits() && ty.bits() > 0,
        _ if from.lanes() != ty.lanes() => false,
        (Op::ZeroExtend | Op::SignExtend, _) => source.is_int() && result.is_int() && source.bits() < result.bits(),
        (Op::Truncate, _) => source.is_int() && result.is_int() && source.bits() > result.bits(),
        (Op::SIntToFloat | Op::UIntToFloat, _) => source.is_int() && result.is_float(),
        (Op::FloatToSInt | Op::FloatToUInt | Op::SaturateToSInt | Op::SaturateToUInt, _) => {
            source.is_float() && result.is_int()
        }
        _ => source.is_float() && result.is_float() && source != result,
    }
}

fn fits_special(function: &Function, data: &NodeData, operands: &[Type]) -> bool {
    let &NodeData { op, ty, payload, .. } = data;
    let is_storable = |ty: Type| ty.bits() >= 8;
    let are = |params: &[Param], types: &[Type]| params.iter().map(Param::ty).eq(types.iter().copied());
    let operand = |index| function.resolve(data.operand(index));
    let signature = || &function.signatures[payload as u32 as usize];
    let variable = || function.variables[Variable::new(payload as usize)];
    match (op, operands) {
        (Op::Const | Op::Intrinsic, _) => is_value(ty),
        (Op::IntrinsicAccess, _) => is_value(ty) || ty == Type::Void,
        (Op::Undef | Op::Phi, _) => ty != Type::Void,
        (Op::Param, _) => function.signature.params.get(payload as usize).is_some_and(|param| ty == param.ty()),
        (Op::Result, _) => result_type(function, operand(0), payload as usize) == Some(ty),
        (Op::Select, &[test, a, b]) => {
            is_value(ty) && a == ty && b == ty && (test == Type::Bool || test == ty.comparison())
        }
        (Op::Freeze, &[value]) => is_value(ty) && value == ty,
        (Op::IsConstant, _) => ty.is_int(),
        (Op::Bounded, &[POINTER, Type::I64]) => ty == POINTER,
        (Op::ObjectSize, &[POINTER]) => ty == Type::I64,
        (Op::Splat, &[lane]) => ty.is_vector() && lane == ty.lane(),
        (Op::ExtractLane, &[vector]) => vector.is_vector() && ty == vector.lane() && payload < vector.lanes().into(),
        (Op::InsertLane, &[vector, lane]) => {
            ty.is_vector() && vector == ty && lane == ty.lane() && payload < ty.lanes().into()
        }
        (Op::Shuffle, &[a, b, indices]) => {
            ty.is_vector() && a == ty && b == ty && indices == ty.comparison() && is_constant(function, operand(2))
        }
        (Op::Swizzle, &[table, indices]) => ty == Type::Vector(crate::Lane::I8, 16) && table == ty && indices == ty,
        (Op::DotPairs | Op::SumDistances, &[a, b]) => {
            let lanes = if op == Op::DotPairs { (Type::I16, Type::I32) } else { (Type::I8, Type::I64) };
            a == b && ty.is_vector() && a.bits() == ty.bits() && (a.lane(), ty.lane()) == lanes
        }
        (Op::SignBits, &[bytes]) => ty == Type::I32 && bytes == Type::Vector(crate::Lane::I8, 16),
        (Op::Peek, &[POINTER]) => ty.is_vector() && !ty.is_wide(),
        (Op::Concat, &[low, high]) => ty.is_wide() && low == ty.half() && high == low,
        (Op::Half, &[vector]) => vector.is_wide() && ty == vector.half() && payload < 2,
        (Op::MaskedLoad, &[POINTER, masks]) => ty.is_vector() && masks == ty.comparison(),
        (Op::MaskedStore, &[POINTER, masks, value]) => {
            ty == Type::Void && value.is_vector() && masks == value.comparison()
        }
        (Op::Load, &[POINTER]) => is_storable(ty),
        (Op::AtomicSwap | Op::AtomicAdd | Op::CompareSwap, [POINTER, values @ ..]) => {
            let has_instruction = ty.is_int() || (op != Op::AtomicAdd && matches!(ty, Type::F32 | Type::F64));
            has_instruction && is_storable(ty) && values.iter().all(|&value| value == ty)
        }
        (Op::InitialMemory | Op::Sync, _) => ty == Type::Memory,
        (Op::Call, [POINTER, args @ ..]) => are(&signature().params, args) && ty == signature().call_type(),
        (Op::VaArg, &[POINTER]) => are(&signature().params, &[ty]),
        (Op::Alloca, &[POINTER]) => ty == POINTER && payload.is_power_of_two(),
        (
            Op::Symbol | Op::SlotAddress | Op::StackSave | Op::FrameAddress | Op::ReturnAddress | Op::ThreadPointer,
            _,
        ) => ty == POINTER,
        (Op::GetPinned, _) | (Op::Reference, [POINTER]) => ty == POINTER,
        (Op::ReadVariable, _) => ty == variable(),
        (Op::SetJump, [POINTER]) => ty == Type::I32,
        (Op::IsPoisoned | Op::PtrAddWraps, [POINTER, POINTER]) => ty == Type::Bool,

        _ if ty != Type::Void => false,
        (Op::Count, [POINTER, Type::I64]) => true,
        (Op::Store, &[POINTER, value]) => is_storable(value),
        (Op::Copy | Op::Move, [POINTER, POINTER, POINTER]) | (Op::Fill, [POINTER, Type::I8, POINTER]) => true,
        (Op::Prefetch | Op::VaStart | Op::StackRestore | Op::JumpTable | Op::IndirectJump, [POINTER]) => true,
        (Op::LongJump | Op::SetPinned, [POINTER]) => true,
        (Op::EnterSafepoint, slots) => slots.iter().all(|&address| address == POINTER),
        (Op::TrapIf, [Type::Bool]) | (Op::Trap, []) => u8::try_from(payload).is_ok(),
        (Op::CheckRead | Op::CheckWrite, [POINTER, POINTER]) => payload.is_power_of_two(),
        (Op::ReportIf, [Type::Bool, POINTER, words @ ..]) => payload < 2 && words.iter().all(|&word| word == POINTER),
        (Op::Complain, _) => function.op(operand(0)) == Op::Symbol,
        (Op::OnUnwind, _) => function.op(operand(0)) == Op::Symbol && function.op(operand(1)) == Op::SlotAddress,
        (Op::Asm, _) => {
            let taken = function.asms[payload as usize].operands.iter().filter(|operand| operand.takes_value());
            taken.map(|operand| if operand.in_memory { POINTER } else { operand.ty }).eq(operands.iter().copied())
        }
        (Op::WriteVariable, &[value]) => value == variable(),
        (Op::Branch, &[test]) => test == Type::Bool,
        (Op::Switch, &[value]) => value.is_int() && value.bits() <= 64,
        (Op::Return, _) => are(&function.signature.results, operands),
        _ => !matches!(op, Op::Call | Op::ReportIf) && operands.is_empty(),
    }
}

/// A wide constant is made of two halves.
fn is_constant(function: &Function, node: Node) -> bool {
    let node = function.resolve(node);
    let is_joined = || function.operands(node).iter().all(|&half| is_constant(function, half));
    function.op(node) == Op::Const || function.op(node) == Op::Concat && is_joined()
}

fn result_type(function: &Function, source: Node, index: usize) -> Option<Type> {
    match function.op(source) {
        Op::Call => function.call_signature(source).results.get(index).map(Param::ty),
        Op::Asm => function.asm(source).result_types().nth(index),
        _ => None,
    }
}
