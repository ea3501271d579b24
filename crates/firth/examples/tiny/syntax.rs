//! Tiny's syntax tree and its parser.
//!
//! ```text
//! function   = "fn" name "(" names ")" block
//! block      = "{" statement* "}"
//! statement  = "let" name "=" expression ";" | name "=" expression ";" | "return" expression ";"
//!            | "if" expression block ("else" block)? | "while" expression block | expression ";"
//! expression = integers, names, calls and parentheses, joined by the operators of `LEVELS`
//! ```

/// The binary operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 3] = [&["==", "!=", "<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

pub struct Function<'s> {
    pub name: &'s str,
    pub line: u32,
    pub last_line: u32,
    pub parameters: Vec<&'s str>,
    pub body: Vec<Statement<'s>>,
}

pub struct Statement<'s> {
    pub line: u32,
    pub action: Action<'s>,
}

pub enum Action<'s> {
    Let(&'s str, Expression<'s>),
    Assign(&'s str, Expression<'s>),
    Return(Expression<'s>),
    If(Expression<'s>, Vec<Statement<'s>>, Vec<Statement<'s>>),
    While(Expression<'s>, Vec<Statement<'s>>),
    Evaluate(Expression<'s>),
}

pub enum Expression<'s> {
    Number(i64),
    Name(&'s str),
    Call(&'s str, Vec<Expression<'s>>),
    Binary(&'s str, Box<[Expression<'s>; 2]>),
}

/// A line and a message.
pub type Error = (u32, String);

pub fn parse(source: &str) -> Result<Vec<Function<'_>>, Error> {
    let mut parser = Parser { tokens: tokens(source), next: 0 };
    let mut functions = Vec::new();
    while !parser.peek(0).is_empty() {
        functions.push(parser.function()?);
    }
    Ok(functions)
}

/// Each token with its line. A comment runs from `#` to the end of the line.
fn tokens(source: &str) -> Vec<(&str, u32)> {
    let mut tokens = Vec::new();
    for (text, line) in source.lines().zip(1..) {
        let mut rest = text.split('#').next().unwrap_or_default().trim();
        while let Some(first) = rest.chars().next() {
            let length = match rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()) {
                0 if LEVELS[0].iter().any(|operator| rest.get(..2) == Some(operator)) => 2,
                0 => first.len_utf8(),
                word => word,
            };
            tokens.push((&rest[..length], line));
            rest = rest[length..].trim_start();
        }
    }
    tokens
}

struct Parser<'s> {
    tokens: Vec<(&'s str, u32)>,
    next: usize,
}

impl<'s> Parser<'s> {
    fn peek(&self, ahead: usize) -> &'s str {
        self.tokens.get(self.next + ahead).map_or("", |token| token.0)
    }

    fn line(&self) -> u32 {
        self.tokens.get(self.next).or(self.tokens.last()).map_or(1, |token| token.1)
    }

    fn take(&mut self) -> &'s str {
        let token = self.peek(0);
        self.next += 1;
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek(0) == token && self.take() == token
    }

    fn expected<T>(&self, what: &str) -> Result<T, Error> {
        Err((self.line(), format!("expected {what}, found '{}'", self.peek(0))))
    }

    fn expect(&mut self, token: &str) -> Result<(), Error> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("'{token}'")) }
    }

    fn name(&mut self) -> Result<&'s str, Error> {
        if self.peek(0).starts_with(char::is_alphabetic) { Ok(self.take()) } else { self.expected("a name") }
    }

    /// Items between parentheses, with commas between them.
    fn list<T>(&mut self, item: fn(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        self.expect("(")?;
        let mut items = Vec::new();
        while !self.eat(")") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn function(&mut self) -> Result<Function<'s>, Error> {
        let line = self.line();
        self.expect("fn")?;
        let (name, parameters, body) = (self.name()?, self.list(Self::name)?, self.block()?);
        Ok(Function { name, line, last_line: self.tokens[self.next - 1].1, parameters, body })
    }

    fn block(&mut self) -> Result<Vec<Statement<'s>>, Error> {
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.eat("}") {
            statements.push(Statement { line: self.line(), action: self.action()? });
        }
        Ok(statements)
    }

    fn action(&mut self) -> Result<Action<'s>, Error> {
        if self.eat("if") {
            let (condition, then) = (self.expression()?, self.block()?);
            return Ok(Action::If(condition, then, if self.eat("else") { self.block()? } else { Vec::new() }));
        }
        if self.eat("while") {
            return Ok(Action::While(self.expression()?, self.block()?));
        }
        let action = if self.eat("return") {
            Action::Return(self.expression()?)
        } else if self.peek(0) == "let" || self.peek(1) == "=" {
            let action = if self.eat("let") { Action::Let } else { Action::Assign };
            let name = self.name()?;
            self.expect("=")?;
            action(name, self.expression()?)
        } else {
            Action::Evaluate(self.expression()?)
        };
        self.expect(";")?;
        Ok(action)
    }

    fn expression(&mut self) -> Result<Expression<'s>, Error> {
        self.binary(0)
    }

    fn binary(&mut self, level: usize) -> Result<Expression<'s>, Error> {
        let Some(operators) = LEVELS.get(level) else { return self.primary() };
        let mut left = self.binary(level + 1)?;
        while operators.contains(&self.peek(0)) {
            left = Expression::Binary(self.take(), Box::new([left, self.binary(level + 1)?]));
        }
        Ok(left)
    }

    fn primary(&mut self) -> Result<Expression<'s>, Error> {
        if self.eat("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        if let Ok(number) = self.peek(0).parse() {
            self.take();
            return Ok(Expression::Number(number));
        }
        let name = self.name().or_else(|_| self.expected("an expression"))?;
        Ok(if self.peek(0) == "(" {
            Expression::Call(name, self.list(Self::expression)?)
        } else {
            Expression::Name(name)
        })
    }
}
