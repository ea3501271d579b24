//! String literals and `__func__` as nodes.

use super::{Checker, warning};
use crate::name::Name;
use crate::options::Standard;
use crate::source::Location;
use crate::tree::{ExprId, ExprKind, StringId, StringLiteral};
use crate::types::{ArrayLength, Qualifiers, Type};

fn narrow_literal(text: &str) -> StringLiteral {
    StringLiteral { bytes: [text.as_bytes(), b"\0"].concat(), width: 1, is_object: false }
}

impl Checker<'_, '_> {
    pub fn string_reference(&mut self, string: StringId, element: Type, location: Location) -> ExprId {
        let length = self.unit.strings[string].bytes.len() as u64 / self.types().size_of(element);
        let ty = self.unit.types.array_of(element, ArrayLength::Fixed(length));
        self.make(ExprKind::String(string), ty, location)
    }

    /// A string literal with this text.
    pub fn string_of(&mut self, text: &str, location: Location) -> ExprId {
        let string = self.unit.strings.push(narrow_literal(text));
        self.string_reference(string, self.types().char, location)
    }

    /// Checks a use of `__func__`, which has this spelling.
    pub fn check_function_name(&mut self, spelling: Name, location: Location) {
        if self.function.is_none() {
            warning!(self, Constraint, location, "'{}' is used outside a function", self.text(spelling));
        } else if self.text(spelling) == "__func__" {
            self.feature(location, Standard::C99, "'__func__'");
        } else {
            self.extension(location, "this name for '__func__'");
        }
    }

    /// `__func__`.
    pub fn function_name(&mut self, location: Location) -> ExprId {
        let Some(function) = &self.function else { return self.string_of("", location) };
        let text = narrow_literal(self.text(self.unit.globals[function.global].name));
        let text = StringLiteral { is_object: true, ..text };
        let string = function.name_string.unwrap_or_else(|| self.unit.strings.push(text));
        self.function.iter_mut().for_each(|function| function.name_string = Some(string));
        self.string_reference(string, self.types().char.with(Qualifiers::CONST), location)
    }
}
