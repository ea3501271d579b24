//! The accesses of a loop, and what each may do to the others.
//!
//! A vector iteration makes each access for all its lanes before it makes the next. So an access overtakes the later
//! ones of the iterations before it, and must not touch what they do unless both only read.

use firth_ir::analysis::MemoryGraph;
use firth_ir::internal::*;
use firth_ir::{Block, Function, Node, Op, Target, Type};
use smallvec::SmallVec;

use super::body::Reader;
use crate::loops::induction::{Inductions, Linear};
use crate::vectorize::terms::Term;
use crate::vectorize::{NARROW_BITS, Refusal, element_type};

/// The most accesses of a loop, since each pair is compared; and the most pairs that are compared at run time.
const MAX_STREAMS: usize = 24;
const MAX_CHECKS: usize = 8;

const IRREGULAR: Refusal = "an address depends on more than counters and loads";

/// The most operations in an address that is computed for each lane.
const MAX_ADDRESS_NODES: u32 = 16;

/// Some of a loop's streams, a bit for each.
pub(super) type Streams = u32;

/// The streams that access the fields of one record.
pub(super) type Group = SmallVec<[usize; 2]>;

/// A load or store that steps through an array or jumps about in it, or a load from one place.
pub(super) struct Stream {
    pub node: Node,
    pub is_store: bool,
    pub ty: Type,
    /// It has no base if the address takes no even steps.
    pub address: Linear,
    /// By how many elements it steps: -1, 0, 1, 2 or 4. If it is scattered, one.
    pub spacing: i64,
    /// Whether each lane is accessed on its own.
    pub is_scattered: bool,
    /// For an address that takes no even steps, the loads that it comes from, and how many operations it takes.
    pub indices: Streams,
    pub address_nodes: u32,
    /// The lanes that make the access, if the others must not.
    pub mask: Option<Term>,
    /// Whether the other lanes store to this place by another path, so that they may as well rewrite what it holds.
    pub is_blended: bool,
    /// The streams in other arms of its branches, which no iteration makes as well as this one.
    pub rivals: Streams,
    /// The streams whose vectors it shares, itself among them, in the order of their addresses. It may be empty for a load.
    pub group: Group,
    /// Its place in the [order](super::order) of the vector loop, which a group of stores shares.
    pub turn: usize,
}

impl Stream {
    pub fn size(&self) -> i64 {
        self.ty.bytes().into()
    }

    pub fn is_linear(&self) -> bool {
        self.address.base.is_some()
    }

    /// How far `other` lies after this, if that is a constant.
    pub fn distance_to(&self, other: &Stream) -> Option<i64> {
        self.address.distance_to(&other.address).filter(|_| self.is_linear())
    }

    /// How many elements `other` lies after this, if it has the same type and that is a whole number.
    pub fn field_of(&self, other: &Stream) -> Option<i64> {
        let distance = self.distance_to(other).filter(|distance| other.ty == self.ty && distance % self.size() == 0)?;
        Some(distance / self.size())
    }

    /// Whether it is known to touch what `other` did so many iterations before.
    pub fn meets(&self, other: &Stream, lead: i64) -> bool {
        let moved = |distance: i64| distance.wrapping_sub(lead.wrapping_mul(self.address.stride));
        self.distance_to(other).is_some_and(|distance| (1 - other.size()..self.size()).contains(&moved(distance)))
    }

    fn new(function: &Function, inductions: &Inductions<'_>, nodes: &[Node], node: Node) -> Result<Stream, Refusal> {
        let (ty, is_store) = match function.op(node) {
            op @ (Op::Load | Op::Store) => {
                (element_type(function, node).ok_or("an access has no vector form")?, op == Op::Store)
            }
            _ => return Err("it does more than load, compute and store"),
        };
        let (address, (indices, address_nodes)) = match inductions
            .unwrapped_address(function, function.operand(node, 0))
        {
            Some(address) if is_store && address.stride == 0 => return Err("every iteration stores to one place"),
            Some(address) if i32::try_from(address.stride).is_ok() => (address, (0, 0)),
            _ => (Linear::default(), indices(function, inductions, nodes, function.operand(node, 0)).ok_or(IRREGULAR)?),
        };
        let fits = |&spacing: &i64| address.base.is_some() && spacing * i64::from(ty.bytes()) == address.stride;
        let spacing = [1, 0, -1, 2, 4].into_iter().find(fits);
        let (spacing, is_scattered, group) = (spacing.unwrap_or(1), spacing.is_none(), SmallVec::new());
        Ok(Stream {
            node,
            is_store,
            ty,
            address,
            spacing,
            is_scattered,
            indices,
            address_nodes,
            mask: None,
            is_blended: false,
            rivals: 0,
            group,
            turn: 0,
        })
    }
}

/// Those of `nodes` that an address is computed from, and in how many operations, if the counters are all else it needs.
fn indices(function: &Function, inductions: &Inductions<'_>, nodes: &[Node], address: Node) -> Option<(Streams, u32)> {
    let (mut pending, mut loads, mut count) = (vec![address], 0, 0);
    while let Some(node) = pending.pop() {
        if inductions.is_invariant(node) || inductions.variable(node).is_some() {
            continue;
        } else if function.is_pinned(node) {
            loads |= 1 << nodes.iter().position(|&load| load == node)?;
        } else {
            count = Some(count + 1).filter(|&count| count <= MAX_ADDRESS_NODES)?;
            pending.extend(function.operands(node));
        }
    }
    Some((loads, count))
}

/// The loop's pinned nodes but for its float operations, in order.
pub(super) fn streams(function: &Function, inductions: &Inductions<'_>) -> Result<Vec<Stream>, Refusal> {
    let nodes = inductions.nodes(function).filter(|&node| !function.is_pinned_for_exceptions(node));
    let nodes: Vec<Node> = nodes.take(MAX_STREAMS + 1).collect();
    if nodes.len() > MAX_STREAMS {
        return Err("it is too large");
    }
    let mut streams =
        nodes.iter().map(|&node| Stream::new(function, inductions, &nodes, node)).collect::<Result<Vec<_>, _>>()?;
    find_rivals(inductions, &mut streams);
    Ok(streams)
}

/// Puts each load that skips elements with those that read the skipped ones.
pub(super) fn group_loads(streams: &mut [Stream]) {
    let is_waiting = |stream: &Stream| !stream.is_store && stream.spacing > 1 && stream.group.is_empty();
    while let Some(first) =
        streams.iter().filter(|stream| is_waiting(stream)).min_by_key(|stream| stream.address.constant)
    {
        let members = (0..first.spacing).flat_map(|field| {
            let is_field = move |other: &Stream| is_waiting(other) && first.field_of(other) == Some(field);
            streams.iter().enumerate().filter(move |(_, other)| is_field(other)).map(|(place, _)| place)
        });
        let group: Group = members.collect();
        group.iter().for_each(|&member| streams[member].group = group.clone());
    }
}

/// Puts each store with those that fill its gaps. If some stay open, it is scattered.
pub(super) fn group_stores(streams: &mut [Stream]) {
    let is_waiting = |stream: &Stream| stream.is_store && stream.group.is_empty();
    while let Some(lowest) = (0..streams.len())
        .filter(|&index| is_waiting(&streams[index]))
        .min_by_key(|&index| streams[index].address.constant)
    {
        let first = &streams[lowest];
        let field = |field| streams.iter().position(|other| is_waiting(other) && first.field_of(other) == Some(field));
        let others = (1..first.spacing.abs()).map(field);
        let group = [Some(lowest)].into_iter().chain(others).collect::<Option<Group>>().unwrap_or_else(|| {
            (streams[lowest].spacing, streams[lowest].is_scattered) = (1, true);
            [lowest][..].into()
        });
        group.iter().for_each(|&member| streams[member].group = group.clone());
    }
}

fn find_rivals(inductions: &Inductions<'_>, streams: &mut [Stream]) {
    let (cfg, blocks) = (&inductions.flow.cfg, inductions.flow.loops.blocks(inductions.this));
    let place = |block: Block| blocks.iter().position(|&other| other == block).expect("it lies in the loop");
    // For each block, a bit for those from which one iteration can get to it.
    let mut sources: SmallVec<[u32; 4]> = smallvec::smallvec![1];
    for &block in &blocks[1..] {
        let own = 1 << sources.len();
        sources.push(cfg.predecessors(block).iter().fold(own, |all, edge| all | sources[place(edge.from)]));
    }
    for later in 0..streams.len() {
        let reached_from = sources[place(inductions.home(streams[later].node))];
        for earlier in 0..later {
            if reached_from & 1 << place(inductions.home(streams[earlier].node)) == 0 {
                streams[later].rivals |= 1 << earlier;
                streams[earlier].rivals |= 1 << later;
            }
        }
    }
}

/// Whether each path through the loop leads through one of some blocks.
fn every_iteration_meets(inductions: &Inductions<'_>, blocks: &[Block]) -> bool {
    let (flow, mut avoiding) = (inductions.flow, Vec::new());
    for &block in flow.loops.blocks(inductions.this).iter().filter(|block| !blocks.contains(block)) {
        if block == inductions.header || flow.cfg.predecessors(block).iter().any(|edge| avoiding.contains(&edge.from)) {
            avoiding.push(block);
        }
    }
    flow.loops.back_edges(&flow.cfg, inductions.this).all(|edge| !avoiding.contains(&edge.from))
}

/// Gives a mask to each stream that only some iterations make, unless it reads what all iterations access anyway.
pub(super) fn add_masks(
    reader: &mut Reader<'_>,
    inductions: &Inductions<'_>,
    target: &dyn Target,
    streams: &mut [Stream],
) -> Result<(), Refusal> {
    let guards =
        streams.iter().map(|stream| reader.guard(inductions.home(stream.node))).collect::<Result<Vec<_>, _>>()?;
    for (index, guard) in guards.iter().enumerate() {
        let (stream, &Some(guard)) = (&streams[index], guard) else { continue };
        let covers = |other: &&Stream| {
            other.distance_to(stream) == Some(0)
                && other.size() >= stream.size()
                && (other.is_store || !stream.is_store)
        };
        let blocks: Vec<Block> = streams.iter().filter(covers).map(|other| inductions.home(other.node)).collect();
        let is_covered = every_iteration_meets(inductions, &blocks);
        if is_covered && !stream.is_store {
            continue;
        } else if stream.spacing != 1 || stream.is_scattered {
            return Err("a conditional access does not go up its array element by element");
        } else if !is_covered && !stream.ty.vector(NARROW_BITS).is_some_and(|ty| target.has_masked_access(ty)) {
            return Err("the processor cannot access only some lanes");
        }
        if streams.iter().any(|other| other.indices & 1 << index != 0) {
            return Err("an address comes from a conditional load");
        }
        (streams[index].mask, streams[index].is_blended) = (Some(reader.mask(guard)), is_covered);
    }
    Ok(())
}

/// Two streams of which at least one is a store, in the order in which the vector loop does them.
#[derive(Clone, Copy)]
struct Pair {
    first: usize,
    second: usize,
    /// How many iterations ahead `first` must be to overtake `second`: one, or none if it may follow that in one.
    least_lead: i64,
}

fn pairs(streams: &[Stream]) -> impl Iterator<Item = Pair> + '_ {
    let all = (0..streams.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
    all.filter(|&(a, b)| streams[a].is_store || streams[b].is_store).map(|(earlier, later)| {
        match streams[earlier].turn <= streams[later].turn {
            true => Pair { first: earlier, second: later, least_lead: 1 },
            false => Pair { first: later, second: earlier, least_lead: (streams[later].rivals >> earlier & 1).into() },
        }
    })
}

/// How many iterations, up to `limit`, the streams at constant distances allow at once.
pub(super) fn most_lanes(streams: &[Stream], limit: u32) -> u32 {
    let allowed = |pair: Pair| {
        let (a, b) = (&streams[pair.first], &streams[pair.second]);
        let meets = |lead: i64| a.meets(b, lead);
        // To read what the iterations before have just written would be right. But a load waits long for two stores
        // that each hold a part of it.
        let stalls = |lead: i64| lead > 0 && a.is_store && !b.is_store && meets(-lead);
        (pair.least_lead..limit.into()).find(|&lead| meets(lead) || stalls(lead))
    };
    pairs(streams).filter_map(allowed).min().map_or(limit, |lanes| lanes as u32)
}

/// The distances from one stream's first address to another's at which the vector loop must not run.
pub(super) struct Overlap {
    first: usize,
    second: usize,
    /// The least and the greatest.
    window: [i64; 2],
    /// By how much they move for each iteration after the first. Streams of one stride keep their distance.
    growth: [i64; 2],
}

/// The checks for the streams that the memory graph cannot separate, if `lanes` iterations are done at once.
pub(super) fn overlaps(
    function: &Function,
    memory: &MemoryGraph,
    streams: &[Stream],
    lanes: u32,
) -> Result<Vec<Overlap>, Refusal> {
    let mut overlaps: Vec<Overlap> = Vec::new();
    for Pair { first, second, least_lead } in pairs(streams) {
        let (a, b) = (&streams[first], &streams[second]);
        if a.distance_to(b).is_some() || !memory.may_meet(function, a.node, b.node) {
            continue;
        }
        let (stride, other) = (a.address.stride, b.address.stride);
        // A row and a column of one array would fail the check every time.
        let root = |stream: &Stream| memory.aliases.root(function, function.operand(stream.node, 0));
        let crosses = (a.is_scattered || b.is_scattered) && stride != other && root(a) == root(b);
        if crosses || !a.is_linear() || !b.is_linear() {
            return Err("a scattered access may touch what another does");
        }
        let (near, far) = (least_lead * stride, i64::from(lanes - 1) * stride);
        let ([low, high], growth) = match stride == other {
            true => ([near.min(far), near.max(far)], [0; 2]),
            false => ([0; 2], [stride.min(0) - other.max(0), stride.max(0) - other.min(0)]),
        };
        let window = [low + 1 - b.size(), high + a.size() - 1];
        // One check serves for all the neighbours of both streams.
        let shift_to = |known: &Overlap| {
            let to = |from: usize, to: &Stream| i32::try_from(streams[from].distance_to(to)?).ok();
            Some(i64::from(to(known.first, a)?) - i64::from(to(known.second, b)?))
        };
        match overlaps.iter_mut().find_map(|known| Some((shift_to(known)?, &mut known.window))) {
            Some((shift, [low, high])) => {
                (*low, *high) = ((*low).min(window[0] + shift), (*high).max(window[1] + shift))
            }
            None => overlaps.push(Overlap { first, second, window, growth }),
        }
    }
    if overlaps.len() > MAX_CHECKS { Err("too many arrays may overlap") } else { Ok(overlaps) }
}

impl Overlap {
    /// A `bool` that says whether `count` iterations are safe, given the first address of each stream.
    pub fn is_harmless(&self, function: &mut Function, firsts: &[Node], count: Node) -> Node {
        let later = function.binary_int(Op::Add, count, -1);
        let mut linear = |constant: i64, growth: i64| {
            let moved = function.binary_int(Op::Mul, later, growth);
            function.binary_int(Op::Add, moved, constant)
        };
        let to_low = linear(-self.window[0], -self.growth[0]);
        let width = linear(self.window[1] - self.window[0], self.growth[1] - self.growth[0]);
        let distance = function.binary(Op::Sub, firsts[self.second], firsts[self.first]);
        let beyond_low = function.binary(Op::Add, distance, to_low);
        function.binary(Op::ULt, width, beyond_low)
    }
}
