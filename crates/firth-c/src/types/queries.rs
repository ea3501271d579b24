//! What sort of type a type is, and what it is made of.

use super::{ArrayLength, FloatKind, IntegerKind, Qualifiers, Record, Signature, Type, TypeKind, Types};

impl Types {
    /// The integer type that represents `ty`, if it is an integer or an enumeration.
    pub fn integer(&self, ty: Type) -> Option<IntegerKind> {
        match self.kind(ty) {
            TypeKind::Integer(kind) | TypeKind::BitInt(kind, _) => Some(kind),
            TypeKind::Enum(id) => Some(self.enums[id].underlying.unwrap_or(IntegerKind::UnsignedInt)),
            _ => None,
        }
    }

    pub fn float(&self, ty: Type) -> Option<FloatKind> {
        if let TypeKind::Float(kind) = self.kind(ty) { Some(kind) } else { None }
    }

    pub fn pointee(&self, ty: Type) -> Option<Type> {
        if let TypeKind::Pointer(pointee) = self.kind(ty) { Some(pointee) } else { None }
    }

    pub fn array(&self, ty: Type) -> Option<(Type, ArrayLength)> {
        if let TypeKind::Array(element, length) = self.kind(ty) { Some((element, length)) } else { None }
    }

    /// The elements of an array's innermost dimension; any other type itself.
    pub fn innermost_element(&self, ty: Type) -> Type {
        std::iter::successors(Some(ty), |&ty| Some(self.array(ty)?.0)).last().unwrap_or(ty)
    }

    pub fn vector(&self, ty: Type) -> Option<(Type, u32)> {
        if let TypeKind::Vector(lane, count) = self.kind(ty) { Some((lane, count)) } else { None }
    }

    pub fn record(&self, ty: Type) -> Option<&Record> {
        if let TypeKind::Record(id) = self.kind(ty) { Some(&self.records[id]) } else { None }
    }

    pub fn signature(&self, ty: Type) -> Option<&Signature> {
        if let TypeKind::Function(id) = self.kind(ty) { Some(&self.signatures[id]) } else { None }
    }

    /// The type of the parts of a complex type or the lanes of a vector; any other type itself.
    pub fn component(&self, ty: Type) -> Type {
        match self.kind(ty) {
            TypeKind::Complex(component) | TypeKind::Vector(component, _) => component,
            _ => ty.unqualified(),
        }
    }

    pub fn is_void(&self, ty: Type) -> bool {
        self.kind(ty) == TypeKind::Void
    }

    pub fn is_bool(&self, ty: Type) -> bool {
        self.integer(ty) == Some(IntegerKind::Bool)
    }

    pub fn is_integer(&self, ty: Type) -> bool {
        self.integer(ty).is_some()
    }

    pub fn is_signed(&self, ty: Type) -> bool {
        self.integer(ty).is_some_and(IntegerKind::is_signed)
    }

    pub fn is_float(&self, ty: Type) -> bool {
        self.float(ty).is_some_and(|kind| kind != FloatKind::Bf16)
    }

    pub fn is_bf16(&self, ty: Type) -> bool {
        self.float(ty) == Some(FloatKind::Bf16)
    }

    /// Whether `ty` is a float of 16 bits or its complex type.
    pub fn is_half(&self, ty: Type) -> bool {
        matches!(self.float(self.component(ty)), Some(FloatKind::Bf16 | FloatKind::Fp16 | FloatKind::Float16))
            && !self.is_vector(ty)
    }

    pub fn is_complex(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Complex(_))
    }

    pub fn is_real(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Float(kind) => kind != FloatKind::Bf16,
            kind => matches!(kind, TypeKind::Integer(_) | TypeKind::BitInt(..) | TypeKind::Enum(_)),
        }
    }

    pub fn is_arithmetic(&self, ty: Type) -> bool {
        self.is_real(ty) || self.is_complex(ty)
    }

    /// Whether `ty` is a pointer or `nullptr_t`.
    pub fn is_pointer(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Pointer(_) | TypeKind::NullPointer)
    }

    pub fn is_scalar(&self, ty: Type) -> bool {
        self.is_arithmetic(ty) || self.is_pointer(ty)
    }

    pub fn is_array(&self, ty: Type) -> bool {
        self.array(ty).is_some()
    }

    /// Whether `ty` is an array of unknown length.
    pub fn is_open_array(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Array(_, ArrayLength::Unknown))
    }

    pub fn is_vector(&self, ty: Type) -> bool {
        self.vector(ty).is_some()
    }

    pub fn is_function(&self, ty: Type) -> bool {
        self.signature(ty).is_some()
    }

    /// Whether the size of `ty` is known only at run time.
    pub fn has_variable_size(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Array(_, ArrayLength::Variable(_)) => true,
            TypeKind::Array(element, _) => self.is_variably_modified(ty) && self.has_variable_size(element),
            TypeKind::Record(id) => self.records[id].variable.is_some(),
            _ => false,
        }
    }

    /// Whether it is not variably modified, and no part of it is `volatile`, `restrict` or `_Atomic`.
    pub fn suits_constexpr(&self, ty: Type) -> bool {
        let (mut pending, mut seen) = (vec![ty], rustc_hash::FxHashSet::default());
        while let Some(part) = pending.pop() {
            if part.qualifiers().without(Qualifiers::CONST) != Qualifiers::NONE || self.is_variably_modified(part) {
                return false;
            }
            if seen.insert(part) {
                pending.extend(self.array(part).map(|array| array.0));
                pending.extend(self.record(part).into_iter().flat_map(|record| &record.fields).map(|field| field.ty));
            }
        }
        true
    }

    pub fn is_complete(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Void | TypeKind::Function(_) | TypeKind::Array(_, ArrayLength::Unknown) => false,
            TypeKind::Record(id) => self.records[id].complete,
            TypeKind::Enum(id) => self.enums[id].underlying.is_some(),
            _ => true,
        }
    }
}
