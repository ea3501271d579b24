//! Doubts about what passes between the output and shared libraries.

use firth::ir::RelocationModel;
use object::{Object as _, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget, SectionKind, elf};
use rustc_hash::FxHashSet;

use super::doubt;
use crate::link::command::LinkCommand;
use crate::link::inputs::{Library, Object, Role};
use crate::link::resolve::Resolution;
use crate::link::{Attempt, indirect};

/// What every shared library leaves to the linker.
const ALWAYS_UNDEFINED: [&str; 2] = ["_GLOBAL_OFFSET_TABLE_", "__TMC_END__"];

pub fn check(command: &LinkCommand, link: &Resolution) -> Attempt<()> {
    let needed: Vec<&Library> = link.needed.iter().map(|&index| &link.libraries[index]).collect();
    for (&index, library) in link.needed.iter().zip(&needed) {
        // Only the first mention of a file counts for the built-in linker.
        let first = link.libraries.iter().position(|other| other.file.path == library.file.path).unwrap_or(index);
        doubt((!link.needed.contains(&first) || library.is_program).then(|| format!("of '{}'", library.file)))?;
    }
    check_references(link, &needed)?;
    if command.model != RelocationModel::Pic {
        return check_program(command, link, &needed);
    }
    // The built-in linker binds every name at loading. A library may count on one that is absent never being called.
    doubt(
        link.undefined
            .iter()
            .find(|name| !ALWAYS_UNDEFINED.contains(name))
            .map(|name| format!("'{name}' is undefined")),
    )
}

/// Looks for the uses of libraries that GNU's linker refuses or warns of, such as that of `gets`.
fn check_references(link: &Resolution, libraries: &[&Library]) -> Attempt<()> {
    let (mut delicate, mut functions) = (FxHashSet::default(), FxHashSet::default());
    delicate.extend(["__data_start", "data_start"].into_iter().chain(link.objects.iter().flat_map(Object::warned)));
    for library in libraries {
        delicate.extend(library.warned());
        for symbol in library.elf.dynamic_symbols().filter(|symbol| !symbol.is_undefined()) {
            let (raw, name) = (symbol.elf_symbol(), symbol.name().unwrap_or_default());
            if raw.st_type() == elf::STT_TLS || raw.st_visibility() != elf::STV_DEFAULT {
                delicate.insert(name);
            } else if raw.st_type() != elf::STT_OBJECT {
                functions.insert(name);
            }
        }
    }
    for object in &link.objects {
        let by_distance = || named_by_distance(object).find(|name| functions.contains(name));
        let name = object.references().find(|name| delicate.contains(name)).or_else(by_distance);
        doubt(name.map(|name| format!("'{}' uses '{name}'", object.file)))?;
    }
    Ok(())
}

/// The undefined names whose addresses the code of an object computes from its own.
fn named_by_distance(object: &Object) -> impl Iterator<Item = &'static str> {
    let code = object.elf.sections().filter(|section| section.kind() == SectionKind::Text);
    code.flat_map(|section| section.relocations()).filter_map(|(_, relocation)| match relocation.target() {
        RelocationTarget::Symbol(index) if relocation.kind() == RelocationKind::Relative => {
            object.elf.symbol_by_index(index).ok().filter(|symbol| symbol.is_undefined())?.name().ok()
        }
        _ => None,
    })
}

/// For an executable, GNU's linker also reads the libraries that its libraries need. It exports what they mention, and
/// reports what none of them defines.
fn check_program(command: &LinkCommand, link: &Resolution, named: &[&Library]) -> Attempt<()> {
    let Some(others) = indirect::libraries(command, named) else { return doubt(Some("a library needs a missing one")) };
    let of_libraries = || named.iter().copied().chain(&others).flat_map(|library| &library.symbols);
    let of_objects = || link.objects.iter().flat_map(|object| &object.symbols);
    let is_definition = |symbol: &&(&str, Role)| symbol.1 > Role::Reference;

    let hidden: FxHashSet<&str> = link.objects.iter().flat_map(Object::restricted).collect();
    let is_unseen = |name: &str| hidden.contains(name) || is_boundary(name);
    let mut missing: FxHashSet<&str> = of_libraries().filter(|it| it.1 == Role::Reference).map(|it| it.0).collect();
    of_libraries().chain(of_objects()).filter(is_definition).for_each(|symbol| _ = missing.remove(symbol.0));
    missing.extend(of_libraries().filter(|it| !is_definition(it) && is_unseen(it.0)).map(|it| it.0));
    doubt(missing.iter().next().map(|name| format!("a library needs '{name}'")))?;

    let mentioned: FxHashSet<&str> = others.iter().flat_map(|library| &library.symbols).map(|it| it.0).collect();
    let unexported = of_objects().filter(is_definition).find(|it| !command.exports_all && mentioned.contains(it.0));
    doubt(unexported.map(|symbol| format!("a library of a library mentions '{}'", symbol.0)))
}

/// Whether a name marks where a part of the program starts or ends, as a garbage collector may want to know.
fn is_boundary(name: &str) -> bool {
    matches!(name.trim_start_matches('_'), "data_start" | "bss_start" | "edata" | "end" | "etext")
        || name.starts_with("__start_")
        || name.starts_with("__stop_")
}
