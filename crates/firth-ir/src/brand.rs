//! Marks that tell whose handle a handle is.
//!
//! Handles are small numbers, so one of another function is most often a valid number in this one too, and would give
//! wrong code without a word. A new function or module therefore takes the next of a few brands, and puts it into the
//! top bits of the handles that it gives out. Only the builder and the verifier look at those bits: comparing, hashing
//! and indexing ignore them, so no output depends on them. Two owners share a brand if 30 others were made in between.

use std::sync::atomic::{AtomicU32, Ordering};

pub(crate) const INDEX_BITS: u32 = 27;
pub(crate) const INDEX_MASK: u32 = (1 << INDEX_BITS) - 1;

/// Of the 32 patterns, one stands for no brand, and one is that of `NONE`.
const BRANDS: u32 = 30;

/// The mark of one function or module. The default is a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Brand(pub u32);

impl Brand {
    /// That of a handle that was made from a number, and of a function that is past being built.
    pub const NONE: Brand = Brand(0);

    /// Whether nothing shows that the two are of different owners.
    #[inline]
    pub fn admits(self, other: Brand) -> bool {
        self == other || self == Brand::NONE || other == Brand::NONE
    }
}

impl Default for Brand {
    fn default() -> Brand {
        static MADE: AtomicU32 = AtomicU32::new(0);
        Brand(MADE.fetch_add(1, Ordering::Relaxed) % BRANDS + 1)
    }
}

/// A handle with room for a [`Brand`].
pub(crate) trait Branded: crate::Handle {
    fn brand(self) -> Brand;
    fn branded(self, brand: Brand) -> Self;
}

/// Like [`handle`](crate::handle), for a handle that is [`Branded`].
macro_rules! branded_handle {
    ($(#[$doc:meta])* $visibility:vis $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Eq)]
        $visibility struct $name(u32);

        $crate::handle!(@methods $name, $prefix, $crate::brand::INDEX_MASK);

        impl $crate::brand::Branded for $name {
            #[inline]
            fn brand(self) -> $crate::brand::Brand {
                $crate::brand::Brand(self.0 >> $crate::brand::INDEX_BITS)
            }

            #[inline]
            fn branded(self, brand: $crate::brand::Brand) -> Self {
                Self(self.0 & $crate::brand::INDEX_MASK | brand.0 << $crate::brand::INDEX_BITS)
            }
        }

        impl PartialEq for $name {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                (self.0 ^ other.0) & $crate::brand::INDEX_MASK == 0
            }
        }

        impl Ord for $name {
            #[inline]
            fn cmp(&self, other: &Self) -> std::cmp::Ordering {
                (self.0 & $crate::brand::INDEX_MASK).cmp(&(other.0 & $crate::brand::INDEX_MASK))
            }
        }

        impl PartialOrd for $name {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
                Some(self.cmp(other))
            }
        }

        impl std::hash::Hash for $name {
            #[inline]
            fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
                hasher.write_u32(self.0 & $crate::brand::INDEX_MASK);
            }
        }
    };
}

pub(crate) use branded_handle;
