//! The attributes that change the [`Conventions`] of one function. Each becomes the setting that the back end reads.

use firth::Conventions;
use firth::ir::Attributes as Code;

use super::Parser;
use crate::check::{Parsed, fail};
use crate::features::SETTINGS;
use crate::token::Punct;
use crate::tree::{Attributes, Flags};

impl Parser<'_, '_> {
    /// Reads the arguments of such an attribute, if it has any.
    pub(super) fn convention(&mut self, setting: &str, has_arguments: bool, into: &mut Attributes) -> Parsed<()> {
        let location = self.token.location;
        let value = match setting {
            _ if !has_arguments || !setting.ends_with('=') => String::new(),
            "patchable-function-entry=" => {
                let total = self.integer_constant()?;
                format!("{total}:{}", if self.eat(Punct::Comma) { self.integer_constant()? } else { 0 })
            }
            _ => self.narrow_string()?,
        };
        let setting = format!("{setting}{value}");
        if Conventions::default().with(&setting).is_none() {
            fail!(self.checker, location, "'{value}' is not a value that this attribute takes");
        }
        if setting == "naked" {
            into.set(Flags::NAKED.with(Flags::NO_INLINE).with(Flags::OPAQUE).with(Flags::NO_PROFILE));
            into.code |= Code::NO_CANARY | Code::NO_TAIL_CALLS;
        } else if setting == "no-entry-mark" {
            into.set(Flags::NO_TRACK);
        } else if setting.starts_with("indirect-branch=thunk") {
            into.code |= Code::NO_JUMP_TABLES;
        }
        let place = SETTINGS.iter().position(|entry| setting.starts_with(entry.1)).expect("it is one of the table's");
        into.conventions[place] = self.checker.context().names.intern(&setting);
        Ok(())
    }
}
