//! What goes to the standard error besides diagnostics: `-v`, `-ftime-report` and remarks.

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::process::Command;
use std::time::Duration;

use firth_c::options::IncludeDirectory;

use crate::invocation::Reports;
use crate::query::{GCC_VERSION, VERSION};

/// Writes in one piece, so that parallel jobs do not mix their lines. A closed stream is no reason to fail.
pub fn tell(text: impl AsRef<[u8]>) {
    io::stderr().write_all(text.as_ref()).ok();
}

/// Hand-written configure scripts look for a line that starts with `gcc version`.
pub fn banner(target: &str) {
    tell(format!("Target: {target}\nThread model: posix\ngcc version {GCC_VERSION} compatible (firthcc {VERSION})\n"));
}

/// The search list, in the words that CMake and Meson look for.
pub fn include_path(path: &[IncludeDirectory]) {
    let (mut quoted, mut angled) = (String::new(), String::new());
    for directory in path {
        match directory {
            IncludeDirectory::Quote(path) => quoted += &format!(" {}\n", path.display()),
            IncludeDirectory::User(path) | IncludeDirectory::System(path) => {
                angled += &format!(" {}\n", path.display())
            }
            IncludeDirectory::Embedded => {}
        }
    }
    let heading = |form| format!("#include {form} search starts here:\n");
    tell([heading("\"...\""), quoted, heading("<...>"), angled, "End of search list.\n".to_owned()].concat());
}

/// A command, as a shell would need it.
pub fn command(command: &Command) {
    let words = std::iter::once(command.get_program()).chain(command.get_args()).map(|word| word.to_string_lossy());
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=+,:@".contains(c));
    let quote =
        |word: &str| if is_plain(word) { format!(" {word}") } else { format!(" '{}'", word.replace('\'', r"'\''")) };
    tell(words.map(|word| quote(&word)).collect::<String>() + "\n");
}

pub fn place(position: Option<&firth::Position>) -> String {
    position.map_or_else(|| "firthcc".to_owned(), ToString::to_string)
}

impl Reports {
    pub fn wants_colour(&self) -> bool {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let is_dumb = || std::env::var_os("TERM").is_none_or(|name| name == "dumb");
        self.use_colour.unwrap_or_else(|| io::stderr().is_terminal() && !is_set("NO_COLOR") && !is_dumb())
    }

    /// Prints what the flags ask to know about one compilation, or about the optimization of a link.
    pub fn compilation(&self, front_end_time: Option<Duration>, output: &firth::Output) {
        let mut text = output.dumps.clone() + &output.assembler_messages;
        output.warnings.iter().for_each(|warning| self.show_warning(warning));
        for remark in &output.remarks {
            let (filter, flag) =
                if remark.is_missed { (&self.missed, "-Rpass-missed") } else { (&self.passed, "-Rpass") };
            if filter.as_ref().is_some_and(|filter| filter.is_match(remark.pass)) {
                let place = place(remark.position.as_ref());
                let firth::Remark { function, message, pass, .. } = remark;
                writeln!(text, "{place}: remark: in '{function}': {message} [{flag}={pass}]").ok();
            }
        }
        if self.times {
            let later = output.timings.iter().map(|timing| (timing.name, timing.duration));
            let mut rows: Vec<(&str, Duration)> =
                front_end_time.map(|time| ("C front end", time)).into_iter().chain(later).collect();
            let total: Duration = rows.iter().map(|row| row.1).sum();
            rows.push(("total, over all threads", total));
            for (name, time) in rows {
                let (milliseconds, share) = (time.as_secs_f64() * 1e3, time.div_duration_f64(total) * 100.0);
                writeln!(text, "{name:28}{milliseconds:10.2} ms{share:7.1}%").ok();
            }
        }
        tell(text);
    }
}
