//! Spreads the counts of blocks over source lines.
//!
//! A block *ends on* the greatest line that it has in a file. A line that blocks end on gets its
//! count from the arcs between them; any other line gets the sum of the blocks that pass over it.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;

use super::blocks::describe_blocks;
use super::line_count::line_count;
use super::{Block, Coverage, Function, Line, Lines, Object, SolvedFunction, Source, Tally};
use crate::flow::{ENTRY, EXIT};

impl Coverage {
    /// Spreads the counts of `objects` over their sources.
    pub fn new<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Coverage {
        let functions = objects.into_iter().flat_map(|object| &object.functions);
        let functions: Vec<&SolvedFunction> = functions.filter(|function| !function.notes.artificial).collect();
        let mut builder = Builder::default();
        let mut starting_at: FxHashMap<(usize, u32), u32> = FxHashMap::default();
        for SolvedFunction { notes, .. } in &functions {
            *starting_at.entry((builder.source(&notes.file), notes.start.line)).or_default() += 1;
            for run in &notes.lines {
                builder.source(&run.file);
            }
        }
        for function in functions {
            let home = builder.source(&function.notes.file);
            builder.add_function(function, home, starting_at[&(home, function.notes.start.line)] > 1);
        }
        let mut coverage = builder.coverage;
        for source in &mut coverage.sources {
            source.functions.sort_by_key(|&index| coverage.functions[index].start);
        }
        coverage
    }

    /// The lines of `source` with those that its functions keep apart added in. Only the former
    /// bring their blocks.
    pub fn summed_lines(&self, source: &Source) -> Lines {
        let mut lines = source.lines.clone();
        let apart = source.functions.iter().filter_map(|&index| self.functions[index].own_lines.as_ref());
        for (&number, line) in apart.flatten() {
            lines.entry(number).or_default().add_counts(line);
        }
        lines
    }
}

impl Line {
    fn add_counts(&mut self, other: &Line) {
        self.count = self.count.saturating_add(other.count);
        self.has_unexecuted_block |= other.has_unexecuted_block;
        self.is_ordinary |= other.is_ordinary;
    }
}

#[derive(Default)]
struct Builder<'a> {
    coverage: Coverage,
    by_spelling: FxHashMap<&'a str, usize>,
    by_name: FxHashMap<String, usize>,
}

impl<'a> Builder<'a> {
    fn source(&mut self, spelling: &'a str) -> usize {
        *self.by_spelling.entry(spelling).or_insert_with(|| {
            let name = normalize_path(Path::new(spelling)).to_string_lossy().into_owned();
            *self.by_name.entry(name).or_insert_with_key(|name| {
                self.coverage.sources.push(Source { name: name.clone(), ..Source::default() });
                self.coverage.sources.len() - 1
            })
        })
    }

    fn add_function(&mut self, solved: &'a SolvedFunction, home: usize, shares_start: bool) {
        let notes = &solved.notes;
        let blocks = describe_blocks(solved);
        let mut own_lines = shares_start.then(Lines::new);
        let mut tally = Tally::default();
        for ((source, number), mut line) in self.lines_of(solved, &blocks) {
            match &mut own_lines {
                Some(lines) if source == home && (notes.start.line..=notes.end.line).contains(&number) => {
                    lines.insert(number, line);
                }
                _ => {
                    let shared = self.coverage.sources[source].lines.entry(number).or_insert_with(|| {
                        tally.total += 1;
                        Line::default()
                    });
                    tally.covered += u64::from(shared.count == 0 && line.count > 0);
                    shared.add_counts(&line);
                    shared.blocks.append(&mut line.blocks);
                }
            }
        }
        let arcs = notes.graph.arcs.iter().zip(&solved.arc_counts);
        let returns = arcs.filter(|(arc, _)| arc.target == EXIT && !arc.fake).map(|(_, &count)| count as u64);
        self.coverage.sources[home].functions.push(self.coverage.functions.len());
        self.coverage.functions.push(Function {
            name: notes.name.clone(),
            start: notes.start,
            end: notes.end,
            calls: blocks[ENTRY as usize].count,
            returns: returns.fold(0, u64::saturating_add),
            blocks: inner_blocks(&blocks).iter().map(|block| block.count > 0).collect(),
            lines: tally,
            own_lines,
        });
    }

    /// The lines of one function, by source and number.
    fn lines_of(&mut self, solved: &'a SolvedFunction, blocks: &[Block]) -> BTreeMap<(usize, u32), Line> {
        let mut lines: BTreeMap<(usize, u32), Line> = BTreeMap::new();
        let inner = 1..=inner_blocks(blocks).len() as u32;
        for run in &solved.notes.lines {
            let (source, block) = (self.source(&run.file), &blocks[run.block as usize]);
            let last = run.lines.iter().max();
            for number in &run.lines {
                let line = lines.entry((source, *number)).or_default();
                line.count = line.count.saturating_add(block.count);
                line.has_unexecuted_block |= block.is_ordinary && block.count == 0;
                line.is_ordinary |= block.is_ordinary;
                let is_new = line.blocks.last().is_none_or(|other| other.number != block.number);
                if Some(number) == last && inner.contains(&block.number) && is_new {
                    line.blocks.push(block.clone());
                }
            }
        }
        for line in lines.values_mut().filter(|line| !line.blocks.is_empty()) {
            line.count = line_count(&line.blocks);
        }
        lines
    }
}

/// The blocks that gcov reports on: all but the first and the last, although the exit is second.
fn inner_blocks(blocks: &[Block]) -> &[Block] {
    &blocks[1..blocks.len() - 1]
}

/// `path` without its `.` components, and without each `name/..` where `name` is a directory
/// and no link.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir
                if normal.file_name().is_some() && normal.symlink_metadata().is_ok_and(|found| found.is_dir()) =>
            {
                normal.pop();
            }
            _ => normal.push(component),
        }
    }
    normal
}
