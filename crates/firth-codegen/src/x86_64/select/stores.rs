//! Merging neighbouring stores of constants, as in the initialization of a struct.
//!
//! The last store of a run takes the earlier ones with it. A run holds stores to disjoint places at constant offsets
//! from one address, and nothing else that touches memory, so their order does not matter.

use firth_ir::{Effect, Node, Op as Ir, Type};
use smallvec::SmallVec;

use super::Selector;
use super::float::WHOLE;

/// How many nodes a run may span.
const WINDOW: usize = 48;

#[derive(Clone, Copy)]
struct Field {
    store: Node,
    base: Node,
    offset: i32,
    bytes: i32,
    /// What is stored, if that is a constant of at most eight bytes.
    bits: Option<u128>,
}

/// The type and the value of one store that does the work of `fields`, which are in order.
fn merged(fields: &[Field]) -> Option<(Type, u128)> {
    let (mut bytes, mut bits) = (0, 0);
    for field in fields {
        if field.offset != fields[0].offset + bytes || bytes + field.bytes > 16 {
            return None;
        }
        bits |= field.bits? << (8 * bytes);
        bytes += field.bytes;
    }
    let ty = Type::int(8 * bytes as u32)?;
    let is_cheap = if ty == Type::I128 { bits == 0 } else { i32::try_from(ty.signed(bits)).is_ok() };
    is_cheap.then_some((ty, bits))
}

impl Selector<'_> {
    fn field(&self, store: Node) -> Option<Field> {
        let [address, value] = self.operands(store);
        if self.op(store) != Ir::Store || !self.function.access(store).is_plain() {
            return None;
        }
        let (base, offset) = match (self.op(address), self.operands(address)) {
            (Ir::PtrAdd, [base, offset]) if self.op(offset) == Ir::Const => {
                (base, i16::try_from(self.number(offset)?).ok()?)
            }
            _ => (address, 0),
        };
        let bytes = self.ty(value).bytes() as i32;
        Some(Field {
            store,
            base,
            offset: offset.into(),
            bytes,
            bits: self.function.constant(value).filter(|_| bytes <= 8),
        })
    }

    /// The stores of the run that ends in `last`, by rising offset.
    fn run_of_stores(&self, last: Field) -> SmallVec<[Field; 8]> {
        let mut run: SmallVec<[Field; 8]> = smallvec::smallvec![last];
        let earlier =
            self.function.blocks[self.block].nodes[..self.survey.place_of(last.store)].iter().rev().take(WINDOW);
        for &node in earlier.filter(|&&node| self.op(node).effect() != Effect::Pure && self.op(node) != Ir::Statement) {
            let is_apart = |new: &Field| {
                run.iter().all(|old| new.offset + new.bytes <= old.offset || old.offset + old.bytes <= new.offset)
            };
            let Some(field) = self.field(node).filter(|field| field.base == last.base && is_apart(field)) else {
                break;
            };
            run.push(field);
        }
        run.retain(|field| field.bits.is_some() && !self.merged_stores.contains(field.store));
        run.sort_by_key(|field| field.offset);
        run
    }

    /// Selects `store` together with its neighbours, if it stores a constant and one instruction can do that.
    pub(super) fn merge_stores(&mut self, store: Node) -> bool {
        let Some(own) = self.field(store).filter(|field| field.bits.is_some() && self.options.optimize) else {
            return false;
        };
        let run = self.run_of_stores(own);
        let mut rest = &run[..];
        while !rest.is_empty() {
            let longest = (2..=rest.len().min(16)).rev().find_map(|count| Some((count, merged(&rest[..count])?)));
            let (group, after) = rest.split_at(longest.map_or(1, |(count, _)| count));
            if let Some((_, (ty, bits))) = longest.filter(|_| group.iter().any(|field| field.store == store)) {
                let address = self.address(self.function.operand(group[0].store, 0));
                if ty == Type::I128 {
                    let zero = self.vector_bits(WHOLE, 0);
                    self.store(WHOLE, address, zero);
                } else {
                    self.store(ty, address, ty.signed(bits) as i64);
                }
                group.iter().for_each(|field| _ = self.merged_stores.insert(field.store));
                return true;
            }
            rest = after;
        }
        false
    }
}
