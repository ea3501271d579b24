//! Chooses the source lines to show: the whole of each function that some node comes from.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::RangeInclusive;

use firth::ir::{FileId, Module, Position, Symbol};

use super::stage::Story;
use crate::coverage_files::split_lines;

/// How many lines are shown on each side of one that lies in no function.
const CONTEXT: u32 = 2;

/// Stretches of source, with that of the function itself first.
pub struct Sources(pub Vec<Excerpt>);

/// Consecutive lines of one file.
pub struct Excerpt {
    pub file: FileId,
    pub path: String,
    pub first_line: u32,
    /// Empty if the file cannot be read.
    pub lines: Vec<String>,
}

impl Sources {
    /// `own_text` is the text of the module's only file, if that need not be read.
    pub fn gather(module: &Module, symbol: Symbol, story: &Story, own_text: Option<&str>) -> Sources {
        let home = module.bodies[symbol].iter().map(|body| body.extent.0).chain([module.symbols[symbol].position]);
        let home = home.into_iter().find(|position| position.is_known());
        let positions = story.stages.iter().flat_map(|stage| stage.lines()).flat_map(|line| &line.places);
        let mut used: BTreeMap<FileId, BTreeSet<u32>> = BTreeMap::new();
        for position in positions.chain(&home) {
            used.entry(position.file()).or_default().insert(position.line());
        }

        let mut excerpts = Vec::new();
        for (file, lines) in used {
            let Some(path) = module.files.get(file) else { continue };
            let contents = own_text.map_or_else(|| read(path), |text| text.into());
            let text = split_lines(&contents);
            for range in stretches(module, file, lines) {
                let lines = text.iter().take(*range.end() as usize).skip(*range.start() as usize - 1);
                let lines = lines.map(|line| String::from_utf8_lossy(line).trim_end().to_owned()).collect();
                excerpts.push(Excerpt { file, path: path.clone(), first_line: *range.start(), lines });
            }
        }
        excerpts.sort_by_key(|excerpt| !home.is_some_and(|home| excerpt.holds(home)));
        excerpts.dedup_by(|a, b| a.file == b.file && a.lines.is_empty() && b.lines.is_empty());
        Sources(excerpts)
    }
}

impl Excerpt {
    fn holds(&self, position: Position) -> bool {
        let offset = position.line().checked_sub(self.first_line);
        position.file() == self.file && offset.is_some_and(|offset| (offset as usize) < self.lines.len())
    }
}

/// A `#line` can name anything, and only a regular file is sure to end.
fn read(path: &str) -> Vec<u8> {
    let contents = fs::metadata(path).and_then(|metadata| match metadata.is_file() {
        true => fs::read(path),
        false => Err(std::io::Error::other("not a regular file")),
    });
    contents.unwrap_or_else(|error| {
        eprintln!("firth: warning: {}: {error}; the page lacks its text", path.escape_debug());
        Vec::new()
    })
}

/// Disjoint ranges, in order, that cover the lines `used` of `file`.
fn stretches(module: &Module, file: FileId, mut used: BTreeSet<u32>) -> Vec<RangeInclusive<u32>> {
    let mut ranges = Vec::new();
    for (start, end) in module.functions().map(|(_, function)| function.extent) {
        if start.is_known() && [start.file(), end.file()] == [file; 2] && start.line() <= end.line() {
            let range = start.line()..=end.line();
            if used.extract_if(range.clone(), |_| true).count() > 0 {
                ranges.push(range);
            }
        }
    }
    ranges.extend(used.iter().map(|line| line.saturating_sub(CONTEXT).max(1)..=line.saturating_add(CONTEXT)));
    ranges.sort_by_key(|range| *range.start());
    ranges.dedup_by(|later, kept| {
        let touches = *later.start() <= kept.end().saturating_add(1);
        if touches {
            *kept = *kept.start()..=*kept.end().max(later.end());
        }
        touches
    });
    ranges
}
