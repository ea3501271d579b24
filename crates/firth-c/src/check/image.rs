//! The contents of an object, built up as its initializer is read.
//!
//! Numbers become bytes at once. Addresses and values that are not constant stay expressions, in a map by position, so
//! that a later designator can override any part. A small automatic object keeps its numbers as expressions too:
//! typed stores are what the optimizer needs in order to split it into variables.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use firth_table::Handle;

use super::{Checker, Parsed, fail, warning};
use crate::constant::{Base, Constant, Number};
use crate::name::Name;
use crate::tree::{Definition, ExprId, ExprKind, Initializer, InitializerItem};
use crate::types::{ArrayLength, BitField, Field, FloatFormat, RecordId, Type, TypeKind, Types};

/// An automatic object with more numbers than this is copied from constant data.
const MAX_STORED_NUMBERS: usize = 24;

/// Nothing but zeros may lie further into an object than this.
const MAX_INITIALIZED_BYTES: u64 = 1 << 30;
const TOO_LARGE: &str = "the initializer is too large: only the first 2^30 bytes of an object can be given values";

/// The most parts to which range designators may give a value that is not a number, and the most unions that they enter.
const MAX_REPEATED_ITEMS: u64 = 1 << 22;
const TOO_MANY: &str = "the range designator reaches too many elements";

/// A part of the object that is being initialized.
#[derive(Clone, Copy)]
pub(crate) struct Subobject {
    pub ty: Type,
    pub offset: u64,
    pub bits: Option<BitField>,
    /// Whether the record that holds it, or its array, is big-endian.
    pub is_reversed: bool,
}

impl Subobject {
    pub fn whole(ty: Type) -> Subobject {
        Subobject { ty, offset: 0, bits: None, is_reversed: false }
    }

    /// The part of this record that `field` describes.
    pub fn member(self, field: &Field, types: &Types) -> Subobject {
        let is_reversed = types.record(self.ty).is_some_and(|record| record.is_reversed);
        Subobject { ty: field.ty, offset: self.offset.saturating_add(field.offset), bits: field.bits, is_reversed }
    }

    fn of_item(InitializerItem { ty, offset, bits, is_reversed, .. }: InitializerItem) -> Subobject {
        Subobject { ty, offset, bits, is_reversed }
    }

    /// The bits of one of its bytes that have these places in [`Subobject::bit_range`].
    fn mask(self, places: u8) -> u8 {
        if self.is_reversed { places.reverse_bits() } else { places }
    }

    pub fn bit_range(self, types: &Types) -> Range<u64> {
        let start = 8 * self.offset + self.bits.map_or(0, |bits| bits.shift.into());
        start..start.saturating_add(self.bits.map_or_else(|| 8 * types.size_of(self.ty), |bits| bits.width.into()))
    }
}

/// The stride and the count of each range among some designators.
type Ranges = [(u64, u64)];

fn element_count(ranges: &Ranges) -> u64 {
    ranges.iter().fold(1, |count, range| count.saturating_mul(range.1))
}

/// How far the element with this number lies from the first that the ranges reach.
fn displacement(ranges: &Ranges, element: u64) -> Result<u64, &'static str> {
    let digit = |(rest, shift): (u64, u64), &(stride, count): &(u64, u64)| {
        (rest / count, shift.saturating_add((rest % count).saturating_mul(stride)))
    };
    Some(ranges.iter().rev().fold((element, 0), digit).1)
        .filter(|&shift| shift < MAX_INITIALIZED_BYTES)
        .ok_or(TOO_LARGE)
}

pub(crate) struct Image {
    pub is_static: bool,
    /// Whether the object is `constexpr`, so that no conversion may change a value.
    pub is_exact: bool,
    /// The offset of the one array whose length the initializer may choose: the object, or its own last member.
    pub open_array: Option<u64>,
    bytes: Vec<u8>,
    /// By first bit, each with the bit after its last.
    items: BTreeMap<u64, (u64, InitializerItem)>,
    /// The bit after the last that has been given a value.
    end: u64,
    numbers: usize,
    stored_expressions: usize,
    shares_values: bool,
    /// The member that each union holds, by the union's offset and type, where it is not the first.
    members: BTreeMap<(u64, RecordId), u32>,
}

impl Image {
    pub fn new(is_static: bool) -> Image {
        let (bytes, items, members) = Default::default();
        Image {
            is_static,
            is_exact: false,
            open_array: None,
            bytes,
            items,
            end: 0,
            numbers: 0,
            stored_expressions: 0,
            shares_values: false,
            members,
        }
    }

    /// How many expressions it has ever been given to keep.
    pub fn stored_expressions(&self) -> usize {
        self.stored_expressions
    }

    pub fn finish(self, size: u64) -> Initializer {
        let items = self.items.into_values().map(|(_, item)| item).collect();
        Initializer {
            bytes: self.bytes,
            items,
            size: size.max(self.end.div_ceil(8)),
            shares_values: self.shares_values,
        }
    }

    /// Forgets any value that a subobject has been given.
    #[inline]
    pub fn clear(&mut self, object: Subobject, types: &Types) {
        self.claim(object.bit_range(types), object);
    }

    /// Makes these bits of `object` zero, and notes that they are initialized.
    #[inline]
    fn claim(&mut self, bits: Range<u64>, object: Subobject) {
        if bits.start < self.end && !bits.is_empty() {
            while let Some((&start, _)) =
                self.items.range(..bits.end).next_back().filter(|(_, (end, _))| *end > bits.start)
            {
                self.items.remove(&start);
            }
            let stored = 8 * self.bytes.len() as u64;
            for byte in bits.start.min(stored) / 8..bits.end.min(stored).div_ceil(8) {
                let (low, high) = (bits.start.saturating_sub(8 * byte), (bits.end - 8 * byte).min(8));
                self.bytes[byte as usize] &= !object.mask(((1u16 << high) - (1 << low)) as u8);
            }
        }
        self.end = self.end.max(bits.end);
    }

    /// Notes that a member of a union is given a value, which discards that of any other.
    pub fn select_member(&mut self, union: Subobject, index: u32, types: &Types) {
        let TypeKind::Record(id) = types.kind(union.ty) else { unreachable!("it is a union") };
        if self.members.get(&(union.offset, id)).copied().unwrap_or(0) != index {
            self.members.insert((union.offset, id), index);
            self.clear(union, types);
        }
    }

    /// Selects the same member in the further unions that the ranges reach.
    pub fn repeat_selection(
        &mut self,
        first: Subobject,
        index: u32,
        ranges: &Ranges,
        types: &Types,
    ) -> Result<(), &'static str> {
        if index == 0 && self.members.is_empty() {
            return Ok(());
        }
        for copy in 1..Some(element_count(ranges)).filter(|&count| count <= MAX_REPEATED_ITEMS).ok_or(TOO_MANY)? {
            self.select_member(Subobject { offset: first.offset + displacement(ranges, copy)?, ..first }, index, types);
        }
        Ok(())
    }

    /// The entries of `members` for the unions that start within some bytes.
    fn selections(&self, offset: u64, size: u64) -> Vec<((u64, RecordId), u32)> {
        let entries = self.members.range((offset, RecordId::new(0))..).map(|(&key, &index)| (key, index));
        entries.take_while(|((start, _), _)| start - offset < size).collect()
    }

    /// Sets bits in bytes that have been claimed.
    #[inline]
    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<(), &'static str> {
        let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else { return Ok(()) };
        if offset + last as u64 >= MAX_INITIALIZED_BYTES {
            return Err(TOO_LARGE);
        }
        let end = offset as usize + last + 1;
        if self.bytes.len() < end {
            self.bytes.resize(end, 0);
        }
        self.bytes[offset as usize..end].iter_mut().zip(bytes).for_each(|(old, new)| *old |= new);
        Ok(())
    }

    fn write_number(&mut self, object: Subobject, number: Number) -> Result<(), &'static str> {
        let size = match number {
            Number::Integer(_, kind) => kind.size(),
            Number::Float(value) if value.format == FloatFormat::Extended => 10,
            Number::Float(value) => value.format.size(),
        };
        let (mut bytes, mut size) = ([0; 17], size as usize);
        bytes[..16].copy_from_slice(&number.bits().to_le_bytes());
        if let Some(bits) = object.bits {
            let BitField { shift, width } = if object.is_reversed { bits.reversed() } else { bits };
            let value = number.bits() & u128::MAX >> (128 - width);
            bytes[1..].copy_from_slice(&(value >> (8 - shift)).to_le_bytes());
            (bytes[0], size) = ((value << shift) as u8, bits.bytes() as usize);
        }
        if object.is_reversed {
            bytes[..size].reverse();
        }
        self.write(object.offset, &bytes[..size])
    }

    fn insert(&mut self, item: InitializerItem, types: &Types) {
        let bits = Subobject::of_item(item).bit_range(types);
        self.items.insert(bits.start, (bits.end, item));
        self.stored_expressions += 1;
    }

    /// Gives the value of `first` to every subobject that the ranges reach.
    pub fn repeat(&mut self, first: Subobject, ranges: &Ranges, types: &Types) -> Result<(), &'static str> {
        let bits = first.bit_range(types);
        let items: Vec<_> = self.items.range(bits.clone()).map(|(_, &(_, item))| item).collect();
        let stored = |bit: u64| (bit as usize).min(self.bytes.len());
        let mut bytes = self.bytes[stored(first.offset)..stored(bits.end.div_ceil(8))].to_vec();
        for (bit, byte) in (8 * first.offset..).step_by(8).zip(&mut bytes).filter(|_| first.bits.is_some()) {
            *byte &= first
                .mask((0..8).filter(|index| bits.contains(&(bit + index))).fold(0, |mask, index| mask | 1 << index));
        }
        let (count, size) = (element_count(ranges), types.size_of(first.ty));
        let selections = self.selections(first.offset, size);
        let is_zero = items.is_empty() && bytes.iter().all(|&byte| byte == 0);
        if is_zero && self.end <= bits.end || bits.is_empty() {
            return Ok(());
        }
        if count > MAX_INITIALIZED_BYTES
            || count.saturating_mul(items.len().max(selections.len()) as u64) > MAX_REPEATED_ITEMS
        {
            return Err(TOO_MANY);
        }
        self.shares_values |= !items.is_empty();
        if items.is_empty() && self.members.is_empty() && first.bits.is_none() && ranges == [(size, count)] {
            let total = size.checked_mul(count).filter(|&total| total <= MAX_INITIALIZED_BYTES).ok_or(TOO_LARGE)?;
            self.claim(bits.start..bits.start + 8 * total, first);
            bytes.resize(size as usize, 0);
            return self.write(first.offset, &bytes.repeat(count as usize));
        }
        for copy in 1..count {
            let shift = displacement(ranges, copy)?;
            self.selections(first.offset + shift, size).iter().for_each(|(key, _)| _ = self.members.remove(key));
            self.members.extend(selections.iter().map(|&((start, id), index)| ((start + shift, id), index)));
            self.clear(Subobject { offset: first.offset + shift, ..first }, types);
            self.write(first.offset + shift, &bytes)?;
            items.iter().for_each(|item| self.insert(InitializerItem { offset: item.offset + shift, ..*item }, types));
        }
        Ok(())
    }
}

impl Checker<'_, '_> {
    /// Gives a subobject a value of its own type.
    pub fn store(&mut self, image: &mut Image, object: Subobject, value: ExprId) -> Parsed<()> {
        let types = self.types();
        let object = Subobject { is_reversed: object.is_reversed && types.is_arithmetic(object.ty), ..object };
        let Subobject { ty, offset, bits, is_reversed } = object;
        image.clear(object, types);
        let constant = match self.unit.literal(value) {
            Some(number) => Some(Constant::Real(number)),
            None if image.is_static => self.unit.evaluate_initializer(value),
            None => None,
        };
        let has_overflowed = self.unit.expressions[value].constancy == crate::tree::Constancy::Overflowed;
        let written = match constant {
            Some(Constant::Real(number)) if image.is_static || self.stores_as_bytes(image) => {
                image.write_number(object, number)
            }
            Some(Constant::Complex([real, imaginary])) => image
                .write_number(object, real)
                .and(image.write_number(Subobject { offset: offset + types.size_of(ty) / 2, ..object }, imaginary)),
            None if image.is_static => self.copy_constant_object(image, object, value),
            Some(Constant::Address(Base::Global(id), _)) if self.unit.globals[id].stands_for_automatic => {
                Err("the initializer is not constant: the compound literal is automatic")
            }
            Some(Constant::Address(..) | Constant::LabelDifference(..)) if bits.is_some() || is_reversed => {
                Err("the initializer is not constant")
            }
            _ if offset >= MAX_INITIALIZED_BYTES => Err(TOO_LARGE),
            _ => {
                image.insert(InitializerItem { offset, ty, bits, is_reversed, value }, types);
                Ok(())
            }
        };
        let is_copy = match self.unit.kind(value) {
            ExprKind::Global(id) if self.unit.globals[id].name == Name::EMPTY => {
                self.types().is_scalar(ty) || self.types().record(ty).is_some()
            }
            _ => constant.is_none() && self.types().record(ty).is_some(),
        };
        if image.is_static && is_copy && !image.is_exact && !self.unit.is_named_constant(value) {
            self.extension(value, "static initializers that copy an object");
        }
        if has_overflowed && image.is_static {
            self.extension(value, "constant expressions that overflow");
        }
        written.map_err(|message| self.error(value, message))
    }

    /// Whether a number in an automatic object goes into the bytes. The first that does takes the earlier ones along.
    fn stores_as_bytes(&self, image: &mut Image) -> bool {
        image.numbers += 1;
        if image.numbers == MAX_STORED_NUMBERS + 1 {
            for (start, (end, item)) in std::mem::take(&mut image.items) {
                let moved =
                    self.unit.literal(item.value).map(|earlier| image.write_number(Subobject::of_item(item), earlier));
                if moved != Some(Ok(())) {
                    image.items.insert(start, (end, item));
                }
            }
        }
        image.numbers > MAX_STORED_NUMBERS
    }

    /// In GNU C, a compound literal or a `const` object may give its value to a static aggregate.
    fn copy_constant_object(
        &self,
        image: &mut Image,
        object: Subobject,
        mut value: ExprId,
    ) -> Result<(), &'static str> {
        let (unit, size) = (&self.unit, self.types().size_of(object.ty));
        while let ExprKind::Convert(inner) = unit.kind(value)
            && !unit.types.is_scalar(unit.type_of(inner))
        {
            value = inner;
        }
        let source = match unit.evaluate_address(value) {
            Some(Constant::Address(Base::Global(id), start)) if !unit.types.is_scalar(object.ty) => {
                let global = &unit.globals[id];

                u64::try_from(start)
                    .ok()
                    .filter(|_| global.has_readable_value())
                    .map(|start| (&global.definition, start))
            }
            _ => None,
        };
        let Some((&Definition::Object(source), start)) = source else { return Err("the initializer is not constant") };
        let source = &unit.initializers[source];
        let bytes = source.bytes.get(start as usize..).unwrap_or(&[]);
        image.write(object.offset, &bytes[..bytes.len().min(size as usize)])?;
        let first = source.items.partition_point(|item| item.offset < start);
        for item in source.items[first..].iter().take_while(|item| item.offset < start + size) {
            image.insert(InitializerItem { offset: object.offset + item.offset - start, ..*item }, &unit.types);
        }
        Ok(())
    }

    /// Initializes an array from a string literal, and returns the literal's number of elements.
    pub fn store_string(&mut self, image: &mut Image, array: Subobject, literal: ExprId) -> Parsed<u64> {
        let (ExprKind::String(string), Some((element, length))) =
            (self.unit.kind(literal), self.types().array(array.ty))
        else {
            unreachable!("the caller has checked the string and the array");
        };
        let (types, own) = (self.types(), self.unit.type_of(literal));
        let is_character = types.size_of(element) == 1 && !types.is_bool(element);
        if element.is_atomic()
            || !is_character && !types.array(own).is_some_and(|(unit, _)| types.compatible_unqualified(unit, element))
        {
            fail!(
                self,
                literal,
                "a string of the type {} cannot initialize {}",
                self.describe(own),
                self.describe(array.ty)
            );
        }
        let (width, given) = (self.types().size_of(element), self.unit.strings[string].bytes.len() as u64);
        let size = if let ArrayLength::Fixed(length) = length { length * width } else { given };
        if self.unit.expressions[literal].parenthesized {
            self.extension(literal, "parentheses around a string that initializes an array");
        }
        if given - width > size {
            warning!(self, Constraint, literal, "the string is too long for {}", self.describe(array.ty));
        }
        image.claim(8 * array.offset..8 * (array.offset + size), array);
        let mut bytes = Cow::from(&self.unit.strings[string].bytes[..given.min(size) as usize]);
        if array.is_reversed {
            bytes.to_mut().chunks_mut(width as usize).for_each(<[u8]>::reverse);
        }
        if let Err(message) = image.write(array.offset, &bytes) {
            fail!(self, literal, "{message}");
        }
        Ok(given / width)
    }
}
