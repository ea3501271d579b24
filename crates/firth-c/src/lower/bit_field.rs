//! Bit-fields.
//!
//! A field is accessed through the narrowest integer that covers its bytes. Where that would reach a byte of another
//! memory location, which a second thread may be writing, it is accessed in smaller pieces.
//!
//! A store rewrites the whole word that the field shares with its neighbours, if it may. Stores to several of them then
//! merge, and none has to wait for a narrower one to reach the cache.

use firth::ir::{self, Access, AliasTag, Node, Op};

use super::function::FunctionLowering;
use super::place::Memory;
use super::shape::{BIT_FIELD_CLASS, integer_of_size};
use crate::types::{BitField, Field, Record, Type};

/// How many fields to either side are looked at.
const MAX_NEIGHBOURS: usize = 64;

/// What an access to a bit-field may touch besides its own bytes. Adjacent bit-fields are one memory location
/// (C17 3.14), which ends where the next other member begins.
#[derive(Clone, Copy)]
pub(super) struct Room {
    /// How many bytes from its first.
    ahead: u8,
    /// How many bytes before its first the word starts that it shares with its neighbours, and the size of that.
    word: Option<(u8, u8)>,
}

impl Room {
    pub fn none(bits: BitField) -> Room {
        Room { ahead: bits.bytes() as u8, word: None }
    }

    /// That of a field whose declared type has `unit` bytes.
    pub fn new(record: &Record, index: usize, unit: u64) -> Room {
        let end_of = |field: &Field| field.offset + field.bits.map_or(0, BitField::bytes);
        let (field, is_adjacent) =
            (&record.fields[index], |field: &&Field| field.bits.is_some_and(|bits| bits.width > 0));
        let before = record.fields[..index].iter().rev().take(MAX_NEIGHBOURS).take_while(is_adjacent).count();
        let after = record.fields[index..].iter().take(MAX_NEIGHBOURS).take_while(is_adjacent).count();
        let run = &record.fields[index - before..index + after];
        let limit =
            record.fields.get(index + after).filter(|_| !record.is_union()).map_or(record.size, |next| next.offset);

        let is_in_unit =
            |other: &&Field| [other.offset, end_of(other) - 1].map(|byte| byte / unit) == [field.offset / unit; 2];
        let span = |(low, high): (u64, u64), other: &Field| (low.min(other.offset), high.max(end_of(other)));
        let (low, high) = run.iter().filter(is_in_unit).fold((field.offset, end_of(field)), span);
        let size = [1, 2, 4, 8].into_iter().find(|size| low / size == (high - 1) / size);
        let word = size.map(|size| (low / size * size, size));
        let word = word.filter(|&(start, size)| !record.is_union() && run[0].offset <= start && start + size <= limit);
        Room {
            ahead: (limit.max(end_of(field)) - field.offset).min(17) as u8,
            word: word.map(|(start, size)| ((field.offset - start) as u8, size as u8)),
        }
    }
}

/// One integer in memory that holds some of a field's bits.
struct Piece {
    /// From the field's first byte.
    offset: i64,
    ty: ir::Type,
    /// Where the bits lie in the piece.
    shift: u32,
    width: u32,
    /// Where they lie in the field.
    position: u32,
}

fn pieces(bits: BitField, room: Room) -> impl Iterator<Item = Piece> {
    let (first, end) = (u32::from(bits.shift), u32::from(bits.shift) + u32::from(bits.width));
    let mut offset = 0;
    std::iter::from_fn(move || {
        let left = bits.bytes().checked_sub(offset).filter(|&left| left > 0)?;
        let covering = left.next_power_of_two();
        let size = if offset + covering <= room.ahead.into() && covering <= 16 { covering } else { 1 << left.ilog2() };
        let (start, ty) = (8 * offset as u32, integer_of_size(size)?);
        let low = first.max(start);
        let piece = Piece {
            offset: offset as i64,
            ty,
            shift: low - start,
            width: end.min(start + ty.bits()) - low,
            position: low - first,
        };
        offset += size;
        Some(piece)
    })
}

fn shared_word(bits: BitField, room: Room) -> Option<Piece> {
    let (back, size) = room.word?;
    let (ty, shift) = (integer_of_size(size.into())?, u32::from(8 * back + bits.shift));
    Some(Piece { offset: -i64::from(back), ty, shift, width: bits.width.into(), position: 0 })
}

fn low_bits(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

impl FunctionLowering<'_, '_> {
    fn piece_access(&mut self, memory: Memory, piece: &Piece) -> (Node, Access) {
        let part = self.part_of(memory, piece.offset as u64);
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

    /// Makes the bits that a `_BitInt` does not use repeat its sign. Outside a function they may be anything.
    #[inline]
    pub(super) fn extend_to_precision(&mut self, value: Node, ty: Type) -> Node {
        self.types.precision(ty).map_or(value, |width| self.extend_bits(value, width, self.types.is_signed(ty)))
    }

    pub(super) fn load_bits(&mut self, memory: Memory, bits: BitField, room: Room, ty: Type) -> Node {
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
    pub(super) fn store_bits(&mut self, memory: Memory, bits: BitField, room: Room, ty: Type, value: Node) -> Node {
        match shared_word(bits, room).filter(|_| !memory.volatile) {
            Some(word) => self.store_piece(memory, &word, value),
            None => pieces(bits, room).for_each(|piece| self.store_piece(memory, &piece, value)),
        }
        self.extend_bits(value, bits.width.into(), self.types.is_signed(ty))
    }

    fn store_piece(&mut self, memory: Memory, piece: &Piece, value: Node) {
        let (address, access) = self.piece_access(memory, piece);
        let lowered = self.shifted(Op::LShr, value, piece.position);
        let mut new = self.resize(lowered, piece.ty, false);
        if piece.width < piece.ty.bits() {
            let mask = low_bits(piece.width) << piece.shift;
            let (old, placed) = (self.builder.load(piece.ty, address, access), self.shifted(Op::Shl, new, piece.shift));
            let (kept, changed) = (self.masked(old, !mask), self.masked(placed, mask));
            new = self.builder.binary(Op::Or, kept, changed);
        }
        self.builder.store(address, new, access);
    }
}
