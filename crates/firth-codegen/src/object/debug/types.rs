//! The entries for types.

use firth_ir::debug::{Encoding, Length, Member, Qualifier, TypeData, TypeId};
use gimli::write::{AttributeValue, UnitEntryId};
use gimli::{DwAte, DwTag};

use super::Describer;

fn tag(ty: &TypeData) -> DwTag {
    match ty {
        TypeData::Scalar { .. } | TypeData::BigEndian { .. } => gimli::DW_TAG_base_type,
        TypeData::Pointer(_) => gimli::DW_TAG_pointer_type,
        TypeData::Qualified(Qualifier::Const, _) => gimli::DW_TAG_const_type,
        TypeData::Qualified(Qualifier::Volatile, _) => gimli::DW_TAG_volatile_type,
        TypeData::Qualified(Qualifier::Restrict, _) => gimli::DW_TAG_restrict_type,
        TypeData::Qualified(Qualifier::Atomic, _) => gimli::DW_TAG_atomic_type,
        TypeData::Typedef { .. } => gimli::DW_TAG_typedef,
        TypeData::Array { .. } | TypeData::Vector { .. } => gimli::DW_TAG_array_type,
        TypeData::Record { is_union: true, .. } => gimli::DW_TAG_union_type,
        TypeData::Record { .. } => gimli::DW_TAG_structure_type,
        TypeData::Enumeration { .. } => gimli::DW_TAG_enumeration_type,
        TypeData::Function { .. } => gimli::DW_TAG_subroutine_type,
        _ => gimli::DW_TAG_unspecified_type,
    }
}

fn encoding_number(encoding: Encoding) -> DwAte {
    match encoding {
        Encoding::Boolean => gimli::DW_ATE_boolean,
        Encoding::Signed => gimli::DW_ATE_signed,
        Encoding::SignedCharacter => gimli::DW_ATE_signed_char,
        Encoding::UnsignedCharacter => gimli::DW_ATE_unsigned_char,
        Encoding::Float => gimli::DW_ATE_float,
        Encoding::ComplexFloat => gimli::DW_ATE_complex_float,
        // DWARF has no number for it, and debuggers know the first one that vendors may use.
        Encoding::ComplexInteger => gimli::DW_ATE_lo_user,
        _ => gimli::DW_ATE_unsigned,
    }
}

impl Describer<'_> {
    /// All entries are made first, since types refer to each other in cycles.
    pub(super) fn describe_types(&mut self) {
        let root = self.dwarf.unit.root();
        self.types = self.info.types.values().iter().map(|ty| self.dwarf.unit.add(root, tag(ty))).collect();
        for (id, ty) in self.info.types.iter() {
            self.describe_type(self.types[id], ty);
        }
    }

    pub(super) fn set_type(&mut self, entry: UnitEntryId, ty: TypeId) {
        if let Some(&ty) = self.types.get(ty) {
            self.set(entry, gimli::DW_AT_type, AttributeValue::UnitRef(ty));
        }
    }

    fn describe_type(&mut self, entry: UnitEntryId, ty: &TypeData) {
        let (name, inner, size) = match *ty {
            TypeData::Scalar { ref name, size, .. } | TypeData::BigEndian { ref name, size, .. } => {
                (&name[..], TypeId::NONE, Some(size))
            }
            TypeData::Pointer(inner) => ("", inner, Some(self.dwarf.unit.address_size().into())),
            TypeData::Typedef { ref name, ty } => (&name[..], ty, None),
            TypeData::Record { ref name, size, .. } => (&name[..], TypeId::NONE, size),
            TypeData::Enumeration { ref name, underlying, size, .. } => (&name[..], underlying, Some(size)),
            TypeData::Qualified(_, inner)
            | TypeData::Array { element: inner, .. }
            | TypeData::Vector { element: inner, .. }
            | TypeData::Function { result: inner, .. } => ("", inner, None),
            _ => return,
        };
        self.set_text(entry, gimli::DW_AT_name, name);
        self.set_type(entry, inner);
        if let Some(size) = size {
            self.set_number(entry, gimli::DW_AT_byte_size, size);
        }
        self.describe_parts(entry, ty);
    }

    fn describe_parts(&mut self, entry: UnitEntryId, ty: &TypeData) {
        match *ty {
            TypeData::Scalar { encoding, .. } | TypeData::BigEndian { encoding, .. } => {
                self.set_number(entry, gimli::DW_AT_encoding, encoding_number(encoding).0.into());
                if matches!(ty, TypeData::BigEndian { .. }) {
                    self.set_number(entry, gimli::DW_AT_endianity, gimli::DW_END_big.0.into());
                }
            }
            TypeData::Array { length, .. } => self.describe_length(entry, length),
            TypeData::Vector { lanes, .. } => {
                self.set_flag(entry, gimli::DW_AT_GNU_vector, true);
                self.describe_length(entry, Length::Fixed(lanes));
            }
            TypeData::Record { size, ref members, .. } => {
                self.set_flag(entry, gimli::DW_AT_declaration, size.is_none());
                members.iter().for_each(|member| self.describe_member(entry, member));
            }
            TypeData::Enumeration { ref values, .. } => {
                for (name, value) in values {
                    let enumerator = self.dwarf.unit.add(entry, gimli::DW_TAG_enumerator);
                    self.set_text(enumerator, gimli::DW_AT_name, name);
                    let value =
                        i64::try_from(*value).map_or(AttributeValue::Udata(*value as u64), AttributeValue::Sdata);
                    self.set(enumerator, gimli::DW_AT_const_value, value);
                }
            }
            TypeData::Function { ref params, is_variadic, is_prototyped, .. } => {
                self.set_flag(entry, gimli::DW_AT_prototyped, is_prototyped);
                for &ty in params {
                    let parameter = self.dwarf.unit.add(entry, gimli::DW_TAG_formal_parameter);
                    self.set_type(parameter, ty);
                }
                if is_variadic {
                    self.dwarf.unit.add(entry, gimli::DW_TAG_unspecified_parameters);
                }
            }
            _ => {}
        }
    }

    fn describe_length(&mut self, array: UnitEntryId, length: Length) {
        let range = self.dwarf.unit.add(array, gimli::DW_TAG_subrange_type);
        match length {
            Length::Fixed(count) => self.set_number(range, gimli::DW_AT_count, count),
            Length::Variable(variable) => {
                if let Some(count) = self.contents_of_home(variable) {
                    self.set(range, gimli::DW_AT_count, AttributeValue::Exprloc(count));
                }
            }
            _ => {}
        }
    }

    fn describe_member(&mut self, record: UnitEntryId, member: &Member) {
        let entry = self.dwarf.unit.add(record, gimli::DW_TAG_member);
        self.set_text(entry, gimli::DW_AT_name, &member.name);
        self.set_type(entry, member.ty);
        match member.bit_width {
            Some(width) => {
                self.set_number(entry, gimli::DW_AT_bit_size, width.into());
                self.set_number(entry, gimli::DW_AT_data_bit_offset, member.bit_offset);
            }
            None => self.set_number(entry, gimli::DW_AT_data_member_location, member.bit_offset / 8),
        }
    }
}
