//! The whole 0-1 program, and the way that any program is handed to the solver library.
//!
//! ```text
//! minimise    sum of weight(a, b) * broken(a, b)
//! subject to  sum over r of has(n, r) = 1                   for each node n
//!             sum over n in C of has(n, r) <= 1             for each clique C and register r
//!             broken(a, b) >= has(a, r) - has(b, r)         for each affinity and register r
//!             the cuts that the relaxation found
//! ```

use std::time::Duration;

use firth_table::Table;
use microlp::{ComparisonOp, OptimizationDirection, ResumeOptions, Solution, SolveOptions, Variable};
use rustc_hash::FxHashSet;

use super::{Effort, Limit, Part, cuts};
use crate::coalesce::{Node, Problem};
use crate::registers::Register;

/// The solver reports back after this many branch-and-bound nodes or this long, so that the limit can be looked at.
const NODES_PER_SLICE: u64 = 20;
const TIME_PER_SLICE: Duration = Duration::from_millis(250);
/// No larger program is built: its first linear relaxation alone would outlast any limit.
const MOST_VARIABLES: usize = 100_000;

pub(super) struct Model {
    program: microlp::Problem,
    variables: usize,
    constraints: usize,
}

#[derive(Default)]
pub(super) struct Verdict {
    pub is_optimal: bool,
    pub lower_bound: u64,
}

impl Model {
    pub fn new() -> Self {
        Model { program: microlp::Problem::new(OptimizationDirection::Minimize), variables: 0, constraints: 0 }
    }

    pub fn binary(&mut self, cost: u64) -> Variable {
        self.variables += 1;
        self.program.add_binary_var(cost as f64)
    }

    pub fn at_least(&mut self, terms: Vec<(Variable, f64)>, bound: f64) {
        self.constrain(terms, ComparisonOp::Ge, bound);
    }

    fn constrain(&mut self, terms: Vec<(Variable, f64)>, comparison: ComparisonOp, bound: f64) {
        self.constraints += 1;
        self.program.add_constraint(terms, comparison, bound);
    }

    /// Solves as far as `effort` allows, and shows `read` the best solution from time to time.
    pub fn solve(
        &self,
        warm_start: Option<Vec<(Variable, f64)>>,
        effort: &mut Effort,
        mut read: impl FnMut(&Solution, &mut Effort),
    ) -> Verdict {
        let rows = self.constraints as u64;
        let mut slice = ResumeOptions::default();
        match effort.limit {
            // The first linear relaxation cannot be stopped by a count, so its likely work must fit beforehand.
            Limit::Steps(steps) if effort.steps + rows * rows.min(self.variables as u64) > steps => {
                return Verdict::default();
            }
            Limit::Steps(_) => slice.node_limit = Some(NODES_PER_SLICE),
            Limit::Time(_) => slice.time_limit = Some(TIME_PER_SLICE),
        }
        let mut options = SolveOptions::default();
        (options.node_limit, options.time_limit, options.warm_start) = (slice.node_limit, slice.time_limit, warm_start);
        options.tolerances.prune_epsilon = 0.0;
        let (mut verdict, mut counted) = (Verdict::default(), 0);
        // A numerical failure of the library leaves what was known before it.
        let mut attempt = self.program.solve_with(options);
        while let Ok(outcome) = attempt {
            let stats = outcome.stats();
            let iterations = stats.lp_iterations.saturating_sub(std::mem::replace(&mut counted, stats.lp_iterations));
            effort.iterations += iterations;
            effort.steps += (iterations + 1) * rows;
            outcome.solution().into_iter().for_each(|solution| read(solution, effort));
            // Costs are whole numbers, so the bound rounds up, once the library's tolerance is allowed for.
            verdict.lower_bound = stats.best_bound.map_or(0, |bound| (bound * (1.0 - 1e-7) - 1e-4).ceil() as u64);
            verdict.is_optimal = outcome.is_optimal();
            if verdict.is_optimal || effort.is_spent() {
                break;
            }
            attempt = outcome.resume_with(slice.clone());
        }
        verdict
    }
}

/// For each node: the variable of each register that it may have.
type Choices = Table<Node, Vec<(Register, Variable)>>;

fn choice(choices: &Choices, node: Node, register: Register) -> Option<Variable> {
    choices[node].iter().find(|choice| choice.0 == register).map(|choice| choice.1)
}

pub(super) fn solve(part: &mut Part, effort: &mut Effort) {
    let problem = &part.problem;
    if effort.is_spent() || problem.node_count() * problem.order.len() > MOST_VARIABLES {
        return;
    }
    let mut model = Model::new();
    let choices = colouring_constraints(problem, &mut model);
    let broken: Vec<Variable> = problem.affinities.iter().map(|affinity| model.binary(affinity.weight)).collect();
    let mut warm_start = Vec::new();
    for (affinity, &broken) in problem.affinities.iter().zip(&broken) {
        let (a, b) = (affinity.first, affinity.second);
        warm_start.push((broken, f64::from(u8::from(part.best[a] != part.best[b]))));
        if problem.is_inevitable(affinity) {
            model.at_least(vec![(broken, 1.0)], 1.0);
            continue;
        }
        let (narrow, wide) = if choices[a].len() < choices[b].len() { (a, b) } else { (b, a) };
        for &(register, has) in &choices[narrow] {
            let other = choice(&choices, wide, register).map(|other| (other, 1.0));
            model.at_least([(broken, 1.0), (has, -1.0)].into_iter().chain(other).collect(), 0.0);
        }
    }
    for cut in &part.cuts {
        model.at_least(cut.affinities.iter().map(|&affinity| (broken[affinity], 1.0)).collect(), cut.broken as f64);
    }
    for node in problem.nodes() {
        warm_start.extend(
            choices[node].iter().map(|&(register, has)| (has, f64::from(u8::from(part.best[node] == register)))),
        );
    }
    part.size = (model.variables, model.constraints);
    let verdict = model.solve(Some(warm_start), effort, |solution, effort| {
        let chosen = |choices: &Vec<(Register, Variable)>| {
            Some(choices.iter().find(|choice| solution.var_value(choice.1) > 0.5)?.0)
        };
        if let Some(colouring) = choices.values().iter().map(chosen).collect() {
            part.offer(colouring, effort);
        }
    });
    part.lower_bound = if verdict.is_optimal { part.cost } else { part.lower_bound.max(verdict.lower_bound) };
}

fn colouring_constraints(problem: &Problem, model: &mut Model) -> Choices {
    let mut choices = Choices::default();
    for node in problem.nodes() {
        choices.push(problem.in_order(problem.allowed[node]).map(|register| (register, model.binary(0))).collect());
        model.constrain(choices[node].iter().map(|choice| (choice.1, 1.0)).collect(), ComparisonOp::Eq, 1.0);
    }
    let mut cliques = cuts::cliques(problem);
    let pairs =
        |clique: &Vec<Node>| clique.iter().flat_map(|&a| clique.iter().map(move |&b| (a, b))).collect::<Vec<_>>();
    let covered: FxHashSet<(Node, Node)> = cliques.iter().flat_map(pairs).collect();
    for node in problem.nodes() {
        cliques.extend(
            problem.earlier[node]
                .iter()
                .filter(|&&rival| !covered.contains(&(node, rival)))
                .map(|&rival| vec![node, rival]),
        );
    }
    for clique in cliques {
        for &register in &problem.order {
            let terms: Vec<_> =
                clique.iter().filter_map(|&node| Some((choice(&choices, node, register)?, 1.0))).collect();
            if terms.len() > 1 {
                model.constrain(terms, ComparisonOp::Le, 1.0);
            }
        }
    }
    choices
}
