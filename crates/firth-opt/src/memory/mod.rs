//! Passes over loads, stores and stack slots.

mod bytes;
pub(crate) mod promote_slots;
