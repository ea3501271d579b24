//! Statements.
//!
//! A rule emits its statements into the innermost open block, so that labels and declarations with several names need
//! no nesting.

use super::Parser;
use crate::check::{OpenBlock, OpenSwitch, Parsed, Purpose, fail, warning};
use crate::keyword::Keyword;
use crate::options::Standard;
use crate::source::Location;
use crate::token::{Punct, Token, TokenKind};
use crate::tree::{Attributes, ExprId, ExprKind, Flags, LabelId, Loop, Statement, StatementId, StatementKind, Switch};
use crate::types::Type;

impl Parser<'_, '_> {
    fn open_block(&mut self) -> OpenBlock {
        self.checker.scopes.enter();
        let first_statement = self.checker.function_state().statements.len();
        let (first_literal, start) = (self.checker.function_state().literals.len(), self.checker.position());
        OpenBlock {
            first_statement,
            first_literal,
            start,
            jumps: self.checker.jumps().begin_block(),
            location: self.token.location,
        }
    }

    /// Reads `{ ... }` into the open block, and returns where it ends.
    fn braced_items(&mut self) -> Parsed<Location> {
        self.expect(Punct::LeftBrace)?;
        let (opening, mut has_statement) = (self.previous, false);
        while !self.token.is(Punct::RightBrace) && self.token.kind != TokenKind::End {
            self.recovering(|parser| parser.block_item(&mut has_statement));
        }
        self.close(Punct::RightBrace, opening)?;
        Ok(self.previous)
    }

    /// A function's body, in the scope that holds its parameters.
    pub(super) fn function_block(&mut self) -> Parsed<(StatementId, Location)> {
        let block = OpenBlock {
            first_statement: 0,
            first_literal: 0,
            start: 0,
            jumps: self.checker.jumps().begin_block(),
            location: self.token.location,
        };
        let end = self.braced_items()?;
        Ok((self.checker.block_statement(&block), end))
    }

    /// What follows the `(` of `({ ... })`.
    pub(super) fn statement_expression(&mut self) -> Parsed<ExprId> {
        if self.checker.function.is_none() {
            fail!(self.checker, self.token.location, "a statement expression must be inside a function");
        }
        self.checker.extension(self.previous, "statement expressions");
        let tallest = std::mem::take(&mut self.checker.tallest);
        let in_static_initializer = std::mem::take(&mut self.checker.in_static_initializer);
        let block = self.open_block();
        self.checker.jumps().open_barrier("a statement expression");
        self.braced_items()?;
        let mut ty = Type::VOID;
        if let Some(&last) = self.checker.function_state().statements[block.first_statement..].last()
            && let StatementKind::Expression(result) = self.checker.unit.statements[last].kind
        {
            let result = self.checker.value(result)?;
            // The value of a bit-field is promoted by its width, which the whole will no longer show.
            let result = if self.checker.bit_field(result).is_some() { self.checker.promote(result) } else { result };
            self.checker.unit.statements[last].kind = StatementKind::Expression(result);
            ty = self.checker.unit.type_of(result).unqualified();
        }
        let statements = self.checker.block_statement(&block);
        let expression = self.checker.make(ExprKind::Statements(statements), ty, block.location);
        (self.checker.tallest, self.checker.in_static_initializer) =
            (self.checker.tallest.max(tallest), in_static_initializer);
        Ok(expression)
    }

    /// `has_statement` says whether the block has had an item that is not a declaration.
    fn block_item(&mut self, has_statement: &mut bool) -> Parsed<()> {
        let mut attributes = Attributes::default();
        let is_labeled = self.labels(&mut attributes)?;
        self.after_extension_keywords(|parser| {
            parser.attributes(&mut attributes)?;
            let Token { kind, location, .. } = parser.token;
            let declares = parser.starts_specifiers(parser.token) || parser.at_unknown_type();
            if is_labeled && (declares || parser.token.is(Punct::RightBrace)) {
                parser.checker.feature(location, Standard::C23, "labels without a statement");
            }
            match kind {
                TokenKind::Punct(Punct::RightBrace) if !is_labeled => Err(parser.expected("a statement")),
                TokenKind::Punct(Punct::RightBrace) => Ok(()),
                TokenKind::Keyword(Keyword::StaticAssert) => parser.static_assertion(),
                TokenKind::Keyword(Keyword::Label) => {
                    parser.checker.extension(location, "local labels");
                    parser.advance();
                    parser.local_labels()
                }
                _ if declares => {
                    if std::mem::take(has_statement) {
                        warning!(
                            parser.checker,
                            DeclarationAfterStatement,
                            location,
                            "this declaration follows a statement"
                        );
                        parser.checker.feature(location, Standard::C99, "declarations after statements");
                    }
                    parser.declaration(attributes)
                }
                _ => {
                    *has_statement = true;
                    parser.unlabeled_statement(&attributes)
                }
            }
        })
    }

    /// Reads any labels and the attributes that follow them, and says whether there was a label.
    fn labels(&mut self, attributes: &mut Attributes) -> Parsed<bool> {
        let mut is_labeled = false;
        loop {
            self.attributes(attributes)?;
            let kind = self.token.kind;
            match kind {
                TokenKind::Keyword(Keyword::Case) => self.case_label(false)?,
                TokenKind::Keyword(Keyword::Default) => self.case_label(true)?,
                TokenKind::Identifier if self.peek().is(Punct::Colon) => {
                    self.named_label(std::mem::take(attributes))?
                }
                _ => return Ok(is_labeled),
            }
            is_labeled = true;
        }
    }

    /// The statement that another controls, which has a scope of its own.
    fn substatement(&mut self) -> Parsed<StatementId> {
        let block = self.open_block();
        self.nested(|parser| {
            if parser.token.is(Punct::LeftBrace) {
                return parser.braced_items().map(drop);
            }
            let mut attributes = Attributes::default();
            parser.labels(&mut attributes)?;
            parser.unlabeled_statement(&attributes)
        })?;
        Ok(self.checker.block_statement(&block))
    }

    fn unlabeled_statement(&mut self, attributes: &Attributes) -> Parsed<()> {
        let location = self.token.location;
        if attributes.has(Flags::FALL_THROUGH)
            && (!self.token.is(Punct::Semicolon) || self.checker.jumps().switch.is_none())
        {
            warning!(self.checker, Constraint, location, "'fallthrough' belongs before a ';' in a 'switch'");
        } else if attributes
            .has(Flags::ISO.with(Flags::DEPRECATED).with(Flags::WARN_UNUSED_RESULT).with(Flags::NO_RETURN))
        {
            warning!(self.checker, Constraint, location, "this attribute cannot apply to a statement");
        }
        let kind = match self.token.kind {
            TokenKind::Punct(Punct::Semicolon) => return self.expect(Punct::Semicolon),
            TokenKind::Punct(Punct::LeftBrace) => {
                let block = self.open_block();
                self.nested(Self::braced_items)?;
                StatementKind::Block(self.checker.close_block(&block))
            }
            TokenKind::Keyword(Keyword::If) => self.scoped(Self::if_chain)?,
            TokenKind::Keyword(Keyword::Switch) => self.scoped(Self::switch_statement)?,
            TokenKind::Keyword(Keyword::While) => self.scoped(|parser| {
                let unrolling = parser.unrolling()?;
                parser.advance();
                let condition = parser.recovering_condition(Self::controlling_expression)?;
                parser.loop_statement(Some(condition), None, true, unrolling)
            })?,
            TokenKind::Keyword(Keyword::Do) => self.scoped(|parser| {
                let unrolling = parser.unrolling()?;
                parser.advance();
                parser.loop_statement(None, None, false, unrolling)
            })?,
            TokenKind::Keyword(Keyword::For) => self.for_statement()?,
            _ => {
                let kind = self.simple_statement(attributes)?;
                self.expect(Punct::Semicolon)?;
                // The last statement of a statement expression is its value.
                if let StatementKind::Expression(expression) = kind
                    && !(self.token.is(Punct::RightBrace) && self.peek().is(Punct::RightParen))
                {
                    self.checker.warn_of_unused_value(expression);
                }
                kind
            }
        };
        self.checker.emit(kind, location);
        Ok(())
    }

    /// A statement that holds no other, without its `;`.
    fn simple_statement(&mut self, attributes: &Attributes) -> Parsed<StatementKind> {
        let location = self.token.location;
        if self.eat_keyword(Keyword::Return) {
            self.return_statement(attributes, location)
        } else if self.eat_keyword(Keyword::Break) {
            let target = self.checker.jumps().break_target;
            self.hidden_jump(target, "'break' is not inside a loop or a 'switch'")
        } else if self.eat_keyword(Keyword::Continue) {
            let target = self.checker.jumps().continue_target;
            self.hidden_jump(target, "'continue' is not inside a loop")
        } else if self.eat_keyword(Keyword::Goto) {
            if !self.eat(Punct::Star) {
                return self.goto_target().map(StatementKind::Goto);
            }
            self.checker.extension(location, "computed 'goto'");
            let address = self.expression()?;
            let address = self.checker.value(address)?;
            if !self.types().is_pointer(self.checker.unit.type_of(address))
                && !self.checker.is_null_pointer_constant(address)
            {
                fail!(
                    self.checker,
                    address,
                    "a computed 'goto' needs a pointer, not {}",
                    self.checker.describe_value(address)
                );
            }
            let pointer = self.checker.unit.types.pointer_to(Type::VOID.with(crate::types::Qualifiers::CONST));
            self.checker
                .convert_as_if_assigned(address, pointer, Purpose::Initialization)
                .map(StatementKind::ComputedGoto)
        } else if self.eat_keyword(Keyword::Asm) {
            self.asm_statement().map(StatementKind::Asm)
        } else {
            self.expression().and_then(|expression| self.checker.discarded(expression)).map(StatementKind::Expression)
        }
    }

    fn hidden_jump(&mut self, target: Option<LabelId>, complaint: &str) -> Parsed<StatementKind> {
        target.map(StatementKind::Goto).ok_or_else(|| self.checker.error(self.previous, complaint))
    }

    fn controlling_expression(&mut self) -> Parsed<ExprId> {
        let expression = self.expression()?;
        self.checker.warn_of_assignment_as_condition(expression);
        self.checker.condition(expression)
    }

    /// An `if` with all its `else if`s, which are read by a loop so that a chain may have any length.
    fn if_chain(&mut self) -> Parsed<StatementKind> {
        let mut arms = smallvec::SmallVec::<[_; 4]>::new();
        let mut otherwise = loop {
            let location = self.advance().location;
            let condition = self.recovering_condition(Self::controlling_expression)?;
            let body = self.token;
            arms.push((condition, self.substatement()?, location));
            if !self.eat_keyword(Keyword::Else) {
                self.warn_of_empty_body(body, "if");
                break None;
            }
            if !self.token.is_keyword(Keyword::If) {
                self.warn_of_empty_body(self.token, "else");
                break Some(self.substatement()?);
            }
        };
        for &(condition, then, location) in arms[1..].iter().rev() {
            let kind = StatementKind::If(condition, then, otherwise);
            otherwise = Some(self.checker.unit.statements.push(Statement { kind, location }));
        }
        Ok(StatementKind::If(arms[0].0, arms[0].1, otherwise))
    }

    fn warn_of_empty_body(&mut self, first: Token, keyword: &str) {
        if first.is(Punct::Semicolon) && !first.location.is_in_macro() {
            warning!(
                self.checker,
                EmptyBody,
                first.location,
                "this ';' is the whole body of the '{keyword}'; write '{{}}' if that is meant"
            );
        }
    }

    fn switch_statement(&mut self) -> Parsed<StatementKind> {
        let location = self.advance().location;
        let written = self.parenthesized(Self::expression).and_then(|value| self.checker.value(value))?;
        let value = self.checker.promote(written);
        let Some(kind) = self.types().integer(self.checker.unit.type_of(value)) else {
            fail!(self.checker, value, "a 'switch' needs an integer, not {}", self.checker.describe_value(value));
        };
        let (exit, ty) = (self.checker.new_label(None, location), self.checker.unit.type_of(value));
        let width = if self.types().is_bit_int(ty) { self.types().width(ty) } else { kind.bits() };
        let jumps = self.checker.jumps();
        let open = OpenSwitch { kind, width, cases: Vec::new(), default: None, barrier: jumps.innermost_barrier() };
        let outer = (jumps.switch.replace(open), jumps.break_target.replace(exit));
        let body = self.substatement();
        let jumps = self.checker.jumps();
        jumps.break_target = outer.1;
        let Some(OpenSwitch { mut cases, default, .. }) = std::mem::replace(&mut jumps.switch, outer.0) else {
            unreachable!("the switch is still open");
        };
        self.checker.place_label(exit);
        self.checker.sort_cases(&mut cases, kind);
        let switch = Switch { value, body: body?, cases, default, exit };
        self.checker.warn_of_cases(written, &switch, location);
        Ok(StatementKind::Switch(self.checker.unit.switches.push(switch)))
    }

    /// Runs a rule for a statement with a condition, whose tags and enumeration constants are its own since C99.
    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.options().standard < Standard::C99 {
            return parse(self);
        }
        self.checker.scopes.enter();
        parse(self).inspect(|_| self.checker.scopes.leave())
    }

    /// The body of a loop and, for `do`, what follows it.
    fn loop_statement(
        &mut self,
        mut condition: Option<ExprId>,
        step: Option<ExprId>,
        tests_first: bool,
        unrolling: Option<u16>,
    ) -> Parsed<StatementKind> {
        let (next, exit) = (self.checker.new_label(None, self.previous), self.checker.new_label(None, self.previous));
        let jumps = self.checker.jumps();
        let outer = (jumps.continue_target.replace(next), jumps.break_target.replace(exit));
        let body = self.substatement();
        let jumps = self.checker.jumps();
        (jumps.continue_target, jumps.break_target) = outer;
        let body = body?;
        self.checker.place_label(next);
        self.checker.place_label(exit);
        if !tests_first {
            if !self.eat_keyword(Keyword::While) {
                return Err(self.expected("'while'"));
            }
            condition = Some(self.recovering_condition(Self::controlling_expression)?);
            self.expect(Punct::Semicolon)?;
        }
        Ok(StatementKind::Loop(self.checker.unit.loops.push(Loop {
            unrolling,
            condition,
            step,
            body,
            tests_first,
            next,
            exit,
        })))
    }

    fn for_statement(&mut self) -> Parsed<StatementKind> {
        let (unrolling, block) = (self.unrolling()?, self.open_block());
        self.advance();
        self.expect(Punct::LeftParen)?;
        self.eat_keyword(Keyword::Extension);
        if self.starts_specifiers(self.token) || self.at_attribute() || self.at_unknown_type() {
            self.checker.feature(self.token.location, Standard::C99, "declarations in 'for'");
            self.declaration(Attributes::default())?;
            if !self.is_c23()
                && self.checker.scopes.innermost().iter().any(|binding| self.checker.is_foreign_to_for(binding.meaning))
            {
                self.checker.error(block.location, "before C23, a 'for' can declare only automatic variables");
            }
        } else if self.token.is_keyword(Keyword::StaticAssert) {
            self.static_assertion()?;
        } else {
            let location = self.token.location;
            if let Some(start) = self.optional(Punct::Semicolon, Self::expression)? {
                self.checker.emit(StatementKind::Expression(start), location);
            }
        }
        let condition = self.optional(Punct::Semicolon, Self::controlling_expression)?;
        let step = self.optional(Punct::RightParen, Self::expression)?;
        let kind = self.loop_statement(condition, step, true, unrolling)?;
        self.checker.emit(kind, block.location);
        Ok(StatementKind::Block(self.checker.close_block(&block)))
    }

    /// An expression that may be absent, and the token that ends it.
    fn optional(&mut self, end: Punct, parse: fn(&mut Self) -> Parsed<ExprId>) -> Parsed<Option<ExprId>> {
        let expression = if self.token.is(end) { None } else { Some(parse(self)?) };
        self.expect(end)?;
        Ok(expression)
    }

    fn return_statement(&mut self, attributes: &Attributes, location: Location) -> Parsed<StatementKind> {
        let result = self.checker.function.as_ref().map_or(Type::VOID, |function| function.result);
        let returns_nothing = self.types().is_void(result);
        if self.token.is(Punct::Semicolon) {
            if !returns_nothing && self.options().standard >= Standard::C99 {
                warning!(
                    self.checker,
                    ReturnMismatch,
                    location,
                    "'return' without a value, in a function that returns {}",
                    self.describe(result)
                );
            }
            return Ok(StatementKind::Return(None));
        }
        let mut value = self.expression()?;
        if !returns_nothing {
            value = self.checker.convert_as_if_assigned(value, result, Purpose::Return)?;
            self.checker.warn_of_returned_address(value);
        } else if !self.types().is_void(self.checker.unit.type_of(value)) {
            warning!(
                self.checker,
                ReturnMismatch,
                (location, value),
                "'return' with a value, in a function that returns 'void'"
            );
        } else {
            self.checker.extension((location, value), "'return' with an expression of the type 'void'");
        }
        if !attributes.has(Flags::MUST_TAIL) {
            return Ok(StatementKind::Return(Some(value)));
        }
        if !matches!(self.checker.unit.kind(value), ExprKind::Call(..)) {
            fail!(self.checker, location, "'musttail' needs a call whose result is returned as it is");
        }
        Ok(StatementKind::TailCall(value))
    }
}
