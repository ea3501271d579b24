//! An expression over three inputs: its value by the evaluator, and by compiled code.

use firth_codegen::Target;
use firth_codegen::compiled::Form;
use firth_codegen::jit::{Loaded, Relocatable, process_symbol};
use firth_codegen::object::Unit;
use firth_codegen::targets::InstructionSet;
use firth_ir::eval::{Halves, Outcome, evaluate, evaluate_halves, lanes_of_halves};
use firth_ir::random::Random;
use firth_ir::{
    Access, Builder, Flags, Function, Linkage, Module, Node, NodeData, Op, Signature, Switches, SymbolData, SymbolKind,
    Type,
};

use crate::values;

/// How many sets of inputs each expression gets.
const TRIALS: usize = 16;

#[derive(Clone, Debug)]
pub enum Step {
    /// An input that the code may read straight from memory.
    Loaded(usize),
    /// An input in a register, whose other bits are arbitrary.
    Held(usize),
    Constant(Halves),
    /// An operation on earlier steps, with its payload.
    Apply(Op, Vec<usize>, u64),
    /// A count of zeros that is promised an operand other than zero.
    OnNonZero(Op, usize),
    Undefined,
}

/// Steps with their types. The last one is the result.
pub type Expression = Vec<(Type, Step)>;

fn build(expression: &Expression) -> Function {
    let mut function = Function::new(Signature::new([Type::POINTER; 2], []));
    function.folds = false;
    function.settings.switches |= Switches::FUSE_FLOATS;
    let mut builder = Builder::new(&mut function);
    let (inputs, output) = (builder.param(0), builder.param(1));
    let mut nodes: Vec<Node> = Vec::new();
    for &(ty, ref step) in expression {
        nodes.push(match *step {
            Step::Loaded(input) | Step::Held(input) => {
                let address = builder.offset(inputs, 32 * input as i64);
                let access = Access::aligned(16).volatile(matches!(step, Step::Held(_)));
                if ty.is_int() && ty.bits() < 64 && (access.volatile || ty == Type::Bool) {
                    let wide = builder.load(Type::I64, address, access);
                    builder.convert(Op::Truncate, ty, wide)
                } else {
                    builder.load(ty, address, access)
                }
            }
            Step::Constant(bits) if ty.is_vector() => builder.vector_constant(ty, lanes_of_halves(ty, bits)),
            Step::Constant(bits) => builder.bits(ty, bits[0]),
            Step::OnNonZero(op, operand) => builder.unary_with(op, Flags::NON_ZERO, nodes[operand]),
            Step::Undefined => builder.undef(ty),
            Step::Apply(op, ref operands, payload) => {
                builder.operation(op, ty, &operands.iter().map(|&step| nodes[step]).collect::<Vec<_>>(), payload)
            }
        });
    }
    let mut result = nodes[nodes.len() - 1];
    if builder.ty(result).is_int() && builder.ty(result).bits() < 64 {
        result = builder.convert(Op::ZeroExtend, Type::I64, result);
    }
    builder.store(output, result, Access::aligned(16));
    builder.ret(&[]);
    function.commit();
    function
}

/// The value of the expression, unless a step gives poison or traps.
fn expected(expression: &Expression, inputs: &[Halves; 3]) -> Option<Halves> {
    let mut values: Vec<(Type, Halves)> = Vec::new();
    for &(ty, ref step) in expression {
        let bits = match *step {
            Step::Loaded(input) | Step::Held(input) => inputs[input],
            Step::Constant(bits) => bits,
            Step::OnNonZero(op, operand) => {
                let Outcome::Value(count) = evaluate(op, Flags::NON_ZERO, ty, &[(ty, values[operand].1[0])], 0) else {
                    return None;
                };
                [count, 0]
            }
            Step::Undefined => [0; 2],
            Step::Apply(op, ref operands, payload) => {
                let operands: Vec<_> = operands.iter().map(|&step| values[step]).collect();
                match evaluate_halves(&NodeData::new(op, ty, &[]).with_payload(payload), &operands) {
                    Outcome::Value(bits) | Outcome::AtRunTime(bits) => bits,
                    _ => return None,
                }
            }
        };
        values.push((ty, [bits[0] & ty.mask(), if ty.is_wide() { bits[1] } else { 0 }]));
    }
    values.pop().map(|(_, bits)| bits)
}

/// Whether two values are the same, where any NaN is as good as another.
fn agree(ty: Type, a: Halves, b: Halves) -> bool {
    let lane = ty.lane();
    let is_nan = |bits| {
        matches!(
            evaluate(Op::FUnordered, Flags::NONE, Type::Bool, &[(lane, bits); 2], 0),
            Outcome::Value(1) | Outcome::AtRunTime(1)
        )
    };
    a == b
        || lane.is_float()
            && lanes_of_halves(ty, a).zip(lanes_of_halves(ty, b)).all(|(a, b)| a == b || is_nan(a) && is_nan(b))
}

/// Finds a function of the C library, its mathematics or the runtime library.
#[allow(unsafe_code)]
fn runtime_symbol(name: &str) -> Option<usize> {
    process_symbol(name).or_else(|| {
        let name = std::ffi::CString::new(name).ok()?;
        // SAFETY: the strings end in a zero, and these libraries may be loaded at any time.
        let find = |library: &std::ffi::CStr| unsafe {
            libc::dlsym(libc::dlopen(library.as_ptr(), libc::RTLD_NOW), name.as_ptr())
        };
        [c"libm.so.6", c"libgcc_s.so.1"]
            .map(find)
            .into_iter()
            .find(|address| !address.is_null())
            .map(|address| address as usize)
    })
}

/// An expression by its number, its inputs, and its value.
type Trial = (usize, [Halves; 3], Halves);

#[allow(unsafe_code)]
fn run_here(unit: Unit, trials: &[Trial]) -> Vec<Halves> {
    let code = Relocatable::new(unit, &[]).unwrap();
    let loaded = Loaded::new(&code, &|import| runtime_symbol(&import.name), Default::default()).unwrap();
    let run = |(index, inputs, _): &Trial| {
        let (address, mut actual) = (loaded.address(&format!("f{index}")).unwrap(), [0; 2]);
        // SAFETY: the function was built with this signature, and `loaded` outlives the calls.
        let function: extern "C" fn(&[Halves; 3], &mut Halves) = unsafe { std::mem::transmute(address) };
        function(inputs, &mut actual);
        actual
    };
    trials.iter().map(run).collect()
}

/// Links the functions to a program that reads trials and writes results, and runs that under QEMU.
fn run_emulated(unit: Unit, trials: &[Trial], count: usize, target: Target) -> Vec<Halves> {
    let names: Vec<String> = (0..count).map(|index| format!("f{index}")).collect();
    let driver = format!(
        "#include <stdio.h>
        typedef void f(void *, void *);
        f {0}, *all[] = {{{0}}};
        int main(void) {{
            for (__int128 trial[7]; fread(trial, sizeof trial, 1, stdin);) {{
                __int128 result[2] = {{0}};
                all[trial[0]](trial + 1, result);
                fwrite(result, sizeof result, 1, stdout);
            }}
        }}",
        names.join(",")
    );
    let words = trials.iter().flat_map(|(index, inputs, _)| [*index as u128].into_iter().chain(inputs.concat()));
    let files = [
        ("driver.c", driver.into_bytes()),
        ("code.o", unit.into_object().unwrap()),
        ("trials", words.flat_map(u128::to_le_bytes).collect()),
    ];
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let script =
        format!("{} -static driver.c code.o -lm && qemu-{} a.out <trials", target.tool("gcc"), target.processor());
    let output = std::process::Command::new("sh").args(["-c", &script]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let halves: Vec<u128> = output.stdout.as_chunks().0.iter().map(|&bytes| u128::from_le_bytes(bytes)).collect();
    halves.as_chunks().0.to_vec()
}

pub fn check(mut expressions: Vec<Expression>, (target, level): (Target, InstructionSet), random: &mut Random) {
    let has_type = |&(ty, _): &(Type, Step)| ty != Type::F80 || target.description().long_double == ty;
    expressions.retain(|expression| expression.iter().all(has_type));
    let options = firth_codegen::Options { target, verify: true, instruction_set: level, ..Default::default() };
    let mut module = Module::new("expressions");
    let (mut functions, mut trials) = (Vec::new(), Vec::new());
    for (index, expression) in expressions.iter().enumerate() {
        let symbol = module.declare(SymbolData::new(format!("f{index}"), SymbolKind::Function, Linkage::External));
        module.symbols[symbol].defined = true;
        let compile = || {
            firth_codegen::backend_of(target)
                .compile(&module.symbols, &mut build(expression), &Default::default(), &options, Form::Bytes)
                .unwrap()
        };
        let compiled = std::panic::catch_unwind(std::panic::AssertUnwindSafe(compile));
        functions.push((
            symbol,
            compiled.unwrap_or_else(|_| panic!("{target:?} {level:?}: cannot compile {expression:x?}")),
        ));
        let all_inputs = (0..TRIALS).map(|_| values::inputs(random, expression));
        trials.extend(all_inputs.filter_map(|inputs| Some((index, inputs, expected(expression, &inputs)?))));
    }
    assert!(trials.len() > expressions.len() * TRIALS / 2, "too few inputs have a defined result");
    let unit = Unit::new(&module, functions, &options).unwrap();
    let results =
        if target.is_host() { run_here(unit, &trials) } else { run_emulated(unit, &trials, expressions.len(), target) };
    assert_eq!(results.len(), trials.len());
    let is_wrong =
        |&(trial, actual): &(&Trial, Halves)| !agree(expressions[trial.0].last().unwrap().0, trial.2, actual);
    let mut failures: Vec<_> = trials.iter().zip(results).filter(is_wrong).collect();
    failures.dedup_by_key(|(trial, _)| trial.0);
    let describe = |((index, inputs, expected), actual): &(&Trial, Halves)| {
        format!("{:x?} of {inputs:x?} is {expected:x?}, not {actual:x?}\n", expressions[*index])
    };
    let first: String = failures.iter().take(12).map(describe).collect();
    assert!(failures.is_empty(), "{target:?} {level:?}: {} failures:\n{first}", failures.len());
}
