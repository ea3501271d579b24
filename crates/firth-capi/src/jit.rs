//! Compiling into this process, at once or lazily.

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;

use firth::{Code, Jit, Program, Tiering};

use crate::arguments::*;
use crate::builder::{FirthBuilder, finish};
use crate::compile::{FirthLevel, FirthOptions, FirthOutput, add_output, from_level, to_options};
use crate::module::{FirthModule, copy_of};
use crate::objects::{FirthObject, Object, Outcome, add, guard, with};

/// Options, and addresses for the symbols that modules import.
pub type FirthJit = FirthObject;
/// A module in memory.
pub type FirthCode = FirthObject;

/// Shared, so that no lock is held while it compiles: other threads and the resolver may use it meanwhile.
impl Object for Arc<Jit> {
    const KIND: &str = "JIT";
}

#[derive(Clone)]
enum Loaded {
    Whole(Arc<Code>),
    /// With the module that it was made from.
    Lazy(Arc<Program>, FirthModule),
}

impl Object for Loaded {
    const KIND: &str = "piece of code";
}

impl Loaded {
    fn of(code: FirthCode) -> Outcome<Loaded> {
        with(code, |loaded: &mut Loaded| Ok(loaded.clone()))
    }

    fn code(&self) -> &Code {
        match self {
            Loaded::Whole(code) => code,
            Loaded::Lazy(program, _) => program,
        }
    }
}

fn to_program(code: FirthCode) -> Outcome<(Arc<Program>, FirthModule)> {
    match Loaded::of(code)? {
        Loaded::Lazy(program, module) => Ok((program, module)),
        Loaded::Whole(_) => Err("this code was not compiled lazily".into()),
    }
}

fn to_jit(jit: FirthJit) -> Outcome<Arc<Jit>> {
    with(jit, |jit: &mut Arc<Jit>| Ok(jit.clone()))
}

fn adjust(jit: FirthJit, change: impl FnOnce(&mut Jit) -> &mut Jit) -> Outcome<bool> {
    with(jit, |jit: &mut Arc<Jit>| {
        change(Arc::make_mut(jit));
        Ok(true)
    })
}

/// A JIT. With `binds_to_process`, modules may use what the process's libraries define.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_jit_new(options: *const FirthOptions, binds_to_process: bool) -> FirthJit {
    guard(|| {
        let mut jit = Jit::new(unsafe { to_options(options) }?);
        jit.bind_to_process(binds_to_process);
        add(Arc::new(jit))
    })
}

/// Gives a name an address, for every module from now on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_jit_define(jit: FirthJit, name: *const c_char, address: *const c_void) -> bool {
    guard(|| {
        let name = unsafe { text(name) }?;
        adjust(jit, |jit| jit.define(name, address.cast()))
    })
}

/// Has `resolve` asked for the address of each symbol that is not defined so. It gives null if it knows none.
/// Any thread that compiles may call it, and so may any that runs lazily compiled code.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_jit_resolve_with(
    jit: FirthJit,
    resolve: Option<unsafe extern "C" fn(name: *const c_char, context: *mut c_void) -> *mut c_void>,
    context: *mut c_void,
) -> bool {
    guard(|| {
        let (resolve, context) = (resolve.ok_or("the function is null")?, context as usize);
        let resolver = move |name: &str| {
            let address = unsafe { resolve(CString::new(name).ok()?.as_ptr(), context as *mut c_void) };
            (!address.is_null()).then_some(address.cast_const().cast())
        };
        adjust(jit, |jit| jit.resolve_with(resolver))
    })
}

/// Says whether gdb, and whether perf, is told the names of the functions from now on.
#[unsafe(no_mangle)]
pub extern "C" fn firth_jit_show(jit: FirthJit, to_debuggers: bool, to_perf: bool) -> bool {
    guard(|| adjust(jit, |jit| jit.show_to_debuggers(to_debuggers).show_to_perf(to_perf)))
}

/// Compiles and loads a module, which stays as it is.
#[unsafe(no_mangle)]
pub extern "C" fn firth_jit_compile(jit: FirthJit, module: FirthModule) -> FirthCode {
    guard(|| add(Loaded::Whole(to_jit(jit)?.compile(copy_of(module)?)?.into())))
}

/// The same, but each function is compiled at its first call, at `FIRTH_O0` and with counters. After `hot_calls` calls
/// it is compiled again, at the JIT's level and with its profile. With zero it gets that level at once.
#[unsafe(no_mangle)]
pub extern "C" fn firth_jit_compile_lazily(jit: FirthJit, module: FirthModule, hot_calls: u64) -> FirthCode {
    let mut tiering = Tiering::default();
    tiering.hot_calls = hot_calls;
    guard(|| add(Loaded::Lazy(to_jit(jit)?.compile_lazily(copy_of(module)?, tiering)?.into(), module)))
}

/// Compiles a module to bytes for `firth_jit_load`.
#[unsafe(no_mangle)]
pub extern "C" fn firth_jit_save(jit: FirthJit, module: FirthModule) -> FirthOutput {
    guard(|| add_output(to_jit(jit)?.save(copy_of(module)?)?))
}

/// Loads such bytes, in this process or in another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_jit_load(jit: FirthJit, bytes: *const u8, size: usize) -> FirthCode {
    guard(|| add(Loaded::Whole(to_jit(jit)?.load(unsafe { array(bytes, size) }?)?.into())))
}

/// The address of a function or of data.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_address(code: FirthCode, name: *const c_char) -> *mut c_void {
    guard(|| {
        let name = unsafe { text(name) }?;
        let address = Loaded::of(code)?.code().address(name);
        Ok(address.ok_or_else(|| format!("the code has no symbol '{name}'"))?.cast_mut().cast())
    })
}

/// Calls the code's constructors, or its destructors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_run_initializers(code: FirthCode, destructors: bool) -> bool {
    guard(|| {
        let run = if destructors { Code::run_destructors } else { Code::run_constructors };
        unsafe { run(Loaded::of(code)?.code()) };
        Ok(true)
    })
}

/// Makes what a builder has written the new body of its function in lazily compiled code, and frees the builder even if
/// that fails. The function keeps its address and its signature, and a call that is under way finishes in the old body.
/// The builder must be one for the code's module, and use only the symbols and files that this had when it was compiled.
#[unsafe(no_mangle)]
pub extern "C" fn firth_replace(code: FirthCode, builder: FirthBuilder) -> bool {
    guard(|| {
        let (body, (program, module)) = (finish(builder)?, to_program(code)?);
        if body.module != module {
            return Err("the builder is for another module than the code was made from".into());
        }
        let name = with(module, |it: &mut firth::ir::Module| Ok(it.symbols[body.symbol].name.clone()))?;
        program.replace(&name, body.function)?;
        Ok(true)
    })
}

/// Compiles a function of lazily compiled code now as if it were hot, with the profile that it has so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_optimize(code: FirthCode, name: *const c_char) -> bool {
    guard(|| Ok(to_program(code)?.0.optimize(unsafe { text(name) }?).map(|()| true)?))
}

/// The level of a function's present code, in lazily compiled code. It fails if there is none, and then says why, which
/// explains a `FIRTH_TRAP_NOT_COMPILED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_level(code: FirthCode, name: *const c_char) -> FirthLevel {
    guard(|| {
        let (name, (program, _)) = (unsafe { text(name) }?, to_program(code)?);
        match (program.level(name), program.failure()) {
            (Some(level), _) => Ok(from_level(level)),
            (None, None) => Err(format!("'{name}' has no code of its own yet").into()),
            (None, Some(failure)) => Err(format!("'{name}' has no code; the latest failure was: {failure}").into()),
        }
    })
}
