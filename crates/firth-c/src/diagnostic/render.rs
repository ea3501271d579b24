//! Writes diagnostics in the `file:line:column: error:` form that editors parse, with the source line and the chains of
//! includes and macros that led to it.

use std::fmt::{self, Write};
use std::ops::Range;

use super::{Diagnostic, Severity};
use crate::context::Context;
use crate::lex::{self, Dialect};
use crate::source::Location;

/// How many steps of a chain of includes or macros are shown.
const MAX_CHAIN: usize = 8;
/// How many bytes of a long line are shown on either side of the caret.
const MAX_REACH: usize = 120;

const BOLD: &str = "1";
const GREEN: &str = "1;32";

struct Renderer<'a> {
    context: &'a Context,
    program: &'a str,
    use_colour: bool,
    text: String,
    /// The `#include` that the last diagnostic was shown under.
    last_include: Option<Location>,
}

impl Context {
    /// The text of all diagnostics reported. One without a location is put down to `program`.
    pub fn render_diagnostics(&self, program: &str, use_colour: bool) -> String {
        let mut renderer = Renderer { context: self, program, use_colour, text: String::new(), last_include: None };
        for diagnostic in self.diagnostics.reported() {
            renderer.diagnostic(diagnostic).expect("a string takes any text");
        }
        renderer.text
    }
}

impl Renderer<'_> {
    fn diagnostic(&mut self, diagnostic: &Diagnostic) -> fmt::Result {
        let Diagnostic { severity, warning, location, range, message } = diagnostic;
        let option = match (warning.map(|warning| warning.name()), severity) {
            (None | Some(""), Severity::Warning) | (None, _) => String::new(),
            (Some(""), _) => " [-Werror]".to_owned(),
            (Some(name), Severity::Warning) => format!(" [-W{name}]"),
            (Some(name), _) => format!(" [-Werror={name}]"),
        };
        if *severity != Severity::Note {
            self.include_chain(*location)?;
        }
        self.entry(*severity, *location, *range, &format!("{message}{option}"))?;
        let sources = &self.context.sources;
        let chain = std::iter::successors(sources.expansion(*location), |(inner, _)| sources.expansion(inner.used_at));
        for (expansion, definition) in chain.collect::<Vec<_>>().into_iter().rev().take(MAX_CHAIN) {
            let message = format!("expanded from macro '{}'", self.context.names.text(expansion.name));
            self.entry(Severity::Note, definition, None, &message)?;
        }
        Ok(())
    }

    fn include_chain(&mut self, location: Location) -> fmt::Result {
        let sources = &self.context.sources;
        let include = sources.included_from(location);
        if std::mem::replace(&mut self.last_include, include) == include {
            return Ok(());
        }
        let chain: Vec<Location> = std::iter::successors(include, |&inner| sources.included_from(inner)).collect();
        for position in chain.into_iter().rev().take(MAX_CHAIN).filter_map(|at| sources.position(at)) {
            writeln!(
                self.text,
                "In file included from {}:{}:",
                printable(sources.file_name(position.file)),
                position.line
            )?;
        }
        Ok(())
    }

    fn entry(
        &mut self,
        severity: Severity,
        at: Location,
        range: Option<(Location, Location)>,
        message: &str,
    ) -> fmt::Result {
        let sources = &self.context.sources;
        let place = match sources.position(at) {
            Some(position) => format!("{}:{}:{}:", sources.file_name(position.file), position.line, position.column),
            None => format!("{}:", self.program),
        };
        let (label, colour) = match severity {
            Severity::Note => ("note:", "1;36"),
            Severity::Warning => ("warning:", "1;35"),
            Severity::Error => ("error:", "1;31"),
            Severity::Fatal => ("fatal error:", "1;31"),
        };
        let (place, label) = (self.paint(BOLD, &printable(&place)), self.paint(colour, label));
        writeln!(self.text, "{place} {label} {}", printable(message))?;
        self.excerpt(at, range)
    }

    /// The source line, with a caret under `at` and tildes under the rest of its token or of `range`.
    fn excerpt(&mut self, at: Location, range: Option<(Location, Location)>) -> fmt::Result {
        let sources = &self.context.sources;
        let (Some(position), Some((line, caret))) = (sources.position(at), sources.line_text(at)) else {
            return Ok(());
        };
        if line.is_empty() {
            return Ok(());
        }
        let caret = caret.min(line.len());
        let offset_in_line =
            |other| sources.line_text(other).filter(|found| std::ptr::eq(found.0, line)).map(|found| found.1);
        let (first, last) = range.map_or((None, None), |(first, last)| (offset_in_line(first), offset_in_line(last)));
        let last = last.unwrap_or(caret).clamp(caret, line.len());
        let shown = caret.saturating_sub(MAX_REACH)..line.len().min(caret + MAX_REACH);
        let end = last + lex::token_length(&line[last..], Dialect::new(&self.context.options));
        let underlined = first.unwrap_or(caret).clamp(shown.start, caret)..end.min(shown.end);

        let text = |range: Range<usize>| printable(&String::from_utf8_lossy(&line[range]));
        let width = |range: Range<usize>| text(range).chars().count();
        let indent = " ".repeat(width(shown.start..underlined.start));
        let (before, after) = (width(underlined.start..caret), width(caret..underlined.end).saturating_sub(1));
        let marks = self.paint(GREEN, &format!("{}^{}", "~".repeat(before), "~".repeat(after)));
        let number = format!("{:5}", position.line);
        writeln!(self.text, "{number} | {}\n{:width$} | {indent}{marks}", text(shown), "", width = number.len())
    }

    fn paint(&self, colour: &str, text: &str) -> String {
        if self.use_colour { format!("\x1b[{colour}m{text}\x1b[0m") } else { text.to_owned() }
    }
}

/// The text without the control characters that a terminal would obey.
fn printable(text: &str) -> String {
    text.replace('\t', "    ").replace(char::is_control, "\u{fffd}")
}
