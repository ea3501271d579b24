//! How the values of each C type are held and told apart in the IR.

use firth::ir::{self};

use super::ModuleLowering;
use super::function::FunctionLowering;
use crate::tree::Global;
use crate::types::{Field, FloatFormat, FloatKind, Record, Type, TypeKind, Types};

/// The sizes of the IR's vectors.
pub(super) const VECTOR_BYTES: u64 = 16;
const WIDE_VECTOR_BYTES: u64 = 32;
pub(super) const EXTRA_WIDE_BYTES: u64 = 64;

/// What holds a vector of eight bytes. It takes the same registers, and is passed in the same way.
pub(super) const SHORT_VECTOR: ir::Type = ir::Type::F64;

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

impl ModuleLowering<'_> {
    /// The shape of a type in the function that is being lowered.
    pub(super) fn shape(&self, ty: Type) -> Shape {
        let types = &self.unit.types;
        match types.shape(ty) {
            Shape::Memory if self.has_extra_wide && types.is_vector(ty) && types.size_of(ty) == EXTRA_WIDE_BYTES => {
                types.vector_register(ty).map_or(Shape::Memory, Shape::Scalar)
            }
            shape => shape,
        }
    }

    /// The scalar as which a value is passed. The ABI takes any other for an aggregate.
    pub(super) fn passed_scalar(&self, ty: Type) -> Option<ir::Type> {
        let types = &self.unit.types;
        match self.shape(ty) {
            Shape::Scalar(ir::Type::I128) if types.is_bit_int(ty) && types.target.has_instruction_sets => None,
            Shape::Scalar(scalar) if !types.is_half(ty) => Some(scalar),
            _ => None,
        }
    }

    /// Whether a function has registers for vectors of 64 bytes.
    pub(super) fn holds_extra_wide(&self, function: &Global) -> bool {
        let own = function.attributes.target.map_or("", |target| self.context.names.text(target));
        self.context.options.instruction_set.with_all(own).vector_bytes() == EXTRA_WIDE_BYTES
    }
}

impl FunctionLowering<'_, '_> {
    pub(super) fn shape(&self, ty: Type) -> Shape {
        self.module.shape(ty)
    }
}

impl Types {
    /// The IR's vector in which one of type `ty` is computed. A short one takes its low half.
    pub(super) fn vector_register(&self, ty: Type) -> Option<ir::Type> {
        self.scalar(self.vector(ty)?.0).vector(8 * self.size_of(ty).clamp(VECTOR_BYTES, EXTRA_WIDE_BYTES) as u32)
    }

    /// The shape that a type has in any function without AVX-512.
    pub(super) fn shape(&self, ty: Type) -> Shape {
        match self.kind(ty) {
            TypeKind::Void => Shape::Void,
            TypeKind::Complex(part) => Shape::Complex(self.scalar(part)),
            TypeKind::Vector(lane, count) => match (self.size_of(ty), self.vector_register(ty)) {
                // On x86 GCC passes a vector of one double in memory.
                (8, _) if count == 1 && self.is_float(lane) && self.target.has_instruction_sets => Shape::Memory,
                (8, Some(_)) => Shape::Scalar(SHORT_VECTOR),
                (VECTOR_BYTES | WIDE_VECTOR_BYTES, Some(vector)) => Shape::Scalar(vector),
                _ => Shape::Memory,
            },
            TypeKind::Array(..) | TypeKind::Function(_) | TypeKind::Record(_) => Shape::Memory,
            _ => Shape::Scalar(self.scalar(ty)),
        }
    }

    /// The IR's type for a real or a pointer. A `_Float16` is held as its bits.
    pub(super) fn scalar(&self, ty: Type) -> ir::Type {
        match self.float(ty).map(|kind| kind.format(self.long_double)) {
            Some(FloatFormat::Half) => ir::Type::I16,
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
            TypeKind::Float(FloatKind::Bf16 | FloatKind::Fp16 | FloatKind::Float16) => BIT_FIELD_CLASS + 1,
            TypeKind::Float(kind) => 2 + kind.format(self.long_double) as u16,
            _ => self.integer(ty).map_or(0, |kind| 6 + kind.size().ilog2() as u16),
        }
    }

    /// The member of an [`ir::AliasTag`]: a hash of a structure's members up to this one. So two structures share the
    /// members of their common initial sequence, in whichever files they are declared, and no others.
    pub(super) fn alias_member(&self, record: &Record, index: usize) -> u32 {
        let mix = |hash: u32, word: u64| (hash.rotate_left(5) ^ word as u32).wrapping_mul(0x9e37_79b1);
        let members = || {
            let mut prefix = 1;
            let member = |field: &Field| {
                prefix = mix(mix(prefix, field.offset), self.alias_class(field.ty).into());
                mix(prefix, self.pointee_kind(field.ty)).max(1)
            };
            record.fields.iter().map(member).collect()
        };
        record.alias_members.get_or_init(members)[index]
    }

    /// Tells pointers to numbers from other pointers. A program that mixes up those within one kind still works.
    fn pointee_kind(&self, ty: Type) -> u64 {
        let TypeKind::Pointer(pointee) = self.kind(ty) else { return 0 };
        matches!(self.kind(pointee), TypeKind::Integer(_) | TypeKind::Enum(_) | TypeKind::Float(_)).into()
    }
}

/// The class of the bytes that hold bit-fields, to which no pointer can point.
pub(super) const BIT_FIELD_CLASS: u16 = 11;
