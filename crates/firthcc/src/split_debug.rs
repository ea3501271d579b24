//! `-gsplit-dwarf`. As with GCC, `objcopy` moves the sections that a linker need not see to `NAME.dwo`.

use std::borrow::Cow;
use std::fs;
use std::path::Path;
use std::process::Command;

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object};

use crate::failure::{Failure, Result};
use crate::files::{self, Scratch};
use crate::invocation::Invocation;
use crate::{profiling, toolchain};

const EXTENSION: &str = "dwo";

/// The library's options for one source.
pub fn options<'a>(invocation: &'a Invocation, source: &Path) -> Cow<'a, firth::Options> {
    let mut options = Cow::Borrowed(&invocation.back_end);
    if invocation.splits_dwarf {
        let file = profiling::companion(invocation, source, EXTENSION);
        options.to_mut().object.split_debug_file =
            Some(invocation.front_end.debug_prefix_map.apply(&file.to_string_lossy()));
    }
    options
}

/// Writes the `.dwo` file of an object, if one is wanted, and gives what is left.
pub fn extract(invocation: &Invocation, source: &Path, object: Vec<u8>) -> Result<Vec<u8>> {
    let is_split = |file: ElfFile64<LittleEndian>| file.section_by_name(".debug_info.dwo").is_some();
    if !invocation.splits_dwarf || !ElfFile64::parse(&*object).is_ok_and(is_split) {
        return Ok(object);
    }
    let scratch = Scratch::new()?;
    let (whole, part) = (scratch.path("whole.o"), scratch.path("part.o"));
    fs::write(&whole, object).map_err(|error| Failure::file("write", &whole, &error))?;
    let copy = |flag: &str| {
        let mut command = Command::new(invocation.paths.program("objcopy"));
        toolchain::run(invocation, command.arg(flag).args([&whole, &part]), Some(&invocation.paths.binutils()))?;
        fs::read(&part).map_err(|error| Failure::file("read", &part, &error))
    };
    files::write(&profiling::companion(invocation, source, EXTENSION), &copy("--extract-dwo")?)?;
    copy("--strip-dwo")
}
