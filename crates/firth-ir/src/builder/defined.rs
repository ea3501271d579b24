//! Building a function that has no undefined behaviour.
//!
//! The rules run as each node is made, and would take what is undefined as a promise. So each request is turned into
//! operations that are defined for all operands, before any rule sees it. Passes need not know of this.

use super::Builder;
use crate::internal::*;
use crate::{
    Access, AliasTag, Attributes, Effect, Flags, Function, Node, Op, Ordering, Override, Payload, Switches, TrapCode,
    Type, Variable,
};

impl<'f> Builder<'f> {
    /// A builder at the entry block, with which every operation means something for all operands.
    ///
    /// | what is otherwise undefined | here |
    /// |---|---|
    /// | a broken flag, alignment or alias tag, or a broken promise about a call | no promise is believed |
    /// | a shift by the width or more | the amount is taken modulo the width |
    /// | a float that does not fit its integer | it saturates |
    /// | a division by zero, or one that overflows | see [`Builder::trapping_division`] |
    /// | an access outside its object | it touches that address, or traps with [`TrapCode::MEMORY`] |
    /// | a `copy` that overlaps | it is a `move` |
    /// | `undef`, and a variable that was not assigned | zero |
    /// | `unreachable` | it traps with [`TrapCode::UNREACHABLE`] |
    /// | a frame that jumps over the stack's guard | each page is touched |
    ///
    /// This is no sandbox: the code can still write to, or call, any address that it is given.
    pub fn fully_defined(function: &'f mut Function) -> Builder<'f> {
        function.overrides.push(Override::On(Switches::NULL_IS_VALID | Switches::PROBE_STACK));
        Builder { defines_all: true, ..Builder::new(function) }
    }

    /// Runs `build` with each request taken as it is.
    pub(super) fn as_given(&mut self, build: impl FnOnce(&mut Self) -> Node) -> Node {
        let defines_all = std::mem::take(&mut self.defines_all);
        let node = build(self);
        self.defines_all = defines_all;
        node
    }

    pub(super) fn build_defined(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Node], payload: u64) -> Node {
        self.as_given(|builder| match op {
            Op::Shl | Op::LShr | Op::AShr if ty.lane().is_int() => {
                let mask = builder.int_in_lanes(builder.ty(operands[1]), i64::from(ty.lane().bits()) - 1);
                let amount = builder.and(operands[1], mask);
                builder.operation(op, ty, &[operands[0], amount], 0)
            }
            _ if op.effect() == Effect::Traps => builder.trapping_division(op, operands[0], operands[1]),
            Op::FloatToSInt => builder.saturate_to_signed(ty, operands[0]),
            Op::FloatToUInt => builder.saturate_to_unsigned(ty, operands[0]),
            Op::PtrAdd if ty == Type::POINTER => builder.operation(Op::Add, ty, operands, 0),
            Op::Undef => builder.bits(ty, 0),
            _ if op.info().payload == Payload::Access && op != Op::Fence => {
                let access = unpromised(op, Access::unpack(payload));
                builder.operation(if op == Op::Copy { Op::Move } else { op }, ty, operands, access.pack())
            }
            _ => builder.build(op, flags & Flags::QUIET, ty, operands, payload),
        })
    }

    pub(super) fn start_at_zero(&mut self, variable: Variable) {
        let zero = self.function.bits(self.function.variables[variable], 0);
        let write = self.function.pin(self.function.write_data(variable, zero));
        self.function.blocks[Function::ENTRY].nodes.insert(0, write);
    }
}

fn unpromised(op: Op, access: Access) -> Access {
    let align = if access.ordering == Ordering::NotAtomic { 1 } else { access.align };
    let access = Access { align, tag: AliasTag::ANY, ..access };
    match op {
        // These may become calls of the C library, whose faults no table knows.
        Op::Copy | Op::Move | Op::Fill | Op::Count => access.volatile(true),
        _ => access.trapping(access.trap.unwrap_or(TrapCode::MEMORY)),
    }
}

pub(super) fn without_promises(attributes: Attributes) -> Attributes {
    let promises = [
        Attributes::NO_RETURN,
        Attributes::READ_ONLY,
        Attributes::NO_MEMORY,
        Attributes::ALWAYS_RETURNS,
        Attributes::ALLOCATES,
        Attributes::NO_UNWIND,
    ];
    promises.into_iter().fold(attributes.without_sizes(), Attributes::without)
}
