//! Which pinned nodes must keep their order. Whatever moves one access past another asks here.

use super::MemoryGraph;
use crate::analysis::Location;
use crate::{Attributes, Effect, Function, Node, Op};

/// Whether the program may end or hang at a pinned node, so that nothing that can trap may move above it.
pub fn may_stop(function: &Function, node: Node) -> bool {
    match function.op(node) {
        Op::Call => !function.call_attributes(node).has(Attributes::ALWAYS_RETURNS),
        Op::Load | Op::Store | Op::Copy | Op::Move | Op::Fill => function.access(node).may_stop(),
        Op::Asm => !function.asm(node).template.is_empty(),
        Op::WriteVariable | Op::Prefetch | Op::Count => false,
        op => op.effect() == Effect::Writes,
    }
}

impl MemoryGraph {
    /// Whether two pinned nodes of one run through a block must keep their order: one may write what the other touches,
    /// or the program may stop at one and show whether the other has run.
    pub fn must_follow(&self, function: &Function, earlier: Node, later: Node) -> bool {
        let shows = |stop: Node, other: Node| may_stop(function, stop) && !self.is_invisible(function, other);
        shows(earlier, later) || shows(later, earlier) || self.aliases.conflict(function, earlier, later)
    }

    /// Whether a node is a plain access to memory that only this function reaches.
    fn is_invisible(&self, function: &Function, node: Node) -> bool {
        let is_in_frame = |location: Location| {
            self.aliases.is_private(function, &location)
                && function.op(self.aliases.root(function, location.base)) == Op::SlotAddress
        };
        let location = Location::read_by(function, node).or(Location::written_by(function, node));
        matches!(function.op(node), Op::Load | Op::Store)
            && function.access(node).is_plain()
            && location.is_some_and(is_in_frame)
    }

    /// Whether an access may not overtake one that an earlier iteration of a loop makes, wherever both have got to.
    pub fn may_meet(&self, function: &Function, overtaking: Node, overtaken: Node) -> bool {
        // A store that comes first may change the type of its bytes.
        let first = Location::written_by(function, overtaking).map(Location::untyped);
        let first = first.or(Location::read_by(function, overtaking));
        let second = Location::written_by(function, overtaken).or(Location::read_by(function, overtaken));
        first.zip(second).is_none_or(|(first, second)| self.aliases.may_ever_alias(function, &first, &second))
    }
}
