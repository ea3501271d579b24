//! The attributes that make one type of another.

use firth::ir::Convention;

use super::{Checker, Parsed, fail};
use crate::features::bare;
use crate::name::Name;
use crate::source::Location;
use crate::tree::{Attributes, Flags};
use crate::types::{FloatKind, IntegerKind, Type, TypeKind};

const CONVENTIONS: [(Flags, Convention); 3] = [
    (Flags::PRESERVE_ALL, Convention::PreserveAll),
    (Flags::PRESERVE_MOST, Convention::PreserveMost),
    (Flags::PRESERVE_NONE, Convention::PreserveNone),
];

impl Checker<'_, '_> {
    /// Applies, and takes out of `attributes`, those that make another type of `ty`: `mode` and `vector_size`.
    #[inline]
    pub fn reshape(&mut self, mut ty: Type, attributes: &mut Attributes, location: Location) -> Parsed<Type> {
        if let Some(mode) = attributes.mode.take() {
            ty = self.with_mode(ty, mode, location)?.with(ty.qualifiers());
        }
        if let Some(size) = attributes.vector_size.take() {
            ty = self.with_vector_size(ty, size, location)?;
        }
        Ok(ty)
    }

    pub fn with_mode(&mut self, ty: Type, mode: Name, location: Location) -> Parsed<Type> {
        let name = bare(self.text(mode)).to_owned();
        let vector = name.strip_prefix('V').and_then(|rest| rest.split_at_checked(rest.len().checked_sub(2)?));
        let signed = self.types().is_signed(self.types().component(ty));
        let integer = |size| IntegerKind::of_size(size, signed).map(IntegerKind::ty);
        let scalar_mode = vector.map_or(name.as_str(), |(_, lane)| lane);
        let scalar = match scalar_mode {
            "DI" | "word" | "pointer" if self.types().is_pointer(ty) => return Ok(ty),
            "QI" | "byte" => integer(1),
            "HI" => integer(2),
            "SI" => integer(4),
            "DI" | "word" | "pointer" | "unwind_word" | "libgcc_cmp_return" | "libgcc_shift_count" => integer(8),
            "TI" => integer(16),
            "SF" | "SC" => Some(Type::FLOAT),
            "DF" | "DC" => Some(Type::DOUBLE),
            "XF" | "XC" => Some(FloatKind::LongDouble.ty()),
            "TF" | "TC" => Some(FloatKind::Float128.ty()),
            _ => None,
        };
        let types = self.types();
        let suits =
            |scalar: &Type| types.is_arithmetic(ty) && types.is_float(types.component(ty)) == types.is_float(*scalar);
        let Some(scalar) = scalar.filter(suits) else {
            fail!(self, location, "the mode '{name}' is not supported for {}", self.describe(ty));
        };
        match vector.map(|(lanes, _)| lanes.parse::<u8>()) {
            Some(lanes) => {
                let size = u32::from(lanes.unwrap_or(0)) * self.types().size_of(scalar) as u32;
                self.with_vector_size(scalar, size, location)
            }
            None if scalar_mode.ends_with('C') => Ok(self.unit.types.complex_of(scalar)),
            None => Ok(scalar),
        }
    }

    /// Applies `ms_abi`, `preserve_none` and their kin to the function that a type is, or leads to.
    pub fn with_convention(&mut self, ty: Type, attributes: &Attributes, location: Location) -> Parsed<Type> {
        let kind = match self.types().kind(ty) {
            TypeKind::Pointer(pointee) => TypeKind::Pointer(self.with_convention(pointee, attributes, location)?),
            TypeKind::Array(element, length) => {
                TypeKind::Array(self.with_convention(element, attributes, location)?, length)
            }
            TypeKind::Function(id) => {
                let mut signature = self.unit.types.signatures[id].clone();
                signature.microsoft |= attributes.has(Flags::MS_ABI) && self.types().target.has_instruction_sets;
                for (_, convention) in CONVENTIONS.into_iter().filter(|row| attributes.has(row.0)) {
                    if signature.microsoft || ![Convention::C, convention].contains(&signature.convention) {
                        fail!(self, location, "a function cannot have two calling conventions");
                    }
                    signature.convention = convention;
                }
                if signature.variadic && signature.convention == Convention::PreserveNone {
                    fail!(self, location, "a 'preserve_none' function cannot have '...'");
                }
                return Ok(self.unit.types.function(signature));
            }
            _ => return Ok(ty),
        };
        Ok(self.unit.types.intern(kind).with(ty.qualifiers()))
    }

    /// Makes a vector of the type at the bottom of `ty`'s derivations.
    fn with_vector_size(&mut self, ty: Type, size: u32, location: Location) -> Parsed<Type> {
        let kind = match self.types().kind(ty) {
            TypeKind::Pointer(pointee) => TypeKind::Pointer(self.with_vector_size(pointee, size, location)?),
            TypeKind::Array(element, length) => {
                TypeKind::Array(self.with_vector_size(element, size, location)?, length)
            }
            TypeKind::Function(id) => {
                let mut signature = self.types().signatures[id].clone();
                signature.result = self.with_vector_size(signature.result, size, location)?;
                return Ok(self.unit.types.function(signature));
            }
            _ => {
                let lane_size = self.types().size_of(ty).max(1) as u32;
                let is_number = self.types().is_real(ty) || self.types().is_bf16(ty);
                let valid_lane = is_number && !self.types().is_bool(ty) && !self.types().is_bit_int(ty);
                if !valid_lane || !size.is_multiple_of(lane_size) || !(size / lane_size).is_power_of_two() {
                    fail!(self, location, "cannot make a vector of {size} bytes from {}", self.describe(ty));
                }
                if self.types().is_half(ty) && self.types().target.has_instruction_sets {
                    fail!(self, location, "vectors of '_Float16' are not supported on this target");
                }
                let lane = self.types().integer(ty).map_or(ty.unqualified(), IntegerKind::ty);
                TypeKind::Vector(lane, size / lane_size)
            }
        };
        Ok(self.unit.types.intern(kind).with(ty.qualifiers()))
    }

    /// Applies the attributes that make a variant of a type, as those of a typedef or a type name do.
    pub fn with_type_attributes(&mut self, ty: Type, attributes: &Attributes) -> Type {
        if attributes.alignment.is_none() && !attributes.has(Flags::MAY_ALIAS.with(Flags::TRANSPARENT_UNION)) {
            return ty;
        }
        self.unit.types.vary(ty, |variant| {
            variant.alignment = attributes.alignment.or(variant.alignment);
            variant.may_alias |= attributes.has(Flags::MAY_ALIAS);
            variant.transparent_union |= attributes.has(Flags::TRANSPARENT_UNION);
        })
    }
}
