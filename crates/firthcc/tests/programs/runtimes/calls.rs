//! Random signatures under every convention, against the interpreter.

use firth::Level;
use firth::ir::interpret::Interpreter;
use firth::ir::{
    Access, Attributes, Builder, Catch, Convention, Function, Lane, Layout, Linkage, Module, Node, Op, Param,
    Signature, Symbol, Type,
};
use firth_ir::random::Random;

const TYPES: [Type; 8] = [
    Type::I8,
    Type::I32,
    Type::I64,
    Type::I64,
    Type::I128,
    Type::F64,
    Type::Vector(Lane::I64, 2),
    Type::Vector(Lane::I64, 4),
];

/// The depth of a million shows that the stack does not grow. `leave` throws at the end of such a chain.
const RUNTIME: &str = r#"
#include <stdio.h>
#include <unwind.h>
long run(long steps), guarded(long steps);
static int throws;
void leave(void) {
    static struct _Unwind_Exception exception;
    if (throws)
        _Unwind_RaiseException(&exception);
}
int main(void) {
    printf("%lx ", run(25));
    run(1000000);
    throws = 1;
    for (long steps = 0; steps < 8; steps++)
        printf("%ld", guarded(steps));
}
"#;

/// The first parameter counts the steps that are left.
fn signature(random: &mut Random, convention: Convention, results: &[Type]) -> Signature {
    let mut params = vec![Param::from(Type::I64)];
    for _ in 0..random.pick(&[0, 3, 9, 14, 30]) {
        let size = 8 + random.below(40) as u64;
        let aggregate = Param::Aggregate(Box::new(Layout::new(size, 1, (0..size).map(|at| (at, Type::I8)).collect())));
        params.push(if random.one_in(8) { aggregate } else { random.pick(&TYPES).into() });
    }
    Signature::new(params, results.iter().map(|&ty| Param::from(ty)).collect::<Vec<_>>()).with_convention(convention)
}

/// A value for `param` that depends on `seed`.
fn value_from(builder: &mut Builder<'_>, param: &Param, seed: Node) -> Node {
    match (param, param.ty()) {
        (Param::Aggregate(layout), _) => {
            let slot = builder.slot(layout.size, 8);
            let (address, size) = (builder.slot_address(slot), builder.int(Type::I64, layout.size as i64));
            let byte = builder.truncate(Type::I8, seed);
            builder.fill(address, byte, size, Access::aligned(1));
            builder.store(address, seed, Access::aligned(1));
            address
        }
        (_, Type::I64) => seed,
        (_, Type::I128) => builder.sign_extend(Type::I128, seed),
        (_, Type::F64) => builder.signed_to_float(Type::F64, seed),
        (_, ty) if ty.is_vector() => builder.splat(ty, seed),
        (_, ty) => builder.truncate(ty, seed),
    }
}

fn values_from(builder: &mut Builder<'_>, params: &[Param], mut seed: Node) -> Vec<Node> {
    let next = |param| {
        seed = builder.binary_int(Op::Mul, seed, 0x1234_5679);
        value_from(builder, param, seed)
    };
    params.iter().map(next).collect()
}

/// An `i64` that depends on `hash` and on each of the values.
fn mix(builder: &mut Builder<'_>, hash: Node, params: &[Param], values: &[Node]) -> Node {
    params.iter().zip(values).fold(hash, |hash, (param, &value)| {
        let word = match (param, param.ty()) {
            (Param::Aggregate(layout), _) => {
                let last = builder.offset(value, layout.size as i64 - 8);
                builder.load(Type::I64, last, Access::aligned(1))
            }
            (_, Type::I64) => value,
            (_, Type::I128) => {
                let middle = builder.binary_int(Op::LShr, value, 32);
                builder.truncate(Type::I64, middle)
            }
            (_, Type::F64) => builder.bitcast(Type::I64, value),
            (_, ty) if ty.is_vector() => builder.extract_lane(Type::I64, value, ty.lanes() - 1),
            _ => builder.zero_extend(Type::I64, value),
        };
        let turned = builder.binary_int(Op::RotateLeft, hash, 7);
        builder.iadd(turned, word)
    })
}

fn arguments(builder: &mut Builder<'_>, callee: &Signature, steps: Node, seed: Node) -> Vec<Node> {
    [vec![steps], values_from(builder, &callee.params[1..], seed)].concat()
}

/// Mixes its parameters, calls the helper while they are alive, and makes a tail call to `next` while steps are left.
fn link(own: &Signature, helper: Option<&(Symbol, Signature)>, next: &(Symbol, Signature), leave: Symbol) -> Function {
    let mut function = Function::new(own.clone());
    let mut builder = Builder::new(&mut function);
    let params: Vec<Node> = (0..own.params.len()).map(|index| builder.param(index)).collect();
    let mut hash = builder.int(Type::I64, 99);
    if let Some((symbol, signature)) = helper {
        let none = builder.int(Type::I64, 0);
        let values = arguments(&mut builder, signature, none, params[0]);
        let results = builder.call_symbol(*symbol, signature, &values);
        hash = mix(&mut builder, hash, &signature.results, &results);
    }
    hash = mix(&mut builder, hash, &own.params, &params);
    if own.convention == Convention::Tail {
        let (onward, last, goes_on) = (builder.block(), builder.block(), builder.binary_int(Op::Ne, params[0], 0));
        builder.branch(goes_on, onward, last);
        builder.switch_to(onward);
        let (callee, steps) = (builder.symbol_address(next.0), builder.binary_int(Op::Sub, params[0], 1));
        let values = arguments(&mut builder, &next.1, steps, hash);
        builder.tail_call(callee, &next.1, &values);
        builder.switch_to(last);
        builder.call_symbol(leave, &Signature::default(), &[]);
    }
    let results = values_from(&mut builder, &own.results, hash);
    builder.ret(&results);
    function
}

/// `run` gives a hash of the chain's results. `guarded` gives its own argument if the chain throws.
fn entry((first, signature): &(Symbol, Signature), catches: bool) -> Function {
    let mut function = Function::new(Signature::new([Type::I64], [Type::I64]));
    let mut builder = Builder::new(&mut function);
    let (steps, callee) = (builder.param(0), builder.symbol_address(*first));
    let values = arguments(&mut builder, signature, steps, steps);
    let (results, landing) = builder.try_call(callee, signature, Attributes::NONE, &values, Catch::All);
    let hash = mix(&mut builder, steps, &signature.results, &results);
    builder.ret(&[hash]);
    builder.switch_to(landing.block);
    if catches {
        builder.ret(&[steps])
    } else {
        builder.unreachable()
    }
    function
}

fn module(seed: u64) -> Module {
    let (mut random, mut module) = (Random::new(seed), Module::new("calls"));
    let leave = module.declare_function("leave", Linkage::External);
    let types = |random: &mut Random| (0..random.pick(&[1, 2, 3, 12])).map(|_| random.pick(&TYPES)).collect::<Vec<_>>();
    let others = [Convention::C, Convention::PreserveMost, Convention::PreserveAll, Convention::PreserveNone];
    let shared_results = types(&mut random);
    let mut declare = |convention, results: Option<&[Type]>| {
        let symbol = module.declare_function(format!("f{}", module.symbols.len()), Linkage::Internal);
        module.symbols[symbol].attributes = Attributes::OPAQUE | Attributes::NO_INLINE;
        let own = types(&mut random);
        (symbol, signature(&mut random, convention, results.unwrap_or(&own)))
    };
    let helpers = others.map(|convention| declare(convention, None));
    let chain = [(); 5].map(|()| declare(Convention::Tail, Some(&shared_results)));
    for (index, (symbol, signature)) in helpers.iter().enumerate() {
        let inner = helpers.get(index + 1 + seed as usize % 2);
        module.define_function(*symbol, link(signature, inner, &chain[0], leave));
    }
    for (index, (symbol, signature)) in chain.iter().enumerate() {
        let helper = helpers.get(index).filter(|_| index as u64 % 2 == seed % 2);
        module.define_function(*symbol, link(signature, helper, &chain[(index + 1) % chain.len()], leave));
    }
    for (name, catches) in [("run", false), ("guarded", true)] {
        let symbol = module.declare_function(name, Linkage::External);
        module.define_function(symbol, entry(&chain[0], catches));
    }
    module
}

#[test]
fn any_arguments_and_results_pass_under_every_convention() {
    for seed in firth_ir::random::seeds(0..4) {
        let module = module(seed);
        let result = Interpreter::new(&module, 1_000_000).unwrap().call(module.find("run").unwrap(), &[Some(25)]);
        let expected = format!("{:x} 01234567", result.unwrap()[0].unwrap());
        let levels = [Level::O2, if seed % 2 == 0 { Level::O0 } else { Level::O1 }];
        super::check(&module, RUNTIME, &levels, |options| options.debug_info = seed % 3 == 0, &expected);
    }
}
