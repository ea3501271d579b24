//! Modules and their symbols.

use std::ffi::c_char;

use firth::ir::{
    Data, Handle, Initializer, Linkage, Module, Relocation, Symbol, SymbolData, SymbolKind, TlsModel, Visibility,
};

use crate::arguments::*;
use crate::compile::{FirthOutput, add_output};
use crate::objects::{FirthObject, Object, Outcome, add, guard, index, part, with};
use crate::types::to_attributes;

/// Functions and data.
pub type FirthModule = FirthObject;
/// A function, a datum or a label of one module.
pub type FirthSymbol = u64;

/// Who can name a symbol.
pub type FirthLinkage = u32;
pub const FIRTH_EXTERNAL: FirthLinkage = 0;
pub const FIRTH_INTERNAL: FirthLinkage = 1;
pub const FIRTH_WEAK: FirthLinkage = 2;

/// What is special about a symbol. Zeros, or a null pointer, declare an ordinary external one.
#[repr(C)]
pub struct FirthProperties {
    pub linkage: FirthLinkage,
    /// Its alignment in bytes. For data, zero stands for 16.
    pub align: u32,
    /// For a function: null, or attributes as in IR text, such as `"noinline nounwind"`.
    pub attributes: *const c_char,
    /// Null, or the name of its section.
    pub section: *const c_char,
    /// For data: whether it is never written, and whether each thread has its own.
    pub is_read_only: bool,
    pub is_thread_local: bool,
    /// Whether a shared library keeps it to itself.
    pub is_hidden: bool,
    /// Whether it stays though nothing refers to it.
    pub is_kept: bool,
}

/// The eight bytes at `offset` in a datum hold the address of `symbol`, plus `addend`.
#[repr(C)]
pub struct FirthPointer {
    pub offset: u64,
    pub symbol: FirthSymbol,
    pub addend: i64,
}

/// Enough for any scalar.
const USUAL_DATA_ALIGNMENT: u32 = 16;

impl Object for Module {
    const KIND: &str = "module";
}

pub(crate) fn copy_of(module: FirthModule) -> Outcome<Module> {
    with(module, |module: &mut Module| Ok(module.clone()))
}

/// The symbols are kept in the order of their handles.
fn symbol_in(it: &Module, module: FirthModule, symbol: FirthSymbol) -> Outcome<Symbol> {
    let found = Some(index(module, symbol)).filter(|&index| index < it.symbols.len()).map(Symbol::new);
    Ok(found.ok_or_else(|| format!("{symbol:#x} is not a symbol of this module"))?)
}

pub(crate) fn to_symbol(module: FirthModule, symbol: FirthSymbol) -> Outcome<Symbol> {
    with(module, |it: &mut Module| symbol_in(it, module, symbol))
}

fn edit(module: FirthModule, work: impl FnOnce(&mut Module) -> Outcome<()>) -> bool {
    guard(|| with(module, work).map(|()| true))
}

unsafe fn apply(properties: &FirthProperties, data: &mut SymbolData) -> Outcome<()> {
    data.linkage = choose(&[Linkage::External, Linkage::Internal, Linkage::Weak], properties.linkage, "a linkage")?;
    data.align = if properties.align == 0 { data.align } else { to_alignment(properties.align)? };
    data.attributes = unsafe { to_attributes(properties.attributes) }?;
    data.section = unsafe { optional_text(properties.section) }?.map(str::to_owned);
    (data.read_only, data.keep) = (properties.is_read_only, properties.is_kept);
    data.thread_local = properties.is_thread_local.then_some(TlsModel::GlobalDynamic);
    data.visibility = if properties.is_hidden { Visibility::Hidden } else { Visibility::Default };
    Ok(())
}

unsafe fn declare(
    module: FirthModule,
    name: *const c_char,
    kind: SymbolKind,
    properties: *const FirthProperties,
) -> Outcome<FirthSymbol> {
    let mut data = SymbolData::new(unsafe { text(name) }?, kind, Linkage::External);
    if data.kind == SymbolKind::Data {
        data.align = USUAL_DATA_ALIGNMENT;
    }
    if let Some(properties) = unsafe { optional(properties) }? {
        unsafe { apply(properties, &mut data) }?;
    }
    with(module, |it: &mut Module| Ok(part(module, it.declare(data).index())))
}

/// An empty module.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_module_new(name: *const c_char) -> FirthModule {
    guard(|| add(Module::new(unsafe { text(name) }?)))
}

/// A module read from IR text, which can say all that the IR can.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_module_parse(source: *const c_char) -> FirthModule {
    guard(|| add(firth::ir::text::parse(unsafe { text(source) }?)?))
}

/// A module as bytes, which the same version of Firth can load.
#[unsafe(no_mangle)]
pub extern "C" fn firth_module_save(module: FirthModule) -> FirthOutput {
    guard(|| add_output(with(module, |it: &mut Module| Ok(it.to_bytes()))?))
}

/// A module read from such bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_module_load(bytes: *const u8, size: usize) -> FirthModule {
    guard(|| add(Module::from_bytes(unsafe { array(bytes, size) }?)?))
}

/// A new module made of several, by a linker's rules for names, so that calls between them can be inlined.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_module_merge(modules: *const FirthModule, count: usize) -> FirthModule {
    guard(|| add(Module::merge(unsafe { each(modules, count, |&module| copy_of(module)) }?)?))
}

/// Declares a function. Unless a builder defines it, it is imported.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_declare_function(
    module: FirthModule,
    name: *const c_char,
    properties: *const FirthProperties,
) -> FirthSymbol {
    guard(|| unsafe { declare(module, name, SymbolKind::Function, properties) })
}

/// Declares a datum. Unless it is defined, it is imported.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_declare_data(
    module: FirthModule,
    name: *const c_char,
    properties: *const FirthProperties,
) -> FirthSymbol {
    guard(|| unsafe { declare(module, name, SymbolKind::Data, properties) })
}

/// Declares another name for a symbol that the module defines.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_declare_alias(
    module: FirthModule,
    name: *const c_char,
    target: FirthSymbol,
    properties: *const FirthProperties,
) -> FirthSymbol {
    guard(|| unsafe { declare(module, name, SymbolKind::Alias(to_symbol(module, target)?), properties) })
}

/// Declares a label, whose address is a target for `firth_indirect_jump`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_declare_label(module: FirthModule, name: *const c_char) -> FirthSymbol {
    guard(|| {
        let label = SymbolData::new(unsafe { text(name) }?, SymbolKind::Label, Linkage::Private);
        with(module, |it: &mut Module| Ok(part(module, it.declare(label).index())))
    })
}

/// The symbol of this name, by linear search.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_find_symbol(module: FirthModule, name: *const c_char) -> FirthSymbol {
    guard(|| {
        let name = unsafe { text(name) }?;
        let found = with(module, |it: &mut Module| Ok(it.find(name)))?;
        Ok(part(module, found.ok_or_else(|| format!("the module has no symbol '{name}'"))?.index()))
    })
}

/// Gives a datum `size` bytes. They are zeros if `bytes` is null, but for the pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_define_data(
    module: FirthModule,
    datum: FirthSymbol,
    bytes: *const u8,
    size: usize,
    pointers: *const FirthPointer,
    pointer_count: usize,
) -> bool {
    edit(module, |it| {
        let mut data = Data::new(size as u64, unsafe { array(bytes, if bytes.is_null() { 0 } else { size }) }?.into());
        let relocation = |given: &FirthPointer| {
            Ok(Relocation::pointer(given.offset, symbol_in(it, module, given.symbol)?, given.addend))
        };
        data.relocations = unsafe { each(pointers, pointer_count, relocation) }?;
        data.relocations.sort_by_key(|relocation| relocation.offset);
        it.define_data(symbol_in(it, module, datum)?, data);
        Ok(())
    })
}

/// Has a function run before `main` or, as a destructor, at exit. In the JIT, `firth_run_initializers` runs it.
#[unsafe(no_mangle)]
pub extern "C" fn firth_add_initializer(module: FirthModule, function: FirthSymbol, is_destructor: bool) -> bool {
    edit(module, |it| {
        let entry = Initializer::new(symbol_in(it, module, function)?, None);
        if is_destructor { &mut it.destructors } else { &mut it.constructors }.push(entry);
        Ok(())
    })
}
