//! Narrows a project to the lines that have changed since a revision, as git tells.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::project::Project;
use crate::coverage_files::Outcome;

/// Keeps the lines that the working tree has added or changed since its history parted from that of `revision`, and
/// the functions that hold them. All of a file that git does not track yet has changed.
pub fn keep_changed_lines(project: &mut Project, revision: &str) -> Outcome<()> {
    let top = git(Path::new("."), &["rev-parse", "--show-toplevel"], &[])?;
    let top = Path::new(OsStr::from_bytes(top.strip_suffix(b"\n").unwrap_or(&top)));
    let base = git(top, &["merge-base", "--end-of-options", revision, "HEAD"], &[])?;
    let base = String::from_utf8_lossy(&base);
    let diff = |format: &[&str], paths: &[&Path]| {
        let plain = ["diff", "--find-renames", "--no-color", "--no-ext-diff", "--no-textconv", "--text", base.trim()];
        git(top, &[&plain, format].concat(), paths)
    };
    let (listing, untracked) =
        (diff(&["--name-status", "-z"], &[])?, git(top, &["ls-files", "-oz", "--exclude-standard"], &[])?);
    let (changed, untracked) = (changed_files(&listing), fields(&untracked).collect::<Vec<_>>());
    for (path, file) in &mut project.files {
        let path = path.canonicalize().unwrap_or_else(|_| PathBuf::from(path));
        let name = path.strip_prefix(top).unwrap_or(&path);
        let ranges = match changed.get(name) {
            Some(old_name) => new_lines(&diff(&["--unified=0", "--inter-hunk-context=0"], &[name, old_name])?),
            None if untracked.contains(&name) => continue,
            None => Vec::new(),
        };
        file.lines.retain(|number, _| ranges.iter().any(|range| range.contains(number)));
        let lines = &file.lines;
        file.functions.retain(|_, it| lines.range(it.first_line..).next().is_some_and(|line| *line.0 <= it.last_line));
    }
    project.files.retain(|_, file| !file.lines.is_empty());
    Ok(())
}

fn git(directory: &Path, arguments: &[&str], paths: &[&Path]) -> Outcome<Vec<u8>> {
    let mut command = Command::new("git");
    command.current_dir(directory).arg("--literal-pathspecs").args(arguments).stdin(Stdio::null());
    if !paths.is_empty() {
        command.arg("--").args(paths);
    }
    let output = command.output().map_err(|error| format!("--diff needs git: {error}"))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let reason = said.lines().next().unwrap_or("the revisions have no common history; is the clone shallow?");
    Err(format!("--diff: git {}: {reason}", arguments[0]).into())
}

fn fields(listing: &[u8]) -> impl Iterator<Item = &Path> {
    listing.split(|&byte| byte == 0).map(|field| Path::new(OsStr::from_bytes(field)))
}

/// The old name of each file, by its new one. A status is followed by one name, or by two if it is a renaming's.
fn changed_files(listing: &[u8]) -> HashMap<&Path, &Path> {
    let mut fields = fields(listing);
    let entries = std::iter::from_fn(|| {
        let (status, old) = (fields.next()?, fields.next()?);
        Some((if status.as_os_str().as_bytes().starts_with(b"R") { fields.next()? } else { old }, old))
    });
    entries.collect()
}

/// The lines that a patch adds, from its headers: `@@ -3,2 +4,5 @@` gives five from line 4 on.
fn new_lines(patch: &[u8]) -> Vec<Range<u32>> {
    let range = |line: &str| {
        let added = line.strip_prefix("@@ ")?.split(' ').nth(1)?.strip_prefix('+')?;
        let (first, count) = added.split_once(',').unwrap_or((added, "1"));
        let first: u32 = first.parse().ok()?;
        Some(first..first.saturating_add(count.parse().ok()?))
    };
    String::from_utf8_lossy(patch).lines().filter_map(range).collect()
}
