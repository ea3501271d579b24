//! Address modes, and folding loads into the instructions that use them.

use firth_ir::internal::*;
use firth_ir::{Node, Op as Ir, RelocationModel, Type};

use super::Selector;
use crate::x86_64::isa::*;

/// How deep a tree of additions is searched.
const DEPTH: u32 = 4;

/// The small code model leaves this much room on either side of a symbol.
const SYMBOL_REACH: i64 = 1 << 24;

/// Leaves room to add the offset of a part of the value.
const DISPLACEMENT_REACH: i64 = (1 << 31) - (1 << 14);
/// Also leaves room for a frame's size.
const ANCHORED_REACH: i64 = 1 << 30;

/// An address mode over nodes, which nobody has been asked to compute yet.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    fixed: Address,
    base: Option<Node>,
    index: Option<Node>,
    /// How many operations it does the work of.
    pub absorbed: u32,
}

impl Mode {
    const EMPTY: Mode = Mode { fixed: Address::NULL, base: None, index: None, absorbed: 0 };

    fn has_base(&self) -> bool {
        self.base.is_some() || matches!(self.fixed.anchor, Anchor::Slot(_))
    }

    fn with_register(self, node: Node) -> Option<Mode> {
        match (self.has_base(), self.index) {
            (false, _) => Some(Mode { base: Some(node), ..self }),
            (true, None) => Some(Mode { index: Some(node), ..self }),
            (true, Some(_)) => None,
        }
    }

    fn displaced(self, bytes: i64) -> Option<Mode> {
        let displacement = i64::from(self.fixed.displacement).checked_add(bytes)?;
        let fixed = Address { displacement: displacement as i32, ..self.fixed };
        let reach = if self.fixed.anchor == Anchor::None { DISPLACEMENT_REACH } else { ANCHORED_REACH };
        (-reach..reach).contains(&displacement).then_some(Mode { fixed, ..self })
    }

    fn absorbing(self) -> Mode {
        Mode { absorbed: self.absorbed + 1, ..self }
    }
}

impl Selector<'_> {
    /// The operand for the memory at `node`.
    pub fn address(&mut self, node: Node) -> Address {
        self.constant_address(node).unwrap_or_else(|| {
            let mode = self.absorb(Mode::EMPTY, node, DEPTH, true).expect("an empty mode takes any register");
            self.realize(mode)
        })
    }

    /// The address that `node` is, if that is a fixed distance from a slot or from a symbol that needs no register.
    pub fn constant_address(&self, node: Node) -> Option<Address> {
        let (base, offset) = match (self.op(node), self.operands(node)) {
            (Ir::PtrAdd | Ir::Add, [base, offset]) => (base, self.number(offset)?),
            _ => (node, 0),
        };
        let address = match self.op(base) {
            Ir::SlotAddress => Address::at(Anchor::Slot(self.function.node(base).payload as u32)),
            _ => self.direct_address(self.function.symbol(base)?)?,
        };
        (-SYMBOL_REACH..SYMBOL_REACH).contains(&offset).then(|| address.offset(offset as i32))
    }

    /// The same for a sum that is a value of its own, and so must do without a segment.
    pub(super) fn fixed_address(&self, node: Node) -> Option<Address> {
        self.constant_address(node).filter(|address| address.segment == Segment::None)
    }

    /// The mode for a `lea` that computes `node` itself.
    pub(super) fn sum_mode(&self, node: Node) -> Option<Mode> {
        self.absorb_parts(Mode::EMPTY, node, DEPTH, false)
    }

    pub(super) fn realize(&mut self, mode: Mode) -> Address {
        let mut address = mode.fixed;
        address.base = mode.base.map_or(Reg::NONE, |base| self.value(base));
        address.index = mode.index.map_or(Reg::NONE, |index| self.value(index));
        // An index without a base costs four bytes of displacement.
        if !mode.has_base() && address.scale == 2 {
            (address.base, address.scale) = (address.index, 1);
        }
        address
    }

    /// Adds `node` to `mode`, by its parts if that pays.
    fn absorb(&self, mode: Mode, node: Node, depth: u32, is_access: bool) -> Option<Mode> {
        if let Some(stepped) = self.after_step(mode, node) {
            return Some(stepped);
        }
        let pays = match (self.op(node), self.operands(node)) {
            (Ir::Const | Ir::SlotAddress | Ir::Symbol, _) => true,
            // Reaching back past the step of a loop would keep the old value alive beside the new one.
            _ if depth == 0 || self.survey.feeds_phi(node) => false,
            (Ir::Add | Ir::PtrAdd, [_, offset]) if is_access && self.op(offset) == Ir::Const => true,
            (Ir::Shl, _) => is_access || self.survey.block_of(node) == self.block,
            _ => self.is_foldable(node) || (is_access && self.survey.is_only_address(node)),
        };
        pays.then(|| self.absorb_parts(mode, node, depth, is_access)).flatten().or_else(|| mode.with_register(node))
    }

    /// Adds the phi `node` to `mode` by way of its next value, if that exists by now. The two then share a register.
    fn after_step(&self, mode: Mode, node: Node) -> Option<Mode> {
        let (step, amount) = self.step_so_far(node)?;
        Some(mode.displaced(-amount)?.with_register(step)?.absorbing())
    }

    fn absorb_parts(&self, mode: Mode, node: Node, depth: u32, is_access: bool) -> Option<Mode> {
        let [left, right] = self.operands(node);
        match self.op(node) {
            Ir::Const => mode.displaced(self.number(node)?),
            Ir::SlotAddress if !mode.has_base() && mode.fixed.anchor == Anchor::None => {
                let anchor = Anchor::Slot(self.function.node(node).payload as u32);
                Mode { fixed: Address { anchor, ..mode.fixed }, ..mode }.absorbing().displaced(0)
            }
            Ir::Symbol if is_access && mode.fixed.anchor == Anchor::None => {
                let Address { anchor, segment, .. } = self.direct_address(self.function.symbol(node)?)?;
                let is_absolute = segment != Segment::None || self.symbols.relocation_model == RelocationModel::Static;
                let is_near = i64::from(mode.fixed.displacement).abs() < SYMBOL_REACH;
                (is_absolute && is_near).then_some(Mode { fixed: Address { anchor, segment, ..mode.fixed }, ..mode })
            }
            Ir::Add | Ir::PtrAdd => {
                let both = |first, first_depth, second, second_depth| {
                    self.absorb(self.absorb(mode, first, first_depth, is_access)?, second, second_depth, is_access)
                };
                let deeper = depth - 1;
                both(left, deeper, right, deeper)
                    .or_else(|| both(left, 0, right, deeper))
                    .or_else(|| both(left, 0, right, 0))
                    .map(Mode::absorbing)
            }
            Ir::Shl => self.scaled(mode, left, 1 << self.number(right).filter(|amount| (1..=3).contains(amount))?),
            Ir::Mul => match self.number(right)? {
                factor @ (2 | 4 | 8) => self.scaled(mode, left, factor),
                factor @ (3 | 5 | 9) if !mode.has_base() && mode.index.is_none() => {
                    let fixed = Address { scale: factor as u8 - 1, ..mode.fixed };
                    Some(Mode { fixed, base: Some(left), index: Some(left), ..mode }.absorbing())
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn scaled(&self, mode: Mode, index: Node, scale: i64) -> Option<Mode> {
        if mode.index.is_some() {
            return None;
        }
        let mode = Mode { fixed: Address { scale: scale as u8, ..mode.fixed }, index: Some(index), ..mode }.absorbing();
        let shifted = || {
            let [inner, offset] = self.operands(index);
            let is_offset = self.op(index) == Ir::Add && !self.survey.feeds_phi(index);
            let offset = is_offset.then(|| self.immediate(offset)).flatten()?;
            Mode { index: Some(inner), ..mode }.displaced(offset * scale)
        };
        shifted().or(Some(mode))
    }

    /// Whether `node` is a load that can happen in the instruction for the root instead.
    pub(super) fn is_foldable_load(&self, node: Node) -> bool {
        !self.own.is_repeated && self.is_movable_load(node)
    }

    /// The same, for an instruction that reads all of it.
    fn is_foldable_whole(&self, node: Node) -> bool {
        !self.own.is_repeated && self.is_movable_whole(node)
    }

    fn whole_operand(&mut self, load: Node) -> Operand {
        let address = self.take_over(load);
        self.address(address).into()
    }

    /// The memory that `node` loads, if the load can be folded.
    pub(super) fn folded_load(&mut self, node: Node) -> Option<Address> {
        self.is_foldable_load(node).then(|| self.address(self.function.operand(node, 0)))
    }

    /// Whether `node` can be the memory operand of an instruction that computes in its type's working size.
    pub(super) fn suits_memory_operand(&self, node: Node) -> bool {
        let node = self.uncast(node);
        self.is_foldable_whole(node)
            && match self.ty(node) {
                Type::I32 | Type::I64 | Type::F32 | Type::F64 => true,
                Type::Vector(..) => self.function.access(node).align >= 16 || self.has(super::Extension::Avx),
                _ => false,
            }
    }

    /// The vector that `node` only sees with other lanes, or else `node`.
    fn uncast(&self, node: Node) -> Node {
        let cast = self.matches(node, Ir::Bitcast).map(|[inner, _]| inner);
        cast.filter(|&inner| self.ty(node).is_vector() && self.ty(inner).is_vector()).unwrap_or(node)
    }

    /// `node` in memory or in a register, for an instruction of its type's working size.
    pub(super) fn register_or_memory(&mut self, node: Node) -> Operand {
        match self.suits_memory_operand(node) {
            true => self.whole_operand(self.uncast(node)),
            false => self.value(node).into(),
        }
    }

    /// `node` in memory or in a register, for an instruction that reads exactly the bits of its type.
    pub(super) fn exact_operand(&mut self, node: Node) -> Operand {
        if self.is_foldable_whole(node) { self.whole_operand(node) } else { self.value(node).into() }
    }

    /// `node` as an immediate, in memory or in a register.
    pub(super) fn source(&mut self, node: Node) -> Operand {
        self.immediate(node).map_or_else(|| self.register_or_memory(node), Operand::Imm)
    }

    pub(super) fn register_or_immediate(&mut self, node: Node) -> Operand {
        self.immediate(node).map_or_else(|| self.value(node).into(), Operand::Imm)
    }

    /// Whether of two operands that may change places, the second is as good a source as the first.
    pub(super) fn is_in_order(&self, first: Node, second: Node) -> bool {
        self.immediate(second).is_some()
            || self.immediate(first).is_none()
                && (!self.suits_memory_operand(first) || self.suits_memory_operand(second))
    }

    /// The operands of the commutative `node`, with the better source second.
    pub(super) fn commuted(&self, node: Node) -> [Node; 2] {
        let [left, right] = self.operands(node);
        if self.is_in_order(left, right) { [left, right] } else { [right, left] }
    }
}
