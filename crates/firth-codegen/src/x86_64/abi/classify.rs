//! Splitting a small aggregate into the scalars that carry it, as section 3.2.3 of the ABI's x86-64 supplement has it.

use firth_ir::{Lane, Layout, Type};
use smallvec::{SmallVec, smallvec};

use crate::machine::abi::{Piece, Pieces};

/// The class of eight bytes of an aggregate.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Padding,
    Integer,
    Vector,
    VectorUpper,
    X87,
    X87Upper,
    Memory,
}

impl Class {
    fn merge(self, other: Class) -> Class {
        match (self, other) {
            _ if self == other => self,
            (Class::Padding, class) | (class, Class::Padding) => class,
            (Class::Memory, _) | (_, Class::Memory) => Class::Memory,
            (Class::Integer, _) | (_, Class::Integer) => Class::Integer,
            (Class::X87 | Class::X87Upper, _) | (_, Class::X87 | Class::X87Upper) => Class::Memory,
            _ => Class::Vector,
        }
    }
}

/// Merges a member aggregate into the one that holds it. One that would travel in memory takes its holder there.
fn merge_member(outer: &mut [Class; 2], member: [Class; 2]) {
    let member = match member {
        [low, Class::X87Upper] if low != Class::X87 => [Class::Memory; 2],
        [low, Class::VectorUpper] if low != Class::Vector => [low, Class::Vector],
        settled => settled,
    };
    *outer = [0, 1].map(|half| outer[half].merge(member[half]));
}

/// The class of each half of a small aggregate, and how much of it is used; or `None` if a field is out of place.
/// Merging is not associative, so each member aggregate is classified by itself first.
fn classify(layout: &Layout) -> Option<([Class; 2], [u64; 2])> {
    let (mut classes, mut used) = ([Class::Padding; 2], [0; 2]);
    let mut runs = layout.nested.iter().filter(|run| !run.is_empty()).peekable();
    let mut holders: SmallVec<[(usize, [Class; 2]); 4]> = SmallVec::new();
    for (number, &(offset, ty)) in layout.fields.iter().enumerate() {
        while let Some(run) = runs.next_if(|run| run.start <= number) {
            holders.push((run.end.min(layout.fields.len()), std::mem::replace(&mut classes, [Class::Padding; 2])));
        }
        let end = offset.saturating_add(ty.bytes().into());
        if offset % u64::from(ty.align()) != 0 || end > layout.size {
            return None;
        }
        let halves = match ty {
            Type::F80 => [Class::X87, Class::X87Upper],
            _ if ty.is_int() => [Class::Integer; 2],
            _ => [Class::Vector, Class::VectorUpper],
        };
        for (index, class) in (offset / 8..end.div_ceil(8)).zip(halves) {
            classes[index as usize] = classes[index as usize].merge(class);
            used[index as usize] = (end - 8 * index).clamp(used[index as usize], 8);
        }
        while let Some(&(_, mut outer)) = holders.last().filter(|holder| holder.0 <= number + 1) {
            merge_member(&mut outer, classes);
            classes = outer;
            holders.pop();
        }
    }
    Some((classes, used))
}

/// The pieces of a result, or `None` if it is returned in memory.
pub(super) fn result_pieces(layout: &Layout) -> Option<Pieces> {
    if layout.in_memory {
        return None;
    }
    if layout.size > 16 {
        let lies_under_it = |&(offset, ty): &(u64, Type)| !ty.is_int() && ty != Type::F80 && offset < 8;
        let wide = layout.fields.iter().find(|field| field.0 == 0 && field.1.is_wide())?.1;
        return (layout.size == wide.bytes().into() && layout.fields.iter().all(lies_under_it))
            .then(|| smallvec![Piece::whole(wide)]);
    }
    let (classes, used) = classify(layout)?;
    match classes {
        [Class::X87, Class::X87Upper] => return Some(smallvec![Piece::whole(Type::F80)]),
        [Class::Vector, Class::VectorUpper] => return Some(smallvec![Piece::whole(whole_vector(layout))]),
        _ => {}
    }
    let mut pieces = Pieces::new();
    for ((class, used), offset) in classes.into_iter().zip(used).zip([0, 8]) {
        let rounded = u64::next_power_of_two(used);
        let ty = match class {
            Class::Padding => continue,
            Class::X87 | Class::X87Upper | Class::Memory => return None,
            Class::Integer => Type::int(8 * rounded as u32)?,
            Class::Vector | Class::VectorUpper if used <= 4 => Type::F32,
            Class::Vector | Class::VectorUpper => Type::F64,
        };
        pieces.push(Piece { offset, ty, bytes: rounded.min(layout.size - offset) });
    }
    Some(pieces)
}

/// The pieces of an argument, or `None` if it goes on the stack however many registers are free.
pub(super) fn argument_pieces(layout: &Layout) -> Option<Pieces> {
    result_pieces(layout).filter(|pieces| pieces.iter().all(|piece| piece.ty != Type::F80))
}

/// The type of the member that fills a vector register, so that the optimizer sees no conversion.
fn whole_vector(layout: &Layout) -> Type {
    layout.fields.iter().map(|field| field.1).find(|ty| ty.bits() == 128).unwrap_or(Type::Vector(Lane::I64, 2))
}
