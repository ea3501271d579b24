//! Address modes.

use firth_ir::internal::*;
use firth_ir::{Node, Op as Ir, Type};

use super::Selector;
use crate::aarch64::isa::*;

/// How far from a symbol or a slot an address may be, and still be made from its anchor.
const ANCHOR_REACH: i64 = 1 << 20;

/// Whether an access of `size` can add `offset` to its base.
fn fits(offset: i64, size: Size) -> bool {
    encode(&Inst::access(Op::Ldr, size, ZR, Address::based(SP, offset))).is_some()
}

impl Selector<'_> {
    /// `node` as a base and a constant.
    fn split(&self, node: Node) -> (Node, i64) {
        match (self.op(node), self.operands(node)) {
            (Ir::PtrAdd | Ir::Add, [base, offset]) if let Some(offset) = self.number(offset) => (base, offset),
            _ => (node, 0),
        }
    }

    /// The address that `node` is, if that is a fixed distance from a slot or from a symbol that is near.
    pub(super) fn fixed_address(&self, node: Node) -> Option<Address> {
        let (base, offset) = self.split(node);
        let anchor = match self.op(base) {
            Ir::SlotAddress => Anchor::Slot(self.function.node(base).payload as u32),
            _ => self.direct_anchor(self.function.symbol(base)?)?,
        };
        (-ANCHOR_REACH..ANCHOR_REACH).contains(&offset).then(|| Address::at(anchor).plus(offset))
    }

    /// The address that the load or store `access` touches, for one instruction of `size`.
    pub(super) fn address_of(&mut self, access: Node, size: Size) -> Address {
        let node = self.function.operand(access, 0);
        let fixed = self.fixed_address(node);
        if let Some(address) = fixed.filter(|_| self.suits_page(node, size)) {
            return Address { base: self.anchored(Op::Adrp, address, true), ..address };
        }
        // A sum that a later instruction wants in a register is there for this one too.
        let is_own_sum = matches!(self.op(node), Ir::Add | Ir::PtrAdd)
            && fixed.is_none()
            && !self.survey.feeds_phi(node)
            && !self.needed.contains(node)
            && (self.is_foldable(node) || self.survey.is_only_address(node));
        let [base, index] = self.operands(node);
        match is_own_sum.then(|| self.number(index)) {
            Some(None) if self.op(node) == Ir::Add && self.op(base) == Ir::Shl => self.indexed(index, base, size),
            Some(None) => self.indexed(base, index, size),
            Some(Some(offset)) if !fits(offset, size) => self.far_from(base, offset, size),
            _ => self.based(node, size),
        }
    }

    /// Whether an access should add the offset of the fixed address `node` within its page by itself. Several fields of
    /// one object rather share its address.
    fn suits_page(&self, node: Node, size: Size) -> bool {
        let (base, offset) = self.split(node);
        // Another object's definition may lack the sixteen bytes that a front end gave an array for speed.
        let align = |symbol| self.symbols[symbol].align.min(if self.symbols.is_final(symbol) { 16 } else { 8 });
        // The linker scales the offset, so it must be aligned.
        let is_aligned = |symbol| i64::from(align(symbol)) >= size.lane_bytes() && offset % size.lane_bytes() == 0;
        self.function.symbol(base).is_some_and(is_aligned)
            && (base == node || self.survey.uses(base) == 1 || !fits(offset, size))
    }

    /// An offset that is too large for an access becomes its index, which can stay in a register through a loop. If it
    /// would take two instructions to make, one addition takes its upper part instead.
    fn far_from(&mut self, base: Node, offset: i64, size: Size) -> Address {
        let (base, upper, lower) = (self.value(base), offset & !0xfff, offset & 0xfff);
        if constant_steps(SCRATCH, offset).len() > 1 && is_arithmetic_immediate(upper) && fits(lower, size) {
            return Address::based(self.compute_with(Op::AddImm, Type::I64, base, upper), lower);
        }
        Address { index: self.int(Type::I64, offset), ..Address::based(base, 0) }
    }

    fn indexed(&mut self, base: Node, index: Node, size: Size) -> Address {
        let (index, shift) = match (self.op(index), self.operands(index)) {
            (Ir::Shl, [inner, amount]) if self.number(amount) == Some(size.lane.into()) => (inner, size.lane),
            _ => (index, 0),
        };
        let (index, modifier) = match self.extension(index) {
            Some(how @ (Modifier::Sxtw | Modifier::Uxtw)) => (self.function.operand(index, 0), how),
            _ => (index, Modifier::Lsl),
        };
        Address { index: self.value(index), modifier, shift, ..Address::based(self.value(base), 0) }
    }

    /// `node` as a base and an offset, which suits accesses of `size`. Any further offset can be added to it.
    pub(super) fn based(&mut self, node: Node, size: Size) -> Address {
        if let Some(address @ Address { anchor: Anchor::Slot(_), .. }) = self.fixed_address(node) {
            return address;
        }
        // Reaching back past the step of a loop would keep the old value alive beside the new one.
        let (base, offset) = Some(self.split(node))
            .filter(|split| fits(split.1, size) && !self.survey.feeds_phi(node))
            .unwrap_or((node, 0));
        match self.step_so_far(base).filter(|step| fits(offset - step.1, size)) {
            Some((step, amount)) => Address::based(self.value(step), offset - amount),
            None => Address::based(self.value(base), offset),
        }
    }

    /// Whether `node` is a load that can happen in the instruction for the root instead.
    pub(super) fn is_foldable_load(&self, node: Node) -> bool {
        !self.own.is_repeated && self.is_movable_load(node)
    }
}
