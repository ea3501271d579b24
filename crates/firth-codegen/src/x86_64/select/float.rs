//! Comparisons and masks of floats in SSE registers, and `f128` through the runtime library.

use firth_ir::eval::from_lanes;
use firth_ir::internal::*;
use firth_ir::{Flags as IrFlags, Lane, Node, Op as Ir, Type};

use super::condition::Test;
use super::{Extension, Selector};
use crate::Error;
use crate::machine::select::{quad_comparison, runtime_name};
use crate::x86_64::isa::*;

/// The type of a whole vector register, where the lanes do not matter.
pub(super) const WHOLE: Type = Type::Vector(Lane::I64, 2);

/// The one of some instructions that suits `ty`: scalar single, scalar double, packed single, packed double.
pub(super) fn by_precision<const N: usize>(ty: Type, ops: [Op; N]) -> Op {
    ops[2 * usize::from(ty.is_vector()) + usize::from(ty.lane() == Type::F64)]
}

/// The immediate of `cmpss` and its kin for a comparison.
pub(super) fn predicate(op: Ir) -> Option<i64> {
    [Ir::FEq, Ir::FLt, Ir::FLe, Ir::FUnordered, Ir::FNe].iter().position(|&known| known == op).map(|place| place as i64)
}

impl Selector<'_> {
    /// A mask of each lane's sign, or of all its other bits.
    pub(super) fn sign_mask(&mut self, ty: Type, is_of_sign: bool) -> Reg {
        let signs = from_lanes(ty, std::iter::repeat(1 << (ty.lane().bits() - 1)));
        let whole = Type::Vector(Lane::I64, (ty.bits().max(128) / 64) as u8);
        self.vector_bits(whole, if is_of_sign { signs } else { !signs })
    }

    pub(super) fn float(&mut self, node: Node) -> Result<Reg, Error> {
        self.float_rules(node).ok_or_else(|| self.no_pattern(node))
    }

    pub(super) fn quad(&mut self, node: Node) -> Result<Reg, Error> {
        match self.op(node) {
            Ir::FNeg | Ir::FAbs | Ir::CopySign => self.float(node),
            _ => Ok(self.by_runtime(node)?[0]),
        }
    }

    /// Computes `node` with a function of the runtime library.
    pub(super) fn by_runtime(&mut self, node: Node) -> Result<[Reg; 2], Error> {
        let (op, ty, operands) = (self.op(node), self.ty(node), self.function.operands(node));
        let name = runtime_name(op, self.ty(operands[0]), ty);
        let name = name.ok_or_else(|| self.no_pattern(node))?;
        Ok(self.call_runtime(name, operands, ty))
    }

    pub(super) fn compare_floats(&mut self, node: Node) -> Test {
        let (op, [left, right]) = (self.op(node), self.operands(node));
        let ty = self.ty(left);
        if ty == Type::F128 {
            let cond = match op {
                Ir::FEq => Cond::E,
                Ir::FLt => Cond::L,
                Ir::FLe => Cond::Le,
                _ => Cond::Ne,
            };
            let [order, _] = self.call_runtime(quad_comparison(op), &[left, right], Type::I32);
            self.emit(Inst::binary(Op::Cmp, Size::L, order, 0));
            return Test::Holds(cond);
        }
        // An unordered pair sets the flags as "below" does, so the ordered tests ask for "above".
        let is_ordering = matches!(op, Ir::FLt | Ir::FLe);
        let [first, second] = if is_ordering { [right, left] } else { self.commuted(node) };
        let signals = is_ordering && !self.function.node(node).flags.has(IrFlags::QUIET);
        if ty == Type::F80 {
            self.compare_extended(first, second, signals);
        } else {
            let ops = if signals { [Op::Comiss, Op::Comisd] } else { [Op::Ucomiss, Op::Ucomisd] };
            let (first, second) = (self.value(first), self.register_or_memory(second));
            self.emit(Inst::binary(ops[usize::from(ty == Type::F64)], Size::X, first, second));
        }
        let has_no_nan = self.function.node(node).flags.has(IrFlags::FAST_MATH);
        match op {
            Ir::FLt => Test::Holds(Cond::A),
            Ir::FLe => Test::Holds(Cond::Ae),
            Ir::FEq if left == right => Test::Holds(Cond::Np),
            Ir::FEq if has_no_nan => Test::Holds(Cond::E),
            Ir::FEq => Test::FloatsEqual,
            Ir::FNe if has_no_nan => Test::Holds(Cond::Ne),
            Ir::FNe if left != right => Test::FloatsDiffer,
            _ => Test::Holds(Cond::P),
        }
    }

    /// Whether the select `node` is between floats, by a comparison of that type that can give a mask.
    pub(super) fn selects_by_mask(&self, node: Node) -> bool {
        let (ty, test) = (self.ty(node), self.function.node(self.function.operand(node, 0)));
        matches!(ty, Type::F32 | Type::F64)
            && predicate(test.op).is_some()
            && self.ty(test.operand(0)) == ty
            && !test.flags.has(IrFlags::QUIET)
    }

    /// All ones if that comparison holds, and else zero.
    pub(super) fn lane_mask(&mut self, test: Node) -> Reg {
        let (predicate, [left, right]) = (predicate(self.op(test)).expect("it has one"), self.operands(test));
        let (ty, left, right) = (self.ty(left), self.value(left), self.value(right));
        self.combine_by(by_precision(ty, [Op::Cmpss, Op::Cmpsd]), ty, left, right, predicate)
    }

    /// The bits of `if_true` where `mask` has ones, and of `if_false` elsewhere.
    pub(super) fn blend(&mut self, ty: Type, mask: Reg, if_true: Reg, if_false: Reg) -> Reg {
        let [and, and_not, or] = if ty.lane().is_int() && (!ty.is_wide() || self.has(Extension::Avx2)) {
            [Op::Pand, Op::Pandn, Op::Por]
        } else {
            [Op::Andps, Op::Andnps, Op::Orps]
        };
        let chosen = self.combine(and, ty, if_true, mask);
        let other = self.combine(and_not, ty, mask, if_false);
        self.combine(or, ty, chosen, other)
    }

    pub(super) fn bitcast(&mut self, node: Node) -> Reg {
        let (ty, [operand, _]) = (self.ty(node), self.operands(node));
        if let Some(address) = self.folded_load(operand) {
            return self.load(ty, address);
        }
        let value = self.value(operand);
        if ty.is_int() == self.ty(operand).is_int() { value } else { self.cross(ty, ty.bits(), value) }
    }

    /// Moves `bits` bits between a general and a vector register.
    pub(super) fn cross(&mut self, to: Type, bits: u32, value: Reg) -> Reg {
        self.make(to, |result| Inst::binary(if bits == 64 { Op::Movq } else { Op::Movd }, Size::X, result, value))
    }
}
