//! The spec files in Debian's and Fedora's build flags. Firth reads no spec file, but knows these by their names.

use std::ffi::OsString;
use std::path::Path;

/// Each file's name, and the flags that do what it does.
const KNOWN: &[(&str, &[&str])] = &[
    ("pie-compile.specs redhat-hardened-cc1", &["-fPIE"]),
    ("pie-link.specs redhat-hardened-ld", &["-pie"]),
    ("no-pie-compile.specs", &["-fno-PIE"]),
    ("no-pie-link.specs", &["-no-pie"]),
    ("redhat-hardened-ld-errors", &["-Wl,--error-rwx-segments,--error-execstack"]),
    // These only add notes about how a file was built.
    ("redhat-annobin-cc1 redhat-package-notes elf-package-metadata.specs", &[]),
];

fn meaning(argument: &OsString) -> Option<&'static [&'static str]> {
    let path = argument.to_str()?.strip_prefix('-')?.trim_start_matches('-').strip_prefix("specs=")?;
    let name = Path::new(path).file_name()?;
    KNOWN.iter().find(|(names, _)| names.split(' ').any(|known| name == known)).map(|&(_, flags)| flags)
}

/// Replaces the known spec files with their flags. A spec file sets defaults, so those go first, where any other flag
/// overrides them.
pub fn expand(arguments: Vec<OsString>) -> Vec<OsString> {
    let names_linker = arguments.iter().any(|argument| argument.as_encoded_bytes().starts_with(b"-fuse-ld="));
    let defaults = arguments.iter().filter_map(meaning).flatten();
    // Only GNU's linker has those checks.
    let mut all: Vec<OsString> =
        defaults.filter(|flag| !(names_linker && flag.starts_with("-Wl,"))).map(Into::into).collect();
    all.extend(arguments.into_iter().filter(|argument| meaning(argument).is_none()));
    all
}
