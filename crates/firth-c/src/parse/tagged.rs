//! Structures, unions and enumerations.

use super::declarator::Naming;
use super::scope::Space;
use super::specifiers::Specifiers;
use super::{Meaning, Parsed, Parser, fail, warning};
use crate::keyword::Keyword;
use crate::name::Name;
use crate::options::Standard;
use crate::source::Location;
use crate::token::{Punct, TokenKind};
use crate::tree::{Attributes, Flags, NESTING_LIMIT};
use crate::types::{
    ArrayLength, EnumId, Enumeration, FieldDeclaration, IntegerKind, Packing, Record, RecordId, RecordKind, Type,
    TypeKind,
};

impl Parser<'_, '_> {
    /// The type that a tag refers to, which is declared if need be. `kind` is `None` for an enumeration.
    fn tagged_type(&mut self, tag: Option<Name>, kind: Option<RecordKind>, location: Location) -> Parsed<Type> {
        let declares = self.token.is(Punct::LeftBrace) || self.token.is(Punct::Semicolon) && kind.is_some();
        let known = match tag {
            Some(tag) if declares => self.scopes.find_here(Space::Tag, tag),
            Some(tag) => self.scopes.find(Space::Tag, tag),
            None if self.token.is(Punct::LeftBrace) => None,
            None => return Err(self.expected("a tag or '{'")),
        };
        if let Some(Meaning::Tag(ty)) = known {
            if self.types().record(ty).map(|record| record.kind) != kind {
                fail!(self, location, "this tag has been declared as {}", self.describe(ty));
            }
            return Ok(ty);
        }
        let ty = self.new_tagged_type(tag, kind);
        if let Some(tag) = tag {
            self.scopes.bind(tag, Meaning::Tag(ty));
        }
        Ok(ty)
    }

    fn new_tagged_type(&mut self, tag: Option<Name>, kind: Option<RecordKind>) -> Type {
        let types = &mut self.unit.types;
        let kind = match kind {
            Some(kind) => TypeKind::Record(types.records.push(Record::incomplete(kind, tag))),
            None => TypeKind::Enum(types.enums.push(Enumeration { tag, underlying: None, enumerators: Vec::new() })),
        };
        types.intern(kind)
    }

    /// What follows `struct` or `union`.
    pub(super) fn record_specifier(&mut self, kind: RecordKind) -> Parsed<Type> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let location = if self.token.kind == TokenKind::Identifier { self.token.location } else { self.previous };
        let tag = self.eat_identifier();
        let ty = self.tagged_type(tag, Some(kind), location)?;
        if !self.eat(Punct::LeftBrace) {
            return Ok(ty);
        }
        // C23 lets a definition be repeated word for word.
        let repeats = self.is_c23() && self.types().is_complete(ty);
        let defined = if repeats { self.new_tagged_type(tag, Some(kind)) } else { ty };
        let TypeKind::Record(id) = self.types().kind(defined) else { unreachable!("the tag's kind has been checked") };
        let (opening, mut members) = (self.previous, Vec::new());
        while !self.token.is(Punct::RightBrace) && self.token.kind != TokenKind::End {
            self.recovering(|parser| parser.after_extension_keywords(|parser| parser.member_declaration(&mut members)));
        }
        if members.is_empty() && self.is_whole() {
            self.extension(location, "structures or unions without members");
        }
        let largest_member_alignment = self.pragmas.pack;
        self.close(Punct::RightBrace, opening)?;
        self.attributes(&mut attributes)?;
        if self.types().is_complete(defined) {
            fail!(self, location, "redefinition of {}", self.describe(ty));
        }
        let packing = Packing {
            packed: attributes.has(Flags::PACKED),
            alignment: attributes.alignment,
            largest_member_alignment,
        };
        if !self.unit.types.complete_record(id, &members, packing) {
            fail!(self, location, "{} is too large", self.describe(ty));
        }
        let record = &mut self.unit.types.records[id];
        (record.may_alias, record.transparent) =
            (attributes.has(Flags::MAY_ALIAS), attributes.has(Flags::TRANSPARENT_UNION));
        self.check_record(defined, id, location)?;
        if repeats && !self.types().same_members(ty, defined) {
            fail!(self, location, "redefinition of {} with other members", self.describe(ty));
        }
        Ok(ty)
    }

    fn check_record(&mut self, ty: Type, id: RecordId, location: Location) -> Parsed<()> {
        if self.types().depth(ty) > NESTING_LIMIT {
            return Err(self.too_deep(location, "types are"));
        }
        let record = &self.types().records[id];
        let is_flexible = |ty| matches!(self.types().array(ty), Some((_, ArrayLength::Unknown)));
        if !record.is_union() && record.fields.iter().rev().skip(1).any(|field| is_flexible(field.ty)) {
            fail!(self, location, "a flexible array member must be the last of {}", self.describe(ty));
        }
        let has_flexible_member = record.fields.iter().any(|field| is_flexible(field.ty));
        if has_flexible_member && (record.is_union() || record.fields.len() == 1) {
            warning!(self, Constraint, location, "a flexible array member belongs in a structure, after other members");
        }
        let record = &self.types().records[id];
        // The names of an anonymous member are checked once, with those of the outermost record.
        if record.tag.is_none() && self.token.is(Punct::Semicolon) {
            return Ok(());
        }
        if let Some(name) = self.types().members(record).duplicate() {
            fail!(self, location, "{} has two members named '{}'", self.describe(ty), self.text(name));
        }
        Ok(())
    }

    fn member_declaration(&mut self, members: &mut Vec<FieldDeclaration>) -> Parsed<()> {
        if self.eat(Punct::Semicolon) {
            self.extension(self.previous, "an extra ';' among members");
            return Ok(());
        }
        if self.token.is_keyword(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        if !self.starts_specifiers(self.token) && !self.at_attribute() && !self.at_unknown_type() {
            return Err(self.expected("a member"));
        }
        let specifiers = self.specifiers(Attributes::default())?;
        if specifiers.storage.is_some() {
            fail!(self, specifiers.location, "a member cannot have a storage class");
        }
        if self.token.is(Punct::Semicolon) {
            let Specifiers { ty, attributes, .. } = specifiers;
            let is_untagged = self.types().record(ty).is_some_and(|record| record.tag.is_none());
            if is_untagged && self.types().variant(ty).typedef.is_none() {
                self.feature(specifiers.location, Standard::C11, "anonymous structures and unions");
                members.push(FieldDeclaration {
                    name: None,
                    ty,
                    width: None,
                    alignment: attributes.alignment,
                    packed: false,
                });
            } else {
                warning!(self, Constraint, specifiers.location, "this declares no member");
            }
        } else {
            members.push(self.member(&specifiers)?);
            while self.eat(Punct::Comma) {
                members.push(self.member(&specifiers)?);
            }
        }
        if self.token.is(Punct::RightBrace) {
            warning!(self, Constraint, self.previous, "no ';' after the last member");
            return Ok(());
        }
        self.expect(Punct::Semicolon)
    }

    fn member(&mut self, specifiers: &Specifiers) -> Parsed<FieldDeclaration> {
        let naming = if self.token.is(Punct::Colon) { Naming::Abstract } else { Naming::Required };
        let mut declarator = self.declarator(specifiers, naming)?;
        let (name, ty, location) = (declarator.name, declarator.ty, declarator.location);
        let width = if self.eat(Punct::Colon) { Some(self.bit_width(ty, name.is_some(), location)?) } else { None };
        self.attributes(&mut declarator.attributes)?;
        let described = |parser: &Self| name.map_or("", |name| parser.text(name)).to_owned();
        if self.types().has_variable_size(ty) {
            fail!(self, location, "a member of variable size, such as '{}', is not supported", described(self));
        }
        if !self.types().is_complete(ty) && !self.types().is_array(ty) {
            fail!(self, location, "the member '{}' has the incomplete type {}", described(self), self.describe(ty));
        }
        if !self.types().is_complete(ty) {
            self.feature(location, Standard::C99, "flexible array members");
        }
        let attributes = declarator.attributes;
        Ok(FieldDeclaration { name, ty, width, alignment: attributes.alignment, packed: attributes.has(Flags::PACKED) })
    }

    fn bit_width(&mut self, ty: Type, named: bool, location: Location) -> Parsed<u8> {
        let width = self.integer_constant()?;
        let Some(kind) = self.types().integer(ty).filter(|_| !ty.is_atomic()) else {
            fail!(self, location, "a bit-field cannot have the type {}", self.describe(ty));
        };
        let (least, most) = (i128::from(named), if kind == IntegerKind::Bool { 1 } else { kind.bits().into() });
        if !(least..=most).contains(&width) {
            fail!(self, location, "the width of this bit-field must be from {least} to {most}, not {width}");
        }
        Ok(width as u8)
    }

    /// What follows `enum`.
    pub(super) fn enum_specifier(&mut self) -> Parsed<Type> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let location = self.token.location;
        let tag = self.eat_identifier();
        let fixed = self.fixed_underlying_type()?;
        if fixed.is_some() {
            self.feature(location, Standard::C23, "enumerations with a fixed type");
        }
        let ty = self.tagged_type(tag, None, location)?;
        let TypeKind::Enum(id) = self.types().kind(ty) else { unreachable!("the tag's kind has been checked") };
        let enumeration = &mut self.unit.types.enums[id];
        enumeration.underlying = enumeration.underlying.or(fixed);
        if !self.eat(Punct::LeftBrace) {
            if !self.types().is_complete(ty) {
                self.extension(location, "enumerations that are named before their definition");
            }
            return Ok(ty);
        }
        if !self.types().enums[id].enumerators.is_empty() {
            fail!(self, location, "redefinition of {}", self.describe(ty));
        }
        let enumerators = self.enumerators(ty, fixed)?;
        self.attributes(&mut attributes)?;
        self.unit.types.enums[id].enumerators = enumerators;
        if fixed.is_none() {
            self.complete_enum(id, ty, &attributes, location)?;
        }
        Ok(ty)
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
        let Specifiers { ty, location, .. } = self.specifiers(Attributes::default())?;
        match self.types().kind(ty) {
            TypeKind::Integer(kind) if kind.size() <= 8 => Ok(Some(kind)),
            _ => fail!(self, location, "{} cannot underlie an enumeration", self.describe(ty)),
        }
    }

    /// The list of constants and its closing brace.
    fn enumerators(&mut self, ty: Type, fixed: Option<IntegerKind>) -> Parsed<Vec<(Name, i128)>> {
        let mut enumerators: Vec<(Name, i128)> = Vec::new();
        loop {
            let location = self.token.location;
            let name = self.identifier()?;
            self.attributes(&mut Attributes::default())?;
            let next = enumerators.last().map_or(0, |&(_, value)| value + 1);
            let value = if self.eat(Punct::Equal) { self.integer_constant()? } else { next };
            let usual = [IntegerKind::Int, IntegerKind::UnsignedInt, IntegerKind::Long, IntegerKind::UnsignedLong];
            let candidates = if fixed.is_some() { fixed.as_slice() } else { &usual };
            let Some(kind) = candidates.iter().find(|kind| kind.holds(value)) else {
                fail!(self, location, "the value of '{}' does not fit its type", self.text(name));
            };
            if *kind != IntegerKind::Int && fixed.is_none() {
                self.feature(location, Standard::C23, "enumeration constants beyond the range of 'int'");
            }
            self.check_unused_name(name, location)?;
            self.scopes.bind(name, Meaning::Enumerator(value as i64, if fixed.is_some() { ty } else { kind.ty() }));
            enumerators.push((name, value));
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::RightBrace).map(|()| enumerators);
            }
            if self.token.is(Punct::RightBrace) {
                self.feature(self.previous, Standard::C99, "a ',' after the last enumeration constant");
                return self.expect(Punct::RightBrace).map(|()| enumerators);
            }
        }
    }

    /// Chooses the integer type as GCC does: unsigned if it can be, and as small as it may be.
    fn complete_enum(&mut self, id: EnumId, ty: Type, attributes: &Attributes, location: Location) -> Parsed<()> {
        let least_size = match attributes.mode {
            Some(mode) => self.with_mode(Type::INT, mode, location).map(|ty| self.types().size_of(ty))?,
            None if attributes.has(Flags::PACKED) || self.options().short_enums => 1,
            None => 4,
        };
        let enumerators = &self.unit.types.enums[id].enumerators;
        let signed = enumerators.iter().any(|&(_, value)| value < 0);
        let sizes = [1, 2, 4, 8].into_iter().filter(|&size| size >= least_size);
        let mut kinds = sizes.filter_map(|size| IntegerKind::of_size(size, signed));
        let kind = kinds.find(|kind| enumerators.iter().all(|&(_, value)| kind.holds(value)));
        for &(name, value) in enumerators.iter().filter(|&&(_, value)| !IntegerKind::Int.holds(value)) {
            self.scopes.bind(name, Meaning::Enumerator(value as i64, ty));
        }
        self.unit.types.enums[id].underlying = Some(kind.unwrap_or(IntegerKind::Long));
        Ok(())
    }
}
