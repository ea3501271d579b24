//! Functions that are compiled late, again, or anew.

use firth::ir::{Builder, Function, Signature, TrapCode, Type};
use firth::runtime::catch_traps;
use firth::{Jit, Level, Options, Program, Tiering};

use crate::module;

const SOURCE: &str = r#"
data @calls internal align 8 size 8
data @table internal align 8 size 8 [0: @step]

fn @step(%x: i64) -> i64 internal {
b0:
    %old = load i64 @calls
    %new = add i64 %old, 1
    store @calls, %new
    %y = add i64 %x, 1
    return %y
}

fn @twice(%x: i64) -> i64 {
b0:
    %y = call @step(%x: i64) -> i64
    %f = load i64 @table
    %same = eq i64 %f, @step
    branch %same, go, wrong
go:
    %z = call %f(%y: i64) -> i64
    return %z
wrong:
    return -1
}

fn @count tail(%n: i64) -> i64 {
b0:
    %done = eq i64 %n, 0
    branch %done, end, more
more:
    %m = sub i64 %n, 1
    %r = call @count tail(%m: i64) -> i64 musttail
    return %r
end:
    %total = load i64 @calls
    return %total
}

fn @impossible(%x: i64) -> i64 {
b0:
    %p = get_pinned i64
    return %p
}
"#;

fn program(options: Options) -> Program {
    let mut tiering = Tiering::default();
    tiering.hot_calls = 10;
    Jit::new(options).compile_lazily(module(SOURCE), tiering).unwrap()
}

fn call(program: &Program, name: &str, argument: i64) -> i64 {
    // SAFETY: every function here has this signature.
    unsafe { program.function::<extern "C" fn(i64) -> i64>(name) }.unwrap()(argument)
}

#[test]
fn a_function_is_compiled_when_called_and_moves_up_when_hot() {
    for debug_info in [false, true] {
        let mut options = Options::default();
        options.debug_info = debug_info;
        let program = program(options);
        let levels = || ["twice", "step", "count"].map(|name| program.level(name));
        assert_eq!(levels(), [None; 3]);
        assert_eq!(call(&program, "twice", 5), 7);
        assert_eq!(levels(), [Some(Level::O0), Some(Level::O0), None]);
        (0..20).for_each(|value| assert_eq!(call(&program, "twice", value), value + 2));
        // It moves up in the middle of a chain of tail calls.
        assert_eq!(call(&program, "count", 10_000_000), 42);
        assert_eq!(levels(), [Some(Level::O2); 3]);
    }
}

#[test]
fn a_replacement_reaches_callers_that_inlined_the_old_body_while_they_run() {
    let program = program(Options::default());
    program.optimize("twice").unwrap();
    let adding = |ty, amount| {
        let mut function = Function::new(Signature::new([ty], [ty]));
        let mut builder = Builder::new(&mut function);
        let (value, amount) = (builder.param(0), builder.int(ty, amount));
        let sum = builder.iadd(value, amount);
        builder.ret(&[sum]);
        function
    };
    std::thread::scope(|scope| {
        scope.spawn(|| while call(&program, "twice", 0) != 200 {});
        program.replace("step", adding(Type::I64, 100)).unwrap();
    });
    let error = program.replace("step", adding(Type::I32, 1)).unwrap_err();
    assert_eq!((error.message(), call(&program, "twice", 1)), ("@step: the new body has another signature", 201));
}

#[test]
fn a_function_that_cannot_be_compiled_traps() {
    let program = program(Options::default());
    // SAFETY: no frame in between has anything to drop.
    let trap = unsafe { catch_traps(|| call(&program, "impossible", 0)) }.unwrap_err();
    assert_eq!(trap.code, TrapCode::NOT_COMPILED);
    assert!(program.failure().unwrap().message().contains("pinned register"));
}
