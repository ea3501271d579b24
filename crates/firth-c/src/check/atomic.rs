//! The `__atomic` and `__sync` builtins, reduced to a few operations on values.

use std::ops::RangeInclusive;

use super::Purpose;
use crate::name::Name;
use crate::parse::{Parsed, Parser, fail};
use crate::source::Location;
use crate::tree::{AtomicOp, BinaryOp, Builtin, ExprId, ExprKind};
use crate::types::{IntegerKind, Type};

/// The values of `__ATOMIC_RELAXED` and its kin.
const RELAXED: i64 = 0;
const ACQUIRE: i64 = 2;
const RELEASE: i64 = 3;

/// How a builtin takes and gives the object's values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Direct,
    ThroughPointers,
    /// A `__sync` builtin, which has no argument for the order.
    Legacy,
}

#[derive(Clone, Copy)]
pub(crate) enum Atomic {
    Load(Style),
    Store(Style),
    Exchange(Style),
    CompareExchange(Style),
    Update(Style, Builtin),
    LegacyCompareSwap { yields_value: bool },
    TestAndSet,
    Clear,
    Fence(Builtin),
    Synchronize,
    IsLockFree,
}

/// The stem of a name that ends in the size of its object, and that size.
fn split_size(name: &str) -> Option<(&str, u64)> {
    let (stem, digits) = name.rsplit_once('_').filter(|(_, digits)| matches!(*digits, "1" | "2" | "4" | "8" | "16"))?;
    Some((stem, digits.parse().ok()?))
}

pub(super) fn atomic_builtin(name: &str) -> Option<Atomic> {
    let sized = split_size(name).map(|(stem, _)| stem);
    if let Some(name) = sized.unwrap_or(name).strip_prefix("__sync_") {
        return Some(match name {
            "bool_compare_and_swap" => Atomic::LegacyCompareSwap { yields_value: false },
            "val_compare_and_swap" => Atomic::LegacyCompareSwap { yields_value: true },
            "lock_test_and_set" => Atomic::Exchange(Style::Legacy),
            "lock_release" => Atomic::Store(Style::Legacy),
            "synchronize" => Atomic::Synchronize,
            _ => Atomic::Update(Style::Legacy, update(name, "fetch_and_", "_and_fetch")?),
        });
    }
    let direct = sized.or(name.strip_suffix("_n"));
    let style = if direct.is_some() { Style::Direct } else { Style::ThroughPointers };
    Some(match direct.unwrap_or(name).strip_prefix("__atomic_")? {
        "load" => Atomic::Load(style),
        "store" => Atomic::Store(style),
        "exchange" => Atomic::Exchange(style),
        "compare_exchange" => Atomic::CompareExchange(style),
        "test_and_set" => Atomic::TestAndSet,
        "clear" => Atomic::Clear,
        "thread_fence" => Atomic::Fence(Builtin::ThreadFence),
        "signal_fence" => Atomic::Fence(Builtin::SignalFence),
        "always_lock_free" | "is_lock_free" => Atomic::IsLockFree,
        name => Atomic::Update(Style::Direct, update(name, "fetch_", "_fetch")?),
    })
}

/// An operation whose name has `prefix` if it gives the old value, and `suffix` if it gives the new one.
fn update(name: &str, prefix: &str, suffix: &str) -> Option<Builtin> {
    let op = match name.strip_prefix(prefix).or(name.strip_suffix(suffix))? {
        "add" => AtomicOp::Add,
        "sub" => AtomicOp::Subtract,
        "and" => AtomicOp::And,
        "or" => AtomicOp::Or,
        "xor" => AtomicOp::Xor,
        "nand" => AtomicOp::Nand,
        _ => return None,
    };
    Some(Builtin::AtomicUpdate { op, yields_previous: name.starts_with(prefix) })
}

impl Atomic {
    pub(super) fn argument_counts(self) -> RangeInclusive<usize> {
        use Atomic::*;
        let count = match self {
            // A list of the variables to protect may follow.
            Synchronize => return 0..=usize::MAX,
            Store(Style::Legacy) => return 1..=usize::MAX,
            Exchange(Style::Legacy) | Update(Style::Legacy, _) => return 2..=usize::MAX,
            LegacyCompareSwap { .. } => return 3..=usize::MAX,
            Fence(_) => 1,
            Load(Style::Direct) | TestAndSet | Clear | IsLockFree => 2,
            Load(_) | Store(_) | Exchange(Style::Direct) | Update(..) => 3,
            Exchange(_) => 4,
            CompareExchange(_) => 6,
        };
        count..=count
    }
}

impl Parser<'_, '_> {
    /// A builtin such as `__atomic_load_4` takes its object for an unsigned integer of that size, whatever it is.
    pub(super) fn apply_size_suffix(&mut self, name: Name, arguments: &mut [ExprId], location: Location) {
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
    pub(super) fn atomic_operation(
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
            Update(..) if types.is_bool(ty) => None,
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
        self.with_saved([size], |parser, [size]| {
            let [largest, mask, one] = [8, 0b1_0001_0110, 1].map(|value| parser.integer(value, Type::SIZE, location));
            let small = parser.binary(BinaryOp::LessEqual, size, largest, location)?;
            let shifted = parser.binary(BinaryOp::ShiftRight, mask, size, location)?;
            let listed = parser.binary(BinaryOp::And, shifted, one, location)?;
            let answer = parser.binary(BinaryOp::LogicalAnd, small, listed, location)?;
            Ok(parser.convert(answer, Type::BOOL))
        })
    }
}
