//! The `target` attribute and `#pragma GCC target`, which change the instructions that functions may use.

use firth::InstructionSet;

use crate::check::{Checker, warning};
use crate::function_options;
use crate::name::Name;
use crate::options::extension_macros;
use crate::source::Location;

/// Extensions that Firth has no instruction of, and what each is sure to come with.
const BEYOND: [(&str, &str); 5] = [
    ("avx512", "avx512f"),
    ("avx10", "avx512vl,avx512bw,avx512dq"),
    ("avxvnniint", "avx2"),
    ("xop", "avx"),
    ("sse4a", "sse3"),
];

/// The settings that only allow or prefer what Firth never does.
const HARMLESS: &str = "default tune= fpmath=sse prefer-vector-width= hle sahf shstk mwait no-mmx";

/// What the pragmas have said.
#[derive(Default)]
pub(crate) struct TargetPragmas {
    pub current: Option<Name>,
    saved: Vec<Option<Name>>,
}

impl TargetPragmas {
    /// Obeys `push_options`, `pop_options` or `reset_options`.
    pub fn change(&mut self, word: &str) {
        match word {
            "push_options" => self.saved.push(self.current),
            "pop_options" => self.current = self.saved.pop().unwrap_or(self.current),
            _ => self.current = None,
        }
    }
}

impl Checker<'_, '_> {
    /// `earlier`, followed by those of the comma-separated `settings` that bear on the code.
    pub fn add_target(&mut self, earlier: Option<Name>, settings: &str, location: Location) -> Option<Name> {
        let mut known: Vec<String> = earlier.iter().map(|&earlier| self.text(earlier).into()).collect();
        for setting in settings.split(',').map(str::trim).filter(|setting| !setting.is_empty()) {
            if !self.types().target.has_instruction_sets {
                match self.options().target.with(setting) {
                    Some(_) => known.push(setting.into()),
                    None => {
                        _ = self.error(location, format!("the target '{}' is not supported", setting.escape_debug()))
                    }
                }
            } else if InstructionSet::BASELINE.with(setting).is_some() {
                known.push(setting.into());
            } else if let Some(entry) = BEYOND.iter().find(|entry| setting.starts_with(entry.0)) {
                known.push(entry.1.into());
            } else if matches!(setting, "no-sse" | "no-sse2" | "general-regs-only") {
                self.error(location, format!("the target '{setting}' is not supported"));
            } else if !HARMLESS.split(' ').any(|start| setting.starts_with(start)) {
                warning!(self, Attributes, location, "ignoring the unknown target '{}'", setting.escape_debug());
            }
        }
        (!known.is_empty()).then(|| self.intern(&known.join(",")))
    }

    pub fn target_pragma(&mut self, settings: &[&str], location: Location) {
        let target = self.add_target(self.pragmas.target.current, &settings.join(","), location);
        self.change_target(|pragmas| pragmas.current = target, location);
    }

    /// The bytes of the widest vector that one register holds.
    pub fn widest_vector(&self) -> u64 {
        self.options().instruction_set.vector_bytes()
    }

    /// The instructions that a function with this target may use.
    pub fn instruction_set(&self, target: Option<Name>) -> InstructionSet {
        self.options().instruction_set.with_all(target.map_or("", |target| self.text(target)))
    }

    /// Obeys a pragma, after which macros such as `__AVX2__` tell of the new target.
    pub fn change_target(&mut self, change: impl FnOnce(&mut TargetPragmas), location: Location) {
        let before = self.pragmas.target.current;
        change(&mut self.pragmas.target);
        if before == self.pragmas.target.current {
            return;
        }
        let [old, new] = [before, self.pragmas.target.current]
            .map(|target| Vec::from_iter(extension_macros(self.instruction_set(target))));
        for (names, others, is_set) in [(&old, &new, false), (&new, &old, true)] {
            for name in names.iter().filter(|name| !others.contains(name)) {
                self.preprocessor.set_flag_macro(name, is_set, location);
            }
        }
    }

    /// The target of a declaration here whose attributes name `own`.
    pub fn declared_target(&mut self, own: Option<Name>) -> Option<Name> {
        match (self.pragmas.target.current, own) {
            (Some(outer), Some(own)) => Some(self.intern(&format!("{},{}", self.text(outer), self.text(own)))),
            (outer, own) => own.or(outer),
        }
    }

    /// The list `earlier` with more options, which commas separate.
    pub fn add_options(&mut self, earlier: Option<Name>, options: &str, location: Location) -> Option<Name> {
        if let Err(option) = function_options::restrict(&mut self.context().options, options) {
            self.error(location, format_args!("the option '{option}' cannot be given for a part of a file"));
        }
        let list = format!("{},{options}", earlier.map_or("", |earlier| self.text(earlier)));
        Some(self.intern(&list))
    }
}
