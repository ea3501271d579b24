//! The promotions, and the usual arithmetic conversions (C17 6.3.1).

use super::{FloatKind, IntegerKind, Type, TypeKind, Types};

impl Types {
    /// The integer promotions of C17 6.3.1.1.
    pub fn promoted(&self, ty: Type) -> Type {
        match self.kind(ty) {
            TypeKind::Integer(kind) if kind.rank() >= IntegerKind::Int.rank() => ty.unqualified(),
            TypeKind::BitInt(..) => ty.unqualified(),
            TypeKind::Float(FloatKind::Fp16) => Type::FLOAT,
            _ => match self.integer(ty) {
                Some(kind) if kind.rank() >= IntegerKind::Int.rank() => kind.ty(),
                Some(_) => Type::INT,
                None => ty.unqualified(),
            },
        }
    }

    /// The type in which an argument is passed when no prototype describes it.
    pub fn promoted_argument(&self, ty: Type) -> Type {
        let promoted = self.promoted(ty);
        if self.float(promoted) == Some(FloatKind::Float) { Type::DOUBLE } else { promoted }
    }

    /// The usual arithmetic conversions of C17 6.3.1.8, on two real types.
    pub fn common_real(&self, left: Type, right: Type) -> Type {
        if let Some(kind) = self.float(left).max(self.float(right)) {
            return kind.ty();
        }
        let (Some(first), Some(second)) = (self.integer(left), self.integer(right)) else { return left };
        let is_standard = |ty| self.precision(ty).is_none() && !self.is_bit_int(ty);
        if !is_standard(left) || !is_standard(right) {
            // Of two that have one width, a standard type ranks higher.
            let rank = |ty| (self.width(ty), is_standard(ty), !self.is_signed(ty));
            let (high, kind, low) =
                if rank(left) >= rank(right) { (left, first, right) } else { (right, second, left) };
            let loses_sign = self.width(low) == self.width(high) && !self.is_signed(low) && kind.is_signed();
            return if loses_sign { kind.to_unsigned().ty() } else { high.unqualified() };
        }
        if first == second {
            return left.unqualified();
        }
        let (low, high) = if first.rank() < second.rank() { (first, second) } else { (second, first) };
        if low.is_signed() || low.size() < high.size() {
            if low.rank() == high.rank() { high.to_unsigned().ty() } else { high.ty() }
        } else {
            high.to_unsigned().ty()
        }
    }
}
