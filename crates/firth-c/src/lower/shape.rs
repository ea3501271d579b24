//! How the values of each C type are held and told apart in the IR.

use firth::ir::{self};

use crate::types::{FloatFormat, Type, TypeKind, Types};

/// The sizes of the IR's vectors.
pub(super) const VECTOR_BYTES: u64 = 16;
const WIDE_VECTOR_BYTES: u64 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Void,
    Scalar(ir::Type),
    /// Two scalars.
    Complex(ir::Type),
    /// A record, an array, or a vector of a size that the IR lacks.
    Memory,
}

pub(super) fn integer_of_size(bytes: u64) -> Option<ir::Type> {
    ir::Type::int(u32::try_from(bytes).ok()?.checked_mul(8)?)
}

impl Types {
    pub(super) fn shape(&self, ty: Type) -> Shape {
        match self.kind(ty) {
            TypeKind::Void => Shape::Void,
            TypeKind::Complex(part) => Shape::Complex(self.scalar(part)),
            TypeKind::Vector(lane, _) => {
                let size = Some(self.size_of(ty)).filter(|&size| matches!(size, VECTOR_BYTES | WIDE_VECTOR_BYTES));
                size.and_then(|size| self.scalar(lane).vector(8 * size as u32)).map_or(Shape::Memory, Shape::Scalar)
            }
            TypeKind::Array(..) | TypeKind::Function(_) | TypeKind::Record(_) => Shape::Memory,
            _ => Shape::Scalar(self.scalar(ty)),
        }
    }

    /// The IR's type for a real or a pointer.
    pub(super) fn scalar(&self, ty: Type) -> ir::Type {
        match self.float(ty).map(|kind| kind.format(self.long_double)) {
            Some(FloatFormat::Single) => ir::Type::F32,
            Some(FloatFormat::Double) => ir::Type::F64,
            Some(FloatFormat::Extended) => ir::Type::F80,
            Some(FloatFormat::Quad) => ir::Type::F128,
            None => self.integer(ty).and_then(|kind| ir::Type::int(kind.bits())).unwrap_or(ir::Type::POINTER),
        }
    }

    /// The class of an [`ir::AliasTag`]. Integers of one size share one, as do all pointers.
    pub(super) fn alias_class(&self, ty: Type) -> u16 {
        let ty = self.component(ty);
        match self.kind(ty) {
            TypeKind::Pointer(_) | TypeKind::NullPointer => 1,
            TypeKind::Float(kind) => 2 + kind.format(self.long_double) as u16,
            _ => self.integer(ty).map_or(0, |kind| 6 + kind.size().ilog2() as u16),
        }
    }
}

/// The class of the bytes that hold bit-fields, to which no pointer can point.
pub(super) const BIT_FIELD_CLASS: u16 = 11;
