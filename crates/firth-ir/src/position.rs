//! Positions in source files.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use crate::Handle;
use crate::snapshot::{Snapshot, Standing};

crate::handle! {
    /// A source file of a [`Module`](crate::Module).
    pub FileId, "file"
}

/// Where in the source a node came from. Lines and columns count from one; zero means unknown.
///
/// With debug information, a node's position also knows the inlined calls and the variables there, so give a new node
/// the whole position of the one that it stands for. Comparisons ignore that part, which must not sway the code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    pub(crate) file: u16,
    pub(crate) line: u32,
    pub(crate) column: u16,
    /// A [`Snapshot`] of the node's function, above a [`Standing`].
    pub(crate) context: u32,
}

const STANDING_BITS: u32 = 2;
const STANDING_MASK: u32 = (1 << STANDING_BITS) - 1;

impl Position {
    /// No position.
    pub const NONE: Position = Position { file: 0, line: 0, column: 0, context: 0 };

    /// A position. A column or a file whose number is above 65,535 becomes unknown.
    pub fn new(file: FileId, line: u32, column: u32) -> Position {
        match u16::try_from(file.0) {
            Ok(file) => Position { file, line, column: column.try_into().unwrap_or(0), context: 0 },
            Err(_) => Position::NONE,
        }
    }

    /// Whether there is a line.
    pub fn is_known(self) -> bool {
        self.line != 0
    }

    /// The file.
    pub fn file(self) -> FileId {
        FileId(self.file.into())
    }

    /// The line.
    pub fn line(self) -> u32 {
        self.line
    }

    /// The column.
    pub fn column(self) -> u32 {
        self.column.into()
    }

    pub(crate) fn with_snapshot(self, snapshot: Snapshot) -> Position {
        Position { context: (snapshot.index() as u32) << STANDING_BITS | self.context & STANDING_MASK, ..self }
    }

    pub(crate) fn with_standing(self, standing: Standing) -> Position {
        Position { context: self.context & !STANDING_MASK | standing as u32, ..self }
    }

    fn key(self) -> (u16, u32, u16) {
        (self.file, self.line, self.column)
    }
}

#[easy_ext::ext(PositionTags)]
pub impl Position {
    /// This position, for a node that runs at another time than the source says, such as a load that has left its
    /// loop. Debuggers do not stop there.
    fn displaced(self) -> Position {
        self.with_standing(Standing::Displaced)
    }

    fn snapshot(self) -> Snapshot {
        Snapshot::new((self.context >> STANDING_BITS) as usize)
    }

    fn standing(self) -> Standing {
        match self.context & STANDING_MASK {
            0 => Standing::Exact,
            1 => Standing::Conditional,
            _ => Standing::Displaced,
        }
    }
}

impl PartialEq for Position {
    fn eq(&self, other: &Position) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Position {}

impl Ord for Position {
    fn cmp(&self, other: &Position) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl PartialOrd for Position {
    fn partial_cmp(&self, other: &Position) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Position {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key().hash(hasher);
    }
}
