//! Replaces the `count`s of optimized code with fewer, from which the runtime derives the counters of the notes.
//!
//! Counters are placed on each function as it was written. Inlining and folding then bring many of them into one
//! block, or onto one path. Two steps undo that:
//!
//! 1. In a *stretch* of a block, which no doubtful call cuts, all counts of one amount become one. The arms of a branch
//!    that has become selects count `c` and `1 - c`, so they need only `c` and 1.
//! 2. The stretches that count 1 are the arcs of a flow graph, in which all other code is contracted. Those on a
//!    spanning tree of greatest frequency follow from the others, and lose their count.
//!
//! Both steps subtract. Counters that are [read live](super::reading) only add: `1 - c` keeps its count, and a stretch
//! loses its own only if all that comes from the stretches before it is sure to get there.
//!
//! No count is added, so no path gets slower, however wrong the estimated frequencies are. What stays counts in a new,
//! *derived* counter, and a list of [`Share`]s says to which others the runtime passes its value before it saves them.
//! That list is linear in the size of the code: it moves the surplus of each leaf of the tree to its parent (compare
//! Ball, *Efficiently counting program events with support for on-line queries*, TOPLAS 1994).

use firth_ir::analysis::{ControlFlow, Frequencies};
use firth_ir::{Block, Builder, Function, Handle, Module, Node, Op, Type};
use rustc_hash::FxHashMap;

use super::CounterArray;
use super::pieces::heads_cycle;
use super::reading::Reading;
use super::registration::{self, Share};
use super::returning::Returning;
use crate::flow::{Arc, Candidate, Components, ENTRY, EXIT, FlowGraph, Placement, leaves_first, place_counters};

/// Whether [`merge_counts`] has anything to work on.
pub fn has_counts_to_merge(module: &Module) -> bool {
    registration::unmerged_counters(module).is_some()
}

/// Merges the counts of a module that was [instrumented](super::instrument) and then optimized. Its functions must be
/// committed, and stay so.
pub fn merge_counts(module: &mut Module) {
    let Some(array) = registration::unmerged_counters(module) else { return };
    let reading = Reading::of_array(&module.symbols[array.symbol].name);
    let (returning, only_adds) = (Returning::new(module, reading), reading == Reading::Live);
    let mut merger = Merger { array, returning, only_adds, shares: Vec::new() };
    for function in module.bodies.values_mut().iter_mut().flatten() {
        if function.folds && function.nodes().any(|node| merger.counter_of(function, node).is_some()) {
            merger.merge(function);
            function.commit();
        }
    }
    registration::add_shares(module, &merger.array, &merger.shares);
}

/// The counts of one amount in one stretch.
struct Tally {
    /// The first of them, which stands for all.
    count: Node,
    amount: Node,
    /// The counters that the amount goes to, each with a factor.
    targets: Vec<(u32, i32)>,
}

/// A function's tallies, and the flow graph of those that count 1.
#[derive(Default)]
struct Survey {
    blocks: u32,
    arcs: Vec<Candidate>,
    /// One for each arc.
    regular: Vec<Tally>,
    others: Vec<Tally>,
}

struct Merger {
    array: CounterArray,
    returning: Returning,
    only_adds: bool,
    shares: Vec<Share>,
}

impl Merger {
    /// The counter that a node bumps, if it is a count that may be merged.
    fn counter_of(&self, function: &Function, node: Node) -> Option<u32> {
        let is_free = function.op(node) == Op::Count && !function.access(node).volatile;
        is_free.then(|| self.array.index_at(function, function.operand(node, 0)))?
    }

    fn merge(&mut self, function: &mut Function) {
        let Survey { blocks, arcs, mut regular, others } = self.survey(function);
        let arcs = if self.only_adds { tree_of_sums(blocks, &arcs) } else { tree_of_greatest_frequency(blocks, &arcs) };
        let graph = FlowGraph { blocks, arcs };
        let leaves = leaves_first(&graph).expect("a spanning tree has no cycle");

        // Each block but the root has a counter for its surplus: the flow into it, less the flow out, that is known.
        let mut surpluses = vec![None; blocks as usize];
        leaves.iter().for_each(|leaf| surpluses[leaf.block] = Some(self.array.add()));
        for (arc, tally) in graph.arcs.iter().zip(&mut regular).filter(|(arc, _)| !arc.on_tree) {
            let ends = [(arc.source, -1), (arc.target, 1)];
            tally.targets.extend(ends.iter().filter_map(|&(end, sign)| Some((surpluses[end as usize]?, sign))));
            self.keep(function, tally);
        }
        others.into_iter().for_each(|mut tally| self.keep(function, &mut tally));
        for leaf in leaves {
            let Tally { count, targets, .. } = &mut regular[leaf.arc];
            if !leaf.is_source {
                targets.iter_mut().for_each(|(_, factor)| *factor = -*factor);
            }
            targets.extend(surpluses[leaf.parent].map(|surplus| (surplus, 1)));
            add_up(targets);
            self.share(surpluses[leaf.block].expect("every leaf has a surplus"), targets);
            function.remove(*count);
        }
    }

    /// Makes one count do the work of a tally.
    fn keep(&mut self, function: &mut Function, tally: &mut Tally) {
        add_up(&mut tally.targets);
        let counter = match tally.targets[..] {
            [(counter, 1)] => counter,
            _ => {
                let derived = self.array.add();
                self.share(derived, &tally.targets);
                derived
            }
        };
        let address = self.array.address(&mut Builder::new(function), counter);
        function.set_operand(tally.count, 0, address);
        function.set_operand(tally.count, 1, tally.amount);
    }

    fn share(&mut self, source: u32, targets: &[(u32, i32)]) {
        self.shares.extend(targets.iter().map(|&(target, factor)| Share { source, target, factor }));
    }

    fn survey(&self, function: &mut Function) -> Survey {
        let flow = ControlFlow::new(function);
        let frequencies = Frequencies::new(function, &flow);
        let endless = self.returning.endless_blocks(function, &flow.cfg);
        let one = function.int(Type::I64, 1);
        // A point is the outside, the start of a block, or the end of an arc. Those that no arc parts are joined.
        let start_of = |block: Block| EXIT + 1 + block.index() as u32;
        let mut points = Components::new(EXIT + 1 + function.blocks.len() as u32);
        points.join(ENTRY, start_of(Function::ENTRY));
        let mut survey = Survey::default();
        for &block in flow.cfg.order() {
            let mut point = start_of(block);
            if endless.contains(block) || self.only_adds && heads_cycle(&flow.cfg, block) {
                points.join(point, ENTRY);
            }
            let nodes = function.blocks[block].nodes.clone();
            let is_bare = nodes.iter().all(|&node| function.op(node) == Op::Count);
            let stretches: Vec<&[Node]> = nodes.split(|&node| self.returning.may_leave(function, node)).collect();
            for (index, stretch) in stretches.into_iter().enumerate() {
                if index > 0 {
                    points.join(point, ENTRY);
                }
                for tally in self.tallies(function, stretch, one) {
                    if tally.amount != one {
                        survey.others.push(tally);
                        continue;
                    }
                    let (source, target, frequency) = (point, points.add(), frequencies.of(block));
                    survey.arcs.push(Candidate { source, target, countable: true, critical: is_bare, frequency });
                    survey.regular.push(tally);
                    point = target;
                }
            }
            let data = &function.blocks[block];
            for next in data.successors().map(start_of).chain(data.edges.is_empty().then_some(ENTRY)) {
                points.join(point, next);
            }
        }
        for arc in &mut survey.arcs {
            (arc.source, arc.target) = (points.root(arc.source), points.root(arc.target));
        }
        Survey { blocks: points.count(), ..survey }
    }

    /// Sorts the counts of a stretch by their amounts, and removes all but the first of each.
    fn tallies(&self, function: &mut Function, stretch: &[Node], one: Node) -> Vec<Tally> {
        let (mut tallies, mut by_amount) = (Vec::new(), FxHashMap::default());
        for &count in stretch {
            let Some(counter) = self.counter_of(function, count) else { continue };
            let mut amount = function.operand(count, 1);
            if amount != one
                && !self.only_adds
                && !by_amount.contains_key(&amount)
                && let Some(&opposite) = by_amount.get(&function.binary(Op::Sub, one, amount))
            {
                let Tally { targets, .. } = &mut tallies[opposite];
                targets.push((counter, -1));
                amount = one;
            }
            let index: usize = *by_amount.entry(amount).or_insert(tallies.len());
            if index == tallies.len() {
                tallies.push(Tally { count, amount, targets: Vec::new() });
            } else {
                function.remove(count);
            }
            tallies[index].targets.push((counter, 1));
        }
        tallies
    }
}

fn tree_of_greatest_frequency(blocks: u32, arcs: &[Candidate]) -> Vec<Arc> {
    let placed = arcs.iter().zip(place_counters(blocks, arcs));
    placed.map(|(it, placed)| arc(it.source, it.target, placed == Placement::OnTree)).collect()
}

/// The tree of the arcs that are the only way out of their block. Any other block is taken for the outside, whose
/// equation is never used.
fn tree_of_sums(blocks: u32, arcs: &[Candidate]) -> Vec<Arc> {
    let mut ways_out = vec![0u32; blocks as usize];
    arcs.iter().for_each(|arc| ways_out[arc.source as usize] += 1);
    let end = |block: u32| if ways_out[block as usize] == 1 { block } else { ENTRY };
    arcs.iter().map(|it| arc(end(it.source), end(it.target), end(it.source) != ENTRY)).collect()
}

fn arc(source: u32, target: u32, on_tree: bool) -> Arc {
    Arc { source, target, on_tree, fake: false, fallthrough: false }
}

/// Leaves each counter once, with the sum of its factors, unless that is zero.
fn add_up(targets: &mut Vec<(u32, i32)>) {
    targets.sort_unstable();
    let sums = targets.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|target| target.1).sum()));
    *targets = sums.filter(|&(_, factor)| factor != 0).collect();
}
