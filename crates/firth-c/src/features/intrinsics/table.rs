//! Reads a table of intrinsics, and finds the row whose pattern matches a name.
//!
//! The tables are part of the program, so a mistake in one is a panic.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Intrinsic;
use super::template::{Binding, Scope};

type Text = &'static str;

/// One way to spell a part of a name, and the variables that it sets.
struct Choice {
    spelling: Text,
    bindings: Vec<Binding>,
}

enum Part {
    Literal(Text),
    OneOf { choices: Arc<[Choice]>, is_primed: bool },
}

struct Row {
    pattern: Vec<Part>,
    signature: Text,
    body: Text,
    /// How many of the table's defaults come before it.
    defaults: usize,
}

#[derive(Default)]
pub(crate) struct Table {
    rows: Vec<Row>,
    defaults: Vec<Binding>,
}

/// What only reading a table needs.
#[derive(Default)]
struct Vocabulary {
    words: FxHashMap<Text, Vec<Binding>>,
    groups: FxHashMap<Text, Text>,
    /// By the text between the braces.
    choices: FxHashMap<Text, Arc<[Choice]>>,
}

/// `x = text`.
fn binding(text: Text) -> Binding {
    let (name, value) = text.split_once('=').expect("a variable has a value");
    (name.trim().parse().expect("a variable is one letter"), value.trim())
}

/// The lines that are no comments. One that starts with a space continues the one before it.
fn entries(text: Text) -> impl Iterator<Item = Text> {
    let mut start = 0;
    let ends = text.match_indices('\n').map(|found| found.0 + 1).filter(|&next| !text[next..].starts_with(' '));
    ends.map(move |end| text[std::mem::replace(&mut start, end)..end].trim_end())
        .filter(|entry| !entry.is_empty() && !entry.starts_with('#'))
}

/// The signature in brackets at the start of `text`, and the rest.
fn signature(text: Text) -> Option<(Text, Text)> {
    text.strip_prefix('[')?.split_once(']').map(|(signature, rest)| (signature, rest.trim_start()))
}

impl Vocabulary {
    /// The pattern at the start of `text`, and the rest.
    fn pattern(&mut self, mut text: Text) -> (Vec<Part>, Text) {
        let mut parts = Vec::new();
        loop {
            let (literal, rest) = text.split_at(text.find(['{', ' ', '\n']).expect("a row has a body"));
            parts.extend((!literal.is_empty()).then_some(Part::Literal(literal)));
            let Some((list, rest)) = rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) else {
                return (parts, rest.trim_start());
            };
            if !self.choices.contains_key(list) {
                let mut choices = Vec::new();
                self.add_choices(list, &mut choices);
                self.choices.insert(list, choices.into());
            }
            parts.push(Part::OneOf { choices: self.choices[list].clone(), is_primed: rest.starts_with('\'') });
            text = rest.trim_start_matches('\'');
        }
    }

    fn add_choices(&self, list: Text, choices: &mut Vec<Choice>) {
        let (variable, list) = list.split_once(':').map_or((None, list), |(name, list)| (name.parse().ok(), list));
        for item in list.split_whitespace() {
            if let Some(group) = self.groups.get(item).filter(|_| variable.is_none()) {
                self.add_choices(group, choices);
                continue;
            }
            let (key, value) = item.split_once('=').map_or((item, None), |(key, value)| (key, Some(value)));
            let spelling = key.split('/').next().unwrap_or(key).trim_start_matches('-');
            let bindings = match variable {
                Some(variable) => vec![(variable, value.unwrap_or(spelling))],
                None => self.words.get(key).cloned().unwrap_or_default(),
            };
            choices.push(Choice { spelling, bindings });
        }
    }
}

/// Whether `name` is spelled as `pattern` says. If so, `scope` gets what its parts bind.
fn matches(pattern: &[Part], name: &str, scope: &mut Scope) -> bool {
    match pattern {
        [] => name.is_empty(),
        [Part::Literal(text), others @ ..] => name.strip_prefix(text).is_some_and(|rest| matches(others, rest, scope)),
        [Part::OneOf { choices, is_primed }, others @ ..] => {
            let fits =
                |choice: &&Choice| name.strip_prefix(choice.spelling).is_some_and(|rest| matches(others, rest, scope));
            choices
                .iter()
                .find(fits)
                .map(|choice| scope.bound[usize::from(*is_primed)].extend(&choice.bindings))
                .is_some()
        }
    }
}

impl Table {
    pub fn parse(text: Text) -> Table {
        let (mut table, mut vocabulary, mut usual) = (Table::default(), Vocabulary::default(), "");
        for entry in entries(text) {
            if let Some(text) = entry.strip_prefix("let ") {
                table.defaults.extend(text.split(';').map(binding));
            } else if let Some((key, list)) = entry.strip_prefix("word ").and_then(|rest| rest.split_once(':')) {
                vocabulary.words.insert(key.trim(), list.split(';').map(binding).collect());
            } else if let Some((name, list)) = entry.strip_prefix("group ").and_then(|rest| rest.split_once(" = ")) {
                vocabulary.groups.insert(name.trim(), list);
            } else if let Some((text, _)) = signature(entry) {
                usual = text;
            } else {
                let (pattern, rest) = vocabulary.pattern(entry);
                let (signature, body) = signature(rest).unwrap_or((usual, rest));
                table.rows.push(Row { pattern, signature, body, defaults: table.defaults.len() });
            }
        }
        table
    }

    /// What the first row that matches says.
    pub fn find(&self, name: &str) -> Option<Intrinsic> {
        let mut scope = Scope::default();
        let row = self.rows.iter().find(|row| matches(&row.pattern, name, &mut scope))?;
        scope.defaults = &self.defaults[..row.defaults];
        if let Some(other) = row.body.strip_prefix("= ") {
            return self.find(&scope.expand(other));
        }
        let (result, list) = row.signature.split_once(' ').expect("a signature has a result and parameters");
        scope.bound[0].push(('R', result));
        let list = scope.expand(&list[1..list.len() - 1]);
        let parameter = |text: &str| text.trim().split_once(' ').map(|(ty, name)| (ty.into(), name.trim().into()));
        let (result, parameters) = (scope.expand(result), Vec::from_iter(list.split(',').filter_map(parameter)));
        let body = spell_instructions(&scope.expand(row.body), &result, &parameters);
        Some(Intrinsic { result, parameters, body })
    }
}

/// Turns each `@name(operands)` into the builtin. `:type` after the name says that it does not give the intrinsic's own
/// result, and without a list the operands are the parameters.
fn spell_instructions(body: &str, result: &str, parameters: &[(String, String)]) -> String {
    let mut pieces = body.split('@');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        // The constraints of inline assembly have such a sign too.
        if text.ends_with("\"=") {
            text += &format!("@{piece}");
            continue;
        }
        let all = || parameters.iter().map(|parameter| &*parameter.1).collect::<Vec<_>>().join(", ") + ")";
        let (head, rest) = piece.split_once('(').map_or_else(|| (piece, all()), |(head, rest)| (head, rest.into()));
        let (name, ty) = head.split_once(':').unwrap_or((head, result));
        text += &format!("__builtin_firth_instruction(\"{name}\", ({ty} *)0, {rest}");
    }
    text
}
