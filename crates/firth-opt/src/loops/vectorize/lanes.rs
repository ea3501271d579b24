//! Building the body of a vector loop.
//!
//! A value becomes as many vectors as its iterations fill, so wide types have more *parts* than narrow ones. A `bool`
//! becomes masks, at whatever width its user wants. Promises not to wrap are dropped, since they would poison lanes
//! that a select throws away.

use firth_ir::eval::from_lanes;
use firth_ir::{Access, Block, Edge, Flags, Function, Node, NodeData, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::VECTOR_BITS;
use super::plan::{Plan, Stream};

/// The vectors for one value, from the earliest iterations.
type Parts = SmallVec<[Node; 4]>;

pub(super) struct Lanes<'a> {
    pub function: &'a mut Function,
    plan: &'a Plan<'a>,
    body: Block,
    /// The arguments with which the original loop was entered.
    starts: &'a [Node],
    /// The parts of each value, and of each `bool` for each width.
    known: FxHashMap<(Node, u32), Parts>,
    /// The first and the next value of each of the body's phis.
    carried: Vec<(Node, Node)>,
}

pub(super) fn vector_of(ty: Type) -> Type {
    ty.vector(VECTOR_BITS).expect("the plan allows only types that have vectors")
}

fn integers(bits: u32) -> Type {
    vector_of(Type::int(bits).expect("lanes have the widths of integers"))
}

pub(super) fn bitcast(function: &mut Function, ty: Type, vector: Node) -> Node {
    if function.ty(vector) == ty { vector } else { function.unary(Op::Bitcast, ty, vector) }
}

/// The vector whose each lane is the one of `a` and then `b` that `source` gives for it.
pub(super) fn shuffle(function: &mut Function, a: Node, b: Node, source: impl Fn(u32) -> u32) -> Node {
    let ty = function.ty(a);
    let indices = function.bits(ty, from_lanes(ty, (0..).map(|lane| source(lane).into())));
    function.make(NodeData::new(Op::Shuffle, ty, &[a, b, indices]))
}

impl<'a> Lanes<'a> {
    pub fn new(function: &'a mut Function, plan: &'a Plan<'a>, body: Block, starts: &'a [Node]) -> Self {
        Lanes { function, plan, body, starts, known: FxHashMap::default(), carried: Vec::new() }
    }

    /// Adds a phi to the body.
    pub fn carry(&mut self, ty: Type, first: impl FnOnce(&mut Function) -> Node) -> Node {
        self.carried.push((first(self.function), Node::NONE));
        self.function.add_phi(self.body, ty)
    }

    pub fn set_next(&mut self, phi: Node, next: Node) {
        self.carried[self.function.phi_place(phi).1].1 = next;
    }

    /// The edge into the body, and the one that goes round again.
    pub fn into_edges(self) -> (Edge, Edge) {
        let (firsts, nexts): (Vec<Node>, Vec<Node>) = self.carried.into_iter().unzip();
        (Edge::new(self.body, &firsts), Edge::new(self.body, &nexts))
    }

    fn part_count(&self, bits: u32) -> usize {
        (self.plan.factor * bits / VECTOR_BITS) as usize
    }

    /// Adds the loads or stores for an access that begins at `first`, when `index` iterations are done.
    pub fn access(&mut self, stream: &Stream, first: Node, index: Node) {
        let (node, access) = (stream.node, self.function.access(stream.node));
        let stored = (self.function.op(node) == Op::Store).then(|| self.of(self.function.operand(node, 1)));
        self.function.position = self.function.position_of(node);
        let offset = self.function.binary_int(Op::Mul, index, stream.address.stride);
        let address = self.function.binary(Op::PtrAdd, first, offset);
        let parts = if stream.address.stride == 0 {
            let value = self
                .function
                .append(self.body, NodeData::new(Op::Load, stream.ty, &[address]).with_payload(access.pack()));
            self.splat(value)
        } else {
            // The tag's member describes one element, not its neighbours.
            let tag = firth_ir::AliasTag::new(access.tag.class(), 0);
            let payload = Access::aligned(access.align.min(stream.ty.bytes())).tagged(tag).pack();
            let one_part = |part: usize| {
                let address = self.function.binary_int(Op::PtrAdd, address, part as i64 * i64::from(VECTOR_BITS / 8));
                let data = match &stored {
                    Some(parts) => NodeData::new(Op::Store, Type::Void, &[address, parts[part]]),
                    None => NodeData::new(Op::Load, vector_of(stream.ty), &[address]),
                };
                self.function.append(self.body, data.with_payload(payload))
            };
            (0..(self.plan.factor * stream.ty.bits() / VECTOR_BITS) as usize).map(one_part).collect()
        };
        self.known.insert((node, 0), parts);
    }

    fn splat(&mut self, value: Node) -> Parts {
        let ty = self.function.ty(value);
        Parts::from_elem(self.function.unary(Op::Splat, vector_of(ty), value), self.part_count(ty.bits()))
    }

    /// The parts of a value that is not a `bool`.
    pub fn of(&mut self, node: Node) -> Parts {
        if let Some(parts) = self.known.get(&(node, 0)) {
            return parts.clone();
        }
        let data = *self.function.node(node);
        let extends_bool = |function: &Function| function.ty(data.operand(0)) == Type::Bool;
        let parts = match data.op {
            _ if self.plan.inductions.is_invariant(node) => self.splat(node),
            Op::Phi => self.counter(node),
            Op::SignExtend if extends_bool(self.function) => self.masks(data.operand(0), data.ty),
            Op::ZeroExtend if extends_bool(self.function) => {
                let (masks, zero) = (self.masks(data.operand(0), data.ty), self.function.bits(vector_of(data.ty), 0));
                masks.into_iter().map(|mask| self.function.binary(Op::Sub, zero, mask)).collect()
            }
            Op::ZeroExtend | Op::SignExtend | Op::Truncate => {
                let parts = self.of(data.operand(0));
                self.resize(parts, data.ty.bits(), data.op)
            }
            _ => self.lane_by_lane(node, vector_of(data.ty)),
        };
        self.known.insert((node, 0), parts.clone());
        parts
    }

    /// The parts of a `bool`, as masks that are as wide as `ty`.
    pub fn masks(&mut self, node: Node, ty: Type) -> Parts {
        if let Some(parts) = self.known.get(&(node, ty.bits())) {
            return parts.clone();
        }
        let (data, wanted) = (*self.function.node(node), integers(ty.bits()));
        let parts = match data.op {
            _ if self.plan.inductions.is_invariant(node) => {
                let mask = self.function.unary(Op::SignExtend, wanted.lane(), node);
                self.splat(mask)
            }
            op if op.is_test() => {
                let masks = self.lane_by_lane(node, integers(self.function.ty(data.operand(0)).bits()));
                self.resize(masks, ty.bits(), Op::SignExtend)
            }
            _ => self.lane_by_lane(node, wanted),
        };
        self.known.insert((node, ty.bits()), parts.clone());
        parts
    }

    fn lane_by_lane(&mut self, node: Node, ty: Type) -> Parts {
        let (data, operands) = (*self.function.node(node), Parts::from(self.function.operands(node)));
        let parts_of = |operand| {
            if self.function.ty(operand) == Type::Bool { self.masks(operand, ty.lane()) } else { self.of(operand) }
        };
        let operands: SmallVec<[Parts; 3]> = operands.into_iter().map(parts_of).collect();
        self.function.position = self.function.position_of(node);
        let one_part = |part: usize| {
            let operands: Parts = operands.iter().map(|parts| parts[part]).collect();
            self.function.make(NodeData::new(data.op, ty, &operands).with_flags(data.flags & Flags::FAST_MATH))
        };
        (0..operands[0].len()).map(one_part).collect()
    }

    /// The values of an induction variable.
    fn counter(&mut self, phi: Node) -> Parts {
        let variable = *self.plan.inductions.variable(phi).expect("the plan allows no other phi");
        let ty = vector_of(self.function.ty(phi));
        let plus = |function: &mut Function, vector, iterations: &dyn Fn(u32) -> u32| {
            let steps = function
                .bits(ty, from_lanes(ty, (0..).map(|lane| (i64::from(iterations(lane)) * variable.step) as u128)));
            function.binary(Op::Add, vector, steps)
        };
        let start = self.splat(self.starts[variable.column])[0];
        let (lowest, factor) = (self.carry(ty, |function| plus(function, start, &|lane| lane)), self.plan.factor);
        let next = plus(self.function, lowest, &|_| factor);
        self.set_next(lowest, next);
        let later = |part| if part == 0 { lowest } else { plus(self.function, lowest, &|_| part * ty.lanes()) };
        (0..factor / ty.lanes()).map(later).collect()
    }

    /// Halves or doubles the width of integer lanes until it is `bits`.
    fn resize(&mut self, mut parts: Parts, bits: u32, extension: Op) -> Parts {
        let function = &mut *self.function;
        loop {
            let ty = function.ty(parts[0]);
            let (width, count) = (ty.lane().bits(), ty.lanes());
            let mut resized = Parts::new();
            if width > bits {
                for pair in parts.chunks(2) {
                    let [low, high] = [pair[0], pair[1]].map(|part| bitcast(function, integers(width / 2), part));
                    resized.push(shuffle(function, low, high, |lane| 2 * lane));
                }
            } else if width < bits {
                for part in parts {
                    let zero = function.bits(ty, 0);
                    let upper = if extension == Op::SignExtend { function.binary(Op::SLt, part, zero) } else { zero };
                    for first in [0, count / 2] {
                        let interleaved = shuffle(function, part, upper, |lane| first + lane / 2 + lane % 2 * count);
                        resized.push(bitcast(function, integers(2 * width), interleaved));
                    }
                }
            } else {
                return parts;
            }
            parts = resized;
        }
    }
}
