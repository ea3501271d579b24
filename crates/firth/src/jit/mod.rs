//! Compiling into this process's memory.

mod lazy;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::{fmt, mem};

use firth_codegen::jit::{Audience, Import, Loaded, Relocatable, process_symbol};
use firth_ir::{Linkage, LoadError, Module, RelocationModel, TlsModel, Visibility};

pub use self::lazy::{Program, Tiering};
use crate::error::catch_bugs;
use crate::profile::{Counters, Profile};
use crate::{Emit, Error, InstructionSet, Options, Output, check, generate, library, optimize};

/// Compiles modules into code that this process can call. Many threads may use one `Jit` at once.
///
/// A symbol that a module uses and does not define is looked for among those given to [`Jit::define`], then asked of
/// the [resolver](Jit::resolve_with), and then looked for in the libraries that the process has loaded.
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
    resolver: Option<Resolver>,
    is_sealed_off: bool,
    audience: Audience,
}

type Resolve = dyn Fn(&str) -> Option<*const u8> + Send + Sync;

#[derive(Clone)]
struct Resolver(Arc<Resolve>);

impl fmt::Debug for Resolver {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Resolver")
    }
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
        let audience = Audience { debuggers: options.debug_info, perf: false };
        Jit { options, audience, ..Jit::default() }
    }

    /// Gives `name` an address, for every module that is compiled from now on. It may be that of a function with
    /// the C calling convention, of data, or of something in other [`Code`].
    pub fn define(&mut self, name: impl Into<String>, address: *const u8) -> &mut Jit {
        self.symbols.insert(name.into(), address as usize);
        self
    }

    /// Has `resolver` asked for the address of each symbol that [`Jit::define`] was not given.
    pub fn resolve_with(&mut self, resolver: impl Fn(&str) -> Option<*const u8> + Send + Sync + 'static) -> &mut Jit {
        self.resolver = Some(Resolver(Arc::new(resolver)));
        self
    }

    /// Says whether a module may use what the process's libraries define, as it may at first. The few functions that
    /// the compiler itself calls, such as `memcpy`, are found there in any case.
    pub fn bind_to_process(&mut self, binds: bool) -> &mut Jit {
        self.is_sealed_off = !binds;
        self
    }

    /// Says whether gdb and Rust's backtraces are told of the functions. At first they are if the options ask for
    /// debug information, which adds lines and variables.
    ///
    /// Each module is then loaded as a shared library, which takes longer, and a file descriptor while it lives.
    pub fn show_to_debuggers(&mut self, shows: bool) -> &mut Jit {
        self.audience.debuggers = shows;
        self
    }

    /// Says whether the functions are listed in `/tmp/perf-PID.map`, where `perf report` finds their names.
    pub fn show_to_perf(&mut self, shows: bool) -> &mut Jit {
        self.audience.perf = shows;
        self
    }

    /// Checks, optimizes and loads `module`. It runs none of the module's code.
    ///
    /// # Errors
    /// As [`compile`](crate::compile); and if a symbol is not found.
    pub fn compile(&self, module: Module) -> Result<Code, Error> {
        self.compile_with(module, &self.options, &|_| None)
    }

    /// Compiles `module` to bytes for [`Jit::load`]. Its undefined symbols are looked for only then.
    ///
    /// # Errors
    /// As [`compile`](crate::compile).
    pub fn save(&self, module: Module) -> Result<Vec<u8>, Error> {
        catch_bugs(|| {
            let mut code = generate(module, &self.options, None, &mut Output::default())?;
            let Options { target, instruction_set, .. } = self.options;
            code.needs = [target.processor()].into_iter().chain(instruction_set.names()).map(String::from).collect();
            Ok(code.to_bytes())
        })
    }

    /// Loads what [`Jit::save`] gave, in this process or in another. Only this `Jit`'s symbols matter, not its options.
    ///
    /// The bytes hold machine code. A checksum finds accidents, but not forgeries.
    ///
    /// # Errors
    /// If the bytes are damaged, if another version of Firth saved them, if this processor cannot run them, or if a
    /// symbol is not found.
    pub fn load(&self, bytes: &[u8]) -> Result<Code, Error> {
        let code = Relocatable::from_bytes(bytes).map_err(|error| {
            let fault = if error == LoadError::OtherVersion { "from another version of Firth" } else { "damaged" };
            Error::new(format!("the saved code is {fault}"))
        })?;
        let is_here =
            |need: &str| need == std::env::consts::ARCH || InstructionSet::native().names().any(|it| it == need);
        if let Some(missing) = code.needs.iter().find(|need| !is_here(need)) {
            return Err(Error::new(format!("the saved code needs {missing}, which this processor lacks")));
        }
        catch_bugs(|| self.place(&code, &|_| None, Output::default()))
    }

    /// `own` has the first word on each name.
    fn compile_with(&self, module: Module, options: &Options, own: Lookup) -> Result<Code, Error> {
        if !options.target.is_host() {
            return Err(Error::new(format!("code for {} cannot run in this process", options.target.triple())));
        }
        catch_bugs(|| {
            // The resolver is asked about each name once.
            let known = std::cell::RefCell::new(HashMap::new());
            let find = |name: &str| {
                let address = own(name).or_else(|| self.find(name, false))?;
                Some(*known.borrow_mut().entry(name.to_owned()).or_insert(address))
            };
            let mut output = Output::default();
            let code = generate(module, options, Some(&find), &mut output)?;
            self.place(&code, &|name| known.borrow().get(name).copied().or_else(|| own(name)), output)
        })
    }

    fn find(&self, name: &str, is_implied: bool) -> Option<usize> {
        let resolved = || (self.resolver.as_ref()?.0)(name).map(|address| address as usize);
        let in_process = || if self.is_sealed_off && !is_implied { None } else { process_symbol(name) };
        self.symbols.get(name).copied().or_else(resolved).or_else(in_process)
    }

    fn place(&self, code: &Relocatable, own: Lookup, mut output: Output) -> Result<Code, Error> {
        let resolve = |import: &Import| own(&import.name).or_else(|| self.find(&import.name, import.is_implied));
        let loaded = output.timed("load", || Loaded::new(code, &resolve, self.audience));
        Ok(Code { loaded: loaded.map_err(|error| Error::new(error.message))?, output })
    }
}

/// Gives the address for a name.
type Lookup<'a> = &'a dyn Fn(&str) -> Option<usize>;

/// If there is a way to `find` symbols, all that the module needs must be found.
fn generate(
    mut module: Module,
    options: &Options,
    find: Option<Lookup>,
    output: &mut Output,
) -> Result<Relocatable, Error> {
    let mut options = options.clone();
    (options.object.trap_table, options.object.compress_debug_info) = (true, false);
    prepare(&mut module);
    let is_import = |data: &&firth_ir::SymbolData| !data.defined || data.linkage == Linkage::InlineOnly;
    let declared: HashSet<String> =
        module.symbols.values().iter().filter(is_import).map(|it| it.name.clone()).collect();
    let imports = find.map_or(Ok(()), |find| check::check_imports(&module, &options, find));
    optimize::optimize(&mut module, Emit::Object, &options, output)?;
    imports?;
    library::bind_to_process(&mut module);
    generate::with_unit(module, Emit::Object, &options, output, |unit, output| {
        let implied: Vec<&str> = unit.undefined_names().filter(|&name| !declared.contains(name)).collect();
        let code = if unit.needs_assembler() {
            let object = crate::compile::write(unit, Emit::Object, &options, output)?;
            output.timed("link", || Relocatable::of_object(options.target, &object, &implied))
        } else {
            output.timed("link", || Relocatable::new(unit, &implied))
        };
        code.map_err(|error| Error::new(error.message))
    })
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
