//! A finished function: what a target hands to the writers of objects and assembly text, and to the JIT.
//!
//! The code is one buffer, and everything else is a note attached to an offset in it. The same notes serve both
//! [`Form`]s, so a target has one emitter and never spells a symbol, a label or a directive:
//!
//! | note | in machine code | in assembly text |
//! |---|---|---|
//! | relocation | the offset of four bytes whose field is zero | where the writer inserts `name+8@PLT` |
//! | label, unwind step, line row | the offset of an instruction | the start of a line |
//!
//! Relocations, unwind steps and line rows are each in increasing order of offset.

use firth_ir::debug::DeclarationId;
use firth_ir::snapshot::Inlining;
use firth_ir::{Position, TrapCode};

use crate::variables::Whereabouts;

/// A symbol of the IR module, by its number.
pub type Symbol = u32;

/// What the buffer of a [`CompiledFunction`] holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// Machine code, with the branches inside the function resolved.
    #[default]
    Bytes,
    /// Lines for the GNU assembler, each ending in a newline.
    Text,
}

/// A place in the function's code. The target numbers them densely, as it likes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

/// What a relocation refers to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Referent {
    /// A symbol of the module.
    Symbol(Symbol),
    /// A name that the C library or the compiler's runtime library defines, such as `memcpy` or `__divti3`.
    Runtime(&'static str),
    /// An index into [`CompiledFunction::constants`].
    Constant(u32),
    /// An index into [`CompiledFunction::jump_tables`].
    JumpTable(u32),
    /// A place in this function. Machine code needs a relocation for that only between its hot and cold parts.
    Label(Label),
}

/// How the referent's address becomes the contents of a field. Fields are 32 bits wide unless named otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RelocationKind {
    /// The address, in 64 bits.
    Absolute64,
    /// The address, which must survive zero extension.
    Absolute32,
    /// The address, which must survive sign extension.
    Absolute32Signed,
    /// The distance from the field. Also the kind of every reference to a label.
    Relative,
    /// The distance to a function, or to its entry in the procedure linkage table.
    Call,
    /// The distance to the referent's entry in the global offset table.
    Got,
    /// As `Got`, in an instruction without a prefix that the linker may rewrite to use the address directly.
    GotRelaxable,
    /// As `GotRelaxable`, in an instruction with a prefix for wide operands.
    GotRelaxableWide,
    /// A thread-local variable's offset from the thread pointer.
    TlsLocalExec,
    /// The distance to an entry of the global offset table that holds that offset.
    TlsInitialExec,
    /// The distance to the argument that `__tls_get_addr` takes for the variable.
    TlsGeneralDynamic,
    /// The distance to the variable's descriptor.
    TlsDescriptor,
    /// As `Call`, in a jump.
    Jump,
    /// The two parts of an address, for a processor whose instructions hold neither whole: the distance to its page,
    /// and its offset within that. An addition takes the offset as it is, and an access in units of `1 << n` bytes.
    Page,
    PageSum,
    PageOffset(u8),
    /// The same parts for an entry of the global offset table.
    GotPage,
    GotPageOffset,
    /// The upper parts that go with `TlsLocalExec` and `TlsInitialExec` on such a processor.
    TlsLocalExecHigh,
    TlsInitialExecPage,
    /// The parts for a thread-local's descriptor, and the mark on the call through it.
    TlsDescriptorPage,
    TlsDescriptorOffset,
    TlsDescriptorSum,
    TlsDescriptorCall,
    /// The variable's offset among those of its executable or library, in 64 bits. Debuggers use it.
    TlsModuleOffset,
}

/// A reference from the code to something whose address is not known yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    pub kind: RelocationKind,
    pub referent: Referent,
    /// In machine code this is ELF's addend. In text it is the number to print.
    pub addend: i64,
}

/// Read-only bytes that the code loads. Equal constants of different functions are merged.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    pub bytes: Vec<u8>,
    pub align: u32,
}

/// A table in read-only data. Each entry is 32 bits: the signed distance from the table's start to its label.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JumpTable {
    pub entries: Vec<Label>,
}

/// A change in how to find the caller's frame. Registers have their DWARF numbers, and the frame address is
/// DWARF's canonical one: the stack pointer before the call. The state on entry needs no step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnwindStep {
    /// The frame address is now `register + offset`.
    FrameAddress { register: u16, offset: i32 },
    /// The frame address is now this far above the same register as before.
    FrameOffset(i32),
    /// The frame address is now the same distance above this register.
    FrameRegister(u16),
    /// The caller's value of `register` is at the frame address plus `offset`, which is negative.
    Saved { register: u16, offset: i32 },
    /// The register holds the caller's value again.
    Restored(u16),
    /// The return address is now signed if it was not, and plain if it was.
    ToggleSigning,
    /// Pushes the whole state, as before an epilogue in the middle of the function.
    RememberState,
    /// Pops the state that `RememberState` pushed.
    RestoreState,
}

impl UnwindStep {
    /// The same step in a function that takes so many bytes of arguments off the stack. Its frame address is what the
    /// stack pointer will be after that, and so lies above them.
    pub fn below_arguments(self, bytes: u32) -> UnwindStep {
        match self {
            Self::FrameAddress { register, offset } => Self::FrameAddress { register, offset: offset + bytes as i32 },
            Self::FrameOffset(offset) => Self::FrameOffset(offset + bytes as i32),
            Self::Saved { register, offset } => Self::Saved { register, offset: offset - bytes as i32 },
            other => other,
        }
    }
}

/// The source position of the code from `offset` to the next row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineRow {
    pub offset: u32,
    /// An index into the module's source files.
    pub file: u32,
    /// Zero for code that several lines share.
    pub line: u32,
    pub column: u32,
    /// The inlined call that the code lies in, of those in [`CompiledFunction::whereabouts`].
    pub inlining: Inlining,
    /// Whether a breakpoint on the line belongs here.
    pub is_statement: bool,
    /// Whether this is the first instruction after the prologue.
    pub ends_prologue: bool,
}

/// What the writer of text adds to an `asm` statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssemblyMark {
    /// The statement starts. The assembler's messages about it are to name this place in the source.
    Start(Position),
    /// A number that is the same throughout the statement, and differs from that of every other.
    Number,
    End,
}

/// A place in the frame once the prologue has run: a register, by its DWARF number, plus an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Home {
    pub register: u16,
    pub offset: i32,
}

/// The routine that the unwinder calls for a function's frames, and where in them that routine finds its slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Personality {
    pub routine: Symbol,
    pub slot: FramePlace,
}

/// A slot, as someone finds it who unwinds the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FramePlace {
    /// The DWARF number of the register that it is addressed from, or `None` for the stack pointer.
    pub base: Option<u16>,
    pub offset: i32,
}

/// An instruction that may trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TrapSite {
    /// It starts so many bytes before the label.
    pub place: (Label, u8),
    pub code: TrapCode,
    pub position: Position,
}

/// A stretch of code, and where the unwinder is to go on if an exception reaches a frame that stands there.
///
/// In an object each is a row of the table of call sites that GCC's personality routines read: a start, a length and a
/// pad of 32 bits each, with addresses as distances from the function's start, and a byte. A row without a pad follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Landing {
    pub start: Label,
    pub end: Label,
    pub pad: Label,
    /// Whether the search for a handler ends here.
    pub is_handler: bool,
}

impl Landing {
    /// The name of the function that reads these tables, which the module must define.
    pub const PERSONALITY: &str = "firth.personality";
    /// The DWARF number of the register in which the exception arrives.
    pub const REGISTER: i64 = 0;
    /// The offsets in a row.
    pub const START: u8 = 0;
    pub const LENGTH: u8 = 4;
    pub const PAD: u8 = 8;
    pub const IS_HANDLER: u8 = 12;
    pub const ROW_BYTES: u8 = 13;
    /// What comes before the first row.
    pub const HEADER_BYTES: u8 = 8;
}

/// An entry for a section that lists places in the code, for a program that patches them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Listing {
    pub section: &'static str,
    pub is_writable: bool,
    /// `None` for the start of [`CompiledFunction::prefix`].
    pub place: Option<Label>,
}

/// One function's code, with all that must be known to place it in an object.
#[derive(Clone, Debug, Default)]
pub struct CompiledFunction {
    pub form: Form,
    pub code: Vec<u8>,
    /// The alignment in bytes that the code's start needs.
    pub align: u32,
    /// Machine code that lies just before the function's symbol, and takes its alignment.
    pub prefix: Vec<u8>,
    pub listings: Vec<Listing>,
    /// Assembly text that defines routines which the code calls. A unit holds each text once.
    pub support: std::collections::BTreeSet<String>,
    pub stack_usage: crate::StackUsage,
    /// Where the code that never ran starts, if that is to lie elsewhere. The byte before it is spare.
    pub cold_start: Option<u32>,
    /// The symbol for that part.
    pub cold_symbol: Option<Symbol>,
    pub relocations: Vec<Relocation>,
    /// The offset of each [`Label`], or `None` for a number that the code does not define.
    pub labels: Vec<Option<u32>>,
    /// The module's label symbols that this function defines: blocks whose address is taken.
    pub label_symbols: Vec<(Symbol, Label)>,
    pub constants: Vec<Constant>,
    pub jump_tables: Vec<JumpTable>,
    /// Each step holds from its offset on, which is just after the instruction that causes it.
    pub unwind: Vec<(u32, UnwindStep)>,
    pub personality: Option<Personality>,
    pub landings: Vec<Landing>,
    /// Empty unless a trap table was asked for.
    pub traps: Vec<TrapSite>,
    /// Each slot that holds a reference during a call, after the place that the call returns to.
    pub stack_maps: Vec<(Label, FramePlace)>,
    /// Empty unless debug information was asked for.
    pub lines: Vec<LineRow>,
    /// In text, the places that concern inline assembly.
    pub assembly_marks: Vec<(u32, AssemblyMark)>,
    /// Where the variables of the function's `homes` lie.
    pub homes: Vec<(DeclarationId, Home)>,
    /// Where the variables that move are.
    pub whereabouts: Whereabouts,
    /// The registers that its instructions write, or that the calls among them may.
    pub overwritten: firth_regalloc::RegisterSet,
    /// Empty unless the allocator was asked for a survey.
    pub copy_statistics: Vec<firth_regalloc::CopyStatistics>,
}

impl CompiledFunction {
    /// The offset of the next byte of code.
    pub fn offset(&self) -> u32 {
        self.code.len() as u32
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    /// Records how the instruction just written changed the frame.
    pub fn note_unwind(&mut self, step: UnwindStep) {
        self.unwind.push((self.offset(), step));
    }

    /// Appends `text` as it is. The form must be text.
    pub fn text(&mut self, text: &str) {
        debug_assert_eq!(self.form, Form::Text);
        self.code.extend_from_slice(text.as_bytes());
    }

    /// Defines `label` at the end of the code so far.
    pub fn bind(&mut self, label: Label) {
        let index = label.0 as usize;
        if self.labels.len() <= index {
            self.labels.resize(index + 1, None);
        }
        self.labels[index] = Some(self.offset());
    }

    /// Records a relocation at the end of the code so far.
    pub fn relocate(&mut self, kind: RelocationKind, referent: Referent, addend: i64) {
        self.relocations.push(Relocation { offset: self.offset(), kind, referent, addend });
    }

    /// The offset of a label that the code defines.
    pub fn label_offset(&self, label: Label) -> u32 {
        self.labels[label.0 as usize].expect("a label that is referred to is defined")
    }
}
