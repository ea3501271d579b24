//! Specifiers and attributes that do not suit what is declared.

use super::declarator::Declarator;
use super::specifiers::{Specifiers, Storage};
use super::{Parser, warning};
use crate::tree::{Flags, GlobalId};
use crate::types::Qualifiers;

impl Parser<'_, '_> {
    /// For a function or an object that is not a parameter. The declaration stands even after an error.
    pub(super) fn check_declaration(&mut self, specifiers: &Specifiers, declarator: &Declarator) {
        let Declarator { location, ty, ref attributes, .. } = *declarator;
        let (types, in_block) = (self.types(), self.scopes.depth() > 0);
        let is_function = types.is_function(ty);
        let is_automatic =
            in_block && !is_function && !matches!(specifiers.storage, Some(Storage::Static | Storage::Extern));
        let problem = match specifiers.storage {
            Some(Storage::Static | Storage::Register) if is_function && in_block => {
                "is a function in a block, so it can only be 'extern'"
            }
            _ if is_function && specifiers.thread_local => "is a function, so it cannot be thread-local",
            _ if is_automatic && attributes.section.is_some() => "is automatic, so it cannot have a section",
            Some(Storage::Static) if attributes.has(Flags::WEAK) && !attributes.has(Flags::WEAK_REFERENCE) => {
                "is 'static', so it cannot be weak"
            }
            _ if declarator.array_qualifiers != Qualifiers::NONE => {
                "is not a parameter, so its brackets cannot hold qualifiers"
            }
            _ if ty.qualifiers().contains(Qualifiers::RESTRICT) && !types.is_pointer(ty) && !types.is_array(ty) => {
                "is not a pointer, so it cannot be 'restrict'"
            }
            _ => return self.warn_of_declaration(specifiers, declarator),
        };
        if self.require_known(ty).is_ok() {
            self.error(location, format!("'{}' {problem}", self.text(declarator.name.unwrap_or_default())));
        }
    }

    fn warn_of_declaration(&mut self, specifiers: &Specifiers, declarator: &Declarator) {
        let location = declarator.location;
        if specifiers.inline && !self.types().is_function(declarator.ty) {
            warning!(self, Constraint, location, "only a function can be 'inline'");
        }
        let Some(parameters) = declarator.parameters.as_ref().filter(|parameters| !parameters.prototyped) else {
            return;
        };
        if parameters.locals.is_empty() {
            warning!(self, StrictPrototypes, location, "this declaration is not a prototype");
        } else {
            warning!(self, Constraint, location, "only a definition can name its parameters without their types");
        }
    }

    /// Adds a declaration's attributes and `asm` label to those before it. As in GCC, the first section or label stays.
    pub(super) fn merge_attributes(&mut self, id: GlobalId, declarator: &Declarator) {
        let global = &mut self.unit.globals[id];
        let (section, label) = (global.attributes.section, global.symbol);
        global.attributes.merge(&declarator.attributes);
        global.attributes.section = section.or(global.attributes.section);
        global.symbol = label.or(declarator.asm_label);
        for (earlier, later) in [(section, declarator.attributes.section), (label, declarator.asm_label)] {
            if let Some((earlier, later)) = earlier.zip(later).filter(|(earlier, later)| earlier != later) {
                warning!(
                    self,
                    Attributes,
                    declarator.location,
                    "ignoring '{}': an earlier declaration says '{}'",
                    self.text(later),
                    self.text(earlier)
                );
            }
        }
    }
}
