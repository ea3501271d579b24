//! Initializers (C17 6.7.9) and compound literals.

use smallvec::smallvec;

use super::Parser;
use crate::check::{Frame, Frames, Image, Parsed, Purpose, Specifiers, Storage, Subobject, fail};
use crate::options::Standard;
use crate::source::Location;
use crate::token::{Punct, TokenKind};
use crate::tree::{ExprId, ExprKind, InitialValue, InitializerId};
use crate::types::{ArrayLength, MAX_OBJECT_SIZE, Qualifiers, Type, TypeKind};

impl Parser<'_, '_> {
    /// Reads the initializer of a static object, unless it is `given`, and returns the completed type with it.
    pub(super) fn static_initializer(
        &mut self,
        ty: Type,
        given: Option<ExprId>,
        is_constexpr: bool,
    ) -> Parsed<(Type, InitializerId)> {
        let outer = std::mem::replace(&mut self.checker.in_static_initializer, true);
        let mut image = Image::new(true);
        image.is_exact = is_constexpr;
        let result = self.initializer(ty, given, image);
        self.checker.in_static_initializer = outer;
        result
    }

    pub(super) fn automatic_initializer(&mut self, ty: Type, given: Option<ExprId>) -> Parsed<(Type, InitialValue)> {
        if given.is_some() || !self.token.is(Punct::LeftBrace) && !self.types().is_array(ty) {
            let value = given.map_or_else(|| self.assignment_expression(), Ok)?;
            return Ok((
                ty,
                InitialValue::Value(self.checker.convert_as_if_assigned(value, ty, Purpose::Initialization)?),
            ));
        }
        let (ty, initializer) = self.initializer(ty, None, Image::new(false))?;
        Ok((ty, InitialValue::Parts(initializer)))
    }

    pub(super) fn compound_literal(&mut self, ty: Type, specifiers: &Specifiers, location: Location) -> Parsed<ExprId> {
        let is_static = specifiers.storage == Some(Storage::Static) || specifiers.constexpr;
        if !self.types().is_complete(ty) && !self.types().is_array(ty) || self.types().has_variable_size(ty) {
            fail!(self.checker, location, "a compound literal cannot have the type {}", self.describe(ty));
        }
        if is_static
            || self.checker.function.is_none()
            || self.checker.in_static_initializer && !self.checker.unevaluated
        {
            let (ty, initializer) = self.static_initializer(ty, None, specifiers.constexpr)?;
            let ty = if specifiers.constexpr { self.checker.unit.types.qualified(ty, Qualifiers::CONST) } else { ty };
            let global = self.checker.unnamed_object(ty, initializer, location);
            let object = &mut self.checker.unit.globals[global];
            object.constexpr = specifiers.constexpr;
            object.stands_for_automatic =
                self.checker.function.is_some() && specifiers.storage != Some(Storage::Static);
            return Ok(self.checker.make(ExprKind::Global(global), ty, location));
        }
        let (ty, initializer) = self.initializer(ty, None, Image::new(false))?;
        self.checker.check_automatic_size(ty, location)?;
        let local = self.checker.temporary(ty, location);
        self.checker.unit.locals[local].declared_register = specifiers.storage == Some(Storage::Register);
        self.checker.function_state().literals.push(local);
        Ok(self.checker.make(ExprKind::CompoundLiteral(local, initializer), ty, location))
    }

    fn initializer(&mut self, mut ty: Type, given: Option<ExprId>, mut image: Image) -> Parsed<(Type, InitializerId)> {
        let (location, object) = (self.token.location, Subobject::whole(ty));
        self.checker.require_known(ty)?;

        let last = self.types().record(ty).and_then(|record| record.fields.last());
        let (last_type, offset) = last.map_or((ty, 0), |field| (field.ty, field.offset));
        image.open_array = self.types().is_open_array(last_type).then_some(offset);
        if self.types().has_variable_size(ty) && !(self.token.is(Punct::LeftBrace) && self.peek().is(Punct::RightBrace))
        {
            fail!(self.checker, location, "the only initializer of an object of variable size is '{{}}'");
        }
        let length = if given.is_none() && self.token.is(Punct::LeftBrace) {
            self.braced_initializer(&mut image, object)?
        } else {
            let value = given.map_or_else(|| self.assignment_expression(), Ok)?;
            self.checker.initialize(&mut image, object, value)?
        };
        if let Some((element, ArrayLength::Unknown)) = self.types().array(ty) {
            if length == 0 {
                self.checker.extension(location, "arrays of length zero");
            }
            ty = self.checker.checked_array(element, ArrayLength::Fixed(length), location)?;
        }
        let (size, is_static) = (self.types().size_of(ty), image.is_static);
        let initializer = image.finish(size);
        if !is_static && initializer.size > size {
            fail!(self.checker, location, "a flexible array member can be initialized only in a static object");
        }
        if initializer.size > size {
            self.checker.extension(location, "initializers for flexible array members");
        }
        Ok((ty, self.checker.unit.initializers.push(initializer)))
    }

    /// A list in braces. It returns how many elements of `object` it reaches.
    fn braced_initializer(&mut self, image: &mut Image, object: Subobject) -> Parsed<u64> {
        let opening = self.advance().location;
        if self.token.is(Punct::RightBrace) {
            self.checker.feature(opening, Standard::C23, "empty initializers");
        }
        let mut frames: Frames = smallvec![Frame::at_start_of(object)];
        let mut length = 0;
        while !self.token.is(Punct::RightBrace) {
            let (expressions, holders) = (self.checker.unit.expressions.len(), self.checker.expression_holders(image));
            self.designation(image, &mut frames)?;
            let reached = self.nested(|parser| parser.list_element(image, &mut frames))?;
            length = length.max(reached);
            // A table may have millions of entries, of which only the bytes are kept.
            if self.checker.expression_holders(image) == holders {
                self.checker.unit.expressions.truncate(expressions);
            }
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.close(Punct::RightBrace, opening)?;
        Ok(length)
    }

    /// Reads one element and moves past the subobject that it initializes.
    fn list_element(&mut self, image: &mut Image, frames: &mut Frames) -> Parsed<u64> {
        let location = self.token.location;
        let value = if self.token.is(Punct::LeftBrace) { None } else { Some(self.assignment_expression()?) };
        if let Some(string) = value.filter(|&value| {
            frames[0].index == 0 && frames.len() == 1 && self.checker.is_string_for(value, frames[0].object.ty)
        }) {
            frames[0].index = u64::MAX;
            return self.checker.store_string(image, frames[0].object, string);
        }
        let Some(target) = self.checker.find_target(image, frames, value) else {
            if frames[0].index == u64::MAX && self.types().is_array(frames[0].object.ty) {
                fail!(self.checker, location, "nothing can follow the string that initializes an array");
            }
            self.checker.warn_of_excess(frames[0].object.ty, location);
            if value.is_none() {
                self.skip_braces();
            }
            return Ok(0);
        };
        self.checker.check_target(image, frames, target, location)?;
        match value {
            // As in GCC, an aggregate without bytes uses up an element.
            Some(value) if !self.checker.takes_whole(target.ty, value) => {
                self.checker.warn_of_excess(target.ty, location)
            }
            Some(value) => _ = self.checker.initialize(image, target, value)?,
            None => {
                image.clear(target, self.types());
                self.braced_initializer(image, target)?;
            }
        }
        if frames.iter().any(|frame| frame.repeats > 0) {
            self.checker.repeat(image, frames, target, location)?;
        }
        let reached = frames[0].index + 1;
        self.checker.step(frames);
        Ok(reached)
    }

    fn skip_braces(&mut self) {
        let outside = self.open_braces;
        while self.advance().kind != TokenKind::End && self.open_braces > outside {}
    }

    /// Reads any designators and their `=`, and points `frames` at what they designate.
    fn designation(&mut self, image: &mut Image, frames: &mut Frames) -> Parsed<()> {
        let old_style = self.token.kind == TokenKind::Identifier && self.peek().is(Punct::Colon);
        let (mut count, starts_with_index) = (0, self.token.is(Punct::LeftBracket));
        while old_style && count == 0 || self.token.is(Punct::Dot) || self.token.is(Punct::LeftBracket) {
            count += 1;
            if count == 1 {
                self.checker.feature(self.token.location, Standard::C99, "designators");
                frames.truncate(1);
            } else {
                self.checker.descend(frames);
            }
            if self.eat(Punct::LeftBracket) {
                self.index_designator(frames)?;
            } else {
                self.eat(Punct::Dot);
                self.member_designator(image, frames)?;
            }
        }
        if count > 0 && !self.eat(Punct::Equal) {
            if count > 1 || !(starts_with_index || old_style && self.eat(Punct::Colon)) {
                return Err(self.expected("'='"));
            }
            self.checker.extension(self.token.location, "designators without '='");
        }
        Ok(())
    }

    fn index_designator(&mut self, frames: &mut Frames) -> Parsed<()> {
        let (location, top) = (self.token.location, frames.len() - 1);
        let (first, last) = self.integer_range()?;
        self.expect(Punct::RightBracket)?;
        let ty = frames[top].object.ty;
        let length = match self.types().kind(ty) {
            TypeKind::Array(_, ArrayLength::Fixed(length)) => length,
            TypeKind::Array(..) => MAX_OBJECT_SIZE,
            _ => fail!(
                self.checker,
                location,
                "an index designates a part of {}, which is not an array",
                self.describe(ty)
            ),
        };
        if first < 0 || last < first || last >= i128::from(length) {
            fail!(self.checker, location, "the designator is outside the bounds of {}", self.describe(ty));
        }
        (frames[top].index, frames[top].repeats) = (first as u64, (last - first) as u64);
        Ok(())
    }

    fn member_designator(&mut self, image: &mut Image, frames: &mut Frames) -> Parsed<()> {
        let (location, name) = (self.token.location, self.identifier()?);
        let path = self.checker.member_path(frames[frames.len() - 1].object.ty, name, location)?;
        for (depth, index) in path.into_iter().enumerate() {
            if depth > 0 {
                self.checker.descend(frames);
            }
            let top = frames.len() - 1;
            frames[top].index = index.into();
            self.checker.select_current_member(image, frames[top]);
        }
        Ok(())
    }
}
