//! The trees that grow from some seeds. Their nodes are *bundles*, each of which has a scalar for every lane.
//!
//! A product of complex numbers shows the less obvious ones:
//!
//! ```text
//! r = a.r * b.r - a.i * b.i;   =>   (a.r, a.r) * (b.r, b.i) + negated in lane 0: (a.i, a.i) * shuffled: (b.r, b.i)
//! i = a.r * b.i + a.i * b.r;
//! ```

use firth_ir::{BitSet, Block, Function, Node, Op, Table, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::seeds::{Kind, Seed, back_edge};
use crate::Context;
use crate::vectorize::NARROW_BITS;
use crate::vectorize::bundles::{Element, have_one_family, operand_bundle};
use crate::vectorize::terms::{MAX_TERMS, Source, Term, Terms, is_lanewise};

/// The block that is being vectorized.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub function: &'a Function,
    pub context: &'a Context<'a>,
    pub block: Block,
}

impl<'a> Site<'a> {
    /// Its pinned nodes.
    pub fn nodes(self) -> &'a [Node] {
        &self.function.blocks[self.block].nodes
    }

    /// Whether it is a loop all by itself.
    pub fn is_loop(self) -> bool {
        back_edge(self.function, self.block).is_some()
    }

    /// Whether a value exists only from this block on.
    pub fn is_home_of(self, node: Node) -> bool {
        self.function.is_straight() || self.context.homes(self.function)[node] == self.block
    }

    /// Whether it is a loop that does not change these values.
    pub fn keeps(self, values: &[Node]) -> bool {
        self.is_loop() && !values.iter().any(|&value| self.is_home_of(value))
    }
}

/// A bundle of the block's phis, with the term for their next values.
pub(super) struct Carried {
    pub term: Term,
    pub next: Term,
}

pub(super) struct Forest {
    pub lanes: u32,
    pub terms: Terms,
    /// The scalars of each term.
    pub bundles: Table<Term, Vec<Node>>,
    /// Each seed, with the term for its values.
    pub roots: Vec<(Seed, Term)>,
    pub carried: Vec<Carried>,
    /// The scalars whose work the vectors do, each with the earliest of its terms.
    pub members: FxHashMap<Node, Term>,
    /// The scalars that go into vectors as they are.
    pub inputs: FxHashSet<Node>,
}

impl Forest {
    /// Grows the trees of seeds that have one length, without the scalars that are `taken`. It subtracts the nodes that
    /// it visits from `visits`.
    pub fn grow(site: Site<'_>, seeds: &[Seed], taken: &BitSet<Node>, visits: &mut usize) -> Forest {
        let (terms, bundles, roots, carried, members, inputs) = Default::default();
        let forest = Forest { lanes: seeds[0].scalars.len() as u32, terms, bundles, roots, carried, members, inputs };
        let (known, phis, may_carry) = (FxHashMap::default(), Vec::new(), seeds[0].kind != Kind::Terms);
        let mut grower = Grower { site, taken, forest, known, phis, may_carry, budget: 0, count: 0 };
        for seed in seeds {
            grower.budget = grower.count + MAX_TERMS / 2;
            let term = grower.term(seed.values(site.function));
            grower.forest.roots.push((seed.clone(), term));
            grower.close_cycles();
        }
        *visits = visits.saturating_sub(grower.count * seeds[0].scalars.len());
        grower.forest
    }

    /// The terms that must be computed, each with its type.
    pub fn wanted(&self) -> Vec<(Term, Type)> {
        let carried = self.carried.iter().flat_map(|carried| [carried.term, carried.next]);
        self.roots.iter().map(|root| root.1).chain(carried).map(|term| (term, self.terms.0[term].ty)).collect()
    }

    /// The scalar in whose place a term is computed.
    pub fn last(&self, term: Term) -> Node {
        last_of(&self.bundles[term])
    }

    /// The terms that become vector loads.
    pub fn loads(&self) -> impl Iterator<Item = Term> {
        self.terms.0.keys().filter(|&term| matches!(self.terms.0[term].source, Source::Loaded))
    }

    /// The scalars of each vector store.
    pub fn stores(&self) -> impl Iterator<Item = &[Node]> {
        self.roots.iter().filter(|root| root.0.kind == Kind::Stores).map(|root| &root.0.scalars[..])
    }

    /// Whether it has as many lanes as `other`, and does some of the same work.
    pub fn meets(&self, other: &Forest) -> bool {
        self.lanes == other.lanes && self.members.keys().any(|node| other.members.contains_key(node))
    }

    pub fn carries(&self, term: Term) -> bool {
        self.carried.iter().any(|carried| carried.term == term)
    }

    /// Whether some lanes subtract where others add.
    pub fn alternates(&self) -> bool {
        self.terms.0.values().iter().any(|term| matches!(term.source, Source::Negated(..)))
    }
}

/// The scalar of a bundle that comes last in the source.
pub(super) fn last_of(bundle: &[Node]) -> Node {
    bundle.iter().fold(bundle[0], |last, &scalar| last.max(scalar))
}

struct Grower<'a> {
    site: Site<'a>,
    taken: &'a BitSet<Node>,
    forest: Forest,
    known: FxHashMap<Vec<Node>, Term>,
    /// The bundles of phis whose next values have yet to be followed, and whether there may be any.
    phis: Vec<Term>,
    may_carry: bool,
    /// How many bundles have been begun, and how many may be. That bounds the depth of the recursion too.
    count: usize,
    budget: usize,
}

impl Grower<'_> {
    fn term(&mut self, bundle: Vec<Node>) -> Term {
        if let Some(&known) = self.known.get(&bundle) {
            return known;
        }
        self.count += 1;
        let source = self.source(&bundle);
        let forest = &mut self.forest;
        let term = forest.terms.add(self.site.function, &bundle, source);
        forest.bundles.push(bundle.clone());
        match forest.terms.0[term].source {
            Source::Uniform(_) | Source::Gathered(_) => forest.inputs.extend(&bundle),
            Source::Shuffled(..) => {}
            ref source => {
                self.phis.extend(matches!(source, Source::Carried).then_some(term));
                for &scalar in &bundle {
                    let earlier = forest.members.get(&scalar).filter(|&&other| forest.last(other) < last_of(&bundle));
                    forest.members.insert(scalar, earlier.copied().unwrap_or(term));
                }
            }
        }
        self.known.insert(bundle, term);
        term
    }

    fn source(&mut self, bundle: &[Node]) -> Source {
        let function = self.site.function;
        if bundle.iter().all(|&node| node == bundle[0]) {
            Source::Uniform(bundle[0])
        } else if self.site.keeps(bundle) {
            Source::Gathered(bundle.to_vec())
        } else if self.loads_neighbours(bundle) {
            Source::Loaded
        } else if let Some(shuffled) = self.shuffled(bundle) {
            shuffled
        } else if self.count >= self.budget || bundle.iter().any(|&node| self.taken.contains(node)) {
            Source::Gathered(bundle.to_vec())
        } else if self.are_totals(bundle) {
            Source::Carried
        } else if have_one_family(function, bundle) && bundle.iter().all(|&node| self.may_join(node)) {
            self.computed(bundle)
        } else {
            Source::Gathered(bundle.to_vec())
        }
    }

    fn computed(&mut self, bundle: &[Node]) -> Source {
        let (function, op) = (self.site.function, self.site.function.op(bundle[0]));
        let operands = 0..function.operands(bundle[0]).len();
        let operands: Vec<Term> = operands.map(|index| self.term(operand_bundle(function, bundle, index))).collect();
        if bundle.iter().all(|&node| function.op(node) == op) {
            return Source::Computed(op, operands[..].into());
        }
        let subtracts = bundle.iter().map(|&node| function.op(node) == Op::FSub).collect();
        let (ty, position) = (function.ty(bundle[0]), function.position_of(bundle[0]));
        let negated = self.forest.terms.add_new(ty, Source::Negated(operands[1], subtracts), position);
        self.forest.bundles.push(bundle.to_vec());
        Source::Computed(Op::FAdd, [operands[0], negated][..].into())
    }

    /// The floats of another term, or of neighbouring loads, in another order.
    fn shuffled(&mut self, bundle: &[Node]) -> Option<Source> {
        let (function, ty) = (self.site.function, self.site.function.ty(bundle[0]));
        if !ty.is_float() || bundle.len() as u32 * ty.bits() > self.site.context.target.vector_bits() {
            return None;
        }
        let mut ordered = bundle.to_vec();
        match self.forest.members.get(&bundle[0]) {
            Some(&term) => ordered.clone_from(&self.forest.bundles[term]),
            None if function.op(bundle[0]) == Op::Load => ordered.sort_by_key(|&node| Element::of(function, node)),
            None => return None,
        }
        let lane_of = |scalar: &Node| ordered.iter().position(|other| other == scalar).map(|lane| lane as u32);
        let lanes: Vec<u32> = bundle.iter().map(lane_of).collect::<Option<_>>()?;
        let exists = self.known.contains_key(&ordered) || self.loads_neighbours(&ordered);
        // Its users may stand anywhere after its own last scalar.
        (exists && last_of(&ordered) == last_of(bundle)).then(|| Source::Shuffled(self.term(ordered), lanes))
    }

    fn may_join(&self, node: Node) -> bool {
        is_lanewise(self.site.function, node)
            && (!self.site.function.is_pinned(node) || self.site.nodes().binary_search(&node).is_ok())
    }

    fn loads_neighbours(&self, bundle: &[Node]) -> bool {
        let function = self.site.function;
        let is_here = |node: Node| function.op(node) == Op::Load && self.site.nodes().binary_search(&node).is_ok();
        let element = |node: Node| is_here(node).then(|| Element::of(function, node)).flatten();
        element(bundle[0])
            .is_some_and(|first| bundle.iter().zip(0..).all(|(&node, lane)| element(node) == Some(first.plus(lane))))
    }

    /// Whether they are different phis of this loop that are in no other bundle, and none of them is a counter.
    fn are_totals(&self, bundle: &[Node]) -> bool {
        let Site { function, block, .. } = self.site;
        let Some(back) = back_edge(function, block).filter(|_| self.may_carry) else { return false };
        let is_total = |(lane, &phi): (usize, &Node)| {
            let Ok(column) = function.blocks[block].phis.binary_search(&phi) else { return false };
            let next = back.args[column];
            let counts = function.op(next) == Op::PtrAdd
                || (function.op(next) == Op::Add && function.op(function.operand(next, 1)) == Op::Const);
            !counts && !bundle[..lane].contains(&phi) && !self.forest.members.contains_key(&phi)
        };
        function.ty(bundle[0]).vector(NARROW_BITS).is_some() && bundle.iter().enumerate().all(is_total)
    }

    /// Follows each bundle of phis round the loop.
    fn close_cycles(&mut self) {
        let Site { function, block, .. } = self.site;
        while let Some((term, back)) = self.phis.pop().zip(back_edge(function, block)) {
            let nexts = self.forest.bundles[term].iter().map(|&phi| back.args[function.phi_place(phi).1]).collect();
            let next = self.term(nexts);
            self.forest.carried.push(Carried { term, next });
        }
    }
}
