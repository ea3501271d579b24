//! Repairs impossible counts with the cheapest change that conserves flow (Levin, Newman and
//! Haber, *Complementing missing and inaccurate profiling using a minimum cost circulation
//! algorithm*, HiPEAC 2008).
//!
//! Raising each negative arc to zero leaves some blocks with a surplus and others short. The
//! surplus then moves along successive shortest paths: forwards over an arc raises its count,
//! backwards lowers it. All counts at zero is a solution, so a path always exists.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{FlowGraph, closed};

/// Racing threads lose increments and never invent them, so lowering a count is the dearer change.
const LOWERING_FACTOR: i64 = 50;
/// The cost of saying that code ran when nothing shows that it did.
const INVENTING_COST: i64 = 100_000;
/// The links that one repair may visit. Past it, the function's counts are given up as zero.
const BUDGET: usize = 100_000_000;
const UNLIMITED: i128 = i128::MAX / 2;

/// Changes `counts`, one for each arc, so that they conserve flow and are consistent.
pub fn repair(graph: &FlowGraph, counts: &mut [i64]) {
    let blocks = graph.blocks as usize;
    let (supply, demand) = (blocks, blocks + 1);
    let mut network = Network { links: Vec::new(), leaving: vec![Vec::new(); blocks + 2] };
    let mut surplus = vec![0i128; blocks];
    let mut changes = Vec::with_capacity(counts.len());
    for (arc, count) in graph.arcs.iter().zip(counts.iter_mut()) {
        let (source, target) = (closed(arc.source), closed(arc.target));
        // A unit matters less to a large count.
        let cost = if *count == 0 { INVENTING_COST } else { 1000 / i64::from(count.unsigned_abs().ilog2() + 1) };
        let least = arc.lower_bound(*count);
        *count = least.max(*count);
        surplus[source] -= i128::from(*count);
        surplus[target] += i128::from(*count);
        let raise = network.link(source, target, UNLIMITED, cost);
        let lower = network.link(target, source, i128::from(*count - least), cost * LOWERING_FACTOR);
        changes.push((raise, lower));
    }
    for (block, &surplus) in surplus.iter().enumerate() {
        if surplus > 0 {
            network.link(supply, block, surplus, 0);
        } else if surplus < 0 {
            network.link(block, demand, -surplus, 0);
        }
    }

    let balanced = network.saturate(supply, demand);
    let repaired = counts.iter().zip(changes).map(|(&count, (raise, lower))| {
        i64::try_from(i128::from(count) + network.flow(raise) - network.flow(lower)).ok()
    });
    match repaired.collect::<Option<Vec<i64>>>() {
        Some(repaired) if balanced => counts.copy_from_slice(&repaired),
        _ => counts.fill(0),
    }
}

/// A residual network. Links come in pairs: `index ^ 1` undoes `index`.
struct Network {
    links: Vec<Link>,
    leaving: Vec<Vec<usize>>,
}

struct Link {
    target: usize,
    capacity: i128,
    cost: i64,
}

impl Network {
    fn link(&mut self, source: usize, target: usize, capacity: i128, cost: i64) -> usize {
        let index = self.links.len();
        self.links.push(Link { target, capacity, cost });
        self.links.push(Link { target: source, capacity: 0, cost: -cost });
        self.leaving[source].push(index);
        self.leaving[target].push(index ^ 1);
        index
    }

    fn flow(&self, link: usize) -> i128 {
        self.links[link ^ 1].capacity
    }

    /// Sends all that `supply` offers to `demand` at least cost, and tells whether it all arrived.
    fn saturate(&mut self, supply: usize, demand: usize) -> bool {
        let mut potentials = vec![0; self.leaving.len()];
        for _ in 0..BUDGET / self.links.len().max(1) {
            let Some(path) = self.cheapest_path(supply, demand, &mut potentials) else { break };
            let amount = path.iter().map(|&link| self.links[link].capacity).min().unwrap_or(0);
            for link in path {
                self.links[link].capacity -= amount;
                self.links[link ^ 1].capacity += amount;
            }
        }
        self.leaving[supply].iter().all(|&link| self.links[link].capacity == 0)
    }

    /// Dijkstra's algorithm, on costs that `potentials` keep from being negative.
    fn cheapest_path(&self, from: usize, to: usize, potentials: &mut [i64]) -> Option<Vec<usize>> {
        let mut distances = vec![i64::MAX; self.leaving.len()];
        let mut reached_by = vec![None; self.leaving.len()];
        let mut queue = BinaryHeap::from([Reverse((0, from))]);
        distances[from] = 0;
        while let Some(Reverse((distance, node))) = queue.pop() {
            if node == to {
                break;
            }
            if distance > distances[node] {
                continue;
            }
            for &index in &self.leaving[node] {
                let link = &self.links[index];
                let further = distance + link.cost + potentials[node] - potentials[link.target];
                if link.capacity > 0 && further < distances[link.target] {
                    distances[link.target] = further;
                    reached_by[link.target] = Some(index);
                    queue.push(Reverse((further, link.target)));
                }
            }
        }
        let last = reached_by[to]?;
        for (potential, &distance) in potentials.iter_mut().zip(&distances) {
            *potential += distance.min(distances[to]);
        }
        Some(std::iter::successors(Some(last), |&link| reached_by[self.links[link ^ 1].target]).collect())
    }
}
