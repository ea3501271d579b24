//! How the parser and the checks report errors and warnings.

use std::fmt::Display;

use rustc_hash::FxHashSet;

use super::Checker;
use crate::diagnostic::{Site, Warning, WarningGroup};
use crate::name::Name;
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
    ($checker:expr, $subject:expr, $($message:tt)*) => {{
        let message = format!($($message)*);
        return Err($checker.error($subject, message));
    }};
}

/// Reports a warning. The message is built only if it will be shown.
macro_rules! warning {
    ($checker:expr, $warning:ident, $subject:expr, $($message:tt)*) => {
        if $checker.may_warn($crate::diagnostic::Warning::$warning) {
            let site = $crate::check::Subject::site($subject, &$checker.unit);
            if $checker.would_warn($crate::diagnostic::Warning::$warning, site.caret) {
                let message = format!($($message)*);
                $checker.context().warn($crate::diagnostic::Warning::$warning, site, message);
            }
        }
    };
}

pub(crate) use {fail, warning};

#[derive(Default)]
pub(crate) struct Recovery {
    /// Whether the tree lacks something. A warning that `-Werror` made an error does not count.
    pub has_failed: bool,
    excused: FxHashSet<Name>,
    /// How many searches "did you mean" has made.
    pub searches: u32,
}

impl Checker<'_, '_> {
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
        [node.location, node.span.first].iter().chain(&self.boundary).any(|place| place.is_in_macro())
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

    /// Whether the tree holds all that has been read, so that what is absent from it is absent from the program.
    pub fn is_whole(&self) -> bool {
        !self.recovery.has_failed
    }

    /// Excuses a name from now on, and says whether that is new.
    pub fn excuse(&mut self, name: Name) -> bool {
        self.recovery.excused.insert(name)
    }

    /// Fails in silence if an unknown type name went into `ty`.
    #[inline]
    pub fn require_known(&self, ty: Type) -> Parsed<()> {
        if self.recovery.has_failed && self.types().is_erroneous(ty) { Err(Reported) } else { Ok(()) }
    }
}
