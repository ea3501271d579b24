//! Emission: the ordered blocks, with their jumps, alignment, unwind steps and line rows, into the assembler.

use firth_ir::{Function, Handle};
use rustc_hash::FxHashSet;

use super::align::{self, ALIGN, Padding};
use super::annotate::Annotator;
use super::frame::{Frame, Sink};
use super::transfers::Transfers;
use super::{Block, Body, Exit, FIRST_INNER_LABEL};
use crate::Options;
use crate::compiled::{CompiledFunction, Form, Label, UnwindStep};
use crate::x86_64::assembler::Assembler;
use crate::x86_64::code::Pools;
use crate::x86_64::conventions::CodeModel;
use crate::x86_64::inline_asm::NeedsText;
use crate::x86_64::isa::*;

struct Emitter<'a> {
    frame: &'a Frame,
    transfers: &'a Transfers<'a>,
    options: &'a Options,
    pools: &'a Pools,
    assembler: Assembler,
    /// The number that the first label within a block gets.
    first_inner: u32,
    /// Whether the frame is set up at this point of the code.
    is_framed: bool,
    /// Present with debug information.
    annotator: Option<Annotator<'a>>,
}

pub(super) fn emit(
    function: &Function,
    (body, order): (&Body, &[u32]),
    frame: &Frame,
    transfers: &Transfers,
    pools: &Pools,
    options: &Options,
    form: Form,
) -> Result<CompiledFunction, NeedsText> {
    let first_inner = body.blocks.len() as u32;
    let mut assembler = Assembler::new(form, (first_inner + body.inner_labels) as usize);
    assembler.out.code.reserve(body.blocks.iter().map(|block| 4 * block.insts.len() + 8).sum());
    assembler.runtime = pools.runtime.clone();
    assembler.may_relax = options.conventions.model != CodeModel::Large;
    transfers.before_entry(&mut assembler);
    assembler.out.constants = pools.constants.clone();
    assembler.out.personality = pools.personality.map(|(routine, slot)| frame.personality(routine, slot));
    assembler.out.jump_tables = pools.jump_tables.clone();
    assembler.out.label_symbols = pools.labels.iter().map(|&(block, symbol)| (symbol, Label(block))).collect();
    // A label that no computed goto can reach still needs an address.
    let placed: FxHashSet<u32> = pools.labels.iter().map(|&(_, symbol)| symbol).collect();
    let unplaced = function.labels.iter().map(|symbol| symbol.index() as u32).filter(|symbol| !placed.contains(symbol));
    assembler.out.label_symbols.extend(unplaced.map(|symbol| (symbol, Label(body.entry))));
    if !options.optimize {
        assembler.out.homes = pools.homes.iter().map(|&(variable, address)| (variable, frame.home(address))).collect();
    }
    assembler.out.align = if options.optimize && !options.prefer_size { ALIGN } else { 1 };
    let has_prologue = body.blocks[body.entry as usize].insts.first().is_some_and(|inst| inst.op == Op::Prologue);
    let annotate = || Annotator::new(function, body.points.as_ref(), options.optimize, has_prologue, &mut assembler);
    let annotator = options.debug_info.then(annotate);
    let mut emitter = Emitter { frame, transfers, options, pools, assembler, first_inner, is_framed: false, annotator };

    let mut is_marked = vec![false; body.blocks.len()];
    if options.mark_indirect_targets {
        if options.conventions.marks_entry {
            emitter.inst(Inst::new(Op::Endbr64, Size::None));
        }
        pools.labels.iter().for_each(|&(block, _)| is_marked[block as usize] = true);
    }
    transfers.entry(&mut emitter.assembler);
    let is_padded = options.optimize && !options.prefer_size;
    let paddings = if is_padded { align::paddings(body, order, frame) } else { Vec::new() };
    let (hot, cold) = order.split_at(super::flow::hot_length(body, order, pools, options));
    emitter.part(body, hot, &paddings, &is_marked)?;
    if !cold.is_empty() {
        emitter.assembler.start_cold_part();
        // It has an unwind table and a line table of its own, which start afresh.
        emitter.is_framed = false;
        emitter.part(body, cold, &[], &is_marked)?;
    }
    Ok(emitter.assembler.finish())
}

impl Sink for Emitter<'_> {
    fn inst(&mut self, mut inst: Inst) {
        inst.address = self.frame.resolve(inst.address, self.is_framed);
        if let Anchor::Label(label @ FIRST_INNER_LABEL..) = &mut inst.address.anchor {
            *label = *label - FIRST_INNER_LABEL + self.first_inner;
        }
        match inst.op {
            Op::Label => self.assembler.bind(Label(inst.target_label().expect("a label"))),
            Op::TailCall => self.transfers.branch(Inst { op: Op::Jmp, ..inst }, &mut self.assembler),
            Op::Call | Op::Jmp => self.transfers.branch(inst, &mut self.assembler),
            Op::Ret => self.transfers.ret(&inst, &mut self.assembler),
            Op::ThreadLocalCall => self.thread_local_call(inst),
            Op::Prologue => {
                self.frame.prologue(self);
                self.transfers.after_prologue(&mut self.assembler);
                self.is_framed = true;
                self.annotator.iter_mut().for_each(Annotator::pass_prologue);
            }
            Op::Epilogue => {
                self.annotator.iter_mut().for_each(|annotator| annotator.hide(true, &mut self.assembler));
                self.unwind(UnwindStep::RememberState);
                self.frame.epilogue(self);
            }
            _ => self.assembler.inst(&inst),
        }
    }

    fn unwind(&mut self, step: UnwindStep) {
        self.assembler.unwind(step);
    }

    fn new_label(&mut self) -> u32 {
        self.assembler.new_label().0
    }
}

impl Emitter<'_> {
    /// Emits blocks that will lie together.
    fn part(&mut self, body: &Body, order: &[u32], paddings: &[Padding], is_marked: &[bool]) -> Result<(), NeedsText> {
        let mut paddings = paddings.iter().peekable();
        for (place, &number) in order.iter().enumerate() {
            while let Some(padding) = paddings.next_if(|padding| padding.place == place) {
                self.annotator.iter_mut().for_each(|annotator| annotator.hide(false, &mut self.assembler));
                self.assembler.align(padding.align, padding.at_most);
            }
            self.assembler.bind(Label(number));
            self.block(&body.blocks[number as usize], is_marked[number as usize], order.get(place + 1).copied())?;
            self.annotator.iter_mut().for_each(Annotator::end_block);
        }
        // A label must lie within the function, and so must the return address of a call that never returns.
        let last = &body.blocks[*order.last().expect("a part has a block") as usize];
        if last.exit == Exit::Leave
            && !last.insts.last().is_some_and(|inst| matches!(inst.op, Op::Ret | Op::TailCall | Op::Ud2))
        {
            self.inst(Inst::new(Op::Ud2, Size::None));
        }
        Ok(())
    }

    fn block(&mut self, block: &Block, is_marked: bool, next: Option<u32>) -> Result<(), NeedsText> {
        if std::mem::replace(&mut self.is_framed, block.is_framed) != block.is_framed {
            self.frame.describe(block.is_framed, self);
        }
        if is_marked {
            self.inst(Inst::new(Op::Endbr64, Size::None));
        }
        for &inst in &block.insts {
            self.locate(inst.position, inst.op);
            if inst.op == Op::Asm {
                let (statement, registers) = &self.pools.asms[inst.immediate as usize];
                statement
                    .emit(&mut self.assembler, registers, &|address| self.frame.resolve(address, self.is_framed))?;
            } else {
                self.inst(inst);
            }
        }
        if block.insts.iter().rev().take(2).any(|inst| inst.op == Op::Epilogue) {
            self.unwind(UnwindStep::RestoreState);
        }
        let jump = |op, target| Inst::unary(op, Size::None, Anchor::Label(target));
        let last = match block.exit {
            Exit::Leave | Exit::Indirect(_) => return Ok(()),
            Exit::Jump(target) => target,
            Exit::Branch { mut cond, or_unordered, mut targets, first_share } => {
                self.locate(block.position, Op::Jmp);
                if or_unordered {
                    self.inst(jump(Op::Jcc, targets[0]).when(Cond::P));
                }
                if next == Some(targets[0]) || (next != Some(targets[1]) && first_share < 0.5) {
                    cond = cond.negated();
                    targets.reverse();
                }
                self.inst(jump(Op::Jcc, targets[0]).when(cond));
                targets[1]
            }
        };
        if next != Some(last) {
            self.locate(block.position, Op::Jmp);
            self.inst(jump(Op::Jmp, last));
        }
        Ok(())
    }

    /// The call for a thread-local's address, padded to the sixteen bytes that the linker expects and may rewrite.
    fn thread_local_call(&mut self, inst: Inst) {
        self.assembler.bytes(&[0x66]);
        self.assembler.inst(&Inst::binary(Op::Lea, Size::Q, RDI, inst.address));
        let routine = |access| Anchor::Runtime(inst.immediate as u32, access);
        let (padding, target): (&[u8], Operand) = match self.options.conventions.uses_plt {
            true => (&[0x66, 0x66, 0x48], routine(Access::Plt).into()),
            false => (&[0x66, 0x48], Address::at(routine(Access::Got)).into()),
        };
        self.assembler.bytes(padding);
        self.assembler.inst(&Inst::unary(Op::Call, Size::None, target));
    }

    /// Attributes what follows to an instruction's position.
    fn locate(&mut self, position: u32, op: Op) {
        if self.options.name_nodes {
            let node = position.checked_sub(1).map(|node| node.to_string()).unwrap_or_default();
            self.assembler.text(&format!("{}{node}\n", crate::NODE_COMMENT));
        }
        if let Some(annotator) = &mut self.annotator {
            annotator.locate(position, op, self.is_framed || self.frame.is_empty(), &mut self.assembler);
        }
    }
}
