//! The rule compiler: turns `rules/*.rules` into a table of rules and a decision tree that finds the ones to try.
//! `docs/internals/rules.md` describes the language.

mod emit;
#[allow(dead_code)]
#[path = "../src/op.rs"]
mod op;
mod syntax;
mod tree;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    let mut paths = fs::read_dir("rules")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rules"));
    paths.sort();
    let mut rules = Vec::new();
    for path in paths {
        rules.extend(syntax::parse_file(&path.display().to_string(), &fs::read_to_string(&path)?)?);
    }
    let code = emit::table(&rules) + &tree::matcher(&rules);
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("rules.rs"), code)?)
}
