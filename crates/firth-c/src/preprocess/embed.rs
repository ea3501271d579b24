//! `#embed` and `__has_embed`. A resource is written out as a list of numbers, which is then read like a header.

use std::fs::File;
use std::io::{Read, Write};
use std::path::PathBuf;

use super::Preprocessor;
use super::files::{MAX_FILE_BYTES, is_absent};
use super::include::HeaderName;
use crate::source::Text;
use crate::token::{Punct, Token, TokenKind};

#[derive(Default)]
struct Parameters {
    limit: Option<u64>,
    prefix: Vec<u8>,
    suffix: Vec<u8>,
    if_empty: Vec<u8>,
    /// The first parameter that is none of these.
    unknown: Option<Token>,
}

impl Preprocessor<'_> {
    pub(super) fn embed(&mut self) {
        let operands = self.header_name().and_then(|name| Some((name, self.embed_parameters()?)));
        let next = self.next_expanded();
        self.finish_directive();
        let Some((name, parameters)) = operands else { return };
        if let Some(unknown) = parameters.unknown.or((next.kind != TokenKind::End).then_some(next)) {
            return self.expected("'limit', 'prefix', 'suffix' or 'if_empty'", unknown);
        }
        let Some((path, bytes)) = self.read_resource(&name, parameters.limit) else { return self.missing_file(&name) };
        self.files.add_dependency(&path, false);
        let mut text = if bytes.is_empty() { parameters.if_empty } else { parameters.prefix };
        for (index, byte) in bytes.iter().enumerate() {
            let separator = if index == 0 {
                " "
            } else if index % 32 == 0 {
                ",\n"
            } else {
                ","
            };
            write!(text, "{separator}{byte}").expect("a vector takes any bytes");
        }
        if !bytes.is_empty() {
            text.push(b' ');
            text.extend(parameters.suffix);
        }
        self.enter_text(path, Text::new(text), name.location, false);
    }

    /// Gives `__STDC_EMBED_NOT_FOUND__`, `__STDC_EMBED_FOUND__` or `__STDC_EMBED_EMPTY__`.
    pub(super) fn has_embed(&mut self) -> Option<u32> {
        let name = self.header_name()?;
        let parameters = self.embed_parameters()?;
        let resource = self.read_resource(&name, Some(parameters.limit.unwrap_or(1).min(1)));
        Some(resource.filter(|_| parameters.unknown.is_none()).map_or(0, |(_, bytes)| 1 + u32::from(bytes.is_empty())))
    }

    fn embed_parameters(&mut self) -> Option<Parameters> {
        let mut parameters = Parameters::default();
        loop {
            let token = self.next_expanded();
            match self.word(token).trim_matches('_') {
                "limit" => {
                    self.expect(Punct::LeftParen)?;
                    parameters.limit = u64::try_from(self.nested(token.location, Self::expression)?.bits).ok();
                    self.expect(Punct::RightParen)?;
                    if parameters.limit.is_none() {
                        self.context.error(token.location, "the limit is negative");
                        return None;
                    }
                }
                "prefix" => parameters.prefix = self.parenthesized_text()?,
                "suffix" => parameters.suffix = self.parenthesized_text()?,
                "if_empty" => parameters.if_empty = self.parenthesized_text()?,
                _ if token.kind == TokenKind::End || token.is(Punct::RightParen) => {
                    self.unread(token);
                    return Some(parameters);
                }
                _ => {
                    parameters.unknown.get_or_insert(token);
                    if token.is(Punct::LeftParen) {
                        self.unread(token);
                        self.parenthesized_text()?;
                    }
                }
            }
        }
    }

    fn parenthesized_text(&mut self) -> Option<Vec<u8>> {
        self.expect(Punct::LeftParen)?;
        let (mut tokens, mut depth) = (Vec::new(), 0);
        loop {
            let token = self.next_raw();
            depth += i32::from(token.is(Punct::LeftParen)) - i32::from(token.is(Punct::RightParen));
            if depth < 0 {
                return Some(self.spell(&tokens));
            }
            if token.kind == TokenKind::End {
                self.expected("')'", token);
                return None;
            }
            tokens.push(token);
        }
    }

    fn read_resource(&mut self, name: &HeaderName, limit: Option<u64>) -> Option<(PathBuf, Vec<u8>)> {
        let beside = (!name.is_angled || name.path.is_absolute()).then(|| Self::current_directory(&self.open_files));
        let directories =
            beside.into_iter().chain(self.context.options.preprocessor.embed_path.iter().map(|path| &**path));
        for path in directories.map(|directory| directory.join(&name.path)).collect::<Vec<_>>() {
            let (mut bytes, most) = (Vec::new(), limit.unwrap_or(u64::MAX).min(MAX_FILE_BYTES + 1));
            let problem = match File::open(&path).and_then(|file| file.take(most).read_to_end(&mut bytes)) {
                Ok(length) if length as u64 <= MAX_FILE_BYTES => return Some((path, bytes)),
                Ok(_) => format!("at most {MAX_FILE_BYTES} bytes can be embedded"),
                Err(error) if is_absent(&error) => continue,
                Err(error) => error.to_string(),
            };
            self.context.fatal(name.location, format_args!("{}: {problem}", path.display()));
        }
        None
    }
}
