//! Code in memory.

use std::sync::Barrier;
use std::{fs, panic, thread};

use firth::profile::{CounterUpdate, Counters};
use firth::{Code, Jit};

use crate::module;

const COUNTER: &str = r#"
data @shared align 8 size 8 "\05"
data @own global_dynamic align 64 size 8 "\07"

fn @next(%arg0: i64) -> i64 {
b0:
    %0 = load i64 @own
    %1 = add i64 %0, %arg0
    store @own, %1
    %2 = load i64 @shared
    %3 = mul i64 %1, %2
    return %3
}
"#;

const CALLER: &str = "
fn @callee
fn @caller(%arg0: i64) -> i64 {
b0:
    %0 = call @callee(%arg0: i64) -> i64
    %1 = add i64 %0, %arg0
    return %1
}
";

fn function(code: &Code, name: &str) -> extern "C-unwind" fn(i64) -> i64 {
    // SAFETY: every function here has this signature, and each test keeps its code while it calls it.
    unsafe { code.function(name) }.unwrap()
}

/// The permissions of the mapping that holds `address`.
fn permissions(address: *const u8) -> Option<String> {
    fs::read_to_string("/proc/self/maps").unwrap().lines().find_map(|line| {
        let fields: Vec<_> =
            line.split(['-', ' ']).take(2).map(|field| usize::from_str_radix(field, 16).unwrap()).collect();
        (fields[0]..fields[1]).contains(&(address as usize)).then(|| line.split(' ').nth(1).unwrap().to_owned())
    })
}

#[test]
fn each_thread_has_its_own_variables() {
    let jit = Jit::default();
    let shared = jit.compile(module(COUNTER)).unwrap();
    thread::scope(|scope| {
        for step in 1..=4 {
            let (jit, shared) = (&jit, &shared);
            scope.spawn(move || {
                for round in 1..=20 {
                    let private = jit.compile(module(COUNTER)).unwrap();
                    assert_eq!(function(&private, "next")(step), (7 + step) * 5);
                    assert_eq!(function(shared, "next")(step), (7 + round * step) * 5);
                }
            });
        }
    });
}

#[test]
fn no_page_is_writable_and_executable() {
    let code = Jit::default().compile(module(&format!("{COUNTER}data @fixed constant size 8"))).unwrap();
    let found = ["next", "fixed", "shared"].map(|name| permissions(code.address(name).unwrap()).unwrap());
    assert_eq!(found, ["r-xp", "r--p", "rw-p"]);
}

/// A mapping this large is not taken at once by another test.
#[test]
fn dropping_the_code_frees_its_memory() {
    let code = Jit::default().compile(module("data @large size 1000000000")).unwrap();
    let start = code.address("large").unwrap();
    assert!(permissions(start).is_some());
    drop(code);
    assert_eq!(permissions(start), None);
}

#[test]
fn one_module_calls_another_and_the_c_library() {
    let absolute = Jit::default().compile(module(&CALLER.replace("callee", "labs"))).unwrap();
    assert_eq!(function(&absolute, "caller")(-4), 0);
    let outer = Jit::default().define("callee", absolute.address("caller").unwrap()).compile(module(CALLER)).unwrap();
    assert_eq!(function(&outer, "caller")(4), 12);
}

#[test]
fn counters_are_read_from_running_code_and_guide_a_recompilation() {
    static MEETING: Barrier = Barrier::new(2);
    extern "C" fn pause_at_zero(value: i64) -> i64 {
        if value == 0 {
            MEETING.wait();
            MEETING.wait();
        }
        value
    }
    let (mut jit, mut plain, mut counting) = (Jit::default(), module(CALLER), module(CALLER));
    jit.define("callee", pause_at_zero as *const u8);
    let counters = Counters::add_to(&mut counting, CounterUpdate::Atomic);
    let code = jit.compile(counting).unwrap();
    let profile = thread::scope(|scope| {
        scope.spawn(|| (-9..10).map(|value| function(&code, "caller")(value)).sum::<i64>());
        MEETING.wait();
        let profile = code.profile(&counters);
        MEETING.wait();
        profile.unwrap()
    });
    assert_eq!(profile.functions().map(|function| function.calls).collect::<Vec<_>>(), [10]);
    assert!(profile.apply(&mut plain, false).is_empty());
    assert_eq!(plain.functions().next().unwrap().1.entry_count, Some(10));
    assert_eq!(function(&jit.compile(plain).unwrap(), "caller")(21), 42);
}

#[test]
fn a_panic_unwinds_through_the_code() {
    extern "C-unwind" fn give_up(value: i64) -> i64 {
        panic::resume_unwind(Box::new(value))
    }
    for _ in 0..3 {
        let code = Jit::default().define("callee", give_up as *const u8).compile(module(CALLER)).unwrap();
        let caller = function(&code, "caller");
        assert_eq!(panic::catch_unwind(|| caller(9)).unwrap_err().downcast_ref(), Some(&9i64));
    }
}

#[test]
fn a_symbol_may_ask_for_the_rounding_mode_after_its_body_is_built() {
    use firth::ir::{Attributes, Builder, Function, Linkage, Module, Op, Signature, SymbolData, SymbolKind, Type};
    for (attributes, is_kept) in [(Attributes::ROUNDING_MATH, true), (Attributes::NONE, false)] {
        let mut function = Function::new(Signature::new([], [Type::F64]));
        let mut builder = Builder::new(&mut function);
        let (one, three) = (builder.f64(1.0), builder.f64(3.0));
        let third = builder.binary(Op::FDiv, one, three);
        builder.ret(&[third]);
        let (mut module, mut data) = (Module::new("a"), SymbolData::new("f", SymbolKind::Function, Linkage::External));
        data.attributes = attributes;
        let symbol = module.declare(data);
        module.define_function(symbol, function);
        module.bodies[symbol].as_mut().unwrap().commit();
        assert_eq!(module.to_string().contains("fdiv"), is_kept);
    }
}

#[test]
fn small_modules_share_pages_and_give_them_back() {
    let jit = Jit::default();
    let adder = |amount| module(&format!("fn @add(%x: i64) -> i64 {{\nb0:\n%y = add i64 %x, {amount}\nreturn %y\n}}"));
    let first = jit.compile(adder(0)).unwrap();
    let is_done = std::sync::atomic::AtomicBool::new(false);
    let all: Vec<Code> = thread::scope(|scope| {
        // The pages are replaced while this runs in them.
        scope.spawn(|| {
            while !is_done.load(std::sync::atomic::Ordering::Relaxed) {
                assert_eq!(function(&first, "add")(5), 5);
            }
        });
        let all = (0..300).map(|amount| jit.compile(adder(amount)).unwrap()).collect();
        is_done.store(true, std::sync::atomic::Ordering::Relaxed);
        all
    });
    let pages: std::collections::HashSet<_> =
        all.iter().map(|code| code.address("add").unwrap() as usize >> 12).collect();
    assert!(pages.len() < 100, "{}", pages.len());
    let kept: Vec<_> = (0..).zip(all).filter(|(amount, _)| amount % 97 == 3).collect();
    kept.iter().for_each(|(amount, code)| assert_eq!(function(code, "add")(1), 1 + amount));
}

#[test]
fn a_resolver_finds_symbols_and_the_process_can_be_shut_out() {
    extern "C" fn negate(value: i64) -> i64 {
        -value
    }
    let mut jit = Jit::default();
    jit.bind_to_process(false).resolve_with(|name| (name == "callee").then_some(negate as *const u8));
    assert_eq!(function(&jit.compile(module(CALLER)).unwrap(), "caller")(4), 0);
    let uses_labs = || module(&CALLER.replace("callee", "labs"));
    assert_eq!(jit.compile(uses_labs()).unwrap_err().message(), "@caller: undefined symbol 'labs'");
    assert_eq!(jit.load(&jit.save(uses_labs()).unwrap()).unwrap_err().message(), "@caller: undefined symbol 'labs'");
    assert!(jit.compile(module("fn @clear(%p: i64, %n: i64) {\nb0:\nfill %p, 0, %n\nreturn\n}")).is_ok());
}

#[test]
fn saved_code_is_loaded_again_or_refused() {
    let jit = Jit::default();
    let mut bytes = jit.save(module(&format!("{COUNTER}{}", CALLER.replace("callee", "labs")))).unwrap();
    for code in [jit.load(&bytes).unwrap(), jit.load(&bytes).unwrap()] {
        assert_eq!([function(&code, "next")(1), function(&code, "caller")(4)], [40, 8]);
    }
    *bytes.last_mut().unwrap() ^= 1;
    assert_eq!(jit.load(&bytes).unwrap_err().message(), "the saved code is damaged");
    let mut options = firth::Options::default();
    options.target = firth::Target::all().find(|target| !target.is_host()).unwrap();
    let foreign = Jit::new(options).save(module(CALLER)).unwrap();
    assert!(jit.load(&foreign).unwrap_err().message().ends_with("which this processor lacks"));
}
