//! The checker: C's rules for types, scopes and linkage, which turn what the parser has read into the typed tree.
//!
//! The parser calls the [`Checker`], and the checker never calls back or sees a token. Operations on literals are
//! folded as they are built, so most integer constant expressions arrive at their use as a single node.

mod aarch64;
mod asm;
mod atomic;
mod bit_field;
mod call;
mod classify;
mod constraints;
mod conversion;
mod declaration;
mod declarator;
mod format;
mod function;
mod generic;
mod half;
mod image;
mod initializer;
mod intrinsic;
mod jump;
mod library;
mod linkage;
mod literal;
mod lvalue;
mod measure;
mod nested;
mod operator;
mod pragma;
mod report;
mod scope;
mod statement;
mod suggest;
mod tagged;
mod type_attribute;
mod variable_layout;
mod warnings;
mod x86_64;

use rustc_hash::FxHashSet;

use crate::constant::{Constant, Number};
use crate::context::Context;
use crate::name::Name;
use crate::options::{Options, Standard};
use crate::preprocess::Preprocessor;
use crate::source::Location;
use crate::tree::{
    BinaryOp, Builtin, Constancy, Definition, Expr, ExprId, ExprKind, Flags, Global, GlobalId, InitializerId, Linkage,
    Local, LocalId, NESTING_LIMIT, UnaryOp, Unit,
};
use crate::types::{IntegerKind, Type, Types};
pub(crate) use constraints::Role;
pub(crate) use conversion::Purpose;
pub(crate) use declaration::{Specifiers, Storage, Typing};
pub(crate) use declarator::{Bound, Declarator, Derivation, Parameters};
use function::FunctionState;
pub(crate) use image::{Image, Subobject};
pub(crate) use initializer::{Frame, Frames};
pub(crate) use jump::OpenSwitch;
pub(crate) use pragma::{Pragmas, visibility_named};
use report::Recovery;
pub(crate) use report::{Parsed, Reported, Subject, fail, warning};
use scope::Scopes;
pub(crate) use scope::{Meaning, Space};
pub(crate) use statement::OpenBlock;
pub(crate) use x86_64::{TargetPragmas, general_register, is_frame_pointer, is_stack_pointer};

/// A taller constant is not used twice in one expression, since nesting such expressions would double the work.
const MAX_SHARED_HEIGHT: u16 = 8;

pub(crate) struct Checker<'a, 'c> {
    /// It holds the context. Only the parser takes tokens from it.
    pub preprocessor: &'a mut Preprocessor<'c>,
    pub unit: Unit,
    pub scopes: Scopes,
    /// The function whose body is being read.
    pub function: Option<FunctionState>,
    /// The functions around that one, outermost first.
    pub enclosing_functions: Vec<FunctionState>,
    /// The type of `__builtin_va_list`.
    pub va_list: Type,
    /// The greatest height of an expression so far in the innermost statement expression.
    pub tallest: u16,
    /// Whether an operand is being read only for its type.
    pub unevaluated: bool,
    /// Whether an operand is being read that a constant condition keeps from running.
    pub never_runs: bool,
    /// Whether `__extension__` covers what is being read.
    pub in_extension: bool,
    /// Assignments to the hidden lengths of variable-length arrays, which the enclosing construct has yet to place.
    pub pending_lengths: Vec<ExprId>,
    /// Whether the initializer of a static object is being read, so that compound literals are static too.
    pub in_static_initializer: bool,
    /// The declarations that have the attribute `unavailable`.
    pub unavailable: FxHashSet<(Name, Meaning)>,
    /// Where functions that are `inline` but not `static` use something that is `static`.
    pub static_uses: Vec<(GlobalId, GlobalId, Location)>,
    pub pragmas: Pragmas,
    pub recovery: Recovery,
    /// Where the last token read and the next one are, which shows whether a macro surrounds an expression.
    pub boundary: [Location; 2],
}

impl<'a, 'c> Checker<'a, 'c> {
    pub fn new(preprocessor: &'a mut Preprocessor<'c>) -> Self {
        let mut checker = Checker {
            unit: Unit {
                null_is_valid: preprocessor.context.options.null_is_valid,
                ..Unit::new(Types::new(
                    preprocessor.context.options.target,
                    !preprocessor.context.options.unsigned_char,
                ))
            },
            preprocessor,
            scopes: Scopes::default(),
            function: None,
            enclosing_functions: Vec::new(),
            va_list: Type::VOID,
            tallest: 0,
            unevaluated: false,
            never_runs: false,
            in_extension: false,
            pending_lengths: Vec::new(),
            in_static_initializer: false,
            unavailable: FxHashSet::default(),
            static_uses: Vec::new(),
            pragmas: Pragmas::default(),
            recovery: Recovery::default(),
            boundary: [Location::NONE; 2],
        };
        checker.pragmas.pack = checker.options().initial_pack;
        checker.declare_builtin_types();
        checker
    }
}

impl Checker<'_, '_> {
    pub fn context(&mut self) -> &mut Context {
        self.preprocessor.context
    }

    pub fn options(&self) -> &Options {
        &self.preprocessor.context.options
    }

    pub fn is_c23(&self) -> bool {
        self.options().standard >= Standard::C23
    }

    pub fn types(&self) -> &Types {
        &self.unit.types
    }

    pub fn text(&self, name: Name) -> &str {
        self.preprocessor.context.names.text(name)
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.context().names.intern(text)
    }

    pub fn location(&self, expr: ExprId) -> Location {
        self.unit.expressions[expr].location
    }

    /// The type of an expression's value in quotes, for a message.
    pub fn describe_value(&self, expr: ExprId) -> String {
        self.describe(self.unit.type_of(expr).unqualified())
    }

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

    fn constancy(&self, kind: ExprKind, ty: Type) -> Constancy {
        let types = self.types();
        let is_strict = match kind {
            ExprKind::Convert(operand) if types.is_float(self.unit.type_of(operand)) => {
                self.unit.expressions[operand].constancy.is_strict() && types.is_integer(ty)
            }
            ExprKind::Convert(operand) | ExprKind::Unary(_, operand) => {
                self.is_strict_integer(operand) && !types.is_float(ty)
            }
            ExprKind::Binary(_, left, right) => self.is_strict_integer(left) && self.is_strict_integer(right),
            ExprKind::Conditional(test, yes, no) => {
                [test, yes, no].iter().all(|&operand| self.is_strict_integer(operand))
            }
            _ => false,
        };
        let mut inherits_overflow = false;
        self.unit.for_each_operand(kind, |operand| {
            inherits_overflow |= self.unit.expressions[operand].constancy == Constancy::Overflowed
        });
        match kind {
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Convert(_)
                if inherits_overflow || is_strict && self.overflows(kind, ty) == Some(true) =>
            {
                Constancy::Overflowed
            }
            _ if is_strict => Constancy::Strict,
            _ => Constancy::Loose,
        }
    }

    /// Whether an operation on literals gives a result outside its signed type.
    fn overflows(&self, kind: ExprKind, ty: Type) -> Option<bool> {
        let range =
            self.types().integer(ty).filter(|kind| kind.is_signed() && kind.size() <= 8 && !self.options().wrapv)?;
        let value = |operand| self.unit.integer_literal(operand);
        Some(!range.holds(match kind {
            ExprKind::Unary(UnaryOp::Negate, operand) => -value(operand)?,
            ExprKind::Convert(operand) if let Some(Number::Float(real)) = self.unit.literal(operand) => {
                real.to_integer(IntegerKind::Int128)
            }
            ExprKind::Binary(BinaryOp::Add, left, right) => value(left)? + value(right)?,
            ExprKind::Binary(BinaryOp::Subtract, left, right) => value(left)? - value(right)?,
            ExprKind::Binary(BinaryOp::Multiply, left, right) => value(left)? * value(right)?,
            ExprKind::Binary(BinaryOp::ShiftLeft, left, right)
                if self.options().standard >= crate::options::Standard::C99 =>
            {
                let (value, count) = (value(left)?, value(right)?);
                // GNU C allows a negative value, and a bit that only reaches the sign.
                return Some(
                    !(0..range.bits().into()).contains(&count)
                        || if self.options().strict {
                            value < 0 || !range.holds(value << count)
                        } else {
                            value > 0 && value << count >> range.bits() != 0
                        },
                );
            }
            ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, left, right) => {
                value(left)?.checked_div(value(right)?)?
            }
            _ => return None,
        }))
    }

    /// Whether an expression reads a named variable that is not `constexpr`.
    fn reads_variable(&self, expr: ExprId) -> bool {
        let mut pending = vec![expr];
        while let Some(expr) = pending.pop() {
            match self.unit.kind(expr) {
                ExprKind::Local(_) | ExprKind::Global(_) if !self.unit.is_named_constant(expr) => return true,
                ExprKind::AddressOf(_) => {}
                kind => self.unit.for_each_operand(kind, |operand| pending.push(operand)),
            }
        }
        false
    }

    pub fn is_strict_integer(&self, expr: ExprId) -> bool {
        let node = &self.unit.expressions[expr];
        node.constancy.is_strict() && self.types().is_integer(node.ty)
    }

    /// Notes that a node has taken the place of an expression that also had the operands `dropped`.
    pub fn without_operands(&mut self, expr: ExprId, dropped: &[ExprId]) -> ExprId {
        let is_allowed = |&operand: &ExprId| {
            self.is_strict_integer(operand) || self.unit.expressions[operand].constancy == Constancy::Overflowed
        };
        if !dropped.iter().all(is_allowed) {
            self.unit.expressions[expr].constancy = Constancy::Loose;
        }
        expr
    }

    /// Whether an operation on literals may be done now: one that rounds may have to wait for the rounding mode.
    fn may_fold(&self, kind: ExprKind, ty: Type) -> bool {
        let is_checked = self.options().trapv || self.options().checks.has(crate::sanitizers::Checks::OF_LANGUAGE);
        let is_count = |count: i128| (0..8 * i128::from(self.types().size_of(ty))).contains(&count);
        match kind {
            // What is undefined is left for the program's checks to find.
            _ if is_checked && self.overflows(kind, ty) == Some(true) => false,
            ExprKind::Binary(op, value, count) if is_checked && op.is_shift() => {
                let (value, count) = (self.unit.integer_literal(value), self.unit.integer_literal(count));
                let signed = self.types().integer(ty).filter(|kind| kind.is_signed() && op == BinaryOp::ShiftLeft);
                let keeps_sign = |count| {
                    let top = |kind: IntegerKind| i128::from(kind.bits()) - 1;
                    signed.is_none_or(|kind| value.is_some_and(|value| value >> (top(kind) - count) == 0))
                };
                count.is_some_and(|count| is_count(count) && keeps_sign(count))
            }
            ExprKind::Unary(UnaryOp::Negate, _) => true,
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Convert(_) => {
                !(self.options().rounding_math && self.types().is_float(ty))
            }
            _ => false,
        }
    }

    /// Whether an operation on literals may raise a float exception other than "inexact". It is then left to the
    /// optimizer, which knows exactly. Where C wants a constant, it is still evaluated.
    fn may_raise(&self, expr: ExprId) -> bool {
        let float = |number| if let Some(Number::Float(value)) = number { Some(value) } else { None };
        let (op, operands) = match self.unit.expressions[expr].kind {
            _ if self.options().no_trapping_math => return false,
            ExprKind::Binary(op, left, right) => (Some(op), [left, right]),
            ExprKind::Convert(operand) => (None, [operand; 2]),
            _ => return false,
        };
        let [Some(left), Some(right)] = operands.map(|operand| float(self.unit.literal(operand))) else { return false };
        let Some(Constant::Real(result)) = self.unit.evaluate(expr) else { return false };
        let has_nan = left.compare(right).is_none();
        match (op, float(Some(result))) {
            _ if has_nan && self.options().signaling_nans => true,
            (None, result) => left.is_finite() && result.is_some_and(|result| !result.is_finite()),
            (Some(op), None) => has_nan && !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual),
            (Some(_), Some(result)) => !result.is_finite() || (result.is_tiny() && !left.is_zero() && !right.is_zero()),
        }
    }

    /// Folds a builtin or a named constant, whose value then counts as a literal.
    pub fn folded(&mut self, expr: ExprId) -> ExprId {
        self.fold(expr);
        if self.unit.literal(expr).is_some() {
            self.unit.expressions[expr].constancy = Constancy::Strict;
        }
        expr
    }

    /// Turns the newest node into a literal if its value is a real constant.
    pub fn fold(&mut self, expr: ExprId) -> ExprId {
        if let Some(Constant::Real(number)) = self.unit.evaluate(expr) {
            let kind = self.literal_kind(number);
            let node = &mut self.unit.expressions[expr];
            *node = Expr { kind, ty: node.ty.unqualified(), height: 0, has_effects: false, ..*node };
        }
        expr
    }

    fn literal_kind(&mut self, number: Number) -> ExprKind {
        match number {
            Number::Integer(value, kind) if kind.size() <= 8 || i64::try_from(value).is_ok() => {
                ExprKind::Integer(value as i64)
            }
            _ => ExprKind::Wide(self.unit.wide_constants.push(number.bits())),
        }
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

    pub fn require_integer_constant(&mut self, expr: ExprId) -> Parsed<i128> {
        if !self.types().is_integer(self.unit.type_of(expr)) {
            fail!(self, expr, "an integer constant is needed here, not {}", self.describe_value(expr));
        }
        let expr = self.value(expr)?;
        match self.unit.evaluate_initializer(expr) {
            Some(Constant::Real(Number::Integer(value, _))) => {
                if !self.is_strict_integer(expr) {
                    // GCC takes the value of a `const` variable only when it optimizes.
                    if !self.options().optimize
                        && self.reads_variable(expr)
                        && self.unit.evaluate_by_folding(expr).is_none()
                    {
                        fail!(self, expr, "this expression is not constant: it reads a variable");
                    }
                    self.extension(expr, "such integer constant expressions");
                }
                Ok(value)
            }
            _ => fail!(self, expr, "this expression is not constant"),
        }
    }
}
