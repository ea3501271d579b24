//! Constant expressions.
//!
//! One evaluator serves array bounds, case labels, static initializers and the folding of literals as the tree is built.
//! Like GCC's, it accepts more than ISO C demands: `offsetof` spelled with a null pointer, many builtins and, in
//! initializers, the values of `const` objects and [`identities`] such as `n * 0`.

mod builtin;
mod float;
mod identities;
mod math;
mod number;
mod object_size;

pub(crate) use float::Float;
pub(crate) use math::mathematical_value;
pub(crate) use number::Number;

use crate::tree::{
    BinaryOp, Definition, ExprId, ExprKind, GlobalId, LabelId, NESTING_LIMIT, StatementKind, StringId, UnaryOp, Unit,
};
use crate::types::{BitField, IntegerKind, Type};

/// What an address constant points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Base {
    Global(GlobalId),
    String(StringId),
    Label(LabelId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Constant {
    /// Also a pointer that was made from an integer.
    Real(Number),
    Complex([Number; 2]),
    /// A base and an offset in bytes. Its type is a pointer or an integer as wide.
    Address(Base, i64),
    /// The first label's address less the second's.
    LabelDifference(LabelId, LabelId),
}

impl Constant {
    fn parts(self) -> Option<(Number, Option<Number>)> {
        match self {
            Constant::Real(real) => Some((real, None)),
            Constant::Complex([real, imaginary]) => Some((real, Some(imaginary))),
            _ => None,
        }
    }

    fn displaced(self, bytes: i128) -> Option<Constant> {
        match self {
            Constant::Real(Number::Integer(value, kind)) => {
                Some(Constant::Real(Number::integer(value.wrapping_add(bytes), kind)))
            }
            Constant::Address(base, offset) => Some(Constant::Address(base, offset.wrapping_add(bytes as i64))),
            _ => None,
        }
    }
}

impl Unit {
    /// The value of a node that is itself a real constant.
    pub fn literal(&self, expr: ExprId) -> Option<Number> {
        let bits = match self.kind(expr) {
            ExprKind::Integer(value) => i128::from(value) as u128,
            ExprKind::Wide(id) => self.wide_constants[id],
            _ => return None,
        };
        Some(Number::from_bits(bits, self.type_of(expr), &self.types))
    }

    pub fn integer_literal(&self, expr: ExprId) -> Option<i128> {
        if let Number::Integer(value, _) = self.literal(expr)? { Some(value) } else { None }
    }

    /// Whether an operand of `&&` or `||` is a literal that settles the result.
    pub fn decides(&self, op: BinaryOp, operand: ExprId) -> bool {
        self.literal(operand).is_some_and(|value| value.is_zero() == (op == BinaryOp::LogicalAnd))
    }

    /// Evaluates an expression that reads no object but `constexpr` ones.
    pub fn evaluate(&self, expr: ExprId) -> Option<Constant> {
        Evaluator::new(self, false).value(expr)
    }

    pub fn evaluate_integer(&self, expr: ExprId) -> Option<i128> {
        if let Constant::Real(Number::Integer(value, _)) = self.evaluate(expr)? { Some(value) } else { None }
    }

    /// Evaluates part of a static initializer.
    pub fn evaluate_initializer(&self, expr: ExprId) -> Option<Constant> {
        Evaluator { folds: true, ..Evaluator::new(self, true) }.value(expr)
    }

    /// Evaluates an expression that may name variables, if its value does not depend on theirs.
    pub fn evaluate_by_folding(&self, expr: ExprId) -> Option<Constant> {
        Evaluator { folds: true, ..Evaluator::new(self, false) }.value(expr)
    }

    /// Whether a scalar is not zero, if constants and `const` objects settle that.
    pub fn constant_truth(&self, expr: ExprId) -> Option<bool> {
        Evaluator { skips_commas: true, ..Evaluator::new(self, true) }.truth(expr)
    }

    /// Where the value of an lvalue can be read, if that address is constant.
    pub fn evaluate_address(&self, lvalue: ExprId) -> Option<Constant> {
        Evaluator { is_reading: true, ..Evaluator::new(self, true) }.address(lvalue)
    }

    /// The bytes from where a constant pointer points to the end of its string literal.
    pub fn string_bytes(&self, pointer: ExprId) -> Option<&[u8]> {
        let Constant::Address(Base::String(string), offset) = self.evaluate(pointer)? else { return None };
        self.strings[string].bytes.get(usize::try_from(offset).ok()?..)
    }

    /// The text that a constant pointer points to, without its terminator.
    pub fn c_string(&self, pointer: ExprId) -> Option<&[u8]> {
        let bytes = self.string_bytes(pointer)?;
        Some(&bytes[..bytes.iter().position(|&byte| byte == 0)?])
    }

    /// Whether an expression has one value though some operands are not constant, as `n && 0 ? n : 1` has.
    pub fn is_decided(&self, expr: ExprId) -> bool {
        let chosen = |test, yes, no| Some(if self.decided_truth(test)? { yes } else { no });
        match self.kind(expr) {
            ExprKind::Conditional(test, yes, no) => {
                chosen(test, yes, no).is_some_and(|arm| self.literal(arm).is_some())
            }
            _ => self.decided_truth(expr).is_some(),
        }
    }

    /// The truth of `n && 0` and of `n || 1`.
    fn decided_truth(&self, expr: ExprId) -> Option<bool> {
        let ExprKind::Binary(op @ (BinaryOp::LogicalAnd | BinaryOp::LogicalOr), _, last) = self.kind(expr) else {
            return None;
        };
        (self.decides(op, last) && !self.expressions[expr].has_effects).then_some(op == BinaryOp::LogicalOr)
    }
}

struct Evaluator<'a> {
    unit: &'a Unit,
    reads_const_objects: bool,
    /// Whether the [`identities`] apply.
    folds: bool,
    /// Whether `a, b` may be constant, which C does not allow.
    skips_commas: bool,
    /// Whether an address is wanted only for the value there, so that an object with the same value will do.
    is_reading: bool,
    depth: u32,
}

impl<'a> Evaluator<'a> {
    fn new(unit: &'a Unit, reads_const_objects: bool) -> Self {
        Evaluator { unit, reads_const_objects, folds: false, skips_commas: false, is_reading: false, depth: 0 }
    }

    /// Chains of literals are folded as they are built, so a chain deeper than the limit is not constant.
    fn value(&mut self, expr: ExprId) -> Option<Constant> {
        if self.depth > NESTING_LIMIT {
            return None;
        }
        self.depth += 1;
        let value = self.compute(expr);
        self.depth -= 1;
        value
    }

    fn compute(&mut self, expr: ExprId) -> Option<Constant> {
        let (unit, ty) = (self.unit, self.unit.type_of(expr));
        match unit.kind(expr) {
            ExprKind::Integer(_) | ExprKind::Wide(_) => unit.literal(expr).map(Constant::Real),
            ExprKind::LabelAddress(label) => Some(Constant::Address(Base::Label(label), 0)),
            ExprKind::AddressOf(lvalue) => self.address(lvalue),
            ExprKind::Local(local) if unit.locals[local].constexpr.is_some() => self.read(expr, None),
            ExprKind::Local(local) if self.reads_const_objects => self.value(unit.locals[local].constant?),
            ExprKind::Global(_) | ExprKind::Dereference(_) => self.read(expr, None),
            ExprKind::Member(base, index) => self.read(expr, unit.field(base, index).bits),
            ExprKind::Part(base, index) => match self.value(base)? {
                Constant::Complex(parts) => Some(Constant::Real(parts[usize::from(index)])),
                _ => None,
            },
            ExprKind::MakeComplex(real, imaginary) => {
                Some(Constant::Complex([self.real(real)?, self.real(imaginary)?]))
            }
            ExprKind::Unary(op, operand) => self.unary(op, operand),
            ExprKind::Binary(op, left, right) => self.binary(op, left, right),
            ExprKind::Conditional(test, yes, no) => {
                let Some(truth) = self.truth(test) else { return self.either_arm(test, yes, no) };
                self.value(if truth { yes } else { no })
            }
            ExprKind::Convert(operand) => self.convert(operand, ty),
            // As in GCC, braces around a single expression change nothing.
            ExprKind::Statements(block) if self.reads_const_objects && !unit.types.is_void(ty) => {
                let StatementKind::Block(items) = unit.statements[block].kind else { return None };
                let &[only] = unit.block_items.run(items) else { return None };
                let StatementKind::Expression(value) = unit.statements[only].kind else { return None };
                self.value(value)
            }
            ExprKind::Call(..) | ExprKind::Builtin(..) => {
                let (builtin, arguments) = unit.builtin_call(expr)?;
                self.builtin(builtin, arguments, ty)
            }
            _ => None,
        }
    }

    fn real(&mut self, expr: ExprId) -> Option<Number> {
        if let Constant::Real(number) = self.value(expr)? { Some(number) } else { None }
    }

    fn integer(&mut self, expr: ExprId) -> Option<i128> {
        if let Number::Integer(value, _) = self.real(expr)? { Some(value) } else { None }
    }

    fn truth(&mut self, expr: ExprId) -> Option<bool> {
        let value = self.value(expr)?;
        self.is_nonzero(value)
    }

    fn is_nonzero(&self, value: Constant) -> Option<bool> {
        match value {
            Constant::Real(number) => Some(!number.is_zero()),
            Constant::Complex(parts) => Some(parts.iter().any(|part| !part.is_zero())),
            Constant::Address(Base::Global(global), _) if self.unit.globals[global].is_weak() => None,
            // As in GCC, an initializer may still rely on it.
            Constant::Address(Base::Global(_), _) if self.unit.null_is_valid && !self.reads_const_objects => None,
            Constant::Address(..) => Some(true),
            Constant::LabelDifference(..) => None,
        }
    }

    fn address(&mut self, lvalue: ExprId) -> Option<Constant> {
        let unit = self.unit;
        match unit.kind(lvalue) {
            ExprKind::Global(global) if !unit.globals[global].thread_local && !unit.nesting.has_chain(global) => {
                Some(Constant::Address(Base::Global(global), 0))
            }
            ExprKind::Local(local) if self.is_reading => {
                Some(Constant::Address(Base::Global(unit.locals[local].constexpr?), 0))
            }
            ExprKind::String(string) => Some(Constant::Address(Base::String(string), 0)),
            ExprKind::Dereference(pointer) => self.value(pointer),
            ExprKind::Member(base, index) if unit.field_base(base, index).is_some() => None,
            ExprKind::Member(base, index) => self.address(base)?.displaced(unit.field(base, index).offset.into()),
            ExprKind::Part(base, index) => {
                self.address(base)?.displaced((unit.types.size_of(unit.type_of(lvalue)) * u64::from(index)).into())
            }
            _ => None,
        }
    }

    /// The value of a scalar inside a string literal or an object that never changes.
    fn read(&mut self, lvalue: ExprId, bits: Option<BitField>) -> Option<Constant> {
        let (unit, ty) = (self.unit, self.unit.type_of(lvalue));
        if !unit.types.is_scalar(ty) || ty.is_volatile() || unit.is_reversed(lvalue) {
            return None;
        }
        let outer = std::mem::replace(&mut self.is_reading, true);
        let address = self.address(lvalue);
        self.is_reading = outer;
        let Constant::Address(base, offset) = address? else { return None };
        let (offset, size) = (u64::try_from(offset).ok()?, bits.map_or(unit.types.size_of(ty), BitField::bytes));
        let (bytes, object_size) = match base {
            Base::String(string) if self.reads_const_objects => {
                (&unit.strings[string].bytes, unit.strings[string].bytes.len() as u64)
            }
            Base::Global(id) => {
                let global = &unit.globals[id];

                let readable =
                    global.constexpr || self.reads_const_objects && global.has_readable_value() && !global.is_weak();
                let (true, &Definition::Object(initializer)) = (readable, &global.definition) else { return None };
                let initializer = &unit.initializers[initializer];
                let next =
                    initializer.items.partition_point(|item| item.offset + unit.types.size_of(item.ty) <= offset);
                if let Some(item) = initializer.items.get(next).filter(|item| item.offset < offset + size) {
                    let whole = item.offset == offset && unit.types.size_of(item.ty) == size;
                    return if whole { self.value(item.value) } else { None };
                }
                (&initializer.bytes, initializer.size)
            }
            _ => return None,
        };
        (offset + size <= object_size).then(|| self.decode(bytes.get(offset as usize..).unwrap_or(&[]), ty, bits))
    }

    /// The scalar at the start of `bytes`, which zeros extend.
    fn decode(&self, bytes: &[u8], ty: Type, bits: Option<BitField>) -> Constant {
        let types = &self.unit.types;
        let part = types.component(ty);
        let (shift, width) =
            bits.map_or((0, 8 * types.size_of(part) as usize), |bits| (bits.shift.into(), bits.width.into()));
        let number = |first: usize| {
            let bit = |index: usize| u128::from(bytes.get(index / 8).map_or(0, |byte| byte >> (index % 8) & 1));
            let raw = (0..width).fold(0, |raw, index| raw | bit(first + index) << index);
            let unused = 128 - width;
            let raw = if types.is_signed(part) { ((raw << unused) as i128 >> unused) as u128 } else { raw };
            Number::from_bits(raw, part, types)
        };
        if types.is_complex(ty) { Constant::Complex([number(0), number(width)]) } else { Constant::Real(number(shift)) }
    }

    fn unary(&mut self, op: UnaryOp, operand: ExprId) -> Option<Constant> {
        Some(match (op, self.value(operand)?) {
            (UnaryOp::Not, value) => Constant::Real(Number::truth(!self.is_nonzero(value)?)),
            (UnaryOp::Negate, Constant::Real(number)) => Constant::Real(number.negated()),
            (UnaryOp::Negate, Constant::Complex(parts)) => Constant::Complex(parts.map(Number::negated)),
            (UnaryOp::Complement, Constant::Real(Number::Integer(value, kind))) => {
                Constant::Real(Number::integer(!value, kind))
            }
            (UnaryOp::Complement, Constant::Complex([real, imaginary])) => {
                Constant::Complex([real, imaginary.negated()])
            }
            _ => return None,
        })
    }

    fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> Option<Constant> {
        if op.is_logical() {
            let deciding = op == BinaryOp::LogicalOr;
            let result = match self.truth(left) {
                Some(first) if first == deciding => first,
                Some(_) => self.truth(right)?,
                None if self.may_ignore(left) => self.truth(right).filter(|&second| second == deciding)?,
                None => return None,
            };
            return Some(Constant::Real(Number::truth(result)));
        }
        // The right operand first: in a long chain, it is the one that is quick to refuse.
        let second = self.value(right);
        let first = if second.is_some() || self.folds { self.value(left) } else { None };
        let Some((first, second)) = first.zip(second) else { return self.identity(op, [left, right], [first, second]) };
        let types = &self.unit.types;
        let stride = types.pointee(self.unit.type_of(left)).map_or(1, |pointee| types.size_of(pointee)) as i128;
        match (op, first, second) {
            (BinaryOp::Comma, ..) => self.skips_commas.then_some(second),
            _ if types.pointee(self.unit.type_of(left)).is_some_and(|ty| types.has_variable_size(ty)) => None,
            (BinaryOp::PointerAdd, _, Constant::Real(Number::Integer(count, _)))
            | (BinaryOp::Add, Constant::Address(..), Constant::Real(Number::Integer(count, _))) => {
                first.displaced(count.wrapping_mul(stride))
            }
            (BinaryOp::PointerSubtract, _, Constant::Real(Number::Integer(count, _)))
            | (BinaryOp::Subtract, Constant::Address(..), Constant::Real(Number::Integer(count, _))) => {
                first.displaced(count.wrapping_mul(-stride))
            }
            (BinaryOp::Add, Constant::Real(Number::Integer(count, _)), Constant::Address(..)) => {
                second.displaced(count)
            }
            (BinaryOp::PointerDifference, ..) => Self::difference(first, second, stride, IntegerKind::Long),
            (_, Constant::Real(a), Constant::Real(b)) => a.binary(op, b).map(Constant::Real),
            (BinaryOp::Subtract, Constant::Address(..), _) => {
                Self::difference(first, second, 1, types.integer(self.unit.type_of(left))?)
            }
            _ if op.is_comparison() => {
                let order = self.order(first, second, op.is_equality())?;
                Some(Constant::Real(Number::truth(number::satisfies(op, order))))
            }
            _ => number::complex_arithmetic(op, first.parts()?, second.parts()?).map(Constant::Complex),
        }
    }

    fn difference(first: Constant, second: Constant, stride: i128, kind: IntegerKind) -> Option<Constant> {
        let bytes = match (first, second) {
            (Constant::Real(a), Constant::Real(b)) => a.bits().wrapping_sub(b.bits()) as i64,
            (Constant::Address(a, from), Constant::Address(b, to)) if a == b => from.wrapping_sub(to),
            (Constant::Address(Base::Label(a), 0), Constant::Address(Base::Label(b), 0)) if stride == 1 => {
                return Some(Constant::LabelDifference(a, b));
            }
            (Constant::Address(..), Constant::Real(b)) if stride == 1 => return first.displaced(-(b.bits() as i128)),
            _ => return None,
        };
        Some(Constant::Real(Number::integer(i128::from(bytes).checked_div(stride)?, kind)))
    }

    /// How two addresses or complex numbers compare, if that is known. Unequal but unordered is `Some(None)`.
    fn order(&self, first: Constant, second: Constant, for_equality: bool) -> Option<Option<std::cmp::Ordering>> {
        match (first, second) {
            (Constant::Address(a, from), Constant::Address(b, to)) if a == b => Some(Some(from.cmp(&to))),
            (Constant::Address(a, from), Constant::Address(b, to)) => (for_equality
                && self.reads_const_objects
                && self.lies_apart(a, from)
                && self.lies_apart(b, to)
                && !matches!((a, b), (Base::String(_), Base::String(_))))
            .then_some(None),
            (address @ Constant::Address(..), Constant::Real(null))
            | (Constant::Real(null), address @ Constant::Address(..)) => {
                (for_equality && null.is_zero() && self.is_nonzero(address)?).then_some(None)
            }
            _ => {
                let ((a, b), (c, d)) = (first.parts()?, second.parts()?);
                let imaginary = b.unwrap_or(a.zeroed()).compare(d.unwrap_or(c.zeroed()));
                Some(a.compare(c).filter(|_| imaginary.is_some_and(|order| order.is_eq())))
            }
        }
    }

    /// Whether an address is inside something that no other symbol can name.
    fn lies_apart(&self, base: Base, offset: i64) -> bool {
        let size = match base {
            Base::Global(id) => {
                let global = &self.unit.globals[id];
                // As in GCC, an initializer may take it that no other file gives one object two names.
                let is_trusted = self.folds && global.attributes.alias.is_none();
                let is_known = is_trusted || !matches!(global.definition, Definition::None);
                let is_own = is_known && global.symbol.is_none() && !global.is_weak();
                if is_own { self.unit.types.size_of(global.ty) } else { 0 }
            }
            Base::String(string) => self.unit.strings[string].bytes.len() as u64,
            Base::Label(_) => 0,
        };
        u64::try_from(offset).is_ok_and(|offset| offset < size)
    }

    fn convert(&mut self, operand: ExprId, ty: Type) -> Option<Constant> {
        let types = &self.unit.types;
        if !types.is_scalar(ty) {
            return None;
        }
        let value = self.value(operand)?;
        if types.is_bool(ty) {
            return Some(Constant::Real(Number::integer(self.is_nonzero(value)?.into(), IntegerKind::Bool)));
        }
        let Some((real, imaginary)) = value.parts() else {
            let fits = matches!(value, Constant::LabelDifference(..)) || types.size_of(ty) == 8;
            return (fits && (types.is_integer(ty) || types.is_pointer(ty))).then_some(value);
        };
        // Like GCC, widen a pointer by its sign.
        let real = if types.is_pointer(self.unit.type_of(operand)) { real.converted(Type::LONG, types) } else { real };
        let convert = |part: Number| part.converted(types.component(ty), types);
        Some(if types.is_complex(ty) {
            Constant::Complex([convert(real), convert(imaginary.unwrap_or(real.zeroed()))])
        } else {
            Constant::Real(convert(real))
        })
    }
}
