//! The location lists of variables that move.

use firth_ir::debug::DeclarationId;
use firth_ir::snapshot::Inlining;
use firth_ir::{Lists, Table};
use gimli::write::{Expression, UnitEntryId};
use rustc_hash::FxHashMap;

use super::Describer;
use super::spans::Spot;
use crate::variables::{Instance, Place, Whereabouts};

/// The moves of one function's variables.
pub struct Journeys {
    piece: usize,
    instances: FxHashMap<(Inlining, DeclarationId), Instance>,
    moves: Lists<Instance, (Spot, Place)>,
    places: Table<Place, Option<Expression>>,
}

impl Describer<'_> {
    pub(super) fn journeys(&mut self, piece: usize, whereabouts: &Whereabouts) -> Journeys {
        let moves = Lists::build(whereabouts.variables.len(), |add| {
            for seen in &whereabouts.sightings {
                add(seen.variable, (Spot { offset: seen.offset, is_within: seen.is_within }, seen.place));
            }
        });
        let instances = whereabouts.variables.iter().map(|(instance, &variable)| (variable, instance)).collect();
        let places = whereabouts.places.values().iter().map(|terms| self.expression(terms)).collect();
        Journeys { piece, instances, moves, places }
    }

    pub(super) fn set_journey(&mut self, entry: UnitEntryId, journeys: &Journeys, variable: (Inlining, DeclarationId)) {
        let Some(&instance) = journeys.instances.get(&variable) else { return };
        let (moves, size) = (&journeys.moves[instance], self.unit.pieces[journeys.piece].body.size as u32);
        let ends = moves.iter().skip(1).map(|next| next.0).chain([size.into()]);
        let (mut places, mut spans) = (Vec::new(), Vec::new());
        for (&(start, place), end) in moves.iter().zip(ends) {
            if let Some(Some(expression)) = journeys.places.get(place) {
                self.add_spans(journeys.piece, start..end, &mut spans);
                places.extend(spans.drain(..).map(|span| (span, expression.clone())));
            }
        }
        self.set_locations(entry, places);
    }
}
