//! Any bytes are preprocessed, and their diagnostics rendered, without a panic.

#![no_main]

use firth_c::options::InputKind;
use firth_c::preprocess::{Preprocessor, PrintOptions};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(mut context) = firth_fuzz::context_for(input) else { return };
    if input.len().is_multiple_of(7) {
        context.options.preprocessor.input_kind = InputKind::Assembly;
    }
    context.options.preprocessor.no_target_macros = true;
    let printing = PrintOptions { keep_definitions: true, ..PrintOptions::default() };
    Preprocessor::print(&mut context, "input.c".as_ref(), input.to_vec(), printing);
    context.render_diagnostics("fuzz", false);
});
