//! Promotion of stack slots, with scalar replacement of aggregates.
//!
//! A slot whose address is only used for plain accesses at constant offsets is cut into pieces, and each piece becomes
//! a variable. An access that covers part of a piece, or several, becomes shifts and masks; a copy or a fill becomes
//! one assignment for each piece. Linear in the size of the function.

mod pieces;
mod uses;

use firth_ir::internal::*;
use firth_ir::{Access, Builder, Function, Node, Op, Slot, Table, Type};

use self::pieces::Piece;
use self::uses::{Place, Uses};
use super::bytes;
use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("promote-slots", "turns stack slots into SSA values, field by field", run);

fn run(function: &mut Function, _: &Context<'_>) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let mut uses = Uses::new(function);
    let pieces = pieces::cut(function, &mut uses);
    if pieces.values().iter().all(Option::is_none) {
        return false;
    }
    let describe = |piece: &Piece| (piece.offset, piece.ty, piece.variable);
    function.note_promoted_slots(|slot| Some(pieces[slot].as_ref()?.iter().map(describe)));
    let promoter = Promoter { uses, pieces };
    Builder::expand(function, |builder, node| promoter.rewrite(builder, node).is_some());
    true
}

struct Promoter {
    uses: Uses,
    pieces: Table<Slot, Option<Vec<Piece>>>,
}

/// A place in a slot that is being promoted.
#[derive(Clone, Copy)]
struct Promoted<'a> {
    pieces: &'a [Piece],
    offset: u64,
}

impl Promoter {
    fn promoted(&self, address: Node) -> Option<Promoted<'_>> {
        let Place { slot, offset } = self.uses.place(address)?;
        Some(Promoted { pieces: self.pieces[slot].as_deref()?, offset: offset as u64 })
    }

    fn rewrite(&self, builder: &mut Builder<'_>, node: Node) -> Option<()> {
        let data = *builder.function.node(node);
        match data.op {
            Op::Load => {
                let value = self.promoted(data.operand(0))?.read(builder, data.ty);
                builder.function.replace(node, value);
            }
            Op::Store => {
                let value = builder.function.resolve(data.operand(1));
                self.promoted(data.operand(0))?.write(builder, value);
            }
            Op::Fill => {
                let to = self.promoted(data.operand(0))?;
                let [byte, length] = [1, 2].map(|index| builder.function.constant(data.operand(index)));
                for (offset, ty) in to.parts(length? as u64) {
                    let value = bytes::repeated(builder.function, ty, byte?);
                    to.at(offset).write(builder, value);
                }
            }
            Op::Copy | Op::Move => self.rewrite_copy(builder, node)?,
            Op::SlotBegin => {
                for piece in self.pieces[builder.function.slot(node)?].as_ref()? {
                    let undefined = builder.function.undef(piece.ty);
                    builder.write(piece.variable, undefined);
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn rewrite_copy(&self, builder: &mut Builder<'_>, node: Node) -> Option<()> {
        let data = *builder.function.node(node);
        let (to, from) = (self.promoted(data.operand(0)), self.promoted(data.operand(1)));
        let parts = to.or(from)?.parts(builder.function.constant(data.operand(2))? as u64);
        let access = Access::unpack(data.payload);
        // Everything is read before anything is written, since the two ranges may overlap.
        let read = |(offset, ty)| match from {
            Some(from) => (offset, from.at(offset).read(builder, ty)),
            None => {
                let address = builder.offset(data.operand(1), offset as i64);
                (offset, builder.load(ty, address, access.at_offset(offset)))
            }
        };
        for (offset, value) in parts.into_iter().map(read).collect::<Vec<_>>() {
            if let Some(to) = to {
                to.at(offset).write(builder, value);
            } else {
                let address = builder.offset(data.operand(0), offset as i64);
                builder.store(address, value, access.at_offset(offset));
            }
        }
        Some(())
    }
}

impl<'a> Promoted<'a> {
    fn at(self, offset: u64) -> Promoted<'a> {
        Promoted { offset: self.offset + offset, ..self }
    }

    fn overlapping(self, length: u64) -> &'a [Piece] {
        let rest = &self.pieces[self.pieces.partition_point(|piece| piece.end() <= self.offset)..];
        &rest[..rest.partition_point(|piece| piece.offset < self.offset + length)]
    }

    /// Cuts the next `length` bytes along the pieces: each part's distance from here, and a type for it.
    fn parts(self, length: u64) -> Vec<(u64, Type)> {
        let mut parts = Vec::new();
        for piece in self.overlapping(length) {
            let (start, end) = (piece.offset.max(self.offset), piece.end().min(self.offset + length));
            if (start, end) == (piece.offset, piece.end()) {
                parts.push((start - self.offset, piece.ty));
            } else {
                parts.extend(pieces::integers(start, end).map(|(offset, ty)| (offset - self.offset, ty)));
            }
        }
        parts
    }

    fn read(self, builder: &mut Builder<'_>, ty: Type) -> Node {
        let pieces = self.overlapping(ty.bytes().into());
        if let [piece] = pieces
            && (piece.offset, piece.ty.bits()) == (self.offset, ty.bits())
        {
            let value = builder.read(piece.variable);
            return bytes::reinterpret(builder.function, ty, value);
        }
        let int = bytes::integer_for(ty).expect("a wide float or vector is a whole piece");
        let mut bits = builder.int(int, 0);
        for piece in pieces {
            let value = builder.read(piece.variable);
            let part = bytes::shifted(builder.function, int, value, piece.offset as i64 - self.offset as i64);
            bits = builder.binary(Op::Or, bits, part);
        }
        bytes::reinterpret(builder.function, ty, bits)
    }

    fn write(self, builder: &mut Builder<'_>, value: Node) {
        let ty = builder.ty(value);
        let end = self.offset + u64::from(ty.bytes());
        for piece in self.overlapping(ty.bytes().into()) {
            if self.offset <= piece.offset && piece.end() <= end {
                let part = bytes::extract(builder.function, piece.ty, value, piece.offset - self.offset);
                builder.write(piece.variable, part);
                continue;
            }
            let int = bytes::integer_for(piece.ty).expect("a wide float or vector is written whole");
            let distance = self.offset as i64 - piece.offset as i64;
            let written = if distance < 0 { ty.mask() >> (-8 * distance) } else { ty.mask() << (8 * distance) };
            let old = builder.read(piece.variable);
            let old = bytes::reinterpret(builder.function, int, old);
            let others = builder.bits(int, !written);
            let kept = builder.binary(Op::And, old, others);
            let part = bytes::shifted(builder.function, int, value, distance);
            let bits = builder.binary(Op::Or, kept, part);
            let new = bytes::reinterpret(builder.function, piece.ty, bits);
            builder.write(piece.variable, new);
        }
    }
}
