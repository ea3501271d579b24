//! How the machine layer sees an x86-64 instruction.

use firth_ir::Catch;
use firth_regalloc as regalloc;

use super::inline_asm::Statement;
use super::instruction_set::InstructionSet;
use super::isa::*;
use crate::machine::{self, Instruction, Kind, Purpose, Spot};

pub type Code = machine::Code<Inst>;

#[derive(Debug, Default)]
pub struct Notes {
    /// Whether instructions take their AVX forms, and whether any value fills a `%ymm` register.
    pub uses_vex: bool,
    pub has_wide_values: bool,
    /// If any instruction is one of AVX-512, what the function may use. Only then does it get the further registers.
    pub evex: Option<InstructionSet>,
    /// Whether the entry hook, if there is one, is called through the global offset table.
    pub hook_is_far: bool,
    /// If registers are to be cleared: whether the x87 stack is used, and how many results are left on it.
    pub uses_x87: bool,
    pub x87_results: usize,
    /// Whether `%rbp` is set aside to [point among the slots](super::slot_pointer).
    pub has_slot_pointer: bool,
}

/// A branch is taken if `cond` holds, or if `or_unordered` and the parity flag is set.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct When {
    pub cond: Cond,
    pub or_unordered: bool,
}

impl Kind {
    /// The size of the instructions that compute such a value.
    pub(super) fn size(self) -> Size {
        [Size::L, Size::Q, Size::X, Size::X, Size::X, Size::Y, Size::Z, Size::None][self as usize]
    }

    /// The instruction that loads or stores such a value.
    pub(super) fn transfer(self) -> Op {
        [Op::Mov, Op::Mov, Op::Movss, Op::Movsd, Op::Movups, Op::Movups, Op::Movups, Op::Kmovq][self as usize]
    }
}

/// Where a call that catches leaves the exception.
pub const EXCEPTION: Reg = RCX;

const CATCHES: [Option<Catch>; 4] = [None, Some(Catch::Cleanup), Some(Catch::Asynchronous), Some(Catch::All)];

impl Inst {
    /// This call, catching. Its immediate says what, and how many results it leaves on the x87 stack.
    pub(super) fn catching(self, catch: Catch, x87_results: usize) -> Inst {
        let kind = CATCHES.iter().position(|&known| known == Some(catch)).expect("every kind is listed");
        Inst { immediate: (x87_results * CATCHES.len() + kind) as i64, ..self }
    }
}

impl Instruction for Inst {
    type Condition = When;
    type Statement = Statement;
    type Notes = Notes;

    const BASE: Reg = RBX;

    fn for_purpose(purpose: Purpose) -> Inst {
        let op = match purpose {
            Purpose::Goto => Op::Goto,
            Purpose::Landing => Op::Endbr64,
            Purpose::Prologue => Op::Prologue,
            Purpose::Epilogue => Op::Epilogue,
            _ => Op::Ud2,
        };
        Inst::new(op, Size::None)
    }

    #[inline]
    fn purpose(&self) -> Purpose {
        match self.op {
            Op::GrowStack => Purpose::Sequence,
            Op::Entry => Purpose::Entry,
            Op::Goto => Purpose::Goto,
            Op::Branch => Purpose::Branch,
            Op::Jmp => Purpose::IndirectJump,
            Op::Call => Purpose::Call,
            Op::ThreadLocalCall => Purpose::HiddenCall,
            Op::TrapIf => Purpose::TrapIf,
            Op::TailCall => Purpose::TailCall,
            Op::Ret => Purpose::Return,
            Op::Ud1 | Op::Ud2 => Purpose::Trap,
            Op::Asm => Purpose::Asm,
            Op::Label => Purpose::Label,
            Op::Endbr64 => Purpose::Landing,
            Op::Prologue => Purpose::Prologue,
            Op::Epilogue => Purpose::Epilogue,
            _ => Purpose::Plain,
        }
    }

    fn flags(&self) -> Flags {
        self.op.flags()
    }

    fn position(&self) -> u32 {
        self.position
    }

    fn at(self, position: u32) -> Inst {
        Inst { position, ..self }
    }

    fn implicit(&self) -> u32 {
        self.implicit
    }

    fn with_implicit(self, implicit: u32) -> Inst {
        Inst { implicit, ..self }
    }

    fn spot(&self) -> Spot {
        (self.address.anchor, self.address.displacement)
    }

    fn number(&self) -> i64 {
        self.immediate
    }

    fn opcode(&self) -> u16 {
        self.op as u16
    }

    fn registers(&mut self) -> impl Iterator<Item = &mut Reg> {
        self.registers_mut().into_iter()
    }

    fn named_operands(&self, code: &Code, operands: &mut Vec<regalloc::Operand>) {
        code.named_operands(self, operands);
    }

    fn condition(&self, _: &[regalloc::Location]) -> When {
        When { cond: self.cond, or_unordered: self.op == Op::Branch && self.immediate != 0 }
    }

    fn touches_memory(&self) -> bool {
        self.has_memory() && self.op != Op::Lea
    }

    fn stop(self) -> Inst {
        let stop = match self.operand(0) {
            Some(target) => Inst::unary(Op::Call, Size::None, target),
            None => Inst::binary(Op::Ud1, Size::L, RAX, Address::based(RAX, self.immediate as i32)),
        };
        stop.at(self.position)
    }

    fn catches(&self) -> Option<Catch> {
        if self.op == Op::Call { CATCHES[self.immediate as usize % CATCHES.len()] } else { None }
    }

    fn receive_exception(&self) -> [Vec<Inst>; 2] {
        let mut thrown = vec![Inst::binary(Op::Mov, Size::Q, EXCEPTION, RAX).at(self.position)];
        // The code after the call pops its results from the x87 stack.
        thrown.resize(1 + self.immediate as usize / CATCHES.len(), Inst::new(Op::Fldz, Size::None).at(self.position));
        [vec![Inst::binary(Op::Mov, Size::L, EXCEPTION, 0).at(self.position)], thrown]
    }

    fn set_number(reg: Reg, number: u32) -> Inst {
        Inst::binary(Op::Mov, Size::L, reg, i64::from(number))
    }

    fn dwarf_number(reg: Reg) -> u16 {
        let number = u16::from(reg.number());
        match reg.bank() {
            Bank::Vector if reg.is_upper_vector() => 51 + number,
            Bank::Vector => 17 + number,
            Bank::Mask => 118 + number,
            _ => [0, 2, 1, 3, 7, 6, 4, 5].get(usize::from(number)).copied().unwrap_or(number),
        }
    }

    /// The register that a condition is set in may be cleared before the comparison.
    fn may_write_early(&self) -> bool {
        self.op == Op::Set
    }

    fn spoils_registers(&self) -> bool {
        self.op == Op::Zeroupper
    }
}
