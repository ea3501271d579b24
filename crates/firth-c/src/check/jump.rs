//! Labels and the statements that jump to them.
//!
//! Labels and jumps are numbered as they appear, so a scope is a range of these positions. Whether a jump enters or
//! leaves a scope is then a comparison, however deep the blocks are.

use std::ops::Range;

use firth_table::Handle;
use rustc_hash::FxHashMap;

use super::{Checker, Meaning, Parsed, Space, fail, warning};
use crate::name::Name;
use crate::source::Location;
use crate::tree::{Attributes, Case, Flags, Label, LabelId, LocalId, Shared, StatementKind};
use crate::types::{IntegerKind, Type};

#[derive(Default)]
pub(crate) struct Jumps {
    pub break_target: Option<LabelId>,
    pub continue_target: Option<LabelId>,
    pub switch: Option<OpenSwitch>,
    position: u32,
    /// The index of the function's first label.
    first_label: usize,
    /// The labels after that which belong to nested functions, in order.
    pub foreign_labels: Vec<Range<usize>>,
    named: FxHashMap<Name, LabelId>,
    /// The named labels that have been defined, in order.
    defined: Vec<LabelId>,
    /// The variables whose blocks hold named labels and no cases, each with those labels as a range of `defined`.
    among_labels: Vec<(LocalId, Range<usize>)>,
    barriers: Vec<Barrier>,
    open_barriers: Vec<usize>,
    /// The innermost barrier around each named label that has one.
    label_barriers: FxHashMap<LabelId, usize>,
    gotos: Vec<(LabelId, u32, Location)>,
}

impl Jumps {
    pub fn new(first_label: usize) -> Jumps {
        Jumps { first_label, ..Jumps::default() }
    }

    fn tick(&mut self) -> u32 {
        self.position += 1;
        self.position - 1
    }

    /// How many labels the innermost open `switch` has so far.
    fn cases(&self) -> usize {
        self.switch.as_ref().map_or(0, |switch| switch.cases.len() + usize::from(switch.default.is_some()))
    }

    pub fn innermost_barrier(&self) -> Option<usize> {
        self.open_barriers.last().copied()
    }

    pub fn open_barrier(&mut self, what: &'static str) {
        self.open_barriers.push(self.barriers.len());
        self.barriers.push(Barrier { positions: self.position..u32::MAX, what });
    }

    pub fn begin_block(&self) -> BlockStart {
        BlockStart { labels: self.defined.len(), cases: self.cases(), open_barriers: self.open_barriers.len() }
    }

    pub fn end_block(&mut self, start: BlockStart) -> EntryPoints {
        for barrier in self.open_barriers.drain(start.open_barriers..) {
            self.barriers[barrier].positions.end = self.position;
        }
        EntryPoints { labels: start.labels..self.defined.len(), has_cases: self.cases() != start.cases }
    }

    /// Notes a variable of a block that has just ended, if the function's jumps may yet show it to be entered in order.
    pub fn defer_order(&mut self, local: LocalId, entries: &EntryPoints) {
        if !entries.has_cases && (1..=MAX_LABELS_EXAMINED).contains(&entries.labels.len()) {
            self.among_labels.push((local, entries.labels.clone()));
        }
    }
}

/// The variables of a block with more labels than this are assumed to be jumped past, which keeps the work linear.
const MAX_LABELS_EXAMINED: usize = 32;

/// A region that no jump may enter: the scope of a variably modified name, or a statement expression.
struct Barrier {
    positions: Range<u32>,
    what: &'static str,
}

/// The `switch` whose body is being read.
pub(crate) struct OpenSwitch {
    pub kind: IntegerKind,
    pub width: u32,
    pub cases: Vec<Case>,
    pub default: Option<LabelId>,
    pub barrier: Option<usize>,
}

/// The state of [`Jumps`] at the start of a block.
#[derive(Clone, Copy)]
pub(crate) struct BlockStart {
    labels: usize,
    cases: usize,
    open_barriers: usize,
}

/// The labels of a block that a jump from outside may reach.
pub(crate) struct EntryPoints {
    labels: Range<usize>,
    has_cases: bool,
}

impl EntryPoints {
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty() && !self.has_cases
    }
}

impl Checker<'_, '_> {
    pub fn jumps(&mut self) -> &mut Jumps {
        &mut self.function_state().jumps
    }

    /// The position that the next label or jump will have.
    pub fn position(&self) -> u32 {
        self.function.as_ref().map_or(0, |function| function.jumps.position)
    }

    pub fn guard_variably_modified(&mut self, ty: Type) {
        if self.function.is_some() && self.types().is_variably_modified(ty) {
            self.jumps().open_barrier("the scope of a variably modified type");
        }
    }

    pub fn new_label(&mut self, name: Option<Name>, location: Location) -> LabelId {
        self.unit.labels.push(Label {
            name,
            location,
            position: None,
            used: false,
            address_taken: false,
            named_later: false,
        })
    }

    /// Gives a label the current position.
    pub fn place_label(&mut self, label: LabelId) {
        self.unit.labels[label].position = Some(self.jumps().tick());
    }

    fn label_named(&mut self, name: Name, location: Location) -> LabelId {
        if let Some(Meaning::Label(label)) = self.scopes.find(Space::Label, name) {
            return label;
        }
        self.jumps().named.get(&name).copied().unwrap_or_else(|| {
            let label = self.new_label(Some(name), location);
            self.jumps().named.insert(name, label);
            label
        })
    }

    pub fn own_label(&mut self, name: Name, location: Location) -> Parsed<LabelId> {
        let id = self.label_named(name, location);
        if id.index() < self.jumps().first_label {
            fail!(self, location, "only a plain 'goto' can use the label of an enclosing function");
        }
        Ok(id)
    }

    /// Notes a `goto` out of a nested function, if the name is that of a `__label__` of a function around it.
    pub fn jump_out(&mut self, name: Name, location: Location) -> Option<LabelId> {
        let Some(Meaning::Label(id)) = self.scopes.find(Space::Label, name) else { return None };
        let user = self.function.as_ref().filter(|user| id.index() < user.jumps.first_label)?.global;
        let owner = self.enclosing_functions.iter_mut().rfind(|outer| outer.jumps.first_label <= id.index())?;
        let position = owner.jumps.tick();
        owner.jumps.gotos.push((id, position, location));
        owner.calls_returns_twice = true;
        let (label, nesting) = (&mut self.unit.labels[id], &mut self.unit.nesting);
        (label.used, label.named_later) = (true, true);
        if nesting.label_owners.insert(id, owner.global).is_none() {
            nesting.landings.entry(owner.global).or_default().push(id);
        }
        nesting.share(owner.global, Shared::Landing(owner.global));
        nesting.link(user, owner.global);
        // Only a call shows the optimizer that control may come back to the owner.
        self.unit.globals[user].attributes.set(Flags::NO_INLINE);
        Some(id)
    }

    /// Sorts the cases, drops the empty ranges, and reports those that overlap.
    pub fn sort_cases(&mut self, cases: &mut Vec<Case>, kind: IntegerKind) {
        let key = |value: i128| if kind.is_signed() { value } else { value ^ i128::MIN };
        cases.retain(|case| key(case.low) <= key(case.high));
        cases.sort_by_key(|case| key(case.low));
        for pair in cases.windows(2).filter(|pair| key(pair[1].low) <= key(pair[0].high)) {
            let [first, second] = [pair[0].label.min(pair[1].label), pair[0].label.max(pair[1].label)];
            self.error(self.unit.labels[second].location, format_args!("duplicate case value {}", pair[1].low));
            let earlier = self.unit.labels[first].location;
            self.context().note(earlier, "the earlier case is here");
        }
    }

    /// Checks a function's labels and jumps, and returns the labels whose address is taken.
    pub fn finish_jumps(&mut self) -> Vec<LabelId> {
        let jumps = std::mem::take(self.jumps());
        for &(label, position, location) in &jumps.gotos {
            let barrier = jumps.label_barriers.get(&label).map(|&barrier| &jumps.barriers[barrier]);
            if let Some(barrier) = barrier.filter(|barrier| !barrier.positions.contains(&position)) {
                self.error(location, format_args!("this jump enters {}", barrier.what));
            }
        }
        self.settle_order(&jumps);
        let mut taken = Vec::new();
        let is_own = |index: &usize| {
            !jumps
                .foreign_labels
                .get(jumps.foreign_labels.partition_point(|run| run.end <= *index))
                .is_some_and(|run| run.contains(index))
        };
        for id in (jumps.first_label..self.unit.labels.len()).filter(is_own).map(LabelId::new) {
            let Label { name: Some(name), location, position, used, address_taken, .. } = self.unit.labels[id] else {
                continue;
            };
            if used && position.is_none() {
                self.undefined_label(name, location, &jumps);
            } else if !used && self.is_whole() {
                warning!(self, UnusedLabel, location, "unused label '{}'", self.text(name));
            } else if address_taken {
                taken.push(id);
            }
        }
        taken
    }

    /// A variable is entered in order if each label of its block lies in its scope, and so do all jumps to that label.
    fn settle_order(&mut self, jumps: &Jumps) {
        if jumps.among_labels.is_empty() {
            return;
        }
        let mut sources: FxHashMap<LabelId, [u32; 2]> = FxHashMap::default();
        jumps
            .gotos
            .iter()
            .for_each(|&(label, position, _)| sources.entry(label).or_insert([position; 2])[1] = position);
        for (local, labels) in &jumps.among_labels {
            let scope = &self.unit.locals[*local].scope;
            let is_inner = |id: &LabelId| {
                let label = &self.unit.labels[*id];
                let mut positions = label.position.iter().chain(sources.get(id).into_iter().flatten());
                !label.address_taken && positions.all(|position| scope.contains(position))
            };
            self.unit.locals[*local].entered_in_order = jumps.defined[labels.clone()].iter().all(is_inner);
        }
    }

    #[cold]
    fn undefined_label(&mut self, name: Name, location: Location, jumps: &Jumps) {
        if self.excuse(name) {
            self.error(location, format!("the label '{}' is not defined", self.text(name)));
            self.suggest(location, name, |checker| {
                let labels = checker.unit.labels.keys_from(jumps.first_label).map(|id| &checker.unit.labels[id]);
                labels.filter_map(|label| label.position.and(label.name)).collect()
            });
        }
    }

    /// Notes a jump from here.
    pub fn jump_to(&mut self, label: LabelId, location: Location) {
        let jumps = self.jumps();
        let position = jumps.tick();
        jumps.gotos.push((label, position, location));
    }

    pub fn define_label(&mut self, name: Name, attributes: &Attributes, location: Location) -> Parsed<()> {
        let id = self.own_label(name, location)?;
        let label = &mut self.unit.labels[id];
        let earlier = std::mem::replace(&mut label.location, location);
        if label.position.is_some() {
            return Err(self.redefinition(name, location, Some(earlier)));
        }
        label.used |= attributes.has(Flags::UNUSED);
        let jumps = self.jumps();
        jumps.defined.push(id);
        jumps.label_barriers.extend(jumps.innermost_barrier().map(|barrier| (id, barrier)));
        self.place_label(id);
        self.emit(StatementKind::Label(id), location);
        Ok(())
    }

    /// Adds a case with a range of values to the innermost `switch`, or without one its default.
    pub fn define_case(&mut self, range: Option<(i128, i128)>, location: Location) -> Parsed<()> {
        let label = self.new_label(None, location);
        self.place_label(label);
        self.emit(StatementKind::Label(label), location);
        let jumps = self.jumps();
        let barrier = jumps.innermost_barrier();
        let Some(switch) = &mut jumps.switch else { fail!(self, location, "this label is not inside a 'switch'") };
        if let Some(barrier) = barrier.filter(|_| barrier != switch.barrier) {
            let what = jumps.barriers[barrier].what;
            fail!(self, location, "the 'switch' jumps into {what}");
        }
        if let Some((low, high)) = range {
            let [low, high] = [low, high].map(|bound| switch.kind.wrap_to(switch.width, bound));
            switch.cases.push(Case { low, high, label });
        } else if switch.default.replace(label).is_some() {
            fail!(self, location, "a 'switch' can have only one 'default'");
        }
        Ok(())
    }
}
