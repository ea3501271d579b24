//! Finds what Firth takes from the system: the C library's headers and start-up files, libgcc, the assembler and the
//! linker.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use firth_c::options::IncludeDirectory;

use crate::failure::{Failure, Result};
use crate::invocation::{Invocation, Paths};
use crate::report;

/// What the assembler and the linker are told for `-gz`.
pub const COMPRESS_DEBUG_INFO: &str = "--compress-debug-sections=zlib";

/// The directories that an environment variable lists. An empty entry is the working directory.
fn from_environment(variable: &str) -> Vec<PathBuf> {
    let list = env::var_os(variable).filter(|list| !list.is_empty());
    let entries = list.iter().flat_map(env::split_paths);
    entries.map(|path| if path.as_os_str().is_empty() { ".".into() } else { path }).collect()
}

fn under(root: &Path, path: impl AsRef<Path>) -> PathBuf {
    if root.as_os_str().is_empty() { Path::new("/") } else { root }.join(path)
}

impl Paths {
    /// Where `#include` looks, in GCC's order. Directories that do not exist, and repeats, are left out; one that is both
    /// the user's and the system's keeps its place as the system's.
    pub fn include_path(&self) -> Vec<IncludeDirectory> {
        let root = self.header_root.as_ref().unwrap_or(&self.sysroot);
        let unique = |paths: Vec<PathBuf>, seen: &mut Vec<(u64, u64)>, kind: fn(PathBuf) -> IncludeDirectory| {
            let mut directories = Vec::new();
            for path in paths {
                let path = path
                    .to_str()
                    .and_then(|text| text.strip_prefix("=/"))
                    .map_or(path.clone(), |rest| under(root, rest));
                let identity =
                    fs::metadata(&path).ok().filter(fs::Metadata::is_dir).map(|found| (found.dev(), found.ino()));
                if let Some(identity) = identity.filter(|identity| !seen.contains(identity)) {
                    seen.push(identity);
                    directories.push(kind(path));
                }
            }
            directories
        };
        let mut seen = Vec::new();
        let named = [self.system.clone(), from_environment("C_INCLUDE_PATH")].concat();
        let mut system = unique(named, &mut seen, IncludeDirectory::System);
        // After `-nostdinc`, builds ask for the compiler's own headers by `-isystem $(cc -print-file-name=include)`.
        let own = self.no_standard_headers.then(|| self.libgcc_directory()).flatten();
        if let Some(own) = own.map(|directory| IncludeDirectory::System(directory.join("include")))
            && let Some(place) = system.iter().position(|directory| *directory == own)
        {
            system.insert(place, IncludeDirectory::Embedded);
        }
        if !self.no_standard_headers {
            let triple = self.target.triple();
            let first =
                if self.target.is_host() { "usr/local/include".to_owned() } else { format!("usr/{triple}/include") };
            let standard = [&first, &format!("usr/include/{triple}"), "usr/include"];
            system.push(IncludeDirectory::Embedded);
            system.extend(unique(standard.map(|path| under(root, path)).into(), &mut seen, IncludeDirectory::System));
            // It has `<quadmath.h>` and the headers of GCC's other libraries. Coming last, it hides none of Firth's own.
            let of_libgcc = self.libgcc_directory().map(|directory| directory.join("include"));
            system.extend(unique(of_libgcc.into_iter().collect(), &mut seen, IncludeDirectory::System));
        }
        system.extend(unique(self.after.clone(), &mut seen, IncludeDirectory::System));
        let quote = unique(self.quote.clone(), &mut seen.clone(), IncludeDirectory::Quote);
        let user = unique([self.user.clone(), from_environment("CPATH")].concat(), &mut seen, IncludeDirectory::User);
        [quote, user, system].concat()
    }

    /// Names the package with the C library's headers, if those of another target are not on the `path`.
    pub fn advice_for_missing_header(&self, path: &[IncludeDirectory]) -> String {
        let has_library =
            |it: &IncludeDirectory| matches!(it, IncludeDirectory::System(it) if it.join("bits").is_dir());
        let is_missing = !self.target.is_host() && !self.no_standard_headers && !path.iter().any(has_library);
        advice(is_missing.then(|| self.package("libc6-dev")).as_deref())
    }

    /// The directory of the newest libgcc, which also holds `crtbegin.o`.
    pub fn libgcc_directory(&self) -> Option<PathBuf> {
        let children = |path: PathBuf| fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
        let name = |path: &Path| path.file_name().and_then(OsStr::to_str).unwrap_or_default().to_owned();
        let version =
            |path: &PathBuf| name(path).split('.').map(|part| part.parse().unwrap_or(0)).collect::<Vec<u32>>();
        [&self.sysroot, Path::new("")].into_iter().find_map(|root| {
            let targets = ["usr/lib/gcc", "usr/lib64/gcc", "usr/lib/gcc-cross"]
                .into_iter()
                .flat_map(|path| children(under(root, path)));
            let is_ours = |target: &String| {
                target.split('-').next() == Some(self.target.processor())
                    && target.contains("linux")
                    && !target.ends_with("x32")
            };
            let versions = targets.filter(|path| is_ours(&name(path))).flat_map(children);
            versions.filter(|path| path.join("crtbegin.o").exists()).max_by_key(|path| (version(path), path.clone()))
        })
    }

    /// Where start-up files and libraries are looked for, after the directories of `-L`.
    pub fn library_path(&self) -> Vec<PathBuf> {
        let triple = self.target.triple();
        let own = [format!("usr/{triple}/lib"), format!("usr/lib/{triple}"), format!("lib/{triple}")];
        // Without a root of its own, another target would find this machine's libraries there.
        let is_ours = self.target.is_host() || !self.sysroot.as_os_str().is_empty();
        let shared = ["usr/lib64", "lib64", "usr/lib", "lib"].into_iter().filter(|_| is_ours);
        let standard = own.iter().map(String::as_str).chain(shared);
        let named = self.prefixes.iter().cloned().chain(from_environment("LIBRARY_PATH"));
        let all = named.chain(self.libgcc_directory()).chain(standard.map(|path| under(&self.sysroot, path)));
        all.filter(|path| path.is_dir()).collect()
    }

    /// The program under a `-B` prefix, or else its bare name, for the `PATH` to find.
    pub fn program(&self, name: &str) -> PathBuf {
        let tool = if name.contains('/') || matches!(name, "ld.lld" | "ld.mold") {
            name.to_owned()
        } else {
            self.target.tool(name)
        };
        let mut candidates = self.prefixes.iter().flat_map(|prefix| [prefix.join(&tool), prefix.join(name)]);
        candidates.find(|path| path.is_file()).unwrap_or_else(|| tool.into())
    }

    /// Debian's package of the assembler and the linker.
    pub fn binutils(&self) -> String {
        if self.target.is_host() {
            "binutils".to_owned()
        } else {
            format!("binutils-{}", self.target.triple().replace('_', "-"))
        }
    }

    /// Debian's package that has the target's build of the library `name`.
    pub fn package(&self, name: &str) -> String {
        if self.target.is_host() {
            name.to_owned()
        } else {
            format!("{name}-{}-cross", self.target.description().debian_architecture)
        }
    }
}

/// The first of `directories` that holds `name`.
pub fn find_file(directories: &[PathBuf], name: &str) -> Option<PathBuf> {
    directories.iter().map(|directory| directory.join(name)).find(|path| path.exists())
}

/// Runs the assembler or the linker, which Debian's `package` installs.
pub fn run(invocation: &Invocation, command: &mut Command, package: Option<&str>) -> Result {
    if invocation.is_verbose {
        report::command(command);
    }
    if invocation.is_dry_run {
        return Ok(());
    }
    let program = PathBuf::from(command.get_program());
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(Failure::new(format_args!("'{}' failed with {status}", program.display()))),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(missing(&program.to_string_lossy(), package)),
        Err(error) => Err(Failure::file("run", &program, &error)),
    }
}

pub fn missing(name: &str, package: Option<&str>) -> Failure {
    Failure::new(format_args!("cannot find '{name}'{}", advice(package)))
}

fn advice(package: Option<&str>) -> String {
    package.map(|package| format!("; on Debian and Ubuntu, install the package '{package}'")).unwrap_or_default()
}
