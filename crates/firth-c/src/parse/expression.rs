//! Expressions.

use smallvec::SmallVec;

use super::Parser;
use crate::check::{Meaning, Parsed, Role, Space, fail};
use crate::keyword::Keyword;
use crate::name::Name;
use crate::options::Standard;
use crate::source::{Location, Span};
use crate::token::{Punct, Token, TokenKind};
use crate::tree::{BinaryOp, ExprId, ExprKind, UnaryOp};
use crate::types::{IntegerKind, Type, TypeKind};

/// A binary operator and how tightly it binds.
fn binary_operator(kind: TokenKind) -> Option<(BinaryOp, u8)> {
    let TokenKind::Punct(punct) = kind else { return None };
    let op = match punct {
        Punct::PipePipe => BinaryOp::LogicalOr,
        Punct::AmpAmp => BinaryOp::LogicalAnd,
        Punct::Pipe => BinaryOp::Or,
        Punct::Caret => BinaryOp::Xor,
        Punct::Amp => BinaryOp::And,
        Punct::EqualEqual => BinaryOp::Equal,
        Punct::BangEqual => BinaryOp::NotEqual,
        Punct::Less => BinaryOp::Less,
        Punct::LessEqual => BinaryOp::LessEqual,
        Punct::Greater => BinaryOp::Greater,
        Punct::GreaterEqual => BinaryOp::GreaterEqual,
        Punct::ShiftLeft => BinaryOp::ShiftLeft,
        Punct::ShiftRight => BinaryOp::ShiftRight,
        Punct::Plus => BinaryOp::Add,
        Punct::Minus => BinaryOp::Subtract,
        Punct::Star => BinaryOp::Multiply,
        Punct::Slash => BinaryOp::Divide,
        Punct::Percent => BinaryOp::Remainder,
        _ => return None,
    };
    Some((op, punct.precedence()?))
}

fn compound_operator(kind: TokenKind) -> Option<BinaryOp> {
    let TokenKind::Punct(punct) = kind else { return None };
    Some(match punct {
        Punct::PlusEqual => BinaryOp::Add,
        Punct::MinusEqual => BinaryOp::Subtract,
        Punct::StarEqual => BinaryOp::Multiply,
        Punct::SlashEqual => BinaryOp::Divide,
        Punct::PercentEqual => BinaryOp::Remainder,
        Punct::ShiftLeftEqual => BinaryOp::ShiftLeft,
        Punct::ShiftRightEqual => BinaryOp::ShiftRight,
        Punct::AmpEqual => BinaryOp::And,
        Punct::PipeEqual => BinaryOp::Or,
        Punct::CaretEqual => BinaryOp::Xor,
        _ => return None,
    })
}

impl Parser<'_, '_> {
    /// Notes that an expression reaches from the token at `first` to the one just read.
    #[inline]
    fn spanning(&mut self, first: Location, expr: ExprId) -> ExprId {
        self.checker.unit.expressions[expr].span = Span { first, last: self.previous };
        expr
    }

    pub(super) fn expression(&mut self) -> Parsed<ExprId> {
        let (first, mut left) = (self.token.location, self.assignment_expression()?);
        while self.token.is(Punct::Comma) {
            let location = self.advance().location;
            let right = self.assignment_expression()?;
            left = self.checker.binary(BinaryOp::Comma, left, right, location)?;
            self.spanning(first, left);
        }
        Ok(left)
    }

    pub(super) fn assignment_expression(&mut self) -> Parsed<ExprId> {
        let (first, target) = (self.token.location, self.conditional_expression()?);
        let operator = compound_operator(self.token.kind);
        if operator.is_none() && !self.token.is(Punct::Equal) {
            return Ok(target);
        }
        let location = self.advance().location;
        let value = self.nested(Self::assignment_expression)?;
        let assignment = match operator {
            None => self.checker.assign(target, value, location)?,
            Some(op) => {
                self.checker.warn_of_right_constant(op, target, value, location);
                self.checker.modify(op, target, value, false, location)?
            }
        };
        Ok(self.spanning(first, assignment))
    }

    pub(super) fn integer_constant(&mut self) -> Parsed<i128> {
        self.typed_integer_constant().map(|(value, _)| value)
    }

    pub(super) fn typed_integer_constant(&mut self) -> Parsed<(i128, IntegerKind)> {
        let expression = self.nested(Self::conditional_expression)?;
        let value = self.checker.require_integer_constant(expression)?;
        Ok((value, self.types().integer(self.checker.unit.type_of(expression)).unwrap_or(IntegerKind::Int)))
    }

    /// A constant, or GNU C's `first ... last`.
    pub(super) fn integer_range(&mut self) -> Parsed<(i128, i128)> {
        let first = self.integer_constant()?;
        if !self.eat(Punct::Ellipsis) {
            return Ok((first, first));
        }
        self.checker.extension(self.previous, "ranges with '...'");
        Ok((first, self.integer_constant()?))
    }

    fn conditional_expression(&mut self) -> Parsed<ExprId> {
        let (first, test) = (self.token.location, self.binary_expression(0)?);
        if !self.token.is(Punct::Question) {
            return Ok(test);
        }
        let location = self.advance().location;
        let known = self.checker.unit.literal(test).map(|value| !value.is_zero());
        let yes = if self.token.is(Punct::Colon) {
            self.checker.extension(location, "'?:' without a middle operand");
            None
        } else {
            Some(self.guarded(known != Some(false), |parser| parser.nested(Self::expression))?)
        };
        self.expect(Punct::Colon)?;
        let no = self.guarded(known != Some(true), |parser| parser.nested(Self::conditional_expression))?;
        let choice = match yes {
            Some(yes) => self.checker.conditional(test, yes, no, location)?,
            None => self.checker.with_saved([test], |checker, [test]| checker.conditional(test, test, no, location))?,
        };
        Ok(self.spanning(first, choice))
    }

    fn binary_expression(&mut self, weakest: u8) -> Parsed<ExprId> {
        let (first, mut left) = (self.token.location, self.unary_expression()?);
        while let Some((op, strength)) = binary_operator(self.token.kind).filter(|&(_, strength)| strength >= weakest) {
            let location = self.advance().location;
            let is_decided = op.is_logical() && self.checker.unit.decides(op, left);
            let right = self.guarded(!is_decided, |parser| parser.binary_expression(strength + 1))?;
            self.checker.warn_of_operands(op, left, right, location);
            left = self.checker.binary(op, left, right, location)?;
            self.spanning(first, left);
        }
        Ok(left)
    }

    /// A unary expression or a cast.
    #[inline]
    fn unary_expression(&mut self) -> Parsed<ExprId> {
        let first = self.token.location;
        let primary = match self.token.kind {
            TokenKind::Identifier => self.name_expression()?,
            TokenKind::Number => self.number()?,
            TokenKind::Character => self.character()?,
            TokenKind::String => self.string()?,
            _ => return self.nested(Self::compound_unary_expression).map(|whole| self.spanning(first, whole)),
        };
        self.postfix_operators(first, primary)
    }

    /// A unary expression that may hold another.
    fn compound_unary_expression(&mut self) -> Parsed<ExprId> {
        match self.token.kind {
            TokenKind::Punct(Punct::LeftParen) => self.parenthesis(),
            TokenKind::Punct(punct) => self.prefix_operator(punct),
            TokenKind::Keyword(keyword) => self.keyword_expression(keyword),
            _ => Err(self.expected("an expression")),
        }
    }

    /// The operand of the prefix operator that is the current token.
    fn operand(&mut self) -> Parsed<ExprId> {
        self.advance();
        self.unary_expression()
    }

    fn prefix_operator(&mut self, punct: Punct) -> Parsed<ExprId> {
        let location = self.token.location;
        let op = match punct {
            Punct::Plus => None,
            Punct::Minus => Some(UnaryOp::Negate),
            Punct::Tilde => Some(UnaryOp::Complement),
            Punct::Bang => Some(UnaryOp::Not),
            Punct::Star => return self.operand().and_then(|operand| self.checker.dereference(operand, location)),
            Punct::Amp => return self.operand().and_then(|operand| self.checker.address_of(operand, location)),
            Punct::PlusPlus | Punct::MinusMinus => {
                let target = self.operand()?;
                return self.checker.step_by_one(punct, target, false, location);
            }
            Punct::AmpAmp => {
                self.advance();
                self.checker.extension(location, "the addresses of labels");
                let label = self.label_reference()?;
                self.checker.unit.labels[label].address_taken = true;
                return Ok(self.checker.make(ExprKind::LabelAddress(label), Type::VOID_POINTER, location));
            }
            _ => return Err(self.expected("an expression")),
        };
        let operand = self.operand()?;
        self.checker.unary(op, operand, location)
    }

    fn keyword_expression(&mut self, keyword: Keyword) -> Parsed<ExprId> {
        let location = self.token.location;
        let (value, ty) = match keyword {
            Keyword::Sizeof | Keyword::Alignof | Keyword::GnuAlignof => return self.size_or_alignment(keyword),
            Keyword::Extension => return self.after_extension_keywords(Self::unary_expression),
            Keyword::Real | Keyword::Imag => {
                let operand = self.operand()?;
                return self.checker.complex_part(operand, u8::from(keyword == Keyword::Imag), location);
            }
            Keyword::Generic => {
                return self.generic_selection().and_then(|chosen| self.postfix_operators(location, chosen));
            }
            Keyword::FunctionName => {
                let spelling = self.advance().name;
                self.checker.check_function_name(spelling, location);
                let name = self.checker.function_name(location);
                return self.postfix_operators(location, name);
            }
            Keyword::True => (1, Type::BOOL),
            Keyword::False => (0, Type::BOOL),
            Keyword::Nullptr => (0, Type::NULL_POINTER),
            _ => return Err(self.expected("an expression")),
        };
        self.advance();
        let constant = self.checker.integer(value, ty, location);
        self.postfix_operators(location, constant)
    }

    /// A cast, or a postfix expression that starts with a parenthesis.
    fn parenthesis(&mut self) -> Parsed<ExprId> {
        let location = self.advance().location;
        if self.starts_specifiers(self.token) {
            let pending = self.checker.pending_lengths.len();
            let result = match self.type_or_compound_literal(location)? {
                (_, Some(literal)) => literal,
                (ty, None) => {
                    let operand = self.unary_expression()?;
                    self.checker.warn_of_cast(operand, ty, location);
                    self.checker.cast(operand, ty, location)?
                }
            };
            return Ok(self.checker.after_lengths(pending, result));
        }
        let inner = if self.token.is(Punct::LeftBrace) { self.statement_expression()? } else { self.expression()? };
        self.close(Punct::RightParen, location)?;
        self.checker.unit.expressions[inner].parenthesized = true;
        self.postfix_operators(location, inner)
    }

    /// A type name and its `)`; if braces follow, also the postfix expression that starts with that compound literal.
    fn type_or_compound_literal(&mut self, location: Location) -> Parsed<(Type, Option<ExprId>)> {
        let (specifiers, declarator) = self.unchecked_type_name()?;
        let ty = declarator.ty;
        self.expect(Punct::RightParen)?;
        self.checker.require_known(ty)?;
        let is_literal = self.token.is(Punct::LeftBrace);
        self.checker.check_role(
            if is_literal { Role::CompoundLiteral } else { Role::TypeName },
            &specifiers,
            &declarator,
        );
        if !is_literal {
            return Ok((ty, None));
        }
        self.checker.feature(location, Standard::C99, "compound literals");
        if specifiers.storage.is_some() {
            self.checker.feature(location, Standard::C23, "storage classes in compound literals");
        }
        let literal = self.compound_literal(ty, &specifiers, location)?;
        Ok((ty, Some(self.postfix_operators(location, literal)?)))
    }

    fn size_or_alignment(&mut self, keyword: Keyword) -> Parsed<ExprId> {
        let (location, pending) = (self.advance().location, self.checker.pending_lengths.len());
        let names_type = self.token.is(Punct::LeftParen) && {
            let next = self.peek();
            self.starts_specifiers(next)
        };
        let (ty, operand) = if names_type {
            self.advance();
            self.type_or_compound_literal(location)?
        } else {
            (Type::VOID, Some(self.unevaluated(Self::unary_expression)?))
        };
        let ty = operand.map_or(ty, |operand| self.checker.unit.type_of(operand));
        self.checker.warn_of_measure(keyword, ty, operand, location);
        self.checker.check_measurable(keyword, ty, operand, location)?;
        let types = self.types();
        if keyword == Keyword::Sizeof && types.has_variable_size(ty) {
            self.checker
                .pending_lengths
                .extend(operand.filter(|&operand| self.checker.unit.expressions[operand].has_effects));
            let size = self.checker.make(ExprKind::SizeOf(ty), Type::SIZE, location);
            return Ok(self.checker.after_lengths(pending, size));
        }
        let answer = match (keyword, operand) {
            (Keyword::Sizeof, _) => types.size_of(ty),
            (_, Some(operand)) => self.checker.declared_alignment(operand).into(),
            // Vectors wider than the registers are laid out by their size, but need no more than those.
            (Keyword::Alignof, None) if !types.is_aligned_by_user(ty) => {
                u64::from(types.alignment_of(ty)).min(self.checker.widest_vector())
            }
            (_, None) => types.alignment_of(ty).into(),
        };
        self.checker.pending_lengths.truncate(pending);
        Ok(self.checker.integer(answer as i64, Type::SIZE, location))
    }

    /// Applies any postfix operators to the operand that has just been read, whose first token is at `first`.
    fn postfix_operators(&mut self, first: Location, mut operand: ExprId) -> Parsed<ExprId> {
        self.spanning(first, operand);
        while let TokenKind::Punct(punct) = self.token.kind {
            let location = self.token.location;
            operand = match punct {
                Punct::LeftBracket => {
                    self.advance();
                    let index = self.nested(Self::expression)?;
                    self.close(Punct::RightBracket, location)?;
                    self.checker.warn_of_character_index(index);
                    self.checker.subscript(operand, index, location)?
                }
                Punct::LeftParen => {
                    let mut arguments = self.arguments()?;
                    self.checker.call(operand, &mut arguments, self.checker.location(operand))?
                }
                Punct::Dot | Punct::Arrow => {
                    self.advance();
                    let record = if punct == Punct::Arrow { self.checker.arrow(operand, location)? } else { operand };
                    let (location, name) = (self.token.location, self.identifier()?);
                    self.checker.member_access(record, name, location)?
                }
                Punct::PlusPlus | Punct::MinusMinus => {
                    self.advance();
                    self.checker.step_by_one(punct, operand, true, location)?
                }
                _ => break,
            };
            self.spanning(first, operand);
        }
        Ok(operand)
    }

    /// An argument list with its parentheses.
    pub(super) fn arguments(&mut self) -> Parsed<SmallVec<[ExprId; 8]>> {
        let mut arguments = SmallVec::new();
        self.expect(Punct::LeftParen)?;
        let opening = self.previous;
        while !self.token.is(Punct::RightParen) || !arguments.is_empty() {
            arguments.push(self.nested(Self::assignment_expression)?);
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.close(Punct::RightParen, opening)?;
        Ok(arguments)
    }

    fn name_expression(&mut self) -> Parsed<ExprId> {
        let Token { name, location, .. } = self.token;
        let meaning = self.checker.scopes.find(Space::Ordinary, name);
        if let Some(Meaning::Typedef(_)) = meaning {
            return Err(self.expected("an expression"));
        }
        self.advance();
        if let Some(meaning) = meaning {
            self.checker.check_availability(name, meaning, location);
        }
        match meaning {
            Some(Meaning::Local(id)) => {
                let local = &mut self.checker.unit.locals[id];
                local.mentions += 1;
                let ty = local.ty;
                self.checker.capture(id);
                self.checker.require_known(ty)?;
                Ok(self.checker.make(ExprKind::Local(id), ty, location))
            }
            Some(Meaning::Global(id))
                if self.token.is(Punct::LeftParen)
                    && let Some(known) = self.redeclared_intrinsic(name, id) =>
            {
                self.intrinsic_expression(name, &known, location)
            }
            Some(Meaning::Global(id)) => {
                self.checker.require_known(self.checker.unit.globals[id].ty)?;
                self.checker.note_static_use(id, location);
                self.checker.note_nested_use(id, self.token.is(Punct::LeftParen));
                let reference = self.checker.global_reference(id, location);
                if let Some(ty) = self.checker.scopes.visible_type(name) {
                    self.checker.unit.expressions[reference].ty = ty;
                }
                Ok(reference)
            }
            Some(Meaning::Enumerator(value, ty)) => Ok(self.checker.integer(value, ty, location)),
            _ => self.undeclared_name(name, location),
        }
    }

    /// A builtin, a call that declares its function, or a mistake.
    fn undeclared_name(&mut self, name: Name, location: Location) -> Parsed<ExprId> {
        if let Some(result) = self.nested(|parser| parser.builtin_expression(name, location))? {
            return Ok(result);
        }
        if let Some(known) = self.intrinsic_named(name) {
            return self.intrinsic_expression(name, &known, location);
        }
        let is_call = self.token.is(Punct::LeftParen);
        if is_call && self.text(name).starts_with("__builtin_") {
            fail!(self.checker, location, "the builtin '{}' is not supported", self.text(name));
        }
        if !is_call || self.is_c23() && self.options().strict {
            if self.checker.excuse(name) {
                self.checker.error(location, format!("'{}' is not declared", self.text(name)));
                self.checker.suggest_value(location, name);
            }
            return Err(crate::check::Reported);
        }
        self.checker.warn_of_implicit_declaration(name, location);
        let function = self.checker.declare_implicitly(name, location);
        if !matches!(self.types().kind(self.checker.unit.globals[function].ty), TypeKind::Function(_)) {
            fail!(self.checker, location, "'{}' is declared elsewhere as an object", self.text(name));
        }
        self.checker.scopes.bind(name, Meaning::Global(function));
        Ok(self.checker.global_reference(function, location))
    }
}
