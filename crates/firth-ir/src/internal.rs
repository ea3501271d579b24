//! The methods that only Firth's own passes and back end need, as extension traits: `use firth_ir::internal::*`.
//!
//! The `firth` crate exports the types but not these traits, so its users can neither see nor call the methods.

pub use crate::analysis::facts::known_bits::BitQueries;
pub use crate::analysis::facts::range::RangeQueries;
pub use crate::builder::RawBuilding;
pub use crate::commit::Committing;
pub use crate::commit::trail::Trailing;
pub use crate::graph::NodeAccess;
pub use crate::graph::construct::Construction;
pub use crate::graph::edit::Editing;
pub use crate::graph::floats::FloatExceptions;
pub use crate::graph::vector::VectorConstants;
pub use crate::position::PositionTags;
pub use crate::snapshot::SnapshotAccess;
pub use crate::snapshot::inlining::InlinedCalls;
pub use crate::snapshot::regions::Regions;
pub use crate::snapshot::variables::PromotedSlots;
