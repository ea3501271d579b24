//! Loops over records whose fields are all treated alike, such as pixels, points, or a loop that was unrolled by hand.
//!
//! ```text
//! p[i].x += v[i].x * t;  p[i].y += v[i].y * t;  p[i].z += v[i].z * u;   =>   p[0..12] += v[0..12] * (t, t, u, t, ...)
//! ```
//!
//! The lanes are the fields of a few iterations, in the order of memory, so that nothing needs a shuffle. A vector
//! iteration makes all its loads and then all its stores, and [`streams`](super::streams) checks that order as any other.

use firth_ir::{Function, Node, Op};
use rustc_hash::FxHashMap;

use super::body::Body;
use super::streams::{Group, Stream};
use crate::loops::induction::Inductions;
use crate::vectorize::bundles::{have_one_shape, operand_bundle};
use crate::vectorize::terms::{MAX_TERMS, Source, Term, is_lanewise};

const MAX_FIELDS: i64 = 8;

/// If the loop is one over records, gives the number of their fields and its body, and arranges `streams` for that.
/// Each access of the body stands at its first field.
pub(super) fn read(function: &Function, inductions: &Inductions<'_>, streams: &mut [Stream]) -> Option<(u32, Body)> {
    let store = streams.iter().find(|stream| stream.is_store)?;
    let fields = store.address.stride / store.size();
    let fits = |stream: &Stream| stream.is_linear() && [0, fields * stream.size()].contains(&stream.address.stride);
    let is_plain = (2..=MAX_FIELDS).contains(&fields)
        && inductions.flow.loops.blocks(inductions.this).len() == 1
        && function.blocks[inductions.header].phis.iter().all(|&phi| inductions.variable(phi).is_some())
        && streams.iter().all(fits);
    if !is_plain {
        return None;
    }
    let (body, known, groups) = Default::default();
    let mut reader = Reader { function, inductions, streams, body, known, groups, count: 0 };
    while let Some(first) = reader.lowest_store() {
        reader.store(first, fields)?;
    }
    let Reader { body, groups, .. } = reader;
    for (place, stream) in streams.iter_mut().enumerate() {
        (stream.spacing, stream.is_scattered, stream.turn) = (stream.address.stride.signum(), false, place);
    }
    for group in groups {
        if streams[group[0]].is_store {
            let turn = streams.len() + group.iter().max().expect("a record has fields");
            group.iter().for_each(|&member| (streams[member].group, streams[member].turn) = (group.clone(), turn));
        } else {
            streams[group[0]].group.extend_from_slice(&group);
        }
    }
    Some((fields as u32, body))
}

struct Reader<'a> {
    function: &'a Function,
    inductions: &'a Inductions<'a>,
    streams: &'a [Stream],
    body: Body,
    known: FxHashMap<Vec<Node>, Term>,
    /// The streams of each record that is loaded or stored.
    groups: Vec<Group>,
    /// How many bundles have been begun.
    count: usize,
}

impl Reader<'_> {
    fn is_waiting(&self, place: usize) -> bool {
        self.streams[place].is_store && !self.groups.iter().flatten().any(|&member| member == place)
    }

    fn lowest_store(&self) -> Option<usize> {
        (0..self.streams.len())
            .filter(|&place| self.is_waiting(place))
            .min_by_key(|&place| self.streams[place].address.constant)
    }

    /// Takes the stores of the record that starts with the stream `first`.
    fn store(&mut self, first: usize, fields: i64) -> Option<()> {
        let is_field =
            |field, place| self.is_waiting(place) && self.streams[first].field_of(&self.streams[place]) == Some(field);
        let members = (0..fields).map(|field| (0..self.streams.len()).find(|&place| is_field(field, place)));
        let group: Group = members.collect::<Option<_>>()?;
        let values: Vec<Node> =
            group.iter().map(|&member| self.function.operand(self.streams[member].node, 1)).collect();
        self.groups.push(group);
        let (first_value, term) = (values[0], self.term(values)?);
        (*self.body.term_of.entry(first_value).or_insert(term) == term).then_some(())
    }

    fn term(&mut self, bundle: Vec<Node>) -> Option<Term> {
        if let Some(&known) = self.known.get(&bundle) {
            return Some(known);
        }
        self.count += 1;
        let (function, first) = (self.function, bundle[0]);
        let source = if bundle.iter().all(|&node| self.inductions.is_invariant(node)) {
            if bundle.iter().all(|&node| node == first) {
                Source::Uniform(first)
            } else {
                Source::Gathered(bundle.clone())
            }
        } else if self.count > MAX_TERMS || !have_one_shape(function, &bundle) {
            return None;
        } else if function.op(first) == Op::Load {
            return self.load(&bundle);
        } else if bundle.iter().all(|&node| is_lanewise(function, node)) {
            let operands =
                (0..function.operands(first).len()).map(|index| self.term(operand_bundle(function, &bundle, index)));
            Source::Computed(function.op(first), operands.collect::<Option<_>>()?)
        } else {
            return None;
        };
        let term = self.body.terms.add(function, &bundle, source);
        self.known.insert(bundle, term);
        Some(term)
    }

    /// The term for loads of a record's fields in their order, or of one place that stays the same.
    fn load(&mut self, bundle: &[Node]) -> Option<Term> {
        let places = bundle.iter().map(|&node| self.streams.iter().position(|stream| stream.node == node));
        let group: Group = places.collect::<Option<_>>()?;
        let first = &self.streams[group[0]];
        let is_in_place = |(&member, field): (&usize, i64)| {
            first.field_of(&self.streams[member]) == Some(field * first.address.stride.signum())
        };
        group.iter().zip(0..).all(is_in_place).then(|| self.groups.push(group))?;
        let Body { terms, term_of, .. } = &mut self.body;
        let term = *term_of.entry(bundle[0]).or_insert_with(|| terms.add(self.function, bundle, Source::Loaded));
        matches!(terms.0[term].source, Source::Loaded).then_some(term)
    }
}
