//! The files that coverage is read from and written to.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use firth::profile::Object;

/// The result of a step whose failure ends the command. The error names its file, or is empty if it has been printed.
pub type Outcome<T> = Result<T, Box<dyn Error>>;

/// Prints the error, if any. A reader that closed our output needs no message.
pub fn exit_status(outcome: Outcome<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        let is_closed = error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe);
        if !is_closed && !error.to_string().is_empty() {
            eprintln!("firth: error: {error}");
        }
        ExitCode::FAILURE
    })
}

/// Warns if the counts of `object`, read from `path`, had to be repaired.
pub fn warn_of_repairs(object: &Object, path: &Path) {
    let mut repaired = object.repaired_functions();
    let Some(first) = repaired.next() else { return };
    let others = match repaired.count() {
        0 => String::new(),
        1 => " and one other function".into(),
        more => format!(" and {more} other functions"),
    };
    eprintln!(
        "firth: warning: {}: the counts of '{first}'{others} were inconsistent and have been repaired; \
         if the program has threads, compile it with -fprofile-update=atomic",
        path.display()
    );
}

/// The files with one of `extensions` under `root`, sorted, or `root` itself if it is a file. Links to
/// directories are not followed.
pub fn find(root: &Path, extensions: &[&str]) -> Outcome<Vec<PathBuf>> {
    if root.is_file() {
        return Ok(vec![root.to_owned()]);
    }
    let mut found = Vec::new();
    let mut pending = vec![root.to_owned()];
    while let Some(directory) = pending.pop() {
        for entry in directory.read_dir().map_err(about(&directory))? {
            let entry = entry.map_err(about(&directory))?;
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(entry.path());
            } else if entry.path().extension().is_some_and(|found| extensions.iter().any(|&wanted| found == wanted)) {
                found.push(entry.path());
            }
        }
    }
    if found.is_empty() {
        return Err(format!("{}: there is no .{} file here", root.display(), extensions[0]).into());
    }
    found.sort();
    Ok(found)
}

/// Writes a whole file or none of it, or the standard output for `-`.
pub fn write(path: &Path, contents: &[u8]) -> Outcome<()> {
    firthcc::write_output(path, contents).ok_or_else(|| "".into())
}

/// Puts the name of `path` before an error.
pub fn about(path: &Path) -> impl Fn(io::Error) -> Box<dyn Error> {
    move |error| format!("{}: {error}", path.display()).into()
}

/// The lines of a source file, in whatever encoding it has.
pub fn split_lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\n").unwrap_or(line)).collect()
}
