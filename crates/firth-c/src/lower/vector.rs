//! GNU C's vectors. Those of the IR's size are its values; all others lie in memory and are computed lane by lane.

use firth::ir::{self, Node, Op};

use super::function::FunctionLowering;
use super::place::{Memory, Place, Value};
use super::shape::Shape;
use crate::tree::{BinaryOp, ExprId};
use crate::types::Type;

impl FunctionLowering<'_, '_> {
    fn lane_count(&self, ty: Type) -> u32 {
        self.types.vector(ty).map_or(1, |(_, count)| count)
    }

    pub(super) fn lane(&mut self, vector: Value, ty: Type, index: u32) -> Node {
        let lane = self.types.component(ty);
        let Value::Memory(memory) = vector else {
            return self.builder.operation(Op::ExtractLane, self.types.scalar(lane), &[vector.node()], index.into());
        };
        let part = self.part_of(memory, u64::from(index) * self.types.size_of(lane));
        self.load(Place::Memory(part), lane).node()
    }

    /// A vector of the type `ty` whose lanes `compute` gives.
    pub(super) fn map_lanes(&mut self, ty: Type, mut compute: impl FnMut(&mut Self, u32) -> Node) -> Value {
        let (lane, count) = (self.types.component(ty), self.lane_count(ty));
        if let Shape::Scalar(vector) = self.types.shape(ty) {
            let zero = self.builder.bits(vector, 0);
            return Value::Scalar((0..count).fold(zero, |whole, index| {
                let value = compute(self, index);
                self.builder.operation(Op::InsertLane, vector, &[whole, value], index.into())
            }));
        }
        let result = self.temporary(ty);
        for index in 0..count {
            let (value, part) =
                (compute(self, index), self.part_of(result, u64::from(index) * self.types.size_of(lane)));
            self.store(Place::Memory(part), lane, Value::Scalar(value));
        }
        Value::Memory(result)
    }

    pub(super) fn splat(&mut self, lane: Node, ty: Type) -> Value {
        match self.types.shape(ty) {
            Shape::Scalar(vector) => Value::Scalar(self.builder.convert(Op::Splat, vector, lane)),
            _ => self.map_lanes(ty, |_, _| lane),
        }
    }

    pub(super) fn vector_binary(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        operand_type: Type,
        ty: Type,
    ) -> Value {
        let lane = self.types.component(operand_type);
        let divides_integers = matches!(op, BinaryOp::Divide | BinaryOp::Remainder) && self.types.is_integer(lane);
        match (left, right) {
            (Value::Scalar(_), _) if op.is_comparison() => Value::Scalar(self.compare(op, left, right, lane)),
            (Value::Scalar(left), Value::Scalar(right)) if !divides_integers => {
                Value::Scalar(self.arithmetic(op, left, right, lane))
            }
            _ => self.map_lanes(ty, |this, index| {
                let [first, second] = [left, right].map(|operand| this.lane(operand, operand_type, index));
                if op.is_comparison() {
                    let truth = this.compare(op, Value::Scalar(first), Value::Scalar(second), lane);
                    return this.builder.convert(Op::SignExtend, this.types.scalar(this.types.component(ty)), truth);
                }
                let wide = this.types.promoted(lane);
                let [first, second] = [first, second].map(|operand| this.convert_real(operand, lane, wide));
                let wraps = std::mem::replace(&mut this.signed_overflow_wraps, true);
                let result = this.arithmetic(op, first, second, wide);
                this.signed_overflow_wraps = wraps;
                this.convert_real(result, wide, lane)
            }),
        }
    }

    /// The lane that an index selects in a vector in memory.
    fn element(&mut self, vector: Memory, index: Node, lane: Type) -> Place {
        let address = self.advance(vector.address, index, lane);
        Place::Memory(Memory { address, align: vector.align.min(self.types.alignment_of(lane)), member: 0, ..vector })
    }

    /// A constant index, which wraps around as nothing defines one that is out of range.
    fn constant_lane(&self, vector: ExprId, index: ExprId) -> Option<u32> {
        Some(self.unit.integer_literal(index)? as u32 % self.lane_count(self.unit.type_of(vector)))
    }

    pub(super) fn lane_place(&mut self, vector: ExprId, index: ExprId) -> Place {
        let ty = self.unit.type_of(vector);
        let memory = match (self.place(vector), self.constant_lane(vector, index)) {
            (Place::Variable(variable), Some(lane)) => return Place::Lane(variable, lane as u8),
            (Place::Memory(memory), _) => memory,
            (place, _) => {
                let value = self.load(place, ty);
                self.spill(value, ty)
            }
        };
        let index = self.scalar(index);
        self.element(memory, index, self.types.component(ty))
    }

    pub(super) fn lane_value(&mut self, vector: ExprId, index: ExprId, ty: Type) -> Node {
        if let Some(lane) = self.constant_lane(vector, index).filter(|_| !self.unit.is_lvalue(vector)) {
            let value = self.value(vector);
            return self.lane(value, self.unit.type_of(vector), lane);
        }
        let place = self.lane_place(vector, index);
        self.load(place, ty).node()
    }

    /// `__builtin_shuffle`: the sources lie side by side in memory, and each index picks from there.
    pub(super) fn shuffle(&mut self, sources: &[ExprId], mask: ExprId, ty: Type) -> Value {
        let (lane, size, align) = (self.types.component(ty), self.types.size_of(ty), self.types.alignment_of(ty));
        let slot = self.builder.slot(size * sources.len() as u64, align);
        let table = Memory::untyped(self.builder.slot_address(slot), align);
        for (offset, &source) in [0, size].into_iter().zip(sources) {
            let (value, part) = (self.value(source), self.part_of(table, offset));
            self.store(Place::Memory(part), ty, value);
        }
        let (indices, last) = (self.value(mask), self.lane_count(ty) * sources.len() as u32 - 1);
        self.map_lanes(ty, |this, position| {
            let index = this.lane(indices, this.unit.type_of(mask), position);
            let index = this.resize(index, ir::Type::I64, false);
            let index = this.builder.binary_int(Op::And, index, last.into());
            let place = this.element(table, index, lane);
            this.load(place, lane).node()
        })
    }

    pub(super) fn shuffle_vector(&mut self, sources: [ExprId; 2], indices: &[ExprId], ty: Type) -> Value {
        let (unit, [first, second]) = (self.unit, sources.map(|source| self.value(source)));
        let [first_type, second_type] = sources.map(|source| unit.type_of(source));
        let index_at = |position: u32| unit.integer_literal(indices[position as usize]).unwrap_or(0) as u32;
        if let (Value::Scalar(first), Value::Scalar(second), Shape::Scalar(vector)) =
            (first, second, self.types.shape(ty))
        {
            let bits = (0..vector.lanes())
                .fold(0, |bits, lane| bits | u128::from(index_at(lane)) << (lane * vector.lane().bits()));
            let mask = self.builder.bits(vector.comparison(), bits);
            return Value::Scalar(self.builder.operation(Op::Shuffle, vector, &[first, second, mask], 0));
        }
        self.map_lanes(ty, |this, position| match index_at(position).checked_sub(this.lane_count(first_type)) {
            None => this.lane(first, first_type, index_at(position)),
            Some(index) => this.lane(second, second_type, index),
        })
    }

    pub(super) fn convert_vector(&mut self, source: ExprId, ty: Type) -> Value {
        let (vector, from) = (self.value(source), self.unit.type_of(source));
        self.map_lanes(ty, |this, index| {
            let lane = this.lane(vector, from, index);
            this.convert_real(lane, this.types.component(from), this.types.component(ty))
        })
    }
}
