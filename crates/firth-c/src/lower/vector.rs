//! GNU C's vectors. Those of the IR's sizes are its values; all others lie in memory and are computed lane by lane.

use std::cmp::Ordering;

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
            return self.builder.extract_lane(self.types.scalar(lane), vector.node(), index);
        };
        let part = self.part_of(memory, u64::from(index) * self.types.size_of(lane));
        self.load(Place::Memory(part), lane).node()
    }

    /// A vector of the type `ty` whose lanes `compute` gives.
    pub(super) fn map_lanes(&mut self, ty: Type, mut compute: impl FnMut(&mut Self, u32) -> Node) -> Value {
        let (lane, count) = (self.types.component(ty), self.lane_count(ty));
        if let Shape::Scalar(vector) = self.types.shape(ty) {
            let lanes: Vec<_> = (0..count).map(|index| (index, compute(self, index))).collect();
            return Value::Scalar(self.assemble(vector, [0; 2], &lanes));
        }
        let result = self.temporary(ty);
        for index in 0..count {
            let (value, part) =
                (compute(self, index), self.part_of(result, u64::from(index) * self.types.size_of(lane)));
            self.store(Place::Memory(part), lane, Value::Scalar(value));
        }
        Value::Memory(result)
    }

    /// The constant `bits`, with some `lanes` replaced by values.
    pub(super) fn assemble(&mut self, ty: ir::Type, bits: [u128; 2], lanes: &[(u32, Node)]) -> Node {
        let first = lanes.first().map_or(Node::NONE, |lane| lane.1);
        if lanes.iter().copied().eq((0..ty.lanes()).map(|index| (index, first))) {
            return self.builder.convert(Op::Splat, ty, first);
        }
        let (half, count) = (ty.half(), ty.half().lanes());
        let mut halves = bits.map(|bits| self.builder.bits(half, bits));
        for &(index, value) in lanes {
            let part = &mut halves[(index / count) as usize];
            *part = self.builder.insert_lane(*part, value, index % count);
        }
        if ty.is_wide() { self.builder.concat(halves[0], halves[1]) } else { halves[0] }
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

    /// `__builtin_shuffle`. Unless the indices are constant, the sources lie side by side in memory.
    pub(super) fn shuffle(&mut self, sources: &[ExprId], mask: ExprId, ty: Type) -> Value {
        let values: Vec<Value> = sources.iter().map(|&source| self.value(source)).collect();
        let (indices, last) = (self.value(mask), self.lane_count(ty) * sources.len() as u32 - 1);
        if let (Value::Scalar(first), Value::Scalar(indices)) = (values[0], indices)
            && let Some(indices) = self.builder.function.constant_lanes(indices)
        {
            let indices = indices.map(|index| (index as u32 & last) as usize);
            return Value::Scalar(self.builder.shuffle(first, values[values.len() - 1].node(), indices));
        }
        let (lane, size, align) = (self.types.component(ty), self.types.size_of(ty), self.types.alignment_of(ty));
        let slot = self.builder.slot(size * sources.len() as u64, align);
        let table = Memory::untyped(self.builder.slot_address(slot), align);
        for (offset, value) in [0, size].into_iter().zip(values) {
            let part = self.part_of(table, offset);
            self.store(Place::Memory(part), ty, value);
        }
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
            && self.builder.ty(first) == self.builder.ty(second)
        {
            let indices: Vec<usize> = (0..vector.lanes()).map(|position| index_at(position) as usize).collect();
            return Value::Scalar(self.pick_lanes([first, second], &indices));
        }
        self.map_lanes(ty, |this, position| match index_at(position).checked_sub(this.lane_count(first_type)) {
            None => this.lane(first, first_type, index_at(position)),
            Some(index) => this.lane(second, second_type, index),
        })
    }

    /// A shuffle of two vectors, whose result may have half or twice as many lanes.
    fn pick_lanes(&mut self, sources: [Node; 2], indices: &[usize]) -> Node {
        let count = self.builder.ty(sources[0]).lanes() as usize;
        if indices.len() > count {
            let [low, high] = [&indices[..count], &indices[count..]].map(|half| self.pick_lanes(sources, half));
            return self.builder.concat(low, high);
        }
        let start = indices[0] - indices[0] % indices.len();
        let (whole, start) = match indices.iter().copied().eq(start..start + indices.len()) && start < 2 * count {
            true => (sources[start / count], start % count),
            false => (self.builder.shuffle(sources[0], sources[1], indices.iter().copied().cycle()), 0),
        };
        if indices.len() < count { self.builder.half(whole, start / indices.len()) } else { whole }
    }

    /// The operation that converts each lane of the type `from` to `to`.
    fn lane_conversion(&self, from: Type, to: Type) -> Op {
        let is_signed = |ty| self.types.integer(ty).map(|kind| kind.is_signed());
        match (is_signed(from), is_signed(to), self.types.size_of(from).cmp(&self.types.size_of(to))) {
            (Some(true), None, _) => Op::SIntToFloat,
            (Some(false), None, _) => Op::UIntToFloat,
            (None, Some(true), _) => Op::FloatToSInt,
            (None, Some(false), _) => Op::FloatToUInt,
            (.., Ordering::Equal) => Op::Bitcast,
            (None, ..) => Op::FloatToFloat,
            (.., Ordering::Greater) => Op::Truncate,
            (Some(true), ..) => Op::SignExtend,
            (Some(false), ..) => Op::ZeroExtend,
        }
    }

    pub(super) fn convert_vector(&mut self, source: ExprId, ty: Type) -> Value {
        let (vector, from) = (self.value(source), self.unit.type_of(source));
        if let (Value::Scalar(vector), Shape::Scalar(to)) = (vector, self.types.shape(ty)) {
            let op = self.lane_conversion(self.types.component(from), self.types.component(ty));
            return Value::Scalar(self.builder.convert(op, to, vector));
        }
        self.map_lanes(ty, |this, index| {
            let lane = this.lane(vector, from, index);
            this.convert_real(lane, this.types.component(from), this.types.component(ty))
        })
    }
}
