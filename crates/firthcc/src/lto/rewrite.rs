//! Gives the linker the new objects in place of the old.
//!
//! ```text
//! main.o libx.a -lc   =>   0/main.o --whole-archive 1/libx.a --no-whole-archive -lc libx.a
//! ```
//!
//! Files keep their names and their order, so scripts, `--exclude-libs` and constructors see no change. A new archive
//! has just the members that the link took at that place. Inlining moves references from one object to another, and an
//! archive must not give a member for one that has moved in front of it. So the old archive goes behind all the other
//! libraries, where it serves only for what is still undefined.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::failure::{Failure, Result};
use crate::files::Scratch;
use crate::link::resolve::{Occurrence, Resolution};

/// The new object for each one with IR, unless nothing is left of it.
pub type Replacements = FxHashMap<usize, Option<Vec<u8>>>;

pub fn arguments(old: &[OsString], link: &Resolution, new: &Replacements, scratch: &Scratch) -> Result<Vec<OsString>> {
    let names: FxHashSet<&str> = new.keys().flat_map(|&it| &link.objects[it].symbols).map(|symbol| symbol.0).collect();
    let last = new.keys().map(|&object| link.origins[object]).max().unwrap_or(0);
    let mut words: Vec<Vec<OsString>> = old.iter().map(|argument| vec![argument.clone()]).collect();
    let (mut moved, mut end) = (Vec::<OsString>::new(), link.end_of_libraries);
    for (index, occurrence) in link.occurrences.iter().enumerate().take(last + 1) {
        let Some(place) = occurrence.place.clone() else { continue };
        let archive = occurrence.archive.map(|archive| &link.archives[archive]);
        let may_interfere = || archive.is_some_and(|archive| archive.index.iter().any(|entry| names.contains(entry.0)));
        if occurrence.objects.iter().any(|object| new.contains_key(object)) || may_interfere() {
            words[place.clone()].iter_mut().for_each(Vec::clear);
            words[place.start] = replace(occurrence, link, new, &scratch.path(&format!("lto{index}")))?;
            moved.extend(
                archive.filter(|archive| !archive.lacks_index()).map(|archive| archive.file.path.clone().into()),
            );
            end = end.max(place.end);
        }
    }
    if !moved.is_empty() {
        words[end - 1].extend(with_flag("--no-whole-archive", moved));
    }
    Ok(words.concat())
}

fn with_flag(flag: &str, files: Vec<OsString>) -> Vec<OsString> {
    [vec!["--push-state".into(), flag.into()], files, vec!["--pop-state".into()]].concat()
}

/// Writes what stands for an occurrence into `directory`, and returns its arguments.
fn replace(occurrence: &Occurrence, link: &Resolution, new: &Replacements, directory: &Path) -> Result<Vec<OsString>> {
    let contents = |index: &usize| {
        let object = &link.objects[*index];
        Some((&object.file, new.get(index).map_or(Some(object.bytes), Option::as_deref)?))
    };
    let objects: Vec<_> = occurrence.objects.iter().filter_map(contents).collect();
    let Some(&(first, bytes)) = objects.first() else { return Ok(Vec::new()) };
    let path = directory.join(first.path.file_name().unwrap_or_default());
    let write = |bytes: &[u8]| -> Result<PathBuf> {
        let written = fs::create_dir(directory).and_then(|()| fs::write(&path, bytes));
        written.map(|()| path.clone()).map_err(|error| Failure::file("write", &path, &error))
    };
    if occurrence.archive.is_none() {
        return Ok(vec![write(bytes)?.into()]);
    }
    let name = |member: Option<&'static OsStr>| member.and_then(|it| Path::new(it).file_name()).unwrap_or_default();
    let members: Vec<_> = objects.iter().map(|&(file, bytes)| (name(file.member), bytes)).collect();
    Ok(with_flag("--whole-archive", vec![write(&archive(&members))?.into()]))
}

/// An archive in GNU's format, with every name in its table of long names. It needs no index, since all of it is taken.
fn archive(members: &[(&OsStr, &[u8])]) -> Vec<u8> {
    let mut out = b"!<arch>\n".to_vec();
    let mut add = |name: &str, bytes: &[u8]| {
        let (time, user, group, mode) = (0, 0, 0, 644);
        _ = writeln!(out, "{name:16}{time:<12}{user:<6}{group:<6}{mode:<8}{:<10}`", bytes.len());
        out.extend_from_slice(bytes);
        out.resize(out.len().next_multiple_of(2), b'\n');
    };
    let names: Vec<Vec<u8>> = members.iter().map(|(name, _)| [name.as_bytes(), b"/\n"].concat()).collect();
    add("//", &names.concat());
    let mut offset = 0;
    for (name, (_, bytes)) in names.iter().zip(members) {
        add(&format!("/{offset}"), bytes);
        offset += name.len();
    }
    out
}
