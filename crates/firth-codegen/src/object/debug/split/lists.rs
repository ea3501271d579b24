//! The lists of ranges and of locations in a split unit.

use gimli::SectionId;
use gimli::write::{Address, Expression, Location, LocationList, Range, RangeList, Result, Writer};

use super::entries::Field;
use super::{ADDRESS_BYTES, Splitter};

/// An expression of a split unit names no address, so its bytes are final.
pub fn bytes(expression: &Expression) -> &[u8] {
    expression.as_raw().expect("it has no relocation")
}

fn beyond(base: Address, bytes: u64) -> Address {
    let Address::Symbol { symbol, addend } = base else { unreachable!("a list starts with its base") };
    Address::Symbol { symbol, addend: addend + bytes as i64 }
}

impl Splitter<'_> {
    pub(super) fn write_ranges(&mut self, list: &RangeList, in_skeleton: bool) -> Result<Field<'static>> {
        let out = &mut self.ranges[usize::from(self.version >= 5 && !in_skeleton)].writer;
        let offset = out.len();
        if self.version < 5 {
            for range in &list.0 {
                let pair = match *range {
                    Range::BaseAddress { address } => [Address::Constant(u64::MAX), address],
                    Range::OffsetPair { begin, end } => [begin, end].map(Address::Constant),
                    Range::StartEnd { begin, end } => [begin, end],
                    Range::StartLength { begin, length } => [begin, beyond(begin, length)],
                };
                pair.into_iter().try_for_each(|address| out.write_address(address, ADDRESS_BYTES))?;
            }
            out.write(&[0; 2 * ADDRESS_BYTES as usize])?;
        } else {
            for range in &list.0 {
                let mut index = |address| self.addresses.index(address);
                let (kind, first, second) = match *range {
                    Range::BaseAddress { address } => (gimli::DW_RLE_base_addressx, index(address), None),
                    Range::OffsetPair { begin, end } => (gimli::DW_RLE_offset_pair, begin, Some(end)),
                    Range::StartEnd { begin, end } => (gimli::DW_RLE_startx_endx, index(begin), Some(index(end))),
                    Range::StartLength { begin, length } => (gimli::DW_RLE_startx_length, index(begin), Some(length)),
                };
                [kind.0.into(), first].into_iter().chain(second).try_for_each(|number| out.write_uleb128(number))?;
            }
            out.write_u8(gimli::DW_RLE_end_of_list.0)?;
        }
        let section = if self.version < 5 { SectionId::DebugRanges } else { SectionId::DebugRngLists };
        Ok(if in_skeleton { Field::Linked(section, offset) } else { Field::Offset(offset) })
    }

    /// Each entry has a start and a length, which is the one kind that gdb 13 reads rightly from a split unit. GNU's
    /// entry for DWARF 4 has the same number, but lengths of fixed sizes.
    pub(super) fn write_locations(&mut self, list: &LocationList) -> Result<Field<'static>> {
        let (out, is_standard) = (&mut self.locations.writer, self.version >= 5);
        let (offset, mut base) = (out.len(), Address::Constant(0));
        for location in &list.0 {
            let (begin, end, expression) = match *location {
                Location::BaseAddress { address } => {
                    base = address;
                    continue;
                }
                Location::OffsetPair { begin, end, ref data } => (beyond(base, begin), beyond(base, end), data),
                Location::StartEnd { begin, end, ref data } => (begin, end, data),
                _ => unreachable!("no list has a location such as {location:?}"),
            };
            out.write_u8(gimli::DW_LLE_startx_length.0)?;
            out.write_uleb128(self.addresses.index(begin))?;
            out.write_length(begin, end, is_standard)?;
            let bytes = bytes(expression);
            if is_standard {
                out.write_uleb128(bytes.len() as u64)?
            } else {
                out.write_udata(bytes.len() as u64, 2)?
            }
            out.write(bytes)?;
        }
        out.write_u8(gimli::DW_LLE_end_of_list.0)?;
        Ok(Field::Offset(offset))
    }
}
