//! `-Walloca-larger-than=` and `-Wvla-larger-than=`.
//!
//! Whether a size is bounded depends on the tests that guard it, which the optimizer understands. So the warning is a
//! complaint behind a comparison with the limit, and it stays silent if the comparison is decided.

use firth::ir::{Node, Op};

use super::function::FunctionLowering;
use crate::diagnostic::{Severity, Warning};
use crate::source::Location;

/// The branch to a complaint does nothing when the program runs.
const NEVER: f32 = 1e-6;

impl FunctionLowering<'_, '_> {
    /// Warns if the stack may grow by more than the limit of `warning`.
    pub(super) fn check_stack_growth(&mut self, warning: Warning, size: Node, location: Location) {
        let context = self.module.context;
        let Some(severity) = context.severity_of(warning, location) else { return };
        let Some(limit) = context.options.warnings.limit(warning) else { return };
        let what = if warning == Warning::VlaLargerThan { "a variable-length array" } else { "'alloca'" };
        let flag = if severity == Severity::Error { "-Werror=" } else { "-W" };
        let text = format!("{what} may take more than {limit} bytes [{flag}{}]", warning.name());
        if self.options.optimize {
            let (size, limit) = self.count_and_limit(size, limit);
            let limit = self.size(limit);
            let exceeds = self.builder.binary(Op::ULt, limit, size);
            self.when(exceeds, NEVER, |this| this.complain(text, severity));
        } else if self.builder.function.constant(size).is_some_and(|size| size > limit.into()) {
            self.complain(text, severity);
        }
    }

    /// Restates a limit on `4 * n + 8` as one on `n`, which is what a program tests.
    fn count_and_limit(&self, mut size: Node, mut limit: u64) -> (Node, u64) {
        let function = &*self.builder.function;
        while let &[inner, amount] = function.operands(size) {
            limit = match (function.op(size), function.constant(amount).map(|amount| amount as u64)) {
                (Op::Add, Some(amount)) if amount <= limit => limit - amount,
                (Op::Mul, Some(factor @ 1..)) => limit / factor,
                (Op::Shl, Some(bits @ ..64)) => limit >> bits,
                _ => break,
            };
            size = inner;
        }
        (size, limit)
    }
}
