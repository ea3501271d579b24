//! Builds the jammed nest.

use firth_ir::internal::*;
use firth_ir::{Block, Edge, Function, Node, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Plan;
use super::hazards::Span;
use super::nest::{INNER_COUNTER, INNER_WORK, Nest, Phase};
use crate::loops::induction::{Induction, round_down};
use crate::loops::{branch, set_odds};

/// The odds that a guard or a check passes.
const ODDS: f32 = 16.0;

/// What stands for the values of the path in one outer iteration.
#[derive(Clone, Default)]
struct Iteration(FxHashMap<Node, Node>);

impl Iteration {
    /// The nest has traced the same values, so the recursion is bounded.
    fn value(&mut self, function: &mut Function, nest: &Nest<'_>, node: Node) -> Node {
        let value = match (self.0.get(&node), nest.arguments.get(&node)) {
            (Some(&known), _) => return known,
            _ if nest.outer.is_invariant(node) => return node,
            (_, Some(&argument)) => self.value(function, nest, argument),
            _ => {
                let data = self.data(function, nest, node);
                function.make(data)
            }
        };
        self.0.insert(node, value);
        value
    }

    fn data(&mut self, function: &mut Function, nest: &Nest<'_>, node: Node) -> firth_ir::NodeData {
        let mut operands: SmallVec<[Node; 3]> = function.operands(node).into();
        operands.iter_mut().for_each(|operand| *operand = self.value(function, nest, *operand));
        function.position = function.position_of(node);
        function.with_operands(*function.node(node), &operands)
    }

    /// Copies a pinned node to the end of a block.
    fn append(&mut self, function: &mut Function, nest: &Nest<'_>, block: Block, node: Node) -> Node {
        let data = self.data(function, nest, node);
        let copy = function.append(block, data);
        self.0.insert(node, copy);
        copy
    }
}

struct Jammer<'a> {
    function: &'a mut Function,
    plan: &'a Plan<'a>,
    nest: &'a Nest<'a>,
    iterations: Vec<Iteration>,
    /// The open block at which the nest goes on.
    block: Block,
}

pub(super) fn emit(function: &mut Function, plan: &Plan<'_>, preheader: Block) {
    let (nest, starts) = (&plan.nest, function.blocks[preheader].edges[0].args.clone());
    let (original, trips) = (nest.outer.header, nest.outer_trips);
    let position = function.position_of(function.blocks[trips.exit.from].terminator);
    function.position = position;
    let [block, header] = [(); 2].map(|()| function.add_block());
    function.jump(preheader, block);
    let mut jammer = Jammer { function, plan, nest, iterations: Vec::new(), block };
    for guard in &nest.guards {
        let test = jammer.function.operand(jammer.function.blocks[guard.from].terminator, 0);
        let test = jammer.function.binary_int(Op::Xor, test, guard.index as i64);
        jammer.require(test, Edge::new(original, &starts));
    }
    let rounds = trips.rounds(jammer.function, starts[trips.counter.column]);
    let count = round_down(jammer.function, rounds, plan.factor);
    let is_enough = jammer.function.binary_int(Op::Ne, count, 0);
    jammer.require(is_enough, Edge::new(original, &starts));
    jammer.function.jump(jammer.block, Edge::new(header, &[&starts[..], &[count]].concat()));

    let phis: Vec<Node> =
        starts.iter().map(|&start| jammer.function.add_phi(header, jammer.function.ty(start))).collect();
    let left = jammer.function.add_phi(header, Type::I64);
    jammer.block = header;
    jammer.heads(&phis);
    jammer.inner_loop();
    let nexts = jammer.tails(&phis);
    let latch = jammer.block;
    function.position = position;
    let left = function.binary_int(Op::Add, left, -i64::from(plan.factor));
    let goes_on = function.binary_int(Op::Ne, left, 0);
    let edges = [Edge::new(header, &[&nexts[..], &[left]].concat()), Edge::new(original, &nexts)];
    branch(function, latch, goes_on, edges, plan.iterations[0] / plan.factor as f32);
    set_odds(function, trips.onward(), plan.factor as f32 / 2.0);
}

/// A counter so many steps after `value`. The original takes those steps too, so they keep its promises.
fn stepped(function: &mut Function, variable: &Induction, value: Node, steps: u32) -> Node {
    let (op, distance) =
        (function.op(variable.next), function.int(function.ty(value), variable.step * i64::from(steps)));
    let keeps_promises = op == Op::Add && i32::try_from(variable.step * i64::from(steps)).is_ok();
    let data = function.binary_data(op, value, distance);
    function.make(if keeps_promises { data.with_flags(variable.flags) } else { data })
}

/// Gives the chosen addresses that have a constant stride as offsets from those of the first iteration. That saves
/// registers, and shows the vectorizer which accesses are neighbours.
fn align_addresses(
    function: &mut Function,
    nest: &Nest<'_>,
    iterations: &mut [Iteration],
    is_chosen: impl Fn(Node) -> bool,
) {
    for &(address, stride) in nest.strides.iter().filter(|entry| is_chosen(entry.0)) {
        let first = iterations[0].value(function, nest, address);
        for (iteration, steps) in iterations.iter_mut().zip(0..) {
            iteration.0.insert(address, function.binary_int(Op::PtrAdd, first, steps * stride));
        }
    }
}

/// The least or the greatest of some addresses. Those with one base need no comparison.
fn extreme(function: &mut Function, op: Op, mut addresses: Vec<Node>) -> Node {
    addresses.sort_by_key(|&address| function.base_and_offset(address));
    if op == Op::UMax {
        addresses.reverse();
    }
    addresses.dedup_by_key(|address| function.base_and_offset(*address).0);
    addresses[1..].iter().fold(addresses[0], |extreme, &other| function.binary(op, extreme, other))
}

impl Jammer<'_> {
    fn require(&mut self, test: Node, otherwise: Edge) {
        let onward = self.function.add_block();
        branch(self.function, self.block, test, [onward.into(), otherwise], ODDS);
        self.block = onward;
    }

    /// Copies some nodes of a phase for one iteration after another.
    fn append_all(&mut self, phase: Phase, is_chosen: impl Fn(&Function, Node) -> bool) {
        for iteration in &mut self.iterations {
            for &(_, node) in self.nest.nodes.iter().filter(|entry| entry.0 == phase) {
                if is_chosen(self.function, node) {
                    iteration.append(self.function, self.nest, self.block, node);
                }
            }
        }
    }

    /// Begins a group whose first iteration has these values for the outer loop's phis.
    fn heads(&mut self, phis: &[Node]) {
        for steps in 0..self.plan.factor {
            let counter = |it: &Induction| (it.phi, stepped(self.function, it, phis[it.column], steps));
            let counters = self.nest.outer.variables.iter().map(counter).collect();
            self.iterations.push(Iteration(counters));
        }
        self.append_all(Phase::Head, |function, node| function.op(node) == Op::Load);
        let mut are_apart = self.function.int(Type::Bool, 1);
        for &[a, b] in &self.plan.hazards.checks {
            let (a, b) = (self.bounds(a), self.bounds(b));
            let [below, above] = [(a, b), (b, a)].map(|(low, high)| self.function.binary(Op::ULe, low[1], high[0]));
            let is_apart = self.function.binary(Op::Or, below, above);
            are_apart = self.function.binary(Op::And, are_apart, is_apart);
        }
        self.require(are_apart, Edge::new(self.nest.outer.header, phis));
        self.append_all(Phase::Head, |function, node| function.op(node) != Op::Load);
    }

    /// The lowest address that an access has in the group, and the end of the highest.
    fn bounds(&mut self, Span { address, size, directions: [falls, rises] }: Span) -> [Node; 2] {
        let (nest, trips) = (self.nest, self.nest.inner_trips);
        let start = self.function.edge(nest.entry).args[trips.counter.column];
        let ends = [self.function.int(Type::I64, 0), trips.rounds(self.function, start)];
        let [firsts, lasts] = ends.map(|done| self.addresses(address, done));
        // An extreme lies at the last step if the address may move towards it, and at the first if it may move away.
        let candidates = |towards: bool, away: bool| {
            [&firsts[..], &lasts[..]]
                .into_iter()
                .zip([away || !towards, towards])
                .filter(|it| it.1)
                .flat_map(|it| it.0)
                .copied()
                .collect()
        };
        let low = extreme(self.function, Op::UMin, candidates(falls, rises));
        let high = extreme(self.function, Op::UMax, candidates(rises, falls));
        [low, self.function.binary_int(Op::Add, high, size)]
    }

    /// What an address is in each iteration of the group, after `done` iterations of the inner loop.
    fn addresses(&mut self, address: Node, done: Node) -> Vec<Node> {
        let (function, nest, mut iterations) = (&mut *self.function, self.nest, self.iterations.clone());
        let may_matter = |variable: &&Induction| nest.sources(variable.phi) & !nest.sources(address) == 0;
        for iteration in &mut iterations {
            for variable in nest.inner.variables.iter().filter(may_matter) {
                let start = iteration.value(function, nest, function.edge(nest.entry).args[variable.column]);
                iteration.0.insert(variable.phi, variable.after(function, start, done));
            }
        }
        align_addresses(function, nest, &mut iterations, |other| other == address);
        iterations.iter_mut().map(|iteration| iteration.value(function, nest, address)).collect()
    }

    /// Whether an access of the inner loop has one address throughout, and can be made before it or after it.
    fn is_fixed(function: &Function, nest: &Nest<'_>, node: Node) -> bool {
        let is_access = |node: Node| matches!(function.op(node), Op::Load | Op::Store);
        let is_rival = |&(phase, other): &(Phase, Node)| {
            phase == Phase::Inner
                && other != node
                && is_access(other)
                && function.operand(other, 0) == function.operand(node, 0)
        };
        is_access(node)
            && nest.sources(function.operand(node, 0)) & (INNER_COUNTER | INNER_WORK) == 0
            && !nest.nodes.iter().any(is_rival)
    }

    fn inner_loop(&mut self) {
        let (nest, trips) = (self.nest, self.nest.inner_trips);
        let is_fixed =
            |op: Op| move |function: &Function, node| function.op(node) == op && Self::is_fixed(function, nest, node);
        self.append_all(Phase::Inner, is_fixed(Op::Load));
        let [body, after] = [(); 2].map(|()| self.function.add_block());
        let carried = self.add_inner_phis(body);
        self.function.jump(self.block, Edge::new(body, &carried.iter().map(|phi| phi.2).collect::<Vec<_>>()));
        align_addresses(self.function, nest, &mut self.iterations, |_| true);
        self.inner_body(body);

        let function = &mut *self.function;
        let back = function.edge(trips.onward()).args.clone();
        let next =
            |&(index, column, _): &(usize, usize, Node)| self.iterations[index].value(function, nest, back[column]);
        let nexts: Vec<Node> = carried.iter().map(next).collect();
        let terminator = function.blocks[nest.inner.header].terminator;
        let test = self.iterations[0].value(function, nest, function.operand(terminator, 0));
        function.position = function.position_of(terminator);
        let goes_on = function.binary_int(Op::Xor, test, trips.onward().index as i64);
        branch(function, body, goes_on, [Edge::new(body, &nexts), after.into()], self.plan.iterations[1]);
        self.block = after;
        self.append_all(Phase::Inner, is_fixed(Op::Store));
    }

    /// Gives each iteration the inner loop's phis; counters that start alike are shared. For each new phi it returns
    /// the iteration, the column of the original, and the first value.
    fn add_inner_phis(&mut self, body: Block) -> Vec<(usize, usize, Node)> {
        let (function, nest, mut carried) = (&mut *self.function, self.nest, Vec::<(usize, usize, Node)>::new());
        let (phis, starts) = (function.blocks[nest.inner.header].phis.clone(), function.edge(nest.entry).args.clone());
        for (index, iteration) in self.iterations.iter_mut().enumerate() {
            for (column, &phi) in phis.iter().enumerate() {
                let start = iteration.value(function, nest, starts[column]);
                let same = carried.iter().position(|other| (other.1, other.2) == (column, start));
                let copy = match same.filter(|_| nest.inner.variable(phi).is_some()) {
                    Some(place) => function.blocks[body].phis[place],
                    None => {
                        carried.push((index, column, start));
                        function.add_phi(body, function.ty(phi))
                    }
                };
                iteration.0.insert(phi, copy);
            }
        }
        carried
    }

    /// Only an access with the same address can touch what a store does. So a load takes the value of the last such
    /// access, and a store makes the one before it needless.
    fn inner_body(&mut self, body: Block) {
        let (function, nest) = (&mut *self.function, self.nest);
        let nodes = nest.nodes.iter().filter(|entry| entry.0 == Phase::Inner).map(|entry| entry.1);
        let nodes: Vec<Node> = nodes.filter(|&node| !Self::is_fixed(function, nest, node)).collect();
        let [mut held, mut unread] = [(); 2].map(|()| FxHashMap::<Node, Node>::default());
        for iteration in &mut self.iterations {
            for &node in &nodes {
                let (op, address) = (function.op(node), iteration.value(function, nest, function.operand(node, 0)));
                let is_read = |value: &Node| op == Op::Load && function.ty(*value) == function.ty(node);
                let known = held.get(&address).copied().filter(is_read);
                let copy = known.unwrap_or_else(|| iteration.append(function, nest, body, node));
                iteration.0.insert(node, copy);
                if op == Op::Store {
                    held.insert(address, function.operand(copy, 1));
                    unread.insert(address, copy).into_iter().for_each(|earlier| function.remove(earlier));
                } else if op == Op::Load && known.is_none() {
                    held.insert(address, copy);
                    unread.remove(&address);
                }
            }
        }
    }

    /// Ends the group, and gives the next values of the outer loop's phis.
    fn tails(&mut self, phis: &[Node]) -> Vec<Node> {
        let (function, nest, mut values) = (&mut *self.function, self.nest, phis.to_vec());
        let (originals, back) =
            (function.blocks[nest.outer.header].phis.clone(), function.edge(nest.outer_trips.onward()).args.clone());
        for iteration in &mut self.iterations {
            originals.iter().zip(&values).for_each(|(&phi, &value)| _ = iteration.0.entry(phi).or_insert(value));
            for &(_, node) in nest.nodes.iter().filter(|entry| entry.0 == Phase::Tail) {
                iteration.append(function, nest, self.block, node);
            }
            values = back.iter().map(|&next| iteration.value(function, nest, next)).collect();
        }
        for variable in &nest.outer.variables {
            values[variable.column] = stepped(function, variable, phis[variable.column], self.plan.factor);
        }
        values
    }
}
