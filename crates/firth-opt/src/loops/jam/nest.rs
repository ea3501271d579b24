//! The one path through an outer loop, and what each of its values depends on.
//!
//! The path has three *phases*: the head, an inner loop of one block, and the tail. A branch of the head must be
//! invariant, as the guard of the inner loop is, and the jammed nest only runs if that leads along the path.

use firth_ir::analysis::{EdgeRef, Loop};
use firth_ir::internal::*;
use firth_ir::{Block, Function, Node, Op};
use rustc_hash::FxHashMap;

use super::Refusal;
use crate::Context;
use crate::loops::induction::{Inductions, Trips};

/// The most blocks of a head or a tail, and the most values that the outer loop computes.
const MAX_BLOCKS: usize = 5;
const MAX_VALUES: usize = 160;

const NO_PATH: Refusal = "the loop around it has other branches";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Head,
    Inner,
    Tail,
}

/// The kinds of values that one is computed from, a bit for each. An invariant has none.
pub(super) type Sources = u8;

pub(super) const OUTER_COUNTER: Sources = 1;
pub(super) const HEAD_LOAD: Sources = 1 << 1;
/// A float operation of the head.
const HEAD_WORK: Sources = 1 << 2;
pub(super) const INNER_COUNTER: Sources = 1 << 3;
/// Any other phi or pinned node of the inner loop.
pub(super) const INNER_WORK: Sources = 1 << 4;
/// A pinned node of the tail, or what the outer iteration before has left.
const TAIL_WORK: Sources = 1 << 5;

pub(super) struct Nest<'a> {
    pub outer: Inductions<'a>,
    pub inner: Inductions<'a>,
    pub outer_trips: Trips,
    pub inner_trips: Trips,
    /// The edges of the head that a test chooses, and the one that enters the inner loop.
    pub guards: Vec<EdgeRef>,
    pub entry: EdgeRef,
    /// The pinned nodes, in order.
    pub nodes: Vec<(Phase, Node)>,
    /// What the other phis on the path stand for.
    pub arguments: FxHashMap<Node, Node>,
    /// The addresses of the inner loop that move by a constant from one outer iteration to the next, with that
    /// constant.
    pub strides: Vec<(Node, i64)>,
    sources: FxHashMap<Node, Sources>,
}

impl<'a> Nest<'a> {
    pub fn new(function: &Function, context: &'a Context<'_>, loops: [Loop; 2]) -> Result<Self, Refusal> {
        let (flow, homes) = (context.flow(function), context.homes(function));
        let [outer, inner] = loops.map(|this| Inductions::new(function, flow, homes, this));
        let trips = |this: &Inductions<'_>| {
            let trips = this.entry.and(this.trips).filter(|trips| function.edge(trips.onward()).target == this.header);
            trips.ok_or("the number of iterations is not known")
        };
        let (outer_trips, inner_trips) = (trips(&outer)?, trips(&inner)?);
        let (entry, (guards, nodes, arguments, strides, sources)) = (inner_trips.exit, Default::default());
        let mut nest =
            Nest { outer, inner, outer_trips, inner_trips, guards, entry, nodes, arguments, strides, sources };
        nest.follow_head(function).and_then(|()| nest.follow_tail(function)).ok_or(NO_PATH)?;
        let is_plain = |&(_, node): &(Phase, Node)| match function.op(node) {
            Op::Load | Op::Store => function.access(node).is_plain(),
            _ => function.is_pinned_for_exceptions(node),
        };
        if !nest.nodes.iter().all(is_plain) || nest.outer.variables.iter().any(|it| function.ty(it.phi).bits() < 32) {
            return Err("it does more than load, compute and store");
        }
        nest.find_sources(function).ok_or("it is too large")?;
        nest.find_strides(function, Inductions::new(function, flow, homes, loops[0]));
        nest.check_independence(function).map(|()| nest)
    }

    /// What a value of the path is computed from.
    pub fn sources(&self, node: Node) -> Sources {
        self.sources.get(&node).copied().unwrap_or(0)
    }

    fn add_block(&mut self, function: &Function, phase: Phase, block: Block) -> Option<()> {
        let this = if phase == Phase::Inner { self.inner.this } else { self.outer.this };
        self.nodes.extend(function.blocks[block].nodes.iter().map(|&node| (phase, node)));
        (self.outer.flow.loops.innermost(block) == Some(this)).then_some(())
    }

    /// Follows an edge to a block that is no header.
    fn cross(&mut self, function: &Function, edge: EdgeRef) -> Block {
        let edge = function.edge(edge);
        self.arguments.extend(function.blocks[edge.target].phis.iter().copied().zip(edge.args.iter().copied()));
        edge.target
    }

    fn follow_head(&mut self, function: &Function) -> Option<()> {
        let (dominators, mut block) = (&self.outer.flow.dominators, self.outer.header);
        for _ in 0..MAX_BLOCKS {
            self.add_block(function, Phase::Head, block)?;
            let leads_on = |next: Block| next > block && dominators.dominates(next, self.inner.header);
            let edge = EdgeRef { from: block, index: function.blocks[block].successors().position(leads_on)? };
            match (function.terminator_op(block), function.operands(function.blocks[block].terminator)) {
                (Op::Jump, _) => {}
                (Op::Branch, &[test]) if self.outer.is_invariant(test) => self.guards.push(edge),
                _ => return None,
            }
            if function.edge(edge).target == self.inner.header {
                self.entry = edge;
                return self.add_block(function, Phase::Inner, self.inner.header);
            }
            block = self.cross(function, edge);
        }
        None
    }

    fn follow_tail(&mut self, function: &Function) -> Option<()> {
        let mut edge = self.inner_trips.exit;
        for _ in 0..MAX_BLOCKS {
            if function.edge(edge).target <= edge.from {
                return None;
            }
            let block = self.cross(function, edge);
            self.add_block(function, Phase::Tail, block)?;
            if block == self.outer_trips.exit.from {
                return Some(());
            }
            edge = Some(EdgeRef { from: block, index: 0 }).filter(|_| function.terminator_op(block) == Op::Jump)?;
        }
        None
    }

    /// Works out the sources of all that the copies will need.
    fn find_sources(&mut self, function: &Function) -> Option<()> {
        for &phi in &function.blocks[self.outer.header].phis {
            self.sources.insert(phi, if self.outer.variable(phi).is_some() { OUTER_COUNTER } else { TAIL_WORK });
        }
        for &(phase, node) in &self.nodes {
            let own = match phase {
                Phase::Head if function.op(node) == Op::Load => HEAD_LOAD,
                Phase::Head => HEAD_WORK,
                Phase::Inner => INNER_WORK,
                Phase::Tail => TAIL_WORK,
            };
            self.sources.insert(node, own);
        }
        for (&phi, &start) in function.blocks[self.inner.header].phis.iter().zip(&function.edge(self.entry).args) {
            let start = self.trace(function, start)?;
            self.sources
                .insert(phi, if self.inner.variable(phi).is_some() { INNER_COUNTER | start } else { INNER_WORK });
        }
        let mut used: Vec<Node> = self.nodes.iter().flat_map(|&(_, node)| function.operands(node)).copied().collect();
        used.extend([self.inner_trips, self.outer_trips].iter().flat_map(|trips| &function.edge(trips.onward()).args));
        used.push(function.operand(function.blocks[self.inner.header].terminator, 0));
        used.into_iter().try_for_each(|node| self.trace(function, node).map(drop))
    }

    /// Each call that goes deeper first adds a value, so the recursion is bounded.
    fn trace(&mut self, function: &Function, node: Node) -> Option<Sources> {
        if self.outer.is_invariant(node) || self.sources.contains_key(&node) {
            return Some(self.sources(node));
        }
        let argument = self.arguments.get(&node).copied();
        if self.sources.len() > MAX_VALUES || (function.is_pinned(node) && argument.is_none()) {
            return None;
        }
        self.sources.insert(node, 0);
        let mut inputs = function.operands(node).iter().copied().chain(argument);
        let sources = inputs.try_fold(0, |all, input| Some(all | self.trace(function, input)?))?;
        self.sources.insert(node, sources);
        Some(sources)
    }

    /// `both` begins as the outer loop's inductions, and gets the inner counters that always start alike.
    fn find_strides(&mut self, function: &Function, mut both: Inductions<'_>) {
        both.variables.extend(self.inner.variables.iter().filter(|it| self.sources(it.phi) == INNER_COUNTER).copied());
        let step_of = |value: Node| self.outer.variable(value).map_or(0, |variable| variable.step);
        let stride = |access: Node| {
            let address = function.operand(access, 0);
            let sum = both.strided_address(function, address)?;
            let mut multiplied = sum.products().iter().flat_map(|(index, _)| &index.varying);
            let steps = sum.varying.iter().map(|term| term.factor.wrapping_mul(step_of(term.value)));
            let stride = i32::try_from(steps.fold(step_of(sum.base?), i64::wrapping_add)).ok()?;
            multiplied.all(|term| step_of(term.value) == 0).then_some((address, stride.into()))
        };
        self.strides = self.inner.accesses(function).filter_map(stride).collect();
    }

    /// Checks that all inner loops are as long, and that no head or inner loop needs a value from the tail before.
    fn check_independence(&self, function: &Function) -> Result<(), Refusal> {
        let (entry, back) = (function.edge(self.entry), function.edge(self.inner_trips.onward()));
        let ends = [entry.args[self.inner_trips.counter.column], self.inner_trips.bound];
        if !ends.iter().all(|&end| self.outer.is_invariant(end)) {
            return Err("its length changes from one entry to the next");
        }
        let early = self.nodes.iter().filter(|entry| entry.0 != Phase::Tail);
        let mut inputs = early.flat_map(|&(_, node)| function.operands(node)).chain(&entry.args).chain(&back.args);
        // The loads of the head come before the checks, so they must not depend on memory.
        let is_computed = |&(phase, node): &(Phase, Node)| {
            phase != Phase::Head
                || function.op(node) != Op::Load
                || self.sources(function.operand(node, 0)) & !OUTER_COUNTER == 0
        };
        match inputs.all(|&input| self.sources(input) & TAIL_WORK == 0) && self.nodes.iter().all(is_computed) {
            true => Ok(()),
            false => Err("an outer iteration needs a result of the one before"),
        }
    }
}
