//! Fills in the variables of a row.
//!
//! | text | becomes |
//! |---|---|
//! | `$x`, or a capital letter by itself | the variable's value, filled in likewise |
//! | either, followed by `'` | the same, as the primed part of the pattern has set it |
//! | `$(w/b-1)` | a number. The operators `+ - * /` and `\|`, the maximum, apply from left to right |
//! | `$*N(e#)` | `e0, e1` and so on, `N` times |

pub(super) type Binding = (char, &'static str);

#[derive(Default)]
pub(super) struct Scope<'a> {
    /// What the name's parts have set, from the last part to the first: the plain ones, and the primed ones.
    pub bound: [Vec<Binding>; 2],
    pub defaults: &'a [Binding],
}

/// The text up to the parenthesis that closes the one which `text` starts with, and what follows that.
fn parenthesized(text: &str) -> (&str, &str) {
    let mut depth = 0;
    let closes = |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0
    };
    let end = text.find(closes).expect("a parenthesis is closed");
    (&text[1..end], &text[end + 1..])
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

impl Scope<'_> {
    pub fn expand(&self, text: &str) -> String {
        self.expand_as(text, false)
    }

    fn expand_as(&self, mut text: &str, is_primed: bool) -> String {
        let (mut out, mut in_string) = (String::new(), false);
        while let Some(letter) = text.chars().next() {
            let rest = &text[letter.len_utf8()..];
            let stands_alone = || !in_string && !out.ends_with(is_in_word) && !rest.starts_with(is_in_word);
            let (piece, rest) = match letter {
                '$' if rest.starts_with('(') => {
                    let (formula, rest) = parenthesized(rest);
                    (self.compute(formula, is_primed).to_string(), rest)
                }
                '$' if let Some(rest) = rest.strip_prefix('*') => self.repeat(rest, is_primed),
                '$' => self.variable(rest, is_primed),
                'A'..='Z' if stands_alone() => self.variable(text, is_primed),
                _ => {
                    in_string ^= letter == '"';
                    out.push(letter);
                    (String::new(), rest)
                }
            };
            out += &piece;
            text = rest;
        }
        out
    }

    /// The value of the variable that `text` starts with, and the rest.
    fn variable<'t>(&self, text: &'t str, is_primed: bool) -> (String, &'t str) {
        let (name, rest) = text.split_at(1);
        let (is_primed, rest) = rest.strip_prefix('\'').map_or((is_primed, rest), |rest| (!is_primed, rest));
        let bound = self.bound[..=usize::from(is_primed)].iter().rev().flatten();
        let binding = bound.chain(self.defaults.iter().rev()).find(|binding| name.starts_with(binding.0));
        (self.expand_as(binding.unwrap_or_else(|| panic!("the table does not set '{name}'")).1, is_primed), rest)
    }

    fn repeat<'t>(&self, text: &'t str, is_primed: bool) -> (String, &'t str) {
        let (count, rest) = self.number(text, is_primed);
        let (item, rest) = parenthesized(rest);
        let items = (0..count).map(|index| self.expand_as(&item.replace('#', &index.to_string()), is_primed));
        (items.collect::<Vec<_>>().join(", "), rest)
    }

    /// The number or the numeric variable that `text` starts with, and the rest.
    fn number<'t>(&self, text: &'t str, is_primed: bool) -> (i64, &'t str) {
        let (digits, rest) = match text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()) {
            0 => self.variable(text, is_primed),
            end => (text[..end].to_owned(), &text[end..]),
        };
        (digits.parse().expect("a formula is made of numbers"), rest)
    }

    fn compute(&self, formula: &str, is_primed: bool) -> i64 {
        let (mut value, mut rest) = self.number(formula, is_primed);
        while let Some((operator, operand)) = rest.split_at_checked(1) {
            let other;
            (other, rest) = self.number(operand, is_primed);
            value = match operator {
                "+" => value + other,
                "-" => value - other,
                "*" => value * other,
                "/" => value / other,
                _ => value.max(other),
            };
        }
        value
    }
}
