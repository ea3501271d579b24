//! The files that a linker reads, and their symbols.
//!
//! Each file is mapped until the process ends, so names can be borrowed from it freely.

use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::read::archive::{ArchiveFile, ArchiveMember, ArchiveOffset};
use object::read::elf::{ElfFile64, FileHeader};
use object::{LittleEndian, Object as _, ObjectSection, ObjectSymbol, elf};

use super::{Attempt, Obstacle, foreign};

pub type Elf = ElfFile64<'static, LittleEndian>;

/// The contents of a file.
pub fn map(path: &Path) -> Attempt<&'static [u8]> {
    let unreadable = |error| Obstacle::Unclear(format!("cannot read '{}': {error}", path.display()));
    // Reading a pipe would take its contents from the linker.
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err(unreadable(std::io::Error::other("it is not a plain file")));
    }
    #[allow(unsafe_code)]
    // SAFETY: nothing may write to the inputs of a link while it runs. Linkers map them too.
    let mapping = unsafe { memmap2::Mmap::map(&File::open(path).map_err(unreadable)?) };
    Ok(Box::leak(Box::new(mapping.map_err(unreadable)?)))
}

pub enum Input {
    Object(Box<Object>),
    Archive(Archive),
    Library(Box<Library>),
    Script(&'static str),
}

impl Input {
    pub fn open(path: &Path) -> Attempt<Input> {
        let (bytes, file) = (map(path)?, FileName { path: path.to_owned(), member: None });
        if let Ok(archive) = ArchiveFile::parse(bytes) {
            return Archive::new(file, bytes, archive).map(Input::Archive);
        }
        match Elf::parse(bytes) {
            Ok(elf) if elf.elf_header().e_type(LittleEndian) == elf::ET_DYN => {
                Library::new(file, elf).map(|library| Input::Library(Box::new(library)))
            }
            Err(_) if let Some(text) = str::from_utf8(bytes).ok().filter(|it| !it.contains('\0')) => {
                Ok(Input::Script(text))
            }
            _ => Ok(Input::Object(Box::new(Object::new(file, bytes)?))),
        }
    }
}

/// A file, or a member of an archive.
#[derive(Clone)]
pub struct FileName {
    pub path: PathBuf,
    pub member: Option<&'static OsStr>,
}

impl fmt::Display for FileName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.path.display())?;
        self.member.map_or(Ok(()), |member| write!(out, "({})", member.display()))
    }
}

impl FileName {
    fn unreadable(&self) -> Obstacle {
        Obstacle::Unclear(format!("Firth cannot read the symbols of '{self}'"))
    }
}

/// What a file says of a global name, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    WeakReference,
    Reference,
    Weak,
    Common,
    Strong,
}

/// `f@@V1` is the definition of `f` that new programs get.
fn without_default_version(name: &'static [u8]) -> Option<&'static str> {
    str::from_utf8(name).ok().map(|name| name.split_once("@@").map_or(name, |halves| halves.0))
}

/// The global symbols among `all`. No IR has a name that is not UTF-8.
fn roles(all: impl Iterator<Item: ObjectSymbol<'static>>) -> Vec<(&'static str, Role)> {
    let with_role = all.filter(|symbol| !symbol.is_local()).filter_map(|symbol| {
        let role = match (symbol.is_undefined(), symbol.is_weak()) {
            (true, true) => Role::WeakReference,
            (true, false) => Role::Reference,
            (false, true) => Role::Weak,
            _ if symbol.is_common() => Role::Common,
            _ => Role::Strong,
        };
        Some((without_default_version(symbol.name_bytes().ok()?)?, role))
    });
    with_role.collect()
}

/// The names whose use a file wants a warning for.
fn warned(elf: &Elf) -> impl Iterator<Item = &'static str> {
    elf.sections().filter_map(|section| section.name().ok()?.strip_prefix(".gnu.warning."))
}

pub struct Object {
    pub file: FileName,
    pub bytes: &'static [u8],
    pub elf: Elf,
    pub symbols: Vec<(&'static str, Role)>,
}

impl Object {
    fn new(file: FileName, bytes: &'static [u8]) -> Attempt<Object> {
        let elf = Elf::parse(bytes).map_err(|_| file.unreadable())?;
        Ok(Object { symbols: roles(elf.symbols()), file, bytes, elf })
    }

    /// Its undefined symbols.
    pub fn references(&self) -> impl Iterator<Item = &'static str> {
        self.symbols.iter().filter(|symbol| symbol.1 <= Role::Reference).map(|symbol| symbol.0)
    }

    /// The names whose use it wants a warning for.
    pub fn warned(&self) -> impl Iterator<Item = &'static str> {
        warned(&self.elf)
    }

    /// The global names whose visibility it makes other than the default.
    pub fn restricted(&self) -> impl Iterator<Item = &'static str> {
        let globals = self.elf.symbols().filter(|symbol| !symbol.is_local());
        globals.filter(|it| it.elf_symbol().st_visibility() != elf::STV_DEFAULT).filter_map(|it| it.name().ok())
    }

    /// Whether it has a variable of this name, other than a common or a weak one.
    pub fn defines_data(&self, name: &str) -> bool {
        self.symbols.contains(&(name, Role::Strong))
            && self.elf.symbol_by_name(name).is_some_and(|symbol| symbol.kind() != object::SymbolKind::Text)
    }

    /// Fails for an object that holds only GCC's IR.
    pub fn check_for_code(&self) -> Attempt<()> {
        let is_slim = self.symbols.iter().any(|symbol| symbol.0 == foreign::SLIM_MARK);
        if is_slim { Err(Obstacle::Fatal(foreign::refusal(&self.file))) } else { Ok(()) }
    }
}

pub struct Archive {
    pub file: FileName,
    bytes: &'static [u8],
    archive: ArchiveFile<'static>,
    /// Each name that a member defines, with the offset of that member.
    pub index: Vec<(&'static str, u64)>,
}

impl Archive {
    fn new(file: FileName, bytes: &'static [u8], archive: ArchiveFile<'static>) -> Attempt<Archive> {
        let mut index = Vec::new();
        for symbol in archive.symbols().map_err(|_| file.unreadable())?.into_iter().flatten() {
            let symbol = symbol.map_err(|_| file.unreadable())?;
            index.extend(without_default_version(symbol.name()).map(|name| (name, symbol.offset().0)));
        }
        Ok(Archive { file, bytes, archive, index })
    }

    /// Whether it has members but no index. Some linkers then look into each member, and others refuse.
    pub fn lacks_index(&self) -> bool {
        self.archive.symbols().is_ok_and(|index| index.is_none()) && self.archive.members().next().is_some()
    }

    /// Whether it only names its members, which are files of their own.
    pub fn is_thin(&self) -> bool {
        self.archive.is_thin()
    }

    pub fn member(&self, offset: u64) -> Attempt<Object> {
        self.open(self.archive.member(ArchiveOffset(offset)))
    }

    pub fn members(&self) -> impl Iterator<Item = Attempt<Object>> {
        self.archive.members().map(|member| self.open(member))
    }

    fn open(&self, member: object::Result<ArchiveMember<'static>>) -> Attempt<Object> {
        let member = member.map_err(|_| self.file.unreadable())?;
        let name = OsStr::from_bytes(member.name());
        let bytes = match member.is_thin() {
            true => map(&self.file.path.parent().unwrap_or(Path::new("")).join(name))?,
            false => member.data(self.bytes).map_err(|_| self.file.unreadable())?,
        };
        Object::new(FileName { member: Some(name), ..self.file.clone() }, bytes)
    }
}

/// A shared library.
pub struct Library {
    pub file: FileName,
    pub elf: Elf,
    pub symbols: Vec<(&'static str, Role)>,
    /// Whether it is an executable, which only looks like a library.
    pub is_program: bool,
    /// The name by which others need it, the libraries that it needs, and where it says that they are.
    pub soname: Option<&'static OsStr>,
    pub needs: Vec<&'static OsStr>,
    pub run_paths: Vec<PathBuf>,
}

impl Library {
    fn new(file: FileName, elf: Elf) -> Attempt<Library> {
        let table = elf.elf_section_table().dynamic_table(LittleEndian, elf.data());
        let table = table.ok().filter(|table| !table.is_empty()).ok_or_else(|| file.unreadable())?;
        let texts = |tag| {
            let entries = table.iter().filter(move |entry| entry.tag == tag);
            entries.filter_map(|entry| table.string(entry).ok()).map(OsStr::from_bytes)
        };
        let origin = file.path.with_file_name(".").to_string_lossy().into_owned();
        let expand =
            |path: PathBuf| path.to_string_lossy().replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin).into();
        let run_paths =
            texts(elf::DT_RUNPATH).chain(texts(elf::DT_RPATH)).flat_map(std::env::split_paths).map(expand).collect();
        let (soname, needs) = (texts(elf::DT_SONAME).next(), texts(elf::DT_NEEDED).collect());
        let is_program = table.iter().any(|it| it.tag == elf::DT_FLAGS_1 && it.val & elf::DF_1_PIE.0 != 0);
        Ok(Library { symbols: roles(elf.dynamic_symbols()), is_program, soname, needs, run_paths, file, elf })
    }

    /// The names whose use it wants a warning for.
    pub fn warned(&self) -> impl Iterator<Item = &'static str> {
        warned(&self.elf)
    }
}
