//! `-save-temps`. Firth goes from C to an object without text in between, so it makes those files on the side.

use std::path::Path;

use firth::ir::Module;

use crate::failure::{Failure, Result};
use crate::invocation::{Invocation, KeptFiles, Language, Stage};
use crate::{files, profiling, split_debug, translate};

/// Writes the intermediate file with this extension, if it is wanted. `make` gives its contents, unless it fails.
fn keep(invocation: &Invocation, source: &Path, extension: &str, make: impl FnOnce() -> Option<Vec<u8>>) -> Result {
    let Some(place) = invocation.kept_files else { return Ok(()) };
    if source == Path::new("-") {
        return Err(Failure::new("'-save-temps' needs a source file, and cannot use the standard input"));
    }
    let mut path = profiling::companion(invocation, source, extension);
    if place == KeptFiles::InWorkingDirectory {
        path = path.file_name().unwrap_or_default().into();
    }
    let is_input = |input: &Path| files::identity(input).is_some_and(|input| Some(input) == files::identity(&path));
    if invocation.files().any(is_input) {
        return Ok(());
    }
    make().map_or(Ok(()), |bytes| files::write(&path, &bytes))
}

/// This comes before the compilation, so that there is a file to report even if that fails.
pub fn keep_preprocessed(invocation: &Invocation, source: &Path, language: Language) -> Result {
    let extension = match language {
        Language::C if invocation.stage > Stage::Preprocess => "i",
        Language::AssemblyToPreprocess if invocation.stage >= Stage::Object => "s",
        _ => return Ok(()),
    };
    keep(invocation, source, extension, || translate::preprocess_quietly(invocation, source, language))
}

pub fn keep_assembly(invocation: &Invocation, source: &Path, module: &Module) -> Result {
    let compile =
        || firth::compile(module.clone(), firth::Emit::Assembly, &split_debug::options(invocation, source)).ok();
    keep(invocation, source, "s", || compile().map(|output| output.bytes))
}

pub fn keep_object(invocation: &Invocation, source: &Path, object: &[u8]) -> Result {
    keep(invocation, source, "o", || Some(object.to_vec()))
}
