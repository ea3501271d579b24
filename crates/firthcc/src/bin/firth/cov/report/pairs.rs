//! Finds the notes under some directories, and the counts that go with each.
//!
//! Counts lie beside their notes, unless `-fprofile-dir` or `GCOV_PREFIX` has sent them elsewhere. Their path then ends
//! in the one that they would have had, perhaps with `#` for `/` and `^` for `..`.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use firth::profile::normalize_path;

use crate::coverage_files::{self as files, Outcome};

/// A notes file and a counts file for it, which need not exist.
pub struct Pair {
    pub notes: PathBuf,
    pub counts: PathBuf,
}

/// At least one pair for each notes file. Warns of counts that belong to none.
pub fn find(directories: &[PathBuf]) -> Outcome<Vec<Pair>> {
    // By the whole path of the counts beside it, each notes file and all of its counts.
    let mut objects: BTreeMap<PathBuf, (PathBuf, Vec<PathBuf>)> = BTreeMap::new();
    let mut strays = Vec::new();
    for path in
        directories.iter().map(|root| files::find(root, &["gcno", "gcda"])).collect::<Outcome<Vec<_>>>()?.concat()
    {
        let (notes, counts) = (path.with_extension("gcno"), path.with_extension("gcda"));
        if notes.exists() {
            let beside = Vec::from_iter(counts.exists().then_some(counts));
            objects.entry(whole(&notes)?.with_extension("gcda")).or_insert((notes, beside));
        } else {
            strays.push(counts);
        }
    }
    if objects.is_empty() {
        return Err(format!("{}: there is no .gcno file here", directories[0].display()).into());
    }
    let mut seen = BTreeSet::new();
    for counts in strays {
        if seen.insert(whole(&counts)?) {
            match former_paths(&whole(&counts)?).find(|path| objects.contains_key(path)) {
                Some(path) => objects.entry(path).or_default().1.push(counts),
                None => eprintln!("firth: warning: {}: no notes were found for these counts", counts.display()),
            }
        }
    }
    let pairs = objects.into_values().flat_map(|(notes, counts)| {
        let counts = if counts.is_empty() { vec![notes.with_extension("gcda")] } else { counts };
        counts.into_iter().map(move |counts| Pair { notes: notes.clone(), counts })
    });
    Ok(pairs.collect())
}

fn whole(path: &Path) -> Outcome<PathBuf> {
    path.canonicalize().map_err(files::about(path))
}

/// The paths that a counts file may have been moved from, the longest first.
fn former_paths(path: &Path) -> impl Iterator<Item = PathBuf> {
    let parts = path.as_os_str().as_bytes().split(|byte| b"/#".contains(byte));
    let parts: Vec<&OsStr> = parts.map(|part| OsStr::from_bytes(if part == b"^" { b".." } else { part })).collect();
    (0..parts.len()).map(move |skipped| normalize_path(&Path::new("/").join(PathBuf::from_iter(&parts[skipped..]))))
}
