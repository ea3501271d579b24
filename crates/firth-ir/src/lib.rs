//! Firth's graph IR, with its builder, text form, verifier, interpreter and analyses.
//!
//! A [`Module`] holds symbols; a [`Function`] is a graph of [`Node`]s over an explicit CFG of [`Block`]s. Make one
//! with a [`Builder`]. A pass records its edits in the function and [`Function::commit`] applies them.
//!
//! This crate is internal: depend on `firth`.

mod access;
pub mod activity;
pub mod analysis;
pub mod binary;
mod brand;
mod builder;
mod commit;
pub mod debug;
mod decision;
pub mod eval;
mod flag_set;
mod graph;
mod inline_asm;
pub mod internal;
pub mod interpret;
pub mod link;
mod module;
mod op;
mod position;
pub mod random;
mod rules;
mod settings;
mod signature;
mod size_question;
pub mod snapshot;
mod target;
pub mod text;
mod trap;
mod types;
pub mod verify;

pub use access::{Access, AliasTag, Ordering};
pub use binary::LoadError;
pub use builder::{Builder, Landing, Results};
pub use commit::Trail;
pub use decision::{Condition, Decision};
pub use firth_table::{BitSet, Handle, Lists, Table, handle};
pub use graph::{
    Block, BlockData, Blocks, Case, Edge, Flags, Function, Node, NodeData, Slot, SlotContents, SlotData, SlotName,
    Variable,
};
pub use inline_asm::{AsmOperand, InlineAsm};
pub use link::MergeError;
pub use module::{
    Data, Initializer, Linkage, Module, Relocation, RelocationModel, Symbol, SymbolData, SymbolKind, Symbols, TlsModel,
    Visibility,
};
pub use op::{Effect, Op, OpInfo, Payload, Typing};
pub use position::{FileId, Position};
pub use rules::inverse_of_odd_part;
pub use settings::{Level, Override, Settings, StackProtector, Switches};
pub use signature::{Attributes, Catch, Convention, Extension, Layout, Param, Signature};
pub use size_question::SizeQuestion;
pub use target::{Conversion, Target, Upgrade};
pub use trap::TrapCode;
pub use types::{Lane, Type};
