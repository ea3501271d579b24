//! Runs the system's assembler, for inline assembly that Firth's own does not know.

use std::any::Any;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::{fs, thread};

use crate::Error;

/// The object for `text`, and the assembler's warnings.
pub fn assemble(command: &[OsString], text: &str) -> Result<(Vec<u8>, String), Error> {
    let (program, arguments) = command.split_first().map_or(("as".as_ref(), command), |(first, rest)| (&**first, rest));
    let failure = |error: io::Error| {
        let hint = if error.kind() == io::ErrorKind::NotFound { "; install the 'binutils' package" } else { "" };
        Error::new(format!("cannot run '{}', which this inline assembly needs: {error}{hint}", program.display()))
    };
    let (path, _file) =
        scratch_file().map_err(|error| Error::new(format!("cannot create a temporary file: {error}")))?;
    let mut command = Command::new(program);
    let output = run(command.args(arguments).arg("-o").arg(&path), text).map_err(failure)?;
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    if !output.status.success() {
        return Err(Error::new(format!("the assembler rejects this file's inline assembly\n{}", messages.trim_end())));
    }
    Ok((fs::read(&path).map_err(failure)?, messages))
}

/// A path for the object, and what keeps that alive. Where it can, the file has no name that a signal could leave behind.
fn scratch_file() -> io::Result<(PathBuf, Box<dyn Any>)> {
    let unnamed = tempfile::tempfile()?;
    let path = fs::canonicalize("/proc/self").map(|process| process.join(format!("fd/{}", unnamed.as_raw_fd())));
    if let Some(path) = path.ok().filter(|path| path.exists()) {
        return Ok((path, Box::new(unnamed)));
    }
    let named = tempfile::Builder::new().prefix("firth").suffix(".o").tempfile()?;
    Ok((named.path().to_owned(), Box::new(named)))
}

/// The input is written by another thread, since the assembler may stop reading until its messages are read.
fn run(command: &mut Command, input: &str) -> io::Result<Output> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    let mut pipe = child.stdin.take().expect("the input is piped");
    thread::scope(|scope| {
        // An assembler that gives up closes the pipe, and its status tells of that.
        thread::Builder::new().spawn_scoped(scope, move || pipe.write_all(input.as_bytes()).ok())?;
        child.wait_with_output()
    })
}
