//! The record of the files that were entered and the macros that were defined, for `-E` and for debuggers.

use std::ops::Range;

use firth::ir::debug::MacroStep;

use super::Preprocessor;
use super::macros::{MacroId, Role};
use crate::source::{FileId, Location};
use crate::token::{Flags, Token};

/// Something that happened between two tokens.
pub(super) enum Event {
    /// Reading goes on from this place.
    File(Location, Transition),
    /// A name was defined or undefined.
    Macro(Token, Option<MacroId>),
    /// The string of an `#ident`.
    Ident(Token),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Transition {
    Enter,
    Return,
    Renumber,
}

impl Preprocessor<'_> {
    pub(super) fn record(&mut self, event: Event) {
        if let Some(events) = &mut self.events {
            events.push(event);
        }
    }

    /// What has happened to the macros, from the start of the main file to its end.
    pub(crate) fn macro_history(&mut self) -> Vec<MacroStep<FileId>> {
        let (Some(events), Some(main)) = (self.events.take(), self.context.sources.main_file()) else {
            return Vec::new();
        };
        let mut steps = vec![MacroStep::Enter { line: 0, file: main }];
        // Whatever is defined before the main file has no line.
        let mut has_begun = false;
        for event in events {
            let sources = &self.context.sources;
            let file = |location| sources.position(location).map_or(main, |position| position.file);
            let line = |location| sources.position(location).filter(|_| has_begun).map_or(0, |position| position.line);
            match event {
                Event::File(start, _) if !has_begun => has_begun = file(start) == main,
                Event::File(start, Transition::Enter) => steps
                    .push(MacroStep::Enter { line: sources.included_from(start).map_or(0, line), file: file(start) }),
                Event::File(_, Transition::Return) => steps.push(MacroStep::Leave),
                Event::Macro(name, id) => {
                    let (line, mut text) = (line(name.location), name.spelling(&self.context.names).to_vec());
                    id.inspect(|&id| self.spell_definition(id, &mut text));
                    let text = String::from_utf8_lossy(&text).into_owned();
                    steps.push(if id.is_some() {
                        MacroStep::Define { line, text }
                    } else {
                        MacroStep::Undefine { line, text }
                    });
                }
                Event::File(_, Transition::Renumber) | Event::Ident(_) => {}
            }
        }
        steps.push(MacroStep::Leave);
        steps
    }

    /// Appends what follows a macro's name in its definition.
    pub(super) fn spell_definition(&mut self, id: MacroId, text: &mut Vec<u8>) {
        let Some(definition) = self.definition(id) else { return };
        if definition.is_function_like {
            let parameters = &self.macros.parameters[definition.parameters];
            let names: Vec<&str> = parameters.iter().map(|&name| self.context.names.text(name)).collect();
            let (list, dots) = (names.join(","), if definition.is_variadic { "..." } else { "" });
            text.extend(format!("({}{dots})", list.trim_end_matches("__VA_ARGS__")).bytes());
        }
        text.push(b' ');
        self.spell_body(definition.body, text);
    }

    fn spell_body(&self, mut items: Range<usize>, text: &mut Vec<u8>) {
        while let Some(index) = items.next() {
            let item = self.macros.items[index];
            if item.pastes_left {
                text.extend(b" ##");
            }
            text.extend(item.token.flags.has(Flags::SPACE).then_some(b' '));
            text.extend(item.is_stringified.then_some(b'#'));
            text.extend(item.token.spelling(&self.context.names));
            if let Role::Optional(length) = item.role {
                items.start += length as usize;
                text.push(b'(');
                self.spell_body(index + 1..items.start, text);
                text.push(b')');
            }
        }
    }
}
