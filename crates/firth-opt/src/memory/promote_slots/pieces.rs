//! Cuts slots into the pieces that become variables.
//!
//! A piece starts wherever a load or store does. So a union of an `int` and a pointer is one piece, while a struct of
//! two `int`s that also travels as one 64-bit value is two.

use firth_ir::{Function, Slot, Table, Type, Variable};

use super::uses::{Place, SlotUses, Uses};
use crate::memory::bytes::integer_for;

/// Along how many copies a slot's layout spreads to others.
const MAX_SPREAD: usize = 3;

/// The offset and the type of each piece of a slot.
type Cut = Vec<(u64, Type)>;

#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub offset: u64,
    pub ty: Type,
    pub variable: Variable,
}

impl Piece {
    pub(super) fn end(self) -> u64 {
        end_of((self.offset, self.ty))
    }
}

fn end_of((offset, ty): (u64, Type)) -> u64 {
    offset + u64::from(ty.bytes())
}

/// The pieces of each slot that can be promoted, by rising offset.
pub(super) fn cut(function: &mut Function, uses: &mut Uses) -> Table<Slot, Option<Vec<Piece>>> {
    spread_layouts(uses);
    let mut cuts: Table<Slot, Option<Cut>> = uses.slots.values().iter().map(|uses| cut_one(uses.as_ref()?)).collect();
    for (own, other, length) in uses.links.iter().flat_map(|&(a, b, length)| [(a, b, length), (b, a, length)]) {
        if let (Some(own_cut), Some(other_cut)) = (&cuts[own.slot], &cuts[other.slot])
            && !can_pass((own, own_cut), (other, other_cut), length)
        {
            cuts[own.slot] = None;
        }
    }
    let mut piece = |&(offset, ty): &(u64, Type)| Piece { offset, ty, variable: function.variables.push(ty) };
    cuts.values().iter().map(|cut| Some(cut.as_ref()?.iter().map(&mut piece).collect())).collect()
}

/// Whether the pieces at one end of a copy can travel to or from the other. One that no integer can stand for needs its
/// like there, which is missing where a layout has not spread all the way.
fn can_pass((own, own_cut): (Place, &Cut), (other, other_cut): (Place, &Cut), length: u64) -> bool {
    let start = own.offset as u64;
    let copied = own_cut.iter().filter(|piece| (start..start + length).contains(&piece.0));
    copied.filter(|piece| integer_for(piece.1).is_none()).all(|&(offset, ty)| {
        other_cut.iter().any(|twin| (twin.0, twin.1.bits()) == (offset - start + other.offset as u64, ty.bits()))
    })
}

/// Lets the two ends of each copy share their accesses, so that both are cut alike and values pass whole.
fn spread_layouts(uses: &mut Uses) {
    let tidy = |slots: &mut Table<Slot, Option<SlotUses>>| {
        let mut count = 0;
        for uses in slots.values_mut().iter_mut().flatten() {
            uses.scalars.sort_unstable();
            uses.scalars.dedup();
            count += uses.scalars.len();
        }
        count
    };
    let mut count = tidy(&mut uses.slots);
    for _ in 0..MAX_SPREAD {
        let mut found: Vec<(Slot, (u64, Type))> = Vec::new();
        let mut spread = |to: Place, from: Place, length: u64| {
            let (Some(_), Some(source)) = (&uses.slots[to.slot], &uses.slots[from.slot]) else { return };
            let start = from.offset as u64;
            let copied = source.scalars.iter().filter(|&&scalar| scalar.0 >= start && end_of(scalar) <= start + length);
            found.extend(copied.map(|&(offset, ty)| (to.slot, (offset - start + to.offset as u64, ty))));
        };
        for &(a, b, length) in &uses.links {
            spread(a, b, length);
            spread(b, a, length);
        }
        for (slot, scalar) in found {
            uses.slots[slot].iter_mut().for_each(|uses| uses.scalars.push(scalar));
        }
        let before = std::mem::replace(&mut count, tidy(&mut uses.slots));
        if count == before {
            break;
        }
    }
}

fn cut_one(uses: &SlotUses) -> Option<Cut> {
    let mut parts = Vec::new();
    let copied_end = uses.ranges.iter().map(|range| range.1).max().unwrap_or(0);
    let (mut done, mut reach) = (0, 0);
    let mut groups = uses.scalars.chunk_by(|a, b| a.0 == b.0).peekable();
    while let Some(group) = groups.next() {
        let start = group[0].0;
        parts.extend(integers(done, start.min(copied_end)));
        let reach_before = reach;
        reach = group.iter().map(|&scalar| end_of(scalar)).fold(reach, u64::max);
        done = groups.peek().map_or(reach, |next| reach.min(next[0].0));
        // Taking a wide float or a vector apart costs more than leaving it in memory.
        let is_whole = |scalar: &(u64, Type)| end_of(*scalar) == done && reach_before <= start;
        let cuts_it = |bound: u64| start < bound && bound < done;
        if group.iter().any(|scalar| scalar.1.bytes() > 8 && !scalar.1.is_int())
            && (!group.iter().all(is_whole) || uses.ranges.iter().any(|range| cuts_it(range.0) || cuts_it(range.1)))
        {
            return None;
        }
        let mut exact = group.iter().filter(|&&scalar| end_of(scalar) == done).map(|scalar| scalar.1);
        match exact.next() {
            Some(ty) => parts.push((start, ty)),
            None => parts.extend(integers(start, done)),
        }
    }
    parts.extend(integers(done, copied_end));
    Some(parts)
}

/// Covers a range of bytes with aligned integers of at most 64 bits.
pub(super) fn integers(mut start: u64, end: u64) -> impl Iterator<Item = (u64, Type)> {
    std::iter::from_fn(move || {
        let fits = |ty: &Type| start.is_multiple_of(ty.bytes().into()) && end_of((start, *ty)) <= end;
        let part = (start, [Type::I64, Type::I32, Type::I16, Type::I8].into_iter().find(fits)?);
        start = end_of(part);
        Some(part)
    })
}
