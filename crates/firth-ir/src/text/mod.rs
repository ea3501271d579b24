//! The text form of the IR, which `docs/embedding/ir.md` describes.
//!
//! Printing a module, parsing the text and printing again gives the same text. Nodes that nothing uses are left out,
//! and the parser runs no rule, so it gives the graph exactly as written.

mod cursor;
mod parse_function;
mod parse_literal;
mod parse_module;
mod parse_signature;
mod print_function;
mod print_literal;
mod print_module;
mod print_signature;

use crate::{Function, Linkage, Op, Ordering, RelocationModel, TlsModel, Type, Typing, Visibility};

pub use cursor::ParseError;
pub use parse_module::{parse, parse_as_source};
pub use print_function::FunctionText;

const CATCHES: [(crate::Catch, &str); 3] =
    [(crate::Catch::Cleanup, "cleanup"), (crate::Catch::Asynchronous, "async_cleanup"), (crate::Catch::All, "catch")];

/// The version that the printer writes and the parser reads.
pub const VERSION: u32 = 1;

/// The word for each value of an enumeration.
type Words<T> = &'static [(T, &'static str)];

const LINKAGES: Words<Linkage> = &[
    (Linkage::Private, "private"),
    (Linkage::Internal, "internal"),
    (Linkage::External, "external"),
    (Linkage::Weak, "weak"),
    (Linkage::Common, "common"),
    (Linkage::InlineOnly, "inline_only"),
];

const VISIBILITIES: Words<Visibility> = &[(Visibility::Protected, "protected"), (Visibility::Hidden, "hidden")];

const TLS_MODELS: Words<TlsModel> = &[
    (TlsModel::GlobalDynamic, "global_dynamic"),
    (TlsModel::LocalDynamic, "local_dynamic"),
    (TlsModel::InitialExec, "initial_exec"),
    (TlsModel::LocalExec, "local_exec"),
];

const RELOCATION_MODELS: Words<RelocationModel> =
    &[(RelocationModel::Static, "static"), (RelocationModel::Pie, "pie"), (RelocationModel::Pic, "pic")];

const ORDERINGS: Words<Ordering> = &[
    (Ordering::Relaxed, "relaxed"),
    (Ordering::Acquire, "acquire"),
    (Ordering::Release, "release"),
    (Ordering::AcquireRelease, "acquire_release"),
    (Ordering::Sequential, "sequential"),
];

/// Whether a byte may be part of a name or a number without quotes.
fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.')
}

fn word_for<T: PartialEq>(words: Words<T>, value: T) -> Option<&'static str> {
    words.iter().find(|entry| entry.0 == value).map(|entry| entry.1)
}

/// Whether a node floats if its line does not say.
fn floats_by_default(function: &Function, op: Op) -> bool {
    let needs_environment = (function.trapping_math && op.raises()) || (function.rounding_math && op.rounds());
    op.effect() == crate::Effect::Pure && function.folds && !needs_environment
}

const SLOT_CONTENTS: Words<crate::SlotContents> =
    &[(crate::SlotContents::Array, "array"), (crate::SlotContents::Characters, "characters")];

/// The type of an operand that is a bare literal, given the type on the operation's line.
fn implied_type(function: &Function, op: Op, stated: Type, index: usize) -> Type {
    match (op, index) {
        (Op::Select | Op::Branch, 0) => Type::Bool,
        (Op::Select | Op::Freeze | Op::Bounded, _)
        | (Op::InsertLane, 0)
        | (Op::AtomicSwap | Op::AtomicAdd | Op::CompareSwap, 1..) => stated,
        (Op::Splat | Op::InsertLane, _) => stated.lane(),
        (Op::Shuffle, 2) => stated.comparison(),
        (Op::Shuffle, _) => stated,
        (Op::Concat, _) => stated.half(),
        (Op::Half, _) => stated.doubled(),
        (Op::Fill, 1) => Type::I8,
        (Op::Return, _) => function.signature.results.get(index).map_or(Type::POINTER, |result| result.ty()),
        _ if matches!(op.info().typing, Typing::Conversion | Typing::Special) => Type::POINTER,
        _ => stated,
    }
}
