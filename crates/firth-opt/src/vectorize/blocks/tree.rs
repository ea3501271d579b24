//! A tree of *bundles*, each of which has a scalar for every lane; what it would save, and whether it may be done.

use firth_ir::analysis::{Location, MemoryGraph};
use firth_ir::internal::*;
use firth_ir::{Function, Node, Op, Target};
use rustc_hash::FxHashMap;

use crate::memory::may_stop;
use crate::vectorize::bundles::{Element, have_one_shape, operand_bundle};
use crate::vectorize::recipe::Recipe;
use crate::vectorize::terms::{MAX_TERMS, Source, Term, Terms, is_lanewise};

/// How many pinned nodes an access may move past, and how far away a store may be and still stall a load.
const MAX_DISTANCE: usize = 192;
/// What it costs to put a scalar into a vector.
const INSERTION: u32 = 2;

pub(super) struct Tree {
    pub terms: Terms,
    pub root: Term,
    /// The bundles that become vector loads, each in the order of its addresses.
    pub loads: Vec<(Term, Vec<Node>)>,
    /// The scalars whose work the vectors do.
    members: FxHashMap<Node, Term>,
    /// The scalars that go into vectors as they are.
    inputs: Vec<Node>,
}

struct Grower<'a> {
    function: &'a Function,
    /// The block's pinned nodes.
    nodes: &'a [Node],
    /// Whether the tree ends in stores, before which it can list float operations that may raise an exception.
    is_stored: bool,
    tree: Tree,
    known: FxHashMap<Vec<Node>, Term>,
    /// How many bundles have been begun.
    count: usize,
}

impl Grower<'_> {
    fn term(&mut self, bundle: Vec<Node>) -> Term {
        if let Some(&known) = self.known.get(&bundle) {
            return known;
        }
        self.count += 1;
        let (function, first) = (self.function, bundle[0]);
        let source = if bundle.iter().all(|&node| node == first) {
            Source::Uniform(first)
        } else if self.loads_neighbours(&bundle) {
            Source::Loaded
        } else if self.count < MAX_TERMS / 2
            && have_one_shape(function, &bundle)
            && bundle.iter().all(|&node| self.may_join(node))
        {
            let operands =
                (0..function.operands(first).len()).map(|index| self.term(operand_bundle(function, &bundle, index)));
            Source::Computed(function.op(first), operands.collect())
        } else {
            Source::Gathered(bundle.clone())
        };
        let (is_loaded, is_input) =
            (matches!(source, Source::Loaded), matches!(source, Source::Uniform(_) | Source::Gathered(_)));
        let term = self.tree.terms.add(function, &bundle, source);
        if is_input {
            self.tree.inputs.extend(&bundle);
        } else {
            self.tree.members.extend(bundle.iter().map(|&node| (node, term)));
        }
        self.tree.loads.extend(is_loaded.then(|| (term, bundle.clone())));
        self.known.insert(bundle, term);
        term
    }

    fn may_join(&self, node: Node) -> bool {
        is_lanewise(self.function, node)
            && (!self.function.is_pinned(node) || (self.is_stored && self.nodes.binary_search(&node).is_ok()))
    }

    fn loads_neighbours(&self, bundle: &[Node]) -> bool {
        let is_here = |node: Node| self.function.op(node) == Op::Load && self.nodes.binary_search(&node).is_ok();
        let element = |node: Node| is_here(node).then(|| Element::of(self.function, node)).flatten();
        element(bundle[0])
            .is_some_and(|first| bundle.iter().zip(0..).all(|(&node, lane)| element(node) == Some(first.plus(lane))))
    }
}

impl Tree {
    /// The tree for some values, in a block with these pinned nodes. It takes the nodes that it visits from `visits`.
    pub fn grow(function: &Function, nodes: &[Node], values: &[Node], is_stored: bool, visits: &mut usize) -> Tree {
        let (terms, loads, members, inputs) = Default::default();
        let tree = Tree { terms, root: Term::NONE, loads, members, inputs };
        let mut grower = Grower { function, nodes, is_stored, tree, known: FxHashMap::default(), count: 0 };
        let root = grower.term(values.to_vec());
        *visits = visits.saturating_sub(grower.count * values.len());
        Tree { root, ..grower.tree }
    }

    /// About how many instructions it takes to bring the inputs into vectors.
    pub fn input_cost(&self, function: &Function, recipe: &Recipe, lanes: u32) -> u32 {
        let scalar = |&node: &Node| if function.op(node) == Op::Const { 0 } else { INSERTION };
        let costs = recipe.inputs().map(|(term, ty)| match &self.terms.0[term].source {
            Source::Uniform(node) => scalar(node).max(1),
            Source::Gathered(nodes) => recipe.parts(lanes, ty.bits()) + nodes.iter().map(scalar).sum::<u32>(),
            _ => recipe.parts(lanes, ty.bits()),
        });
        costs.sum()
    }

    /// About how many instructions one scalar of a term takes.
    pub fn lane_cost(&self, target: &dyn Target, term: Term) -> u32 {
        self.terms.scalar_cost(target, term) + u32::from(matches!(self.terms.0[term].source, Source::Loaded))
    }

    /// The same for all the scalars of the tree.
    pub fn scalar_cost(&self, target: &dyn Target, lanes: u32) -> u32 {
        lanes * self.terms.0.keys().map(|term| self.lane_cost(target, term)).sum::<u32>()
    }

    /// The members that nothing needs once each of `values` has lost one use.
    pub fn freed(&self, function: &Function, values: &[Node]) -> Vec<(Node, Term)> {
        let (mut lost, mut pending, mut freed) = (FxHashMap::<Node, usize>::default(), values.to_vec(), Vec::new());
        while let Some(node) = pending.pop() {
            let Some(&term) = self.members.get(&node).filter(|_| !self.inputs.contains(&node)) else { continue };
            let lost = lost.entry(node).or_default();
            *lost += 1;
            if *lost == function.def_use().uses(node).len() {
                freed.push((node, term));
                pending.extend(function.operands(node));
            }
        }
        freed
    }

    /// Whether a vector load is likely to follow soon on narrower stores to its bytes. It would then wait until those
    /// have reached the cache, which takes longer than the vectors save.
    pub fn may_stall(&self, function: &Function, nodes: &[Node], stores: &[Node]) -> bool {
        self.loads.iter().any(|(_, bundle)| {
            let Some(first) = Element::of(function, bundle[0]) else { return true };
            let is_own_update = stores.first().is_some_and(|&store| Element::of(function, store) == Some(first));
            let overlaps = |written: Location| {
                let (start, size) =
                    (written.offset.wrapping_sub(first.offset), bundle.len() as i64 * i64::from(first.ty.bytes()));
                written.base == first.base && start < size && start.saturating_add(written.size as i64) > 0
            };
            let place = nodes.partition_point(|&node| node < bundle[0]);
            let near = &nodes[place.saturating_sub(MAX_DISTANCE)..nodes.len().min(place + MAX_DISTANCE)];
            let others = near
                .iter()
                .filter(|node| function.op(**node) == Op::Store && !(is_own_update && stores.contains(node)));
            // Local variables, and pairs of words or pointers, are mostly written one field at a time.
            function.slot(first.base).is_some()
                || (bundle.len() == 2 && first.ty.is_int())
                || others.filter_map(|&node| Location::written_by(function, node)).any(overlaps)
        })
    }

    /// Whether the loads of each bundle, and the tree's `stores`, can move down to the last of them.
    pub fn can_move(&self, function: &Function, memory: &MemoryGraph, nodes: &[Node], stores: &[Node]) -> bool {
        let can_join = |bundle: &[Node]| {
            let end = bundle.iter().max().map_or(0, |last| nodes.partition_point(|node| node < last));
            bundle.iter().all(|&access| {
                let passed = &nodes[nodes.partition_point(|&node| node <= access).min(end)..end];
                // The tree's own stores end up after all its loads.
                let mut others = passed.iter().copied().filter(|node| !stores.contains(node));
                passed.len() <= MAX_DISTANCE && !others.any(|node| memory.must_follow(function, access, node))
            })
        };
        // Float operations move down to the last store, and must not pass a call that looks at their exceptions.
        let raising = self.members.keys().filter(|&&node| function.is_pinned_for_exceptions(node)).min();
        let stays_in_order = raising.zip(stores.iter().max()).is_none_or(|(first, last)| {
            let [start, end] = [first, last].map(|bound| nodes.partition_point(|node| node < bound));
            end - start <= 8 * MAX_DISTANCE && !nodes[start..end].iter().any(|&node| may_stop(function, node))
        });
        stays_in_order && can_join(stores) && self.loads.iter().all(|(_, bundle)| can_join(bundle))
    }
}
