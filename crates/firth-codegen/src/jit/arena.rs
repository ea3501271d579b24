//! Memory that small modules share.
//!
//! An arena is an empty [`Library`], with an area for each segment and an index for the unwinder. Modules take their
//! bytes from the areas in turn, so the index stays sorted as it grows, and the unwinder finds a function by two binary
//! searches and without a lock. With `__register_frame`, GCC 12's would walk a list of all modules for every frame of
//! every exception in the process.
//!
//! A page is given back when its last module is dropped, and an arena starts afresh when its last is. A page without a
//! module is writable and holds zeros, so that its first module needs only one change of protection.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::library::{Description, Library, Part};
use super::memory::{self, WRITABLE, page_size, pages};
use super::relocatable::{Relocatable, Segment};
use crate::Error;
use crate::object::Platform;

const AREA_BYTES: [usize; 3] = [16 << 20, 8 << 20, 8 << 20];
/// A module that takes more than this part of an area gets a mapping of its own.
const LARGEST_SHARE: usize = 16;

/// The index is an `.eh_frame_hdr`: a header, the number of rows, and for each function two distances of 32 bits.
const INDEX_HEADER: [u8; 8] = [1, 0x1b, 0x03, 0x3b, 0, 0, 0, 0];
const FIRST_ROW: usize = 12;
const ROW_BYTES: usize = 8;
/// The description of a function takes more of the code's area than twice its row does.
const INDEX_BYTES: usize = AREA_BYTES[0] / 2;

static ARENAS: Mutex<Vec<Arena>> = Mutex::new(Vec::new());

fn arenas() -> MutexGuard<'static, Vec<Arena>> {
    ARENAS.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Area {
    range: Range<usize>,
    /// Where the unused bytes start.
    top: usize,
    /// How many modules lie in each page.
    tenants: Vec<u32>,
}

struct Arena {
    _library: Library,
    index: usize,
    areas: [Area; 3],
    modules: usize,
}

/// One module's bytes in an arena.
#[derive(Debug)]
pub struct Share {
    arena: usize,
    pub ranges: [Range<usize>; 3],
}

impl Share {
    /// Loads `code`, with the bytes that `link` gives for the addresses that it gets. `None` if no arena can hold it.
    pub fn new(
        platform: &Platform,
        code: &Relocatable,
        link: impl FnOnce([usize; 3]) -> Result<[Vec<u8>; 3], Error>,
    ) -> Result<Option<Share>, Error> {
        let mut limits = code.segments.iter().zip(AREA_BYTES);
        if limits.any(|(segment, bytes)| segment.size > bytes / LARGEST_SHARE || segment.align > page_size()) {
            return Ok(None);
        }
        let (mut all, arena, ranges) = loop {
            let all = arenas();
            if let Some((arena, ranges)) =
                all.iter().enumerate().find_map(|(at, arena)| Some((at, arena.room_for(code)?)))
            {
                break (all, arena, ranges);
            }
            // Whoever holds the dynamic linker's lock may be waiting for this one.
            drop(all);
            let Some(arena) = Arena::new(platform) else { return Ok(None) };
            arenas().push(arena);
        };
        all[arena].reserve(&ranges);
        let filled =
            link(ranges.each_ref().map(|range| range.start)).and_then(|bytes| all[arena].fill(code, &ranges, bytes));
        drop(all);
        let share = Share { arena, ranges };
        filled.map(|()| Some(share))
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        arenas()[self.arena].release(&self.ranges);
    }
}

impl Area {
    fn page_numbers(&self, range: &Range<usize>) -> Range<usize> {
        let Range { start, end } =
            if range.is_empty() { self.range.start..self.range.start } else { pages(range.clone()) };
        (start - self.range.start) / page_size()..(end - self.range.start) / page_size()
    }
}

impl Arena {
    fn new(platform: &Platform) -> Option<Arena> {
        let (address, size) = (page_size(), INDEX_BYTES + AREA_BYTES.iter().sum::<usize>());
        let segments = vec![Part { name: "", address, bytes: &[], size, protection: WRITABLE }];
        let unwind_index = Some(address..address + INDEX_BYTES);
        let library = Library::load(platform, &Description { segments, unwind_index, ..Description::default() })?;
        let index = library.base + address;
        let mut end = index + INDEX_BYTES;
        let areas = AREA_BYTES.map(|bytes| {
            end += bytes;
            Area { range: end - bytes..end, top: end - bytes, tenants: vec![0; bytes / page_size()] }
        });
        // SAFETY: this is the library's, which is new.
        unsafe { memory::write(index, &INDEX_HEADER) };
        Some(Arena { _library: library, index, areas, modules: 0 })
    }

    fn row_count(&self) -> &AtomicU32 {
        // SAFETY: this lies in the library, and is aligned. The unwinder only reads it.
        unsafe { AtomicU32::from_ptr((self.index + INDEX_HEADER.len()) as *mut u32) }
    }

    fn room_for(&self, code: &Relocatable) -> Option<[Range<usize>; 3]> {
        let ranges: [_; 3] = std::array::from_fn(|index| {
            let start = self.areas[index].top.next_multiple_of(code.segments[index].align);
            start..start + code.segments[index].size
        });
        ranges.iter().zip(&self.areas).all(|(range, area)| range.end <= area.range.end).then_some(ranges)
    }

    fn reserve(&mut self, ranges: &[Range<usize>; 3]) {
        self.modules += 1;
        for (area, range) in self.areas.iter_mut().zip(ranges) {
            area.top = range.end;
            area.page_numbers(range).for_each(|page| area.tenants[page] += 1);
        }
    }

    fn fill(&mut self, code: &Relocatable, ranges: &[Range<usize>; 3], mut bytes: [Vec<u8>; 3]) -> Result<(), Error> {
        for segment in Segment::ALL.into_iter().filter(|&segment| !ranges[segment as usize].is_empty()) {
            let index = segment as usize;
            let (area, range, bytes) = (&self.areas[index], &ranges[index], &mut bytes[index]);
            // SAFETY: the range has just been reserved, at the top of an area. Only the variables ever change.
            unsafe {
                if segment == Segment::Variables {
                    memory::write(range.start, bytes);
                } else if area.tenants[area.page_numbers(range).start] == 1 {
                    memory::write(range.start, bytes);
                    memory::protect(pages(range.clone()), segment.protection())?;
                } else {
                    bytes.resize(range.len(), 0);
                    memory::append(range.start, bytes, segment.protection())?;
                }
            }
        }
        let table = bytes[0].get(code.unwind_table.start..).unwrap_or_default();
        let mut rows = unwind_rows(table, (ranges[0].start + code.unwind_table.start - self.index) as i32);
        rows.sort_unstable();
        let count = self.row_count().load(Ordering::Relaxed);
        let bytes: Vec<u8> = rows.as_flattened().iter().flat_map(|distance| distance.to_le_bytes()).collect();
        // SAFETY: the index has room for a full area, and the unwinder reads no row beyond the count.
        unsafe { memory::write(self.index + FIRST_ROW + count as usize * ROW_BYTES, &bytes) };
        self.row_count().store(count + rows.len() as u32, Ordering::Release);
        Ok(())
    }

    /// The module's rows stay in the index. No frame leads to them, and they still refer to readable memory.
    fn release(&mut self, ranges: &[Range<usize>; 3]) {
        let mut is_clean = true;
        for (area, range) in self.areas.iter_mut().zip(ranges) {
            let own = area.page_numbers(range);
            own.clone().for_each(|page| area.tenants[page] -= 1);
            let mut empty = own.filter(|&page| area.tenants[page] == 0);
            if let Some(first) = empty.next() {
                let [start, end] =
                    [first, empty.next_back().unwrap_or(first) + 1].map(|page| area.range.start + page * page_size());
                // SAFETY: no module lies in these pages. Only the first and the last of a range can have had another.
                if unsafe { memory::clear(start..end) }.is_err() {
                    is_clean = false;
                    area.page_numbers(&(start..end)).for_each(|page| area.tenants[page] += 1);
                }
            }
        }
        // Pages that could not be cleared keep a tenant for good.
        self.modules -= usize::from(is_clean);
        if self.modules == 0 {
            self.row_count().store(0, Ordering::Release);
            self.areas.iter_mut().for_each(|area| area.top = area.range.start);
        }
    }
}

/// For each function that an `.eh_frame` describes, its address and that of its description. The table is at `start`.
fn unwind_rows(table: &[u8], start: i32) -> Vec<[i32; 2]> {
    let word = |at: i32| table.get(at as usize..).and_then(<[u8]>::first_chunk).map_or(0, |&it| i32::from_le_bytes(it));
    let entries = std::iter::successors(Some(0), |&at| Some(at + 4 + word(at))).take_while(|&at| word(at) != 0);
    // After its length an entry has zero if it is one that others share, and then the distance to its function.
    entries.filter(|&at| word(at + 4) != 0).map(|at| [start + at + 8 + word(at + 8), start + at]).collect()
}
