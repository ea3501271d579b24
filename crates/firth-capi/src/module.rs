//! Modules, and compiling them to bytes.

use std::ffi::c_char;

use firth::Emit;
use firth::ir::{Data, Module, Symbol};

use crate::arguments::*;
use crate::objects::{FirthObject, Object, Outcome, add, guard, index, part, with};

/// Functions and data.
pub type FirthModule = FirthObject;
/// A function or a datum of one module.
pub type FirthSymbol = u64;
/// Bytes that the compiler has made.
pub type FirthOutput = FirthObject;

/// What to compile to.
pub type FirthEmit = u32;
pub const FIRTH_OBJECT: FirthEmit = 0;
pub const FIRTH_ASSEMBLY: FirthEmit = 1;
pub const FIRTH_IR: FirthEmit = 2;

impl Object for Module {
    const KIND: &str = "module";
}

/// The bytes, and a NUL.
struct Output(Vec<u8>);

impl Object for Output {
    const KIND: &str = "output";
}

pub(crate) fn add_output(mut bytes: Vec<u8>) -> Outcome<FirthOutput> {
    bytes.push(0);
    add(Output(bytes))
}

pub(crate) fn copy_of(module: FirthModule) -> Outcome<Module> {
    with(module, |module: &mut Module| Ok(module.clone()))
}

/// The symbols are kept in the order of their handles.
pub(crate) fn to_symbol(module: FirthModule, symbol: FirthSymbol) -> Outcome<Symbol> {
    let found = with(module, |it: &mut Module| Ok(it.symbols.keys().nth(index(module, symbol))))?;
    Ok(found.ok_or_else(|| format!("{symbol:#x} is not a symbol of this module"))?)
}

fn add_symbol(module: FirthModule, declare: impl FnOnce(&mut Module) -> Outcome<Symbol>) -> FirthSymbol {
    guard(|| with(module, |it: &mut Module| declare(it).map(|_| part(module, it.symbols.len() - 1))))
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

/// Declares a function. Unless a builder defines it, it is imported.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_declare_function(
    module: FirthModule,
    name: *const c_char,
    linkage: FirthLinkage,
) -> FirthSymbol {
    add_symbol(module, |module| Ok(module.declare_function(unsafe { text(name) }?, to_linkage(linkage)?)))
}

/// Defines `size` bytes of data. They are zeros if `bytes` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_define_data(
    module: FirthModule,
    name: *const c_char,
    linkage: FirthLinkage,
    bytes: *const u8,
    size: usize,
    align: u32,
    read_only: bool,
) -> FirthSymbol {
    add_symbol(module, |module| {
        let bytes = unsafe { array(bytes, if bytes.is_null() { 0 } else { size }) }?;
        let symbol = module.declare_data(unsafe { text(name) }?, to_linkage(linkage)?, to_alignment(align)?);
        module.symbols[symbol].read_only = read_only;
        module.define_data(symbol, Data::new(size as u64, bytes.to_vec()));
        Ok(symbol)
    })
}

/// Compiles a module, which stays as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_compile(
    module: FirthModule,
    emit: FirthEmit,
    options: *const FirthOptions,
) -> FirthOutput {
    guard(|| {
        let emit = choose(&[Emit::Object, Emit::Assembly, Emit::Ir], emit, "a kind of output")?;
        add_output(firth::compile(copy_of(module)?, emit, &unsafe { to_options(options) }?)?.bytes)
    })
}

/// The bytes of an output. A NUL follows them.
#[unsafe(no_mangle)]
pub extern "C" fn firth_output_bytes(output: FirthOutput) -> *const u8 {
    guard(|| with(output, |output: &mut Output| Ok(output.0.as_ptr())))
}

/// How many they are.
#[unsafe(no_mangle)]
pub extern "C" fn firth_output_size(output: FirthOutput) -> usize {
    guard(|| with(output, |output: &mut Output| Ok(output.0.len() - 1)))
}
