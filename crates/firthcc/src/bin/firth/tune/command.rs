//! Runs the user's commands, and shows how far they are.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use firthcc::tuning::{Journal, Orders};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::report::count;
use crate::coverage_files::{Outcome, about};

/// How many of a failed command's last lines are shown.
const SHOWN_LINES: usize = 40;
const PAUSE: Duration = Duration::from_millis(20);
const BETWEEN_UPDATES: Duration = Duration::from_millis(250);
/// Goes back to the start of a terminal's line, and clears it.
const CLEAR_LINE: &str = "\r\x1b[K";

pub struct Runner {
    /// Where the output goes, unless it is shown.
    log: Option<PathBuf>,
    steps: usize,
    started_steps: usize,
    /// A signal must not end this process before it has tidied up.
    is_interrupted: Arc<AtomicBool>,
}

impl Runner {
    pub fn new(log: PathBuf, steps: usize, shows_output: bool) -> Outcome<Runner> {
        let is_interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, is_interrupted.clone())?;
        }
        Ok(Runner { log: (!shows_output).then_some(log), steps, started_steps: 0, is_interrupted })
    }

    pub fn run(&mut self, title: &str, words: &[OsString], orders: &Orders) -> Outcome<()> {
        self.started_steps += 1;
        let shown = words.strip_prefix(&["sh".into(), "-c".into()][..]).unwrap_or(words).join(" ".as_ref());
        let shown = shown.to_string_lossy();
        eprintln!("[{}/{}] {title}: {shown}", self.started_steps, self.steps);
        let (start, compiled) = (Instant::now(), || Journal::read(&orders.journal).outputs.len());
        let before = compiled();
        let progress = || match (compiled() - before, start.elapsed().as_secs_f32()) {
            (0, seconds) => format!("      {seconds:.1} s"),
            (files, seconds) => format!("      {} in {seconds:.1} s", count(files, "file")),
        };
        let child = self.command(words, orders)?.spawn();
        let status =
            self.wait(child.map_err(|error| format!("cannot run '{}': {error}", words[0].display()))?, progress)?;
        if self.is_interrupted.load(Ordering::Relaxed) {
            return Err("interrupted".into());
        }
        if !status.success() {
            self.show_end_of_log();
            return Err(format!("'{shown}' failed with {status}").into());
        }
        eprintln!("{}", progress());
        Ok(())
    }

    fn command(&self, words: &[OsString], orders: &Orders) -> Outcome<Command> {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).envs(orders.environment());
        // Caches of objects do not know of the orders.
        command.env("CCACHE_DISABLE", "1").env("SCCACHE_RECACHE", "1");
        let compiler = std::env::current_exe()?.with_file_name("firthcc");
        if std::env::var_os("CC").is_none() && compiler.is_file() {
            command.env("CC", compiler);
        }
        if let Some(path) = &self.log {
            let log = File::create(path).map_err(about(path))?;
            command.stdout(log.try_clone()?).stderr(log);
            // A question on a terminal would be asked in the log, where nobody sees it.
            if io::stdin().is_terminal() {
                command.stdin(Stdio::null());
            }
        }
        Ok(command)
    }

    fn wait(&self, mut child: Child, progress: impl Fn() -> String) -> io::Result<ExitStatus> {
        let is_live = self.log.is_some() && io::stderr().is_terminal();
        let (mut updated, mut is_told) = (Instant::now(), false);
        loop {
            if let Some(status) = child.try_wait()? {
                eprint!("{}", if is_live { CLEAR_LINE } else { "" });
                return Ok(status);
            }
            if self.is_interrupted.load(Ordering::Relaxed) && !std::mem::replace(&mut is_told, true) {
                #[allow(unsafe_code)]
                // SAFETY: the child has not been waited for, so the number is still its own.
                unsafe {
                    libc::kill(child.id() as libc::pid_t, SIGTERM)
                };
            }
            if is_live && updated.elapsed() >= BETWEEN_UPDATES {
                eprint!("{CLEAR_LINE}{}", progress());
                updated = Instant::now();
            }
            std::thread::sleep(PAUSE);
        }
    }

    fn show_end_of_log(&self) {
        let Some(log) = self.log.as_ref().and_then(|path| fs::read(path).ok()) else { return };
        let log = String::from_utf8_lossy(&log);
        let lines: Vec<&str> = log.lines().collect();
        lines[lines.len().saturating_sub(SHOWN_LINES)..].iter().for_each(|line| eprintln!("{line}"));
    }
}
