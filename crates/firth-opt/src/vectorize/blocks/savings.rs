//! What a forest's vectors cost, and which scalars they free, in about one unit for each instruction.
//!
//! A scalar that something else needs is taken out of its vector if that is cheap and the vector comes in time.
//! Otherwise it stays, and does not count as saved.

use firth_ir::analysis::{Use, UsePosition};
use firth_ir::{Node, Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::forest::{Forest, Site, last_of};
use super::seeds::{Kind, back_edge};
use crate::vectorize::recipe::Recipe;
use crate::vectorize::terms::{Source, Term};

/// What it costs to put an integer into a vector. A float is in such a register already.
const INSERTION: u32 = 2;

/// What the vectors take, if they have `width` lanes.
pub(super) fn vector_cost(site: Site<'_>, forest: &Forest, recipe: &Recipe, width: u32) -> u32 {
    let parts = |ty: Type| recipe.parts(width, ty.bits());
    let input = |(term, ty): (Term, Type)| {
        let scalars = &forest.bundles[term];
        let unknown = scalars.iter().filter(|&&node| site.function.op(node) != Op::Const).count() as u32;
        match forest.terms.0[term].source {
            Source::Uniform(_) if unknown == 0 || ty.is_float() || site.keeps(scalars) => 1,
            Source::Uniform(_) => INSERTION,
            Source::Gathered(_) if site.keeps(scalars) => parts(ty),
            Source::Gathered(_) if ty.is_float() => unknown.max(parts(ty)) + u32::from(width > forest.lanes),
            Source::Gathered(_) => parts(ty) + INSERTION * unknown,
            Source::Loaded => parts(ty) + u32::from(width > forest.lanes),
            _ => 0,
        }
    };
    let endings = forest.roots.iter().map(|(seed, term)| match (seed.kind, parts(forest.terms.0[*term].ty)) {
        (Kind::Stores, parts) => parts,
        (Kind::Totals, _) => 0,
        // Joining lanes takes a shuffle and an operation for each halving, all of which wait for one another.
        (Kind::Terms, parts) => parts + 2 * (width / parts).ilog2() + 2,
    });
    recipe.cost(width) + recipe.inputs().map(input).chain(endings).sum::<u32>()
}

/// What one scalar of a term takes.
fn lane_cost(site: Site<'_>, forest: &Forest, term: Term) -> u32 {
    let is_loaded = matches!(forest.terms.0[term].source, Source::Loaded);
    forest.terms.scalar_cost(site.context.target, term) + u32::from(is_loaded)
}

/// What the stores take, or the additions of a sum.
fn seed_cost(forest: &Forest) -> u32 {
    forest.lanes * forest.roots.iter().filter(|root| root.0.kind != Kind::Totals).count() as u32
}

/// What would be saved if nothing else needed the scalars.
pub(super) fn at_most(site: Site<'_>, forest: &Forest) -> u32 {
    seed_cost(forest) + forest.members.values().map(|&term| lane_cost(site, forest, term)).sum::<u32>()
}

pub(super) struct Savings {
    /// The scalars that go, and what they and the seeds take.
    pub freed: FxHashSet<Node>,
    pub saved: u32,
    /// Those of them that are taken out of their vectors, and what that costs.
    pub extracted: Vec<Node>,
    pub extraction: u32,
}

impl Savings {
    /// Nothing if a phi would have to stay beside its vector.
    pub fn new(site: Site<'_>, forest: &Forest, recipe: &Recipe) -> Option<Savings> {
        let (function, terminator) = (site.function, site.function.blocks[site.block].terminator);
        let stores = forest.stores().flat_map(|stores| stores.iter().map(|&store| (store, last_of(stores)))).collect();
        let mut users = Users { site, forest, stores, freed: FxHashSet::default() };
        let terms = forest.roots.first().filter(|root| root.0.kind == Kind::Terms).map(|root| &root.0.scalars);
        let (mut saved, mut extracted, mut extraction) = (seed_cost(forest), Vec::new(), 0);
        let mut members: Vec<(Node, Term)> = forest.members.iter().map(|(&node, &term)| (node, term)).collect();
        members.sort_unstable();
        for (node, term) in members.into_iter().rev() {
            let (needs, ty) = (users.needs(node), function.ty(node));
            let in_sum = terms.map_or(0, |terms| terms.iter().filter(|&&other| other == node).count());
            if needs.len() > in_sum || (in_sum > 0 && forest.inputs.contains(&node)) {
                let follows_loop = site.is_loop() && needs.iter().all(|&place| place > terminator);
                let may_extract = terms.is_none()
                    && function.op(node) != Op::Load
                    && (ty.is_float() || follows_loop)
                    && recipe.results.contains_key(&(term, ty))
                    && needs.iter().all(|&place| place > forest.last(term))
                    && site.is_home_of(node);
                match function.op(node) {
                    _ if may_extract => extracted.push(node),
                    Op::Phi => return None,
                    _ => continue,
                }
                extraction += u32::from(!follows_loop && forest.bundles[term][0] != node);
            }
            users.freed.insert(node);
            saved += lane_cost(site, forest, term);
        }
        Some(Savings { freed: users.freed, saved, extracted, extraction })
    }
}

/// Who still uses a scalar, given those after it that have been freed.
struct Users<'a> {
    site: Site<'a>,
    forest: &'a Forest,
    /// For each store of a seed, the last of that seed.
    stores: FxHashMap<Node, Node>,
    freed: FxHashSet<Node>,
}

impl Users<'_> {
    /// The places that need a member as a scalar. One after the block is [`Node::NONE`], or at least beyond the
    /// block's.
    fn needs(&self, node: Node) -> Vec<Node> {
        let Site { function, block, .. } = self.site;
        let need = |&edge: &Use| match self.place_in_vectors(edge) {
            Some(place) => self.forest.inputs.contains(&node).then_some(place),
            None if function.op(edge.user) != Op::Phi => Some(edge.user),
            None if function.phi_place(edge.user).0 == block => Some(function.blocks[block].terminator),
            None => Some(Node::NONE),
        };
        function.def_use().uses(node).iter().filter_map(need).collect()
    }

    /// If the user goes, the earliest place of a vector that stands for it.
    fn place_in_vectors(&self, edge: Use) -> Option<Node> {
        let (Site { function, context, block }, user) = (self.site, edge.user);
        let UsePosition::Operand(index) = edge.position() else { return None };
        match function.op(user) {
            Op::Store => self.stores.get(&user).copied().filter(|_| index == 1),
            Op::Phi => {
                let is_member = self.forest.members.contains_key(&user) && back_edge(function, block).is_some();
                let goes_round = || context.flow(function).cfg.predecessors(block)[index as usize].from == block;
                (is_member && goes_round()).then_some(function.blocks[block].terminator)
            }
            Op::Load => None,
            _ => self.freed.contains(&user).then(|| self.forest.last(self.forest.members[&user])),
        }
    }
}
