//! The allocator's output: a location for each operand, and the edits between instructions.

use std::fmt;

use firth_table::{Lists, Table, handle};

use crate::function::{Inst, VirtualReg};
use crate::registers::{Register, RegisterSet};
use crate::statistics::CopyStatistics;

handle! {
    open
    /// A spill slot: an index into [`Allocation::slot_sizes`].
    pub Slot, "s"
}

/// Where an instruction finds an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// In a register.
    Register(Register),
    /// In a spill slot.
    Slot(Slot),
    /// In the memory where this value, of [`Origin::Memory`](crate::Origin::Memory), always lies.
    Home(VirtualReg),
}

/// An instruction that the allocator adds. `size` counts the bytes that matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Copies a register to another of its class.
    Move { to: Register, from: Register, size: u8 },
    /// Exchanges two registers of one class.
    Swap { first: Register, second: Register, size: u8 },
    /// Stores a register.
    Spill { to: Slot, from: Register, size: u8 },
    /// Loads a register.
    Reload { to: Register, from: Slot, size: u8 },
    /// Computes or loads a value whose origin is not [`Origin::Computed`](crate::Origin::Computed).
    Rematerialize { to: Register, value: VirtualReg },
}

impl Edit {
    /// The registers that some edits write.
    pub(crate) fn written_by(edits: &[Edit]) -> RegisterSet {
        edits.iter().fold(RegisterSet::EMPTY, |written, edit| match *edit {
            Edit::Move { to, .. } | Edit::Reload { to, .. } | Edit::Rematerialize { to, .. } => {
                written | RegisterSet::single(to)
            }
            Edit::Swap { first, second, .. } => written | RegisterSet::of(&[first, second]),
            Edit::Spill { .. } => written,
        })
    }
}

/// The result of register allocation for one function.
///
/// To emit an instruction: emit [`Self::edits_before`], and then, unless [`Self::is_elided`], the instruction with its
/// [`Self::locations`].
#[derive(Clone, Debug)]
pub struct Allocation {
    pub(crate) locations: Lists<Inst, Location>,
    pub(crate) edits: Lists<Inst, Edit>,
    pub(crate) elided: Table<Inst, bool>,
    pub(crate) slot_sizes: Table<Slot, u8>,
    pub(crate) used_registers: RegisterSet,
    pub(crate) statistics: Vec<CopyStatistics>,
}

impl Allocation {
    /// The locations of the instruction's operands, in their order. An elided instruction has none.
    pub fn locations(&self, inst: Inst) -> &[Location] {
        &self.locations[inst]
    }

    /// The edits that run just before the instruction, in their order. They include the moves for phis.
    pub fn edits_before(&self, inst: Inst) -> &[Edit] {
        &self.edits[inst]
    }

    /// Whether the instruction is left out: it is a copy, or it defines a value that is rematerialised.
    pub fn is_elided(&self, inst: Inst) -> bool {
        self.elided[inst]
    }

    /// The size, and so the alignment, of each spill slot.
    pub fn slot_sizes(&self) -> &[u8] {
        self.slot_sizes.values()
    }

    /// Every register that an edit or an instruction writes, clobbers included. The callee-saved ones need saving.
    pub fn used_registers(&self) -> RegisterSet {
        self.used_registers
    }

    /// What [`Options::survey`](crate::Options::survey) asked for: one entry for each class that the function uses.
    pub fn take_statistics(&mut self) -> Vec<CopyStatistics> {
        std::mem::take(&mut self.statistics)
    }
}

/// An instruction asks for more registers than there are, or for one register twice. Only inline assembly does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImpossibleConstraints {
    /// The instruction.
    pub inst: Inst,
}

impl fmt::Display for ImpossibleConstraints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the operands' register constraints cannot all be met")
    }
}

impl std::error::Error for ImpossibleConstraints {}
