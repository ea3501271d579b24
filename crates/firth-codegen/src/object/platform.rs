//! What the writers need to know about a processor.

use object::elf;

use crate::Options;
use crate::compiled::{RelocationKind, UnwindStep};

/// The processor-specific parts of ELF, DWARF and the assembler's language.
#[derive(Debug)]
pub struct Platform {
    pub machine: elf::Machine,
    /// The kinds of relocation that it has, and how each is written.
    pub relocation_kinds: &'static [RelocationKind],
    pub relocation: fn(RelocationKind) -> RelocationSpelling,
    /// Puts into `word`, which lies at `place`, the field that refers to `address`. `None` if that does not fit.
    pub patch: fn(kind: RelocationKind, word: u32, place: u64, address: u64) -> Option<u32>,
    /// The symbol that tells linkers and disassemblers where code starts, if they need one.
    pub code_symbol: Option<&'static str>,
    /// The byte that fills the gaps between functions. It traps.
    pub code_padding: u8,
    /// The alignment of every instruction.
    pub code_align: u32,
    /// Code that jumps to an address in memory.
    pub import_stub: &'static [u8],
    /// The offset, the kind and the addend of each of its references to that memory.
    pub import_fields: &'static [(usize, RelocationKind, isize)],
    /// Whether debug information can say where a thread-local variable is.
    pub describes_thread_locals: bool,
    /// What code in memory calls to find a thread-local variable, if it does so through a descriptor.
    pub descriptor_function: Option<unsafe extern "C" fn()>,
    pub unwind_section_type: elf::SectionType,
    pub return_address_register: u16,
    /// The unwind state at a function's first instruction.
    pub entry_state: &'static [UnwindStep],
    /// The note that says how the code protects its control flow, if it does: a property and its value.
    pub protection_property: fn(&Options) -> Option<(u32, u32)>,
    /// The size above which data goes to a large section, if there are such.
    pub large_data_threshold: fn(&Options) -> Option<u64>,
    /// The flag of a large section, and its letter in assembly text.
    pub large_section: (elf::SectionFlags, char),
}

/// Defines a platform's `RELOCATION_KINDS` and its function `relocation`, from a row for each kind: its name in ELF, and
/// the prefix and the suffix of its symbol.
macro_rules! relocations {
    ($($kind:ident $(($scale:literal))? $name:ident $prefix:literal $suffix:literal;)*) => {
        const RELOCATION_KINDS: &[RelocationKind] = &[$(RelocationKind::$kind $(($scale))?),*];

        fn relocation(kind: RelocationKind) -> RelocationSpelling {
            match kind {
                $(RelocationKind::$kind $(($scale))? => {
                    RelocationSpelling { number: elf::$name, name: stringify!($name), prefix: $prefix, suffix: $suffix }
                })*
                _ => unreachable!("the target has no {kind:?}"),
            }
        }
    };
}
pub(crate) use relocations;

/// How objects and assembly text write one kind of relocation.
#[derive(Clone, Copy, Debug)]
pub struct RelocationSpelling {
    pub number: elf::RelocationType,
    /// Its name in a `.reloc` directive.
    pub name: &'static str,
    /// What precedes and what follows the symbol in an instruction's operand.
    pub prefix: &'static str,
    pub suffix: &'static str,
}
