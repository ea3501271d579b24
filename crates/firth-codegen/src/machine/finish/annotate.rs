//! Writes the line rows of a function, and where its variables move, as its instructions are emitted.

use firth_ir::internal::*;
use firth_ir::snapshot::{Inlining, Snapshot};
use firth_ir::{Function, Handle, Position, Table};

use super::points::{Point, Points, View};
use crate::compiled::{CompiledFunction, LineRow};
use crate::machine::{Instruction, Purpose, source_position};
use crate::variables::{CallSite, Instance, Place, Sighting, Term};

/// How many of a block's latest statements are remembered, so that code which returns to one is no new stop.
const STATEMENT_WINDOW: usize = 8;

/// How far the emitter is from the first instruction after the prologue.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Prologue {
    Ahead,
    EndsInNextBlock,
    /// It is the first of this block that lies in the function's body.
    EndsInBlock,
    EndsNow,
    Ended,
}

/// A line, within an inlined call.
type Line = (u32, u32, Inlining);

pub(super) struct Annotator<'a> {
    function: &'a Function,
    points: Option<&'a Points>,
    is_optimized: bool,
    prologue: Prologue,
    /// The latest row's position, unless the next must start a row anyway.
    row: Option<(Position, Inlining)>,
    /// The latest statements of this block.
    statements: Vec<(Line, Snapshot)>,
    /// The point of the latest instruction of this block.
    latest: Option<u32>,
    /// The latest view, and whether it was shown with the frame.
    shown: (View, bool),
    /// For each variable, where it is now, and where it is about to be.
    places: Table<Instance, (Place, Place)>,
}

impl<'a> Annotator<'a> {
    /// Starts the function, which sets up its frame first if `starts_with_prologue`.
    pub fn new(
        function: &'a Function,
        points: Option<&'a Points>,
        is_optimized: bool,
        starts_with_prologue: bool,
        out: &mut CompiledFunction,
    ) -> Self {
        let variables = points.map_or(0, |points| points.whereabouts.variables.len());
        let mut annotator = Annotator {
            function,
            points,
            is_optimized,
            prologue: Prologue::Ahead,
            row: None,
            statements: Vec::new(),
            latest: None,
            shown: (0..0, false),
            places: Table::filled(variables, (Place::NONE, Place::NONE)),
        };
        annotator.line(&Point { position: function.extent.0, is_exact: true, ..Point::UNKNOWN }, out);
        if let Some(points) = points {
            out.whereabouts = points.whereabouts.clone();
            annotator.show(points.points[0].before.clone(), false, false, out);
        }
        if !starts_with_prologue {
            annotator.prologue = Prologue::EndsInBlock;
        }
        annotator
    }

    pub fn pass_prologue(&mut self) {
        if self.prologue == Prologue::Ahead {
            self.prologue = Prologue::EndsInNextBlock;
        }
    }

    /// A jump may lead to the next block, so in optimized code that starts a statement of its own.
    pub fn end_block(&mut self) {
        self.prologue = match self.prologue {
            Prologue::EndsInNextBlock => Prologue::EndsInBlock,
            Prologue::EndsInBlock if self.is_optimized => Prologue::EndsNow,
            other => other,
        };
        self.latest = None;
        if self.is_optimized {
            self.statements.clear();
            self.row = None;
        }
    }

    /// Shows no variable from the next instruction on, or from its second byte on.
    pub fn hide(&mut self, is_within: bool, out: &mut CompiledFunction) {
        self.show(0..0, is_within, false, out);
    }

    /// Attributes `inst`, which comes next, to its position. `has_frame` tells whether slots can be reached.
    pub fn locate(&mut self, inst: &impl Instruction, has_frame: bool, out: &mut CompiledFunction) {
        let position = inst.position();
        let Some(points) = self.points else {
            let position = source_position(self.function, position);
            if position.is_known() {
                self.line(&Point { position, is_exact: true, ..Point::UNKNOWN }, out);
            }
            return;
        };
        let is_repeat = self.latest.replace(position) == Some(position);
        // Inline assembly may have no byte to tell the two views apart by.
        let is_opaque = inst.purpose() == Purpose::Asm;
        if position == 0 && self.is_optimized && self.prologue != Prologue::Ahead {
            self.show(0..0, false, has_frame, out);
        } else if position != 0 && !is_repeat {
            let point = &points.points[position as usize];
            self.line(point, out);
            if !is_opaque {
                self.show(point.before.clone(), false, has_frame, out);
            }
            if is_opaque || point.within != point.before {
                self.show(point.within.clone(), !is_opaque, has_frame, out);
            }
            if inst.spoils_registers() && point.within == point.before {
                self.hide(true, out);
            }
        }
    }

    /// Records `inst`, which has just been written, if it is a call of which something is known.
    pub fn note_call(&self, inst: &impl Instruction, out: &mut CompiledFunction) {
        let Some(points) = self.points else { return };
        let site = match inst.purpose() {
            Purpose::Call => points.calls.get(&inst.position()).cloned(),
            Purpose::TailCall => Some(CallSite { end: 0, callee: None, arguments: Vec::new() }),
            _ => None,
        };
        let end = out.offset();
        out.whereabouts.calls.extend(site.map(|site| CallSite { end, ..site }));
    }

    fn line(&mut self, &Point { position, inlining, is_exact, .. }: &Point, out: &mut CompiledFunction) {
        if self.prologue == Prologue::EndsInNextBlock {
            self.prologue = Prologue::EndsInBlock;
        }
        let is_in_body = position != self.function.extent.0 && is_exact;
        let ends_prologue = position.is_known()
            && (self.prologue == Prologue::EndsNow || self.prologue == Prologue::EndsInBlock && is_in_body);
        let (file, line, column) = (position.file().index() as u32, position.line(), position.column());
        let statement = ((file, line, inlining), position.snapshot());
        let is_new = self.statements.last().is_none_or(|last| last.0 != statement.0)
            && !(self.is_optimized && self.statements.iter().rev().take(STATEMENT_WINDOW).any(|&old| old == statement));
        let is_statement = ends_prologue || (is_exact && is_new && position.is_known());
        if is_statement {
            self.statements.push(statement);
        }
        let is_news = self.row.replace((position, inlining)) != Some((position, inlining));
        if (is_statement || is_news) && (position.is_known() || !out.lines.is_empty()) {
            out.lines.push(LineRow { offset: out.offset(), file, line, column, inlining, is_statement, ends_prologue });
        }
        if ends_prologue {
            self.prologue = Prologue::Ended;
        }
    }

    /// Records how `view` differs from what was shown last.
    fn show(&mut self, view: View, is_within: bool, has_frame: bool, out: &mut CompiledFunction) {
        let Some(points) = self.points else { return };
        let (mut old, mut new) = (points.view(&self.shown.0), points.view(&view));
        if self.shown.1 == has_frame {
            let same_start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
            (old, new) = (&old[same_start..], &new[same_start..]);
            let same_end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
            (old, new) = (&old[..old.len() - same_end], &new[..new.len() - same_end]);
        }
        old.iter().for_each(|&(variable, _)| self.places[variable].1 = Place::NONE);
        for &(variable, place) in new {
            if has_frame || !points.whereabouts.places[place].iter().any(|term| matches!(term, Term::Frame(_))) {
                self.places[variable].1 = place;
            }
        }
        let offset = out.offset();
        for &(variable, _) in old.iter().chain(new) {
            let (now, place) = self.places[variable];
            if now != place {
                self.places[variable].0 = place;
                out.whereabouts.sightings.push(Sighting { offset, is_within, variable, place });
            }
        }
        self.shown = (view, has_frame);
    }
}
