//! The `.gcov` listing: a source file with a count before each line.

use std::io::{self, Write};
use std::path::Path;

use firth::profile::{Block, Coverage, Exit, ExitKind, Function, Line, Lines, Source};

use super::numbers::{abbreviated, percentage};
use super::{Input, Options, names};
use crate::coverage_files as files;

const SEPARATOR: &str = "------------------";

// The parameters of the terminal's "select graphic rendition" sequence.
const RED: &str = "41";
const GREEN: &str = "42";
const YELLOW: &str = "43";
const MAGENTA: &str = "45";
const CYAN: &str = "46";
const CYAN_TEXT: &str = "36";
const WHITE_TEXT: &str = "37";

/// A line is hot if this many times its count is above the greatest count.
const HOTNESS: [(u64, &str); 3] = [(2, RED), (5, YELLOW), (10, GREEN)];

pub struct Listing<'a> {
    options: &'a Options,
    text: Vec<&'a [u8]>,
    greatest_count: u64,
    out: Vec<u8>,
}

impl Listing<'_> {
    /// The listing of `source`, whose summed lines are `lines`.
    pub fn render(
        coverage: &Coverage,
        source: &Source,
        lines: &Lines,
        inputs: &[Input],
        options: &Options,
    ) -> io::Result<Vec<u8>> {
        let contents =
            std::fs::read(&source.name).inspect_err(|_| eprintln!("Cannot open source file {}", source.name));
        let contents = contents.unwrap_or_default();
        let greatest_count = lines.values().map(|line| line.count).max().unwrap_or(0);
        let mut listing = Listing { options, text: files::split_lines(&contents), greatest_count, out: Vec::new() };
        listing.header(source, inputs)?;
        let functions: Vec<&Function> = source.functions.iter().map(|&index| &coverage.functions[index]).collect();
        listing.body(lines, &functions)?;
        Ok(listing.out)
    }

    fn header(&mut self, source: &Source, inputs: &[Input]) -> io::Result<()> {
        let mut notes = Vec::new();
        if self.options.use_colors {
            let keys = [
                (CYAN, "zero coverage (exceptional)"),
                (RED, "zero coverage (unexceptional)"),
                (MAGENTA, "unexecuted block"),
            ];
            notes
                .push(format!("Colorization: profile count: {}", keys.map(|(color, key)| paint(color, key)).join(" ")));
        }
        if self.options.use_hotness_colors {
            let keys = HOTNESS.map(|(factor, color)| paint(color, &format!("> {}%", 100 / factor)));
            notes.push(format!("Colorization: line numbers: hotness: {}", keys.join(" ")));
        }
        notes.push(format!("Source:{}", names::shown(source, self.options).display()));
        if let ([input], 1) = (inputs, self.options.inputs.len()) {
            notes.push(format!("Graph:{}", input.notes_path.display()));
            notes.push(format!("Data:{}", input.object.runs.map_or(Path::new("-"), |_| &input.counts_path).display()));
            notes.push(format!("Runs:{}", input.object.runs.unwrap_or(0)));
            if let (Some(edited), Some(compiled)) = (modified(Path::new(&source.name)), modified(&input.notes_path))
                && edited > compiled
            {
                eprintln!("{}:source file is newer than notes file '{}'", source.name, input.notes_path.display());
                notes.push("Source is newer than graph".into());
            }
        }
        notes.iter().try_for_each(|note| writeln!(self.out, "{:>9}:{:>5}:{note}", "-", 0))
    }

    /// Functions that start on one line are listed together first, and then each on its own.
    fn body(&mut self, lines: &Lines, functions: &[&Function]) -> io::Result<()> {
        let mut starts = functions.chunk_by(|a, b| a.start.line == b.start.line).peekable();
        let mut group: &[&Function] = &[];
        let mut group_end = 0;
        for number in 1..=self.text.len() as u32 {
            while let Some(starting) = starts.next_if(|starting| starting[0].start.line <= number) {
                match starting {
                    _ if !group.is_empty() => {}
                    [function] => self.function_heading(function)?,
                    _ => (group, group_end) = (starting, starting.iter().map(|f| f.end.line).fold(number, u32::max)),
                }
            }
            self.line(number, lines.get(&number))?;
            if number == group_end {
                std::mem::take(&mut group).iter().try_for_each(|function| self.function_apart(function))?;
                writeln!(self.out, "{SEPARATOR}")?;
            }
        }
        Ok(())
    }

    fn function_apart(&mut self, function: &Function) -> io::Result<()> {
        let name = if self.options.use_colors { paint(CYAN_TEXT, &function.name) } else { function.name.clone() };
        writeln!(self.out, "{SEPARATOR}\n{name}:")?;
        self.function_heading(function)?;
        (function.start.line..=function.end.line)
            .try_for_each(|number| self.line(number, function.own_lines.as_ref().and_then(|lines| lines.get(&number))))
    }

    fn function_heading(&mut self, function: &Function) -> io::Result<()> {
        if !self.options.branch_probabilities {
            return Ok(());
        }
        let returned = percentage(function.returns, function.calls, 0);
        let executed = percentage(function.blocks.covered, function.blocks.total, 0);
        let (name, calls) = (&function.name, self.count(function.calls));
        writeln!(self.out, "function {name} called {calls} returned {returned} blocks executed {executed}")
    }

    fn line(&mut self, number: u32, line: Option<&Line>) -> io::Result<()> {
        match line {
            None => write!(self.out, "{:>9}:{}:", "-", self.line_number(number, 0))?,
            Some(line) => {
                let marks = if line.is_ordinary { "#####" } else { "=====" };
                let count = self.count_column(line.count, line.has_unexecuted_block, line.is_ordinary, marks);
                write!(self.out, "{count}:{}:", self.line_number(number, line.count))?;
            }
        }
        self.out.extend(self.text.get((number as usize).wrapping_sub(1)).copied().unwrap_or_default());
        self.out.push(b'\n');
        line.map_or(Ok(()), |line| self.details(number, line))
    }

    /// The blocks, calls, branches and decisions of a line.
    fn details(&mut self, number: u32, line: &Line) -> io::Result<()> {
        let (mut blocks_shown, mut exits_shown) = (0, 0);
        for block in &line.blocks {
            if self.options.all_blocks && !block.follows_call {
                let marks = if block.is_ordinary { "%%%%%" } else { "$$$$$" };
                let count = self.count_column(block.count, false, block.is_ordinary, marks);
                let (number, suffix) = (self.line_number(number, 0), self.block_suffix(block.number));
                writeln!(self.out, "{count}:{number}-block {blocks_shown:>2}{suffix}")?;
                blocks_shown += 1;
            }
            for exit in block.exits.iter().filter(|_| self.options.branch_probabilities) {
                if let Some(description) = self.describe_exit(block, exit, exits_shown) {
                    writeln!(self.out, "{description}")?;
                    exits_shown += 1;
                }
            }
        }
        for decision in line.decisions().filter(|_| self.options.conditions) {
            let outcomes = decision.tally();
            writeln!(self.out, "condition outcomes covered {}/{}", outcomes.covered, outcomes.total)?;
            decision
                .gaps()
                .try_for_each(|(index, gap)| writeln!(self.out, "condition {index:>2} not covered ({gap})"))?;
        }
        Ok(())
    }

    fn describe_exit(&self, block: &Block, exit: &Exit, index: usize) -> Option<String> {
        let (noun, verb, remark) = match exit.kind {
            ExitKind::Call => ("call  ", "returned", ""),
            ExitKind::Branch => ("branch", "taken", ""),
            ExitKind::Fallthrough => ("branch", "taken", " (fallthrough)"),
            ExitKind::Throw => ("branch", "taken", " (throw)"),
            ExitKind::Jump if self.options.unconditional_branches => ("unconditional", "taken", ""),
            _ => return None,
        };
        let outcome = match block.count {
            0 => "never executed".into(),
            _ if self.options.branch_counts => format!("{verb} {}{remark}", self.count(exit.count)),
            _ => format!("{verb} {}{remark}", percentage(exit.count, block.count, 0)),
        };
        let suffix = if exit.kind.is_branch() { self.block_suffix(exit.target) } else { String::new() };
        Some(format!("{noun} {index:>2} {outcome}{suffix}"))
    }

    fn block_suffix(&self, block: u32) -> String {
        if self.options.verbose { format!(" (BB {block})") } else { String::new() }
    }

    fn count(&self, count: u64) -> String {
        if self.options.human_readable { abbreviated(count) } else { count.to_string() }
    }

    fn count_column(&self, count: u64, partial: bool, is_ordinary: bool, never_marks: &str) -> String {
        let text = self.count(count);
        let on = |color| paint(&format!("{color};{WHITE_TEXT}"), &format!("{text:>9}"));
        match (count, self.options.use_colors) {
            (0, true) => on(if is_ordinary { RED } else { CYAN }),
            (0, false) => format!("{never_marks:>9}"),
            (_, true) if partial => on(MAGENTA),
            (_, false) if partial => format!("{text:>8}*"),
            _ => format!("{text:>9}"),
        }
    }

    fn line_number(&self, number: u32, count: u64) -> String {
        let text = format!("{number:>5}");
        let hotness = HOTNESS.iter().find(|(factor, _)| count.saturating_mul(*factor) > self.greatest_count);
        match hotness {
            Some((_, color)) if self.options.use_hotness_colors => paint(color, &text),
            _ => text,
        }
    }
}

fn paint(color: &str, text: &str) -> String {
    format!("\x1b[{color}m\x1b[K{text}\x1b[m\x1b[K")
}

/// When `path` was last changed, in whole seconds.
fn modified(path: &Path) -> Option<u64> {
    Some(path.metadata().ok()?.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_secs())
}
