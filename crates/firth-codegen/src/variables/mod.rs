//! Where the variables of the source are, at each instruction of allocated code.
//!
//! A snapshot of the IR says which value a variable has at an instruction. `holdings` finds the registers and spill
//! slots that hold each value there, and `places` turns the two into a description for debuggers. None of this knows
//! the target.

pub(crate) mod holdings;
pub(crate) mod memo;
pub(crate) mod places;

use firth_ir::Table;
use firth_ir::debug::DeclarationId;
use firth_ir::snapshot::{InlinedCall, Inlining};

use crate::compiled::{Home, Symbol};

firth_ir::handle! {
    /// A variable of the source, in a function or in one call that was inlined into it.
    pub Instance, "instance"
}

firth_ir::handle! {
    /// A list of [`Term`]s. [`Place::NONE`] stands for a variable that is optimized out.
    pub Place, "place"
}

/// One step of a DWARF location description. What leaves a number on the stack describes the memory there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// Pushes a register plus an offset. The register has its DWARF number.
    Register(u16, i32),
    /// Pushes the address of a place that exists only while the frame is set up.
    Frame(Home),
    /// Pushes the frame address plus an offset.
    Incoming(i32),
    /// Pushes what a register held when the function was entered. A debugger asks the caller's [`CallSite`].
    AtEntry(u16),
    Number(u64),
    Symbol(Symbol),
    /// Replaces an address with so many bytes from there.
    Load(u8),
    Apply(gimli::DwOp),
    /// The variable is in this register.
    InRegister(u16),
    /// What came before describes the next so many bytes of the variable.
    Piece(u32),
}

/// From an offset in the code on, a variable is in another place.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    pub offset: u32,
    /// Whether it holds only from the second byte of the instruction on. A debugger looks there for a caller's frame.
    pub is_within: bool,
    pub variable: Instance,
    pub place: Place,
}

/// A call, from which a debugger learns the values that the callee's parameters have had.
#[derive(Clone, Debug)]
pub struct CallSite {
    /// The offset after it.
    pub end: u32,
    /// `None` for a tail call, which only warns that the next frame may not be the callee's.
    pub callee: Option<Symbol>,
    /// Registers, each with what pushes its value for as long as the callee runs.
    pub arguments: Vec<(u16, Box<[Term]>)>,
}

/// What debuggers are told of one function's inlined calls and moving variables.
#[derive(Clone, Debug, Default)]
pub struct Whereabouts {
    pub inlinings: Table<Inlining, InlinedCall>,
    pub variables: Table<Instance, (Inlining, DeclarationId)>,
    pub places: Table<Place, Box<[Term]>>,
    /// In increasing order of offset.
    pub sightings: Vec<Sighting>,
    pub calls: Vec<CallSite>,
}
