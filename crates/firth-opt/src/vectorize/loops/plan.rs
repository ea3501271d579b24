//! Deciding whether a loop can be vectorized, how many iterations at a time, and whether that pays.

use firth_ir::analysis::EdgeRef;
use firth_ir::internal::*;
use firth_ir::{Block, Function, Node, Op, Target, Type};
use smallvec::SmallVec;

use super::body::Body;
use super::reading::Reading;
use super::records;
use super::reduction::Reduction;
use super::search::Search;
use super::streams::{self, Overlap, Stream};
use crate::Context;
use crate::loops::expected_iterations;
use crate::loops::induction::{Inductions, Trips};
use crate::vectorize::recipe::Recipe;
use crate::vectorize::terms::{Source, Term};
use crate::vectorize::{NARROW_BITS, Refusal};

/// A loop whose vector form costs no more than this does two vectors at a time.
const SMALL_BODY: u32 = 14;
/// A short inner loop becomes straight code if each value takes at most so many vectors, and all costs at most so much.
const MAX_WHOLE_PARTS: u32 = 8;
const MAX_WHOLE_BODY: u32 = 96;
/// What counting and branching cost in each iteration.
const OVERHEAD: u32 = 2;
/// The share of the scalar cost that the vectors must stay under.
const MAX_COST_SHARE: f32 = 0.75;
/// A loop that runs less often than this for each call, or for each entry, is left alone.
const MIN_FREQUENCY: f32 = 0.05;
const MIN_ITERATIONS: f32 = 3.0;
/// More iterations than are ever done at once.
const MANY: u32 = 64;
/// What a masked store costs. Some processors take it apart.
const MASKED_STORE: u32 = 10;
/// The most blocks of a loop.
const MAX_BLOCKS: usize = 16;
/// What the scalar loop is taken to lose each time that a branch goes its rarer way.
const SURPRISE: f32 = 4.0;
/// How many instructions could run while a division or a root keeps its unit busy, and while a sum waits for a term.
const DIVIDER_TIME: u32 = 20;
const ADDITION_TIME: u32 = 12;

pub(super) const UNCOUNTED: Refusal = "the number of iterations is not known";

pub(super) struct Plan<'a> {
    pub inductions: Inductions<'a>,
    pub trips: Trips,
    pub streams: Vec<Stream>,
    pub reductions: Vec<Reduction>,
    pub search: Option<Search>,
    pub body: Body,
    /// How many lanes each iteration has: one, unless the loop is over [`records`].
    pub fields: u32,
    pub recipe: Recipe,
    pub overlaps: Vec<Overlap>,
    /// How many iterations the vector loop does at once, and then a second one for what that leaves, if there is one.
    pub factors: SmallVec<[u32; 2]>,
}

/// Checks that a loop with one exit is counted, and that its iterations differ only in which of a few branches they
/// take.
fn check_shape(function: &Function, inductions: &Inductions<'_>) -> Result<Trips, Refusal> {
    let (flow, this) = (inductions.flow, inductions.this);
    let trips = inductions.entry.and(inductions.trips).ok_or(UNCOUNTED)?;
    let blocks = flow.loops.blocks(this);
    let is_plain = |&block: &Block| {
        matches!(function.terminator_op(block), Op::Jump | Op::Branch)
            && (block == trips.exit.from
                || function.blocks[block].successors().all(|next| !flow.cfg.is_retreating(block, next)))
    };
    match () {
        () if blocks.len() > MAX_BLOCKS => Err("it is too large"),
        () if function.edge(trips.onward()).target != inductions.header => Err("its test is not at its end"),
        () if !blocks.iter().all(is_plain) => Err("it holds a switch or a jump backwards"),
        () => Ok(trips),
    }
}

/// How many iterations of a counted loop may be done at once, for all that is known. Unless the vectors `may_finish`
/// it, that leaves out the last.
pub(super) fn most_iterations(
    function: &Function,
    context: &Context<'_>,
    inductions: &Inductions<'_>,
    may_finish: bool,
) -> u32 {
    let (frequencies, header) = (context.frequencies(function), inductions.header);
    let expected = expected_iterations(function, context, inductions.this);
    let is_measured = function.entry_count.is_some();
    if frequencies.is_cold(header)
        || expected < MIN_ITERATIONS
        || (!is_measured && frequencies.of(header) < MIN_FREQUENCY)
        || inductions.counts_off_in_bulk(function)
    {
        return 0;
    }
    let rounds = |trips: Trips| trips.constant(function, inductions.start(function, &trips.counter)?, MANY);
    match inductions.trips.and_then(rounds) {
        Some(rounds) => rounds + u32::from(may_finish),
        None if is_measured => expected.round() as u32,
        None => MANY,
    }
}

impl<'a> Plan<'a> {
    pub fn new(function: &Function, context: &Context<'_>, inductions: Inductions<'a>) -> Result<Self, Refusal> {
        let trips = check_shape(function, &inductions)?;
        let mut streams = streams::streams(function, &inductions)?;
        let (fields, Reading { body, wanted, reductions, search }) =
            match records::read(function, &inductions, &mut streams) {
                Some((fields, body)) => (fields, Reading::of_records(function, body, &streams)),
                None => (1, Reading::of_iterations(function, context, &inductions, trips, &mut streams)?),
            };
        let recipe = Recipe::new(context.target, &body.terms, &wanted)?;
        let (overlaps, factors) = Default::default();
        let mut plan = Plan { inductions, trips, streams, reductions, search, body, fields, recipe, overlaps, factors };
        plan.choose_factors(function, context)?;
        plan.overlaps = streams::overlaps(function, context.memory(function), &plan.streams, plan.factors[0])?;
        if plan.is_short_copy(function) { Err("it is likely to copy only a few words") } else { Ok(plan) }
    }

    pub fn blocks(&self) -> &[Block] {
        self.inductions.flow.loops.blocks(self.inductions.this)
    }

    /// Whether the vector loops could do every iteration, as far as the loop itself goes.
    pub fn may_finish(&self) -> bool {
        self.blocks().len() == 1 && !self.reads_gaps() && self.search.is_none()
    }

    /// The value that each reduction of a loop of one block has at the end of an iteration.
    pub fn totals(&self, function: &Function) -> impl Iterator<Item = Node> {
        let nexts = &function.edge(self.trips.onward()).args;
        self.reductions.iter().filter(|_| self.blocks().len() == 1).map(|reduction| nexts[reduction.column])
    }

    /// The places of the header's phis that do not count: the reductions, and then the other carried values.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        let carried = self.body.carried.iter().filter_map(|carried| carried.column);
        self.reductions.iter().map(|reduction| reduction.column).chain(carried)
    }

    /// Whether a load's lanes are wanted as scalars, for the address of another access.
    pub fn is_index(&self, place: usize) -> bool {
        self.streams.iter().any(|stream| stream.indices & 1 << place != 0)
    }

    /// Whether the lanes hold the iterations from the last to the first, which suits streams that all go down.
    pub fn descends(&self) -> bool {
        self.body.carried.is_empty()
            && self.streams.iter().all(|stream| stream.spacing <= 0)
            && self.streams.iter().any(|stream| stream.spacing < 0)
    }

    /// Whether a stream's elements lie in memory in the opposite order to the lanes.
    pub fn is_reversed(&self, stream: &Stream) -> bool {
        stream.spacing < 0 && !self.descends()
    }

    fn choose_factors(&mut self, function: &Function, context: &Context<'_>) -> Result<(), Refusal> {
        let (narrowest, widest) = self.recipe.lane_bits();
        let to_fill = |bits: u32| ((bits / narrowest) >> self.fields.trailing_zeros()).max(1);
        // Lanes that fill several vectors must fill wide ones.
        let least = to_fill(if self.fields.is_power_of_two() { NARROW_BITS } else { self.recipe.vector_bits });
        // Lanes that are much wider than the narrowest fill enough vectors as it is.
        let full = if widest >= 4 * narrowest { least } else { to_fill(self.recipe.vector_bits) };
        // Bytes are not doubled, or short arrays of them would never reach the vector loop.
        let wish = if self.vector_cost(context.target, full) <= SMALL_BODY && narrowest > 8 && self.search.is_none() {
            2 * full
        } else {
            full
        };
        let allowed = streams::most_lanes(&self.streams, wish);
        if allowed < least {
            return Err("an iteration touches what one of the next few does");
        }
        let most = self.most_iterations(function, context);
        let is_whole = self.is_best_done_at_once(function, context, most);
        let factor = if is_whole { most } else { 1 << allowed.min(most).max(1).ilog2() };
        if factor < least || most == 0 {
            return Err("it runs too few times");
        } else if !self.is_faster(function, context, factor) {
            return Err("it would not be faster");
        }
        self.factors.push(factor);
        let leaves_much = factor >= 4 * least || (factor > least && narrowest == 8);
        self.factors.extend((leaves_much && !is_whole && self.search.is_none()).then_some(least));
        Ok(())
    }

    /// Compares the times of so many iterations. Each is that of its instructions, unless the divider or an ordered sum
    /// takes longer.
    fn is_faster(&self, function: &Function, context: &Context<'_>, factor: u32) -> bool {
        let (flow, terms) = (self.inductions.flow, &self.body.terms.0);
        // Only a division that every iteration makes is sure to hold up the scalar loop.
        let divides = |(&node, &term): (&Node, &Term)| {
            let is_slow = matches!(terms[term].source, Source::Computed(Op::FDiv | Op::Sqrt, _));
            (is_slow && flow.dominators.dominates(self.inductions.home(node), self.trips.exit.from))
                .then_some(terms[term].ty)
        };
        let divisions: Vec<Type> = self.body.term_of.iter().filter_map(divides).collect();
        // Several sums already fill one another's waiting time.
        if divisions.is_empty() && self.reductions.iter().filter(|total| total.ordered_steps() > 0).count() > 1 {
            return false;
        }
        let vector_divisions: u32 = divisions.iter().map(|ty| self.recipe.parts(factor, ty.bits())).sum();
        let chain = ADDITION_TIME * self.reductions.iter().map(Reduction::ordered_steps).max().unwrap_or(0);
        let scalar = self.scalar_cost(function, context).max(chain.max(DIVIDER_TIME * divisions.len() as u32) as f32);
        let vector = self.vector_cost(context.target, factor) + OVERHEAD;
        vector.max(factor * chain).max(DIVIDER_TIME * vector_divisions) as f32
            <= MAX_COST_SHARE * scalar * factor as f32
    }

    /// Whether it only copies unaligned words between places that may overlap. Whoever writes that has found a call of
    /// `memcpy` too slow, so the copies are short.
    fn is_short_copy(&self, function: &Function) -> bool {
        let is_word = |stream: &Stream| stream.ty == Type::I64 && function.access(stream.node).align == 1;
        function.entry_count.is_none()
            && !self.overlaps.is_empty()
            && self.streams.iter().all(is_word)
            && self.recipe.cost(self.factors[0]) == 0
    }

    /// Whether the loop makes just so many iterations, which fill a few vectors, again and again. As straight code, its
    /// accesses may turn out to be invariant in the loop around it.
    fn is_best_done_at_once(&self, function: &Function, context: &Context<'_>, count: u32) -> bool {
        let ((narrowest, widest), start) =
            (self.recipe.lane_bits(), self.inductions.start(function, &self.trips.counter));
        self.may_finish()
            && self.fields == 1
            && self.inductions.flow.loops[self.inductions.this].parent.is_some()
            && start.and_then(|start| self.trips.constant(function, start, MANY)).map(|rounds| rounds + 1)
                == Some(count)
            && (count * narrowest).is_multiple_of(self.recipe.vector_bits)
            && self.recipe.parts(count, widest) <= MAX_WHOLE_PARTS
            && self.vector_cost(context.target, count) <= MAX_WHOLE_BODY
            && streams::most_lanes(&self.streams, count) == count
    }

    /// How many iterations a vector loop may do at once and still be entered, for all that is known.
    fn most_iterations(&self, function: &Function, context: &Context<'_>) -> u32 {
        most_iterations(function, context, &self.inductions, self.may_finish())
    }

    /// Whether the loop may be long, and is held up by its arithmetic and not by its accesses.
    pub fn gains_from_width(&self, function: &Function, context: &Context<'_>) -> bool {
        let (lanes, is_measured) = (self.factors[0] * self.fields, function.entry_count.is_some());
        let vectors = |stream: &Stream| self.recipe.parts(lanes, stream.ty.bits());
        self.most_iterations(function, context) >= MANY
            && (!is_measured || context.frequencies(function).is_hot(self.inductions.header))
            && self.streams.iter().all(|stream| !stream.is_scattered && stream.spacing.abs() <= 1)
            && self.recipe.cost(lanes) * self.fields > self.streams.iter().map(vectors).sum()
    }

    /// Whether a vector load reads beyond its last element, which is safe only if another iteration follows.
    pub fn reads_gaps(&self) -> bool {
        let skips_last = |stream: &Stream| {
            let [first, last] = [0, stream.group.len() - 1].map(|member| &self.streams[stream.group[member]]);
            first.field_of(last) != Some(stream.spacing - 1)
        };
        self.streams.iter().filter(|stream| !stream.is_store && stream.spacing > 1).any(skips_last)
    }

    /// About how many instructions the average iteration takes.
    fn scalar_cost(&self, function: &Function, context: &Context<'_>) -> f32 {
        if self.fields > 1 {
            let work: u32 =
                self.body.terms.0.keys().map(|term| self.body.terms.scalar_cost(context.target, term)).sum();
            return (self.fields * work + self.streams.len() as u32 + OVERHEAD) as f32;
        }
        let frequencies = context.frequencies(function);
        let share = |frequency: f32| (frequency / frequencies.of(self.inductions.header)).min(1.0);
        let weighted = |node: Node, cost: u32| cost as f32 * share(frequencies.of(self.inductions.home(node)));
        let mut terms: Vec<(&Node, &Term)> =
            self.body.term_of.iter().filter(|entry| function.op(*entry.0) != Op::Phi).collect();
        terms.sort_unstable();
        let work =
            terms.into_iter().map(|(&node, &term)| weighted(node, self.body.terms.scalar_cost(context.target, term)));
        let accesses = self.streams.iter().map(|stream| weighted(stream.node, 1 + stream.address_nodes / 4));
        let forks = self
            .blocks()
            .iter()
            .filter(|&&block| block != self.trips.exit.from && function.blocks[block].edges.len() > 1);
        let branches = forks.map(|&from| {
            let [taken, other] = [0, 1].map(|index| share(frequencies.of_edge(EdgeRef { from, index })));
            taken + other + SURPRISE * taken.min(other)
        });
        let steps: u32 = self.reductions.iter().map(Reduction::scalar_cost).sum();
        work.chain(accesses).chain(branches).sum::<f32>() + (steps + OVERHEAD) as f32
    }

    /// About how many instructions so many iterations take, besides the counting.
    fn vector_cost(&self, target: &dyn Target, iterations: u32) -> u32 {
        let lanes = iterations * self.fields;
        let parts = |ty: Type| self.recipe.parts(lanes, ty.bits());
        let stream = |(place, stream): (usize, &Stream)| {
            let is_first = stream.group.first() == Some(&place);
            let shuffle = if stream.ty.bits() < 32 { 4 } else { 1 };
            let each = match stream.spacing.unsigned_abs() as u32 {
                _ if stream.is_scattered => {
                    let each = stream.ty.vector(NARROW_BITS).map_or(0, |ty| target.lane_access_cost(ty));
                    return lanes * (each + stream.indices.count_ones() + stream.address_nodes / 4);
                }
                _ if self.fields > 1 && !is_first => 0,
                _ if stream.is_blended => 4,
                _ if stream.mask.is_some() && stream.is_store => MASKED_STORE,
                _ if stream.mask.is_some() => 2,
                0 => return 2,
                1 => 1 + if self.is_reversed(stream) { shuffle } else { 0 },
                spacing if stream.is_store => 1 + spacing.ilog2(),
                spacing if is_first => spacing + (spacing - 1) * shuffle,
                spacing => spacing.ilog2() * shuffle,
            };
            each * parts(stream.ty)
        };
        let counters = self.counters().map(|(_, ty)| parts(ty));
        let reductions = self.reductions.iter().flat_map(Reduction::inputs).map(|(_, ty)| parts(ty));
        // Each term of an ordered sum is taken out of its lane, and added.
        let ordered: u32 = self.reductions.iter().map(Reduction::ordered_steps).sum();
        self.recipe.cost(lanes)
            + 2 * lanes * ordered
            + self.streams.iter().enumerate().map(stream).chain(counters).chain(reductions).sum::<u32>()
    }

    /// The counters that are used as data, each with a type that it is wanted in.
    pub fn counters(&self) -> impl Iterator<Item = (Term, Type)> + '_ {
        self.recipe.inputs().filter(|&(term, _)| matches!(self.body.terms.0[term].source, Source::Counter(_)))
    }
}
