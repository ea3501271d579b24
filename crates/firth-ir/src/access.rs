//! What an operation promises about the memory that it touches.

use crate::TrapCode;

/// The memory ordering of an atomic operation, as in C11.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ordering {
    /// The access is not atomic.
    #[default]
    NotAtomic,
    /// It is atomic, and orders nothing else.
    Relaxed,
    /// No later access moves before it.
    Acquire,
    /// No earlier access moves after it.
    Release,
    /// Both `Acquire` and `Release`.
    AcquireRelease,
    /// As `AcquireRelease`, and all threads see such operations in one order.
    Sequential,
}

impl Ordering {
    /// Every ordering, by its number.
    pub const ALL: [Ordering; 6] =
        [Self::NotAtomic, Self::Relaxed, Self::Acquire, Self::Release, Self::AcquireRelease, Self::Sequential];
}

/// What the source language's types say about an access. Zero, in either part, says nothing.
///
/// Two accesses are independent if their classes differ or their members differ. For C, the class numbers the scalar
/// type (signedness ignored, all pointers alike, zero for access through a character pointer), and the member is a
/// hash of the innermost struct's members up to the one that is accessed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AliasTag {
    pub(crate) class: u16,
    pub(crate) member: u32,
}

impl AliasTag {
    /// The tag of an access that may touch anything.
    pub const ANY: AliasTag = AliasTag { class: 0, member: 0 };

    /// A tag.
    pub const fn new(class: u16, member: u32) -> AliasTag {
        AliasTag { class, member }
    }

    /// The kind of object that is accessed.
    pub const fn class(self) -> u16 {
        self.class
    }

    /// The member of a record that is accessed.
    pub const fn member(self) -> u32 {
        self.member
    }

    /// Whether accesses with these tags may touch the same bytes.
    #[inline]
    pub fn may_alias(self, other: AliasTag) -> bool {
        let agree = |a: u32, b: u32| a == b || a == 0 || b == 0;
        agree(self.class.into(), other.class.into()) && agree(self.member, other.member)
    }

    /// The tag of an access that stands for either of two.
    pub fn either(self, other: AliasTag) -> AliasTag {
        AliasTag {
            class: if self.class == other.class { self.class } else { 0 },
            member: if self.member == other.member { self.member } else { 0 },
        }
    }
}

/// How a load, store, copy, fill or atomic operation touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Access {
    /// A power of two that divides the address (both addresses, for a copy).
    pub align: u32,
    /// Whether the access must happen exactly as written.
    pub volatile: bool,
    /// Its atomic ordering.
    pub ordering: Ordering,
    /// What its type rules out.
    pub tag: AliasTag,
    /// The code of the trap that a fault is, if it may fault.
    pub trap: Option<TrapCode>,
}

/// A payload has room for alignments up to this power of two. Less than the truth is still true.
const MAX_ALIGN_LOG: u32 = 15;

impl Access {
    /// A plain access at an address that is a multiple of `align`.
    pub const fn aligned(align: u32) -> Access {
        Access { align, volatile: false, ordering: Ordering::NotAtomic, tag: AliasTag::ANY, trap: None }
    }

    /// The same access, volatile or not.
    pub const fn volatile(self, volatile: bool) -> Access {
        Access { volatile, ..self }
    }

    /// The same access, made atomic.
    pub const fn atomic(self, ordering: Ordering) -> Access {
        Access { ordering, ..self }
    }

    /// The same access, with a type tag.
    pub const fn tagged(self, tag: AliasTag) -> Access {
        Access { tag, ..self }
    }

    /// The same load, store or atomic operation, for an address at which there may be no memory. A fault is then a trap
    /// with this code. The access stays even if its value is unused, and keeps its order among other effects.
    pub const fn trapping(self, code: TrapCode) -> Access {
        Access { trap: if code.0 == 0 { None } else { Some(code) }, ..self }
    }

    /// Whether the program may stop at it, and someone then look at memory.
    #[inline]
    pub fn may_stop(self) -> bool {
        self.volatile || self.trap.is_some()
    }

    /// The access to a part that lies `offset` bytes further on.
    pub fn at_offset(self, offset: u64) -> Access {
        Access { align: 1 << (offset | u64::from(self.align)).trailing_zeros(), ..self }
    }

    /// A plain access that stands for either of two.
    pub fn either(self, other: Access) -> Access {
        Access::aligned(self.align.min(other.align)).tagged(self.tag.either(other.tag))
    }

    /// Whether it is neither volatile, atomic nor trapping, so that it may be moved, merged or removed.
    #[inline]
    pub fn is_plain(self) -> bool {
        !self.may_stop() && self.ordering == Ordering::NotAtomic
    }

    /// The payload for [`Builder::operation`](crate::Builder::operation). Its bits may differ between releases.
    #[inline]
    pub fn pack(self) -> u64 {
        u64::from(self.align.max(1).trailing_zeros().min(MAX_ALIGN_LOG))
            | u64::from(self.volatile) << 4
            | (self.ordering as u64) << 5
            | u64::from(self.trap.map_or(0, |code| code.0)) << 8
            | u64::from(self.tag.class) << 16
            | u64::from(self.tag.member) << 32
    }

    /// The inverse of [`Access::pack`].
    #[inline]
    pub fn unpack(payload: u64) -> Access {
        Access {
            align: 1 << (payload & 15),
            volatile: payload & 1 << 4 != 0,
            ordering: Ordering::ALL[(payload >> 5 & 7) as usize],
            tag: AliasTag { class: (payload >> 16) as u16, member: (payload >> 32) as u32 },
            trap: None,
        }
        .trapping(TrapCode((payload >> 8) as u8))
    }

    /// Whether [`Access::pack`] can give this.
    pub(crate) fn is_packed(payload: u64) -> bool {
        ((payload >> 5 & 7) as usize) < Ordering::ALL.len()
    }
}
