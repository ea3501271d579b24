//! The IR: modules, functions and their builder, with the text form, the verifier and the analyses.
//!
//! A [`Module`] lists [`Symbol`]s, and holds the [`Function`] or the [`Data`] of each one that it defines. A
//! [`Builder`] writes a function: [`Op`] lists the operations, [`Type`] the types of their values, and a [`Signature`]
//! says how a function is called. A [`Position`] ties code to its source, which is all that line tables and coverage
//! need; [`debug`] adds names and types.
//!
//! # Data
//!
//! ```
//! use firth::ir::{Data, Linkage, Module, Relocation};
//!
//! // static const char text[] = "hi"; const char *tail = text + 1;
//! let mut module = Module::new("data");
//! let text = module.declare_data("text", Linkage::Private, 1);
//! module.symbols[text].read_only = true;
//! module.define_data(text, Data::new(3, b"hi".to_vec()));
//! let (tail, mut pointer) = (module.declare_data("tail", Linkage::External, 8), Data::new(8, Vec::new()));
//! pointer.relocations.push(Relocation::pointer(0, text, 1));
//! module.define_data(tail, pointer);
//!
//! let code = firth::Jit::default().compile(module)?;
//! // SAFETY: `tail` holds a pointer into `text`, and `code` keeps both.
//! assert_eq!(unsafe { **code.address("tail").unwrap().cast::<*const u8>() }, b'i');
//! # Ok::<(), firth::Error>(())
//! ```
//!
//! # Aggregates
//!
//! A struct is passed and returned as C would do it. In the IR it is always an address.
//!
//! ```
//! use firth::ir::{Access, Builder, Function, Layout, Linkage, Module, Param, Signature, Type};
//!
//! #[derive(Debug, PartialEq)]
//! #[repr(C)]
//! struct Point(f64, f64);
//!
//! let layout = Box::new(Layout::new(16, 8, vec![(0, Type::F64), (8, Type::F64)]));
//! let mut function = Function::new(Signature::new([Param::AggregateResult(layout.clone()), Param::Aggregate(layout)], []));
//! let mut builder = Builder::new(&mut function);
//! let (result, point) = (builder.param(0), builder.param(1));
//! for offset in [0, 8] {
//!     let (from, to) = (builder.offset(point, offset), builder.offset(result, 8 - offset));
//!     let value = builder.load(Type::F64, from, Access::aligned(8));
//!     builder.store(to, value, Access::aligned(8));
//! }
//! builder.ret(&[]);
//!
//! let mut module = Module::new("aggregates");
//! let symbol = module.declare_function("mirror", Linkage::External);
//! module.define_function(symbol, function);
//! let code = firth::Jit::default().compile(module)?;
//! // SAFETY: this is the function's signature, and `code` outlives the call.
//! let mirror: extern "C" fn(Point) -> Point = unsafe { code.function("mirror") }.unwrap();
//! assert_eq!(mirror(Point(1.0, 2.0)), Point(2.0, 1.0));
//! # Ok::<(), firth::Error>(())
//! ```
//!
//! # Undefined behaviour
//!
//! An operation that breaks one of its [`Flags`], shifts by the width or more, or converts a float that is out of range
//! gives *poison*. That spreads to every result that depends on it, and is undefined behaviour at a branch, as an
//! address and as a divisor; [`Op::Freeze`] stops it. Division by zero or with overflow is undefined, as is an access
//! outside a living object or at a false alignment. Without flags, integer arithmetic wraps.
//! [`Builder::fully_defined`] builds a function that has none of this.

pub use firth_codegen::targets::intrinsics::*;
pub use firth_ir::{
    Access, AliasTag, AsmOperand, Attributes, Block, Builder, Case, Catch, Condition, Convention, Conversion, Data,
    Decision, Edge, Extension, FileId, Flags, Function, Handle, Initializer, InlineAsm, Landing, Lane, Layout, Linkage,
    Module, Node, Op, Ordering, Override, Param, Position, Relocation, RelocationModel, Results, Signature,
    SizeQuestion, Slot, SlotContents, SlotName, Switches, Symbol, SymbolData, SymbolKind, Symbols, Table, TlsModel,
    TrapCode, Type, Variable, Visibility, debug, text, verify,
};
pub use firth_ir::{BlockData, Blocks, Effect, LoadError, MergeError, OpInfo, Payload, SlotData, Typing, interpret};

/// Facts about a function or a module, each derived from the graph when asked for.
///
/// They describe a function that is [committed](Function::commit), as every function is that a [`Pass`](crate::Pass)
/// gets, and hold until it is edited.
///
/// ```
/// use firth::ir::analysis::{AliasAnalysis, ControlDependence, ControlFlow, Location, PostDominators};
///
/// let module = firth::ir::text::parse("
/// fn @drain(%p: i64) {
/// entry:
///     jump head
/// head:
///     %count = load i32 %p
///     %more = ne i32 %count, 0
///     branch %more, body, done
/// body:
///     %less = sub i32 %count, 1
///     store %p, %less
///     jump head
/// done:
///     return
/// }")?;
/// let mut function = module.functions().next().unwrap().1.clone();
/// function.commit();
///
/// let ControlFlow { cfg, dominators, loops, .. } = ControlFlow::new(&function);
/// let head = loops[loops.all().next().unwrap()].header;
/// let body = function.edges(head)[0].target;
/// assert!(dominators.dominates(head, body) && loops.depth(body) == 1);
///
/// let dependence = ControlDependence::new(&function, &cfg, &PostDominators::new(&function, &cfg));
/// assert_eq!(dependence.deciders(body)[0].from, head);
///
/// let (load, store) = (function.nodes_in(head)[0], function.nodes_in(body)[0]);
/// assert_eq!(function.def_use().uses(load).len(), 2);
/// assert_eq!(function.number(function.operand(load, 0)), Some(0), "the address is the first parameter");
/// let aliases = AliasAnalysis::new(&function, &module.symbols, &cfg);
/// assert!(aliases.may_write(&function, store, &Location::read_by(&function, load).unwrap()));
/// # Ok::<(), firth::ir::text::ParseError>(())
/// ```
pub mod analysis {
    pub use firth_ir::analysis::{
        Alias, AliasAnalysis, Cfg, ControlDependence, ControlFlow, DefUse, DominatorTree, EdgeRef, Frequencies,
        Location, Loop, LoopData, Loops, ModuleUses, PostDominators, SymbolUse, Use, UsePosition, Visit,
    };
    pub use firth_ir::analysis::{MemoryGraph, Probabilities};
}
