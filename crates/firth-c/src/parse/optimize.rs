//! The options that the attribute `optimize` and `#pragma GCC optimize` name. As on the command line, one that changes
//! the program's meaning or promises safety is honoured or refused. The others only tune, and have no effect.

use firth::ir::Attributes as Code;

use super::Parser;
use crate::source::Location;
use crate::tree::{Attributes, Flags};

impl Parser<'_, '_> {
    /// Applies options, which commas separate, to the attributes of a function.
    pub(super) fn optimize_options(&mut self, options: &str, into: &mut Attributes, location: Location) {
        for option in options.split(',').map(str::trim) {
            match option.trim_start_matches("-f") {
                "wrapv" | "no-strict-overflow" => into.set(Flags::WRAPV),
                "no-strict-aliasing" => into.set(Flags::NO_STRICT_ALIASING),
                "no-stack-protector" => into.code |= Code::NO_CANARY,
                "stack-protector" | "stack-protector-strong" | "stack-protector-all" => into.code |= Code::CANARY,
                "no-omit-frame-pointer" => into.code |= Code::FRAME_POINTER,
                "no-optimize-sibling-calls" => into.code |= Code::NO_TAIL_CALLS,
                "no-jump-tables" => into.code |= Code::NO_JUMP_TABLES,
                "no-tree-loop-distribute-patterns" => into.code |= Code::KEEP_LOOPS,
                // These only restrict the compiler, so they may as well hold for the whole unit.
                "rounding-math" => self.context().options.rounding_math = true,
                "exceptions" => self.context().options.exceptions = true,
                "no-fast-math" | "no-finite-math-only" | "no-unsafe-math-optimizations" | "no-associative-math" => {
                    self.context().options.fast_math = false;
                }
                "trapv"
                | "no-delete-null-pointer-checks"
                | "stack-clash-protection"
                | "non-call-exceptions"
                | "signaling-nans"
                | "short-enums"
                | "pack-struct"
                | "single-precision-constant" => {
                    self.error(location, format_args!("the option '{option}' cannot be given for a part of a file"));
                }
                _ => {}
            }
        }
    }
}
