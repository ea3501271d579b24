//! Finds how each slot is used.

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
        let data = function.node(node);
        let constant = |index| function.signed_constant(data.operand(index));
        let is_plain = || function.access(node).is_plain();
        match data.op {
            Op::SlotAddress => self.places[node] = function.slot(node).map(|slot| Place { slot, offset: 0 }),
            Op::PtrAdd if let Some(step) = constant(1) => {
                let base = self.places[data.operand(0)];
                self.places[node] = base.map(|base| Place { offset: base.offset.wrapping_add(step), ..base });
            }
            Op::Load if is_plain() => self.scalar(function, data.operand(0), data.ty),
            Op::Store if is_plain() => {
                self.scalar(function, data.operand(0), function.ty(data.operand(1)));
                self.escape(data.operand(1));
            }
            Op::Fill if let (true, Some(_), Some(length)) = (is_plain(), constant(1), constant(2)) => {
                self.range(function, data.operand(0), length as u64);
            }
            Op::Copy | Op::Move if let (true, Some(length)) = (is_plain(), constant(2)) => {
                (0..2).for_each(|index| self.range(function, data.operand(index), length as u64));
                if let (Some(to), Some(from)) = (self.places[data.operand(0)], self.places[data.operand(1)]) {
                    self.links.push((to, from, length as u64));
                }
            }
            _ => function.operands(node).iter().for_each(|&operand| self.escape(operand)),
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
