//! Any bytes give either an error or IR that the verifier accepts.

#![no_main]

use firth::ir::verify;
use firth_c::preprocess::Preprocessor;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(mut context) = firth_fuzz::context_for(input) else { return };
    context.options.optimize = input.len().is_multiple_of(2);
    let module = firth_c::compile(&mut Preprocessor::new(&mut context, "input.c".as_ref(), input.to_vec()));
    context.render_diagnostics("fuzz", false);
    match module {
        Some(module) => verify::verify_module(&module, verify::Stage::Built).expect("the front end makes valid IR"),
        None => assert!(context.diagnostics.has_errors()),
    }
});
