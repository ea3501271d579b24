//! The program without colours: break the lightest set of affinities that the cuts allow.
//!
//! There are too many cuts to list, so they are added as solutions break them. Cuts that share no affinity form
//! separate programs, and only those that gained a cut are solved again.

use std::collections::BTreeMap;

use firth_table::Partition;

use super::cuts::{self, Cut, KeptGraph};
use super::program::Model;
use super::realise::realise;
use super::{Effort, Part};
use crate::coalesce::{Node, Problem};

pub(super) fn solve(part: &mut Part, effort: &mut Effort) {
    let problem = &part.problem;
    let cliques = cuts::cliques(problem);
    let mut is_broken: Vec<bool> = problem.affinities.iter().map(|affinity| problem.is_inevitable(affinity)).collect();
    let mut new = cuts::clique_cuts(problem);
    while !effort.is_spent() {
        new.sort_unstable();
        new.dedup();
        let first_new = part.cuts.len();
        part.cuts.append(&mut new);
        if !update(&part.problem, &part.cuts, first_new, &mut is_broken, effort) {
            return;
        }
        let problem = &part.problem;
        let broken = problem.affinities.iter().zip(&is_broken).filter(|(_, is_broken)| **is_broken);
        part.lower_bound = broken.map(|(affinity, _)| affinity.weight).sum();
        part.size = (problem.affinities.len(), part.cuts.len());
        if part.is_solved() {
            return;
        }
        let kept = KeptGraph::new(problem, |index| !is_broken[index]);
        let visited;
        (new, visited) = kept.path_cuts();
        effort.steps += (visited + problem.node_count()) as u64;
        if new.is_empty() {
            new = kept.crowding_cuts(&cliques);
        }
        if new.is_empty() {
            if let Some(colouring) = realise(problem, &kept.grouping, &part.best) {
                part.offer(colouring, effort);
            }
            return;
        }
    }
}

/// Makes `is_broken` optimal again, now that the cuts from `first_new` on are added. Tells whether the effort sufficed.
fn update(problem: &Problem, cuts: &[Cut], first_new: usize, is_broken: &mut [bool], effort: &mut Effort) -> bool {
    // The handles here stand for affinities.
    let handle = |affinity: usize| Node(affinity as u32);
    let mut partition = Partition::new(is_broken.len());
    for cut in cuts {
        cut.affinities.iter().for_each(|&affinity| partition.merge_into(handle(affinity), handle(cut.affinities[0])));
    }
    let mut systems = BTreeMap::<Node, Vec<&Cut>>::new();
    for cut in &cuts[first_new..] {
        systems.entry(partition.find(handle(cut.affinities[0]))).or_default();
    }
    for cut in cuts {
        systems.entry(partition.find(handle(cut.affinities[0]))).and_modify(|system| system.push(cut));
    }
    systems.values().all(|system| {
        let (mut model, mut variables) = (Model::new(), BTreeMap::new());
        for cut in system {
            let variable = |&affinity: &usize| {
                (*variables.entry(affinity).or_insert_with(|| model.binary(problem.affinities[affinity].weight)), 1.0)
            };
            let terms: Vec<_> = cut.affinities.iter().map(variable).collect();
            model.at_least(terms, cut.broken as f64);
        }
        let read = |solution: &microlp::Solution, _: &mut Effort| {
            variables
                .iter()
                .for_each(|(&affinity, &variable)| is_broken[affinity] = solution.var_value(variable) > 0.5);
        };
        model.solve(None, effort, read).is_optimal
    })
}
