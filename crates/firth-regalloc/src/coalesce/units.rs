//! Grund's heuristic ("Kopienminimierung in einem SSA-basierten Registerzuteiler", Karlsruhe, 2005).
//!
//! A *unit* is a phi with its arguments, or the two ends of another copy. Starting from the plain colouring, the units
//! are taken heaviest first. For each register, the unit offers its root and the heaviest set of arguments that may have
//! that register and do not interfere. The best offer is tried by recolouring. A member that fails is struck from that
//! offer, which then competes again; the members of an offer that succeeds are locked.

use firth_table::Lists;

use super::recolour::Recolourer;
use super::{Colouring, Node, Problem, Solver};
use crate::registers::Register;

/// The heaviest independent set is found exactly among this many arguments, which bounds the recursion, and else greedily.
const EXACT_ARGUMENTS: usize = 8;
/// How many failed offers a unit may have.
const ATTEMPTS: usize = 32;

type Argument = (Node, u64);

struct Offer {
    register: Register,
    /// The arguments that have not failed, heaviest first.
    candidates: Vec<Argument>,
    chosen: Vec<Argument>,
}

pub(super) struct Units;

impl Solver for Units {
    fn solve(&self, problem: &Problem) -> Colouring {
        let copies = problem.affinities.iter().filter(|affinity| !problem.is_inevitable(affinity)).map(|affinity| {
            let (target, source) = (affinity.target, affinity.other_end(affinity.target));
            let (root, argument) = if problem.pinned(target).is_some() { (source, target) } else { (target, source) };
            (root, (argument, affinity.weight))
        });
        let arguments = Lists::grouped(problem.node_count(), copies);
        let mut roots: Vec<Node> = problem.nodes().filter(|&root| !arguments[root].is_empty()).collect();
        roots.sort_by_cached_key(|&root| std::cmp::Reverse(weight(&arguments[root])));
        let mut recolourer = Recolourer::new(problem, problem.plain_colouring());
        for root in roots {
            settle(problem, &mut recolourer, root, &arguments[root]);
        }
        recolourer.colouring
    }
}

fn weight(arguments: &[Argument]) -> u64 {
    arguments.iter().map(|argument| argument.1).sum()
}

fn settle(problem: &Problem, recolourer: &mut Recolourer<'_>, root: Node, arguments: &[Argument]) {
    let may_have = |node: Node, register| {
        problem.allowed[node].contains(register) && (!recolourer.locked[node] || recolourer.colouring[node] == register)
    };
    let offer = |&register: &Register| {
        let candidates: Vec<_> = arguments.iter().copied().filter(|argument| may_have(argument.0, register)).collect();
        Offer { register, chosen: heaviest_independent_set(problem, &candidates), candidates }
    };
    let mut offers: Vec<Offer> =
        problem.order.iter().filter(|&&register| may_have(root, register)).map(offer).collect();
    for _ in 0..ATTEMPTS {
        let is_current = |offer: &Offer| offer.register == recolourer.colouring[root];
        let best = offers.iter_mut().rev().max_by_key(|offer| (weight(&offer.chosen), is_current(offer)));
        let Some(offer) = best.filter(|offer| !offer.chosen.is_empty()) else { return };
        let mut newly_locked = Vec::new();
        let failed = std::iter::once(root).chain(offer.chosen.iter().map(|argument| argument.0)).find(|&node| {
            let has_register = recolourer.try_colour(node, offer.register);
            if has_register && !std::mem::replace(&mut recolourer.locked[node], true) {
                newly_locked.push(node);
            }
            !has_register
        });
        let Some(failed) = failed else { return recolourer.commit() };
        newly_locked.into_iter().for_each(|node| recolourer.locked[node] = false);
        recolourer.roll_back(0);
        offer.candidates.retain(|argument| argument.0 != failed && failed != root);
        offer.chosen = heaviest_independent_set(problem, &offer.candidates);
    }
}

fn heaviest_independent_set(problem: &Problem, candidates: &[Argument]) -> Vec<Argument> {
    if candidates.len() > EXACT_ARGUMENTS {
        let mut excluded = rustc_hash::FxHashSet::default();
        let mut admit = |&(node, _): &Argument| {
            let is_free = !excluded.contains(&node);
            excluded.extend(problem.neighbours(node).filter(|_| is_free));
            is_free
        };
        return candidates.iter().copied().filter(|argument| admit(argument)).collect();
    }
    let Some((&first, rest)) = candidates.split_first() else { return Vec::new() };
    let compatible: Vec<_> = rest.iter().copied().filter(|other| !problem.interfere(first.0, other.0)).collect();
    let mut with = heaviest_independent_set(problem, &compatible);
    with.insert(0, first);
    let without = if compatible.len() < rest.len() { heaviest_independent_set(problem, rest) } else { Vec::new() };
    if weight(&without) > weight(&with) { without } else { with }
}
