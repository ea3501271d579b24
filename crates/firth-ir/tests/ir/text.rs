//! The text form.

use firth_ir::text::parse;
use firth_ir::verify::{Stage, verify_module};
use firth_ir::{Builder, Function, Layout, Linkage, Module, Param, Signature, Type};

/// Version 1 of the format, with every feature. It must always parse.
const SAMPLE: &str = include_str!("sample.fir");

#[test]
fn the_sample_prints_as_it_was_read() {
    let module = parse(SAMPLE).unwrap();
    verify_module(&module, Stage::Built).unwrap();
    assert_eq!(module.to_string(), SAMPLE);
}

#[test]
fn names_are_free_and_pinned_values_may_be_used_before_their_lines() {
    let text = "fn @f(%p: i64) -> i8 { ; a comment\nstart:\n jump load\ndone:\n return %x\nload:\n %x = load i8 %p\n jump done\n}";
    let module = parse(text).unwrap();
    verify_module(&module, Stage::Committed).unwrap();
    assert!(module.to_string().contains("b1:\n    return %0\nb2:\n    %0 = load i8 %arg0\n"));
}

#[test]
fn a_layout_keeps_its_nested_aggregates() {
    let mut layout = Layout::new(16, 16, vec![(0, Type::F80), (0, Type::I64), (8, Type::I32), (12, Type::F32)]);
    layout.nested = vec![1..4, 2..4];
    let params = [Param::AggregateResult(Box::new(layout.clone())), Param::Aggregate(Box::new(layout))];
    let (signature, mut module) = (Signature::new(params, []), Module::new("nested"));
    let (symbol, mut function) = (module.declare_function("f", Linkage::External), Function::new(signature.clone()));
    let mut builder = Builder::new(&mut function);
    let arguments = [builder.param(0), builder.param(1)];
    builder.call_symbol(symbol, &signature, &arguments);
    builder.ret(&[]);
    module.define_function(symbol, function);

    let text = module.to_string();
    assert_eq!(text.matches("12: f32, nested 1 to 4, nested 2 to 4)").count(), 4, "{text}");
    let read = parse(&text).unwrap();
    let function = read.body(symbol).unwrap();
    assert_eq!([&function.signature, function.call_signature(function.nodes_in(Function::ENTRY)[0])], [&signature; 2]);
}

#[test]
fn errors_give_their_place() {
    let error = |body: &str| parse(&format!("fn @f(%a: i8) {{\nb:\n{body}\n}}")).unwrap_err().to_string();
    assert_eq!(error("%x = add i8 %a, 256"), "3:17: expected a value of type `i8`, found `256`");
    assert_eq!(error("%x = add i64x4 -1, -13"), "3:20: expected a value of type `i64x4`, found `-13`");
    assert_eq!(error("%x = add i8 %a, %y"), "3:17: `%y` is not defined");
    assert_eq!(error("%x = add i8 %x, 1"), "3:13: `%x` floats, so its line must come before this use");
    assert_eq!(error("%a = add i8 1, 1"), "3:1: `%a` is defined twice");
    assert_eq!(error("jump c"), "3:6: expected a block of this function, found `c`");
    assert_eq!(error("call @g()"), "3:6: `@g` is not declared");
    assert_eq!(error("return\nreturn"), "4:1: expected a new block after the terminator, found `return`");
    assert_eq!(parse("firth_ir 2").unwrap_err().to_string(), "1:10: this is version 2 of the IR; only 1 can be read");
}

#[test]
fn text_saved_on_windows_reads_the_same_and_a_lone_carriage_return_is_refused() {
    let saved = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
    assert_eq!(parse(&saved).unwrap().to_string(), parse(SAMPLE).unwrap().to_string());
    assert_eq!(parse("; a comment\rfn @f\r").unwrap_err().column, 12);
}

#[test]
fn damaged_text_is_rejected_or_read_but_never_panics() {
    let words: Vec<&str> = SAMPLE.split_inclusive([' ', '\n', '(', ',']).collect();
    let mut rejected = 0;
    for place in 0..words.len() {
        for other in ["", "é", words[(place * 31 + 7) % words.len()], words[(place * 17 + 3) % words.len()]] {
            let text = [&words[..place], &[other], &words[place + 1..]].concat().concat();
            match parse(&text) {
                Ok(module) if verify_module(&module, Stage::Built).is_ok() => {
                    assert_eq!(parse(&module.to_string()).unwrap().to_string(), module.to_string());
                }
                _ => rejected += 1,
            }
        }
    }
    assert!(rejected > 2 * words.len());
}
