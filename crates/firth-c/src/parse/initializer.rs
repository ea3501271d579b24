//! Initializers (C17 6.7.9) and compound literals.
//!
//! Within one pair of braces, a stack of frames points at the current subobject: eliding braces and designating both
//! push frames, and running off the end of an aggregate pops them. Each value goes straight into an [`Image`], so no
//! tree of the whole list is ever built.

use smallvec::{SmallVec, smallvec};

use super::specifiers::{Specifiers, Storage};
use super::{Parsed, Parser, fail, warning};
use crate::check::{Image, Purpose, Subobject};
use crate::constant::{Constant, Number};
use crate::name::Name;
use crate::options::Standard;
use crate::source::Location;
use crate::token::{Punct, TokenKind};
use crate::tree::{ExprId, ExprKind, InitialValue, InitializerId};
use crate::types::{ArrayLength, MAX_OBJECT_SIZE, Type, TypeKind};

/// An aggregate, and the index of its current part.
#[derive(Clone, Copy)]
struct Frame {
    object: Subobject,
    index: u64,
    /// How many more elements a range designator gives the same value.
    repeats: u64,
}

type Frames = SmallVec<[Frame; 4]>;

impl Frame {
    fn at_start_of(object: Subobject) -> Frame {
        Frame { object, index: 0, repeats: 0 }
    }
}

impl Parser<'_, '_> {
    /// Reads the initializer of a static object, unless it is `given`, and returns the completed type with it.
    pub(super) fn static_initializer(
        &mut self,
        ty: Type,
        given: Option<ExprId>,
        is_constexpr: bool,
    ) -> Parsed<(Type, InitializerId)> {
        let outer = std::mem::replace(&mut self.in_static_initializer, true);
        let mut image = Image::new(true);
        image.is_exact = is_constexpr;
        let result = self.initializer(ty, given, image);
        self.in_static_initializer = outer;
        result
    }

    pub(super) fn automatic_initializer(&mut self, ty: Type, given: Option<ExprId>) -> Parsed<(Type, InitialValue)> {
        if given.is_some() || !self.token.is(Punct::LeftBrace) && !self.types().is_array(ty) {
            let value = given.map_or_else(|| self.assignment_expression(), Ok)?;
            return Ok((ty, InitialValue::Value(self.convert_as_if_assigned(value, ty, Purpose::Initialization)?)));
        }
        let (ty, initializer) = self.initializer(ty, None, Image::new(false))?;
        Ok((ty, InitialValue::Parts(initializer)))
    }

    pub(super) fn compound_literal(&mut self, ty: Type, specifiers: &Specifiers, location: Location) -> Parsed<ExprId> {
        let is_static = specifiers.storage == Some(Storage::Static) || specifiers.constexpr;
        if !self.types().is_complete(ty) && !self.types().is_array(ty) || self.types().has_variable_size(ty) {
            fail!(self, location, "a compound literal cannot have the type {}", self.describe(ty));
        }
        if is_static || self.function.is_none() || self.in_static_initializer && !self.unevaluated {
            let (ty, initializer) = self.static_initializer(ty, None, specifiers.constexpr)?;
            let global = self.unnamed_object(ty, initializer, location);
            return Ok(self.make(ExprKind::Global(global), ty, location));
        }
        let (ty, initializer) = self.initializer(ty, None, Image::new(false))?;
        self.check_automatic_size(ty, location)?;
        let local = self.temporary(ty, location);
        self.function_state().literals.push(local);
        Ok(self.make(ExprKind::CompoundLiteral(local, initializer), ty, location))
    }

    fn initializer(&mut self, mut ty: Type, given: Option<ExprId>, mut image: Image) -> Parsed<(Type, InitializerId)> {
        let (location, object) = (self.token.location, Subobject::whole(ty));
        self.require_known(ty)?;

        let last = self.types().record(ty).and_then(|record| record.fields.last());
        let (last_type, offset) = last.map_or((ty, 0), |field| (field.ty, field.offset));
        image.open_array = self.types().is_open_array(last_type).then_some(offset);
        if self.types().has_variable_size(ty) && !(self.token.is(Punct::LeftBrace) && self.peek().is(Punct::RightBrace))
        {
            fail!(self, location, "the only initializer of a variable-length array is '{{}}'");
        }
        let length = if given.is_none() && self.token.is(Punct::LeftBrace) {
            self.braced_initializer(&mut image, object)?
        } else {
            let value = given.map_or_else(|| self.assignment_expression(), Ok)?;
            self.initialize(&mut image, object, value)?
        };
        if let Some((element, ArrayLength::Unknown)) = self.types().array(ty) {
            ty = self.checked_array(element, ArrayLength::Fixed(length), location)?;
        }
        let (size, is_static) = (self.types().size_of(ty), image.is_static);
        let initializer = image.finish(size);
        if !is_static && initializer.size > size {
            fail!(self, location, "a flexible array member can be initialized only in a static object");
        }
        if initializer.size > size {
            self.extension(location, "initializers for flexible array members");
        }
        Ok((ty, self.unit.initializers.push(initializer)))
    }

    /// Gives a subobject a value. For a string, it returns the number of elements.
    fn initialize(&mut self, image: &mut Image, object: Subobject, value: ExprId) -> Parsed<u64> {
        if self.is_string_for(value, object.ty) {
            return self.store_string(image, object, value);
        }
        let (ty, given) = (object.ty, self.unit.type_of(value));
        let is_literal = match self.unit.kind(value) {
            ExprKind::Global(global) => self.unit.globals[global].name == Name::EMPTY,
            _ => false,
        };
        if let Some((_, ArrayLength::Fixed(length))) = self.types().array(given)
            && is_literal
            && self.types().compatible_unqualified(ty, given)
        {
            self.extension(value, "arrays that a compound literal initializes");
            self.store(image, Subobject { ty: given, ..object }, value)?;
            return Ok(length);
        }
        if self.types().is_array(ty) {
            fail!(self, value, "an array of the type {} needs a list in braces", self.describe(ty));
        }
        let converted = self.convert_as_if_assigned(value, ty, Purpose::Initialization)?;
        if image.is_exact && self.types().is_scalar(ty) && !self.is_exact(value, converted) {
            fail!(
                self,
                value,
                "'constexpr' needs a constant that {} holds exactly, or a null pointer",
                self.describe(ty.unqualified())
            );
        }
        self.store(image, object, converted).map(|()| 0)
    }

    /// Whether a scalar and its conversion are the same constant (C23 6.7.2).
    fn is_exact(&self, value: ExprId, converted: ExprId) -> bool {
        let (types, from) = (self.types(), self.unit.type_of(value));
        match (self.unit.evaluate(value), self.unit.evaluate(converted)) {
            (_, Some(Constant::Real(address))) if types.is_pointer(self.unit.type_of(converted)) => address.is_zero(),
            (Some(Constant::Real(before)), Some(Constant::Real(after))) => match (before, after) {
                (Number::Integer(before, _), Number::Integer(after, _)) => before == after,
                (Number::Float(_), Number::Integer(..)) => false,
                _ => after.converted(from, types) == before,
            },
            (_, after) => matches!(after, Some(Constant::Complex(_))),
        }
    }

    /// Whether an expression is a string literal that can initialize an object of this type.
    fn is_string_for(&self, expression: ExprId, ty: Type) -> bool {
        let types = self.types();
        let element_size = |ty| types.array(ty).and_then(|(element, _)| types.integer(element)).map(|kind| kind.size());
        matches!(self.unit.kind(expression), ExprKind::String(_))
            && element_size(ty) == element_size(self.unit.type_of(expression))
    }

    /// A list in braces. It returns how many elements of `object` it reaches.
    fn braced_initializer(&mut self, image: &mut Image, object: Subobject) -> Parsed<u64> {
        let opening = self.advance().location;
        if self.token.is(Punct::RightBrace) {
            self.feature(opening, Standard::C23, "empty initializers");
        }
        let mut frames: Frames = smallvec![Frame::at_start_of(object)];
        let mut length = 0;
        while !self.token.is(Punct::RightBrace) {
            let (expressions, holders) = (self.unit.expressions.len(), self.expression_holders(image));
            self.designation(image, &mut frames)?;
            let reached = self.nested(|parser| parser.list_element(image, &mut frames))?;
            length = length.max(reached);
            // A table may have millions of entries, of which only the bytes are kept.
            if self.expression_holders(image) == holders {
                self.unit.expressions.truncate(expressions);
            }
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.close(Punct::RightBrace, opening)?;
        Ok(length)
    }

    /// A count that grows whenever something that outlives an element comes to refer to an expression.
    fn expression_holders(&self, image: &Image) -> usize {
        image.stored_expressions()
            + self.unit.statements.len()
            + self.unit.initializers.len()
            + self.pending_lengths.len()
    }

    /// Reads one element and moves past the subobject that it initializes.
    fn list_element(&mut self, image: &mut Image, frames: &mut Frames) -> Parsed<u64> {
        let location = self.token.location;
        let value = if self.token.is(Punct::LeftBrace) { None } else { Some(self.assignment_expression()?) };
        if let Some(string) = value.filter(|&value| {
            frames[0].index == 0 && frames.len() == 1 && self.is_string_for(value, frames[0].object.ty)
        }) {
            frames[0].index = u64::MAX;
            return self.store_string(image, frames[0].object, string);
        }
        let Some(target) = self.find_target(image, frames, value) else {
            if frames[0].index == u64::MAX && self.types().is_array(frames[0].object.ty) {
                fail!(self, location, "nothing can follow the string that initializes an array");
            }
            self.warn_of_excess(frames[0].object.ty, location);
            if value.is_none() {
                self.skip_braces();
            }
            return Ok(0);
        };
        self.check_target(image, frames, target, location)?;
        match value {
            // As in GCC, an aggregate without bytes uses up an element.
            Some(value) if !self.takes_whole(target.ty, value) => self.warn_of_excess(target.ty, location),
            Some(value) => _ = self.initialize(image, target, value)?,
            None => {
                image.clear(target, self.types());
                self.braced_initializer(image, target)?;
            }
        }
        if frames.iter().any(|frame| frame.repeats > 0) {
            self.repeat(image, frames, target, location)?;
        }
        let reached = frames[0].index + 1;
        self.step(frames);
        Ok(reached)
    }

    fn check_target(&mut self, image: &Image, frames: &Frames, target: Subobject, location: Location) -> Parsed<()> {
        self.require_known(target.ty)?;
        if target.offset > MAX_OBJECT_SIZE {
            return Err(self.array_too_large(location));
        }
        let is_nested =
            |array: Subobject| self.types().is_open_array(array.ty) && Some(array.offset) != image.open_array;
        if frames.iter().any(|frame| is_nested(frame.object)) {
            fail!(self, location, "a flexible array member can be initialized only in the outermost structure");
        }
        Ok(())
    }

    /// The subobject that the next element initializes: the current one if the element is in braces, and otherwise the
    /// outermost one from there on that `value` can initialize whole, or that has no bytes.
    fn find_target(&self, image: &mut Image, frames: &mut Frames, value: Option<ExprId>) -> Option<Subobject> {
        loop {
            let Some(part) = self.current_part(frames.last_mut()?) else {
                if frames.len() == 1 {
                    return None;
                }
                frames.pop();
                self.step(frames);
                continue;
            };
            self.select_current_member(image, frames[frames.len() - 1]);
            let is_hollow = self.types().size_of(part.ty) == 0 && self.types().is_complete(part.ty);
            if is_hollow || value.is_none_or(|value| self.takes_whole(part.ty, value)) {
                return Some(part);
            }
            frames.push(Frame::at_start_of(part));
        }
    }

    fn is_in_union(&self, frame: Frame) -> bool {
        self.types().record(frame.object.ty).is_some_and(|record| record.is_union())
    }

    fn select_current_member(&self, image: &mut Image, frame: Frame) {
        if self.is_in_union(frame) {
            image.select_member(frame.object, frame.index as u32, self.types());
        }
    }

    /// Whether a value is meant for all of an object, and not for its first part.
    fn takes_whole(&self, ty: Type, value: ExprId) -> bool {
        match self.types().kind(ty) {
            TypeKind::Array(..) => self.is_string_for(value, ty),
            TypeKind::Record(_) => self.types().compatible_unqualified(ty, self.unit.type_of(value)),
            TypeKind::Vector(..) => self.types().is_vector(self.unit.type_of(value)),
            _ => true,
        }
    }

    fn warn_of_excess(&mut self, ty: Type, location: Location) {
        if self.is_whole() {
            warning!(self, Constraint, location, "excess element in the initializer of {}", self.describe(ty));
        }
    }

    /// The part that a frame points at, unless it has run off its end. A scalar in braces is its own only part.
    fn current_part(&self, frame: &mut Frame) -> Option<Subobject> {
        let Subobject { ty, offset, .. } = frame.object;
        let (element, count) = match self.types().kind(ty) {
            TypeKind::Array(element, ArrayLength::Fixed(length)) => (element, length),
            TypeKind::Array(element, _) => (element, u64::MAX),
            TypeKind::Vector(lane, count) => (lane, count.into()),
            TypeKind::Record(id) => {
                let fields = self.types().records[id].fields.get(usize::try_from(frame.index).ok()?..)?;
                let padding = fields.iter().position(|field| !field.is_padding())?;
                frame.index += padding as u64;
                let field = fields[padding];
                return Some(Subobject { ty: field.ty, offset: offset.saturating_add(field.offset), bits: field.bits });
            }
            _ => return (frame.index == 0).then_some(frame.object),
        };
        let offset = offset.saturating_add(frame.index.saturating_mul(self.types().size_of(element)));
        (frame.index < count).then_some(Subobject { ty: element, offset, bits: None })
    }

    fn step(&self, frames: &mut Frames) {
        let Some(frame) = frames.last_mut() else { return };
        frame.index = if self.is_in_union(*frame) { u64::MAX } else { frame.index + 1 };
    }

    /// Copies `first` to the other elements of each range that is designated, and points `frames` into the last.
    #[cold]
    fn repeat(&mut self, image: &mut Image, frames: &mut Frames, first: Subobject, location: Location) -> Parsed<()> {
        let (mut ranges, mut shift) = (Vec::new(), 0u64);
        for frame in frames {
            if self.is_in_union(*frame) {
                let selected = image.repeat_selection(frame.object, frame.index as u32, &ranges, self.types());
                selected.map_err(|message| self.error(location, message))?;
            }
            frame.object.offset = frame.object.offset.saturating_add(shift);
            if frame.repeats > 0 {
                let stride = self.current_part(frame).map_or(0, |part| self.types().size_of(part.ty));
                ranges.push((stride, frame.repeats + 1));
                shift = shift.saturating_add(stride.saturating_mul(frame.repeats));
                frame.index += std::mem::take(&mut frame.repeats);
            }
        }
        image.repeat(first, &ranges, self.types()).map_err(|message| self.error(location, message))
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
                self.feature(self.token.location, Standard::C99, "designators");
                frames.truncate(1);
            } else {
                self.descend(frames);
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
            self.extension(self.token.location, "designators without '='");
        }
        Ok(())
    }

    fn descend(&self, frames: &mut Frames) {
        let part = frames.last_mut().and_then(|frame| self.current_part(frame));
        frames.extend(part.map(Frame::at_start_of));
    }

    fn index_designator(&mut self, frames: &mut Frames) -> Parsed<()> {
        let (location, top) = (self.token.location, frames.len() - 1);
        let (first, last) = self.integer_range()?;
        self.expect(Punct::RightBracket)?;
        let ty = frames[top].object.ty;
        let length = match self.types().kind(ty) {
            TypeKind::Array(_, ArrayLength::Fixed(length)) => length,
            TypeKind::Array(..) => MAX_OBJECT_SIZE,
            _ => fail!(self, location, "an index designates a part of {}, which is not an array", self.describe(ty)),
        };
        if first < 0 || last < first || last >= i128::from(length) {
            fail!(self, location, "the designator is outside the bounds of {}", self.describe(ty));
        }
        (frames[top].index, frames[top].repeats) = (first as u64, (last - first) as u64);
        Ok(())
    }

    fn member_designator(&mut self, image: &mut Image, frames: &mut Frames) -> Parsed<()> {
        let (location, name) = (self.token.location, self.identifier()?);
        let path = self.member_path(frames[frames.len() - 1].object.ty, name, location)?;
        for (depth, index) in path.into_iter().enumerate() {
            if depth > 0 {
                self.descend(frames);
            }
            let top = frames.len() - 1;
            frames[top].index = index.into();
            self.select_current_member(image, frames[top]);
        }
        Ok(())
    }
}
