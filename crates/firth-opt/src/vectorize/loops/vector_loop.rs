//! Building one vector loop.

use firth_ir::{Access, Block, Edge, Function, Node, NodeData, Op, Type};

use super::plan::Plan;
use super::scattered::Scalars;
use crate::loops::branch;
use crate::vectorize::joint_access;
use crate::vectorize::lanes::{self, Lanes, Parts, alternate_lanes, interleave, reverse, splat};
use crate::vectorize::recipe::mask_type;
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
    /// Builds the loop after the open block `before`. It takes the `totals` of the plan's columns, and passes them on to `join`.
    pub fn build(&self, function: &mut Function, before: Block, totals: &[Node], join: Block) {
        let (plan, position) = (self.plan, function.position);
        let [block, after] = [(); 2].map(|()| function.add_block());
        let direction = if plan.descends() { -1 } else { 1 };
        let [first, end] = [self.from, self.to].map(|count| function.binary_int(Op::Mul, count, direction));
        function.jump(before, block);

        let lanes = Lanes::new(function, &plan.body.terms, &plan.recipe, self.factor * plan.fields);
        let mut body = VectorLoop { lanes, stretch: self, block, direction, carried: Vec::new(), loaded: Vec::new() };
        let index = body.carry(first);
        plan.counters().for_each(|(term, ty)| body.counter(term, ty));
        let mut starts = totals[plan.reductions.len()..].iter().copied();
        let phis: Vec<Parts> = plan
            .body
            .carried
            .iter()
            .map(|carried| body.carry_term(carried.term, carried.column.and_then(|_| starts.next())))
            .collect();
        body.accesses(index);
        let lasts: Vec<Parts> = plan
            .body
            .carried
            .iter()
            .map(|carried| body.lanes.of(carried.next, plan.body.terms.0[carried.next].ty))
            .collect();
        phis.iter().flatten().zip(lasts.iter().flatten()).for_each(|(&phi, &next)| body.set_next(phi, next));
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
        let mut finished: Vec<Node> = finished.collect();
        finished.extend(self.carried_on(function, after, &lasts));
        function.jump(after, Edge::new(join, &finished));
    }

    /// The scalars with which the original loop would go on, given the last vectors of each carried value.
    fn carried_on(&self, function: &mut Function, after: Block, lasts: &[Parts]) -> Vec<Node> {
        let (carried, search) = (&self.plan.body.carried, self.plan.search.as_ref());
        let lanes: Vec<Vec<Node>> = lasts.iter().map(|parts| lanes::scalars(function, parts)).collect();
        let mut values: Vec<Node> = lanes.iter().map(|all| all[all.len() - 1]).collect();
        if let Some(search) = search {
            let first = carried.iter().position(|other| other.term == search.kept[0].term).expect("it is carried");
            let places = first..first + search.kept.len();
            values[places.clone()].copy_from_slice(&search.finish(function, after, &lanes[places]));
        }
        carried.iter().zip(values).filter_map(|(carried, value)| carried.column.and(Some(value))).collect()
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
    /// The vectors that each group has loaded since the last store, with its first stream.
    loaded: Vec<(usize, Parts)>,
}

impl VectorLoop<'_> {
    /// Adds a phi that begins as `first`.
    pub fn carry(&mut self, first: Node) -> Node {
        self.carried.push((first, Node::NONE));
        self.lanes.function.add_phi(self.block, self.lanes.function.ty(first))
    }

    /// Whether the lanes hold the iterations from the last to the first.
    pub fn descends(&self) -> bool {
        self.direction < 0
    }

    pub fn set_next(&mut self, phi: Node, next: Node) {
        self.carried[self.lanes.function.phi_place(phi).1].1 = next;
    }

    /// Provides the phis of a carried term, whose lanes all begin as `start`, or else as zero.
    fn carry_term(&mut self, term: Term, start: Option<Node>) -> Parts {
        let ty = self.stretch.plan.body.terms.0[term].ty;
        let ((vector, count), function) = (self.lanes.layout(ty), &mut *self.lanes.function);
        let start = start.unwrap_or_else(|| function.bits(ty, 0));
        let first = splat(function, vector, start);
        let phis: Parts = (0..count).map(|_| self.carry(first)).collect();
        self.lanes.provide(term, phis.clone());
        phis
    }

    /// Makes the loads and stores, each in its turn.
    fn accesses(&mut self, index: Node) {
        let (plan, mut scalars) = (self.stretch.plan, Scalars::new(self.stretch, self.block, index));
        let mut places: Vec<usize> = (0..plan.streams.len()).collect();
        places.sort_by_key(|&place| plan.streams[place].turn);
        places.dedup_by_key(|place| plan.streams[*place].turn);
        for place in places {
            let stream = &plan.streams[place];
            if stream.is_store {
                self.loaded.clear();
            }
            let is_by_lanes = !stream.is_store && (stream.is_scattered || plan.is_index(place));
            let loaded = if is_by_lanes { scalars.load(self.lanes.function, place) } else { Vec::new() };
            match (stream.mask, stream.is_scattered, stream.is_store) {
                (Some(mask), ..) => self.masked(place, index, mask),
                (_, false, false) => self.load(place, index),
                (_, false, true) => self.store(place, index),
                (_, true, false) => self.gather(place, &loaded),
                (_, true, true) => {
                    let parts = self.parts(self.lanes.function.operand(stream.node, 1), stream.ty);
                    self.list_pinned();
                    let values = lanes::scalars(self.lanes.function, &parts);
                    scalars.store(self.lanes.function, place, &values);
                }
            }
        }
    }

    fn gather(&mut self, place: usize, scalars: &[Node]) {
        let (plan, stream) = (self.stretch.plan, &self.stretch.plan.streams[place]);
        let Some(&term) = plan.body.term_of.get(&stream.node) else { return };
        let vector = self.lanes.layout(stream.ty).0;
        let parts = scalars
            .chunks(vector.lanes() as usize)
            .map(|some| lanes::gather(self.lanes.function, vector, some))
            .collect();
        self.lanes.provide(term, parts);
    }

    fn masked(&mut self, place: usize, index: Node, mask: Term) {
        let (plan, stream) = (self.stretch.plan, &self.stretch.plan.streams[place]);
        let term = plan.body.term_of.get(&stream.node);
        if !stream.is_store && term.is_none() {
            return;
        }
        let masks = self.lanes.of(mask, mask_type(stream.ty));
        let values = stream.is_store.then(|| self.parts(self.lanes.function.operand(stream.node, 1), stream.ty));
        self.list_pinned();
        let (first, vector) = (self.address(place, index), self.lanes.layout(stream.ty).0);
        let function = &mut *self.lanes.function;
        let access = |(part, &mask): (usize, &Node)| {
            let address = function.binary_int(Op::PtrAdd, first, part as i64 * i64::from(vector.bytes()));
            let data = match &values {
                Some(values) if stream.is_blended => {
                    let access = Access::aligned(1).pack();
                    let old =
                        function.append(self.block, NodeData::new(Op::Load, vector, &[address]).with_payload(access));
                    NodeData::new(Op::Store, Type::Void, &[address, function.select(mask, values[part], old)])
                        .with_payload(access)
                }
                Some(values) => NodeData::new(Op::MaskedStore, Type::Void, &[address, mask, values[part]]),
                None => NodeData::new(Op::MaskedLoad, vector, &[address, mask]),
            };
            function.append(self.block, data)
        };
        let parts = masks.iter().enumerate().map(access).collect();
        term.into_iter().zip([parts]).for_each(|(&term, parts)| self.lanes.provide(term, parts));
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
        let (first, count) = (stream.group.first().copied().unwrap_or(place), self.lanes.layout(stream.ty).1);
        let known = self.loaded.iter().find(|entry| entry.0 == first).map(|entry| entry.1.clone());
        let mut parts = known.unwrap_or_else(|| self.load_group(first, index));
        let (mut field, function) =
            (plan.streams[first].field_of(stream).unwrap_or(0) as u32, &mut *self.lanes.function);
        while parts.len() > count {
            parts = parts.chunks(2).map(|pair| alternate_lanes(function, pair[0], pair[1], field % 2)).collect();
            field /= 2;
        }
        if plan.is_reversed(stream) {
            parts = reversed(function, &parts);
        }
        self.lanes.provide(term, parts);
    }

    /// The vectors from the address of a stream on, with whatever lies between its elements.
    fn load_group(&mut self, place: usize, index: Node) -> Parts {
        let (streams, stream) = (&self.stretch.plan.streams, &self.stretch.plan.streams[place]);
        let (address, (vector, count)) = (self.address(place, index), self.lanes.layout(stream.ty));
        let function = &mut *self.lanes.function;
        let scalars: Vec<Node> = stream.group.iter().chain([&place]).map(|&member| streams[member].node).collect();
        let parts = if stream.spacing == 0 {
            let access =
                scalars.iter().fold(function.access(stream.node), |all, &one| all.either(function.access(one)));
            let scalar =
                function.append(self.block, NodeData::new(Op::Load, stream.ty, &[address]).with_payload(access.pack()));
            Parts::from_elem(splat(function, vector, scalar), count)
        } else {
            let access = joint_access(function, &scalars, stream.ty);
            let loads = lanes::loads(function, vector, count * stream.spacing.unsigned_abs() as usize, address, access);
            function.blocks[self.block].nodes.extend(&loads);
            loads
        };
        self.loaded.push((place, parts.clone()));
        parts
    }

    /// Stores the whole group of a stream.
    fn store(&mut self, place: usize, index: Node) {
        let (plan, stream) = (self.stretch.plan, &self.stretch.plan.streams[place]);
        let scalars: Vec<Node> = stream.group.iter().map(|&member| plan.streams[member].node).collect();
        // The term of a record's first field has the lanes of all.
        let computed = &scalars[..scalars.len() / plan.fields as usize];
        let mut fields: Vec<Parts> =
            computed.iter().map(|&store| self.parts(self.lanes.function.operand(store, 1), stream.ty)).collect();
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
