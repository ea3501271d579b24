//! The assembler: a stream of instructions and labels to a [`CompiledFunction`], as bytes or as text.
//!
//! Machine code is first written as a draft, in which each jump to a label and each alignment has a placeholder.
//! Relaxation then starts with every jump short and lengthens those that do not reach, until none changes (Szymanski,
//! "Assembling code for machines with span-dependent instructions", CACM 1978). Jumps only grow, so it ends.

use super::isa::{self, Access, Address, Anchor, Cond, Field, FieldKind, Inst, Op, RAX, Reach, Size};
use crate::compiled::{CompiledFunction, Form, Label, Referent, Relocation, RelocationKind};

/// After this many rounds of relaxation every jump is made long, so that a chain of them cannot take quadratic time.
const RELAXATION_ROUNDS: usize = 24;

/// The bytes that a [`Gap`] takes in the draft. It is not zero, so that an offset tells on which side of a gap it is.
const PLACEHOLDER: u32 = 1;

/// A piece of code whose length depends on the layout.
struct Gap {
    /// Its offset in the draft.
    at: u32,
    filling: Filling,
    /// How far the code after it has moved from its place in the draft.
    shift: i32,
}

enum Filling {
    Jump { cond: Option<Cond>, label: Label, reach: Reach },
    Padding { align: u32, at_most: u32 },
}

impl Filling {
    fn length(&self, offset: u32) -> u32 {
        match *self {
            Filling::Jump { reach: Reach::Short, .. } => 2,
            Filling::Jump { cond, .. } => 5 + u32::from(cond.is_some()),
            Filling::Padding { align, at_most } => {
                Some(offset.next_multiple_of(align) - offset).filter(|&bytes| bytes <= at_most).unwrap_or(0)
            }
        }
    }
}

/// The processor has no instruction with these operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotEncodable;

/// Collects one function's code.
pub struct Assembler {
    /// The draft. Constants, jump tables and label symbols are added to it directly.
    pub out: CompiledFunction,
    /// The names that [`Anchor::Runtime`] indexes.
    pub runtime: Vec<&'static str>,
    /// Whether the linker may replace an entry of the global offset table with a distance, which must then fit.
    pub may_relax: bool,
    gaps: Vec<Gap>,
    /// The offsets of the relative fields that refer to labels, with their addends.
    label_fields: Vec<(u32, Label, i64)>,
    line: String,
}

impl Assembler {
    /// Starts a function whose first `labels` labels are already spoken for.
    pub fn new(form: Form, labels: usize) -> Assembler {
        let out = CompiledFunction { form, align: 1, labels: vec![None; labels], ..CompiledFunction::default() };
        Assembler {
            out,
            runtime: Vec::new(),
            may_relax: true,
            gaps: Vec::with_capacity(labels),
            label_fields: Vec::new(),
            line: String::new(),
        }
    }

    pub fn new_label(&mut self) -> Label {
        self.out.new_label()
    }

    /// The number by which [`Anchor::Runtime`] refers to `name`.
    pub fn runtime_index(&mut self, name: &'static str) -> u32 {
        crate::machine::index_of(&mut self.runtime, name)
    }

    pub fn bind(&mut self, label: Label) {
        self.out.bind(label);
    }

    /// Pads to a multiple of `align`, unless that takes more than `at_most` bytes.
    pub fn align(&mut self, align: u32, at_most: u32) {
        self.out.align = self.out.align.max(align);
        match self.out.form {
            Form::Bytes => self.gap(Filling::Padding { align, at_most }),
            Form::Text => self.text(&format!("\t.p2align {},,{at_most}\n", align.trailing_zeros())),
        }
    }

    /// Appends bytes that are not an instruction of the table.
    pub fn bytes(&mut self, bytes: &[u8]) {
        match self.out.form {
            Form::Bytes => self.out.code.extend_from_slice(bytes),
            Form::Text => bytes.iter().for_each(|byte| self.text(&format!("\t.byte {byte:#04x}\n"))),
        }
    }

    /// Appends `text` as it is. The form must be text.
    pub fn text(&mut self, text: &str) {
        self.out.text(text);
    }

    /// Appends a reference to `anchor` plus `displacement`, as the target of a branch or in an address. The form must
    /// be text.
    pub fn text_reference(&mut self, anchor: Anchor, displacement: i32, kind: FieldKind) {
        let field = Field { offset: 0, kind, anchor, addend: displacement.into() };
        self.relocate(self.out.offset(), field, RelocationKind::Got);
    }

    /// Appends the call through the descriptor at `place`, in the one form that the linker knows. It leaves the
    /// thread-local's offset in `%rax`.
    pub fn call_descriptor(&mut self, place: Address) {
        self.inst(&Inst::binary(Op::Lea, Size::Q, RAX, place));
        let load = self.out.relocations.last_mut().expect("the descriptor is named");
        load.kind = RelocationKind::TlsDescriptor;
        let mark = Relocation { kind: RelocationKind::TlsDescriptorCall, addend: 0, ..load.clone() };
        let is_text = self.out.form == Form::Text;
        self.out.code.extend(b"\tcall\t*".iter().filter(|_| is_text));
        self.out.relocations.push(Relocation { offset: self.out.offset(), ..mark });
        match self.out.form {
            Form::Bytes => self.inst(&Inst::unary(Op::Call, Size::None, Address::based(RAX, 0))),
            Form::Text => self.text("(%rax)\n"),
        }
    }

    /// Appends an instruction that the compiler chose.
    pub fn inst(&mut self, inst: &Inst) {
        self.try_inst(inst).unwrap_or_else(|NotEncodable| panic!("no encoding for {inst:?}"));
    }

    pub fn try_inst(&mut self, inst: &Inst) -> Result<(), NotEncodable> {
        if self.out.form == Form::Text {
            inst.row().ok_or(NotEncodable)?;
            self.print(inst);
        } else if let (Op::Jmp | Op::Jcc, Some(label)) = (inst.op, inst.target_label()) {
            let cond = (inst.op == Op::Jcc).then_some(inst.cond);
            self.gap(Filling::Jump { cond, label: Label(label), reach: Reach::Short });
        } else {
            let encoded = isa::encode(inst).ok_or(NotEncodable)?;
            let start = self.out.offset();
            encoded.append_to(&mut self.out.code);
            match encoded.field {
                None => {}
                Some(Field { anchor: Anchor::Label(_), kind: FieldKind::Absolute, .. }) => return Err(NotEncodable),
                Some(Field { anchor: Anchor::Label(label), offset, addend, .. }) => {
                    self.label_fields.push((start + u32::from(offset), Label(label), addend));
                }
                Some(field) => self.relocate(start, field, got_relocation(inst, encoded.has_rex)),
            }
        }
        Ok(())
    }

    fn print(&mut self, inst: &Inst) {
        let mut line = std::mem::take(&mut self.line);
        line.clear();
        line.push('\t');
        let mut reference = None;
        isa::print(&mut line, inst, &mut |line, anchor, displacement| {
            reference = Some((line.len(), anchor, displacement))
        });
        line.push('\n');
        let split = reference.map_or(0, |(split, ..)| split);
        self.text(&line[..split]);
        if let Some((_, anchor, displacement)) = reference {
            let kind = match inst.has_memory() {
                false => FieldKind::Branch,
                true if inst.address.is_rip_relative() => FieldKind::Relative,
                true => FieldKind::Absolute,
            };
            self.text_reference(anchor, displacement, kind);
        }
        self.text(&line[split..]);
        self.line = line;
    }

    /// Records the relocation of `field`. If that goes through the global offset table, its kind is `got`.
    fn relocate(&mut self, start: u32, field: Field, got: RelocationKind) {
        let referent = field.anchor.referent(&self.runtime);
        let kind = relocation_kind(field.anchor, field.kind, if self.may_relax { got } else { RelocationKind::Got });
        let offset = start + u32::from(field.offset);
        self.out.relocations.push(Relocation { offset, kind, referent, addend: field.addend });
    }

    fn gap(&mut self, filling: Filling) {
        self.gaps.push(Gap { at: self.out.offset(), filling, shift: 0 });
        self.out.code.extend_from_slice(&[0; PLACEHOLDER as usize]);
    }

    /// Relaxes the jumps and resolves the labels.
    pub fn finish(mut self) -> CompiledFunction {
        if self.out.form == Form::Text {
            return self.out;
        }
        self.relax();
        let (gaps, out) = (&self.gaps, &mut self.out);
        let offsets = (out.labels.iter_mut().flatten())
            .chain(&mut out.cold_start)
            .chain(out.relocations.iter_mut().map(|relocation| &mut relocation.offset))
            .chain(out.unwind.iter_mut().map(|(offset, _)| offset))
            .chain(out.lines.iter_mut().map(|row| &mut row.offset))
            .chain(out.whereabouts.sightings.iter_mut().map(|sighting| &mut sighting.offset))
            .chain(out.whereabouts.calls.iter_mut().map(|call| &mut call.end))
            .chain(self.label_fields.iter_mut().map(|(offset, ..)| offset));
        for offset in offsets {
            *offset = moved(gaps, gaps_before(gaps, *offset), *offset);
        }
        self.fill_gaps();
        for &(offset, label, addend) in &self.label_fields {
            let target = self.out.label_offset(label);
            if are_apart(&self.out, offset, target) {
                let (kind, referent) = (RelocationKind::Relative, Referent::Label(label));
                self.out.relocations.push(Relocation { offset, kind, referent, addend });
            } else {
                let distance = i64::from(target) + addend - i64::from(offset);
                self.out.code[offset as usize..][..4].copy_from_slice(&(distance as i32).to_le_bytes());
            }
        }
        self.out.relocations.sort_by_key(|relocation| relocation.offset);
        self.out
    }

    fn relax(&mut self) {
        let gaps = &mut self.gaps;
        // Each jump that is still short: its gap, its target in the draft, and how many gaps precede that.
        let mut short = Vec::with_capacity(gaps.len());
        for (index, gap) in gaps.iter().enumerate() {
            if let Filling::Jump { label, .. } = gap.filling {
                let target = self.out.label_offset(label);
                short.push((index, target, gaps_before(gaps, target)));
            }
        }
        for round in 0.. {
            let mut shift = 0;
            for gap in gaps.iter_mut() {
                shift += gap.filling.length(gap.at.wrapping_add_signed(shift)) as i32 - PLACEHOLDER as i32;
                gap.shift = shift;
            }
            let before = short.len();
            short.retain(|&(index, target, preceding)| {
                let end = moved(gaps, index + 1, gaps[index].at + PLACEHOLDER);
                let distance = i64::from(moved(gaps, preceding, target)) - i64::from(end);
                let is_near = i8::try_from(distance).is_ok() && !are_apart(&self.out, gaps[index].at, target);
                let reaches = is_near && round < RELAXATION_ROUNDS;
                if let (false, Filling::Jump { reach, .. }) = (reaches, &mut gaps[index].filling) {
                    *reach = Reach::Near;
                }
                reaches
            });
            if short.len() == before {
                break;
            }
        }
    }

    /// Replaces the draft with the final code. The labels already have their final offsets.
    fn fill_gaps(&mut self) {
        let draft = std::mem::take(&mut self.out.code);
        let mut code = Vec::with_capacity(moved(&self.gaps, self.gaps.len(), draft.len() as u32) as usize);
        let mut copied = 0;
        for gap in &self.gaps {
            code.extend_from_slice(&draft[copied..gap.at as usize]);
            copied = (gap.at + PLACEHOLDER) as usize;
            let length = gap.filling.length(code.len() as u32) as usize;
            let Filling::Jump { cond, label, reach } = gap.filling else {
                isa::nops(&mut code, length);
                continue;
            };
            let (target, end) = (self.out.label_offset(label), (code.len() + length) as u32);
            let distance = if are_apart(&self.out, end - 1, target) {
                self.label_fields.push((end - 4, label, -4));
                0
            } else {
                target.wrapping_sub(end) as i32
            };
            isa::jump(&mut code, cond, reach, distance);
        }
        code.extend_from_slice(&draft[copied..]);
        self.out.code = code;
    }
}

/// How a field refers to `anchor`. If that is through the global offset table, the answer is `got`.
pub fn relocation_kind(anchor: Anchor, field: FieldKind, got: RelocationKind) -> RelocationKind {
    let access =
        if let Anchor::Symbol(_, access) | Anchor::Runtime(_, access) = anchor { access } else { Access::Direct };
    match access {
        Access::Direct if field == FieldKind::Absolute => RelocationKind::Absolute32Signed,
        Access::Absolute => RelocationKind::Absolute32Signed,
        Access::Direct => RelocationKind::Relative,
        Access::Plt => RelocationKind::Call,
        Access::Got => got,
        Access::ThreadOffset => RelocationKind::TlsLocalExec,
        Access::GotThreadOffset => RelocationKind::TlsInitialExec,
        Access::ThreadDescriptor => RelocationKind::TlsGeneralDynamic,
    }
}

/// Whether one offset is in the function's hot part and the other in its cold part.
fn are_apart(function: &CompiledFunction, a: u32, b: u32) -> bool {
    function.cold_start.is_some_and(|start| (a < start) != (b < start))
}

fn gaps_before(gaps: &[Gap], offset: u32) -> usize {
    gaps.partition_point(|gap| gap.at < offset)
}

/// The final offset of the draft's `offset`, which `preceding` gaps precede.
fn moved(gaps: &[Gap], preceding: usize, offset: u32) -> u32 {
    offset.wrapping_add_signed(preceding.checked_sub(1).map_or(0, |last| gaps[last].shift))
}

/// The linker may rewrite a load, a call or a jump through the global offset table to use the address itself.
fn got_relocation(inst: &Inst, has_rex: bool) -> RelocationKind {
    match (inst.op, has_rex) {
        (Op::Mov, true) => RelocationKind::GotRelaxableWide,
        (Op::Call | Op::Jmp, false) => RelocationKind::GotRelaxable,
        _ => RelocationKind::Got,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jump_over(bytes: usize, align: u32) -> Vec<u8> {
        let mut assembler = Assembler::new(Form::Bytes, 1);
        assembler.inst(&Inst::unary(Op::Jcc, Size::None, Anchor::Label(0)).when(Cond::E));
        assembler.bytes(&vec![0x90; bytes]);
        assembler.align(align, align);
        assembler.bind(Label(0));
        assembler.inst(&Inst::unary(Op::Jmp, Size::None, Anchor::Label(0)));
        assembler.finish().code
    }

    #[test]
    fn a_jump_is_short_while_it_reaches() {
        assert_eq!(jump_over(127, 1)[..2], [0x74, 127]);
        assert_eq!(jump_over(128, 1)[..6], [0x0f, 0x84, 128, 0, 0, 0]);
        assert!(jump_over(128, 1).ends_with(&[0xeb, 0xfe]));
    }

    #[test]
    fn padding_can_put_a_label_out_of_reach() {
        assert_eq!(jump_over(126, 16)[..2], [0x74, 126]);
        assert_eq!(jump_over(127, 16)[..6], [0x0f, 0x84, 144 - 6, 0, 0, 0]);
    }
}
