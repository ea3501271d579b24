//! A scratch directory in which to run commands.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

pub struct Project(TempDir);

impl Project {
    pub fn new() -> Project {
        Project(TempDir::new().unwrap())
    }

    /// A project with copies of these files of the folder `sources`.
    pub fn with(names: &[&str]) -> Project {
        let (project, sources) = (Project::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/sources"));
        for name in names {
            fs::copy(sources.join(name), project.path(name)).unwrap();
        }
        project
    }

    /// A project with files of these names and texts.
    pub fn with_files(files: &[(&str, &str)]) -> Project {
        let project = Project::new();
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Runs a shell command, in which `firthcc` and `firth` are the programs under test.
    pub fn output(&self, command: &str) -> Output {
        let programs = Path::new(env!("CARGO_BIN_EXE_firthcc")).parent().unwrap();
        let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("timeout");
        shell.args(["120", "sh", "-c", command]).env("PATH", path).env("LC_ALL", "C").current_dir(&self.0);
        shell.output().unwrap()
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, command: &str) -> String {
        let output = self.output(command);
        let (text, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        assert!(output.status.success(), "`{command}` ended with {}\n{text}{errors}", output.status);
        text.into_owned()
    }

    /// The standard output of a command, with one space between its words.
    #[track_caller]
    pub fn words(&self, command: &str) -> String {
        self.run(command).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The standard output of a command, which must be JSON.
    #[track_caller]
    pub fn json(&self, command: &str) -> serde_json::Value {
        serde_json::from_str(&self.run(command)).unwrap()
    }

    /// The standard error of a command that must end with status 1.
    #[track_caller]
    pub fn fail(&self, command: &str) -> String {
        let output = self.output(command);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "`{command}`\n{errors}");
        errors.into_owned()
    }
}
