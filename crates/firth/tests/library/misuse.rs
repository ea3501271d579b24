//! A malformed module gets an error that names the place.

use firth::ir::debug::{Declaration, DeclarationId, DeclarationKind, Storage, TypeData, TypeId};
use firth::ir::{
    Access, Attributes, Block, Builder, Data, FileId, Function, Handle, Layout, Linkage, Module, Node, Op, Param,
    Position, Relocation, Signature, Type, Variable,
};
use firth::{Emit, Error, Jit, Level, Options, Pass};
use firth_ir::random::Random;

use crate::module;

/// A module whose function `broken` takes an `i32` and an `i64`, and returns an `i32`.
fn built(build: impl FnOnce(&mut Builder, &mut Module)) -> Module {
    let mut module = Module::new("misuse");
    let symbol = module.declare_function("broken", Linkage::External);
    let mut function = Function::new(Signature::new([Type::I32, Type::I64], [Type::I32]));
    let mut builder = Builder::new(&mut function);
    builder.set_position(Position::new(module.files.push("a.src".to_owned()), 7, 3));
    build(&mut builder, &mut module);
    module.define_function(symbol, function);
    module
}

fn error_of(module: Module) -> Error {
    let error = firth::compile(module, Emit::Object, &Options::default()).unwrap_err();
    assert!(!error.is_internal(), "{error}");
    error
}

/// The error for a function that is right but for what `build` adds at its start.
fn error_after<T>(build: impl FnOnce(&mut Builder, &mut Module, [Node; 2]) -> T) -> String {
    let module = built(|builder, module| {
        let params = [builder.param(0), builder.param(1)];
        build(builder, module, params);
        builder.ret(&params[..1]);
    });
    error_of(module).to_string()
}

#[test]
fn operands_of_different_types_even_if_they_would_fold_away() {
    let expected = "a.src:7:3: @broken: b0: `add` cannot take (i32, i64) and give i32: it expects integers that have the result's type";
    assert_eq!(error_after(|builder, _, [narrow, wide]| builder.binary(Op::Add, narrow, wide)), expected);
    let add_zero = error_after(|builder, _, [narrow, _]| {
        let zero = builder.int(Type::I64, 0);
        builder.binary(Op::Add, narrow, zero)
    });
    assert_eq!(add_zero, expected);
}

#[test]
fn requests_that_make_no_sense() {
    let errors = [
        error_after(|builder, _, _| builder.param(2)),
        error_after(|builder, _, _| builder.int(Type::F64, 1)),
        error_after(|builder, _, [narrow, _]| builder.unary(Op::Add, narrow)),
        error_after(|builder, _, _| builder.unary(Op::Abs, Node::new(900))),
        error_after(|builder, _, _| builder.read(Variable::new(4))),
        error_after(|builder, _, _| builder.switch_to(Block::new(5))),
        error_after(|builder, _, _| builder.weigh(&[1.0, 2.0])),
    ];
    let expected = [
        "there is no parameter 2",
        "the integer 1 cannot have the type f64",
        "`add` cannot take 1 operands: it expects 2",
        "the operand %900 of `abs` is not a value of this function",
        "v4 is not a variable of this function",
        "b5 is not a block of this function",
        "weights are given before the block's terminator",
    ];
    assert_eq!(errors, expected.map(|message| format!("a.src:7:3: @broken: b0: {message}")));
}

#[test]
fn a_result_of_the_wrong_type() {
    let error = error_after(|builder, _, [_, wide]| builder.ret(&[wide]));
    assert!(error.starts_with("a.src:7:3: @broken: b0: `return"), "{error}");
}

#[test]
fn a_value_from_another_branch() {
    let error = error_of(built(|builder, _| {
        let ([narrow, wide], [arm, join]) = ([builder.param(0), builder.param(1)], [builder.block(), builder.block()]);
        let test = builder.binary_int(Op::Eq, narrow, 0);
        builder.branch(test, arm, join);
        builder.switch_to(arm);
        let value = builder.load(Type::I32, wide, Access::aligned(4));
        builder.jump(join);
        builder.switch_to(join);
        builder.ret(&[value]);
    }));
    assert!(error.message().starts_with("@broken: b2: ") && error.message().contains("on every path"), "{error}");
}

#[test]
fn an_open_block() {
    let error = error_of(built(|builder, _| {
        let forgotten = builder.block();
        builder.jump(forgotten);
        builder.switch_to(forgotten);
        builder.statement();
    }));
    assert_eq!(error.to_string(), "a.src:7:3: @broken: b1: the block is reached, but has no terminator");
}

#[test]
fn a_call_that_does_not_fit_its_callee() {
    let error = error_after(|builder, module, [narrow, _]| {
        builder.call_symbol(module.find("broken").unwrap(), &Signature::new([Type::I32], [Type::I32]), &[narrow])
    });
    assert_eq!(error, "a.src:7:3: @broken: @broken is defined as (i32, i64) -> (i32), but called as (i32) -> (i32)");
}

#[test]
fn signatures_and_slots_that_no_target_has() {
    let layout = Param::Aggregate(Box::new(Layout::new(8, 8, Vec::new())));
    let call = |signature: Signature| {
        error_after(|builder, _, [_, wide]| builder.call(wide, &signature, Attributes::NONE, &[]))
    };
    assert_eq!(
        call(Signature::new([], [Type::Bool])),
        "@broken: in the signature of a call, `bool` cannot be passed or returned"
    );
    assert!(call(Signature::new([], [layout])).ends_with("an aggregate must be returned through a first parameter"));
    assert_eq!(
        error_after(|builder, _, _| builder.slot(8, 3)),
        "@broken: the alignment 3 of slot s0 is not a power of two"
    );
}

#[test]
fn a_position_in_no_file() {
    let error = error_after(|builder, _, _| builder.set_position(Position::new(FileId::new(1), 1, 1)));
    assert_eq!(error, "@broken: a position names a file that the module does not list");
}

#[test]
fn an_undefined_symbol() {
    let error = Jit::default().compile(module("fn @nowhere\nfn @f() -> i64 {\nb0:\nreturn @nowhere\n}")).unwrap_err();
    assert_eq!(error.to_string(), "@f: undefined symbol 'nowhere'");

    let called = error_after(|builder, module, _| {
        builder.call_symbol(module.declare_function("lost", Linkage::Internal), &Signature::default(), &[])
    });
    assert_eq!(called, "a.src:7:3: @broken: @lost is local to the module, but is not defined");
    let in_data = error_after(|_, module, _| {
        let (table, mut data) = (module.declare_data("table", Linkage::External, 8), Data::new(8, Vec::new()));
        data.relocations.push(Relocation::pointer(0, module.declare_data("lost", Linkage::Private, 1), 0));
        module.define_data(table, data);
    });
    assert_eq!(in_data, "@table: @lost is local to the module, but is not defined");
}

#[test]
fn a_pass_that_breaks_the_function() {
    let mut options = Options::default();
    options.extra_passes.push(Pass::new("widen", "", |function, _| {
        let wide = Builder::new(function).int(Type::I64, 1);
        function.set_operand(function.terminator(Function::ENTRY).unwrap(), 0, wide);
        true
    }));
    let error = firth::compile(module("fn @f() -> i32 {\nb0:\nreturn 0\n}"), Emit::Object, &options).unwrap_err();
    assert!(!error.is_internal());
    assert!(error.message().starts_with("the pass 'widen' left invalid IR: @f: b0: `return"), "{error}");
}

/// Any operation on any types is either compiled or refused, and alike at every level.
#[test]
fn random_requests_never_meet_a_bug() {
    use Type::*;
    let vectors = [I8, I32, I64, F32, F64].map(|lane| lane.vector(128).unwrap());
    let types = [
        &[Void, Memory, Bool, I8, I16, I32, I64, I64, I128, F32, F64, F80, F128, I8.vector(24).unwrap()][..],
        &vectors,
    ]
    .concat();
    let (mut compiled, mut bugs) = (0, Vec::new());
    for seed in 0..4000 {
        let mut random = Random::new(seed);
        let (op, usual) = (random.pick(Op::ALL), random.pick(&types));
        if matches!(op, Op::Intrinsic | Op::IntrinsicAccess) {
            // Only the target makes these.
            continue;
        }
        let mut request = String::new();
        let module = built(|builder, _| {
            let ty = |random: &mut Random| if random.one_in(3) { random.pick(&types) } else { usual };
            let count = op.info().operands.filter(|_| !random.one_in(20)).map_or(random.below(4), usize::from);
            let operands: Vec<Node> = (0..count)
                .map(|_| (ty(&mut random), random.below(4)))
                .map(|(ty, form)| value(builder, ty, form))
                .collect();
            let result = if op.is_test() { usual.comparison() } else { ty(&mut random) };
            let payload = random.pick(&[0, 0, 0, 1, 4, 0x503, u64::MAX]);
            let given: Vec<_> = operands.iter().map(|&node| (builder.ty(node), builder.function.op(node))).collect();
            request = format!("{op:?} {result} {given:?} [{payload}]");
            let result = builder.operation(op, result, &operands, payload);
            observe(builder, result);
        });
        let mut options = Options::default();
        let [plain, optimized] = [Level::O0, Level::O2].map(|level| {
            options.level = level;
            firth::compile(module.clone(), Emit::Object, &options).map(drop)
        });
        if plain.is_ok() != optimized.is_ok() {
            bugs.push(format!("seed {seed}: {request}: {plain:?} without optimization, but {optimized:?} with it"));
        }
        match if random.one_in(2) { plain } else { optimized } {
            Ok(_) => compiled += 1,
            Err(error) if error.is_internal() => {
                bugs.push(format!("seed {seed}: {request}: {}", error.message().lines().next().unwrap()))
            }
            Err(_) => {}
        }
    }
    assert!(bugs.is_empty(), "{}", bugs.join("\n"));
    assert!(compiled > 300, "{compiled}");
}

/// A constant, or a value that the optimizer cannot know.
fn value(builder: &mut Builder, ty: Type, form: usize) -> Node {
    let address = builder.param(1);
    match (ty, form) {
        (_, 0) => builder.bits(ty, 1),
        (Type::Bool, _) => builder.binary_int(Op::ULt, address, form as i64 + 1),
        _ => builder.load(ty, address, Access::aligned(16).volatile(true)),
    }
}

fn observe(builder: &mut Builder, value: Node) {
    let (mut result, address) = (builder.param(0), builder.param(1));
    match builder.ty(value) {
        Type::Void => {}
        Type::Bool => result = builder.convert(Op::ZeroExtend, Type::I32, value),
        _ => builder.store(address, value, Access::aligned(16)),
    }
    builder.ret(&[result]);
}

/// Other tests make functions at the same time, so two may share a brand. That does not happen ten times in a row.
fn first_error(attempt: impl Fn() -> Module) -> String {
    let mut errors = (0..10).filter_map(|_| firth::compile(attempt(), Emit::Object, &Options::default()).err());
    errors.next().expect("it is refused").to_string()
}

#[test]
fn handles_of_another_function_or_module_whose_numbers_are_in_range() {
    type Use = fn(&mut Builder, &mut Builder);
    let uses: [(Use, &str); 5] = [
        (
            |ours, theirs| _ = ours.unary(Op::Abs, theirs.param(0)),
            "the operand %0 of `abs` is not a value of this function",
        ),
        (|ours, theirs| _ = ours.read(theirs.variable(Type::I32)), "v0 is not a variable of this function"),
        (|ours, theirs| _ = ours.slot_address(theirs.slot(4, 4)), "s0 is not a slot of this function"),
        (|ours, theirs| ours.jump(theirs.block()), "b1 is not a block of this function"),
        (
            |ours, _| _ = ours.symbol_address(Module::new("").declare_data("x", Linkage::External, 1)),
            "a symbol of another module",
        ),
    ];
    for (misuse, expected) in uses {
        let error = first_error(|| {
            built(|builder, _| {
                let (value, _, _, _) =
                    (builder.param(0), builder.variable(Type::I32), builder.slot(4, 4), builder.block());
                misuse(builder, &mut Builder::new(&mut Function::new(Signature::new([Type::I32], []))));
                builder.ret(&[value]);
            })
        });
        assert!(error.contains("@broken: ") && error.ends_with(expected), "{error}");
    }
}

#[test]
fn names_and_definitions_that_no_object_can_hold() {
    let nul = error_after(|_, module, _| module.declare_function("a\0b", Linkage::External));
    assert_eq!(nul, "@a\\0b: its name holds a NUL");
    let twice = error_after(|_, module, _| {
        module.define_function(module.find("broken").unwrap(), Function::new(Signature::default()))
    });
    assert_eq!(twice, "@broken: it is defined twice");
    let impostor = error_of(module("fn @memset(%a: i32) {\nb0:\nreturn\n}")).to_string();
    assert!(impostor.starts_with("@memset: compiled code calls"), "{impostor}");
}

#[test]
fn a_case_outside_the_type_of_its_switch() {
    let switch = |case: u64| {
        built(|builder, _| {
            let (value, end) = (builder.param(0), builder.block());
            builder.switch(value, end, &[(case, case, end)]);
            builder.switch_to(end);
            builder.ret(&[value]);
        })
    };
    assert!(
        error_of(switch(1 << 32)).message().ends_with("the case 4294967296 lies outside the type i32 of its switch")
    );
    assert!(firth::compile(switch(-1i64 as u64), Emit::Object, &Options::default()).is_ok());
}

#[test]
fn a_fault_that_the_optimizer_would_remove_is_refused_at_every_level() {
    let faults = [
        ("va_start %p", "it has a `va_start`, but is not variadic"),
        ("call %p(%p: aggregate(size 8 align 8, 4: i64))", "the i64 at offset 4 lies outside its layout of 8 bytes"),
        ("%v = load f80 %p [align 16 acquire]", "the target has no atomic `load` of f80"),
        ("copy %p, %p, 8 [align 8 sequential]", "`copy` cannot be atomic"),
        ("asm [\"nop\", clobbers \"nothing\", volatile]", "unknown register name 'nothing'"),
        ("asm [\"nonsense\", volatile]", "nonsense"),
        ("call %p(%p: aggregate(size 9000000000 align 8))", "larger than 2 GB"),
        ("%a = alloca i64 %p [2147483648]", "the alignment 2147483648 is above the greatest"),
        ("call @nowhere()", "undefined symbol 'nowhere'"),
    ];
    for (line, expected) in faults {
        let unused = format!("fn @nowhere\nfn @f(%p: i64) internal {{\nb0:\n{line}\nreturn\n}}");
        let caller = "fn @g(%p: i64) {\nb0:\n%no = call @no() -> i32\n%t = ne i32 %no, 0\nbranch %t, b1, b2\nb1:\ncall @f(%p: i64)\njump b2\nb2:\nreturn\n}";
        for level in [Level::O0, Level::O2] {
            let mut options = Options::default();
            options.level = level;
            let source = format!("{unused}\nfn @no() -> i32 internal {{\nb0:\nreturn 0\n}}\n{caller}");
            let error = Jit::new(options).compile(module(&source)).unwrap_err();
            let is_named = error.message().starts_with("@f: ") || error.message().starts_with("the assembler");
            assert!(is_named && error.message().contains(expected), "{level:?}: {error}");
        }
    }
}

#[test]
fn floats_that_the_conventions_rule_out_are_refused_at_every_level() {
    let source =
        "fn @f(%p: i64) {\n$s size 8 align 8\nb0:\n%x = load f64 %p\n%y = fadd f64 %x, %x\nstore $s, %y\nreturn\n}";
    for level in [Level::O0, Level::O2] {
        let mut options = Options::default();
        (options.level, options.conventions) = (level, options.conventions.with("general-regs-only").unwrap());
        let error = firth::compile(module(source), Emit::Object, &options).unwrap_err();
        assert!(error.message().ends_with("which are turned off"), "{level:?}: {error}");
        assert!(firth::compile(module(source), Emit::Ir, &options).is_ok());
    }
}

#[test]
fn descriptions_that_no_debugger_could_read() {
    let declare = |declaration: Declaration| error_after(|_, module, _| module.debug.declarations.push(declaration));
    let local = |name: &str, ty, position| Declaration::new(DeclarationKind::Local, name, ty, position);
    let errors = [
        error_after(|_, module, _| module.name.push('\0')),
        error_after(|_, module, _| module.files.push("a\0b".to_owned())),
        error_after(|_, module, _| module.required.push(Handle::new(9))),
        error_after(|_, module, _| module.debug.types.push(TypeData::Pointer(TypeId::new(3)))),
        error_after(|builder, _, _| builder.bind(DeclarationId::new(0), Storage::Memory(Node::new(77)))),
        declare(local("x\0", TypeId::NONE, Position::NONE)),
        declare(local("x", TypeId::NONE, Position::new(FileId::new(4), 1, 1))),
        declare(local("x", TypeId::NONE, Position::NONE).within(DeclarationId::new(0))),
    ];
    let expected = [
        "the name 'misuse\\0' holds a NUL",
        "the name 'a\\0b' holds a NUL",
        "a required symbol is not one of this module",
        "in the description of type0, type3 is not a type of this module",
        "a.src:7:3: @broken: b0: the address %77 of a variable is not a value of this function",
        "in the declaration of 'x\\0', the name 'x\\0' holds a NUL",
        "in the declaration of 'x', the position names a file that the module does not list",
        "in the declaration of 'x', the parent does not come first",
    ];
    assert_eq!(errors, expected);
}
