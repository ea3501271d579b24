//! `#include`, and the stack of open files.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Preprocessor;
use super::directive::Directive;
use super::files::{Found, HeaderId, Search};
use super::history::{Event, Transition};
use crate::diagnostic::Warning;
use crate::lex::{Lexer, encoding};
use crate::options::IncludeDirectory;
use crate::source::{Location, Text};
use crate::token::{Flags, Punct, Token, TokenKind};

const MAX_INCLUDE_DEPTH: usize = 200;
/// Files that include each other twice take exponential time within the limit on depth.
const MAX_INCLUSIONS: usize = 1 << 20;

pub(super) struct OpenFile {
    pub path: PathBuf,
    /// Absent for the main file and for text that the preprocessor made.
    pub id: Option<HeaderId>,
    /// The entry of the include path that holds it.
    entry: Option<usize>,
    is_system: bool,
    first_token: Location,
    /// How many conditionals were open when it was entered.
    pub outer_conditionals: usize,
    /// Where reading goes on afterwards.
    outer_lexer: Lexer,
}

/// The operand of `#include` and its relatives.
pub(super) struct HeaderName {
    pub path: PathBuf,
    pub is_angled: bool,
    pub location: Location,
}

impl Preprocessor<'_> {
    pub(super) fn include(&mut self, directive: Directive) {
        let Some(name) = self.header_name() else { return self.finish_directive() };
        self.expect_end_of_line(Self::next_expanded, Warning::Constraint);
        self.finish_directive();
        let found = self.find_header(&name, directive == Directive::IncludeNext);
        if let (Some(found), Directive::Import) = (&found, directive) {
            self.files[found.id].is_once_only = true;
        }
        self.enter_header(&name, found);
    }

    pub(super) fn has_include(&mut self, is_next: bool) -> Option<bool> {
        let name = self.header_name()?;
        Some(self.find_header(&name, is_next).is_some())
    }

    /// Reads `"name"` or `<name>`, which may come from macros.
    pub(super) fn header_name(&mut self) -> Option<HeaderName> {
        let is_in_file = self.expander.pending.is_empty();
        if is_in_file {
            self.lexer.skip_blanks(self.context);
        }
        let location = self.lexer.location();
        let written = if is_in_file { self.lexer.header_name(self.context) } else { None };
        let (spelling, location) =
            written.map(|spelling| (spelling, location)).or_else(|| self.computed_header_name())?;
        let path = PathBuf::from(OsStr::from_bytes(&spelling[1..spelling.len() - 1]));
        if path.as_os_str().is_empty() {
            self.context.error(location, "the file name is empty");
            return None;
        }
        Some(HeaderName { path, is_angled: spelling[0] == b'<', location })
    }

    fn computed_header_name(&mut self) -> Option<(Vec<u8>, Location)> {
        let first = self.next_expanded();
        let mut tokens = vec![first];
        if first.is(Punct::Less) {
            while !matches!(tokens[tokens.len() - 1].kind, TokenKind::Punct(Punct::Greater) | TokenKind::End) {
                tokens.push(self.next_expanded());
            }
            // As in GCC, the space around a macro's name, and that before the `>`, is no part of the file's name.
            let origin = |token: Token| self.context.sources.expansion(token.location).map(|(each, _)| each.used_at);
            for index in 1..tokens.len() {
                if origin(tokens[index]) != origin(tokens[index - 1]) || index + 1 == tokens.len() {
                    tokens[index].flags = tokens[index].flags.without(Flags::SPACE);
                }
            }
        }
        let spelling = self.spell(&tokens);
        if !matches!(spelling[..], [b'"', .., b'"'] | [b'<', .., b'>']) {
            self.expected("\"FILE\" or <FILE>", first);
            return None;
        }
        Some((spelling, first.location))
    }

    /// The directory of the file being read.
    pub(super) fn current_directory(open_files: &[OpenFile]) -> &Path {
        open_files.last().and_then(|file| file.path.parent()).unwrap_or(Path::new(""))
    }

    fn find_header(&mut self, name: &HeaderName, is_next: bool) -> Option<Found> {
        let beside = (Self::current_directory(&self.open_files).to_owned(), self.in_system_header());
        let path = &self.context.options.preprocessor.include_path;
        let quote_entries = path.iter().take_while(|entry| matches!(entry, IncludeDirectory::Quote(_))).count();
        let search = match self.open_files.last() {
            Some(OpenFile { id: Some(_), entry, .. }) if is_next => {
                Search { beside: None, first: entry.map_or(0, |entry| entry + 1) }
            }
            _ if name.is_angled => Search { beside: None, first: quote_entries },
            _ => Search { beside: Some((&beside.0, beside.1)), first: 0 },
        };
        self.search(name, search)
    }

    fn search(&mut self, name: &HeaderName, search: Search) -> Option<Found> {
        let (files, options) = (&mut self.files, &self.context.options.preprocessor);
        let found = files.find(&name.path, search, options).and_then(|found| match found {
            Some(_) => Ok(found),
            None => files.find_precompiled(&name.path, search, options),
        });
        found.unwrap_or_else(|problem| {
            self.context.fatal(name.location, problem);
            None
        })
    }

    /// Starts reading a header, unless it would have no effect. Returns whether it did.
    fn enter_header(&mut self, name: &HeaderName, found: Option<Found>) -> bool {
        let Some(found) = found else {
            self.missing_file(name);
            return false;
        };
        let is_system = found.is_system || self.in_system_header();
        let header = &self.files[found.id];
        if header.is_once_only && header.was_entered || header.guard.is_some_and(|guard| self.is_defined(guard)) {
            return false;
        }
        let text = header.text.clone();
        self.files[found.id].was_entered = true;
        if self.context.options.preprocessor.lists_headers && name.location != Location::NONE {
            self.context.header_listing += &format!("{} {}\n", ".".repeat(self.open_files.len()), found.path.display());
        }
        if !found.is_embedded {
            self.files.add_dependency(&found.path, is_system);
        }
        let Some(file) = self.enter_text(found.path, text, name.location, is_system) else { return false };
        (file.id, file.entry) = (Some(found.id), found.entry);
        true
    }

    pub(super) fn missing_file(&mut self, name: &HeaderName) {
        if self.context.options.preprocessor.allow_missing_headers {
            return self.files.add_dependency(&name.path, false);
        }
        let advice = self.context.options.preprocessor.advice_for_missing_header.clone();
        self.context.fatal(name.location, format_args!("{}: No such file or directory{advice}", name.path.display()));
    }

    /// Starts reading `text`. Reading comes back to the present place after its end.
    pub(super) fn enter_text(
        &mut self,
        path: PathBuf,
        text: Rc<Text>,
        from: Location,
        is_system: bool,
    ) -> Option<&mut OpenFile> {
        if self.open_files.len() > MAX_INCLUDE_DEPTH {
            self.context.fatal(from, format_args!("'#include' is nested more than {MAX_INCLUDE_DEPTH} deep"));
            return None;
        }
        self.inclusions += 1;
        let start = self.context.sources.include(&path.to_string_lossy(), text.clone(), from, is_system);
        let Some(start) = start.filter(|_| self.inclusions <= MAX_INCLUSIONS) else {
            self.context
                .fatal(from, format_args!("a unit may include at most {MAX_INCLUSIONS} files and 2 GiB of text"));
            return None;
        };
        let outer_lexer = std::mem::replace(&mut self.lexer, Lexer::new(text, start, self.dialect));
        let transition = if self.open_files.is_empty() { Transition::Renumber } else { Transition::Enter };
        self.record(Event::File(start, transition));
        self.lexer.skip_blanks(self.context);
        let (first_token, outer_conditionals) = (self.lexer.location(), self.conditionals.len());
        self.open_files.push(OpenFile {
            path,
            id: None,
            entry: None,
            is_system,
            first_token,
            outer_conditionals,
            outer_lexer,
        });
        self.open_files.last_mut()
    }

    pub(super) fn enter_main_file(&mut self, path: &Path, bytes: Vec<u8>) {
        let file = self.context.sources.file_id(&path.to_string_lossy());
        self.context.sources.set_main_file(file);
        let (bytes, problem) = match encoding::normalize(bytes, self.context.options.preprocessor.trigraphs) {
            Ok(bytes) => (bytes, None),
            Err(problem) => (Vec::new(), Some(problem)),
        };
        self.enter_text(path.to_owned(), Text::new(bytes), Location::NONE, false);
        if let Some(problem) = problem {
            self.context.fatal(self.lexer.location(), problem);
        }
    }

    /// Starts reading a file that the command line names, looking in the working directory first.
    pub(super) fn enter_named_file(&mut self, path: &str) -> bool {
        let name = HeaderName { path: path.into(), is_angled: false, location: Location::NONE };
        let found = self.search(&name, Search { beside: Some((Path::new(""), false)), first: 0 });
        self.enter_header(&name, found)
    }

    /// Starts reading a header of the C library, if it has that header.
    pub(super) fn enter_optional_header(&mut self, path: &str) -> bool {
        let name = HeaderName { path: path.into(), is_angled: true, location: Location::NONE };
        self.find_header(&name, false).is_some_and(|found| self.enter_header(&name, Some(found)))
    }

    pub(super) fn enter_next_forced_include(&mut self) {
        while let Some(path) = self.forced_includes.pop() {
            if self.enter_named_file(&path) {
                return;
            }
        }
    }

    /// At the end of a file, goes back to the one that included it. Returns false if there is none.
    #[inline(never)]
    pub(super) fn leave_file(&mut self) -> bool {
        let Some(file) = self.open_files.pop() else { return false };
        self.abandon_conditionals(file.outer_conditionals);
        if self.open_files.is_empty() {
            return false;
        }
        self.lexer = file.outer_lexer;
        self.record(Event::File(self.lexer.location(), Transition::Return));
        if self.open_files.len() == 1 {
            self.enter_next_forced_include();
        }
        true
    }

    pub(super) fn is_first_in_file(&self, token: Token) -> bool {
        self.open_files.last().is_some_and(|file| file.first_token == token.location)
    }

    pub(crate) fn in_system_header(&self) -> bool {
        self.open_files.last().is_some_and(|file| file.is_system)
    }

    pub(super) fn set_system_header(&mut self, is_system: bool) {
        if let Some(file) = self.open_files.last_mut() {
            file.is_system = is_system;
        }
    }
}
