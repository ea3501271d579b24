//! Doubts about the sections of objects.

use object::read::elf::SectionHeader;
use object::{LittleEndian, Object as _, ObjectSection, elf};
use rustc_hash::FxHashMap;

use super::doubt;
use crate::link::Attempt;
use crate::link::command::LinkCommand;
use crate::link::resolve::Resolution;

/// Whether a section is of a kind whose parts no program walks, so that their order does not matter.
fn is_unordered(name: &str) -> bool {
    const KINDS: [&str; 7] = [".text", ".data", ".bss", ".rodata", ".note", ".eh_frame", ".gcc_except_table"];
    KINDS.iter().any(|kind| name.starts_with(kind)) || matches!(name, ".init" | ".fini")
}

pub fn check(command: &LinkCommand, link: &Resolution) -> Attempt<()> {
    // For each section that a program may walk, the alignment and the rank of its latest part.
    let mut latest = FxHashMap::default();
    for (object, &rank) in link.objects.iter().zip(&link.ranks) {
        let mut has_plain_stack = command.decides_stack;
        for section in object.elf.sections() {
            let (name, flags) =
                (section.name().unwrap_or_default(), section.elf_section_header().sh_flags(LittleEndian));
            has_plain_stack |= name == ".note.GNU-stack" && !flags.contains(elf::SHF_EXECINSTR);
            doubt(name.starts_with(".text.hot").then_some("only that one gathers the code that a profile finds hot"))?;
            if !flags.contains(elf::SHF_ALLOC) || is_unordered(name) {
                continue;
            }
            // The built-in linker sorts the parts by alignment and then by rank, and keeps every copy of a group.
            let before = latest.insert(name, (section.align(), rank));
            let is_reordered = before.is_some_and(|before| before.0 != section.align() || before.1 > rank);
            let is_special = flags.contains(elf::SHF_GROUP) || name.starts_with(".ctors") || name.starts_with(".dtors");
            doubt((is_reordered || is_special).then(|| format!("of the section '{name}' in '{}'", object.file)))?;
        }
        doubt((!has_plain_stack).then(|| format!("'{}' may need an executable stack", object.file)))?;
    }
    Ok(())
}
