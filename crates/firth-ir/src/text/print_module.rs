//! Printing modules and their symbols.

use std::fmt::{self, Display, Formatter};

use super::print_literal::{Located, Quoted, SymbolName, separated, write_flags};
use super::{FunctionText, LINKAGES, RELOCATION_MODELS, TLS_MODELS, VERSION, VISIBILITIES, word_for};
use crate::{Attributes, Data, Handle, Linkage, Module, Symbol, SymbolData, SymbolKind};

impl Display for Module {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let model = word_for(RELOCATION_MODELS, self.symbols.relocation_model).unwrap_or_default();
        writeln!(out, "firth_ir {VERSION}\nmodule {} {model}", Quoted(self.name.as_bytes()))?;
        for (file, path) in self.files.iter() {
            writeln!(out, "file {} {}", file.index(), Quoted(path.as_bytes()))?;
        }
        for text in &self.assembly {
            writeln!(out, "asm {}", Quoted(text.as_bytes()))?;
        }
        for (name, symbol) in &self.symbols.library {
            writeln!(out, "library {} = {}", Quoted(name.as_bytes()), SymbolName(Some(&self.symbols), *symbol))?;
        }
        for (word, list) in [("constructor", &self.constructors), ("destructor", &self.destructors)] {
            for entry in list {
                write!(out, "{word} {}", SymbolName(Some(&self.symbols), entry.function))?;
                entry.priority.map_or(Ok(()), |priority| write!(out, " priority {priority}"))?;
                writeln!(out)?;
            }
        }
        let mut set_apart = true;
        for symbol in self.symbols.keys() {
            let has_body = self.bodies[symbol].is_some();
            if std::mem::replace(&mut set_apart, has_body) || has_body {
                writeln!(out)?;
            }
            write_symbol(out, self, symbol)?;
        }
        Ok(())
    }
}

fn write_symbol(out: &mut Formatter<'_>, module: &Module, symbol: Symbol) -> fmt::Result {
    let (data, name) = (&module.symbols[symbol], |symbol| SymbolName(Some(&module.symbols), symbol));
    let body = module.bodies[symbol].as_deref().map(|body| FunctionText::renumbered(body, &module.symbols));
    match data.kind {
        SymbolKind::Function => write!(out, "fn {}", name(symbol))?,
        SymbolKind::Data => write!(out, "data {}", name(symbol))?,
        SymbolKind::Alias(target) => write!(out, "alias {} = {}", name(symbol), name(target))?,
        SymbolKind::Label => write!(out, "label {}", name(symbol))?,
    }
    body.as_ref().map_or(Ok(()), |body| body.write_header(out))?;
    write_properties(out, data)?;
    let implied =
        body.is_some() || data.data.is_some() || matches!(data.kind, SymbolKind::Alias(_) | SymbolKind::Label);
    if data.defined != implied {
        out.write_str(if data.defined { " defined" } else { " undefined" })?;
    }
    data.data.as_ref().map_or(Ok(()), |contents| write_data(out, module, contents))?;
    body.map_or(Ok(()), |body| body.write_body(out))?;
    writeln!(out)
}

fn write_properties(out: &mut Formatter<'_>, data: &SymbolData) -> fmt::Result {
    let words = [
        word_for(LINKAGES, data.linkage).filter(|_| data.linkage != Linkage::External),
        word_for(VISIBILITIES, data.visibility),
        data.thread_local.and_then(|model| word_for(TLS_MODELS, model)),
        data.keep.then_some("keep"),
        data.retain.then_some("retain"),
        data.standard.then_some("standard"),
        data.read_only.then_some("constant"),
        data.unaliased.then_some("unaliased"),
    ];
    words.into_iter().flatten().try_for_each(|word| write!(out, " {word}"))?;
    write_flags(out, Attributes::NAMED, |attribute| data.attributes.has(attribute))?;
    if let Some(section) = &data.section {
        write!(out, " section {}", Quoted(section.as_bytes()))?;
    }
    if data.align != 1 {
        write!(out, " align {}", data.align)?;
    }
    Located("at", data.position).fmt(out)
}

fn write_data(out: &mut Formatter<'_>, module: &Module, data: &Data) -> fmt::Result {
    write!(out, " size {}", data.size)?;
    if !data.bytes.is_empty() {
        write!(out, " {}", Quoted(&data.bytes))?;
    }
    if data.relocations.is_empty() {
        return Ok(());
    }
    out.write_str(" [")?;
    separated(out, &data.relocations, |out, relocation| {
        write!(out, "{}: {}", relocation.offset, SymbolName(Some(&module.symbols), relocation.symbol))?;
        if let Some(minus) = relocation.minus {
            write!(out, " minus {}", SymbolName(Some(&module.symbols), minus))?;
        }
        if relocation.addend != 0 {
            write!(out, " plus {}", relocation.addend)?;
        }
        if relocation.size != 8 { write!(out, " size {}", relocation.size) } else { Ok(()) }
    })?;
    out.write_str("]")
}
