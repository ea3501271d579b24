//! Writes diagnostics in the `file:line:column: error:` form that editors parse, with the source line and the chains of
//! includes and macros that led to it.

use std::fmt::{self, Write};

use super::excerpt::{Excerpt, printable};
use super::{Diagnostic, Severity, Site};
use crate::context::Context;
use crate::source::{Location, Span};

/// How many steps of a chain of includes or macros are shown.
const MAX_CHAIN: usize = 8;

const BOLD: &str = "1";
const GREEN: &str = "1;32";

struct Renderer<'a> {
    context: &'a Context,
    program: &'a str,
    use_colour: bool,
    text: String,
    /// The `#include` that the last diagnostic was shown under.
    last_include: Option<Location>,
    last_caret: Location,
}

impl Context {
    /// The text of all diagnostics reported. One without a location is put down to `program`.
    pub fn render_diagnostics(&self, program: &str, use_colour: bool) -> String {
        let mut renderer = Renderer {
            context: self,
            program,
            use_colour,
            text: String::new(),
            last_include: None,
            last_caret: Location::NONE,
        };
        for diagnostic in self.diagnostics.reported() {
            renderer.diagnostic(diagnostic).expect("a string takes any text");
        }
        renderer.text
    }
}

impl Renderer<'_> {
    fn diagnostic(&mut self, diagnostic: &Diagnostic) -> fmt::Result {
        let Diagnostic { severity, warning, site, message } = diagnostic;
        let option = match (warning.map(|warning| warning.name()), severity) {
            (None | Some(""), Severity::Warning) | (None, _) => String::new(),
            (Some(""), _) => " [-Werror]".to_owned(),
            (Some(name), Severity::Warning) => format!(" [-W{name}]"),
            (Some(name), _) => format!(" [-Werror={name}]"),
        };
        let repeats_place =
            std::mem::replace(&mut self.last_caret, site.caret) == site.caret && *severity == Severity::Note;
        if *severity != Severity::Note {
            self.include_chain(site.caret)?;
        }
        self.heading(*severity, site.caret, &format!("{message}{option}"))?;
        if repeats_place {
            return Ok(());
        }
        self.excerpt(*site)?;
        self.macro_chain(*site)
    }

    /// Shows each macro that led to the caret, outermost first, with the spans that lie in its definition.
    fn macro_chain(&mut self, site: Site) -> fmt::Result {
        let sources = &self.context.sources;
        let chain: Vec<_> = sources.expansions(site.caret).collect();
        for (expansion, caret) in abridged(chain) {
            let within = |end| sources.expansions(end).find(|step| step.0 == expansion).map(|step| step.1);
            let spans = site.spans.map(|span| Some(Span { first: within(span?.first)?, last: within(span?.last)? }));
            let message = format!("expanded from macro '{}'", self.context.names.text(expansion.name));
            self.heading(Severity::Note, caret, &message)?;
            self.excerpt(Site { caret, spans })?;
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
        for position in abridged(chain).filter_map(|at| sources.position(at)) {
            writeln!(
                self.text,
                "In file included from {}:{}:",
                printable(sources.file_name(position.file)),
                position.line
            )?;
        }
        Ok(())
    }

    fn heading(&mut self, severity: Severity, at: Location, message: &str) -> fmt::Result {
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
        let message = printable(message);
        let message = if severity == Severity::Note { message } else { self.paint(BOLD, &message) };
        writeln!(self.text, "{place} {label} {message}")
    }

    fn excerpt(&mut self, site: Site) -> fmt::Result {
        let Some(Excerpt { line, text, marks }) = Excerpt::of(site, self.context) else { return Ok(()) };
        let (number, marks) = (format!("{line:5}"), self.paint(GREEN, &marks));
        writeln!(self.text, "{number} | {text}\n{:width$} | {marks}", "", width = number.len())
    }

    fn paint(&self, colour: &str, text: &str) -> String {
        if self.use_colour { format!("\x1b[{colour}m{text}\x1b[0m") } else { text.to_owned() }
    }
}

/// A chain from its outermost step, which is its last, inwards. A long one loses its middle.
fn abridged<T>(mut chain: Vec<T>) -> impl Iterator<Item = T> {
    if chain.len() > MAX_CHAIN {
        chain.drain(MAX_CHAIN / 2..chain.len() - MAX_CHAIN / 2);
    }
    chain.into_iter().rev()
}
