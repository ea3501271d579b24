//! The pragmas that change what declarations mean.

use super::Checker;
use crate::literal::{self, Numeral};
use crate::name::Name;
use crate::options::DefaultVisibility;
use crate::source::Location;
use crate::tree::{Flags, Global, Linkage};

pub(crate) fn visibility_named(name: &str) -> Option<DefaultVisibility> {
    Some(match name {
        "default" => DefaultVisibility::Default,
        "protected" => DefaultVisibility::Protected,
        "hidden" => DefaultVisibility::Hidden,
        "internal" => DefaultVisibility::Internal,
        _ => return None,
    })
}

#[derive(Default)]
pub(crate) struct Pragmas {
    /// The greatest alignment of a member.
    pub pack: Option<u32>,
    saved_packs: Vec<(Option<String>, Option<u32>)>,
    /// What `#pragma scalar_storage_order` says.
    pub is_big_endian: bool,
    pub visibilities: Vec<DefaultVisibility>,
    pub target: super::TargetPragmas,
    /// What `#pragma GCC optimize` gives to the functions that follow, and what `push_options` has saved of that.
    pub optimization: Option<Name>,
    saved_optimizations: Vec<Option<Name>>,
    /// Each weak name, with the name that it is an alias of.
    weak: Vec<(Name, Option<Name>, Location)>,
    renamed: Vec<(Name, Name)>,
}

impl Pragmas {
    /// Whether any is in force that changes what the declaration of a function means.
    pub fn bear_on_prototypes(&self) -> bool {
        !self.visibilities.is_empty() || self.target.current.is_some()
    }

    fn change_pack(&mut self, arguments: &[&str], initial: Option<u32>) -> Option<()> {
        let (numbers, words): (Vec<&str>, Vec<&str>) =
            arguments.iter().partition(|word| word.starts_with(|first: char| first.is_ascii_digit()));
        let wanted = match numbers[..] {
            [] => None,
            [number] => match literal::number(number.as_bytes()) {
                Ok((Numeral::Integer(bytes @ (0 | 1 | 2 | 4 | 8 | 16), _), false)) => Some(bytes as u32),
                _ => return None,
            },
            _ => return None,
        };
        match words[..] {
            [] => self.pack = initial,
            ["push", ref label @ ..] => self.saved_packs.push((label.first().map(|&label| label.into()), self.pack)),
            ["pop", ref label @ ..] => {
                let matches = |saved: &(Option<String>, _)| label.is_empty() || saved.0.as_deref() == Some(label[0]);
                // As in GCC, a label that was never pushed pops the last entry.
                let place = self.saved_packs.iter().rposition(matches).or(self.saved_packs.len().checked_sub(1))?;
                self.pack = self.saved_packs[place].1;
                self.saved_packs.truncate(place);
            }
            _ => return None,
        }
        if let Some(bytes) = wanted {
            self.pack = Some(bytes).filter(|&bytes| bytes != 0);
        }
        Some(())
    }
}

impl Checker<'_, '_> {
    pub fn obey_pragma(&mut self, words: &[&str], location: Location) -> Option<()> {
        self.track_optimization(words, location);
        match *words {
            ["pack", ref arguments @ ..] => self.pragmas.change_pack(arguments, self.options().initial_pack)?,
            ["weak", name, ref target @ ..] if target.len() < 2 => {
                let entry = (self.intern(name), target.first().map(|target| self.intern(target)), location);
                self.pragmas.weak.push(entry);
            }
            ["ident", text] => {
                // Only quotes and backslashes could end the assembler's string early.
                self.unit.file_scope_asm.push(format!(
                    ".ident \"{}\"",
                    text.replace("\\\"", "\\042").replace(['"', '\n'], " ").trim_end_matches('\\')
                ));
            }
            ["redefine_extname", old, new] => {
                let entry = (self.intern(old), self.intern(new));
                self.pragmas.renamed.push(entry);
            }
            ["GCC", "visibility", "push", kind] => self.pragmas.visibilities.push(visibility_named(kind)?),
            ["GCC", "visibility", "pop"] => _ = self.pragmas.visibilities.pop()?,
            ["GCC", "target", ref settings @ ..] => self.target_pragma(settings, location),
            ["GCC", word @ ("push_options" | "pop_options" | "reset_options")] => {
                self.change_target(|pragmas| pragmas.change(word), location)
            }
            ["STDC", "FENV_ACCESS", "ON"] => self.context().options.rounding_math = true,
            ["scalar_storage_order", order @ ("big" | "little" | "default"), ..] => {
                self.pragmas.is_big_endian = order == "big"
            }
            ["weak" | "redefine_extname" | "scalar_storage_order", ..] | ["GCC", "visibility" | "unroll", ..] => {
                return None;
            }
            _ => {}
        }
        Some(())
    }

    fn track_optimization(&mut self, words: &[&str], location: Location) {
        let mut current = self.pragmas.optimization;
        match *words {
            ["GCC", "optimize", ref options @ ..] => current = self.add_options(current, &options.join(","), location),
            ["GCC", "push_options"] => self.pragmas.saved_optimizations.push(current),
            ["GCC", "pop_options"] => current = self.pragmas.saved_optimizations.pop().unwrap_or_default(),
            ["GCC", "reset_options"] => current = None,
            _ => {}
        }
        if std::mem::replace(&mut self.pragmas.optimization, current) != current {
            let (options, _) =
                crate::function_options::resolve(self.options(), current.map_or("", |list| self.text(list)));
            self.preprocessor.set_flag_macro("__OPTIMIZE__", options.optimize, location);
            self.preprocessor.set_flag_macro("__FAST_MATH__", options.fast_math, location);
        }
    }

    /// Applies the pragmas that name symbols, which may come before or after their declarations.
    pub fn apply_symbol_pragmas(&mut self) {
        for (name, target, location) in std::mem::take(&mut self.pragmas.weak) {
            let global = self.scopes.linked(name).or_else(|| {
                let ty = self.unit.globals[self.scopes.linked(target?)?].ty;
                Some(self.unit.globals.push(Global::new(name, ty, location, Linkage::External)))
            });
            if let Some(global) = global {
                let attributes = &mut self.unit.globals[global].attributes;
                attributes.set(Flags::WEAK);
                attributes.alias = attributes.alias.or(target);
            }
        }
        for (old, new) in std::mem::take(&mut self.pragmas.renamed) {
            if let Some(global) = self.scopes.linked(old) {
                self.unit.globals[global].symbol.get_or_insert(new);
            }
        }
    }
}
