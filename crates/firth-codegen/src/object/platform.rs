//! What the writers need to know about a processor.

use object::elf;

use crate::Options;
use crate::compiled::{RelocationKind, UnwindStep};

/// The processor-specific parts of ELF, DWARF and the assembler's language.
#[derive(Debug)]
pub struct Platform {
    pub machine: elf::Machine,
    pub relocation: fn(RelocationKind) -> RelocationSpelling,
    /// The byte that fills the gaps between functions. It traps.
    pub code_padding: u8,
    /// Code that jumps to an address in memory. It ends in the 32-bit distance from its own end to that address.
    pub import_stub: &'static [u8],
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

/// How objects and assembly text write one kind of relocation.
#[derive(Clone, Copy, Debug)]
pub struct RelocationSpelling {
    pub number: elf::RelocationType,
    /// Its name in a `.reloc` directive.
    pub name: &'static str,
    /// What follows the symbol in an instruction's operand.
    pub suffix: &'static str,
}
