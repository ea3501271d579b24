//! Which subobject each element of an initializer sets (C17 6.7.9).
//!
//! Within one pair of braces, a stack of frames points at the current subobject: eliding braces and designating both
//! push frames, and running off the end of an aggregate pops them. Each value goes straight into an [`super::Image`], so no
//! tree of the whole list is ever built.

use smallvec::SmallVec;

use super::{Checker, Image, Parsed, Purpose, Subobject, fail, warning};
use crate::constant::{Constant, Number};
use crate::name::Name;
use crate::source::Location;
use crate::tree::{ExprId, ExprKind};
use crate::types::{ArrayLength, MAX_OBJECT_SIZE, Type, TypeKind};

/// An aggregate, and the index of its current part.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub object: Subobject,
    pub index: u64,
    /// How many more elements a range designator gives the same value.
    pub repeats: u64,
}

pub(crate) type Frames = SmallVec<[Frame; 4]>;

impl Frame {
    pub fn at_start_of(object: Subobject) -> Frame {
        Frame { object, index: 0, repeats: 0 }
    }
}

impl Checker<'_, '_> {
    /// Gives a subobject a value. For a string, it returns the number of elements.
    pub fn initialize(&mut self, image: &mut Image, object: Subobject, value: ExprId) -> Parsed<u64> {
        if self.is_string_for(value, object.ty) {
            self.refuse_nested_flexible_array(image, object, self.location(value))?;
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
    pub fn is_string_for(&self, expression: ExprId, ty: Type) -> bool {
        let types = self.types();
        let element_size = |ty| types.array(ty).and_then(|(element, _)| types.integer(element)).map(|kind| kind.size());
        matches!(self.unit.kind(expression), ExprKind::String(_))
            && element_size(ty) == element_size(self.unit.type_of(expression))
    }

    /// A count that grows whenever something that outlives an element comes to refer to an expression.
    pub fn expression_holders(&self, image: &Image) -> usize {
        image.stored_expressions()
            + self.unit.statements.len()
            + self.unit.initializers.len()
            + self.pending_lengths.len()
    }

    pub fn check_target(
        &mut self,
        image: &Image,
        frames: &Frames,
        target: Subobject,
        location: Location,
    ) -> Parsed<()> {
        self.require_known(target.ty)?;
        if target.offset > MAX_OBJECT_SIZE {
            return Err(self.array_too_large(location));
        }
        frames.iter().try_for_each(|frame| self.refuse_nested_flexible_array(image, frame.object, location))
    }

    fn refuse_nested_flexible_array(&mut self, image: &Image, object: Subobject, location: Location) -> Parsed<()> {
        if self.types().is_open_array(object.ty) && Some(object.offset) != image.open_array {
            fail!(self, location, "a flexible array member can be initialized only in the outermost structure");
        }
        Ok(())
    }

    /// The subobject that the next element initializes: the current one if the element is in braces, and otherwise the
    /// outermost one from there on that `value` can initialize whole, or that has no bytes.
    pub fn find_target(&self, image: &mut Image, frames: &mut Frames, value: Option<ExprId>) -> Option<Subobject> {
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

    pub fn select_current_member(&self, image: &mut Image, frame: Frame) {
        if self.is_in_union(frame) {
            image.select_member(frame.object, frame.index as u32, self.types());
        }
    }

    /// Whether a value is meant for all of an object, and not for its first part.
    pub fn takes_whole(&self, ty: Type, value: ExprId) -> bool {
        match self.types().kind(ty) {
            TypeKind::Array(..) => self.is_string_for(value, ty),
            TypeKind::Record(_) => self.types().compatible_unqualified(ty, self.unit.type_of(value)),
            TypeKind::Vector(..) => self.types().is_vector(self.unit.type_of(value)),
            _ => true,
        }
    }

    pub fn warn_of_excess(&mut self, ty: Type, location: Location) {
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
                return Some(frame.object.member(&fields[padding], self.types()));
            }
            _ => return (frame.index == 0).then_some(frame.object),
        };
        let offset = offset.saturating_add(frame.index.saturating_mul(self.types().size_of(element)));
        let is_reversed = frame.object.is_reversed && self.types().is_array(ty);
        (frame.index < count).then_some(Subobject { ty: element, offset, bits: None, is_reversed })
    }

    pub fn step(&self, frames: &mut Frames) {
        let Some(frame) = frames.last_mut() else { return };
        frame.index = if self.is_in_union(*frame) { u64::MAX } else { frame.index + 1 };
    }

    /// Copies `first` to the other elements of each range that is designated, and points `frames` into the last.
    #[cold]
    pub fn repeat(
        &mut self,
        image: &mut Image,
        frames: &mut Frames,
        first: Subobject,
        location: Location,
    ) -> Parsed<()> {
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

    pub fn descend(&self, frames: &mut Frames) {
        let part = frames.last_mut().and_then(|frame| self.current_part(frame));
        frames.extend(part.map(Frame::at_start_of));
    }
}
