//! The line of source that a diagnostic shows, and the marks under it.

use std::ops::Range;

use super::Site;
use crate::context::Context;
use crate::lex::{self, Dialect};
use crate::source::{Location, Span};

/// How many bytes of a long line are shown on either side of the caret.
const MAX_REACH: usize = 120;

pub(super) struct Excerpt {
    pub line: u32,
    pub text: String,
    /// A caret under the site, and tildes under the rest of its token and under its spans.
    pub marks: String,
}

/// The line that holds a caret.
struct Line<'a> {
    context: &'a Context,
    bytes: &'a [u8],
    caret: Location,
    /// The offsets that are near enough to the caret to be shown.
    shown: Range<usize>,
}

impl Excerpt {
    pub fn of(site: Site, context: &Context) -> Option<Excerpt> {
        let (bytes, caret) = context.sources.line_text(site.caret).filter(|(bytes, _)| !bytes.is_empty())?;
        let caret = caret.min(bytes.len());
        let shown = caret.saturating_sub(MAX_REACH)..bytes.len().min(caret + MAX_REACH);
        let line = Line { context, bytes, caret: site.caret, shown: shown.clone() };
        let text = |range: Range<usize>| printable(&String::from_utf8_lossy(&bytes[range]));
        let column = |offset: usize| text(shown.start..offset.clamp(shown.start, shown.end)).chars().count();
        let mut marks = vec![' '; column(shown.end) + 1];
        let spans = site.spans.into_iter().flatten().filter_map(|span| line.covered_by(span));
        for underlined in spans.chain(std::iter::once(caret..line.token_end(caret))) {
            marks[column(underlined.start)..column(underlined.end).max(column(underlined.start))].fill('~');
        }
        marks[column(caret)] = '^';
        let marks = String::from_iter(marks).trim_end().to_owned();
        Some(Excerpt { line: context.sources.position(site.caret)?.line, text: text(shown), marks })
    }
}

impl Line<'_> {
    fn token_end(&self, start: usize) -> usize {
        start + lex::token_length(&self.bytes[start..], Dialect::new(&self.context.options))
    }

    /// The part of the line that lies within a span.
    fn covered_by(&self, span: Span) -> Option<Range<usize>> {
        let sources = &self.context.sources;
        let (start, end) = match (self.token(span.first), self.token(span.last)) {
            // A macro's body and its arguments may come in any order.
            (Some(first), Some(last)) => (first.start.min(last.start), first.end.max(last.end)),
            (first, last) => {
                let starts_earlier = sources.compare(span.first, self.caret).is_lt();
                let ends_later = sources.compare(span.last, self.caret).is_gt();
                let indentation = self.bytes.len() - self.bytes.trim_ascii_start().len();
                (
                    first.map(|token| token.start).or(starts_earlier.then_some(indentation))?,
                    last.map(|token| token.end).or(ends_later.then_some(self.bytes.trim_ascii_end().len()))?,
                )
            }
        };
        Some(start..end)
    }

    /// Where a token is written, if that is on this line. One from a macro's body covers the whole use of the macro.
    fn token(&self, location: Location) -> Option<Range<usize>> {
        let (_, start) = self.context.sources.line_text(location).filter(|found| std::ptr::eq(found.0, self.bytes))?;
        let start = start.min(self.bytes.len());
        let end = self.token_end(start);
        let has_arguments = location.is_in_macro() && self.bytes.get(end) == Some(&b'(');
        Some(start..if has_arguments { self.closing_parenthesis_end(end) } else { end })
    }

    fn closing_parenthesis_end(&self, mut offset: usize) -> usize {
        let mut depth = 0;
        while offset < self.shown.end {
            depth += i32::from(self.bytes[offset] == b'(') - i32::from(self.bytes[offset] == b')');
            offset = self.token_end(offset).max(offset + 1);
            if depth == 0 {
                break;
            }
        }
        offset
    }
}

impl Context {
    /// The place just after a token, where one that is missing belongs.
    pub(crate) fn after_token(&self, location: Location) -> Location {
        let text = self.sources.line_text(location).filter(|_| !location.is_in_macro());
        let rest = text.and_then(|(line, offset)| line.get(offset..)).unwrap_or_default();
        location.advanced(lex::token_length(rest, Dialect::new(&self.options)) as u32)
    }
}

/// The text without the control characters that a terminal would obey.
pub(super) fn printable(text: &str) -> String {
    text.replace('\t', "    ").replace(char::is_control, "\u{fffd}")
}
