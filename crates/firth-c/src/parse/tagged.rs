//! Tags, structures and unions.

use super::Parser;
use super::declarator::Naming;
use crate::check::{Meaning, Parsed, Role, Space, Specifiers, fail, warning};
use crate::keyword::Keyword;
use crate::name::Name;
use crate::options::Standard;
use crate::source::Location;
use crate::token::{Punct, TokenKind};
use crate::tree::{Attributes, Flags, NESTING_LIMIT};
use crate::types::{FieldDeclaration, IntegerKind, Packing, Record, RecordId, RecordKind, Type, TypeKind, Types};

impl Parser<'_, '_> {
    /// The type that a tag refers to, which is declared if need be. `kind` is `None` for an enumeration.
    /// If the specifier `declares` the tag, those of outer scopes do not count.
    pub(super) fn tagged_type(
        &mut self,
        tag: Option<Name>,
        kind: Option<RecordKind>,
        declares: bool,
        location: Location,
    ) -> Parsed<Type> {
        if self.token.is(Punct::Semicolon) && tag.is_some_and(|tag| self.checker.scopes.find(Space::Tag, tag).is_some())
        {
            self.after_known_tag = self.token.location;
        }
        let known = match tag {
            Some(tag) if declares => self.checker.scopes.find_here(Space::Tag, tag),
            Some(tag) => self.checker.scopes.find(Space::Tag, tag),
            None if self.token.is(Punct::LeftBrace) => None,
            None => return Err(self.expected("a tag or '{'")),
        };
        if let Some(Meaning::Tag(ty)) = known {
            if self.types().record(ty).map(|record| record.kind) != kind {
                fail!(self.checker, location, "this tag has been declared as {}", self.describe(ty));
            }
            if !declares {
                self.checker.check_availability(tag.unwrap_or_default(), Meaning::Tag(ty), location);
            }
            return Ok(ty);
        }
        let ty = self.checker.new_tagged_type(tag, kind);
        if let Some(tag) = tag {
            self.checker.scopes.bind(tag, Meaning::Tag(ty));
        }
        Ok(ty)
    }

    /// What follows `struct` or `union`.
    pub(super) fn record_specifier(&mut self, kind: RecordKind) -> Parsed<Type> {
        let (mut attributes, has_standard_list) = (Attributes::default(), self.token.is(Punct::LeftBracket));
        self.attributes(&mut attributes)?;
        let location = if self.token.kind == TokenKind::Identifier { self.token.location } else { self.previous };
        let tag = self.eat_identifier();
        let declares = self.token.is(Punct::LeftBrace) || self.token.is(Punct::Semicolon);
        if has_standard_list && !declares {
            fail!(self.checker, location, "these attributes can stand only where the tag is declared");
        }
        let ty = self.tagged_type(tag, Some(kind), declares, location)?;
        if self.eat(Punct::LeftBrace) {
            self.record_definition(ty, &mut attributes, location)?;
            self.checker.note_availability(tag.unwrap_or_default(), Meaning::Tag(ty), &attributes);
        }
        self.checker.capture_lengths(ty);
        Ok(ty)
    }

    /// What follows the `{`.
    fn record_definition(&mut self, ty: Type, attributes: &mut Attributes, location: Location) -> Parsed<()> {
        let Some(&Record { tag, kind, .. }) = self.types().record(ty) else { unreachable!("it is a record") };
        // C23 lets a definition be repeated word for word.
        let repeats = self.is_c23() && self.types().is_complete(ty);
        let defined = if repeats { self.checker.new_tagged_type(tag, Some(kind)) } else { ty };
        let TypeKind::Record(id) = self.types().kind(defined) else { unreachable!("the tag's kind has been checked") };
        if tag.is_some() && self.open_records.contains(&ty) {
            fail!(self.checker, location, "{} is defined inside itself", self.describe(ty));
        }
        let (opening, mut members) = (self.previous, Vec::new());
        self.open_records.push(ty);
        while !self.token.is(Punct::RightBrace) && self.token.kind != TokenKind::End {
            self.recovering(|parser| parser.after_extension_keywords(|parser| parser.member_declaration(&mut members)));
        }
        self.open_records.pop();
        if members.is_empty() && self.checker.is_whole() {
            self.checker.extension(location, "structures or unions without members");
        }
        let largest_member_alignment = self.checker.pragmas.pack;
        self.close(Punct::RightBrace, opening)?;
        self.gnu_attributes(attributes)?;
        if attributes.has(Flags::ISO_NO_RETURN.with(Flags::FALL_THROUGH)) {
            warning!(self.checker, Constraint, location, "this attribute cannot apply to a type");
        }
        if self.types().is_complete(defined) {
            fail!(self.checker, location, "redefinition of {}", self.describe(ty));
        }
        let packing = Packing {
            packed: attributes.has(Flags::PACKED) || self.options().pack_records,
            alignment: attributes.alignment,
            microsoft: attributes.has(Flags::MS_LAYOUT) && self.checker.types().target.has_instruction_sets
                || self.options().ms_bit_fields && !attributes.has(Flags::GCC_LAYOUT),
            largest_gap_alignment: self.options().initial_pack,
            largest_member_alignment,
        };
        if !self.checker.unit.types.complete_record(id, &members, packing) {
            fail!(self.checker, location, "{} is too large", self.describe(ty));
        }
        if members.iter().any(|member| self.types().has_variable_size(member.ty)) {
            self.checker.lay_out_at_run_time(id, location)?;
            self.checker.guard_variably_modified(defined);
        }
        let record = &mut self.checker.unit.types.records[id];
        (record.may_alias, record.transparent) =
            (attributes.has(Flags::MAY_ALIAS), attributes.has(Flags::TRANSPARENT_UNION));
        if attributes.has(Flags::BIG_ENDIAN)
            || self.checker.pragmas.is_big_endian && !attributes.has(Flags::LITTLE_ENDIAN)
        {
            self.checker.reverse_storage_order(id, location)?;
        }
        self.check_record(defined, id, location)?;
        if repeats && !self.types().same_contents(ty, defined, Types::are_same) {
            fail!(self.checker, location, "redefinition of {} with other members", self.describe(ty));
        }
        if let Some(tag) = tag.filter(|_| self.is_c23() && !repeats) {
            self.checker.unit.types.match_definition(tag, ty);
        }
        Ok(())
    }

    fn check_record(&mut self, ty: Type, id: RecordId, location: Location) -> Parsed<()> {
        if self.types().depth(ty) > NESTING_LIMIT {
            return Err(self.checker.too_deep(location, "types are"));
        }
        let record = &self.types().records[id];
        let is_flexible = |ty| self.types().is_open_array(ty);
        if !record.is_union() && record.fields.iter().rev().skip(1).any(|field| is_flexible(field.ty)) {
            fail!(self.checker, location, "a flexible array member must be the last of {}", self.describe(ty));
        }
        let has_flexible_member = record.fields.iter().any(|field| is_flexible(field.ty));
        let named = record.fields.iter().filter(|field| !field.is_padding()).count();
        if has_flexible_member && (record.is_union() || named == 1) {
            fail!(self.checker, location, "a flexible array member belongs in a structure, after other members");
        } else if named == 0 && !record.fields.is_empty() {
            self.checker.extension(location, "structures or unions without named members");
        } else if !record.is_union() && record.fields.iter().any(|field| self.types().ends_in_flexible_array(field.ty))
        {
            self.checker.extension(location, "members that have a flexible array member");
        } else if record.fields.iter().any(|field| self.types().is_variably_modified(field.ty)) {
            self.checker.extension(location, "members of variably modified types");
        }
        let record = &self.types().records[id];
        // The names of an anonymous member are checked once, with those of the outermost record.
        if record.tag.is_none() && self.token.is(Punct::Semicolon) && !self.open_records.is_empty() {
            return Ok(());
        }
        if let Some(name) = self.types().members(record).duplicate() {
            fail!(self.checker, location, "{} has two members named '{}'", self.describe(ty), self.text(name));
        }
        Ok(())
    }

    fn member_declaration(&mut self, members: &mut Vec<FieldDeclaration>) -> Parsed<()> {
        if self.eat(Punct::Semicolon) {
            self.checker.extension(self.previous, "an extra ';' among members");
            return Ok(());
        }
        if self.token.is_keyword(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        if !self.starts_specifiers(self.token) && !self.at_attribute() && !self.at_unknown_type() {
            return Err(self.expected("a member"));
        }
        let specifiers = self.specifiers(Attributes::default())?;

        if self.token.is(Punct::Semicolon) || self.token.is(Punct::RightBrace) {
            let ty = specifiers.ty;
            let is_untagged = self.types().record(ty).is_some_and(|record| record.tag.is_none());
            let is_microsoft = self.options().ms_extensions && self.types().record(ty).is_some();
            if is_microsoft && !self.types().is_complete(ty) {
                fail!(
                    self.checker,
                    specifiers.location,
                    "an anonymous member cannot have the incomplete type {}",
                    self.describe(ty)
                );
            }
            if is_microsoft || is_untagged && self.types().variant(ty).typedef.is_none() {
                self.checker.feature(specifiers.location, Standard::C11, "anonymous structures and unions");
                self.checker.check_alignas(&specifiers, ty, specifiers.location);
                // As in GCC, attributes in front of an anonymous member have no effect.
                let alignment = specifiers.alignas.filter(|&bytes| bytes != 0);
                members.push(FieldDeclaration { alignment, ..FieldDeclaration::plain(None, ty) });
            } else {
                warning!(self.checker, Constraint, specifiers.location, "this declares no member");
            }
        } else {
            members.push(self.member(&specifiers)?);
            while self.eat(Punct::Comma) {
                members.push(self.member(&specifiers)?);
            }
        }
        if self.token.is(Punct::RightBrace) {
            warning!(self.checker, Constraint, self.previous, "no ';' after the last member");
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
        let ty = self.checker.reshape(ty, &mut declarator.attributes, location)?;
        if width.is_some_and(|width| u64::from(width) > 8 * self.types().size_of(ty) || !self.types().is_integer(ty)) {
            fail!(self.checker, location, "this bit-field does not fit the type {}", self.describe(ty));
        }
        self.checker.check_role(if width.is_some() { Role::BitField } else { Role::Member }, specifiers, &declarator);
        let described = |parser: &Self| name.map_or("", |name| parser.text(name)).to_owned();
        if !self.types().is_complete(ty) && !self.types().is_array(ty) {
            fail!(
                self.checker,
                location,
                "the member '{}' has the incomplete type {}",
                described(self),
                self.describe(ty)
            );
        }
        if !self.types().is_complete(ty) {
            self.checker.feature(location, Standard::C99, "flexible array members");
        }
        let attributes = declarator.attributes;
        let (packed, unavailable) = (attributes.has(Flags::PACKED), attributes.has(Flags::UNAVAILABLE));
        Ok(FieldDeclaration { name, ty, width, alignment: attributes.alignment, packed, unavailable })
    }

    fn bit_width(&mut self, ty: Type, named: bool, location: Location) -> Parsed<u8> {
        let width = self.integer_constant()?;
        let Some(kind) = self.types().integer(ty).filter(|_| !ty.is_atomic()) else {
            fail!(self.checker, location, "a bit-field cannot have the type {}", self.describe(ty));
        };
        if !matches!(kind, IntegerKind::Bool | IntegerKind::Int | IntegerKind::UnsignedInt) {
            self.checker.feature(location, Standard::C99, "bit-fields of this type");
        }
        let (least, most) =
            (i128::from(named), if kind == IntegerKind::Bool { 1 } else { self.types().width(ty).into() });
        if !(least..=most).contains(&width) {
            fail!(self.checker, location, "the width of this bit-field must be from {least} to {most}, not {width}");
        }
        Ok(width as u8)
    }
}
