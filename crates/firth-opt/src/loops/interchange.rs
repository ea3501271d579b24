//! Loop interchange: lets the counter that takes the shortest steps through memory be the inner one.
//!
//! ```text
//! for i: for j: a[j][i] += b[j][i]   =>   for j: for i: a[j][i] += b[j][i]
//! ```
//!
//! It takes two loops of constant length, of which the outer holds nothing but the inner. No block moves: each loop
//! gets a counter that runs as the other's did. Two iterations change their order if the first has the lesser `i` and
//! the greater `j`, so no such two may touch the same bytes, unless both read (Allen and Kennedy, 1984).

use firth_ir::analysis::{ControlFlow, EdgeRef, Location, Loop};
use firth_ir::internal::*;
use firth_ir::{Block, Function, Node, Op, Table};

use super::induction::{Induction, Inductions, Linear};
use crate::{Context, Pass};

pub(crate) const PASS: Pass =
    Pass::new("interchange-loops", "makes the loop with the shorter steps the inner one", run);

/// The most accesses of a nest, since each pair is compared, and the most rows apart that two of them may meet.
const MAX_ACCESSES: usize = 16;
const MAX_ROWS: i64 = 64;
/// The lengths of the loops that are interchanged.
const MIN_LENGTH: u32 = 8;
const MAX_LENGTH: u32 = 1 << 13;
/// A step of this many bytes or more takes a new line of the cache each time.
const LINE: i64 = 64;

/// One loop of a nest.
struct Level {
    counter: Induction,
    start: Node,
    length: i64,
    entry: EdgeRef,
    back: EdgeRef,
}

struct Access {
    node: Node,
    location: Location,
    is_store: bool,
    address: Linear,
    /// How far the outer and the inner loop move it.
    strides: [i64; 2],
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if function.is_straight() || context.prefers_size() {
        return false;
    }
    let flow = context.flow(function);
    let plan = |inner: Loop| {
        let nest = [only_loop_around(function, flow, inner)?, inner];
        plan(function, context, context.homes(function), nest)
    };
    let plans: Vec<[Level; 2]> = flow.loops.all().filter_map(plan).collect();
    for [outer, inner] in &plans {
        let branch = function.blocks[inner.back.from].terminator;
        context.remark(function, branch, || "interchanged with the loop around it".to_owned());
        outer.count_as(function, inner);
        inner.count_as(function, outer);
    }
    !plans.is_empty()
}

/// The loop that holds an innermost one and nothing else, if both have a single phi.
fn only_loop_around(function: &Function, flow: &ControlFlow, inner: Loop) -> Option<Loop> {
    let (loops, header) = (&flow.loops, flow.loops[inner].header);
    let outer = loops.around(header).nth(1).filter(|_| loops[inner].is_innermost)?;
    let is_bare = |&block: &Block| {
        let (data, is_header) = (&function.blocks[block], block == loops[outer].header);
        loops.contains(inner, block) || (data.nodes.is_empty() && data.phis.len() == usize::from(is_header))
    };
    let is_perfect = loops.blocks(outer).len() == loops.blocks(inner).len() + 2
        && function.terminator_op(loops[outer].header) == Op::Jump
        && function.blocks[header].phis.len() == 1
        && loops.blocks(outer).iter().all(is_bare);
    is_perfect.then_some(outer)
}

fn plan(function: &Function, context: &Context<'_>, homes: &Table<Node, Block>, nest: [Loop; 2]) -> Option<[Level; 2]> {
    let [outer, inner] = nest.map(|this| Inductions::new(function, context.flow(function), homes, this));
    let counters = [outer.trips?.counter, inner.trips?.counter];
    let mut both = Inductions::new(function, context.flow(function), homes, nest[0]);
    both.variables.extend(inner.variables.iter().copied());
    let nodes = inner.nodes(function).filter(|&node| !function.is_pinned_for_exceptions(node)).take(MAX_ACCESSES + 1);
    let accesses: Vec<Access> =
        nodes.map(|node| Access::new(function, &both, counters, node)).collect::<Option<_>>()?;
    let traffic = |level: usize| accesses.iter().map(|access| access.strides[level].abs().min(LINE)).sum::<i64>();
    if accesses.len() > MAX_ACCESSES || 2 * traffic(0) >= traffic(1) {
        return None;
    }
    let (levels, memory) = ([Level::new(function, &outer)?, Level::new(function, &inner)?], context.memory(function));
    let keeps_order = |first: &Access, second: &Access| match first.address.distance_to(&second.address) {
        _ if !first.is_store && !second.is_store => true,
        Some(distance) => !first.may_cross(second, distance, &levels),
        None => !memory.may_meet(function, first.node, second.node),
    };
    accesses.iter().all(|first| accesses.iter().all(|second| keeps_order(first, second))).then_some(levels)
}

impl Access {
    fn new(function: &Function, both: &Inductions<'_>, counters: [Induction; 2], node: Node) -> Option<Access> {
        let is_store = function.op(node) == Op::Store;
        if !(is_store || function.op(node) == Op::Load) || !function.access(node).is_plain() {
            return None;
        }
        let location = Location::read_by(function, node).or_else(|| Location::written_by(function, node))?;
        let address = both.linear_address(function, function.operand(node, 0))?;
        let stride = |counter: Induction| {
            let terms = address.varying.iter().filter(|term| term.value == counter.phi);
            let factor =
                terms.fold(i64::from(address.base == Some(counter.phi)), |sum, term| sum.wrapping_add(term.factor));
            i32::try_from(factor.wrapping_mul(counter.step)).ok().map(i64::from)
        };
        Some(Access { strides: [stride(counters[0])?, stride(counters[1])?], node, location, is_store, address })
    }

    /// Whether `other`, in a later outer iteration and an earlier inner one, may touch what this does.
    fn may_cross(&self, other: &Access, distance: i64, [outer, inner]: &[Level; 2]) -> bool {
        let Ok(distance) = i32::try_from(distance).map(i64::from) else { return true };
        let ([across, down], size) = (self.strides, self.location.size.max(other.location.size) as i64);
        let reach = distance.abs() + across.abs() * outer.length + size;
        let rows = reach.checked_div(down.abs()).unwrap_or(1).min(inner.length - 1);
        rows > MAX_ROWS
            || (1..=rows).any(|row| {
                let gap = row * down - distance;
                let nearest = gap.checked_div(across).unwrap_or(1);
                (nearest - 1..=nearest + 1)
                    .any(|column| (column.clamp(1, outer.length - 1) * across - gap).abs() < size)
            })
    }
}

impl Level {
    fn new(function: &Function, inductions: &Inductions<'_>) -> Option<Level> {
        let (entry, trips) =
            inductions.entry.zip(inductions.trips).filter(|_| !inductions.has_other_exits(function))?;
        let (counter, back, start) = (trips.counter, trips.onward(), inductions.start(function, &trips.counter)?);
        let length = trips.constant(function, function.constant(start).and(Some(start))?, MAX_LENGTH)? + 1;
        let is_plain = function.edge(back).target == inductions.header
            && inductions.flow.loops.back_edges(&inductions.flow.cfg, inductions.this).count() == 1
            && inductions.entries().count() == 1
            && function.ty(start).bits() >= 32
            && (i64::from(length) * counter.step).abs() < 1 << 31
            && trips.tests_next;
        (is_plain && length >= MIN_LENGTH).then_some(Level { counter, start, length: length.into(), entry, back })
    }

    /// Gives this loop a counter that runs as that of `other` did, and takes its place.
    fn count_as(&self, function: &mut Function, other: &Level) {
        let (header, branch) = (function.edge(self.back).target, function.blocks[self.back.from].terminator);
        function.position = function.position_of(branch);
        let phi = function.add_phi(header, function.ty(other.start));
        let step = *function.node(other.counter.next);
        let next = function.with_operands(step, &[phi, step.operand(1)]);
        let (next, end) =
            (function.make(next), function.binary_int(Op::Add, other.start, other.length * other.counter.step));
        function.edge_mut(self.entry).args.push(other.start);
        function.edge_mut(self.back).args.push(next);
        let test = function.binary(if self.back.index == 0 { Op::Ne } else { Op::Eq }, next, end);
        function.set_operand(branch, 0, test);
        function.replace(other.counter.phi, phi);
    }
}
