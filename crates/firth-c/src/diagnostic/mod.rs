//! Errors, warnings and notes.
//!
//! Phases report through the methods that this module adds to [`Context`]. A message is anything that can be displayed,
//! so `format_args!` costs nothing when the warning is off. Diagnostics are collected, and rendered by the caller.

mod excerpt;
mod levels;
mod render;
mod sizes;
mod warning;

use std::fmt::Display;

use levels::{Level, Levels};
pub use warning::{Warning, WarningGroup, WarningOptions, byte_size};

use crate::context::Context;
use crate::source::{Location, Span};

/// Warnings after this many are dropped.
const MAX_DIAGNOSTICS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Severity {
    Note,
    Warning,
    Error,
    /// An error after which nothing more is read.
    Fatal,
}

/// What a diagnostic points at: a token, and the constructs to underline.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub caret: Location,
    pub spans: [Option<Span>; 2],
}

impl From<Location> for Site {
    fn from(caret: Location) -> Site {
        Site { caret, spans: [None; 2] }
    }
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    /// The option that controls it.
    pub warning: Option<Warning>,
    pub site: Site,
    pub message: String,
}

/// What has been reported so far.
pub struct Diagnostics {
    reported: Vec<Diagnostic>,
    levels: Levels,
    error_count: u32,
    stopped: bool,
    /// Whether the last error or warning was kept, and so whether its notes are.
    last_was_kept: bool,
    /// Whether the compiler is reading text of its own, which gets no warnings.
    pub(crate) is_muted: bool,
}

impl Diagnostics {
    pub(crate) fn new(options: &WarningOptions) -> Diagnostics {
        let levels = Levels::new(options);
        Diagnostics {
            reported: Vec::new(),
            levels,
            error_count: 0,
            stopped: false,
            last_was_kept: false,
            is_muted: false,
        }
    }

    pub fn reported(&self) -> &[Diagnostic] {
        &self.reported
    }

    /// Forgets the diagnostics so far, which have been shown.
    pub fn forget_reported(&mut self) {
        self.reported.clear();
    }

    pub fn error_count(&self) -> u32 {
        self.error_count
    }

    pub fn has_errors(&self) -> bool {
        self.error_count > 0
    }

    /// Whether a fatal error or the error limit has ended the compilation. From then on nothing is reported, and the
    /// preprocessor gives only the end of input.
    pub fn has_stopped(&self) -> bool {
        self.stopped
    }

    /// Obeys `#pragma GCC diagnostic action "flag"`. Returns false if there is no such action.
    pub(crate) fn apply_pragma(&mut self, from: Location, action: &str, flag: &str) -> bool {
        self.levels.apply_pragma(from, action, flag)
    }

    fn push(&mut self, severity: Severity, warning: Option<Warning>, site: Site, message: &dyn Display) {
        self.reported.push(Diagnostic { severity, warning, site, message: message.to_string() });
    }
}

impl Context {
    pub fn error(&mut self, site: impl Into<Site>, message: impl Display) {
        self.report(Severity::Error, None, site.into(), &message);
    }

    /// Reports an error that ends the compilation, such as a limit passed.
    pub fn fatal(&mut self, location: Location, message: impl Display) {
        self.report(Severity::Fatal, None, location.into(), &message);
    }

    /// Reports a warning, unless it is off at that place or the place is in a system header.
    pub fn warn(&mut self, warning: Warning, site: impl Into<Site>, message: impl Display) {
        let site = site.into();
        match self.level(warning, site.caret) {
            Level::Ignored => self.diagnostics.last_was_kept = false,
            Level::Warning => self.report(Severity::Warning, Some(warning), site, &message),
            Level::Error => self.report(Severity::Error, Some(warning), site, &message),
        }
    }

    /// Whether a warning at this place would be reported.
    pub fn would_warn(&self, warning: Warning, location: Location) -> bool {
        self.level(warning, location) != Level::Ignored
    }

    fn level(&self, warning: Warning, location: Location) -> Level {
        if !self.may_warn(warning) || self.diagnostics.is_muted || warning.is_silent_at(location, &self.sources) {
            return Level::Ignored;
        }
        self.diagnostics.levels.at(warning, location, &self.sources)
    }

    /// How a warning at this place would be reported, if at all, even in a system header.
    pub(crate) fn severity_of(&self, warning: Warning, location: Location) -> Option<Severity> {
        match self.diagnostics.levels.at(warning, location, &self.sources) {
            Level::Warning if self.may_warn(warning) => Some(Severity::Warning),
            Level::Error if self.may_warn(warning) => Some(Severity::Error),
            _ => None,
        }
    }

    /// Whether a warning is on anywhere so far: a cheap test before a costly check.
    #[inline]
    pub fn may_warn(&self, warning: Warning) -> bool {
        self.diagnostics.levels.is_ever_on(warning)
    }

    /// Adds a note to the error or warning just reported.
    pub fn note(&mut self, location: Location, message: impl Display) {
        if self.diagnostics.last_was_kept {
            self.diagnostics.push(Severity::Note, None, location.into(), &message);
        }
    }

    #[cold]
    pub(crate) fn report(&mut self, severity: Severity, warning: Option<Warning>, at: Site, message: &dyn Display) {
        let diagnostics = &mut self.diagnostics;
        let is_error = matches!(severity, Severity::Error | Severity::Fatal);
        diagnostics.last_was_kept = !diagnostics.stopped && (is_error || diagnostics.reported.len() < MAX_DIAGNOSTICS);
        if !diagnostics.last_was_kept {
            return;
        }
        let limit = self.options.warnings.error_limit;
        if is_error && limit != 0 && diagnostics.error_count == limit {
            let message = format_args!("stopping after {limit} errors; -fmax-errors=N sets the limit");
            diagnostics.push(Severity::Fatal, None, Location::NONE.into(), &message);
            (diagnostics.stopped, diagnostics.last_was_kept) = (true, false);
            return;
        }
        diagnostics.error_count += u32::from(is_error);
        diagnostics.stopped = severity == Severity::Fatal;
        diagnostics.push(severity, warning, at, message);
    }
}
