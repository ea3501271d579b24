//! How arguments and results are described to the library, which applies the ABI to them.

use super::ModuleLowering;
use super::shape::{EXTRA_WIDE_BYTES, Shape, VECTOR_BYTES};
use crate::types::{ArrayLength, BitField, Field, IntegerKind, MAX_CLASSIFIED_SIZE, Record, Type, TypeKind, Types};
use firth::ir::{self, Extension, Layout, Param};

/// Whether GCC takes a bit-field for a plain integer, which sends to memory an aggregate that misaligns it.
fn is_whole_integer(field: &Field, bits: BitField) -> bool {
    field.fills_integer() && bits.width >= 16 && field.alignment > 1
}

impl Types {
    /// Appends the scalars inside an object that lies at `offset`.
    fn flatten(&self, ty: Type, offset: u64, layout: &mut Layout) {
        let fields = &mut layout.fields;
        match (self.kind(ty), self.shape(ty)) {
            _ if !self.target.has_instruction_sets && self.flatten_plainly(ty, offset, fields) => {}
            _ if self.size_of(ty) == 0 && offset.is_multiple_of(8) => {}
            (TypeKind::Array(element, ArrayLength::Fixed(_)), _) if self.size_of(ty) == 0 => {
                self.flatten_empty(element, offset, layout)
            }
            // GCC has no machine mode for these.
            (TypeKind::Vector(lane, count), _) if self.is_float(lane) && (count == 1 || self.size_of(lane) > 8) => {
                layout.in_memory = true
            }
            (TypeKind::Vector(..), _) if self.size_of(ty) == EXTRA_WIDE_BYTES => {
                fields.push((offset, ir::Type::Vector(ir::Lane::I64, 8)))
            }
            // GCC takes one within a record for an integer, though AAPCS64 does not.
            _ if self.is_bf16(ty) && !layout.nested.is_empty() => fields.push((offset, ir::Type::I16)),
            (_, Shape::Scalar(_) | Shape::Complex(_)) if self.is_half(ty) => {
                fields.extend((offset..offset + self.size_of(ty)).step_by(2).map(|start| (start, Layout::HALF_FLOAT)))
            }
            (TypeKind::BitInt(_, 65..), _) => fields.extend([offset, offset + 8].map(|start| (start, ir::Type::I64))),
            (_, Shape::Scalar(scalar)) => fields.push((offset, scalar)),
            (_, Shape::Complex(part)) => fields.extend([(offset, part), (offset + self.size_of(ty) / 2, part)]),
            (TypeKind::Array(element, ArrayLength::Fixed(length)), _) => {
                self.flatten(element, offset, layout);
                (1..length)
                    .for_each(|index| self.flatten_later(element, offset + index * self.size_of(element), layout));
            }
            (TypeKind::Vector(..), _) if self.size_of(ty) == 8 => fields.push((offset, Layout::SHORT_VECTOR)),
            (TypeKind::Vector(..), _) if self.size_of(ty) == VECTOR_BYTES => {
                fields.push((offset, ir::Type::Vector(ir::Lane::I64, 2)))
            }
            // A smaller one counts as one integer, which must be aligned as a whole.
            (TypeKind::Vector(lane, _), _) if self.size_of(ty) < 8 && self.is_integer(lane) => {
                fields.extend(ir::Type::int(8 * self.size_of(ty) as u32).map(|whole| (offset, whole)));
            }
            (TypeKind::Vector(lane, count), _) => {
                fields.extend(
                    (0..u64::from(count)).map(|index| (offset + index * self.size_of(lane), self.scalar(lane))),
                );
            }
            (TypeKind::Record(id), _) => self.flatten_record(&self.records[id], offset, layout),
            _ => {}
        }
    }

    /// Appends the vectors and the empty arrays, for an ABI that only asks whether all members are alike. Whatever no
    /// vector register holds counts as a byte. Says whether `ty` was one of these.
    fn flatten_plainly(&self, ty: Type, offset: u64, fields: &mut Vec<(u64, ir::Type)>) -> bool {
        let field = match (self.kind(ty), self.size_of(ty)) {
            (TypeKind::Vector(..), 8) => Layout::SHORT_VECTOR,
            (TypeKind::Vector(..), VECTOR_BYTES) => ir::Type::Vector(ir::Lane::I64, 2),
            (TypeKind::Vector(..), _) | (TypeKind::Array(..), 0) => ir::Type::I8,
            _ => return false,
        };
        fields.push((offset, field));
        true
    }

    /// The vector or the complex number that fills a structure. GCC passes the structure as that, whatever else it has.
    fn filling(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Vector(..) | TypeKind::Complex(_) => Some(ty),
            TypeKind::Array(element, ArrayLength::Fixed(1)) => self.filling(element),
            TypeKind::Record(id) if !self.records[id].is_union() && !self.records[id].is_flexible => {
                let fills = |field: &&Field| field.bits.is_none() && self.size_of(field.ty) == self.size_of(ty);
                self.filling(self.records[id].fields.iter().find(fills)?.ty)
            }
            _ => None,
        }
    }

    fn flatten_record(&self, record: &Record, offset: u64, layout: &mut Layout) {
        let (run, first) = (layout.nested.len(), layout.fields.len());
        layout.nested.push(first..first);
        for field in &record.fields {
            let start = offset + field.offset;
            let bytes = |count: u64| (start..start + count).map(|byte| (byte, ir::Type::I8));
            match field.bits {
                // In a union GCC takes a bit-field for a whole integer, even one of no width.
                Some(bits) if record.is_union() => {
                    let whole = bits.bytes().next_power_of_two();
                    let misaligned = ir::Type::int(8 * whole as u32).filter(|_| !start.is_multiple_of(whole));
                    layout.fields.extend(misaligned.map(|ty| (start, ty)));
                    layout.fields.extend(bytes(bits.bytes().max(1)));
                }
                Some(bits) if is_whole_integer(field, bits) => {
                    layout.fields.extend(ir::Type::int(bits.width.into()).map(|ty| (start, ty)))
                }
                Some(bits) => layout.fields.extend(bytes(bits.bytes())),
                None => self.flatten(field.ty, start, layout),
            }
        }
        layout.nested[run].end = layout.fields.len();
    }

    /// An array without elements that starts within eight bytes gives them the class that its first element would.
    fn flatten_empty(&self, element: Type, offset: u64, layout: &mut Layout) {
        let (start, size) = (offset % 8, self.size_of(element));
        if start + size > 16 {
            layout.in_memory = true;
            return;
        }
        let mut first = Layout::new(16, 1, Vec::new());
        self.flatten(element, offset, &mut first);
        let shared = || first.fields.iter().filter(|field| field.0 / 8 == offset / 8);
        if first.in_memory || first.fields.iter().any(|&(place, ty)| !place.is_multiple_of(ty.align().into())) {
            layout.in_memory = true;
        } else if shared().any(|field| field.1.is_int()) {
            layout.fields.push((offset - 1, ir::Type::I8));
        } else if shared().next().is_some() && start >= 4 {
            layout.fields.push((offset - start, ir::Type::F32));
        }
    }

    /// GCC classifies an array by its first element, so a later one that packing has misaligned is just bytes.
    fn flatten_later(&self, element: Type, offset: u64, layout: &mut Layout) {
        let (fields, runs) = (layout.fields.len(), layout.nested.len());
        self.flatten(element, offset, layout);
        if layout.fields[fields..].iter().any(|&(start, ty)| !start.is_multiple_of(ty.align().into())) {
            layout.nested.truncate(runs);
            layout.fields.splice(fields.., (offset..offset + self.size_of(element)).map(|byte| (byte, ir::Type::I8)));
        }
    }
}

impl ModuleLowering<'_> {
    fn layout(&mut self, ty: Type) -> Box<Layout> {
        let types = &self.unit.types;
        let layout = self.layouts.entry(types.kind(ty)).or_insert_with(|| {
            // A typedef's alignment does not change how its type is passed.
            let natural =
                types.record(ty).map_or_else(|| types.alignment_of(ty.unqualified()), |record| record.alignment);
            let mut layout = Layout::new(types.size_of(ty), natural, Vec::new());
            if let Some(record) = types.record(ty) {
                layout.member_align = record.fields.iter().map(|field| field.alignment).fold(1, u32::max).min(natural);
            }
            if layout.size <= MAX_CLASSIFIED_SIZE {
                types.flatten(
                    types.filling(ty).filter(|_| !types.target.has_instruction_sets).unwrap_or(ty),
                    0,
                    &mut layout,
                );
                // GCC gives a small vector of floats no register.
                layout.in_memory |=
                    matches!(types.kind(ty), TypeKind::Vector(lane, _) if types.is_float(lane) && layout.size < 8);
            }
            if layout.fields.iter().all(|field| field.1 != ir::Type::F80) {
                layout.nested.clear();
            }
            layout
        });
        let mut layout = Box::new(layout.clone());
        if !self.has_extra_wide && layout.fields.iter().any(|field| field.1.is_extra_wide()) {
            (layout.in_memory, layout.fields) = (true, Vec::new());
        }
        layout
    }

    pub(super) fn parameter(&mut self, ty: Type) -> Param {
        let types = &self.unit.types;
        let Some(scalar) = self.passed_scalar(ty) else { return Param::Aggregate(self.layout(ty)) };
        let extension = match types.integer(ty).filter(|kind| kind.rank() < IntegerKind::Int.rank()) {
            Some(kind) if kind.is_signed() => Extension::Sign,
            Some(_) => Extension::Zero,
            None => Extension::None,
        };
        Param::Scalar(scalar, extension)
    }

    /// Whether a result is left at an address that the caller gives. A `_Complex long double` is two results.
    pub(super) fn returns_through_memory(&self, ty: Type) -> bool {
        self.passed_scalar(ty).is_none() && !matches!(self.shape(ty), Shape::Void | Shape::Complex(ir::Type::F80))
    }

    /// `named` is the number of named parameters if there is an ellipsis.
    pub(super) fn signature(&mut self, result: Type, parameters: &[Type], named: Option<usize>) -> ir::Signature {
        let mut signature = ir::Signature::default();
        signature.params.reserve_exact(parameters.len() + 1);
        match self.shape(result) {
            _ if self.returns_through_memory(result) => {
                signature.params.push(Param::AggregateResult(self.layout(result)))
            }
            Shape::Complex(part) => signature.results = vec![part.into(); 2],
            Shape::Void => {}
            _ => signature.results = vec![self.parameter(result)],
        }
        signature.variadic_after = named.map(|named| (named + signature.params.len()) as u32);
        parameters.iter().for_each(|&ty| signature.params.push(self.parameter(ty)));
        signature
    }
}
