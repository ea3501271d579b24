//! Lets accesses near one address share a test of the shadow.
//!
//! The first of them looks at the shadow of all. Only if something there is marked does each get its own check, at that
//! place. Nothing but plain accesses and arithmetic lies between them, so a program that gets to the first gets to all,
//! unless it has a bad access before.

use firth_ir::analysis::Location;
use firth_ir::{Function, Node, Op};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::GRANULE;
use super::plan::{Check, Checks, is_small};

/// The most bytes of shadow that one load gives.
const MAX_GRANULES: u64 = 8;
/// How many groups an access may try to join.
const MAX_OPEN: usize = 8;

/// Accesses at constant distances from one base, in their order.
pub(super) struct Group {
    pub base: Node,
    pub members: SmallVec<[Member; 2]>,
}

pub(super) struct Member {
    pub check: Check,
    pub offset: i64,
    /// The node that makes the access.
    pub node: Node,
}

impl Group {
    /// The offset of the first byte, and how many granules from there on may hold the rest.
    pub fn extent(&self) -> (i64, u64) {
        let offsets = || self.members.iter().map(|member| (i128::from(member.offset), member.check));
        let low = offsets().map(|(offset, _)| offset).min().unwrap_or(0);
        let high = offsets().map(|(offset, check)| offset + i128::from(check.size)).max().unwrap_or(0);
        // The best aligned access tells the most about where in its granule the first byte lies.
        let places = offsets().map(|(offset, check)| {
            let align = i128::from(check.align).min(GRANULE.into());
            i128::from(GRANULE) - align + (low - offset).rem_euclid(align)
        });
        let length = places.min().unwrap_or(0) + high - low;
        (low as i64, u64::try_from(length).map_or(u64::MAX, |length| length.div_ceil(GRANULE)))
    }

    /// Gives the member back if it lies too far off.
    fn admit(&mut self, member: Member) -> Option<Member> {
        self.members.push(member);
        if self.extent().1 <= MAX_GRANULES { None } else { self.members.pop() }
    }
}

/// The groups whose test comes before each node.
pub(super) fn group(function: &Function, checks: &FxHashMap<Node, Checks>) -> FxHashMap<Node, Vec<Group>> {
    let mut groups: Vec<Group> = Vec::new();
    for (_, block) in function.blocks.iter() {
        let mut first_open = groups.len();
        for &node in &block.nodes {
            for &check in checks.get(&node).into_iter().flatten() {
                let Location { base, offset, .. } = check.location(function);
                let mut open = groups[first_open..].iter_mut().rev().take(MAX_OPEN).filter(|group| group.base == base);
                let alone = open.try_fold(Member { check, offset, node }, |member, group| group.admit(member));
                groups.extend(alone.map(|member| Group { base, members: smallvec![member] }));
            }
            if !is_passed_quietly(function, node) {
                first_open = groups.len();
            }
        }
    }
    let mut by_node: FxHashMap<Node, Vec<Group>> = FxHashMap::default();
    groups.into_iter().for_each(|group| by_node.entry(group.members[0].node).or_default().push(group));
    by_node
}

/// Whether a node leaves the shadow as it is, goes on to the next, and shows nothing outside the program.
fn is_passed_quietly(function: &Function, node: Node) -> bool {
    match function.op(node) {
        Op::Load | Op::Store => function.access(node).is_plain(),
        Op::Copy | Op::Move | Op::Fill => function.access(node).is_plain() && is_small(function, node),
        op => op.raises(),
    }
}
