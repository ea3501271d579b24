//! Guards after the module's data, and the constructor that tells the library of them.

use firth_ir::{Builder, Linkage, Symbol, SymbolData, SymbolKind, Type};

use super::frame::guard_for;
use crate::sanitize::runtime::{Runtime, Word};

/// What guarded data and its padded size are multiples of, and the least guard.
const ALIGN: u32 = 32;
/// The words of a description, in version 8 of the library's interface.
const DESCRIPTION_WORDS: usize = 8;

/// Whether nothing relies on what lies after a datum, and the linker is sure to take this definition.
fn can_guard(data: &SymbolData) -> bool {
    let is_ours = match data.linkage {
        Linkage::Private => data.read_only,
        linkage => matches!(linkage, Linkage::Internal | Linkage::External),
    };
    is_ours
        && data.data.as_ref().is_some_and(|data| data.size > 0)
        && data.section.is_none()
        && data.thread_local.is_none()
}

/// Guards the data among the first `count` symbols.
pub(super) fn protect(runtime: &mut Runtime<'_>, count: usize) {
    let symbols = &runtime.module.symbols;
    let guarded: Vec<Symbol> = symbols.keys().take(count).filter(|&symbol| can_guard(&symbols[symbol])).collect();
    let module_name = runtime.text(&runtime.module.name.clone());
    let words: Vec<Word> = guarded.iter().flat_map(|&symbol| guard(runtime, symbol, module_name)).collect();
    let table = (!guarded.is_empty()).then(|| runtime.table(&words));
    let announce = |runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, name| {
        if let Some(table) = table {
            let arguments = [builder.symbol_address(table), builder.int(Type::I64, guarded.len() as i64)];
            runtime.call(builder, name, &arguments);
        }
    };
    let start = runtime.initializer(|runtime, builder| {
        runtime.call(builder, "__asan_init", &[]);
        runtime.call(builder, "__asan_version_mismatch_check_v8", &[]);
        announce(runtime, builder, "__asan_register_globals");
    });
    let end =
        table.map(|_| runtime.initializer(|runtime, builder| announce(runtime, builder, "__asan_unregister_globals")));
    runtime.module.constructors.push(start);
    runtime.module.destructors.extend(end);
}

/// Pads a datum, and describes it.
fn guard(runtime: &mut Runtime<'_>, symbol: Symbol, module_name: Symbol) -> [Word; DESCRIPTION_WORDS] {
    let declared = &mut runtime.module.symbols[symbol];
    let data = declared.data.as_mut().expect("it is defined");
    let size = data.size;
    data.size = (size + guard_for(size).max(ALIGN.into())).next_multiple_of(ALIGN.into());
    declared.align = declared.align.max(ALIGN);
    let (padded, position) = (data.size, declared.position);
    let name = if declared.linkage == Linkage::Private { "<literal>".to_owned() } else { declared.name.clone() };
    let place = if position.is_known() {
        let file = runtime.text(&runtime.module.files[position.file()].clone());
        let line_and_column = u64::from(position.line()) | u64::from(position.column()) << 32;
        Word::Address(runtime.table(&[Word::Address(file), Word::Number(line_and_column)]))
    } else {
        Word::Number(0)
    };
    let [start, name, module_name] =
        [own_definition(runtime, symbol), runtime.text(&name), module_name].map(Word::Address);
    // It has no dynamic initializer, and no indicator for the one-definition rule.
    [start, Word::Number(size), Word::Number(padded), name, module_name, Word::Number(0), place, Word::Number(0)]
}

/// A name for this module's datum. An exported name may be bound to another module's, which has no guard.
fn own_definition(runtime: &mut Runtime<'_>, symbol: Symbol) -> Symbol {
    if runtime.module.symbols[symbol].linkage != Linkage::External {
        return symbol;
    }
    let name = format!(".Lsanitizer.{}", runtime.module.symbols.len());
    runtime.module.declare(SymbolData::new(name, SymbolKind::Alias(symbol), Linkage::Private))
}
