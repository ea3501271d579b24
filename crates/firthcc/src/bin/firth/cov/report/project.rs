//! The coverage of many objects, summed by source file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use firth::profile::{Coverage, DecisionCoverage, Line, Object, Source, Tally, normalize_path};
use glob::Pattern;

use super::pairs::{self, Pair};
use crate::coverage_files::{self as files, Outcome};

pub struct Project {
    /// The current directory if a source is under it, or else the deepest one that holds them all.
    pub root: PathBuf,
    /// By absolute path.
    pub files: BTreeMap<PathBuf, File>,
}

#[derive(Default)]
pub struct File {
    pub lines: BTreeMap<u32, LineCounts>,
    /// By name.
    pub functions: BTreeMap<String, FunctionCounts>,
}

#[derive(Default)]
pub struct LineCounts {
    pub count: u64,
    pub branches: Vec<BranchCounts>,
    pub decisions: Vec<DecisionCoverage>,
}

/// One way out of a test.
pub struct BranchCounts {
    /// How often it was taken; `None` if its test never ran.
    pub taken: Option<u64>,
    /// The line that it leads to, unless it leaves the function.
    pub target_line: Option<u32>,
}

/// How many of a line's branches and decisions an object has shown so far.
#[derive(Default)]
struct Seen {
    branches: usize,
    decisions: usize,
}

pub struct FunctionCounts {
    pub first_line: u32,
    pub last_line: u32,
    pub calls: u64,
}

#[derive(Clone, Copy)]
pub struct Totals {
    pub lines: Tally,
    pub functions: Tally,
    pub branches: Tally,
    pub conditions: Tally,
}

impl Project {
    /// Reads every object under `directories`, and keeps the sources that no pattern excludes.
    pub fn gather(directories: &[PathBuf], excluded: &[Pattern]) -> Outcome<Project> {
        let mut files: BTreeMap<PathBuf, File> = BTreeMap::new();
        for Pair { notes, counts } in pairs::find(directories)? {
            let object = Object::read(&notes, &counts)?;
            files::warn_of_repairs(&object, &counts);
            let coverage = Coverage::new([&object]);
            for source in &coverage.sources {
                let path = normalize_path(&Path::new(&object.directory).join(&source.name));
                files.entry(path).or_default().add(&coverage, source);
            }
        }
        let all: Vec<&Path> = files.keys().map(PathBuf::as_path).collect();
        let here = std::env::current_dir()?;
        let base = if all.iter().any(|path| path.starts_with(&here)) { here } else { common_directory(&all) };
        files.retain(|path, file| !file.lines.is_empty() && !excluded.iter().any(|glob| matches(glob, path, &base)));
        Ok(Project { root: base, files })
    }

    /// The files, each with its path from the root if it is under it.
    pub fn named_files(&self) -> impl Iterator<Item = (&Path, &File)> {
        self.files.iter().map(|(path, file)| (path.strip_prefix(&self.root).unwrap_or(path), file))
    }

    /// The headings of the summary's columns. Conditions have one only if any were watched.
    pub fn headings(&self) -> &'static [&'static str] {
        &["Lines", "Functions", "Branches", "Conditions"][..if self.totals().conditions.total > 0 { 4 } else { 3 }]
    }

    pub fn totals(&self) -> Totals {
        self.files.values().map(File::totals).collect()
    }
}

fn common_directory(paths: &[&Path]) -> PathBuf {
    let mut candidates = paths.first().into_iter().flat_map(|first| first.ancestors().skip(1));
    candidates.find(|root| paths.iter().all(|path| path.starts_with(root))).unwrap_or(Path::new("")).to_owned()
}

/// Whether `glob` matches any run of the components of `path` below `root`. Only a
/// pattern that starts at `/` is tried on the directories above `root`.
fn matches(glob: &Pattern, path: &Path, root: &Path) -> bool {
    let matches_start = |path: &Path| path.ancestors().any(|start| glob.matches_path(start));
    if glob.as_str().starts_with('/') {
        return matches_start(path);
    }
    let relative = Path::new(".").join(path.strip_prefix(root).unwrap_or(path));
    let tail = |skipped| relative.components().skip(skipped).collect::<PathBuf>();
    (0..relative.components().count()).any(|skipped| matches_start(&tail(skipped)))
}

impl File {
    fn add(&mut self, coverage: &Coverage, source: &Source) {
        let functions = || source.functions.iter().map(|&index| &coverage.functions[index]);
        let apart = functions().flat_map(|function| function.own_lines.iter().flatten());
        // Within one object, functions that share a line have different branches on it. Another
        // object has copies of the same ones.
        let mut seen: BTreeMap<u32, Seen> = BTreeMap::new();
        for (&number, line) in source.lines.iter().chain(apart) {
            self.lines.entry(number).or_default().add(line, seen.entry(number).or_default());
        }
        for function in functions() {
            let unseen = FunctionCounts { first_line: function.start.line, last_line: function.end.line, calls: 0 };
            let counts = self.functions.entry(function.name.clone()).or_insert(unseen);
            counts.calls = counts.calls.saturating_add(function.calls);
        }
    }

    /// The functions in the order of the source.
    pub fn functions_in_order(&self) -> Vec<(&String, &FunctionCounts)> {
        let mut functions: Vec<_> = self.functions.iter().collect();
        functions.sort_by_key(|(_, function)| function.first_line);
        functions
    }

    pub fn totals(&self) -> Totals {
        let functions = self.functions.values().map(|function| function.calls > 0).collect();
        Totals { functions, ..Totals::of_lines(self.lines.values()) }
    }
}

impl LineCounts {
    fn add(&mut self, line: &Line, seen: &mut Seen) {
        self.count = self.count.saturating_add(line.count);
        for (block, exit) in line.exits().filter(|(_, exit)| exit.kind.is_branch()) {
            if seen.branches == self.branches.len() {
                self.branches.push(BranchCounts { taken: None, target_line: exit.target_line });
            }
            if block.count > 0 {
                let taken = self.branches[seen.branches].taken.get_or_insert(0);
                *taken = taken.saturating_add(exit.count);
            }
            seen.branches += 1;
        }
        for decision in line.decisions() {
            // Macros may give a line other decisions in another object.
            let same = self.decisions.get_mut(seen.decisions).filter(|known| known.conditions == decision.conditions);
            match same {
                Some(known) => known.shown = [0, 1].map(|truth| known.shown[truth] | decision.shown[truth]),
                None => self.decisions.push(decision),
            }
            seen.decisions += 1;
        }
    }

    pub fn branches_taken(&self) -> Tally {
        self.branches.iter().map(|branch| branch.taken.is_some_and(|taken| taken > 0)).collect()
    }

    pub fn conditions_shown(&self) -> Tally {
        self.decisions.iter().map(|decision| decision.tally()).sum()
    }
}

impl Totals {
    pub fn of_lines<'a>(lines: impl Iterator<Item = &'a LineCounts> + Clone) -> Totals {
        Totals {
            lines: lines.clone().map(|line| line.count > 0).collect(),
            functions: Tally::default(),
            branches: lines.clone().map(LineCounts::branches_taken).sum(),
            conditions: lines.map(LineCounts::conditions_shown).sum(),
        }
    }

    /// The tallies in the order of [`Project::headings`].
    pub fn columns(self) -> [Tally; 4] {
        [self.lines, self.functions, self.branches, self.conditions]
    }
}

impl FromIterator<Totals> for Totals {
    fn from_iter<I: IntoIterator<Item = Totals>>(parts: I) -> Totals {
        let parts: Vec<Totals> = parts.into_iter().collect();
        let [lines, functions, branches, conditions] =
            [0, 1, 2, 3].map(|column| parts.iter().map(|part| part.columns()[column]).sum());
        Totals { lines, functions, branches, conditions }
    }
}

/// The covered share, rounded down so that only all of it is 100%.
pub fn percent(tally: Tally) -> String {
    match (tally.covered * 1000).checked_div(tally.total) {
        Some(thousandths) => format!("{}.{}%", thousandths / 10, thousandths % 10),
        None => "-".into(),
    }
}
