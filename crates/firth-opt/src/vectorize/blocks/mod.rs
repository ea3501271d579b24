//! The straight-line vectorizer: does like statements of one block at once (Larsen and Amarasinghe, 2000).
//!
//! ```text
//! a[0] = b[0] + x;  a[1] = b[1] + x;  a[2] = b[2] + x;  a[3] = b[3] + x;   =>   a[0..4] = b[0..4] + x;
//! ```
//!
//! It starts from [`seeds`], which are neighbouring stores or the terms of a sum, and grows a [`tree`] down through
//! their operands. A scalar that something else needs stays as it is, and does not count as saved.
//!
//! Every access only ever moves down, to the last of its bundle. So two that change places meet on the way, and each
//! tree can be checked against the block as it was. The trees of a function may visit only so many nodes in all.

mod seeds;
mod tree;

use firth_ir::{BitSet, Block, Function, Node, Op};
use rustc_hash::FxHashMap;

use super::lanes::{self, Lanes, Parts, join_lanes, join_parts};
use super::recipe::Recipe;
use super::{NARROW_BITS, Refusal, joint_access};
use crate::{Context, Pass};
use seeds::Sum;
use tree::Tree;

pub(crate) const PASS: Pass = Pass::new("vectorize-blocks", "does like statements of a block at once", run);

const MAX_LANES: usize = 32;
/// How many nodes the trees may visit, for each node of the function.
const VISITS_PER_NODE: usize = 8;
/// The vectors must save so many instructions, and cost no more than this share of what they replace.
const MIN_GAIN: u32 = 3;
const MAX_COST_SHARE: f32 = 0.6;

/// A tree that is to become vectors.
struct Plan {
    block: Block,
    tree: Tree,
    recipe: Recipe,
    /// The stores or the terms.
    scalars: Vec<Node>,
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if context.prefers_size() || context.target.vector_bits() == 0 {
        return false;
    }
    let visits = VISITS_PER_NODE * function.node_count();
    let mut planner = Planner { function, context, taken: BitSet::default(), visits };
    let (mut stores, mut sums) = (Vec::new(), Vec::new());
    for (block, data) in function.blocks.iter().filter(|(_, data)| data.nodes.len() > 1) {
        for run in seeds::store_runs(function, &data.nodes) {
            stores.extend(planner.cover(block, &run));
        }
        for sum in seeds::sums(function, context.target, data) {
            let plans: Vec<Plan> = sum.runs.iter().flat_map(|run| planner.cover(block, run)).collect();
            sums.extend((!plans.is_empty()).then_some((sum, plans)));
        }
    }
    let mut editor = Editor { function, additions: FxHashMap::default() };
    stores.iter().for_each(|plan| editor.store(plan));
    sums.iter().for_each(|(sum, plans)| editor.sum(sum, plans));
    let (plans, mut listed) = (stores.iter().chain(sums.iter().flat_map(|sum| &sum.1)), BitSet::default());
    plans.filter(|plan| listed.insert(plan.block)).for_each(|plan| editor.list_additions(plan.block));
    !stores.is_empty() || !sums.is_empty()
}

/// What a store stores; a term is its own value.
fn value_of(function: &Function, scalar: Node) -> Node {
    if function.op(scalar) == Op::Store { function.operand(scalar, 1) } else { scalar }
}

struct Planner<'a> {
    function: &'a Function,
    context: &'a Context<'a>,
    /// The scalars that the trees so far replace.
    taken: BitSet<Node>,
    visits: usize,
}

impl Planner<'_> {
    /// Plans trees for as much of a run of stores, or of a sum's terms, as pays. The widest are tried first.
    fn cover(&mut self, block: Block, mut run: &[Node]) -> Vec<Plan> {
        let (function, mut plans) = (self.function, Vec::new());
        let least = (NARROW_BITS / function.ty(value_of(function, run[0])).bits()) as usize;
        while run.len() >= least && self.visits > 0 {
            let (mut count, mut outcome) = (2 << run.len().min(MAX_LANES).ilog2(), Err(""));
            while outcome.is_err() && count > least {
                count /= 2;
                outcome = self.plan(block, &run[..count]);
            }
            match outcome {
                Ok(plan) => {
                    let what = if function.op(run[0]) == Op::Store { "stores" } else { "terms" };
                    self.context.remark(function, run[0], || format!("vectorized {count} {what}"));
                    plans.push(plan);
                }
                Err(reason) => self.context.missed(function, run[0], || format!("not vectorized: {reason}")),
            }
            run = &run[count..];
        }
        plans
    }

    fn plan(&mut self, block: Block, scalars: &[Node]) -> Result<Plan, Refusal> {
        let (function, context) = (self.function, self.context);
        let values: Vec<Node> = scalars.iter().map(|&scalar| value_of(function, scalar)).collect();
        let stores = if function.op(scalars[0]) == Op::Store { scalars } else { &[] };
        let (count, ty) = (values.len() as u32, function.ty(values[0]));
        if values.iter().any(|&value| function.op(value) != function.op(values[0]) || self.taken.contains(value)) {
            return Err("the values are not alike");
        }
        let nodes = &function.blocks[block].nodes;
        let tree = Tree::grow(function, nodes, &values, !stores.is_empty(), &mut self.visits);
        let recipe = Recipe::new(context.target, &tree.terms, &[(tree.root, ty)])?;
        if count * recipe.lane_bits().0 < NARROW_BITS {
            return Err("the narrowest values do not fill a vector");
        }
        // Joining lanes takes a shuffle and an operation for each halving, all of which wait for one another.
        let parts = recipe.parts(count, ty.bits());
        let ending = parts + if stores.is_empty() { 2 * (count / parts).ilog2() + 2 } else { 0 };
        let cost = recipe.cost(count) + tree.input_cost(function, &recipe, count) + ending;
        let pays =
            |saved: u32| cost + MIN_GAIN <= count + saved && cost as f32 <= MAX_COST_SHARE * (count + saved) as f32;
        // The hopeful estimate comes first, since the exact one needs the function's def-use edges.
        let is_hopeful = pays(tree.scalar_cost(context.target, count));
        let freed = if is_hopeful { tree.freed(function, &values) } else { Default::default() };
        if !pays(freed.iter().map(|&(_, term)| tree.lane_cost(context.target, term)).sum()) {
            return Err("it would not be faster");
        } else if tree.may_stall(function, nodes, stores) {
            return Err("a wide load might wait for narrow stores");
        } else if context.frequencies(function).is_cold(block) {
            return Err("it seldom runs");
        }
        if !tree.can_move(function, context.memory(function), nodes, stores) {
            return Err("the accesses cannot be brought together");
        }
        freed.iter().for_each(|&(node, _)| _ = self.taken.insert(node));
        Ok(Plan { block, tree, recipe, scalars: scalars.to_vec() })
    }
}

struct Editor<'a> {
    function: &'a mut Function,
    /// The vector accesses that are to follow each scalar one.
    additions: FxHashMap<Node, Parts>,
}

impl Editor<'_> {
    fn add_after_last(&mut self, scalars: &[Node], vectors: &[Node]) {
        let last = scalars.iter().fold(scalars[0], |last, &scalar| last.max(scalar));
        self.additions.entry(last).or_default().extend_from_slice(vectors);
    }

    /// Makes the loads and the operations of a tree, and gives the parts of its root.
    fn tree(&mut self, plan: &Plan) -> Parts {
        let mut lanes = Lanes::new(self.function, &plan.tree.terms, &plan.recipe, plan.scalars.len() as u32);
        let mut added = Vec::new();
        for (term, scalars) in &plan.tree.loads {
            let ty = lanes.function.ty(scalars[0]);
            let ((vector, count), function) = (lanes.layout(ty), &mut *lanes.function);
            function.position = function.position_of(scalars[0]);
            let (address, access) = (function.operand(scalars[0], 0), joint_access(function, scalars, ty));
            let loads = lanes::loads(function, vector, count, address, access);
            added.push((scalars, loads.clone()));
            lanes.provide(*term, loads);
        }
        let root = lanes.of(plan.tree.root, plan.tree.terms.0[plan.tree.root].ty);
        let pinned = lanes.pinned;
        added.iter().for_each(|(scalars, loads)| self.add_after_last(scalars, loads));
        self.add_after_last(&plan.scalars, &pinned);
        root
    }

    fn store(&mut self, plan: &Plan) {
        let (parts, first, function) = (self.tree(plan), plan.scalars[0], &mut *self.function);
        function.position = function.position_of(first);
        let access = joint_access(function, &plan.scalars, function.ty(parts[0]).lane());
        let stores = lanes::stores(function, &parts, function.operand(first, 0), access);
        plan.scalars.iter().for_each(|&store| function.remove(store));
        self.add_after_last(&plan.scalars, &stores);
    }

    fn sum(&mut self, sum: &Sum, plans: &[Plan]) {
        let mut terms: Vec<Node> = sum.terms.clone();
        for plan in plans {
            let parts = self.tree(plan);
            self.function.position = self.function.position_of(sum.root);
            let vector = join_parts(self.function, sum.op, &parts);
            // A value may be a term more than once.
            for scalar in &plan.scalars {
                terms.remove(terms.iter().position(|term| term == scalar).expect("it is a term"));
            }
            terms.insert(0, join_lanes(self.function, sum.op, vector));
        }
        let total = join_parts(self.function, sum.op, &terms);
        self.function.replace(sum.root, total);
    }

    fn list_additions(&mut self, block: Block) {
        let nodes = &mut self.function.blocks[block].nodes;
        let with_additions =
            |&node: &Node| std::iter::once(node).chain(self.additions.remove(&node).unwrap_or_default());
        *nodes = nodes.iter().flat_map(with_additions).collect();
    }
}
