//! The shared libraries that a link does not name, but that those which it names need.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::command::LinkCommand;
use super::inputs::{Input, Library};

/// Those that `named` need, and theirs in turn. Nothing, if one is not to be found.
pub fn libraries(command: &LinkCommand, named: &[&Library]) -> Option<Vec<Library>> {
    let mut known: FxHashSet<&OsStr> = named.iter().filter_map(|library| library.soname).collect();
    let mut needed_by = |user: &Library| -> Option<Vec<Library>> {
        user.needs.iter().filter(|&&name| known.insert(name)).map(|name| find(command, user, name.as_ref())).collect()
    };
    let mut found = Vec::new();
    for library in named {
        found.extend(needed_by(library)?);
    }
    let mut next = 0;
    while let Some(library) = found.get(next) {
        let more = needed_by(library)?;
        found.extend(more);
        next += 1;
    }
    Some(found)
}

fn find(command: &LinkCommand, user: &Library, name: &Path) -> Option<Library> {
    let listed = |variable| std::env::split_paths(&std::env::var_os(variable).unwrap_or_default()).collect::<Vec<_>>();
    let from_environment: Vec<PathBuf> = [listed("LD_RUN_PATH"), listed("LD_LIBRARY_PATH")].concat();
    let directories = [&command.run_paths, &from_environment, &user.run_paths, &command.directories];
    directories.into_iter().flatten().find_map(|directory| match Input::open(&directory.join(name)) {
        Ok(Input::Library(library)) => Some(*library),
        _ => None,
    })
}
