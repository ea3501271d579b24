//! Conditions, lowered straight to branches, and the operators that choose.

use firth::ir::{self, Block, Node, Op};
use smallvec::SmallVec;

use super::function::FunctionLowering;
use super::place::{Place, Value};
use super::shape::Shape;
use crate::constant::Number;
use crate::tree::{BinaryOp, Builtin, ExprId, ExprKind, UnaryOp};
use crate::types::Type;

/// How sure `__builtin_expect` is taken to be. It is used above all to mark paths for errors.
const EXPECTED: f32 = 0.99;

impl FunctionLowering<'_, '_> {
    /// The operands of a chain of one operator, from left to right.
    pub(super) fn chain(&self, op: BinaryOp, mut expr: ExprId) -> SmallVec<[ExprId; 8]> {
        let mut operands = SmallVec::new();
        while let ExprKind::Binary(inner, left, right) = self.unit.kind(expr)
            && inner == op
        {
            operands.push(right);
            expr = left;
        }
        operands.push(expr);
        operands.reverse();
        operands
    }

    /// Strips what only negates or keeps the truth of an expression. The flag says whether it is negated.
    fn essence(&self, mut expr: ExprId) -> (ExprId, bool) {
        let (unit, types, mut negated) = (self.unit, self.types, false);
        loop {
            let is_zero = |operand| matches!(unit.kind(operand), ExprKind::Integer(0));
            let is_word = |operand| types.is_integer(unit.type_of(operand)) || types.is_pointer(unit.type_of(operand));
            let size = |operand| types.size_of(unit.type_of(operand));
            (expr, negated) = match unit.kind(expr) {
                ExprKind::Unary(UnaryOp::Not, operand) => (operand, !negated),
                ExprKind::Binary(BinaryOp::Equal, operand, zero) if is_zero(zero) && is_word(operand) => {
                    (operand, !negated)
                }
                ExprKind::Binary(BinaryOp::NotEqual, operand, zero) if is_zero(zero) && is_word(operand) => {
                    (operand, negated)
                }
                ExprKind::Convert(operand)
                    if types.is_bool(unit.type_of(expr)) && !types.is_vector(unit.type_of(operand)) =>
                {
                    (operand, negated)
                }
                ExprKind::Convert(operand) if is_word(expr) && is_word(operand) && size(expr) >= size(operand) => {
                    (operand, negated)
                }
                _ => return (expr, negated),
            };
        }
    }

    /// Ends the block with a branch on `condition`, which holds with the probability `chance` if that is given.
    pub(super) fn branch(&mut self, condition: ExprId, yes: Block, no: Block, chance: Option<f32>) {
        if !self.options.condition_coverage {
            return self.branch_on_operand(condition, yes, no, chance);
        }
        let outer = self.decision.replace(Default::default());
        self.branch_on_operand(condition, yes, no, chance);
        let decision = std::mem::replace(&mut self.decision, outer).map(|decision| decision.finish(yes));
        self.builder.function.decisions.extend(decision);
    }

    fn branch_on_operand(&mut self, condition: ExprId, yes: Block, no: Block, chance: Option<f32>) {
        let (expr, negated) = self.essence(condition);
        let (yes, no, chance) = if negated { (no, yes, chance.map(|chance| 1.0 - chance)) } else { (yes, no, chance) };
        if let Some(known) = self.unit.literal(expr) {
            let target = if known.is_zero() { no } else { yes };
            self.decision.iter_mut().for_each(|decision| decision.add_constant(target));
            return self.builder.jump(target);
        }
        if let Some((Builtin::Expect, arguments)) = self.unit.builtin_call(expr) {
            arguments[1..].iter().for_each(|&argument| self.discard(argument));
            return self.branch_on_operand(arguments[0], yes, no, self.expectation(arguments).or(chance));
        }
        match self.unit.kind(expr) {
            ExprKind::Binary(op @ (BinaryOp::LogicalAnd | BinaryOp::LogicalOr), ..) => {
                self.short_circuit(op, expr, yes, no, chance)
            }
            ExprKind::Binary(BinaryOp::Comma, first, last) => {
                self.discard(first);
                self.branch_on_operand(last, yes, no, chance);
            }
            // Programs count on a feature mask of zero to remove a call even without optimization.
            ExprKind::Binary(BinaryOp::And | BinaryOp::Multiply, left, right)
                if self.types.is_integer(self.unit.type_of(expr))
                    && [left, right]
                        .iter()
                        .any(|&operand| self.unit.literal(operand).is_some_and(|it| it.is_zero())) =>
            {
                self.discard(expr);
                self.decision.iter_mut().for_each(|decision| decision.add_constant(no));
                self.builder.jump(no);
            }
            _ => {
                let truth = self.truth(expr);
                self.builder.branch(truth, yes, no);
                let block = self.builder.current_block();
                self.decision.iter_mut().for_each(|decision| decision.add_branch(block, [yes, no], negated));
                self.unrolling.into_iter().for_each(|times| self.builder.unroll(times));
                if let Some(chance) = chance {
                    self.builder.weigh(&[chance, 1.0 - chance]);
                }
            }
        }
    }

    /// The probability that the first argument of `__builtin_expect` is not zero.
    fn expectation(&self, arguments: &[ExprId]) -> Option<f32> {
        let certainty = match arguments.get(2).map(|&given| self.unit.literal(given)) {
            None => EXPECTED,
            Some(Some(Number::Float(given))) if given.is_finite() => (given.to_f64() as f32).clamp(0.0, 1.0),
            Some(_) => return None,
        };
        Some(if self.unit.literal(arguments[1])?.is_zero() { 1.0 - certainty } else { certainty })
    }

    fn short_circuit(&mut self, op: BinaryOp, expr: ExprId, yes: Block, no: Block, chance: Option<f32>) {
        let (operands, is_and) = (self.chain(op, expr), op == BinaryOp::LogicalAnd);
        // If the whole is likely to run to its end, so is each part. Otherwise any one of them may stop it.
        let each = chance.filter(|&chance| (chance > 0.5) == is_and);
        for pair in operands.windows(2) {
            let next = self.builder.block();
            self.branch_on_operand(pair[0], if is_and { next } else { yes }, if is_and { no } else { next }, each);
            self.builder.switch_to(next);
            self.decision.iter_mut().for_each(|decision| decision.start_operand(next));
            if self.options.coverage || self.options.debug_info {
                self.locate(self.unit.expressions[pair[1]].location);
            }
        }
        self.branch_on_operand(operands[operands.len() - 1], yes, no, chance);
    }

    /// A `bool` that says whether a scalar is not zero.
    pub(super) fn truth(&mut self, condition: ExprId) -> Node {
        let (expr, negated) = self.essence(condition);
        let truth = match self.unit.kind(expr) {
            ExprKind::Binary(op, left, right) if op.is_comparison() => {
                let (first, second) = (self.value(left), self.value(right));
                self.compare(op, first, second, self.unit.type_of(left))
            }
            ExprKind::Binary(op, ..) if op.is_logical() => {
                let [yes, no, join] = [(); 3].map(|()| self.builder.block());
                let result = self.builder.variable(ir::Type::Bool);
                self.branch(expr, yes, no, None);
                for (block, value) in [(yes, 1), (no, 0)] {
                    self.builder.switch_to(block);
                    let value = self.builder.int(ir::Type::Bool, value);
                    self.builder.write(result, value);
                    self.builder.jump(join);
                }
                self.builder.switch_to(join);
                self.builder.read(result)
            }
            _ => self.truth_of_call(expr).unwrap_or_else(|| {
                let value = self.value(expr);
                self.is_nonzero(value)
            }),
        };
        if negated { self.not(truth) } else { truth }
    }

    pub(super) fn not(&mut self, truth: Node) -> Node {
        self.builder.binary_int(Op::Xor, truth, 1)
    }

    pub(super) fn is_nonzero(&mut self, value: Value) -> Node {
        let mut any = None;
        for part in value.nodes() {
            let ty = self.builder.ty(part);
            let zero = self.builder.bits(ty, 0);
            let this = self.builder.binary(if ty.is_float() { Op::FNe } else { Op::Ne }, part, zero);
            any = Some(any.map_or(this, |earlier| self.builder.binary(Op::Or, earlier, this)));
        }
        any.expect("a condition is a scalar")
    }

    /// Lowers code that runs only if `truth` holds, which it does with the probability `chance`.
    pub(super) fn when(&mut self, truth: Node, chance: f32, lower: impl FnOnce(&mut Self)) {
        let (then, join) = (self.builder.block(), self.builder.block());
        self.builder.branch(truth, then, join);
        self.builder.weigh(&[chance, 1.0 - chance]);
        self.builder.switch_to(then);
        lower(self);
        self.continue_in(join);
    }

    /// Lowers the first arm where `test` holds, and the second where it does not.
    pub(super) fn choose(&mut self, test: ExprId, arms: [ExprId; 2], mut lower: impl FnMut(&mut Self, ExprId)) {
        let [yes, no, join] = [(); 3].map(|()| self.builder.block());
        self.branch(test, yes, no, None);
        for (block, arm) in [yes, no].into_iter().zip(arms) {
            self.builder.switch_to(block);
            if self.options.coverage || self.options.debug_info {
                self.locate(self.unit.expressions[arm].location);
            }
            lower(self, arm);
            self.fall_into(join);
        }
        self.builder.switch_to(join);
    }

    /// A choice between the two numbers that its test compares, as the macros for a minimum and a maximum make. Nests of
    /// those repeat their operands, and as branches would hide from the optimizer that these are all the same.
    fn extreme(&mut self, test: ExprId, [yes, no]: [ExprId; 2], ty: Type) -> Option<Node> {
        let (unit, is_plain) = (self.unit, !self.unit.expressions[test].has_effects);
        let Shape::Scalar(scalar) = self.shape(ty) else { return None };
        let ExprKind::Binary(op, left, right) = unit.kind(test) else { return None };
        if !is_plain || !op.is_comparison() || op.is_equality() || self.types.is_vector(ty) || scalar.bits() > 64 {
            return None;
        }
        let are = |first, second| unit.are_alike(yes, first) && unit.are_alike(no, second);
        let is_swapped = [are(left, right), are(right, left)].iter().position(|&holds| holds)? == 1;
        let (first, second) = (self.value(left), self.value(right));
        let truth = self.compare(op, first, second, unit.type_of(left));
        let (if_true, if_false) = if is_swapped { (second, first) } else { (first, second) };
        Some(self.builder.select(truth, if_true.node(), if_false.node()))
    }

    pub(super) fn conditional(&mut self, test: ExprId, arms: [ExprId; 2], ty: Type) -> Value {
        if !self.options.condition_coverage
            && let Some(extreme) = self.extreme(test, arms, ty)
        {
            return Value::Scalar(extreme);
        }
        let place = match self.shape(ty) {
            Shape::Void => {
                self.choose(test, arms, Self::discard);
                return Value::None;
            }
            Shape::Scalar(scalar) => Place::Variable(self.builder.variable(scalar)),
            Shape::Complex(_) | Shape::Memory => Place::Memory(self.temporary(ty)),
        };
        self.choose(test, arms, |this, arm| this.initialize(place, ty, arm));
        self.load(place, ty)
    }
}
