//! How the machine layer and the register allocator see an AArch64 instruction.
//!
//! Its operands are the tied value, if it has one, and then its virtual registers in order.

use firth_ir::Catch;
use firth_regalloc::{Location, Machine, Operand, Register, RegisterClass, RegisterSet, Tie};

use super::features::fixed_registers;
use super::isa::*;
use crate::FunctionOptions;
use crate::machine::inline_asm::Statement;
use crate::machine::{Code, FrameNeeds, Instruction, Purpose, Spot, set_of};

/// `x0` to `x28` but for the scratch registers, and every vector register.
pub const ALLOCATABLE: RegisterSet = RegisterSet(!set_of(&[SCRATCH, SCRATCH2, FP, LR, SP]).0);
/// `v8` to `v15`, of which a callee keeps the lower halves.
pub const HALF_SAVED: RegisterSet = RegisterSet(0xff << vector(8).index());
/// Those, and `x19` to `x28`.
pub const CALLEE_SAVED: RegisterSet = RegisterSet(0x3ff << 19 | HALF_SAVED.0);
pub const CALLER_SAVED: RegisterSet = RegisterSet(ALLOCATABLE.0 & !CALLEE_SAVED.0);

/// Where a call that catches defines the exception, and what it catches by its second constant.
pub const EXCEPTION: Reg = general(9);
pub const CATCHES: [Option<Catch>; 4] = [None, Some(Catch::Cleanup), Some(Catch::All), Some(Catch::Asynchronous)];

/// The number in the `brk` of a plain trap, and that of code zero. Linux knows both.
const TRAP: i64 = 1000;
const CODED_TRAPS: i64 = 0x5500;

/// The registers that are left for a function with this frame.
pub fn machine(frame: &FrameNeeds, options: &FunctionOptions) -> Machine {
    let is_reserved = |reg: Reg| {
        reg == BASE && (frame.has_base_pointer() || options.pinned_register)
            || fixed_registers(options.target).contains(reg.into())
    };
    let class = |name, is_wanted: bool| {
        let all = CALLER_SAVED.iter().chain(CALLEE_SAVED.iter());
        let is_member = |&register: &Register| is_vector(register.into()) == is_wanted && !is_reserved(register.into());
        RegisterClass { name, order: all.filter(is_member).collect() }
    };
    Machine { classes: vec![class("general", false), class("vector", true)], callee_saved: CALLEE_SAVED & frame.kept }
}

/// A conditional branch, without its target.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct When {
    op: Op,
    size: Size,
    cond: Cond,
    bit: u8,
    reg: Reg,
}

impl When {
    pub fn branch(self) -> Inst {
        Inst::new(self.op, self.size, &[self.reg]).when(self.cond).and(self.bit)
    }
}

impl Instruction for Inst {
    type Condition = When;
    type Statement = Statement<Reg>;
    type Notes = ();

    const BASE: Reg = BASE;
    const LENGTH: Option<u8> = Some(4);

    fn for_purpose(purpose: Purpose) -> Inst {
        Inst::bare(match purpose {
            Purpose::Goto => Op::Goto,
            Purpose::Landing => Op::BtiJump,
            Purpose::Prologue => Op::Prologue,
            Purpose::Epilogue => Op::Epilogue,
            _ => return Inst::bare(Op::Brk).with(TRAP),
        })
    }

    #[inline]
    fn purpose(&self) -> Purpose {
        match self.op {
            Op::GrowStack | Op::SwapLoop | Op::AddLoop | Op::CompareSwapLoop | Op::PairSwapLoop => Purpose::Sequence,
            Op::Entry => Purpose::Entry,
            Op::Goto => Purpose::Goto,
            Op::B | Op::BCond | Op::Cbz | Op::Cbnz | Op::Tbz | Op::Tbnz => Purpose::Branch,
            Op::Br => Purpose::IndirectJump,
            Op::Bl | Op::Blr => Purpose::Call,
            Op::ThreadOffset => Purpose::HiddenCall,
            Op::TrapIf => Purpose::TrapIf,
            Op::TailCall => Purpose::TailCall,
            Op::Ret => Purpose::Return,
            Op::Brk => Purpose::Trap,
            Op::Asm => Purpose::Asm,
            Op::Label => Purpose::Label,
            Op::BtiJump => Purpose::Landing,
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
        (self.anchor, if self.anchor == Anchor::None { 0 } else { self.immediate as i32 })
    }

    fn number(&self) -> i64 {
        self.immediate
    }

    fn opcode(&self) -> u16 {
        self.op as u16 | u16::from(self.size.lane) << 12
    }

    fn registers(&mut self) -> impl Iterator<Item = &mut Reg> {
        std::iter::once(&mut self.tied).chain(&mut self.regs)
    }

    fn named_operands(&self, _: &Code<Inst>, operands: &mut Vec<Operand>) {
        operands.extend(self.tied.is_virtual().then(|| Operand::read(self.tied.into())));
        for (place, &reg) in self.regs.iter().enumerate().filter(|entry| entry.1.is_virtual()) {
            operands.push(match (place, self.op.role()) {
                (0, Role::Write) => Operand::write(reg.into()),
                (0, Role::WriteEarly) => Operand::write_early(reg.into()),
                (0, Role::Modify) => Operand::write(reg.into()).tied(Tie::To(0)),
                _ if self.op == Op::TailCall => Operand::read(reg.into()).within(CALLER_SAVED),
                _ => Operand::read(reg.into()),
            });
        }
    }

    fn condition(&self, locations: &[Location]) -> When {
        let reg = if let [Location::Register(register)] = *locations { register.into() } else { Reg::NONE };
        When {
            op: if self.op == Op::TrapIf { Op::BCond } else { self.op },
            size: self.size,
            cond: self.cond,
            bit: self.extra,
            reg,
        }
    }

    fn touches_memory(&self) -> bool {
        self.op.touches_memory()
    }

    fn stop(self) -> Inst {
        let stop = if self.anchor == Anchor::None {
            Inst::bare(Op::Brk).with(CODED_TRAPS + self.immediate)
        } else {
            Inst::bare(Op::Bl).to(self.anchor)
        };
        stop.at(self.position)
    }

    fn catches(&self) -> Option<Catch> {
        CATCHES[if self.purpose() == Purpose::Call { self.extra.into() } else { 0 }]
    }

    fn receive_exception(&self) -> [Vec<Inst>; 2] {
        [ZR, general(0)].map(|source| vec![Inst::new(Op::Mov, Size::X, &[EXCEPTION, source]).at(self.position)])
    }

    fn set_number(reg: Reg, number: u32) -> Inst {
        Inst::new(Op::Constant, Size::X, &[reg]).with(number.into())
    }

    fn dwarf_number(reg: Reg) -> u16 {
        u16::from(reg.index()) + if is_vector(reg) { 32 } else { 0 }
    }
}
