//! The entries for calls, which give a debugger the values that parameters had on entry.
//!
//! gdb takes such a value only from a call whose target is the function at hand, and only if no chain of tail calls
//! can have led back to that function. Every tail call is therefore listed. Its target is not, so gdb assumes the worst.

use std::ops::Range;

use gimli::write::{Address, AttributeValue, UnitEntryId};

use super::Describer;
use crate::compiled::{Form, Symbol};
use crate::object::dwarf_writer::address;
use crate::object::unit::{Code, SymbolId};
use crate::variables::{CallSite, Term};

impl Describer<'_> {
    /// Describes the calls in one stretch of a piece, whose entry is `function`.
    pub(super) fn describe_calls(&mut self, function: UnitEntryId, piece: usize, code: &Code, stretch: Range<u32>) {
        if self.unit.dwarf_version() < 5 {
            return;
        }
        for call in code.whereabouts.calls.iter().filter(|call| stretch.contains(&(call.end - 1))) {
            self.set_flag(function, gimli::DW_AT_call_all_tail_calls, true);
            let end = match code.form {
                Form::Bytes if stretch.start == 0 => {
                    Address::Symbol { symbol: code.start.index(), addend: call.end.into() }
                }
                _ => address(self.label(piece, call.end)),
            };
            let entry = self.dwarf.unit.add(function, gimli::DW_TAG_call_site);
            self.set(entry, gimli::DW_AT_call_return_pc, AttributeValue::Address(end));
            self.set_flag(entry, gimli::DW_AT_call_tail_call, call.callee.is_none());
            call.callee.into_iter().for_each(|callee| self.set_callee(entry, callee));
            self.describe_arguments(entry, call);
        }
    }

    /// A function of this unit goes by its address, and any other by a declaration of its name.
    fn set_callee(&mut self, entry: UnitEntryId, callee: Symbol) {
        if let Some(target) = self.expression(&[Term::Symbol(callee)]) {
            return self.set(entry, gimli::DW_AT_call_target, AttributeValue::Exprloc(target));
        }
        let declaration = self.callees.get(&callee).copied().unwrap_or_else(|| {
            let declaration = self.dwarf.unit.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram);
            self.set_text(declaration, gimli::DW_AT_name, self.unit.symbol(SymbolId(callee)).name);
            [gimli::DW_AT_external, gimli::DW_AT_declaration]
                .into_iter()
                .for_each(|it| self.set_flag(declaration, it, true));
            *self.callees.entry(callee).or_insert(declaration)
        });
        self.set(entry, gimli::DW_AT_call_origin, AttributeValue::UnitRef(declaration));
    }

    fn describe_arguments(&mut self, entry: UnitEntryId, call: &CallSite) {
        for (register, value) in &call.arguments {
            if let (Some(place), Some(value)) =
                (self.expression(&[Term::InRegister(*register)]), self.expression(value))
            {
                let argument = self.dwarf.unit.add(entry, gimli::DW_TAG_call_site_parameter);
                self.set(argument, gimli::DW_AT_location, AttributeValue::Exprloc(place));
                self.set(argument, gimli::DW_AT_call_value, AttributeValue::Exprloc(value));
            }
        }
    }
}
