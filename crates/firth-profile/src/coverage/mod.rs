//! From files to source lines: an [`Object`] holds the solved counts of one compilation, and
//! [`Coverage`] spreads those of some objects over their sources, by gcov's rules.

mod blocks;
mod line_count;
mod object;
mod sources;

use std::collections::BTreeMap;

pub use object::Object;
pub(crate) use object::SolvedFunction;
pub use sources::normalize_path;

pub use crate::format::Position;

/// The counts of some objects, by source file and line.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Coverage {
    /// The source files, in the order that the notes first name them.
    pub sources: Vec<Source>,
    /// The functions, in the order of the notes.
    pub functions: Vec<Function>,
}

/// The lines that hold code, by number.
pub type Lines = BTreeMap<u32, Line>;

/// A source file.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Source {
    /// Its name as the compiler was given it, less any needless `.` and `..`.
    pub name: String,
    /// Its lines, apart from those in some function's [`Function::own_lines`].
    pub lines: Lines,
    /// The indices in [`Coverage::functions`] of the functions defined here, by position.
    pub functions: Vec<usize>,
}

/// A function as compiled into one object.
#[derive(Debug)]
#[non_exhaustive]
pub struct Function {
    /// The name of its symbol.
    pub name: String,
    /// Where its name stands.
    pub start: Position,
    /// Where its body ends.
    pub end: Position,
    /// How often it was called.
    pub calls: u64,
    /// How often it returned.
    pub returns: u64,
    /// Its blocks, and those that ran.
    pub blocks: Tally,
    /// The lines of [`Source::lines`] that it was the first to have, and those that ran.
    pub lines: Tally,
    /// Functions that start on one line, as the copies of an inline function do, each keep
    /// their lines here, apart from the source's.
    pub own_lines: Option<Lines>,
}

/// A line that holds code.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Line {
    /// How often control came to the line or went round a loop within it.
    pub count: u64,
    /// Some of its code never ran.
    pub has_unexecuted_block: bool,
    /// Some of its code can run without an exception being thrown.
    pub is_ordinary: bool,
    /// The blocks that end on it.
    pub blocks: Vec<Block>,
}

/// A basic block.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Block {
    /// Its number within its function.
    pub number: u32,
    /// How often it ran.
    pub count: u64,
    /// It can run without an exception being thrown.
    pub is_ordinary: bool,
    /// It only goes on after a call.
    pub follows_call: bool,
    /// The ways out of it, by target.
    pub exits: Vec<Exit>,
    /// The decision whose first condition it tests, if that is watched.
    pub decision: Option<DecisionCoverage>,
}

/// Which conditions of a Boolean expression have been shown to decide it.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct DecisionCoverage {
    /// How many conditions it has.
    pub conditions: u32,
    /// A bit for each condition that did so by being true, and one for each that did so by being false.
    pub shown: [u64; 2],
}

impl DecisionCoverage {
    /// For each condition, whether it was shown true and whether it was shown false.
    pub fn each(self) -> impl Iterator<Item = [bool; 2]> {
        (0..self.conditions).map(move |index| self.shown.map(|bits| bits >> index & 1 != 0))
    }

    /// Its conditions' outcomes, and those that were shown.
    pub fn tally(self) -> Tally {
        self.each().flatten().collect()
    }

    /// The number of each condition that lacks a case, with the truths that it lacks.
    pub fn gaps(self) -> impl Iterator<Item = (usize, &'static str)> {
        self.each().enumerate().filter_map(|(index, shown)| match shown {
            [true, true] => None,
            [true, false] => Some((index, "false")),
            [false, true] => Some((index, "true")),
            [false, false] => Some((index, "true false")),
        })
    }
}

/// A way out of a block.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Exit {
    /// What sort of way it is.
    pub kind: ExitKind,
    /// How often it was taken; for a call, how often the call returned.
    pub count: u64,
    /// The number of the block that it leads to.
    pub target: u32,
    /// The first line of that block, if it has any.
    pub target_line: Option<u32>,
}

/// The sorts of [`Exit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExitKind {
    /// A call that might not return exactly once.
    Call,
    /// The only way on after a call, to a block that nothing else leads to.
    AfterCall,
    /// The only way on.
    Jump,
    /// One of several ways, which takes a jump.
    Branch,
    /// One of several ways, which takes no jump.
    Fallthrough,
    /// The way that an exception takes.
    Throw,
}

impl ExitKind {
    /// Whether the exit is one of several ways on.
    pub fn is_branch(self) -> bool {
        matches!(self, ExitKind::Branch | ExitKind::Fallthrough | ExitKind::Throw)
    }
}

impl Line {
    /// The watched decisions that start on the line.
    pub fn decisions(&self) -> impl Iterator<Item = DecisionCoverage> {
        self.blocks.iter().filter_map(|block| block.decision)
    }

    /// The exits of the blocks that end on the line, each with its block.
    pub fn exits(&self) -> impl Iterator<Item = (&Block, &Exit)> {
        self.blocks.iter().flat_map(|block| block.exits.iter().map(move |exit| (block, exit)))
    }
}

/// How many of some things were covered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Those that were.
    pub covered: u64,
    /// All of them.
    pub total: u64,
}

impl FromIterator<bool> for Tally {
    fn from_iter<I: IntoIterator<Item = bool>>(items: I) -> Tally {
        items.into_iter().map(|covered| Tally { covered: covered.into(), total: 1 }).sum()
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Tally>>(tallies: I) -> Tally {
        tallies.fold(Tally::default(), |a, b| Tally { covered: a.covered + b.covered, total: a.total + b.total })
    }
}
