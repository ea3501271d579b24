//! Runs the system's assembler on `.s` and `.S` inputs.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::failure::{Failure, Result};
use crate::files::Scratch;
use crate::invocation::Invocation;
use crate::toolchain;

/// The assembler and the user's flags for it.
pub fn command_line(invocation: &Invocation) -> Vec<OsString> {
    let mut words = vec![invocation.paths.program("as").into()];
    words.extend(invocation.back_end.target.description().assembler_flags.iter().map(Into::into));
    words.extend(invocation.paths.user.iter().flat_map(|path| ["-I".into(), path.into()]));
    words.extend(invocation.front_end.warnings.silent.then(|| "--no-warn".into()));
    words.extend(invocation.back_end.conventions.assembler_flags().iter().map(Into::into));
    words.extend(invocation.back_end.object.compress_debug_info.then(|| toolchain::COMPRESS_DEBUG_INFO.into()));
    words.extend(invocation.assembler_flags.iter().cloned());
    words
}

/// Assembles the file `source`, or `preprocessed` in its place, and returns the object.
pub fn assemble(invocation: &Invocation, source: &Path, preprocessed: Option<Vec<u8>>) -> Result<Vec<u8>> {
    let scratch = Scratch::new()?;
    let (words, object) = (command_line(invocation), scratch.path("output.o"));
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).arg("-o").arg(&object);
    if invocation.back_end.debug_info {
        let renamings = invocation.front_end.debug_prefix_map.0.iter();
        command.arg(format!("--gdwarf-{}", invocation.back_end.object.dwarf_version.unwrap_or(5)));
        command.args(renamings.map(|(old, new)| format!("--debug-prefix-map={old}={new}")));
    }
    match preprocessed {
        // On the standard input, so that no temporary name reaches the object.
        Some(text) => {
            let path = scratch.path("input.s");
            let file = fs::write(&path, text).and_then(|()| fs::File::open(&path));
            command.stdin(file.map_err(|error| Failure::file("write", &path, &error))?)
        }
        None => command.arg(source),
    };
    toolchain::run(invocation, &mut command, Some(&invocation.paths.binutils()))?;
    // `-Wa,--version` succeeds and writes nothing.
    Ok(fs::read(&object).unwrap_or_default())
}
