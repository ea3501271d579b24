//! The builder's methods that stand for several operations, and the meaning of the rarer ones.

use firth::ir::{Builder, Function, Lane, Linkage, Module, Node, Signature, Type};
use firth::{Emit, Jit, Options};

fn module_of(ty: Type, build: impl Fn(&mut Builder<'_>, Node, Node) -> Node) -> Module {
    let (mut module, mut function) = (Module::new("a"), Function::new(Signature::new([Type::I64; 2], [Type::I64])));
    let mut builder = Builder::new(&mut function);
    let [left, right] = [0, 1].map(|index| {
        let word = builder.param(index);
        if ty == Type::I64 { word } else { builder.bitcast(ty, word) }
    });
    let result = build(&mut builder, left, right);
    let word = match builder.ty(result) {
        Type::I64 => result,
        Type::F64 => builder.bitcast(Type::I64, result),
        _ => builder.zero_extend(Type::I64, result),
    };
    builder.ret(&[word]);
    let symbol = module.declare_function("f", Linkage::External);
    module.define_function(symbol, function);
    module
}

/// Compares the built function with `expected` on each pair of `values`.
fn check(
    ty: Type,
    values: &[u64],
    build: impl Fn(&mut Builder<'_>, Node, Node) -> Node,
    expected: impl Fn(u64, u64) -> u64,
) {
    let code = Jit::default().compile(module_of(ty, build)).unwrap();
    // SAFETY: this is the function's signature.
    let function: extern "C" fn(u64, u64) -> u64 = unsafe { code.function("f") }.unwrap();
    let is_nan = |bits| ty == Type::F64 && f64::from_bits(bits).is_nan();
    for (&a, &b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
        assert!(function(a, b) == expected(a, b) || is_nan(function(a, b)) && is_nan(expected(a, b)), "{a:x} {b:x}");
    }
}

#[test]
fn integers() {
    let values = [0, 1, 3, 63, 64, 1 << 63, u64::MAX - 1, u64::MAX];
    check(Type::I64, &values, |it, a, b| it.rotate_right(a, b), |a, b| a.rotate_right(b as u32 % 64));
    check(Type::I64, &values, |it, a, b| it.uadd_overflows(a, b), |a, b| a.overflowing_add(b).1.into());
    check(Type::I64, &values, |it, a, b| it.usub_overflows(a, b), |a, b| a.overflowing_sub(b).1.into());
    check(Type::I64, &values, |it, a, b| it.sgt(a, b), |a, b| (a as i64 > b as i64).into());
    check(Type::I64, &values, |it, a, b| it.uge(a, b), |a, b| (a >= b).into());
    let swizzle = |it: &mut Builder<'_>, a, b| {
        let [table, indices] = [a, b].map(|word| {
            let words = it.splat(Type::Vector(Lane::I64, 2), word);
            it.bitcast(Type::Vector(Lane::I8, 16), words)
        });
        let bytes = it.swizzle(table, indices);
        it.extract_lane(Type::I8, bytes, 0)
    };
    let byte = |a: u64, b: u64| if b as u8 > 15 { 0 } else { a.to_le_bytes()[b as usize % 8].into() };
    check(Type::I64, &[0x0807_0605_0403_0201, 2, 15, 16, 0x90], swizzle, byte);
}

#[test]
fn floats() {
    let numbers = [0.0, 0.3, 0.5, 1.5, 2.5, 4503599627370497.0, 3e9, 1e300, f64::INFINITY, f64::NAN];
    let values: Vec<u64> = numbers.iter().flat_map(|&number| [number, -number]).map(f64::to_bits).collect();
    let on_floats = |work: fn(f64) -> f64| move |a, _| work(f64::from_bits(a)).to_bits();
    check(Type::F64, &values, |it, a, _| it.floor(a), on_floats(f64::floor));
    check(Type::F64, &values, |it, a, _| it.ceil(a), on_floats(f64::ceil));
    check(Type::F64, &values, |it, a, _| it.round_to_zero(a), on_floats(f64::trunc));
    check(Type::F64, &values, |it, a, _| it.round_to_even(a), on_floats(f64::round_ties_even));
    check(
        Type::F64,
        &values,
        |it, a, _| it.saturate_to_signed(Type::I32, a),
        |a, _| (f64::from_bits(a) as i32 as u32).into(),
    );
    check(
        Type::F64,
        &values,
        |it, a, _| it.saturate_to_unsigned(Type::I32, a),
        |a, _| (f64::from_bits(a) as u32).into(),
    );
    let least = |a: u64, b: u64| match [a, b].map(f64::from_bits) {
        [x, y] if x.is_nan() || y.is_nan() => f64::NAN.to_bits(),
        [x, y] => std::cmp::min_by(x, y, f64::total_cmp).to_bits(),
    };
    check(Type::F64, &values, |it, a, b| it.fmin(a, b), least);
}

#[test]
fn a_variable_must_be_assigned_on_some_path() {
    let compile = |is_in_loop: bool| {
        let module = module_of(Type::I64, |builder, value, _| {
            let (variable, [top, end]) = (builder.variable(Type::I64), [(); 2].map(|()| builder.block()));
            builder.jump(top);
            builder.switch_to(top);
            let (early, again) = (builder.read(variable), builder.ine(value, value));
            builder.write(variable, value);
            builder.branch(again, if is_in_loop { top } else { end }, end);
            builder.switch_to(end);
            early
        });
        firth::compile(module, Emit::Object, &Options::default()).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(
        [compile(true), compile(false)],
        [Ok(()), Err("@f: b1: v0 is read, but never assigned before that".to_owned())]
    );
}
