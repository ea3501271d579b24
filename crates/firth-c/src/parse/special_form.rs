//! `_Generic`, and the builtins that take types or names as arguments.

use smallvec::SmallVec;

use super::{Parsed, Parser, fail};
use crate::keyword::Keyword;
use crate::name::Name;
use crate::options::Standard;
use crate::source::Location;
use crate::token::Punct;
use crate::tree::{Builtin, ExprId};
use crate::types::Type;

/// Each association of a `_Generic` is checked against this many of the first.
const MAX_COMPARED_ASSOCIATIONS: usize = 64;

type Form<'a, 'c> = fn(&mut Parser<'a, 'c>, Location) -> Parsed<ExprId>;

/// The rule for what stands between a special form's parentheses.
fn special_form<'a, 'c>(name: &str) -> Option<Form<'a, 'c>> {
    Some(match name {
        "__builtin_choose_expr" => Parser::choose_expression,
        "__builtin_convertvector" => Parser::convert_vector,
        "__builtin_offsetof" => Parser::offset_of,
        "__builtin_types_compatible_p" => Parser::types_compatible,
        "__builtin_va_arg" => Parser::va_arg,
        _ => return None,
    })
}

pub(crate) fn is_special_form(name: &str) -> bool {
    special_form(name).is_some()
}

impl Parser<'_, '_> {
    /// Reads the use of a builtin whose name has just been read, if it is one.
    pub(super) fn builtin_expression(&mut self, name: Name, location: Location) -> Parsed<Option<ExprId>> {
        if let Some(form) = special_form(self.text(name)) {
            let pending = self.pending_lengths.len();
            let result = self.parenthesized(|parser| form(parser, location))?;
            if self.unit.literal(result).is_some() {
                self.pending_lengths.truncate(pending);
            }
            return Ok(Some(self.after_lengths(pending, result)));
        }
        if let Some(generic) = crate::check::generic_builtin(self.text(name)) {
            let mut arguments = self.arguments()?;
            return self.call_generic(generic, name, &mut arguments, location).map(Some);
        }
        Ok(self.declare_builtin(name, location).map(|function| self.global_reference(function, location)))
    }

    fn argument_before_comma(&mut self) -> Parsed<ExprId> {
        let argument = self.assignment_expression()?;
        self.expect(Punct::Comma)?;
        Ok(argument)
    }

    fn choose_expression(&mut self, _: Location) -> Parsed<ExprId> {
        let test = self.argument_before_comma()?;
        let chosen = match self.unit.evaluate_initializer(test) {
            Some(crate::constant::Constant::Real(value)) => !value.is_zero(),
            _ => self.require_integer_constant(test)? != 0,
        };
        let yes = self.guarded(chosen, Self::argument_before_comma)?;
        let no = self.guarded(!chosen, Self::assignment_expression)?;
        Ok(if chosen { yes } else { no })
    }

    fn convert_vector(&mut self, location: Location) -> Parsed<ExprId> {
        let (vector, ty) = (self.argument_before_comma()?, self.type_name()?);
        let lanes = |ty| self.types().vector(ty).map(|(_, lanes)| lanes);
        if lanes(ty).is_none() || lanes(ty) != lanes(self.unit.type_of(vector)) {
            fail!(
                self,
                location,
                "cannot convert {} to {} lane by lane",
                self.describe_value(vector),
                self.describe(ty)
            );
        }
        Ok(self.builtin(Builtin::ConvertVector, &[vector], ty.unqualified(), location))
    }

    /// The address of the member in a record at address zero.
    fn offset_of(&mut self, location: Location) -> Parsed<ExprId> {
        let ty = self.type_name()?;
        self.expect(Punct::Comma)?;
        let pointer = self.unit.types.pointer_to(ty);
        let null = self.integer(0, pointer, location);
        let mut member = self.dereference(null, location)?;
        loop {
            let (location, name) = (self.token.location, self.identifier()?);
            member = self.member_access(member, name, location)?;
            while self.eat(Punct::LeftBracket) {
                let index = self.expression()?;
                self.expect(Punct::RightBracket)?;
                member = self.subscript(member, index, location)?;
            }
            if self.types().is_array(self.unit.type_of(member)) && self.eat(Punct::Arrow) {
                member = self.dereference(member, location)?;
            } else if !self.eat(Punct::Dot) {
                break;
            }
        }
        let address = self.address_of(member, location)?;
        let offset = self.convert(address, Type::SIZE);
        Ok(self.folded(offset))
    }

    fn types_compatible(&mut self, location: Location) -> Parsed<ExprId> {
        let first = self.type_name()?;
        self.expect(Punct::Comma)?;
        let second = self.type_name()?;
        Ok(self.integer(self.types().compatible_unqualified(first, second).into(), Type::INT, location))
    }

    fn va_arg(&mut self, location: Location) -> Parsed<ExprId> {
        let list = self.argument_before_comma().and_then(|list| self.va_list_argument(list))?;
        let ty = self.type_name()?;
        if !self.types().is_complete(ty) || self.types().is_array(ty) {
            fail!(self, location, "an argument cannot have the type {}", self.describe(ty));
        }
        let argument = self.builtin(Builtin::VaArg, &[list], self.types().promoted_argument(ty), location);
        Ok(self.convert(argument, ty.unqualified()))
    }

    /// Selecting by a type instead of an expression allows the types that no value has.
    fn check_association(&mut self, ty: Type, earlier: &[Type], by_type: bool, location: Location) -> Parsed<()> {
        self.require_known(ty)?;
        if self.types().is_variably_modified(ty) || !by_type && !self.types().is_complete(ty) {
            fail!(self, location, "an association of '_Generic' cannot have the type {}", self.describe(ty));
        }
        if earlier.iter().any(|&other| self.types().compatible(ty, other)) {
            fail!(self, location, "two associations of '_Generic' match {}", self.describe(ty));
        }
        Ok(())
    }

    pub(super) fn generic_selection(&mut self) -> Parsed<ExprId> {
        let location = self.advance().location;
        self.feature(location, Standard::C11, "'_Generic'");
        self.expect(Punct::LeftParen)?;
        let names_type = self.starts_specifiers(self.token);
        let (controlling, selecting) = if names_type {
            self.type_name().map(|ty| (ty, Some(ty)))?
        } else {
            let operand = self.unevaluated(Self::assignment_expression)?;
            (self.unit.types.decayed(self.unit.type_of(operand)), self.selecting_type(operand))
        };
        let (mut chosen, mut default, mut types) = (None, None, SmallVec::<[Type; 16]>::new());
        while self.eat(Punct::Comma) {
            let association = self.token.location;
            let ty = if self.eat_keyword(Keyword::Default) { None } else { Some(self.type_name()?) };
            self.expect(Punct::Colon)?;
            if let Some(ty) = ty {
                self.check_association(ty, &types, names_type, association)?;
                types.extend((types.len() < MAX_COMPARED_ASSOCIATIONS).then_some(ty));
            }
            let matches = ty.map(|ty| selecting.is_some_and(|selecting| self.types().compatible(ty, selecting)));
            let result = self.guarded(matches.unwrap_or(chosen.is_none()), Self::assignment_expression)?;
            let place = match matches {
                None => &mut default,
                Some(true) => &mut chosen,
                Some(false) => continue,
            };
            if place.replace(result).is_some() {
                fail!(self, association, "two associations of '_Generic' match {}", self.describe(controlling));
            }
        }
        self.expect(Punct::RightParen)?;
        match chosen.or(default) {
            Some(result) => Ok(result),
            None => fail!(self, location, "no association of '_Generic' matches {}", self.describe(controlling)),
        }
    }
}
