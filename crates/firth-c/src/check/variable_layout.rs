//! Records with members of variable size, which GNU C allows in a block.
//!
//! The definition computes the layout into hidden variables, as a declarator does the length of its array:
//!
//! ```text
//! struct { short a; char b[n]; int c; char d : 3; }      end = 2 + sizeof b
//!                                                        start = (end + 3) & -4        c is at start, d 4 bytes on
//!                                                        size = (start + 5 + 3) & -4
//! ```

use super::{Checker, Parsed, fail};
use crate::source::Location;
use crate::tree::{BinaryOp, ExprId, ExprKind, LocalId};
use crate::types::{ArrayLength, BitField, Field, RecordId, Type, VariableLayout};

/// A place in the record: so many bits after the bytes that a hidden variable counts.
#[derive(Clone, Copy)]
struct Place {
    base: Option<LocalId>,
    bits: u64,
}

impl Checker<'_, '_> {
    /// Moves the members that follow one of variable size, in a record that has been laid out as if that were empty.
    pub fn lay_out_at_run_time(&mut self, id: RecordId, location: Location) -> Parsed<()> {
        let record = &self.types().records[id];
        let (mut fields, is_union, alignment) = (record.fields.clone(), record.is_union(), record.alignment);
        if record.packing.microsoft {
            fail!(self, location, "members of variable size are not supported in Microsoft's layout");
        }
        let (mut end, mut bases) = (Place { base: None, bits: 0 }, Vec::new());
        for field in &mut fields {
            let start = match end.base {
                Some(_) if !is_union => self.move_field(field, end, location)?,
                _ => Place { base: None, bits: 8 * field.offset + field.bits.map_or(0, |bits| bits.shift.into()) },
            };
            bases.push(start.base);
            let after = self.end_of(field, start, location)?;
            end = if is_union { self.later(end, after, location)? } else { after };
        }
        let size = self.aligned(end, alignment, location)?.base.expect("it has just been computed");
        self.unit.types.make_variable(id, fields, VariableLayout { size, bases });
        Ok(())
    }

    /// Gives a field the first place from `free` on that suits it. As in GCC, a bit-field may then straddle any boundary.
    fn move_field(&mut self, field: &mut Field, free: Place, location: Location) -> Parsed<Place> {
        let start = match field.bits {
            Some(BitField { width: 0, .. }) => self.aligned(free, self.types().alignment_of(field.ty), location)?,
            Some(_) if !field.is_aligned => free,
            _ => self.aligned(free, field.alignment, location)?,
        };
        field.offset = start.bits / 8;
        field.bits = field.bits.map(|bits| BitField { shift: (start.bits % 8) as u8, ..bits });
        Ok(start)
    }

    fn end_of(&mut self, field: &Field, start: Place, location: Location) -> Parsed<Place> {
        if !self.types().has_variable_size(field.ty) {
            let bits = field.bits.map_or(8 * self.types().size_of(field.ty), |bits| bits.width.into());
            return Ok(Place { bits: start.bits + bits, ..start });
        }
        // GNU C lets a member be an empty array, so no sanitizer may object to that.
        if let Some((_, ArrayLength::Variable(length))) = self.types().array(field.ty) {
            self.unit.locals[length].is_length = false;
        }
        let (offset, size) =
            (self.bytes_to(start, location)?, self.make(ExprKind::SizeOf(field.ty), Type::SIZE, location));
        let end = self.binary(BinaryOp::Add, offset, size, location)?;
        Ok(self.place_at(end, location))
    }

    fn later(&mut self, first: Place, second: Place, location: Location) -> Parsed<Place> {
        let (first, second) = (self.bytes_to(first, location)?, self.bytes_to(second, location)?);
        let is_less = self.binary(BinaryOp::Less, first, second, location)?;
        let most = self.conditional(is_less, second, first, location)?;
        Ok(self.place_at(most, location))
    }

    fn aligned(&mut self, place: Place, alignment: u32, location: Location) -> Parsed<Place> {
        let beyond = self.bytes_to(Place { bits: place.bits + 8 * u64::from(alignment - 1), ..place }, location)?;
        let mask = self.integer(-i64::from(alignment), Type::SIZE, location);
        let rounded = self.binary(BinaryOp::And, beyond, mask, location)?;
        Ok(self.place_at(rounded, location))
    }

    /// How many bytes hold the bits before a place.
    fn bytes_to(&mut self, place: Place, location: Location) -> Parsed<ExprId> {
        let bytes = self.integer(place.bits.div_ceil(8) as i64, Type::SIZE, location);
        let Some(base) = place.base else { return Ok(bytes) };
        let base = self.make(ExprKind::Local(base), Type::SIZE, location);
        self.binary(BinaryOp::Add, base, bytes, location)
    }

    fn place_at(&mut self, bytes: ExprId, location: Location) -> Place {
        Place { base: Some(self.hidden_size(bytes, location)), bits: 0 }
    }

    /// A variable that the enclosing construct sets to `value`.
    pub fn hidden_size(&mut self, value: ExprId, location: Location) -> LocalId {
        let local = self.temporary(Type::SIZE, location);
        let (target, value) =
            (self.make(ExprKind::Local(local), Type::SIZE, location), self.convert(value, Type::SIZE));
        let assignment = self.make(ExprKind::Assign(target, value), Type::SIZE, location);
        self.pending_lengths.push(assignment);
        local
    }

    /// Refuses a type whose values would need a temporary of variable size.
    pub fn require_fixed_size(&mut self, ty: Type, location: Location) -> Parsed<()> {
        if self.types().has_variable_size(ty) {
            let ty = self.describe(ty);
            fail!(
                self,
                location,
                "{ty} has a variable size, so its values can be assigned; other uses are not supported"
            );
        }
        Ok(())
    }
}
