//! The tokens that are ready for the parser.
//!
//! Most tokens pass through the preprocessor unchanged. So after each token that has come through all its layers, the
//! *run* that follows is taken in one tight loop, up to the next macro, directive, pragma or mistake. Reading a run has
//! no effect and gives no message, so nothing can tell that it was read early.

use super::Preprocessor;
use crate::keyword::Keyword;
use crate::lex::Lexer;
use crate::source::{Location, Text};
use crate::token::{Flags, Token, TokenKind};

/// The longest run that is read from a file, so that it stays in the processor's cache.
const MAX_RUN: usize = 256;

/// `token` as the parser sees it.
#[inline(always)]
fn with_keyword(token: Token, keywords: &[Option<Keyword>]) -> Token {
    match keywords.get(token.name.index()) {
        Some(&Some(keyword)) => Token { kind: TokenKind::Keyword(keyword), ..token },
        _ => token,
    }
}

/// Whether the parser may act on a token in a way that changes what comes after it, or never sees it.
#[inline(always)]
fn ends_run(token: Token) -> bool {
    matches!(token.kind, TokenKind::Pragma | TokenKind::PragmaEnd | TokenKind::Stray | TokenKind::End)
}

impl Preprocessor<'_> {
    /// The next token for the parser. At the end of the input, or soon after the diagnostics have stopped the
    /// compilation, it is [`TokenKind::End`] for ever.
    #[inline]
    pub fn next_token(&mut self) -> Token {
        if self.ready.is_empty() {
            self.refill();
        }
        self.ready.pop().expect("a refill gives at least the end token")
    }

    #[inline(never)]
    fn refill(&mut self) {
        let mut first = self.next_preprocessed();
        while first.kind == TokenKind::Stray {
            self.report_stray(first);
            first = self.next_preprocessed();
        }
        self.ready.push(with_keyword(first, &self.keywords));
        if !ends_run(first) && self.take_pending_run() {
            self.take_run_from_file();
        }
        self.ready.reverse();
    }

    /// Says whether the run took all that was pending.
    fn take_pending_run(&mut self) -> bool {
        let is_plain = |token: &mut Token| {
            !ends_run(*token) && !token.flags.has(Flags::DIRECTIVE) && self.macros.get(token.name).is_none()
        };
        while let Some(token) = self.expander.pending.pop_if(is_plain) {
            self.ready.push(with_keyword(token, &self.keywords));
        }
        self.expander.pending.is_empty()
    }

    fn take_run_from_file(&mut self) {
        self.leave_finished_macros();
        let Preprocessor { lexer, ready, macros, keywords, expander, context, .. } = self;
        lexer.run(&mut context.names, |token| {
            if macros.get(token.name).is_some() {
                expander.pending.push(token);
                return false;
            }
            ready.push(with_keyword(token, keywords));
            ready.len() < MAX_RUN
        });
    }

    /// The tokens of `text` as the parser sees them, all at `location` and with no macro replaced.
    pub(crate) fn tokens_of(&mut self, text: &str, location: Location) -> Vec<Token> {
        let mut lexer = Lexer::new(Text::new(text.as_bytes().to_vec()), location, self.dialect);
        let tokens =
            std::iter::repeat_with(|| lexer.next(self.context)).take_while(|token| token.kind != TokenKind::End);
        tokens.map(|token| with_keyword(Token { location, ..token }, &self.keywords)).collect()
    }

    /// Makes `tokens` the next that the parser gets. Returns what [`Self::withdraw`] takes to drop those that are left.
    pub(crate) fn insert(&mut self, tokens: impl DoubleEndedIterator<Item = Token>) -> usize {
        let height = self.ready.len();
        self.ready.extend(tokens.rev());
        height
    }

    pub(crate) fn withdraw(&mut self, height: usize) {
        self.ready.truncate(height);
    }
}
