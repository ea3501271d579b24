//! Finds how each slot is used.

use firth_ir::analysis::PointerUse;
use firth_ir::internal::*;
use firth_ir::{Function, Node, Op, Slot, Table, Type};

/// The largest slot that is promoted though it is copied or filled. Beyond that, the block operation is cheaper.
const MAX_COPIED_BYTES: u64 = 160;

/// A constant offset into a slot.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub slot: Slot,
    pub offset: i64,
}

/// The uses of one slot that can be promoted.
#[derive(Clone, Default)]
pub(super) struct SlotUses {
    /// The offset and type of each load and store.
    pub scalars: Vec<(u64, Type)>,
    /// The start and end of each copy and fill.
    pub ranges: Vec<(u64, u64)>,
}

pub(super) struct Uses {
    places: Table<Node, Option<Place>>,
    /// `None` for a slot that must stay in memory.
    pub slots: Table<Slot, Option<SlotUses>>,
    /// The copies from one slot to another, with their lengths.
    pub links: Vec<(Place, Place, u64)>,
}

impl Uses {
    pub(super) fn new(function: &Function) -> Uses {
        let mut uses = Uses {
            places: Table::filled(function.node_count(), None),
            slots: Table::filled(function.slots.len(), Some(SlotUses::default())),
            links: Vec::new(),
        };
        let live = function.live_nodes();
        function.nodes().filter(|&node| live.contains(node)).for_each(|node| uses.visit(function, node));
        function.edge_args().for_each(|arg| uses.escape(arg));
        uses
    }

    pub(super) fn place(&self, address: Node) -> Option<Place> {
        *self.places.get(address)?
    }

    fn escape(&mut self, value: Node) {
        if let Some(place) = self.places[value] {
            self.slots[place.slot] = None;
        }
    }

    fn visit(&mut self, function: &Function, node: Node) {
        if function.op(node) == Op::SlotAddress {
            self.places[node] = function.slot(node).map(|slot| Place { slot, offset: 0 });
        }
        for (index, &operand) in function.operands(node).iter().enumerate() {
            let Some(place) = self.places[operand] else { continue };
            match PointerUse::of(function, node, index) {
                PointerUse::Offset if let Some(step) = function.signed_constant(function.operand(node, 1)) => {
                    self.places[node] = Some(Place { offset: place.offset.wrapping_add(step), ..place });
                }
                PointerUse::Read | PointerUse::Write if function.access(node).is_plain() => {
                    self.access(function, node, index, place);
                }
                _ => self.escape(operand),
            }
        }
    }

    /// Notes a plain access whose operand `index` is the address of `place`.
    fn access(&mut self, function: &Function, node: Node, index: usize, place: Place) {
        let (data, address) = (function.node(node), function.operand(node, index));
        let constant = |index| function.signed_constant(data.operand(index));
        match data.op {
            Op::Load => self.scalar(function, address, data.ty),
            Op::Store => self.scalar(function, address, function.ty(data.operand(1))),
            Op::Fill if let (Some(_), Some(length)) = (constant(1), constant(2)) => {
                self.range(function, address, length as u64);
            }
            Op::Copy | Op::Move if let Some(length) = constant(2) => {
                self.range(function, address, length as u64);
                if let (0, Some(from)) = (index, self.places[data.operand(1)]) {
                    self.links.push((place, from, length as u64));
                }
            }
            _ => self.escape(address),
        }
    }

    /// The offset of an access and the uses of its slot, unless it lies outside the slot.
    fn inside(&mut self, function: &Function, address: Node, length: u64) -> Option<(u64, &mut SlotUses)> {
        let Place { slot, offset } = self.places[address]?;
        if offset < 0 || length.saturating_add(offset as u64) > function.slots[slot].size {
            self.slots[slot] = None;
        }
        Some((offset as u64, self.slots[slot].as_mut()?))
    }

    fn scalar(&mut self, function: &Function, address: Node, ty: Type) {
        if let Some((offset, uses)) = self.inside(function, address, ty.bytes().into()) {
            uses.scalars.push((offset, ty));
        }
    }

    fn range(&mut self, function: &Function, address: Node, length: u64) {
        if self.places[address].is_some_and(|place| function.slots[place.slot].size > MAX_COPIED_BYTES) {
            self.escape(address);
        } else if let Some((offset, uses)) = self.inside(function, address, length) {
            uses.ranges.push((offset, offset + length));
        }
    }
}
