//! `_Generic`, and the builtins that take types or names as arguments.

use smallvec::SmallVec;

use super::Parser;
use crate::check::{Parsed, fail};
use crate::features::{SpecialForm, special_form};
use crate::keyword::Keyword;
use crate::name::Name;
use crate::options::Standard;
use crate::source::Location;
use crate::token::Punct;
use crate::tree::{Builtin, ExprId};
use crate::types::Type;

/// Each association of a `_Generic` is checked against this many of the first.
const MAX_COMPARED_ASSOCIATIONS: usize = 64;

impl Parser<'_, '_> {
    /// Reads the use of a builtin whose name has just been read, if it is one.
    pub(super) fn builtin_expression(&mut self, name: Name, location: Location) -> Parsed<Option<ExprId>> {
        if let Some(form) = special_form(self.text(name)) {
            let pending = self.checker.pending_lengths.len();
            let result = self.parenthesized(|parser| match form {
                SpecialForm::ChooseExpression => parser.choose_expression(),
                SpecialForm::ConvertVector => parser.convert_vector(location),
                SpecialForm::OffsetOf => parser.offset_of(location),
                SpecialForm::TypesCompatible => parser.types_compatible(location),
                SpecialForm::VaArg => parser.va_arg(location),
            })?;
            if self.checker.unit.literal(result).is_some() {
                self.checker.pending_lengths.truncate(pending);
            }
            return Ok(Some(self.checker.after_lengths(pending, result)));
        }
        if let Some(generic) = crate::features::generic_builtin(self.text(name)) {
            let mut arguments = self.arguments()?;
            return self.checker.call_generic(generic, name, &mut arguments, location).map(Some);
        }
        Ok(self
            .checker
            .declare_builtin(name, location)
            .map(|function| self.checker.global_reference(function, location)))
    }

    fn argument_before_comma(&mut self) -> Parsed<ExprId> {
        let argument = self.assignment_expression()?;
        self.expect(Punct::Comma)?;
        Ok(argument)
    }

    fn choose_expression(&mut self) -> Parsed<ExprId> {
        let test = self.argument_before_comma()?;
        let chosen = match self.checker.unit.evaluate_initializer(test) {
            Some(crate::constant::Constant::Real(value)) => !value.is_zero(),
            _ => self.checker.require_integer_constant(test)? != 0,
        };
        let yes = self.guarded(chosen, Self::argument_before_comma)?;
        let no = self.guarded(!chosen, Self::assignment_expression)?;
        Ok(if chosen { yes } else { no })
    }

    fn convert_vector(&mut self, location: Location) -> Parsed<ExprId> {
        let (vector, ty) = (self.argument_before_comma()?, self.type_name()?);
        let lanes =
            |ty| self.types().vector(ty).filter(|&(lane, _)| self.types().is_real(lane)).map(|(_, lanes)| lanes);
        if lanes(ty).is_none() || lanes(ty) != lanes(self.checker.unit.type_of(vector)) {
            fail!(
                self.checker,
                location,
                "cannot convert {} to {} lane by lane",
                self.checker.describe_value(vector),
                self.describe(ty)
            );
        }
        Ok(self.checker.builtin(Builtin::ConvertVector, &[vector], ty.unqualified(), location))
    }

    /// The address of the member in a record at address zero.
    fn offset_of(&mut self, location: Location) -> Parsed<ExprId> {
        let ty = self.type_name()?;
        self.expect(Punct::Comma)?;
        let pointer = self.checker.unit.types.pointer_to(ty);
        let null = self.checker.integer(0, pointer, location);
        let mut member = self.checker.dereference(null, location)?;
        loop {
            let (location, name) = (self.token.location, self.identifier()?);
            member = self.checker.member_access(member, name, location)?;
            while self.eat(Punct::LeftBracket) {
                if self.types().is_pointer(self.checker.unit.type_of(member)) {
                    fail!(self.checker, location, "'offsetof' cannot follow a pointer");
                }
                let index = self.expression()?;
                self.expect(Punct::RightBracket)?;
                member = self.checker.subscript(member, index, location)?;
            }
            if self.types().is_array(self.checker.unit.type_of(member)) && self.eat(Punct::Arrow) {
                member = self.checker.dereference(member, location)?;
            } else if !self.eat(Punct::Dot) {
                break;
            }
        }
        let address = self.checker.address_of(member, location)?;
        let offset = self.checker.convert(address, Type::SIZE);
        Ok(self.checker.folded(offset))
    }

    fn types_compatible(&mut self, location: Location) -> Parsed<ExprId> {
        let first = self.type_name()?;
        self.expect(Punct::Comma)?;
        let second = self.type_name()?;
        Ok(self.checker.integer(self.types().compatible_unqualified(first, second).into(), Type::INT, location))
    }

    fn va_arg(&mut self, location: Location) -> Parsed<ExprId> {
        let list = self.argument_before_comma().and_then(|list| self.checker.va_list_argument(list))?;
        let ty = self.type_name()?;
        if !self.types().is_complete(ty) || self.types().is_array(ty) {
            fail!(self.checker, location, "an argument cannot have the type {}", self.describe(ty));
        }
        self.checker.require_fixed_size(ty, location)?;
        let argument = self.checker.builtin(Builtin::VaArg, &[list], self.types().promoted_argument(ty), location);
        Ok(self.checker.convert(argument, ty.unqualified()))
    }

    pub(super) fn generic_selection(&mut self) -> Parsed<ExprId> {
        let location = self.advance().location;
        self.checker.feature(location, Standard::C11, "'_Generic'");
        self.expect(Punct::LeftParen)?;
        let names_type = self.starts_specifiers(self.token);
        if names_type {
            self.checker.extension(location, "'_Generic' that selects by a type");
        }
        let (controlling, selecting) = if names_type {
            self.type_name().map(|ty| (ty, Some(ty)))?
        } else {
            let operand = self.unevaluated(Self::assignment_expression)?;
            (self.checker.unit.types.decayed(self.checker.unit.type_of(operand)), self.checker.selecting_type(operand))
        };
        let (mut chosen, mut default, mut types) = (None, None, SmallVec::<[Type; 16]>::new());
        while self.eat(Punct::Comma) {
            let association = self.token.location;
            let ty = if self.eat_keyword(Keyword::Default) { None } else { Some(self.type_name()?) };
            self.expect(Punct::Colon)?;
            if let Some(ty) = ty {
                self.checker.check_association(ty, &types, names_type, association)?;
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
                fail!(self.checker, association, "two associations of '_Generic' match {}", self.describe(controlling));
            }
        }
        self.expect(Punct::RightParen)?;
        match chosen.or(default) {
            Some(result) => Ok(result),
            None => {
                fail!(self.checker, location, "no association of '_Generic' matches {}", self.describe(controlling))
            }
        }
    }
}
