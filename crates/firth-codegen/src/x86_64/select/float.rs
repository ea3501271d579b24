//! `f32` and `f64` in SSE registers, and `f128` through the runtime library.

use firth_ir::eval::from_lanes;
use firth_ir::internal::*;
use firth_ir::{Flags as IrFlags, Lane, Node, Op as Ir, Type};

use super::Sign;
use super::condition::Test;
use super::{Extension, Selector, unsupported, working_size};
use crate::Error;
use crate::machine::select::{quad_comparison, runtime_name};
use crate::x86_64::isa::*;

/// The type of a whole vector register, where the lanes do not matter.
pub(super) const WHOLE: Type = Type::Vector(Lane::I64, 2);

/// The one of four instructions that suits `ty`: scalar single, scalar double, packed single, packed double.
pub(super) fn by_precision(ty: Type, ops: [Op; 4]) -> Op {
    ops[2 * usize::from(ty.is_vector()) + usize::from(ty.lane() == Type::F64)]
}

/// The immediate of `cmpss` and its kin for a comparison.
pub(super) fn predicate(op: Ir) -> Option<i64> {
    [Ir::FEq, Ir::FLt, Ir::FLe, Ir::FUnordered, Ir::FNe].iter().position(|&known| known == op).map(|place| place as i64)
}

/// The bits with only each lane's sign set.
fn sign_bits(ty: Type) -> u128 {
    from_lanes(ty, std::iter::repeat(1 << (ty.lane().bits() - 1)))
}

impl Selector<'_> {
    pub(super) fn float(&mut self, node: Node) -> Result<Reg, Error> {
        let (op, ty, [operand, _]) = (self.op(node), self.ty(node), self.operands(node));
        let from = self.ty(operand);
        let single_or_double = |ty, single, double| if ty == Type::F32 { single } else { double };
        Ok(match op {
            Ir::SIntToFloat => {
                let source = if from.bits() >= 32 {
                    self.register_or_memory(operand)
                } else {
                    self.widened(operand, Sign::Signed).into()
                };
                let (op, cleared) = (single_or_double(ty, Op::Cvtsi2ss, Op::Cvtsi2sd), self.cleared(ty));
                self.make(ty, |result| Inst::binary(op, working_size(from), result, source).tied_to(cleared))
            }
            Ir::FloatToSInt => {
                let source = self.register_or_memory(operand);
                self.compute(single_or_double(from, Op::Cvttss2si, Op::Cvttsd2si), ty, source)
            }
            Ir::FloatToFloat => self.merging(single_or_double(ty, Op::Cvtsd2ss, Op::Cvtss2sd), ty, operand),
            Ir::Sqrt => self.merging(single_or_double(ty, Op::Sqrtss, Op::Sqrtsd), ty, operand),
            _ => return self.float_arithmetic(node),
        })
    }

    /// A register that depends on nothing, for an instruction that keeps the upper lanes of its destination.
    fn cleared(&mut self, ty: Type) -> Reg {
        self.make(ty, |result| Inst::unary(Op::Clear, Size::X, result))
    }

    /// An instruction that keeps the upper lanes of its destination, made to depend on nothing but `operand`.
    fn merging(&mut self, op: Op, ty: Type, operand: Node) -> Reg {
        let value = self.value(operand);
        self.combine(op, ty, value, value)
    }

    /// The operations that scalars and vectors of floats share.
    pub(super) fn float_arithmetic(&mut self, node: Node) -> Result<Reg, Error> {
        let (op, ty) = (self.op(node), self.ty(node));
        if let Some(fused) = self.contracted(node) {
            return Ok(fused);
        }
        let [left, right] = if op.is_commutative() { self.commuted(node) } else { self.operands(node) };
        let ops = match op {
            Ir::FAdd => [Op::Addss, Op::Addsd, Op::Addps, Op::Addpd],
            Ir::FSub => [Op::Subss, Op::Subsd, Op::Subps, Op::Subpd],
            Ir::FMul => [Op::Mulss, Op::Mulsd, Op::Mulps, Op::Mulpd],
            Ir::FDiv => [Op::Divss, Op::Divsd, Op::Divps, Op::Divpd],
            Ir::FNeg => return Ok(self.masked(Op::Xorps, left, sign_bits(ty))),
            Ir::FAbs => return Ok(self.masked(Op::Andps, left, !sign_bits(ty))),
            Ir::CopySign => {
                let magnitude = self.masked(Op::Andps, left, !sign_bits(ty));
                let sign = self.masked(Op::Andps, right, sign_bits(ty));
                return Ok(self.combine(Op::Orps, ty, magnitude, sign));
            }
            _ => return Err(unsupported(format_args!("'{}' on {ty}", op.name()))),
        };
        let (left, right) = (self.value(left), self.register_or_memory(right));
        Ok(self.combine(by_precision(ty, ops), ty, left, right))
    }

    fn masked(&mut self, op: Op, node: Node, bits: u128) -> Reg {
        let whole = Type::Vector(Lane::I64, (self.ty(node).bits().max(128) / 64) as u8);
        let (value, mask) = (self.value(node), self.vector_bits(whole, bits));
        self.combine(op, self.ty(node), value, mask)
    }

    pub(super) fn quad(&mut self, node: Node) -> Result<Reg, Error> {
        match self.op(node) {
            Ir::FNeg | Ir::FAbs | Ir::CopySign => self.float_arithmetic(node),
            _ => Ok(self.by_runtime(node)?[0]),
        }
    }

    /// Computes `node` with a function of the runtime library.
    pub(super) fn by_runtime(&mut self, node: Node) -> Result<[Reg; 2], Error> {
        let (op, ty, operands) = (self.op(node), self.ty(node), self.function.operands(node));
        let name = runtime_name(op, self.ty(operands[0]), ty);
        let name = name.ok_or_else(|| unsupported(format_args!("'{}' on {ty}", op.name())))?;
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

    /// A select between floats by a comparison of floats of that type, which needs no flags.
    pub(super) fn select_float(&mut self, test: Node, if_true: Node, if_false: Node) -> Option<Reg> {
        let (ty, predicate, [left, right]) = (self.ty(if_true), predicate(self.op(test))?, self.operands(test));
        if !matches!(ty, Type::F32 | Type::F64)
            || self.ty(left) != ty
            || self.function.node(test).flags.has(IrFlags::QUIET)
        {
            return None;
        }
        let (chosen, other) = (self.value(if_true), self.value(if_false));
        let ops = match self.op(test) {
            Ir::FLt if [if_true, if_false] == [left, right] => [Op::Minss, Op::Minsd],
            Ir::FLt if [if_true, if_false] == [right, left] => [Op::Maxss, Op::Maxsd],
            _ => {
                let (op, left, right) =
                    (if ty == Type::F32 { Op::Cmpss } else { Op::Cmpsd }, self.value(left), self.value(right));
                let mask = self.make(ty, |mask| Inst::binary(op, Size::X, mask, right).with(predicate).tied_to(left));
                return Some(match [if_true, if_false].map(|arm| self.function.constant(arm) == Some(0)) {
                    [_, true] => self.combine(Op::Andps, ty, mask, chosen),
                    [true, _] => self.combine(Op::Andnps, ty, mask, other),
                    _ if self.has(Extension::Avx) => {
                        let op = if ty == Type::F32 { Op::Blendvps } else { Op::Blendvpd };
                        self.make(ty, |result| Inst::binary(op, Size::X, result, chosen).with(mask).tied_to(other))
                    }
                    _ => self.blend(ty, mask, chosen, other),
                });
            }
        };
        Some(self.combine(ops[usize::from(ty == Type::F64)], ty, chosen, other))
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
