//! The straight-line vectorizer: does like statements of one block at once (Larsen and Amarasinghe, 2000).
//!
//! ```text
//! a[0] = b[0] + x;  a[1] = b[1] + x;  a[2] = b[2] + x;  a[3] = b[3] + x;   =>   a[0..4] = b[0..4] + x;
//! ```
//!
//! It starts from [`seeds`], which are neighbouring stores, the totals of a loop or the terms of a sum, and grows a
//! [`forest`] down through their operands. Seeds whose trees meet are decided together, by their [`savings`].
//!
//! Each vector operation stands where the last of its scalars stood, so whatever [`moves`] goes down. Two that change
//! places therefore meet on the way, and each forest can be checked against the block as it was. The forests of a
//! function may visit only so many nodes in all.

mod editor;
mod forest;
pub(crate) mod gather_stores;
mod moves;
mod savings;
mod seeds;

use firth_ir::analysis::EdgeRef;
use firth_ir::{BitSet, Block, Function, Node, Type};

use super::recipe::Recipe;
use super::{NARROW_BITS, Refusal};
use crate::{Context, Pass};
use editor::Editor;
use forest::{Forest, Site};
use savings::Savings;
use seeds::{Kind, Seed};

pub(crate) const PASS: Pass = Pass::new("vectorize-blocks", "does like statements of a block at once", run);

const MAX_LANES: usize = 32;
/// The most seeds of a block that are tried together.
const MAX_SEEDS: usize = 32;
/// How many nodes the forests may visit, for each node of the function.
const VISITS_PER_NODE: usize = 12;
/// The vectors must save so many instructions, and cost no more than this share of what they replace. The share is
/// greater for floats, whose scalars take the same units as vectors do, and for totals, which free registers too.
const MIN_GAIN: u32 = 3;
const MAX_COST_SHARE: f32 = 0.6;
const LENIENT_COST_SHARE: f32 = 0.76;

/// A forest that is to become vectors.
struct Plan {
    block: Block,
    forest: Forest,
    recipe: Recipe,
    /// How many lanes the vectors have. A pair of `f32`s fills its vector twice, so no lane raises a new exception.
    width: u32,
    /// The scalars that their other users take out of the vectors.
    extracted: Vec<Node>,
    /// The edges into the loop, if the forest has phis.
    entries: Vec<EdgeRef>,
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if context.prefers_size() || context.target.vector_bits() == 0 {
        return false;
    }
    let visits = VISITS_PER_NODE * function.node_count();
    let mut planner = Planner { function, context, taken: BitSet::default(), visits };
    let (mut plans, mut sums) = (Vec::new(), Vec::new());
    for (block, data) in function.blocks.iter().filter(|(_, data)| data.nodes.len() > 1) {
        let mut runs = seeds::store_runs(function, &data.nodes);
        runs.extend(seeds::total_runs(function, context, block));
        plans.extend(planner.cover_together(block, &runs));
        runs.iter().for_each(|run| plans.extend(planner.cover(block, run)));
        for sum in seeds::sums(function, context.target, data) {
            let plans: Vec<Plan> = sum.runs.iter().flat_map(|run| planner.cover(block, run)).collect();
            sums.extend((!plans.is_empty()).then_some((sum, plans)));
        }
    }
    let mut editor = Editor::new(function);
    plans.iter().for_each(|plan| _ = editor.forest(plan));
    sums.iter().for_each(|(sum, plans)| editor.sum(sum, plans));
    editor.finish();
    !plans.is_empty() || !sums.is_empty()
}

struct Planner<'a> {
    function: &'a Function,
    context: &'a Context<'a>,
    /// The scalars that the forests so far replace.
    taken: BitSet<Node>,
    visits: usize,
}

impl Planner<'_> {
    /// Plans a forest for each set of seeds that share work, as the outputs of a butterfly do.
    fn cover_together(&mut self, block: Block, runs: &[Seed]) -> Vec<Plan> {
        let (function, bits) = (self.function, self.context.target.vector_bits());
        let pieces = runs.iter().flat_map(|run| run.pieces(function, bits));
        let pieces: Vec<Seed> = pieces.filter(|piece| self.is_open(piece)).take(MAX_SEEDS).collect();
        if pieces.len() < 2 || self.visits == 0 {
            return Vec::new();
        }
        let mut clusters: Vec<(Vec<Seed>, Vec<Forest>)> = Vec::new();
        for piece in pieces {
            let tree = self.grow(block, std::slice::from_ref(&piece));
            let (mut seeds, mut trees) = (Vec::new(), Vec::new());
            for met in clusters.extract_if(.., |cluster| cluster.1.iter().any(|other| other.meets(&tree))) {
                seeds.extend(met.0);
                trees.extend(met.1);
            }
            seeds.push(piece);
            trees.push(tree);
            clusters.push((seeds, trees));
        }
        let shared = clusters.iter().filter(|cluster| cluster.0.len() > 1);
        shared.filter_map(|cluster| self.plan(block, &cluster.0).ok()).collect()
    }

    /// Plans trees for as much of a run as pays. The widest are tried first.
    fn cover(&mut self, block: Block, run: &Seed) -> Vec<Plan> {
        let (function, mut plans, mut rest) = (self.function, Vec::new(), &run.scalars[..]);
        let least = seeds::least_lanes(run.kind, run.ty(function));
        while rest.len() >= least && self.visits > 0 {
            if run.kind != Kind::Terms && self.taken.contains(rest[0]) {
                rest = &rest[1..];
                continue;
            }
            let (mut count, mut outcome) = (2 << rest.len().min(MAX_LANES).ilog2(), Err(""));
            while outcome.is_err() && count > least {
                count /= 2;
                outcome = self.plan(block, &[Seed { kind: run.kind, scalars: rest[..count].to_vec() }]);
            }
            match outcome {
                Ok(plan) => plans.push(plan),
                Err(reason) => self.context.missed(function, rest[0], || format!("not vectorized: {reason}")),
            }
            rest = &rest[count..];
        }
        plans
    }

    /// Whether a seed's values are alike, and no other forest has them.
    fn is_open(&self, seed: &Seed) -> bool {
        let values = seed.values(self.function);
        super::bundles::have_one_family(self.function, &values)
            && !seed.scalars.iter().chain(&values).any(|&node| self.taken.contains(node))
    }

    fn grow(&mut self, block: Block, seeds: &[Seed]) -> Forest {
        let site = Site { function: self.function, context: self.context, block };
        Forest::grow(site, seeds, &self.taken, &mut self.visits)
    }

    fn plan(&mut self, block: Block, seeds: &[Seed]) -> Result<Plan, Refusal> {
        let (function, context) = (self.function, self.context);
        if !seeds.iter().all(|seed| self.is_open(seed)) {
            return Err("the values are not alike");
        }
        let (site, forest) = (Site { function, context, block }, self.grow(block, seeds));
        if forest.roots.iter().any(|(seed, term)| seed.kind == Kind::Totals && !forest.carries(*term)) {
            return Err("the values are not alike");
        }
        let recipe = Recipe::new(context.target, &forest.terms, &forest.wanted())?;
        let are_floats = seeds.iter().all(|seed| seed.ty(function).is_float());
        let width = match forest.lanes {
            2 if are_floats && recipe.lane_bits() == (32, 32) => NARROW_BITS / Type::F32.bits(),
            lanes if lanes * recipe.lane_bits().0 < NARROW_BITS => {
                return Err("the narrowest values do not fill a vector");
            }
            lanes => lanes,
        };
        let (cost, share) = (
            savings::vector_cost(site, &forest, &recipe, width),
            if are_floats || !forest.carried.is_empty() { LENIENT_COST_SHARE } else { MAX_COST_SHARE },
        );
        let pays = |cost: u32, saved: u32| cost + MIN_GAIN <= saved && cost as f32 <= share * saved as f32;
        // The hopeful estimate comes first, since the exact one needs the function's def-use edges.
        let savings = pays(cost, savings::at_most(site, &forest)).then(|| Savings::new(site, &forest, &recipe));
        let savings = savings.flatten().filter(|savings| pays(cost + savings.extraction, savings.saved));
        let Savings { freed, extracted, .. } = savings.ok_or("it would not be faster")?;
        if moves::may_stall(site, &forest) {
            return Err("a wide load might wait for narrow stores");
        } else if context.frequencies(function).is_cold(block) {
            return Err("it seldom runs");
        } else if !moves::are_allowed(site, &forest) {
            return Err("the accesses cannot be brought together");
        }
        freed.into_iter().chain(forest.stores().flatten().copied()).for_each(|node| _ = self.taken.insert(node));
        for seed in seeds {
            context.remark(function, seed.scalars[0], || describe(seed, &forest, !extracted.is_empty()));
        }
        let edges = if forest.carried.is_empty() { &[] } else { context.flow(function).cfg.predecessors(block) };
        let entries = edges.iter().copied().filter(|edge| edge.from != block).collect();
        Ok(Plan { block, forest, recipe, width, extracted, entries })
    }
}

fn describe(seed: &Seed, forest: &Forest, extracts: bool) -> String {
    let what = match seed.kind {
        Kind::Stores => "stores",
        Kind::Totals => "totals",
        Kind::Terms => "terms",
    };
    let features = [
        (forest.roots.len() > 1, ", with others that share their work"),
        (forest.alternates(), ", with sums and differences"),
        (extracts, ", with lanes taken out"),
    ];
    let features: String = features.into_iter().filter(|feature| feature.0).map(|feature| feature.1).collect();
    format!("vectorized {} {what}{features}", seed.scalars.len())
}
