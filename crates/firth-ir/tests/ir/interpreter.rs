//! The interpreter, and what it shows about the rest of the crate on random modules.

use firth_ir::Module;
use firth_ir::interpret::{Event, Interpreter, Stop, Value};
use firth_ir::random::{self, Random};
use firth_ir::text::parse;
use firth_ir::verify::{Stage, verify_module};

fn run(module: &Module, stage: Stage, order: Option<u64>) -> Result<(Vec<Value>, Vec<Event>), Stop> {
    verify_module(module, stage).unwrap();
    let mut interpreter = Interpreter::new(module, 1_000_000)?;
    interpreter.reordering = order.map(Random::new);
    Ok((interpreter.call(module.find("entry").unwrap(), &[Some(7)])?, interpreter.events))
}

fn module_of(lines: &str) -> Module {
    let text = format!(
        "data @g align 8 size 16 \"\\2a\" [8: @g plus 1]\ndata @c constant size 1\nfn @out\n\
         fn @second(%n: i64, ...) -> i64 {{\n$list size 24 align 8\nb:\nva_start $list\n\
         %a = va_arg i32 $list [(i32)]\n%b = va_arg i64 $list [(i64)]\nreturn %b\n}}\n\
         fn @entry(%x: i64) -> i64 {{\n$s size 8 align 8\nentry:\n{}\n}}",
        lines.replace(" / ", "\n")
    );
    parse(&text).unwrap()
}

fn outcome(lines: &str) -> String {
    run(&module_of(lines), Stage::Built, None)
        .map_or_else(|stop| stop.to_string(), |(results, events)| format!("{:?} {events:?}", results[0]))
}

#[test]
fn programs_give_their_results() {
    let factorial = "jump l(1, %x) / l(%p: i64, %n: i64): / %q = mul i64 %p, %n / %m = sub i64 %n, 1 / %z = eq i64 %m, 0 \
                     / branch %z, done, l(%q, %m) / done: / call @out(%q: i64) / return %n";
    assert_eq!(outcome(factorial), "Some(1) [(\"out\", [Some(5040)])]");
    assert_eq!(
        outcome("%a = ptradd i64 @g, 8 / %p = load i64 %a / %q = ptradd i64 %p, -1 / %v = load i64 %q / return %v"),
        "Some(42) []"
    );
    assert_eq!(outcome("%r = call @second(0: i64, ..., 1: i32, %x: i64) -> i64 / return %r"), "Some(7) []");
    assert_eq!(outcome("%a = atomic_add i64 @g, %x / %b = compare_swap i64 @g, 49, 1 / return %b"), "Some(49) []");
}

#[test]
fn wide_vectors_are_computed_and_stored() {
    let lines = "%a = splat i64x4 %x / %k = concat i64x4 <1, 2>, <3, 4> / %b = mul i64x4 %a, %k \
                 / %p = alloca i64 32 [32] / store %p, %b / %c = load i64x4 %p / %n = trunc i32x4 %c \
                 / %w = sext i64x4 %n / %h = half i64x2 %w [1] / %v = extract i64 %h [1] / return %v";
    assert_eq!(outcome(lines), "Some(28) []");
}

#[test]
fn poison_spreads_until_it_is_used() {
    let poison = "%p = shl i64 %x, 64 / %c = eq i64 %p, 0";
    assert_eq!(outcome(&format!("{poison} / store $s, %p / %v = load i64 $s / return %v")), "None []");
    assert_eq!(
        outcome(&format!("{poison} / %d = and bool %c, false / %v = select i64 %d, %p, 3 / return %v")),
        "Some(3) []"
    );
    let expected = "undefined behaviour: what decides a branch is poison, in b0 of @entry";
    assert_eq!(outcome(&format!("{poison} / branch %c, b, b / b: / return 0")), expected);
}

#[test]
fn undefined_behaviour_is_reported() {
    for (lines, expected) in [
        ("%q = sdiv i64 0x8000000000000000, -1", "division"),
        ("%v = load i128 $s", "outside"),
        ("slot_end [$s] / %v = load i8 $s", "outside"),
        ("store @c, 0: i8", "constant"),
        ("%p = ptradd i64 @g, 1 / %v = load i16 %p [align 2]", "aligned"),
        ("%p = ptradd i64 @g, 1 / copy %p, @g, 2", "overlaps"),
        ("jump l / l: / jump l / b:", "limits"),
        ("%r = call @entry(%x: i64) -> i64", "limits"),
    ] {
        let outcome = outcome(&format!("{lines} / return 0"));
        assert!(outcome.contains(expected), "{lines}: {outcome}");
    }
}

#[test]
fn reordering_exposes_a_missing_memory_edge() {
    let results = |state: &str| {
        let module =
            module_of(&format!("%s = store @g, 1 after initial_memory / %v = load i64 @g after {state} / return %v"));
        (0..16)
            .map(|seed| run(&module, Stage::Built, Some(seed)).unwrap().0[0])
            .collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(results("%s"), [Some(1)].into());
    assert_eq!(results("initial_memory"), [Some(1), Some(42)].into());
}

#[test]
fn rules_commits_and_text_keep_the_meaning_of_random_modules() {
    for seed in 0..150 {
        let expected =
            run(&random::module(seed, false), Stage::Built, None).unwrap_or_else(|stop| panic!("seed {seed}: {stop}"));
        assert!(expected.0[0].is_some(), "seed {seed}");
        let mut module = random::module(seed, true);
        for function in module.bodies.values_mut().iter_mut().flatten() {
            function.expands = seed % 2 == 0;
            function.commit();
        }
        let text = module.to_string();
        let parsed = parse(&text).unwrap();
        assert_eq!(parsed.to_string(), text, "seed {seed}");
        assert_eq!(run(&parsed, Stage::Committed, None), Ok(expected), "seed {seed}");
    }
}

#[test]
fn a_load_sees_only_the_stores_that_its_tag_allows() {
    let read = |through: &str, tag: &str| {
        outcome(&format!(
            "store $s, @g / %p = load i64 $s / store @g, %x [tag 1:1] / %v = load i64 {through} [tag {tag}] / return %v"
        ))
    };
    assert_eq!([read("%p", "1:1"), read("%p", "1:0"), read("%p", "0:0"), read("@g", "2:1")], ["Some(7) []"; 4]);
    assert_eq!([read("%p", "2:1"), read("%p", "1:2")], ["None []"; 2]);
}

#[test]
fn what_is_written_through_a_restrict_parameter_is_reached_in_no_other_way() {
    let call = |access: &str, other: &str| {
        let text = format!(
            "data @g size 16\ndata @h size 16\nfn @f(%p: i64 restrict, %q: i64) {{\nb0:\njump b1(%p)\nb1(%r: i64):\n{access}\n\
             %v = load i8 %q\nreturn\n}}\nfn @entry(%x: i64) {{\nb0:\ncall @f(@g: i64, {other}: i64)\nreturn\n}}"
        );
        run(&parse(&text).unwrap(), Stage::Built, None).map(drop)
    };
    assert_eq!([call("store %r, 1: i8", "@h"), call("%w = load i8 %r", "@g")], [Ok(()), Ok(())]);
    assert!(call("store %r, 1: i8", "@g").unwrap_err().to_string().contains("`restrict`"));
}
