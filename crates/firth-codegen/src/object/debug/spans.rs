//! Ranges of code, for entries and for location lists.
//!
//! In machine code a range is two offsets from a label, which needs no relocation of its own. In assembly text no
//! offset is known, so there it is two labels.

use std::ops::Range;

use gimli::write::{self, Address, AttributeValue, Expression, Location, LocationList, RangeList, UnitEntryId};

use super::Describer;
use crate::compiled::Form;
use crate::object::unit::SymbolId;

/// The start of an instruction, or its second byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub offset: u32,
    pub is_within: bool,
}

impl From<u32> for Spot {
    fn from(offset: u32) -> Spot {
        Spot { offset, is_within: false }
    }
}

/// A range of addresses that lie in one section.
#[derive(Clone, Copy)]
pub enum Span {
    Offsets { base: SymbolId, begin: u32, end: u32 },
    Labels { begin: Address, end: Address },
}

fn beyond(label: SymbolId, bytes: u32) -> Address {
    Address::Symbol { symbol: label.index(), addend: bytes.into() }
}

impl Describer<'_> {
    /// Adds to `spans` the addresses of a range of a piece's code.
    pub(super) fn add_spans(&mut self, piece: usize, range: Range<Spot>, spans: &mut Vec<Span>) {
        let code = self.unit.pieces[piece].code.as_deref().expect("ranges lie in code");
        if code.form == Form::Bytes {
            let [begin, end] = [range.start, range.end].map(|spot| spot.offset + u32::from(spot.is_within));
            for Range { start: begin, end } in code.stretches(begin..end) {
                let origin = code.cold.map(|cold| cold.start).filter(|&start| start <= begin).unwrap_or(0);
                let base = if origin == 0 { code.start } else { self.label(piece, origin) };
                spans.push(Span::Offsets { base, begin: begin - origin, end: end - origin });
            }
            return;
        }
        // An offset of text that starts a range may also end it, a byte further on in memory.
        for stretch in code.stretches(range.start.offset..range.end.offset + u32::from(range.end.is_within)) {
            let ends = [range.start.max(stretch.start.into()), range.end.min(stretch.end.into())];
            if ends[0] < ends[1] {
                let [begin, end] = ends.map(|spot| beyond(self.label(piece, spot.offset), spot.is_within.into()));
                spans.push(Span::Labels { begin, end });
            }
        }
    }

    pub(super) fn label(&mut self, piece: usize, offset: u32) -> SymbolId {
        *self.label_at.entry((piece, offset)).or_insert_with(|| {
            self.labels.push((piece, offset));
            SymbolId((self.unit.symbols.len() + self.labels.len() - 1) as u32)
        })
    }

    /// Says that `entry` covers these ranges, each of a piece.
    pub(super) fn set_ranges(&mut self, entry: UnitEntryId, ranges: impl IntoIterator<Item = (usize, Range<u32>)>) {
        let mut spans = Vec::new();
        ranges
            .into_iter()
            .for_each(|(piece, range)| self.add_spans(piece, range.start.into()..range.end.into(), &mut spans));
        // Before DWARF 5, whole addresses count from the unit's, and cannot follow a base address in their list.
        let version = self.unit.dwarf_version();
        let needs_list = version < 5 && entry == self.dwarf.unit.root();
        if needs_list {
            spans.sort_by_key(|span| matches!(span, Span::Offsets { .. }));
            self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
        }
        let (low, high) = match spans[..] {
            [] => return,
            [Span::Offsets { base, begin, end }] if !needs_list && version < 4 => {
                (beyond(base, begin), AttributeValue::Address(beyond(base, end)))
            }
            [Span::Offsets { base, begin, end }] if !needs_list => {
                (beyond(base, begin), AttributeValue::Udata((end - begin).into()))
            }
            [Span::Labels { begin, end }] if !needs_list => (begin, AttributeValue::Address(end)),
            _ => {
                let list = self.dwarf.unit.ranges.add(range_list(&spans));
                return self.set(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
            }
        };
        self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(low));
        self.set(entry, gimli::DW_AT_high_pc, high);
    }

    /// Says where the variable `entry` is in each span.
    pub(super) fn set_locations(&mut self, entry: UnitEntryId, places: Vec<(Span, Expression)>) {
        let (mut list, mut current) = (Vec::with_capacity(places.len() + 1), None);
        for (span, data) in places {
            list.extend(new_base(span, &mut current).map(|address| Location::BaseAddress { address }));
            list.push(match span {
                Span::Offsets { begin, end, .. } => Location::OffsetPair { begin: begin.into(), end: end.into(), data },
                Span::Labels { begin, end } => Location::StartEnd { begin, end, data },
            });
        }
        if !list.is_empty() {
            let list = self.dwarf.unit.locations.add(LocationList(list));
            self.set(entry, gimli::DW_AT_location, AttributeValue::LocationListRef(list));
        }
    }
}

/// The base address that a list must name before `span`, unless that is its `current` one.
fn new_base(span: Span, current: &mut Option<SymbolId>) -> Option<Address> {
    let Span::Offsets { base, .. } = span else { return None };
    (current.replace(base) != Some(base)).then(|| beyond(base, 0))
}

fn range_list(spans: &[Span]) -> RangeList {
    let (mut list, mut current) = (Vec::with_capacity(spans.len() + 1), None);
    for &span in spans {
        list.extend(new_base(span, &mut current).map(|address| write::Range::BaseAddress { address }));
        list.push(match span {
            Span::Offsets { begin, end, .. } => write::Range::OffsetPair { begin: begin.into(), end: end.into() },
            Span::Labels { begin, end } => write::Range::StartEnd { begin, end },
        });
    }
    RangeList(list)
}
