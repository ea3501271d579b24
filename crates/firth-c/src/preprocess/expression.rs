//! Evaluates the expression of an `#if` by precedence climbing, in 64-bit arithmetic.

use super::Preprocessor;
use crate::diagnostic::Warning;
use crate::literal::{self, Numeral};
use crate::options::Standard;
use crate::token::{Punct, Token, TokenKind};

const MAX_DEPTH: u32 = 1024;

#[derive(Clone, Copy)]
pub(super) struct Value {
    pub bits: i64,
    is_unsigned: bool,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value { bits: truth.into(), is_unsigned: false }
    }
}

/// Above that of every binary operator.
const UNARY: u8 = u8::MAX;

/// Applies a binary operator. Gives nothing for a division by zero.
fn apply(operator: Punct, left: Value, right: Value) -> Option<Value> {
    use Punct::*;
    let is_unsigned = left.is_unsigned || right.is_unsigned;
    let widen = |bits: i64, is_unsigned| if is_unsigned { i128::from(bits as u64) } else { i128::from(bits) };
    let (a, b) = (widen(left.bits, is_unsigned), widen(right.bits, is_unsigned));
    let result = match operator {
        Comma => return Some(right),
        PipePipe => return Some((a != 0 || b != 0).into()),
        AmpAmp => return Some((a != 0 && b != 0).into()),
        EqualEqual => return Some((a == b).into()),
        BangEqual => return Some((a != b).into()),
        Less => return Some((a < b).into()),
        Greater => return Some((a > b).into()),
        LessEqual => return Some((a <= b).into()),
        GreaterEqual => return Some((a >= b).into()),
        ShiftLeft | ShiftRight => {
            let (value, count) = (widen(left.bits, left.is_unsigned), widen(right.bits, right.is_unsigned));
            let distance = count.unsigned_abs().min(64);
            let shifted = if (operator == ShiftLeft) == (count >= 0) { value << distance } else { value >> distance };
            return Some(Value { bits: shifted as i64, ..left });
        }
        Pipe => a | b,
        Caret => a ^ b,
        Amp => a & b,
        Plus => a + b,
        Minus => a - b,
        Star => a.wrapping_mul(b),
        Slash => a.checked_div(b)?,
        _ => a.checked_rem(b)?,
    };
    Some(Value { bits: result as i64, is_unsigned })
}

fn overflows(operator: Punct, left: Value, right: Value) -> bool {
    let exact = match operator {
        _ if left.is_unsigned || right.is_unsigned => return false,
        Punct::Plus => left.bits.checked_add(right.bits),
        Punct::Minus => left.bits.checked_sub(right.bits),
        Punct::Star => left.bits.checked_mul(right.bits),
        _ => return false,
    };
    exact.is_none()
}

impl Preprocessor<'_> {
    /// Evaluates the rest of the line. After an error it is false.
    pub(super) fn condition(&mut self) -> bool {
        let Some(value) = self.expression() else { return false };
        let next = self.next_expanded();
        if next.kind != TokenKind::End {
            self.expected("an operator", next);
        }
        value.bits != 0
    }

    pub(super) fn expression(&mut self) -> Option<Value> {
        self.operators(0, true, 0)
    }

    /// Parses operators of at least the given precedence. Nothing is wrong with a value that is not `is_used`.
    fn operators(&mut self, least: u8, is_used: bool, depth: u32) -> Option<Value> {
        let mut left = self.operand(is_used, depth + 1)?;
        loop {
            let token = self.next_expanded();
            let operator = if let TokenKind::Punct(punct) = token.kind { punct } else { Punct::Semicolon };
            let Some(level) = operator.precedence().filter(|&level| level >= least) else {
                self.unread(token);
                return Some(left);
            };
            let holds = left.bits != 0;
            if operator == Punct::Question {
                let first = self.operators(0, is_used && holds, depth + 1)?;
                self.expect(Punct::Colon)?;
                let second = self.operators(level, is_used && !holds, depth + 1)?;
                let bits = if holds { first.bits } else { second.bits };
                left = Value { bits, is_unsigned: first.is_unsigned || second.is_unsigned };
                continue;
            }
            let is_decided = operator == if holds { Punct::PipePipe } else { Punct::AmpAmp };
            let right = self.operators(level + 1, is_used && !is_decided, depth + 1)?;
            if is_used && (operator == Punct::Comma || overflows(operator, left, right)) {
                let problem = if operator == Punct::Comma { "a ','" } else { "an overflow" };
                self.context.warn(
                    Warning::Pedantic,
                    token.location,
                    format_args!("ISO C does not allow {problem} in a preprocessor expression"),
                );
            }
            left = match apply(operator, left, right) {
                Some(value) => value,
                None if !is_used => Value { bits: 0, is_unsigned: left.is_unsigned || right.is_unsigned },
                None => {
                    self.context.error(token.location, "division by zero in a preprocessor expression");
                    return None;
                }
            };
        }
    }

    fn operand(&mut self, is_used: bool, depth: u32) -> Option<Value> {
        let token = self.next_expanded();
        if depth > MAX_DEPTH {
            self.context.fatal(token.location, format_args!("this expression is nested more than {MAX_DEPTH} deep"));
            return None;
        }
        match token.kind {
            TokenKind::Number | TokenKind::Character => self.constant(token),
            TokenKind::Identifier => self.identifier(token, is_used),
            TokenKind::Punct(Punct::LeftParen) => {
                let value = self.operators(0, is_used, depth)?;
                self.expect(Punct::RightParen).map(|()| value)
            }
            TokenKind::Punct(operator @ (Punct::Plus | Punct::Minus | Punct::Tilde | Punct::Bang)) => {
                let value = self.operators(UNARY, is_used, depth)?;
                Some(match operator {
                    Punct::Minus => Value { bits: value.bits.wrapping_neg(), ..value },
                    Punct::Tilde => Value { bits: !value.bits, ..value },
                    Punct::Bang => (value.bits == 0).into(),
                    _ => value,
                })
            }
            _ => {
                self.expected("a value", token);
                None
            }
        }
    }

    fn identifier(&mut self, token: Token, is_used: bool) -> Option<Value> {
        match self.context.names.bytes(token.name) {
            b"defined" => return self.defined(),
            word @ (b"true" | b"false") if self.context.options.standard >= Standard::C23 => {
                return Some((word == b"true").into());
            }
            _ => {}
        }
        if is_used && self.context.may_warn(Warning::Undef) {
            let message = format!("{} is not defined, and counts as 0", self.describe(token));
            self.context.warn(Warning::Undef, token.location, message);
        }
        Some(false.into())
    }

    fn defined(&mut self) -> Option<Value> {
        let first = self.next_raw();
        let name = if first.is(Punct::LeftParen) { self.next_raw() } else { first };
        if name.kind != TokenKind::Identifier {
            self.expected("the name of a macro", name);
            return None;
        }
        if first.is(Punct::LeftParen) {
            self.expect(Punct::RightParen)?;
        }
        Some(self.is_defined(name.name).into())
    }

    fn constant(&mut self, token: Token) -> Option<Value> {
        let spelling = self.context.names.bytes(token.name);
        let value = if token.kind == TokenKind::Number {
            integer(spelling)
        } else {
            let character = literal::character(spelling, &self.context.options);
            if let Ok(literal::Character { doubt: Some(doubt), .. }) = &character {
                self.context.warn(crate::diagnostic::Warning::Constraint, token.location, doubt);
            }
            character.map(|character| Value { bits: character.value, is_unsigned: !character.kind.is_signed() })
        };
        value.map_err(|problem| self.context.error(token.location, problem)).ok()
    }
}

/// All types have 64 bits here, so `0x80000000` is signed although its type in the program is not.
fn integer(spelling: &[u8]) -> Result<Value, String> {
    let value = match literal::number(spelling)? {
        (Numeral::Integer(value, _), false) => value,
        (Numeral::BitInt(value, _), false) if let Ok(value) = value.try_into() => value,
        _ => return Err("a preprocessor expression takes only integers of at most 64 bits".to_owned()),
    };
    let has_suffix = spelling.iter().any(|byte| byte.eq_ignore_ascii_case(&b'u'));
    Ok(Value { bits: value as i64, is_unsigned: has_suffix || value > i64::MAX as u64 })
}
