//! How the parser and the checks report errors and warnings.

use std::fmt::Display;

use super::Parser;
use crate::diagnostic::{Site, Warning, WarningGroup};
use crate::options::Standard;
use crate::source::Location;
use crate::tree::{ExprId, NESTING_LIMIT, Unit};
use crate::types::Type;

/// Stands for an error that the user has been told about.
#[derive(Debug)]
pub(crate) struct Reported;

pub(crate) type Parsed<T> = Result<T, Reported>;

/// What a message is about: a token, an expression, or an operator with its operands. Expressions are underlined.
pub(crate) trait Subject {
    fn site(self, unit: &Unit) -> Site;
}

impl Subject for Location {
    fn site(self, _: &Unit) -> Site {
        self.into()
    }
}

impl Subject for ExprId {
    fn site(self, unit: &Unit) -> Site {
        (unit.expressions[self].location, self).site(unit)
    }
}

impl Subject for (Location, ExprId) {
    fn site(self, unit: &Unit) -> Site {
        Site { caret: self.0, spans: [Some(unit.expressions[self.1].span), None] }
    }
}

impl Subject for (Location, ExprId, ExprId) {
    fn site(self, unit: &Unit) -> Site {
        Site { caret: self.0, spans: [self.1, self.2].map(|operand| Some(unit.expressions[operand].span)) }
    }
}

/// Reports an error and returns from the calling function.
macro_rules! fail {
    ($parser:expr, $subject:expr, $($message:tt)*) => {{
        let message = format!($($message)*);
        return Err($parser.error($subject, message));
    }};
}

/// Reports a warning. The message is built only if it will be shown.
macro_rules! warning {
    ($parser:expr, $warning:ident, $subject:expr, $($message:tt)*) => {
        if $parser.may_warn($crate::diagnostic::Warning::$warning) {
            let site = $crate::parse::Subject::site($subject, &$parser.unit);
            if $parser.would_warn($crate::diagnostic::Warning::$warning, site.caret) {
                let message = format!($($message)*);
                $parser.context().warn($crate::diagnostic::Warning::$warning, site, message);
            }
        }
    };
}

pub(crate) use {fail, warning};

impl Parser<'_, '_> {
    /// A type in quotes, for a message.
    pub fn describe(&self, ty: Type) -> String {
        self.types().describe(ty, &self.preprocessor.context.names)
    }

    #[cold]
    pub fn error(&mut self, subject: impl Subject, message: impl Display) -> Reported {
        let site = subject.site(&self.unit);
        self.context().error(site, message);
        self.recovery.has_failed = true;
        Reported
    }

    /// Reports that a stated limit on depth is passed, which ends the compilation.
    #[cold]
    pub fn too_deep(&mut self, location: Location, what: &str) -> Reported {
        self.context().fatal(location, format_args!("{what} nested more than {NESTING_LIMIT} levels deep"));
        self.recovery.has_failed = true;
        Reported
    }

    /// Whether a warning is on anywhere so far: a cheap test before a costly check.
    #[inline]
    pub fn may_warn(&self, warning: Warning) -> bool {
        self.preprocessor.context.may_warn(warning)
    }

    pub fn would_warn(&self, warning: Warning, location: Location) -> bool {
        let is_excused = (self.unevaluated || self.never_runs) && warning.concerns_values()
            || self.in_extension && warning.group() == WarningGroup::Pedantic;
        !is_excused && self.preprocessor.context.would_warn(warning, location)
    }

    /// Whether the expression just read, or a token next to it, comes from the body of a macro.
    pub fn is_within_macro(&self, expr: ExprId) -> bool {
        let node = &self.unit.expressions[expr];
        [node.location, node.span.first, self.previous, self.token.location].iter().any(|place| place.is_in_macro())
    }

    /// Notes, for `-pedantic`, the use of something that no edition of ISO C has.
    #[inline]
    pub fn extension(&mut self, subject: impl Subject, what: &str) {
        warning!(self, Pedantic, subject, "ISO C does not have {what}");
    }

    /// Notes, for `-pedantic`, the use of something that ISO C has had since `edition`.
    #[inline]
    pub fn feature(&mut self, subject: impl Subject, edition: Standard, what: &str) {
        if self.options().standard < edition {
            warning!(self, Pedantic, subject, "ISO C does not have {what} before {edition:?}");
        }
    }
}
