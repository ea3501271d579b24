//! The three ways in which code gets its memory.

use std::ffi::c_void;

use super::arena::Share;
use super::library::{Description, Library, Part, Symbol};
use super::memory::{self, Mapping, WRITABLE, page_size, pages};
use super::relocatable::{Relocatable, Segment};
use super::{Audience, Referent};
use crate::Error;
use crate::object::Platform;

unsafe extern "C" {
    fn __register_frame(table: *const c_void);
    fn __deregister_frame(table: *const c_void);
}

/// Gives the bytes of each segment for these addresses.
pub type Link<'a> = &'a dyn Fn([usize; 3]) -> Result<[Vec<u8>; 3], Error>;

#[derive(Debug)]
#[allow(dead_code, reason = "each frees its memory when it is dropped")]
enum Owner {
    Share(Share),
    Mapping(Mapping),
    Library(Library),
}

/// Segments in memory, whose frames the unwinder knows.
#[derive(Debug)]
pub struct Placement {
    pub starts: [usize; 3],
    /// The address of the unwind table, if the unwinder had to be told of it.
    registered: Option<usize>,
    _owner: Owner,
}

impl Placement {
    pub fn new(platform: &Platform, code: &Relocatable, audience: Audience, link: Link) -> Result<Placement, Error> {
        let described = if audience.debuggers { in_library(platform, code, link)? } else { None };
        // perf does not follow pages that move.
        if let (None, false) = (&described, audience.perf)
            && let Some(share) = Share::new(platform, code, link)?
        {
            let starts = share.ranges.each_ref().map(|range| range.start);
            return Ok(Placement { starts, registered: None, _owner: Owner::Share(share) });
        }
        let (starts, owner) = described.map_or_else(|| in_mapping(code, link), Ok)?;
        let registered = (!code.unwind_table.is_empty()).then(|| starts[0] + code.unwind_table.start);
        if let Some(table) = registered {
            // SAFETY: the table is relocated, ends in a zero word, and is withdrawn before it is unmapped.
            unsafe { __register_frame(table as *const c_void) };
        }
        Ok(Placement { starts, registered, _owner: owner })
    }
}

impl Drop for Placement {
    fn drop(&mut self) {
        if let Some(table) = self.registered {
            // SAFETY: `new` registered this table, and the memory is dropped after this.
            unsafe { __deregister_frame(table as *const c_void) };
        }
    }
}

fn in_mapping(code: &Relocatable, link: Link) -> Result<([usize; 3], Owner), Error> {
    let align = code.segments.iter().map(|segment| segment.align).fold(page_size(), usize::max);
    let mapping = Mapping::new(code.starts(0, page_size()).1, align)?;
    let (starts, _) = code.starts(mapping.address, page_size());
    for ((start, bytes), segment) in starts.into_iter().zip(link(starts)?).zip(Segment::ALL) {
        // SAFETY: each segment has whole pages of the mapping, which is new.
        unsafe {
            memory::write(start, &bytes);
            memory::protect(pages(start..start + code.segments[segment as usize].size), segment.protection())?;
        }
    }
    Ok((starts, Owner::Mapping(mapping)))
}

fn in_library(platform: &Platform, code: &Relocatable, link: Link) -> Result<Option<([usize; 3], Owner)>, Error> {
    if code.segments.iter().any(|segment| segment.align > page_size()) {
        return Ok(None);
    }
    let offsets = code.library_starts();
    let mut draft = code.link(platform, offsets, |_: Referent| 0)?;
    // The dynamic linker would have to write the zeros that end a segment.
    draft.iter_mut().zip(&code.segments).take(2).for_each(|(bytes, segment)| bytes.resize(segment.size, 0));
    let Some(library) = Library::load(platform, &describe(code, offsets, &draft)) else { return Ok(None) };
    let starts = offsets.map(|offset| library.base + offset);
    for (((start, bytes), draft), segment) in starts.into_iter().zip(link(starts)?).zip(&draft).zip(Segment::ALL) {
        let pages = pages(start..start + bytes.len());
        // SAFETY: these are the library's pages, and none of its code has run.
        unsafe {
            memory::protect(pages.clone(), WRITABLE)?;
            // A debugger has set its breakpoints by now, so only the addresses are written.
            for (address, (new, _)) in (start..).zip(bytes.iter().zip(draft)).filter(|(_, (new, old))| new != old) {
                memory::write(address, &[*new]);
            }
            memory::protect(pages, segment.protection())?;
        }
    }
    Ok(Some((starts, Owner::Library(library))))
}

fn describe<'a>(code: &'a Relocatable, offsets: [usize; 3], bytes: &'a [Vec<u8>; 3]) -> Description<'a> {
    let part = |name, segment: Segment, range: std::ops::Range<usize>| Part {
        name,
        address: offsets[segment as usize] + range.start,
        bytes: bytes[segment as usize]
            .get(range.start..range.end.min(bytes[segment as usize].len()))
            .unwrap_or_default(),
        size: range.len(),
        protection: segment.protection(),
    };
    let whole = |name, segment: Segment| part(name, segment, 0..code.segments[segment as usize].size);
    let symbols = code.definitions.iter().map(|it| Symbol {
        name: &it.name,
        section: it.place.segment as usize,
        address: it.place.within(offsets),
        size: it.size,
    });
    Description {
        segments: Segment::ALL.map(|segment| whole("", segment)).into(),
        unwind_index: None,
        sections: vec![
            part(".text", Segment::Code, 0..code.unwind_table.start),
            whole(".rodata", Segment::Constants),
            whole(".data", Segment::Variables),
            Part { protection: libc::PROT_READ, ..part(".eh_frame", Segment::Code, code.unwind_table.clone()) },
        ],
        debug_sections: &code.debug_sections,
        symbols: symbols.collect(),
    }
}
