//! The warning about an alias whose callers would pass or expect other values than the function behind it.

use rustc_hash::FxHashMap;

use crate::check::{Checker, warning};
use crate::tree::{Flags, GlobalId};
use crate::types::{Type, Types};

impl Checker<'_, '_> {
    pub fn warn_of_mismatched_aliases(&mut self) {
        let globals = &self.unit.globals;
        let is_alias = |&id: &GlobalId| {
            globals[id].attributes.alias.is_some() && !globals[id].attributes.has(Flags::WEAK_REFERENCE)
        };
        let aliases: Vec<GlobalId> = globals.keys().filter(is_alias).collect();
        if aliases.is_empty() {
            return;
        }
        let defined = globals.keys().filter(|&id| globals[id].body().is_some());
        let by_symbol: FxHashMap<_, _> =
            defined.map(|id| (globals[id].symbol.unwrap_or(globals[id].name), id)).collect();
        for id in aliases {
            let alias = &self.unit.globals[id];
            let Some(&target) = alias.attributes.alias.and_then(|name| by_symbol.get(&name)) else { continue };
            let (name, location, ours, theirs) = (alias.name, alias.location, alias.ty, self.unit.globals[target].ty);
            if self.types().are_called_differently(ours, theirs) {
                let (ours, theirs) = (self.describe(ours), self.describe(theirs));
                warning!(self, AttributeAlias, location, "'{}' is {ours}, but an alias of {theirs}", self.text(name));
            }
        }
    }
}

impl Types {
    fn are_called_differently(&self, left: Type, right: Type) -> bool {
        let prototype = |ty| self.signature(ty).filter(|signature| signature.prototyped);
        let Some((left, right)) = prototype(left).zip(prototype(right)) else { return false };
        (left.parameters.len(), left.variadic) != (right.parameters.len(), right.variadic)
            || !self.are_passed_alike(left.result, right.result)
            || left.parameters.iter().zip(&right.parameters).any(|(&left, &right)| !self.are_passed_alike(left, right))
    }

    /// As in GCC, only the machine's view counts: all pointers are alike, and so are `long` and `long long`.
    fn are_passed_alike(&self, left: Type, right: Type) -> bool {
        let both = |is: fn(&Types, Type) -> bool| is(self, left) && is(self, right);
        if both(Types::is_arithmetic) {
            let view = |ty| (self.size_of(ty), self.is_integer(ty), self.is_integer(ty) && self.is_signed(ty));
            return view(left) == view(right);
        }
        both(Types::is_pointer) || self.compatible_unqualified(left, right)
    }
}
