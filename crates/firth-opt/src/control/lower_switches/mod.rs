//! Switch lowering: the cases are grouped into [`clusters`], and a search tree that is balanced by probability finds
//! the cluster.

mod clusters;

use firth_ir::analysis::EdgeRef;
use firth_ir::internal::*;
use firth_ir::{Block, Case, Edge, Function, Node, Op, Switches, Type};
use rustc_hash::FxHashMap;

use self::clusters::{Cluster, Method, Tables};
use crate::{Context, Pass};

pub(crate) const PASS: Pass =
    Pass::new("lower-switches", "turns switches into jump tables, bit tests and comparisons", run).required();

/// Up to this many clusters are tested one after another, most likely first.
const MAX_LINEAR: usize = 3;
/// A case that a profile gives this share of the executions is tested before all others.
const DOMINANT: f32 = 0.6;

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let switches: Vec<Block> =
        function.blocks.keys().filter(|&block| function.terminator_op(block) == Op::Switch).collect();
    if switches.is_empty() {
        return false;
    }
    let frequencies = context.frequencies(function);
    for from in switches {
        for index in 0..function.blocks[from].edges.len() {
            function.blocks[from].edges[index].probability = frequencies.probabilities.of(EdgeRef { from, index });
        }
        let never_ran = function.entry_count.is_some() && frequencies.is_cold(from);
        let tables = match context.prefers_size() || never_ran {
            _ if context.settings.has(Switches::AVOID_JUMP_TABLES) => Tables::Forbidden,
            true => Tables::Dense,
            false => Tables::Sparse,
        };
        lower(function, from, tables);
    }
    true
}

fn lower(function: &mut Function, block: Block, tables: Tables) {
    let terminator = function.blocks[block].terminator;
    function.position = function.position_of(terminator);
    let is_measured = function.entry_count.is_some() && function.is_weighted(block);
    let mut edges = std::mem::take(&mut function.blocks[block].edges).into_vec();
    let mut cases = merge_equal_edges(&mut edges, std::mem::take(&mut function.blocks[block].cases));
    let default = &function.blocks[edges[0].target];
    let has_default = !default.nodes.is_empty() || function.op(default.terminator) != Op::Unreachable;
    let mut lowering = Lowering { value: function.operand(terminator, 0), function, edges, has_default, block };

    let ty = lowering.function.ty(lowering.value);
    let mut limit = lowering.function.range(lowering.value).unsigned(ty).1 as u64;
    cases.retain(|case| case.low <= limit);
    cases.iter_mut().for_each(|case| case.high = case.high.min(limit));
    if is_measured && tables != Tables::Dense {
        lowering.test_dominant_case(&cases);
    }
    let mask = ty.mask() as u64;
    if let Some(bias) = bias_for_negative_cases(&mut cases, mask) {
        lowering.value = lowering.compute(Op::Sub, lowering.value, bias);
        limit = mask;
    }
    let clusters = clusters::group(&cases, &lowering.edges, tables);
    lowering.search(&clusters, 0, limit, lowering.edges[0].probability);
}

/// Makes the cases whose edges do the same share one, and drops those that do what the default does.
fn merge_equal_edges(edges: &mut [Edge], cases: Vec<Case>) -> Vec<Case> {
    let mut first = FxHashMap::default();
    let mut standing_for = Vec::with_capacity(edges.len());
    for index in 0..edges.len() {
        let same = *first.entry((edges[index].target, edges[index].args.clone())).or_insert(index);
        if same != index {
            edges[same].probability += edges[index].probability;
        }
        standing_for.push(same as u32);
    }
    let mut merged: Vec<Case> = Vec::with_capacity(cases.len());
    for case in cases.into_iter().map(|case| Case { edge: standing_for[case.edge as usize], ..case }) {
        match merged.last_mut() {
            _ if case.edge == 0 => {}
            Some(last) if last.edge == case.edge && last.high + 1 == case.low => last.high = case.high,
            _ => merged.push(case),
        }
    }
    merged
}

/// Small negative cases read as huge values, far from their neighbours. This shifts all cases so that the least
/// becomes zero, and returns what to subtract from the value.
fn bias_for_negative_cases(cases: &mut [Case], mask: u64) -> Option<u64> {
    let first_negative = cases.iter().position(|case| case.low > mask / 2).filter(|&index| index > 0)?;
    let bias = cases[first_negative].low;
    if cases.len() <= MAX_LINEAR || mask - bias >= bias - cases[first_negative - 1].high {
        return None;
    }
    cases.rotate_left(first_negative);
    for case in cases {
        (case.low, case.high) = (case.low.wrapping_sub(bias) & mask, case.high.wrapping_sub(bias) & mask);
    }
    Some(bias)
}

struct Lowering<'f> {
    function: &'f mut Function,
    value: Node,
    edges: Vec<Edge>,
    /// Whether a value may match no case.
    has_default: bool,
    /// The block that is being written.
    block: Block,
}

impl Lowering<'_> {
    /// Takes the case that most executions take without a search or a table, and leaves its edge all but unused.
    fn test_dominant_case(&mut self, cases: &[Case]) {
        let Some(edge) = self.edges.iter().position(|edge| edge.probability >= DOMINANT) else { return };
        let mut own = cases.iter().filter(|case| case.edge as usize == edge);
        let (Some(case), None, true) = (own.next(), own.next(), cases.len() > MAX_LINEAR) else { return };
        let inside = self.lies_within(case.low, case.high);
        let (taken, rest) = (self.edges[edge].clone(), self.function.add_block());
        self.edges[edge].probability = f32::MIN_POSITIVE;
        let is_other = |other: &&Edge| (other.target, &other.args) != (taken.target, &taken.args);
        let weights = [taken.probability, self.edges.iter().filter(is_other).map(|other| other.probability).sum()];
        self.branch(inside, [taken, rest.into()], weights);
        self.block = rest;
    }

    /// Finds the cluster for a value that is known to lie in `low..=high`. `missing` is the weight of the default.
    fn search(&mut self, clusters: &[Cluster<'_>], low: u64, high: u64, missing: f32) {
        let weight_of = |clusters: &[Cluster<'_>]| clusters.iter().map(|cluster| cluster.weight).sum::<f32>();
        if clusters.len() <= MAX_LINEAR {
            return self.test_in_turn(clusters, low, high, missing);
        }
        // Each side keeps a quarter of the clusters at least, which bounds the depth.
        let (half, mut so_far) = (weight_of(clusters) / 2.0, 0.0);
        let lighter = clusters.iter().take_while(|cluster| {
            so_far += cluster.weight;
            so_far <= half
        });
        let (left, right) = clusters.split_at(lighter.count().clamp(clusters.len() / 4, clusters.len() * 3 / 4));
        let pivot = right[0].low();
        let below = self.compute(Op::ULt, self.value, pivot);
        let sides = [self.function.add_block(), self.function.add_block()];
        self.branch(below, sides.map(Edge::from), [left, right].map(|side| weight_of(side) + missing / 2.0));
        self.block = sides[0];
        self.search(left, low, pivot - 1, missing / 2.0);
        self.block = sides[1];
        self.search(right, pivot, high, missing / 2.0);
    }

    fn test_in_turn(&mut self, clusters: &[Cluster<'_>], low: u64, high: u64, missing: f32) {
        let mut order: Vec<&Cluster<'_>> = clusters.iter().collect();
        order.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let covered: u128 = clusters.iter().map(|cluster| u128::from(cluster.high() - cluster.low()) + 1).sum();
        let is_exhaustive = !self.has_default || covered > u128::from(high - low);
        for (place, cluster) in order.iter().enumerate() {
            let rest = &order[place + 1..];
            let index = self.compute(Op::Sub, self.value, cluster.low());
            if rest.is_empty() && is_exhaustive {
                return self.dispatch(cluster, index);
            }
            let inside = self.lies_within(cluster.low(), cluster.high());
            let sides = [self.function.add_block(), self.function.add_block()];
            let others = missing + rest.iter().map(|cluster| cluster.weight).sum::<f32>();
            self.branch(inside, sides.map(Edge::from), [cluster.weight, others]);
            self.block = sides[0];
            self.dispatch(cluster, index);
            self.block = sides[1];
        }
        self.function.jump(self.block, self.edges[0].clone());
    }

    /// Takes the edge for a value that lies `index` into a cluster.
    fn dispatch(&mut self, cluster: &Cluster<'_>, index: Node) {
        let low = cluster.low();
        let cases = cluster.cases.iter().map(|case| Case { low: case.low - low, high: case.high - low, ..*case });
        match cluster.method {
            Method::Range => self.function.jump(self.block, self.edges[cluster.cases[0].edge as usize].clone()),
            Method::Table => {
                let index = self.widen(index);
                self.jump_table(index, cases);
            }
            Method::Bits => {
                let mut masks: Vec<(u32, u64)> = Vec::new();
                for case in cases {
                    let bits = u64::MAX >> (63 - (case.high - case.low)) << case.low;
                    match masks.iter_mut().find(|entry| entry.0 == case.edge) {
                        Some(entry) => entry.1 |= bits,
                        None => masks.push((case.edge, bits)),
                    }
                }
                let index = self.widen(index);
                self.bit_tests(index, &masks);
            }
        }
    }

    fn jump_table(&mut self, index: Node, cases: impl Iterator<Item = Case>) {
        let (mut edges, mut dense) = (Vec::new(), Vec::new());
        let mut numbers = FxHashMap::default();
        let mut add = |low, high, old: u32| {
            let edge = *numbers.entry(old).or_insert_with(|| {
                edges.push(self.edges[old as usize].clone());
                edges.len() as u32 - 1
            });
            dense.push(Case { low, high, edge });
        };
        let mut next = 0;
        for case in cases {
            if next < case.low {
                add(next, case.low - 1, if self.has_default { 0 } else { case.edge });
            }
            add(case.low, case.high, case.edge);
            next = case.high + 1;
        }
        let weights: Vec<f32> = edges.iter().map(|edge| edge.probability).collect();
        self.function.terminate(self.block, Op::JumpTable, &[index], edges);
        self.function.blocks[self.block].cases = dense;
        self.function.set_weights(self.block, &weights);
    }

    fn bit_tests(&mut self, index: Node, masks: &[(u32, u64)]) {
        for (place, &(edge, mask)) in masks.iter().enumerate() {
            let mask = self.function.bits(Type::I64, mask.into());
            let shifted = self.function.make_at_end(self.block, self.function.binary_data(Op::LShr, mask, index));
            let bit = self.compute(Op::And, shifted, 1);
            let is_set = self.compute(Op::Ne, bit, 0);
            let (taken, next) = (self.edges[edge as usize].clone(), self.function.add_block());
            let others = masks[place + 1..].iter().map(|entry| entry.0).chain([0]);
            let weights = [taken.probability, others.map(|edge| self.edges[edge as usize].probability).sum()];
            self.branch(is_set, [taken, next.into()], weights);
            self.block = next;
        }
        self.function.jump(self.block, self.edges[0].clone());
    }

    fn lies_within(&mut self, low: u64, high: u64) -> Node {
        if low == high {
            return self.compute(Op::Eq, self.value, low);
        }
        let index = self.compute(Op::Sub, self.value, low);
        self.compute(Op::ULe, index, high - low)
    }

    fn compute(&mut self, op: Op, value: Node, constant: u64) -> Node {
        if op == Op::Sub && constant == 0 {
            return value;
        }
        let constant = self.function.bits(self.function.ty(value), constant.into());
        self.function.make_at_end(self.block, self.function.binary_data(op, value, constant))
    }

    fn widen(&mut self, value: Node) -> Node {
        let data = firth_ir::NodeData::new(Op::ZeroExtend, Type::I64, &[value]);
        if self.function.ty(value) == Type::I64 { value } else { self.function.make_at_end(self.block, data) }
    }

    fn branch(&mut self, condition: Node, edges: [Edge; 2], weights: [f32; 2]) {
        self.function.terminate(self.block, Op::Branch, &[condition], edges);
        self.function.set_weights(self.block, &weights);
    }
}
