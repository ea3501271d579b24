//! Precompiled headers. Firth always reads the header itself, so its `.gch` file only includes
//! that, and stands in for it where a build gives no other way to find it.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use firth_c::preprocess::PRECOMPILED_MARK;

use crate::failure::{Failure, Result};
use crate::files;
use crate::invocation::Invocation;

/// Writes the file for a header that has been checked.
pub fn write(invocation: &Invocation, header: &Path) -> Result {
    let path = header.canonicalize().map_err(|error| Failure::file("read", header, &error))?;
    let name = path.as_os_str().as_bytes();
    if name.iter().any(|byte| matches!(byte, b'"' | b'\n' | b'\r')) {
        return Err(Failure::new(format_args!("'#include' cannot name '{}'", path.display())));
    }
    let output = invocation.output.clone().unwrap_or_else(|| header.with_added_extension("gch"));
    files::write(&output, &[PRECOMPILED_MARK, b"#include \"", name, b"\"\n"].concat())
}
