//! Values, the places that lvalues designate, and moving the one in and out of the other.
//!
//! An access is tagged with its type only where C's aliasing rules plainly apply. As in GCC, they do not if the path
//! to the object passes through a union, a `may_alias` type, or a cast of a variable's address.

use firth::ir::{self, Access, AliasTag, Node, Op, Ordering, Variable};

use super::bit_field::Room;
use super::function::FunctionLowering;
use super::shape::Shape;
use super::undefined::Purpose;
use crate::sanitizers::Checks;
use crate::tree::{BinaryOp, ExprId, ExprKind};
use crate::types::{BitField, Field, Record, Type};

#[derive(Clone, Copy)]
pub(super) enum Value {
    None,
    Scalar(Node),
    Complex(Node, Node),
    /// An aggregate, which has not been copied from where it lies.
    Memory(Memory),
}

impl Value {
    pub fn node(self) -> Node {
        let Value::Scalar(node) = self else { unreachable!("the type checker allows only scalars here") };
        node
    }

    /// The nodes of a value that is not in memory.
    pub fn nodes(self) -> impl Iterator<Item = Node> {
        let nodes = match self {
            Value::Scalar(node) => [Some(node), None],
            Value::Complex(real, imaginary) => [Some(real), Some(imaginary)],
            Value::None | Value::Memory(_) => [None, None],
        };
        nodes.into_iter().flatten()
    }
}

/// An address, with what is known about the object there.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub address: Node,
    pub align: u32,
    pub volatile: bool,
    /// Whether the object can only be of the type through which it is accessed.
    pub typed: bool,
    /// See [`AliasTag`].
    pub member: u32,
}

impl Memory {
    pub fn untyped(address: Node, align: u32) -> Memory {
        Memory { address, align, volatile: false, typed: false, member: 0 }
    }

    /// An access that has no tag.
    pub fn access(self) -> Access {
        Access::aligned(self.align).volatile(self.volatile)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Variable(Variable),
    /// One lane of a vector variable.
    Lane(Variable, u8),
    Memory(Memory),
    Bits(Memory, BitField, Room),
    /// A big-endian number or bit-field.
    Reversed(Memory, Option<BitField>),
    /// A variable-length array, whose address the variable holds.
    Indirect(Variable),
    /// A general register, by its name.
    Register(&'static str),
}

impl FunctionLowering<'_, '_> {
    fn may_alias(&self, ty: Type) -> bool {
        self.types.variant(ty).may_alias || self.types.record(ty).is_some_and(|record| record.may_alias)
    }

    /// An object of the type `ty` at an address of which nothing more is known.
    pub fn object_at(&self, address: Node, ty: Type) -> Memory {
        let typed = self.uses_alias_tags && !self.may_alias(ty);
        Memory { address, align: self.types.alignment_of(ty), volatile: ty.is_volatile(), typed, member: 0 }
    }

    /// The part of an object that starts `offset` bytes into it.
    pub fn part_of(&mut self, whole: Memory, offset: u64) -> Memory {
        let align = Access::aligned(whole.align).at_offset(offset).align;
        Memory { address: self.builder.offset(whole.address, offset as i64), align, member: 0, ..whole }
    }

    /// Where an lvalue is. Any other expression is evaluated into a temporary.
    pub fn place(&mut self, expr: ExprId) -> Place {
        let place = self.at_site(expr, |this| this.find_place(expr));
        if self.unit.is_reversed(expr) { place.reversed() } else { place }
    }

    #[inline(always)]
    fn find_place(&mut self, expr: ExprId) -> Place {
        let ty = self.unit.type_of(expr);
        Place::Memory(match self.unit.kind(expr) {
            ExprKind::Local(_) | ExprKind::Global(_) if let Some(register) = self.live_register(expr) => {
                return Place::Register(register);
            }
            ExprKind::Local(local) => return self.local(local),
            ExprKind::CompoundLiteral(local, initializer) => return self.compound_literal(local, initializer),
            ExprKind::Lane(vector, index) => return self.lane_place(vector, index),
            ExprKind::Member(base, index) => {
                self.checking.purpose = Some((base, Purpose::Member));
                let whole = self.memory(base);
                let record = self.types.record(self.unit.type_of(base)).expect("only records have members");
                return self.member(whole, record, index as usize, ty);
            }
            ExprKind::Global(global)
                if let Some(code) = self.shared_address(crate::tree::Shared::Trampoline(global)) =>
            {
                Memory::untyped(code, 1)
            }
            ExprKind::Global(global) => {
                let symbol = self.module.symbol(global);
                let address = self.builder.symbol_address(symbol);
                let object = self.object_at(address, ty);
                Memory { align: self.unit.globals[global].attributes.alignment.unwrap_or(object.align), ..object }
            }
            ExprKind::String(string) => {
                let symbol = self.module.string_symbol(string);
                let address = self.builder.symbol_address(symbol);
                self.object_at(address, ty)
            }
            ExprKind::Dereference(pointer) => self.pointee(pointer, ty),
            ExprKind::Part(base, index) => {
                let whole = self.memory(base);
                self.part_of(whole, u64::from(index) * self.types.size_of(ty))
            }
            _ => {
                let value = self.value(expr);
                self.spill(value, ty)
            }
        })
    }

    /// The memory that holds an expression's value.
    pub fn memory(&mut self, expr: ExprId) -> Memory {
        let ty = self.unit.type_of(expr);
        match self.place(expr) {
            Place::Memory(memory) | Place::Reversed(memory, None) => memory,
            place => {
                let value = self.load(place, ty);
                self.spill(value, ty)
            }
        }
    }

    /// What a pointer points to. An element of an array inherits what is known about the array.
    fn pointee(&mut self, pointer: ExprId, ty: Type) -> Memory {
        let purpose = self.purpose();
        let (base, index) = match self.unit.kind(pointer) {
            ExprKind::Binary(BinaryOp::PointerAdd, base, index) => (base, Some(index)),
            _ => (pointer, None),
        };
        if let ExprKind::AddressOf(object) = self.unit.kind(base) {
            let whole = self.memory(object);
            let address = index.map_or(whole.address, |index| {
                let count = self.scalar(index);
                self.check_index(object, (index, count), purpose);
                self.advance(whole.address, count, ty)
            });
            let element = self.object_at(address, ty);
            let is_whole = index.is_none() && !self.types.is_array(self.unit.type_of(object));
            let align = if is_whole {
                whole.align
            } else {
                element.align.min(Access::aligned(whole.align).at_offset(self.types.size_of(ty)).align)
            };
            return Memory {
                align,
                typed: whole.typed && element.typed,
                member: if is_whole { whole.member } else { 0 },
                ..element
            };
        }
        let address = self.scalar(pointer);
        // `&((struct s *)0)->member` is an old way to write `offsetof`.
        if self.checks(Checks::OF_LANGUAGE) && (purpose != Purpose::Member || self.unit.evaluate(pointer).is_none()) {
            self.check_object(address, ty, purpose);
        }
        let object = self.object_at(address, ty);
        let is_pun = matches!(self.unit.kind(base), ExprKind::Convert(inner) if matches!(self.unit.kind(inner), ExprKind::AddressOf(_)));
        Memory { typed: object.typed && !is_pun, ..object }
    }

    fn member(&mut self, whole: Memory, record: &Record, index: usize, ty: Type) -> Place {
        let Field { offset, bits, .. } = record.fields[index];
        let mut part = self.part_of(whole, offset);
        part.volatile |= ty.is_volatile();
        part.typed &= !record.is_union() && !self.may_alias(ty);
        if record.variable.is_some() {
            if let Some(base) = record.base_of(index) {
                let bytes = self.hidden_size(base);
                part.address = self.builder.binary(Op::PtrAdd, part.address, bytes);
                part.align = part.align.min(if bits.is_some() { 1 } else { record.fields[index].alignment });
            }
            return bits.map_or(Place::Memory(part), |bits| Place::Bits(part, bits, Room::none(bits)));
        }
        if let Some(bits) = bits {
            return Place::Bits(part, bits, Room::new(record, index, self.types.size_of(ty)));
        }
        // A union of scalars has no members that another path could name, so it keeps its own place in its struct.
        let is_flat = || record.fields.len() <= 16 && record.fields.iter().all(|field| self.types.is_scalar(field.ty));
        part.member = match record.is_union() {
            true if is_flat() => whole.member,
            false if part.typed => self.types.alias_member(record, index),
            _ => 0,
        };
        Place::Memory(part)
    }

    /// The access to a scalar. A character may be a byte of anything, unless it is a member.
    pub fn access(&self, memory: Memory, ty: Type) -> Access {
        let is_byte = memory.member == 0 && self.types.size_of(self.types.component(ty)) == 1;
        let class = if memory.typed && !is_byte { self.types.alias_class(ty) } else { 0 };
        let member = if self.types.is_vector(ty) { 0 } else { memory.member };
        memory.access().tagged(AliasTag::new(class, member))
    }

    pub fn load(&mut self, place: Place, ty: Type) -> Value {
        Value::Scalar(match place {
            Place::Memory(_) | Place::Bits(..)
                if let Some(segment) = ty.segment().filter(|_| !self.types.is_void(ty)) =>
            {
                return self.load_from_segment(segment, place, ty);
            }
            Place::Reversed(memory, bits) => return self.load_reversed(memory, bits, ty),
            Place::Register(register) => self.read_register(register, ty),
            Place::Variable(variable) => self.builder.read(variable),
            Place::Lane(variable, lane) => {
                let held = self.builder.read(variable);
                let vector = self.widen_short(held, self.types.scalar(ty));
                self.builder.extract_lane(self.types.scalar(ty), vector, lane.into())
            }
            Place::Bits(memory, bits, room) => self.load_bits(memory, bits, room, ty),
            Place::Indirect(_) => unreachable!("`local` has read the address"),
            Place::Memory(memory) if ty.is_atomic() && !self.types.is_array(ty) => {
                return self.atomic_load(memory, ty.unqualified(), Ordering::Sequential);
            }
            Place::Memory(memory) => match self.shape(ty) {
                Shape::Void => return Value::None,
                Shape::Memory => return Value::Memory(memory),
                Shape::Scalar(scalar) => {
                    let value = self.builder.load(scalar, memory.address, self.access(memory, ty));
                    self.check_loaded(value, ty);
                    self.extend_to_precision(value, ty)
                }
                Shape::Complex(scalar) => {
                    let parts = self.complex_parts(memory, ty);
                    let [real, imaginary] =
                        parts.map(|part| self.builder.load(scalar, part.address, self.access(part, ty)));
                    return Value::Complex(real, imaginary);
                }
            },
        })
    }

    fn complex_parts(&mut self, memory: Memory, ty: Type) -> [Memory; 2] {
        [0, self.types.size_of(ty) / 2].map(|offset| self.part_of(memory, offset))
    }

    /// Assigns, and returns the value that the object then has.
    pub fn store(&mut self, place: Place, ty: Type, value: Value) -> Value {
        match (place, value) {
            (Place::Memory(_) | Place::Bits(..), _) if let Some(segment) = ty.segment() => {
                return self.store_in_segment(segment, place, ty, value);
            }
            (Place::Reversed(memory, bits), _) => return self.store_reversed(memory, bits, ty, value),
            (Place::Register(register), _) => self.write_register(register, value.node()),
            (Place::Variable(variable), _) => self.builder.write(variable, value.node()),
            (Place::Lane(variable, lane), _) => {
                let old = self.builder.read(variable);
                let vector = self.widen_short(old, self.types.scalar(ty));
                let new = self.builder.insert_lane(vector, value.node(), lane.into());
                let new = if vector == old { new } else { self.low_half(new) };
                self.builder.write(variable, new);
            }
            (Place::Bits(memory, bits, room), _) => {
                return Value::Scalar(self.store_bits(memory, bits, room, ty, value.node()));
            }
            (Place::Indirect(_), _) | (_, Value::None) => {}
            (Place::Memory(memory), _) if ty.is_atomic() => {
                self.atomic_store(memory, ty.unqualified(), value, Ordering::Sequential)
            }
            (Place::Memory(memory), Value::Scalar(node)) => {
                self.builder.store(memory.address, node, self.access(memory, ty))
            }
            (Place::Memory(memory), Value::Complex(..)) => {
                for (part, node) in self.complex_parts(memory, ty).into_iter().zip(value.nodes()) {
                    self.builder.store(part.address, node, self.access(part, ty));
                }
            }
            (Place::Memory(to), Value::Memory(from)) => {
                if self.types.has_variable_size(ty) {
                    let length = self.size_of(ty);
                    self.copy_bytes(to, from, length);
                } else {
                    self.copy(to, from, self.types.size_of(ty));
                }
                return Value::Memory(if to.volatile { from } else { to });
            }
        }
        value
    }

    /// A temporary that can stand in for an object or for the bytes of a bit-field: its bytes, their number, and the
    /// place of the value in them.
    pub fn stand_in(&mut self, bits: Option<BitField>, ty: Type) -> (Memory, u64, Place) {
        let Some(bits) = bits else {
            let copy = self.temporary(ty);
            return (copy, self.types.size_of(ty), Place::Memory(copy));
        };
        let slot = self.builder.slot(bits.bytes(), 1);
        let copy = Memory::untyped(self.builder.slot_address(slot), 1);
        (copy, bits.bytes(), Place::Bits(copy, bits, Room::none(bits)))
    }

    pub fn copy(&mut self, to: Memory, from: Memory, bytes: u64) {
        if bytes > 0 {
            let length = self.size(bytes);
            self.copy_bytes(to, from, length);
        }
    }

    fn copy_bytes(&mut self, to: Memory, from: Memory, length: Node) {
        let access = Access::aligned(to.align.min(from.align)).volatile(to.volatile || from.volatile);
        self.builder.copy(to.address, from.address, length, access);
    }

    /// Memory that holds `value`: where it already lies, or a temporary.
    pub fn spill(&mut self, value: Value, ty: Type) -> Memory {
        if let Value::Memory(memory) = value {
            return memory;
        }
        self.copy_to_temporary(value, ty)
    }

    pub fn copy_to_temporary(&mut self, value: Value, ty: Type) -> Memory {
        let temporary = self.temporary(ty);
        self.store(Place::Memory(temporary), ty.unqualified(), value);
        temporary
    }

    /// The bits of a value as another type of the same size.
    pub fn reinterpret(&mut self, value: Value, from: Type, to: Type) -> Value {
        if let (Value::Scalar(node), Shape::Scalar(scalar)) = (value, self.shape(to)) {
            return Value::Scalar(self.bitcast(node, scalar));
        }
        let memory = self.spill(value, from);
        self.load(Place::Memory(Memory { typed: false, member: 0, ..memory }), to.unqualified())
    }

    pub fn bitcast(&mut self, node: Node, ty: ir::Type) -> Node {
        if self.builder.ty(node) == ty { node } else { self.builder.convert(Op::Bitcast, ty, node) }
    }
}
