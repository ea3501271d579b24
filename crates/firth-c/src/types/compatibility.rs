//! Compatible and composite types (C17 6.2.7).

use rustc_hash::FxHashMap;

use super::{ArrayLength, Signature, Type, TypeKind, Types};
use crate::name::Name;

/// A definition is compared with this many of the latest that have its tag.
const MAX_COMPARED_DEFINITIONS: usize = 64;

impl Types {
    pub fn compatible(&self, left: Type, right: Type) -> bool {
        left.qualifiers() == right.qualifiers() && self.compatible_unqualified(left, right)
    }

    /// Whether a typedef may be repeated with these types: they are compatible, and neither says more than the other.
    pub fn are_same(&self, left: Type, right: Type) -> bool {
        self.compatible(left, right)
            && !self.is_variably_modified(left)
            && !self.is_variably_modified(right)
            && self.say_the_same(left, right)
    }

    /// Whether two compatible types have the same lengths, prototypes and enumerations throughout.
    fn say_the_same(&self, left: Type, right: Type) -> bool {
        match (self.kind(left), self.kind(right)) {
            (first, second) if first == second => true,
            (TypeKind::Pointer(first), TypeKind::Pointer(second)) => self.say_the_same(first, second),
            (TypeKind::Array(first, length), TypeKind::Array(second, other)) => {
                let is_variable = |length| matches!(length, ArrayLength::Variable(_));
                (length == other || is_variable(length) && is_variable(other)) && self.say_the_same(first, second)
            }
            (TypeKind::Function(first), TypeKind::Function(second)) => {
                let (first, second) = (&self.signatures[first], &self.signatures[second]);
                first.prototyped == second.prototyped
                    && self.say_the_same(first.result, second.result)
                    && first.parameters.iter().zip(&second.parameters).all(|(&a, &b)| self.say_the_same(a, b))
            }
            (TypeKind::Enum(_), _) | (_, TypeKind::Enum(_)) => false,
            _ => true,
        }
    }

    /// Whether pointers to these types may be mixed. Unlike the other qualifiers, `_Atomic` makes another type.
    pub fn compatible_pointees(&self, left: Type, right: Type) -> bool {
        left.is_atomic() == right.is_atomic() && self.compatible_unqualified(left, right)
    }

    /// Whether a pointer to this type mixes with a pointer to any object.
    pub fn is_plain_void(&self, ty: Type) -> bool {
        self.is_void(ty) && !ty.is_atomic()
    }

    /// Like [`Types::compatible`], but ignores the outermost qualifiers, which for an array are its element's.
    pub fn compatible_unqualified(&self, left: Type, right: Type) -> bool {
        if left.index() == right.index() {
            return true;
        }
        match (self.kind(left), self.kind(right)) {
            (first, second) if first == second => true,
            (first @ TypeKind::Record(_), second @ TypeKind::Record(_))
            | (first @ TypeKind::Enum(_), second @ TypeKind::Enum(_)) => self.original(first) == self.original(second),
            (TypeKind::Enum(id), TypeKind::Integer(kind)) | (TypeKind::Integer(kind), TypeKind::Enum(id)) => {
                self.enums[id].underlying == Some(kind)
            }
            (TypeKind::Pointer(first), TypeKind::Pointer(second))
            | (TypeKind::Complex(first), TypeKind::Complex(second)) => self.compatible(first, second),
            (TypeKind::Vector(first, lanes), TypeKind::Vector(second, other_lanes)) => {
                lanes == other_lanes && self.compatible(first, second)
            }
            (TypeKind::Array(first, length), TypeKind::Array(second, other_length)) => {
                !matches!((length, other_length), (ArrayLength::Fixed(a), ArrayLength::Fixed(b)) if a != b)
                    && self.compatible_unqualified(first, second)
            }
            (TypeKind::Function(first), TypeKind::Function(second)) => {
                self.compatible_signatures(&self.signatures[first], &self.signatures[second])
            }
            _ => false,
        }
    }

    fn compatible_signatures(&self, left: &Signature, right: &Signature) -> bool {
        if (left.microsoft, left.convention) != (right.microsoft, right.convention)
            || !self.compatible(left.result, right.result)
        {
            return false;
        }
        if left.prototyped && right.prototyped {
            return left.variadic == right.variadic
                && left.parameters.len() == right.parameters.len()
                && left.parameters.iter().zip(&right.parameters).all(|(&a, &b)| self.compatible_parameters(a, b));
        }
        let prototype = if left.prototyped { left } else { right };
        !prototype.variadic
            && prototype.parameters.iter().all(|&ty| self.compatible_unqualified(ty, self.promoted_argument(ty)))
    }

    /// In GNU C, a transparent union also agrees with the type of each of its members.
    fn compatible_parameters(&self, left: Type, right: Type) -> bool {
        let is_member = |union: Type, member: Type| {
            self.transparent_members(union).iter().any(|field| self.compatible_unqualified(field.ty, member))
        };
        self.compatible(left, right) || is_member(left, right) || is_member(right, left)
    }

    /// Whether two types are vectors that differ at most in the sign or the spelling of their lanes.
    pub fn are_like_vectors(&self, left: Type, right: Type) -> bool {
        let kind = |lane| (self.size_of(lane), self.is_float(lane), self.is_bf16(lane));
        let shape = |ty| self.vector(ty).map(|(lane, count)| (count, kind(lane)));
        shape(left).is_some_and(|first| Some(first) == shape(right))
    }

    fn original(&self, kind: TypeKind) -> TypeKind {
        self.originals.get(&kind).copied().unwrap_or(kind)
    }

    /// Makes a type that has just been defined compatible with an earlier one of the same tag and contents (C23 6.2.7).
    pub fn match_definition(&mut self, tag: Name, ty: Type) {
        let (kind, mut earlier) = (self.kind(ty), self.definitions.remove(&tag).unwrap_or_default());
        let is_repeated = earlier.iter().rev().take(MAX_COMPARED_DEFINITIONS).any(|&other| {
            // The members may point to the type itself, so they are compared as if it matched.
            self.originals.insert(kind, self.kind(other));
            self.same_contents(ty, other, Types::compatible)
        });
        if !is_repeated {
            self.originals.remove(&kind);
            earlier.push(ty);
        }
        self.definitions.insert(tag, earlier);
    }

    /// Whether two enumerations have the same constants, or two records the same members, of types that `agree`.
    pub fn same_contents(&self, left: Type, right: Type, agree: fn(&Types, Type, Type) -> bool) -> bool {
        match (self.kind(left), self.kind(right)) {
            (TypeKind::Enum(left), TypeKind::Enum(right)) => {
                let constants = |id| self.enums[id].enumerators.iter().copied().collect::<FxHashMap<_, _>>();
                self.enums[left].underlying == self.enums[right].underlying && constants(left) == constants(right)
            }
            (TypeKind::Record(left), TypeKind::Record(right)) => {
                let (left, right) = (&self.records[left], &self.records[right]);
                let [first, second] = [left, right].map(|record| {
                    let mut fields = Vec::from_iter(&record.fields);
                    if record.is_union() {
                        fields.sort_by_key(|field| field.name.map(Name::index));
                    }
                    fields
                });
                let is_untagged = |ty| self.record(ty).is_some_and(|record| record.tag.is_none());
                (left.kind, left.size, left.alignment, left.is_reversed, first.len())
                    == (right.kind, right.size, right.alignment, right.is_reversed, second.len())
                    && first.iter().zip(&second).all(|(a, b)| {
                        (a.name, a.offset, a.bits) == (b.name, b.offset, b.bits)
                            && (agree(self, a.ty, b.ty)
                                || is_untagged(a.ty) && is_untagged(b.ty) && self.same_contents(a.ty, b.ty, agree))
                    })
            }
            _ => false,
        }
    }

    /// The members of `ty` if it is a transparent union, and none otherwise.
    pub fn transparent_members(&self, ty: Type) -> &[super::Field] {
        match self.record(ty) {
            Some(record) if record.is_union() && (record.transparent || self.variant(ty).transparent_union) => {
                &record.fields
            }
            _ => &[],
        }
    }

    /// The type that holds all that two compatible types say. It has the qualifiers of `left`.
    pub fn composite(&mut self, left: Type, right: Type) -> Type {
        match (self.kind(left), self.kind(right)) {
            (first, second) if first == second => left,
            (TypeKind::Pointer(first), TypeKind::Pointer(second)) => {
                let pointee = self.composite(first, second);
                self.pointer_to(pointee).with(left.qualifiers())
            }
            (TypeKind::Array(first, length), TypeKind::Array(second, other_length)) => {
                let element = self.composite(first, second);
                let other_says_more = length == ArrayLength::Unknown || matches!(other_length, ArrayLength::Fixed(_));
                self.array_of(element, if other_says_more { other_length } else { length })
            }
            (TypeKind::Function(first), TypeKind::Function(second)) => {
                let (mut merged, other) = (self.signatures[first].clone(), self.signatures[second].clone());
                merged.result = self.composite(merged.result, other.result);
                if merged.prototyped {
                    for (parameter, &other) in merged.parameters.iter_mut().zip(&other.parameters) {
                        *parameter = self.composite(*parameter, other);
                    }
                } else {
                    merged = Signature { result: merged.result, ..other };
                }
                self.function(merged)
            }
            _ => left,
        }
    }
}
