//! Slots, accesses to memory, and atomics.

use firth::ir::{Access, AliasTag, Builder, Node, Ordering, TrapCode};

use super::{FirthBuilder, FirthValue, Work, act, value};
use crate::arguments::*;
use crate::objects::Outcome;
use crate::types::{FirthType, to_type};

/// The ordering of an atomic access, as in C11.
pub type FirthOrdering = u32;
pub const FIRTH_NOT_ATOMIC: FirthOrdering = 0;
pub const FIRTH_RELAXED: FirthOrdering = 1;
pub const FIRTH_ACQUIRE: FirthOrdering = 2;
pub const FIRTH_RELEASE: FirthOrdering = 3;
pub const FIRTH_ACQUIRE_RELEASE: FirthOrdering = 4;
pub const FIRTH_SEQUENTIAL: FirthOrdering = 5;

/// How memory is touched. Zeros, or a null pointer, give a plain access that is aligned as its type is.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FirthAccess {
    /// A power of two that divides the address.
    pub align: u32,
    pub ordering: FirthOrdering,
    /// Two accesses are independent if their classes differ or their members do. Zero differs from nothing.
    pub alias_member: u32,
    pub alias_class: u16,
    /// Unless it is zero, a fault is a trap with this code.
    pub trap_code: u8,
    pub is_volatile: bool,
}

fn to_ordering(ordering: FirthOrdering) -> Outcome<Ordering> {
    choose(&Ordering::ALL, ordering, "an ordering")
}

unsafe fn to_access(access: *const FirthAccess, usual_align: u32) -> Outcome<Access> {
    let given = unsafe { optional(access) }?.copied().unwrap_or_default();
    let access = Access::aligned(if given.align == 0 { usual_align } else { to_alignment(given.align)? });
    let access = access.atomic(to_ordering(given.ordering)?).volatile(given.is_volatile);
    Ok(access.tagged(AliasTag::new(given.alias_class, given.alias_member)).trapping(TrapCode(given.trap_code)))
}

impl Work {
    /// A value that is to be stored, and the access for that.
    unsafe fn stored(&self, value: FirthValue, access: *const FirthAccess) -> Outcome<(Node, Access)> {
        let value = self.value(value)?;
        Ok((value, unsafe { to_access(access, self.builder.ty(value).align()) }?))
    }

    /// The same for an operation that is always atomic.
    unsafe fn exchanged(&self, value: FirthValue, access: *const FirthAccess) -> Outcome<(Node, Access)> {
        let (value, access) = unsafe { self.stored(value, access) }?;
        Ok((value, if access.ordering == Ordering::NotAtomic { access.atomic(Ordering::Sequential) } else { access }))
    }
}

unsafe fn bulk(
    builder: FirthBuilder,
    build: fn(&mut Builder<'static>, Node, Node, Node, Access),
    [to, from, length]: [FirthValue; 3],
    access: *const FirthAccess,
) -> bool {
    act(builder, |it| {
        let (to, from, length) = (it.value(to)?, it.value(from)?, it.value(length)?);
        build(&mut it.builder, to, from, length, unsafe { to_access(access, 1) }?);
        Ok(())
    })
}

/// The address of new bytes in the function's frame.
#[unsafe(no_mangle)]
pub extern "C" fn firth_slot(builder: FirthBuilder, size: u64, align: u32) -> FirthValue {
    value(builder, |it| {
        let slot = it.builder.slot(size, to_alignment(align)?);
        Ok(it.builder.slot_address(slot))
    })
}

/// Reads memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_load(
    builder: FirthBuilder,
    ty: FirthType,
    address: FirthValue,
    access: *const FirthAccess,
) -> FirthValue {
    value(builder, |it| {
        let ty = to_type(ty)?;
        Ok(it.builder.load(ty, it.value(address)?, unsafe { to_access(access, ty.align()) }?))
    })
}

/// Writes memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_store(
    builder: FirthBuilder,
    address: FirthValue,
    value: FirthValue,
    access: *const FirthAccess,
) -> bool {
    act(builder, |it| {
        let (value, access) = unsafe { it.stored(value, access) }?;
        it.builder.store(it.value(address)?, value, access);
        Ok(())
    })
}

/// Copies `length` bytes (a `FIRTH_I64`) between places that are the same or do not overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_copy(
    builder: FirthBuilder,
    to: FirthValue,
    from: FirthValue,
    length: FirthValue,
    access: *const FirthAccess,
) -> bool {
    unsafe { bulk(builder, Builder::copy, [to, from, length], access) }
}

/// The same between places that may overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_move(
    builder: FirthBuilder,
    to: FirthValue,
    from: FirthValue,
    length: FirthValue,
    access: *const FirthAccess,
) -> bool {
    unsafe { bulk(builder, Builder::move_bytes, [to, from, length], access) }
}

/// Sets `length` bytes to `byte` (a `FIRTH_I8`).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_fill(
    builder: FirthBuilder,
    to: FirthValue,
    byte: FirthValue,
    length: FirthValue,
    access: *const FirthAccess,
) -> bool {
    unsafe { bulk(builder, Builder::fill, [to, byte, length], access) }
}

/// Stores atomically, and gives the old value. Without an ordering, this and the next two are `FIRTH_SEQUENTIAL`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_atomic_swap(
    builder: FirthBuilder,
    address: FirthValue,
    desired: FirthValue,
    access: *const FirthAccess,
) -> FirthValue {
    value(builder, |it| {
        let (desired, access) = unsafe { it.exchanged(desired, access) }?;
        Ok(it.builder.atomic_swap(it.value(address)?, desired, access))
    })
}

/// Adds to memory atomically, and gives the old value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_atomic_add(
    builder: FirthBuilder,
    address: FirthValue,
    amount: FirthValue,
    access: *const FirthAccess,
) -> FirthValue {
    value(builder, |it| {
        let (amount, access) = unsafe { it.exchanged(amount, access) }?;
        Ok(it.builder.atomic_add(it.value(address)?, amount, access))
    })
}

/// Stores `desired` if memory holds `expected`, atomically, and gives what it held.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_compare_swap(
    builder: FirthBuilder,
    address: FirthValue,
    expected: FirthValue,
    desired: FirthValue,
    access: *const FirthAccess,
) -> FirthValue {
    value(builder, |it| {
        let (desired, access) = unsafe { it.exchanged(desired, access) }?;
        Ok(it.builder.compare_swap(it.value(address)?, it.value(expected)?, desired, access))
    })
}

/// A fence. With `FIRTH_NOT_ATOMIC` it holds back only the compiler.
#[unsafe(no_mangle)]
pub extern "C" fn firth_fence(builder: FirthBuilder, ordering: FirthOrdering) -> bool {
    act(builder, |it| to_ordering(ordering).map(|ordering| it.builder.fence(ordering)))
}
