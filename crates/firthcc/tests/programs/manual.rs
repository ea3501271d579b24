//! What holds of the manual and the reference as a whole.

use std::path::{Path, PathBuf};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The files below a directory that have this extension, each with its text.
fn files(directory: &Path, extension: &str) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(files(&path, extension));
        } else if path.extension().is_some_and(|own| own == extension) {
            found.push((path.clone(), std::fs::read_to_string(path).unwrap()));
        }
    }
    found
}

#[test]
fn every_link_leads_to_a_file() {
    let mut pages = files(&root().join("docs"), "md");
    for name in ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"] {
        pages.push((root().join(name), std::fs::read_to_string(root().join(name)).unwrap()));
    }
    for (path, text) in pages {
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains([':', ' '])) {
            assert!(path.parent().unwrap().join(target).exists(), "{} links to {target}", path.display());
        }
    }
}

#[test]
fn the_library_hides_nothing() {
    let hiding = ["doc", "(hidden)"].concat();
    for (path, text) in files(&root().join("crates"), "rs") {
        assert!(!text.contains(&hiding), "{} hides an item; publish it, or move it to `internal`", path.display());
    }
    for (path, text) in files(&root().join("crates/firth/src"), "rs") {
        let mut exports = text.split("pub use ").skip(1).filter_map(|rest| rest.split(';').next());
        assert!(exports.all(|export| !export.contains("internal")), "{}", path.display());
    }
    let manifest = std::fs::read_to_string(root().join("crates/firth-c/Cargo.toml")).unwrap();
    let crates: Vec<&str> = manifest.lines().filter(|line| line.starts_with("firth")).collect();
    assert_eq!(crates, ["firth.workspace = true", "firth-table.workspace = true"]);
}
