//! Preference-guided colouring (Braun, Mallon and Hack, "Preference-guided register assignment", CC 2010).
//!
//! One greedy pass in dominance order, which never revisits a choice. A node likes the registers of its coloured
//! partners, and those that its group wishes for; it dislikes those that interfering nodes will wish for later. A group
//! wishes for the fixed registers that its members are copied to or from, and for the ones that they already have.

use std::hint::select_unpredictable;
use std::iter::successors;

use firth_table::Table;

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
        let member = |node| Member { leader: grouping.leader[node], weight: problem.weight_of(node) as i64 };
        let members = problem.nodes().map(member).collect();
        let (strongest, weaker) = (Table::filled(problem.node_count(), Wish::NONE), Vec::new());
        let mut chooser = Chooser { problem, grouping, members, strongest, weaker, scores: [0; Register::LIMIT] };
        for node in problem.nodes() {
            for &(partner, weight) in &problem.partners[node] {
                if let Some(register) = problem.pinned(partner) {
                    chooser.wish(grouping.leader[node], register, weight as i64);
                }
            }
        }
        problem.colour_greedily(|node, free, colouring| free.only().or_else(|| chooser.choose(node, free, colouring)))
    }
}

/// One of the registers that a group wishes for.
#[derive(Clone, Copy)]
struct Wish {
    register: Register,
    strength: i64,
    /// Where [`Chooser::weaker`] has the group's next one, if it reaches that far.
    next: u32,
}

impl Wish {
    const NONE: Wish = Wish { register: Register(0), strength: 0, next: u32::MAX };
}

#[derive(Clone, Copy)]
struct Member {
    leader: Node,
    /// The summed weight of its affinities.
    weight: i64,
}

struct Chooser<'a> {
    problem: &'a Problem,
    grouping: &'a Grouping,
    members: Table<Node, Member>,
    /// For the leader of each group.
    strongest: Table<Node, Wish>,
    weaker: Vec<Wish>,
    /// Between two choices, those of the problem's registers are zero.
    scores: [i64; Register::LIMIT],
}

impl Chooser<'_> {
    fn wish(&mut self, leader: Node, register: Register, strength: i64) {
        let first = &mut self.strongest[leader];
        if first.strength == 0 || first.register == register {
            (first.register, first.strength) = (register, first.strength + strength);
            return;
        }
        let mut link = first.next;
        while let Some(other) = self.weaker.get(link as usize).filter(|other| other.register != register) {
            link = other.next;
        }
        if link == Wish::NONE.next {
            link = self.weaker.len() as u32;
            self.weaker.push(Wish { register, strength: 0, next: std::mem::replace(&mut first.next, link) });
        }
        let other = &mut self.weaker[link as usize];
        other.strength += strength;
        if other.strength > first.strength {
            (*first, *other) = (Wish { next: first.next, ..*other }, Wish { next: other.next, ..*first });
        }
    }

    fn choose(&mut self, node: Node, free: RegisterSet, colouring: &Colouring) -> Option<Register> {
        let (problem, Member { leader, weight: own }) = (self.problem, self.members[node]);
        let mut pending = 0;
        for &(partner, weight) in &problem.partners[node] {
            if partner < node || problem.pinned(partner).is_some() {
                self.scores[colouring[partner].index()] += 4 * weight as i64;
            } else if self.members[partner].leader == leader {
                pending += weight as i64;
            }
        }
        // What the group wants matters to this node only through its partners that have no colour yet.
        let common = self.grouping.allowed[leader];
        if pending > 0 {
            (free - common).iter().for_each(|register| self.scores[register.index()] -= 4 * pending + 1);
            let wishes = successors(Some(&self.strongest[leader]), |wish| self.weaker.get(wish.next as usize));
            for wish in wishes.filter(|wish| common.contains(wish.register)) {
                self.scores[wish.register.index()] += 3 * wish.strength.min(pending);
            }
        }
        for &rival in &problem.later[node] {
            let Member { leader, weight } = self.members[rival];
            let Wish { register, strength, .. } = self.strongest[leader];
            self.scores[register.index()] -= strength.min(weight);
        }
        let best = self.take_best(free)?;
        if own > 0 && common.contains(best) {
            self.wish(leader, best, own);
        }
        Some(best)
    }

    /// The cheapest of the `free` registers that have the highest score. It clears the scores.
    fn take_best(&mut self, free: RegisterSet) -> Option<Register> {
        let mut best = (i64::MIN, Register(0));
        for &register in &self.problem.order {
            let score = std::mem::take(&mut self.scores[register.index()]);
            let score = select_unpredictable(free.contains(register), score, i64::MIN);
            best = select_unpredictable(score > best.0, (score, register), best);
        }
        (best.0 > i64::MIN).then_some(best.1)
    }
}
