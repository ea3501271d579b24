//! The machine layer: all of a back end that is the same for every processor.
//!
//! It is generic over the type of an [`Instruction`]. A target drives it through these steps:
//!
//! | module | what it does | what the target adds |
//! |---|---|---|
//! | [`abi`] | turns aggregates into scalars, before the optimizer runs | how each one travels |
//! | `results` | sends results through memory if there are too many | how many fit in registers |
//! | [`aligned_slots`] | finds room for over-aligned slots if the frame has no base register | |
//! | [`inline_asm`] | settles the operands of `asm`, and fills in its template | the letters and the modifiers |
//! | [`legalize`] | rewrites the operations that have no pattern | which those are |
//! | [`select`] | walks the placed graph, and makes [`Code`] in SSA form | the patterns, addresses and calls |
//! | `allocate` | shows that code to the register allocator | the registers, and each instruction's operands |
//! | [`finish`] | applies the allocation, orders the blocks, and emits them with their notes | frames, peepholes, encoding |

pub mod abi;
pub mod aligned_slots;
mod allocate;
mod code;
pub mod conventions;
pub mod finish;
pub mod inline_asm;
pub mod legalize;
mod operand;
mod results;
pub mod select;

use std::fmt::Debug;
use std::hash::Hash;

use firth_ir::{Function, Handle, Node, Position};
use firth_regalloc as regalloc;

use crate::Error;
pub use code::*;
pub use operand::*;

/// What an instruction is to the machine layer.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Purpose {
    Plain,
    /// It becomes several instructions, which write a register before the last one.
    Sequence,
    /// It defines the function's arguments.
    Entry,
    /// It ends a block that has one successor, two, or any number.
    Goto,
    Branch,
    IndirectJump,
    Call,
    /// A call that the source does not show, in a sequence of the target's own.
    HiddenCall,
    TailCall,
    Return,
    Trap,
    /// It stops the program if its condition holds.
    TrapIf,
    Asm,
    /// A label within a block.
    Label,
    /// It marks a place where an indirect branch may land.
    Landing,
    Prologue,
    Epilogue,
}

/// What an instruction does with the flags.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Flags {
    Keep,
    Read,
    /// Leaves nothing of the earlier flags that compiled code relies on.
    Write,
    ReadWrite,
}

/// The statement is beyond our instruction table, so its function must be emitted as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NeedsText;

/// A machine instruction, in the one form that it has from selection to encoding.
pub trait Instruction: Copy + Eq + Hash + Debug {
    /// What a branch tests, once registers are allocated.
    type Condition: Copy + PartialEq + Debug;
    /// A selected `asm` statement.
    type Statement;
    /// What selection tells the later steps about the whole function.
    type Notes: Default;

    /// The register that addresses the slots if [`FrameNeeds::has_base_pointer`]. It is also the pinned register, as no
    /// convention passes an argument in it.
    const BASE: Reg;
    /// The bytes in each instruction, if all are alike. One of these may then be written as several, of which only the
    /// last does the work.
    const LENGTH: Option<u8> = None;

    /// The instruction without operands that has this purpose: `Goto`, `Trap`, `Landing`, `Prologue` or `Epilogue`.
    fn for_purpose(purpose: Purpose) -> Self;
    fn purpose(&self) -> Purpose;
    fn flags(&self) -> Flags;

    /// See [`source_position`].
    fn position(&self) -> u32;
    fn at(self, position: u32) -> Self;

    /// An index into [`Code::implicit`]. After allocation it is zero, or one more than an index into [`Pools::sites`].
    fn implicit(&self) -> u32;
    fn with_implicit(self, index: u32) -> Self;

    /// What it refers to, or [`Anchor::None`].
    fn spot(&self) -> Spot;
    /// Its constant. That of an `asm` is its index in [`Pools::asms`].
    fn number(&self) -> i64;
    /// The number of its operation.
    fn opcode(&self) -> u16;

    /// Every place in it that may hold a register.
    fn registers(&mut self) -> impl Iterator<Item = &mut Reg>;
    /// Appends the virtual registers that it names, with their constraints.
    fn named_operands(&self, code: &Code<Self>, operands: &mut Vec<regalloc::Operand>);
    /// What a `Branch` tests, given the locations of its operands.
    fn condition(&self, locations: &[regalloc::Location]) -> Self::Condition;

    /// Whether it reads or writes memory that it names.
    fn touches_memory(&self) -> bool;

    /// What a `TrapIf` runs if its condition holds.
    fn stop(self) -> Self;
    /// What a call catches. It then defines the exception too, in a register that no result has.
    fn catches(&self) -> Option<firth_ir::Catch>;
    /// What gives that register its value: if this call returns, and if the unwinder brings an exception.
    fn receive_exception(&self) -> [Vec<Self>; 2];

    /// Puts a small number into a physical register.
    fn set_number(reg: Reg, number: u32) -> Self;

    /// The number by which debuggers and unwinders know a physical register.
    fn dwarf_number(reg: Reg) -> u16;

    /// Whether a peephole may write its result before the instruction that precedes it.
    fn may_write_early(&self) -> bool {
        false
    }

    /// Whether it spoils registers that no operand names, so that a debugger must not trust them afterwards.
    fn spoils_registers(&self) -> bool {
        false
    }
}

/// An instruction's position is one more than the number of the node that it came from, or zero.
pub fn source_position(function: &Function, position: u32) -> Position {
    position.checked_sub(1).map_or(Position::NONE, |node| function.position_of(Node::new(node as usize)))
}

pub fn too_few_registers() -> Error {
    Error::new("'asm' needs more registers than there are, or one register for two purposes")
}

/// What stands for a mnemonic in the payload of an intrinsic: its FNV-1a hash.
pub fn mnemonic_hash(mnemonic: &str) -> u32 {
    mnemonic.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
