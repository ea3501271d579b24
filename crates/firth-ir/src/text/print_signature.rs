//! Printing signatures.

use std::fmt::{self, Display, Formatter};

use super::print_literal::separated;
use crate::{Convention, Extension, Layout, Param, Signature};

/// Writes a signature, leaving each parameter to `write_param`.
pub(super) fn write_signature(
    out: &mut Formatter<'_>,
    signature: &Signature,
    write_param: impl Fn(&mut Formatter<'_>, usize, &Param) -> fmt::Result,
) -> fmt::Result {
    let mut entries: Vec<_> = signature.params.iter().enumerate().map(Some).collect();
    if let Some(named) = signature.variadic_after {
        entries.insert(entries.len().min(named as usize), None);
    }
    if signature.convention != Convention::C {
        write!(out, " {}", signature.convention.name())?;
    }
    out.write_str("(")?;
    separated(out, entries, |out, entry| match entry {
        Some((index, param)) => write_param(out, index, param),
        None => out.write_str("..."),
    })?;
    out.write_str(if signature.results.is_empty() { ")" } else { ") -> " })?;
    separated(out, &signature.results, |out, result| result.fmt(out))
}

impl Display for Param {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Param::Scalar(ty, Extension::None) => ty.fmt(out),
            Param::Scalar(ty, Extension::Zero) => write!(out, "{ty} zext"),
            Param::Scalar(ty, Extension::Sign) => write!(out, "{ty} sext"),
            Param::Aggregate(layout) => write!(out, "aggregate{layout}"),
            Param::AggregateResult(layout) => write!(out, "aggregate_result{layout}"),
            Param::Exception(catch) => out.write_str(super::CATCHES[*catch as usize].1),
            Param::StackCopy { size, align } => write!(out, "stack_copy(size {size} align {align})"),
            Param::Reference => out.write_str("reference"),
            Param::ResultAddress => out.write_str("result_address"),
        }
    }
}

impl Display for Layout {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "(size {} align {}", self.size, self.align)?;
        self.fields.iter().try_for_each(|(offset, ty)| write!(out, ", {offset}: {ty}"))?;
        if self.member_align != self.align {
            write!(out, ", member_align {}", self.member_align)?;
        }
        self.nested.iter().try_for_each(|run| write!(out, ", nested {} to {}", run.start, run.end))?;
        out.write_str(if self.in_memory { ", in_memory)" } else { ")" })
    }
}
