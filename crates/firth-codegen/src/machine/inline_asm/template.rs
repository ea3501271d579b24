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

/// Splits a template. If it `has_variants`, it keeps the first of those in `{one|other}`. It drops the two lowest
/// control characters, which later stages use as markers.
pub fn split(template: &str, has_variants: bool) -> Result<Vec<Part>, Error> {
    let mut parts = Vec::new();
    let mut characters = template.chars().filter(|&character| character > '\u{1}').peekable();
    let (mut in_braces, mut is_skipping) = (false, false);
    while let Some(character) = characters.next() {
        let literal = match character {
            '{' if in_braces => return Err(Error::new("the dialects of an 'asm' template cannot nest")),
            '{' | '}' if has_variants && in_braces == (character == '}') => {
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

#[test]
fn a_template_keeps_its_first_dialect_and_undoes_escapes() {
    let operand = |index, modifier| Part::Operand { index, modifier };
    let text = |text: &str| Part::Text(text.to_owned());
    let split = |template: &str| split(template, true);
    let parts = split("add{l %k1, %%acc| acc, %1} %{%= %10").unwrap();
    assert_eq!(
        parts,
        [text("addl "), operand(1, Some('k')), text(", %acc {"), Part::Unique, text(" "), operand(10, None)]
    );
    assert_eq!(split(&parts.iter().map(Part::to_string).collect::<String>()).unwrap(), parts);
    assert!(split("mov %acc, %0").is_err());
}
