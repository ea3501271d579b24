//! Compiling into this process's memory.

use std::collections::HashMap;
use std::mem;

use firth_codegen::jit::{Loaded, process_symbol};
use firth_ir::{Linkage, Module, RelocationModel, TlsModel, Visibility};

use crate::error::catch_bugs;
use crate::profile::{Counters, Profile};
use crate::{Emit, Error, Options, Output, check, generate, library, optimize};

/// Compiles modules into code that this process can call. Many threads may use one `Jit` at once.
///
/// A symbol that a module uses and does not define is looked for among those given to [`Jit::define`], and then
/// among those of the libraries that the process has loaded, such as the C library.
///
/// ```
/// use firth::ir::{Builder, Function, Linkage, Module, Signature, Type};
///
/// extern "C" fn double(value: i64) -> i64 {
///     value * 2
/// }
///
/// let mut module = Module::new("example");
/// let signature = Signature::new([Type::I64], [Type::I64]);
/// let host = module.declare_function("double", Linkage::External);
/// let ours = module.declare_function("quadruple", Linkage::External);
/// let mut function = Function::new(signature.clone());
/// let mut builder = Builder::new(&mut function);
/// let value = builder.param(0);
/// let twice = builder.call_symbol(host, &signature, &[value]);
/// let result = builder.call_symbol(host, &signature, &twice);
/// builder.ret(&result);
/// module.define_function(ours, function);
///
/// let mut jit = firth::Jit::default();
/// jit.define("double", double as *const u8);
/// let code = jit.compile(module)?;
/// // SAFETY: this is the function's signature, and `code` outlives the call.
/// let quadruple: extern "C" fn(i64) -> i64 = unsafe { code.function("quadruple") }.unwrap();
/// assert_eq!(quadruple(10), 40);
/// # Ok::<(), firth::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Jit {
    options: Options,
    symbols: HashMap<String, usize>,
}

/// A module's code and data in memory, which is never writable and executable at once.
///
/// The unwinder knows its frames, so backtraces and panics can pass through them. Dropping it frees the memory.
#[derive(Debug)]
pub struct Code {
    loaded: Loaded,
    output: Output,
}

impl Jit {
    /// A compiler with these options.
    pub fn new(options: Options) -> Jit {
        Jit { options, symbols: HashMap::new() }
    }

    /// Gives `name` an address, for every module that is compiled from now on. It may be that of a function with
    /// the C calling convention, of data, or of something in other [`Code`].
    pub fn define(&mut self, name: impl Into<String>, address: *const u8) -> &mut Jit {
        self.symbols.insert(name.into(), address as usize);
        self
    }

    /// Checks, optimizes and loads `module`. It runs none of the module's code.
    ///
    /// # Errors
    /// As [`compile`](crate::compile); and if a symbol is not found, or inline assembly needs the system's assembler.
    pub fn compile(&self, mut module: Module) -> Result<Code, Error> {
        if !self.options.target.is_host() {
            return Err(Error::new(format!("code for {} cannot run in this process", self.options.target.triple())));
        }
        catch_bugs(|| {
            let mut output = Output::default();
            prepare(&mut module);
            let resolve = |name: &str| self.symbols.get(name).copied().or_else(|| process_symbol(name));
            let imports = check::check_imports(&module, &self.options, &resolve);
            optimize::optimize(&mut module, Emit::Object, &self.options, &mut output)?;
            imports?;
            library::bind_to_process(&mut module);
            let loaded = generate::with_unit(module, Emit::Object, &self.options, &mut output, |unit, output| {
                output.timed("load", || Loaded::new(unit, &resolve)).map_err(|error| Error::new(error.message))
            })?;
            Ok(Code { loaded, output })
        })
    }
}

/// Makes the module a shared library that exports nothing, which is what the loader takes.
fn prepare(module: &mut Module) {
    module.symbols.relocation_model = RelocationModel::Pic;
    for symbol in module.symbols.values_mut() {
        let is_here = symbol.defined && symbol.linkage != Linkage::InlineOnly;
        symbol.visibility = if is_here { Visibility::Hidden } else { Visibility::Default };
        symbol.thread_local = symbol.thread_local.map(|_| TlsModel::GlobalDynamic);
    }
}

#[allow(unsafe_code)]
impl Code {
    /// The address of a function or a variable that the module defines. One that only the module can see may have
    /// been optimized away, and a thread-local variable has no single address.
    pub fn address(&self, name: &str) -> Option<*const u8> {
        self.loaded.address(name).map(|address| address as *const u8)
    }

    /// A function that the module defines, as a pointer of type `F`.
    ///
    /// # Safety
    /// `F` must be an `extern "C" fn` type, or an `extern "C-unwind" fn` type, with the function's signature. The
    /// pointer must not be called after `self` is dropped. Firth does not check that the code is safe to run.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<*const u8>(), "`F` must be a function pointer") };
        // SAFETY: the caller promises that `F` is a pointer to this function.
        self.address(name).map(|address| unsafe { mem::transmute_copy(&address) })
    }

    /// Calls the module's constructors, by their priorities.
    ///
    /// # Safety
    /// They must be safe to run, and must not read any parameter.
    pub unsafe fn run_constructors(&self) {
        // SAFETY: the caller's promise.
        unsafe { call_each(self.loaded.constructors()) }
    }

    /// Calls the module's destructors, by their priorities. Dropping the code does not.
    ///
    /// # Safety
    /// As for [`Code::run_constructors`].
    pub unsafe fn run_destructors(&self) {
        // SAFETY: the caller's promise.
        unsafe { call_each(self.loaded.destructors()) }
    }

    /// What the code has done so far, if `counters` were added to its module. Code that is still running is
    /// counted up to this moment if its counters are [atomic](crate::profile::CounterUpdate::Atomic).
    ///
    /// # Errors
    /// If the module has no counters.
    pub fn profile(&self, counters: &Counters) -> Result<Profile, Error> {
        let values = self.loaded.words(counters.symbol()).ok_or_else(|| Error::new("the code has no counters"))?;
        counters.profile(&values).map_err(|error| Error::new(error.to_string()))
    }

    /// The timings and remarks of the compilation. It holds no bytes.
    pub fn report(&self) -> &Output {
        &self.output
    }
}

/// # Safety
/// Each address must be that of a function without parameters that is safe to run.
#[allow(unsafe_code)]
unsafe fn call_each(functions: &[usize]) {
    for &address in functions {
        // SAFETY: the caller's promise.
        unsafe { mem::transmute::<usize, extern "C" fn()>(address)() };
    }
}
