//! Traps and references, in code in memory.

use std::cell::RefCell;

use firth::ir::{Access, Builder, Function, Linkage, Module, Op, Position, Signature, TrapCode, Type};
use firth::runtime::{Trap, catch_traps, visit_references};
use firth::{Code, Jit, Level, Options};

use crate::module;

const LEVELS: [Level; 3] = [Level::O0, Level::O1, Level::O2];

fn jit(level: Level) -> Jit {
    let mut options = Options::default();
    (options.level, options.verify) = (level, true);
    Jit::new(options)
}

fn call(code: &Code, name: &str, [left, right]: [i64; 2]) -> Result<i64, Trap> {
    // SAFETY: every function here has this signature, and no frame in between has anything to drop.
    unsafe {
        let function: extern "C-unwind" fn(i64, i64) -> i64 = code.function(name).unwrap();
        catch_traps(|| function(left, right))
    }
}

/// A function `f` of two words without undefined behaviour.
fn defined(level: Level, build: impl Fn(&mut Builder<'_>, [firth::ir::Node; 2]) -> firth::ir::Node) -> Code {
    let (mut module, mut function) = (Module::new("a"), Function::new(Signature::new([Type::I64; 2], [Type::I64])));
    let mut builder = Builder::fully_defined(&mut function);
    builder.set_position(Position::new(module.files.push("a.src".to_owned()), 3, 4));
    let params = [0, 1].map(|index| builder.param(index));
    let result = build(&mut builder, params);
    builder.ret(&[result]);
    let symbol = module.declare_function("f", Linkage::External);
    module.define_function(symbol, function);
    jit(level).compile(module).unwrap()
}

#[test]
fn a_fully_defined_function_traps_or_gives_one_answer() {
    for level in LEVELS {
        let binary = |op, operands| {
            call(&defined(level, |builder, [a, b]| builder.binary(op, a, b)), "f", operands).map_err(|trap| trap.code)
        };
        assert_eq!(binary(Op::Shl, [1, 65]), Ok(2));
        assert_eq!(binary(Op::SDiv, [i64::MIN, -1]), Err(TrapCode::OVERFLOW));
        assert_eq!(binary(Op::SRem, [i64::MIN, -1]), Ok(0));
        assert_eq!(binary(Op::URem, [1, 0]), Err(TrapCode::DIVISION_BY_ZERO));
        let mixed = defined(level, |builder, [address, wraps]| {
            let (unset, huge) = (builder.variable(Type::I64), builder.f64(1e30));
            let (zero, most) = (builder.read(unset), builder.float_to_signed(Type::I64, huge));
            builder.load(Type::I64, address, Access::aligned(8));
            let sum = builder.binary_with(Op::Add, firth::ir::Flags::NO_SIGNED_WRAP, most, wraps);
            let is_less = builder.slt(sum, most);
            builder.select(is_less, zero, sum)
        });
        assert_eq!(call(&mixed, "f", [[0u8; 9].as_ptr() as i64 + 1, 1]), Ok(0));
        let trap = call(&mixed, "f", [16, 0]).unwrap_err();
        assert_eq!((trap.to_string(), trap.address), ("a.src:3:4: @f: invalid memory access".to_owned(), Some(16)));
        let dead_end = defined(level, |builder, [value, _]| {
            builder.unreachable();
            value
        });
        assert_eq!(call(&dead_end, "f", [0; 2]).unwrap_err().code, TrapCode::UNREACHABLE);
    }
}

#[test]
fn stack_overflow_is_a_trap_on_any_thread_and_again() {
    let source = "fn @deep(%n: i64, %m: i64) -> i64 {\nb0:\n%r = call @deep(%n: i64, %m: i64) -> i64\nstore %m, %r\nreturn %r\n}";
    let code = jit(Level::O2).compile(module(source)).unwrap();
    let needs_room = defined(Level::O2, |builder, [value, _]| {
        builder.require_stack(1 << 20);
        value
    });
    let overflow = || {
        let codes = [(&code, "deep"), (&code, "deep"), (&needs_room, "f")]
            .map(|(code, name)| call(code, name, [0; 2]).unwrap_err().code);
        assert_eq!(codes, [TrapCode::STACK_OVERFLOW; 3]);
    };
    std::thread::scope(|scope| drop(std::thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, overflow)));
}

#[test]
fn a_panic_passes_through_and_catchers_nest() {
    extern "C-unwind" fn host(depth: i64, code: i64) -> i64 {
        // SAFETY: the test passes the address of its code.
        let inner = call(unsafe { &*(code as *const Code) }, "f", [depth - 1, code]);
        std::panic::resume_unwind(Box::new(inner.unwrap_err().code))
    }
    let source = "fn @host\nfn @f(%n: i64, %c: i64) -> i64 {\nb0:\n%z = eq i64 %n, 0\ntrap_if %z [9]\n%r = call @host(%n: i64, %c: i64) -> i64\nreturn %r\n}";
    let code = jit(Level::O1).define("host", host as *const u8).compile(module(source)).unwrap();
    let panic =
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| call(&code, "f", [1, &raw const code as i64])));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&TrapCode(9)));
    assert_eq!(call(&code, "f", [0; 2]).unwrap_err().code, TrapCode(9));
}

/// Each object is one word. Old copies are kept, and wrecked.
#[test]
fn a_collector_moves_the_references_of_every_frame() {
    thread_local!(static HEAP: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) });
    fn new_object(value: i64) -> usize {
        let address = Box::into_raw(Box::new(value)) as usize;
        HEAP.with_borrow_mut(|heap| heap.push(address));
        address
    }
    extern "C" fn allocate(value: i64) -> usize {
        // SAFETY: each reference leads to a word, and no two to the same.
        unsafe { visit_references(|reference| *reference = new_object((*reference as *mut i64).replace(-1))) };
        new_object(value)
    }
    let source = "
    fn @allocate
    fn @sum(%n: i64, %unused: i64) -> i64 {
    entry:
        %raw = call @allocate(%n: i64) -> i64
        %object = reference i64 %raw
        %is_last = eq i64 %n, 0
        branch %is_last, done(0), deeper
    deeper:
        %less = sub i64 %n, 1
        %below = call @sum(%less: i64, 0: i64) -> i64
        jump done(%below)
    done(%rest: i64):
        %own = load i64 %object
        %total = add i64 %own, %rest
        return %total
    }";
    for level in LEVELS {
        let code = jit(level).define("allocate", allocate as *const u8).compile(module(source)).unwrap();
        assert_eq!(call(&code, "sum", [20, 0]), Ok(210));
        // Each allocation moved the objects of all the frames above it.
        assert_eq!(HEAP.take().len(), 21 + 210);
    }
}

#[test]
fn a_distance_between_derived_pointers_does_not_move() {
    extern "C" fn collect() {
        // SAFETY: nothing is accessed through the references.
        unsafe { visit_references(|reference| *reference += 4096) };
    }
    let source = "
    fn @collect
    fn @distance(%p: i64, %back: i64) -> i64 {
    entry:
        %object = reference i64 %p
        %tagged = or i64 %object, 1
        %before = sub i64 %object, %back
        %apart = sub i64 %tagged, %before
        %is_none = eq i64 %back, 0
        branch %is_none, other, done(%apart)
    other:
        jump done(7)
    done(%bytes: i64):
        call @collect()
        return %bytes
    }";
    for level in LEVELS {
        let code = jit(level).define("collect", collect as *const u8).compile(module(source)).unwrap();
        assert_eq!(call(&code, "distance", [1 << 20, 24]), Ok(25));
    }
}

#[test]
fn a_safepoint_goes_with_its_call() {
    let source = "
    fn @next(%x: i64) -> i64 internal {\nb0:\n%y = add i64 %x, 1\nreturn %y\n}
    fn @f(%p: i64) -> i64 {\nb0:\n%r = reference i64 %p\n%n = call @next(1: i64) -> i64\nstore %r, %n\nreturn %r\n}";
    let text = firth::compile(module(source), firth::Emit::Ir, &Options::default()).unwrap().bytes;
    let text = String::from_utf8(text).unwrap();
    assert!(text.contains("store %arg0, 2") && !text.contains("safepoint") && !text.contains("load"), "{text}");
}

/// The base register of such a frame is the pinned one, and inlining may bring the slot and the `alloca` together.
#[test]
fn a_frame_of_variable_size_has_aligned_slots_beside_a_pinned_register() {
    let source = "fn @inner(%p: i64) -> i64 internal always_inline {
$s size 64 align 256
b0:
    store $s, 40: i64 [align 8 volatile]
    store %p, 2: i64 [align 8 volatile]
    %a = load i64 $s [align 8 volatile]
    store %p, $s [align 8 volatile]
    %address = load i64 %p [align 8 volatile]
    %misalignment = and i64 %address, 255
    %sum = add i64 %a, %misalignment
    return %sum
}
fn @outer(%n: i64) -> i64 {
b0:
    %p = alloca i64 %n [8]
    %r = call @inner(%p: i64) -> i64
    return %r
}";
    for (level, target) in
        [Level::O0, Level::O2].into_iter().flat_map(|level| firth::Target::all().map(move |it| (level, it)))
    {
        let mut options = Options::default();
        (options.level, options.target, options.pinned_register, options.verify) = (level, target, true, true);
        let saved = Jit::new(options).save(module(source)).unwrap();
        if target.is_host() {
            let code = Jit::default().load(&saved).unwrap();
            // SAFETY: this is the function's signature.
            assert_eq!(unsafe { code.function::<extern "C" fn(i64) -> i64>("outer") }.unwrap()(24), 40);
        }
    }
}
