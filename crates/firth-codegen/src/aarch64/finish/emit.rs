//! Writes a function as words or as text.
//!
//! No assembler lengthens a branch that does not reach, so both forms count their bytes. If a conditional branch turns
//! out too far, the function is written again, with the opposite branch round a jump in its place. So is one
//! between the function's hot and cold parts.

use super::frame::Frame;
use crate::Error;
use crate::aarch64::code::When;
use crate::aarch64::inline_asm;
use crate::aarch64::isa::*;
use crate::compiled::{CompiledFunction, Form, Label, RelocationKind, UnwindStep};
use crate::machine::conventions::patch_listing;
use crate::machine::finish::{self, Arranged, PAGE, Writer};
use crate::machine::{ArgumentArea, Instruction, NeedsText, Purpose};

const WORD: u32 = 4;

pub(super) struct Emitter<'a> {
    function: &'a Arranged<'a, Inst>,
    frame: &'a Frame,
    out: CompiledFunction,
    /// The bytes so far and the offset of each label. In text, padding and inline assembly count at their longest.
    length: u32,
    places: Vec<u32>,
    /// Each branch to a label, with its offset.
    branches: Vec<(u32, u32, Inst)>,
    /// Which of those take the long form.
    is_far: &'a [bool],
    /// The blocks of the cold part.
    is_cold: &'a [bool],
    way_out: &'a [Inst],
}

pub(super) fn emit(
    function: &Arranged<Inst>,
    frame: &Frame,
    way_out: &[Inst],
    mut form: Form,
) -> Result<CompiledFunction, Error> {
    let paddings =
        if function.is_padded() { finish::paddings(function.body, function.order, WORD, |_| None) } else { Vec::new() };
    let hot_length = finish::hot_length(function.body, function.order, function.pools, function.options);
    let (mut is_far, mut is_cold) = (Vec::new(), vec![false; function.body.blocks.len()]);
    function.order[hot_length..].iter().for_each(|&block| is_cold[block as usize] = true);
    loop {
        let out =
            CompiledFunction { form, align: WORD, labels: vec![None; function.label_count()], ..Default::default() };
        let places = vec![0; function.label_count()];
        let mut emitter = Emitter {
            function,
            frame,
            out,
            length: 0,
            places,
            branches: Vec::new(),
            is_far: &is_far,
            is_cold: &is_cold,
            way_out,
        };
        if function.emit(&mut emitter, frame, &paddings, hot_length).is_err() {
            form = Form::Text;
            continue;
        }
        let Emitter { mut out, places, branches, .. } = emitter;
        let word = |&(site, label, inst): &(u32, u32, Inst), stretch| {
            encode(&inst.with(stretch * (i64::from(places[label as usize]) - i64::from(site))))
        };
        if let Some(words) = branches.iter().map(|branch| word(branch, 1)).collect::<Option<Vec<u32>>>() {
            for (word, &(site, ..)) in words.into_iter().zip(&branches).filter(|_| form == Form::Bytes) {
                out.code[site as usize..][..4].copy_from_slice(&word.to_le_bytes());
            }
            return Ok(out);
        } else if !is_far.is_empty() {
            return Err(Error::new("the function is too large for its jumps"));
        }
        // Long forms and their padding cannot make any distance three times what it was.
        is_far = branches.iter().map(|branch| branch.2.op != Op::B && word(branch, 3).is_none()).collect();
    }
}

/// How the instruction refers to its anchor.
fn relocation_kind(inst: &Inst) -> RelocationKind {
    use RelocationKind::*;
    let access =
        if let Anchor::Symbol(_, access) | Anchor::Runtime(_, access) = inst.anchor { access } else { Access::Direct };
    match (access, inst.op) {
        (Access::ThreadOffset, _) => {
            if inst.shift == 0 {
                TlsLocalExec
            } else {
                TlsLocalExecHigh
            }
        }
        (Access::GotThreadOffset, Op::Adrp) => TlsInitialExecPage,
        (Access::GotThreadOffset, _) => TlsInitialExec,
        (Access::ThreadDescriptor, Op::Adrp) => TlsDescriptorPage,
        (Access::ThreadDescriptor, Op::Ldr) => TlsDescriptorOffset,
        (Access::ThreadDescriptor, _) => TlsDescriptorSum,
        (Access::Got, Op::Adrp) => GotPage,
        (Access::Got, _) => GotPageOffset,
        _ if matches!(inst.anchor, Anchor::Label(_)) && inst.purpose() == Purpose::Branch => Relative,
        (_, Op::Bl) => Call,
        (_, Op::B) => Jump,
        (_, Op::Adrp) => Page,
        (_, Op::AddImm) => PageSum,
        _ => PageOffset(inst.size.lane),
    }
}

impl Emitter<'_> {
    pub fn unwind(&mut self, step: UnwindStep) {
        self.out.note_unwind(step.below_arguments(self.frame.arguments.size));
    }

    pub fn new_label(&mut self) -> u32 {
        self.places.push(0);
        self.out.new_label().0
    }

    fn relocate(&mut self, kind: RelocationKind, inst: &Inst) {
        self.out.relocate(kind, inst.anchor.referent(&self.function.pools.runtime), inst.immediate);
    }

    /// Writes one instruction of the table, whose operands fit.
    fn word(&mut self, inst: Inst) {
        self.length += WORD;
        if self.out.form == Form::Bytes {
            if !matches!(inst.anchor, Anchor::None | Anchor::Label(_)) {
                self.relocate(relocation_kind(&inst), &inst);
            }
            return self
                .out
                .code
                .extend(encode(&inst).unwrap_or_else(|| panic!("no encoding for {inst:?}")).to_le_bytes());
        }
        for (index, piece) in format!("\t{}\n", print(&inst)).split(REFERENCE).enumerate() {
            if index > 0 {
                self.relocate(relocation_kind(&inst), &inst);
            }
            self.out.text(piece);
        }
    }

    /// `to = from + amount`. The scratch register must not be `from`.
    pub fn add(&mut self, to: Reg, mut from: Reg, amount: i64) {
        let (op, size) = (if amount < 0 { Op::SubImm } else { Op::AddImm }, amount.abs());
        if size >> 24 != 0 {
            self.inst(Inst::new(Op::Constant, Size::X, &[SCRATCH]).with(amount));
            return self.word(Inst::new(Op::AddExtended, Size::X, &[to, from, SCRATCH]).modified(Modifier::Uxtx, 0));
        }
        for (part, is_needed) in [(size & !0xfff, size > 0xfff), (size & 0xfff, size == 0 || size & 0xfff != 0)] {
            if is_needed {
                self.word(Inst::new(op, Size::X, &[to, std::mem::replace(&mut from, to)]).with(part));
            }
        }
    }

    /// `inst` on the page of its anchor, which goes into `page`.
    fn on_page(&mut self, page: Reg, mut inst: Inst) {
        self.word(Inst::new(Op::Adrp, Size::X, &[page]).to(inst.anchor).with(inst.immediate));
        inst.regs[1] = page;
        self.word(inst);
    }

    /// Writes any instruction whose addresses in the frame are resolved.
    pub fn inst(&mut self, mut inst: Inst) {
        let [first, base, ..] = inst.regs;
        match (inst.op, inst.anchor) {
            (Op::Label, Anchor::Label(label)) => self.bind(label),
            (_, Anchor::Label(label)) if inst.purpose() == Purpose::Branch => self.branch_to(label, inst),
            (Op::Ret | Op::TailCall, _) if inst.immediate > 0 => {
                self.unwind(UnwindStep::RememberState);
                self.add(SP, SP, inst.immediate);
                self.unwind(UnwindStep::FrameOffset(-inst.immediate as i32));
                self.inst(inst.with(0));
                self.unwind(UnwindStep::RestoreState);
            }
            (Op::Ret, _) => self.way_out.iter().for_each(|&inst| self.word(inst)),
            (Op::TailCall, _) => self.word(Inst { op: if first.is_some() { Op::Br } else { Op::B }, ..inst }),
            (Op::Constant, _) if is_vector(first) => {
                constant_steps(SCRATCH, inst.immediate).into_iter().for_each(|step| self.word(step));
                self.word(Inst::new(Op::FmovFromInt, inst.size, &[first, SCRATCH]));
            }
            (Op::Constant, _) => constant_steps(first, inst.immediate).into_iter().for_each(|step| self.word(step)),
            (Op::Locate, Anchor::None) => self.add(first, base, inst.immediate),
            (Op::Locate, Anchor::Symbol(_, access) | Anchor::Runtime(_, access)) if access != Access::Direct => {
                self.on_page(first, Inst { op: Op::Ldr, ..inst });
            }
            (Op::Locate, _) => self.on_page(first, Inst { op: Op::AddImm, ..inst }),
            (Op::Ldr, Anchor::Constant(_)) => self.on_page(SCRATCH, inst),
            (Op::ThreadOffset, _) => self.call_descriptor(inst),
            (op, _) if op.takes_address() && encode(&inst).is_none() => {
                let low = Some(inst.immediate & 0xfff).filter(|&low| encode(&inst.with(low)).is_some()).unwrap_or(0);
                self.add(SCRATCH, base, inst.immediate - low);
                inst.regs[1] = SCRATCH;
                self.word(inst.with(low));
            }
            _ => self.word(inst),
        }
    }

    /// The linker knows this very sequence, and may rewrite it.
    fn call_descriptor(&mut self, inst: Inst) {
        let [descriptor, function] = [general(0), general(1)];
        self.on_page(descriptor, Inst::new(Op::Ldr, Size::X, &[function]).to(inst.anchor));
        self.word(Inst::new(Op::AddImm, Size::X, &[descriptor; 2]).to(inst.anchor));
        let is_text = self.out.form == Form::Text;
        self.out.code.extend(b"\t.tlsdesccall ".iter().filter(|_| is_text));
        self.relocate(RelocationKind::TlsDescriptorCall, &inst);
        self.out.code.extend(is_text.then_some(b'\n'));
        self.word(Inst::new(Op::Blr, Size::X, &[function]));
    }

    fn branch_to(&mut self, label: u32, mut inst: Inst) {
        let is_apart =
            self.is_cold.get(label as usize).is_some_and(|&is_cold| is_cold != self.out.cold_start.is_some());
        if inst.op != Op::B && (is_apart || self.is_far.get(self.branches.len()) == Some(&true)) {
            self.word(inst.inverted().to(Anchor::None).with(2 * i64::from(WORD)));
            inst = Inst::bare(Op::B);
        }
        if !is_apart {
            self.branches.push((self.length, label, inst.to(Anchor::None)));
        } else if self.out.form == Form::Bytes {
            self.relocate(RelocationKind::Jump, &inst.to(Anchor::Label(label)));
        }
        self.word(inst.to(Anchor::Label(label)));
    }
}

impl Writer<Inst> for Emitter<'_> {
    fn out(&mut self) -> &mut CompiledFunction {
        &mut self.out
    }

    fn bind(&mut self, label: u32) {
        // A spare byte lies before the cold part.
        if self.out.form == Form::Bytes {
            self.length = self.out.offset();
        }
        self.places[label as usize] = self.length;
        self.out.bind(Label(label));
    }

    fn new_label(&mut self) -> Label {
        Label(Emitter::new_label(self))
    }

    fn enter(&mut self) {
        let ArgumentArea { size, growth } = self.frame.arguments;
        if size > growth {
            self.unwind(UnwindStep::FrameOffset(-(growth as i32)));
        }
        if self.function.options.mark_indirect_targets {
            self.word(Inst::bare(Op::BtiCall));
        }
        let (total, before) = self.function.options.conventions.portable().unwrap_or_default().patch_area;
        if total > 0 {
            let (nop, start) = (Inst::bare(Op::Nop), self.new_label());
            self.bind(start);
            self.out.prefix = encode(&nop).map_or(Vec::new(), |word| word.to_le_bytes().repeat(before.into()));
            self.out.listings.push(patch_listing((before == 0).then_some(Label(start))));
            (before..total).for_each(|_| self.word(nop));
        }
        let mut left = i64::from(growth);
        while left > 0 {
            let step = left.min(PAGE);
            left -= step;
            self.add(SP, SP, -step);
            self.unwind(UnwindStep::FrameOffset(-left as i32));
            if left > 0 {
                self.word(Inst::access(Op::Ldr, Size::X, ZR, Address::based(SP, 0)));
            }
        }
    }

    fn write(&mut self, inst: Inst, is_framed: bool) -> Result<(), NeedsText> {
        match inst.op {
            Op::Prologue => self.frame.prologue(self),
            Op::Epilogue => self.frame.epilogue(self),
            Op::Asm => {
                let (statement, registers) = &self.function.pools.asms[inst.immediate as usize];
                self.length +=
                    WORD * inline_asm::write(statement, registers, self.function.body.labels_of(&inst), &mut self.out)?;
            }
            _ => self.inst(self.frame.resolve(inst.to(self.function.renumbered(inst.anchor)), is_framed)),
        }
        Ok(())
    }

    fn branch(&mut self, when: When, targets: [u32; 2], taken: usize) {
        self.branch_to(targets[taken], if taken == 0 { when.branch() } else { when.branch().inverted() });
    }

    fn jump(&mut self, target: u32) {
        self.branch_to(target, Inst::bare(Op::B));
    }

    fn align(&mut self, align: u32, at_most: u32) {
        self.out.align = self.out.align.max(align);
        if self.out.form == Form::Text {
            self.length += at_most / WORD * WORD;
            return self.out.text(&format!("\t.p2align {},,{at_most}\n", align.trailing_zeros()));
        }
        let bytes = self.length.next_multiple_of(align) - self.length;
        (0..bytes / WORD).filter(|_| bytes <= at_most).for_each(|_| self.word(Inst::bare(Op::Nop)));
    }

    fn describe_frame(&mut self, is_framed: bool) {
        self.frame.describe(is_framed, self);
    }
}
