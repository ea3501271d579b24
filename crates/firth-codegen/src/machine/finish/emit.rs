//! Emission: the ordered blocks, with their jumps, alignment, unwind steps and line rows.

use firth_ir::{Catch, Function, Handle};
use rustc_hash::FxHashSet;

use super::align::{ALIGN, Padding};
use super::annotate::Annotator;
use super::{Block, Body, Exit, FIRST_INNER_LABEL, Frame};
use crate::FunctionOptions;
use crate::compiled::{CompiledFunction, FramePlace, Label, Landing, Personality, TrapSite, UnwindStep};
use crate::machine::{Anchor, Instruction, NeedsText, Pools, Purpose, Site};

/// How a target writes its instructions, as bytes or as text.
pub trait Writer<I: Instruction> {
    fn out(&mut self) -> &mut CompiledFunction;
    fn bind(&mut self, label: u32) {
        self.out().bind(Label(label));
    }
    fn new_label(&mut self) -> Label {
        self.out().new_label()
    }
    /// Writes what starts the function.
    fn enter(&mut self);
    /// Writes an instruction, a prologue, an epilogue or an `asm` statement. `is_framed` is the state before it.
    fn write(&mut self, inst: I, is_framed: bool) -> Result<(), NeedsText>;
    /// Goes to the first target if `when` holds, and else to the second. The way with the index `taken` gets the
    /// branch, and the other is left to fall through.
    fn branch(&mut self, when: I::Condition, targets: [u32; 2], taken: usize);
    fn jump(&mut self, target: u32);
    /// Pads to a multiple of `align`, unless that takes more than `at_most` bytes.
    fn align(&mut self, align: u32, at_most: u32);
    /// Tells the unwinder the whole state, where the code before has another.
    fn describe_frame(&mut self, is_framed: bool);
}

/// A function whose blocks have their order.
pub struct Arranged<'a, I: Instruction> {
    pub function: &'a Function,
    pub body: &'a Body<I>,
    pub order: &'a [u32],
    pub pools: &'a Pools<I>,
    pub options: &'a FunctionOptions<'a>,
}

impl<I: Instruction> Arranged<'_, I> {
    pub fn label_count(&self) -> usize {
        self.first_bound() as usize + if self.catches() { 2 * self.body.blocks.len() } else { 0 }
    }

    fn catches(&self) -> bool {
        self.body.blocks.iter().any(|block| matches!(block.exit, Exit::Catch { .. }))
    }

    /// In a function that catches, each block has two more labels, from this one on: before its call, and at its end.
    fn first_bound(&self) -> u32 {
        self.body.blocks.len() as u32 + self.body.inner_labels
    }

    /// `anchor`, with the final number of a label that lies within a block.
    pub fn renumbered(&self, anchor: Anchor) -> Anchor {
        match anchor {
            Anchor::Label(label @ FIRST_INNER_LABEL..) => {
                Anchor::Label(label - FIRST_INNER_LABEL + self.body.blocks.len() as u32)
            }
            _ => anchor,
        }
    }

    pub fn is_padded(&self) -> bool {
        self.options.optimizes() && !self.options.prefers_size()
    }

    /// Writes the function. The blocks of the order from `hot_length` on are its cold part.
    pub fn emit(
        &self,
        writer: &mut impl Writer<I>,
        frame: &impl Frame<I>,
        paddings: &[Padding],
        hot_length: usize,
    ) -> Result<(), NeedsText> {
        let Arranged { function, body, options, .. } = *self;
        self.start(writer.out(), frame);
        let first = body.blocks[body.entry as usize].insts.first();
        let has_prologue = first.is_some_and(|inst| inst.purpose() == Purpose::Prologue);
        let annotate =
            || Annotator::new(function, body.points.as_ref(), options.optimizes(), has_prologue, writer.out());
        let annotator = options.debug_info.then(annotate);
        let mut is_marked = vec![false; body.blocks.len()];
        self.pools.labels.iter().for_each(|&(block, _)| is_marked[block as usize] = options.mark_indirect_targets);
        let mut interruptions = Vec::new();
        if self.catches() {
            interruptions = body.asynchronous_landings(self.order);
            for block in &body.blocks {
                if let Exit::Catch { targets: [landing, _], .. } = block.exit {
                    is_marked[landing as usize] = options.mark_indirect_targets;
                }
            }
        }
        let first_bound = self.first_bound();
        writer.enter();
        let is_frameless = frame.is_empty();
        let mut emitter = Emitter {
            body,
            options,
            sites: &self.pools.sites,
            frame,
            writer,
            is_marked,
            is_framed: false,
            is_frameless,
            annotator,
            interruptions,
            first_bound,
        };
        let (hot, cold) = self.order.split_at(hot_length);
        emitter.part(hot, paddings)?;
        if !cold.is_empty() {
            let out = emitter.writer.out();
            out.code.push(b'\n');
            out.cold_start = Some(out.offset());
            // It has an unwind table and a line table of its own, which start afresh.
            emitter.is_framed = false;
            emitter.part(cold, &[])?;
        }
        Ok(())
    }

    /// Fills in what does not depend on the instructions.
    fn start(&self, out: &mut CompiledFunction, frame: &impl Frame<I>) {
        let Arranged { function, body, pools, .. } = *self;
        out.code.reserve(body.blocks.iter().map(|block| 4 * block.insts.len() + 8).sum());
        out.constants = pools.constants.clone();
        out.personality = pools.personality.map(|(routine, slot)| Personality { routine, slot: frame.place(slot) });
        out.jump_tables = pools.jump_tables.clone();
        out.label_symbols = pools.labels.iter().map(|&(block, symbol)| (symbol, Label(block))).collect();
        // A label that no computed goto can reach still needs an address.
        let placed: FxHashSet<u32> = pools.labels.iter().map(|&(_, symbol)| symbol).collect();
        let unplaced =
            function.labels.iter().map(|symbol| symbol.index() as u32).filter(|symbol| !placed.contains(symbol));
        out.label_symbols.extend(unplaced.map(|symbol| (symbol, Label(body.entry))));
        if !self.options.optimizes() {
            out.homes = pools.homes.iter().map(|&(variable, spot)| (variable, frame.home(spot))).collect();
        }
        if self.is_padded() {
            out.align = ALIGN;
        }
    }
}

struct Emitter<'a, I: Instruction, W> {
    body: &'a Body<I>,
    options: &'a FunctionOptions<'a>,
    sites: &'a [Site],
    frame: &'a dyn Frame<I>,
    writer: &'a mut W,
    /// The blocks that start with a mark for indirect branches.
    is_marked: Vec<bool>,
    /// Whether the frame is set up at this point of the code.
    is_framed: bool,
    is_frameless: bool,
    /// Present with debug information.
    annotator: Option<Annotator<'a>>,
    /// Where an interruption of each block lands. It is empty if the function catches nothing.
    interruptions: Vec<Option<u32>>,
    first_bound: u32,
}

impl<I: Instruction, W: Writer<I>> Emitter<'_, I, W> {
    /// Emits blocks that will lie together.
    fn part(&mut self, order: &[u32], paddings: &[Padding]) -> Result<(), NeedsText> {
        let (body, mut paddings) = (self.body, paddings.iter().peekable());
        for (place, &number) in order.iter().enumerate() {
            while let Some(padding) = paddings.next_if(|padding| padding.place == place) {
                self.annotator.iter_mut().for_each(|annotator| annotator.hide(false, self.writer.out()));
                self.writer.align(padding.align, padding.at_most);
            }
            self.writer.bind(number);
            let block = &body.blocks[number as usize];
            self.block(number)?;
            self.exit(block, order.get(place + 1).copied());
            if let Some(&Some(landing)) = self.interruptions.get(number as usize) {
                let [call, end] = self.bounds(number);
                let end = if matches!(block.exit, Exit::Catch { .. }) { call } else { self.bound(end) };
                self.writer.out().landings.push(Landing {
                    start: Label(number),
                    end,
                    pad: Label(landing),
                    is_handler: false,
                });
            }
            self.annotator.iter_mut().for_each(Annotator::end_block);
        }
        // A label must lie within the function, and so must the return address of a call that never returns.
        let last = &body.blocks[*order.last().expect("a part has a block") as usize];
        let stops = |inst: &I| matches!(inst.purpose(), Purpose::Return | Purpose::TailCall | Purpose::Trap);
        if last.exit == Exit::Leave && !last.insts.last().is_some_and(stops) {
            self.writer.write(I::for_purpose(Purpose::Trap), self.is_framed)?;
        }
        Ok(())
    }

    fn bounds(&self, block: u32) -> [Label; 2] {
        [0, 1].map(|side| Label(self.first_bound + 2 * block + side))
    }

    fn bound(&mut self, label: Label) -> Label {
        self.writer.out().bind(label);
        label
    }

    fn block(&mut self, number: u32) -> Result<(), NeedsText> {
        let block = &self.body.blocks[number as usize];
        if std::mem::replace(&mut self.is_framed, block.is_framed) != block.is_framed {
            self.writer.describe_frame(block.is_framed);
        }
        if self.is_marked[number as usize] {
            self.writer.write(I::for_purpose(Purpose::Landing), self.is_framed)?;
        }
        for inst in &block.insts {
            self.locate(inst);
            let purpose = inst.purpose();
            if purpose == Purpose::Epilogue {
                self.annotator.iter_mut().for_each(|annotator| annotator.hide(true, self.writer.out()));
                self.writer.out().note_unwind(UnwindStep::RememberState);
            }
            if let (Exit::Catch { catch, targets: [landing, _], .. }, Some(_)) = (block.exit, inst.catches()) {
                let [start, end] = self.bounds(number);
                let start = self.bound(start);
                self.write(*inst)?;
                let (end, is_handler) = (self.bound(end), catch == Catch::All);
                self.writer.out().landings.push(Landing { start, end, pad: Label(landing), is_handler });
                continue;
            }
            self.write(*inst)?;
            self.annotator.iter().for_each(|annotator| annotator.note_call(inst, self.writer.out()));
            if purpose == Purpose::Prologue {
                self.is_framed = true;
                self.annotator.iter_mut().for_each(Annotator::pass_prologue);
            }
        }
        if block.insts.iter().rev().take(2).any(|inst| inst.purpose() == Purpose::Epilogue) {
            self.writer.out().note_unwind(UnwindStep::RestoreState);
        }
        Ok(())
    }

    /// Writes an instruction, and its rows in the tables.
    fn write(&mut self, inst: I) -> Result<(), NeedsText> {
        let Some(site) = inst.implicit().checked_sub(1).map(|index| &self.sites[index as usize]) else {
            return self.writer.write(inst, self.is_framed);
        };
        let label = self.writer.new_label();
        let marks_start = matches!(site, Site::Trap(..)) && I::LENGTH.is_none();
        if marks_start {
            self.bound(label);
        }
        self.writer.write(inst, self.is_framed)?;
        if !marks_start {
            self.bound(label);
        }
        let out = self.writer.out();
        match *site {
            Site::Trap(code, position) => {
                out.traps.push(TrapSite { place: (label, I::LENGTH.unwrap_or(0)), code, position });
            }
            Site::Safepoint(ref slots, popped) => out.stack_maps.extend(slots.iter().map(|&slot| {
                let FramePlace { base, offset } = self.frame.place(slot);
                (label, FramePlace { base, offset: if base.is_none() { offset - popped as i32 } else { offset } })
            })),
        }
        Ok(())
    }

    /// Writes the jumps that end `block`, which `next` follows.
    fn exit(&mut self, block: &Block<I>, next: Option<u32>) {
        let jump = I::for_purpose(Purpose::Goto).at(block.position);
        let last = match block.exit {
            Exit::Leave | Exit::Indirect(_) => return,
            Exit::Jump(target) | Exit::Catch { targets: [_, target], .. } => target,
            Exit::Ways(list) => self.body.target_lists[list as usize][0],
            Exit::Branch { when, targets, .. } => {
                self.locate(&jump);
                let taken = block.exit.taken_way(next).expect("it is a branch");
                self.writer.branch(when, targets, taken);
                targets[1 - taken]
            }
        };
        if next != Some(last) {
            self.locate(&jump);
            self.writer.jump(last);
        }
    }

    /// Attributes what follows to an instruction's position.
    fn locate(&mut self, inst: &I) {
        if self.options.name_nodes {
            let node = inst.position().checked_sub(1).map(|node| node.to_string()).unwrap_or_default();
            self.writer.out().text(&format!("{}{node}\n", crate::NODE_COMMENT));
        }
        if let Some(annotator) = &mut self.annotator {
            annotator.locate(inst, self.is_framed || self.is_frameless, self.writer.out());
        }
    }
}
