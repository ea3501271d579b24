//! The tables that a language's runtime reads: where code may trap, and where a frame keeps its references.
//!
//! Each is a section of rows in no particular order. Its name is an identifier, so the linker defines `__start_NAME`
//! and `__stop_NAME`. An address is the signed distance of 32 bits from its own field, and needs no relocation at run time.

use firth_ir::Handle;

use super::code::Labels;
use super::section::{Contents, Section};
use super::unit::{Body, Fixup, FixupKind, SymbolId, Unit};
use crate::compiled::{Constant, FramePlace, Label, RelocationKind, TrapSite};

pub const TRAPS: &str = "firth_traps";
pub const STACK_MAPS: &str = "firth_stack_maps";

/// A row of [`TRAPS`].
#[repr(C)]
pub struct TrapRow {
    pub instruction: i32,
    /// Leads to a C string, or is zero.
    pub file: i32,
    pub line: u32,
    pub column: u16,
    pub code: u8,
}

/// A row of [`STACK_MAPS`].
#[repr(C)]
pub struct StackMapRow {
    pub return_address: i32,
    /// The DWARF number of a register, or -1 for the stack pointer as it is once the call has returned.
    pub base: i32,
    pub offset: i32,
}

impl FramePlace {
    pub(super) fn to_bytes(self) -> [u8; 8] {
        let numbers = [self.base.map_or(-1, i32::from), self.offset].map(i32::to_le_bytes);
        std::array::from_fn(|index| numbers.as_flattened()[index])
    }
}

impl Body<'_> {
    fn push_distance(&mut self, target: Option<SymbolId>, addend: i64) {
        let (offset, kind) = (self.bytes.len() as u64, FixupKind::Relocation(RelocationKind::Relative));
        self.fixups.extend(target.map(|target| Fixup { offset, kind, target, addend }));
        self.push(&[0; 4]);
    }

    fn push(&mut self, bytes: &[u8]) {
        self.bytes.to_mut().extend_from_slice(bytes);
        self.size = self.bytes.len() as u64;
    }
}

impl<'a> Unit<'a> {
    pub(super) fn add_trap_rows(&mut self, traps: &[TrapSite], labels: &mut Labels) {
        let (mut rows, mut latest) = (Body::default(), None);
        for &TrapSite { place: (label, before), code, position } in traps {
            let file = position.is_known().then(|| position.file().index());
            if file.is_some() && latest.is_none_or(|(known, _)| Some(known) != file) {
                latest = file.and_then(|file| Some((file, self.file_name(file)?)));
            }
            rows.push_distance(Some(labels.symbol(self, label)), -i64::from(before));
            rows.push_distance(latest.filter(|_| file.is_some()).map(|(_, name)| name), 0);
            rows.push(&position.line().to_le_bytes());
            rows.push(&(position.column() as u16).to_le_bytes());
            rows.push(&[code.0, 0]);
        }
        self.add_rows(TRAPS, rows);
    }

    fn file_name(&mut self, file: usize) -> Option<SymbolId> {
        let bytes = [self.sources.files.get(file)?.as_bytes(), &[0]].concat();
        Some(self.constant(Constant { bytes, align: 1 }))
    }

    pub(super) fn add_stack_map_rows(&mut self, maps: &[(Label, FramePlace)], labels: &mut Labels) {
        let mut rows = Body::default();
        for &(label, slot) in maps {
            rows.push_distance(Some(labels.symbol(self, label)), 0);
            rows.push(&slot.to_bytes());
        }
        self.add_rows(STACK_MAPS, rows);
    }

    fn add_rows(&mut self, name: &str, rows: Body<'a>) {
        if rows.size > 0 {
            let section = self.section(Section::named(name.to_owned(), Contents::ReadOnly));
            self.add_data(section, 4, rows);
        }
    }

    pub(super) fn has_stack_maps(&self) -> bool {
        self.sections.iter().any(|section| section.name == STACK_MAPS)
    }
}
