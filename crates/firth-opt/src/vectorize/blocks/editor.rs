//! Makes the vectors of a forest, and lists each pinned one after the last of its scalars.

use firth_ir::analysis::EdgeRef;
use firth_ir::{Block, Function, Node, Type};

use super::Plan;
use super::forest::last_of;
use super::seeds::{Kind, Sum};
use crate::vectorize::joint_access;
use crate::vectorize::lanes::{self, Lanes, Parts, join_lanes, join_parts};
use crate::vectorize::terms::Term;

pub(super) struct Editor<'a> {
    function: &'a mut Function,
    /// Each new pinned node, after its block and the scalar that it follows.
    additions: Vec<(Block, Node, Node)>,
}

impl<'a> Editor<'a> {
    pub fn new(function: &'a mut Function) -> Self {
        Editor { function, additions: Vec::new() }
    }

    /// Builds a forest, and gives the parts of its first root.
    pub fn forest(&mut self, plan: &Plan) -> Parts {
        let (forest, additions) = (&plan.forest, &mut self.additions);
        let mut add =
            |after: Node, nodes: &[Node]| additions.extend(nodes.iter().map(|&node| (plan.block, after, node)));
        let mut lanes = Lanes::new(self.function, &forest.terms, &plan.recipe, plan.width);
        for term in forest.loads() {
            let (loads, parts) = load(&mut lanes, plan, term);
            add(forest.last(term), &loads);
            lanes.provide(term, parts);
        }
        for carried in &forest.carried {
            let (vector, count) = lanes.layout(forest.terms.0[carried.term].ty);
            let phis = (0..count).map(|_| lanes.function.add_phi(plan.block, vector)).collect();
            lanes.provide(carried.term, phis);
        }
        // Operands come before their users, so each term makes only its own operations.
        let mut results: Vec<(Term, Type)> = plan.recipe.results.keys().copied().collect();
        results.sort_unstable();
        for (term, ty) in results {
            lanes.of(term, ty);
            add(forest.last(term), &std::mem::take(&mut lanes.pinned));
        }
        for (seed, term) in forest.roots.iter().filter(|root| root.0.kind == Kind::Stores) {
            let parts = own_parts(&mut lanes, plan, *term);
            add(last_of(&seed.scalars), &store(lanes.function, plan, &seed.scalars, parts));
        }
        pass_totals(&mut lanes, plan);
        for &scalar in &plan.extracted {
            let term = forest.members[&scalar];
            let lane = forest.bundles[term].iter().position(|&other| other == scalar).expect("it is a member");
            let parts = own_parts(&mut lanes, plan, term);
            lanes.function.position = lanes.function.position_of(scalar);
            let value = lanes::scalars(lanes.function, &parts)[lane];
            lanes.function.replace(scalar, value);
        }
        own_parts(&mut lanes, plan, forest.roots[0].1)
    }

    pub fn sum(&mut self, sum: &Sum, plans: &[Plan]) {
        let mut terms: Vec<Node> = sum.terms.clone();
        for plan in plans {
            let parts = self.forest(plan);
            self.function.position = self.function.position_of(sum.root);
            let vector = join_parts(self.function, sum.op, &parts);
            // A value may be a term more than once.
            for scalar in &plan.forest.roots[0].0.scalars {
                terms.remove(terms.iter().position(|term| term == scalar).expect("it is a term"));
            }
            terms.insert(0, join_lanes(self.function, sum.op, vector));
        }
        let total = join_parts(self.function, sum.op, &terms);
        self.function.replace(sum.root, total);
    }

    /// Lists the new nodes in their blocks.
    pub fn finish(mut self) {
        self.additions.sort_by_key(|&(block, after, _)| (block, after));
        for additions in self.additions.chunk_by(|a, b| a.0 == b.0) {
            let nodes = &mut self.function.blocks[additions[0].0].nodes;
            let (old, new) = (nodes.iter().map(|&node| (node, node)), additions.iter().map(|new| (new.1, new.2)));
            let mut all: Vec<(Node, Node)> = old.chain(new).collect();
            all.sort_by_key(|&(place, _)| place);
            *nodes = all.into_iter().map(|(_, node)| node).collect();
        }
    }
}

fn own_parts(lanes: &mut Lanes<'_>, plan: &Plan, term: Term) -> Parts {
    lanes.of(term, plan.forest.terms.0[term].ty)
}

/// The loads for a term, and its parts.
fn load(lanes: &mut Lanes<'_>, plan: &Plan, term: Term) -> (Parts, Parts) {
    let (scalars, ty) = (&plan.forest.bundles[term], plan.forest.terms.0[term].ty);
    let ((vector, count), function) = (lanes.layout(ty), &mut *lanes.function);
    function.position = function.position_of(scalars[0]);
    let (address, access) = (function.operand(scalars[0], 0), joint_access(function, scalars, ty));
    if plan.width == plan.forest.lanes {
        let loads = lanes::loads(function, vector, count, address, access);
        return (loads.clone(), loads);
    }
    let pair = lanes::loads(function, Type::F64, 1, address, access);
    let twice = lanes::pair_twice(function, ty, pair[0]);
    (pair, [twice][..].into())
}

/// The stores that take the place of `scalars`.
fn store(function: &mut Function, plan: &Plan, scalars: &[Node], mut parts: Parts) -> Parts {
    function.position = function.position_of(scalars[0]);
    let (address, access) =
        (function.operand(scalars[0], 0), joint_access(function, scalars, function.ty(parts[0]).lane()));
    if plan.width > plan.forest.lanes {
        parts[0] = lanes::first_pair(function, parts[0]);
    }
    scalars.iter().for_each(|&store| function.remove(store));
    lanes::stores(function, &parts, address, access)
}

/// Gives the new phis their arguments.
fn pass_totals(lanes: &mut Lanes<'_>, plan: &Plan) {
    for carried in &plan.forest.carried {
        let (phis, nexts) = (&plan.forest.bundles[carried.term], own_parts(lanes, plan, carried.next));
        for &edge in &plan.entries {
            let start = |&phi: &Node| lanes.function.edge(edge).args[lanes.function.phi_place(phi).1];
            let starts: Vec<Node> = phis.iter().map(start).collect();
            let parts = lanes.gathered(plan.forest.terms.0[carried.term].ty, &starts);
            lanes.function.edge_mut(edge).args.extend(parts);
        }
        let index = lanes.function.blocks[plan.block].successors().position(|next| next == plan.block);
        let back = EdgeRef { from: plan.block, index: index.expect("the block is a loop") };
        lanes.function.edge_mut(back).args.extend(nexts);
    }
}
