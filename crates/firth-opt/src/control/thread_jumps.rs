//! Jump threading: where the way into a branch decides its outcome, that way gets a copy of the blocks between, which
//! goes straight on.
//!
//! ```text
//! a: jump j(0)   b: jump j(x)   j(p): branch p != 0, t, f   =>   a: jump f   b: branch x != 0, t, f
//! ```
//!
//! The search goes back from each branch, putting arguments in place of phis, for a few blocks. It passes a loop's
//! header only on a way out of the loop, as when a flag has been set to end it, so loops keep their single entry.

use firth_ir::analysis::{ControlFlow, EdgeRef, Loop};
use firth_ir::internal::*;
use firth_ir::{BitSet, Block, Function, Node, Op, Table};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::duplicate::{can_clone, clone_region, isolate};
use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("thread-jumps", "leads paths past the branches that they decide", run);

/// The most blocks on a path, and the most code that one may copy; less where size matters or it seldom runs.
const MAX_BLOCKS: usize = 4;
const MAX_SIZE: u32 = 8;
const MAX_COLD_SIZE: u32 = 2;
/// The most edges that are tried for one branch, beyond those of its own block.
const MAX_TRIES: usize = 24;
/// How deep a condition is looked into for phis.
const MAX_DEPTH: u32 = 4;
/// The most pinned nodes of an arm that is likely to become selects.
const MAX_ARM_NODES: usize = 2;

/// The edge by which each block is left, the branch's first.
type Path = SmallVec<[EdgeRef; MAX_BLOCKS]>;

/// A way to a branch, with the outcome.
struct Thread {
    entry: EdgeRef,
    path: Path,
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    // A yes from `is_constant` promises that the code behind it sees a constant. On a copied path the answer might be
    // yes, and the paths join again before that code. So such a function waits until its questions are settled.
    if function.blocks.len() < 3 || function.nodes().any(|node| function.op(node) == Op::IsConstant) {
        return false;
    }
    let flow = context.flow(function);
    let sizes = context.sizes(function);
    let mut search = Search {
        homes: context.homes(function),
        growth: sizes.values().iter().sum::<u32>() / 3 + 40,
        entries: FxHashSet::default(),
        threads: Vec::new(),
        tries: 0,
        sizes,
        flow,
        context,
    };
    let mut path = Path::new();
    for &block in flow.cfg.order() {
        if matches!(function.terminator_op(block), Op::Branch | Op::Switch) {
            search.tries = MAX_TRIES + flow.cfg.predecessors(block).len();
            let condition = function.operand(function.blocks[block].terminator, 0);
            path.push(EdgeRef { from: block, index: 0 });
            search.extend(function, &mut path, condition, 0, None);
            path.pop();
        }
    }
    if search.threads.is_empty() {
        return false;
    }
    for thread in &search.threads {
        context
            .remark(function, function.blocks[thread.path[0].from].terminator, || "decided on a path to it".to_owned());
    }
    let weights = remaining_weights(function, context, &search.threads);
    apply(function, flow, &search.threads);
    weights.into_iter().for_each(|(block, weights)| function.set_weights(block, &weights));
    true
}

struct Search<'a> {
    context: &'a Context<'a>,
    flow: &'a ControlFlow,
    homes: &'a Table<Node, Block>,
    sizes: &'a Table<Block, u32>,
    /// How much code may still be copied.
    growth: u32,
    tries: usize,
    entries: FxHashSet<EdgeRef>,
    threads: Vec<Thread>,
}

impl Search<'_> {
    /// Tries each edge into the last block of `path`. `condition` is the branch's, in terms of that block's values.
    /// `left` is the loop whose header the path has passed.
    fn extend(&mut self, function: &mut Function, path: &mut Path, condition: Node, size: u32, mut left: Option<Loop>) {
        let (branch, block) = (path[0].from, path[path.len() - 1].from);
        // The test and the branch themselves are not copied.
        let saved = if block == branch { 2 + function.blocks[block].cases.len() as u32 } else { 0 };
        let size = size + self.sizes[block].saturating_sub(saved);
        let is_switch_on_the_way = block != branch && function.terminator_op(block) == Op::Switch;
        if size > MAX_SIZE || is_switch_on_the_way || !can_clone(function, block) {
            return;
        }
        let edges = self.flow.cfg.predecessors(block);
        if edges.iter().any(|edge| self.flow.cfg.is_retreating(edge.from, block)) {
            let Some(this) = self.loop_to_leave(function, path, condition).filter(|_| left.is_none()) else { return };
            left = Some(this);
        }
        for &edge in edges {
            let Some(tries) = self.tries.checked_sub(1) else { return };
            self.tries = tries;
            let value = self.translate(function, condition, block, edge, MAX_DEPTH);
            // Along the only edge into a block nothing more is known than in the block.
            if edges.len() > 1
                && let Some(index) = self.context.facts(function).edge_taken_after(edge, branch, value)
            {
                path[0].index = index;
                let is_allowed = left.is_none_or(|this| !self.flow.loops.contains(this, function.edge(path[0]).target));
                if is_allowed && (function.op(value) == Op::Const || !self.spoils_selects(function, path)) {
                    self.add_thread(function, edge, path, size);
                }
            } else if path.len() < MAX_BLOCKS
                && path.iter().all(|step| step.from != edge.from)
                && self.may_be_known_above(function, value, edge.from)
            {
                path.push(edge);
                self.extend(function, path, value, size, left);
                path.pop();
            }
        }
    }

    /// Whether a thread would only spare one of two short arms the test of their loop. That test is easy to predict,
    /// and the arms could no longer become selects, as they should in `if (a[i] < b[j]) i++; else j++;`.
    fn spoils_selects(&self, function: &Function, path: &Path) -> bool {
        let (cfg, loops) = (&self.flow.cfg, &self.flow.loops);
        let fork_of = |edge: &EdgeRef| {
            let nodes = &function.blocks[edge.from].nodes;
            let is_short = nodes.len() <= MAX_ARM_NODES && nodes.iter().all(|&node| function.op(node) != Op::Call);
            match (function.terminator_op(edge.from), cfg.predecessors(edge.from)) {
                (Op::Branch, _) => Some(edge.from),
                (Op::Jump, [only]) if is_short => Some(only.from),
                _ => None,
            }
        };
        let ([onward], [first, second]) = (&path[..], cfg.predecessors(path[0].from)) else { return false };
        let stays = |this, block| loops.contains(this, block);
        let is_loop_test = loops.innermost(onward.from).is_some_and(|this| {
            stays(this, function.edge(*onward).target)
                && !function.blocks[onward.from].successors().all(|next| stays(this, next))
        });
        is_loop_test && fork_of(first).is_some() && fork_of(first) == fork_of(second)
    }

    fn add_thread(&mut self, function: &Function, entry: EdgeRef, path: &Path, size: u32) {
        let is_cold = |block| self.context.prefers_size() || self.context.frequencies(function).is_cold(block);
        let is_affordable = size <= MAX_COLD_SIZE || !(is_cold(entry.from) || is_cold(path[path.len() - 1].from));
        if size <= self.growth && is_affordable && self.entries.insert(entry) {
            self.growth -= size;
            self.threads.push(Thread { entry, path: path.clone() });
        }
    }

    /// The loop whose header is the last block of `path`, if the path may go on above it. No side exit of the path may
    /// stay in the loop. And the condition may read nothing but a phi of the header: on a back edge, any other node
    /// would be taken for its value in the iteration before.
    fn loop_to_leave(&self, function: &Function, path: &Path, condition: Node) -> Option<Loop> {
        let header = path[path.len() - 1].from;
        let this = self.flow.loops.headed_by(header)?;
        let is_own_phi = |&node: &Node| function.op(node) == Op::Phi && function.phi_place(node).0 == header;
        let is_plain = |node: &Node| is_own_phi(node) || function.op(*node) == Op::Const;
        let is_test = function.op(condition).is_test() && function.operands(condition).iter().all(is_plain);
        let only_leaves = |step: &EdgeRef| {
            let mut targets = function.blocks[step.from].successors().enumerate();
            targets.all(|(index, target)| index == step.index || !self.flow.loops.contains(this, target))
        };
        ((is_own_phi(&condition) || is_test) && path[1..].iter().all(only_leaves)).then_some(this)
    }

    /// Whether it is worth looking above `block`: not if the value tests something that is loaded or called there.
    fn may_be_known_above(&self, function: &Function, value: Node, block: Block) -> bool {
        let is_opaque = |&node: &Node| {
            function.is_pinned(node) && function.op(node) != Op::Phi && self.homes.get(node) == Some(&block)
        };
        !is_opaque(&value) && !function.operands(value).iter().any(is_opaque)
    }

    /// A value with the arguments of `edge` in place of the phis of `block`, as far down as `depth` allows.
    fn translate(&self, function: &mut Function, value: Node, block: Block, edge: EdgeRef, depth: u32) -> Node {
        if depth == 0
            || function.blocks[block].phis.is_empty()
            || self.homes.get(value).is_some_and(|&home| home != block)
        {
            return value;
        }
        if function.is_pinned(value) {
            let place = (function.op(value) == Op::Phi).then(|| function.phi_place(value));
            return place.filter(|place| place.0 == block).map_or(value, |place| function.edge(edge).args[place.1]);
        }
        let mut operands: SmallVec<[Node; 3]> = SmallVec::from_slice(function.operands(value));
        operands.iter_mut().for_each(|operand| *operand = self.translate(function, *operand, block, edge, depth - 1));
        if operands[..] == *function.operands(value) {
            return value;
        }
        let data = function.with_operands(*function.node(value), &operands);
        function.make(data)
    }
}

/// For each measured branch that threads lead past, how often it will go each way without them.
fn remaining_weights(function: &Function, context: &Context<'_>, threads: &[Thread]) -> Vec<(Block, Vec<f32>)> {
    /// What an edge keeps at least. Counts of inlined code are averages, so a thread may seem to take more than all.
    const LEAST_SHARE: f32 = 0.01;
    let is_measured = |block| function.entry_count.is_some() && function.is_weighted(block);
    let by_branch = threads.chunk_by(|a, b| a.path[0].from == b.path[0].from);
    let remaining = by_branch.filter(|threads| is_measured(threads[0].path[0].from)).map(|threads| {
        let (from, frequencies) = (threads[0].path[0].from, context.frequencies(function));
        let edges = 0..function.blocks[from].edges.len();
        let mut weights: Vec<f32> = edges.map(|index| frequencies.of_edge(EdgeRef { from, index })).collect();
        for Thread { entry, path } in threads {
            let share: f32 = path[1..].iter().map(|&edge| frequencies.probabilities.of(edge)).product();
            let weight = &mut weights[path[0].index];
            *weight = (*weight - frequencies.of_edge(*entry) * share).max(frequencies.of_edge(path[0]) * LEAST_SHARE);
        }
        (from, weights)
    });
    remaining.collect()
}

fn apply(function: &mut Function, flow: &ControlFlow, threads: &[Thread]) {
    let mut seen = BitSet::new(function.blocks.len());
    let steps = threads.iter().flat_map(|thread| &thread.path);
    let blocks: Vec<Block> = steps.map(|edge| edge.from).filter(|&block| seen.insert(block)).collect();
    isolate(function, flow, blocks.chunks(1));
    // Threads that end alike share their copies.
    let mut copies: FxHashMap<(EdgeRef, Option<Block>), Block> = FxHashMap::default();
    let mut redirections = Vec::new();
    for thread in threads {
        let mut next = None;
        for &edge in &thread.path {
            next = Some(*copies.entry((edge, next)).or_insert_with(|| {
                let copy = clone_region(function, &[edge.from]).block(edge.from);
                match next {
                    Some(next) => function.blocks[copy].edges[edge.index].target = next,
                    None => function.keep_only_edge(copy, edge.index),
                }
                copy
            }));
        }
        redirections.extend(next.map(|first| (thread.entry, first)));
    }
    redirections.into_iter().for_each(|(entry, first)| function.edge_mut(entry).target = first);
}
