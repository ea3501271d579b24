//! Recolouring of affinity chunks (Hack and Goos, "Copy coalescing by graph recoloring", PLDI 2008).
//!
//! A chunk is a group of nodes that affinities connect and that do not interfere. The heaviest chunk tries each
//! promising register on all its members, pushing their neighbours aside. The members that gained from the best attempt
//! are locked, and the others return to the queue as smaller chunks.
//!
//! The search starts from the preference-guided colouring, so most chunks find themselves in one register already.

use std::collections::BinaryHeap;

use firth_table::Table;
use smallvec::SmallVec;

use super::grouping::Grouping;
use super::preference::Preference;
use super::recolour::Recolourer;
use super::{Colouring, Node, Problem, Solver};
use crate::registers::{Register, RegisterSet};

pub(super) struct Chunks;

impl Solver for Chunks {
    fn solve(&self, problem: &Problem) -> Colouring {
        let grouping = Grouping::new(problem);
        let members = grouping.members();
        let start = Preference::colour(problem, &grouping);
        let start_cost = problem.cost(&start);
        if start_cost == problem.inevitable_cost() {
            return start;
        }
        let recolourer = Recolourer::new(problem, start.clone());
        let (queue, all) = (BinaryHeap::new(), problem.order.iter().copied().collect());
        let mut search = Search { problem, all, recolourer, chunk_of: grouping.leader, queue };
        let is_worth_joining = |&node: &Node| !problem.partners[node].is_empty() && problem.pinned(node).is_none();
        for leader in problem.nodes().filter(|&node| !members[node].is_empty()).filter(is_worth_joining) {
            search.enqueue(members[leader].into());
        }
        while let Some((_, chunk)) = search.queue.pop().filter(|_| !search.recolourer.is_exhausted()) {
            search.settle(&chunk);
        }
        let result = search.recolourer.colouring;
        if problem.cost(&result) <= start_cost { result } else { start }
    }
}

type Chunk = SmallVec<[Node; 4]>;

struct Search<'a> {
    problem: &'a Problem,
    /// The registers of the class.
    all: RegisterSet,
    recolourer: Recolourer<'a>,
    /// A member of the chunk that each unlocked node is in.
    chunk_of: Table<Node, Node>,
    queue: BinaryHeap<(u64, Chunk)>,
}

impl Search<'_> {
    fn enqueue(&mut self, mut chunk: Chunk) {
        chunk.sort_by_cached_key(|&node| std::cmp::Reverse(self.problem.weight_of(node)));
        if let Some(weight) = self.prospects(&chunk).map(|(_, gain)| gain).max() {
            self.queue.push((weight, chunk));
        }
    }

    /// The registers that would gain the chunk anything, each with the most that it could.
    fn prospects(&self, chunk: &[Node]) -> impl Iterator<Item = (Register, u64)> {
        let (problem, Recolourer { colouring, locked, .. }) = (self.problem, &self.recolourer);
        let (mut gain, mut everywhere) = ([0i64; Register::LIMIT], 0);
        for &node in chunk {
            for &(partner, weight) in &problem.partners[node] {
                let common = problem.allowed[node] & problem.allowed[partner];
                if locked[partner] {
                    let is_possible = common.contains(colouring[partner]) && !problem.interfere(node, partner);
                    gain[colouring[partner].index()] += if is_possible { weight as i64 } else { 0 };
                } else if partner < node && self.chunk_of[partner] == self.chunk_of[node] {
                    everywhere += weight;
                    (self.all - common).iter().for_each(|register| gain[register.index()] -= weight as i64);
                }
            }
        }
        let total = move |&register: &Register| (register, (gain[register.index()] + everywhere as i64) as u64);
        problem.order.iter().map(total).filter(|prospect| prospect.1 > 0)
    }

    /// The prospects, best first. Of two equal ones, that register is better which more of the chunk has already.
    fn ranked_prospects(&self, chunk: &[Node]) -> Vec<(Register, u64)> {
        let mut have = [0u64; Register::LIMIT];
        chunk.iter().for_each(|&node| have[self.recolourer.colouring[node].index()] += self.problem.weight_of(node));
        let mut prospects = Vec::with_capacity(self.problem.order.len());
        prospects.extend(self.prospects(chunk));
        prospects.sort_by_key(|&(register, gain)| std::cmp::Reverse((gain, have[register.index()])));
        prospects
    }

    /// Whether the chunk has one register, and every partner that is locked has it too.
    fn is_content(&self, chunk: &[Node]) -> bool {
        let Recolourer { colouring, locked, .. } = &self.recolourer;
        let partners = chunk.iter().flat_map(|&node| &self.problem.partners[node]).map(|partner| partner.0);
        let mut concerned = chunk.iter().copied().chain(partners.filter(|&partner| locked[partner]));
        concerned.all(|node| colouring[node] == colouring[chunk[0]])
    }

    fn settle(&mut self, chunk: &[Node]) {
        if self.is_content(chunk) {
            return chunk.iter().for_each(|&node| self.recolourer.locked[node] = true);
        }
        let mut best = None;
        for (register, prospect) in self.ranked_prospects(chunk) {
            if best.is_some_and(|(_, gain)| gain >= prospect) {
                break;
            }
            let gain = self.attempt(chunk, register);
            if gain == prospect {
                return self.keep(chunk);
            }
            chunk.iter().for_each(|&node| self.recolourer.locked[node] = false);
            self.recolourer.roll_back(0);
            if gain > best.map_or(0, |(_, gain)| gain) {
                best = Some((register, gain));
            }
        }
        if let Some((register, _)) = best {
            self.attempt(chunk, register);
            self.keep(chunk);
        }
    }

    /// Gives `register` to as many members as can take it, and locks those. Returns the weight that this secures.
    fn attempt(&mut self, chunk: &[Node], register: Register) -> u64 {
        let mut gain = 0;
        for &node in chunk {
            if self.recolourer.try_colour(node, register) {
                gain += self.secured(node);
                self.recolourer.locked[node] = true;
            }
        }
        gain
    }

    /// The weight of the node's affinities to locked nodes of its own colour.
    fn secured(&self, node: Node) -> u64 {
        let Recolourer { colouring, locked, .. } = &self.recolourer;
        let joined = self.problem.partners[node]
            .iter()
            .filter(|partner| locked[partner.0] && colouring[partner.0] == colouring[node]);
        joined.map(|partner| partner.1).sum()
    }

    /// Makes the last attempt final, and queues the connected parts of what it left out.
    fn keep(&mut self, chunk: &[Node]) {
        self.recolourer.commit();
        let mut rest: Vec<Node> =
            chunk.iter().copied().filter(|&node| !self.recolourer.locked[node] || self.secured(node) == 0).collect();
        rest.iter().for_each(|&node| self.recolourer.locked[node] = false);
        if rest.len() == chunk.len() {
            return;
        }
        const UNPLACED: Node = Node(u32::MAX);
        rest.iter().for_each(|&node| self.chunk_of[node] = UNPLACED);
        while let Some(seed) = rest.pop() {
            if self.chunk_of[seed] != UNPLACED {
                continue;
            }
            self.chunk_of[seed] = seed;
            let (mut part, mut next) = (Chunk::from_slice(&[seed]), 0);
            while let Some(&node) = part.get(next) {
                next += 1;
                for &(partner, _) in &self.problem.partners[node] {
                    if self.chunk_of[partner] == UNPLACED {
                        self.chunk_of[partner] = seed;
                        part.push(partner);
                    }
                }
            }
            self.enqueue(part);
        }
    }
}
