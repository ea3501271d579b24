//! Shared libraries that exist only in memory.
//!
//! The unwinder, gdb and Rust's backtraces all ask the dynamic linker what is loaded. So the surest way to tell them of
//! code is to have it load that, from a file without a name.

use std::ffi::{CString, c_void};
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};

use object::elf;

use super::memory::page_size;
use crate::object::Platform;

/// Appends numbers, each in as many bytes as its type has.
macro_rules! put {
    ($bytes:expr; $($number:expr),* $(,)?) => {{ $($bytes.extend($number.to_le_bytes());)* }};
}

const HEADER_BYTES: usize = 64;
const SYMBOL_BYTES: usize = 24;
/// Where in the first page the dynamic section lies, and the zeros that serve as its empty tables.
const DYNAMIC: usize = 1024;
const ZEROS: usize = 1536;

/// A segment or a section. Its address is also its offset in the file.
pub struct Part<'a> {
    pub name: &'a str,
    pub address: usize,
    pub bytes: &'a [u8],
    pub size: usize,
    pub protection: libc::c_int,
}

pub struct Symbol<'a> {
    pub name: &'a str,
    /// An index into [`Description::sections`].
    pub section: usize,
    pub address: usize,
    pub size: usize,
}

/// What a library holds. Its first page is taken.
#[derive(Default)]
pub struct Description<'a> {
    pub segments: Vec<Part<'a>>,
    /// Where the unwinder finds the sorted list of functions.
    pub unwind_index: Option<Range<usize>>,
    /// What debuggers are told that the segments hold.
    pub sections: Vec<Part<'a>>,
    pub debug_sections: &'a [(String, Vec<u8>)],
    pub symbols: Vec<Symbol<'a>>,
}

#[derive(Debug)]
pub struct Library {
    handle: usize,
    pub base: usize,
    /// Debuggers open it by the number of its descriptor, at any time.
    _file: File,
}

impl Library {
    /// `None` if this process cannot load one: it may be linked statically, or have no `/proc`.
    pub fn load(platform: &Platform, description: &Description) -> Option<Library> {
        // SAFETY: the name is a C string. A new descriptor is ours alone.
        let mut file = unsafe {
            let descriptor = libc::memfd_create(c"firth".as_ptr(), libc::MFD_CLOEXEC);
            File::from_raw_fd(Some(descriptor).filter(|&descriptor| descriptor >= 0)?)
        };
        file.write_all(&description.file(platform)).ok()?;
        let process = std::fs::canonicalize("/proc/self").ok()?;
        let path = CString::new(format!("{}/fd/{}", process.display(), file.as_raw_fd())).ok()?;
        // SAFETY: the library runs no code and defines no name. A link map starts with the library's base.
        unsafe {
            // Someone who closed a descriptor too soon may have left another library under this name.
            let namesake = libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_NOLOAD);
            if !namesake.is_null() {
                libc::dlclose(namesake);
                return None;
            }
            let (handle, mut map) = (libc::dlopen(path.as_ptr(), libc::RTLD_NOW), std::ptr::null::<usize>());
            if handle.is_null() || libc::dlinfo(handle, libc::RTLD_DI_LINKMAP, (&raw mut map).cast()) != 0 {
                libc::dlerror();
                return None;
            }
            Some(Library { handle: handle as usize, base: *map, _file: file })
        }
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: `load` opened it. Whoever calls the code promises not to outlive it.
        unsafe { libc::dlclose(self.handle as *mut c_void) };
    }
}

impl Description<'_> {
    fn file(&self, platform: &Platform) -> Vec<u8> {
        let mut file = vec![0; page_size()];
        for segment in self.segments.iter().filter(|segment| !segment.bytes.is_empty()) {
            file.resize(segment.address, 0);
            file.extend(segment.bytes);
        }
        let (sections, count) = self.add_sections(&mut file);
        let (segments, mut start) = (self.program_headers(), b"\x7fELF\x02\x01\x01".to_vec());
        start.resize(16, 0);
        put!(start; elf::ET_DYN.0, platform.machine.0, 1u32, 0u64, HEADER_BYTES, sections, 0u32);
        put!(start; HEADER_BYTES as u16, 56u16, segments.len() as u16, HEADER_BYTES as u16, count, count - 1);
        start.extend(segments.concat());
        start.resize(DYNAMIC, 0);
        for (tag, value) in [(elf::DT_SYMTAB, ZEROS), (elf::DT_STRTAB, ZEROS), (elf::DT_STRSZ, 1), (elf::DT_SYMENT, 24)]
        {
            put!(start; tag.0, value);
        }
        file[..start.len()].copy_from_slice(&start);
        file
    }

    fn program_headers(&self) -> Vec<Vec<u8>> {
        let header = |kind: elf::ProgramType, protection: libc::c_int, range: Range<usize>, in_file: usize| {
            // ELF has the bits for reading and for running the other way round.
            let (mut bytes, flags) = (Vec::new(), (protection as u32).reverse_bits() >> 29);
            let align = if kind == elf::PT_LOAD { page_size() } else { 8 };
            put!(bytes; kind.0, flags, range.start, range.start, range.start, in_file, range.len(), align);
            bytes
        };
        let (writable, page) = (libc::PROT_READ | libc::PROT_WRITE, page_size());
        let mut headers = vec![header(elf::PT_LOAD, writable, 0..page, page)];
        for Part { address, bytes, size, protection, .. } in self.segments.iter().filter(|segment| segment.size > 0) {
            headers.push(header(elf::PT_LOAD, *protection, *address..address + size, bytes.len()));
        }
        headers.push(header(elf::PT_DYNAMIC, writable, DYNAMIC..ZEROS, ZEROS - DYNAMIC));
        headers.push(header(elf::PT_GNU_STACK, writable, 0..0, 0));
        headers.extend(self.unwind_index.clone().map(|index| header(elf::PT_GNU_EH_FRAME, libc::PROT_READ, index, 0)));
        headers
    }

    /// Appends what only debuggers read. Returns the offset of the sections' headers, and their number.
    fn add_sections(&self, file: &mut Vec<u8>) -> (usize, u16) {
        let (mut names, mut headers, mut symbols) = (vec![0], vec![0; HEADER_BYTES], vec![0; SYMBOL_BYTES]);
        let mut name = |name: &str| {
            names.extend(name.bytes().chain([0]));
            (names.len() - name.len() - 1) as u32
        };
        for symbol in &self.symbols {
            let is_code = self.sections[symbol.section].protection & libc::PROT_EXEC != 0;
            let info = elf::STB_GLOBAL | if is_code { elf::STT_FUNC } else { elf::STT_OBJECT };
            put!(symbols; name(symbol.name), info.0, 0u8, symbol.section as u16 + 1, symbol.address, symbol.size);
        }
        for part in &self.sections {
            let kind = if part.size > 0 && part.bytes.len() == part.size { elf::SHT_PROGBITS } else { elf::SHT_NOBITS };
            let flag = |protection, flag: elf::SectionFlags| if part.protection & protection != 0 { flag.0 } else { 0 };
            let flags =
                elf::SHF_ALLOC.0 | flag(libc::PROT_EXEC, elf::SHF_EXECINSTR) | flag(libc::PROT_WRITE, elf::SHF_WRITE);
            put!(headers; name(part.name), kind.0, flags, part.address, part.address, part.size, 0u64, 1u64, 0u64);
        }
        let debug_names: Vec<u32> = self.debug_sections.iter().map(|section| name(&section.0)).collect();
        let last_names = [name(".symtab"), name(".strtab")];
        let strings = (self.sections.len() + self.debug_sections.len() + 2) as u32;
        let debug = debug_names.into_iter().zip(self.debug_sections).map(|(name, it)| (name, elf::SHT_PROGBITS, &it.1));
        let last = [(last_names[0], elf::SHT_SYMTAB, &symbols), (last_names[1], elf::SHT_STRTAB, &names)];
        for (name, kind, bytes) in debug.chain(last) {
            file.resize(file.len().next_multiple_of(8), 0);
            let (link, first_global, entry) =
                if kind == elf::SHT_SYMTAB { (strings, 1u32, SYMBOL_BYTES) } else { (0, 0, 0) };
            put!(headers; name, kind.0, 0u64, 0u64, file.len(), bytes.len(), link, first_global, 1u64, entry);
            file.extend(bytes);
        }
        let start = file.len().next_multiple_of(8);
        file.resize(start, 0);
        file.extend(headers);
        (start, strings as u16 + 1)
    }
}
