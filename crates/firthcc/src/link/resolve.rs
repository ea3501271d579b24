//! Works out which members of its archives a link takes.
//!
//! It follows GNU's linker: an archive gives the members that define what is undefined at its place, and the archives
//! of a group do so in turn until none has more to give. Other linkers take the same members from any link that this
//! one accepts, unless two libraries define one name.

use std::ops::Range;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::command::{LinkCommand, Mode, Step};
use super::inputs::{Archive, Input, Library, Object, Role};
use super::{Attempt, Obstacle, script};

/// How deep scripts may name one another.
const MAX_SCRIPT_DEPTH: usize = 16;

/// One place at which the link names an object or an archive.
pub struct Occurrence {
    /// Its arguments, unless a script names it.
    pub place: Option<Range<usize>>,
    /// An index into [`Resolution::archives`], or nothing for an object.
    pub archive: Option<usize>,
    /// The indices of the objects that are taken here, in order.
    pub objects: Vec<usize>,
}

/// The reference that brings a member or a shared library into the link.
pub struct Demand {
    pub object: usize,
    pub name: &'static str,
    /// The member, or nothing for a shared library.
    pub supplier: Option<usize>,
}

#[derive(Default)]
pub struct Resolution {
    /// The objects and the members that the link takes, and the occurrence that each is from.
    pub objects: Vec<Object>,
    pub origins: Vec<usize>,
    /// Where each object is first named: the occurrence, and the offset in the archive. That is not the order of taking.
    pub ranks: Vec<(usize, u64)>,
    pub occurrences: Vec<Occurrence>,
    pub archives: Vec<Archive>,
    /// The members that were taken for a symbol, as the index of the archive and the offset in it.
    pub taken: FxHashSet<(usize, u64)>,
    /// Every shared library that is named, needed or not.
    pub libraries: Vec<Library>,
    /// The indices of those that become a part of the link.
    pub needed: Vec<usize>,
    pub demands: Vec<Demand>,
    /// A name that a linker which looks for the first definition, wherever the reference stands, would resolve otherwise.
    pub decided_by_order: Option<&'static str>,
    /// The names that objects refer to and no input defines.
    pub undefined: Vec<&'static str>,
    /// The objects with a strong definition of what an earlier one defines too.
    pub duplicating: FxHashSet<usize>,
    /// The place of the argument after the last library.
    pub end_of_libraries: usize,
}

#[derive(Clone, Copy)]
enum State {
    /// With the first object that refers to it, and the name that it has there.
    Wanted(Option<(usize, &'static str)>),
    InLibrary,
    Defined(Role),
}

/// Where a definition could come from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Supplier {
    /// The index of an archive, and an offset in it.
    Member(usize, u64),
    Library(usize),
}

struct Resolver<'a> {
    command: &'a mut LinkCommand,
    result: Resolution,
    states: FxHashMap<&'static str, State>,
    archives: FxHashMap<PathBuf, usize>,
    /// For each open group, the first of its occurrences and the first of its libraries.
    groups: Vec<(usize, usize)>,
    /// The libraries that were named with `--as-needed`, and were not needed at their place.
    unneeded: Vec<usize>,
    /// The first supplier of each name that was passed over before anything mentioned the name.
    passed_over: FxHashMap<&'static str, Supplier>,
}

impl Resolution {
    /// Scripts add what they say to `command`.
    pub fn of(command: &mut LinkCommand) -> Attempt<Resolution> {
        let steps = std::mem::take(&mut command.steps);
        let (result, states, archives, groups, unneeded, passed_over) = Default::default();
        let mut resolver = Resolver { command, result, states, archives, groups, unneeded, passed_over };
        resolver.follow(steps, 0)?;
        while !resolver.groups.is_empty() {
            resolver.end_group()?;
        }
        Ok(resolver.finish())
    }
}

impl LinkCommand {
    /// The symbol that a reference to `name` leads to.
    pub fn referent(&self, name: &'static str) -> &'static str {
        let is_wrapped = |name: &str| self.wrapped.iter().any(|wrapped| wrapped == name);
        match name.strip_prefix("__real_") {
            Some(real) if is_wrapped(real) => real,
            _ if is_wrapped(name) => format!("__wrap_{name}").leak(),
            _ => name,
        }
    }
}

impl Resolver<'_> {
    fn finish(self) -> Resolution {
        let Resolver { mut result, states, passed_over, .. } = self;
        let is_left_out = |name: &&str| match passed_over.get(name) {
            Some(&Supplier::Member(archive, offset)) => !result.taken.contains(&(archive, offset)),
            Some(Supplier::Library(library)) => !result.needed.contains(library),
            None => false,
        };
        let of_libraries = result.needed.iter().map(|&library| &result.libraries[library].symbols);
        let symbols = result.objects.iter().map(|object| &object.symbols).chain(of_libraries).flatten();
        let early = symbols.filter(|symbol| symbol.1 == Role::Reference).map(|symbol| symbol.0).find(is_left_out);
        result.decided_by_order = result.decided_by_order.or(early);
        let wanted = states.into_iter().filter(|(_, state)| matches!(state, State::Wanted(Some(_))));
        result.undefined = wanted.map(|(name, _)| name).collect();
        result
    }

    /// Notes that the link takes `supplier` for the sake of `name`.
    fn choose(&mut self, name: &'static str, supplier: Supplier) {
        if self.passed_over.get(name).is_some_and(|&first| first != supplier) {
            self.result.decided_by_order = Some(name);
        }
    }

    fn follow(&mut self, steps: Vec<Step>, depth: usize) -> Attempt<()> {
        for name in std::mem::take(&mut self.command.references) {
            self.command.mentions.push(name.clone());
            self.states.entry(name.leak()).or_insert(State::Wanted(None));
        }
        for step in steps {
            match step {
                Step::Input { name, mode, place } => {
                    let path = self.command.find(&name, mode)?;
                    let end = place.as_ref().map(|place| place.end);
                    if self.add_input(path, mode, place, depth)? {
                        self.result.end_of_libraries = end.unwrap_or(self.result.end_of_libraries);
                    }
                }
                Step::StartGroup => self.groups.push((self.result.occurrences.len(), self.result.libraries.len())),
                Step::EndGroup(next) => {
                    self.end_group()?;
                    self.result.end_of_libraries = next.unwrap_or(self.result.end_of_libraries);
                }
            }
        }
        Ok(())
    }

    /// Says whether the input is a library, or a script that may stand for one.
    fn add_input(&mut self, path: PathBuf, mode: Mode, place: Option<Range<usize>>, depth: usize) -> Attempt<bool> {
        let occurrence = self.result.occurrences.len();
        let archive = match self.archives.get(&path) {
            Some(&known) => known,
            None => match Input::open(&path)? {
                Input::Archive(archive) => {
                    self.result.archives.push(archive);
                    *self.archives.entry(path).or_insert(self.result.archives.len() - 1)
                }
                Input::Object(object) => {
                    self.result.occurrences.push(Occurrence { place, archive: None, objects: Vec::new() });
                    return self.add_object(*object, occurrence, 0).map(|()| false);
                }
                Input::Library(library) => {
                    self.add_library(*library, mode);
                    return Ok(true);
                }
                Input::Script(_) if depth == MAX_SCRIPT_DEPTH => {
                    return Err(Obstacle::Unclear(format!("the script '{}' includes itself", path.display())));
                }
                Input::Script(text) => {
                    let steps = script::read(self.command, &path, text, mode);
                    self.follow(steps, depth + 1)?;
                    return Ok(true);
                }
            },
        };
        self.result.occurrences.push(Occurrence { place, archive: Some(archive), objects: Vec::new() });
        self.add_archive(archive, occurrence, mode)?;
        Ok(true)
    }

    fn add_object(&mut self, object: Object, occurrence: usize, offset: u64) -> Attempt<()> {
        object.check_for_code()?;
        let index = self.result.objects.len();
        for &(name, role) in &object.symbols {
            match (role, self.states.get(name)) {
                (Role::WeakReference, _) => {}
                (Role::Reference, _) => {
                    let wanted = State::Wanted(Some((index, name)));
                    let state = self.states.entry(self.command.referent(name)).or_insert(wanted);
                    if matches!(state, State::Wanted(None)) {
                        *state = wanted;
                    }
                }
                (Role::Strong, Some(State::Defined(Role::Strong))) => _ = self.result.duplicating.insert(index),
                (_, Some(&State::Defined(known))) if known >= role => {}
                _ => _ = self.states.insert(name, State::Defined(role)),
            }
        }
        self.result.objects.push(object);
        self.result.origins.push(occurrence);
        let occurrences = &self.result.occurrences;
        let first = |archive| occurrences.iter().position(|other| other.archive == Some(archive));
        self.result.ranks.push((occurrences[occurrence].archive.and_then(first).unwrap_or(occurrence), offset));
        self.result.occurrences[occurrence].objects.push(index);
        Ok(())
    }

    fn add_archive(&mut self, archive: usize, occurrence: usize, mode: Mode) -> Attempt<()> {
        let contents = &self.result.archives[archive];
        if mode.is_whole_archive {
            self.result.taken.extend(contents.index.iter().map(|entry| (archive, entry.1)));
            let members: Vec<Object> = contents.members().collect::<Attempt<_>>()?;
            return members.into_iter().try_for_each(|member| self.add_object(member, occurrence, 0));
        }
        if contents.lacks_index() {
            return Err(Obstacle::Unclear(format!("'{}' has no index; run 'ranlib' on it", contents.file)));
        }
        if contents.index.iter().any(|entry| entry.0 == super::foreign::SLIM_MARK) {
            return Err(Obstacle::Fatal(super::foreign::refusal(&contents.file)));
        }
        while self.search(occurrence)? {}
        Ok(())
    }

    /// Goes through an archive's index once, and says whether it took any member.
    fn search(&mut self, occurrence: usize) -> Attempt<bool> {
        let Some(archive) = self.result.occurrences[occurrence].archive else { return Ok(false) };
        let before = self.result.objects.len();
        for entry in 0..self.result.archives[archive].index.len() {
            let (name, offset) = self.result.archives[archive].index[entry];
            let state = self.states.get(name).copied();
            if state.is_none() {
                self.passed_over.entry(name).or_insert(Supplier::Member(archive, offset));
            }
            if !matches!(state, Some(State::Wanted(_) | State::Defined(Role::Common)))
                || self.result.taken.contains(&(archive, offset))
            {
                continue;
            }
            let member = self.result.archives[archive].member(offset)?;
            match state {
                Some(State::Wanted(user)) => self.demand(user, Some(self.result.objects.len())),
                // A common symbol takes a member that gives it a value.
                _ if member.defines_data(name) => self.result.decided_by_order = Some(name),
                _ => continue,
            }
            self.choose(name, Supplier::Member(archive, offset));
            self.result.taken.insert((archive, offset));
            self.add_object(member, occurrence, offset)?;
        }
        Ok(self.result.objects.len() > before)
    }

    fn demand(&mut self, user: Option<(usize, &'static str)>, supplier: Option<usize>) {
        self.result.demands.extend(user.map(|(object, name)| Demand { object, name, supplier }));
    }

    fn add_library(&mut self, library: Library, mode: Mode) {
        let index = self.result.libraries.len();
        self.result.libraries.push(library);
        if !self.take_library(index, mode.is_as_needed) {
            self.unneeded.push(index);
        }
    }

    /// Says whether the library has become a part of the link.
    fn take_library(&mut self, index: usize, is_as_needed: bool) -> bool {
        let Library { symbols, soname, .. } = &self.result.libraries[index];
        let definitions = || symbols.iter().filter(|symbol| symbol.1 > Role::Reference).map(|symbol| symbol.0);
        let wish = |name| match self.states.get(name) {
            Some(&State::Wanted(user)) => Some((user, name)),
            _ => None,
        };
        let (user, wanted) = definitions().filter_map(wish).max().unzip();
        if is_as_needed && user.is_none() {
            for name in definitions().filter(|name| !self.states.contains_key(name)) {
                self.passed_over.entry(name).or_insert(Supplier::Library(index));
            }
            return false;
        }
        // Only GNU's linker takes a library for the sake of another, which does not say that it needs it.
        let is_implied = |&other: &usize| soname.is_some_and(|name| self.result.libraries[other].needs.contains(&name));
        if is_as_needed && user == Some(None) && !self.result.needed.iter().any(is_implied) {
            self.result.decided_by_order = wanted;
        }
        self.result.needed.push(index);
        for &(name, role) in symbols.iter().filter(|symbol| symbol.1 != Role::WeakReference) {
            let state = self.states.entry(name).or_insert(State::Wanted(None));
            if role > Role::Reference && matches!(state, State::Wanted(_)) {
                *state = State::InLibrary;
            }
        }
        self.demand(user.flatten(), None);
        true
    }

    fn end_group(&mut self) -> Attempt<()> {
        let Some((first_occurrence, first_library)) = self.groups.pop() else {
            return Err(Obstacle::Unclear("a group ends that never began".into()));
        };
        loop {
            let before = (self.result.objects.len(), self.unneeded.len());
            for occurrence in first_occurrence..self.result.occurrences.len() {
                while self.search(occurrence)? {}
            }
            let mut unneeded = std::mem::take(&mut self.unneeded);
            unneeded.retain(|&library| library < first_library || !self.take_library(library, true));
            self.unneeded = unneeded;
            if before == (self.result.objects.len(), self.unneeded.len()) {
                return Ok(());
            }
        }
    }
}
