//! Whether two expressions are sure to have the same value.

use super::{ExprId, ExprKind, Unit};

/// How deep the two are compared.
const MAX_DEPTH: u32 = 24;

impl Unit {
    /// Whether both compute the same from the same objects, and do nothing else.
    pub fn are_alike(&self, a: ExprId, b: ExprId) -> bool {
        self.are_alike_within(a, b, MAX_DEPTH)
    }

    fn are_alike_within(&self, a: ExprId, b: ExprId, depth: u32) -> bool {
        use ExprKind::*;
        let (first, second) = (&self.expressions[a], &self.expressions[b]);
        let alike = |a, b| self.are_alike_within(a, b, depth - 1);
        let is_steady = !first.has_effects && !first.ty.is_volatile() && !first.ty.is_atomic();
        (is_steady && first.ty == second.ty && depth > 0)
            && match (first.kind, second.kind) {
                (Integer(a), Integer(b)) => a == b,
                (Wide(a), Wide(b)) => self.wide_constants[a] == self.wide_constants[b],
                (Local(a), Local(b)) => a == b,
                (Global(a), Global(b)) => a == b,
                (Dereference(a), Dereference(b)) | (AddressOf(a), AddressOf(b)) | (Convert(a), Convert(b)) => {
                    alike(a, b)
                }
                (Member(a, field), Member(b, other)) => field == other && alike(a, b),
                (Unary(op, a), Unary(other, b)) => op == other && alike(a, b),
                (Binary(op, a, b), Binary(other, c, d)) => op == other && alike(a, c) && alike(b, d),
                (Conditional(a, b, c), Conditional(d, e, f)) => alike(a, d) && alike(b, e) && alike(c, f),
                _ => false,
            }
    }
}
