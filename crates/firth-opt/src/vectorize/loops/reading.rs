//! Finds all that a loop's vector form must compute: what it stores, what it adds up, and what it carries on.

use firth_ir::{Function, Node, Target, Type};

use super::body::{Body, RECURRENCE, Reader};
use super::order;
use super::reduction::Reduction;
use super::search::{self, Search};
use super::streams::{self, Stream};
use crate::Context;
use crate::loops::induction::{Inductions, Trips};
use crate::vectorize::Refusal;
use crate::vectorize::recipe::mask_type;
use crate::vectorize::terms::Term;

pub(super) struct Reading {
    pub body: Body,
    /// The terms that must be computed, each with a type that it is wanted in.
    pub wanted: Vec<(Term, Type)>,
    pub reductions: Vec<Reduction>,
    pub search: Option<Search>,
}

impl Reading {
    /// For a body that [`records`](super::records) has read.
    pub fn of_records(function: &Function, body: Body, streams: &[Stream]) -> Reading {
        let firsts = streams.iter().filter(|stream| stream.is_store).map(|stream| &streams[stream.group[0]]);
        let wanted = firsts.map(|store| (body.term_of[&function.operand(store.node, 1)], store.ty)).collect();
        Reading { body, wanted, reductions: Vec::new(), search: None }
    }

    /// With one lane for each iteration. It gives `streams` their groups, their masks and their order.
    pub fn of_iterations(
        function: &Function,
        context: &Context<'_>,
        inductions: &Inductions<'_>,
        trips: Trips,
        streams: &mut [Stream],
    ) -> Result<Reading, Refusal> {
        streams::group_stores(streams);
        let mut reader = Reader::new(function, inductions, trips.onward());
        let (mut reductions, kept) = classify(&mut reader, inductions, context.target);
        let kept = Search::begin(&mut reader, &kept)?;
        while let Some(&phi) = reader.previous.last() {
            reader.term(phi)?;
        }
        streams::add_masks(&mut reader, inductions, context.target, streams)?;
        let mut wanted: Vec<(Term, Type)> = Vec::new();
        for stream in streams.iter() {
            wanted.extend(stream.mask.map(|mask| (mask, mask_type(stream.ty))));
            if stream.is_store {
                wanted.push((reader.term(function.operand(stream.node, 1))?, stream.ty));
            }
        }
        for reduction in &mut reductions {
            reduction.choose_addends(context.target, &mut reader)?;
            wanted.extend(reduction.inputs());
        }
        let mut search = None;
        if !kept.is_empty() {
            let others: Vec<Term> = wanted.iter().map(|root| root.0).collect();
            let rounds = if function.ty(trips.counter.phi).bits() > 32 { Type::I64 } else { Type::I32 };
            let is_apart = |search: &Search| !others.iter().any(|&term| search.partial.contains(term));
            search = Some(Search::new(&mut reader, kept, rounds).filter(is_apart).ok_or(RECURRENCE)?);
        }
        let body = reader.body;
        wanted.extend(body.carried.iter().map(|carried| (carried.next, body.terms.0[carried.next].ty)));
        order::choose(function, &body, streams)?;
        streams::group_loads(streams);
        Ok(Reading { body, wanted, reductions, search })
    }
}

/// Sorts the header's phis that do not count: gives the reductions and those of a search, and tells `reader` the rest.
fn classify(reader: &mut Reader<'_>, inductions: &Inductions<'_>, target: &dyn Target) -> (Vec<Reduction>, Vec<Node>) {
    let (function, flow, mut reductions, mut kept) = (reader.function, inductions.flow, Vec::new(), Vec::new());
    let phis = &function.blocks[inductions.header].phis;
    for &phi in phis.iter().filter(|&&phi| inductions.variable(phi).is_none()) {
        match Reduction::new(function, inductions, target, phi, reader.next(phi)) {
            Some(reduction) => reductions.push(reduction),
            None if search::is_kept(reader, flow, phi) => kept.push(phi),
            None => reader.previous.push(phi),
        }
    }
    let compared = reductions.extract_if(.., |reduction| search::is_compared(reader, phis[reduction.column], &kept));
    let compared: Vec<Node> = compared.map(|reduction| phis[reduction.column]).collect();
    kept.extend(compared);
    (reductions, kept)
}
