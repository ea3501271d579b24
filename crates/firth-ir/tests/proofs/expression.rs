//! Reads the Rust of guards and of computed results.

use crate::syntax::words;

#[derive(Debug)]
pub enum Expression {
    Number(i128),
    /// A variable, or a path such as `Op::Add`.
    Name(String),
    /// An operator, a function, a method or a field, with its operands. A method's receiver comes first.
    Apply(String, Vec<Expression>),
    /// `let NAME = …` or `let Some(NAME) = …`.
    Let {
        name: String,
        is_option: bool,
        value: Box<Expression>,
    },
    Closure(String, Box<Expression>),
}

/// The binary operators, from the loosest to the tightest.
const LEVELS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["==", "!=", "<=", ">=", "<", ">"],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const COMPARISON: usize = 2;

pub fn parse(text: &str) -> Expression {
    let mut tokens: Vec<String> = Vec::new();
    for word in words(text) {
        match tokens.last_mut() {
            Some(last)
                if ["||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "::"].contains(&&*format!("{last}{word}")) =>
            {
                *last += word
            }
            _ => tokens.push(word.into()),
        }
    }
    let mut reader = Reader(tokens.into_iter().rev().filter(|token| token != " ").collect());
    let expression = reader.binary(0);
    assert!(reader.0.is_empty(), "the prover cannot read `{text}`");
    expression
}

/// The tokens that are left, the next one last.
struct Reader(Vec<String>);

impl Reader {
    fn eat(&mut self, token: &str) -> bool {
        self.0.pop_if(|next| next == token).is_some()
    }

    fn take(&mut self) -> String {
        self.0.pop().expect("the expression ends early")
    }

    fn binary(&mut self, level: usize) -> Expression {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1);
        while let Some(operator) = self.0.pop_if(|next| operators.contains(&next.as_str())) {
            left = Expression::Apply(operator, vec![left, self.binary(level + 1)]);
        }
        left
    }

    fn unary(&mut self) -> Expression {
        if let Some(operator) = self.0.pop_if(|next| next == "!" || next == "-") {
            return Expression::Apply(operator, vec![self.unary()]);
        }
        let mut value = self.primary();
        while self.eat(".") {
            let name = self.take();
            value = Expression::Apply(name, [value].into_iter().chain(self.arguments().unwrap_or_default()).collect());
        }
        value
    }

    fn arguments(&mut self) -> Option<Vec<Expression>> {
        let mut arguments = self.eat("(").then(Vec::new)?;
        while !self.eat(")") {
            arguments.push(self.binary(0));
            self.eat(",");
        }
        Some(arguments)
    }

    /// A word, and then a token that only ends it.
    fn word_before(&mut self, end: &str) -> String {
        let word = self.take();
        assert!(self.eat(end), "`{end}` should follow `{word}`");
        word
    }

    fn primary(&mut self) -> Expression {
        if let Some(mut inner) = self.arguments() {
            return inner.remove(0);
        } else if self.eat("|") {
            return Expression::Closure(self.word_before("|"), self.binary(0).into());
        } else if self.eat("let") {
            let is_option = self.eat("Some") && self.eat("(");
            let name = if is_option { self.word_before(")") } else { self.take() };
            self.eat("=");
            return Expression::Let { name, is_option, value: self.binary(COMPARISON).into() };
        }
        let mut name = self.take();
        while self.eat("::") {
            name = format!("{name}::{}", self.take());
        }
        self.eat("!");
        let digits = name.trim_end_matches("u128");
        match (digits.strip_prefix("0x").map_or(digits.parse(), |hex| i128::from_str_radix(hex, 16)), self.arguments())
        {
            (Ok(number), _) => Expression::Number(number),
            (_, Some(arguments)) => Expression::Apply(name, arguments),
            (_, None) => Expression::Name(name),
        }
    }
}
