//! The directory of the profile, which is replaced as a whole or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use firth::profile::Profile;

use crate::coverage_files::{Outcome, about};

/// Refuses a directory with anything but counts in it, which replacing it would lose.
pub fn check_replaceable(directory: &Path) -> Outcome<()> {
    if directory.symlink_metadata().is_err() {
        return Ok(());
    }
    for entry in directory.read_dir().map_err(about(directory))? {
        let path = entry.map_err(about(directory))?.path();
        if !path.is_file() || path.extension().is_none_or(|extension| extension != "gcda") {
            return Err(
                format!("'{}' is no part of a profile; give --profile a directory of its own", path.display()).into()
            );
        }
    }
    Ok(())
}

/// Makes `counts` the contents of `directory`.
pub fn replace(directory: &Path, counts: &[PathBuf]) -> Outcome<()> {
    check_replaceable(directory)?;
    fs::create_dir_all(directory).map_err(about(directory))?;
    let directory = fs::canonicalize(directory).map_err(about(directory))?;
    let parent = directory.parent().unwrap_or(&directory);
    let holder = tempfile::TempDir::with_prefix_in(".firth-tune", parent).map_err(about(parent))?;
    let (new, old) = (holder.path().join("new"), holder.path().join("old"));
    fs::create_dir(&new).map_err(about(&new))?;
    for path in counts {
        Profile::read(path)?;
        fs::copy(path, new.join(path.file_name().unwrap_or_default())).map_err(about(&directory))?;
    }
    fs::rename(&directory, &old).map_err(about(&directory))?;
    fs::rename(&new, &directory).inspect_err(|_| _ = fs::rename(&old, &directory)).map_err(about(&directory))
}
