//! Machine code as the register allocator sees it.
//!
//! An instruction's operands are its virtual registers in the order of [`Inst::registers_mut`], then its implicit
//! ones. Their roles, and whether a spill slot will do in place of a register, come from the instruction table.

use firth_regalloc::{Machine, Operand, Register, RegisterClass, RegisterSet, Tie};

use super::abi::CALLEE_SAVED;
use super::code::Code;
use super::instruction_set::{Extension, InstructionSet};
use super::isa::*;
use crate::machine::{Instruction, Kind, Purpose, set_of};

/// Every register that may be allocated without AVX-512.
pub const ALLOCATABLE: RegisterSet = RegisterSet(0xffff_ffff & !(1 << RSP.index()));

/// The registers that a call may overwrite.
pub const CALLER_SAVED: RegisterSet = RegisterSet(ALLOCATABLE.0 & !set_of(&CALLEE_SAVED).0);

/// What a prologue may overwrite without the allocator's knowledge.
pub const PROLOGUE_SCRATCH: RegisterSet = set_of(&[R11]);

pub const VECTOR_REGISTERS: RegisterSet = RegisterSet(0xffff << Reg::xmm(0).index());

/// The vector and the mask registers that AVX-512 adds. No convention preserves any of them.
pub const EVEX_REGISTERS: RegisterSet = RegisterSet(0xff_ffff << Reg::xmm(16).index());

/// The registers that are left for a function.
pub fn machine(code: &Code, fixed: RegisterSet) -> Machine {
    let frame = &code.frame;
    let reserved = |reg: Reg| {
        (reg == RBP && (frame.has_frame_pointer || code.notes.has_slot_pointer))
            || (reg == RBX && frame.has_base_pointer())
    };
    let general = [RAX, RDX, RCX, RSI, RDI, R8, R9, R10, R11, RBX, RBP, R14, R15, R12, R13];
    let mut general = Vec::from(general.map(Register::from));
    general.retain(|&register| !reserved(register.into()) && !fixed.contains(register));
    let vector =
        (0..if code.upper_vectors().is_some() { 32 } else { 16 }).map(|number| Reg::xmm(number).into()).collect();
    let mut classes =
        vec![RegisterClass { name: "general", order: general }, RegisterClass { name: "vector", order: vector }];
    if code.notes.evex.is_some() {
        classes.push(RegisterClass { name: "mask", order: (1..8).map(|number| Reg::mask(number).into()).collect() });
    }
    Machine { classes, callee_saved: set_of(&CALLEE_SAVED) & frame.kept }
}

/// What a call destroys whatever its callee does: the upper halves of wide registers are cleared round calls.
pub fn always_clobbered(code: &Code) -> RegisterSet {
    if code.notes.has_wide_values { VECTOR_REGISTERS } else { RegisterSet::EMPTY }
}

/// Whether the tied operand and the second one may change places; for a `cmov`, if its condition is negated, and
/// for a fused multiplication, in its other form.
fn commutes(op: Op) -> bool {
    use Op::*;
    matches!(op, Add | And | Or | Xor | Imul | Cmov | Addss | Addsd | Addps | Addpd | Mulss | Mulsd | Mulps | Mulpd)
        || matches!(op, Andps | Orps | Xorps | Pand | Por | Pxor | Paddb | Paddw | Paddd | Paddq | Pmullw | Pmulld)
        || matches!(op, Pcmpeqb | Pcmpeqw | Pcmpeqd | Pmuludq)
        || op.replacing_factor().is_some()
}

impl Code {
    /// The function's instruction set, if it gets 32 vector registers. Moving a narrow value there takes AVX-512VL.
    fn upper_vectors(&self) -> Option<InstructionSet> {
        self.notes.evex.filter(|set| set.has(Extension::Avx512vl))
    }

    /// Lets every call destroy the registers of AVX-512, if the function has them.
    pub(super) fn clobber_evex_registers(&mut self) {
        if self.notes.evex.is_none() {
            return;
        }
        for call in self.insts.iter().filter(|inst| matches!(inst.purpose(), Purpose::Call | Purpose::HiddenCall)) {
            self.implicit[call.implicit as usize].clobbers |= EVEX_REGISTERS;
        }
    }

    /// Adds what AVX-512 asks of the named `operands` of `inst`.
    fn constrain_for_evex(&self, inst: &Inst, operands: &mut [Operand]) {
        if inst.keeps_other_lanes() {
            // The lanes are the first implicit operand. A gather may not overwrite its indices.
            let (tie, result) = (Tie::To(operands.len() as u8), &mut operands[usize::from(inst.tied.is_some())]);
            let write = if inst.op.is_scattered() { Operand::write_early } else { Operand::write };
            *result = write(result.value).tied(tie);
        }
        let Some(set) = self.upper_vectors() else { return };
        let above = Inst { tied: Reg::xmm(16), ..*inst }.encodable();
        let is_encoded = inst.vex && above.op.evex().is_some() && above.extensions().all(|needed| set.has(needed));
        if !is_encoded && !matches!(inst.op, Op::Define | Op::Clear | Op::AllOnes | Op::MoveVectorIf) {
            let upper = RegisterSet(VECTOR_REGISTERS.0 << 16);
            let is_vector = |operand: &&mut Operand| {
                !matches!(self.values[operand.value.index()].kind, Kind::Int32 | Kind::Int64 | Kind::Mask)
            };
            operands.iter_mut().filter(is_vector).for_each(|operand| operand.allowed -= upper);
        }
    }

    /// How many bytes operand `index` would cover in memory, if it may be there.
    fn memory_width(&self, inst: &Inst, index: usize) -> Option<u32> {
        if inst.op == Op::Sum {
            return Some(inst.size.bytes());
        }
        // With a register for its bit number, a bit test on memory reaches beyond its operand.
        if matches!(inst.op, Op::Bt | Op::Bts | Op::Btr | Op::Btc | Op::Xchg | Op::Xadd) || inst.vex && index == 0 {
            return None;
        }
        let mut in_memory = *inst;
        in_memory.set_operand(index, Address::NULL.into());
        match in_memory.row()?.forms[index] {
            Form::Value(_, width) => Some(width.memory_bytes(inst.size)),
            _ => None,
        }
    }

    pub(super) fn named_operands(&self, inst: &Inst, operands: &mut Vec<Operand>) {
        let is_free = !inst.has_memory();
        let width = |index| if is_free { self.memory_width(inst, index) } else { None };
        let bytes = |reg: Reg| u32::from(self.value(reg).kind.bytes());
        let read = |reg: Reg, width: Option<u32>| Operand {
            accepts_stack: width.is_some_and(|width| width <= bytes(reg)),
            ..Operand::read(reg.into())
        };
        let second = inst.reg(1).filter(|reg| reg.is_virtual());
        let modified = usize::from(inst.op.role() == Role::Exchange);
        let exchanges =
            second.is_some() && commutes(inst.op) && !inst.masking.merges() || inst.op == Op::Sum && second.is_some();
        // An update in place must cover the whole slot, or the upper half would not be cleared.
        let updates_in_place = inst.tied.is_some()
            && width(0).is_some_and(|width| bytes(inst.tied) == width && inst.reg(0).map(bytes) == Some(width));
        // Operands that may change places may also change roles, so either must be wide enough to be read from its slot.
        let suits_both = |&width: &u32| {
            !exchanges || [inst.tied].into_iter().chain(second).all(|reg| !reg.is_virtual() || width <= bytes(reg))
        };
        let second_width = second.and_then(|_| width(1)).filter(suits_both);
        if inst.tied.is_some() {
            let width = second_width.filter(|_| exchanges && !inst.vex);
            operands.push(read(inst.tied, width));
        }
        for index in 0..3 {
            let Some(reg) = inst.reg(index).filter(|reg| reg.is_virtual()) else { continue };
            operands.push(if index == modified && inst.op.role() != Role::Read {
                let tie = match inst.op {
                    _ if inst.tied.is_none() || inst.has_three_address_form() => Tie::None,
                    Op::Sum => Tie::Prefer(0, if exchanges { 2 } else { 0 }),
                    _ if exchanges => Tie::Either(0, 2),
                    _ => Tie::To(0),
                };
                Operand { accepts_stack: updates_in_place, ..Operand::write(reg.into()).tied(tie) }
            } else if index > 0 && takes_count_in_cl(inst, index) {
                Operand::read(reg.into()).fixed(RCX.into())
            } else if inst.op == Op::TailCall {
                Operand::read(reg.into()).within(CALLER_SAVED)
            } else {
                read(reg, if index == 1 { second_width } else { width(index) })
            });
        }
        let address = [inst.address.base, inst.address.index];
        operands.extend(address.into_iter().filter(|reg| reg.is_virtual()).map(|reg| Operand::read(reg.into())));
        if self.notes.evex.is_some() {
            self.constrain_for_evex(inst, operands);
        }
    }
}

fn takes_count_in_cl(inst: &Inst, index: usize) -> bool {
    matches!((inst.op, index), (Op::Shl | Op::Shr | Op::Sar | Op::Rol | Op::Ror, 1) | (Op::Shld | Op::Shrd, 2))
}
