//! Lets checks near one address share a test of the shadow.
//!
//! The first of them looks at the shadow of all. Only if something there is marked does each get its own check, at that
//! place. Nothing but plain accesses and arithmetic lies between them, so a program that gets to the first gets to all,
//! unless it has a bad access before.

use firth_ir::analysis::Location;
use firth_ir::{BitSet, Function, Node, Op};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::GRANULE;
use super::checks::{Check, is_small};

/// The most bytes of shadow that one load gives.
pub(super) const MAX_GRANULES: u64 = 8;
/// How many groups a check may try to join, and how many may share one.
const MAX_OPEN: usize = 8;
const MAX_MEMBERS: usize = 64;

/// Checks at constant distances from one base, in their order.
pub(super) struct Group {
    pub base: Node,
    pub members: SmallVec<[Member; 2]>,
}

pub(super) struct Member {
    pub check: Check,
    pub offset: i64,
    pub node: Node,
}

impl Group {
    /// The offset of the first byte, and how many granules from there on may hold the rest.
    ///
    /// A member's alignment tells how far into its granule the first byte can lie. Programs do misalign accesses, so
    /// each member trusts only its own, and is then checked as well as it would be alone.
    pub fn extent(&self) -> (i64, u64) {
        let low = self.members.iter().map(|member| member.offset).min().unwrap_or(0);
        let ends = self.members.iter().map(|&Member { check, offset, .. }| {
            let (align, distance) = (i128::from(check.align.min(GRANULE)), i128::from(offset) - i128::from(low));
            i128::from(GRANULE) - align + (-distance).rem_euclid(align) + distance + i128::from(check.size)
        });
        (low, u64::try_from(ends.max().unwrap_or(0)).map_or(u64::MAX, |end| end.div_ceil(GRANULE)))
    }

    /// Gives the member back if it lies too far off.
    fn admit(&mut self, member: Member) -> Option<Member> {
        self.members.push(member);
        if self.members.len() <= MAX_MEMBERS && self.extent().1 <= MAX_GRANULES { None } else { self.members.pop() }
    }
}

/// The groups of the checks that are not `skipped`, each under its first member.
pub(super) fn group(function: &Function, skipped: &BitSet<Node>) -> FxHashMap<Node, Group> {
    let mut groups: Vec<Group> = Vec::new();
    for (_, block) in function.blocks.iter() {
        let mut first_open = groups.len();
        for &node in &block.nodes {
            if let Some(check) = Check::of(function, node).filter(|check| check.size > 0 && !skipped.contains(node)) {
                let Location { base, offset, .. } = check.location(function);
                let mut open = groups[first_open..].iter_mut().rev().take(MAX_OPEN).filter(|group| group.base == base);
                let alone = open.try_fold(Member { check, offset, node }, |member, group| group.admit(member));
                groups.extend(alone.map(|member| Group { base, members: smallvec![member] }));
            } else if !is_passed_quietly(function, node) {
                first_open = groups.len();
            }
        }
    }
    groups.into_iter().map(|group| (group.members[0].node, group)).collect()
}

/// Whether a node leaves the shadow as it is, goes on to the next, and shows nothing outside the program.
fn is_passed_quietly(function: &Function, node: Node) -> bool {
    match function.op(node) {
        Op::Load | Op::Store => function.access(node).is_plain(),
        Op::Copy | Op::Move | Op::Fill => function.access(node).is_plain() && is_small(function, node),
        op => op.raises(),
    }
}
