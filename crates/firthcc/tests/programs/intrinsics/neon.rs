//! The intrinsics of AArch64, under QEMU.

use super::generate::{Prototype, checker, prototypes};
use super::wrong_lines;
use crate::aarch64::{FIRTHCC, GCC, QEMU};
use crate::harness::Project;

const INCLUDES: &str = "#include <arm_neon.h>\n#include <arm_acle.h>\n";
const FLAGS: &str = "-w -march=armv8.6-a+crypto+sha3+sm4+fp16";

/// Parts of the names of those that Firth lacks.
const MISSING: &str = "__jcvt __rndr";

fn arguments(Prototype { name, parameters, .. }: &Prototype) -> (Vec<String>, String) {
    let argument = |(index, parameter): (usize, &String)| match &**parameter {
        "int" if name.contains("_lane") || name.starts_with("vext") => {
            let lanes = parameters[index - 1].split(['x', '_']).nth(1).unwrap().parse::<u32>().unwrap();
            let groups = [("bfdot", 2), ("dot", 4), ("cmla", 2)];
            (lanes / groups.iter().find(|group| name.contains(group.0)).map_or(1, |group| group.1) - 1).to_string()
        }
        "int" => "3".to_owned(),
        _ if parameter.contains('*') => "(void *)(memory + 16)".to_owned(),
        _ => format!("*({parameter} *)operands[{index}]"),
    };
    let kind = |parameter: &String| match parameter.get(..7) {
        Some("float16") => 'h',
        Some("float32") => 'f',
        Some("float64") => 'd',
        _ if name.contains("shl") || name.contains("tb") => 'b',
        _ => 'i',
    };
    (parameters.iter().enumerate().map(argument).collect(), parameters.iter().map(kind).collect())
}

#[test]
fn intrinsics_agree_with_gcc() {
    let project = Project::with_files(&[("all.c", INCLUDES)]);
    let mut list = prototypes(&project, GCC);
    list.retain(|it| !MISSING.split(' ').any(|part| it.name.contains(part)));
    assert!(list.len() > 4200);
    let tests = list.iter().map(|prototype| {
        let (arguments, kinds) = arguments(prototype);
        (prototype, String::new(), arguments, kinds)
    });
    project.write("check.c", &checker(INCLUDES, tests));
    let expected = project.run(&format!("{GCC} {FLAGS} -O1 -ffp-contract=off check.c && {QEMU} a.out"));
    project.run("ln -s /bin/false aarch64-linux-gnu-as");
    for flags in ["-B. -O2", "-O0 -save-temps"] {
        let found = project.run(&format!("{FIRTHCC} {FLAGS} {flags} check.c && {QEMU} a.out"));
        assert_eq!(wrong_lines(&expected, &found), [""; 0], "with {flags}");
    }
}

#[test]
fn an_intrinsic_needs_its_extension_and_its_constant() {
    for (call, message) in [
        ("vaeseq_u8(a, a)", "'aese' needs +aes"),
        ("(uint8x16_t)vabsq_f16((float16x8_t)a)", "'fabs' needs +fp16"),
        ("vshrq_n_u8(a, 9)", "the last operand of 'ushr' must be a constant within its range"),
        ("vextq_u8(a, a, n)", "must be a constant"),
    ] {
        let source = format!("{INCLUDES}uint8x16_t f(uint8x16_t a, int n) {{ return {call}; }}");
        let errors = Project::with_files(&[("a.c", &source)]).fail(&format!("{FIRTHCC} -O1 -c a.c"));
        assert!(errors.starts_with("a.c:3:") && errors.contains(message), "{errors}");
    }
}
