//! The types that tags name.

use super::{Checker, Meaning, Parsed, fail};
use crate::name::Name;
use crate::source::Location;
use crate::tree::{Attributes, Flags};
use crate::types::{EnumId, Enumeration, FloatFormat, IntegerKind, Record, RecordId, RecordKind, Type, TypeKind};

impl Checker<'_, '_> {
    pub fn new_tagged_type(&mut self, tag: Option<Name>, kind: Option<RecordKind>) -> Type {
        let types = &mut self.unit.types;
        let kind = match kind {
            Some(kind) => TypeKind::Record(types.records.push(Record::incomplete(kind, tag))),
            None => TypeKind::Enum(types.enums.push(Enumeration { tag, underlying: None, enumerators: Vec::new() })),
        };
        types.intern(kind)
    }

    pub fn reverse_storage_order(&mut self, id: RecordId, location: Location) -> Parsed<()> {
        let types = self.types();
        let has_no_order = |&ty: &Type| {
            let format = types.float(types.component(ty)).map(|kind| kind.format(types.long_double));
            format == Some(FloatFormat::Extended) || ty.is_atomic() && types.is_arithmetic(ty)
        };
        if let Some(ty) =
            types.records[id].fields.iter().map(|field| types.innermost_element(field.ty)).find(has_no_order)
        {
            fail!(self, location, "a big-endian member of the type {} is not supported", self.describe(ty));
        }
        (self.unit.types.records[id].is_reversed, self.unit.types.has_reversed_records) = (true, true);
        Ok(())
    }

    /// Chooses the integer type as GCC does: unsigned if it can be, and as small as it may be.
    pub fn complete_enum(&mut self, id: EnumId, ty: Type, attributes: &Attributes, location: Location) -> Parsed<()> {
        let least_size = match attributes.mode {
            Some(mode) => self.with_mode(Type::INT, mode, location).map(|ty| self.types().size_of(ty))?,
            None if attributes.has(Flags::PACKED) || self.options().short_enums => 1,
            None => 4,
        };
        let enumerators = &self.unit.types.enums[id].enumerators;
        let signed = enumerators.iter().any(|&(_, value)| value < 0);
        let sizes = [1, 2, 4, 8].into_iter().filter(|&size| size >= least_size);
        let mut kinds = sizes.filter_map(|size| IntegerKind::of_size(size, signed));
        let kind = kinds.find(|kind| enumerators.iter().all(|&(_, value)| kind.holds(value)));
        for &(name, value) in enumerators.iter().filter(|&&(_, value)| !IntegerKind::Int.holds(value)) {
            self.scopes.bind(name, Meaning::Enumerator(value as i64, ty));
        }
        self.unit.types.enums[id].underlying = Some(kind.unwrap_or(IntegerKind::Long));
        if attributes.mode.is_some() && self.types().size_of(ty) != least_size {
            fail!(self, location, "the mode does not suit the values of {}", self.describe(ty));
        }
        Ok(())
    }
}
