//! Code that is ready to be loaded anywhere: three segments of bytes, and the fields that depend on addresses.
//!
//! It refers to nothing else, so it can be saved.

use std::ops::Range;

use firth_ir::binary::{Format, Renumbering, Stored, fingerprint};
use firth_ir::{LoadError, converted, record};

use crate::Error;
use crate::compiled::RelocationKind;
use crate::object::Platform;

/// Bytes that have one protection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Segment {
    #[default]
    Code,
    Constants,
    Variables,
}

impl Segment {
    pub const ALL: [Segment; 3] = [Segment::Code, Segment::Constants, Segment::Variables];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub segment: Segment,
    pub offset: usize,
}

impl Place {
    pub fn plus(self, bytes: usize) -> Place {
        Place { offset: self.offset + bytes, ..self }
    }

    /// Its address, given that of each segment.
    pub fn within(self, starts: [usize; 3]) -> usize {
        starts[self.segment as usize] + self.offset
    }
}

#[derive(Debug, Default)]
pub struct Contents {
    /// The rest is zero.
    pub bytes: Vec<u8>,
    pub size: usize,
    pub align: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    Own(Place),
    /// An index into [`Relocatable::imports`].
    Import(usize),
    /// What tells the unit's thread-local variables from those of others.
    ThreadLocals,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub place: Place,
    pub kind: RelocationKind,
    pub referent: Referent,
    pub addend: i64,
}

/// A symbol that the loader must find.
#[derive(Debug)]
pub struct Import {
    pub name: String,
    pub is_weak: bool,
    /// Whether the compiler made up the need for it, as for `memcpy`.
    pub is_implied: bool,
    /// A place that refers to it.
    pub(super) user: Place,
}

#[derive(Debug)]
pub struct Definition {
    pub name: String,
    pub place: Place,
    pub size: usize,
}

#[derive(Debug, Default)]
pub struct Relocatable {
    /// The processor, and then each extension that the code takes for granted.
    pub needs: Vec<String>,
    pub(super) segments: [Contents; 3],
    pub(super) fields: Vec<Field>,
    pub(super) imports: Vec<Import>,
    pub(super) definitions: Vec<Definition>,
    /// Each in the order in which to call them.
    pub(super) constructors: Vec<Referent>,
    pub(super) destructors: Vec<Referent>,
    /// In the code.
    pub(super) unwind_table: Range<usize>,
    /// Among the constants.
    pub(super) traps: Range<usize>,
    pub(super) stack_maps: Range<usize>,
    pub(super) thread_local: Range<usize>,
    pub(super) thread_local_align: usize,
    /// With their names, and with the addresses of [`Relocatable::starts`].
    pub(super) debug_sections: Vec<(String, Vec<u8>)>,
}

/// No processor has larger pages.
const LARGEST_PAGE: usize = 64 << 10;

const FORMAT: Format =
    Format::new(*b"FirthJIT", fingerprint(&[include_str!("relocatable.rs"), include_str!("../object/tables.rs")]));

impl Relocatable {
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.save(self)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Relocatable, LoadError> {
        FORMAT.load(bytes)
    }

    /// Where each segment starts, and where the last ends, if they follow one another from `start` on whole pages.
    pub(super) fn starts(&self, start: usize, page: usize) -> ([usize; 3], usize) {
        let mut end = start;
        let starts = self.segments.each_ref().map(|segment| {
            let start = end.next_multiple_of(segment.align.max(page));
            end = start + segment.size;
            start
        });
        (starts, end.next_multiple_of(page))
    }

    /// Where each segment starts in a shared library.
    pub(super) fn library_starts(&self) -> [usize; 3] {
        self.starts(LARGEST_PAGE, LARGEST_PAGE).0
    }

    /// The bytes of each segment, for the addresses in `starts`. `address_of` gives that of any other referent.
    pub(super) fn link(
        &self,
        platform: &Platform,
        starts: [usize; 3],
        address_of: impl Fn(Referent) -> usize,
    ) -> Result<[Vec<u8>; 3], Error> {
        let mut segments = self.segments.each_ref().map(|segment| segment.bytes.clone());
        for &Field { place, kind, referent, addend } in &self.fields {
            let address = if let Referent::Own(own) = referent { own.within(starts) } else { address_of(referent) };
            let address = address.wrapping_add_signed(addend as isize) as u64;
            let field = &mut segments[place.segment as usize][place.offset..];
            if kind == RelocationKind::Absolute64 {
                field[..8].copy_from_slice(&address.to_le_bytes());
                continue;
            }
            let word = u32::from_le_bytes(std::array::from_fn(|index| field[index]));
            let word = (platform.patch)(kind, word, place.within(starts) as u64, address);
            let word = word.ok_or_else(|| self.blame(place, "code in memory cannot reach what this refers to"))?;
            field[..4].copy_from_slice(&word.to_le_bytes());
        }
        Ok(segments)
    }

    /// An error that names the definition in which `place` lies.
    pub(super) fn blame(&self, place: Place, message: &str) -> Error {
        let holds = |it: &&Definition| {
            it.place.segment == place.segment && (it.place.offset..it.place.offset + it.size).contains(&place.offset)
        };
        let owner = self.definitions.iter().find(holds).map(|owner| format!("@{}: ", owner.name.escape_debug()));
        Error::new(owner.unwrap_or_default() + message)
    }
}

/// The kinds of field that are left once the global offset table has its place.
pub(super) const KINDS: [RelocationKind; 13] = {
    use RelocationKind::*;
    [
        Absolute64,
        Relative,
        Call,
        Jump,
        Page,
        PageSum,
        PageOffset(0),
        PageOffset(1),
        PageOffset(2),
        PageOffset(3),
        PageOffset(4),
        GotPage,
        GotPageOffset,
    ]
};

record! {
    Relocatable {
        needs, segments, fields, imports, definitions, constructors, destructors, unwind_table, traps, stack_maps,
        thread_local, thread_local_align, debug_sections
    }
    Contents { bytes, size, align }
    Place { segment, offset }
    Field { place, kind, referent, addend }
    Import { name, is_weak, is_implied, user }
    Definition { name, place, size }
}

converted! {
    Segment => u8: |&segment| segment as u8, |number| Segment::ALL.get(usize::from(number)).copied();
    RelocationKind => Option<usize>: |kind| KINDS.iter().position(|known| known == kind), |at| KINDS.get(at?).copied();
    Referent => (Option<Place>, Option<usize>):
        |&referent| match referent {
            Referent::Own(place) => (Some(place), None),
            Referent::Import(index) => (None, Some(index)),
            Referent::ThreadLocals => (None, None),
        },
        |(place, index)| Some(place.map(Referent::Own).or(index.map(Referent::Import)).unwrap_or(Referent::ThreadLocals));
}
