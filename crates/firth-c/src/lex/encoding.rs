//! Brings a file, however it was saved, to the form that the lexer reads.
//!
//! Bytes beyond ASCII pass through comments and literals untouched, so UTF-8 and Latin-1 both work, and the lexer takes
//! a carriage return for a blank.

/// Returns the text to lex, or says why the file is not source text.
pub(crate) fn normalize(mut bytes: Vec<u8>, trigraphs: bool) -> Result<Vec<u8>, &'static str> {
    match bytes[..] {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => return Err("this file is in UTF-32; save it as UTF-8"),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..128, 0, 1..128, 0, ..] | [0, 1..128, 0, 1..128, ..] => {
            return Err("this file is in UTF-16; save it as UTF-8");
        }
        [0xef, 0xbb, 0xbf, ..] => drop(bytes.drain(..3)),
        _ => {}
    }
    if memchr::memchr(b'\n', &bytes).is_none() {
        // Classic Mac OS ends lines with a carriage return alone.
        bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    if trigraphs && memchr::memmem::find(&bytes, b"??").is_some() {
        bytes = replace_trigraphs(&bytes);
    }
    Ok(bytes)
}

fn replace_trigraphs(mut rest: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(rest.len());
    while let Some(&first) = rest.first() {
        let trigraph = match rest {
            [b'?', b'?', third, ..] => memchr::memchr(*third, b"=(/)'<!>-").map(|index| b"#[\\]^{|}~"[index]),
            _ => None,
        };
        text.push(trigraph.unwrap_or(first));
        rest = &rest[if trigraph.is_some() { 3 } else { 1 }..];
    }
    text
}
