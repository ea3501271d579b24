//! What is known of an address that lies in a variable, or near which memory has been accessed.
//!
//! Outside a kernel there is no memory in the first page, nor within [`HEADROOM`] of the end of the address space. So
//! after `p->count` has been read, `p + 1` and `p + 8 * (unsigned)i` are not null and do not wrap.

use firth_ir::analysis::{Facts, Range};
use firth_ir::internal::*;
use firth_ir::{Block, Function, Linkage, Node, Op, Switches, Type};
use rustc_hash::FxHashMap;

use crate::Context;

const PAGE: i128 = 4096;
const HEADROOM: i128 = 1 << 52;
/// How many offsets are followed back from an address.
const MAX_DEPTH: u32 = 3;

/// Is told of the pinned nodes in the preorder of the dominator tree.
pub(super) struct Pointers<'a> {
    function: &'a Function,
    context: &'a Context<'a>,
    facts: Facts<'a>,
    /// For the base of some accesses, the latest block that has one, and its offset.
    accessed: FxHashMap<Node, (Block, i64)>,
}

/// The address that a test compares with null.
pub(in crate::sanitize) fn tested_for_null(function: &Function, test: Node) -> Option<Node> {
    let data = function.node(test);
    let is_null = |node| function.ty(node) == Type::POINTER && function.constant(node) == Some(0);
    (data.op == Op::Eq && is_null(data.operand(1))).then(|| data.operand(0))
}

/// The address and the alignment, if a test holds for an address that lacks that alignment.
pub(in crate::sanitize) fn tested_alignment(function: &Function, test: Node) -> Option<(Node, u64)> {
    let data = function.node(test);
    let low_bits = (data.op == Op::Ne && function.constant(data.operand(1)) == Some(0)).then(|| data.operand(0))?;
    let mask = (function.op(low_bits) == Op::And).then(|| function.constant(function.operand(low_bits, 1)))??;
    let align = u64::try_from(mask).ok()?.checked_add(1).filter(|align| align.is_power_of_two())?;
    Some((function.operand(low_bits, 0), align))
}

impl<'a> Pointers<'a> {
    pub fn new(function: &'a Function, context: &'a Context<'a>) -> Self {
        Pointers { function, context, facts: context.facts(function), accessed: FxHashMap::default() }
    }

    /// Takes in that a node has run.
    pub fn pass(&mut self, node: Node, block: Block) {
        let function = self.function;
        if matches!(function.op(node), Op::Load | Op::Store) && function.access(node).is_plain() {
            let (base, offset) = function.base_and_offset(function.operand(node, 0));
            if i128::from(offset).abs() < PAGE && self.access_to(base, block).is_none() {
                self.accessed.insert(base, (block, offset));
            }
        }
    }

    fn access_to(&self, base: Node, block: Block) -> Option<i64> {
        let &(earlier, offset) = self.accessed.get(&base)?;
        self.context.flow(self.function).dominators.dominates(earlier, block).then_some(offset)
    }

    /// The range of a signed number of bytes.
    pub fn range(&self, bytes: Node, block: Block) -> Range {
        self.facts.range(bytes, block)
    }

    /// The least that an address can be, if it is known to be far from the end of memory.
    pub fn floor(&self, address: Node, block: Block) -> Option<i128> {
        let is_hosted = !self.context.settings.has(Switches::NULL_IS_VALID);
        self.floor_within(address, block, MAX_DEPTH).filter(|_| is_hosted)
    }

    fn floor_within(&self, address: Node, block: Block, depth: u32) -> Option<i128> {
        let (function, data) = (self.function, self.function.node(address));
        if let Some(offset) = self.access_to(address, block) {
            return Some(PAGE - i128::from(offset));
        }
        match data.op {
            Op::SlotAddress | Op::Alloca => Some(PAGE),
            Op::Symbol => (self.context.symbols[function.symbol(address)?].linkage != Linkage::Weak).then_some(PAGE),
            Op::PtrAdd if depth > 0 => {
                self.floor_after(self.floor_within(data.operand(0), block, depth - 1)?, data.operand(1), block)
            }
            _ => None,
        }
    }

    /// The floor of a sum, unless that may wrap.
    fn floor_after(&self, floor: i128, bytes: Node, block: Block) -> Option<i128> {
        let range = self.range(bytes, block);
        Some(floor + range.low).filter(|&least| least >= 0 && range.high < HEADROOM)
    }

    /// Whether a test is for a fault of an address that cannot have it.
    pub fn rule_out(&self, test: Node, block: Block) -> bool {
        let function = self.function;
        if let (Op::PtrAddWraps, &[address, bytes]) = (function.op(test), function.operands(test)) {
            let after = |floor| self.floor_after(floor, bytes, block);
            return function.constant(bytes) == Some(0) || self.floor(address, block).and_then(after).is_some();
        }
        tested_for_null(function, test).and_then(|address| self.floor(address, block)).is_some_and(|floor| floor > 0)
            || tested_alignment(function, test).is_some_and(|(address, align)| self.is_aligned(address, align, block))
    }

    /// The address, less the offsets that keep an alignment.
    pub fn aligned_base(&self, mut address: Node, align: u64, block: Block) -> Node {
        for _ in 0..MAX_DEPTH {
            let data = self.function.node(address);
            if data.op != Op::PtrAdd || self.facts.known_bits(data.operand(1), block).trailing_zeros() < align.ilog2() {
                break;
            }
            address = data.operand(0);
        }
        address
    }

    fn is_aligned(&self, address: Node, align: u64, block: Block) -> bool {
        let (function, base) = (self.function, self.aligned_base(address, align, block));
        let of_slot = function.slot(base).map(|slot| function.slots[slot].align);
        let datum = function.symbol(base).map(|symbol| &self.context.symbols[symbol]).filter(|it| it.data.is_some());
        of_slot.or(datum.map(|datum| datum.align)).is_some_and(|known| u64::from(known) >= align)
    }
}
