//! Outside its own folders and the table of targets, no code names a processor, its registers or its instructions.

use std::fs;
use std::path::{Path, PathBuf};

const FOLDERS: [&str; 2] = ["x86_64", "aarch64"];
const WORDS: &str = "x86 amd64 aarch64 arm64 neon sse sse2 sse3 sse4 avx avx2 xmm ymm rax rbx rcx rdx rsi rdi rbp rsp \
    eax x16 x29 x30 movq movl lea cmov jmp endbr64 adrp ldr ldp stp csel";

/// The back end's table of targets, and the front end's.
const TABLES: [&str; 2] = ["firth-codegen/src/targets.rs", "firth-c/src/features/targets.rs"];

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        _ if FOLDERS.iter().chain(&TABLES).chain(&["tests.rs"]).any(|name| path.ends_with(name)) => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| sources(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|extension| extension == "rs").then_some(path)),
    }
}

#[test]
fn only_a_target_names_its_processor() {
    let crates = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()).unwrap();
    let files: Vec<PathBuf> = crates.flat_map(|entry| sources(entry.unwrap().path().join("src"))).collect();
    assert!(files.len() > 200);
    let is_folder = |line: &str| {
        line.starts_with("#[cfg_attr(")
            || FOLDERS.iter().any(|name| line == format!("mod {name};") || line.contains("use ") && line.contains(name))
    };
    let mut found = Vec::new();
    for file in files {
        let text = fs::read_to_string(&file).unwrap().to_lowercase();
        let code = text.lines().map(|line| line.split("//").next().unwrap_or(line)).filter(|line| !is_folder(line));
        let words = code.flat_map(|line| line.split(|letter: char| !letter.is_ascii_alphanumeric()));
        found.extend(
            words
                .filter(|word| WORDS.split(' ').any(|name| name == *word))
                .map(|word| format!("{}: {word}", file.display())),
        );
    }
    assert!(found.is_empty(), "{found:#?}");
}
