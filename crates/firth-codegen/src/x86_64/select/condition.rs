//! Conditions: setting the flags for a `bool`, and the masks that read them.
//!
//! A caller gets the registers of its other operands first, and emits nothing that writes the flags between the
//! comparison and its reader.

use firth_ir::{Node, Op as Ir, Type};

use super::Sign;
use super::{Selector, exact_size, working_size};
use crate::x86_64::isa::*;

/// What the flags say about a `bool`.
#[derive(Clone, Copy)]
pub(super) enum Test {
    Holds(Cond),
    /// Floats are equal if the zero flag is set and the parity flag is not.
    FloatsEqual,
    FloatsDiffer,
}

impl Test {
    fn negated(self) -> Test {
        match self {
            Test::Holds(cond) => Test::Holds(cond.negated()),
            Test::FloatsEqual => Test::FloatsDiffer,
            Test::FloatsDiffer => Test::FloatsEqual,
        }
    }
}

impl Selector<'_> {
    /// Sets the flags so that the condition that is returned holds if `node` does.
    pub(super) fn condition(&mut self, node: Node) -> Cond {
        match self.test(node) {
            Test::Holds(cond) => cond,
            both => {
                self.set(both);
                Cond::Ne
            }
        }
    }

    pub(super) fn test(&mut self, node: Node) -> Test {
        let [left, right] = self.operands(node);
        let is_near = self.survey.block_of(node) == self.block && self.may_put_off(node);
        match self.op(node) {
            Ir::Xor if self.immediate(right) == Some(1) && self.is_foldable(node) && self.op(left) != Ir::Xor => {
                return self.test(left).negated();
            }
            op if op.is_test() && self.is_foldable(node) => return self.compare(node),
            op if op.is_test() && self.ty(left).bits() <= 64 && (is_near || self.ty(left).is_int()) => {
                return self.compare(node);
            }
            Ir::And if self.is_foldable(node) => {
                let (left, right) = (self.value(left), self.value(right));
                self.emit(Inst::binary(Op::Test, Size::B, left, right));
            }
            Ir::Truncate if self.is_foldable(node) => {
                let value = self.value(left);
                self.emit(Inst::binary(Op::Test, Size::B, value, 1));
            }
            _ => {
                let value = self.value(node);
                self.emit(Inst::binary(Op::Cmp, Size::B, value, 0));
            }
        }
        Test::Holds(Cond::Ne)
    }

    /// The comparison `node` as zero or one.
    pub(super) fn materialize(&mut self, node: Node) -> Reg {
        let test = self.compare(node);
        self.set(test)
    }

    /// The flags as zero or one. For two floats, the zero flag is then clear if the result is one.
    fn set(&mut self, test: Test) -> Reg {
        let mut set = |cond| self.make(Type::Bool, |result| Inst::unary(Op::Set, Size::B, result).when(cond));
        let (op, zero, parity) = match test {
            Test::Holds(cond) => return set(cond),
            Test::FloatsEqual => (Op::And, set(Cond::E), set(Cond::Np)),
            Test::FloatsDiffer => (Op::Or, set(Cond::Ne), set(Cond::P)),
        };
        self.make(Type::Bool, |result| Inst::binary(op, Size::B, result, parity).tied_to(zero))
    }

    fn compare(&mut self, node: Node) -> Test {
        self.own.is_repeated = self.survey.uses(node) > 1;
        let test = self.compare_operands(node);
        self.own.is_repeated = false;
        test
    }

    fn compare_operands(&mut self, node: Node) -> Test {
        let (op, [left, right]) = (self.op(node), self.operands(node));
        let cond = match op {
            Ir::Eq => Cond::E,
            Ir::Ne => Cond::Ne,
            Ir::SLt => Cond::L,
            Ir::SLe => Cond::Le,
            Ir::ULt | Ir::ULe if let Some(cond) = self.carry(node) => return Test::Holds(cond),
            Ir::ULt => Cond::B,
            Ir::ULe => Cond::Be,
            Ir::FEq | Ir::FNe | Ir::FLt | Ir::FLe | Ir::FUnordered => return self.compare_floats(node),
            _ => return Test::Holds(self.overflow(node)),
        };
        Test::Holds(match self.ty(left) {
            Type::I128 => self.compare_wide(cond, left, right),
            _ if self.op(left) == Ir::Const => self.compare_integers(cond.swapped(), right, left),
            _ => self.compare_integers(cond, left, right),
        })
    }

    /// Whether the condition for `node` will be `B` or `Ae`, so that the carry flag alone holds it.
    pub(super) fn sets_carry(&self, node: Node) -> bool {
        let [left, right] = self.operands(node);
        let has_successor =
            |operand| self.immediate(operand).is_none_or(|value| value != -1 && value != i32::MAX.into());
        matches!(self.op(node), Ir::ULt | Ir::ULe)
            && self.is_foldable(node)
            && self.ty(left) != Type::Bool
            && has_successor(left)
            && has_successor(right)
    }

    fn compare_integers(&mut self, cond: Cond, left: Node, right: Node) -> Cond {
        let size = exact_size(self.ty(left));
        let (cond, number) = match (cond, self.immediate(right)) {
            (Cond::E | Cond::Ne, Some(0)) => match self.test_bits(left) {
                Some(if_any) => return if cond == Cond::Ne { if_any } else { if_any.negated() },
                None => (cond, 0),
            },
            // Zero is the shortest to compare with, and the flags of an earlier instruction may do.
            (Cond::L, Some(0)) | (Cond::Le, Some(-1)) => (Cond::S, 0),
            (Cond::Ge, Some(0)) | (Cond::G, Some(-1)) => (Cond::Ns, 0),
            (Cond::L, Some(1)) => (Cond::Le, 0),
            (Cond::Ge, Some(1)) => (Cond::G, 0),
            (Cond::Be | Cond::A, Some(number)) if number != -1 && number != i32::MAX.into() => {
                (if cond == Cond::Be { Cond::B } else { Cond::Ae }, number + 1)
            }
            (_, Some(number)) => (cond, number),
            (Cond::Be | Cond::A, None) => return self.compare_values(cond.swapped(), right, left),
            (_, None) => return self.compare_values(cond, left, right),
        };
        let left = self.exact_operand(left);
        self.emit(Inst::binary(Op::Cmp, size, left, number));
        cond
    }

    fn compare_values(&mut self, cond: Cond, left: Node, right: Node) -> Cond {
        let size = exact_size(self.ty(left));
        let (left, right) = match self.is_foldable_load(right) {
            true => (self.value(left).into(), self.exact_operand(right)),
            false => (self.exact_operand(left), self.value(right).into()),
        };
        self.emit(Inst::binary(Op::Cmp, size, left, right));
        cond
    }

    /// If `node` is an `and`, tests its operands and returns the condition that holds if the result is not zero.
    fn test_bits(&mut self, node: Node) -> Option<Cond> {
        let [left, right] = self.operands(node);
        let is_cheap = self.op(node) == Ir::And && self.survey.uses(node) == 1 && self.op(right) == Ir::Const;
        if !is_cheap {
            self.matches(node, Ir::And)?;
        }
        let ty = self.ty(node);
        let mask = self.function.constant(right).map(|mask| mask as u64);
        let shifted = self.matches(left, Ir::LShr).filter(|&[_, bit]| mask == Some(1) && self.op(bit) != Ir::Const);
        let bit =
            shifted.or_else(|| Some([left, self.single_bit(right)?])).or_else(|| Some([right, self.single_bit(left)?]));
        if let Some([value, bit]) = bit {
            let (value, bit) = (self.value(value), self.shift_amount(bit));
            self.emit(Inst::binary(Op::Bt, working_size(ty), value, bit));
            return Some(Cond::B);
        }
        let inst = match mask {
            Some(mask @ 1..) if self.is_foldable_load(left) && mask >> (mask.trailing_zeros() & !7) <= 0xff => {
                let byte = mask.trailing_zeros() / 8;
                let address = self.address(self.function.operand(left, 0)).offset(byte as i32);
                Inst::binary(Op::Test, Size::B, address, (mask >> (8 * byte)) as i64)
            }
            Some(mask @ ..=0xff) => Inst::binary(Op::Test, Size::B, self.value(left), mask as i64),
            Some(mask @ ..=0xffff_ffff) => Inst::binary(Op::Test, Size::L, self.register_or_memory(left), mask as i64),
            Some(mask) if mask.is_power_of_two() => {
                let value = self.value(left);
                self.emit(Inst::binary(Op::Bt, Size::Q, value, i64::from(mask.trailing_zeros())));
                return Some(Cond::B);
            }
            _ => {
                let [left, right] = if self.is_foldable_load(right) { [right, left] } else { [left, right] };
                Inst::binary(Op::Test, exact_size(ty), self.exact_operand(left), self.register_or_immediate(right))
            }
        };
        self.emit(inst);
        Some(Cond::Ne)
    }

    /// All ones if the `bool` `node` holds, and else zero.
    pub(super) fn mask(&mut self, node: Node, ty: Type) -> Reg {
        if !self.sets_carry(node) {
            let flag = self.extend(node, Sign::Unsigned, ty);
            return self.update(Op::Neg, ty, flag);
        }
        let cond = self.condition(node);
        let mask = self.make(ty, |result| Inst::unary(Op::CarryMask, working_size(ty), result));
        if cond == Cond::B { mask } else { self.update(Op::Not, ty, mask) }
    }
}
