//! Tokens: twelve bytes, copied freely.

use std::ops::{BitOr, BitOrAssign};

use crate::keyword::Keyword;
use crate::name::{Name, Names};
use crate::source::Location;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub(crate) flags: Flags,
    /// The spelling of an identifier, a keyword or a literal.
    pub name: Name,
    pub location: Location,
}

const _: () = assert!(size_of::<Token>() == 12);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TokenKind {
    Identifier,
    /// Made from an identifier as it leaves the preprocessor.
    Keyword(Keyword),
    Punct(Punct),
    /// A preprocessing number, which may yet prove malformed.
    Number,
    /// A character constant, spelled with its prefix, its quotes and its escapes.
    Character,
    /// One string literal, spelled with its prefix, its quotes and its escapes.
    String,
    /// Opens a pragma that the preprocessor does not act on. Its tokens follow, up to a `PragmaEnd`.
    Pragma,
    PragmaEnd,
    /// Made only for `-C`. The parser never sees one.
    Comment,
    /// A character that begins no token. The parser never sees one.
    Stray,
    /// The end of the input.
    End,
}

impl Token {
    pub fn new(kind: TokenKind, name: Name, location: Location) -> Token {
        Token { kind, flags: Flags::NONE, name, location }
    }

    pub fn is(self, punct: Punct) -> bool {
        self.kind == TokenKind::Punct(punct)
    }

    pub fn is_keyword(self, keyword: Keyword) -> bool {
        self.kind == TokenKind::Keyword(keyword)
    }

    /// The token as it was written.
    pub fn spelling(self, names: &Names) -> &[u8] {
        match self.kind {
            TokenKind::Punct(punct) if self.name == Name::EMPTY => punct.text().as_bytes(),
            _ => names.bytes(self.name),
        }
    }
}

/// What the preprocessor knows about a token's surroundings.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub(crate) struct Flags(u8);

impl Flags {
    pub const NONE: Flags = Flags(0);
    /// Blanks, a comment or a newline come before it.
    pub const SPACE: Flags = Flags(1);
    pub const LINE_START: Flags = Flags(2);
    /// It is the `#` that opens a directive.
    pub const DIRECTIVE: Flags = Flags(4);
    /// It is never replaced, even if it names a macro.
    pub const NO_EXPAND: Flags = Flags(8);

    pub fn has(self, flags: Flags) -> bool {
        self.0 & flags.0 != 0
    }

    pub fn without(self, flags: Flags) -> Flags {
        Flags(self.0 & !flags.0)
    }

    /// The flags that describe what comes before the token.
    pub fn spacing(self) -> Flags {
        Flags(self.0 & (Flags::SPACE.0 | Flags::LINE_START.0))
    }
}

impl BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Flags) {
        self.0 |= other.0;
    }
}

macro_rules! punctuators {
    ($($punct:ident $text:literal,)*) => {
        /// A punctuator. A digraph is the punctuator that it stands for; C23's `::` is two colons.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum Punct { $($punct),* }

        impl Punct {
            pub const fn text(self) -> &'static str {
                match self { $(Punct::$punct => $text),* }
            }
        }
    };
}

punctuators! {
    LeftBracket "[", RightBracket "]", LeftParen "(", RightParen ")", LeftBrace "{", RightBrace "}",
    Dot ".", Arrow "->", PlusPlus "++", MinusMinus "--", Amp "&", Star "*",
    Plus "+", Minus "-", Tilde "~", Bang "!", Slash "/", Percent "%",
    ShiftLeft "<<", ShiftRight ">>", Less "<", Greater ">", LessEqual "<=", GreaterEqual ">=",
    EqualEqual "==", BangEqual "!=", Caret "^", Pipe "|", AmpAmp "&&", PipePipe "||",
    Question "?", Colon ":", Semicolon ";", Ellipsis "...", Equal "=", StarEqual "*=",
    SlashEqual "/=", PercentEqual "%=", PlusEqual "+=", MinusEqual "-=", ShiftLeftEqual "<<=", ShiftRightEqual ">>=",
    AmpEqual "&=", CaretEqual "^=", PipeEqual "|=", Comma ",", Hash "#", HashHash "##",
}

impl Punct {
    /// How tightly this binds between two operands, from one up. The assignments are left out.
    #[inline]
    pub fn precedence(self) -> Option<u8> {
        use Punct::*;
        Some(match self {
            Comma => 1,
            Question => 2,
            PipePipe => 3,
            AmpAmp => 4,
            Pipe => 5,
            Caret => 6,
            Amp => 7,
            EqualEqual | BangEqual => 8,
            Less | Greater | LessEqual | GreaterEqual => 9,
            ShiftLeft | ShiftRight => 10,
            Plus | Minus => 11,
            Star | Slash | Percent => 12,
            _ => return None,
        })
    }
}
