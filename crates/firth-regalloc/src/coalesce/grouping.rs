//! Aggressive coalescing: groups the nodes that one register could serve, if there were registers enough.
//!
//! Affinities are taken heaviest first, and join their ends' groups unless two members interfere or no register is
//! allowed to all. A pinned node joins no group: it would tie together everything that is ever passed in its register.

use firth_table::{Lists, Table};
use rustc_hash::FxHashSet;

use super::{Node, Problem};
use crate::registers::RegisterSet;

/// How many neighbours the interference tests may visit, for each edge of the graph.
const BUDGET_PER_EDGE: usize = 40;

pub(super) struct Grouping {
    /// The node that stands for each node's group.
    pub leader: Table<Node, Node>,
    /// For a leader: the registers that are allowed to all members.
    pub allowed: Table<Node, RegisterSet>,
}

impl Grouping {
    pub fn new(problem: &Problem) -> Self {
        let Grouping { mut leader, mut allowed } = Self::singletons(problem);
        // The members of a group form a ring.
        let mut next = leader.clone();
        let mut size: Table<Node, usize> = problem.nodes().map(|node| problem.degree(node) + 1).collect();
        let mut budget = BUDGET_PER_EDGE * size.values().iter().sum::<usize>();
        let mut refused = FxHashSet::default();
        for affinity in &problem.affinities {
            let (a, b) = (leader[affinity.first], leader[affinity.second]);
            let (small, large) = if size[a] < size[b] { (a, b) } else { (b, a) };
            let is_pinned = problem.pinned(affinity.first).is_some() || problem.pinned(affinity.second).is_some();
            if a == b
                || is_pinned
                || (allowed[a] & allowed[b]).is_empty()
                || budget < size[small]
                || refused.contains(&(small, large))
            {
                continue;
            }
            budget -= size[small];
            let ring = || std::iter::successors(Some(small), |&node| Some(next[node]).filter(|&node| node != small));
            let meets = |rivals: &[Node]| rivals.iter().any(|&rival| leader[rival] == large);
            if ring().any(|member| meets(&problem.earlier[member]) || meets(&problem.later[member])) {
                refused.insert((small, large));
                continue;
            }
            ring().for_each(|member| leader[member] = large);
            (next[small], next[large]) = (next[large], next[small]);
            allowed[large] = allowed[large] & allowed[small];
            size[large] += size[small];
        }
        Grouping { leader, allowed }
    }

    /// Every node in a group of its own.
    pub fn singletons(problem: &Problem) -> Self {
        Grouping { leader: problem.nodes().collect(), allowed: problem.allowed.clone() }
    }

    /// For each leader: the members of its group, in order.
    pub fn members(&self) -> Lists<Node, Node> {
        Lists::grouped(self.leader.len(), self.leader.keys().map(|node| (self.leader[node], node)))
    }
}
