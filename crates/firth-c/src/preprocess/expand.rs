//! Macro expansion: recognising a use, collecting its arguments and rescanning its replacement.
//!
//! A replacement is pushed, reversed, on one stack of pending tokens, and its macro stays *active* until a token is read
//! from below the height at which it began. A name that is read while its macro is active is marked, and never expands
//! again (C17 6.10.3.4). An argument is expanded by pushing it on the same stack, above an end token. Arguments live on
//! a second stack, so once both have grown an expansion allocates nothing.

use std::ops::Range;

use super::Preprocessor;
use super::macros::{Definition, Form, MacroId};
use crate::context::Context;
use crate::diagnostic::Warning;
use crate::options::Standard;
use crate::source::Location;
use crate::token::{Flags, Punct, Token, TokenKind};

/// How deeply macro uses may nest within one another's arguments.
const MAX_ARGUMENT_DEPTH: u32 = 1024;
/// How many tokens may be copied for one use of a macro in a file, counting all that it leads to.
const MAX_TOKENS_COPIED: usize = 1 << 25;

#[derive(Default)]
pub(super) struct Expander {
    /// The next token is the last.
    pub pending: Vec<Token>,
    /// The active macros, each with the height of `pending` below its replacement.
    active: Vec<(MacroId, usize)>,
    pub arguments: Vec<Argument>,
    pub argument_tokens: Vec<Token>,
    /// Where a replacement is put together.
    pub replacement: Vec<Token>,
    /// The spacing before a macro's name, on its way to the next token.
    carried: Flags,
    /// How many arguments are being expanded.
    pub depth: u32,
    tokens_copied: usize,
}

/// Ranges of [`Expander::argument_tokens`].
#[derive(Clone)]
pub(super) struct Argument {
    pub raw: Range<usize>,
    /// Computed only if the body needs it.
    pub expanded: Option<Range<usize>>,
}

/// A macro's use, with its arguments collected.
pub(super) struct Invocation {
    pub name: Token,
    pub definition: Definition,
    /// In [`Expander::arguments`].
    pub first_argument: usize,
    /// Whether the variable arguments were left out, comma and all.
    pub omits_variable_arguments: bool,
}

impl Preprocessor<'_> {
    /// The next token, with no macro replaced. An end token is never consumed.
    #[inline(always)]
    pub(super) fn next_raw(&mut self) -> Token {
        self.leave_finished_macros();
        let expander = &mut self.expander;
        match expander.pending.last() {
            None => self.lexer.next(self.context),
            Some(&token) => {
                if token.kind != TokenKind::End {
                    expander.pending.pop();
                }
                token
            }
        }
    }

    /// Lets the macros whose replacements have all been read expand again.
    #[inline(always)]
    pub(super) fn leave_finished_macros(&mut self) {
        let Expander { active, pending, .. } = &mut self.expander;
        while let Some((id, _)) = active.pop_if(|&mut (_, height)| pending.len() <= height) {
            self.macros[id].is_active = false;
        }
    }

    /// Gives back the token just read.
    pub(super) fn unread(&mut self, token: Token) {
        if token.kind != TokenKind::End {
            self.expander.pending.push(token);
        }
    }

    /// The next token that is not a macro to replace.
    pub(super) fn next_expanded(&mut self) -> Token {
        loop {
            let mut token = self.next_raw();
            token.flags |= std::mem::take(&mut self.expander.carried);
            let Some(id) = self.expandable_macro(&mut token) else { return token };
            if self.context.diagnostics.has_stopped() {
                return self.end_token();
            }
            if !self.expand(id, token) {
                return token;
            }
            self.expander.carried = token.flags.spacing();
        }
    }

    /// The macro that `token` names, unless it is active: then the token is marked for good.
    #[inline(always)]
    fn expandable_macro(&self, token: &mut Token) -> Option<MacroId> {
        if token.kind != TokenKind::Identifier || token.flags.has(Flags::NO_EXPAND) {
            return None;
        }
        let id = self.macros.get(token.name)?;
        if self.macros[id].is_active {
            token.flags |= Flags::NO_EXPAND;
            return None;
        }
        Some(id)
    }

    /// Pushes the replacement of a macro. Returns false if its name is to stay as it is.
    #[inline(never)]
    fn expand(&mut self, id: MacroId, name: Token) -> bool {
        if let Form::Builtin(builtin) = self.macros[id].form {
            return self.expand_builtin(builtin, name);
        }
        let Some(definition) = self.definition(id) else { return false };
        if self.expander.active.is_empty() && self.expander.depth == 0 {
            self.expander.tokens_copied = 0;
        }
        if definition.is_function_like {
            let next = self.next_raw();
            if !next.is(Punct::LeftParen) {
                self.unread(next);
                return false;
            }
        }
        let (first_argument, first_token) = (self.expander.arguments.len(), self.expander.argument_tokens.len());
        let mut invocation = Invocation { name, definition, first_argument, omits_variable_arguments: false };
        let is_valid = !invocation.definition.is_function_like
            || self.collect_arguments(&invocation) && self.match_arguments(&mut invocation, id);
        if is_valid {
            let height = self.expander.pending.len();
            self.push_replacement(&invocation);
            self.macros[id].is_active = true;
            self.expander.active.push((id, height));
        }
        self.expander.arguments.truncate(first_argument);
        self.expander.argument_tokens.truncate(first_token);
        is_valid
    }

    /// Reads the arguments of a use, from after its `(`.
    fn collect_arguments(&mut self, invocation: &Invocation) -> bool {
        let Definition { is_variadic, parameters, .. } = &invocation.definition;
        let variable_argument =
            if *is_variadic { invocation.first_argument + parameters.len() - 1 } else { usize::MAX };
        let mut start = self.expander.argument_tokens.len();
        let mut depth = 0u32;
        loop {
            let mut token = self.next_raw();
            let ends_argument = match token.kind {
                TokenKind::End => {
                    let message = format!("unterminated argument list for macro {}", self.describe(invocation.name));
                    self.context.error(invocation.name.location, message);
                    return false;
                }
                TokenKind::Punct(Punct::Hash) if token.flags.has(Flags::DIRECTIVE) => {
                    self.directive(token);
                    continue;
                }
                TokenKind::Punct(Punct::Comma) => depth == 0 && self.expander.arguments.len() != variable_argument,
                TokenKind::Punct(Punct::RightParen) if depth == 0 => true,
                TokenKind::Punct(Punct::LeftParen) | TokenKind::Pragma => {
                    depth += 1;
                    false
                }
                TokenKind::Punct(Punct::RightParen) | TokenKind::PragmaEnd => {
                    depth = depth.saturating_sub(1);
                    false
                }
                _ => false,
            };
            if ends_argument {
                let end = self.expander.argument_tokens.len();
                self.expander.arguments.push(Argument { raw: start..end, expanded: None });
                if token.is(Punct::RightParen) {
                    return true;
                }
                start = end;
            } else {
                self.expandable_macro(&mut token);
                token = self.within_line(token);
                token.flags = token.flags.without(Flags::LINE_START);
                self.expander.argument_tokens.push(token);
            }
        }
    }

    /// Makes the arguments correspond to the parameters, one for one.
    fn match_arguments(&mut self, invocation: &mut Invocation, id: MacroId) -> bool {
        let Definition { is_variadic, parameters, .. } = &invocation.definition;
        let arguments = &self.expander.arguments[invocation.first_argument..];
        let (given, wanted) = (arguments.len(), parameters.len());
        let is_empty = given == 1 && arguments[0].raw.is_empty();
        if given == wanted || is_empty && wanted == 0 {
            invocation.omits_variable_arguments = *is_variadic && is_empty && !self.context.options.strict;
        } else if *is_variadic && given + 1 == wanted {
            invocation.omits_variable_arguments = true;
            let is_users = |context: &Context| !context.sources.is_in_system_header(self.macros[id].location);
            if self.context.may_warn(Warning::Pedantic)
                && self.context.options.standard < Standard::C23
                && is_users(self.context)
            {
                let message = "ISO C does not let the arguments for a macro's '...' be left out before C23";
                self.context.warn(Warning::Pedantic, invocation.name.location, message);
            }
            self.expander.arguments.push(Argument { raw: 0..0, expanded: None });
        } else {
            let (at_least, wanted) = if *is_variadic { ("at least ", wanted - 1) } else { ("", wanted) };
            let (name, plural) = (self.describe(invocation.name), if wanted == 1 { "" } else { "s" });
            let message = format_args!("macro {name} takes {at_least}{wanted} argument{plural}, but is given {given}");
            self.context.error(invocation.name.location, message);
            self.context.note(self.macros[id].location, format_args!("{name} is defined here"));
            return false;
        }
        true
    }

    /// Replaces the macros in one argument, as if it were the rest of the file.
    pub(super) fn expand_argument(&mut self, index: usize, used_at: Location) {
        let Argument { raw, expanded: None } = self.expander.arguments[index].clone() else { return };
        let names_macro = |token: &Token| token.kind == TokenKind::Identifier && self.macros.get(token.name).is_some();
        let mut expanded = raw.clone();
        if self.expander.argument_tokens[raw.clone()].iter().any(names_macro) && self.charge(2 * raw.len(), used_at) {
            let (end, height) = (self.end_token(), self.expander.pending.len());
            self.expander.pending.push(end);
            self.expander.pending.extend(self.expander.argument_tokens[raw].iter().rev());
            expanded.start = self.expander.argument_tokens.len();
            self.nested(used_at, |this| {
                loop {
                    let token = this.next_expanded();
                    if token.kind == TokenKind::End {
                        break;
                    }
                    this.expander.argument_tokens.push(token);
                }
            });
            expanded.end = self.expander.argument_tokens.len();
            self.expander.pending.truncate(height);
        }
        self.expander.arguments[index].expanded = Some(expanded);
    }

    /// Runs `read`, which replaces macros in the operands of another macro, unless that would nest too deeply.
    pub(super) fn nested<T: Default>(&mut self, used_at: Location, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.expander.depth == MAX_ARGUMENT_DEPTH {
            self.context.fatal(used_at, format_args!("macro arguments are nested more than {MAX_ARGUMENT_DEPTH} deep"));
            return T::default();
        }
        self.expander.depth += 1;
        let result = read(self);
        self.expander.depth -= 1;
        result
    }

    /// Counts tokens against the limit for one expansion. Returns false once it is passed.
    #[inline]
    pub(super) fn charge(&mut self, tokens: usize, used_at: Location) -> bool {
        self.expander.tokens_copied += tokens;
        let is_within_limit = self.expander.tokens_copied <= MAX_TOKENS_COPIED;
        if !is_within_limit {
            self.context
                .fatal(used_at, format_args!("expanding this macro takes more than {MAX_TOKENS_COPIED} tokens"));
        }
        is_within_limit
    }
}
