//! Makes a build tool compile everything again, whichever it is, and without removing any file.
//!
//! Make and Ninja take a product for out of date if it is older than its source. So objects and programs get the oldest
//! time that there is. Those that the builds then leave alone get their own time back.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const LONG_AGO: SystemTime = SystemTime::UNIX_EPOCH;

pub struct Products {
    directories: Vec<PathBuf>,
    /// What was there at the start, with its time.
    earlier: Vec<(PathBuf, SystemTime)>,
}

impl Products {
    /// Outdates the products under `root`, and under any directory that the build's command names.
    pub fn outdate_all(root: &Path, build: &[OsString]) -> Products {
        let is_built_in = |path: &PathBuf| {
            ["Makefile", "makefile", "GNUmakefile", "build.ninja"].iter().any(|name| path.join(name).is_file())
        };
        let named = build[1..].iter().map(|word| word.to_string_lossy());
        let named = named.filter_map(|word| fs::canonicalize(word.trim_start_matches("-C").rsplit('=').next()?).ok());
        let others = named.filter(|path| is_built_in(path) && !path.starts_with(root));
        let mut products = Products { directories: others.chain([root.to_owned()]).collect(), earlier: Vec::new() };
        for path in products.find() {
            let time = modified(&path).filter(|&time| time != LONG_AGO && set_modified(&path, LONG_AGO));
            products.earlier.extend(time.map(|time| (path, time)));
        }
        products
    }

    /// Outdates what has been built since, and `outputs`, which may lie elsewhere. An object without counters, such as
    /// one of C++, is as good as ever.
    pub fn outdate_counting(&mut self, outputs: &[PathBuf]) {
        self.forget_rebuilt();
        let counts = |path: &PathBuf| fs::read(path).is_ok_and(|bytes| bytes.windows(5).any(|word| word == b".gcda"));
        let is_outdated = |path: &PathBuf| path.extension().is_none_or(|extension| extension != "o") || counts(path);
        outputs.iter().filter(|path| path.is_file()).for_each(|path| _ = set_modified(path, LONG_AGO));
        for path in self.find().iter().filter(|path| modified(path) != Some(LONG_AGO) && is_outdated(path)) {
            set_modified(path, LONG_AGO);
        }
    }

    /// Neither links nor hidden directories are followed.
    fn find(&self) -> Vec<PathBuf> {
        let (mut pending, mut found) = (self.directories.clone(), Vec::new());
        while let Some(directory) = pending.pop() {
            for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
                let (path, is_hidden) = (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
                match entry.metadata() {
                    Ok(file) if file.is_dir() && !is_hidden => pending.push(path),
                    Ok(file) if file.is_file() && is_product(&path, &file) => found.push(path),
                    _ => {}
                }
            }
        }
        found
    }

    /// Forgets the old times of what has been built again, so that it is never taken for untouched.
    fn forget_rebuilt(&mut self) {
        self.earlier.retain(|(path, _)| modified(path) == Some(LONG_AGO));
    }
}

impl Drop for Products {
    fn drop(&mut self) {
        self.forget_rebuilt();
        self.earlier.iter().for_each(|(path, time)| _ = set_modified(path, *time));
    }
}

/// Libtool's makefiles go by a `.lo` file, which stands for the objects.
fn is_product(path: &Path, file: &fs::Metadata) -> bool {
    let is_elf = || {
        let mut magic = [0; 4];
        File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == *b"\x7fELF"
    };
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("lo") => true,
        Some("o" | "os" | "obj") => is_elf(),
        _ => file.permissions().mode() & 0o111 != 0 && is_elf(),
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

fn set_modified(path: &Path, time: SystemTime) -> bool {
    File::open(path).and_then(|file| file.set_modified(time)).is_ok()
}
