//! What the functions of the C library do, for the symbols that are marked as standing for them.
//!
//! Those that call back, allocate or do input and output have no summary: they may run any code of the program.

use firth_ir::analysis::{CallSummary, Range};
use firth_ir::{AliasTag, Module, Type};

use crate::{Options, Pass};

pub(crate) const PASS: Pass =
    Pass::of_module("summarize-library", "notes what the C library's functions read, write and keep", run);

fn run(module: &mut Module, _: &Options) {
    for data in module.symbols.values_mut().iter_mut().filter(|data| data.standard && !data.defined) {
        data.summary = of_string_function(&data.name).or_else(|| of_math_function(&data.name)).map(Box::new);
    }
}

fn of_string_function(name: &str) -> Option<CallSummary> {
    // A letter for each parameter: `r` is read through, `w` is written through, `u` both, and `-` is a number. A capital
    // says that the result may point into the same object.
    let params = match name {
        "strlen" => "r",
        "strnlen" => "r-",
        "strcmp" | "strspn" | "strcspn" => "rr",
        "strncmp" | "memcmp" | "bcmp" => "rr-",
        "strchr" | "strrchr" | "index" | "rindex" => "R-",
        "memchr" => "R--",
        "strstr" | "strpbrk" => "Rr",
        "strcpy" | "stpcpy" => "Wr",
        "strncpy" | "stpncpy" => "Wr-",
        "strcat" => "Ur",
        "strncat" => "Ur-",
        "bzero" => "w-",
        "bcopy" => "rw-",
        _ => return None,
    };
    let mut summary = CallSummary::new(params.len())?;
    for (index, letter) in params.chars().enumerate() {
        if "rRuU".contains(letter) {
            summary.reads.add_param(index, AliasTag::ANY);
        }
        if "wWuU".contains(letter) {
            summary.writes.add_param(index, AliasTag::ANY);
        }
        if letter.is_uppercase() {
            summary.capture(index);
        }
    }
    if matches!(name, "strlen" | "strnlen" | "strspn" | "strcspn") {
        // No object fills half of the address space.
        summary.set_result(Type::I64, Range { low: 0, high: i128::from(i64::MAX) - 1 });
    }
    Some(summary)
}

/// The functions on `double` and `float` that touch no memory but `errno` and the places for their results.
fn of_math_function(name: &str) -> Option<CallSummary> {
    if matches!(name, "sincos" | "sincosf") {
        let mut summary = CallSummary::new(3)?;
        [1, 2].into_iter().for_each(|index| summary.writes.add_param(index, AliasTag::ANY));
        summary.sets_errno = true;
        return Some(summary);
    }
    let param_count = |name| match name {
        "acos" | "acosh" | "asin" | "asinh" | "atan" | "atanh" | "cbrt" | "cos" | "cosh" | "erf" | "erfc" | "exp"
        | "exp10" | "exp2" | "expm1" | "llrint" | "llround" | "log" | "log10" | "log1p" | "log2" | "lrint"
        | "lround" | "nearbyint" | "rint" | "sin" | "sinh" | "sqrt" | "tan" | "tanh" => Some(1),
        "atan2" | "fmod" | "hypot" | "ldexp" | "pow" | "remainder" | "scalbn" => Some(2),
        _ => None,
    };
    let mut summary = CallSummary::new(param_count(name).or_else(|| param_count(name.strip_suffix('f')?))?)?;
    summary.sets_errno = true;
    Some(summary)
}
