//! Precompiled headers. Firth always reads the header itself, so its `.gch` file only includes
//! that, and stands in for it where a build gives no other way to find it.

use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use firth_c::options::{IncludeDirectory, PreprocessorOptions};

use crate::failure::{Failure, Result};
use crate::files;
use crate::invocation::Invocation;

const FIRST_LINE: &[u8] = b"/* A precompiled header of Firth. */\n";

fn with_suffix(header: &Path) -> PathBuf {
    [header.as_os_str(), ".gch".as_ref()].into_iter().collect::<std::ffi::OsString>().into()
}

/// Writes the file for a header that has been checked.
pub fn write(invocation: &Invocation, header: &Path) -> Result {
    let path = header.canonicalize().map_err(|error| Failure::file("read", header, &error))?;
    let name = path.as_os_str().as_bytes();
    if name.iter().any(|byte| matches!(byte, b'"' | b'\n' | b'\r')) {
        return Err(Failure::new(format_args!("'#include' cannot name '{}'", path.display())));
    }
    let output = invocation.output.clone().unwrap_or_else(|| with_suffix(header));
    files::write(&output, &[FIRST_LINE, b"#include \"", name, b"\"\n"].concat())
}

fn is_ours(path: &Path) -> bool {
    let mut start = [0; FIRST_LINE.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == FIRST_LINE
}

/// Lets each `-include` name its precompiled header, if the search meets that before the header itself.
pub fn resolve_forced_includes(options: &mut PreprocessorOptions) {
    let directories = options.include_path.iter().filter_map(|directory| match directory {
        IncludeDirectory::Quote(path) | IncludeDirectory::User(path) | IncludeDirectory::System(path) => Some(&**path),
        IncludeDirectory::Embedded => None,
    });
    for name in &mut options.forced_includes {
        let mut places = [Path::new("")].into_iter().chain(directories.clone()).map(|directory| directory.join(&*name));
        let found = places.find(|header| header.exists() || is_ours(&with_suffix(header)));
        if let Some(header) = found.filter(|header| !header.exists()) {
            *name = with_suffix(&header).to_string_lossy().into_owned();
        }
    }
}
