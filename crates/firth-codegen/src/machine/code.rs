//! A function's machine code between selection and register allocation, in SSA form over virtual registers.

use std::ops::Range;

use firth_ir::{Handle, Node, Position, SlotContents, TrapCode, Type};
use firth_regalloc::{self as regalloc, Origin, RegisterSet, VirtualReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Instruction, Purpose, Reg, Spot};
use crate::compiled::{Constant, JumpTable};

/// What a register holds, as far as moving it goes.
///
/// An integer's bits above its type are unspecified, unless selection knows better. Every move of an `Int32` clears
/// the register's upper half, so a value that starts with it clear keeps it so.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    Int32,
    Int64,
    Single,
    Double,
    /// Sixteen bytes: a vector, an `f128`, or the bytes of an `f80`.
    Vector,
    /// Thirty-two bytes, on a processor that holds those in one register.
    Wide,
    /// Sixty-four bytes.
    ExtraWide,
    /// A bit for each lane of a vector, in a register file of its own.
    Mask,
}

impl Kind {
    /// The kind of a value of type `ty`, or of each half of an `i128`.
    pub fn of(ty: Type) -> Kind {
        match ty {
            Type::Bool | Type::I8 | Type::I16 | Type::I32 => Kind::Int32,
            Type::I64 | Type::I128 => Kind::Int64,
            Type::F32 => Kind::Single,
            Type::F64 => Kind::Double,
            _ if ty.is_extra_wide() => Kind::ExtraWide,
            _ if ty.is_wide() => Kind::Wide,
            _ => Kind::Vector,
        }
    }

    pub fn is_int(self) -> bool {
        matches!(self, Kind::Int32 | Kind::Int64)
    }

    pub fn bytes(self) -> u8 {
        [4, 8, 4, 8, 16, 32, 64, 8][self as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub kind: Kind,
    pub origin: Origin,
    /// Unless the origin is `Computed`, an index into [`Code::recipes`].
    pub recipe: u32,
}

/// The registers that an instruction uses without naming them.
#[derive(Clone, Debug, Default)]
pub struct Implicit {
    /// A range of [`Code::implicit_operands`]. They follow the named ones, which their ties count too.
    pub operands: Range<u32>,
    pub clobbers: RegisterSet,
    /// For a call or a return, whether the upper half of a vector register carries part of a value.
    pub passes_wide: bool,
    /// For a call, the bytes of arguments that the callee takes off the stack. For a return or a tail call, those that
    /// the function itself does.
    pub popped: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub insts: Range<u32>,
    pub successors: SmallVec<[regalloc::Block; 2]>,
    pub parameters: SmallVec<[VirtualReg; 4]>,
    /// What the block's jump passes to the parameters of its only successor.
    pub arguments: SmallVec<[VirtualReg; 4]>,
    /// How often it runs for each call of the function.
    pub frequency: f32,
}

/// A piece of the frame.
#[derive(Clone, Debug)]
pub struct Slot {
    pub size: u64,
    pub align: u32,
    /// Slots with disjoint lifetimes may overlap.
    pub lifetime: Range<u32>,
    pub contents: SlotContents,
}

/// What the function asks of its frame, apart from spill slots and saved registers.
#[derive(Clone, Debug, Default)]
pub struct FrameNeeds {
    /// The first ones are the IR's.
    pub slots: Vec<Slot>,
    /// The bytes at the bottom that hold the arguments of calls.
    pub outgoing: u64,
    /// The alignment that the stack pointer needs.
    pub align: u32,
    pub calls: bool,
    /// Whether the stack pointer moves after the prologue.
    pub is_dynamic: bool,
    pub has_frame_pointer: bool,
    /// The registers that the function must give back as it found them.
    pub kept: RegisterSet,
    /// The registers that the conventions of its callees let them overwrite.
    pub clobbered: RegisterSet,
    pub arguments: ArgumentArea,
    /// The slot of the stack protector's canary, which lies above all others.
    pub canary: Option<u32>,
}

/// The arguments on the stack of a function that takes them off itself, as the tail convention has it.
///
/// Its first act is to extend the area downwards, until the arguments of each of its tail calls fit. Any list of
/// arguments ends at the top, so after any chain of tail calls the caller finds the stack pointer there.
///
/// ```text
/// top: the frame address  ->  | its own    | those of a |
///                             | arguments  | tail call  |
///      stack on entry     ->  |------------|            |
///                             | growth     |            |
///      `Anchor::Incoming` ->  |------------|------------|
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct ArgumentArea {
    /// The bytes in all, and how many of them the function adds.
    pub size: u32,
    pub growth: u32,
}

/// What a table tells the program's runtime about some instructions.
#[derive(Clone, Debug)]
pub enum Site {
    Trap(TrapCode, Position),
    /// A call, with the slots that hold references during it and the bytes that its callee pops.
    Safepoint(Vec<u32>, u32),
}

impl Site {
    /// Whether this concerns `inst`, of the instructions for its node.
    pub fn concerns(&self, inst: &impl Instruction) -> bool {
        match self {
            Site::Trap(..) => matches!(inst.purpose(), Purpose::Trap | Purpose::TrapIf) || inst.touches_memory(),
            Site::Safepoint(..) => inst.purpose() == Purpose::Call,
        }
    }
}

impl FrameNeeds {
    /// Whether neither the stack pointer nor the frame pointer is at a known distance from the slots.
    pub fn has_base_pointer(&self) -> bool {
        self.is_dynamic && self.align > 16
    }
}

/// What the code refers to, which stays as it is from selection to emission.
pub struct Pools<I: Instruction> {
    pub constants: Vec<Constant>,
    /// Their labels are blocks.
    pub jump_tables: Vec<JumpTable>,
    pub runtime: Vec<&'static str>,
    /// The blocks whose address is taken, with their symbols.
    pub labels: Vec<(u32, u32)>,
    /// Where in the frame the variables of the source are.
    pub homes: Vec<(firth_ir::debug::DeclarationId, Spot)>,
    /// The symbol and the slot that `on_unwind` names.
    pub personality: Option<(u32, u32)>,
    /// Each `asm` statement, with the registers that its operands get.
    pub asms: Vec<(I::Statement, Vec<Reg>)>,
    pub sites: Vec<Site>,
}

/// What an `asm` statement with labels needs once registers are allocated.
#[derive(Clone, Copy, Debug)]
pub struct AsmGoto {
    pub labels: u32,
    /// The operand that is to hold the number of the way that it went, if anything reads that.
    pub way_operand: Option<usize>,
}

/// The place of `name` in a list of runtime functions, to which it is added if it is new.
pub fn index_of(names: &mut Vec<&'static str>, name: &'static str) -> u32 {
    let index = names.iter().position(|&known| known == name).unwrap_or(names.len());
    names.resize(names.len().max(index + 1), name);
    index as u32
}

/// How the code relates to the IR, for debuggers.
#[derive(Debug)]
pub struct Meanings {
    /// Two for each node, the second for the high half of an `i128`.
    pub registers: Vec<Reg>,
    pub params: Vec<[Reg; 2]>,
    /// The node that ends each block.
    pub terminators: Vec<Node>,
}

impl Meanings {
    /// The registers of a node, if it has any.
    pub fn of(&self, node: Node) -> [Reg; 2] {
        [0, 1].map(|half| self.registers[2 * node.index() + half])
    }
}

pub struct Code<I: Instruction> {
    pub insts: Vec<I>,
    /// Each comes after its dominators.
    pub blocks: Vec<Block>,
    pub values: Vec<Value>,
    /// For each value that is rematerialised, the instruction that computes it into its first operand.
    pub recipes: Vec<I>,
    /// Indexed by [`Instruction::implicit`]. The first entry is empty.
    pub implicit: Vec<Implicit>,
    pub implicit_operands: Vec<regalloc::Operand>,
    pub frame: FrameNeeds,
    pub pools: Pools<I>,
    /// For the position of each node that has a site, the number that its instructions get.
    pub site_numbers: FxHashMap<u32, u32>,
    pub calls_returning_twice: bool,
    /// Whether it has a call that catches, or a conditional trap.
    pub has_side_exits: bool,
    /// By their indices in [`Pools::asms`].
    pub asm_gotos: FxHashMap<u32, AsmGoto>,
    /// The statements that leave the stack alone, by those indices, each with the registers that it destroys.
    pub asms_without_stack: Vec<(usize, RegisterSet)>,
    /// The blocks that branch on the way that an `asm goto` went, with a bit for each way that takes the first edge.
    pub way_branches: FxHashMap<u32, u64>,
    pub notes: I::Notes,
    /// Present if the function has snapshots for debuggers.
    pub meanings: Option<Meanings>,
}

impl<I: Instruction> Code<I> {
    pub fn new() -> Self {
        let (constants, jump_tables, runtime, labels, homes, personality, asms, sites) = Default::default();
        Code {
            insts: Vec::new(),
            blocks: Vec::new(),
            values: Vec::new(),
            recipes: Vec::new(),
            implicit: vec![Implicit::default()],
            implicit_operands: Vec::new(),
            frame: FrameNeeds::default(),
            pools: Pools { constants, jump_tables, runtime, labels, homes, personality, asms, sites },
            site_numbers: FxHashMap::default(),
            calls_returning_twice: false,
            has_side_exits: false,
            asm_gotos: FxHashMap::default(),
            asms_without_stack: Vec::new(),
            way_branches: FxHashMap::default(),
            notes: I::Notes::default(),
            meanings: None,
        }
    }

    pub fn value(&self, reg: Reg) -> &Value {
        &self.values[reg.virtual_index() as usize]
    }

    pub fn implicit_operands(&self, inst: &I) -> &[regalloc::Operand] {
        let range = &self.implicit[inst.implicit() as usize].operands;
        &self.implicit_operands[range.start as usize..range.end as usize]
    }
}
