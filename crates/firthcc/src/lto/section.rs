//! The section in which an object keeps its IR. Linkers leave it out of their output, and other tools pass it by.
//!
//! ```text
//! checksum | length of the options | length of the IR | outline | options | IR
//! ```
//!
//! The first four take eight bytes each, in every version. The checksum covers all up to the IR, which has its own. The
//! options are the directory and the flags of the compilation, with a zero between them. The *outline* is a hash of the
//! machine code and the global symbols. It shows if `objcopy` or `ld -r` has made an object that its IR no longer
//! describes.

use firth::ir::{LoadError, Module};
use firth::{InstructionSet, Threads};
use firth_ir::binary::digest;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object as _, ObjectSection, ObjectSymbol, elf};

use crate::invocation::Invocation;
use crate::link::inputs::Object;
use crate::{arguments, run};

const NAME: &str = ".firth.ir";
const HEADER_BYTES: usize = 32;

/// What a section holds.
pub(super) struct Saved {
    pub options: &'static [u8],
    pub ir: &'static [u8],
}

/// Whether a module's code would be the same without the user's flags for the assembler, which a link does not get.
pub fn may_leave_assembler(invocation: &Invocation, module: &Module) -> bool {
    invocation.assembler_flags.iter().all(|flag| flag == "--noexecstack")
        || module.functions().all(|(_, function)| firth_ir::link::asm_templates(function).next().is_none())
}

/// The object with a section for its IR.
pub fn add_ir(invocation: &Invocation, object: Vec<u8>, ir: &[u8]) -> Vec<u8> {
    let Ok(file) = ElfFile64::parse(&*object) else { return object };
    let options = recorded_options(invocation).join("\0");
    let words = [options.len() as u64, ir.len() as u64, outline(&file)].map(u64::to_le_bytes);
    let checked = [words.as_flattened(), options.as_bytes()].concat();
    append_section(object, &[&(digest(&checked) as u64).to_le_bytes(), &checked, ir])
}

/// Profiles have done their work by now. `-march=native` must not mean the machine that links.
fn recorded_options(invocation: &Invocation) -> Vec<String> {
    let back_end = &invocation.back_end;
    let mut words = vec![back_end.directory.clone(), format!("--target={}", back_end.target.triple())];
    let is_path = |flag: &str| (flag.starts_with("-fprofile-") || flag.starts_with("-flto-")) && flag.contains('=');
    words.extend(invocation.code_flags.iter().filter(|flag| !is_path(flag)).cloned());
    if back_end.target.description().has_instruction_sets && words.iter().any(|flag| flag == "-march=native") {
        let (set, names) = (back_end.instruction_set, Vec::from_iter(back_end.instruction_set.names()));
        let implied = InstructionSet::BASELINE.with_all(&names.join(","));
        words.push(arguments::BASELINE_PROCESSOR.into());
        words.extend(set.names().map(|name| format!("-m{name}")));
        words.extend(implied.names().filter(|name| !names.contains(name)).map(|name| format!("-mno-{name}")));
    }
    words
}

/// The options that an object was compiled with. An object never chooses a program to run: the link does.
pub(super) fn options(recorded: &[u8], link: &Invocation) -> Option<firth::Options> {
    let mut words = str::from_utf8(recorded).ok()?.split('\0');
    let directory = words.next()?.to_owned();
    let flags = words.filter(|flag| ["--target=", "-O", "-f", "-m", "-g", "-p"].iter().any(|it| flag.starts_with(it)));
    let mut own = arguments::parse(flags.map(Into::into).collect()).ok()?;
    own.paths.prefixes.clone_from(&link.paths.prefixes);
    run::complete_back_end_options(&mut own, Threads::default());
    let mut options = own.back_end;
    (options.directory, options.copy_survey, options.measure_frames) = (directory, None, false);
    Some(options)
}

/// The object's IR, if it has any that describes it.
pub(super) fn read(object: &Object) -> Result<Option<Saved>, LoadError> {
    let Some(section) = object.elf.section_by_name(NAME) else { return Ok(None) };
    let (saved, described, rest) = section.data().ok().and_then(take_apart).ok_or(LoadError::Damaged)?;
    // `ld -r` joins the sections of its inputs.
    if !rest.is_empty() {
        return Ok(None);
    }
    firth::whole_program::check(saved.ir)?;
    Ok((described == outline(&object.elf)).then_some(saved))
}

/// The contents, the outline, and whatever follows them.
fn take_apart(bytes: &'static [u8]) -> Option<(Saved, u64, &'static [u8])> {
    let (header, mut rest) = bytes.split_at_checked(HEADER_BYTES)?;
    let [checksum, options, ir, outline] = std::array::from_fn(|at| u64::from_le_bytes(header.as_chunks().0[at]));
    let saved = Saved { options: rest.split_off(..options as usize)?, ir: rest.split_off(..ir as usize)? };
    let checked = &bytes[size_of_val(&checksum)..HEADER_BYTES + saved.options.len()];
    (digest(checked) as u64 == checksum).then_some((saved, outline, rest))
}

/// A sum, since tools such as `strip -g` change the order of the symbols and nothing that matters.
fn outline(file: &ElfFile64<'_, LittleEndian>) -> u64 {
    let sections = file.sections().filter_map(|section| {
        let (name, header) = (section.name_bytes().ok()?, section.elf_section_header());
        let (kind, flags) = (header.sh_type.get(LittleEndian), header.sh_flags.get(LittleEndian));
        let is_table = [elf::SHT_RELA, elf::SHT_SYMTAB, elf::SHT_STRTAB, elf::SHT_SYMTAB_SHNDX].contains(&kind);
        let is_incidental = name.starts_with(b".debug") || name == b".comment" || name == NAME.as_bytes();
        let contents = || digest(section.data().unwrap_or_default()).to_le_bytes();
        let numbers = [flags.0, section.size(), section.align()].map(u64::to_le_bytes);
        (!is_table && !is_incidental && section.size() > 0)
            .then(|| [name, numbers.as_flattened(), &contents()].concat())
    });
    let symbols = file.symbols().filter(|symbol| !symbol.is_local()).map(|symbol| {
        let kind = [symbol.is_weak().into(), symbol.is_undefined().into(), symbol.elf_symbol().st_visibility().0];
        let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok()?.name_bytes().ok());
        [symbol.name_bytes().unwrap_or_default(), &kind, section.unwrap_or_default(), &symbol.address().to_le_bytes()]
            .concat()
    });
    sections.chain(symbols).fold(0, |sum, item| sum.wrapping_add(digest(&item) as u64))
}

/// Adds the section to a valid object, whether Firth or the assembler wrote it. The names and the headers of the
/// sections are written again after it.
fn append_section(mut object: Vec<u8>, contents: &[&[u8]]) -> Vec<u8> {
    const E: LittleEndian = LittleEndian;
    let file = ElfFile64::<LittleEndian>::parse(&*object).expect("it was parsed before");
    let (mut start, mut headers) = (*file.elf_header(), Vec::from_iter(file.elf_section_table().iter().copied()));
    let names = file.section_by_name(".shstrtab").expect("both writers give it this name");
    let (names_index, old_names) = (names.index().0, names.data().unwrap_or_default().to_vec());

    let (offset, size) = (object.len() as u64, contents.iter().map(|part| part.len() as u64).sum());
    contents.iter().for_each(|part| object.extend_from_slice(part));
    let mut header = headers[names_index];
    header.sh_name.set(E, old_names.len() as u32);
    header.sh_type.set(E, elf::SHT_PROGBITS);
    header.sh_flags.set(E, elf::SHF_EXCLUDE);
    header.sh_offset.set(E, offset);
    header.sh_size.set(E, size);
    headers.push(header);

    let new_names = [&old_names, NAME.as_bytes(), b"\0"].concat();
    headers[names_index].sh_offset.set(E, object.len() as u64);
    headers[names_index].sh_size.set(E, new_names.len() as u64);
    object.extend(new_names);
    object.resize(object.len().next_multiple_of(8), 0);

    // A count that is too large for the file's header goes into that of the null section.
    let count = u16::try_from(headers.len()).ok().filter(|&count| count < elf::SHN_LORESERVE);
    start.e_shnum.set(E, count.unwrap_or(0));
    let in_null_section = if count.is_some() { 0 } else { headers.len() as u64 };
    headers[0].sh_size.set(E, in_null_section);
    start.e_shoff.set(E, object.len() as u64);
    object.extend_from_slice(object::bytes_of_slice(&headers));
    object[..size_of_val(&start)].copy_from_slice(object::bytes_of(&start));
    object
}
