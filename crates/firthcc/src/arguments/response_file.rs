//! Replaces each `@file` with the arguments in that file.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use crate::failure::{Failure, Result};

/// Stops files that name themselves.
const MAX_FILES: usize = 2000;

pub fn expand(mut pending: Vec<OsString>) -> Result<Vec<OsString>> {
    let (mut arguments, mut files) = (Vec::new(), 0);
    pending.reverse();
    while let Some(argument) = pending.pop() {
        let Some(path) = argument.as_bytes().strip_prefix(b"@").map(|name| Path::new(OsStr::from_bytes(name))) else {
            arguments.push(argument);
            continue;
        };
        files += 1;
        if files > MAX_FILES {
            return Err(Failure::new(format_args!("more than {MAX_FILES} response files; does one name itself?")));
        }
        match std::fs::read(path) {
            Ok(text) => pending.extend(split(&text).into_iter().rev()),
            // As in GCC, this is then an ordinary argument, such as `@loader_path`.
            Err(_) => arguments.push(argument),
        }
    }
    Ok(arguments)
}

/// Splits at white space outside quotes. A backslash takes the next byte as it is, within quotes too.
fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text).iter().copied();
    while let Some(byte) = bytes.next() {
        if quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match byte {
            b'\\' => word.extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ => word.push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}
