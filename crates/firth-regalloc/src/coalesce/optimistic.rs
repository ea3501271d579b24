//! Optimistic coalescing (Park and Moon, "Optimistic register coalescing", TOPLAS 2004).
//!
//! Coalesce aggressively, simplify the merged graph, and select. A group that finds no register is split: the heaviest
//! part that can share one gets it, and the other members are coloured singly at the end.
//!
//! Park and Moon spill a node that even then has no register. Here spilling is over, so the selected registers are
//! instead imposed on the plain colouring, in the same order and as far as recolouring can.

use std::cmp::Reverse;

use firth_table::Table;

use super::grouping::Grouping;
use super::quotient::Quotient;
use super::recolour::Recolourer;
use super::{Colouring, Node, Problem, Solver};
use crate::registers::{Register, RegisterSet};

pub(super) struct Optimistic;

impl Solver for Optimistic {
    fn solve(&self, problem: &Problem) -> Colouring {
        let grouping = Grouping::new(problem);
        let members = grouping.members();
        let weight = |leader: Node| members[leader].iter().map(|&member| problem.weight_of(member)).sum::<u64>();
        // A group that wishes for a fixed register must choose before the indifferent ones take it.
        let has_wish = |node: &Node| problem.partners[*node].iter().any(|partner| problem.pinned(partner.0).is_some());
        let is_indifferent: Table<Node, bool> =
            problem.nodes().map(|leader| !members[leader].iter().any(has_wish)).collect();
        let Quotient { simplified, mut core, .. } = Quotient::new(problem, &grouping, |leader| is_indifferent[leader]);
        core.sort_by_cached_key(|&leader| Reverse(weight(leader)));

        let colours = problem.nodes().map(|node| problem.pinned(node)).collect();
        let mut selection = Selection { problem, colours, order: Vec::new() };
        core.iter().for_each(|&leader| selection.select(&members[leader]));
        simplified.iter().rev().for_each(|&leader| selection.select(&members[leader]));
        problem.nodes().for_each(|node| selection.select(&[node]));
        selection.finish()
    }
}

struct Selection<'a> {
    problem: &'a Problem,
    colours: Table<Node, Option<Register>>,
    /// The nodes in the order in which they got their colours.
    order: Vec<Node>,
}

impl Selection<'_> {
    /// Gives one register to as much of `group` as can have it.
    fn select(&mut self, group: &[Node]) {
        let problem = self.problem;
        let open = group.iter().copied().filter(|&node| self.colours[node].is_none());
        let taken = |node| problem.neighbours(node).filter_map(|rival| self.colours[rival]).collect();
        let free: Vec<(Node, RegisterSet)> = open.map(|node| (node, problem.allowed[node] - taken(node))).collect();
        let mut merit = [0u64; Register::LIMIT];
        for &(node, free) in &free {
            free.iter().for_each(|register| merit[register.index()] += 1 + problem.weight_of(node));
            for &(partner, weight) in &problem.partners[node] {
                if let Some(register) = self.colours[partner].filter(|&register| free.contains(register)) {
                    merit[register.index()] += weight;
                }
            }
        }
        let Some(best) = problem.order.iter().copied().min_by_key(|register| Reverse(merit[register.index()])) else {
            return;
        };
        for (node, _) in free.into_iter().filter(|(_, free)| free.contains(best)) {
            self.colours[node] = Some(best);
            self.order.push(node);
        }
    }

    fn finish(self) -> Colouring {
        if let Some(colouring) = self.colours.values().iter().copied().collect() {
            return colouring;
        }
        let mut recolourer = Recolourer::new(self.problem, self.problem.plain_colouring());
        for node in self.order {
            recolourer.locked[node] = self.colours[node].is_some_and(|register| recolourer.try_colour(node, register));
            recolourer.commit();
        }
        recolourer.colouring
    }
}
