//! Labels, `goto` and `case`.

use super::Parser;
use crate::check::{Meaning, Parsed, Space, fail};
use crate::token::{Punct, Token, TokenKind};
use crate::tree::{Attributes, LabelId};

impl Parser<'_, '_> {
    /// Reads the name of a label that is used.
    pub(super) fn label_reference(&mut self) -> Parsed<LabelId> {
        let location = self.token.location;
        let name = self.identifier()?;
        if self.checker.function.is_none() {
            fail!(self.checker, location, "the label '{}' is used outside a function", self.text(name));
        }
        let id = self.checker.own_label(name, location)?;
        let label = &mut self.checker.unit.labels[id];
        (label.used, label.named_later) = (true, label.position.is_some());
        Ok(id)
    }

    /// Reads the name of a label that is jumped to from here.
    pub(super) fn jump_target(&mut self) -> Parsed<LabelId> {
        let (location, label) = (self.token.location, self.label_reference()?);
        self.checker.jump_to(label, location);
        Ok(label)
    }

    /// The same after a plain `goto`, which may also leave a nested function.
    pub(super) fn goto_target(&mut self) -> Parsed<LabelId> {
        let Token { kind, name, location, .. } = self.token;
        match (kind == TokenKind::Identifier).then(|| self.checker.jump_out(name, location)).flatten() {
            Some(label) => self.identifier().map(|_| label),
            None => self.jump_target(),
        }
    }

    /// What follows `__label__`.
    pub(super) fn local_labels(&mut self) -> Parsed<()> {
        loop {
            let (location, name) = (self.token.location, self.identifier()?);
            if self.checker.scopes.find_here(Space::Label, name).is_some() {
                return Err(self.checker.redefinition(name, location, None));
            }
            let label = self.checker.new_label(Some(name), location);
            self.checker.scopes.bind(name, Meaning::Label(label));
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semicolon);
            }
        }
    }

    pub(super) fn named_label(&mut self, mut attributes: Attributes) -> Parsed<()> {
        let (location, name) = (self.token.location, self.identifier()?);
        self.expect(Punct::Colon)?;

        if self.token.is_keyword(crate::keyword::Keyword::Attribute) {
            self.attributes(&mut attributes)?;
        }
        self.checker.define_label(name, &attributes, location)
    }

    /// A `case` or `default` label.
    pub(super) fn case_label(&mut self, is_default: bool) -> Parsed<()> {
        let location = self.advance().location;
        let range = if is_default { None } else { Some(self.integer_range()?) };
        self.expect(Punct::Colon)?;
        self.checker.define_case(range, location)
    }
}
