//! Loads a unit into this process, as a dynamic linker would load a shared library.
//!
//! The code must be compiled for a shared library, with every definition hidden. It then reaches its own symbols
//! directly and all others through the global offset table, so the host's symbols may lie at any distance.
//!
//! | module | its job |
//! |---|---|
//! | `layout`, `prepare`, `relocatable` | from a unit to code that can be saved, and loaded at any address |
//! | `placement`, `arena`, `library`, `memory` | memory for that, which is never writable and executable at once |
//! | `registry` | from an address to its function, its trap and its stack map |
//! | `signals` | catching traps |
//! | `thread_local` | each thread's variables |

#![allow(unsafe_code)]

mod arena;
mod layout;
mod library;
mod memory;
mod placement;
mod prepare;
mod registry;
mod relocatable;
mod signals;
pub(crate) mod thread_local;

use std::ffi::CString;
use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::slice;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use self::placement::Placement;
use self::registry::Registration;
pub use self::registry::{TrapSite, function_at, trap_at, trap_code_at, visit_references};
pub use self::relocatable::{Import, Relocatable};
use self::relocatable::{Referent, Segment};
pub use self::signals::{Fault, catch_traps};
use self::thread_local::Template;
use crate::{Error, Target};
pub(crate) use signals::Registers;

/// Who is told of the code's names.
#[derive(Clone, Copy, Debug, Default)]
pub struct Audience {
    pub debuggers: bool,
    pub perf: bool,
}

/// Code and data in memory. Dropping it frees them.
#[derive(Debug)]
pub struct Loaded {
    /// It refers to the memory, and so is dropped first.
    registration: Registration,
    _placement: Placement,
    constructors: Vec<usize>,
    destructors: Vec<usize>,
    /// The global offset table points to it.
    _thread_local: Arc<Template>,
}

/// The address of a symbol that this process exports or has loaded.
pub fn process_symbol(name: &str) -> Option<usize> {
    let name = CString::new(name).ok()?;
    // SAFETY: the name is a C string, and looking it up changes nothing.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    (!address.is_null()).then_some(address as usize)
}

impl Loaded {
    /// Loads `code`. `resolve` gives the address of each symbol that it uses and does not define.
    pub fn new(
        code: &Relocatable,
        resolve: &dyn Fn(&Import) -> Option<usize>,
        audience: Audience,
    ) -> Result<Self, Error> {
        let platform = Target::default().backend().platform();
        let look_up = platform.descriptor_function.map_or(thread_local::look_up as *const (), |it| it as *const ());
        let find = |import: &Import| match &*import.name {
            thread_local::LOOKUP_NAME => Ok(look_up as usize),
            name => (resolve(import).or(import.is_weak.then_some(0)))
                .ok_or_else(|| code.blame(import.user, &format!("undefined symbol '{name}'"))),
        };
        let imports: Vec<usize> = code.imports.iter().map(find).collect::<Result<_, _>>()?;
        let thread_local = Template::new(code.thread_local_align);
        let address_of = |starts, referent| match referent {
            Referent::Own(place) => place.within(starts),
            Referent::Import(index) => imports[index],
            Referent::ThreadLocals => Arc::as_ptr(&thread_local) as usize,
        };
        let link = |starts| code.link(platform, starts, |referent| address_of(starts, referent));
        let placement = Placement::new(platform, code, audience, &link)?;
        let (starts, constants) = (placement.starts, placement.starts[Segment::Constants as usize]);
        thread_local.place(constants + code.thread_local.start..constants + code.thread_local.end);
        if audience.perf {
            tell_perf(code, starts).map_err(|error| Error::new(format!("cannot write perf's map: {error}")))?;
        }
        let [constructors, destructors] = [&code.constructors, &code.destructors]
            .map(|functions| functions.iter().map(|&function| address_of(starts, function)).collect());
        // SAFETY: the placement outlives it.
        let registration = unsafe { Registration::new(code, starts) };
        Ok(Self { registration, _placement: placement, constructors, destructors, _thread_local: thread_local })
    }

    /// The address of a function or variable that the unit defines.
    pub fn address(&self, name: &str) -> Option<usize> {
        self.registration.definition(name).map(|range| range.start)
    }

    /// The contents of an array of 64-bit words, which running code may be changing.
    pub fn words(&self, name: &str) -> Option<Vec<u64>> {
        let range = self.registration.definition(name).filter(|range| range.start % align_of::<AtomicU64>() == 0)?;
        // SAFETY: the symbol lies in a segment, all of which are readable, and it is aligned.
        let words =
            unsafe { slice::from_raw_parts(range.start as *const AtomicU64, range.len() / size_of::<AtomicU64>()) };
        Some(words.iter().map(|word| word.load(Ordering::Relaxed)).collect())
    }

    /// The addresses of the constructors, in the order in which to call them.
    pub fn constructors(&self) -> &[usize] {
        &self.constructors
    }

    /// The addresses of the destructors, in the order in which to call them.
    pub fn destructors(&self) -> &[usize] {
        &self.destructors
    }
}

/// perf takes the names of code without a file from this one, which has a line for each function.
fn tell_perf(code: &Relocatable, starts: [usize; 3]) -> std::io::Result<()> {
    let functions = code.definitions.iter().filter(|it| it.place.segment == Segment::Code && it.size > 0);
    let lines: String = functions
        .map(|it| format!("{:x} {:x} {}\n", it.place.within(starts), it.size, it.name.escape_debug()))
        .collect();
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let mut options = OpenOptions::new();
    options.append(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW).open(path)?.write_all(lines.as_bytes())
}
