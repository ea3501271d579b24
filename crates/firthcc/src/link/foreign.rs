//! Refuses the objects of GCC's `-flto` that hold no machine code. Without GCC's plug-in, a linker takes them for empty.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::command::find_library;
use super::inputs::{self, FileName};
use super::{Attempt, Obstacle};
use crate::failure::{Failure, Result};
use crate::invocation::{Input, Invocation};

/// The symbol that GCC gives such an object.
pub const SLIM_MARK: &str = "__gnu_lto_slim";

pub fn refusal(file: &FileName) -> Failure {
    Failure::new(format_args!(
        "'{file}' holds only the IR of GCC's '-flto'; compile it with '-ffat-lto-objects' or '-fno-lto', or link with GCC"
    ))
}

/// Checks the user's own objects, and the first member of each of the user's archives. That serves the links whose
/// members Firth does not work out.
pub fn check_named_inputs(invocation: &Invocation) -> Result {
    let check = |path: &std::path::Path| -> Attempt<()> {
        match inputs::Input::open(path)? {
            inputs::Input::Object(object) => object.check_for_code(),
            inputs::Input::Archive(archive) => {
                archive.members().take(1).try_for_each(|member| member?.check_for_code())
            }
            _ => Ok(()),
        }
    };
    let is_plugin =
        |input: &Input| matches!(input, Input::LinkerFlag(flag) if flag.to_string_lossy().contains("-plugin"));
    if invocation.inputs.iter().any(is_plugin) {
        return Ok(());
    }
    for input in &invocation.inputs {
        let path = match input {
            Input::LinkerFile(path) => Some(path.clone()),
            Input::LinkerFlag(flag) => (flag.as_bytes().strip_prefix(b"-l").map(OsStr::from_bytes))
                .and_then(|name| find_library(&invocation.paths.libraries, name, invocation.link.is_static)),
            Input::Source(..) => None,
        };
        if let Some(Err(Obstacle::Fatal(failure))) = path.as_deref().map(check) {
            return Err(failure);
        }
    }
    Ok(())
}
