//! What a call or an `asm` gives.

use std::ops::Deref;

use smallvec::SmallVec;

use crate::Node;

/// The results of a call or of inline assembly. It dereferences to a slice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Results(pub(super) SmallVec<[Node; 2]>);

impl Deref for Results {
    type Target = [Node];

    fn deref(&self) -> &[Node] {
        &self.0
    }
}
