//! What alias tags and `restrict` promise.
//!
//! Both speak of how an address was computed, which its bits do not tell. So a call follows where each address comes
//! from, through `ptradd`, selects, phis and variables. Of one that was loaded or returned nothing is known.

use rustc_hash::FxHashMap;

use super::{Stop, Value, undefined};
use crate::internal::*;
use crate::{AliasTag, Edge, Function, Node, Op, Table, Variable};

/// What an address is derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// A slot or a symbol.
    Name,
    Param(u32),
    Unknown,
}

/// The origins of the addresses in one call, and what it has done through them.
#[derive(Default)]
pub(super) struct Origins {
    of_nodes: FxHashMap<Node, Origin>,
    of_variables: FxHashMap<Variable, Origin>,
    /// For each byte: the `restrict` parameter that first reached it, if one did; whether anything else has; and
    /// whether it was written.
    touched: FxHashMap<u64, (Option<u32>, bool, bool)>,
}

impl Origins {
    pub fn of(&self, function: &Function, values: &Table<Node, Value>, mut address: Node) -> Origin {
        loop {
            address = function.resolve(address);
            let data = function.node(address);
            address = match data.op {
                Op::PtrAdd => data.operand(0),
                Op::Select => data.operand(if values[function.resolve(data.operand(0))] == Some(0) { 2 } else { 1 }),
                Op::Symbol | Op::SlotAddress | Op::Alloca => return Origin::Name,
                Op::Param => return Origin::Param(data.payload as u32),
                _ => return self.of_nodes.get(&address).copied().unwrap_or(Origin::Unknown),
            };
        }
    }

    pub fn follow_edge(&mut self, function: &Function, values: &Table<Node, Value>, edge: &Edge) {
        let origins: Vec<Origin> = edge.args.iter().map(|&arg| self.of(function, values, arg)).collect();
        self.of_nodes.extend(function.blocks[edge.target].phis.iter().copied().zip(origins));
    }

    /// Follows a node if it reads or writes a variable.
    pub fn follow_variable(&mut self, function: &Function, values: &Table<Node, Value>, node: Node) {
        let variable = function.variable(node);
        match function.op(node) {
            Op::ReadVariable => {
                self.of_nodes.insert(node, *self.of_variables.get(&variable).unwrap_or(&Origin::Unknown))
            }
            Op::WriteVariable => {
                self.of_variables.insert(variable, self.of(function, values, function.operand(node, 0)))
            }
            _ => None,
        };
    }

    /// Notes an access. A byte that is written, and reached through a `restrict` parameter, is reached in no other way.
    pub fn touch(
        &mut self,
        function: &Function,
        origin: Origin,
        bytes: impl Iterator<Item = u64>,
        writes: bool,
    ) -> Result<(), Stop> {
        let through = match origin {
            _ if function.restrict_params.is_empty() => return Ok(()),
            Origin::Unknown => return Ok(()),
            Origin::Param(index) if function.restrict_params.contains(&index) => Some(index),
            _ => None,
        };
        for byte in bytes {
            let (first, is_shared, is_written) = self.touched.entry(byte).or_insert((through, false, false));
            *is_shared |= *first != through;
            *is_written |= writes;
            if *is_shared && *is_written {
                return Err(undefined("what is written is reached through a `restrict` parameter and in another way"));
            }
        }
        Ok(())
    }
}

/// How an access sees memory.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct View {
    pub tag: AliasTag,
    pub is_by_name: bool,
}

impl View {
    /// Whether a read may see what a write left. If both name the object, their types need not agree, as in a union.
    pub fn sees(self, write: View) -> bool {
        self.tag.may_alias(write.tag) || self.is_by_name && write.is_by_name
    }
}
