//! The stack frame: where each slot lies, and the code that sets the frame up and takes it down.
//!
//! ```text
//! arguments on the stack    <- the frame address, a multiple of 16
//! return address
//! saved %rbp                <- %rbp, only with `alloca`, over-aligned slots or when asked for
//! other saved registers
//! canary
//! arrays of characters      <- these two only with a canary, so that an overrun meets it before any scalar
//! other arrays
//! slots, the large ones above the small ones
//! arguments of calls        <- %rsp; a leaf leaves it above the slots if they fit in the red zone
//! ```

use firth_ir::{Convention, Switches};
use firth_regalloc::RegisterSet;

use super::rewrite::probe_loop;
use crate::compiled::{FramePlace, Home, UnwindStep};
use crate::machine::finish::{self, PAGE, place_slots};
use crate::machine::{ArgumentArea, Instruction, Slot, Spot};
use crate::x86_64::code::Code;
use crate::x86_64::constraints::always_clobbered;
use crate::x86_64::elf::RETURN_ADDRESS;
use crate::x86_64::isa::*;
use crate::x86_64::slot_pointer::BIAS;
use crate::{Error, FunctionOptions, StackUsage, lifetimes};

const RED_ZONE: u64 = 128;

/// Where prologues and epilogues go.
pub(super) trait Sink {
    fn inst(&mut self, inst: Inst);
    fn unwind(&mut self, step: UnwindStep);
    fn new_label(&mut self) -> u32;
}

pub(super) struct Frame {
    /// The registers that are pushed, in order. A frame pointer is the first.
    saved: Vec<Reg>,
    /// What stores each vector register that the convention keeps, in a slot.
    vector_saves: Vec<Inst>,
    pub arguments: ArgumentArea,
    convention: Convention,
    /// How far the prologue lowers the stack pointer after that.
    size: i32,
    /// The alignment that the prologue forces on the stack pointer.
    realignment: Option<u32>,
    has_frame_pointer: bool,
    is_dynamic: bool,
    probes: bool,
    /// The bytes that the slots take, in the red zone or above the stack pointer.
    slot_bytes: u64,
    /// The register that slots are addressed from, and the distance to each.
    base: Reg,
    offsets: Vec<i32>,
    /// If that is a [slot pointer](crate::x86_64::slot_pointer), how far it is above the stack pointer.
    slot_bias: Option<i32>,
    /// Whether the frame is one word that `push` and `pop` make room for, in fewer bytes.
    is_pushed: bool,
}

/// Adds a slot for each vector register among `registers`, and returns the stores.
fn save_vectors(code: &mut Code, registers: RegisterSet) -> Vec<Inst> {
    let (vex, slots) = (code.notes.uses_vex, &mut code.frame.slots);
    let size = if vex { Size::Y } else { Size::X };
    let save = |reg: Reg| {
        let slot = Address::at(Anchor::Slot(slots.len() as u32));
        slots.push(Slot {
            size: size.bytes().into(),
            align: 8,
            lifetime: lifetimes::ALWAYS,
            contents: Default::default(),
        });
        Inst { vex, ..Inst::binary(Op::Movups, size, slot, reg) }
    };
    registers.iter().map(Reg::from).filter(|reg| reg.bank() == Bank::Vector).map(save).collect()
}

impl Frame {
    pub fn lay_out(
        code: &mut Code,
        convention: Convention,
        used: RegisterSet,
        options: &FunctionOptions,
    ) -> Result<Frame, Error> {
        let spoiled = if options.conventions.is_naked { RegisterSet::EMPTY } else { used | always_clobbered(code) };
        let vector_saves = save_vectors(code, code.frame.kept & spoiled);
        let needs = &code.frame;
        let (has_frame_pointer, conventions) = (needs.has_frame_pointer, &options.conventions);
        let is_saved = |reg: Reg| match reg {
            RBP if has_frame_pointer => false,
            RBP if code.notes.has_slot_pointer => true,
            RBX if needs.has_base_pointer() => true,
            _ => (needs.kept & spoiled).contains(reg.into()),
        };
        let others = (0..16).rev().map(Reg::general).filter(|&reg| is_saved(reg));
        let saved: Vec<Reg> = has_frame_pointer.then_some(RBP).into_iter().chain(others).collect();
        let (offsets, end) = place_slots(&needs.slots, needs.canary, needs.outgoing);
        if end + u64::from(needs.align) > i32::MAX as u64 - (1 << 20) {
            return Err(Error::new("the function's stack frame is larger than 2 GB"));
        }
        if conventions.is_naked && (end > 0 || has_frame_pointer) {
            return Err(Error::new(
                "a 'naked' function has no frame, so it can hold nothing but 'asm' without operands",
            ));
        }
        let pushed = 8 * (1 + saved.len() as u64);
        let is_aligned = needs.calls || needs.is_dynamic || needs.slots.iter().any(|slot| slot.align > 8);
        let is_used = end > 0 || (needs.calls || needs.is_dynamic) && !conventions.is_naked;
        let alignment = if is_aligned && is_used { conventions.entry_alignment() } else { 8 };
        let depth = (pushed + end).next_multiple_of(alignment.into()) - pushed;
        let realignment = (needs.align > 16).then_some(needs.align);
        let is_leaf = !needs.calls && !needs.is_dynamic && realignment.is_none();
        let size = if is_leaf && depth <= RED_ZONE && !options.no_red_zone { 0 } else { depth };
        let slot_bias = code.notes.has_slot_pointer.then_some(if size > RED_ZONE { BIAS } else { 0 });
        let (base, bottom) = match realignment {
            _ if let Some(bias) = slot_bias => (RBP, size as i64 - depth as i64 - i64::from(bias)),
            Some(_) => (if needs.is_dynamic { RBX } else { RSP }, 0),
            None if has_frame_pointer => (RBP, 16 - (pushed + depth) as i64),
            None => (RSP, size as i64 - depth as i64),
        };
        let offsets = offsets.into_iter().map(|offset| (bottom + offset as i64) as i32).collect();
        let (size, is_dynamic) = (size as i32, needs.is_dynamic);
        let probes = options.settings.has(Switches::PROBE_STACK)
            && i64::from(size) + i64::from(realignment.unwrap_or(0)) >= PAGE;
        let slot_bytes = end - needs.outgoing;
        let arguments = needs.arguments;
        // The word is popped into `%r11`, which such a function neither keeps nor jumps through.
        let is_pushed = options.prefers_size()
            && size == 8
            && convention == Convention::C
            && !needs.kept.contains(R11.into())
            && conventions.shows_clobbers()
            && !code
                .insts
                .iter()
                .any(|inst| inst.op == Op::TailCall && !matches!(inst.operand(0), Some(Operand::Target(_))));
        Ok(Frame {
            saved,
            vector_saves,
            arguments,
            convention,
            size,
            realignment,
            has_frame_pointer,
            is_dynamic,
            probes,
            slot_bytes,
            base,
            offsets,
            slot_bias,
            is_pushed,
        })
    }

    pub fn usage(&self) -> StackUsage {
        let pushed = 8 * (1 + self.saved.len() as u64);
        let total = pushed
            + u64::from(self.arguments.growth)
            + (self.size as u64).max(self.slot_bytes)
            + u64::from(self.realignment.unwrap_or(0));
        StackUsage { slots: self.slot_bytes, total, is_dynamic: self.is_dynamic, is_bounded: true }
    }

    /// The distance from the stack pointer to the frame address, unless the stack pointer moves.
    fn height(&self) -> i32 {
        8 * (1 + self.saved.len() as i32) + self.size
    }

    /// Replaces an anchor in the frame with a register and a displacement.
    pub fn resolve(&self, address: Address, is_framed: bool) -> Address {
        let (base, offset) = match address.anchor {
            Anchor::Slot(slot) => (self.base, self.offsets[slot as usize]),
            Anchor::Incoming if !is_framed => (RSP, 8),
            Anchor::Incoming if self.has_frame_pointer => (RBP, 16),
            Anchor::Incoming => (RSP, self.height()),
            _ => return address,
        };
        Address { anchor: Anchor::None, base, displacement: address.displacement.wrapping_add(offset), ..address }
    }

    fn saved_step(&self, index: usize) -> UnwindStep {
        UnwindStep::Saved { register: Inst::dwarf_number(self.saved[index]), offset: -16 - 8 * index as i32 }
    }

    /// Tells the unwinder the whole state, where the code before has another.
    pub fn describe(&self, is_framed: bool, sink: &mut impl Sink) {
        let (register, offset) = match is_framed {
            true if self.has_frame_pointer => (RBP, 16),
            true => (RSP, self.height()),
            false => (RSP, 8),
        };
        sink.unwind(UnwindStep::FrameAddress { register: Inst::dwarf_number(register), offset });
        for (index, &reg) in self.saved.iter().enumerate() {
            sink.unwind(if is_framed { self.saved_step(index) } else { UnwindStep::Restored(Inst::dwarf_number(reg)) });
        }
    }

    /// Notes that the stack pointer is now `height` below the frame address.
    fn moved(&self, height: i32, sink: &mut impl Sink) {
        if !self.has_frame_pointer {
            sink.unwind(UnwindStep::FrameOffset(height));
        }
    }

    /// Notes that the stack pointer and the return address are so far above the bottom of the argument area.
    fn note_return_address(&self, above: i32, sink: &mut impl Sink) {
        sink.unwind(UnwindStep::FrameOffset(8 - above));
        sink.unwind(UnwindStep::Saved { register: RETURN_ADDRESS, offset: above - 8 });
    }

    /// Tells the unwinder how a function starts that takes its arguments off the stack.
    pub fn describe_entry(&self, sink: &mut impl Sink) {
        if self.arguments.size > self.arguments.growth {
            self.note_return_address(self.arguments.growth as i32, sink);
        }
    }

    /// Moves the return address down, to make room for the arguments of tail calls.
    pub fn grow_arguments(&self, sink: &mut impl Sink) {
        let growth = self.arguments.growth as i32;
        if growth == 0 {
            return;
        }
        for depth in (PAGE as i32..growth).step_by(PAGE as usize) {
            sink.inst(Inst::binary(Op::Test, Size::Q, Address::based(RSP, -depth), RSP));
        }
        sink.inst(Inst::binary(Op::Sub, Size::Q, RSP, i64::from(growth - 8)));
        sink.unwind(UnwindStep::FrameOffset(0));
        sink.inst(Inst::unary(Op::Push, Size::Q, Address::based(RSP, growth - 8)));
        self.note_return_address(0, sink);
    }

    /// After the epilogue, moves the return address up over so many bytes of arguments.
    pub fn pop_arguments(&self, bytes: i32, sink: &mut impl Sink) {
        // Its address counts from the stack pointer after the pop.
        sink.inst(Inst::unary(Op::Pop, Size::Q, Address::based(RSP, bytes - 8)));
        self.note_return_address(bytes, sink);
        sink.unwind(UnwindStep::FrameOffset(0));
        sink.inst(Inst::binary(Op::Add, Size::Q, RSP, i64::from(bytes - 8)));
        sink.unwind(UnwindStep::FrameOffset(8 - bytes));
    }

    pub fn prologue(&self, sink: &mut impl Sink) {
        let scratch = if self.convention == Convention::PreserveNone { R10 } else { R11 };
        for (index, &reg) in self.saved.iter().enumerate() {
            sink.inst(Inst::unary(Op::Push, Size::Q, reg));
            if index == 0 || !self.has_frame_pointer {
                sink.unwind(UnwindStep::FrameOffset(16 + 8 * index as i32));
            }
            sink.unwind(self.saved_step(index));
            if index == 0 && self.has_frame_pointer {
                sink.inst(Inst::binary(Op::Mov, Size::Q, RBP, RSP));
                sink.unwind(UnwindStep::FrameRegister(Inst::dwarf_number(RBP)));
            }
        }
        let mut left = i64::from(self.size);
        if self.probes && self.has_frame_pointer {
            sink.inst(Inst::binary(Op::Mov, Size::L, scratch, std::mem::take(&mut left)));
            let labels = [sink.new_label(), sink.new_label()];
            probe_loop(scratch, labels).into_iter().for_each(|inst| sink.inst(inst));
        }
        while left > 0 {
            let step = if self.probes { left.min(PAGE) } else { left };
            left -= step;
            sink.inst(match self.is_pushed {
                true => Inst::unary(Op::Push, Size::Q, RAX),
                false => Inst::binary(Op::Sub, Size::Q, RSP, step),
            });
            self.moved(self.height() - left as i32, sink);
            if self.probes {
                sink.inst(Inst::binary(Op::Or, Size::Q, Address::based(RSP, 0), 0));
            }
        }
        match self.realignment.map(i64::from) {
            Some(align) if self.probes => {
                sink.inst(Inst::binary(Op::Mov, Size::Q, scratch, RSP));
                sink.inst(Inst::binary(Op::And, Size::Q, scratch, align - 1));
                let labels = [sink.new_label(), sink.new_label()];
                probe_loop(scratch, labels).into_iter().for_each(|inst| sink.inst(inst));
            }
            Some(align) => sink.inst(Inst::binary(Op::And, Size::Q, RSP, -align)),
            None => {}
        }
        if let Some(bias) = self.slot_bias {
            sink.inst(Inst::binary(Op::Lea, Size::Q, RBP, Address::based(RSP, bias)));
        }
        if self.base == RBX {
            sink.inst(Inst::binary(Op::Mov, Size::Q, RBX, RSP));
        }
        self.vector_saves.iter().for_each(|&store| sink.inst(store));
    }

    /// The popped values stay in the red zone, so the unwinder may go on finding them there.
    pub fn epilogue(&self, sink: &mut impl Sink) {
        for &store in &self.vector_saves {
            sink.inst(Inst { slots: [store.slots[1], store.slots[0], Reg::NONE], ..store });
        }
        if self.is_dynamic || self.realignment.is_some() {
            sink.inst(Inst::binary(Op::Lea, Size::Q, RSP, Address::based(RBP, 8 - 8 * self.saved.len() as i32)));
        } else if self.size != 0 {
            sink.inst(match self.is_pushed {
                true => Inst::unary(Op::Pop, Size::Q, R11),
                false => Inst::binary(Op::Add, Size::Q, RSP, i64::from(self.size)),
            });
            self.moved(self.height() - self.size, sink);
        }
        for (index, &reg) in self.saved.iter().enumerate().rev() {
            sink.inst(Inst::unary(Op::Pop, Size::Q, reg));
            self.moved(8 + 8 * index as i32, sink);
        }
        if self.has_frame_pointer {
            sink.unwind(UnwindStep::FrameAddress { register: Inst::dwarf_number(RSP), offset: 8 });
        }
    }
}

impl finish::Frame<Inst> for Frame {
    fn is_empty(&self) -> bool {
        self.saved.is_empty() && self.size == 0 && self.vector_saves.is_empty()
    }

    /// An instruction may write, without naming it, a register that only another convention than C's keeps.
    fn can_start_late(&self) -> bool {
        !self.probes && !self.has_frame_pointer && !self.convention.keeps_more()
    }

    fn guards(&self, reg: Reg) -> bool {
        reg == RSP || self.saved.contains(&reg)
    }

    fn is_needed_by(&self, inst: &Inst) -> bool {
        let in_frame = |reg: Reg| self.guards(reg);
        matches!(inst.op, Op::Call | Op::ThreadLocalCall | Op::Cmpxchg16b)
            || matches!(inst.address.anchor, Anchor::Slot(_))
            || [inst.address.base, inst.address.index].into_iter().any(in_frame)
            || (0..3).filter_map(|index| inst.reg(index)).any(in_frame)
    }

    fn epilogue_length(&self) -> usize {
        self.saved.len() + self.vector_saves.len() + usize::from(self.size != 0)
    }

    fn home(&self, (anchor, displacement): Spot) -> Home {
        let address = self.resolve(Address::at(anchor).offset(displacement), true);
        Home { register: Inst::dwarf_number(address.base), offset: address.displacement }
    }

    fn place(&self, slot: u32) -> FramePlace {
        let base = (self.base != RSP).then(|| Inst::dwarf_number(self.base));
        FramePlace { base, offset: self.offsets[slot as usize] }
    }
}
