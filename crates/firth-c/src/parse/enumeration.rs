//! Enumerations.

use rustc_hash::FxHashMap;

use super::Parser;
use crate::check::{Meaning, Parsed, Specifiers, fail, warning};
use crate::name::Name;
use crate::options::Standard;
use crate::source::Location;
use crate::token::Punct;
use crate::tree::{Attributes, Flags};
use crate::types::{EnumId, Enumeration, IntegerKind, Type, TypeKind};

impl Parser<'_, '_> {
    /// What follows `enum`.
    pub(super) fn enum_specifier(&mut self) -> Parsed<Type> {
        let (mut attributes, has_standard_list) = (Attributes::default(), self.token.is(Punct::LeftBracket));
        self.attributes(&mut attributes)?;
        let location = self.token.location;
        let tag = self.eat_identifier();
        let fixed = self.fixed_underlying_type()?;
        if (has_standard_list || fixed.is_some())
            && !self.token.is(Punct::LeftBrace)
            && !self.token.is(Punct::Semicolon)
        {
            fail!(self.checker, location, "attributes and an underlying type can stand only where the tag is declared");
        }
        if fixed.is_some() {
            self.checker.feature(location, Standard::C23, "enumerations with a fixed type");
        }
        let ty = self.tagged_type(tag, None, self.token.is(Punct::LeftBrace) || fixed.is_some(), location)?;
        let TypeKind::Enum(id) = self.types().kind(ty) else { unreachable!("the tag's kind has been checked") };
        let Enumeration { underlying, ref enumerators, .. } = self.types().enums[id];
        let restates_type = fixed.is_some() || self.token.is(Punct::LeftBrace) && enumerators.is_empty();
        if restates_type && underlying.is_some() && underlying != fixed {
            fail!(self.checker, location, "{} has been declared with another underlying type", self.describe(ty));
        }
        self.checker.unit.types.enums[id].underlying = underlying.or(fixed);
        if !self.eat(Punct::LeftBrace) {
            if !self.types().is_complete(ty) {
                self.checker.extension(location, "enumerations that are named before their definition");
            }
            return Ok(ty);
        }
        self.enum_definition(id, ty, fixed, attributes, location).map(|()| ty)
    }

    /// What follows the `{`.
    fn enum_definition(
        &mut self,
        id: EnumId,
        ty: Type,
        fixed: Option<IntegerKind>,
        mut attributes: Attributes,
        location: Location,
    ) -> Parsed<()> {
        let Enumeration { tag, underlying, .. } = self.types().enums[id];
        let constants = |parser: &Self| FxHashMap::from_iter(parser.types().enums[id].enumerators.iter().copied());
        // C23 lets a definition be repeated.
        let earlier = constants(self);
        let enumerators =
            if earlier.is_empty() || self.is_c23() { self.enumerators(ty, fixed, &earlier)? } else { Vec::new() };
        // The list itself may hold another definition.
        if constants(self) != earlier
            || !earlier.is_empty() && earlier != FxHashMap::from_iter(enumerators.iter().copied())
        {
            fail!(self.checker, location, "redefinition of {}", self.describe(ty));
        }
        self.gnu_attributes(&mut attributes)?;
        self.checker.note_availability(tag.unwrap_or_default(), Meaning::Tag(ty), &attributes);
        self.checker.unit.types.enums[id].enumerators = enumerators;
        if fixed.is_none() {
            self.checker.complete_enum(id, ty, &attributes, location)?;
        }
        if !earlier.is_empty() && underlying != self.types().enums[id].underlying {
            fail!(self.checker, location, "{} has been declared with another underlying type", self.describe(ty));
        }
        if let Some(tag) = tag.filter(|_| self.is_c23() && earlier.is_empty()) {
            self.checker.unit.types.match_definition(tag, ty);
        }
        Ok(())
    }

    fn fixed_underlying_type(&mut self) -> Parsed<Option<IntegerKind>> {
        if !self.token.is(Punct::Colon) {
            return Ok(None);
        }
        let next = self.peek();
        if !self.starts_specifiers(next) {
            return Ok(None);
        }
        self.advance();
        let Specifiers { ty, location, storage, .. } = self.specifiers(Attributes::default())?;
        if storage.is_some() {
            fail!(self.checker, location, "an underlying type cannot have a storage class");
        }
        match self.types().kind(ty) {
            TypeKind::Integer(kind) if kind.size() <= 8 => Ok(Some(kind)),
            _ => fail!(self.checker, location, "{} cannot underlie an enumeration", self.describe(ty)),
        }
    }

    /// The list of constants and its closing brace. It may repeat the `earlier` ones.
    fn enumerators(
        &mut self,
        ty: Type,
        fixed: Option<IntegerKind>,
        earlier: &FxHashMap<Name, i128>,
    ) -> Parsed<Vec<(Name, i128)>> {
        let (mut enumerators, mut previous) = (Vec::new(), (-1, IntegerKind::Int));
        loop {
            let (location, name, mut attributes) = (self.token.location, self.identifier()?, Attributes::default());
            self.attributes(&mut attributes)?;
            if attributes.has(Flags::ISO_NO_DISCARD.with(Flags::ISO_NO_RETURN).with(Flags::FALL_THROUGH)) {
                warning!(self.checker, Constraint, location, "this attribute cannot apply to an enumeration constant");
            }
            let is_given = self.eat(Punct::Equal);
            let (value, own) = if is_given { self.typed_integer_constant()? } else { (previous.0 + 1, previous.1) };
            if !is_given && fixed.is_none() && !self.is_c23() && !own.holds(value) {
                fail!(self.checker, location, "the value of '{}' overflows '{}'", self.text(name), own.spelling());
            }
            // Until the list ends, a value beyond `int` keeps the type in which it was computed.
            let usual = [IntegerKind::Int, own, IntegerKind::Long, IntegerKind::UnsignedLong];
            let candidates = if fixed.is_some() { fixed.as_slice() } else { &usual };
            let Some(&kind) = candidates.iter().find(|kind| kind.size() <= 8 && kind.holds(value)) else {
                fail!(self.checker, location, "the value of '{}' does not fit its type", self.text(name));
            };
            if kind != IntegerKind::Int && fixed.is_none() {
                self.checker.feature(location, Standard::C23, "enumeration constants beyond the range of 'int'");
            }
            if !earlier.contains_key(&name) {
                self.checker.check_unused_name(name, location)?;
            }
            let meaning = Meaning::Enumerator(value as i64, if fixed.is_some() { ty } else { kind.ty() });
            self.checker.scopes.bind(name, meaning);
            self.checker.note_availability(name, meaning, &attributes);
            enumerators.push((name, value));
            previous = (value, kind);
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::RightBrace).map(|()| enumerators);
            }
            if self.token.is(Punct::RightBrace) {
                self.checker.feature(self.previous, Standard::C99, "a ',' after the last enumeration constant");
                return self.expect(Punct::RightBrace).map(|()| enumerators);
            }
        }
    }
}
