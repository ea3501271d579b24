//! Function definitions.

use super::Parser;
use super::declarator::Naming;
use crate::check::{Declarator, Meaning, Parameters, Parsed, Role, Space, Specifiers, Storage, fail, warning};
use crate::options::Standard;
use crate::token::Punct;
use crate::tree::{Attributes, Definition, FunctionBody, GlobalId, Local, LocalId, StatementKind};
use crate::types::Type;

impl Parser<'_, '_> {
    pub(super) fn function_definition(&mut self, specifiers: &Specifiers, declarator: Declarator) -> Parsed<()> {
        let (name, location) = (declarator.name.unwrap_or_default(), declarator.location);
        if self.checker.scopes.depth() > 0 {
            return self.nested_definition(specifiers, declarator);
        }
        if specifiers.storage == Some(Storage::Typedef) {
            fail!(self.checker, location, "a typedef cannot have a body");
        }
        self.checker.check_role(Role::Function, specifiers, &declarator);
        let was_declared =
            self.checker.scopes.linked(name).is_some_and(|global| !self.checker.unit.globals[global].implicit);
        let global = self.checker.declare_linked(specifiers, &declarator)?;
        self.checker.note_availability(name, Meaning::Global(global), &declarator.attributes);
        if !was_declared && !specifiers.inline {
            self.checker.warn_of_undeclared_definition(global, location);
        }
        self.function_body(global, specifiers, declarator)
    }

    pub(super) fn function_body(
        &mut self,
        global: GlobalId,
        specifiers: &Specifiers,
        mut declarator: Declarator,
    ) -> Parsed<()> {
        let parameters = declarator.parameters.take().unwrap_or_default();
        self.checker.begin_definition(global, specifiers, &declarator)?;
        self.checker.own_parameters(&parameters);
        self.checker.scopes.enter();
        let parameters = self.declare_parameters(global, parameters)?;
        let (block, end) = self.function_block()?;
        let labels_taken = self.checker.finish_jumps();
        let Some(state) = self.checker.function.take() else { unreachable!("a function is being defined") };
        let body = FunctionBody {
            parameters,
            block,
            end,
            labels_taken,
            calls_returns_twice: state.calls_returns_twice,
            forwards_arguments: state.forwards_arguments,
            measures_objects: state.measures_objects,
        };
        self.checker.warn_of_flow(global, &body);
        self.checker.unit.globals[global].definition = Definition::Function(Box::new(body));
        Ok(())
    }

    /// Brings the parameters into the body's scope, and pairs each with the type in which it arrives.
    fn declare_parameters(&mut self, global: GlobalId, mut list: Parameters) -> Parsed<Vec<(LocalId, Type)>> {
        if let Some(location) = list.unspecified_length {
            self.checker.refuse_unspecified_length(location);
        }
        for binding in &list.others {
            self.checker.scopes.bind(binding.name, binding.meaning);
        }
        for &local in &list.locals {
            let Local { name, location, .. } = self.checker.unit.locals[local];
            if let Some(name) = name {
                _ = self.checker.check_unused_name(name, location);
                self.checker.warn_of_shadowing(name, location);
                self.checker.scopes.bind(name, Meaning::Local(local));
            } else {
                self.checker.feature(location, Standard::C23, "unnamed parameters in a definition");
            }
        }
        if !list.prototyped {
            warning!(
                self.checker,
                OldStyleDefinition,
                self.checker.unit.globals[global].location,
                "this definition has the old style"
            );
            if self.is_c23() {
                self.checker.extension(self.previous, "definitions in the old style");
            }
            self.old_style_parameter_declarations()?;
            list.lengths.append(&mut self.checker.pending_lengths);
        }
        for &length in &list.lengths {
            self.checker.emit(StatementKind::Expression(length), self.checker.location(length));
        }
        self.checker.passed_types(global, &list)
    }

    /// The declarations between an identifier list and the body.
    fn old_style_parameter_declarations(&mut self) -> Parsed<()> {
        while self.starts_specifiers(self.token) {
            let specifiers = self.specifiers(Attributes::default())?;
            if self.token.is(Punct::Semicolon) {
                warning!(self.checker, Constraint, specifiers.location, "this declares no parameter");
            }
            while !self.token.is(Punct::Semicolon) {
                let declarator = self.declarator(&specifiers, Naming::Required)?;
                let name = declarator.name.unwrap_or_default();
                let declared: Local = self.checker.parameter_local(&specifiers, &declarator)?;
                match self.checker.scopes.find_here(Space::Ordinary, name) {
                    Some(Meaning::Local(id)) if !self.checker.unit.locals[id].is_parameter => {
                        self.checker.unit.locals[id] = declared
                    }
                    _ => {
                        fail!(self.checker, declarator.location, "'{}' is not an undeclared parameter", self.text(name))
                    }
                }
                if !self.eat(Punct::Comma) {
                    break;
                }
            }
            self.expect(Punct::Semicolon)?;
        }
        Ok(())
    }
}
