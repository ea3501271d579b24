//! Source texts, and the locations that point into them.
//!
//! A location is one `u32`. Each inclusion of a file takes the next range of the lower half of that space, one value
//! for each byte; each macro expansion takes a range of the upper half as long as the macro's definition. So a token
//! carries its whole chain of includes and expansions at no cost, and a binary search recovers the chain when a
//! diagnostic or a line table needs it. Clang's source manager works in the same way.

use std::borrow::Cow;
use std::cell::Cell;
use std::cmp::Ordering;
use std::rc::Rc;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::name::Name;

/// Expansions after this many are not recorded: their tokens take the location of the macro's use.
const MAX_RECORDED_EXPANSIONS: usize = 1 << 22;
const FIRST_MACRO_LOCATION: u32 = 1 << 31;

/// Where a token begins.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Location(u32);

impl Location {
    /// No place in the source.
    pub const NONE: Location = Location(0);

    /// Whether the token came from the body of a macro.
    pub fn is_in_macro(self) -> bool {
        self.0 >= FIRST_MACRO_LOCATION
    }

    /// The location `bytes` further on in the same text.
    pub fn advanced(self, bytes: u32) -> Location {
        Location(self.0 + bytes)
    }

    /// How far this lies after `start`, in the same text.
    pub fn distance_from(self, start: Location) -> u32 {
        self.0 - start.0
    }
}

/// The first and the last token of a construct.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub first: Location,
    pub last: Location,
}

impl Span {
    pub fn of_token(location: Location) -> Span {
        Span { first: location, last: location }
    }
}

/// A file name, as given to `#include` or `#line`. Ids are dense.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct FileId(u32);

impl FileId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A place as the user sees it, after `#line`. Lines and columns count from 1, and columns count bytes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Position {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

/// The contents of a file, shared by all its inclusions.
pub struct Text {
    bytes: Cow<'static, [u8]>,
    /// Built on first use: most headers are never asked for a line number.
    line_starts: OnceLock<Vec<u32>>,
}

impl Text {
    pub fn new(bytes: impl Into<Cow<'static, [u8]>>) -> Rc<Text> {
        Rc::new(Text { bytes: bytes.into(), line_starts: OnceLock::new() })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(memchr::memchr_iter(b'\n', &self.bytes).map(|end| end as u32 + 1)).collect()
        })
    }

    /// The line that holds `offset`, counted from 0, and the offset of its start.
    fn line_of(&self, offset: u32) -> (u32, u32) {
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset) - 1;
        (line as u32, starts[line])
    }

    /// The offset of a line's newline, or of the end of the text.
    fn end_of_line(&self, line: u32) -> u32 {
        self.line_starts().get(line as usize + 1).map_or(self.bytes.len() as u32, |next| next - 1)
    }
}

/// A physical line, as the user sees it.
#[derive(Clone, Copy)]
struct Line {
    start: Location,
    end: Location,
    file: FileId,
    number: u32,
}

/// How the text from `offset` on is named and numbered.
#[derive(Clone, Copy)]
struct Numbering {
    offset: u32,
    file: FileId,
    /// Added to the physical line, with wrapping.
    line_shift: u32,
    is_system: bool,
}

struct Inclusion {
    start: Location,
    text: Rc<Text>,
    included_from: Location,
    /// Never empty, and ordered by offset.
    numberings: Vec<Numbering>,
}

impl Inclusion {
    fn numbering(&self, offset: u32) -> Numbering {
        self.numberings[self.numberings.partition_point(|numbering| numbering.offset <= offset) - 1]
    }
}

/// One use of a macro.
#[derive(Clone, Copy)]
pub struct Expansion {
    start: Location,
    /// The place in the macro's definition that `start` mirrors.
    definition: Location,
    /// The macro's name where it was used.
    pub used_at: Location,
    pub name: Name,
}

impl PartialEq for Expansion {
    fn eq(&self, other: &Expansion) -> bool {
        self.start == other.start
    }
}

/// Every text and macro expansion of a translation unit.
#[derive(Default)]
pub struct Sources {
    file_names: Vec<Rc<str>>,
    file_ids: FxHashMap<Rc<str>, FileId>,
    inclusions: Vec<Inclusion>,
    expansions: Vec<Expansion>,
    file_space_used: u32,
    macro_space_used: u32,
    main_file: Option<FileId>,
    /// Most questions are about the same line as the one before.
    latest_line: Cell<Option<Line>>,
}

impl Sources {
    /// The id of a file name.
    pub fn file_id(&mut self, name: &str) -> FileId {
        if let Some(&id) = self.file_ids.get(name) {
            return id;
        }
        let (id, name) = (FileId(self.file_names.len() as u32), Rc::<str>::from(name));
        self.file_names.push(name.clone());
        self.file_ids.insert(name, id);
        id
    }

    pub fn file_name(&self, file: FileId) -> &str {
        &self.file_names[file.index()]
    }

    /// The file being compiled.
    pub fn main_file(&self) -> Option<FileId> {
        self.main_file
    }

    pub fn set_main_file(&mut self, file: FileId) {
        self.main_file = Some(file);
    }

    /// Gives locations to one inclusion of `text` and returns the first, or nothing once 2 GiB have been included.
    pub fn include(&mut self, name: &str, text: Rc<Text>, from: Location, is_system: bool) -> Option<Location> {
        let start = Location(self.file_space_used + 1);
        let end = start.0.checked_add(u32::try_from(text.bytes.len()).ok()?)?;
        if end >= FIRST_MACRO_LOCATION - 1 {
            return None;
        }
        self.file_space_used = end;
        let numberings = vec![Numbering { offset: 0, file: self.file_id(name), line_shift: 1, is_system }];
        self.inclusions.push(Inclusion { start, text, included_from: from, numberings });
        Some(start)
    }

    /// Declares that the line which starts at `location` is `line` of `file`, as `#line` does.
    pub fn renumber(&mut self, location: Location, file: FileId, line: u32, is_system: bool) {
        let Some(index) = self.inclusion_index(location) else { return };
        let inclusion = &mut self.inclusions[index];
        let offset = location.distance_from(inclusion.start);
        let line_shift = line.wrapping_sub(inclusion.text.line_of(offset).0);
        inclusion.numberings.push(Numbering { offset, file, line_shift, is_system });
        self.latest_line.set(None);
    }

    /// Gives locations to one expansion of a body of `length` bytes that begins at `definition`, and returns the first.
    #[inline]
    pub fn expand(&mut self, name: Name, definition: Location, length: u32, used_at: Location) -> Option<Location> {
        if self.expansions.len() >= MAX_RECORDED_EXPANSIONS || length >= FIRST_MACRO_LOCATION - self.macro_space_used {
            return None;
        }
        let start = Location(FIRST_MACRO_LOCATION + self.macro_space_used);
        self.macro_space_used += length;
        self.expansions.push(Expansion { start, definition, used_at, name });
        Some(start)
    }

    /// The expansion that produced the token at `location`, and where that token stands in the macro's definition.
    pub fn expansion(&self, location: Location) -> Option<(Expansion, Location)> {
        if !location.is_in_macro() {
            return None;
        }
        let expansion = self.expansions[self.expansions.partition_point(|each| each.start.0 <= location.0) - 1];
        Some((expansion, expansion.definition.advanced(location.distance_from(expansion.start))))
    }

    /// The expansions that led to a token, innermost first, each with the place in its macro's definition.
    pub fn expansions(&self, location: Location) -> impl Iterator<Item = (Expansion, Location)> {
        std::iter::successors(self.expansion(location), |(inner, _)| self.expansion(inner.used_at))
    }

    /// The location itself, or that of the outermost macro use that produced it.
    pub fn outside_macros(&self, location: Location) -> Location {
        self.expansions(location).last().map_or(location, |(outermost, _)| outermost.used_at)
    }

    /// The file, line and column of a location. A token from a macro's body lies where the macro was used.
    pub fn position(&self, location: Location) -> Option<Position> {
        let location = self.outside_macros(location);
        let known = self.latest_line.get().filter(|line| (line.start.0..line.end.0).contains(&location.0));
        let line = known.or_else(|| self.line_at(location))?;
        self.latest_line.set(Some(line));
        Some(Position { file: line.file, line: line.number, column: location.0.min(line.end.0) - line.start.0 + 1 })
    }

    fn line_at(&self, location: Location) -> Option<Line> {
        let (inclusion, offset) = self.locate(location)?;
        let (index, start) = inclusion.text.line_of(offset);
        let Numbering { file, line_shift, .. } = inclusion.numbering(offset);
        let [start, end] = [start, inclusion.text.end_of_line(index)].map(|offset| inclusion.start.advanced(offset));
        Some(Line { start, end, file, number: index.wrapping_add(line_shift) })
    }

    /// Whether a location lies in a system header. A token from a macro's body lies where the macro was used.
    pub fn is_in_system_header(&self, location: Location) -> bool {
        self.locate(location).is_some_and(|(inclusion, offset)| inclusion.numbering(offset).is_system)
    }

    /// Whether a token came from the body of a macro that a system header defines.
    pub fn is_in_system_macro(&self, location: Location) -> bool {
        self.expansion(location).is_some_and(|(_, definition)| self.is_in_system_header(definition))
    }

    /// The `#include` that brought in the file which holds `location`.
    pub fn included_from(&self, location: Location) -> Option<Location> {
        self.locate(location).map(|(inclusion, _)| inclusion.included_from).filter(|&from| from != Location::NONE)
    }

    /// The physical line that holds `location`, without its end, and the offset of `location` in it.
    pub fn line_text(&self, location: Location) -> Option<(&[u8], usize)> {
        let (inclusion, offset) = self.locate(location)?;
        let (text, (number, start)) = (&inclusion.text, inclusion.text.line_of(offset));
        let line = &text.bytes[start as usize..text.end_of_line(number) as usize];
        Some((line.strip_suffix(b"\r").unwrap_or(line), (offset - start) as usize))
    }

    /// Orders two locations as the preprocessor met them.
    pub fn compare(&self, first: Location, second: Location) -> Ordering {
        let path = |location| {
            let chain = std::iter::successors(Some(self.outside_macros(location)), |&at| self.included_from(at));
            let mut path: Vec<u32> = chain.map(|at| at.0).collect();
            path.reverse();
            path
        };
        path(first).cmp(&path(second))
    }

    fn locate(&self, location: Location) -> Option<(&Inclusion, u32)> {
        let location = self.outside_macros(location);
        let inclusion = &self.inclusions[self.inclusion_index(location)?];
        Some((inclusion, location.distance_from(inclusion.start).min(inclusion.text.bytes.len() as u32)))
    }

    fn inclusion_index(&self, location: Location) -> Option<usize> {
        self.inclusions.partition_point(|inclusion| inclusion.start.0 <= location.0).checked_sub(1)
    }
}
