//! The macros whose replacement is computed.

use std::time::{SystemTime, UNIX_EPOCH};

use super::macros::Form;
use super::{Preprocessor, quote};
use crate::diagnostic::Warning;
use crate::features;
use crate::source::Location;
use crate::token::{Punct, Token, TokenKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Builtin {
    File,
    FileName,
    BaseFile,
    Line,
    Counter,
    IncludeLevel,
    Date,
    Time,
    Timestamp,
    HasInclude,
    HasIncludeNext,
    HasEmbed,
    /// `__has_builtin`.
    HasFunction,
    HasAttribute,
    HasStandardAttribute,
    Pragma,
    /// A name that `#pragma GCC poison` has banned.
    Poisoned,
    /// A name that means something only in the body of a variadic macro.
    Misplaced,
}

const BUILTINS: &[(&str, Builtin)] = &[
    ("__FILE__", Builtin::File),
    ("__FILE_NAME__", Builtin::FileName),
    ("__BASE_FILE__", Builtin::BaseFile),
    ("__LINE__", Builtin::Line),
    ("__COUNTER__", Builtin::Counter),
    ("__INCLUDE_LEVEL__", Builtin::IncludeLevel),
    ("__DATE__", Builtin::Date),
    ("__TIME__", Builtin::Time),
    ("__TIMESTAMP__", Builtin::Timestamp),
    ("__has_include", Builtin::HasInclude),
    ("__has_include_next", Builtin::HasIncludeNext),
    ("__has_embed", Builtin::HasEmbed),
    ("__has_builtin", Builtin::HasFunction),
    ("__has_attribute", Builtin::HasAttribute),
    ("__has_cpp_attribute", Builtin::HasAttribute),
    ("__has_c_attribute", Builtin::HasStandardAttribute),
    ("_Pragma", Builtin::Pragma),
    ("__VA_ARGS__", Builtin::Misplaced),
];

impl Preprocessor<'_> {
    pub(super) fn define_builtins(&mut self) {
        for &(name, builtin) in BUILTINS {
            self.macros.define(self.context.names.intern(name), Location::NONE, Form::Builtin(builtin));
        }
    }

    /// Pushes the replacement of a builtin macro. Returns false if its name is to stay as it is.
    pub(super) fn expand_builtin(&mut self, builtin: Builtin, name: Token) -> bool {
        let number = |value: u32| (TokenKind::Number, value.to_string());
        let (kind, text) = match builtin {
            Builtin::Pragma => return self.pragma_operator(name),
            Builtin::Poisoned => {
                if !name.location.is_in_macro() {
                    let message = format!("use of poisoned name {}", self.describe(name));
                    self.context.error(name.location, message);
                }
                return false;
            }
            Builtin::Misplaced => {
                if !name.location.is_in_macro() {
                    self.warn_of_misplaced_arguments(name);
                }
                return false;
            }
            Builtin::File | Builtin::FileName | Builtin::BaseFile => {
                (TokenKind::String, self.file_macro(builtin, name))
            }
            Builtin::Date | Builtin::Time | Builtin::Timestamp => (TokenKind::String, self.time_macro(builtin, name)),
            Builtin::Line => number(self.context.sources.position(name.location).map_or(0, |position| position.line)),
            Builtin::IncludeLevel => number(self.open_files.len().saturating_sub(1) as u32),
            Builtin::Counter => {
                self.counter = self.counter.wrapping_add(1);
                number(self.counter.wrapping_sub(1))
            }
            _ => number(self.nested(name.location, |this| this.feature_test(builtin)).unwrap_or(0)),
        };
        let text = self.context.names.intern(&text);
        self.unread(Token::new(kind, text, name.location));
        true
    }

    fn file_macro(&self, builtin: Builtin, name: Token) -> String {
        let sources = &self.context.sources;
        let file = match builtin {
            Builtin::BaseFile => sources.main_file(),
            _ => sources.position(name.location).map(|position| position.file),
        };
        let path = self.context.options.preprocessor.prefix_map.apply(file.map_or("", |file| sources.file_name(file)));
        quote(if builtin == Builtin::FileName { path.rsplit('/').next().unwrap_or_default() } else { &path })
    }

    fn time_macro(&mut self, builtin: Builtin, name: Token) -> String {
        let message = format!("{} makes the build depend on when it runs", self.describe(name));
        self.context.warn(Warning::DateTime, name.location, message);
        let seconds = |time: SystemTime| time.duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_secs());
        let modified = || std::fs::metadata(&self.open_files.last()?.path).ok()?.modified().ok();
        let options = &self.context.options.preprocessor;
        let time = match (options.source_date, builtin) {
            (Some(time), _) => time,
            (None, Builtin::Timestamp) => seconds(modified().unwrap_or_else(SystemTime::now)),
            (None, _) => seconds(*self.started.get_or_insert_with(SystemTime::now)),
        };
        let zone = options.time_zone.filter(|_| options.source_date.is_none());
        let time = time.saturating_add_signed(zone.map_or(0, |offset_at| offset_at(time)));
        let days = time / 86_400;
        let (year, month, day) = civil_date(days);
        let clock = format!("{:02}:{:02}:{:02}", time / 3600 % 24, time / 60 % 60, time % 60);
        let weekday = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"][(days % 7) as usize];
        match builtin {
            Builtin::Date => format!("\"{month} {day:2} {year}\""),
            Builtin::Time => format!("\"{clock}\""),
            _ => format!("\"{weekday} {month} {day:2} {clock} {year}\""),
        }
    }

    /// Reads the operand of a `__has_*` test, with its parentheses, and answers it.
    fn feature_test(&mut self, builtin: Builtin) -> Option<u32> {
        self.expect(Punct::LeftParen)?;
        let answer = match builtin {
            Builtin::HasInclude => self.has_include(false)?.into(),
            Builtin::HasIncludeNext => self.has_include(true)?.into(),
            Builtin::HasEmbed => self.has_embed()?,
            Builtin::HasFunction => {
                features::has_builtin(&self.feature_name()?, self.context.options.target.description()).into()
            }
            _ => self.has_attribute(builtin)?,
        };
        self.expect(Punct::RightParen)?;
        Some(answer)
    }

    fn has_attribute(&mut self, builtin: Builtin) -> Option<u32> {
        let first = self.feature_name()?;
        let next = self.next_expanded();
        if next.is(Punct::Colon) {
            self.expect(Punct::Colon)?;
            let name = self.feature_name()?;
            return Some((first.trim_matches('_') == "gnu" && features::has_attribute(&name) != 0).into());
        }
        self.unread(next);
        Some(if builtin == Builtin::HasAttribute {
            features::has_attribute(&first)
        } else {
            features::has_c_attribute(&first)
        })
    }

    fn feature_name(&mut self) -> Option<String> {
        let token = self.next_expanded();
        if token.kind != TokenKind::Identifier {
            self.expected("a name", token);
            return None;
        }
        Some(self.word(token).to_owned())
    }
}

/// The year, the month and the day that lie `days` after 1 January 1970.
fn civil_date(mut days: u64) -> (u64, &'static str, u64) {
    const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    let mut year = 1970;
    loop {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let lengths = [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
        for (month, length) in MONTHS.into_iter().zip(lengths) {
            if days < length {
                return (year, month, days + 1);
            }
            days -= length;
        }
        year += 1;
    }
}
