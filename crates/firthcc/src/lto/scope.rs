//! The border of the program: which objects lie within it, and which of their symbols can be seen from outside.
//!
//! To see too much only costs speed, so every doubt is settled that way.

use std::ffi::OsStr;

use firth::ir::{RelocationModel, Visibility};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::link::command::LinkCommand;
use crate::link::inputs::{Library, Role};
use crate::link::resolve::Resolution;
use crate::link::{Attempt, indirect};

/// Whether an object can be replaced, and its definitions mean what they say.
pub fn may_join(command: &LinkCommand, link: &Resolution, index: usize) -> bool {
    let object = &link.objects[index];
    // Linkers disagree on whether `--wrap` reaches the calls within the file that has the definition.
    let is_bypassed = |name: &str| command.wrapped.iter().chain(&command.overridden).any(|other| other == name);
    let own_name = object.file.path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    link.occurrences[link.origins[index]].place.is_some()
        && !link.duplicating.contains(&index)
        && !object.symbols.iter().any(|&(name, role)| role > Role::Reference && is_bypassed(name))
        && !command.scripts.iter().any(|script| names_file(script, own_name))
}

fn names_file(script: &str, name: &str) -> bool {
    script.match_indices(name).any(|(place, _)| !script[..place].ends_with(char::is_alphanumeric))
}

pub struct Scope<'a> {
    command: &'a LinkCommand,
    /// The names that anything outside the program refers to or defines.
    outside: FxHashSet<&'a str>,
    exports_all: bool,
    required: FxHashMap<usize, Vec<&'static str>>,
}

impl<'a> Scope<'a> {
    /// The program is made of the objects `members`, which are in rising order.
    pub fn new(command: &'a LinkCommand, link: &Resolution, members: &[usize]) -> Attempt<Scope<'a>> {
        let is_shared = command.model == RelocationModel::Pic;
        let outside = command.mentions.iter().map(String::as_str).collect();
        let exports_all = is_shared || command.exports_all;
        let mut scope = Scope { command, outside, exports_all, required: FxHashMap::default() };
        let is_member = |object: &usize| members.binary_search(object).is_ok();
        for (_, object) in link.objects.iter().enumerate().filter(|(index, _)| !is_member(index)) {
            scope.see(&object.symbols);
        }
        for demand in link.demands.iter().filter(|demand| !demand.supplier.as_ref().is_some_and(is_member)) {
            scope.required.entry(demand.object).or_default().push(demand.name);
        }
        scope.see_other_members(link, is_member)?;
        if !scope.exports_all {
            scope.see_libraries(&link.libraries);
        }
        Ok(scope)
    }

    pub fn is_visible(&self, name: &str, visibility: Visibility) -> bool {
        let LinkCommand { versions, exported, wrapped, .. } = self.command;
        let is_exported = self.exports_all && visibility != Visibility::Hidden && !versions.hides(name);
        let is_wrapper = name.strip_prefix("__wrap_").is_some_and(|name| wrapped.iter().any(|other| other == name));
        is_exported || is_wrapper || self.outside.contains(name) || exported.may_match(name) || versions.names(name)
    }

    /// The references by which an object brings machine code and shared libraries into the link. Their constructors
    /// must run even if the optimizer removes the references.
    pub fn required_by(&self, object: usize) -> Vec<&'static str> {
        self.required.get(&object).cloned().unwrap_or_default()
    }

    fn see(&mut self, symbols: &[(&'static str, Role)]) {
        self.outside.extend(symbols.iter().map(|(name, _)| name.split('@').next().unwrap_or_default()));
    }

    /// Another linker may take a member of any archive, wherever that stands, for a name that no plain object and no
    /// member with IR is sure to define.
    fn see_other_members(&mut self, link: &Resolution, is_member: impl Fn(&usize) -> bool) -> Attempt<()> {
        let mut suppliers: FxHashMap<&str, Vec<(usize, u64)>> = FxHashMap::default();
        for (index, archive) in link.archives.iter().enumerate() {
            let left = archive.index.iter().filter(|entry| !link.taken.contains(&(index, entry.1)));
            left.for_each(|&(name, offset)| suppliers.entry(name).or_default().push((index, offset)));
        }
        let command = self.command;
        let references = |symbols: &[(&'static str, Role)]| {
            Vec::from_iter(symbols.iter().filter(|it| it.1 == Role::Reference).map(|it| command.referent(it.0)))
        };
        let mut pending: Vec<&str> = command.mentions.iter().map(String::as_str).collect();
        pending.extend(link.libraries.iter().flat_map(|library| references(&library.symbols)));
        for (index, object) in link.objects.iter().enumerate() {
            pending.extend(references(&object.symbols));
            if object.file.member.is_none() || is_member(&index) {
                object.symbols.iter().filter(|it| it.1 > Role::Reference).for_each(|it| _ = suppliers.remove(it.0));
            }
        }
        let mut seen = FxHashSet::default();
        while let Some(name) = pending.pop() {
            for (archive, offset) in suppliers.remove(name).into_iter().flatten().filter(|&member| seen.insert(member))
            {
                let member = link.archives[archive].member(offset)?;
                self.see(&member.symbols);
                pending.extend(references(&member.symbols));
            }
        }
        Ok(())
    }

    /// An executable exports what its libraries, and theirs, refer to or define.
    fn see_libraries(&mut self, named: &[Library]) {
        let others = indirect::libraries(self.command, &Vec::from_iter(named));
        self.exports_all |= others.is_none();
        named.iter().chain(others.iter().flatten()).for_each(|library| self.see(&library.symbols));
    }
}
