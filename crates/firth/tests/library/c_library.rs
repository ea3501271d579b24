//! Which symbol stands for a function of the C library.

use firth::{Emit, Jit, Options};

use crate::module;

/// `@clear` sets its bytes to zero, and gives 99 more than the first.
fn source(linkage: &str) -> String {
    format!(
        "fn @memset(%a: i32) -> i32 {linkage} noinline opaque {{\nb0:\n%b = add i32 %a, 99\nreturn %b\n}}
        fn @clear(%p: i64, %n: i64) -> i32 {{\nb0:\nfill %p, 0, %n\n%first = load i32 %p [volatile]
        %r = call @memset(%first: i32) -> i32\nreturn %r\n}}\n"
    )
}

fn assembly(source: &str) -> String {
    String::from_utf8(firth::compile(module(source), Emit::Assembly, &Options::default()).unwrap().bytes).unwrap()
}

#[test]
fn a_modules_own_memset_is_not_the_librarys() {
    for linkage in ["private", "internal", "external"] {
        let whole = Jit::default().compile(module(&source(linkage))).unwrap();
        let lazy = Jit::default().compile_lazily(module(&source(linkage)), Default::default()).unwrap();
        for code in [&whole, &*lazy] {
            // SAFETY: this is the function's signature.
            let clear: extern "C" fn(*mut u8, usize) -> i32 = unsafe { code.function("clear") }.unwrap();
            let mut bytes = [1u8; 100];
            assert_eq!((clear(bytes.as_mut_ptr(), bytes.len()), bytes), (99, [0; 100]));
        }
    }
    let text = assembly(&source("internal"));
    assert!(text.contains("memset.local.0:") && !text.contains("\nmemset:"), "{text}");
}

#[test]
fn a_module_can_name_the_symbol_that_stands_for_memset() {
    let source = module(&format!("fn @wipe\nlibrary \"memset\" = @wipe\n{}", source("internal"))).to_string();
    let text = assembly(&source);
    assert!(text.contains("wipe") && text.contains("\nmemset:"), "{text}");
}
