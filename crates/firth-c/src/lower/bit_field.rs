//! Bit-fields.
//!
//! A field is accessed through the narrowest integer that covers its bytes. Where that would reach a byte of another
//! memory location, which a second thread may be writing, it is accessed in smaller pieces.

use firth::ir::{self, Access, AliasTag, Node, Op};

use super::function::FunctionLowering;
use super::place::Memory;
use super::shape::{BIT_FIELD_CLASS, integer_of_size};
use crate::types::{BitField, Type};

/// One integer in memory that holds some of a field's bits.
struct Piece {
    offset: u64,
    ty: ir::Type,
    /// Where the bits lie in the piece.
    shift: u32,
    width: u32,
    /// Where they lie in the field.
    position: u32,
}

fn pieces(bits: BitField, room: u8) -> impl Iterator<Item = Piece> {
    let (first, end) = (u32::from(bits.shift), u32::from(bits.shift) + u32::from(bits.width));
    let mut offset = 0;
    std::iter::from_fn(move || {
        let left = bits.bytes().checked_sub(offset).filter(|&left| left > 0)?;
        let covering = left.next_power_of_two();
        let size = if offset + covering <= room.into() && covering <= 16 { covering } else { 1 << left.ilog2() };
        let (start, ty) = (8 * offset as u32, integer_of_size(size)?);
        let low = first.max(start);
        let piece =
            Piece { offset, ty, shift: low - start, width: end.min(start + ty.bits()) - low, position: low - first };
        offset += size;
        Some(piece)
    })
}

fn low_bits(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

impl FunctionLowering<'_, '_> {
    fn piece_access(&mut self, memory: Memory, piece: &Piece) -> (Node, Access) {
        let part = self.part_of(memory, piece.offset);
        (part.address, part.access().tagged(AliasTag::new(if memory.typed { BIT_FIELD_CLASS } else { 0 }, 0)))
    }

    fn shifted(&mut self, op: Op, value: Node, amount: u32) -> Node {
        if amount == 0 { value } else { self.builder.binary_int(op, value, amount.into()) }
    }

    fn masked(&mut self, value: Node, mask: u128) -> Node {
        let ty = self.builder.ty(value);
        if mask & ty.mask() == ty.mask() {
            return value;
        }
        let mask = self.builder.bits(ty, mask);
        self.builder.binary(Op::And, value, mask)
    }

    /// Extends the low `width` bits of a value over the whole of it.
    pub(super) fn extend_bits(&mut self, value: Node, width: u32, signed: bool) -> Node {
        if !signed {
            return self.masked(value, low_bits(width));
        }
        let spare = self.builder.ty(value).bits() - width;
        let raised = self.shifted(Op::Shl, value, spare);
        self.shifted(Op::AShr, raised, spare)
    }

    pub(super) fn load_bits(&mut self, memory: Memory, bits: BitField, room: u8, ty: Type) -> Node {
        let (scalar, mut whole) = (self.types.scalar(ty), None);
        for piece in pieces(bits, room) {
            let (address, access) = self.piece_access(memory, &piece);
            let loaded = self.builder.load(piece.ty, address, access);
            let lowered = self.shifted(Op::LShr, loaded, piece.shift);
            let resized = self.resize(lowered, scalar, false);
            let placed = self.shifted(Op::Shl, resized, piece.position);
            whole = Some(whole.map_or(placed, |earlier| self.builder.binary(Op::Or, earlier, placed)));
        }
        let whole = whole.expect("a bit-field with a name has some bits");
        self.extend_bits(whole, bits.width.into(), self.types.is_signed(ty))
    }

    /// Returns the value that the field then has.
    pub(super) fn store_bits(&mut self, memory: Memory, bits: BitField, room: u8, ty: Type, value: Node) -> Node {
        for piece in pieces(bits, room) {
            let (address, access) = self.piece_access(memory, &piece);
            let lowered = self.shifted(Op::LShr, value, piece.position);
            let mut new = self.resize(lowered, piece.ty, false);
            if piece.width < piece.ty.bits() {
                let mask = low_bits(piece.width) << piece.shift;
                let (old, placed) =
                    (self.builder.load(piece.ty, address, access), self.shifted(Op::Shl, new, piece.shift));
                let (kept, changed) = (self.masked(old, !mask), self.masked(placed, mask));
                new = self.builder.binary(Op::Or, kept, changed);
            }
            self.builder.store(address, new, access);
        }
        self.extend_bits(value, bits.width.into(), self.types.is_signed(ty))
    }
}
