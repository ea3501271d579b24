//! Writes the preprocessed text, as `-E` asks: tokens on their own lines, with GCC's line markers.

use std::io::Write;
use std::path::Path;

use super::history::{Event, Transition};
use super::{Dependency, Preprocessor, quote};
use crate::context::Context;
use crate::source::{FileId, Location};
use crate::token::{Flags, Punct, Token, TokenKind};

/// Up to this many lines are skipped with blank lines, and more with a marker.
const MAX_BLANK_LINES: u32 = 8;

#[derive(Clone, Copy, Default)]
pub struct PrintOptions {
    /// `-P`.
    pub omit_line_markers: bool,
    /// `-dD`: the definitions stay in the text.
    pub keep_definitions: bool,
    /// `-dM`: nothing but the macros that are defined at the end.
    pub only_definitions: bool,
    /// `-C`.
    pub keep_comments: bool,
    /// `-CC`: those in the bodies of macros too.
    pub keep_macro_comments: bool,
}

struct Printer<'a> {
    preprocessor: Preprocessor<'a>,
    options: PrintOptions,
    text: Vec<u8>,
    /// The source line that the current line of text stands for.
    place: Option<(FileId, u32)>,
    /// Where the last token of the current line begins in the text.
    previous: Option<usize>,
}

impl Preprocessor<'_> {
    /// Preprocesses `text`, the contents of the file `path`. Returns the result and the files that were read.
    pub fn print(
        context: &mut Context,
        path: &Path,
        text: Vec<u8>,
        options: PrintOptions,
    ) -> (Vec<u8>, Vec<Dependency>) {
        let mut preprocessor = Preprocessor::idle(context);
        preprocessor.events = Some(Vec::new());
        preprocessor.dialect.keeps_comments = options.keep_comments;
        preprocessor.keeps_macro_comments = options.keep_macro_comments;
        preprocessor.start(path, text);
        let mut printer = Printer { preprocessor, options, text: Vec::new(), place: None, previous: None };
        if !options.omit_line_markers {
            printer.text.extend(format!("# 0 {}\n", quote(&path.to_string_lossy())).bytes());
        }
        printer.tokens();
        if options.only_definitions {
            printer.text.clear();
            printer.all_definitions();
        }
        (printer.text, printer.preprocessor.dependencies().to_vec())
    }
}

impl Printer<'_> {
    fn tokens(&mut self) {
        loop {
            let token = self.preprocessor.next_preprocessed();
            if let Some(events) = self.preprocessor.events.as_mut().filter(|events| !events.is_empty()) {
                std::mem::take(events).into_iter().for_each(|event| self.event(event));
            }
            match token.kind {
                TokenKind::End => return self.end_line(),
                TokenKind::PragmaEnd => self.end_line(),
                TokenKind::Pragma => {
                    self.move_to(token.location);
                    self.previous = Some(self.text.len() + 1);
                    self.text.extend(b"#pragma");
                }
                _ => self.token(token),
            }
        }
    }

    fn token(&mut self, token: Token) {
        if self.previous.is_none() || token.flags.has(Flags::LINE_START) {
            self.move_to(token.location);
            let column =
                self.preprocessor.context.sources.position(token.location).map_or(1, |position| position.column);
            // A `#` from a macro must not be taken for a directive when the text is read again.
            let least = usize::from(token.is(Punct::Hash) && token.location.is_in_macro());
            self.text.extend(std::iter::repeat_n(b' ', (column as usize - 1).clamp(least, 120)));
        } else if token.flags.has(Flags::SPACE) {
            self.text.push(b' ');
        }
        let mut start = self.text.len();
        self.text.extend_from_slice(token.spelling(&self.preprocessor.context.names));
        if self.previous.is_some_and(|previous| !token.flags.has(Flags::SPACE) && self.would_join(previous, start)) {
            self.text.insert(start, b' ');
            start += 1;
        }
        self.previous = Some(start);
        if matches!(token.kind, TokenKind::Comment | TokenKind::String) {
            let lines = memchr::memchr_iter(b'\n', &self.text[start..]).count() as u32;
            self.place = self.place.map(|(file, line)| (file, line.wrapping_add(lines)));
        }
    }

    /// Whether the tokens at `previous` and `start`, with no space between, would be read back as something else.
    fn would_join(&self, previous: usize, start: usize) -> bool {
        let dialect = self.preprocessor.dialect;
        dialect.scan(&self.text, previous).1 > start || !dialect.is_assembly && self.text[previous..] == *b".."
    }

    fn event(&mut self, event: Event) {
        match event {
            Event::File(location, transition) => self.marker(location, transition),
            Event::Macro(name, id) if self.options.keep_definitions => {
                self.move_to(name.location);
                self.previous = Some(self.text.len());
                self.text.extend(if id.is_some() { &b"#define "[..] } else { b"#undef " });
                self.text.extend(name.spelling(&self.preprocessor.context.names));
                id.inspect(|&id| self.preprocessor.spell_definition(id, &mut self.text));
                self.end_line();
            }
            Event::Macro(..) => {}
            Event::Ident(text) => {
                self.move_to(text.location);
                self.previous = Some(self.text.len());
                self.text.extend([b"#ident ", text.spelling(&self.preprocessor.context.names)].concat());
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        if self.previous.take().is_some() {
            self.text.push(b'\n');
            self.place = self.place.map(|(file, line)| (file, line.wrapping_add(1)));
        }
    }

    /// Starts a line that stands for the one which holds `location`.
    fn move_to(&mut self, location: Location) {
        self.end_line();
        let Some(position) = self.preprocessor.context.sources.position(location) else { return };
        let gap =
            self.place.filter(|place| place.0 == position.file).and_then(|place| position.line.checked_sub(place.1));
        match gap.filter(|&gap| gap <= MAX_BLANK_LINES && !self.options.omit_line_markers) {
            Some(gap) => {
                self.text.extend(std::iter::repeat_n(b'\n', gap as usize));
                self.place = Some((position.file, position.line));
            }
            None => self.marker(location, Transition::Renumber),
        }
    }

    fn marker(&mut self, location: Location, transition: Transition) {
        self.end_line();
        let sources = &self.preprocessor.context.sources;
        let Some(position) = sources.position(location).filter(|_| !self.options.omit_line_markers) else { return };
        let flag = match transition {
            Transition::Enter => " 1",
            Transition::Return => " 2",
            Transition::Renumber => "",
        };
        let system = if sources.is_in_system_header(location) { " 3 4" } else { "" };
        let name = quote(sources.file_name(position.file));
        writeln!(self.text, "# {} {name}{flag}{system}", position.line).expect("a vector takes any bytes");
        self.place = Some((position.file, position.line));
    }

    fn all_definitions(&mut self) {
        for name in self.preprocessor.context.names.all() {
            if let Some(id) =
                self.preprocessor.macros.get(name).filter(|&id| self.preprocessor.definition(id).is_some())
            {
                self.text.extend([b"#define ", self.preprocessor.context.names.bytes(name)].concat());
                self.preprocessor.spell_definition(id, &mut self.text);
                self.text.push(b'\n');
            }
        }
    }
}
