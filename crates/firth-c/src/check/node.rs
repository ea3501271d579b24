//! Making the nodes of the tree.

use super::{Checker, Parsed};
use crate::constant::Number;
use crate::name::Name;
use crate::source::Location;
use crate::tree::{
    BinaryOp, Builtin, Constancy, Definition, Expr, ExprId, ExprKind, Flags, Global, GlobalId, InitializerId, Linkage,
    Local, LocalId, NESTING_LIMIT,
};
use crate::types::Type;

/// A taller constant is not used twice in one expression, since nesting such expressions would double the work.
const MAX_SHARED_HEIGHT: u16 = 8;

impl Checker<'_, '_> {
    /// Adds a node, or the constant that it amounts to.
    pub fn make(&mut self, kind: ExprKind, ty: Type, location: Location) -> ExprId {
        let expressions = &self.unit.expressions;
        let (mut height, mut has_effects, mut all_literal) = (0, ty.is_volatile() || ty.is_atomic(), true);
        let mut may_be_constant = true;
        self.unit.for_each_operand(kind, |id| {
            let operand = &expressions[id];
            let chained = match (kind, operand.kind) {
                (ExprKind::Binary(op, left, right), ExprKind::Binary(inner, ..)) => {
                    left == id && right != id && op.chains_with(inner)
                }
                _ => false,
            };
            height = height.max(operand.height + u16::from(!chained));
            has_effects |= operand.has_effects;
            may_be_constant &= operand.constancy != Constancy::Loose;
            all_literal &= matches!(operand.kind, ExprKind::Integer(_) | ExprKind::Wide(_));
        });
        match kind {
            ExprKind::Statements(_) | ExprKind::CompoundLiteral(..) => (height, has_effects) = (self.tallest + 1, true),
            ExprKind::Assign(..) | ExprKind::Modify { .. } => has_effects = true,
            ExprKind::Call(callee, _) => {
                let is_pure = |global| self.unit.globals[global].attributes.has(Flags::CONST.with(Flags::PURE));
                has_effects |= !self.unit.direct_callee(callee).is_some_and(is_pure);
            }
            ExprKind::Builtin(builtin, _) => {
                has_effects |= !matches!(
                    builtin,
                    Builtin::ConstantP | Builtin::ObjectSize { .. } | Builtin::SignBit | Builtin::QuietLess { .. }
                )
            }
            _ => {}
        }
        if u32::from(height) > NESTING_LIMIT {
            self.too_deep(location, "an expression is");
            height = NESTING_LIMIT as u16;
        }
        self.tallest = self.tallest.max(height);
        let mut node = Expr {
            height,
            has_effects,
            constancy: if may_be_constant { self.constancy(kind, ty) } else { Constancy::Loose },
            ..Expr::leaf(kind, ty, location)
        };
        if let ExprKind::Convert(operand) | ExprKind::AddressOf(operand) = kind {
            node.span = self.unit.expressions[operand].span;
        }
        let expr = self.unit.expressions.push(node);
        if all_literal && self.may_fold(kind, ty) && !self.may_raise(expr) { self.fold(expr) } else { expr }
    }

    pub fn constant(&mut self, number: Number, ty: Type, location: Location) -> ExprId {
        let kind = self.literal_kind(number);
        self.unit.expressions.push(Expr::leaf(kind, ty, location))
    }

    /// A constant of an integer or pointer type, in whose range `value` lies.
    pub fn integer(&mut self, value: i64, ty: Type, location: Location) -> ExprId {
        let kind = ExprKind::Integer(value);
        self.unit.expressions.push(Expr::leaf(kind, ty, location))
    }

    pub fn builtin(&mut self, builtin: Builtin, arguments: &[ExprId], ty: Type, location: Location) -> ExprId {
        let arguments = self.unit.arguments.push(arguments);
        let node = self.make(ExprKind::Builtin(builtin, arguments), ty, location);
        self.folded(node)
    }

    /// `first, second`, with the type that `second` has.
    pub fn sequence(&mut self, first: ExprId, second: ExprId) -> ExprId {
        let Expr { ty, location, kind, .. } = self.unit.expressions[second];
        if let ExprKind::CompoundLiteral(..) | ExprKind::Member(..) | ExprKind::Dereference(_) = kind
            && self.unit.is_lvalue(second)
            && self.bit_field(second).is_none()
            && !self.unit.is_reversed(second)
        {
            // The result stays an lvalue.
            let pointer = self.unit.types.pointer_to(ty);
            let address = self.make(ExprKind::AddressOf(second), pointer, location);
            let address = self.make(ExprKind::Binary(BinaryOp::Comma, first, address), pointer, location);
            self.keep_in_memory(second);
            return self.make(ExprKind::Dereference(address), ty, location);
        }
        self.make(ExprKind::Binary(BinaryOp::Comma, first, second), ty.unqualified(), location)
    }

    /// A variable without a name.
    pub fn temporary(&mut self, ty: Type, location: Location) -> LocalId {
        self.unit.locals.push(Local::new(None, ty, location))
    }

    /// A static object without a name.
    pub fn unnamed_object(&mut self, ty: Type, initializer: InitializerId, location: Location) -> GlobalId {
        let definition = Definition::Object(initializer);
        self.unit.globals.push(Global {
            definition,
            used: true,
            ..Global::new(Name::EMPTY, ty, location, Linkage::None)
        })
    }

    /// Evaluates `operands` once, and gives `build` expressions for their values that it may use many times.
    pub fn with_saved<const N: usize>(
        &mut self,
        mut operands: [ExprId; N],
        build: impl FnOnce(&mut Self, [ExprId; N]) -> Parsed<ExprId>,
    ) -> Parsed<ExprId> {
        let mut assignments = [None; N];
        for (operand, assignment) in operands.iter_mut().zip(&mut assignments) {
            *operand = self.value(*operand)?;
            if self.unit.expressions[*operand].height > MAX_SHARED_HEIGHT || self.unit.evaluate(*operand).is_none() {
                let ty = if self.bit_field(*operand).is_some() {
                    self.promoted_type(*operand)
                } else {
                    self.unit.type_of(*operand).unqualified()
                };
                let (location, value) = (self.location(*operand), self.convert(*operand, ty));
                let local = self.temporary(ty, location);
                *operand = self.make(ExprKind::Local(local), ty, location);
                *assignment = Some(self.make(ExprKind::Assign(*operand, value), ty, location));
            }
        }
        let result = build(self, operands)?;
        Ok(assignments.into_iter().flatten().rfold(result, |result, assignment| self.sequence(assignment, result)))
    }
}
