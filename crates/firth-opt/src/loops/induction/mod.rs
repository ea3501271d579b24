//! Induction variables: the phis of a loop's header that grow by a constant in each iteration.
//!
//! [`linear`] describes addresses in terms of them, and [`trips`] finds how often a loop runs. Nothing here adds a
//! node until a pass asks for one, so a pass that finds nothing to do leaves the function as it was.

mod linear;
mod trips;

use std::cell::OnceCell;

use firth_ir::analysis::{ControlFlow, EdgeRef, FactCache, Facts, Loop};
use firth_ir::internal::*;
use firth_ir::{Block, Flags, Function, Node, Op, Table, Type};
use smallvec::SmallVec;

use crate::memory::may_stop;
pub(crate) use linear::{Linear, Term, Widening};
pub(crate) use trips::Trips;

/// A phi whose next value is itself plus a constant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Induction {
    pub phi: Node,
    /// The place of its argument on the edges to the header.
    pub column: usize,
    pub next: Node,
    /// Zero stands for [an invariant](Inductions::with_variable_steps): the operand of `next` that is not the phi.
    pub step: i64,
    /// The ways in which the step does not wrap.
    pub flags: Flags,
    /// Whether it starts at zero or above, and rises without signed overflow.
    pub is_non_negative: bool,
    /// For a 32-bit counter, the least and the greatest value that it takes as an unsigned number, if that is known.
    pub span: Option<[i64; 2]>,
}

impl Induction {
    /// Its value after `iterations`, an `i64`, if it began as `start`.
    pub fn after(&self, function: &mut Function, start: Node, iterations: Node) -> Node {
        advance(function, function.op(self.next), start, self.step, iterations)
    }
}

/// `start` plus `steps`, an `i64`, times `step`. `op` is `ptradd` only where the sum is sure to lie in the same object.
pub(crate) fn advance(function: &mut Function, op: Op, start: Node, step: i64, steps: Node) -> Node {
    let distance = function.binary_int(Op::Mul, steps, step);
    let distance = function.resize(Op::ZeroExtend, function.ty(start), distance);
    function.binary(op, start, distance)
}

/// The greatest multiple of `factor` that is no more than a count. It is worked out in the width that
/// the count came from, where the loop's counter needs it too.
pub(crate) fn round_down(function: &mut Function, count: Node, factor: u32) -> Node {
    let is_extended = function.op(count) == Op::ZeroExtend && function.ty(function.operand(count, 0)) == Type::I32;
    let narrow = if is_extended { function.operand(count, 0) } else { count };
    let rounded = if factor.is_power_of_two() {
        function.binary_int(Op::And, narrow, -i64::from(factor))
    } else {
        let groups = function.binary_int(Op::UDiv, narrow, factor.into());
        function.binary_int(Op::Mul, groups, factor.into())
    };
    function.resize(Op::ZeroExtend, Type::I64, rounded)
}

/// One loop with its induction variables.
pub(crate) struct Inductions<'a> {
    pub flow: &'a ControlFlow,
    homes: &'a Table<Node, Block>,
    pub this: Loop,
    pub header: Block,
    /// An edge that enters the loop, if all of them give each induction variable the same first value.
    pub entry: Option<EdgeRef>,
    pub variables: SmallVec<[Induction; 2]>,
    /// A test that is made in every iteration, and that ends the loop after a known number of them.
    pub trips: Option<Trips>,
    has_other_exits: OnceCell<bool>,
}

impl<'a> Inductions<'a> {
    /// Analyses a loop, given the [`homes`](firth_ir::analysis::homes) of the nodes.
    pub fn new(function: &Function, flow: &'a ControlFlow, homes: &'a Table<Node, Block>, this: Loop) -> Self {
        let header = flow.loops[this].header;
        let columns = 0..function.blocks[header].phis.len();
        let variables: SmallVec<_> = columns.filter_map(|column| induction(function, flow, this, column)).collect();
        let starts = |edge| variables.iter().map(move |known: &Induction| function.edge(edge).args[known.column]);
        let mut entries = flow.loops.entries(&flow.cfg, this);
        let entry = entries.next().filter(|&first| entries.all(|other| starts(other).eq(starts(first))));
        let has_other_exits = OnceCell::new();
        let mut found = Inductions { flow, homes, this, header, entry, variables, trips: None, has_other_exits };
        found.trips = Trips::find(function, &found);
        if let Some(trips) = found.trips {
            let flags = trips.proven_flags(function, &found);
            let span = trips.span(function, &found, flags | trips.counter.flags);
            let counter = found.variables.iter_mut().find(|known| known.phi == trips.counter.phi);
            let counter = counter.expect("the counter is an induction variable");
            (counter.flags, counter.span) = (counter.flags | flags, span);
            if span.is_some_and(|[_, high]| high + counter.step <= u32::MAX.into()) {
                counter.flags |= Flags::NO_UNSIGNED_WRAP;
            }
        }
        found
    }

    /// Adds the 32-bit phis that grow or shrink by an invariant, as in `ix += incx`. A sum that has one of them has no
    /// [constant stride](Inductions::has_constant_stride), so this is only for a pass that asks that.
    pub fn with_variable_steps(mut self, function: &Function) -> Self {
        for (column, &phi) in function.blocks[self.header].phis.iter().enumerate() {
            let Some(next) = next_value(function, self.flow, self.this, column) else { continue };
            let is_step = |step: Node| function.op(step) != Op::Const && self.is_invariant(step);
            let takes_step = match (function.op(next), function.operands(next)) {
                (Op::Add | Op::Sub, &[first, step]) if first == phi => is_step(step),
                (Op::Add, &[step, second]) => second == phi && is_step(step),
                _ => false,
            };
            if takes_step && function.ty(phi) == Type::I32 {
                let flags = function.node(next).flags;
                self.variables.push(Induction {
                    phi,
                    column,
                    next,
                    step: 0,
                    flags,
                    is_non_negative: false,
                    span: None,
                });
            }
        }
        self
    }

    pub fn has_constant_stride(&self, sum: &Linear) -> bool {
        let is_constant = |term: &Term| self.variable(term.value).is_some_and(|variable| variable.step != 0);
        sum.varying.iter().all(is_constant) && sum.products().iter().all(|(index, _)| self.has_constant_stride(index))
    }

    /// All the edges that enter the loop.
    pub fn entries(&self) -> impl Iterator<Item = EdgeRef> + use<'a> {
        self.flow.loops.entries(&self.flow.cfg, self.this)
    }

    /// Whether a node has the same value in every iteration.
    pub fn is_invariant(&self, node: Node) -> bool {
        !self.flow.loops.contains(self.this, self.homes[node])
    }

    /// The block of a pinned node, or the first in which a floating one can be computed.
    pub fn home(&self, node: Node) -> Block {
        self.homes[node]
    }

    /// The induction variable that is this phi.
    pub fn variable(&self, phi: Node) -> Option<&Induction> {
        self.variables.iter().find(|known| known.phi == phi)
    }

    /// Whether a pointer that grows by `step` can end the loop in place of the counter, by reaching its last value.
    /// That value must not wrap round into the pointer's way, as it could if the bound were one that is never reached.
    pub fn can_keep_pace(&self, function: &Function, step: i64) -> bool {
        let Some(trips) = self.trips else { return false };
        function.ty(trips.counter.phi).bits() <= 32 || step % 2 != 0 || !self.has_other_exits(function)
    }

    /// Whether there is more than one way out of the loop, if a call that does not return counts as one.
    pub fn has_other_exits(&self, function: &Function) -> bool {
        *self.has_other_exits.get_or_init(|| {
            self.flow.loops.exits(function, self.this).count() > 1
                || self.nodes(function).any(|node| may_stop(function, node))
        })
    }

    /// The pinned nodes, without the phis and the terminators.
    pub fn nodes<'f>(&'f self, function: &'f Function) -> impl Iterator<Item = Node> + 'f {
        self.flow.loops.blocks(self.this).iter().flat_map(|&block| &function.blocks[block].nodes).copied()
    }

    /// The loads and stores.
    pub fn accesses<'f>(&'f self, function: &'f Function) -> impl Iterator<Item = Node> + 'f {
        self.nodes(function).filter(|&node| matches!(function.op(node), Op::Load | Op::Store))
    }

    /// Whether one of the loop's pinned nodes comes before the test in every iteration.
    pub fn precedes_test(&self, node: Node) -> bool {
        self.trips.is_some_and(|trips| self.flow.dominators.dominates(self.homes[node], trips.exit.from))
    }

    /// A pointer that can end the loop in place of the counter. Every iteration accesses it, so it has a definite value
    /// and does not wrap.
    pub fn pacemaker(&self, function: &Function) -> Option<Induction> {
        let counter = Some(self.trips?.counter).filter(|counter| function.op(counter.next) != Op::PtrAdd)?;
        let certain = self.accesses(function).filter(|&access| self.precedes_test(access));
        let bases = certain.map(|access| function.base_and_offset(function.operand(access, 0)).0);
        let mut pointers = bases.filter_map(|base| self.variable(base));
        pointers.find(|pointer| pointer.phi != counter.phi && self.can_keep_pace(function, pointer.step)).copied()
    }

    /// Whether the counter's start or bound is computed anew in each iteration of a loop around this one.
    pub fn has_varying_length(&self, function: &Function) -> bool {
        let Some((entry, trips)) = self.entry.zip(self.trips) else { return true };
        let ends = [function.edge(entry).args[trips.counter.column], trips.bound];
        let mut outer = self.flow.loops.around(self.header).filter(|&outer| outer != self.this);
        outer.next().is_some_and(|outer| ends.iter().any(|&end| self.flow.loops.contains(outer, self.homes[end])))
    }

    /// Whether it counts a quantity down in steps that dwarf what it accesses, as in
    /// `for (; n >= 255; n -= 255) *p++ = 255`. Without a profile, such a loop is taken to go round once or twice.
    pub fn counts_off_in_bulk(&self, function: &Function) -> bool {
        const RATIO: u64 = 64;
        let Some(trips) = self.trips.filter(|trips| trips.counter.step < 0 && function.entry_count.is_none()) else {
            return false;
        };
        let is_dwarfed = |access| {
            let address = self.linear_address(function, function.operand(access, 0));
            address.is_some_and(|address| {
                address.stride.unsigned_abs().max(1) <= trips.counter.step.unsigned_abs() / RATIO
            })
        };
        self.accesses(function).next().is_some() && self.accesses(function).all(is_dwarfed)
    }

    /// The first value of an induction variable, if all entries agree on it.
    pub fn start(&self, function: &Function, variable: &Induction) -> Option<Node> {
        Some(function.edge(self.entry?).args[variable.column])
    }
}

/// What all back edges pass to the phi in a column of the header.
fn next_value(function: &Function, flow: &ControlFlow, this: Loop, column: usize) -> Option<Node> {
    let mut nexts = flow.loops.back_edges(&flow.cfg, this).map(|edge| function.edge(edge).args[column]);
    nexts.next().filter(|&first| nexts.all(|other| other == first))
}

/// The phi in a column of the header, if it is an induction variable.
fn induction(function: &Function, flow: &ControlFlow, this: Loop, column: usize) -> Option<Induction> {
    let phi = function.blocks[flow.loops[this].header].phis[column];
    let next = next_value(function, flow, this, column)?;
    let data = function.node(next);
    if !matches!(data.op, Op::Add | Op::PtrAdd) || data.operand(0) != phi || data.ty.bits() < 8 {
        return None;
    }
    let step = function.signed_constant(data.operand(1)).filter(|&step| step != 0 && i32::try_from(step).is_ok())?;
    let is_non_negative =
        step > 0 && Facts::new(function, &flow.cfg, &FactCache::default()).is_non_negative(phi, Function::ENTRY);
    let flags = if step > 0 { data.flags } else { data.flags.without(Flags::NO_UNSIGNED_WRAP) };
    Some(Induction { phi, column, next, step, flags, is_non_negative, span: None })
}

/// The loops that are one block with one way out, which is the shape that rotation and if-conversion aim for.
pub(crate) fn single_block_loops<'a>(function: &'a Function, flow: &'a ControlFlow) -> impl Iterator<Item = Loop> + 'a {
    flow.loops.all().filter(move |&this| match flow.loops.blocks(this) {
        &[block] => function.terminator_op(block) == Op::Branch && flow.loops.exits(function, this).count() == 1,
        _ => false,
    })
}
