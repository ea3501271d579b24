//! The numbers of a record whose `scalar_storage_order` is big-endian.
//!
//! Their bytes are reversed on the way to or from a temporary, in which the usual code finds the value. The optimizer
//! turns such temporaries into registers.

use firth::ir::Op;

use super::function::FunctionLowering;
use super::place::{Memory, Place, Value};
use crate::types::{BitField, IntegerKind, Type};

impl Place {
    pub(super) fn reversed(self) -> Place {
        match self {
            Place::Memory(memory) => Place::Reversed(memory, None),
            Place::Bits(memory, bits, _) => Place::Reversed(memory, Some(bits)),
            _ => unreachable!("a record lies in memory"),
        }
    }
}

impl FunctionLowering<'_, '_> {
    pub(super) fn load_reversed(&mut self, memory: Memory, bits: Option<BitField>, ty: Type) -> Value {
        let (bytes, size, copy) = self.stand_in(bits.map(BitField::reversed), ty);
        self.reverse_bytes((bytes, ty.unqualified()), (memory, ty), size);
        self.load(copy, ty.unqualified())
    }

    pub(super) fn store_reversed(&mut self, memory: Memory, bits: Option<BitField>, ty: Type, value: Value) -> Value {
        let (bytes, size, copy) = self.stand_in(bits.map(BitField::reversed), ty);
        if bits.is_some() {
            self.reverse_bytes((bytes, ty.unqualified()), (memory, ty), size);
        }
        let stored = self.store(copy, ty.unqualified(), value);
        self.reverse_bytes((memory, ty), (bytes, ty.unqualified()), size);
        stored
    }

    /// Copies `size` bytes backwards, between objects that have the qualifiers of their types. The parts of a complex
    /// number keep their order.
    fn reverse_bytes(&mut self, to: (Memory, Type), from: (Memory, Type), size: u64) {
        let each = if self.types.is_complex(to.1) { size / 2 } else { size };
        let word = IntegerKind::of_size(each, false).unwrap_or(IntegerKind::UnsignedChar);
        for offset in (0..size).step_by(word.size() as usize) {
            let source = Memory { typed: false, ..self.part_of(from.0, offset) };
            let value = self.load(Place::Memory(source), word.ty().with(from.1.qualifiers())).node();
            let value = if word.size() > 1 { self.builder.unary(Op::ByteSwap, value) } else { value };
            let offset = if word.size() == each { offset } else { size - 1 - offset };
            let target = Memory { typed: false, ..self.part_of(to.0, offset) };
            self.store(Place::Memory(target), word.ty().with(to.1.qualifiers()), Value::Scalar(value));
        }
    }
}
