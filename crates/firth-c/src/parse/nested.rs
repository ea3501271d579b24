//! The definitions of GNU C's nested functions.

use super::Parser;
use crate::check::{Declarator, Parsed, Role, Specifiers, Storage, fail};

impl Parser<'_, '_> {
    pub(super) fn nested_definition(&mut self, specifiers: &Specifiers, declarator: Declarator) -> Parsed<()> {
        let location = declarator.location;
        if self.checker.function.is_none() || specifiers.storage.is_some_and(|storage| storage != Storage::Auto) {
            let reported = self.checker.error(location, "a nested function cannot have this storage class");
            self.checker.context().note(specifiers.location, "is a '}' missing before this definition?");
            self.checker.excuse(declarator.name.unwrap_or_default());
            return Err(reported);
        }
        if self.types().signature(declarator.ty).is_some_and(|signature| signature.microsoft) {
            fail!(self.checker, location, "a nested function cannot be 'ms_abi'");
        }
        self.checker.extension(location, "nested functions");
        if self
            .checker
            .preprocessor
            .context
            .sources
            .position(specifiers.location)
            .is_some_and(|start| start.column == 1)
        {
            self.unindented_definition.get_or_insert(specifiers.location);
        }
        self.checker.check_role(Role::Function, specifiers, &declarator);
        let id = self.checker.declare_nested(&declarator)?;
        self.checker.unit.globals[id].inline |= specifiers.inline;
        let first_label = self.checker.unit.labels.len();
        self.checker.enclosing_functions.extend(self.checker.function.take());
        let result = self.nested(|parser| parser.function_body(id, specifiers, declarator));
        self.checker.function = self.checker.enclosing_functions.pop();
        let labels = first_label..self.checker.unit.labels.len();
        self.checker.jumps().foreign_labels.push(labels);
        result
    }
}
