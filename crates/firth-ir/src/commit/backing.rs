//! A stack slot that holds the value of a variable.

use crate::internal::*;
use crate::{Access, Function, Node, NodeData, Op, Type, Variable};

#[derive(Clone, Copy)]
pub(super) struct Backing {
    address: Node,
    ty: Type,
}

impl Backing {
    pub(super) fn new(function: &mut Function, variable: Variable) -> Backing {
        let ty = function.variables[variable];
        let slot = function.add_slot(in_memory(ty).bytes().into(), in_memory(ty).align());
        Backing { address: function.slot_address(slot), ty }
    }

    /// Adds a load to `list`, and gives the value. The load is volatile, so that no pass promotes the slot again.
    pub(super) fn load(self, function: &mut Function, list: &mut Vec<Node>) -> Node {
        let access = Access { volatile: true, ..self.access() };
        let load = NodeData::new(Op::Load, in_memory(self.ty), &[self.address]).with_payload(access.pack());
        let value = function.make_in(load, list);
        if self.ty == Type::Bool {
            function.make_in(NodeData::new(Op::Truncate, Type::Bool, &[value]), list)
        } else {
            value
        }
    }

    /// Adds a store of `value` to `list`.
    pub(super) fn store(self, function: &mut Function, mut value: Node, list: &mut Vec<Node>) {
        if self.ty == Type::Bool {
            value = function.make_in(NodeData::new(Op::ZeroExtend, Type::I8, &[value]), list);
        }
        let store = NodeData::new(Op::Store, Type::Void, &[self.address, value]);
        function.make_in(store.with_payload(self.access().pack()), list);
    }

    fn access(self) -> Access {
        Access::aligned(in_memory(self.ty).align())
    }
}

fn in_memory(ty: Type) -> Type {
    if ty == Type::Bool { Type::I8 } else { ty }
}
