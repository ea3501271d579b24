//! Sizes, alignments and the layout of structures and unions, as the System V ABI and GCC have them.

use std::cell::OnceCell;

use super::members::MemberIndex;
use super::{ArrayLength, MAX_CLASSIFIED_SIZE, MAX_OBJECT_SIZE, RecordId, Type, TypeKind, Types, branching_depth};
use crate::name::Name;
use crate::tree::LocalId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordKind {
    Struct,
    Union,
}

/// The bits of a bit-field, counted from the first byte of its [`Field`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BitField {
    /// Below 8.
    pub shift: u8,
    pub width: u8,
}

impl BitField {
    /// Where the bits of a big-endian field lie once its bytes are reversed.
    pub fn reversed(self) -> BitField {
        BitField { shift: (8 * self.bytes() - u64::from(self.shift) - u64::from(self.width)) as u8, ..self }
    }

    /// How many bytes hold some of the bits.
    pub fn bytes(self) -> u64 {
        (u64::from(self.shift) + u64::from(self.width)).div_ceil(8)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    /// `None` for an anonymous structure or union, and for padding made of bits.
    pub name: Option<Name>,
    pub ty: Type,
    pub offset: u64,
    pub alignment: u32,
    /// Whether its declaration asks for an alignment.
    pub is_aligned: bool,
    pub bits: Option<BitField>,
    pub unavailable: bool,
}

impl Field {
    /// Whether this is a bit-field that lies just where an aligned integer could.
    pub fn fills_integer(&self) -> bool {
        self.bits.is_some_and(|bits| {
            bits.shift == 0
                && bits.width >= 8
                && bits.width.is_power_of_two()
                && self.offset.is_multiple_of(bits.bytes())
        })
    }

    /// Whether this is an unnamed bit-field, which holds no value.
    pub fn is_padding(&self) -> bool {
        self.name.is_none() && self.bits.is_some()
    }
}

/// A member as it is declared.
pub(crate) struct FieldDeclaration {
    pub name: Option<Name>,
    pub ty: Type,
    pub width: Option<u8>,
    pub alignment: Option<u32>,
    pub packed: bool,
    pub unavailable: bool,
}

impl FieldDeclaration {
    pub fn plain(name: Option<Name>, ty: Type) -> FieldDeclaration {
        FieldDeclaration { name, ty, width: None, alignment: None, packed: false, unavailable: false }
    }
}

/// What attributes and pragmas ask of a whole record.
#[derive(Clone, Copy, Default)]
pub(crate) struct Packing {
    pub packed: bool,
    pub alignment: Option<u32>,
    /// From `#pragma pack`.
    pub largest_member_alignment: Option<u32>,
    /// From `-fpack-struct=`, which unlike the pragma also limits the bit-fields of no width.
    pub largest_gap_alignment: Option<u32>,
    /// Whether bit-fields are laid out as Microsoft's compiler does.
    pub microsoft: bool,
}

impl Packing {
    fn cap(self, alignment: u32) -> u32 {
        alignment.min(self.largest_member_alignment.unwrap_or(u32::MAX))
    }
}

/// In Microsoft's layout, the object of a bit-field's type that the following bit-fields of that size may share.
#[derive(Clone, Copy)]
struct StorageUnit {
    bits: u128,
    end: u128,
}

fn align(bit: u128, bytes: u32) -> u128 {
    bit.next_multiple_of(8 * u128::from(bytes))
}

/// The layout of a record that has a member of variable size. Hidden variables hold it, which are set where the record
/// is defined.
pub(crate) struct VariableLayout {
    pub size: LocalId,
    /// For each field, the number of bytes that its own offset counts from, unless that is zero.
    pub bases: Vec<Option<LocalId>>,
}

pub(crate) struct Record {
    pub kind: RecordKind,
    pub tag: Option<Name>,
    pub complete: bool,
    pub fields: Vec<Field>,
    pub size: u64,
    pub alignment: u32,
    pub packing: Packing,
    /// If it is present, `size` is zero.
    pub variable: Option<Box<VariableLayout>>,
    /// Whether an attribute or `_Alignas` has a part in its alignment.
    pub is_aligned: bool,
    pub has_const_member: bool,
    /// Whether it has a flexible array member, or is a union with a member that has.
    pub is_flexible: bool,
    /// Whether its numbers, and those of its arrays, are big-endian. A bit-field's bits then count from the highest.
    pub is_reversed: bool,
    pub may_alias: bool,
    pub transparent: bool,
    pub(super) depth: u32,
    pub(super) index: OnceCell<MemberIndex>,
    /// For each member, what tells it from those of other structures, once an access has asked for that.
    pub alias_members: OnceCell<Vec<u32>>,
}

impl Record {
    pub fn incomplete(kind: RecordKind, tag: Option<Name>) -> Record {
        Record {
            kind,
            tag,
            complete: false,
            fields: Vec::new(),
            size: 0,
            alignment: 1,
            packing: Packing::default(),
            variable: None,
            is_aligned: false,
            has_const_member: false,
            is_flexible: false,
            is_reversed: false,
            may_alias: false,
            transparent: false,
            depth: 0,
            index: OnceCell::new(),
            alias_members: OnceCell::new(),
        }
    }

    /// The hidden variable that is added to a field's offset.
    pub fn base_of(&self, index: usize) -> Option<LocalId> {
        self.variable.as_ref()?.bases[index]
    }

    pub fn is_union(&self) -> bool {
        self.kind == RecordKind::Union
    }
}

impl Types {
    /// The size in bytes. It is 1 for `void` and functions, as in GNU C, and 0 for arrays of no fixed length.
    pub fn size_of(&self, ty: Type) -> u64 {
        match self.kind(ty) {
            TypeKind::Void | TypeKind::Function(_) => 1,
            TypeKind::NullPointer | TypeKind::Pointer(_) => 8,
            TypeKind::Integer(kind) | TypeKind::BitInt(kind, _) => kind.size(),
            TypeKind::Enum(id) => self.enums[id].underlying.map_or(4, |kind| kind.size()),
            TypeKind::Float(kind) => kind.format(self.long_double).size(),
            TypeKind::Complex(part) => 2 * self.size_of(part),
            TypeKind::Array(element, ArrayLength::Fixed(length)) => self.size_of(element).saturating_mul(length),
            TypeKind::Array(..) => 0,
            TypeKind::Vector(lane, count) => self.size_of(lane) * u64::from(count),
            TypeKind::Record(id) => self.records[id].size,
        }
    }

    pub fn alignment_of(&self, ty: Type) -> u32 {
        let alignment = self.variant(ty).alignment.unwrap_or_else(|| match self.kind(ty) {
            TypeKind::Complex(inner) => self.alignment_of(inner),
            TypeKind::Array(element, _) => self.alignment_of(element),
            TypeKind::Record(id) => self.records[id].alignment,
            TypeKind::Vector(..) => (self.size_of(ty) as u32).min(self.target.vector_alignment),
            TypeKind::BitInt(_, 65..) if self.target.has_instruction_sets => 8,
            _ => self.size_of(ty) as u32,
        });
        match ty.is_atomic().then(|| self.size_of(ty)) {
            Some(size @ (2 | 4 | 8 | 16)) if !self.is_array(ty) => alignment.max(size as u32),
            _ => alignment,
        }
    }

    /// Whether an attribute or `_Alignas` has a part in a type's alignment.
    pub fn is_aligned_by_user(&self, ty: Type) -> bool {
        self.variant(ty).alignment.is_some()
            || match self.kind(ty) {
                TypeKind::Array(element, _) => self.is_aligned_by_user(element),
                TypeKind::Record(id) => self.records[id].is_aligned,
                _ => false,
            }
    }

    pub fn ends_in_flexible_array(&self, ty: Type) -> bool {
        self.record(ty).is_some_and(|record| record.is_flexible)
    }

    /// Lays out the members of a record and completes it. Returns false if it is too large.
    pub fn complete_record(&mut self, id: RecordId, members: &[FieldDeclaration], packing: Packing) -> bool {
        let is_union = self.records[id].is_union();
        let mut fields = Vec::with_capacity(members.len());
        let mut record_alignment = packing.alignment.unwrap_or(1);
        let (mut end, mut unit) = (0u128, None);
        for member in members {
            let (start, alignment) = match (packing.microsoft, is_union) {
                (true, true) => self.place_microsoft_member(member, 0, &mut None, packing),
                (true, false) => self.place_microsoft_member(member, end, &mut unit, packing),
                (false, _) => self.place_member(member, if is_union { 0 } else { end }, packing),
            };
            end = end.max(start + member.width.map_or(8 * u128::from(self.size_of(member.ty)), u128::from));
            let bits = member.width.map(|width| BitField { shift: (start % 8) as u8, width });
            let FieldDeclaration { name, ty, unavailable, .. } = *member;
            let field = Field {
                name,
                ty,
                offset: (start / 8) as u64,
                alignment,
                is_aligned: member.alignment.is_some(),
                bits,
                unavailable,
            };
            if !field.is_padding() || packing.microsoft || self.target.padding_aligns {
                record_alignment = record_alignment.max(alignment);
            }
            fields.push(field);
        }
        let size = unit.map_or(end, |unit| unit.end).div_ceil(8).next_multiple_of(u128::from(record_alignment));
        let depths = fields.iter().map(|field| self.depth_by_value(field.ty));
        let is_walked = is_union && size <= MAX_CLASSIFIED_SIZE.into();
        let depth = if is_walked { branching_depth(depths) } else { depths.max().unwrap_or(0) + 1 };
        let has_const_member = fields.iter().any(|field| self.has_const_part(field.ty));
        let type_counts = |field: &Field| {
            field.bits.is_none()
                || !packing.microsoft
                    && (field.name.is_some()
                        || field.bits.is_some_and(|bits| bits.width == 0)
                        || !is_union && !packing.packed && !field.fills_integer())
        };
        let is_aligned =
            fields.iter().any(|field| field.is_aligned || type_counts(field) && self.is_aligned_by_user(field.ty));
        let is_flexible = fields
            .iter()
            .any(|field| self.is_open_array(field.ty) || is_union && self.ends_in_flexible_array(field.ty));
        let record = &mut self.records[id];
        record.is_flexible = is_flexible;
        (record.packing, record.is_aligned) = (packing, is_aligned || packing.alignment.is_some());
        (record.fields, record.alignment, record.size) = (fields, record_alignment, size as u64);
        (record.complete, record.depth, record.has_const_member) = (true, depth, has_const_member);
        size <= u128::from(MAX_OBJECT_SIZE)
    }

    /// The first bit and the alignment of a member that may start at bit `free`.
    fn place_member(&self, member: &FieldDeclaration, free: u128, packing: Packing) -> (u128, u32) {
        let cap = |alignment| packing.cap(alignment);
        let natural = self.alignment_of(member.ty);
        let packed = packing.packed || member.packed;
        let alignment = cap(member.alignment.unwrap_or(1).max(if packed { 1 } else { natural }));
        match member.width {
            None => (align(free, alignment), alignment),
            Some(0) => {
                let wanted = natural.max(member.alignment.unwrap_or(1));
                let wanted = wanted.min(packing.largest_gap_alignment.unwrap_or(u32::MAX));
                (align(free, wanted), if self.target.padding_aligns { wanted } else { 1 })
            }
            // One that fills an aligned integer is laid out as that integer, whatever the alignment of its type is.
            Some(width @ (8 | 16 | 32 | 64 | 128)) if free.is_multiple_of(width.into()) && !packed => {
                let own = cap(member.alignment.unwrap_or(1).max(u32::from(width) / 8));
                (align(free, own), alignment.max(own))
            }
            Some(width) => {
                let start = member.alignment.map_or(free, |wanted| align(free, cap(wanted)));
                // A bit-field may not touch more aligned units of its type than an object of that type does.
                let unit = 8 * u128::from(natural);
                let units = (start % unit + u128::from(width)).div_ceil(unit);
                let straddles = units > 8 * u128::from(self.size_of(member.ty)) / unit;
                match packing.largest_member_alignment {
                    Some(_) => (start, alignment.max(cap(natural))),
                    None if straddles && !packed => (align(start, natural), alignment),
                    None => (start, alignment),
                }
            }
        }
    }

    /// As [`Types::place_member`]. Only neighbours whose types have one size share a unit, and a unit is never cut short.
    fn place_microsoft_member(
        &self,
        member: &FieldDeclaration,
        free: u128,
        open: &mut Option<StorageUnit>,
        packing: Packing,
    ) -> (u128, u32) {
        let natural = if packing.packed || member.packed { 1 } else { self.alignment_of(member.ty) };
        let alignment = packing.cap(natural.max(member.alignment.unwrap_or(1)));
        let bits = 8 * u128::from(self.size_of(member.ty));
        let whole = member
            .width
            .filter(|&width| width >= 8 && width.is_power_of_two() && free.is_multiple_of(width.into()) && natural > 1);
        let alignment = alignment.max(packing.cap(whole.map_or(1, |width| u32::from(width) / 8)));
        match (member.width, *open) {
            (Some(0), None) => (free, 1),
            (Some(width @ 1..), Some(unit)) if unit.bits == bits && free + u128::from(width) <= unit.end => {
                (free, alignment)
            }
            (width, unit) => {
                let goes_on = width.is_some() && unit.is_some_and(|unit| unit.bits == bits);
                let start = align(
                    unit.map_or(free, |unit| unit.end),
                    if goes_on { packing.cap(member.alignment.unwrap_or(1)) } else { alignment },
                );
                *open = width.filter(|&width| width > 0).map(|_| StorageUnit { bits, end: start + bits });
                (start, alignment)
            }
        }
    }

    /// How deeply records and arrays nest inside an object of this type.
    fn depth_by_value(&self, ty: Type) -> u32 {
        if self.is_pointer(ty) { 0 } else { self.depth(ty) }
    }

    /// Whether an object of this type cannot be assigned because some part of it is `const`.
    pub fn has_const_part(&self, ty: Type) -> bool {
        ty.is_const()
            || match self.kind(ty) {
                TypeKind::Array(element, _) => self.has_const_part(element),
                TypeKind::Record(id) => self.records[id].has_const_member,
                _ => false,
            }
    }
}
