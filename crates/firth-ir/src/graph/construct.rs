//! Creating nodes. A floating node goes through the rewrite rules and is then shared with any equal one, so constant
//! folding and value numbering need no pass.

use super::Simplified;
use crate::internal::*;
use crate::{
    Attributes, Effect, Flags, Function, Handle, InlineAsm, Node, NodeData, Op, Payload, Signature, Slot, SlotData,
    Symbol, Type, rules,
};

/// How deep the nodes that rules create may in turn be rewritten. It bounds both the stack and any cycle of rules.
const MAX_RULE_DEPTH: u8 = 8;

/// How many of the latest signatures a new one is compared with, to save storing it again.
const SIGNATURE_WINDOW: usize = 24;

impl Function {
    /// Constants go right, which halves the number of rules; other operands by age, so that both orders meet.
    #[inline]
    pub(crate) fn order_operands(&self, data: &mut NodeData) {
        let rank = |node: Node| (self.op(node) == Op::Const, node);
        if data.op.is_commutative() && rank(data.words[0]) > rank(data.words[1]) {
            data.words.swap(0, 1);
        }
    }

    #[inline]
    pub(super) fn simplify(&mut self, data: &NodeData) -> Option<Node> {
        if !self.folds || data.op.is_leaf() || self.rule_depth == MAX_RULE_DEPTH {
            return None;
        }
        let count = self.node_count();
        self.rule_depth += 1;
        let simpler = rules::simplify(self, data);
        self.rule_depth -= 1;
        // Even a rule that fails may have made nodes.
        self.arena.has_dead_nodes |= simpler.is_some() || self.node_count() > count;
        simpler
    }

    #[inline]
    pub(crate) fn can_float(&self, data: &NodeData) -> bool {
        match data.op.effect() {
            Effect::Pure if self.folds => !(self.may_raise(data) || self.rounding_math && data.op.rounds()),
            Effect::Pure => data.op.is_leaf() && !data.is_pinned(),
            Effect::Traps => self.folds && !self.may_trap(data),
            _ => false,
        }
    }

    /// A constant, from as many of `bits` as the type has.
    #[inline]
    pub fn bits(&mut self, ty: Type, bits: u128) -> Node {
        self.share(NodeData::new_constant(ty, bits))
    }

    /// An integer constant.
    #[inline]
    pub fn int(&mut self, ty: Type, value: i64) -> Node {
        self.bits(ty, value as u128)
    }

    /// Any value of a type.
    pub fn undef(&mut self, ty: Type) -> Node {
        self.share(NodeData::new(Op::Undef, ty, &[]))
    }

    /// One of the function's parameters.
    pub fn param(&mut self, index: usize) -> Node {
        self.share(NodeData::new(Op::Param, self.signature.params[index].ty(), &[]).with_payload(index as u64))
    }

    /// The address of a symbol.
    pub fn symbol_address(&mut self, symbol: Symbol) -> Node {
        self.share(NodeData::new(Op::Symbol, Type::POINTER, &[]).with_payload(symbol.index() as u64))
    }

    /// Adds a stack slot.
    pub fn add_slot(&mut self, size: u64, align: u32) -> Slot {
        self.slots.push(SlotData { size, align, contents: Default::default(), name: None })
    }

    /// The address of a stack slot.
    pub fn slot_address(&mut self, slot: Slot) -> Node {
        self.share(NodeData::new(Op::SlotAddress, Type::POINTER, &[]).with_payload(slot.index() as u64))
    }

    /// A floating operation on two values of one type.
    #[inline]
    pub fn binary(&mut self, op: Op, left: Node, right: Node) -> Node {
        self.make(self.binary_data(op, left, right))
    }

    /// A floating operation on a value and a constant of its type.
    pub fn binary_int(&mut self, op: Op, left: Node, right: i64) -> Node {
        let right = self.int(self.ty(left), right);
        self.binary(op, left, right)
    }

    /// A floating operation on one value, with a result of type `ty`.
    pub fn unary(&mut self, op: Op, ty: Type, operand: Node) -> Node {
        self.make(NodeData::new(op, ty, &[operand]))
    }

    /// A floating select.
    pub fn select(&mut self, condition: Node, if_true: Node, if_false: Node) -> Node {
        self.make(NodeData::new(Op::Select, self.ty(if_true), &[condition, if_true, if_false]))
    }

    /// An integer as another integer type: truncated, or widened with `extension`.
    pub fn resize(&mut self, extension: Op, ty: Type, value: Node) -> Node {
        match self.ty(value).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => self.unary(extension, ty, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.unary(Op::Truncate, ty, value),
        }
    }
}

#[easy_ext::ext(Construction)]
pub impl Function {
    /// The contents for a node with any number of operands.
    #[inline]
    fn node_data(&mut self, op: Op, ty: Type, operands: &[Node]) -> NodeData {
        self.has_second_returns |= op == Op::SetJump;
        self.has_traps |= matches!(op, Op::TrapIf | Op::ReportIf);
        self.has_checks |= op.is_check() || op == Op::PtrAddWraps;
        self.has_references |= matches!(op, Op::Reference | Op::EnterSafepoint);
        if op.info().operands.is_some() {
            return NodeData::new(op, ty, operands);
        }
        let start = self.arena.lists.len();
        self.arena.lists.extend_from_slice(operands);
        NodeData::new(op, ty, &[Node::new(start), Node::new(operands.len())])
    }

    /// The contents of `like` with other operands.
    #[inline]
    fn with_operands(&mut self, like: NodeData, operands: &[Node]) -> NodeData {
        if like.op.info().operands == Some(0) {
            return like;
        }
        self.node_data(like.op, like.ty, operands).with_flags(like.flags).with_payload(like.payload)
    }

    /// Makes the payload of a node from `source` valid in this function, if it is a signature or an `asm`.
    fn import_payload(&mut self, source: &Function, node: Node) -> u64 {
        match source.op(node).info().payload {
            Payload::Call => self.call_payload(source.call_signature(node), source.call_attributes(node)),
            Payload::Asm => self.asm_payload(source.asm(node).clone()),
            _ => source.node(node).payload,
        }
    }

    /// The payload for a `call` or `va_arg`.
    fn call_payload(&mut self, signature: &Signature, attributes: Attributes) -> u64 {
        self.has_second_returns |= attributes.has(Attributes::RETURNS_TWICE);
        let known = self.signatures.iter().enumerate().rev().take(SIGNATURE_WINDOW).find(|entry| entry.1 == signature);
        let index = known.map(|entry| entry.0).unwrap_or_else(|| {
            self.signatures.push(signature.clone());
            self.signatures.len() - 1
        });
        u64::from(attributes.for_call(signature).0) << 32 | index as u64
    }

    /// The payload for an `asm`.
    fn asm_payload(&mut self, asm: InlineAsm) -> u64 {
        self.asms.push(asm);
        self.asms.len() as u64 - 1
    }

    /// Adds a pinned node, which the caller must list in a block.
    #[inline]
    fn pin(&mut self, data: NodeData) -> Node {
        self.arena.positions.push(self.position);
        self.arena.nodes.push(data.with_flags(data.flags | Flags::PINNED))
    }

    /// The floating node with exactly these contents; no rule runs.
    #[inline(always)]
    fn share(&mut self, data: NodeData) -> Node {
        let super::Arena { nodes, positions, lists, shared, .. } = &mut self.arena;
        shared.find_or_expect(&data, nodes, lists).unwrap_or_else(|| {
            positions.push(self.position);
            nodes.push(data)
        })
    }

    /// A floating node that computes what `data` describes, simplified by the rules. The operation must not trap.
    #[inline]
    fn make(&mut self, mut data: NodeData) -> Node {
        self.order_operands(&mut data);
        self.simplify(&data).unwrap_or_else(|| self.share(data))
    }

    /// Adds a node of any kind: floating if it can float, else pinned and put at the end of `list`.
    #[inline]
    fn make_in(&mut self, data: NodeData, list: &mut Vec<Node>) -> Node {
        if self.can_float(&data) {
            return self.make(data.floating());
        }
        let node = match self.simplify_pinned(data) {
            Simplified::Value(value) => return value,
            Simplified::Pinned(data) => self.pin(data),
        };
        list.push(node);
        node
    }

    /// Whether a division may have a divisor of zero, or overflow.
    fn may_trap(&self, division: &NodeData) -> bool {
        let divisor = self.constant(division.operand(1)).filter(|_| division.ty.is_int());
        let signed = matches!(division.op, Op::SDiv | Op::SRem);
        divisor.is_none_or(|divisor| divisor == 0 || (signed && divisor == division.ty.mask()))
    }

    /// The contents for an operation on two values of one type.
    #[inline]
    fn binary_data(&self, op: Op, left: Node, right: Node) -> NodeData {
        let ty = self.ty(left);
        NodeData::new(op, if op.is_test() { ty.comparison() } else { ty }, &[left, right])
    }
}
