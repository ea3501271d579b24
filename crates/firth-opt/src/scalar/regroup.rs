//! Regroups a chain of one associative operation, so that it takes in each term as that becomes ready.
//!
//! ```text
//! ((late + a) + b) + c   =>   ((a + b) + c) + late
//! ```
//!
//! The processor then waits for one operation after the late term and not for three, which sets the pace of checksums,
//! hashes and unrolled sums. The terms that a loop does not change come first, so their sum leaves the loop.
//!
//! The result is still a chain and not a balanced tree, so it takes no more registers. It keeps no promise about
//! overflow, which is why the pass runs late. Linear in the number of nodes.

use firth_ir::analysis::ControlFlow;
use firth_ir::{Block, Function, Handle, Node, Op, Table, Type};
use smallvec::{SmallVec, smallvec};

use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("regroup-chains", "adds up first the terms that are ready first", run);

/// The most terms of a chain. Any more would be kept waiting in registers.
const MAX_TERMS: usize = 8;
/// How many cycles must be saved. The order of the source is often an instruction shorter.
const MIN_GAIN: u64 = 2;
/// The cycles that must lead up to a chain for its own to matter, unless the next iteration waits for it.
const MIN_DEPTH: u64 = 24;

type Terms = SmallVec<[Node; MAX_TERMS]>;

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let links = inner_links(function);
    if links.is_empty() {
        return false;
    }
    let flow = context.flow(function);
    let mut clock = Clock { flow, homes: context.homes(function), ready: Table::new() };
    let mut plans = Vec::new();
    for node in function.nodes() {
        clock.add(function, context, node);
        if !links[node]
            && is_link(function, node)
            && let Some(terms) = terms(function, node, |link| links[link] && !clock.is_invariant(link, node))
            && let Some(order) = clock.better_order(function, context, node, terms)
        {
            plans.push((node, order));
        }
    }
    for (root, terms) in &plans {
        context.remark(function, *root, || "the terms that are ready first are now taken first".to_owned());
        function.position = function.position_of(*root);
        let op = function.op(*root);
        let total = terms[1..].iter().fold(terms[0], |total, &term| function.binary(op, total, term));
        function.replace(*root, total);
    }
    !plans.is_empty()
}

fn is_link(function: &Function, node: Node) -> bool {
    matches!(function.op(node), Op::Add | Op::Xor | Op::Or | Op::And)
        && matches!(function.ty(node), Type::I32 | Type::I64 | Type::I128)
        && !function.is_pinned(node)
}

/// Whether each node is used only by the next link of its chain. The table is empty if none is.
fn inner_links(function: &Function) -> Table<Node, bool> {
    let continued = |node: Node| {
        let operands = function.operands(node).iter().copied();
        operands.filter(move |&operand| function.op(operand) == function.op(node) && is_link(function, operand))
    };
    let mut inner = function.nodes().filter(|&node| is_link(function, node)).flat_map(continued).peekable();
    if inner.peek().is_none() {
        return Table::new();
    }
    let mut uses = Table::filled(function.node_count(), 0u32);
    let operands = function.nodes().flat_map(|node| function.operands(node).iter().copied());
    operands.chain(function.edge_args()).for_each(|value| uses[value] += 1);
    let mut links = Table::filled(function.node_count(), false);
    inner.for_each(|node| links[node] = uses[node] == 1);
    links
}

/// The terms of the chain that ends in `root`, if there are more than two and not too many.
fn terms(function: &Function, root: Node, is_inner: impl Fn(Node) -> bool) -> Option<Terms> {
    let (mut terms, mut pending): (Terms, Terms) = (Terms::new(), smallvec![root]);
    while let Some(link) = pending.pop() {
        function.operands(link).iter().for_each(|&it| if is_inner(it) { pending.push(it) } else { terms.push(it) });
        if terms.len() + 2 * pending.len() > MAX_TERMS {
            return None;
        }
    }
    (terms.len() > 2).then_some(terms)
}

/// When each value is ready, in cycles, on a processor that starts everything as early as it can.
///
/// A loop starts an age after all that comes before it. Its counters run far ahead of the other values that it carries,
/// so those start half an age later still.
struct Clock<'a> {
    flow: &'a ControlFlow,
    homes: &'a Table<Node, Block>,
    ready: Table<Node, u64>,
}

const AGE: u64 = 1 << 32;

impl Clock<'_> {
    /// The start of the innermost loop around a block.
    fn start_of(&self, block: Block) -> u64 {
        self.flow.loops.innermost(block).map_or(0, |this| self.flow.loops[this].header.index() as u64 * AGE)
    }

    fn add(&mut self, function: &Function, context: &Context<'_>, node: Node) {
        let home = self.homes[node];
        let start = if function.is_pinned(node) { self.start_of(home) } else { 0 };
        let known = |input: Node| self.ready.get(input).copied();
        let time = if function.op(node) != Op::Phi {
            let inputs = function.operands(node).iter().filter_map(|&input| known(input));
            inputs.fold(start, u64::max) + u64::from(context.target.cost(function.op(node), function.ty(node)))
        } else if self.flow.loops.headed_by(home).is_none() {
            self.flow.cfg.phi_inputs(function, node).filter_map(|(_, input)| known(input)).fold(start, u64::max)
        } else if self.is_counter(function, node) {
            start
        } else {
            start + AGE / 2
        };
        self.ready.push(time);
    }

    /// Whether a phi of a loop's header only ever grows by a constant.
    fn is_counter(&self, function: &Function, phi: Node) -> bool {
        let cfg = &self.flow.cfg;
        let mut carried =
            cfg.phi_inputs(function, phi).filter(|(edge, _)| cfg.is_retreating(edge.from, self.homes[phi]));
        carried.all(|(_, next)| {
            matches!(function.op(next), Op::Add | Op::PtrAdd)
                && matches!(*function.operands(next), [from, step] if from == phi && function.op(step) == Op::Const)
        })
    }

    /// Whether a value is ready before the start of the innermost loop that computes `user`.
    fn is_invariant(&self, value: Node, user: Node) -> bool {
        self.ready[value] < self.start_of(self.homes[user])
    }

    /// The terms in the order in which to take them, if that is enough of a gain. The root is then ready sooner.
    fn better_order(&mut self, function: &Function, context: &Context<'_>, root: Node, all: Terms) -> Option<Terms> {
        let (constants, mut terms): (Terms, Terms) = all.into_iter().partition(|&term| function.op(term) == Op::Const);
        if terms.len() < 3 {
            return None;
        }
        terms.sort_by_key(|&term| (self.ready[term], term));
        let hoists = self.is_invariant(terms[1], root);
        // One instruction can add two values and a constant.
        terms.insert_many(2, constants);
        let cost = u64::from(context.target.cost(function.op(root), function.ty(root)));
        let finish = terms.iter().map(|&term| self.ready[term]).reduce(|total, term| total.max(term) + cost)?;
        let gain = self.ready[root].checked_sub(finish)?;
        (hoists || (gain >= MIN_GAIN && self.ready[root] % AGE >= MIN_DEPTH)).then(|| {
            self.ready[root] = finish;
            terms
        })
    }
}
