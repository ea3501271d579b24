//! Deciding whether a loop can be vectorized, and whether that pays.

use std::cell::OnceCell;

use firth_ir::analysis::{AliasAnalysis, EdgeRef, Location};
use firth_ir::{Function, Node, Op, Type, Typing};
use rustc_hash::FxHashSet;

use super::VECTOR_BITS;
use super::reduction::Reduction;
use crate::Context;
use crate::loops::induction::{Inductions, Linear, Trips};

/// The largest loop, in accesses and in values. The latter also bounds the depth of recursion.
const MAX_ACCESSES: usize = 16;
const MAX_VALUES: usize = 96;
const MAX_CHECKS: usize = 8;
/// A loop whose vector form costs no more than this does two vectors at a time.
const SMALL_BODY: u32 = 14;
/// What counting and branching cost in each iteration.
const OVERHEAD: u32 = 2;
/// The share of the scalar cost that the vectors must stay under.
const MAX_COST_SHARE: f32 = 0.75;
/// A loop that runs less often than this for each call, or for each entry, is left alone.
const MIN_FREQUENCY: f32 = 0.05;
const MIN_ITERATIONS: f32 = 3.0;

/// Why a loop stays as it is.
type Refusal = &'static str;

/// A load or store that steps through an array, or a load from one place.
pub(super) struct Stream {
    pub node: Node,
    pub ty: Type,
    pub address: Linear,
}

/// Two accesses, by their places in the loop, that must be compared when the program runs.
pub(super) struct Overlap {
    pub earlier: usize,
    pub later: usize,
}

pub(super) struct Plan<'a> {
    pub inductions: Inductions<'a>,
    pub entry: EdgeRef,
    pub trips: Trips,
    pub accesses: Vec<Stream>,
    pub reductions: Vec<Reduction>,
    pub overlaps: Vec<Overlap>,
    /// How many iterations are done at once.
    pub factor: u32,
}

impl<'a> Plan<'a> {
    pub fn new(
        function: &Function,
        context: &Context<'_>,
        inductions: Inductions<'a>,
        aliases: &OnceCell<AliasAnalysis>,
    ) -> Result<Self, Refusal> {
        let (entry, trips) = inductions.entry.zip(inductions.trips).ok_or("the number of iterations is not known")?;
        let data = &function.blocks[inductions.header];
        if data.nodes.len() > MAX_ACCESSES {
            return Err("it is too large");
        }
        let accesses = data.nodes.iter().map(|&node| stream(function, &inductions, node)).collect::<Result<_, _>>()?;
        let carried = (0..data.phis.len()).filter(|&column| inductions.variable(data.phis[column]).is_none());
        let nexts = &data.edges[1 - trips.exit.index].args;
        let reductions = carried
            .map(|column| Reduction::new(function, column, data.phis[column], nexts[column]))
            .collect::<Option<_>>();
        let reductions = reductions.ok_or("an iteration needs a result of the one before")?;
        let mut plan = Plan { inductions, entry, trips, accesses, reductions, overlaps: Vec::new(), factor: 0 };
        plan.choose_factor(function, context)?;
        plan.find_overlaps(
            function,
            aliases.get_or_init(|| AliasAnalysis::new(function, context.symbols, &context.flow(function).cfg)),
        )?;

        let frequencies = context.frequencies(function);
        let is_rare =
            frequencies.of(plan.inductions.header) < MIN_FREQUENCY.max(MIN_ITERATIONS * frequencies.of_edge(entry));
        let start = function.edge(entry).args[trips.counter.column];
        match is_rare || trips.constant(function, start, plan.factor - 2).is_some() {
            true => Err("it runs too few times"),
            false => Ok(plan),
        }
    }

    /// How many bytes an access covers in one vector iteration.
    pub fn span(&self, access: &Stream) -> i64 {
        access.address.stride * i64::from(self.factor)
    }

    /// The values that need vectors, but for invariants.
    fn values(&self, function: &Function) -> Result<Vec<Node>, Refusal> {
        let stores = self.accesses.iter().filter(|access| function.op(access.node) == Op::Store);
        let mut pending: Vec<Node> = stores.map(|store| function.operand(store.node, 1)).collect();
        pending.extend(self.reductions.iter().flat_map(Reduction::inputs));
        let (mut values, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(node) = pending.pop() {
            if self.inductions.is_invariant(node) || !seen.insert(node) {
                continue;
            }
            match function.op(node) {
                _ if values.len() == MAX_VALUES => return Err("it is too large"),
                Op::Phi if self.inductions.variable(node).is_none() => {
                    return Err("a running total is used within the loop");
                }
                Op::Load => {}
                _ => pending.extend(function.operands(node)),
            }
            values.push(node);
        }
        Ok(values)
    }

    fn choose_factor(&mut self, function: &Function, context: &Context<'_>) -> Result<(), Refusal> {
        let values = self.values(function)?;
        let operations = values.iter().filter(|&&node| function.op(node) != Op::Load);
        let mut work: Vec<(Type, u32)> = operations
            .map(|&node| self.cost(function, context, node))
            .collect::<Option<_>>()
            .ok_or("an operation has no vector form")?;
        let mut scalar: u32 = values
            .iter()
            .map(|&node| {
                context.target.cost(function.op(node), function.ty(node)).clamp(1, 2)
                    * u32::from(is_work(function, node))
            })
            .sum();
        work.extend(self.accesses.iter().map(|access| (access.ty, 1)));
        scalar += self.accesses.len() as u32 + OVERHEAD;
        for (op, ty) in self.reductions.iter().flat_map(|reduction| reduction.operations(function)) {
            let is_supported = ty.vector(VECTOR_BITS).is_some_and(|vector| context.target.has_vector_op(op, vector));
            work.push((ty, is_supported.then_some(1).ok_or("an operation has no vector form")?));
            scalar += 1;
        }
        let types = work
            .iter()
            .map(|entry| entry.0)
            .chain(values.iter().map(|&node| function.ty(node)))
            .filter(|&ty| ty != Type::Bool);
        let narrowest = types.map(Type::bits).min().ok_or("it does nothing")?;
        self.factor = VECTOR_BITS / narrowest;
        let vector: u32 = work.iter().map(|&(ty, cost)| cost * ty.bits().max(narrowest) / narrowest).sum();
        if (vector + OVERHEAD) as f32 > MAX_COST_SHARE * (scalar * self.factor) as f32 {
            return Err("it would not be faster");
        }
        // Bytes are left as they are, or short arrays of them would never reach the vector loop.
        self.factor *= if vector <= SMALL_BODY && narrowest > 8 { 2 } else { 1 };
        Ok(())
    }

    /// The widest type that an operation handles, and how many instructions it takes for each vector of that type.
    fn cost(&self, function: &Function, context: &Context<'_>, node: Node) -> Option<(Type, u32)> {
        let data = function.node(node);
        let from = function.operands(node).last().map_or(data.ty, |&operand| function.ty(operand));
        let has_lanes = |ty: Type| ty == Type::Bool || ty.vector(VECTOR_BITS).is_some();
        let is_supported = || context.target.has_vector_op(data.op, from.vector(VECTOR_BITS)?).then_some(());
        let widest = std::cmp::max_by_key(from, data.ty, |ty| ty.bits());
        let cost = match data.op {
            _ if !has_lanes(from) || !has_lanes(data.ty) => return None,
            Op::Phi | Op::Freeze => 1,
            Op::Bitcast => 0,
            Op::And | Op::Or | Op::Xor if from == Type::Bool => 1,
            Op::ZeroExtend | Op::SignExtend => 2,
            Op::Truncate if data.ty != Type::Bool => 3,
            Op::Select if from != Type::Bool => 3,
            Op::PtrAdd => return None,
            Op::Shl | Op::LShr | Op::AShr | Op::RotateLeft if !self.inductions.is_invariant(data.operand(1)) => {
                return None;
            }
            op if op.info().typing == Typing::Special
                || (op.info().typing == Typing::Conversion && from.bits() != data.ty.bits()) =>
            {
                return None;
            }
            op => is_supported().map(|()| context.target.cost(op, from.vector(VECTOR_BITS).unwrap_or(from)).min(4))?,
        };
        Some((widest, cost))
    }

    fn find_overlaps(&mut self, function: &Function, aliases: &AliasAnalysis) -> Result<(), Refusal> {
        let location =
            |access: &Stream| Location::read_by(function, access.node).or(Location::written_by(function, access.node));
        let is_store = |access: &Stream| function.op(access.node) == Op::Store;
        for (later, b) in self.accesses.iter().enumerate() {
            for (earlier, a) in self.accesses[..later].iter().enumerate().filter(|(_, a)| is_store(a) || is_store(b)) {
                match a.address.distance_to(&b.address).filter(|_| a.ty.bytes() == b.ty.bytes()) {
                    Some(distance) if (1..self.span(a)).contains(&distance) => {
                        return Err("an iteration touches what the next one does");
                    }
                    // That would be right, but a load waits long for two stores that each hold part of it.
                    Some(distance) if !is_store(b) && (1 - self.span(a)..0).contains(&distance) => {
                        return Err("it reads what it just wrote");
                    }
                    Some(_) => {}
                    // A later iteration's `a` overtakes `b`. If that is a store, it may change the type of `b`'s bytes.
                    None if location(a)
                        .map(|location| if is_store(a) { location.untyped() } else { location })
                        .zip(location(b))
                        .is_some_and(|(a, b)| !aliases.may_ever_alias(function, &a, &b)) => {}
                    None => self.overlaps.push(Overlap { earlier, later }),
                }
            }
        }
        if self.overlaps.len() > MAX_CHECKS { Err("too many arrays may overlap") } else { Ok(()) }
    }
}

/// Whether a scalar loop spends an instruction on a value, besides its accesses and its counting.
fn is_work(function: &Function, node: Node) -> bool {
    let extends_load = || function.op(function.operand(node, 0)) == Op::Load;
    match function.op(node) {
        Op::Load | Op::Phi | Op::Truncate | Op::Freeze => false,
        Op::ZeroExtend | Op::SignExtend => !extends_load(),
        _ => true,
    }
}

fn stream(function: &Function, inductions: &Inductions<'_>, node: Node) -> Result<Stream, Refusal> {
    let ty = match function.op(node) {
        Op::Load => function.ty(node),
        Op::Store => function.ty(function.operand(node, 1)),
        _ => return Err("it does more than load, compute and store"),
    };
    if !function.access(node).is_plain() || ty.vector(VECTOR_BITS).is_none() {
        return Err("an access has no vector form");
    }
    let is_regular = |address: &Linear| {
        address.stride == ty.bytes().into() || (address.stride == 0 && function.op(node) == Op::Load)
    };
    let address = inductions.linear_address(function, function.operand(node, 0)).filter(is_regular);
    Ok(Stream { node, ty, address: address.ok_or("an access does not go from one element to the next")? })
}
