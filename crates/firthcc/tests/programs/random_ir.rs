//! Native code against the interpreter, on random modules. `FIRTH_SEEDS=100..5000` tries other seeds.

use firth::ir::Module;
use firth::ir::interpret::Interpreter;
use firth_ir::random;

use crate::harness::Project;

const MAIN: &str = r#"
int printf(const char *, ...);
unsigned long entry(long);
void observe(unsigned long value) { printf("%lx\n", value); }
int main(void) { observe(entry(5)); }
"#;

/// `make` gives the module for a seed, and the flags to compile it with.
fn check(name: &str, make: impl Fn(u64) -> (Module, &'static str)) {
    let (project, mut failures) = (Project::new(), String::new());
    project.write("main.c", MAIN);
    project.run("gcc -c main.c");
    for seed in random::seeds(0..40) {
        let (module, level) = make(seed);
        let mut interpreter = Interpreter::new(&module, 2_000_000).unwrap();
        let result = interpreter.call(module.find("entry").unwrap(), &[Some(5)]).unwrap();
        let observed = interpreter.events.iter().filter(|event| event.0 == "observe").map(|event| &event.1);
        let expected: String = observed.chain([&result]).map(|values| format!("{:x}\n", values[0].unwrap())).collect();

        let path = format!("{}/{name}{seed}.fir", env!("CARGO_TARGET_TMPDIR"));
        project.write("random.fir", &module.to_string());
        let output = project.output(&format!(
            "firth compile {level} --verify random.fir -o random.o && gcc main.o random.o && ./a.out"
        ));
        if output.stdout != expected.as_bytes() {
            std::fs::copy(project.path("random.fir"), &path).unwrap();
            failures += &format!("{path} {level}: {} {}\n", output.status, String::from_utf8_lossy(&output.stderr));
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn native_code_does_what_the_interpreter_does() {
    check("native", |seed| {
        let level = ["-O2", "-O0", "-O2", "-O1", "-O3"][seed as usize % 5];
        let module = random::module(seed, level != "-O0");
        (module, level)
    });
}

#[test]
fn small_code_does_what_the_interpreter_does() {
    check("small", |seed| (random::module(seed, true), "-Os"));
}

#[test]
fn native_kernels_do_what_the_interpreter_does() {
    let has_wide_vectors = std::arch::is_x86_feature_detected!("avx2");
    check("native-kernel", |seed| {
        let shape = if seed % 4 == 3 { random::Shape::Straight } else { random::Shape::Loop };
        let mut module = random::kernels(seed, shape);
        if has_wide_vectors && seed % 3 != 0 {
            module.bodies.values_mut().iter_mut().flatten().for_each(|body| body.target = Some("avx2".into()));
        }
        (module, "-O2")
    });
}
