//! Checked arithmetic: one instruction gives a result and says whether it overflowed.
//!
//! The IR has two nodes for that, the test and its *twin*. The flags cannot wait, so the instruction stands where the
//! test is used. It defines the twin too, if nothing needs that any sooner.

use firth_ir::{Node, Op as Ir, Type};

use super::{Selector, exact_size};
use crate::x86_64::isa::*;

/// How many nodes before a test, and how many blocks after it, its twin may stand.
const MAX_NODES: usize = 12;
const MAX_BLOCKS: usize = 3;

impl Selector<'_> {
    /// Sets the overflow flag for the test `node`.
    pub(super) fn overflow(&mut self, node: Node) -> Cond {
        let [left, right] = self.operands(node);
        let (ty, left) = (self.ty(left), self.value(left));
        let result = match self.op(node) {
            Ir::SAddOverflows => self.set_flags(Op::Add, ty, left, right),
            Ir::SSubOverflows => self.set_flags(Op::Sub, ty, left, right),
            Ir::SMulOverflows => {
                let right = self.value(right);
                self.make(ty, |result| Inst::binary(Op::Imul, exact_size(ty), result, right).tied_to(left))
            }
            _ => {
                let right = self.value(right);
                self.multiply_wide(Op::Mul, ty, left, right.into())[0]
            }
        };
        if self.root == self.function.blocks[self.block].terminator {
            self.define_second(node, result);
        }
        if let Some(twin) = self.twin_before(node, |twin| self.is_checked_by(twin, node)) {
            self.adopt(twin, result);
        }
        Cond::O
    }

    /// Sets the carry flag for `a + b < a` by the addition, or for `a < b` by an `a - b` nearby, or for their
    /// opposites.
    pub(super) fn carry(&mut self, node: Node) -> Option<Cond> {
        let ([left, right], is_less) = (self.operands(node), self.op(node) == Ir::ULt);
        let [low, high] = if is_less { [left, right] } else { [right, left] };
        let twin = self.twin_before(node, |twin| match self.op(twin) {
            Ir::Add => twin == low && self.operands(twin).contains(&high),
            Ir::Sub => self.operands(twin) == [low, high],
            _ => false,
        })?;
        let ([first, second], op) = (self.operands(twin), if self.op(twin) == Ir::Add { Op::Add } else { Op::Sub });
        // What the test reads too is sure to be in a register.
        let [first, second] = if op == Op::Add && second == high && self.op(high) != Ir::Const {
            [second, first]
        } else {
            [first, second]
        };
        let first = self.value(first);
        let result = self.set_flags(op, self.ty(twin), first, second);
        self.adopt(twin, result);
        Some(if is_less { Cond::B } else { Cond::Ae })
    }

    /// Whether `node` has its register from a test: one that is selected already, or the branch of a block above.
    pub(super) fn is_left_to_test(&mut self, node: Node) -> bool {
        if self.own.adopted.contains(node) {
            return true;
        }
        let (function, above) = (self.function, self.flow.dominators.ancestors(self.block).skip(1).take(MAX_BLOCKS));
        let branches = above.map(|block| function.blocks[block].terminator).filter(|&end| self.op(end) == Ir::Branch);
        let mut tests = branches.map(|branch| function.operand(branch, 0));
        let Some(test) = tests.find(|&test| self.is_checked_by(node, test) && self.survey.uses(test) == 1) else {
            return false;
        };
        self.define(node, Self::second_of(test));
        true
    }

    fn set_flags(&mut self, op: Op, ty: Type, left: Reg, right: Node) -> Reg {
        let right = self.immediate(right).map_or_else(|| self.exact_operand(right), Operand::Imm);
        self.make(ty, |result| Inst::binary(op, exact_size(ty), result, right).tied_to(left))
    }

    fn adopt(&mut self, twin: Node, result: Reg) {
        self.own.adopted.insert(twin);
        self.define(twin, result);
    }

    /// Whether `test` says that `twin` overflows.
    fn is_checked_by(&self, twin: Node, test: Node) -> bool {
        let ([a, b], [left, right]) = (self.operands(twin), self.operands(test));
        let are_alike = match (self.op(test), self.op(twin)) {
            (Ir::SAddOverflows, Ir::Add) | (Ir::SMulOverflows | Ir::UMulOverflows, Ir::Mul) => {
                [a, b] == [left, right] || [b, a] == [left, right]
            }
            (Ir::SSubOverflows, Ir::Sub) => [a, b] == [left, right],
            (Ir::SSubOverflows, Ir::Add) => {
                a == left
                    && self
                        .number(right)
                        .zip(self.number(b))
                        .is_some_and(|(taken, added)| taken.wrapping_neg() == added)
            }
            _ => false,
        };
        are_alike && matches!(self.ty(twin), Type::I32 | Type::I64)
    }

    /// The twin of a test that is emitted just once, if it stands shortly before the root and can wait for it.
    fn twin_before(&self, test: Node, is_twin: impl Fn(Node) -> bool) -> Option<Node> {
        let (function, root) = (self.function, self.root);
        let is_once = self.survey.uses(test) == 1 && self.survey.block_of(test) == self.block;
        if !is_once || !self.options.optimizes() || self.survey.block_of(root) != self.block {
            return None;
        }
        let before = &function.blocks[self.block].nodes[..self.survey.place_of(root)];
        let near = &before[before.len().saturating_sub(MAX_NODES)..];
        let place = near.iter().rposition(|&node| is_twin(node))?;
        let twin = near[place];
        // A select reads its values after its condition.
        let mut users = near[place + 1..].iter().chain(Some(&root).filter(|&&root| self.op(root) != Ir::Select));
        // An address may use a counter's next value without naming it.
        let may_wait = self.survey.step_of(function.operand(twin, 0)) != Some(twin)
            && users.all(|&user| user == test || !function.operands(user).contains(&twin));
        (may_wait && matches!(self.ty(twin), Type::I32 | Type::I64) && !self.own.adopted.contains(twin)).then_some(twin)
    }
}
