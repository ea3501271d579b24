//! The objects of earlier links, in a directory that any number of links may use at once.
//!
//! An entry is written under another name and then renamed, and starts with a hash of its object. Whatever goes wrong
//! with the cache, the object is just compiled again.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use firth::whole_program::Cache;
use firth_ir::binary::digest;

use super::CacheChoice;

const EXTENSION: &str = "firth-lto";
/// Beyond this size, the entries that were used longest ago go.
const MAX_BYTES: u64 = 1 << 30;
/// The size is checked about once for this many bytes that are stored.
const BYTES_BETWEEN_CHECKS: u128 = 16 << 20;
/// A program with less IR than this links in a moment anyway. Most are the probes of a configure script.
const LEAST_IR_BYTES: usize = 100 << 10;

pub struct Directory {
    path: PathBuf,
    /// Tells this build of the compiler from others.
    compiler: u128,
}

impl Directory {
    pub fn open(choice: &CacheChoice, ir_bytes: usize) -> Option<Directory> {
        let path = match choice {
            CacheChoice::In(path) => path.clone(),
            CacheChoice::Usual if ir_bytes >= LEAST_IR_BYTES => crate::files::cache_directory()?.join("lto"),
            _ => return None,
        };
        let program = fs::metadata("/proc/self/exe").ok()?;
        let identity = format!("{:?}", (crate::query::VERSION, program.len(), program.modified().ok()?));
        fs::create_dir_all(&path).ok()?;
        Some(Directory { path, compiler: digest(identity.as_bytes()) })
    }

    fn entry(&self, key: u128) -> PathBuf {
        self.path.join(format!("{:032x}.{EXTENSION}", key ^ self.compiler))
    }

    fn write(&self, key: u128, object: &[u8]) -> io::Result<()> {
        let mut file = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(&self.path)?;
        file.write_all(&digest(object).to_le_bytes())?;
        file.write_all(object)?;
        file.persist(self.entry(key)).map(drop).map_err(|failure| failure.error)
    }

    fn trim(&self) -> io::Result<()> {
        let mut entries = Vec::new();
        for path in fs::read_dir(&self.path)?.flatten().map(|entry| entry.path()) {
            if let (Ok(file), true) = (path.metadata(), path.extension().is_some_and(|it| it == EXTENSION)) {
                entries.push((file.modified()?, file.len(), path));
            }
        }
        entries.sort_unstable();
        let mut total = 0;
        for (_, size, path) in entries.into_iter().rev() {
            total += size;
            if total > MAX_BYTES {
                fs::remove_file(path).ok();
            }
        }
        Ok(())
    }
}

impl Cache for Directory {
    fn load(&self, key: u128) -> Option<Vec<u8>> {
        let path = self.entry(key);
        let bytes = fs::read(&path).ok()?;
        let (hash, object) = bytes.split_first_chunk()?;
        File::open(path).and_then(|file| file.set_modified(SystemTime::now())).ok();
        (u128::from_le_bytes(*hash) == digest(object)).then(|| object.to_vec())
    }

    fn store(&self, key: u128, object: &[u8]) {
        // The key is as good as a random number.
        if self.write(key, object).is_ok() && key % BYTES_BETWEEN_CHECKS < object.len() as u128 {
            self.trim().ok();
        }
    }
}
