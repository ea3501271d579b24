//! The table of macros.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut, Range};

use super::builtin::Builtin;
use crate::lex::Lexer;
use crate::name::{Name, Names};
use crate::source::Location;
use crate::token::Token;

/// One definition. It stays valid after `#undef`, for an expansion in progress or a `pop_macro`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct MacroId(NonZeroU32);

impl MacroId {
    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

pub(super) struct Macro {
    /// Where its name stands in the `#define`.
    pub location: Location,
    /// Set while its replacement is rescanned, so that it does not expand within itself.
    pub is_active: bool,
    pub form: Form,
}

pub(super) enum Form {
    /// Placed just after the name. Of the thousands of macros in its headers a program uses a few, so those that can
    /// give no message are parsed on first use.
    Unparsed(Lexer),
    Parsed(Definition),
    Builtin(Builtin),
}

#[derive(Clone, Default)]
pub(super) struct Definition {
    pub is_function_like: bool,
    /// Whether the last parameter takes all remaining arguments.
    pub is_variadic: bool,
    /// Whether the body has no `#`, `##` or `__VA_OPT__`.
    pub is_plain: bool,
    /// In [`Macros::parameters`].
    pub parameters: Range<usize>,
    /// In [`Macros::items`].
    pub body: Range<usize>,
}

/// One operand of a macro's body.
#[derive(Clone, Copy)]
pub(super) struct Item {
    pub token: Token,
    pub role: Role,
    /// Whether `#` comes before it.
    pub is_stringified: bool,
    /// Whether `##` comes before it.
    pub pastes_left: bool,
    /// Whether `##` comes after it.
    pub pastes_right: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Parameter(u32),
    /// `__VA_OPT__`, whose contents are this many of the following items.
    Optional(u32),
}

impl Item {
    /// Whether an argument is put here as it was written, without having its macros replaced.
    pub fn takes_raw_argument(self) -> bool {
        self.is_stringified || self.pastes_left || self.pastes_right
    }
}

#[derive(Default)]
pub(super) struct Macros {
    by_name: Vec<Option<MacroId>>,
    macros: Vec<Macro>,
    pub parameters: Vec<Name>,
    pub items: Vec<Item>,
    /// What `#pragma push_macro` has saved.
    saved: Vec<(Name, Option<MacroId>)>,
}

impl Macros {
    #[inline(always)]
    pub fn get(&self, name: Name) -> Option<MacroId> {
        self.by_name.get(name.index()).copied().flatten()
    }

    pub fn define(&mut self, name: Name, location: Location, form: Form) {
        self.bind(name, Some(MacroId(NonZeroU32::MIN.saturating_add(self.macros.len() as u32))));
        self.macros.push(Macro { location, is_active: false, form });
    }

    pub fn undefine(&mut self, name: Name) {
        self.bind(name, None);
    }

    pub fn push(&mut self, name: Name) {
        self.saved.push((name, self.get(name)));
    }

    pub fn pop(&mut self, name: Name) {
        if let Some(index) = self.saved.iter().rposition(|saved| saved.0 == name) {
            let (_, id) = self.saved.remove(index);
            self.bind(name, id);
        }
    }

    fn bind(&mut self, name: Name, id: Option<MacroId>) {
        if name.index() >= self.by_name.len() {
            self.by_name.resize((name.index() + 1).next_power_of_two(), None);
        }
        self.by_name[name.index()] = id;
    }

    /// Whether two definitions are the same, as C requires of a redefinition.
    pub fn are_identical(&self, first: &Definition, second: &Definition, names: &Names) -> bool {
        let shape = |definition: &Definition| (definition.is_function_like, definition.is_variadic);
        let body = |definition: &Definition| {
            self.items[definition.body.clone()].iter().map(|item| {
                let Token { kind, flags, name, .. } = item.token;
                (kind, flags, names.bytes(name), item.role, item.is_stringified, item.pastes_right)
            })
        };
        shape(first) == shape(second)
            && self.parameters[first.parameters.clone()] == self.parameters[second.parameters.clone()]
            && body(first).eq(body(second))
    }
}

impl Index<MacroId> for Macros {
    type Output = Macro;

    fn index(&self, id: MacroId) -> &Macro {
        &self.macros[id.index()]
    }
}

impl IndexMut<MacroId> for Macros {
    fn index_mut(&mut self, id: MacroId) -> &mut Macro {
        &mut self.macros[id.index()]
    }
}
