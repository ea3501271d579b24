//! Asking the processor whether a function's second version may run.

use firth_ir::{AsmOperand, Builder, InlineAsm, Node, Op, Type, Upgrade};

pub(super) const AVX2: Upgrade = Upgrade { name: "avx2", probe };

/// The leaves of `cpuid` that hold the features.
const FEATURES: i64 = 1;
const EXTENDED_FEATURES: i64 = 7;
/// In `%ecx` of the first: SSE3, SSSE3, SSE4.1, SSE4.2, POPCNT, XSAVE, the system's use of it, and AVX.
const BELOW_AVX2: i64 = 1 | 1 << 9 | 1 << 19 | 1 << 20 | 1 << 23 | 1 << 26 | 1 << 27 | 1 << 28;
/// In `%ebx` of the second.
const HAS_AVX2: i64 = 1 << 5;
/// In the register that says what the system saves for each thread: both halves of the vector registers.
const SAVES_VECTORS: i64 = 1 << 1 | 1 << 2;

/// Runs an instruction with `%eax` as given and `%ecx` zero, and gives the registers that `outputs` name.
fn ask<const N: usize>(builder: &mut Builder<'_>, instruction: &str, eax: i64, outputs: [&str; N]) -> [Node; N] {
    let mut asm = InlineAsm::default();
    (asm.template, asm.volatile) = (instruction.to_owned(), true);
    asm.operands =
        outputs.into_iter().chain(["a", "c"]).map(|place| AsmOperand::new(place, Type::I32, false)).collect();
    let inputs = [eax, 0].map(|value| builder.int(Type::I32, value));
    let results = builder.asm(asm, &inputs);
    std::array::from_fn(|index| results[index])
}

fn has_all(builder: &mut Builder<'_>, register: Node, bits: i64) -> Node {
    let found = builder.binary_int(Op::And, register, bits);
    builder.binary_int(Op::Eq, found, bits)
}

fn probe(builder: &mut Builder<'_>) -> Node {
    let [last_leaf, features, extended] =
        [0, FEATURES, EXTENDED_FEATURES].map(|leaf| ask(builder, "cpuid", leaf, ["=a", "=b", "=c", "=d"]));
    let least = builder.int(Type::I32, EXTENDED_FEATURES);
    let has_leaf = builder.binary(Op::ULe, least, last_leaf[0]);
    let tests = [has_all(builder, features[2], BELOW_AVX2), has_all(builder, extended[1], HAS_AVX2)];
    let is_there = tests.into_iter().fold(has_leaf, |all, test| builder.binary(Op::And, all, test));

    // `xgetbv` traps unless the system uses XSAVE.
    let (answer, [ask_system, done]) = (builder.variable(Type::Bool), [(); 2].map(|()| builder.block()));
    builder.write(answer, is_there);
    builder.branch(is_there, ask_system, done);
    builder.switch_to(ask_system);
    let [saved, _] = ask(builder, "xgetbv", 0, ["=a", "=d"]);
    let is_saved = has_all(builder, saved, SAVES_VECTORS);
    builder.write(answer, is_saved);
    builder.jump(done);
    builder.switch_to(done);
    builder.read(answer)
}
