//! The solvers against brute force, on small seeded problems.

use firth_ir::random::Random;

use super::*;
use crate::registers::{Register, RegisterSet};

const REGISTERS: [Register; 3] = [Register(0), Register(1), Register(2)];

/// Ranges on a line, of which some are limited to part of the registers, with random affinities.
fn random_problem(seed: u64) -> Problem {
    let mut random = Random::new(seed);
    let mut below = |limit| random.below(limit);
    let mut builder = ProblemBuilder::new(0);
    let (mut live, mut nodes) =
        (Vec::new(), vec![builder.pinned_node(REGISTERS[0]), builder.pinned_node(REGISTERS[2])]);
    for _ in 0..5 + below(6) {
        while live.len() == REGISTERS.len() || (!live.is_empty() && below(4) == 0) {
            live.swap_remove(below(live.len()));
        }
        let mut allowed = RegisterSet::of(&REGISTERS);
        if live.len() < 2 && below(3) == 0 {
            allowed.remove(REGISTERS[below(3)]);
        }
        live.push(builder.add_node(allowed, live.clone()));
        nodes.extend(live.last());
    }
    for _ in 0..3 + below(12) {
        builder.add_copy(
            nodes[below(nodes.len())],
            nodes[below(nodes.len())],
            1 + below(20) as u64,
            CopyKind::Permutation,
        );
    }
    builder.finish(&REGISTERS)
}

/// The least cost of any colouring that agrees with `colouring` below `next`.
fn brute_force(problem: &Problem, colouring: &mut Colouring, next: u32) -> u64 {
    let node = Node(next);
    if node.index() == problem.node_count() {
        return problem.cost(colouring);
    }
    let free = problem.allowed[node] - problem.earlier[node].iter().map(|&rival| colouring[rival]).collect();
    let costs = free.iter().map(|register| {
        colouring[node] = register;
        brute_force(problem, colouring, next + 1)
    });
    costs.min().unwrap_or(u64::MAX)
}

fn optimum(problem: &Problem) -> u64 {
    brute_force(problem, &mut problem.plain_colouring(), 0)
}

#[test]
fn the_exact_solver_equals_brute_force() {
    let (ilp, mut improved) = (Ilp { limit: Limit::default() }, 0);
    for seed in 0..600 {
        let problem = random_problem(seed);
        let optimum = optimum(&problem);
        for outcome in [ilp.optimise(&problem), ilp.optimise_without_relaxation(&problem)] {
            assert!(problem.is_valid(&outcome.colouring), "seed {seed}");
            assert_eq!((problem.cost(&outcome.colouring), outcome.lower_bound), (optimum, optimum), "seed {seed}");
            improved += usize::from(outcome.history.len() > 1);
        }
    }
    assert!(improved > 0, "the heuristics alone solve every problem, so this tests too little");
}

#[test]
fn every_cost_lies_between_the_bounds() {
    for seed in 0..600 {
        let problem = random_problem(seed);
        let optimum = optimum(&problem);
        assert!(problem.inevitable_cost() <= optimum, "seed {seed}");
        for (name, coalescer) in Coalescer::NAMED {
            let colouring = coalescer.solve(&problem);
            assert!(problem.is_valid(&colouring), "{name}, seed {seed}");
            assert!((optimum..=problem.maximum_cost()).contains(&problem.cost(&colouring)), "{name}, seed {seed}");
        }
    }
}

#[test]
fn at_its_limit_the_exact_solver_gives_a_true_bound() {
    let mut unproven = 0;
    for seed in 0..300 {
        let problem = random_problem(seed);
        let outcome = Ilp { limit: Limit::Steps(seed % 40) }.optimise(&problem);
        let cost = problem.cost(&outcome.colouring);
        assert!(problem.is_valid(&outcome.colouring), "seed {seed}");
        assert!((outcome.lower_bound..=cost).contains(&optimum(&problem)), "seed {seed}");
        unproven += usize::from(outcome.lower_bound < cost);
    }
    assert!(unproven > 0);
}
