//! Giving an automatic object its first value.

use super::bit_field::Room;
use super::function::FunctionLowering;
use super::place::{Memory, Place, Value};
use super::shape::Shape;
use super::symbol::ARRAY_ALIGNMENT;
use crate::tree::{ExprId, ExprKind, Initializer, InitializerId, LocalId};
use crate::types::Type;
use firth::ir::{self};
use rustc_hash::FxHashMap;

impl<'a> FunctionLowering<'_, 'a> {
    pub(super) fn compound_literal(&mut self, id: LocalId, initializer: InitializerId) -> Place {
        let local = &self.unit.locals[id];
        let is_scalar = matches!(self.shape(local.ty), Shape::Scalar(_));
        let place = if local.address_taken || is_scalar && self.uses_variables {
            self.local(id)
        } else {
            Place::Memory(self.temporary(local.ty))
        };
        self.initialize_parts(place, local.ty, initializer);
        place
    }

    /// Evaluates `expr` into an object that it cannot reach, building an aggregate in place where it can.
    pub(super) fn initialize(&mut self, place: Place, ty: Type, expr: ExprId) {
        if let (Place::Memory(memory), Shape::Memory) = (place, self.shape(ty))
            && !memory.volatile
            && memory.align >= self.types.alignment_of(ty)
        {
            match self.unit.kind(expr) {
                ExprKind::Call(callee, arguments) => {
                    // Microsoft's convention builds no result in place.
                    let value = self.call(expr, callee, arguments, Some(memory));
                    if self
                        .types
                        .pointee(self.unit.type_of(callee))
                        .and_then(|ty| self.types.signature(ty))
                        .is_some_and(|signature| signature.microsoft)
                    {
                        self.initialize_with(place, ty, value);
                    }
                    return;
                }
                ExprKind::CompoundLiteral(_, initializer) => return self.initialize_parts(place, ty, initializer),
                ExprKind::Conditional(test, yes, no) => {
                    return self.choose(test, [yes, no], |this, arm| this.initialize(place, ty, arm));
                }
                _ => {}
            }
        }
        let value = self.value(expr);
        self.initialize_with(place, ty, value);
    }

    /// Initialization is never atomic.
    pub(super) fn initialize_with(&mut self, place: Place, ty: Type, value: Value) {
        self.store(place, ty.unqualified(), value);
    }

    pub(super) fn initialize_parts(&mut self, place: Place, ty: Type, initializer: InitializerId) {
        let initializer = &self.unit.initializers[initializer];
        let Place::Memory(memory) = place else { return self.initialize_variable(place, ty, initializer) };
        self.lay_background(memory, ty, initializer);
        let mut shared = FxHashMap::default();
        for item in &initializer.items {
            let part = Memory { typed: false, ..self.part_of(memory, item.offset) };
            let part = item.bits.map_or(Place::Memory(part), |bits| Place::Bits(part, bits, Room::none(bits)));
            let part = if item.is_reversed { part.reversed() } else { part };
            // The object's address may be in use already, so no call writes its result straight into it.
            let value = match self.unit.kind(item.value) {
                _ if initializer.shares_values => *shared.entry(item.value).or_insert_with(|| self.value(item.value)),
                ExprKind::CompoundLiteral(..) => {
                    self.initialize(part, item.ty, item.value);
                    continue;
                }
                _ => self.value(item.value),
            };
            self.initialize_with(part, item.ty, value);
        }
    }

    /// Writes the constant bytes and the zeros that the items of an initializer leave uncovered.
    fn lay_background(&mut self, memory: Memory, ty: Type, initializer: &'a Initializer) {
        let whole = initializer.items.iter().filter(|item| item.bits.is_none());
        // Storing a `long double` leaves its padding as it was.
        let covers = |ty: &Type| self.options.filler.is_none() || !self.is_padded_float(*ty);
        let covered: u64 = whole.map(|item| item.ty).filter(covers).map(|ty| self.types.size_of(ty)).sum();
        let copied = initializer.bytes.len() as u64;
        if copied > 0 {
            let symbol = self.module.constant_symbol(&initializer.bytes, memory.align.min(ARRAY_ALIGNMENT));
            let source = Memory::untyped(self.builder.symbol_address(symbol), memory.align.min(ARRAY_ALIGNMENT));
            self.copy(memory, source, copied);
        }
        let length = match self.types.has_variable_size(ty) {
            true => self.size_of(ty),
            false if covered.max(copied) < initializer.size => self.size(initializer.size - copied),
            false => return,
        };
        let (rest, zero) = (self.part_of(memory, copied), self.builder.int(ir::Type::I8, 0));
        self.builder.fill(rest.address, zero, length, rest.access());
    }

    /// A scalar or a vector in braces.
    fn initialize_variable(&mut self, place: Place, ty: Type, initializer: &Initializer) {
        let (Place::Variable(variable), Shape::Scalar(scalar)) = (place, self.shape(ty)) else {
            unreachable!("only scalars live in variables");
        };
        let half = |bytes: &[u8]| bytes.iter().take(16).rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        let bits = [0, 16, 32, 48].map(|start| initializer.bytes.get(start..).map_or(0, half));
        let (mut whole, mut lanes) = (None, Vec::new());
        for item in &initializer.items {
            match self.scalar(item.value) {
                value if self.builder.ty(value) == scalar => whole = Some(value),
                value => lanes.push(((item.offset / self.types.size_of(item.ty)) as u32, value)),
            }
        }
        let whole = whole.unwrap_or_else(|| self.assemble(ty, &bits, &lanes));
        self.builder.write(variable, whole);
    }
}
