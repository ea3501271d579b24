//! The compiled rules, and how an instruction in one takes its arguments.

use firth_ir::internal::*;
use firth_ir::{Flags, Function, Node, Op as Ir, Type};

use super::float::by_precision;
use super::{Extension, Selector, exact_size, is_immediate, working_size};
use crate::machine::select::Sign::{Signed, Unsigned};
use crate::machine::select::rules::*;
use crate::x86_64::isa::*;

#[allow(unused, irrefutable_let_patterns, clippy::all)]
mod generated {
    use super::*;
    use Cond::*;
    use Extension::*;

    const NONZERO: Flags = Flags::NON_ZERO;

    include!(concat!(env!("OUT_DIR"), "/x86_64.rs"));
}

#[derive(Clone, Copy)]
enum Argument {
    Operand(Operand),
    Cond(Cond),
    /// In place of the working size of the result.
    Size(Size),
}

firth_ir::conversions_to!(Argument {
    Reg: reg => Argument::Operand(reg.into());
    Address: address => Argument::Operand(address.into());
    i64: number => Argument::Operand(number.into());
    Operand: operand => Argument::Operand(operand);
    Cond: cond => Argument::Cond(cond);
    Size: size => Argument::Size(size);
});

/// The odd number and the exponent of two whose product is `number`.
fn factors(number: i64) -> (i64, i64) {
    let exponent = number.trailing_zeros() % 64;
    (number >> exponent, exponent.into())
}

impl Selector<'_> {
    /// Emits `op` for a result of type `ty`. If it modifies a register, the first one that it is given is that.
    fn apply(&mut self, op: Op, ty: Type, arguments: &[Argument]) -> Reg {
        let result = self.new_value(ty);
        let mut inst = Inst::unary(op, working_size(ty), result);
        let (mut is_untied, mut place) = (op.role() == Role::Modify, 0);
        for &argument in arguments {
            match argument {
                Argument::Operand(Operand::Reg(reg)) if is_untied => (inst.tied, is_untied) = (reg, false),
                Argument::Operand(operand) => {
                    place += 1;
                    inst.set_operand(place, operand);
                }
                Argument::Cond(cond) => inst.cond = cond,
                Argument::Size(size) => inst.size = size,
            }
        }
        self.emit(inst);
        result
    }

    /// `node` in a register, or in memory if its load can be folded.
    fn operand(&mut self, node: Node) -> Operand {
        self.register_or_memory(node)
    }

    /// The address that is 3, 5 or 9 times `value`.
    fn multiple(&self, value: Reg, factor: i64) -> Address {
        Address::indexed(value, value, factor as u8 - 1)
    }

    fn shift_left(&mut self, value: Reg, amount: i64) -> Reg {
        let ty = self.ty(self.root);
        if amount == 1 { self.combine(Op::Sum, ty, value, value) } else { self.combine(Op::Shl, ty, value, amount) }
    }

    fn high_product(&mut self, op: Op, left: Reg, right: Operand) -> Reg {
        self.multiply_wide(op, self.ty(self.root), left, right)[1]
    }

    /// Compares two values of the root's type, for an instruction that asks whether `cond` holds.
    fn order(&mut self, cond: Cond, left: Reg, right: Reg) -> Cond {
        self.emit(Inst::binary(Op::Cmp, exact_size(self.ty(self.root)), left, right));
        cond
    }
}
