//! Properties of placement, solving and repair, on random graphs and random walks.

use firth_ir::random::Random;
use firth_profile::flow::{Arc, Candidate, ENTRY, EXIT, FlowGraph, Placement, place_counters, repair, solve};

/// A graph in which each block leads to the next, with further arcs anywhere: loops, irreducible
/// ones too, parallel arcs, and arcs that cannot be counted.
fn random_arcs(random: &mut Random) -> (u32, Vec<Candidate>) {
    let inner = 1 + random.below(24);
    let blocks = inner as u32 + 2;
    let mut ends = vec![(ENTRY, 2, true)];
    for source in 2..blocks {
        ends.push((source, if source + 1 == blocks { EXIT } else { source + 1 }, true));
        for _ in 0..random.below(3) {
            let target = if random.below(4) == 0 { EXIT } else { 2 + random.below(inner) as u32 };
            ends.push((source, target, target != EXIT && random.below(6) > 0));
        }
    }
    let candidate = |(source, target, countable)| Candidate {
        source,
        target,
        countable,
        critical: random.below(2) == 0,
        frequency: random.below(50) as f32,
    };
    (blocks, ends.into_iter().map(candidate).collect())
}

fn graph_of(blocks: u32, arcs: &[Candidate]) -> FlowGraph {
    let placed = arcs.iter().zip(place_counters(blocks, arcs)).filter(|(_, place)| *place != Placement::Ignored);
    let arcs = placed.map(|(arc, place)| {
        assert!(arc.countable || place == Placement::OnTree);
        let fake = !arc.countable && arc.target == EXIT;
        Arc { source: arc.source, target: arc.target, on_tree: place == Placement::OnTree, fake, fallthrough: false }
    });
    FlowGraph { blocks, arcs: arcs.collect() }
}

/// How often some walks from the entry to the exit take each arc.
fn walk(graph: &FlowGraph, random: &mut Random) -> Vec<i64> {
    let mut counts = vec![0; graph.arcs.len()];
    for _ in 0..random.below(20) {
        let (mut block, mut steps) = (ENTRY, 0);
        while block != EXIT {
            let arcs = graph.arcs_from(block);
            let taken = arcs.start + if steps < 500 { random.below(arcs.len()) } else { 0 };
            counts[taken] += 1;
            (block, steps) = (graph.arcs[taken].target, steps + 1);
        }
    }
    counts
}

fn counters_of(graph: &FlowGraph, counts: &[i64]) -> Vec<u64> {
    graph.arcs.iter().zip(counts).filter(|(arc, _)| !arc.on_tree).map(|(_, &count)| count as u64).collect()
}

fn assert_conserves_flow(graph: &FlowGraph, counts: &[i64]) {
    for (block, entered) in (0..).zip(graph.block_counts(counts)) {
        let left: i64 = counts[graph.arcs_from(if block == EXIT { ENTRY } else { block })].iter().sum();
        assert_eq!(entered, left, "block {block} of {graph:?}");
        assert!(entered >= 0);
    }
}

#[test]
fn solved_counts_are_the_true_ones_with_the_fewest_counters() {
    for seed in 0..2000 {
        let random = &mut Random::new(seed);
        let (blocks, arcs) = random_arcs(random);
        let graph = graph_of(blocks, &arcs);
        let closed_arcs = graph.arcs.len() + 1;
        assert_eq!(graph.counters(), closed_arcs + 1 - blocks as usize, "seed {seed}");
        let truth = walk(&graph, random);
        assert!(graph.is_consistent(&truth));
        assert_eq!(solve(&graph, &counters_of(&graph, &truth)), Some(truth), "seed {seed}");
    }
}

#[test]
fn repaired_counts_conserve_flow() {
    let mut repairs = 0;
    for seed in 0..2000 {
        let random = &mut Random::new(seed);
        let (blocks, arcs) = random_arcs(random);
        let graph = graph_of(blocks, &arcs);
        let truth = walk(&graph, random);
        let damage = |count: u64| if random.below(4) == 0 { random.below(1 << (seed % 40)) as u64 } else { count };
        let damaged: Vec<u64> = counters_of(&graph, &truth).into_iter().map(damage).collect();
        let solved = solve(&graph, &damaged).unwrap();
        let mut counts = solved.clone();
        repair(&graph, &mut counts);
        assert!(graph.is_consistent(&counts), "seed {seed}");
        assert_conserves_flow(&graph, &counts);
        assert_eq!(counts == solved, graph.is_consistent(&solved), "seed {seed}");
        repairs += usize::from(counts != solved);
    }
    assert!(repairs > 500);
}

#[test]
fn repair_restores_lost_increments() {
    let arc = |source, target, on_tree| Arc { source, target, on_tree, fake: false, fallthrough: false };
    let arcs = vec![arc(0, 2, false), arc(2, 3, false), arc(2, 4, true), arc(3, 4, true), arc(4, 1, true)];
    let graph = FlowGraph { blocks: 5, arcs };
    let mut counts = solve(&graph, &[90, 100]).unwrap();
    assert_eq!(counts, [90, 100, -10, 100, 90]);
    repair(&graph, &mut counts);
    assert_eq!(counts, [100, 100, 0, 100, 100]);
}

#[test]
fn counters_go_to_cold_arcs_that_need_no_split() {
    let arc = |source, target, critical, frequency| Candidate { source, target, countable: true, critical, frequency };
    let arcs = [
        arc(0, 2, false, 9.0),
        arc(2, 3, false, 5.0),
        arc(2, 4, true, 4.0),
        arc(3, 4, false, 4.0),
        arc(4, 1, false, 1.0),
    ];
    let counted = place_counters(5, &arcs).into_iter().map(|place| place == Placement::Counted);
    assert_eq!(counted.collect::<Vec<_>>(), [false, false, false, true, true]);
}
