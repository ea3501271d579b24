//! Reads inputs and writes outputs, so that neither a failure nor an interruption leaves a partial or a temporary file.

use std::fs::{self, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;

use signal_hook::consts::*;
use signal_hook::{flag, low_level};
use tempfile::TempDir;

use crate::failure::{Failure, Result};

const MAX_SOURCE_BYTES: u64 = 1 << 30;

/// The signals by which a user, a build tool or a limit ends a process.
const FATAL_SIGNALS: [i32; 9] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ, SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2];

/// What tells a plain file from all others, whatever its name.
pub fn identity(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| (file.dev(), file.ino()))
}

/// Firth's part of the user's cache.
pub fn cache_directory() -> Option<PathBuf> {
    let folder = |variable| std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(folder("XDG_CACHE_HOME").or_else(|| Some(folder("HOME")?.join(".cache")))?.join("firth"))
}

/// Reads a source file, or the standard input for `-`.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let length = if path == Path::new("-") {
        io::stdin().take(MAX_SOURCE_BYTES).read_to_end(&mut bytes)
    } else {
        fs::File::open(path).and_then(|file| {
            bytes.reserve_exact(file.metadata()?.len().min(MAX_SOURCE_BYTES) as usize + 1);
            file.take(MAX_SOURCE_BYTES).read_to_end(&mut bytes)
        })
    };
    match length.map_err(|error| Failure::file("read", path, &error))? as u64 {
        MAX_SOURCE_BYTES => Err(Failure::new(format_args!("'{}' is not under 1 GiB in size", path.display()))),
        _ => Ok(bytes),
    }
}

/// Writes a whole output file, or the standard output for `-`.
pub fn write(path: &Path, bytes: &[u8]) -> Result {
    let written = if path == Path::new("-") {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Err(Failure::Reported),
            written => written,
        }
    } else {
        replace(path, bytes)
    };
    written.map_err(|error| Failure::file("write", path, &error))
}

/// Writes beside the file and renames. What is not a plain file, such as `/dev/null`, must stay, and is written in place.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if fs::symlink_metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let _signals = DeferredSignals::new();
    match tempfile::Builder::new()
        .prefix(".firthcc")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(directory_of(path))
    {
        Ok(mut file) => {
            file.as_file_mut().write_all(bytes)?;
            move_into_place(file.path(), path)?;
            file.disable_cleanup(true);
            Ok(())
        }
        // The file may be writable although its directory is not.
        Err(_) => fs::write(path, bytes),
    }
}

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A place for an output that other code writes. It has the output's name, in a directory of its own.
pub struct Draft<'a> {
    output: &'a Path,
    scratch: &'a Scratch,
    path: PathBuf,
    /// That directory, if it is beside the output. A draft for a device or a pipe lies in the scratch directory.
    beside: Option<TempDir>,
}

impl<'a> Draft<'a> {
    /// Nothing, if the output is a link to a plain file or its directory cannot be written.
    pub fn new(output: &'a Path, scratch: &'a Scratch) -> Option<Draft<'a>> {
        let name = output.file_name()?;
        if fs::metadata(output).is_ok_and(|metadata| !metadata.is_file()) {
            return Some(Draft { output, scratch, path: scratch.directory.path().join(name), beside: None });
        }
        let beside = TempDir::with_prefix_in(".firthcc", directory_of(output)).ok().filter(|_| !output.is_symlink())?;
        Some(Draft { output, scratch, path: beside.path().join(name), beside: Some(beside) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes it the output.
    pub fn publish(self) -> Result {
        let published = match self.beside {
            Some(_) => move_into_place(&self.path, self.output),
            // A pipe may never get a reader.
            None => fs::read(&self.path).and_then(|bytes| self.scratch.interruptibly(|| fs::write(self.output, bytes))),
        };
        published.map_err(|error| Failure::file("write", self.output, &error))
    }
}

/// Makes the whole file `draft` the output. Removing the old one first spares the wait for the disk that ext4 adds when
/// one file replaces another.
fn move_into_place(draft: &Path, output: &Path) -> io::Result<()> {
    discard(output);
    fs::rename(draft, output)
}

/// Removes an old output. After a step that failed, no build then takes it for the result.
pub fn discard(path: &Path) {
    if path != Path::new("-") && fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_file()) {
        fs::remove_file(path).ok();
    }
}

/// A directory for the files of the assembler or the linker. It is removed when dropped, before any signal acts.
pub struct Scratch {
    directory: TempDir,
    _signals: DeferredSignals,
}

impl Scratch {
    pub fn new() -> Result<Scratch> {
        let signals = DeferredSignals::new();
        let directory = TempDir::with_prefix("firthcc").or_else(|_| TempDir::with_prefix_in("firthcc", "/tmp"));
        let directory =
            directory.map_err(|error| Failure::file("create a directory in", &std::env::temp_dir(), &error))?;
        Ok(Scratch { directory, _signals: signals })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Runs long work that writes nothing here, and lets a signal end it at once.
    pub fn interruptibly<T>(&self, work: impl FnOnce() -> T) -> T {
        const PAUSE: Duration = Duration::from_millis(50);
        let (running, finished) = mpsc::channel::<()>();
        let watch = move || {
            while finished.recv_timeout(PAUSE) == Err(mpsc::RecvTimeoutError::Timeout) {
                if SIGNALS.received.load(Ordering::SeqCst) != 0 {
                    fs::remove_dir_all(self.directory.path()).ok();
                    drop(DeferredSignals);
                }
            }
        };
        std::thread::scope(|scope| {
            let _running = running;
            std::thread::Builder::new().spawn_scoped(scope, watch).ok();
            work()
        })
    }
}

/// While one exists, a signal to stop is only noted. It acts when this is dropped.
struct DeferredSignals;

#[derive(Default)]
struct SignalState {
    act_at_once: Arc<AtomicBool>,
    received: Arc<AtomicUsize>,
}

static SIGNALS: LazyLock<SignalState> = LazyLock::new(|| {
    let state = SignalState::default();
    // A signal that the parent ignores, as `nohup` does, stays ignored.
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    for signal in FATAL_SIGNALS.into_iter().filter(|signal| ignored.unwrap_or(0) >> (signal - 1) & 1 == 0) {
        flag::register_conditional_default(signal, state.act_at_once.clone()).ok();
        flag::register_usize(signal, state.received.clone(), signal as usize).ok();
    }
    state
});

impl DeferredSignals {
    fn new() -> DeferredSignals {
        SIGNALS.act_at_once.store(false, Ordering::SeqCst);
        DeferredSignals
    }
}

impl Drop for DeferredSignals {
    fn drop(&mut self) {
        SIGNALS.act_at_once.store(true, Ordering::SeqCst);
        if let signal @ 1.. = SIGNALS.received.load(Ordering::SeqCst) {
            low_level::emulate_default_handler(signal as i32).ok();
        }
    }
}
