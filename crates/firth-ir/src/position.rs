//! Positions in source files.

crate::handle! {
    /// A source file of a [`Module`](crate::Module).
    pub FileId, "file"
}

/// Where in the source a node came from. Lines and columns count from one; zero means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    file: u16,
    line: u32,
    column: u16,
}

impl Position {
    /// No position.
    pub const NONE: Position = Position { file: 0, line: 0, column: 0 };

    /// A position. A column or a file whose number is above 65,535 becomes unknown.
    pub fn new(file: FileId, line: u32, column: u32) -> Position {
        match u16::try_from(file.0) {
            Ok(file) => Position { file, line, column: column.try_into().unwrap_or(0) },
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
}
