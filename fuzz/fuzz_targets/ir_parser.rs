//! Any text gives either an error or a module, and a valid module can be printed and read again.

#![no_main]

use firth::ir::{text, verify};

libfuzzer_sys::fuzz_target!(|input: &str| {
    if let Ok(module) = text::parse(input)
        && verify::verify_module(&module, verify::Stage::Built).is_ok()
    {
        text::parse(&module.to_string()).expect("printed IR can be read");
    }
});
