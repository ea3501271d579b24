//! Builds `.eh_frame`, from which debuggers, profilers and exceptions find each function's caller.

use gimli::write::{
    CallFrameInstruction, CommonInformationEntry, DebugFrame, EhFrame, FrameDescriptionEntry, FrameTable,
};
use gimli::{DwEhPe, Encoding, Format, Register};

use super::dwarf_writer::{DwarfWriter, address};
use super::section::{Contents, Section};
use super::unit::{Body, SymbolId, Unit};
use crate::compiled::{Personality, UnwindStep};

const SECTION_NAME: &str = ".eh_frame";
const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 1, address_size: 8 };
/// Registers are saved in words below the frame address.
const DATA_ALIGNMENT: i8 = -8;
/// Every address is a distance of 32 bits.
pub(super) const ADDRESS_FORM: DwEhPe = DwEhPe(gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0);

impl Unit<'_> {
    /// Adds the "language-specific data" of a function, two 32-bit numbers: the base register or -1, and the offset.
    pub(super) fn add_personality(&mut self, personality: Personality, owner: Option<SymbolId>) -> [SymbolId; 2] {
        let section = self.standard_section(Contents::ReadOnly, owner);
        let data = self.add_data(section, 4, Body::new(personality.slot.to_bytes().to_vec(), Vec::new()));
        [SymbolId(personality.routine), data]
    }

    /// Whether the running program gets the tables. Its cleanups need them, whatever the options say.
    pub(super) fn loads_unwind_tables(&self) -> bool {
        !self.options.no_unwind_tables
            || self.functions().any(|(_, code)| code.personality.is_some())
            || self.has_stack_maps()
    }

    /// Adds a frame description for every function. For assembly text, the assembler does this.
    pub(super) fn add_unwind_tables(&mut self) {
        let is_loaded = self.loads_unwind_tables();
        if !is_loaded && self.debug_info.is_none() {
            return;
        }
        let return_address = Register(self.platform.return_address_register);
        // The loaded table holds no whole address, so this size only says what its entries are padded to.
        let encoding = Encoding { address_size: if is_loaded { 4 } else { 8 }, ..ENCODING };
        let mut common = CommonInformationEntry::new(encoding, 1, DATA_ALIGNMENT, return_address);
        if is_loaded {
            common.fde_address_encoding = ADDRESS_FORM;
        }
        for &step in self.platform.entry_state {
            common.add_instruction(instruction(step));
        }
        let mut table = FrameTable::default();
        let mut plain = None;
        for (piece, code) in self.functions().filter(|(piece, _)| piece.body.size > 0) {
            let mut description = FrameDescriptionEntry::new(address(code.start), piece.body.size as u32);
            for (offset, step) in shortened(&code.unwind, piece.body.size as u32) {
                description.add_instruction(offset, instruction(step));
            }
            let entry = match code.personality {
                None => *plain.get_or_insert_with(|| table.add_cie(common.clone())),
                Some([routine, data]) => {
                    let mut entry = common.clone();
                    (entry.personality, entry.lsda_encoding) =
                        (Some((ADDRESS_FORM, address(routine))), Some(ADDRESS_FORM));
                    description.lsda = Some(address(data));
                    table.add_cie(entry)
                }
            };
            table.add_fde(entry, description);
        }
        if table.fde_count() == 0 {
            return;
        }
        if is_loaded { self.add_loaded_table(&table) } else { self.add_debuggers_table(&table) }
    }

    fn add_debuggers_table(&mut self, table: &FrameTable) {
        let mut writer = DebugFrame(DwarfWriter::new());
        table.write_debug_frame(&mut writer).expect("registers are saved at whole words");
        let section = self.section(Section::metadata(".debug_frame"));
        let start = self.add_temporary(super::unit::Definition::SectionStart(section));
        self.add_data(section, 8, writer.0.take(|_| start));
    }

    fn add_loaded_table(&mut self, table: &FrameTable) {
        let mut writer = EhFrame(DwarfWriter::new());
        table.write_eh_frame(&mut writer).expect("registers are saved at whole words");
        let mut body = writer.0.take(|_| unreachable!("unwind tables refer to code alone"));
        pad_last_entry(&mut body);
        let section = Section::named(SECTION_NAME.to_owned(), Contents::ReadOnly);
        let section = self.section(Section { kind: self.platform.unwind_section_type, ..section });
        self.add_data(section, 8, body);
    }
}

/// The steps of a function of `length` bytes, without a state that is only restored at its end, or that did not change.
/// A state is remembered no sooner than it must be.
pub(super) fn shortened(steps: &[(u32, UnwindStep)], length: u32) -> Vec<(u32, UnwindStep)> {
    let (mut kept, mut remembered): (Vec<(u32, UnwindStep)>, Vec<usize>) = Default::default();
    for &(offset, step) in steps {
        if let Some((at, UnwindStep::RememberState)) = kept.last_mut() {
            *at = offset;
        }
        match step {
            UnwindStep::RememberState => remembered.push(kept.len()),
            UnwindStep::RestoreState => {
                if let Some(index) = remembered.pop().filter(|&index| offset >= length || index + 1 == kept.len()) {
                    kept.remove(index);
                    continue;
                }
            }
            _ => {}
        }
        kept.push((offset, step));
    }
    kept
}

/// Makes a table fill whole words. A linker would fill the rest with zeros, which say that there are no more entries.
fn pad_last_entry(table: &mut Body) {
    let bytes = table.bytes.to_mut();
    let length_at = |start: usize| u32::from_le_bytes(*bytes[start..].first_chunk().expect("an entry has a length"));
    let next = |&start: &usize| Some(start + 4 + length_at(start) as usize).filter(|&next| next < bytes.len());
    let last = std::iter::successors(Some(0), next).last().unwrap_or(0);
    bytes.resize(bytes.len().next_multiple_of(8), gimli::DW_CFA_nop.0);
    let length = (bytes.len() - last - 4) as u32;
    bytes[last..][..4].copy_from_slice(&length.to_le_bytes());
    table.size = bytes.len() as u64;
}

fn instruction(step: UnwindStep) -> CallFrameInstruction {
    match step {
        UnwindStep::FrameAddress { register, offset } => CallFrameInstruction::Cfa(Register(register), offset),
        UnwindStep::FrameOffset(offset) => CallFrameInstruction::CfaOffset(offset),
        UnwindStep::FrameRegister(register) => CallFrameInstruction::CfaRegister(Register(register)),
        UnwindStep::Saved { register, offset } => CallFrameInstruction::Offset(Register(register), offset),
        UnwindStep::Restored(register) => CallFrameInstruction::Restore(Register(register)),
        UnwindStep::ToggleSigning => CallFrameInstruction::NegateRaState,
        UnwindStep::RememberState => CallFrameInstruction::RememberState,
        UnwindStep::RestoreState => CallFrameInstruction::RestoreState,
    }
}
