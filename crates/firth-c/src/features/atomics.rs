//! The names of the `__atomic` and `__sync` builtins.

use std::ops::RangeInclusive;

use crate::tree::{AtomicOp, Builtin};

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
pub(crate) fn split_size(name: &str) -> Option<(&str, u64)> {
    let (stem, digits) = name.rsplit_once('_').filter(|(_, digits)| matches!(*digits, "1" | "2" | "4" | "8" | "16"))?;
    Some((stem, digits.parse().ok()?))
}

pub(crate) fn atomic_builtin(name: &str) -> Option<Atomic> {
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
    pub fn argument_counts(self) -> RangeInclusive<usize> {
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
