//! Parsing modules. A first pass declares the symbols, so that any line can refer to any of them.

use super::cursor::{Cursor, Result};
use super::parse_function::{Header, parse_body};
use super::{LINKAGES, RELOCATION_MODELS, TLS_MODELS, VERSION, VISIBILITIES};
use crate::{Attributes, Data, Initializer, Linkage, Module, Relocation, SymbolData, SymbolKind};

/// Reads a module from its text. The result is well formed enough to print and to verify, but is not verified.
pub fn parse(text: &str) -> Result<Module> {
    parse_module(Cursor::new(text))
}

/// As [`parse`]; but a text that names no source file is its own source, under `name`, and each node lies at its line.
pub fn parse_as_source(text: &str, name: &str) -> Result<Module> {
    let module = parse(text)?;
    if !module.files.is_empty() {
        return Ok(module);
    }
    let mut cursor = Cursor::new(text);
    cursor.line_ends = Some(text.match_indices('\n').map(|(offset, _)| offset).collect());
    let mut module = parse_module(cursor)?;
    module.files.push(name.to_owned());
    Ok(module)
}

fn parse_module(mut cursor: Cursor<'_>) -> Result<Module> {
    let mut module = Module::default();
    if cursor.eat("firth_ir") {
        let token = cursor.peek();
        if cursor.number::<u32>()? != VERSION {
            return Err(cursor.error(token, format!("this is version {token} of the IR; only {VERSION} can be read")));
        }
        cursor.end_line()?;
    }
    let start = cursor.at;
    declare_symbols(&mut cursor, &mut module)?;
    cursor.at = start;
    while !cursor.peek().is_empty() {
        parse_item(&mut cursor, &mut module)?;
        cursor.end_line()?;
    }
    Ok(module)
}

fn declare_symbols(cursor: &mut Cursor<'_>, module: &mut Module) -> Result<()> {
    let mut in_body = false;
    while !cursor.peek().is_empty() {
        if !in_body && ["fn", "data", "alias", "label"].into_iter().any(|word| cursor.eat(word)) {
            let (token, name) = (cursor.peek(), cursor.symbol_name()?);
            let symbol = module.declare(SymbolData::new(name.clone(), SymbolKind::Function, Linkage::External));
            if cursor.symbols.insert(name, symbol).is_some() {
                return Err(cursor.error(token, format!("`{token}` is declared twice")));
            }
        }
        match cursor.skip_line() {
            "{" => in_body = true,
            "}" => in_body = false,
            _ => {}
        }
    }
    Ok(())
}

fn parse_item(cursor: &mut Cursor<'_>, module: &mut Module) -> Result<()> {
    let word = cursor.advance();
    match word {
        "module" => {
            module.name = cursor.string()?;
            module.symbols.relocation_model = cursor.word(RELOCATION_MODELS).unwrap_or_default();
        }
        "file" => {
            cursor.expect(&module.files.len().to_string())?;
            module.files.push(cursor.string()?);
            cursor.file_count += 1;
        }
        "asm" => module.assembly.push(cursor.string()?),
        "library" => {
            let name = cursor.string()?;
            cursor.expect("=")?;
            module.symbols.library.push((name, cursor.symbol()?));
        }
        "constructor" | "destructor" => {
            let list = if word == "constructor" { &mut module.constructors } else { &mut module.destructors };
            list.push(Initializer::new(cursor.symbol()?, cursor.after("priority", Cursor::number)?));
        }
        "fn" | "data" | "alias" | "label" => parse_symbol(cursor, module, word)?,
        _ => return Err(cursor.error(word, "expected `fn`, `data` or another item of a module")),
    }
    Ok(())
}

fn parse_symbol(cursor: &mut Cursor<'_>, module: &mut Module, word: &str) -> Result<()> {
    let symbol = cursor.symbol()?;
    let kind = match word {
        "fn" => SymbolKind::Function,
        "data" => SymbolKind::Data,
        "label" => SymbolKind::Label,
        _ => cursor.expect("=").and_then(|()| cursor.symbol()).map(SymbolKind::Alias)?,
    };
    let starts_signature = |word: &str| word == "(" || crate::Convention::NAMED.iter().any(|row| row.1 == word);
    let header = (word == "fn" && starts_signature(cursor.peek())).then(|| Header::parse(cursor)).transpose()?;
    let mut data = SymbolData::new(&module.symbols[symbol].name, kind, Linkage::External);
    data.position = cursor.own_position();
    while parse_property(cursor, &mut data)? {}
    let defined = cursor.word(&[(true, "defined"), (false, "undefined")]);
    module.symbols[symbol] = data;
    if let Some(mut header) = header {
        header.function.rounding_math = module.symbols[symbol].attributes.has(Attributes::ROUNDING_MATH);
        module.define_function(symbol, parse_body(cursor, header)?);
    } else if word == "data" && cursor.peek() == "size" {
        module.define_data(symbol, parse_data(cursor)?);
    }
    module.symbols[symbol].defined = defined.unwrap_or(module.symbols[symbol].defined);
    Ok(())
}

/// Reads one property of a symbol, and says whether there was one.
fn parse_property(cursor: &mut Cursor<'_>, data: &mut SymbolData) -> Result<bool> {
    if let Some(linkage) = cursor.word(LINKAGES) {
        data.linkage = linkage;
    } else if let Some(visibility) = cursor.word(VISIBILITIES) {
        data.visibility = visibility;
    } else if let Some(model) = cursor.word(TLS_MODELS) {
        data.thread_local = Some(model);
    } else if let Some(attribute) = cursor.word(Attributes::NAMED) {
        data.attributes |= attribute;
    } else if cursor.eat("keep") {
        data.keep = true;
    } else if cursor.eat("standard") {
        data.standard = true;
    } else if cursor.eat("retain") {
        data.retain = true;
    } else if cursor.eat("constant") {
        data.read_only = true;
    } else if cursor.eat("unaliased") {
        data.unaliased = true;
    } else if cursor.eat("section") {
        data.section = Some(cursor.string()?);
    } else if cursor.eat("align") {
        data.align = cursor.alignment()?;
    } else if cursor.peek() == "at" {
        data.position = cursor.position("at")?;
    } else {
        return Ok(false);
    }
    Ok(true)
}

fn parse_data(cursor: &mut Cursor<'_>) -> Result<Data> {
    cursor.expect("size")?;
    let size = cursor.number()?;
    let mut data = Data::new(size, if cursor.peek().starts_with('"') { cursor.bytes()? } else { Vec::new() });
    data.relocations = cursor.after("[", |cursor| cursor.list("]", parse_relocation))?.unwrap_or_default();
    Ok(data)
}

fn parse_relocation(cursor: &mut Cursor<'_>) -> Result<Relocation> {
    let offset = cursor.number()?;
    cursor.expect(":")?;
    Ok(Relocation {
        offset,
        symbol: cursor.symbol()?,
        minus: cursor.after("minus", Cursor::symbol)?,
        addend: cursor.after("plus", Cursor::number)?.unwrap_or(0),
        size: cursor.after("size", Cursor::number)?.unwrap_or(8),
    })
}
