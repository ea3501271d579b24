//! Shrinks a problem before it is solved exactly.
//!
//! A node without affinities that has fewer neighbours than registers can be coloured after all the others. This holds
//! for every simplicial node that may have any register, and removing one may free the next. What remains falls into
//! parts that only pinned nodes connect. Those have no choice to make, so each part gets its own copies of them.

use firth_table::{Partition, Table};
use rustc_hash::FxHashMap;

use super::Part;
use crate::coalesce::grouping::Grouping;
use crate::coalesce::quotient::Quotient;
use crate::coalesce::{Colouring, Node, Problem, ProblemBuilder};

pub(super) struct Reduction {
    removed: Vec<Node>,
    /// The unpinned nodes of each part, in order.
    members: Vec<Vec<Node>>,
    /// The cost of the affinities between two pinned nodes.
    pub fixed_cost: u64,
}

impl Reduction {
    pub fn new(problem: &Problem) -> Self {
        let is_open = |node: Node| problem.pinned(node).is_none();
        let Quotient { rivals, simplified, mut core } =
            Quotient::new(problem, &Grouping::singletons(problem), |node| {
                is_open(node) && problem.partners[node].is_empty()
            });
        core.retain(|&node| is_open(node));
        let mut in_core = Table::filled(problem.node_count(), false);
        core.iter().for_each(|&node| in_core[node] = true);
        let mut partition = Partition::new(problem.node_count());
        for &node in &core {
            let related = rivals[node].iter().copied().chain(problem.partners[node].iter().map(|partner| partner.0));
            related.filter(|&other| in_core[other]).for_each(|other| partition.merge_into(other, node));
        }
        core.sort_by_cached_key(|&node| partition.find(node));
        let members = core.chunk_by(|&a, &b| partition.find(a) == partition.find(b)).map(<[Node]>::to_vec).collect();
        let is_settled = |a: Node, b: Node| !is_open(a) && !is_open(b) && problem.pinned(a) != problem.pinned(b);
        let settled = problem.affinities.iter().filter(|affinity| is_settled(affinity.first, affinity.second));
        Reduction { removed: simplified, members, fixed_cost: settled.map(|affinity| affinity.weight).sum() }
    }

    /// The parts, each with the best that any of `starts` does on it. A part's first nodes are its members.
    pub fn parts(&self, problem: &Problem, starts: &[Colouring]) -> Vec<Part> {
        let part = |members: &Vec<Node>| {
            let part = extract(problem, members);
            let colour = |start: &Colouring, node: Node| match members.get(node.index()) {
                Some(&original) => start[original],
                None => part.pinned(node).expect("the other nodes are pinned"),
            };
            let restricted = starts.iter().map(|start| part.nodes().map(|node| colour(start, node)).collect());
            let best = restricted.min_by_key(|colouring| part.cost(colouring)).expect("there is a start");
            Part::new(part, best)
        };
        self.members.iter().map(part).collect()
    }

    /// The colouring of the whole problem that the parts' best ones give.
    pub fn assemble(&self, problem: &Problem, parts: &[Part]) -> Colouring {
        let mut colours: Table<Node, _> = problem.nodes().map(|node| problem.pinned(node)).collect();
        for (members, part) in self.members.iter().zip(parts) {
            members.iter().zip(part.best.values()).for_each(|(&node, &register)| colours[node] = Some(register));
        }
        for &node in self.removed.iter().rev() {
            let taken = problem.neighbours(node).filter_map(|rival| colours[rival]).collect();
            colours[node] = problem.in_order(problem.allowed[node] - taken).next();
        }
        colours.values().iter().map(|colour| colour.expect("a removed node has a register left")).collect()
    }
}

fn extract(problem: &Problem, members: &[Node]) -> Problem {
    let (mut builder, mut renamed) = (ProblemBuilder::new(0), FxHashMap::default());
    for &node in members {
        let closed = problem.neighbours(node).filter_map(|rival| problem.pinned(rival)).collect();
        let rivals = problem.earlier[node].iter().filter_map(|rival| renamed.get(rival).copied());
        renamed.insert(node, builder.add_node(problem.allowed[node] - closed, rivals));
    }
    for &node in members {
        for &(partner, weight) in &problem.partners[node] {
            let other = match problem.pinned(partner) {
                Some(register) => builder.pinned_node(register),
                None if partner < node => renamed[&partner],
                None => continue,
            };
            builder.add_affinity(renamed[&node], other, weight);
        }
    }
    builder.finish(&problem.order)
}
