//! What gdb, perf and backtraces show of code in memory. Each test runs itself again, as a process of its own.

use std::backtrace::Backtrace;
use std::process::Command;
use std::{env, fs};

use firth::ir::debug::{Declaration, DeclarationKind, Encoding, Storage, TypeData};
use firth::ir::{Builder, Function, Linkage, Module, Position, Signature, Type};
use firth::{Jit, Level, Options};

const IS_CHILD: &str = "FIRTH_TEST_IS_CHILD";

/// `jitted` triples its parameter `amount` on line 5, and passes that to the host on line 6.
fn module() -> Module {
    let (mut module, signature) = (Module::new("demo.src"), Signature::new([Type::I64], [Type::I64]));
    let file = module.files.push("demo.src".to_owned());
    let [symbol, host] = ["jitted", "host"].map(|name| module.declare_function(name, Linkage::External));
    let word =
        module.debug.types.push(TypeData::Scalar { name: "word".to_owned(), encoding: Encoding::Signed, size: 8 });
    let ty = module.debug.types.push(TypeData::Function {
        result: word,
        params: vec![word],
        is_variadic: false,
        is_prototyped: true,
    });
    let at = |line| Position::new(file, line, 1);
    let own = module.debug.declarations.push(Declaration::new(DeclarationKind::Function(symbol), "jitted", ty, at(4)));
    let amount =
        module.debug.declarations.push(Declaration::new(DeclarationKind::Parameter, "amount", word, at(4)).within(own));
    let mut function = Function::new(signature.clone());
    function.extent = (at(4), at(7));
    let mut builder = Builder::new(&mut function);
    builder.set_position(at(4));
    let (variable, value) = (builder.variable(Type::I64), builder.param(0));
    builder.write(variable, value);
    builder.bind(amount, Storage::Variable(variable));
    builder.set_position(at(5));
    let tripled = builder.binary_int(firth::ir::Op::Mul, value, 3);
    builder.set_position(at(6));
    let result = builder.call_symbol(host, &signature, &[tripled])[0];
    let sum = builder.iadd(result, value);
    builder.ret(&[sum]);
    module.define_function(symbol, function);
    module
}

fn run_jitted(adjust: impl Fn(&mut Jit) -> &mut Jit, debug_info: bool) -> usize {
    extern "C" fn host(value: i64) -> i64 {
        println!("{}", Backtrace::force_capture());
        value
    }
    let mut options = Options::default();
    (options.level, options.debug_info) = (Level::O1, debug_info);
    let code = adjust(Jit::new(options).define("host", host as *const u8)).compile(module()).unwrap();
    // SAFETY: this is the function's signature.
    assert_eq!(unsafe { code.function::<extern "C" fn(i64) -> i64>("jitted") }.unwrap()(14), 56);
    code.address("jitted").unwrap() as usize
}

/// The output of this test program for one test, under `launcher`.
fn child_output(launcher: &[&str], test: &str) -> String {
    let program = env::current_exe().unwrap();
    let words = launcher.iter().copied().chain([program.to_str().unwrap(), "--nocapture", test]);
    let output = Command::new("env").arg(format!("{IS_CHILD}=1")).args(words).output().unwrap();
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

#[test]
fn gdb_shows_names_lines_and_variables() {
    if env::var_os(IS_CHILD).is_some() {
        run_jitted(|jit| jit, true);
        return;
    }
    let commands =
        ["set breakpoint pending on", "set auto-load off", "break demo.src:6", "run", "backtrace 3", "continue"];
    let options = commands.iter().flat_map(|&command| ["-ex", command]);
    let launcher: Vec<&str> = ["gdb", "-nx", "-batch"].into_iter().chain(options).chain(["--args"]).collect();
    let output = child_output(&launcher, "gdb_shows_names");
    assert!(output.contains("#0  jitted (amount=14) at ./demo.src:6") && output.contains("run_jitted"), "{output}");
    assert!(output.contains("demo.src:6:1") && output.contains("1 passed"), "{output}");
}

#[test]
fn backtraces_show_names_without_debug_information() {
    if env::var_os(IS_CHILD).is_some() {
        run_jitted(|jit| jit.show_to_debuggers(true), false);
        return;
    }
    let output = child_output(&[], "backtraces_show_names");
    assert!(output.contains(": jitted\n") && output.contains("run_jitted"), "{output}");
}

#[test]
fn our_backtrace_names_a_module_that_is_loaded_after_the_first() {
    extern "C" fn host(_: i64) -> i64 {
        let text = firth::runtime::backtrace();
        i64::from(text.contains(" - jitted\n") && text.contains("loaded_after_the_first"))
    }
    assert!(!Backtrace::force_capture().to_string().is_empty());
    let code = Jit::default().define("host", host as *const u8).compile(module()).unwrap();
    // SAFETY: this is the function's signature.
    assert_eq!(unsafe { code.function::<extern "C" fn(i64) -> i64>("jitted") }.unwrap()(10), 11);
}

#[test]
fn perf_is_given_a_map() {
    let (address, path) =
        (run_jitted(|jit| jit.show_to_perf(true), false), format!("/tmp/perf-{}.map", std::process::id()));
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    assert!(map.lines().any(|line| line.starts_with(&format!("{address:x} ")) && line.ends_with(" jitted")), "{map}");
}
