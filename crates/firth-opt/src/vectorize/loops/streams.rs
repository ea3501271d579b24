//! The accesses of a loop, and what each may do to the others.
//!
//! A vector iteration makes each access for all its lanes before it makes the next. So an access overtakes the later
//! ones of the iterations before it, and must not touch what they do unless both only read.

use firth_ir::analysis::{AliasAnalysis, Location};
use firth_ir::{Function, Node, Op, Type};
use smallvec::SmallVec;

use crate::loops::induction::{Inductions, Linear};
use crate::vectorize::{Refusal, element_type};

/// The most accesses of a loop, since each pair is compared; and the most pairs that are compared at run time.
const MAX_STREAMS: usize = 24;
const MAX_CHECKS: usize = 8;

const IRREGULAR: Refusal = "an access does not go through its array in small, even steps";

/// A load or store that steps through an array, or a load from one place.
pub(super) struct Stream {
    pub node: Node,
    pub is_store: bool,
    pub ty: Type,
    pub address: Linear,
    /// By how many elements it steps: -1, 0, 1, 2 or 4.
    pub spacing: i64,
    /// The streams that are stored together with a store, itself among them, in the order of their addresses. One that
    /// skips elements needs others to fill them.
    pub group: SmallVec<[usize; 1]>,
    /// The stream at whose place it is done: itself, or the last of its group.
    pub turn: usize,
}

impl Stream {
    fn size(&self) -> i64 {
        self.ty.bytes().into()
    }

    fn location(&self, function: &Function) -> Location {
        Location::new(function, function.operand(self.node, 0), self.size() as u64, function.access(self.node).tag)
    }
}

/// The loop's pinned nodes but for its float operations, in order.
pub(super) fn streams(function: &Function, inductions: &Inductions<'_>) -> Result<Vec<Stream>, Refusal> {
    let mut nodes = function.blocks[inductions.header].nodes.clone();
    nodes.retain(|&node| !function.is_pinned_for_exceptions(node));
    if nodes.len() > MAX_STREAMS {
        return Err("it is too large");
    }
    let stream = |(turn, &node): (usize, &Node)| {
        let (ty, is_store) = match function.op(node) {
            op @ (Op::Load | Op::Store) => {
                (element_type(function, node).ok_or("an access has no vector form")?, op == Op::Store)
            }
            _ => return Err("it does more than load, compute and store"),
        };
        let address = inductions.linear_address(function, function.operand(node, 0)).ok_or(IRREGULAR)?;
        let fits = |&spacing: &i64| spacing * i64::from(ty.bytes()) == address.stride && !(is_store && spacing == 0);
        let spacing = [1, 0, -1, 2, 4].into_iter().find(fits).ok_or(IRREGULAR)?;
        Ok(Stream { node, is_store, ty, address, spacing, group: SmallVec::new(), turn })
    };
    let mut streams = nodes.iter().enumerate().map(stream).collect::<Result<Vec<_>, _>>()?;
    let is_waiting = |stream: &Stream| stream.is_store && stream.group.is_empty();
    while let Some(lowest) = (0..streams.len())
        .filter(|&index| is_waiting(&streams[index]))
        .min_by_key(|&index| streams[index].address.constant)
    {
        let first = &streams[lowest];
        let field = |field: i64| {
            let fills = |other: &Stream| {
                other.ty == first.ty && first.address.distance_to(&other.address) == Some(field * first.size())
            };
            streams.iter().position(|other| is_waiting(other) && fills(other))
        };
        let group: SmallVec<[usize; 1]> =
            (0..first.spacing.abs()).map(field).collect::<Option<_>>().ok_or("its stores leave gaps")?;
        let turn = group.iter().fold(lowest, |last, &member| last.max(member));
        group.iter().for_each(|&member| (streams[member].group, streams[member].turn) = (group.clone(), turn));
    }
    Ok(streams)
}

/// Two streams of which at least one is a store, in the order in which the vector loop does them.
#[derive(Clone, Copy)]
struct Pair {
    first: usize,
    second: usize,
    /// How many iterations ahead `first` must be to overtake `second`: one, or none if it came later in the source.
    least_lead: i64,
}

fn pairs(streams: &[Stream]) -> impl Iterator<Item = Pair> + '_ {
    let all = (0..streams.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
    all.filter(|&(a, b)| streams[a].is_store || streams[b].is_store).map(|(earlier, later)| {
        match streams[earlier].turn <= streams[later].turn {
            true => Pair { first: earlier, second: later, least_lead: 1 },
            false => Pair { first: later, second: earlier, least_lead: 0 },
        }
    })
}

/// How many iterations, up to `limit`, the streams at constant distances allow at once.
pub(super) fn most_lanes(streams: &[Stream], limit: u32) -> u32 {
    let allowed = |pair: Pair| {
        let (a, b) = (&streams[pair.first], &streams[pair.second]);
        let distance = a.address.distance_to(&b.address)?;
        let meets = |lead: i64| (1 - b.size()..a.size()).contains(&distance.wrapping_sub(lead * a.address.stride));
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

/// The checks for the streams that alias analysis cannot separate, if `lanes` iterations are done at once.
pub(super) fn overlaps(
    function: &Function,
    aliases: &AliasAnalysis,
    streams: &[Stream],
    lanes: u32,
) -> Result<Vec<Overlap>, Refusal> {
    let mut overlaps: Vec<Overlap> = Vec::new();
    for Pair { first, second, least_lead } in pairs(streams) {
        let (a, b) = (&streams[first], &streams[second]);
        // A store that overtakes an access may change the type of its bytes.
        let overtaking = if a.is_store { a.location(function).untyped() } else { a.location(function) };
        if a.address.distance_to(&b.address).is_some()
            || !aliases.may_ever_alias(function, &overtaking, &b.location(function))
        {
            continue;
        }
        let (stride, other) = (a.address.stride, b.address.stride);
        let (near, far) = (least_lead * stride, i64::from(lanes - 1) * stride);
        let ([low, high], growth) = match stride == other {
            true => ([near.min(far), near.max(far)], [0; 2]),
            false => ([0; 2], [stride.min(0) - other.max(0), stride.max(0) - other.min(0)]),
        };
        let window = [low + 1 - b.size(), high + a.size() - 1];
        // One check serves for all the neighbours of both streams.
        let shift_to = |known: &Overlap| {
            let to = |from: usize, to: &Stream| i32::try_from(streams[from].address.distance_to(&to.address)?).ok();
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
