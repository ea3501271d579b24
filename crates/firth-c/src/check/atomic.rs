//! The `__atomic` and `__sync` builtins, reduced to a few operations on values.

use super::{Checker, Parsed, Purpose, fail};
use crate::features::{Atomic, Style, split_size};
use crate::name::Name;
use crate::source::Location;
use crate::tree::{BinaryOp, Builtin, ExprId, ExprKind};
use crate::types::{IntegerKind, Type};

/// The values of `__ATOMIC_RELAXED` and its kin.
const RELAXED: i64 = 0;
const ACQUIRE: i64 = 2;
const RELEASE: i64 = 3;

impl Checker<'_, '_> {
    /// A builtin such as `__atomic_load_4` takes its object for an unsigned integer of that size, whatever it is.
    pub fn apply_size_suffix(&mut self, name: Name, arguments: &mut [ExprId], location: Location) {
        if let Some(kind) = split_size(self.text(name)).and_then(|(_, size)| IntegerKind::of_size(size, false))
            && let Some(object) =
                arguments.first_mut().filter(|object| self.types().is_pointer(self.unit.type_of(**object)))
        {
            let segment = self.types().pointee(self.unit.type_of(*object)).filter(|ty| ty.segment().is_some());
            let pointer = self.unit.types.pointer_to(segment.unwrap_or(kind.ty()));
            *object = self.convert_explicitly(*object, pointer, location);
        }
    }

    /// `None` if the arguments have the wrong types.
    pub fn atomic_operation(
        &mut self,
        atomic: Atomic,
        arguments: &[ExprId],
        location: Location,
    ) -> Parsed<Option<ExprId>> {
        if let Atomic::IsLockFree = atomic {
            let answer = self.is_lock_free(arguments[0], location)?;
            return Ok(Some(if self.unit.expressions[arguments[1]].has_effects {
                self.sequence(arguments[1], answer)
            } else {
                answer
            }));
        }
        let order = self.atomic_order(atomic, arguments, location)?;
        match atomic {
            Atomic::Fence(fence) => return Ok(Some(self.builtin(fence, &[order], Type::VOID, location))),
            Atomic::Synchronize => return Ok(Some(self.builtin(Builtin::ThreadFence, &[order], Type::VOID, location))),
            _ => {}
        }
        let Some(ty) = self.atomic_object_type(atomic, arguments) else { return Ok(None) };
        let pointer = self.unit.types.pointer_to(ty);
        let object = self.convert_explicitly(arguments[0], pointer, location);
        let (builtin, style) = match atomic {
            Atomic::Load(style) => (Builtin::AtomicLoad, style),
            Atomic::Store(style) => (Builtin::AtomicStore, style),
            Atomic::Exchange(style) => (Builtin::AtomicExchange, style),
            Atomic::CompareExchange(style) => (Builtin::AtomicCompareExchange, style),
            Atomic::Update(style, builtin) => (builtin, style),
            Atomic::LegacyCompareSwap { yields_value } => {
                return self
                    .legacy_compare_swap([object, arguments[1], arguments[2], order], ty, yields_value)
                    .map(Some);
            }
            _ => return self.flag_operation(matches!(atomic, Atomic::TestAndSet), object, order, location).map(Some),
        };
        self.atomic_access(builtin, style, [object, order], arguments, ty, location).map(Some)
    }

    /// An operation on an object of the type `ty`, with its values passed as `style` has it.
    fn atomic_access(
        &mut self,
        builtin: Builtin,
        style: Style,
        [object, order]: [ExprId; 2],
        arguments: &[ExprId],
        ty: Type,
        location: Location,
    ) -> Parsed<ExprId> {
        let result = match builtin {
            Builtin::AtomicLoad => self.builtin(builtin, &[object, order], ty, location),
            Builtin::AtomicCompareExchange => {
                let (expected, desired) =
                    (self.atomic_address(style, arguments[1], ty)?, self.atomic_value(style, arguments[2], ty)?);
                self.builtin(builtin, &[object, expected, desired, order], Type::BOOL, location)
            }
            Builtin::AtomicStore => {
                let given = if style == Style::Legacy { self.integer(0, Type::INT, location) } else { arguments[1] };
                let value = self.atomic_value(style, given, ty)?;
                self.builtin(builtin, &[object, value, order], Type::VOID, location)
            }
            _ => {
                let value = self.atomic_value(style, arguments[1], ty)?;
                self.builtin(builtin, &[object, value, order], ty, location)
            }
        };
        if style != Style::ThroughPointers || !matches!(builtin, Builtin::AtomicLoad | Builtin::AtomicExchange) {
            return Ok(result);
        }
        let destination = self.atomic_value(style, arguments[arguments.len() - 2], ty)?;
        let assignment = self.make(ExprKind::Assign(destination, result), ty, location);
        Ok(self.convert_explicitly(assignment, Type::VOID, location))
    }

    fn atomic_order(&mut self, atomic: Atomic, arguments: &[ExprId], location: Location) -> Parsed<ExprId> {
        let legacy = match atomic {
            Atomic::Exchange(Style::Legacy) => ACQUIRE,
            Atomic::Store(Style::Legacy) => RELEASE,
            Atomic::Update(Style::Legacy, _) | Atomic::LegacyCompareSwap { .. } | Atomic::Synchronize => {
                Builtin::SEQUENTIAL_ORDER
            }
            Atomic::CompareExchange(_) => return self.exchange_order(arguments, location),
            _ => {
                return self.convert_as_if_assigned(
                    arguments[arguments.len() - 1],
                    Type::INT,
                    Purpose::Argument(arguments.len()),
                );
            }
        };
        Ok(self.integer(legacy | Builtin::LEGACY_ORDER, Type::INT, location))
    }

    /// An order that serves a compare-and-exchange both when it succeeds and when it fails.
    fn exchange_order(&mut self, arguments: &[ExprId], location: Location) -> Parsed<ExprId> {
        let success = self.convert_as_if_assigned(arguments[4], Type::INT, Purpose::Argument(5))?;
        let [weak, on_success, on_failure] = [3, 4, 5].map(|index| self.unit.integer_literal(arguments[index]));
        if weak.is_some() && on_failure.is_some() && (on_failure == Some(RELAXED.into()) || on_failure == on_success) {
            return Ok(success);
        }
        let strongest = self.integer(Builtin::SEQUENTIAL_ORDER, Type::INT, location);
        Ok(arguments[3..].iter().rfold(strongest, |rest, &argument| self.sequence(argument, rest)))
    }

    fn atomic_object_type(&self, atomic: Atomic, arguments: &[ExprId]) -> Option<Type> {
        use Atomic::*;
        let types = self.types();
        let ty = types.pointee(self.unit.type_of(arguments[0])).filter(|ty| ty.segment().is_none())?.unqualified();
        match atomic {
            TestAndSet | Clear => Some(IntegerKind::UnsignedChar.ty()),
            Load(Style::ThroughPointers)
            | Store(Style::ThroughPointers)
            | Exchange(Style::ThroughPointers)
            | CompareExchange(Style::ThroughPointers) => {
                (types.size_of(ty) > 0 && types.is_complete(ty) && !types.is_array(ty)).then_some(ty)
            }
            Update(..) if types.is_bool(ty) || types.precision(ty).is_some() => None,
            _ => (types.is_integer(ty) || types.is_pointer(ty)).then_some(ty),
        }
    }

    /// An argument that gives a value of the object's type, or points to one.
    fn atomic_value(&mut self, style: Style, argument: ExprId, ty: Type) -> Parsed<ExprId> {
        let location = self.location(argument);
        if style != Style::ThroughPointers {
            let is_address = |ty| self.types().is_pointer(ty);
            if is_address(ty) != is_address(self.unit.type_of(argument))
                && self.types().is_integer(self.unit.type_of(argument))
            {
                return Ok(self.convert(argument, ty));
            }
            return self.convert_as_if_assigned(argument, ty, Purpose::Assignment);
        }
        let address = self.atomic_address(style, argument, ty)?;
        self.dereference(address, location)
    }

    /// An argument that points to a value of the object's type.
    fn atomic_address(&mut self, style: Style, argument: ExprId, ty: Type) -> Parsed<ExprId> {
        let types = self.types();
        let size = types.pointee(self.unit.type_of(argument)).map(|pointee| types.size_of(pointee));
        if style == Style::ThroughPointers && size != Some(types.size_of(ty)) {
            fail!(
                self,
                argument,
                "{} does not point to a value as large as {}",
                self.describe_value(argument),
                self.describe(ty)
            );
        }
        let pointer = self.unit.types.pointer_to(ty);
        self.cast(argument, pointer, self.location(argument))
    }

    fn legacy_compare_swap(&mut self, arguments: [ExprId; 4], ty: Type, yields_value: bool) -> Parsed<ExprId> {
        let [object, expected, desired, order] = arguments;
        let location = self.location(object);
        let (expected, desired) =
            (self.atomic_value(Style::Legacy, expected, ty)?, self.atomic_value(Style::Legacy, desired, ty)?);
        let local = self.temporary(ty, location);
        let seen = self.make(ExprKind::Local(local), ty, location);
        let (setup, address) =
            (self.make(ExprKind::Assign(seen, expected), ty, location), self.address_of(seen, location)?);
        let swap =
            self.builtin(Builtin::AtomicCompareExchange, &[object, address, desired, order], Type::BOOL, location);
        let swap = self.sequence(setup, swap);
        Ok(if yields_value { self.sequence(swap, seen) } else { swap })
    }

    fn flag_operation(&mut self, sets: bool, flag: ExprId, order: ExprId, location: Location) -> Parsed<ExprId> {
        let byte = IntegerKind::UnsignedChar.ty();
        let arguments = [flag, self.integer(sets.into(), byte, location), order];
        if !sets {
            return Ok(self.builtin(Builtin::AtomicStore, &arguments, Type::VOID, location));
        }
        let previous = self.builtin(Builtin::AtomicExchange, &arguments, byte, location);
        Ok(self.convert(previous, Type::BOOL))
    }

    /// Sizes of 1, 2, 4 and 8 bytes need no lock: they are the bits that are set in the mask.
    fn is_lock_free(&mut self, size: ExprId, location: Location) -> Parsed<ExprId> {
        let size = self.convert_as_if_assigned(size, Type::SIZE, Purpose::Argument(1))?;
        self.with_saved([size], |checker, [size]| {
            let [largest, mask, one] = [8, 0b1_0001_0110, 1].map(|value| checker.integer(value, Type::SIZE, location));
            let small = checker.binary(BinaryOp::LessEqual, size, largest, location)?;
            let shifted = checker.binary(BinaryOp::ShiftRight, mask, size, location)?;
            let listed = checker.binary(BinaryOp::And, shifted, one, location)?;
            let answer = checker.binary(BinaryOp::LogicalAnd, small, listed, location)?;
            Ok(checker.convert(answer, Type::BOOL))
        })
    }
}
