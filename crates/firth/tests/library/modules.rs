//! Saving, loading and merging modules.

use firth::ir::{LoadError, Module};
use firth::{Emit, Jit, Options};

use crate::module;

fn object(module: Module) -> Vec<u8> {
    firth::compile(module, Emit::Object, &Options::default()).unwrap().bytes
}

#[test]
fn a_loaded_module_compiles_to_the_same_object() {
    for seed in 0..8 {
        let original = firth_ir::random::module(seed, seed % 2 == 0);
        let loaded = Module::from_bytes(&original.to_bytes()).unwrap();
        assert_eq!(loaded.to_string(), original.to_string());
        assert_eq!(loaded.to_bytes(), original.to_bytes());
        assert!(object(loaded) == object(original), "seed {seed}");
    }
}

#[test]
fn every_damaged_byte_is_noticed() {
    let bytes = module("fn @f(%a: i32) -> i32 {\nb0:\n%b = add i32 %a, 99\nreturn %b\n}").to_bytes();
    for place in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[place] ^= 0x10;
        let expected = if (8..16).contains(&place) { LoadError::OtherVersion } else { LoadError::Damaged };
        assert_eq!(Module::from_bytes(&damaged).unwrap_err(), expected);
        assert_eq!(Module::from_bytes(&bytes[..place]).unwrap_err(), LoadError::Damaged);
    }
}

fn constant(name: &str, linkage: &str, value: u32) -> String {
    format!("fn @{name}() -> i32 {linkage} {{\nb0:\nreturn {value}\n}}\n")
}

fn sum(name: &str, [first, second]: [&str; 2]) -> String {
    let calls = format!("%a = call @{first}() -> i32\n%b = call @{second}() -> i32");
    format!("fn @{name}() -> i32 {{\nb0:\n{calls}\n%c = add i32 %a, %b\nreturn %c\n}}\n")
}

#[test]
fn merged_modules_share_global_names_and_keep_local_ones_apart() {
    let first = [constant("own", "internal", 1), constant("hook", "weak", 20), sum("left", ["own", "hook"])];
    let second = [constant("own", "internal", 300), constant("hook", "", 4000), sum("both", ["own", "left"])];
    let merged = Module::merge([module(&first.concat()), module(&format!("fn @left\n{}", second.concat()))]).unwrap();
    let code = Jit::default().compile(merged).unwrap();
    // SAFETY: this is the function's signature.
    let both: extern "C" fn() -> i32 = unsafe { code.function("both") }.unwrap();
    assert_eq!(both(), 4301);
}

#[test]
fn two_strong_definitions_cannot_be_merged() {
    let named = |name| module(&format!("module \"{name}\" pie\n{}", constant("f", "", 1)));
    assert_eq!(Module::merge([named("a"), named("b")]).unwrap_err().to_string(), "'f' is defined in both 'a' and 'b'");
}
