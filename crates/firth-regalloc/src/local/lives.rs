//! How long each value is wanted.

use firth_table::Table;

use crate::code::{Code, Definition};
use crate::function::{Inst, Role, VirtualReg};
use crate::registers::Register;

#[derive(Clone, Copy, Default)]
pub(super) struct Life {
    /// Whether it is used, and must be in memory for that: it is a phi, or another block than its own uses it.
    pub is_global: bool,
    /// The last instruction that uses it in the order of the blocks, and the rank of the block that has that.
    pub last_use: Option<Inst>,
    pub last_rank: u32,
    /// The register in which a use wants it.
    pub hint: Option<Register>,
}

pub(super) fn survey(code: &Code) -> Table<VirtualReg, Life> {
    let mut lives = Table::filled(code.values.len(), Life::default());
    for (rank, &block) in (0..).zip(&code.flow.order) {
        let mut note = |value: VirtualReg, inst, fixed| {
            let (info, life) = (&code.values[value], &mut lives[value]);
            let is_global = life.is_global
                || info.needs_store() && (info.block != block || info.definition == Definition::Parameter);
            *life = Life { is_global, last_use: Some(inst), last_rank: rank, hint: fixed };
        };
        for inst in code.insts(block) {
            code.ops[inst].iter().filter(|op| op.role == Role::Use).for_each(|op| note(op.value, inst, op.fixed));
        }
        code.arguments[block].iter().for_each(|&argument| note(argument, code.terminator(block), None));
    }
    lives
}
