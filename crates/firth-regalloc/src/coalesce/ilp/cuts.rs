//! Inequalities that every colouring obeys, over the affinities that it breaks.
//!
//! - A *path cut*: of a path of affinities whose ends interfere, or whose nodes have no register in common, one breaks.
//! - A *clique cut*: of a node's affinities to the members of a clique, all but one break.
//! - A *crowding cut*: if paths of affinities confine more members of a clique to some registers than there are of
//!   those, one affinity on them breaks. Seven values that all want one of six callee-saved registers are the usual case.

use firth_table::{Lists, Partition, Table};

use crate::coalesce::grouping::Grouping;
use crate::coalesce::{Node, Problem};
use crate::registers::RegisterSet;

/// How many cuts one search from one node may give.
const CUTS_PER_SEARCH: usize = 3;

/// At least `broken` of `affinities` are broken. They are indices into [`Problem::affinities`], and sorted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cut {
    pub affinities: Vec<usize>,
    pub broken: usize,
}

impl Cut {
    pub fn one_of(mut affinities: Vec<usize>) -> Self {
        affinities.sort_unstable();
        affinities.dedup();
        Cut { affinities, broken: 1 }
    }
}

/// Those of `nodes` that interfere with all that were taken before them.
pub(super) fn greedy_clique(problem: &Problem, nodes: impl Iterator<Item = Node>) -> Vec<Node> {
    let mut clique = Vec::new();
    for node in nodes {
        if clique.iter().all(|&member| problem.interfere(member, node)) {
            clique.push(node);
        }
    }
    clique
}

/// Cliques that cover most of the interferences: the ranges that are live together where each starts.
pub(super) fn cliques(problem: &Problem) -> Vec<Vec<Node>> {
    let around =
        |node: Node| greedy_clique(problem, std::iter::once(node).chain(problem.earlier[node].iter().copied()));
    let mut cliques: Vec<Vec<Node>> = problem.nodes().rev().map(around).filter(|clique| clique.len() > 1).collect();
    cliques.dedup_by(|earlier, later| earlier.iter().all(|node| later.contains(node)));
    cliques
}

pub(super) fn clique_cuts(problem: &Problem) -> Vec<Cut> {
    let graph = KeptGraph::new(problem, |index| !problem.is_inevitable(&problem.affinities[index]));
    let mut cuts = Vec::new();
    for node in problem.nodes() {
        let mut rest = graph.edges[node].to_vec();
        while !rest.is_empty() {
            let clique = greedy_clique(problem, rest.iter().map(|edge| edge.0));
            let affinities: Vec<usize> =
                rest.extract_if(.., |edge| clique.contains(&edge.0)).map(|edge| edge.1).collect();
            if affinities.len() > 1 {
                cuts.push(Cut { broken: affinities.len() - 1, affinities });
            }
        }
    }
    cuts
}

/// The affinities that a solution of the relaxation keeps.
pub(super) struct KeptGraph<'a> {
    problem: &'a Problem,
    /// The other end and the index of each node's kept affinities.
    edges: Lists<Node, (Node, usize)>,
    /// The connected components.
    pub grouping: Grouping,
}

/// A breadth-first search of the kept affinities.
struct Search {
    /// The nodes in the order of discovery, each with the entry and the affinity that led to it.
    found: Vec<(Node, usize, usize)>,
    /// The last search that reached each node.
    mark: Table<Node, u32>,
    round: u32,
}

impl Search {
    /// Visits the nodes around `start`, nearest first, until `visit` of an entry of `found` says to stop.
    fn run(&mut self, graph: &KeptGraph<'_>, start: Node, mut visit: impl FnMut(&Self, usize) -> bool) {
        self.round += 1;
        self.found.clear();
        self.found.push((start, 0, 0));
        self.mark[start] = self.round;
        let mut next = 0;
        while next < self.found.len() && visit(self, next) {
            for &(other, affinity) in &graph.edges[self.found[next].0] {
                if std::mem::replace(&mut self.mark[other], self.round) != self.round {
                    self.found.push((other, next, affinity));
                }
            }
            next += 1;
        }
    }

    /// The affinities from an entry of `found` back to the start.
    fn path(&self, entry: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(entry), |&entry| Some(self.found[entry].1))
            .take_while(|&entry| entry > 0)
            .map(|entry| self.found[entry].2)
    }
}

impl<'a> KeptGraph<'a> {
    pub fn new(problem: &'a Problem, is_kept: impl Fn(usize) -> bool) -> Self {
        let kept: Vec<_> = problem.affinities.iter().enumerate().filter(|&(index, _)| is_kept(index)).collect();
        let ends =
            kept.iter().flat_map(|&(index, it)| [(it.first, (it.second, index)), (it.second, (it.first, index))]);
        let mut partition = Partition::new(problem.node_count());
        kept.iter().for_each(|(_, affinity)| partition.merge_into(affinity.second, affinity.first));
        let mut grouping = Grouping::singletons(problem);
        for node in problem.nodes() {
            let leader = partition.find(node);
            grouping.leader[node] = leader;
            grouping.allowed[leader] &= problem.allowed[node];
        }
        KeptGraph { problem, edges: Lists::grouped(problem.node_count(), ends), grouping }
    }

    fn search(&self) -> Search {
        Search { found: Vec::new(), mark: Table::filled(self.problem.node_count(), 0), round: 0 }
    }

    /// The path cuts that keeping these affinities breaks, and how many nodes the search for them visited.
    pub fn path_cuts(&self) -> (Vec<Cut>, usize) {
        let (problem, Grouping { leader, allowed }) = (self.problem, &self.grouping);
        let (mut cuts, mut search, mut visited) = (Vec::new(), self.search(), 0);
        let all: RegisterSet = problem.order.iter().copied().collect();
        for node in problem.nodes() {
            let rivals = problem.earlier[node].iter().filter(|&&rival| leader[rival] == leader[node]).count();
            let is_torn = allowed[leader[node]].is_empty() && problem.allowed[node] != all;
            let mut wanted = (rivals + usize::from(is_torn)).min(CUTS_PER_SEARCH);
            let before = cuts.len();
            search.run(self, node, |search, entry| {
                let other = search.found[entry].0;
                let is_foreign = (problem.allowed[node] & problem.allowed[other]).is_empty();
                if wanted > 0 && (is_foreign || problem.earlier[node].contains(&other)) {
                    cuts.push(Cut::one_of(search.path(entry).collect()));
                    wanted -= 1;
                }
                wanted > 0
            });
            visited += search.found.len();
            if is_torn && cuts.len() == before {
                cuts.push(Cut::one_of(self.confinement(node, RegisterSet::EMPTY, &mut search)));
            }
        }
        (cuts, visited)
    }

    /// Affinities that, if kept, leave `node` no register outside `bounds`.
    fn confinement(&self, node: Node, bounds: RegisterSet, search: &mut Search) -> Vec<usize> {
        let (mut outside, mut affinities) = (RegisterSet::ALL - bounds, Vec::new());
        search.run(self, node, |search, entry| {
            let remaining = outside & self.problem.allowed[search.found[entry].0];
            if remaining.is_empty() && entry > 0 && (self.problem.allowed[search.found[entry].0] - bounds).is_empty() {
                affinities.clear();
            }
            if std::mem::replace(&mut outside, remaining) != remaining {
                affinities.extend(search.path(entry));
            }
            !outside.is_empty()
        });
        affinities
    }

    /// The crowding cuts that keeping these affinities breaks, given that it breaks no path cut.
    pub fn crowding_cuts(&self, cliques: &[Vec<Node>]) -> Vec<Cut> {
        let allowed = |node: Node| self.grouping.allowed[self.grouping.leader[node]];
        let (mut cuts, mut search) = (Vec::new(), self.search());
        for clique in cliques {
            let inside =
                |bounds: RegisterSet| clique.iter().copied().filter(move |&node| (allowed(node) - bounds).is_empty());
            let pinned: RegisterSet = clique.iter().filter_map(|&node| allowed(node).only()).collect();
            let candidates = clique.iter().flat_map(|&node| [allowed(node), allowed(node) | pinned]);
            if let Some(bounds) =
                candidates.filter(|&bounds| inside(bounds).count() > bounds.len()).min_by_key(|bounds| bounds.len())
            {
                let mut reasons: Vec<_> =
                    inside(bounds).map(|node| self.confinement(node, bounds, &mut search)).collect();
                reasons.sort_by_key(Vec::len);
                cuts.push(Cut::one_of(reasons[..=bounds.len()].concat()));
            }
        }
        cuts
    }
}
