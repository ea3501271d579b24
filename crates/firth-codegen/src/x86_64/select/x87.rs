//! `f80` on the x87 unit.
//!
//! Between expressions such a value is ten bytes in a vector register, which the allocator moves and spills like any
//! other. An expression is evaluated on the x87 stack, which is empty again afterwards.

use firth_ir::{Node, Op as Ir, Type};

use super::Sign;
use super::{Selector, unsupported};
use crate::Error;
use crate::x86_64::isa::*;

/// How deep an expression is evaluated on the stack, which has eight registers.
const DEPTH: u32 = 5;

/// The bits of the control word that make conversions round towards zero.
const ROUND_TO_ZERO: i64 = 0xc00;

impl Selector<'_> {
    pub(super) fn extended(&mut self, node: Node) -> Result<Reg, Error> {
        let (op, ty, [operand, _]) = (self.op(node), self.ty(node), self.operands(node));
        match op {
            Ir::CopySign => return self.float(node),
            Ir::FloatToSInt => return Ok(self.extended_to_int(operand)),
            Ir::FloatToFloat if ty != Type::F80 => self.push_extended(operand),
            _ if self.is_evaluable(node) => self.evaluate(node, DEPTH),
            _ => return Err(unsupported(format_args!("'{}' on f80", op.name()))),
        }
        Ok(self.pop_x87(ty))
    }

    fn x87(&mut self, op: Op, operand: impl Into<Operand>) {
        self.emit(Inst::unary(op, Size::None, operand));
    }

    /// Moves the top of the stack to a register, rounded to `ty`.
    pub(super) fn pop_x87(&mut self, ty: Type) -> Reg {
        let scratch = self.scratch();
        let op = match ty {
            Type::F32 => Op::Fstps,
            Type::F64 => Op::Fstpl,
            _ => Op::Fstpt,
        };
        self.x87(op, scratch);
        self.load(ty, scratch)
    }

    pub(super) fn store_extended(&mut self, address: Address, node: Node) {
        self.push_extended(node);
        self.x87(Op::Fstpt, address);
    }

    pub(super) fn push_extended(&mut self, node: Node) {
        self.push_x87(node, DEPTH);
    }

    /// Pushes a float, or an `i32` or `i64` that is read as signed.
    fn push_x87(&mut self, node: Node, depth: u32) {
        let ty = self.ty(node);
        if depth > 0 && self.is_foldable(node) && self.is_evaluable(node) && !self.function.rounding_math {
            return self.evaluate(node, depth - 1);
        }
        let address = match self.function.constant(node) {
            Some(0) => return self.emit(Inst::new(Op::Fldz, Size::None)),
            Some(bits) => self.pooled(bits, ty.align()),
            None => self.folded_load(node).unwrap_or_else(|| {
                let value = self.value(node);
                self.in_scratch(ty, value)
            }),
        };
        let op = match ty {
            Type::I32 => Op::Fildl,
            Type::I64 => Op::Fildq,
            Type::F32 => Op::Flds,
            Type::F64 => Op::Fldl,
            _ => Op::Fldt,
        };
        self.x87(op, address);
    }

    fn in_scratch(&mut self, ty: Type, value: Reg) -> Address {
        let scratch = self.scratch();
        self.store(if ty == Type::F80 { Type::F128 } else { ty }, scratch, value);
        scratch
    }

    fn is_evaluable(&self, node: Node) -> bool {
        self.ty(node) == Type::F80
            && match self.op(node) {
                Ir::FAdd | Ir::FSub | Ir::FMul | Ir::FDiv | Ir::FNeg | Ir::FAbs | Ir::Sqrt => true,
                Ir::SIntToFloat | Ir::FloatToFloat => self.ty(self.function.operand(node, 0)).bits() <= 64,
                _ => false,
            }
    }

    fn evaluate(&mut self, node: Node, depth: u32) {
        let [left, right] = self.operands(node);
        if self.ty(left).bits() < 32 {
            let value = self.widened(left, Sign::Signed);
            let address = self.in_scratch(Type::I32, value);
            return self.x87(Op::Fildl, address);
        }
        self.push_x87(left, depth);
        let op = match self.op(node) {
            Ir::FAdd => Op::Faddp,
            Ir::FSub => Op::Fsubrp,
            Ir::FMul => Op::Fmulp,
            Ir::FDiv => Op::Fdivrp,
            Ir::FNeg => return self.emit(Inst::new(Op::Fchs, Size::None)),
            Ir::FAbs => return self.emit(Inst::new(Op::Fabs, Size::None)),
            Ir::Sqrt => return self.emit(Inst::new(Op::Fsqrt, Size::None)),
            _ => return,
        };
        self.push_x87(right, depth);
        self.emit(Inst::binary(op, Size::None, Reg::st(1), Reg::st(0)));
    }

    /// Sets the flags as for `first` against `second`. An ordering comparison signals on any NaN.
    pub(super) fn compare_extended(&mut self, first: Node, second: Node, signals: bool) {
        self.push_extended(second);
        self.push_extended(first);
        self.emit(Inst::binary(if signals { Op::Fcomip } else { Op::Fucomip }, Size::None, Reg::st(0), Reg::st(1)));
        self.x87(Op::Fstp, Reg::st(0));
    }

    fn extended_to_int(&mut self, operand: Node) -> Reg {
        self.push_extended(operand);
        let scratch = self.scratch();
        let (usual, truncating) = (scratch.offset(8), scratch.offset(10));
        self.x87(Op::Fnstcw, usual);
        let control = self.load(Type::I16, usual);
        let control = self.combine(Op::Or, Type::I16, control, ROUND_TO_ZERO);
        self.store(Type::I16, truncating, control);
        self.x87(Op::Fldcw, truncating);
        self.x87(Op::Fistpq, scratch);
        self.x87(Op::Fldcw, usual);
        self.load(Type::I64, scratch)
    }
}
