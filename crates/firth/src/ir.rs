//! The IR: modules, functions and their builder, with the text form, the verifier, the interpreter and the analyses.

pub use firth_codegen::x86_64::intrinsic as x86_intrinsic;
pub use firth_ir::{
    Access, AliasTag, AsmOperand, Attributes, Block, BlockData, Blocks, Builder, Case, Conversion, Data, Edge, Effect,
    Extension, FileId, Flags, Function, Handle, Initializer, InlineAsm, Lane, Layout, Linkage, Module, Node, NodeData,
    Op, Ordering, Param, Position, Relocation, RelocationModel, Signature, Slot, SlotData, Symbol, SymbolData,
    SymbolKind, Symbols, Table, TlsModel, Trail, Type, Variable, Visibility, debug, interpret, text, verify,
};

/// Facts about a function or a module, each derived from the graph when asked for.
pub mod analysis {
    pub use firth_ir::analysis::{
        Alias, AliasAnalysis, Cfg, ControlDependence, ControlFlow, DefUse, DominatorTree, EdgeRef, Frequencies,
        Location, Loop, LoopData, Loops, MemoryChains, ModuleUses, PostDominators, Probabilities, SymbolUse, Use,
        UsePosition, Visit,
    };
}
