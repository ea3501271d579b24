//! Calls that catch, and conditional traps.

use std::cell::{Cell, UnsafeCell};

use firth::{Emit, Jit, Level, Options};

use crate::module;

/// The unwinder's `_Unwind_Exception`.
#[repr(C, align(16))]
struct Exception([u64; 4]);

unsafe extern "C-unwind" {
    fn _Unwind_RaiseException(exception: *mut Exception) -> i32;
}

thread_local! {
    static EXCEPTION: UnsafeCell<Exception> = const { UnsafeCell::new(Exception([0; 4])) };
    static CLEANED: Cell<i64> = const { Cell::new(0) };
}

/// It throws an odd number as the class of an exception.
extern "C-unwind" fn throw_if_odd(value: i64) -> i64 {
    if value % 2 == 1 {
        let exception = EXCEPTION.with(UnsafeCell::get);
        // SAFETY: the exception is this thread's, and outlives its handler.
        unsafe {
            (*exception).0[0] = value as u64;
            _Unwind_RaiseException(exception);
        }
    }
    value
}

extern "C" fn clean(value: i64) {
    CLEANED.set(value);
}

const NESTED: &str = "
fn @throw_if_odd
fn @clean
fn @_Unwind_Resume noreturn
fn @middle(%n: i64) -> i64 internal {
b0:
    %call = call @throw_if_odd(%n: i64) -> i64, cleanup
    %value = result i64 %call [0]
    %exception = result i64 %call [1]
    %threw = ne i64 %exception, 0
    branch %threw, pad, next
pad:
    call @clean(%n: i64)
    call @_Unwind_Resume(%exception: i64) noreturn
    unreachable
next:
    %half = lshr i64 %value, 1
    %again = call @throw_if_odd(%half: i64) -> i64
    return %again
}
fn @outer(%n: i64) -> i64 {
b0:
    %call = call @middle(%n: i64) -> i64, catch
    %value = result i64 %call [0]
    %exception = result i64 %call [1]
    %returned = eq i64 %exception, 0
    branch %returned, next, handler
handler:
    %class = load i64 %exception
    %both = mul i64 %class, %n
    %negated = sub i64 0, %both
    return %negated
next:
    return %value
}
";

#[test]
fn an_exception_passes_a_cleanup_and_ends_at_a_handler() {
    for level in [Level::O0, Level::O2] {
        let mut options = Options::default();
        (options.level, options.verify) = (level, true);
        let mut jit = Jit::new(options);
        jit.define("throw_if_odd", throw_if_odd as *const u8).define("clean", clean as *const u8);
        let code = jit.compile(module(NESTED)).unwrap();
        // SAFETY: that is its signature.
        let outer: extern "C" fn(i64) -> i64 = unsafe { code.function("outer") }.unwrap();
        let found = [8, 7, 6].map(|n| (outer(n), CLEANED.replace(0)));
        assert_eq!(found, [(4, 0), (-49, 7), (-18, 0)], "{level:?}");
    }
}

#[test]
fn a_conditional_trap_keeps_its_code_and_stays_out_of_the_way() {
    let source = "fn @get(%table: i64, %index: i64) -> i8 {
        b0:
            %outside = ule i64 100, %index
            trap_if %outside [42]
            %address = ptradd i64 %table, %index
            %byte = load i8 %address
            return %byte
        }";
    let output = firth::compile(module(source), Emit::Assembly, &Options::default()).unwrap();
    let text = String::from_utf8(output.bytes).unwrap();
    let (_, after_return) = text.split_once("ret").unwrap();
    assert!(after_return.contains("42"), "{text}");
}
