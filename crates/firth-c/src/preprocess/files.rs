//! Finds headers and keeps them. No path is tried twice, and no file is read twice, whatever it is called.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::ops::{Index, IndexMut};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::headers;
use crate::lex::encoding;
use crate::name::Name;
use crate::options::{IncludeDirectory, PreprocessorOptions};
use crate::source::Text;

/// The largest file that can be included or embedded.
pub(super) const MAX_FILE_BYTES: u64 = 1 << 28;

/// A file that the translation unit needs, for a make rule.
#[derive(Clone)]
pub struct Dependency {
    pub path: PathBuf,
    pub is_system: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct HeaderId(u32);

pub(super) struct Header {
    pub text: Rc<Text>,
    /// While this is defined, including the file has no effect.
    pub guard: Option<Name>,
    /// Set by `#pragma once` and `#import`.
    pub is_once_only: bool,
    pub was_entered: bool,
}

/// Where a search starts.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    /// The directory to try before the include path, and whether it holds system headers.
    pub beside: Option<(&'a Path, bool)>,
    /// The first entry of the include path to try.
    pub first: usize,
}

pub(super) struct Found {
    pub id: HeaderId,
    pub path: PathBuf,
    /// The entry of the include path that holds it.
    pub entry: Option<usize>,
    pub is_system: bool,
    pub is_embedded: bool,
}

#[derive(Default)]
pub(super) struct Files {
    headers: Vec<Header>,
    /// Keyed by the path's bytes, which hash faster than its components.
    by_path: FxHashMap<OsString, Option<HeaderId>>,
    by_inode: FxHashMap<(u64, u64), HeaderId>,
    /// For each entry of the include path, the folders that were looked for in it, and whether each may be there.
    folders: Vec<FxHashMap<OsString, bool>>,
    dependencies: Vec<Dependency>,
    dependency_paths: FxHashSet<OsString>,
}

impl Files {
    /// Looks for a header. The error is for one that exists but cannot be used.
    pub fn find(
        &mut self,
        name: &Path,
        search: Search,
        options: &PreprocessorOptions,
    ) -> Result<Option<Found>, String> {
        let beside = if name.is_absolute() { Some((Path::new(""), false)) } else { search.beside };
        if let Some((directory, is_system)) = beside {
            let path = directory.join(name);
            let id = self.load(&path, options)?;
            if id.is_some() || name.is_absolute() {
                return Ok(id.map(|id| Found { id, path, entry: None, is_system, is_embedded: false }));
            }
        }
        let folder = name.parent().map(Path::as_os_str).filter(|folder| !folder.is_empty());
        for (entry, directory) in options.include_path.iter().enumerate().skip(search.first) {
            let (id, path) = match directory {
                IncludeDirectory::Quote(path) | IncludeDirectory::User(path) | IncludeDirectory::System(path) => {
                    if folder.is_some_and(|folder| !self.may_have_folder(entry, path, folder)) {
                        continue;
                    }
                    let path = path.join(name);
                    (self.load(&path, options)?, path)
                }
                IncludeDirectory::Embedded => {
                    let Some(text) = name.to_str().and_then(|name| headers::find(name, options.target.description()))
                    else {
                        continue;
                    };
                    // Tools that read line markers take a name in angle brackets for something that is not a file.
                    let copy = options.header_copies.as_ref().and_then(|folder| headers::copy(folder, name, text).ok());
                    let path = copy.unwrap_or_else(|| PathBuf::from(format!("<firth/{}>", name.display())));
                    (Some(self.load_embedded(&path, text)), path)
                }
            };
            if let Some(id) = id {
                let is_embedded = *directory == IncludeDirectory::Embedded;
                let is_system = is_embedded || matches!(directory, IncludeDirectory::System(_));
                return Ok(Some(Found { id, path, entry: Some(entry), is_system, is_embedded }));
            }
        }
        Ok(None)
    }

    /// Most of the C library's headers lie in a few folders, and one look for each spares many for the files.
    fn may_have_folder(&mut self, entry: usize, directory: &Path, folder: &OsStr) -> bool {
        self.folders.resize_with(self.folders.len().max(entry + 1), Default::default);
        self.folders[entry].get(folder).copied().unwrap_or_else(|| {
            let may_exist = !directory.join(folder).metadata().is_err_and(|error| is_absent(&error));
            *self.folders[entry].entry(folder.into()).or_insert(may_exist)
        })
    }

    pub fn add_dependency(&mut self, path: &Path, is_system: bool) {
        if self.dependency_paths.insert(path.into()) {
            self.dependencies.push(Dependency { path: path.to_owned(), is_system });
        }
    }

    pub fn dependencies(&self) -> &[Dependency] {
        &self.dependencies
    }

    /// The file that stands in for a header which is not on the search path itself, if Firth wrote one.
    pub fn find_precompiled(
        &mut self,
        name: &Path,
        search: Search,
        options: &PreprocessorOptions,
    ) -> Result<Option<Found>, String> {
        let found = self.find(&name.with_added_extension("gch"), search, options)?;
        Ok(found.filter(|found| self[found.id].text.bytes().starts_with(super::PRECOMPILED_MARK)))
    }

    fn load(&mut self, path: &Path, options: &PreprocessorOptions) -> Result<Option<HeaderId>, String> {
        if let Some(&known) = self.by_path.get(path.as_os_str()) {
            return Ok(known);
        }
        let id = match self.read(path, options) {
            Ok(id) => Some(id),
            Err(error) if is_absent(&error) => None,
            Err(error) => return Err(format!("{}: {error}", path.display())),
        };
        self.by_path.insert(path.into(), id);
        Ok(id)
    }

    fn read(&mut self, path: &Path, options: &PreprocessorOptions) -> io::Result<HeaderId> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let inode = (metadata.dev(), metadata.ino());
        if let Some(&id) = self.by_inode.get(&inode) {
            return Ok(id);
        }
        let mut bytes = Vec::with_capacity(metadata.len().min(MAX_FILE_BYTES) as usize + 1);
        let length = if metadata.is_file() && metadata.len() > 0 { metadata.len() } else { u64::MAX };
        // Knowing the length saves the system call that would find the end.
        if file.take(length.min(MAX_FILE_BYTES + 1)).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
            return Err(io::Error::other(format!("a header may have at most {MAX_FILE_BYTES} bytes")));
        }
        let id = self.add(Text::new(encoding::normalize(bytes, options.trigraphs).map_err(io::Error::other)?));
        self.by_inode.insert(inode, id);
        Ok(id)
    }

    fn load_embedded(&mut self, path: &Path, text: &'static str) -> HeaderId {
        if let Some(&Some(id)) = self.by_path.get(path.as_os_str()) {
            return id;
        }
        let id = self.add(Text::new(text.as_bytes()));
        self.by_path.insert(path.into(), Some(id));
        id
    }

    fn add(&mut self, text: Rc<Text>) -> HeaderId {
        self.headers.push(Header { text, guard: None, is_once_only: false, was_entered: false });
        HeaderId(self.headers.len() as u32 - 1)
    }
}

/// Whether an error only means that the search goes on.
pub(super) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory)
}

impl Index<HeaderId> for Files {
    type Output = Header;

    fn index(&self, id: HeaderId) -> &Header {
        &self.headers[id.0 as usize]
    }
}

impl IndexMut<HeaderId> for Files {
    fn index_mut(&mut self, id: HeaderId) -> &mut Header {
        &mut self.headers[id.0 as usize]
    }
}
