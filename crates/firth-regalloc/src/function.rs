//! The allocator's input: machine code in SSA form, seen through the [`Function`] trait.

use std::ops::Range;

use firth_table::handle;

use crate::registers::{Class, Register, RegisterSet};

handle! {
    open
    /// A virtual register: a value with at most one definition, which dominates its uses.
    pub VirtualReg, "v"
}
handle! {
    open
    /// A basic block. `Block(0)` is the entry.
    pub Block, "b"
}
handle! {
    open
    /// A machine instruction.
    pub Inst, "i"
}

/// A function's machine code. The allocator asks each question once, and finds the loops by itself.
///
/// - The entry has no predecessor and no parameter. Its first instruction defines the function's arguments in their
///   fixed registers.
/// - Every block is reachable, and its last instruction is its terminator. Loops may be irreducible.
/// - A block with several predecessors is reached only by plain jumps: terminators with one successor and no operand
///   or clobber. Any other terminator may have uses, definitions and any number of successors.
/// - Edits come between any two instructions, so the code for an edit must leave the flags alone if they are live.
pub trait Function {
    /// How many blocks there are.
    fn block_count(&self) -> usize;
    /// How many instructions there are.
    fn inst_count(&self) -> usize;
    /// How many virtual registers there are.
    fn value_count(&self) -> usize;

    /// The numbers of the block's instructions. The blocks' ranges may lie in any order.
    fn insts(&self, block: Block) -> Range<u32>;
    /// The block's successors, each named once.
    fn successors(&self, block: Block) -> &[Block];
    /// The block's phis.
    fn parameters(&self, block: Block) -> &[VirtualReg];
    /// The values that `block` passes to the parameters of its successor number `successor`.
    fn arguments(&self, block: Block, successor: usize) -> &[VirtualReg];
    /// How often the block runs, on any scale.
    fn frequency(&self, block: Block) -> f32;

    /// Appends the instruction's operands. Ties and [`Allocation::locations`](crate::Allocation::locations) count from
    /// the first one appended.
    fn operands(&self, inst: Inst, operands: &mut Vec<Operand>);
    /// The registers that the instruction destroys after it has read its uses. A fixed definition may be among them.
    /// A register that must not hold a use either is a fixed [`Operand::temporary`].
    fn clobbers(&self, inst: Inst) -> RegisterSet;
    /// Whether the instruction only copies its one use to its one definition, in the same class and without
    /// constraints. The two become one value, of the larger size, and the instruction is elided.
    fn is_copy(&self, inst: Inst) -> bool;

    /// The value's class, size and origin.
    fn value(&self, value: VirtualReg) -> ValueInfo;

    /// Whether the function calls something like `setjmp`. No two values then share a spill slot.
    fn calls_returning_twice(&self) -> bool {
        false
    }
}

/// What the allocator knows about a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueInfo {
    /// The class of its register.
    pub class: Class,
    /// How many bytes a move or a spill must carry: a power of two, and its slot's alignment.
    pub size: u8,
    /// Whether it can be had again without a spill.
    pub origin: Origin,
}

/// Where a value comes from.
///
/// The instruction that defines a `Constant` or `Memory` value has no other operand. It is elided, and
/// [`Edit::Rematerialize`](crate::Edit::Rematerialize) computes the value where it is needed. The instruction's place
/// says how far the value may stay in a register: put it before a loop to keep the value there. Without any defining
/// instruction, the value is computed anew in each block that uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// An instruction or a phi computes it. If none does, the value is undefined and any location holds it.
    Computed,
    /// One instruction without inputs computes it anywhere: a number, or the address of a symbol or a stack slot.
    Constant,
    /// It lies in memory that never changes: a constant pool, or an argument on the stack. An operand that accepts
    /// the stack may get [`Location::Home`](crate::Location::Home).
    Memory,
}

/// When an instruction reads or writes an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Read before anything is written.
    Use,
    /// Written after every use is read, so it may share a register with one.
    Def,
    /// Written while uses are still to be read, so it shares a register with none but the one that it is tied to.
    EarlyDef,
}

/// How a definition's register depends on the uses, which are named by their index among the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    /// Not at all.
    None,
    /// It gets the location of this use. The allocator adds the copy that two-address code needs.
    To(u8),
    /// It gets the location of one of two commutable uses: compare the locations to see which. The other may be on
    /// the stack if either use accepts that.
    Either(u8, u8),
    /// The register of one of these uses gives a shorter encoding, but any will do, as for `add` against `lea`. A use
    /// is on the stack only if the definition has the location of the other. Name one use twice if there is no other.
    Prefer(u8, u8),
}

/// One value that an instruction reads or writes, with its constraints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// The value.
    pub value: VirtualReg,
    /// Whether it is read or written.
    pub role: Role,
    /// For a definition: which use shares its register.
    pub tie: Tie,
    /// For a use: whether it may be read from its spill slot. For a tied definition: whether the instruction can update
    /// a slot in place, which is then the location of the tied use too. An instruction gets one memory location at most.
    pub accepts_stack: bool,
    /// The registers that will do, of those in the value's class.
    pub allowed: RegisterSet,
}

const _: () = assert!(size_of::<Operand>() <= 24);

impl Operand {
    const fn new(value: VirtualReg, role: Role) -> Self {
        Self { value, role, tie: Tie::None, accepts_stack: false, allowed: RegisterSet::ALL }
    }

    /// A use, in any register.
    pub const fn read(value: VirtualReg) -> Self {
        Self::new(value, Role::Use)
    }

    /// A definition, in any register.
    pub const fn write(value: VirtualReg) -> Self {
        Self::new(value, Role::Def)
    }

    /// A definition that is written before the uses are read.
    pub const fn write_early(value: VirtualReg) -> Self {
        Self::new(value, Role::EarlyDef)
    }

    /// A scratch register: an early definition of a value that nothing uses.
    pub const fn temporary(value: VirtualReg) -> Self {
        Self::write_early(value)
    }

    /// The operand, in `register` alone.
    pub const fn fixed(self, register: Register) -> Self {
        self.within(RegisterSet::single(register))
    }

    /// The operand, in one of `allowed`.
    pub const fn within(self, allowed: RegisterSet) -> Self {
        Self { allowed, ..self }
    }

    /// The operand, in a register or in its spill slot.
    pub const fn or_stack(self) -> Self {
        Self { accepts_stack: true, ..self }
    }

    /// The definition, with a tie to the uses.
    pub const fn tied(self, tie: Tie) -> Self {
        Self { tie, ..self }
    }
}
