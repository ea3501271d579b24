//! The text of an `asm` statement, split at its `%` sequences.

use std::fmt::{self, Display};

use crate::Error;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// Text for the assembler, with its escapes undone.
    Text(String),
    /// `%0`, or `%k0` with a modifier.
    Operand { index: usize, modifier: Option<char> },
    /// `%=`: a number that no other copy of any statement has.
    Unique,
}

/// Replaces each `%v`, which stands before a mnemonic for the `v` of its AVX form. That form names
/// its destination twice, as the modifier `d` does, so without AVX that goes too.
pub fn choose_encoding(template: &str, has_avx: bool) -> String {
    let pieces = template
        .split("%%")
        .map(|piece| if has_avx { piece.replace("%v", "v") } else { piece.replace("%v", "").replace("%d", "%") });
    pieces.collect::<Vec<_>>().join("%%")
}

/// Splits a template. Of the dialects in `{at&t|intel}` it keeps the first. It drops the two lowest control
/// characters, which later stages use as markers.
pub fn split(template: &str) -> Result<Vec<Part>, Error> {
    let mut parts = Vec::new();
    let mut characters = template.chars().filter(|&character| character > '\u{1}').peekable();
    let (mut in_braces, mut is_skipping) = (false, false);
    while let Some(character) = characters.next() {
        let literal = match character {
            '{' if in_braces => return Err(Error::new("the dialects of an 'asm' template cannot nest")),
            '{' | '}' if in_braces == (character == '}') => {
                (in_braces, is_skipping) = (character == '{', false);
                continue;
            }
            '|' if in_braces => {
                is_skipping = true;
                continue;
            }
            '%' if is_skipping => characters.next().unwrap_or('%'),
            '%' => match characters.next_if(|next| "%{|}".contains(*next)) {
                Some(escaped) => escaped,
                None if characters.next_if_eq(&'=').is_some() => {
                    parts.push(Part::Unique);
                    continue;
                }
                None if characters.next_if_eq(&';').is_some() => continue,
                None => {
                    let modifier = characters.next_if(char::is_ascii_alphabetic);
                    let digits: String = std::iter::from_fn(|| characters.next_if(char::is_ascii_digit)).collect();
                    let index = digits.parse().map_err(|_| {
                        Error::new(
                            "an operand's number must follow '%' in an 'asm' template; write '%%' for a register",
                        )
                    })?;
                    parts.push(Part::Operand { index, modifier });
                    continue;
                }
            },
            other => other,
        };
        match parts.last_mut() {
            _ if is_skipping => {}
            Some(Part::Text(text)) => text.push(literal),
            _ => parts.push(Part::Text(literal.into())),
        }
    }
    Ok(parts)
}

/// Writes the part as a template has it.
impl Display for Part {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Part::Text(text) => text.chars().try_for_each(|character| {
                write!(out, "{}{character}", if "%{|}".contains(character) { "%" } else { "" })
            }),
            // The empty escape keeps a digit that follows out of the number.
            Part::Operand { index, modifier: Some(modifier) } => write!(out, "%{modifier}{index}%;"),
            Part::Operand { index, modifier: None } => write!(out, "%{index}%;"),
            Part::Unique => out.write_str("%="),
        }
    }
}
