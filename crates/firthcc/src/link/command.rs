//! What a linker's arguments say about its inputs and about symbols.

use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use firth::ir::RelocationModel;

use super::script::{self, Patterns, VersionScript};
use super::{Attempt, Obstacle, inputs};
use crate::invocation::Paths;

/// The other flags whose value may be the next argument, which must not be taken for a file.
const WITH_VALUE: &str = "a A architecture assert audit auxiliary depaudit dependency-file \
    dynamic-linker error-handling-script exclude-libs f F filter G gpsize h hash-size hash-style I icf ignore-unresolved-symbol \
    m Map mllvm o O oformat orphan-handling out-implib output P plugin plugin-opt retain-symbols-file section-start soname \
    sort-section spare-dynamic-tags symbol-ordering-file Tbss Tdata Tldata-segment Trodata-segment Ttext Ttext-segment \
    trace-symbol unresolved-symbols y Y";

/// How the inputs at some place among the arguments are treated.
#[derive(Clone, Copy, Default)]
pub struct Mode {
    pub is_static: bool,
    pub is_whole_archive: bool,
    pub is_as_needed: bool,
    /// `-b binary`: files are data, whatever they look like.
    pub is_binary: bool,
}

#[derive(Clone)]
pub enum Name {
    Path(PathBuf),
    /// What follows `-l`.
    Library(OsString),
    /// What follows `-T`. It is looked for in the directories of libraries too, as a file that a script names is.
    Script(PathBuf),
}

#[derive(Clone)]
pub enum Step {
    Input {
        name: Name,
        mode: Mode,
        /// Its arguments, unless a script names it.
        place: Option<Range<usize>>,
    },
    StartGroup,
    /// With the place of the next argument, unless a script ends the group.
    EndGroup(Option<usize>),
}

#[derive(Default)]
pub struct LinkCommand {
    pub steps: Vec<Step>,
    pub model: RelocationModel,
    /// Where libraries are looked for, and where those are besides that a shared library needs.
    pub directories: Vec<PathBuf>,
    pub run_paths: Vec<PathBuf>,
    pub sysroot: PathBuf,
    /// The symbols that the link itself refers to, such as its entry.
    pub references: Vec<String>,
    /// Those that it may: every word of a script.
    pub mentions: Vec<String>,
    /// Those whose definitions it replaces or bypasses.
    pub overridden: Vec<String>,
    pub wrapped: Vec<String>,
    /// What an executable exports: everything, or what a list names.
    pub exports_all: bool,
    pub exported: Patterns,
    pub versions: VersionScript,
    /// Whether it says if the stack is executable, whatever the objects ask for.
    pub decides_stack: bool,
    /// Whether it wants functions bound at their first calls.
    pub is_lazy: bool,
    /// The text of each script, which may place sections by the names of their files.
    pub scripts: Vec<String>,
}

struct Parser<'a> {
    command: LinkCommand,
    arguments: &'a [OsString],
    next: usize,
    mode: Mode,
    saved_modes: Vec<Mode>,
    is_partial: bool,
}

impl LinkCommand {
    /// Nothing, if the product is another object.
    pub fn parse(arguments: &[OsString], paths: &Paths) -> Attempt<Option<LinkCommand>> {
        let mut command = LinkCommand { model: RelocationModel::Static, ..LinkCommand::default() };
        command.mentions = ["_start", "start", "_init", "_fini"].map(String::from).into();
        command.sysroot.clone_from(&paths.sysroot);
        let mut parser =
            Parser { command, arguments, next: 0, mode: Mode::default(), saved_modes: Vec::new(), is_partial: false };
        while parser.next < arguments.len() {
            parser.argument()?;
        }
        let (mut command, triple) = (parser.command, paths.target.triple());
        // GNU's linker has these built in.
        for directory in [&format!("usr/local/lib/{triple}"), "usr/local/lib64", "usr/local/lib"] {
            command.directories.push(command.under_root(directory.as_ref()));
        }
        Ok((!parser.is_partial).then_some(command))
    }

    pub fn under_root(&self, path: &Path) -> PathBuf {
        let root = if self.sysroot.as_os_str().is_empty() { Path::new("/") } else { &self.sysroot };
        root.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// A path, which starts from the system root if it starts with `=`.
    pub fn path(&self, text: &OsStr) -> PathBuf {
        let rooted = text.as_bytes().strip_prefix(b"=").or(text.as_bytes().strip_prefix(b"$SYSROOT"));
        rooted.map_or_else(|| text.into(), |rest| self.under_root(OsStr::from_bytes(rest).as_ref()))
    }

    /// The file that the linker opens for an input.
    pub fn find(&self, name: &Name, mode: Mode) -> Attempt<PathBuf> {
        let (found, shown) = match name {
            Name::Path(path) => return Ok(path.clone()),
            Name::Library(library) => {
                (find_library(&self.directories, library, mode.is_static), format!("-l{}", library.display()))
            }
            Name::Script(path) => {
                let mut candidates = [path.clone()].into_iter().chain(self.directories.iter().map(|it| it.join(path)));
                (candidates.find(|path| path.is_file()), path.display().to_string())
            }
        };
        found.ok_or_else(|| Obstacle::Unclear(format!("cannot find '{shown}'")))
    }
}

/// The file for `-lNAME`.
pub fn find_library(directories: &[PathBuf], name: &OsStr, is_static: bool) -> Option<PathBuf> {
    let with_suffix = |suffix: &str| OsString::from_iter(["lib".as_ref(), name, suffix.as_ref()]);
    let files = match name.as_bytes().strip_prefix(b":") {
        Some(exact) => vec![OsStr::from_bytes(exact).to_owned()],
        None if is_static => vec![with_suffix(".a")],
        None => vec![with_suffix(".so"), with_suffix(".a")],
    };
    directories.iter().flat_map(|it| files.iter().map(|file| it.join(file))).find(|path| path.is_file())
}

impl<'a> Parser<'a> {
    fn argument(&mut self) -> Attempt<()> {
        let (first, argument) = (self.next, self.arguments[self.next].as_bytes());
        self.next += 1;
        let Some(flag) = argument.strip_prefix(b"--").or(argument.strip_prefix(b"-")) else {
            self.input(Name::Path(OsStr::from_bytes(argument).into()), first);
            return Ok(());
        };
        let mut halves = flag.splitn(2, |&byte| byte == b'=');
        let (name, value) = (String::from_utf8_lossy(halves.next().unwrap_or_default()), halves.next());
        if self.switch(&name)? || self.flag_with_value(&name, value, first)? {
            return Ok(());
        }
        if let [b'-', letter @ (b'l' | b'L' | b'T' | b'u' | b'e' | b'R' | b'z'), value @ ..] = argument {
            self.flag_with_value(&char::from(*letter).to_string(), Some(value), first)?;
        }
        Ok(())
    }

    fn input(&mut self, name: Name, first: usize) {
        if !self.mode.is_binary {
            self.command.steps.push(Step::Input { name, mode: self.mode, place: Some(first..self.next) });
        }
    }

    /// Obeys a flag without a value, if `name` is one that matters.
    fn switch(&mut self, name: &str) -> Attempt<bool> {
        let (command, mode) = (&mut self.command, &mut self.mode);
        match name {
            "Bstatic" | "static" | "dn" | "non_shared" => mode.is_static = true,
            "Bdynamic" | "dy" | "call_shared" => mode.is_static = false,
            "whole-archive" | "no-whole-archive" => mode.is_whole_archive = name == "whole-archive",
            "as-needed" | "no-as-needed" => mode.is_as_needed = name == "as-needed",
            "push-state" => self.saved_modes.push(*mode),
            "pop-state" => *mode = self.saved_modes.pop().unwrap_or(*mode),
            "(" | "start-group" => command.steps.push(Step::StartGroup),
            ")" | "end-group" => command.steps.push(Step::EndGroup(Some(self.next))),
            "shared" | "Bshareable" => command.model = RelocationModel::Pic,
            "pie" | "pic-executable" if command.model == RelocationModel::Static => {
                command.model = RelocationModel::Pie
            }
            "r" | "i" | "relocatable" | "Ur" => self.is_partial = true,
            "E" | "export-dynamic" | "dynamic-list-data" | "gc-keep-exported" => command.exports_all = true,
            "start-lib" | "c" | "mri-script" | "remap-inputs" | "remap-inputs-file" => return Err(unsupported(name)),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn flag_with_value(&mut self, name: &str, joined: Option<&'a [u8]>, first: usize) -> Attempt<bool> {
        let mut value = || {
            self.next += usize::from(joined.is_none());
            let next = || self.arguments.get(self.next - 1).map(OsString::as_os_str).unwrap_or_default();
            joined.map_or_else(next, OsStr::from_bytes)
        };
        let (command, text) = (&mut self.command, |value: &OsStr| value.to_string_lossy().into_owned());
        match name {
            "l" | "library" => {
                let name = Name::Library(value().into());
                self.input(name, first);
            }
            "T" | "script" | "dT" | "default-script" => {
                let name = Name::Script(value().into());
                command.steps.push(Step::Input { name, mode: self.mode, place: None });
            }
            "L" | "library-path" => command.directories.push(command.path(value())),
            "rpath" | "rpath-link" | "R" | "just-symbols" => match value() {
                file if Path::new(file).is_file() => return Err(unsupported("just-symbols")),
                list => command.run_paths.extend(std::env::split_paths(list)),
            },
            "sysroot" => command.sysroot = value().into(),
            "b" | "format" => self.mode.is_binary = value() == "binary",
            "u" | "undefined" | "require-defined" | "e" | "entry" | "init" | "fini" => {
                command.references.push(text(value()))
            }
            "z" => match value().as_bytes() {
                b"execstack" | b"noexecstack" => command.decides_stack = true,
                binding @ (b"lazy" | b"now") => command.is_lazy = binding == b"lazy",
                _ => {}
            },
            "wrap" => command.wrapped.push(text(value())),
            "defsym" => script::note_words(command, &text(value())),
            "export-dynamic-symbol" | "undefined-glob" => command.exported.add(&text(value())),
            "dynamic-list" | "export-dynamic-symbol-list" => {
                let list = read_script(command, value())?;
                script::tokens(&list).into_iter().for_each(|pattern| command.exported.add(pattern));
            }
            "version-script" => {
                let versions = read_script(command, value())?;
                command.versions.read(&versions);
            }
            _ if WITH_VALUE.split_ascii_whitespace().any(|known| known == name) => _ = value(),
            _ => return Ok(false),
        }
        Ok(true)
    }
}

fn unsupported(flag: &str) -> Obstacle {
    Obstacle::Unclear(format!("Firth cannot follow the linker's '--{flag}'"))
}

fn read_script(command: &LinkCommand, name: &OsStr) -> Attempt<String> {
    let path = command.find(&Name::Script(name.into()), Mode::default())?;
    Ok(String::from_utf8_lossy(inputs::map(&path)?).into_owned())
}
