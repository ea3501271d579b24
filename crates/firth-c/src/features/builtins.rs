//! The builtins that no prototype can describe, by name.

use std::ops::RangeInclusive;

use super::Atomic;
use super::atomics::atomic_builtin;
use super::library::{checked_operation, with_float_suffix};
use crate::tree::{BinaryOp, Builtin};
use crate::types::FloatKind;

/// The builtins that have a grammar of their own.
#[derive(Clone, Copy)]
pub(crate) enum SpecialForm {
    ChooseExpression,
    ConvertVector,
    OffsetOf,
    TypesCompatible,
    VaArg,
}

pub(crate) fn special_form(name: &str) -> Option<SpecialForm> {
    Some(match name {
        "__builtin_choose_expr" => SpecialForm::ChooseExpression,
        "__builtin_convertvector" => SpecialForm::ConvertVector,
        "__builtin_offsetof" => SpecialForm::OffsetOf,
        "__builtin_types_compatible_p" => SpecialForm::TypesCompatible,
        "__builtin_va_arg" => SpecialForm::VaArg,
        _ => return None,
    })
}

#[derive(Clone, Copy)]
pub(crate) enum Generic {
    Atomic(Atomic),
    Classify(Class),
    /// The name's suffix gives the type in which the argument is classified.
    ClassifyAs(Class, FloatKind),
    Compare(Comparison),
    Checked {
        op: BinaryOp,
        stores: bool,
    },
    Infinity(FloatKind),
    Nan {
        kind: FloatKind,
        signalling: bool,
    },
    ClassifyType,
    ClearPadding,
    Complex,
    ConstantP,
    File,
    FpClassify,
    Function,
    Intrinsic,
    Line,
    ObjectSize {
        at_run_time: bool,
    },
    Processor(Processor),
    Shuffle,
    ShuffleVector,
    VaArgPack(Builtin),
    VaCopy,
    VaEnd,
    VaStart {
        is_microsoft: bool,
    },
}

pub(crate) fn generic_builtin(name: &str) -> Option<Generic> {
    let Some(name) = name.strip_prefix("__builtin_") else { return atomic_builtin(name).map(Generic::Atomic) };
    Some(match name {
        "classify_type" => Generic::ClassifyType,
        "clear_padding" => Generic::ClearPadding,
        "complex" => Generic::Complex,
        "constant_p" => Generic::ConstantP,
        "cpu_init" => Generic::Processor(Processor::Init),
        "cpu_is" => Generic::Processor(Processor::Is),
        "cpu_supports" => Generic::Processor(Processor::Supports),
        "firth_instruction" => Generic::Intrinsic,
        "ia32_pause" => Generic::Processor(Processor::Pause),
        "ia32_rdtsc" => Generic::Processor(Processor::TimeStamp),
        "FILE" => Generic::File,
        "FUNCTION" => Generic::Function,
        "LINE" => Generic::Line,
        "fpclassify" => Generic::FpClassify,
        "isfinite" => Generic::Classify(Class::Finite),
        "isinf" => Generic::Classify(Class::Infinite),
        "isnan" => Generic::Classify(Class::Nan),
        "signbit" => Generic::Classify(Class::Negative),
        "isinf_sign" => Generic::Classify(Class::InfiniteWithSign),
        "isnormal" => Generic::Classify(Class::Normal),
        "isgreater" => Generic::Compare(Comparison::Plain(BinaryOp::Greater)),
        "isgreaterequal" => Generic::Compare(Comparison::Plain(BinaryOp::GreaterEqual)),
        "isless" => Generic::Compare(Comparison::Plain(BinaryOp::Less)),
        "islessequal" => Generic::Compare(Comparison::Plain(BinaryOp::LessEqual)),
        "islessgreater" => Generic::Compare(Comparison::LessOrGreater),
        "isunordered" => Generic::Compare(Comparison::Unordered),
        "object_size" => Generic::ObjectSize { at_run_time: false },
        "dynamic_object_size" => Generic::ObjectSize { at_run_time: true },
        "shuffle" => Generic::Shuffle,
        "shufflevector" => Generic::ShuffleVector,
        "unwind_init" => Generic::Processor(Processor::SaveRegisters),
        "va_arg_pack" => Generic::VaArgPack(Builtin::VaArgPack),
        "va_arg_pack_len" => Generic::VaArgPack(Builtin::VaArgPackLength),
        "va_copy" | "ms_va_copy" | "sysv_va_copy" => Generic::VaCopy,
        "va_end" | "ms_va_end" | "sysv_va_end" => Generic::VaEnd,
        "va_start" | "c23_va_start" | "sysv_va_start" => Generic::VaStart { is_microsoft: false },
        "ms_va_start" => Generic::VaStart { is_microsoft: true },
        _ => return checked_builtin(name).or_else(|| suffixed_builtin(name)),
    })
}

fn checked_builtin(name: &str) -> Option<Generic> {
    let (operation, rest) = name.split_once("_overflow").filter(|(_, rest)| matches!(*rest, "" | "_p"))?;
    Some(Generic::Checked { op: checked_operation(operation)?, stores: rest.is_empty() })
}

fn suffixed_builtin(name: &str) -> Option<Generic> {
    type Make = fn(FloatKind) -> Generic;
    let (make, kind) = with_float_suffix::<Make>(name, |stem| {
        Some(match stem {
            "inf" | "huge_val" => Generic::Infinity,
            "nan" => |kind| Generic::Nan { kind, signalling: false },
            "nans" => |kind| Generic::Nan { kind, signalling: true },
            "isnan" => |kind| Generic::ClassifyAs(Class::Nan, kind),
            "isinf" => |kind| Generic::ClassifyAs(Class::Infinite, kind),
            "finite" => |kind| Generic::ClassifyAs(Class::Finite, kind),
            "signbit" => |kind| Generic::ClassifyAs(Class::Negative, kind),
            _ => return None,
        })
    })?;
    Some(make(kind))
}

impl Generic {
    pub fn argument_counts(self) -> RangeInclusive<usize> {
        use Generic::*;
        match self {
            Atomic(atomic) => atomic.argument_counts(),
            Infinity(_) | File | Function | Line | VaArgPack(_) => 0..=0,
            Classify(_) | ClassifyAs(..) | Nan { .. } | ClassifyType | ClearPadding | ConstantP | VaEnd => 1..=1,
            VaStart { .. } => 1..=2,
            Compare(_) | Complex | ObjectSize { .. } | VaCopy => 2..=2,
            Processor(self::Processor::Is | self::Processor::Supports) => 1..=1,
            Processor(_) => 0..=0,
            Shuffle => 2..=3,
            Checked { .. } => 3..=3,
            Intrinsic | ShuffleVector => 3..=usize::MAX,
            FpClassify => 6..=6,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Class {
    Nan,
    Infinite,
    InfiniteWithSign,
    Finite,
    Normal,
    Negative,
}

#[derive(Clone, Copy)]
pub(crate) enum Comparison {
    Plain(BinaryOp),
    LessOrGreater,
    Unordered,
}

#[derive(Clone, Copy)]
pub(crate) enum Processor {
    Init,
    Is,
    Supports,
    Pause,
    TimeStamp,
    /// `__builtin_unwind_init`, with which a garbage collector gets the callers' registers onto the stack.
    SaveRegisters,
}
