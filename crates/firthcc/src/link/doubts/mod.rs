//! Finds the links of which the built-in linker might make something other than GNU's does.
//!
//! Each doubt costs only time, so the checks ask for what is known to be the same, and not for what is known to differ.

use std::env;
use std::ffi::OsString;

use firth::ir::RelocationModel;
use object::read::elf::SectionHeader;
use object::{LittleEndian, Object as _, ObjectSection, elf};
use rustc_hash::{FxHashMap, FxHashSet};

use super::command::LinkCommand;
use super::inputs::{Library, Object, Role};
use super::resolve::Resolution;
use super::{Attempt, Obstacle, indirect};
use crate::invocation::Invocation;

/// The flags that mean the same to both linkers, besides `-l`, `-L` and `-z`, which the built-in one checks.
const SHARED_FLAGS: &str = "( ) Bdynamic Bstatic Bsymbolic Bsymbolic-functions E O O0 O1 O2 O3 S allow-shlib-undefined \
    as-needed build-id disable-new-dtags dynamic-linker eh-frame-hdr enable-new-dtags end-group exclude-libs \
    export-dynamic fatal-warnings gc-sections h hash-style m no-as-needed no-gc-sections no-pie no-undefined \
    no-whole-archive o pie pop-state push-state rpath rpath-link s shared soname sort-common start-group static \
    strip-all strip-debug sysroot u undefined version-script whole-archive";

/// Fails if there is a reason.
fn doubt(reason: Option<impl Into<String>>) -> Attempt<()> {
    reason.map_or(Ok(()), |reason| Err(Obstacle::Unclear(reason.into())))
}

/// Whether the user has chosen a linker, or takes more care of the link than an ordinary program needs.
pub fn check_choice(invocation: &Invocation) -> Attempt<()> {
    let (options, paths) = (&invocation.link, &invocation.paths);
    let is_chosen = options.linker.is_some() || paths.program("ld").as_os_str() != paths.target.tool("ld").as_str();
    doubt(is_chosen.then_some("it was asked for"))?;
    doubt((options.no_start_files && !options.is_shared).then_some("the program has its own start-up code"))?;
    doubt(env::var_os("LD_RUN_PATH").map(|_| "'LD_RUN_PATH' is set"))
}

pub fn check_flags(arguments: &[OsString]) -> Attempt<()> {
    let is_known = |flag: &str| {
        let name = flag.trim_start_matches('-').split('=').next();
        ["-l", "-L", "-z"].iter().any(|start| flag.starts_with(start))
            || SHARED_FLAGS.split(' ').any(|known| Some(known) == name)
    };
    let mut flags = arguments.iter().map(|argument| argument.to_string_lossy()).filter(|text| text.starts_with('-'));
    doubt(flags.find(|flag| !is_known(flag)).map(|flag| format!("of '{flag}'")))
}

pub fn check_inputs(command: &LinkCommand, link: &Resolution) -> Attempt<()> {
    // The C library's scripts only list files.
    let does_more = |script: &String| script.contains(['{', '=']);
    doubt(command.scripts.iter().any(does_more).then_some("of a script"))?;
    doubt(link.decided_by_order.map(|name| format!("the order of the libraries decides where '{name}' is from")))?;
    let libraries: Vec<&Library> = link.needed.iter().map(|&index| &link.libraries[index]).collect();
    check_sections(command, &link.objects)?;
    check_warnings(link, &libraries)?;
    // The built-in linker binds every name at loading. A library may count on one that is absent never being called.
    let is_shared = command.model == RelocationModel::Pic;
    let is_open = is_shared && link.undefined.iter().any(|name| !is_linkers_own(name));
    doubt(command.is_lazy.unwrap_or(is_open).then_some("calls are to be bound lazily"))?;
    if is_shared { Ok(()) } else { check_libraries(command, link, &libraries) }
}

fn is_linkers_own(name: &str) -> bool {
    matches!(name, "_GLOBAL_OFFSET_TABLE_" | "__TMC_END__")
        || name.starts_with("__start_")
        || name.starts_with("__stop_")
}

fn check_sections(command: &LinkCommand, objects: &[Object]) -> Attempt<()> {
    let mut alignments: FxHashMap<&str, u64> = FxHashMap::default();
    for object in objects {
        let mut has_plain_stack = command.decides_stack;
        for section in object.elf.sections() {
            let name = section.name().unwrap_or_default();
            let is_code = section.elf_section_header().sh_flags(LittleEndian).contains(elf::SHF_EXECINSTR);
            has_plain_stack |= name == ".note.GNU-stack" && !is_code;
            // A program may walk a section of its own, and the built-in linker sorts the parts by their alignment.
            let is_reordered =
                !name.starts_with('.') && *alignments.entry(name).or_insert(section.align()) != section.align();
            let is_dated = name.starts_with(".ctors") || name.starts_with(".dtors");
            doubt((is_reordered || is_dated).then(|| format!("of the section '{name}' in '{}'", object.file)))?;
        }
        doubt((!has_plain_stack).then(|| format!("'{}' may need an executable stack", object.file)))?;
    }
    Ok(())
}

/// GNU's linker prints the warnings that a library attaches to names such as `gets`.
fn check_warnings(link: &Resolution, libraries: &[&Library]) -> Attempt<()> {
    let of_libraries = libraries.iter().flat_map(|library| library.warned.iter().copied());
    let warned: FxHashSet<&str> = link.objects.iter().flat_map(Object::warned).chain(of_libraries).collect();
    let mut references = link.objects.iter().flat_map(Object::references);
    doubt(references.find(|name| warned.contains(name)).map(|name| format!("it has a warning about '{name}'")))
}

/// For an executable, GNU's linker also reads the libraries that its libraries need. It exports what they mention, and
/// reports what none of them defines.
fn check_libraries(command: &LinkCommand, link: &Resolution, named: &[&Library]) -> Attempt<()> {
    let Some(others) = indirect::libraries(command, named) else { return doubt(Some("a library needs a missing one")) };
    let of_libraries = || named.iter().copied().chain(&others).flat_map(|library| &library.symbols);
    let of_objects = || link.objects.iter().flat_map(|object| &object.symbols);
    let is_definition = |symbol: &&(&str, Role)| symbol.1 > Role::Reference;

    let mut missing: FxHashSet<&str> = of_libraries().filter(|it| it.1 == Role::Reference).map(|it| it.0).collect();
    of_libraries().chain(of_objects()).filter(is_definition).for_each(|symbol| _ = missing.remove(symbol.0));
    doubt(missing.iter().next().map(|name| format!("a library needs '{name}'")))?;

    let mentioned: FxHashSet<&str> = others.iter().flat_map(|library| &library.symbols).map(|it| it.0).collect();
    let hidden = of_objects().filter(is_definition).find(|it| !command.exports_all && mentioned.contains(it.0));
    doubt(hidden.map(|symbol| format!("a library of a library mentions '{}'", symbol.0)))
}
