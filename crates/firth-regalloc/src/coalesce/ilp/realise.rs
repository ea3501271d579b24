//! Looks for a colouring that gives each group of nodes one register: simplification, then Brélaz's backtracking.

use firth_table::Table;

use crate::coalesce::grouping::Grouping;
use crate::coalesce::quotient::Quotient;
use crate::coalesce::{Colouring, Node, Problem};
use crate::registers::{Register, RegisterSet};

/// How many groups the search may look at while it chooses the next, in all.
const BUDGET: usize = 2_000_000;

/// A colouring that respects `grouping`, if the search finds one. It tries the registers of `hint` first.
pub(super) fn realise(problem: &Problem, grouping: &Grouping, hint: &Colouring) -> Option<Colouring> {
    let Quotient { rivals, simplified, core } = Quotient::new(problem, grouping, |_| true);
    let mut colours = Table::<Node, Option<Register>>::filled(problem.node_count(), None);
    let free = |colours: &Table<Node, Option<Register>>, group: Node| {
        grouping.allowed[group] - rivals[group].iter().filter_map(|&rival| colours[rival]).collect()
    };
    // Each coloured group, with the registers that it has yet to try.
    let mut trail: Vec<(Node, RegisterSet)> = Vec::new();
    let mut budget = BUDGET;
    loop {
        budget = budget.checked_sub(core.len())?;
        let open = core.iter().filter(|&&group| colours[group].is_none()).map(|&group| (group, free(&colours, group)));
        let Some(hardest) = open.min_by_key(|&(group, free)| (free.len(), std::cmp::Reverse(rivals[group].len())))
        else {
            break;
        };
        trail.push(hardest);
        while let Some((group, _)) = trail.pop_if(|(_, untried)| untried.is_empty()) {
            colours[group] = None;
        }
        let (group, untried) = trail.last_mut()?;
        let register =
            Some(hint[*group]).filter(|&register| untried.contains(register)).or(problem.in_order(*untried).next())?;
        untried.remove(register);
        colours[*group] = Some(register);
    }
    for &group in simplified.iter().rev() {
        colours[group] = problem.in_order(free(&colours, group)).next();
    }
    problem.nodes().map(|node| colours[grouping.leader[node]]).collect()
}
