//! Whether each scalar of a forest may move down to the last of its bundle, and whether its loads would then wait.

use firth_ir::analysis::Location;
use firth_ir::internal::*;
use firth_ir::{Node, Op};
use rustc_hash::FxHashMap;

use super::forest::{Forest, Site, last_of};
use crate::memory::may_stop;
use crate::vectorize::bundles::Element;

/// How many pinned nodes an access may move past, and how far away a store may be and still stall a load.
const MAX_DISTANCE: usize = 192;

/// The pinned nodes that `node` passes on its way down to `last`.
fn passed(site: Site<'_>, node: Node, last: Node) -> &[Node] {
    let (nodes, end) = (site.nodes(), site.nodes().partition_point(|&other| other < last));
    &nodes[nodes.partition_point(|&other| other <= node).min(end)..end]
}

/// Whether some accesses may all move down to the last of them. They need not pass the nodes that `stay_behind`.
pub(super) fn can_join(site: Site<'_>, accesses: &[Node], stays_behind: impl Fn(Node) -> bool) -> bool {
    let (memory, last) = (site.context.memory(site.function), last_of(accesses));
    accesses.iter().all(|&access| {
        let passed = passed(site, access, last);
        let mut others = passed.iter().copied().filter(|&node| !accesses.contains(&node) && !stays_behind(node));
        passed.len() <= MAX_DISTANCE && !others.any(|node| memory.must_follow(site.function, access, node))
    })
}

pub(super) fn are_allowed(site: Site<'_>, forest: &Forest) -> bool {
    let function = site.function;
    // A load may stay for its other users, so only a store is sure to leave its place.
    let destinations: FxHashMap<Node, Node> =
        forest.stores().flat_map(|stores| stores.iter().map(|&store| (store, last_of(stores)))).collect();
    let mut accesses = forest.stores().chain(forest.loads().map(|term| &forest.bundles[term][..]));
    let can_join = |bundle: &[Node]| {
        can_join(site, bundle, |node| destinations.get(&node).is_some_and(|&place| place > last_of(bundle)))
    };
    // A float operation must not pass a call that looks at its exceptions.
    let keeps_environment = |bundle: &Vec<Node>| {
        let raises = |node: &&Node| function.is_pinned_for_exceptions(**node) && forest.members.contains_key(node);
        bundle.iter().filter(raises).min().is_none_or(|&first| {
            let passed = passed(site, first, last_of(bundle));
            passed.len() <= 8 * MAX_DISTANCE && !passed.iter().any(|&node| may_stop(function, node))
        })
    };
    forest.bundles.values().iter().all(keeps_environment) && accesses.all(can_join)
}

/// Whether a vector load is likely to follow soon on narrower stores to its bytes. It would then wait until those have
/// reached the cache, which takes longer than the vectors save.
pub(super) fn may_stall(site: Site<'_>, forest: &Forest) -> bool {
    let (function, nodes) = (site.function, site.nodes());
    forest.loads().map(|term| &forest.bundles[term]).any(|bundle| {
        let Some(first) = Element::of(function, bundle[0]) else { return true };
        let updates: Vec<&[Node]> =
            forest.stores().filter(|stores| Element::of(function, stores[0]) == Some(first)).collect();
        let overlaps = |written: Location| {
            let (start, size) =
                (written.offset.wrapping_sub(first.offset), bundle.len() as i64 * i64::from(first.ty.bytes()));
            written.base == first.base && start < size && start.saturating_add(written.size as i64) > 0
        };
        let place = nodes.partition_point(|&node| node < bundle[0]);
        let near = &nodes[place.saturating_sub(MAX_DISTANCE)..nodes.len().min(place + MAX_DISTANCE)];
        let is_narrow = |node: &&Node| function.op(**node) == Op::Store && !updates.iter().any(|it| it.contains(node));
        // Local variables, and pairs of words or pointers, are mostly written one field at a time.
        function.slot(first.base).is_some()
            || (bundle.len() == 2 && first.ty.is_int())
            || near.iter().filter(is_narrow).filter_map(|&node| Location::written_by(function, node)).any(overlaps)
    })
}
