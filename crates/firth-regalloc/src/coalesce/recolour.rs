//! Changes a node's register in a valid colouring, and keeps the colouring valid.
//!
//! The neighbours that have the wanted register are moved to others, and their neighbours in turn. If that reaches a
//! locked node or goes too deep, everything is undone.

use firth_table::Table;
use smallvec::SmallVec;

use super::{Colouring, Node, Problem};
use crate::registers::{Register, RegisterSet};

/// How far displacement may spread, which also bounds the recursion.
const MAX_DEPTH: u32 = 4;
/// How many occupied registers a displaced node tries.
const MAX_ALTERNATIVES: usize = 3;
/// How many neighbours all attempts together may visit, for each edge of the graph. Past that, every attempt fails.
const BUDGET_PER_EDGE: usize = 60;
const BASE_BUDGET: usize = 20_000;

pub(super) struct Recolourer<'a> {
    problem: &'a Problem,
    pub colouring: Colouring,
    /// The nodes that must keep their registers.
    pub locked: Table<Node, bool>,
    /// The changes since the last commit, each with the node's former register.
    journal: Vec<(Node, Register)>,
    budget: usize,
}

impl<'a> Recolourer<'a> {
    pub fn new(problem: &'a Problem, colouring: Colouring) -> Self {
        let locked = problem.nodes().map(|node| problem.pinned(node).is_some()).collect();
        let budget = BASE_BUDGET + BUDGET_PER_EDGE * (problem.node_count() + problem.earlier.items().len());
        Recolourer { problem, colouring, locked, journal: Vec::new(), budget }
    }

    pub fn is_exhausted(&self) -> bool {
        self.budget == 0
    }

    pub fn commit(&mut self) {
        self.journal.clear();
    }

    /// Undoes all but the first `kept` changes since the last commit.
    pub fn roll_back(&mut self, kept: usize) {
        for (node, register) in self.journal.drain(kept..).rev() {
            self.colouring[node] = register;
        }
    }

    /// Gives `node` this register if it can, and tells whether it has it now.
    pub fn try_colour(&mut self, node: Node, register: Register) -> bool {
        self.colouring[node] == register
            || (!self.locked[node] && self.problem.allowed[node].contains(register) && self.force(node, register, 0))
    }

    /// Charges a visit to the node's neighbours to the budget, and tells whether that had room for it.
    pub fn spend(&mut self, node: Node) -> bool {
        self.budget = self.budget.saturating_sub(self.problem.degree(node) + 1);
        self.budget > 0
    }

    fn force(&mut self, node: Node, register: Register, depth: u32) -> bool {
        if !self.spend(node) {
            return false;
        }
        let mut rivals = SmallVec::<[Node; 8]>::new();
        let is_stuck = self.problem.neighbours(node).filter(|&rival| self.colouring[rival] == register).any(|rival| {
            rivals.push(rival);
            self.locked[rival]
        });
        if is_stuck {
            return false;
        }
        let start = self.journal.len();
        self.set(node, register);
        self.locked[node] = true;
        let is_done =
            rivals.into_iter().all(|rival| self.colouring[rival] != register || self.displace(rival, depth + 1));
        self.locked[node] = false;
        if !is_done {
            self.roll_back(start);
        }
        is_done
    }

    /// Moves `node` off its register, which a locked neighbour has taken.
    fn displace(&mut self, node: Node, depth: u32) -> bool {
        if !self.spend(node) {
            return false;
        }
        let problem = self.problem;
        let (mut open, mut taken, mut taken_twice) = (problem.allowed[node], RegisterSet::EMPTY, RegisterSet::EMPTY);
        problem.neighbours(node).for_each(|rival| {
            let register = RegisterSet::single(self.colouring[rival]);
            taken_twice |= taken & register;
            taken |= register;
            if self.locked[rival] {
                open -= register;
            }
        });
        let liked = problem.partners[node].iter().map(|partner| self.colouring[partner.0]);
        let free = open - taken;
        if let Some(register) = liked.filter(|&register| free.contains(register)).chain(problem.in_order(free)).next() {
            self.set(node, register);
            return true;
        }
        let alternatives = problem.in_order(open - taken_twice).chain(problem.in_order(open & taken_twice));
        depth < MAX_DEPTH && alternatives.take(MAX_ALTERNATIVES).any(|register| self.force(node, register, depth))
    }

    fn set(&mut self, node: Node, register: Register) {
        self.journal.push((node, std::mem::replace(&mut self.colouring[node], register)));
    }
}
