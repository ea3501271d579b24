//! Writes a unit as text for the GNU assembler.
//!
//! A function in machine code is written as data. So one function whose inline assembly needs the system's
//! assembler does not make the back end compile the others again.

use std::fmt::{self, Display, Write};

use firth_ir::Handle;
use object::elf;

use super::PRODUCER;
use super::debug::file_number;
use super::section::Section;
use super::unit::{Binding, Body, Code, Definition, Fixup, FixupKind, Piece, SectionId, SymbolId, Unit};
use crate::compiled::{AssemblyMark, Form, LineRow, RelocationKind, UnwindStep};

const BYTES_PER_LINE: usize = 16;
const CHARACTERS_PER_LINE: usize = 64;

impl Unit<'_> {
    /// The unit as assembly text.
    pub fn into_assembly(mut self) -> String {
        self.add_debug_sections(Form::Text);
        self.split_cold_parts();
        let mut printer = Printer {
            unit: &self,
            mentioned: self.mentioned_symbols(),
            section: None,
            statements: 0,
            out: String::new(),
        };
        printer.unit().expect("writing to a string succeeds");
        printer.out
    }
}

/// Bytes as a string literal.
pub struct Quoted<'a>(pub &'a [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b'"' | b'\\' => write!(out, "\\{}", byte as char)?,
                b'\n' => out.write_str("\\n")?,
                b' '..=b'~' => out.write_char(byte as char)?,
                _ => write!(out, "\\{byte:03o}")?,
            }
        }
        out.write_char('"')
    }
}

/// The name of a symbol or section, in quotes unless the assembler reads it as one word.
struct Word<'a>(&'a str);

impl Display for Word<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = self.0.chars().all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c) || !c.is_ascii())
            && !self.0.starts_with(|c: char| c.is_ascii_digit() || c == '$');
        if is_plain { out.write_str(self.0) } else { Quoted(self.0.as_bytes()).fmt(out) }
    }
}

/// A symbol as an expression.
#[derive(Clone, Copy)]
struct Name<'u>(&'u Unit<'u>, SymbolId);

impl Display for Name<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let symbol = self.0.symbol(self.1);
        match (symbol.definition, symbol.binding) {
            (Definition::SectionStart(section), _) => Word(&self.0.sections[section.index()].name).fmt(out),
            (_, Binding::Temporary) => write!(out, ".LF{}", self.1.0),
            _ => Word(symbol.name).fmt(out),
        }
    }
}

/// An addend with its sign, or nothing for zero.
struct Addend(i64);

impl Display for Addend {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0 { Ok(()) } else { write!(out, "{:+}", self.0) }
    }
}

/// Something to write at an offset in a function's code. At one offset, they come in this order.
enum Note<'u> {
    Unwind(UnwindStep),
    Label(SymbolId),
    Line(&'u LineRow),
    Assembly(AssemblyMark),
    Fixup(&'u Fixup),
}

struct Printer<'u> {
    unit: &'u Unit<'u>,
    mentioned: Vec<bool>,
    section: Option<SectionId>,
    /// How many `asm` statements have started.
    statements: u32,
    out: String,
}

impl<'u> Printer<'u> {
    fn name(&self, symbol: SymbolId) -> Name<'u> {
        Name(self.unit, symbol)
    }

    fn unit(&mut self) -> fmt::Result {
        let unit = self.unit;
        self.source_files()?;
        if !unit.options.no_identification {
            writeln!(self.out, "\t.ident {}", Quoted(PRODUCER.as_bytes()))?;
        }
        if !unit.loads_unwind_tables() {
            writeln!(self.out, "\t.cfi_sections{}", if unit.debug_info.is_some() { " .debug_frame" } else { "" })?;
        }
        for text in unit.file_scope_assembly.iter().copied().chain(unit.support.iter().map(String::as_str)) {
            writeln!(self.out, "\t.text\n{text}")?;
        }
        let mut is_declared = vec![false; unit.sections.len()];
        for piece in &unit.pieces {
            is_declared[piece.section.index()] = true;
            self.piece(piece)?;
        }
        for (section, _) in unit.sections.iter().zip(is_declared).filter(|&(_, is_declared)| !is_declared) {
            self.section_directive(section)?;
        }
        (0..unit.symbols.len() as u32).try_for_each(|index| self.symbol_without_piece(SymbolId(index)))
    }

    fn source_files(&mut self) -> fmt::Result {
        let sources = &self.unit.sources;
        writeln!(self.out, "\t.file {}", Quoted(sources.file_name().as_bytes()))?;
        if self.unit.debug_info.is_some() {
            let (directory, main) = (Quoted(sources.directory.as_bytes()), Quoted(sources.main.as_bytes()));
            // Only DWARF 5 has this file, and the assembler takes it as the sign to write that version.
            if self.unit.dwarf_version() >= 5 {
                writeln!(self.out, "\t.file 0 {directory} {main}")?;
            }
            for (name, file) in sources.files.iter().zip(0..) {
                writeln!(self.out, "\t.file {} {}", file_number(file), Quoted(name.as_bytes()))?;
            }
        }
        Ok(())
    }

    fn section_directive(&mut self, section: &Section) -> fmt::Result {
        const FLAGS: [(elf::SectionFlags, char); 8] = [
            (elf::SHF_ALLOC, 'a'),
            (elf::SHF_WRITE, 'w'),
            (elf::SHF_EXECINSTR, 'x'),
            (elf::SHF_MERGE, 'M'),
            (elf::SHF_STRINGS, 'S'),
            (elf::SHF_TLS, 'T'),
            (elf::SHF_GNU_RETAIN, 'R'),
            (elf::SHF_EXCLUDE, 'e'),
        ];
        let flags = FLAGS.iter().chain([&self.unit.platform.large_section]);
        let flags: String = flags.filter(|(flag, _)| section.has(*flag)).map(|&(_, letter)| letter).collect();
        let kind = match section.kind {
            elf::SHT_NOBITS => "nobits",
            elf::SHT_NOTE => "note",
            elf::SHT_PREINIT_ARRAY => "preinit_array",
            elf::SHT_INIT_ARRAY => "init_array",
            elf::SHT_FINI_ARRAY => "fini_array",
            _ => "progbits",
        };
        write!(self.out, "\t.section {},\"{flags}\",%{kind}", Word(&section.name))?;
        if section.entry_size != 0 {
            write!(self.out, ",{}", section.entry_size)?;
        }
        writeln!(self.out)
    }

    fn symbol_attributes(&mut self, id: SymbolId) -> fmt::Result {
        let (symbol, name) = (self.unit.symbol(id), self.name(id));
        let is_defined = symbol.definition != Definition::Elsewhere;
        match symbol.binding {
            Binding::Temporary => return Ok(()),
            Binding::Global if is_defined || symbol.is_required => writeln!(self.out, "\t.globl {name}")?,
            Binding::Weak => writeln!(self.out, "\t.weak {name}")?,
            Binding::Local | Binding::Global => {}
        }
        match symbol.visibility {
            elf::STV_HIDDEN => writeln!(self.out, "\t.hidden {name}")?,
            elf::STV_PROTECTED => writeln!(self.out, "\t.protected {name}")?,
            _ => {}
        }
        let kind = match symbol.kind {
            elf::STT_TLS => "tls_object",
            _ if !is_defined => return Ok(()),
            elf::STT_FUNC => "function",
            _ => "object",
        };
        writeln!(self.out, "\t.type {name}, %{kind}")
    }

    fn symbol_without_piece(&mut self, id: SymbolId) -> fmt::Result {
        let (definition, name) = (self.unit.symbol(id).definition, self.name(id));
        if !self.mentioned[id.index()] || definition == Definition::Piece {
            return Ok(());
        }
        self.symbol_attributes(id)?;
        match definition {
            Definition::Common { size, align } => writeln!(self.out, "\t.comm {name},{size},{align}"),
            Definition::Alias(target) => writeln!(self.out, "\t.set {name},{}", Name(self.unit, target)),
            _ => Ok(()),
        }
    }

    fn piece(&mut self, piece: &'u Piece) -> fmt::Result {
        let name = self.name(piece.symbol);
        writeln!(self.out)?;
        if self.section.replace(piece.section) != Some(piece.section) {
            self.section_directive(&self.unit.sections[piece.section.index()])?;
        }
        if piece.align > 1 {
            writeln!(self.out, "\t.balign {}", piece.align)?;
        }
        self.symbol_attributes(piece.symbol)?;
        writeln!(self.out, "{name}:")?;
        match &piece.code {
            Some(code) => self.function(&piece.body, code)?,
            None => self.data(&piece.body)?,
        }
        if self.unit.symbol(piece.symbol).binding != Binding::Temporary {
            writeln!(self.out, "\t.size {name}, .-{name}")?;
        }
        Ok(())
    }

    fn function(&mut self, body: &'u Body, code: &'u Code) -> fmt::Result {
        let mut notes: Vec<(usize, Note)> = Vec::new();
        let labels = code.labels.iter().filter(|(_, label)| self.mentioned[label.index()]);
        let steps = super::unwind::shortened(&code.unwind, body.size as u32);
        notes.extend(steps.into_iter().map(|(offset, step)| (offset as usize, Note::Unwind(step))));
        notes.extend(labels.map(|&(offset, label)| (offset as usize, Note::Label(label))));
        notes.extend(code.lines.iter().map(|row| (row.offset as usize, Note::Line(row))));
        notes.extend(code.assembly_marks.iter().map(|&(offset, mark)| (offset as usize, Note::Assembly(mark))));
        notes.extend(body.fixups.iter().map(|fixup| (fixup.offset as usize, Note::Fixup(fixup))));
        notes.sort_by_key(|&(offset, _)| offset);

        writeln!(self.out, "\t.cfi_startproc")?;
        for (directive, symbol) in ["personality", "lsda"].into_iter().zip(code.personality.into_iter().flatten()) {
            writeln!(self.out, "\t.cfi_{directive} {:#x}, {}", super::unwind::ADDRESS_FORM.0, Name(self.unit, symbol))?;
        }
        let mut written = 0;
        for (offset, note) in notes {
            self.code(code.form, &body.bytes[written..offset])?;
            written = offset;
            match note {
                Note::Unwind(step) => self.unwind_step(step)?,
                Note::Label(label) => writeln!(self.out, "{}:", Name(self.unit, label))?,
                Note::Line(row) => self.line_row(row, code.form)?,
                Note::Assembly(mark) => self.assembly_mark(mark)?,
                Note::Fixup(fixup) if code.form == Form::Text => self.operand(fixup)?,
                // The rest of the word may be an instruction's.
                Note::Fixup(&Fixup { kind: FixupKind::Relocation(kind), target, addend, .. })
                    if !matches!(
                        kind,
                        RelocationKind::Absolute64
                            | RelocationKind::Absolute32
                            | RelocationKind::Absolute32Signed
                            | RelocationKind::Relative
                    ) =>
                {
                    let kind = (self.unit.platform.relocation)(kind).name;
                    writeln!(self.out, "\t.reloc ., {kind}, {}{}", Name(self.unit, target), Addend(addend))?;
                }
                Note::Fixup(fixup) => {
                    self.field(fixup)?;
                    written += fixup.kind.size();
                }
            }
        }
        self.code(code.form, &body.bytes[written..])?;
        writeln!(self.out, "\t.cfi_endproc")
    }

    fn code(&mut self, form: Form, code: &[u8]) -> fmt::Result {
        match form {
            Form::Text => self.out.write_str(&String::from_utf8_lossy(code)),
            Form::Bytes => self.bytes(code),
        }
    }

    fn unwind_step(&mut self, step: UnwindStep) -> fmt::Result {
        let out = &mut self.out;
        match step {
            UnwindStep::FrameAddress { register, offset } => writeln!(out, "\t.cfi_def_cfa {register}, {offset}"),
            UnwindStep::FrameOffset(offset) => writeln!(out, "\t.cfi_def_cfa_offset {offset}"),
            UnwindStep::FrameRegister(register) => writeln!(out, "\t.cfi_def_cfa_register {register}"),
            UnwindStep::Saved { register, offset } => writeln!(out, "\t.cfi_offset {register}, {offset}"),
            UnwindStep::Restored(register) => writeln!(out, "\t.cfi_restore {register}"),
            UnwindStep::ToggleSigning => writeln!(out, "\t.cfi_negate_ra_state"),
            UnwindStep::RememberState => writeln!(out, "\t.cfi_remember_state"),
            UnwindStep::RestoreState => writeln!(out, "\t.cfi_restore_state"),
        }
    }

    fn assembly_mark(&mut self, mark: AssemblyMark) -> fmt::Result {
        match mark {
            AssemblyMark::Start(position) => {
                self.statements += 1;
                let file = self.unit.sources.files.get(position.file().index()).copied().unwrap_or_default();
                writeln!(self.out, "# {} {} 1", position.line(), Quoted(file.as_bytes()))
            }
            AssemblyMark::Number => write!(self.out, "{}", self.statements),
            AssemblyMark::End => writeln!(self.out, "# 0 \"\" 2"),
        }
    }

    fn line_row(&mut self, row: &LineRow, form: Form) -> fmt::Result {
        let LineRow { file, line, column, is_statement, ends_prologue, .. } = *row;
        let prologue = if ends_prologue { " prologue_end" } else { "" };
        // Without a view, the assembler would wait for an instruction to attach the row to.
        let view = if form == Form::Bytes { " view -0" } else { "" };
        let (file, is_statement) = (file_number(file), u8::from(is_statement));
        writeln!(self.out, "\t.loc {file} {line} {column} is_stmt {is_statement}{prologue}{view}")
    }

    /// Writes a fixup as part of an instruction.
    fn operand(&mut self, fixup: &Fixup) -> fmt::Result {
        let FixupKind::Relocation(kind) = fixup.kind else { unreachable!("code holds no differences") };
        let super::RelocationSpelling { prefix, suffix, .. } = (self.unit.platform.relocation)(kind);
        write!(self.out, "{prefix}{}{suffix}{}", Name(self.unit, fixup.target), Addend(fixup.addend))
    }

    /// Writes a fixup as data. `.reloc` is the last resort, since it loses track of a label in a merged section.
    fn field(&mut self, fixup: &Fixup) -> fmt::Result {
        use RelocationKind::{Absolute32, Absolute64, Relative};
        let (target, addend, size) = (self.name(fixup.target), Addend(fixup.addend), fixup.kind.size());
        let directive = match size {
            1 => ".byte",
            2 => ".short",
            4 => ".long",
            _ => ".quad",
        };
        match fixup.kind {
            FixupKind::Difference { base, .. } => {
                writeln!(self.out, "\t{directive} {target}-{}{addend}", Name(self.unit, base))
            }
            FixupKind::PaddedLeb128 { base } => {
                let length = format!("({target}-{}{addend})", Name(self.unit, base));
                writeln!(self.out, "\t.byte {length}&127|128, {length}>>7&127|128, {length}>>14&127|128, {length}>>21")
            }
            FixupKind::Relocation(Absolute64 | Absolute32) => {
                writeln!(self.out, "\t{directive} {target}{addend}")
            }
            FixupKind::Relocation(Relative) => writeln!(self.out, "\t{directive} {target}-.{addend}"),
            FixupKind::Relocation(kind) => {
                let kind = (self.unit.platform.relocation)(kind).name;
                writeln!(self.out, "\t.reloc ., {kind}, {target}{addend}\n\t{directive} 0")
            }
        }
    }

    fn data(&mut self, body: &Body) -> fmt::Result {
        let mut written = 0;
        for fixup in &body.fixups {
            self.data_range(body, written, fixup.offset)?;
            self.field(fixup)?;
            written = fixup.offset + fixup.kind.size() as u64;
        }
        self.data_range(body, written, body.size)
    }

    fn data_range(&mut self, body: &Body, start: u64, end: u64) -> fmt::Result {
        let clamp = |offset: u64| (offset as usize).min(body.bytes.len());
        let bytes = &body.bytes[clamp(start)..clamp(end)];
        let bytes = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        if bytes.iter().all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t')) {
            for line in bytes.chunks(CHARACTERS_PER_LINE) {
                writeln!(self.out, "\t.ascii {}", Quoted(line))?;
            }
        } else {
            self.bytes(bytes)?;
        }
        match end - start - bytes.len() as u64 {
            0 => Ok(()),
            zeros => writeln!(self.out, "\t.zero {zeros}"),
        }
    }

    fn bytes(&mut self, bytes: &[u8]) -> fmt::Result {
        for line in bytes.chunks(BYTES_PER_LINE) {
            write!(self.out, "\t.byte {}", line[0])?;
            line[1..].iter().try_for_each(|byte| write!(self.out, ",{byte}"))?;
            writeln!(self.out)?;
        }
        Ok(())
    }
}
