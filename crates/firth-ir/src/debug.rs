//! The source program's names and types, for debuggers.
//!
//! A front end needs none of this for line numbers and backtraces: positions give those. Nothing here affects the
//! code, and IR text leaves it out.

use crate::{FileId, Node, Position, Symbol, Table, Variable};

crate::handle! {
    /// A type of the source language. [`TypeId::NONE`] stands for `void`.
    pub TypeId, "type"
}

crate::handle! {
    /// A function, a block or a variable of the source program.
    pub DeclarationId, "declaration"
}

/// How the bits of a scalar are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// As true or false.
    Boolean,
    /// As an integer in two's complement.
    Signed,
    /// As an integer without a sign.
    Unsigned,
    /// As a character whose code has a sign.
    SignedCharacter,
    /// As a character whose code has none.
    UnsignedCharacter,
    /// As a float.
    Float,
    /// As two floats, the real part first.
    ComplexFloat,
    /// As two integers, the real part first.
    ComplexInteger,
}

/// One of C's type qualifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Qualifier {
    /// `const`.
    Const,
    /// `volatile`.
    Volatile,
    /// `restrict`.
    Restrict,
    /// `_Atomic`.
    Atomic,
}

/// How many elements an array has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Length {
    /// So many.
    Fixed(u64),
    /// As many as this 64-bit local variable says.
    Variable(DeclarationId),
    /// The type does not say.
    Unknown,
}

/// A member of a structure or a union.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Member {
    /// The name, or nothing.
    pub name: String,
    /// The type.
    pub ty: TypeId,
    /// The distance in bits from the start of the whole.
    pub bit_offset: u64,
    /// For a bit-field, its width.
    pub bit_width: Option<u32>,
}

impl Member {
    /// A member that is no bit-field, `offset` bytes from the start.
    pub fn new(name: impl Into<String>, ty: TypeId, offset: u64) -> Member {
        Member { name: name.into(), ty, bit_offset: offset * 8, bit_width: None }
    }
}

/// The shape of a type. Sizes are in bytes, and an empty name means none.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum TypeData {
    /// A number, a character or a truth value.
    Scalar {
        /// Its name.
        name: String,
        /// How its bits are read.
        encoding: Encoding,
        /// Its size.
        size: u64,
    },
    /// A scalar whose most significant byte comes first.
    BigEndian {
        /// Its name.
        name: String,
        /// How its bits are read.
        encoding: Encoding,
        /// Its size.
        size: u64,
    },
    /// A pointer to this type.
    Pointer(TypeId),
    /// This type, qualified.
    Qualified(Qualifier, TypeId),
    /// Another name for a type.
    Typedef {
        /// The new name.
        name: String,
        /// The type.
        ty: TypeId,
    },
    /// An array.
    Array {
        /// The type of each element.
        element: TypeId,
        /// How many there are.
        length: Length,
    },
    /// A vector that is computed with as a whole.
    Vector {
        /// The type of each lane.
        element: TypeId,
        /// How many there are.
        lanes: u64,
    },
    /// A structure or a union. It is incomplete if it has no size.
    Record {
        /// Its name.
        name: String,
        /// Whether its members overlap.
        is_union: bool,
        /// Its size.
        size: Option<u64>,
        /// Its members.
        members: Vec<Member>,
    },
    /// An integer whose values have names.
    Enumeration {
        /// Its name.
        name: String,
        /// The integer type.
        underlying: TypeId,
        /// Its size.
        size: u64,
        /// Each name with its value.
        values: Vec<(String, i128)>,
    },
    /// A function.
    Function {
        /// The type of its result.
        result: TypeId,
        /// The type of each parameter.
        params: Vec<TypeId>,
        /// Whether it takes further arguments.
        is_variadic: bool,
        /// Whether the types of its parameters are declared.
        is_prototyped: bool,
    },
}

/// What a declaration declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeclarationKind {
    /// The function that this symbol names. Its type is a [`TypeData::Function`].
    Function(Symbol),
    /// A scope: the code whose positions lie between the declaration's and this one, both included.
    Block(Position),
    /// The variable that this symbol names.
    Static(Symbol),
    /// A parameter. [`Builder::bind`](crate::Builder::bind) says where it is; if not, it is optimized out.
    Parameter,
    /// A local variable, which is found in the same way.
    Local,
    /// A local variable whose home holds its address, as that of a variable-length array does.
    IndirectLocal,
}

/// A function, a block or a variable.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Declaration {
    /// What it declares.
    pub kind: DeclarationKind,
    /// The name in the source, or nothing.
    pub name: String,
    /// The type, unless it is a block.
    pub ty: TypeId,
    /// Where it stands in the source.
    pub position: Position,
    /// The function or block that holds it, which comes earlier in the table; or [`DeclarationId::NONE`].
    pub parent: DeclarationId,
}

impl Declaration {
    /// A declaration outside any function.
    pub fn new(kind: DeclarationKind, name: impl Into<String>, ty: TypeId, position: Position) -> Declaration {
        Declaration { kind, name: name.into(), ty, position, parent: DeclarationId::NONE }
    }

    /// This declaration, inside a function or a block.
    pub fn within(self, parent: DeclarationId) -> Declaration {
        Declaration { parent, ..self }
    }
}

/// Where a front end keeps a variable of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// In a variable of the IR.
    Variable(Variable),
    /// In memory, at this address.
    Memory(Node),
    /// In memory, at the address that this variable of the IR holds.
    Indirect(Variable),
}

/// The variables that are bound at some place, from [`Builder::scope`](crate::Builder::scope).
#[derive(Clone, Copy, Debug)]
pub struct Scope(pub(crate) crate::snapshot::Snapshot);

/// One step in the history of a preprocessor's macros. Lines count within the file that was entered last, and what is
/// defined from the start has line 0.
#[derive(Clone, Debug)]
pub enum MacroStep<File = FileId> {
    /// Reading goes on in another file. The first step enters the main one.
    Enter {
        /// The line that includes it.
        line: u32,
        /// The file.
        file: File,
    },
    /// That file ends.
    Leave,
    /// A macro is defined.
    Define {
        /// Where.
        line: u32,
        /// Its name, any parameters, a space and its body, as in `MAX(a,b) (a > b ? a : b)`.
        text: String,
    },
    /// A macro ends.
    Undefine {
        /// Where.
        line: u32,
        /// Its name.
        text: String,
    },
}

impl<File> MacroStep<File> {
    /// The same step, with another number for its file.
    pub fn map_file<Other>(self, renumber: impl FnOnce(File) -> Other) -> MacroStep<Other> {
        match self {
            MacroStep::Enter { line, file } => MacroStep::Enter { line, file: renumber(file) },
            MacroStep::Leave => MacroStep::Leave,
            MacroStep::Define { line, text } => MacroStep::Define { line, text },
            MacroStep::Undefine { line, text } => MacroStep::Undefine { line, text },
        }
    }
}

/// The types and declarations of a module.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DebugInfo {
    /// The types. They may refer to each other in any order.
    pub types: Table<TypeId, TypeData>,
    /// The declarations, in the order of the source within each function.
    pub declarations: Table<DeclarationId, Declaration>,
    /// The functions that are copies of others, each before the original whose declaration describes it too.
    pub copies: Vec<(Symbol, Symbol)>,
    /// The macros, if debuggers are to expand them. They belong to one source, and a merged module has none.
    pub macros: Vec<MacroStep>,
}
