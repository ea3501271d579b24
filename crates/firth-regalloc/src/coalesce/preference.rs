//! Preference-guided colouring (Braun, Mallon and Hack, "Preference-guided register assignment", CC 2010).
//!
//! One greedy pass in dominance order, which never revisits a choice. A node likes the registers of its coloured
//! partners, and those that its group wishes for; it dislikes those that interfering nodes will wish for later. A group
//! wishes for the fixed registers that its members are copied to or from, and for the ones that they already have.

use firth_table::Table;
use smallvec::SmallVec;

use super::grouping::Grouping;
use super::{Colouring, Node, Problem, Solver};
use crate::registers::{Register, RegisterSet};

pub(super) struct Preference;

impl Solver for Preference {
    fn solve(&self, problem: &Problem) -> Colouring {
        Self::colour(problem, &Grouping::new(problem))
    }
}

impl Preference {
    pub fn colour(problem: &Problem, grouping: &Grouping) -> Colouring {
        let weight = problem.nodes().map(|node| problem.weight_of(node) as i64).collect();
        let wishes = Table::filled(problem.node_count(), Wishes::new());
        let mut chooser = Chooser { problem, grouping, weight, wishes, scores: [0; Register::LIMIT] };
        for node in problem.nodes() {
            for &(partner, weight) in &problem.partners[node] {
                if let Some(register) = problem.pinned(partner) {
                    chooser.wish(node, register, weight as i64);
                }
            }
        }
        problem.colour_greedily(|node, free, colouring| free.only().or_else(|| chooser.choose(node, free, colouring)))
    }
}

/// Registers with the strength of the wish for each, strongest first.
type Wishes = SmallVec<[(Register, i64); 1]>;

struct Chooser<'a> {
    problem: &'a Problem,
    grouping: &'a Grouping,
    weight: Table<Node, i64>,
    /// For the leader of each group.
    wishes: Table<Node, Wishes>,
    scores: [i64; Register::LIMIT],
}

impl Chooser<'_> {
    fn wish(&mut self, node: Node, register: Register, strength: i64) {
        let wishes = &mut self.wishes[self.grouping.leader[node]];
        let index = wishes.iter().position(|wish| wish.0 == register).unwrap_or_else(|| {
            wishes.push((register, 0));
            wishes.len() - 1
        });
        wishes[index].1 += strength;
        if wishes[index].1 > wishes[0].1 {
            wishes.swap(0, index);
        }
    }

    fn choose(&mut self, node: Node, free: RegisterSet, colouring: &Colouring) -> Option<Register> {
        let (problem, leader, own) = (self.problem, self.grouping.leader[node], self.weight[node]);
        free.iter().for_each(|register| self.scores[register.index()] = 0);
        let mut pending = 0;
        for &(partner, weight) in &problem.partners[node] {
            if partner < node || problem.pinned(partner).is_some() {
                self.scores[colouring[partner].index()] += 4 * weight as i64;
            } else if self.grouping.leader[partner] == leader {
                pending += weight as i64;
            }
        }
        // What the group wants matters to this node only through its partners that have no colour yet.
        let common = self.grouping.allowed[leader];
        if pending > 0 {
            (free - common).iter().for_each(|register| self.scores[register.index()] -= 4 * pending + 1);
            for &(register, strength) in self.wishes[leader].iter().filter(|wish| common.contains(wish.0)) {
                self.scores[register.index()] += 3 * strength.min(pending);
            }
        }
        for &rival in &problem.later[node] {
            let group = self.grouping.leader[rival];
            if let Some(&(register, strength)) = self.wishes[group].first() {
                self.scores[register.index()] -= strength.min(self.weight[rival]);
            }
        }
        let best = problem.in_order(free).min_by_key(|register| -self.scores[register.index()])?;
        if own > 0 && common.contains(best) {
            self.wish(node, best, own);
        }
        Some(best)
    }
}
