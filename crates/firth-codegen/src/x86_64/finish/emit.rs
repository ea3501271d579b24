//! Hands the instructions of a function to the assembler.

use super::Block;
use super::frame::{Frame, Sink};
use super::transfers::Transfers;
use crate::compiled::{CompiledFunction, Form, Label, UnwindStep};
use crate::machine::NeedsText;
use crate::machine::finish::{self, Arranged, Writer};
use crate::x86_64::assembler::Assembler;
use crate::x86_64::code::When;
use crate::x86_64::conventions::CodeModel;
use crate::x86_64::isa::*;

/// The longest `nop`, and the shortest jump.
const NOP_BYTES: u32 = 11;
const JUMP_BYTES: u32 = 2;
/// About how long a prologue, an epilogue or an `asm` statement is.
const SEQUENCE_BYTES: u32 = 12;

struct Emitter<'a> {
    function: &'a Arranged<'a, Inst>,
    frame: &'a Frame,
    transfers: &'a Transfers<'a>,
    assembler: Assembler,
    is_framed: bool,
}

pub(super) fn emit(
    function: &Arranged<Inst>,
    frame: &Frame,
    transfers: &Transfers,
    form: Form,
) -> Result<CompiledFunction, NeedsText> {
    let Arranged { body, order, pools, options, .. } = *function;
    let mut assembler = Assembler::new(form, function.label_count());
    assembler.runtime = pools.runtime.clone();
    assembler.may_relax = options.conventions.model != CodeModel::Large;
    transfers.before_entry(&mut assembler);
    let length = |block: &Block| block_bytes(block, frame);
    let paddings = if function.is_padded() { finish::paddings(body, order, NOP_BYTES, length) } else { Vec::new() };
    let mut emitter = Emitter { function, frame, transfers, assembler, is_framed: false };
    // A cold part's unwind table would start from the state of a function that pops nothing.
    let hot_length =
        if frame.arguments.size > 0 { order.len() } else { finish::hot_length(body, order, pools, options) };
    function.emit(&mut emitter, frame, &paddings, hot_length)?;
    Ok(emitter.assembler.finish())
}

/// The length of an instruction of `block`, unless it stands for several.
fn inst_bytes(inst: &Inst, block: &Block, frame: &Frame) -> Option<u32> {
    let inst = Inst { address: frame.resolve(inst.address, block.is_framed), ..*inst };
    Some(encode(&inst)?.bytes().len() as u32)
}

/// The length of a block that calls nothing and ends in a short jump.
fn block_bytes(block: &Block, frame: &Frame) -> Option<u32> {
    let length = |inst: &Inst| inst_bytes(inst, block, frame).filter(|_| inst.op != Op::Call);
    Some(block.insts.iter().map(length).sum::<Option<u32>>()? + JUMP_BYTES)
}

/// About how long a block is, without its jumps.
pub(super) fn estimated_bytes(block: &Block, frame: &Frame) -> u32 {
    block.insts.iter().map(|inst| inst_bytes(inst, block, frame).unwrap_or(SEQUENCE_BYTES)).sum()
}

impl Sink for Emitter<'_> {
    fn inst(&mut self, mut inst: Inst) {
        inst.address = self.frame.resolve(inst.address, self.is_framed);
        inst.address.anchor = self.function.renumbered(inst.address.anchor);
        match inst.op {
            Op::Label => self.assembler.bind(Label(inst.target_label().expect("a label"))),
            Op::Ret | Op::TailCall if inst.immediate > 0 => {
                self.assembler.out.note_unwind(UnwindStep::RememberState);
                self.frame.pop_arguments(inst.immediate as i32, self);
                self.inst(Inst { immediate: 0, ..inst });
                self.assembler.out.note_unwind(UnwindStep::RestoreState);
            }
            Op::TailCall => self.transfers.branch(Inst { op: Op::Jmp, ..inst }, &mut self.assembler),
            Op::Call | Op::Jmp => self.transfers.branch(inst, &mut self.assembler),
            Op::Ret => self.transfers.ret(&inst, &mut self.assembler),
            Op::ThreadLocalCall if self.function.options.conventions.uses_descriptors => {
                self.assembler.call_descriptor(inst.address)
            }
            Op::ThreadLocalCall => self.thread_local_call(inst),
            Op::Prologue => {
                self.frame.prologue(self);
                self.transfers.after_prologue(&mut self.assembler);
            }
            Op::Epilogue => self.frame.epilogue(self),
            Op::Lea if inst.address == Address::based(RSP, 0) => {
                self.assembler.inst(&Inst::binary(Op::Mov, inst.size, inst.slots[0], RSP))
            }
            _ => self.assembler.inst(&inst),
        }
    }

    fn unwind(&mut self, step: UnwindStep) {
        self.assembler.out.note_unwind(step.below_arguments(self.frame.arguments.size));
    }

    fn new_label(&mut self) -> u32 {
        self.assembler.new_label().0
    }
}

impl Writer<Inst> for Emitter<'_> {
    fn out(&mut self) -> &mut CompiledFunction {
        &mut self.assembler.out
    }

    fn enter(&mut self) {
        self.frame.describe_entry(self);
        if self.function.options.mark_indirect_targets && self.function.options.conventions.marks_entry {
            self.inst(Inst::new(Op::Endbr64, Size::None));
        }
        self.transfers.entry(&mut self.assembler);
        self.frame.grow_arguments(self);
    }

    fn write(&mut self, inst: Inst, is_framed: bool) -> Result<(), NeedsText> {
        self.is_framed = is_framed;
        if inst.op == Op::Asm {
            let (statement, registers) = &self.function.pools.asms[inst.immediate as usize];
            let resolve = |address| self.frame.resolve(address, is_framed);
            return statement.emit(&mut self.assembler, registers, self.function.body.labels_of(&inst), &resolve);
        }
        self.inst(inst);
        Ok(())
    }

    fn branch(&mut self, When { cond, or_unordered }: When, targets: [u32; 2], taken: usize) {
        let branch = |way: usize, cond| Inst::unary(Op::Jcc, Size::None, Anchor::Label(targets[way])).when(cond);
        if or_unordered {
            self.assembler.inst(&branch(0, Cond::P));
        }
        self.assembler.inst(&branch(taken, if taken == 0 { cond } else { cond.negated() }));
    }

    fn jump(&mut self, target: u32) {
        self.assembler.inst(&Inst::unary(Op::Jmp, Size::None, Anchor::Label(target)));
    }

    fn align(&mut self, align: u32, at_most: u32) {
        self.assembler.align(align, at_most);
    }

    fn describe_frame(&mut self, is_framed: bool) {
        self.frame.describe(is_framed, self);
    }
}

impl Emitter<'_> {
    /// The call for a thread-local's address, padded to the sixteen bytes that the linker expects and may rewrite.
    fn thread_local_call(&mut self, inst: Inst) {
        self.assembler.bytes(&[0x66]);
        self.assembler.inst(&Inst::binary(Op::Lea, Size::Q, RDI, inst.address));
        let routine = |access| Anchor::Runtime(inst.immediate as u32, access);
        let (padding, target): (&[u8], Operand) = match self.function.options.conventions.uses_plt {
            true => (&[0x66, 0x66, 0x48], routine(Access::Plt).into()),
            false => (&[0x66, 0x48], Address::at(routine(Access::Got)).into()),
        };
        self.assembler.bytes(padding);
        self.assembler.inst(&Inst::unary(Op::Call, Size::None, target));
    }
}
