//! Catching traps.
//!
//! [`catch_traps`] notes where to go on, and calls its closure. If loaded code then faults at a known trap, or at the end
//! of the stack, the signal's handler changes the interrupted registers to those that were noted, and returns. Any other
//! signal goes to the handler that was there before.

use std::cell::{Cell, OnceCell};
use std::ffi::{c_int, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::{mem, ptr};

use firth_ir::TrapCode;

use super::memory::{Mapping, page_size};
use super::registry::{is_code, trap_code_at};
use crate::targets::host;

const SIGNALS: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGTRAP];
/// How far below the stack pointer a prologue may reach.
const STACK_REACH: usize = 64 << 10;
const HANDLER_STACK_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub code: TrapCode,
    pub instruction: usize,
    /// What a faulting access tried to reach.
    pub address: Option<usize>,
}

/// The instruction pointer, the stack pointer, and the two registers that Rust's inline assembly cannot clobber.
pub(crate) type Registers = [usize; 4];

#[repr(C)]
struct Catcher {
    resume: Registers,
    fault: Option<Fault>,
}

thread_local! {
    static INNERMOST: Cell<*mut Catcher> = const { Cell::new(ptr::null_mut()) };
    static HANDLER_STACK: OnceCell<Option<HandlerStack>> = const { OnceCell::new() };
}

static EARLIER_HANDLERS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

/// Runs `work` until it returns or loaded code traps.
///
/// # Safety
/// A trap abandons the frames in between, so none of them may need to clean up.
pub unsafe fn catch_traps<T>(work: impl FnOnce() -> T) -> Result<T, Fault> {
    extern "C" fn run(work: *mut &mut dyn FnMut()) {
        // SAFETY: this is the closure below.
        unsafe { (*work)() }
    }
    EARLIER_HANDLERS.get_or_init(install_handlers);
    _ = HANDLER_STACK.try_with(|stack| _ = stack.get_or_init(HandlerStack::unless_there_is_one));
    let (mut work, mut outcome) = (Some(work), None);
    let mut closure: &mut dyn FnMut() =
        &mut || outcome = work.take().map(|work| panic::catch_unwind(AssertUnwindSafe(work)));
    let mut catcher = Catcher { resume: [0; 4], fault: None };
    let outer = INNERMOST.replace(&raw mut catcher);
    // SAFETY: the handler comes back here with the registers that this notes.
    unsafe { host::call(run as *const () as usize, (&raw mut closure).cast(), INNERMOST.get().cast()) };
    INNERMOST.set(outer);
    match catcher.fault {
        Some(fault) => Err(fault),
        None => Ok(outcome.expect("the closure has run").unwrap_or_else(|panic| panic::resume_unwind(panic))),
    }
}

fn install_handlers() -> [libc::sigaction; SIGNALS.len()] {
    // SAFETY: zeros are an empty action, and the handler has the signature that its flags say.
    SIGNALS.map(|signal| unsafe {
        let (mut action, mut earlier): (libc::sigaction, libc::sigaction) = mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (handle as *const () as usize, libc::SA_SIGINFO | libc::SA_ONSTACK);
        libc::sigaction(signal, &action, &mut earlier);
        earlier
    })
}

unsafe extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes these, and a catcher is listed only while its frame exists.
    unsafe {
        let (is_fault, registers) = ((*info).si_code > 0, host::registers(&mut *context.cast()));
        let address = matches!(signal, libc::SIGSEGV | libc::SIGBUS).then(|| (*info).si_addr() as usize);
        let catcher = INNERMOST.get().as_mut().filter(|_| is_fault);
        if let Some(catcher) = catcher
            && let Some(fault) = diagnose(registers.map(|register| *register), address, catcher.resume[1])
        {
            catcher.fault = Some(fault);
            registers.into_iter().zip(catcher.resume).for_each(|(register, value)| *register = value);
            return;
        }
        pass_on(signal, info, context, is_fault);
    }
}

/// `top` is the stack pointer of the catcher.
fn diagnose([instruction, stack, ..]: Registers, address: Option<usize>, top: usize) -> Option<Fault> {
    let is_on_stack = address.is_some_and(|address| (stack.saturating_sub(STACK_REACH)..top).contains(&address));
    let code = if is_on_stack && is_code(instruction) { TrapCode::STACK_OVERFLOW } else { trap_code_at(instruction)? };
    Some(Fault { code, instruction, address })
}

/// # Safety
/// The arguments must be those of a handler.
unsafe fn pass_on(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void, is_fault: bool) {
    let earlier = &EARLIER_HANDLERS.wait()[SIGNALS.iter().position(|&known| known == signal).unwrap_or(0)];
    // SAFETY: the earlier handler is called as its flags say.
    unsafe {
        match earlier.sa_sigaction {
            libc::SIG_IGN if !is_fault => {}
            libc::SIG_DFL | libc::SIG_IGN => {
                // The signal is blocked until this returns, and then ends the process as it would have.
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
            handler if earlier.sa_flags & libc::SA_SIGINFO != 0 => {
                mem::transmute::<usize, extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void)>(handler)(
                    signal, info, context,
                );
            }
            handler => mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
        }
    }
}

/// Where the handler runs when the thread's own stack is used up.
struct HandlerStack {
    _memory: Mapping,
}

impl HandlerStack {
    fn unless_there_is_one() -> Option<HandlerStack> {
        // SAFETY: the first call only asks. The second gives memory that stays until `drop` has withdrawn it.
        unsafe {
            let mut stack: libc::stack_t = mem::zeroed();
            libc::sigaltstack(ptr::null(), &mut stack);
            if stack.ss_flags & libc::SS_DISABLE == 0 && (stack.ss_size >= HANDLER_STACK_BYTES || stack.ss_flags != 0) {
                return None;
            }
            let memory = Mapping::new(HANDLER_STACK_BYTES, page_size()).ok()?;
            stack = libc::stack_t { ss_sp: memory.address as *mut _, ss_flags: 0, ss_size: HANDLER_STACK_BYTES };
            (libc::sigaltstack(&stack, ptr::null_mut()) == 0).then_some(HandlerStack { _memory: memory })
        }
    }
}

impl Drop for HandlerStack {
    fn drop(&mut self) {
        let none = libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: HANDLER_STACK_BYTES };
        // SAFETY: the thread is ending, and is not in a handler.
        unsafe { libc::sigaltstack(&none, ptr::null_mut()) };
    }
}
