//! The stack frame: where each slot lies, and the code that sets the frame up and takes it down.
//!
//! ```text
//! arguments on the stack    <- the frame address, a multiple of 16
//! other saved registers
//! x29 and x30               <- x29, only with `alloca`, a large or over-aligned frame, or when asked for
//! canary
//! slots, the large ones above the small ones
//! arguments of calls        <- sp
//! ```
//!
//! A small frame without a canary or arguments has its slots above the saved registers instead. The first save then
//! makes room for everything.

use firth_ir::{Convention, Switches};
use firth_regalloc::RegisterSet;

use super::Body;
use super::emit::Emitter;
use super::rewrite::probe_loop;
use crate::aarch64::code::HALF_SAVED;
use crate::aarch64::features::{Feature, fixed_registers};
use crate::aarch64::isa::*;
use crate::compiled::{FramePlace, Home, UnwindStep};
use crate::machine::finish::{self, PAGE, place_slots};
use crate::machine::{ArgumentArea, Code, Instruction, Purpose, Spot};
use crate::{Error, FunctionOptions, StackUsage};

/// How far a load can step the stack pointer back: one of a pair, and one of a single register.
const PAIR_STEP: u64 = 496;
const SINGLE_STEP: u64 = 240;

pub(super) struct Frame {
    /// The saved registers, sixteen bytes at a time from the bottom. The second of a pair may be missing.
    saved: Vec<[Reg; 2]>,
    /// How much of a vector register is saved. A whole one is a pair by itself.
    vector_size: Size,
    pub arguments: ArgumentArea,
    /// How far the first save lowers the stack pointer, and how far the prologue lowers it after the last.
    first_step: i64,
    second_step: i64,
    /// The alignment that the prologue forces on the stack pointer.
    realignment: Option<i64>,
    has_frame_pointer: bool,
    is_dynamic: bool,
    probes: bool,
    signs_return_address: bool,
    slot_bytes: u64,
    /// The register that slots are addressed from, and the distance to each.
    base: Reg,
    offsets: Vec<i64>,
}

/// The registers that the function itself writes. The allocator also counts those that a callee keeps only in part.
fn written(code: &Code<Inst>, body: &Body) -> RegisterSet {
    let mut set = RegisterSet::EMPTY;
    let insts = body.blocks.iter().flat_map(|block| &block.insts);
    insts.flat_map(Inst::written).filter(|&reg| reg != ZR).for_each(|reg| set.insert(reg.into()));
    for inst in code.insts.iter().filter(|inst| inst.op == Op::Asm) {
        set |= code.implicit[inst.implicit as usize].clobbers;
        code.pools.asms[inst.immediate as usize].1.iter().for_each(|&reg| set.insert(reg.into()));
    }
    set
}

impl Frame {
    pub fn lay_out(
        code: &Code<Inst>,
        body: &Body,
        convention: Convention,
        options: &FunctionOptions,
    ) -> Result<Frame, Error> {
        let (needs, keeps_whole) = (&code.frame, convention == Convention::PreserveAll);
        let halved = if keeps_whole && needs.calls { HALF_SAVED } else { RegisterSet::EMPTY };
        let written = (written(code, body) | needs.clobbered | halved) - fixed_registers(options.target);
        let is_naked = options.conventions.portable().is_some_and(|portable| portable.is_naked);
        let written = if is_naked { RegisterSet::EMPTY } else { written };
        let (offsets, end) = place_slots(&needs.slots, needs.canary, needs.outgoing);
        if end > i32::MAX as u64 - (1 << 20) - u64::from(needs.align) {
            return Err(Error::new("the function's stack frame is larger than 2 GB"));
        }
        let (depth, realignment) = (end.next_multiple_of(16), (needs.align > 16).then_some(i64::from(needs.align)));
        let has_frame_pointer = needs.has_frame_pointer || depth >= PAGE as u64;
        let saves_link = has_frame_pointer || needs.calls || written.contains(LR.into());
        let is_saved = |&reg: &Reg| written.contains(reg.into()) || reg == BASE && needs.has_base_pointer();
        let (vectors, others): (Vec<Reg>, Vec<Reg>) =
            needs.kept.iter().map(Reg::from).filter(is_saved).partition(|&reg| is_vector(reg));
        let integers: Vec<Reg> =
            has_frame_pointer.then_some(FP).into_iter().chain(saves_link.then_some(LR)).chain(others).collect();
        let pairs = integers.chunks(2).chain(vectors.chunks(if keeps_whole { 1 } else { 2 }));
        let saved: Vec<[Reg; 2]> = pairs.map(|pair| [pair[0], pair.get(1).copied().unwrap_or(Reg::NONE)]).collect();

        let saves = 16 * saved.len() as u64;
        let reach = saved.first().map_or(0, |pair| if pair[1].is_some() { PAIR_STEP } else { SINGLE_STEP });
        let is_plain = needs.outgoing == 0 && needs.canary.is_none() && !needs.is_dynamic && realignment.is_none();
        let is_compact = is_plain && saves + depth <= reach;
        let (first_step, second_step) = if is_compact { (saves + depth, 0) } else { (saves, depth) };
        let (base, bottom) = match (needs.is_dynamic, realignment) {
            (true, Some(_)) => (BASE, 0),
            (true, None) => (FP, -(depth as i64)),
            _ => (SP, if is_compact { saves as i64 } else { 0 }),
        };
        Ok(Frame {
            saved,
            vector_size: if keeps_whole { Size::Q } else { Size::D },
            arguments: needs.arguments,
            first_step: first_step as i64,
            second_step: second_step as i64,
            realignment,
            has_frame_pointer,
            is_dynamic: needs.is_dynamic,
            probes: options.settings.has(Switches::PROBE_STACK) && depth as i64 + realignment.unwrap_or(0) >= PAGE,
            signs_return_address: Feature::SignedReturns.is_in(options.target)
                && (saves_link || Feature::SignedLeaves.is_in(options.target) && !is_naked),
            slot_bytes: end - needs.outgoing,
            base,
            offsets: offsets.into_iter().map(|offset| bottom + offset as i64).collect(),
        })
    }

    pub fn usage(&self) -> StackUsage {
        let total = (self.first_step + self.second_step + self.realignment.unwrap_or(0)) as u64
            + u64::from(self.arguments.growth);
        StackUsage { slots: self.slot_bytes, total, is_dynamic: self.is_dynamic, is_bounded: true }
    }

    /// A register, and the distance from it to the frame address.
    fn frame_address(&self, is_framed: bool) -> (Reg, i64) {
        match is_framed {
            true if self.has_frame_pointer => (FP, self.first_step),
            true => (SP, self.first_step + self.second_step),
            false => (SP, 0),
        }
    }

    /// Replaces an anchor in the frame with a base and an offset.
    pub fn resolve(&self, mut inst: Inst, is_framed: bool) -> Inst {
        let (base, offset) = match inst.anchor {
            Anchor::Slot(slot) => (self.base, self.offsets[slot as usize]),
            Anchor::Incoming => self.frame_address(is_framed),
            _ => return inst,
        };
        (inst.anchor, inst.regs[1], inst.immediate) = (Anchor::None, base, inst.immediate + offset);
        inst
    }

    fn note_frame_address(&self, is_framed: bool, out: &mut Emitter) {
        let (register, offset) = self.frame_address(is_framed);
        out.unwind(UnwindStep::FrameAddress { register: Inst::dwarf_number(register), offset: offset as i32 });
    }

    fn note_pair(&self, index: usize, is_saved: bool, out: &mut Emitter) {
        for (&reg, offset) in self.saved[index].iter().filter(|reg| reg.is_some()).zip([0, 8]) {
            let (register, offset) = (Inst::dwarf_number(reg), 16 * index as i32 + offset - self.first_step as i32);
            out.unwind(if is_saved { UnwindStep::Saved { register, offset } } else { UnwindStep::Restored(register) });
        }
    }

    /// Tells the unwinder the whole state, where the code before has the other one.
    pub fn describe(&self, is_framed: bool, out: &mut Emitter) {
        self.note_frame_address(is_framed, out);
        (0..self.saved.len()).for_each(|index| self.note_pair(index, is_framed, out));
        if self.signs_return_address {
            out.unwind(UnwindStep::ToggleSigning);
        }
    }

    /// Saves or restores one pair. The first also moves the stack pointer.
    fn transfer(&self, index: usize, is_save: bool, out: &mut Emitter) {
        let [first, second] = self.saved[index];
        let op = [[Op::Ldr, Op::Ldp], [Op::Str, Op::Stp]][usize::from(is_save)][usize::from(second.is_some())];
        let inst =
            Inst::new(op, if is_vector(first) { self.vector_size } else { Size::X }, &[first, SP, Reg::NONE, second]);
        let is_near = self.first_step as u64 <= if second.is_some() { PAIR_STEP } else { SINGLE_STEP };
        match (index, is_save) {
            (0, true) if is_near => out.inst(inst.with(-self.first_step).modified(Modifier::PreIndex, 0)),
            (0, false) if is_near => out.inst(inst.with(self.first_step).modified(Modifier::PostIndex, 0)),
            (0, true) => {
                out.add(SP, SP, -self.first_step);
                out.unwind(UnwindStep::FrameOffset(self.first_step as i32));
                out.inst(inst);
            }
            (0, false) => {
                out.inst(inst);
                out.add(SP, SP, self.first_step);
            }
            _ => out.inst(inst.with(16 * index as i64)),
        }
    }

    fn sign(&self, op: Op, out: &mut Emitter) {
        if self.signs_return_address {
            out.inst(Inst::bare(op));
            out.unwind(UnwindStep::ToggleSigning);
        }
    }

    pub fn prologue(&self, out: &mut Emitter) {
        self.sign(Op::Paciasp, out);
        for index in 0..self.saved.len() {
            self.transfer(index, true, out);
            if index == 0 {
                out.unwind(UnwindStep::FrameOffset(self.first_step as i32));
            }
            self.note_pair(index, true, out);
        }
        if self.has_frame_pointer {
            out.add(FP, SP, 0);
            self.note_frame_address(true, out);
        }
        let mut left = self.second_step;
        if self.probes {
            // It goes as far as the alignment could, and comes back.
            let (slack, labels) = (self.realignment.unwrap_or(0), [out.new_label(), out.new_label()]);
            out.inst(Inst::new(Op::Constant, Size::X, &[SCRATCH]).with(left + slack));
            probe_loop(labels).into_iter().for_each(|inst| out.inst(inst));
            left = -slack;
        }
        if let Some(align) = self.realignment {
            out.add(SCRATCH, SP, -left);
            out.inst(Inst::new(Op::AndImm, Size::X, &[SP, SCRATCH]).with(-align));
        } else if left != 0 {
            out.add(SP, SP, -left);
            self.note_frame_address(true, out);
        }
        if self.base == BASE {
            out.add(BASE, SP, 0);
        }
    }

    pub fn epilogue(&self, out: &mut Emitter) {
        let (register, has_moved) =
            (Inst::dwarf_number(SP), self.is_dynamic || self.realignment.is_some() || self.second_step != 0);
        if has_moved {
            if self.has_frame_pointer {
                out.add(SP, FP, 0)
            } else {
                out.add(SP, SP, self.second_step)
            }
            out.unwind(UnwindStep::FrameAddress { register, offset: self.first_step as i32 });
        }
        (0..self.saved.len()).rev().for_each(|index| self.transfer(index, false, out));
        self.note_frame_address(false, out);
        (0..self.saved.len()).for_each(|index| self.note_pair(index, false, out));
        self.sign(Op::Autiasp, out);
    }
}

impl finish::Frame<Inst> for Frame {
    fn is_empty(&self) -> bool {
        self.saved.is_empty() && self.second_step == 0 && !self.signs_return_address
    }

    /// The prologue needs only the scratch registers. A profiler that follows frame pointers expects them throughout.
    fn can_start_late(&self) -> bool {
        !self.has_frame_pointer && (!self.signs_return_address || self.saved.as_flattened().contains(&LR))
    }

    fn guards(&self, reg: Reg) -> bool {
        reg == SP || reg.is_some() && self.saved.as_flattened().contains(&reg)
    }

    fn is_needed_by(&self, inst: &Inst) -> bool {
        matches!(inst.purpose(), Purpose::Call | Purpose::HiddenCall)
            || matches!(inst.anchor, Anchor::Slot(_))
            || inst.regs.iter().any(|&reg| self.guards(reg))
    }

    fn epilogue_length(&self) -> usize {
        self.saved.len() + usize::from(self.second_step != 0)
    }

    fn home(&self, (anchor, offset): Spot) -> Home {
        let inst = self.resolve(Inst::bare(Op::Locate).to(anchor).with(offset.into()), true);
        Home { register: Inst::dwarf_number(inst.regs[1]), offset: inst.immediate as i32 }
    }

    fn place(&self, slot: u32) -> FramePlace {
        let base = (self.base != SP).then(|| Inst::dwarf_number(self.base));
        FramePlace { base, offset: self.offsets[slot as usize] as i32 }
    }
}
