//! Expressions.

use firth::ir::{Node, Op};
use smallvec::SmallVec;

use super::function::FunctionLowering;
use super::place::{Place, Value};
use super::shape::Shape;
use super::undefined::Purpose;
use crate::sanitizers::Checks;
use crate::tree::{BinaryOp, ExprId, ExprKind, UnaryOp};
use crate::types::Type;

impl FunctionLowering<'_, '_> {
    pub(super) fn scalar(&mut self, expr: ExprId) -> Node {
        self.value(expr).node()
    }

    pub(super) fn value(&mut self, expr: ExprId) -> Value {
        self.at_site(expr, |this| this.compute(expr))
    }

    #[inline(always)]
    fn compute(&mut self, expr: ExprId) -> Value {
        let (unit, ty) = (self.unit, self.unit.type_of(expr));
        Value::Scalar(match unit.kind(expr) {
            ExprKind::Integer(value) => self.builder.int(self.types.scalar(ty), value),
            ExprKind::Wide(id) => self.builder.bits(self.types.scalar(ty), unit.wide_constants[id]),
            ExprKind::String(_)
            | ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Dereference(_)
            | ExprKind::Member(..)
            | ExprKind::CompoundLiteral(..) => {
                let place = self.place(expr);
                return self.load(place, ty);
            }
            ExprKind::Part(whole, index) => {
                self.value(whole).nodes().nth(index.into()).expect("a complex number has two parts")
            }
            ExprKind::Lane(vector, index) => self.lane_value(vector, index, ty),
            ExprKind::LabelAddress(label) => {
                let symbol = self.module.label_symbol(label);
                self.builder.symbol_address(symbol)
            }
            ExprKind::Convert(pointer)
                if self.module.marks_bounds
                    && self.types.is_pointer(ty)
                    && matches!(self.unit.kind(pointer), ExprKind::AddressOf(_)) =>
            {
                let address = self.scalar(pointer);
                self.bound_conversion(address, pointer, ty)
            }
            // `&member[index]` keeps the bounds of the member.
            ExprKind::AddressOf(object)
                if self.module.marks_bounds
                    && let ExprKind::Dereference(pointer) = self.unit.kind(object) =>
            {
                self.scalar(pointer)
            }
            ExprKind::AddressOf(object) => {
                self.checking.purpose = Some((object, Purpose::Address));
                let address = self.memory(object).address;
                if self.module.marks_bounds { self.bound_address(address, expr, object) } else { address }
            }
            ExprKind::Unary(UnaryOp::Not, _) => self.truth_as_integer(expr),
            ExprKind::Binary(op, ..) if op.is_logical() => self.truth_as_integer(expr),
            ExprKind::Unary(op, operand) => {
                let operand = self.value(operand);
                return self.unary(op, operand, ty);
            }
            ExprKind::Binary(BinaryOp::Comma, first, last) => {
                self.discard(first);
                return self.value(last);
            }
            ExprKind::Binary(..) => return self.binary_chain(expr),
            ExprKind::Conditional(test, yes, no) => return self.conditional(test, [yes, no], ty),
            ExprKind::Convert(operand) if self.types.is_void(ty) => {
                self.discard(operand);
                return Value::None;
            }
            ExprKind::Convert(operand) => {
                let value = self.value(operand);
                return self.convert(value, unit.type_of(operand), ty);
            }
            ExprKind::Splat(lane) => {
                let lane = self.scalar(lane);
                return self.splat(lane, ty);
            }
            ExprKind::MakeComplex(real, imaginary) => return Value::Complex(self.scalar(real), self.scalar(imaginary)),
            ExprKind::Assign(target, value) => return self.assign(target, value),
            ExprKind::Modify { target, operand, value, yields_previous } => {
                return self.modify(target, operand, value, yields_previous);
            }
            ExprKind::Previous => return self.modification.0,
            ExprKind::Operand => return self.modification.1,
            ExprKind::Call(callee, arguments) => return self.call(expr, callee, arguments, None),
            ExprKind::Builtin(builtin, arguments) => return self.builtin(expr, builtin, unit.arguments.run(arguments)),
            ExprKind::Statements(block) => return self.statement_expression(block, ty),
            ExprKind::SizeOf(measured) => self.size_of(measured),
        })
    }

    /// Evaluates an expression for its effects alone.
    pub(super) fn discard(&mut self, expr: ExprId) {
        let node = &self.unit.expressions[expr];
        match node.kind {
            ExprKind::Binary(BinaryOp::Comma, ..) => {
                self.chain(BinaryOp::Comma, expr).into_iter().for_each(|part| self.discard(part))
            }
            ExprKind::Conditional(test, yes, no) => self.choose(test, [yes, no], Self::discard),
            ExprKind::Convert(operand) => self.discard(operand),
            ExprKind::Call(..) => _ = self.value(expr),
            ExprKind::Unary(..) | ExprKind::Binary(..) if self.checks(Checks::OF_LANGUAGE) => _ = self.value(expr),
            _ if !node.has_effects => {}
            // Naming an aggregate loads nothing by itself. Like GCC, read a volatile one if it fits registers.
            _ => {
                if let value @ Value::Memory(memory) = self.value(expr)
                    && memory.volatile
                    && !self.types.is_array(node.ty)
                    && self.types.size_of(node.ty) <= 16
                {
                    self.copy_to_temporary(value, node.ty);
                }
            }
        }
    }

    fn truth_as_integer(&mut self, expr: ExprId) -> Node {
        let truth = self.truth(expr);
        self.builder.convert(Op::ZeroExtend, self.types.scalar(Type::INT), truth)
    }

    /// Operators that lean to the left, such as a long sum, are lowered by a loop.
    fn binary_chain(&mut self, mut expr: ExprId) -> Value {
        let (unit, mut steps) = (self.unit, SmallVec::<[_; 8]>::new());
        while let ExprKind::Binary(op, left, right) = unit.kind(expr)
            && op.chains_with(BinaryOp::Add)
        {
            steps.push((op, unit.type_of(left), right, expr));
            expr = left;
        }
        let mut result = self.value(expr);
        for (op, operand_type, right, step) in steps.into_iter().rev() {
            let right = self.value(right);
            self.checking.site = Some(step);
            result = self.binary(op, result, right, operand_type, unit.type_of(step));
        }
        result
    }

    fn assign(&mut self, target: ExprId, value: ExprId) -> Value {
        let ty = self.unit.type_of(target);
        // A function cannot reach a variable whose address is never taken, so it may leave its result there.
        if let (ExprKind::Local(local), ExprKind::Call(..)) = (self.unit.kind(target), self.unit.kind(value))
            && self.shape(ty) == Shape::Memory
            && !self.unit.locals[local].address_taken
            && self.uses_variables
            && ty == ty.unqualified()
        {
            let place = self.local(local);
            self.initialize(place, ty, value);
            return self.load(place, ty);
        }
        let (written, value) = (value, self.value(value));
        if matches!(self.unit.kind(target), ExprKind::Local(local) if self.unit.locals[local].is_length) {
            self.check_length(value.node(), written);
        }
        self.checking.purpose = Some((target, Purpose::Store));
        let place = self.place(target);
        self.store(place, ty, value)
    }

    fn modify(&mut self, target: ExprId, operand: ExprId, value: ExprId, yields_previous: bool) -> Value {
        let ty = self.unit.type_of(target);
        let operand = self.value(operand);
        let place = self.place(target);
        let compute = |this: &mut Self, previous| {
            this.modification = (previous, operand);
            this.value(value)
        };
        let (previous, new) = match place {
            Place::Memory(memory) if ty.is_atomic() => self.atomic_modify(memory, ty.unqualified(), value, compute),
            _ => {
                let mut previous = self.load(place, ty);
                if let (Value::Memory(_), true) = (previous, yields_previous) {
                    previous = Value::Memory(self.copy_to_temporary(previous, ty));
                }
                let new = compute(self, previous);
                (previous, self.store(place, ty, new))
            }
        };
        if yields_previous { previous } else { new }
    }
}
