//! What linker scripts and version scripts say about inputs and symbols. They are read only as far as that takes.

use std::path::Path;

use firth_ir::link::words;
use glob::Pattern;
use rustc_hash::FxHashSet;

use super::command::{LinkCommand, Mode, Name, Step};

/// The words, quoted strings and brackets of a script, without its comments.
pub fn tokens(mut text: &str) -> Vec<&str> {
    const MARKS: [char; 7] = ['(', ')', '{', '}', ';', ',', ':'];
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let until = |skipped: usize, end: &str| text[skipped..].split_once(end).unwrap_or((&text[skipped..], ""));
        let (token, rest) = match text.chars().next() {
            None => return tokens,
            Some('/') if text.starts_with("/*") => ("", until(2, "*/").1),
            Some('#') => ("", until(1, "\n").1),
            Some('"') => until(1, "\""),
            Some(mark) if MARKS.contains(&mark) => text.split_at(1),
            Some(_) => {
                let word = text.split(|it: char| it.is_whitespace() || MARKS.contains(&it)).next().unwrap_or_default();
                text.split_at(word.find("/*").unwrap_or(word.len()))
            }
        };
        tokens.extend(Some(token).filter(|token| !token.is_empty()));
        text = rest;
    }
}

/// Takes every word for a symbol that the linker uses, and one before `=` for a symbol that it defines.
pub fn note_words(command: &mut LinkCommand, text: &str) {
    for (word, rest) in words(text) {
        command.mentions.push(word.to_owned());
        if rest.trim_start_matches(|it: char| it.is_whitespace() || it == '"').starts_with('=') {
            command.overridden.push(word.to_owned());
        }
    }
}

/// Notes what the script at `path` says, and returns the inputs that it adds.
pub fn read(command: &mut LinkCommand, path: &Path, text: &str, mode: Mode) -> Vec<Step> {
    let (tokens, mut steps, mut open) = (tokens(text), Vec::new(), Vec::new());
    let plain = tokens.join(" ");
    note_words(command, &plain);
    command.scripts.push(plain);
    let mut previous = "";
    for token in tokens {
        let mode = Mode { is_as_needed: mode.is_as_needed || open.contains(&"AS_NEEDED"), ..mode };
        match (token, open.last().copied()) {
            ("(", _) => {
                open.push(previous);
                steps.extend((previous == "GROUP").then_some(Step::StartGroup));
            }
            (")", _) => steps.extend((open.pop() == Some("GROUP")).then_some(Step::EndGroup(None))),
            ("," | "AS_NEEDED", _) => {}
            (_, Some("ENTRY" | "EXTERN")) => command.references.push(token.to_owned()),
            (_, Some("SEARCH_DIR")) => command.directories.push(command.path(token.as_ref())),
            (_, inside)
                if previous == "INCLUDE" || matches!(inside, Some("INPUT" | "GROUP" | "AS_NEEDED" | "STARTUP")) =>
            {
                steps.push(Step::Input { name: input(command, path, token), mode, place: None });
            }
            _ => {}
        }
        previous = token;
    }
    steps
}

/// An absolute path starts from the system root if the script lies within that. Another may be beside the script.
fn input(command: &LinkCommand, script: &Path, word: &str) -> Name {
    if let Some(library) = word.strip_prefix("-l") {
        return Name::Library(library.into());
    }
    let path = command.path(word.as_ref());
    let is_rooted = word.starts_with('/') && script.starts_with(&command.sysroot);
    let likely = if is_rooted { command.under_root(&path) } else { script.with_file_name(&path) };
    Name::Script(if likely.is_file() { likely } else { path })
}

/// Names, some of them with wildcards.
#[derive(Default)]
pub struct Patterns {
    names: FxHashSet<String>,
    wildcards: Vec<Pattern>,
    /// Whether there was one that Firth cannot read.
    is_unclear: bool,
}

impl Patterns {
    pub fn add(&mut self, text: &str) {
        if !text.contains(['*', '?', '[', '\\']) {
            self.names.insert(text.to_owned());
            return;
        }
        match Pattern::new(&text.replace("[^", "[!")) {
            Ok(pattern) if !text.contains('\\') => self.wildcards.push(pattern),
            _ => self.is_unclear = true,
        }
    }

    pub fn may_match(&self, name: &str) -> bool {
        self.is_unclear || self.names.contains(name) || self.has_wildcard_for(name)
    }

    fn has_wildcard_for(&self, name: &str) -> bool {
        self.wildcards.iter().any(|pattern| pattern.matches(name))
    }
}

#[derive(Default)]
pub struct VersionScript {
    global: Patterns,
    local: Patterns,
}

impl VersionScript {
    /// What lies in an `extern` block may be in another language, and hides nothing.
    pub fn read(&mut self, text: &str) {
        let (tokens, mut depth, mut is_local) = (tokens(text), 0, false);
        for (index, &token) in tokens.iter().enumerate() {
            match token {
                "{" => (depth, is_local) = (depth + 1, is_local && depth > 0),
                "}" => depth -= 1,
                "global" | "local" if tokens.get(index + 1) == Some(&":") => is_local = token == "local",
                _ if is_local && depth == 1 => self.local.add(token),
                _ if depth > 0 && !is_local => self.global.add(token),
                _ => {}
            }
        }
    }

    /// Whether a symbol is sure not to be exported. Linkers differ over one that patterns of both kinds match.
    pub fn hides(&self, name: &str) -> bool {
        self.local.has_wildcard_for(name) && !self.global.may_match(name)
    }

    /// Whether a symbol is spelled out. Some linkers insist that it exists then.
    pub fn names(&self, name: &str) -> bool {
        self.global.names.contains(name) || self.local.names.contains(name)
    }
}
