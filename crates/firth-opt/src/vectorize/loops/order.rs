//! The order in which a vector iteration makes its accesses.
//!
//! That of the source mostly serves. But in `a[i] *= c[i]; b[i] += a[i + 1]` the last load has to come before the
//! first store, and a store of what the iteration before computed has to wait for all that this value needs. Whatever
//! order comes out here, [`streams`](super::streams) then checks it.

use firth_ir::{Function, Table};

use super::body::{Body, RECURRENCE};
use super::streams::{Stream, Streams};
use crate::vectorize::Refusal;
use crate::vectorize::terms::Term;

/// How many iterations apart two accesses may be for their order to matter here.
const WINDOW: i64 = 16;

/// For each stream, the loads that its value, its mask and its address come from.
fn inputs(function: &Function, body: &Body, streams: &[Stream]) -> Vec<Streams> {
    let mut loads: Table<Term, Streams> = Table::filled(body.terms.0.len(), 0);
    for (index, stream) in streams.iter().enumerate() {
        body.term_of.get(&stream.node).into_iter().for_each(|&term| loads[term] = 1 << index);
    }
    for (term, data) in body.terms.0.iter() {
        loads[term] = data.source.operands().iter().fold(loads[term], |all, &operand| all | loads[operand]);
    }
    let of_stream = |stream: &Stream| {
        let value = stream.is_store.then(|| body.term_of[&function.operand(stream.node, 1)]);
        value.into_iter().chain(stream.mask).fold(stream.indices, |all, term| all | loads[term])
    };
    streams.iter().map(of_stream).collect()
}

/// For each stream, those that touch its bytes earlier in the scalar loop.
fn dependences(streams: &[Stream]) -> Vec<Streams> {
    let of_stream = |(index, stream): (usize, &Stream)| {
        let precedes = |&other: &usize| {
            // Rivals at one place may go in either order, and a load would wait long for a masked store before it.
            if stream.rivals & 1 << other != 0 && stream.spacing == 1 && stream.distance_to(&streams[other]) == Some(0)
            {
                return stream.is_store && !streams[other].is_store;
            }
            (stream.is_store || streams[other].is_store)
                && other != index
                && (i64::from(index < other)..WINDOW).any(|lead| stream.meets(&streams[other], lead))
        };
        (0..streams.len()).filter(precedes).fold(0, |all, other| all | 1 << other)
    };
    streams.iter().enumerate().map(of_stream).collect()
}

/// Gives each stream its turn.
pub(super) fn choose(function: &Function, body: &Body, streams: &mut [Stream]) -> Result<(), Refusal> {
    let (inputs, dependences) = (inputs(function, body, streams), dependences(streams));
    let mut waiting: Streams = (1 << streams.len()) - 1;
    for turn in 0..streams.len() {
        let group =
            |index: usize| streams[index].group.iter().fold(1 << index, |all: Streams, member| all | 1 << member);
        let first_ready = |needs: &dyn Fn(usize) -> Streams| {
            (0..streams.len()).find(|&index| {
                let is_met = |member: usize| needs(member) & waiting & !group(index) == 0;
                // A group stands at the place of its last member.
                waiting & 1 << index != 0
                    && group(index).ilog2() as usize == index
                    && is_met(index)
                    && streams[index].group.iter().all(|&member| is_met(member))
            })
        };
        let ready =
            first_ready(&|index| inputs[index] | dependences[index]).or_else(|| first_ready(&|index| inputs[index]));
        let Some(members) = ready.map(group) else { break };
        waiting &= !members;
        streams
            .iter_mut()
            .enumerate()
            .filter(|entry| members & 1 << entry.0 != 0)
            .for_each(|entry| entry.1.turn = turn);
    }
    // A load whose mask needs its own value of the iteration before is ready by the rule above, and cannot be made.
    let needs_itself = inputs.iter().enumerate().any(|(index, inputs)| inputs & 1 << index != 0);
    if waiting != 0 || needs_itself { Err(RECURRENCE) } else { Ok(()) }
}
