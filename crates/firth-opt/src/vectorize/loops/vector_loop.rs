//! Building one vector loop.

use firth_ir::{Block, Edge, Function, Node, NodeData, Op, Type};

use super::plan::Plan;
use super::streams::Stream;
use crate::loops::branch;
use crate::vectorize::joint_access;
use crate::vectorize::lanes::{self, Lanes, Parts, even_lanes, interleave, reverse, splat};
use crate::vectorize::terms::{Source, Term};

/// The odds that the first vector loop goes round again, and that the second does.
const FIRST_ODDS: f32 = 8.0;
const SECOND_ODDS: f32 = 1.0;

/// The iterations that one vector loop does.
pub(super) struct Stretch<'a> {
    pub plan: &'a Plan<'a>,
    /// The arguments with which the original loop is entered, and the first address of each stream.
    pub starts: &'a [Node],
    pub firsts: &'a [Node],
    /// How many it does at once.
    pub factor: u32,
    /// How many are done before it and after it. They differ, by a multiple of `factor`.
    pub from: Node,
    pub to: Node,
}

impl Stretch<'_> {
    /// Builds the loop after the open block `before`. It takes the reductions' `totals`, and passes them on to `join`.
    pub fn build(&self, function: &mut Function, before: Block, totals: &[Node], join: Block) {
        let (plan, position) = (self.plan, function.position);
        let [block, after] = [(); 2].map(|()| function.add_block());
        let direction = if plan.descends() { -1 } else { 1 };
        let [first, end] = [self.from, self.to].map(|count| function.binary_int(Op::Mul, count, direction));
        function.jump(before, block);

        let lanes = Lanes::new(function, &plan.body.terms, &plan.recipe, self.factor);
        let mut body = VectorLoop { lanes, stretch: self, block, direction, carried: Vec::new() };
        let index = body.carry(first);
        plan.counters().for_each(|(term, ty)| body.counter(term, ty));
        for (place, stream) in plan.streams.iter().enumerate().filter(|&(place, stream)| stream.turn == place) {
            if stream.is_store { body.store(stream, index) } else { body.load(place, index) }
        }
        let reductions = || plan.reductions.iter().zip(totals);
        let vectors: Vec<Node> =
            reductions().map(|(reduction, &start)| reduction.accumulate(&mut body, start)).collect();
        body.list_pinned();
        body.lanes.function.position = position;
        let next = body.lanes.function.binary_int(Op::Add, index, direction * i64::from(self.factor));
        body.set_next(index, next);

        let (firsts, nexts): (Vec<Node>, Vec<Node>) = body.carried.into_iter().unzip();
        function.jump(before, Edge::new(block, &firsts));
        let runs_once = function.binary_int(Op::Add, first, direction * i64::from(self.factor)) == end;
        let goes_on = if runs_once { function.int(Type::Bool, 0) } else { function.binary(Op::Ne, next, end) };
        let odds = if self.factor == plan.factors[0] { FIRST_ODDS } else { SECOND_ODDS };
        branch(function, block, goes_on, [Edge::new(block, &nexts), after.into()], odds);
        let finished =
            reductions().zip(vectors).map(|((reduction, &start), vector)| reduction.finish(function, start, vector));
        let onward = Edge::new(join, &finished.collect::<Vec<_>>());
        function.jump(after, onward);
    }
}

/// The body of a vector loop, as it is being built.
pub(super) struct VectorLoop<'a> {
    pub lanes: Lanes<'a>,
    stretch: &'a Stretch<'a>,
    block: Block,
    /// One, or minus one if the lanes descend. The loop's index is this times the number of iterations done.
    direction: i64,
    /// The first and the next value of each phi.
    carried: Vec<(Node, Node)>,
}

impl VectorLoop<'_> {
    /// Adds a phi that begins as `first`.
    pub fn carry(&mut self, first: Node) -> Node {
        self.carried.push((first, Node::NONE));
        self.lanes.function.add_phi(self.block, self.lanes.function.ty(first))
    }

    pub fn set_next(&mut self, phi: Node, next: Node) {
        self.carried[self.lanes.function.phi_place(phi).1].1 = next;
    }

    fn list_pinned(&mut self) {
        self.lanes.function.blocks[self.block].nodes.append(&mut self.lanes.pinned);
    }

    /// The parts for a value of the original loop.
    fn parts(&mut self, value: Node, ty: Type) -> Parts {
        self.lanes.of(self.stretch.plan.body.term_of[&value], ty)
    }

    /// Provides the low bits of an induction variable.
    fn counter(&mut self, term: Term, ty: Type) {
        let Stretch { plan, starts, factor, from, .. } = *self.stretch;
        let Source::Counter(variable) = plan.body.terms.0[term].source else { unreachable!("it is a counter") };
        let (vector, count) = self.lanes.layout(ty);
        let plus = |function: &mut Function, base: Node, iterations: &dyn Fn(i64) -> i64| {
            let steps = function.vector_constant(vector, (0..).map(|lane| (iterations(lane) * variable.step) as u128));
            function.binary(Op::Add, base, steps)
        };
        let (direction, factor) = (self.direction, i64::from(factor));
        let start = variable.after(self.lanes.function, starts[variable.column], from);
        let start = splat(self.lanes.function, vector, start);
        let first = plus(self.lanes.function, start, &|lane| if direction > 0 { lane } else { factor - 1 - lane });
        let lowest = self.carry(first);
        let per_part = direction * i64::from(vector.lanes());
        let parts = (0..count as i64).map(|part| plus(self.lanes.function, lowest, &|_| part * per_part)).collect();
        self.lanes.provide(term, parts);
        let next = plus(self.lanes.function, lowest, &|_| factor);
        self.set_next(lowest, next);
    }

    /// The lowest address of a stream in one vector iteration.
    fn address(&mut self, place: usize, index: Node) -> Node {
        let (function, stride) = (&mut *self.lanes.function, self.stretch.plan.streams[place].address.stride);
        function.position = function.position_of(self.stretch.plan.streams[place].node);
        let offset = function.binary_int(Op::Mul, index, self.direction * stride);
        let earliest = function.binary(Op::PtrAdd, self.stretch.firsts[place], offset);
        function.binary_int(Op::PtrAdd, earliest, stride.min(0) * i64::from(self.stretch.factor - 1))
    }

    fn load(&mut self, place: usize, index: Node) {
        let (plan, stream) = (self.stretch.plan, &self.stretch.plan.streams[place]);
        let Some(&term) = plan.body.term_of.get(&stream.node) else { return };
        let (address, (vector, count)) = (self.address(place, index), self.lanes.layout(stream.ty));
        let function = &mut *self.lanes.function;
        let mut parts = if stream.spacing == 0 {
            let data = NodeData::new(Op::Load, stream.ty, &[address]).with_payload(function.node(stream.node).payload);
            let scalar = function.append(self.block, data);
            Parts::from_elem(splat(function, vector, scalar), count)
        } else {
            let access = joint_access(function, &[stream.node], stream.ty);
            let loads = lanes::loads(function, vector, count * stream.spacing.unsigned_abs() as usize, address, access);
            function.blocks[self.block].nodes.extend(&loads);
            loads
        };
        while parts.len() > count {
            parts = parts.chunks(2).map(|pair| even_lanes(function, pair[0], pair[1])).collect();
        }
        if plan.is_reversed(stream) {
            parts = reversed(function, &parts);
        }
        self.lanes.provide(term, parts);
    }

    /// Stores the whole group of a stream.
    fn store(&mut self, stream: &Stream, index: Node) {
        let plan = self.stretch.plan;
        let scalars: Vec<Node> = stream.group.iter().map(|&member| plan.streams[member].node).collect();
        let mut fields: Vec<Parts> =
            scalars.iter().map(|&store| self.parts(self.lanes.function.operand(store, 1), stream.ty)).collect();
        self.list_pinned();
        let (address, function) = (self.address(stream.group[0], index), &mut *self.lanes.function);
        // Four fields come into their order by way of two: the first with the third, and the second with the fourth.
        while fields.len() > 1 {
            let (low, high) = fields.split_at(fields.len() / 2);
            let merge =
                |(a, b): (&Parts, &Parts)| a.iter().zip(b).flat_map(|(&a, &b)| interleave(function, a, b)).collect();
            fields = low.iter().zip(high).map(merge).collect();
        }
        if plan.is_reversed(stream) {
            fields[0] = reversed(function, &fields[0]);
        }
        let stores = lanes::stores(function, &fields[0], address, joint_access(function, &scalars, stream.ty));
        function.blocks[self.block].nodes.extend(stores);
    }
}

fn reversed(function: &mut Function, parts: &[Node]) -> Parts {
    parts.iter().rev().map(|&part| reverse(function, part)).collect()
}
