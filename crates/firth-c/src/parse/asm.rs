//! Inline assembly statements.

use super::Parser;
use crate::check::{Parsed, fail};
use crate::keyword::Keyword;
use crate::token::{Punct, TokenKind};
use crate::tree::{Asm, AsmId, AsmOperand, ExprKind};

const MAX_OPERANDS: usize = 30;

impl Parser<'_, '_> {
    /// What follows `asm`, up to the `;`.
    pub(super) fn asm_statement(&mut self) -> Parsed<AsmId> {
        let location = self.previous;
        let (mut asm, mut may_jump) = (Asm::default(), false);
        let mut seen = smallvec::SmallVec::<[Keyword; 3]>::new();
        while let TokenKind::Keyword(keyword @ (Keyword::Volatile | Keyword::Inline | Keyword::Goto)) = self.token.kind
        {
            if seen.contains(&keyword) {
                fail!(self.checker, self.token.location, "this qualifier of 'asm' is repeated");
            }
            seen.push(keyword);
            asm.volatile |= keyword != Keyword::Inline;
            may_jump |= keyword == Keyword::Goto;
            self.advance();
        }
        self.expect(Punct::LeftParen)?;
        asm.template = self.narrow_string()?;
        asm.basic = !self.token.is(Punct::Colon);
        asm.outputs = self.asm_section(|parser| parser.asm_operand(true))?;
        asm.inputs = self.asm_section(|parser| parser.asm_operand(false))?;
        asm.clobbers = self.asm_section(Self::narrow_string)?;
        asm.labels = self.asm_section(Self::jump_target)?;
        self.expect(Punct::RightParen)?;
        asm.volatile |= asm.outputs.is_empty();
        self.checker.share_memory(&mut asm)?;
        if may_jump == asm.labels.is_empty() {
            fail!(self.checker, location, "an 'asm goto', and no other 'asm', lists labels");
        }
        if asm.outputs.len() + asm.inputs.len() + asm.labels.len() > MAX_OPERANDS {
            fail!(self.checker, location, "an 'asm' can have at most {MAX_OPERANDS} operands");
        }
        if !asm.basic {
            self.checker.number_operands(&mut asm, location)?;
        }
        Ok(self.checker.unit.asms.push(asm))
    }

    /// A colon and a list, or nothing.
    fn asm_section<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        if self.eat(Punct::Colon) && !self.token.is(Punct::Colon) && !self.token.is(Punct::RightParen) {
            items.push(item(self)?);
            while self.eat(Punct::Comma) {
                items.push(item(self)?);
            }
        }
        Ok(items)
    }

    fn asm_operand(&mut self, is_output: bool) -> Parsed<AsmOperand> {
        let mut name = None;
        if self.eat(Punct::LeftBracket) {
            name = Some(self.identifier()?);
            self.expect(Punct::RightBracket)?;
        }
        let location = self.token.location;
        let constraint = self.narrow_string()?;
        let mut value = self.parenthesized(Self::expression)?;
        // GCC looks through a cast that keeps the bits, which old multiple-precision code puts on its outputs.
        while is_output
            && let ExprKind::Convert(inner) = self.checker.unit.kind(value)
            && self.checker.keeps_bits(inner, value)
        {
            value = inner;
        }
        if constraint.starts_with(['=', '+']) != is_output {
            fail!(self.checker, location, "the constraint of an output, and of no input, starts with '=' or '+'");
        }
        if is_output && !self.checker.unit.is_lvalue(value) {
            fail!(self.checker, value, "the output of an 'asm' must be an lvalue");
        }
        if is_output
            && self.checker.unit.type_of(value).is_const()
            && !self.types().is_array(self.checker.unit.type_of(value))
        {
            fail!(self.checker, value, "the output of an 'asm' cannot be read-only");
        }
        if is_output {
            self.checker.note_assignment(value);
        }
        let in_memory = self.checker.is_memory_operand(&constraint, value);
        if in_memory && self.checker.bit_field(value).is_some() {
            fail!(self.checker, value, "a bit-field cannot be an operand in memory");
        }
        if in_memory
            && matches!(self.checker.unit.kind(value), ExprKind::Global(_))
            && self.checker.unit.is_in_register(value)
        {
            fail!(self.checker, value, "a 'register' variable has no address");
        }
        if in_memory {
            self.checker.keep_in_memory(value);
            return Ok(AsmOperand { name, constraint, value, in_memory });
        }
        let value = if is_output { value } else { self.checker.value(value)? };
        let ty = self.checker.unit.type_of(value);
        let may_be_wide = self.types().vector(ty).is_some_and(|(lane, _)| self.types().size_of(lane) <= 8);
        let (size, largest) = (self.types().size_of(ty), if may_be_wide { 64 } else { 16 });
        if self.types().is_void(ty) || !size.is_power_of_two() || size > largest {
            fail!(self.checker, value, "a value of the type {} does not fit a register", self.describe(ty));
        }
        Ok(AsmOperand { name, constraint, value, in_memory })
    }
}
