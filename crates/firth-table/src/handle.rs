//! Typed `u32` handles.

/// A position in one kind of [`Table`](crate::Table).
pub trait Handle: Copy + Eq {
    /// The handle of the `index`th entry.
    fn new(index: usize) -> Self;
    /// The number of this entry.
    fn index(self) -> usize;
}

/// Defines a handle type that prints as `prefix` and its number. After `open`, the number is a public field.
#[macro_export]
macro_rules! handle {
    (open $(#[$doc:meta])* $visibility:vis $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(pub u32);

        impl $name {
            /// The handle's number, as an index.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        $crate::handle!(@traits $name, $prefix, u32::MAX);
    };
    ($(#[$doc:meta])* $visibility:vis $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(u32);

        $crate::handle!(@methods $name, $prefix, u32::MAX);
    };
    (@methods $name:ident, $prefix:literal, $index_mask:expr) => {
        impl $name {
            /// Stands for "no entry" in dense tables.
            pub const NONE: Self = Self(u32::MAX);

            /// This handle, unless it is [`Self::NONE`].
            #[inline]
            pub fn some(self) -> Option<Self> {
                (self != Self::NONE).then_some(self)
            }
        }

        $crate::handle!(@traits $name, $prefix, $index_mask);
    };
    (@traits $name:ident, $prefix:literal, $index_mask:expr) => {
        impl $crate::Handle for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                (self.0 & $index_mask) as usize
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(formatter, concat!($prefix, "{}"), $crate::Handle::index(*self))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, formatter)
            }
        }
    };
}
