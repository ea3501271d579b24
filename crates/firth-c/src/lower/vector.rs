//! GNU C's vectors. Those of the IR's sizes are its values. One of eight bytes is held as a double, and computed in the
//! low half of a whole vector. All others lie in memory and are computed lane by lane. So are the operators on floats
//! of 16 bits, whose lanes are integers to the IR.

use std::cmp::Ordering;

use firth::ir::{self, Node, Op};

use super::function::FunctionLowering;
use super::place::{Memory, Place, Value};
use super::shape::{SHORT_VECTOR, Shape};
use crate::tree::{BinaryOp, ExprId};
use crate::types::Type;

const TWO_SHORT: ir::Type = ir::Type::Vector(ir::Lane::F64, 2);

/// Vectors of eight bytes.
impl FunctionLowering<'_, '_> {
    pub(super) fn is_short_vector(&self, ty: Type) -> bool {
        self.types.is_vector(ty) && self.shape(ty) == Shape::Scalar(SHORT_VECTOR)
    }

    /// A vector of the IR, with lanes of type `lane`, that starts with `vector`.
    pub(super) fn widen_short(&mut self, vector: Node, lane: ir::Type) -> Node {
        let Some(ty) = lane.vector(128).filter(|_| self.builder.ty(vector) == SHORT_VECTOR) else { return vector };
        let whole = if self.builder.function.constant(vector).is_some() {
            self.builder.convert(Op::Splat, TWO_SHORT, vector)
        } else {
            let anything = self.builder.undef(TWO_SHORT);
            self.builder.insert_lane(anything, vector, 0)
        };
        self.bitcast(whole, ty)
    }

    pub(super) fn low_half(&mut self, vector: Node) -> Node {
        let halves = self.bitcast(vector, TWO_SHORT);
        self.builder.extract_lane(SHORT_VECTOR, halves, 0)
    }

    /// The IR's vector for one of type `ty`.
    pub(super) fn enter_register(&mut self, vector: Node, ty: Type) -> Node {
        self.widen_short(vector, self.types.scalar(self.types.component(ty)))
    }

    /// The same to compute with. Spare float lanes repeat the others, so that they raise no exception of their own.
    pub(super) fn fill_register(&mut self, vector: Node, ty: Type) -> Node {
        let is_float = self.types.is_float(self.types.component(ty));
        let Some(whole) = self.types.vector_register(ty).filter(|_| is_float && self.is_short_vector(ty)) else {
            return self.enter_register(vector, ty);
        };
        let twice = self.builder.convert(Op::Splat, TWO_SHORT, vector);
        self.bitcast(twice, whole)
    }

    /// The value of type `ty` that the IR's `vector` starts with.
    pub(super) fn leave_register(&mut self, vector: Node, ty: Type) -> Node {
        if self.is_short_vector(ty) { self.low_half(vector) } else { vector }
    }

    /// The IR's vector for the type `ty`, unless that lies in memory.
    pub(super) fn register_for(&self, ty: Type) -> Option<ir::Type> {
        self.types.vector_register(ty).filter(|_| self.shape(ty) != Shape::Memory)
    }
}

impl FunctionLowering<'_, '_> {
    fn lane_count(&self, ty: Type) -> u32 {
        self.types.vector(ty).map_or(1, |(_, count)| count)
    }

    pub(super) fn lane(&mut self, vector: Value, ty: Type, index: u32) -> Node {
        let lane = self.types.component(ty);
        let Value::Memory(memory) = vector else {
            let vector = self.enter_register(vector.node(), ty);
            return self.builder.extract_lane(self.types.scalar(lane), vector, index);
        };
        let part = self.part_of(memory, u64::from(index) * self.types.size_of(lane));
        self.load(Place::Memory(part), lane).node()
    }

    /// A vector of the type `ty` whose lanes `compute` gives.
    pub(super) fn map_lanes(&mut self, ty: Type, mut compute: impl FnMut(&mut Self, u32) -> Node) -> Value {
        let (lane, count) = (self.types.component(ty), self.lane_count(ty));
        if self.register_for(ty).is_some() {
            let lanes: Vec<_> = (0..count).map(|index| (index, compute(self, index))).collect();
            return Value::Scalar(self.assemble(ty, &[0; 4], &lanes));
        }
        let result = self.temporary(ty);
        for index in 0..count {
            let (value, part) =
                (compute(self, index), self.part_of(result, u64::from(index) * self.types.size_of(lane)));
            self.store(Place::Memory(part), lane, Value::Scalar(value));
        }
        Value::Memory(result)
    }

    /// The constant of type `ty` that has these `pieces` of 128 bits, with some `lanes` replaced by values.
    pub(super) fn assemble(&mut self, ty: Type, pieces: &[u128], lanes: &[(u32, Node)]) -> Node {
        let first = lanes.first().map_or(Node::NONE, |lane| lane.1);
        let Some(whole) = self.register_for(ty) else { return self.builder.bits(self.types.scalar(ty), pieces[0]) };
        if lanes.iter().copied().eq((0..self.lane_count(ty)).map(|index| (index, first))) {
            return self.splat(first, ty).node();
        }
        let (narrow, count) = (whole.narrow(), whole.narrow().lanes());
        let pieces = &pieces[..(whole.lanes() / count) as usize];
        let mut parts: Vec<Node> = pieces.iter().map(|&bits| self.builder.bits(narrow, bits)).collect();
        for &(index, value) in lanes {
            let part = &mut parts[(index / count) as usize];
            *part = self.builder.insert_lane(*part, value, index % count);
        }
        while parts.len() > 1 {
            parts = parts.chunks(2).map(|halves| self.builder.concat(halves[0], halves[1])).collect();
        }
        self.leave_register(parts[0], ty)
    }

    pub(super) fn splat(&mut self, lane: Node, ty: Type) -> Value {
        let Some(whole) = self.register_for(ty) else { return self.map_lanes(ty, |_, _| lane) };
        let vector = self.builder.convert(Op::Splat, whole, lane);
        Value::Scalar(self.leave_register(vector, ty))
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
        let is_half = self.types.is_half(lane);
        match (left, right) {
            (Value::Scalar(left), Value::Scalar(right)) if !divides_integers && !is_half => {
                let [left, right] = [left, right].map(|operand| self.fill_register(operand, operand_type));
                let result = match op.is_comparison() {
                    true => self.compare(op, Value::Scalar(left), Value::Scalar(right), lane),
                    false => self.arithmetic(op, left, right, lane),
                };
                Value::Scalar(self.leave_register(result, ty))
            }
            _ => self.map_lanes(ty, |this, index| {
                let [first, second] = [left, right].map(|operand| this.lane(operand, operand_type, index));
                let wide = if is_half { Type::FLOAT } else { this.types.promoted(lane) };
                let [first, second] = [first, second].map(|operand| this.convert_real(operand, lane, wide));
                if op.is_comparison() {
                    let truth = this.compare(op, Value::Scalar(first), Value::Scalar(second), wide);
                    return this.builder.convert(Op::SignExtend, this.types.scalar(this.types.component(ty)), truth);
                }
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
        if let (Value::Scalar(_), Value::Scalar(indices)) = (values[0], indices)
            && let indices = self.enter_register(indices, self.unit.type_of(mask))
            && let Some(indices) = self.builder.function.constant_lanes(indices)
        {
            let indices: Vec<u32> =
                indices.take(self.lane_count(ty) as usize).map(|index| index as u32 & last).collect();
            return self.shuffle_registers([values[0].node(), values[values.len() - 1].node()], ty, &indices, ty);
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
        if let (Value::Scalar(first), Value::Scalar(second), Some(_)) = (first, second, self.register_for(ty))
            && self.builder.ty(first) == self.builder.ty(second)
        {
            let indices: Vec<u32> = (0..self.lane_count(ty)).map(index_at).collect();
            return self.shuffle_registers([first, second], first_type, &indices, ty);
        }
        self.map_lanes(ty, |this, position| match index_at(position).checked_sub(this.lane_count(first_type)) {
            None => this.lane(first, first_type, index_at(position)),
            Some(index) => this.lane(second, second_type, index),
        })
    }

    /// The vector of type `ty` that has these lanes of two of type `from`.
    fn shuffle_registers(&mut self, sources: [Node; 2], from: Type, indices: &[u32], ty: Type) -> Value {
        let sources = sources.map(|source| self.enter_register(source, from));
        let (count, held) = (self.lane_count(from), self.builder.ty(sources[0]).lanes());
        let wanted = self.register_for(ty).map_or(0, ir::Type::lanes) as usize;
        let place = |&index: &u32| (index / count * held + index % count) as usize;
        let mut indices: Vec<usize> = indices.iter().map(place).collect();
        // The spare half of a short result goes on from the other, so that taking a half is a plain slide, or nothing.
        let (own, both) = (indices.len(), 2 * held as usize);
        (own..wanted).for_each(|spare| indices.push((indices[spare - own] + own) % both));
        let picked = self.pick_lanes(sources, &indices);
        Value::Scalar(self.leave_register(picked, ty))
    }

    /// A shuffle of two vectors, whose result may have more or fewer lanes.
    fn pick_lanes(&mut self, sources: [Node; 2], indices: &[usize]) -> Node {
        let count = self.builder.ty(sources[0]).lanes() as usize;
        if indices.len() > count {
            let [low, high] = [&indices[..count], &indices[count..]].map(|half| self.pick_lanes(sources, half));
            return self.builder.concat(low, high);
        }
        let start = indices[0] - indices[0] % indices.len();
        let (mut whole, start) = match indices.iter().copied().eq(start..start + indices.len()) && start < 2 * count {
            true => (sources[start / count], start % count),
            false => (self.builder.shuffle(sources[0], sources[1], indices.iter().copied().cycle()), 0),
        };
        while let half = self.builder.ty(whole).lanes() as usize / 2
            && indices.len() <= half
        {
            whole = self.builder.half(whole, start / half % 2);
        }
        whole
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
        let has_halves = [from, ty].iter().any(|&side| self.types.is_half(self.types.component(side)));
        if let (Value::Scalar(vector), Some(_), false) = (vector, self.register_for(ty), has_halves) {
            let op = self.lane_conversion(self.types.component(from), self.types.component(ty));
            let whole = self.fill_register(vector, from);
            // A short vector has twice its lanes in a register, and so the other side gets twice its own.
            let (count, held) = (self.lane_count(ty), self.builder.ty(whole).lanes());
            let lanes = held.max(self.register_for(ty).map_or(0, ir::Type::lanes));
            let lane = self.types.scalar(self.types.component(ty));
            if let Some(to) = lane
                .vector(lanes * lane.bits())
                .filter(|_| lanes == count || [from, ty].iter().all(|&side| self.types.size_of(side) <= 16))
            {
                let whole = if held < lanes { self.builder.concat(whole, whole) } else { whole };
                let mut converted = self.builder.convert(op, to, whole);
                if lanes > count && to.is_wide() {
                    converted = self.builder.half(converted, 0);
                }
                return Value::Scalar(self.leave_register(converted, ty));
            }
        }
        self.map_lanes(ty, |this, index| {
            let lane = this.lane(vector, from, index);
            this.convert_real(lane, this.types.component(from), this.types.component(ty))
        })
    }
}
