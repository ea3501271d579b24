//! How much of an object lies beyond a pointer, where the expression itself shows it.

use crate::tree::{BinaryOp, ExprId, ExprKind, LocalId, Unit};
use crate::types::ArrayLength;

impl Unit {
    /// The bytes from `pointer` to the end of its variable or, with `innermost`, of the member that it points into.
    /// `known` gives the same for pointer variables.
    pub fn bytes_left_in_object(
        &self,
        mut pointer: ExprId,
        innermost: bool,
        known: impl Fn(LocalId) -> Option<u64>,
    ) -> Option<u64> {
        let mut offset = 0i128;
        let size = loop {
            let stride = || Some(i128::from(self.types.size_of(self.types.pointee(self.type_of(pointer))?)));
            match self.kind(pointer) {
                ExprKind::Convert(inner) if self.types.is_pointer(self.type_of(inner)) => pointer = inner,
                ExprKind::Binary(op @ (BinaryOp::PointerAdd | BinaryOp::PointerSubtract), base, count) => {
                    let bytes = self.integer_literal(count)? * stride()?;
                    offset = offset.checked_add(if op == BinaryOp::PointerAdd { bytes } else { -bytes })?;
                    pointer = base;
                }
                ExprKind::Local(local) if offset >= 0 => break known(local)?,
                ExprKind::AddressOf(mut object) => {
                    while let ExprKind::Member(base, index) = self.kind(object) {
                        if innermost && offset >= 0 && !self.may_extend(base, index) {
                            return Some(remaining(self.types.size_of(self.type_of(object)), offset));
                        }
                        if self.field_base(base, index).is_some() {
                            return None;
                        }
                        offset += i128::from(self.field(base, index).offset);
                        object = base;
                    }
                    match self.kind(object) {
                        ExprKind::Dereference(inner) => pointer = inner,
                        _ => break self.size_of_variable(object)?,
                    }
                }
                _ => return None,
            }
        };
        Some(remaining(size, offset))
    }

    /// As [`Unit::bytes_left_in_object`], or else, for any element of an array that is a member, the size of that array.
    pub fn most_bytes_left(
        &self,
        mut pointer: ExprId,
        innermost: bool,
        known: impl Fn(LocalId) -> Option<u64>,
    ) -> Option<u64> {
        let exact = self.bytes_left_in_object(pointer, innermost, known);
        while exact.is_none() && innermost {
            pointer = match self.kind(pointer) {
                ExprKind::Convert(inner) if self.types.is_pointer(self.type_of(inner)) => inner,
                ExprKind::Binary(BinaryOp::PointerAdd, base, _) => base,
                ExprKind::AddressOf(object) => match self.kind(object) {
                    ExprKind::Dereference(inner) => inner,
                    ExprKind::Member(base, index) if self.types.is_array(self.type_of(object)) => {
                        return (!self.may_extend(base, index)).then(|| self.types.size_of(self.type_of(object)));
                    }
                    _ => break,
                },
                _ => break,
            };
        }
        exact
    }

    /// Whether a member may reach beyond its type: it is empty or ends in an empty one, or it is an array at the very
    /// end of what a pointer leads to, which old code uses as a flexible array.
    pub fn may_extend(&self, base: ExprId, index: u32) -> bool {
        let ty = self.field(base, index).ty;
        let mut tails = std::iter::successors(Some(ty), |&ty| Some(self.types.record(ty)?.fields.last()?.ty));
        tails.any(|ty| self.types.size_of(ty) == 0)
            || self.types.is_array(ty) && self.is_last(base, index) && self.has_open_end(base)
    }

    fn is_last(&self, base: ExprId, index: u32) -> bool {
        let record = self.types.record(self.type_of(base));
        record.is_some_and(|record| record.is_union() || record.fields.len() == index as usize + 1)
    }

    /// Whether no declaration says what follows `object`.
    fn has_open_end(&self, mut object: ExprId) -> bool {
        while let ExprKind::Member(base, index) = self.kind(object) {
            if !self.is_last(base, index) {
                return false;
            }
            object = base;
        }
        match self.kind(object) {
            ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::CompoundLiteral(..) => false,
            ExprKind::Dereference(pointer) => !self.leads_to_element(pointer),
            _ => true,
        }
    }

    /// Whether a pointer is to an element of an array, which the next element follows.
    fn leads_to_element(&self, pointer: ExprId) -> bool {
        let pointee = self.types.pointee(self.type_of(pointer));
        let inner = |&pointer: &ExprId| match self.kind(pointer) {
            ExprKind::Binary(BinaryOp::PointerAdd, inner, _) | ExprKind::Convert(inner) => Some(inner),
            _ => None,
        };
        let start = std::iter::successors(Some(pointer), inner).last().unwrap_or(pointer);
        let ExprKind::AddressOf(array) = self.kind(start) else { return false };
        // An array of one element, or of none, is old code's way to say that the element may grow.
        matches!(self.types.array(self.type_of(array)), Some((element, ArrayLength::Fixed(2..)))
            if pointee.is_some_and(|pointee| pointee.unqualified() == element.unqualified()))
    }

    fn size_of_variable(&self, object: ExprId) -> Option<u64> {
        let ty = self.type_of(object);
        let ends_open = self
            .types
            .record(ty)
            .and_then(|record| record.fields.last())
            .is_some_and(|field| self.types.size_of(field.ty) == 0);
        let is_whole = match self.kind(object) {
            ExprKind::Global(_) => !ends_open && !self.types.is_function(ty),
            kind => matches!(kind, ExprKind::Local(_) | ExprKind::String(_) | ExprKind::CompoundLiteral(..)),
        };
        (is_whole && self.types.is_complete(ty) && !self.types.has_variable_size(ty)).then(|| self.types.size_of(ty))
    }
}

fn remaining(size: u64, offset: i128) -> u64 {
    u64::try_from(offset).map_or(0, |offset| size.saturating_sub(offset))
}
