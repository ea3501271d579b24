//! Doubts about the symbols of objects.

use object::{Object as _, ObjectSymbol, elf};
use rustc_hash::{FxHashMap, FxHashSet};

use super::doubt;
use crate::link::Attempt;
use crate::link::inputs::{Archive, Object, Role};
use crate::link::resolve::Resolution;

pub fn check(link: &Resolution) -> Attempt<()> {
    link.objects.iter().try_for_each(check_kinds)?;
    let mut weak = FxHashMap::default();
    for (object, &rank) in link.objects.iter().zip(&link.ranks) {
        for &(name, _) in object.symbols.iter().filter(|symbol| symbol.1 == Role::Weak) {
            let is_reordered = *weak.entry(name).or_insert(rank) > rank;
            doubt(is_reordered.then(|| format!("the order of the members decides where '{name}' is from")))?;
        }
    }
    link.archives.iter().try_for_each(check_index)?;
    check_other_members(link)
}

/// The members of a thin archive may have changed since it was made. GNU's linker then goes by its index, and the
/// built-in one by the members.
fn check_index(archive: &Archive) -> Attempt<()> {
    if !archive.is_thin() {
        return Ok(());
    }
    let mut listed = archive.index.iter().map(|entry| entry.0);
    for member in archive.members() {
        let member = member?;
        let mut defined = member.symbols.iter().filter(|symbol| symbol.1 > Role::Reference);
        let is_stale = defined.any(|symbol| listed.next() != Some(symbol.0));
        doubt(is_stale.then(|| format!("'{}' differs from the index", member.file)))?;
    }
    doubt(listed.next().map(|name| format!("no member of '{}' defines '{name}'", archive.file)))
}

/// The built-in linker may misalign thread-local variables, and tells a debugger wrong places for them. It does not
/// merge common ones as GNU's does, and lets code refer to an absolute symbol by its distance.
fn check_kinds(object: &Object) -> Attempt<()> {
    let mut symbols = object.elf.symbols();
    let unusual = symbols.find(|symbol| {
        let raw = symbol.elf_symbol();
        let is_absolute = symbol.section() == object::SymbolSection::Absolute && !symbol.is_local();
        raw.st_type() == elf::STT_TLS || raw.st_visibility() == elf::STV_INTERNAL || symbol.is_common() || is_absolute
    });
    doubt(unusual.map(|symbol| format!("of the kind of '{}' in '{}'", symbol.name().unwrap_or_default(), object.file)))
}

/// It also lets a member that the link does not take hide a name.
fn check_other_members(link: &Resolution) -> Attempt<()> {
    let symbols = link.objects.iter().flat_map(|object| &object.symbols);
    let defined: FxHashSet<&str> = symbols.filter(|it| it.1 > Role::Reference).map(|it| it.0).collect();
    for (index, archive) in link.archives.iter().enumerate() {
        for &(name, offset) in &archive.index {
            if defined.contains(name) && !link.taken.contains(&(index, offset)) {
                let member = archive.member(offset)?;
                doubt(
                    member.restricted().any(|other| other == name).then(|| format!("'{}' hides '{name}'", member.file)),
                )?;
            }
        }
    }
    Ok(())
}
