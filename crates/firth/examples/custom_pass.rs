//! Puts a pass of one's own in the pipeline. This one makes `x / 0` give zero, as some languages define it.
//!
//!     cargo run --example custom_pass

use firth::ir::{Builder, Function, Op, text};
use firth::{Context, Emit, Options, Pass};

const TOTAL_DIVISION: Pass = Pass::new("total-division", "makes a division by zero give zero", guard_divisions);

fn guard_divisions(function: &mut Function, _: &Context<'_>) -> bool {
    let mut changed = false;
    // A division by a constant other than zero cannot trap, so it floats and is not offered here.
    Builder::expand(function, |builder, node| {
        let &[dividend, divisor] = builder.function.operands(node) else { return false };
        if builder.function.op(node) != Op::UDiv {
            return false;
        }
        let [zero, one] = [0, 1].map(|value| builder.int(builder.ty(node), value));
        let is_zero = builder.binary(Op::Eq, divisor, zero);
        let safe_divisor = builder.select(is_zero, one, divisor);
        let quotient = builder.binary(Op::UDiv, dividend, safe_divisor);
        let result = builder.select(is_zero, zero, quotient);
        builder.function.replace(node, result);
        changed = true;
        true
    });
    changed
}

const SOURCE: &str = "
fn @mean(%sum: i32, %count: i32) -> i32 {
entry:
    %mean = udiv i32 %sum, %count
    return %mean
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = Options::default();
    options.extra_passes.push(TOTAL_DIVISION);
    let output = firth::compile(text::parse(SOURCE)?, Emit::Ir, &options)?;
    print!("{}", String::from_utf8(output.bytes)?);
    Ok(())
}
