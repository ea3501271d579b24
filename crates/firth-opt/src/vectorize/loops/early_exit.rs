//! Loops that only look for something: vectors skip the iterations that take no exit, and the original does the rest.
//!
//! ```text
//! for (i = 0; i < n; i++) if (a[i] == x) break;   =>   i = the first lane of any vector that has an x; the original
//! ```
//!
//! A vector reads elements that the original may never get to, and the count does not promise that they exist. So the
//! work goes in *stretches*. The first iteration of each is sure to run, and the stretch ends before any array leaves
//! the page that this iteration reads. The last vector of a stretch goes back over elements that are known to take no
//! exit.

use firth_ir::analysis::EdgeRef;
use firth_ir::internal::*;
use firth_ir::{Block, Edge, Flags, Function, Node, NodeData, Op, Type};

use super::body::{Body, Reader};
use super::plan::{UNCOUNTED, most_iterations};
use super::streams::{self, Stream};
use super::{CHECK_ODDS, ENTRY_ODDS, REMAINDER_ODDS, go_on_if};
use crate::loops::induction::{Inductions, Trips, advance};
use crate::loops::{branch, set_odds};
use crate::vectorize::lanes::{Lanes, recast};
use crate::vectorize::recipe::{Recipe, mask_type};
use crate::vectorize::terms::{Source, Term};
use crate::vectorize::{NARROW_BITS, Refusal};
use crate::{Context, Level};

const MAX_BLOCKS: usize = 6;
const MAX_STREAMS: usize = 2;
/// The odds that a vector has no exit, and that another follows it in its stretch.
const ONWARD_ODDS: f32 = 4.0;

pub(super) struct Skip<'a> {
    pub inductions: Inductions<'a>,
    /// How many iterations are tested at once.
    pub lanes: u32,
    trips: Trips,
    /// The exits besides that of the count.
    exits: Vec<EdgeRef>,
    streams: Vec<Stream>,
    body: Body,
    /// The mask of the lanes that take one of those.
    leaves: Term,
    recipe: Recipe,
    page_size: u32,
}

/// The other exits of a counted loop in their order, if it has no other branch and carries nothing but counters.
fn early_exits(function: &Function, inductions: &Inductions<'_>, trips: Trips) -> Result<Vec<EdgeRef>, Refusal> {
    let (loops, blocks) = (&inductions.flow.loops, inductions.flow.loops.blocks(inductions.this));
    let is_plain = |&block: &Block| {
        let data = &function.blocks[block];
        matches!(function.terminator_op(block), Op::Jump | Op::Branch)
            && data.successors().filter(|&next| loops.contains(inductions.this, next)).count() == 1
            && data.phis.iter().all(|&phi| inductions.variable(phi).is_some())
            && data.nodes.iter().all(|&node| function.op(node) == Op::Load)
    };
    if blocks.len() > MAX_BLOCKS || !blocks.iter().all(is_plain) {
        return Err("it may end early, and does more than search");
    }
    let mut exits: Vec<EdgeRef> = loops.exits(function, inductions.this).filter(|&exit| exit != trips.exit).collect();
    exits.sort_by_key(|exit| exit.from);
    Ok(exits)
}

/// Whether an exit ends a run of characters of some kind, such as blanks or digits. Those are mostly short. So are the
/// runs that two strings share, but `-O3` bets on those.
fn ends_a_word(function: &Function, context: &Context<'_>, inductions: &Inductions<'_>, exit: EdgeRef) -> bool {
    let test = function.operand(function.blocks[exit.from].terminator, 0);
    let is_search = match (function.op(test), exit.index) {
        (Op::Eq, 0) | (Op::Ne, 1) => true,
        (Op::Eq, _) | (Op::Ne, _) => {
            context.level() == Level::O3 && !function.operands(test).iter().any(|&it| inductions.is_invariant(it))
        }
        _ => false,
    };
    !is_search && !context.frequencies(function).is_cold(function.edge(exit).target)
}

impl<'a> Skip<'a> {
    pub fn new(function: &Function, context: &Context<'_>, inductions: Inductions<'a>) -> Result<Self, Refusal> {
        let trips = inductions.entry.and(inductions.trips).ok_or(UNCOUNTED)?;
        let exits = early_exits(function, &inductions, trips)?;
        let page_size = context.target.page_size().ok_or("it may end early, and the processor cannot read ahead")?;
        let streams = streams::streams(function, &inductions)?;
        let ty = streams.first().ok_or("it may end early, and reads no array")?.ty;
        let goes_up = |stream: &Stream| {
            stream.ty == ty && stream.address.stride == stream.size() && stream.address.unsigned_indices().is_empty()
        };
        let is_certain =
            |stream: &Stream| inductions.flow.dominators.dominates(inductions.home(stream.node), exits[0].from);
        if streams.len() > MAX_STREAMS || !streams.iter().all(|stream| goes_up(stream) && is_certain(stream)) {
            return Err("it may end early, and does not just go up one array or two");
        }

        let (body, leaves) = read_exits(function, &inductions, trips, &exits)?;
        // Whatever lies beyond the array may be a signalling NaN.
        if function.trapping_math && body.terms.0.values().iter().any(|term| term.ty.is_float()) {
            return Err("it may end early, and the floats beyond that may raise exceptions");
        }
        let mut recipe = Recipe::new(context.target, &body.terms, &[(leaves, mask_type(ty))])?;
        recipe.vector_bits = NARROW_BITS;
        let lanes = if ty == Type::I8 { NARROW_BITS } else { 2 * NARROW_BITS } / ty.bits();
        let counts = recipe.inputs().any(|(term, _)| matches!(body.terms.0[term].source, Source::Counter(_)));
        let is_short = || {
            let is_guessed = function.entry_count.is_none();
            is_guessed && ty == Type::I8 && exits.iter().any(|&exit| ends_a_word(function, context, &inductions, exit))
        };
        if counts || recipe.lane_bits().0 < ty.bits() || recipe.cost(lanes) > lanes * exits.len() as u32 {
            Err("it would not be faster")
        } else if most_iterations(function, context, &inductions, false) < 2 * lanes || is_short() {
            Err("it runs too few times")
        } else {
            Ok(Skip { inductions, lanes, trips, exits, streams, body, leaves, recipe, page_size })
        }
    }

    /// Builds the vector loops between a preheader and the original.
    pub fn emit(&self, function: &mut Function, preheader: Block) {
        let (header, starts) = (self.inductions.header, function.blocks[preheader].edges[0].args.clone());
        function.position = function.position_of(function.blocks[self.exits[0].from].terminator);
        let [guard, stretch, step, resume] = [(); 4].map(|()| function.add_block());
        function.jump(preheader, guard);
        // The original may leave before it looks at its bound.
        let rounds = self.trips.rounds(function, starts[self.trips.counter.column]);
        let (most, zero) = (function.unary(Op::Freeze, Type::I64, rounds), function.int(Type::I64, 0));
        let lanes = function.int(Type::I64, self.lanes.into());
        let is_enough = function.binary(Op::ULe, lanes, most);
        branch(function, guard, is_enough, [Edge::new(stretch, &[zero]), Edge::new(header, &starts)], ENTRY_ODDS);

        let firsts: Vec<Node> =
            self.streams.iter().map(|stream| stream.address.first(function, &self.inductions, &starts)).collect();
        let done = function.add_phi(stretch, Type::I64);
        let end = self.end_of_stretch(function, &firsts, done, most);
        let has_room = function.binary(Op::ULe, lanes, end);
        let block = go_on_if(function, stretch, has_room, Edge::new(resume, &[done]), CHECK_ODDS);
        let last = function.binary(Op::Sub, end, lanes);
        function.jump(block, Edge::new(step, &[done]));

        let next = function.add_phi(step, Type::I64);
        let at = function.binary(Op::UMin, next, last);
        let signs = self.test_vector(function, step, &firsts, at);
        let (found, is_clear) = (function.add_block(), function.binary_int(Op::Eq, signs, 0));
        let block = go_on_if(function, step, is_clear, found.into(), ONWARD_ODDS);
        let (after, ended) = (function.binary(Op::Add, at, lanes), function.add_block());
        let goes_on = function.binary(Op::ULt, after, end);
        branch(function, block, goes_on, [Edge::new(step, &[after]), ended.into()], ONWARD_ODDS);
        let is_last = function.binary(Op::Eq, end, most);
        branch(function, ended, is_last, [Edge::new(resume, &[end]), Edge::new(stretch, &[end])], CHECK_ODDS);

        let byte = function.make(NodeData::new(Op::TrailingZeros, Type::I32, &[signs]).with_flags(Flags::NON_ZERO));
        let lane = function.binary_int(Op::LShr, byte, self.streams[0].size().ilog2().into());
        let lane = function.resize(Op::ZeroExtend, Type::I64, lane);
        let hit = function.binary(Op::Add, at, lane);
        function.jump(found, Edge::new(resume, &[hit]));
        self.resume(function, resume, &starts);
    }

    /// Goes on with the original after as many iterations as the phi of `block` says.
    fn resume(&self, function: &mut Function, block: Block, starts: &[Node]) {
        let (skipped, mut edge) = (function.add_phi(block, Type::I64), Edge::new(self.inductions.header, starts));
        for variable in &self.inductions.variables {
            edge.args[variable.column] = variable.after(function, starts[variable.column], skipped);
        }
        function.jump(block, edge);
        set_odds(function, self.trips.onward(), REMAINDER_ODDS);
    }

    /// How many iterations there are up to the first, after iteration `done`, that reads another page; at most `most`.
    fn end_of_stretch(&self, function: &mut Function, firsts: &[Node], done: Node, most: Node) -> Node {
        let size = self.streams[0].size();
        firsts.iter().fold(most, |end, &first| {
            let element = advance(function, Op::Add, first, size, done);
            let last_byte = function.binary_int(Op::Add, element, size - 1);
            let inverted = function.binary_int(Op::Xor, last_byte, -1);
            let bytes_left = function.binary_int(Op::And, inverted, i64::from(self.page_size) - 1);
            let others = function.binary_int(Op::LShr, bytes_left, size.ilog2().into());
            let last = function.binary(Op::Add, done, others);
            let own_end = function.binary_int(Op::Add, last, 1);
            function.binary(Op::UMin, end, own_end)
        })
    }

    /// An `i32` with a bit for each byte of the elements that take an exit, in the vectors from iteration `at` on.
    fn test_vector(&self, function: &mut Function, block: Block, firsts: &[Node], at: Node) -> Node {
        let (ty, position) = (self.streams[0].ty, function.position);
        let mut lanes = Lanes::new(function, &self.body.terms, &self.recipe, self.lanes);
        let (vector, count) = lanes.layout(ty);
        for (stream, &first) in self.streams.iter().zip(firsts) {
            let Some(&term) = self.body.term_of.get(&stream.node) else { continue };
            let start = advance(lanes.function, Op::PtrAdd, first, stream.size(), at);
            let peek = |part: i64| {
                let address = lanes.function.binary_int(Op::PtrAdd, start, part * i64::from(vector.bytes()));
                lanes.function.append(block, NodeData::new(Op::Peek, vector, &[address]))
            };
            let parts = (0..count as i64).map(peek).collect();
            lanes.provide(term, parts);
        }
        let (masks, pinned) = (lanes.of(self.leaves, mask_type(ty)), std::mem::take(&mut lanes.pinned));
        function.blocks[block].nodes.extend(pinned);
        function.position = position;
        masks.iter().zip(0..).fold(function.int(Type::I32, 0), |all, (&mask, part)| {
            let bytes = recast(function, Type::I8, mask);
            let signs = function.unary(Op::SignBits, Type::I32, bytes);
            let placed = function.binary_int(Op::Shl, signs, part * i64::from(vector.bytes()));
            function.binary(Op::Or, all, placed)
        })
    }
}

/// The terms of the tests, and the one that says whether any of `exits` is taken.
fn read_exits(
    function: &Function,
    inductions: &Inductions<'_>,
    trips: Trips,
    exits: &[EdgeRef],
) -> Result<(Body, Term), Refusal> {
    let (mut reader, mut masks) = (Reader::new(function, inductions, trips.onward()), Vec::new());
    for exit in exits {
        let test = reader.term(function.operand(function.blocks[exit.from].terminator, 0))?;
        masks.push(reader.mask((test, exit.index == 0)));
    }
    let leaves = masks[1..].iter().fold(masks[0], |any, &mask| reader.compute(Op::Or, Type::Bool, &[any, mask]));
    Ok((reader.body, leaves))
}
