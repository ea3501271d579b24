//! Answers the questions by which build systems recognise a compiler and find its files.

use std::path::PathBuf;

use crate::invocation::Invocation;
use crate::{arguments, toolchain};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The version of GCC whose options and dialect Firth takes.
pub const GCC_VERSION: &str = "12.2.0";

pub enum Query {
    Help,
    Version,
    /// One whose answer is always this.
    Fixed(&'static str),
    Sysroot,
    SearchDirectories,
    File(String),
    Program(String),
}

impl Query {
    /// The answer, without its last newline.
    pub fn answer(&self, invocation: &Invocation) -> String {
        let paths = &invocation.paths;
        let text = |path: PathBuf| path.to_string_lossy().into_owned();
        let list = |paths: &[PathBuf]| paths.iter().map(|path| text(path.join(""))).collect::<Vec<_>>().join(":");
        match self {
            Query::Help => arguments::help().trim_end().to_owned(),
            // Meson stops unless it finds the Foundation's name here.
            Query::Version => {
                format!("firthcc {VERSION}\nTakes the options of the Free Software Foundation's GCC {GCC_VERSION}.")
            }
            Query::Fixed(answer) => (*answer).to_owned(),
            Query::Sysroot => text(paths.sysroot.clone()),
            Query::SearchDirectories => format!(
                "install: {}\nprograms: ={}\nlibraries: ={}",
                list(paths.libgcc_directory().as_slice()),
                list(&[&paths.prefixes[..], &["/usr/bin".into()]].concat()),
                list(&paths.library_path())
            ),
            Query::File(name) => toolchain::find_file(&paths.library_path(), name).map_or_else(|| name.clone(), text),
            Query::Program(name) => text(paths.program(name)),
        }
    }
}
