//! Reading rules.

use crate::op::Op;

/// A pattern, or what replaces one.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// `x`: any value; in a result, whatever the pattern bound to that name.
    Value(String),
    /// `#c`: a constant.
    Constant(String),
    /// `%k`: a constant that is less than the width of its type.
    Amount(String),
    Literal(i128),
    /// `{…}`: a Rust expression.
    Computed(String),
    Operation(Box<Operation>),
}

/// `name@(op.flag:type operands)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Operation {
    pub name: Option<String>,
    pub op: Op,
    /// Rust expressions.
    pub flags: Option<String>,
    pub ty: Option<String>,
    pub operands: Vec<Term>,
}

#[derive(Debug)]
pub struct Rule {
    /// The file, the line and the text.
    pub source: String,
    pub pattern: Term,
    pub result: Term,
    pub guard: Option<String>,
    /// What the test builds in place of the pattern, if the guard wants more than chance would find.
    pub example: Option<Term>,
}

impl Term {
    /// The name that this term binds.
    pub fn name(&self) -> Option<&str> {
        match self {
            Term::Value(name) | Term::Constant(name) | Term::Amount(name) => Some(name),
            Term::Operation(operation) => operation.name.as_deref(),
            _ => None,
        }
    }

    pub fn operands(&self) -> &[Term] {
        if let Term::Operation(operation) = self { &operation.operands } else { &[] }
    }

    /// The terms that bind names, each where the name first appears.
    pub fn binders(&self) -> Vec<&Term> {
        let mut binders = Vec::from_iter(self.name().map(|_| self));
        for term in self.operands().iter().flat_map(Term::binders) {
            if binders.iter().all(|earlier| earlier.name() != term.name()) {
                binders.push(term);
            }
        }
        binders
    }
}

/// The source and the text of each rule in a file. An indented line continues the one before it.
pub fn lines(path: &str, text: &str) -> Vec<(String, String)> {
    let mut lines: Vec<(usize, String)> = Vec::new();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.is_empty() && !line.starts_with(';')) {
        match lines.last_mut() {
            Some((_, last)) if line.starts_with(' ') => *last += line,
            _ => lines.push((number, line.to_owned())),
        }
    }
    let expanded = |(number, line): (usize, String)| {
        let texts = expand(&line.split_whitespace().collect::<Vec<_>>().join(" "));
        texts.into_iter().map(move |text| (format!("{path}:{number}: {text}"), text))
    };
    lines.into_iter().flat_map(expanded).collect()
}

pub fn parse_file(path: &str, text: &str) -> Result<Vec<Rule>, String> {
    let parse =
        |(source, text): (String, String)| parse_rule(&source, &text).map_err(|message| format!("{source}: {message}"));
    lines(path, text).into_iter().map(parse).collect()
}

/// Turns `for A/B in a/b c/d: rule` into a rule for each choice.
fn expand(line: &str) -> Vec<String> {
    let parts = line.strip_prefix("for ").and_then(|rest| rest.split_once(": "));
    let Some(((names, choices), body)) = parts.and_then(|(head, body)| Some((head.split_once(" in ")?, body))) else {
        return vec![line.to_owned()];
    };
    let substitute = |choice: &str| -> String {
        let replace =
            |word| names.split('/').zip(choice.split('/')).find(|pair| pair.0 == word).map_or(word, |pair| pair.1);
        words(body).map(replace).collect()
    };
    choices.split(' ').flat_map(|choice| expand(&substitute(choice))).collect()
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Splits text into words and single other characters.
pub fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let word;
        (word, text) = text.split_at(text.find(|next| !is_word(next)).unwrap_or(text.len()).max(first.len_utf8()));
        Some(word)
    })
}

fn parse_rule(source: &str, text: &str) -> Result<Rule, String> {
    let split = |text: &'_ str, word| {
        text.split_once(word).map_or((text.to_owned(), None), |(a, b)| (a.to_owned(), Some(b.to_owned())))
    };
    let (text, example) = split(text, " like ");
    let (text, guard) = split(&text, " if ");
    let (pattern, result) = text.split_once(" => ").ok_or("there is no `=>`")?;
    let (pattern, result, example) =
        (whole_term(pattern)?, whole_term(result)?, example.as_deref().map(whole_term).transpose()?);
    let is_bound = |term: &&Term| pattern.binders().iter().any(|binder| binder.name() == term.name());
    match result.binders().into_iter().find(|term| !is_bound(term)) {
        Some(term) => Err(format!("the pattern does not bind {term:?}")),
        None => Ok(Rule { source: source.to_owned(), pattern, result, guard, example }),
    }
}

pub fn whole_term(text: &str) -> Result<Term, String> {
    let mut reader = Reader(text);
    let term = reader.term()?;
    if reader.0.is_empty() { Ok(term) } else { Err(format!("`{}` is left over", reader.0)) }
}

pub struct Reader<'a>(pub &'a str);

impl Reader<'_> {
    pub fn eat(&mut self, character: char) -> bool {
        self.0.strip_prefix(character).inspect(|rest| self.0 = rest).is_some()
    }

    pub fn word(&mut self) -> Result<String, String> {
        let word = words(self.0)
            .next()
            .filter(|word| word.starts_with(is_word))
            .ok_or(format!("expected a word at `{}`", self.0))?;
        self.0 = &self.0[word.len()..];
        Ok(word.to_owned())
    }

    /// The expression in braces, if one is next.
    pub fn expression(&mut self) -> Option<String> {
        let (expression, rest) = self.0.strip_prefix('{')?.split_once('}')?;
        self.0 = rest;
        Some(expression.to_owned())
    }

    fn term(&mut self) -> Result<Term, String> {
        if let Some(expression) = self.expression() {
            return Ok(Term::Computed(expression));
        } else if self.0.starts_with('(') {
            return self.operation(None);
        } else if self.eat('#') {
            return self.word().map(Term::Constant);
        } else if self.eat('%') {
            return self.word().map(Term::Amount);
        }
        let (sign, word) = (if self.eat('-') { -1 } else { 1 }, self.word()?);
        let number = word.strip_prefix("0x").map_or_else(|| word.parse(), |digits| i128::from_str_radix(digits, 16));
        match number.ok().or(word.parse::<bool>().ok().map(i128::from)) {
            Some(value) => Ok(Term::Literal(sign * value)),
            None if self.eat('@') => self.operation(Some(word)),
            None => Ok(Term::Value(word)),
        }
    }

    fn operation(&mut self, name: Option<String>) -> Result<Term, String> {
        self.eat('(');
        let word = self.word()?;
        let op = *Op::ALL.iter().find(|op| op.name() == word).ok_or(format!("`{word}` is not an operation"))?;
        let mut operation = Operation { name, op, flags: None, ty: None, operands: Vec::new() };
        if self.eat('.') {
            operation.flags = Some(self.expression().map_or_else(|| self.word().map(|flag| flag.to_uppercase()), Ok)?);
        }
        if self.eat(':') {
            let word = self.word()?;
            let is_type = word.ends_with(|last: char| last.is_ascii_digit());
            operation.ty = Some(if is_type { format!("Type::{}", word.to_uppercase()) } else { format!("{word}.ty") });
        }
        while self.eat(' ') {
            operation.operands.push(self.term()?);
        }
        match self.eat(')') && op.info().operands == Some(operation.operands.len() as u8) {
            true => Ok(Term::Operation(Box::new(operation))),
            false => Err(format!("`{word}` has the wrong number of operands")),
        }
    }
}
