//! What the two targets for C share.

use firth_c::context::Context;
use firth_c::options::{IncludeDirectory, Options, Standard};

/// A context for one input, whose length chooses the dialect. There is none for an input that may name an absolute
/// path: a device such as the terminal would stall the run.
pub fn context_for(input: &[u8]) -> Option<Context> {
    let mut options = Options::default();
    options.standard = [Standard::C17, Standard::C23, Standard::C89][input.len() % 3];
    options.strict = input.len().is_multiple_of(5);
    options.preprocessor.trigraphs = options.strict;
    options.preprocessor.include_path = vec![IncludeDirectory::Embedded];
    options.warnings.flags = ["all", "extra", "undef", "pedantic"].map(String::from).into();
    let names_path = input.windows(2).any(|pair| matches!(pair, b"\"/" | b"</"));
    (!names_path).then(|| Context::new(options))
}
