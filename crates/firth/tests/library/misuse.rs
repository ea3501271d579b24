//! A malformed module gets an error that names the place.

use firth::ir::{Builder, Function, Linkage, Module, Op, Signature, SymbolData, SymbolKind, Type};
use firth::{Emit, Error, Jit, Options};

use crate::module;

fn error_of(build: impl FnOnce(&mut Builder, &mut Module)) -> Error {
    let mut module = Module::new("misuse");
    let symbol = module.declare(SymbolData::new("broken", SymbolKind::Function, Linkage::External));
    let mut function = Function::new(Signature::new([Type::I32, Type::I64], [Type::I32]));
    build(&mut Builder::new(&mut function), &mut module);
    module.define_function(symbol, function);
    let error = firth::compile(module, Emit::Object, &Options::default()).unwrap_err();
    assert!(!error.is_internal(), "{error}");
    error
}

#[test]
fn operands_of_different_types() {
    let error = error_of(|builder, _| {
        let (narrow, wide) = (builder.param(0), builder.param(1));
        let sum = builder.binary(Op::Add, narrow, wide);
        builder.ret(&[sum]);
    });
    assert!(error.message().starts_with("@broken: b0: ") && error.message().contains("add"), "{error}");
}

#[test]
fn a_result_of_the_wrong_type() {
    let error = error_of(|builder, _| {
        let wide = builder.param(1);
        builder.ret(&[wide]);
    });
    assert!(error.message().starts_with("@broken: b0: `return"), "{error}");
}

#[test]
fn an_open_block() {
    let error = error_of(|builder, _| {
        let forgotten = builder.block();
        builder.jump(forgotten);
    });
    assert_eq!(error.message(), "@broken: b1: the block is reached, but has no terminator");
}

#[test]
fn an_undefined_symbol() {
    let error = Jit::default().compile(module("fn @nowhere\nfn @f() -> i64 {\nb0:\nreturn @nowhere\n}")).unwrap_err();
    assert_eq!(error.to_string(), "undefined symbol 'nowhere'");
}
