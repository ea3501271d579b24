//! Deciding whether a loop can be vectorized, how many iterations at a time, and whether that pays.

use firth_ir::analysis::EdgeRef;
use firth_ir::{Function, Node, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::reduction::Reduction;
use super::streams::{self, Overlap, Stream};
use crate::Context;
use crate::loops::expected_iterations;
use crate::loops::induction::{Inductions, Trips};
use crate::vectorize::recipe::Recipe;
use crate::vectorize::terms::{MAX_TERMS, Source, Term, Terms, is_lanewise};
use crate::vectorize::{NARROW_BITS, Refusal};

/// A loop whose vector form costs no more than this does two vectors at a time.
const SMALL_BODY: u32 = 14;
/// What counting and branching cost in each iteration.
const OVERHEAD: u32 = 2;
/// The share of the scalar cost that the vectors must stay under.
const MAX_COST_SHARE: f32 = 0.75;
/// A loop that runs less often than this for each call, or for each entry, is left alone.
const MIN_FREQUENCY: f32 = 0.05;
const MIN_ITERATIONS: f32 = 3.0;
/// More iterations than are ever done at once.
const MANY: u32 = 64;

pub(super) struct Plan<'a> {
    pub inductions: Inductions<'a>,
    pub entry: EdgeRef,
    pub trips: Trips,
    pub streams: Vec<Stream>,
    pub reductions: Vec<Reduction>,
    pub body: Body,
    pub recipe: Recipe,
    pub overlaps: Vec<Overlap>,
    /// How many iterations the vector loop does at once, and then a second one for what that leaves, if there is one.
    pub factors: SmallVec<[u32; 2]>,
}

/// The values of a loop that need vectors.
#[derive(Default)]
pub(super) struct Body {
    pub terms: Terms,
    pub term_of: FxHashMap<Node, Term>,
    /// How many terms have been begun.
    count: usize,
}

impl Body {
    fn term(&mut self, function: &Function, inductions: &Inductions<'_>, node: Node) -> Result<Term, Refusal> {
        if let Some(&known) = self.term_of.get(&node) {
            return Ok(known);
        }
        self.count += 1;
        let source = match function.op(node) {
            _ if self.count > MAX_TERMS => return Err("it is too large"),
            _ if inductions.is_invariant(node) => Source::Uniform(node),
            Op::Load => Source::Loaded,
            Op::Phi => Source::Counter(*inductions.variable(node).ok_or("a running total is used within the loop")?),
            op if is_lanewise(function, node) => {
                let operands = function.operands(node).iter().map(|&operand| self.term(function, inductions, operand));
                Source::Computed(op, operands.collect::<Result<_, _>>()?)
            }
            _ => return Err("an operation has no vector form"),
        };
        let term = self.terms.add(function, &[node], source);
        self.term_of.insert(node, term);
        Ok(term)
    }
}

impl<'a> Plan<'a> {
    pub fn new(function: &Function, context: &Context<'_>, inductions: Inductions<'a>) -> Result<Self, Refusal> {
        let (entry, trips) = inductions.entry.zip(inductions.trips).ok_or("the number of iterations is not known")?;
        let streams = streams::streams(function, &inductions)?;
        let (phis, nexts) = (&function.blocks[inductions.header].phis, &function.edge(trips.onward()).args);
        let carried = (0..phis.len()).filter(|&column| inductions.variable(phis[column]).is_none());
        let reductions =
            carried.map(|column| Reduction::new(function, context.target, column, phis[column], nexts[column]));
        let mut reductions: Vec<_> =
            reductions.collect::<Option<_>>().ok_or("an iteration needs a result of the one before")?;

        let stored =
            streams.iter().filter(|stream| stream.is_store).map(|store| (function.operand(store.node, 1), store.ty));
        let mut body = Body::default();
        let wanted = stored.map(|(node, ty)| Ok((body.term(function, &inductions, node)?, ty)));
        let mut wanted = wanted.collect::<Result<Vec<(Term, Type)>, Refusal>>()?;
        for reduction in &mut reductions {
            reduction.nodes().try_for_each(|node| body.term(function, &inductions, node).map(drop))?;
            reduction.choose_addends(context.target, &body);
            wanted.extend(reduction.inputs());
        }
        let recipe = Recipe::new(context.target, &body.terms, &wanted)?;

        let (overlaps, factors) = Default::default();
        let mut plan = Plan { inductions, entry, trips, streams, reductions, body, recipe, overlaps, factors };
        plan.choose_factors(function, context)?;
        let aliases = context.aliases(function);
        plan.overlaps = streams::overlaps(function, aliases, &plan.streams, plan.factors[0])?;
        Ok(plan)
    }

    /// The value that each reduction has at the end of an iteration.
    pub fn totals(&self, function: &Function) -> impl Iterator<Item = Node> {
        let nexts = &function.edge(self.trips.onward()).args;
        self.reductions.iter().map(|reduction| nexts[reduction.column])
    }

    /// Whether the lanes hold the iterations from the last to the first, which suits streams that all go down.
    pub fn descends(&self) -> bool {
        self.streams.iter().all(|stream| stream.spacing <= 0) && self.streams.iter().any(|stream| stream.spacing < 0)
    }

    /// Whether a stream's elements lie in memory in the opposite order to the lanes.
    pub fn is_reversed(&self, stream: &Stream) -> bool {
        stream.spacing < 0 && !self.descends()
    }

    fn choose_factors(&mut self, function: &Function, context: &Context<'_>) -> Result<(), Refusal> {
        let (narrowest, widest) = self.recipe.lane_bits();
        let least = NARROW_BITS / narrowest;
        // Lanes that are much wider than the narrowest fill enough vectors as it is.
        let full = if widest >= 4 * narrowest { least } else { self.recipe.vector_bits / narrowest };
        // Bytes are not doubled, or short arrays of them would never reach the vector loop.
        let wish = if self.vector_cost(full) <= SMALL_BODY && narrowest > 8 { 2 * full } else { full };
        let allowed = streams::most_lanes(&self.streams, wish);
        if allowed < least {
            return Err("an iteration touches what one of the next few does");
        }
        let factor = 1 << allowed.min(self.most_iterations(function, context)).max(1).ilog2();
        if factor < least {
            return Err("it runs too few times");
        } else if (self.vector_cost(factor) + OVERHEAD) as f32
            > MAX_COST_SHARE * (self.scalar_cost(context) * factor) as f32
        {
            return Err("it would not be faster");
        }
        self.factors.push(factor);
        self.factors.extend((factor >= 4 * least || (factor > least && narrowest == 8)).then_some(least));
        Ok(())
    }

    /// How many iterations a vector loop may do at once and still be entered, for all that is known.
    fn most_iterations(&self, function: &Function, context: &Context<'_>) -> u32 {
        let (frequencies, header) = (context.frequencies(function), self.inductions.header);
        let expected = expected_iterations(function, context, self.entry);
        let is_measured = function.entry_count.is_some();
        if frequencies.is_cold(header)
            || expected < MIN_ITERATIONS
            || (!is_measured && frequencies.of(header) < MIN_FREQUENCY)
        {
            return 0;
        }
        match self.trips.constant(function, function.edge(self.entry).args[self.trips.counter.column], MANY) {
            Some(rounds) => rounds + u32::from(!self.reads_gaps()),
            None if is_measured => expected.round() as u32,
            None => MANY,
        }
    }

    /// Whether a vector load reads beyond its last element, which is safe only if another iteration follows.
    pub fn reads_gaps(&self) -> bool {
        self.streams.iter().any(|stream| !stream.is_store && stream.spacing > 1)
    }

    fn scalar_cost(&self, context: &Context<'_>) -> u32 {
        let terms = &self.body.terms;
        let work: u32 = terms.0.keys().map(|term| terms.scalar_cost(context.target, term)).sum();
        work + (self.reductions.iter().flat_map(Reduction::nodes).count() + self.streams.len()) as u32 + OVERHEAD
    }

    /// About how many instructions so many iterations take, besides the counting.
    fn vector_cost(&self, lanes: u32) -> u32 {
        let parts = |ty: Type| self.recipe.parts(lanes, ty.bits());
        let stream = |stream: &Stream| {
            let shuffle = if stream.ty.bits() < 32 { 4 } else { 1 };
            let each = match stream.spacing.unsigned_abs() as u32 {
                0 => return 2,
                1 => 1 + if self.is_reversed(stream) { shuffle } else { 0 },
                spacing if stream.is_store => 1 + spacing.ilog2(),
                spacing => spacing + (spacing - 1) * shuffle,
            };
            each * parts(stream.ty)
        };
        let counters = self.counters().map(|(_, ty)| parts(ty));
        let reductions = self.reductions.iter().flat_map(Reduction::inputs).map(|(_, ty)| parts(ty));
        self.recipe.cost(lanes) + self.streams.iter().map(stream).chain(counters).chain(reductions).sum::<u32>()
    }

    /// The counters that are used as data, each with a type that it is wanted in.
    pub fn counters(&self) -> impl Iterator<Item = (Term, Type)> + '_ {
        self.recipe.inputs().filter(|&(term, _)| matches!(self.body.terms.0[term].source, Source::Counter(_)))
    }
}
