//! Running code in this process.

use std::ffi::{c_char, c_void};

use firth::runtime::{catch_traps, visit_references};
use firth::{Code, Jit, Program, Tiering};

use crate::arguments::*;
use crate::module::{FirthModule, FirthOutput, add_output, copy_of};
use crate::objects::{FirthObject, Object, Outcome, add, guard, with};

/// Options, and addresses for the symbols that modules import.
pub type FirthJit = FirthObject;
/// A module in memory.
pub type FirthCode = FirthObject;

pub const FIRTH_TRAP_NOT_COMPILED: u8 = 250;
pub const FIRTH_TRAP_UNREACHABLE: u8 = 251;
pub const FIRTH_TRAP_OVERFLOW: u8 = 252;
pub const FIRTH_TRAP_DIVISION_BY_ZERO: u8 = 253;
pub const FIRTH_TRAP_MEMORY: u8 = 254;
pub const FIRTH_TRAP_STACK_OVERFLOW: u8 = 255;

impl Object for Jit {
    const KIND: &str = "JIT";
}

enum Loaded {
    Whole(Box<Code>),
    Lazy(Program),
}

impl Object for Loaded {
    const KIND: &str = "piece of code";
}

/// A copy, so that threads can compile at once.
fn to_jit(jit: FirthJit) -> Outcome<Jit> {
    with(jit, |jit: &mut Jit| Ok(jit.clone()))
}

/// A JIT. With `binds_to_process`, modules may use what the process's libraries define.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_jit_new(options: *const FirthOptions, binds_to_process: bool) -> FirthJit {
    guard(|| {
        let mut jit = Jit::new(unsafe { to_options(options) }?);
        jit.bind_to_process(binds_to_process);
        add(jit)
    })
}

/// Gives a name an address, for every module from now on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_jit_define(jit: FirthJit, name: *const c_char, address: *const c_void) -> bool {
    guard(|| {
        with(jit, |jit: &mut Jit| {
            jit.define(unsafe { text(name) }?, address.cast());
            Ok(true)
        })
    })
}

/// Compiles and loads a module, which stays as it is.
#[unsafe(no_mangle)]
pub extern "C" fn firth_jit_compile(jit: FirthJit, module: FirthModule) -> FirthCode {
    guard(|| add(Loaded::Whole(to_jit(jit)?.compile(copy_of(module)?)?.into())))
}

/// The same, but each function is compiled at its first call, and optimized after `hot_calls` calls.
#[unsafe(no_mangle)]
pub extern "C" fn firth_jit_compile_lazily(jit: FirthJit, module: FirthModule, hot_calls: u64) -> FirthCode {
    let mut tiering = Tiering::default();
    tiering.hot_calls = hot_calls;
    guard(|| add(Loaded::Lazy(to_jit(jit)?.compile_lazily(copy_of(module)?, tiering)?)))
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
        let address = with(code, |code: &mut Loaded| match code {
            Loaded::Whole(code) => Ok(code.address(name)),
            Loaded::Lazy(program) => Ok(program.address(name)),
        })?;
        Ok(address.ok_or_else(|| format!("the code has no symbol '{name}'"))?.cast_mut().cast())
    })
}

/// Runs `work(context)`, which calls compiled code. If that traps, this fails: the message says where, and the code is
/// left in `*code` unless that is null. The frames in between are abandoned, as by `longjmp`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_catch_traps(
    work: Option<unsafe extern "C" fn(context: *mut c_void)>,
    context: *mut c_void,
    code: *mut u8,
) -> bool {
    guard(|| {
        let work = work.ok_or("the function is null")?;
        let Err(trap) = (unsafe { catch_traps(|| work(context)) }) else { return Ok(true) };
        if let Some(code) = unsafe { code.as_mut() } {
            *code = trap.code.0;
        }
        Err(trap.into())
    })
}

/// Shows `visit` each reference in the frames of compiled code on this thread's stack. It may change them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_visit_references(
    visit: Option<unsafe extern "C" fn(reference: *mut *mut c_void, context: *mut c_void)>,
    context: *mut c_void,
) -> bool {
    guard(|| {
        let visit = visit.ok_or("the function is null")?;
        unsafe { visit_references(|reference| visit(std::ptr::from_mut(reference).cast(), context)) };
        Ok(true)
    })
}
