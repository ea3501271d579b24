//! Inline assembly statements.

use super::{Parsed, Parser, fail};
use crate::keyword::Keyword;
use crate::name::Name;
use crate::source::Location;
use crate::token::{Punct, TokenKind};
use crate::tree::{Asm, AsmId, AsmOperand, ExprId, ExprKind};

const MAX_OPERANDS: usize = 30;

/// The constraint letters that allow only memory.
const MEMORY_LETTERS: &str = "moV<>";
const MODIFIERS: &str = "=+&%,?!*# ";

impl Parser<'_, '_> {
    /// What follows `asm`, up to the `;`.
    pub(super) fn asm_statement(&mut self) -> Parsed<AsmId> {
        let location = self.previous;
        let (mut asm, mut may_jump) = (Asm::default(), false);
        let mut seen = smallvec::SmallVec::<[Keyword; 3]>::new();
        while let TokenKind::Keyword(keyword @ (Keyword::Volatile | Keyword::Inline | Keyword::Goto)) = self.token.kind
        {
            if seen.contains(&keyword) {
                fail!(self, self.token.location, "this qualifier of 'asm' is repeated");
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
        self.share_memory(&mut asm)?;
        if may_jump == asm.labels.is_empty() {
            fail!(self, location, "an 'asm goto', and no other 'asm', lists labels");
        }
        if asm.outputs.len() + asm.inputs.len() + asm.labels.len() > MAX_OPERANDS {
            fail!(self, location, "an 'asm' can have at most {MAX_OPERANDS} operands");
        }
        if !asm.basic {
            self.number_operands(&mut asm, location)?;
        }
        Ok(self.unit.asms.push(asm))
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
            && let ExprKind::Convert(inner) = self.unit.kind(value)
            && self.keeps_bits(inner, value)
        {
            value = inner;
        }
        if constraint.starts_with(['=', '+']) != is_output {
            fail!(self, location, "the constraint of an output, and of no input, starts with '=' or '+'");
        }
        if is_output && !self.unit.is_lvalue(value) {
            fail!(self, value, "the output of an 'asm' must be an lvalue");
        }
        if is_output && self.unit.type_of(value).is_const() && !self.types().is_array(self.unit.type_of(value)) {
            fail!(self, value, "the output of an 'asm' cannot be read-only");
        }
        if is_output {
            self.note_assignment(value);
        }
        let in_memory = self.is_memory_operand(&constraint, value);
        if in_memory && self.bit_field(value).is_some() {
            fail!(self, value, "a bit-field cannot be an operand in memory");
        }
        if in_memory && matches!(self.unit.kind(value), ExprKind::Global(_)) && self.unit.is_in_register(value) {
            fail!(self, value, "a 'register' variable has no address");
        }
        if in_memory {
            self.keep_in_memory(value);
            return Ok(AsmOperand { name, constraint, value, in_memory });
        }
        let value = if is_output { value } else { self.value(value)? };
        let ty = self.unit.type_of(value);
        let may_be_wide = self.types().vector(ty).is_some_and(|(lane, _)| self.types().size_of(lane) <= 8);
        let (size, largest) = (self.types().size_of(ty), if may_be_wide { 32 } else { 16 });
        if self.types().is_void(ty) || !size.is_power_of_two() || size > largest {
            fail!(self, value, "a value of the type {} does not fit a register", self.describe(ty));
        }
        Ok(AsmOperand { name, constraint, value, in_memory })
    }

    fn keeps_bits(&self, operand: ExprId, cast: ExprId) -> bool {
        let types = self.types();
        let [from, to] = [operand, cast].map(|expr| self.unit.type_of(expr));
        [from, to].iter().all(|&ty| types.is_integer(ty) || types.is_pointer(ty))
            && types.size_of(from) == types.size_of(to)
    }

    /// An input that is tied to an output in memory is that memory.
    fn share_memory(&mut self, asm: &mut Asm) -> Parsed<()> {
        for input in &mut asm.inputs {
            let output = input.constraint.parse().ok().and_then(|number: usize| asm.outputs.get(number));
            if let Some(output) = output.filter(|output| output.in_memory) {
                if !self.unit.are_alike(input.value, output.value) {
                    fail!(self, input.value, "an input that is tied to an output in memory must be the same object");
                }
                (input.constraint, input.in_memory) = ("m".into(), true);
            }
        }
        Ok(())
    }

    /// An operand that may be in a register is put there, unless it is an aggregate.
    fn is_memory_operand(&self, constraint: &str, value: ExprId) -> bool {
        let ty = self.unit.type_of(value);
        let mut letters = constraint.chars().filter(|&letter| !MODIFIERS.contains(letter));
        let is_aggregate =
            self.types().record(ty).is_some() || self.types().is_array(ty) && constraint.starts_with(['=', '+']);
        if is_aggregate && !constraint.contains('@') {
            letters.any(|letter| MEMORY_LETTERS.contains(letter) || "gX".contains(letter))
        } else {
            letters.all(|letter| MEMORY_LETTERS.contains(letter))
        }
    }

    /// Replaces each `[name]` in the template and the constraints by a number, and numbers the labels on from the last
    /// operand. GCC also counts a hidden input for each `+` output.
    fn number_operands(&mut self, asm: &mut Asm, location: Location) -> Parsed<()> {
        let operands = asm.outputs.iter().chain(&asm.inputs).map(|operand| operand.name);
        let names: Vec<_> = operands.chain(asm.labels.iter().map(|&label| self.unit.labels[label].name)).collect();
        let named = &names[..names.len() - asm.labels.len()];
        if let Some(name) =
            (0..named.len()).find_map(|index| named[index].filter(|_| named[..index].contains(&named[index])))
        {
            fail!(self, location, "the 'asm' has two operands named '{}'", self.text(name));
        }
        let hidden = asm.outputs.iter().filter(|operand| operand.constraint.starts_with('+')).count();
        for input in &mut asm.inputs {
            if let Some(name) = input.constraint.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                input.constraint = self.operand_number(&names, name, location)?.to_string();
            }
        }
        let (mut numbered, mut rest) = (String::new(), asm.template.as_str());
        while let Some((before, after)) = rest.split_once('%') {
            let is_modifier = |first: char| first == '%' || first.is_ascii_alphabetic();
            let (modifier, reference) = after.split_at(usize::from(after.starts_with(is_modifier)));
            let digits = reference.bytes().take_while(u8::is_ascii_digit).count();
            numbered += before;
            let start = numbered.len();
            numbered.extend(["%", modifier]);
            let mut number = reference[..digits].parse::<usize>().ok().filter(|_| !matches!(modifier, "%" | "l"));
            rest = reference;
            if modifier != "%"
                && let Some((name, after)) = reference.strip_prefix('[').and_then(|rest| rest.split_once(']'))
            {
                numbered += &number.insert(self.operand_number(&names, name, location)?).to_string();
                rest = after;
            } else if let ("l", Ok(number)) = (modifier, reference[..digits].parse::<usize>()) {
                numbered += &number.saturating_sub(hidden).to_string();
                rest = &reference[digits..];
            }
            let operand = number.and_then(|number| asm.outputs.iter().chain(&asm.inputs).nth(number));
            if let Some(segment) = operand
                .filter(|operand| operand.in_memory && modifier != "z")
                .and_then(|operand| self.unit.type_of(operand.value).segment())
            {
                numbered.insert_str(start, &format!("%%{segment}:"));
            }
        }
        asm.template = numbered + rest;
        Ok(())
    }

    fn operand_number(&mut self, names: &[Option<Name>], wanted: &str, location: Location) -> Parsed<usize> {
        match names.iter().position(|name| name.is_some_and(|name| self.text(name) == wanted)) {
            Some(number) => Ok(number),
            None => fail!(self, location, "the 'asm' has no operand named '{wanted}'"),
        }
    }
}
