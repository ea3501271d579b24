//! The kinds of section, and the names that linkers know them by.

use object::elf::{self, SHF_ALLOC, SHF_EXECINSTR, SHF_MERGE, SHF_STRINGS, SHF_TLS, SHF_WRITE};

/// What a piece needs from the section that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Contents {
    Code,
    HotCode,
    ColdCode,
    ReadOnly,
    /// Constant once the dynamic linker has filled in its addresses.
    Relocated,
    Writable,
    Zeros,
    ThreadLocal,
    ThreadLocalZeros,
    /// Strings of bytes with a zero at the end and nowhere else, which the linker merges.
    Strings,
    /// Constants of this size and alignment, which the linker merges.
    Constants(u8),
}

/// A section's header.
#[derive(Clone, Debug)]
pub struct Section {
    pub name: String,
    pub kind: elf::SectionType,
    pub flags: elf::SectionFlags,
    /// The size of what the linker merges, or zero.
    pub entry_size: u64,
}

impl Contents {
    /// The contents for a constant whose address nobody compares and that holds no addresses.
    pub fn mergeable(bytes: &[u8], align: u64) -> Self {
        match bytes {
            [text @ .., 0] if align == 1 && !text.contains(&0) => Self::Strings,
            _ if matches!(bytes.len(), 4 | 8 | 16 | 32) && align <= bytes.len() as u64 => {
                Self::Constants(bytes.len() as u8)
            }
            _ => Self::ReadOnly,
        }
    }

    pub fn is_merged(self) -> bool {
        matches!(self, Self::Strings | Self::Constants(_))
    }

    fn prefix(self) -> &'static str {
        match self {
            Self::Code => ".text",
            Self::HotCode => ".text.hot",
            Self::ColdCode => ".text.unlikely",
            Self::ReadOnly => ".rodata",
            Self::Relocated => ".data.rel.ro",
            Self::Writable => ".data",
            Self::Zeros => ".bss",
            Self::ThreadLocal => ".tdata",
            Self::ThreadLocalZeros => ".tbss",
            Self::Strings => ".rodata.str1.1",
            Self::Constants(_) => ".rodata.cst",
        }
    }

    fn flags(self) -> elf::SectionFlags {
        match self {
            Self::Code | Self::HotCode | Self::ColdCode => SHF_ALLOC | SHF_EXECINSTR,
            Self::ReadOnly => SHF_ALLOC,
            Self::Relocated | Self::Writable | Self::Zeros => SHF_ALLOC | SHF_WRITE,
            Self::ThreadLocal | Self::ThreadLocalZeros => SHF_ALLOC | SHF_WRITE | SHF_TLS,
            Self::Strings => SHF_ALLOC | SHF_MERGE | SHF_STRINGS,
            Self::Constants(_) => SHF_ALLOC | SHF_MERGE,
        }
    }
}

/// The names that decide a section's type, and the flags that such a section has at least.
const SPECIAL_NAMES: &[(&str, elf::SectionType, Contents)] = &[
    (".text", elf::SHT_PROGBITS, Contents::Code),
    (".data", elf::SHT_PROGBITS, Contents::Writable),
    (".bss", elf::SHT_NOBITS, Contents::Zeros),
    (".sbss", elf::SHT_NOBITS, Contents::Zeros),
    (".lbss", elf::SHT_NOBITS, Contents::Zeros),
    (".noinit", elf::SHT_NOBITS, Contents::Zeros),
    (".persistent.bss", elf::SHT_NOBITS, Contents::Zeros),
    (".gnu.linkonce.b", elf::SHT_NOBITS, Contents::Zeros),
    (".gnu.linkonce.sb", elf::SHT_NOBITS, Contents::Zeros),
    (".gnu.linkonce.lb", elf::SHT_NOBITS, Contents::Zeros),
    (".gnu.linkonce.td", elf::SHT_PROGBITS, Contents::ThreadLocal),
    (".gnu.linkonce.tb", elf::SHT_NOBITS, Contents::ThreadLocalZeros),
    (".persistent", elf::SHT_PROGBITS, Contents::Writable),
    (".tdata", elf::SHT_PROGBITS, Contents::ThreadLocal),
    (".tbss", elf::SHT_NOBITS, Contents::ThreadLocalZeros),
    (".preinit_array", elf::SHT_PREINIT_ARRAY, Contents::Writable),
    (".init_array", elf::SHT_INIT_ARRAY, Contents::Writable),
    (".fini_array", elf::SHT_FINI_ARRAY, Contents::Writable),
    (".note", elf::SHT_NOTE, Contents::ReadOnly),
];

impl Section {
    /// The usual section for `contents`, or one like it that only the symbol `owner` uses.
    pub fn standard(contents: Contents, owner: Option<&str>) -> Self {
        let prefix = contents.prefix();
        let (name, entry_size) = match (contents, owner) {
            (Contents::Strings, _) => (prefix.to_owned(), 1),
            (Contents::Constants(size), _) => (format!("{prefix}{size}"), size.into()),
            (_, Some(owner)) => (format!("{prefix}.{owner}"), 0),
            (_, None) => (prefix.to_owned(), 0),
        };
        Self { entry_size, ..Self::named(name, contents) }
    }

    /// The counterpart of a standard section for large data, as `.lbss` is that of `.bss`.
    pub fn large(self, flag: elf::SectionFlags) -> Self {
        Self { name: self.name.replacen('.', ".l", 1), flags: self.flags | flag, ..self }
    }

    /// A section with a name of the user's choice.
    pub fn named(name: String, contents: Contents) -> Self {
        let special = SPECIAL_NAMES.iter().find(|(prefix, ..)| {
            name.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        });
        let (kind, implied) = special.map_or((elf::SHT_PROGBITS, contents), |&(_, kind, implied)| (kind, implied));
        Self { name, kind, flags: contents.flags() | implied.flags(), entry_size: 0 }
    }

    /// A section that tools read, and that is not loaded.
    pub fn metadata(name: &str) -> Self {
        Self { name: name.to_owned(), kind: elf::SHT_PROGBITS, flags: elf::SectionFlags(0), entry_size: 0 }
    }

    /// As [`Section::metadata`], for strings that the linker merges.
    pub fn metadata_strings(name: &str) -> Self {
        Self { flags: SHF_MERGE | SHF_STRINGS, entry_size: 1, ..Self::metadata(name) }
    }

    /// Whether the section has any of `flags`.
    pub fn has(&self, flags: elf::SectionFlags) -> bool {
        self.flags.0 & flags.0 != 0
    }

    /// Whether the section is all zeros and takes no room in the file.
    pub fn is_zeros(&self) -> bool {
        self.kind == elf::SHT_NOBITS
    }
}
