//! Writes the make rule that `-M` and its relatives ask for.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use firth_c::preprocess::Dependency;

use crate::failure::Result;
use crate::files;
use crate::invocation::{Invocation, Stage, in_working_directory};

const LINE_WIDTH: usize = 76;

/// A file's name as make reads it.
pub fn quote_for_make(path: &Path) -> Vec<u8> {
    let mut name = path.as_os_str().as_bytes();
    while let [b'.', b'/', rest @ ..] = name {
        name = &rest[rest.iter().take_while(|&&byte| byte == b'/').count()..];
    }
    let mut quoted = Vec::new();
    for (index, &byte) in name.iter().enumerate() {
        match byte {
            // Backslashes are doubled only where they would take the escape for themselves.
            b' ' | b'\t' | b'#' | b':' | b'\n' => {
                let backslashes = name[..index].iter().rev().take_while(|&&byte| byte == b'\\').count();
                quoted.extend(std::iter::repeat_n(b'\\', backslashes + 1));
            }
            b'$' => quoted.push(b'$'),
            _ => {}
        }
        quoted.push(byte);
    }
    quoted
}

/// Writes the rule for `source`, if one is wanted.
pub fn write(invocation: &Invocation, source: &Path, dependencies: &[Dependency]) -> Result {
    let options = &invocation.dependencies;
    if !options.is_wanted {
        return Ok(());
    }
    let file = options.file.clone().unwrap_or_else(|| match &invocation.output {
        _ if options.is_only_output => invocation.output_for(source),
        Some(output) => output.with_extension("d"),
        None => in_working_directory(source, "d"),
    });
    files::write(&file, &rule(invocation, source, dependencies))
}

fn rule(invocation: &Invocation, source: &Path, dependencies: &[Dependency]) -> Vec<u8> {
    let options = &invocation.dependencies;
    let mut text = options.targets.join(&b' ');
    if text.is_empty() {
        let output = invocation.output.clone().filter(|_| invocation.stage != Stage::Preprocess);
        text = quote_for_make(&output.unwrap_or_else(|| in_working_directory(source, "o")));
    }
    text.push(b':');
    let listed = dependencies.iter().filter(|header| !(header.is_system && options.omit_system_headers));
    let headers: Vec<Vec<u8>> = listed.map(|header| quote_for_make(&header.path)).collect();
    let source = (source != Path::new("-")).then(|| quote_for_make(source));
    let mut line_start = 0;
    for name in source.iter().chain(&headers) {
        if text.len() - line_start + name.len() > LINE_WIDTH {
            text.extend(b" \\\n");
            line_start = text.len();
        }
        text.push(b' ');
        text.extend(name);
    }
    text.push(b'\n');
    for header in headers.iter().filter(|_| options.add_phony_targets) {
        text.extend([header, &b":\n"[..]].concat());
    }
    text
}
