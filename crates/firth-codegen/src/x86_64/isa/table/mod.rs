//! What is known about each operation. [`instructions`] lists them, in the vocabulary of [`families`].

mod avx512;
mod families;
mod instructions;

use crate::machine::Flags;
use avx512::Evex;
use instructions::DESCRIPTIONS;
pub use instructions::Op;

use super::row::Scheme;
use super::{Form, Place, Row, Width};
use crate::x86_64::instruction_set::Extension;

/// What an instruction does with its first operand. It reads the others.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    Read,
    Write,
    Modify,
    /// Both operands are modified.
    Exchange,
}

/// What follows the mnemonic.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Spelling {
    Plain,
    /// The size, as in `addl`.
    Sized,
    /// The condition, as in `sete`, which is also added to the opcode.
    Conditional,
    /// The operation is not an instruction. It has no rows, and is expanded before emission.
    Pseudo,
}

struct Description {
    mnemonic: &'static str,
    rows: &'static [Row],
    role: Role,
    flags: Flags,
    spelling: Spelling,
    extension: Option<Extension>,
}

impl Op {
    /// The AT&T mnemonic, without a suffix and without the `v` of an AVX form. It ends in `_vex` where the
    /// bare name means an older instruction of AVX-512.
    pub fn mnemonic(self) -> &'static str {
        DESCRIPTIONS[self as usize].mnemonic
    }

    pub fn rows(self) -> &'static [Row] {
        DESCRIPTIONS[self as usize].rows
    }

    /// Whether it is an SSE instruction that has an AVX form.
    pub fn has_vex_form(self) -> bool {
        self.rows().last().is_some_and(|row| matches!(row.scheme, Scheme::Either | Scheme::Avx | Scheme::Evex))
    }

    pub fn has_only_evex(self) -> bool {
        self.rows().last().is_some_and(|row| row.scheme == Scheme::Evex)
    }

    /// Its form in AVX-512, if it has one.
    pub fn evex(self) -> Option<Evex> {
        let own = self.extension().filter(|_| self.has_only_evex());
        own.map(|extension| Evex { extension, is_wide: false }).or_else(|| self.promoted())
    }

    /// Whether it is a gather or a scatter.
    pub fn is_scattered(self) -> bool {
        self.rows().iter().flat_map(|row| row.forms).any(|form| matches!(form, Form::Value(Place::Gathered, _)))
    }

    /// Whether its destination is a mask register.
    pub fn gives_mask(self) -> bool {
        self.rows().first().is_some_and(|row| matches!(row.forms[0], Form::Value(_, Width::Mask)))
    }

    /// The extension that it belongs to, in its oldest form.
    pub fn extension(self) -> Option<Extension> {
        DESCRIPTIONS[self as usize].extension
    }

    /// Whether it may stand for an `intrinsic`: it is beyond the basic set, and uses nothing but its named operands.
    pub fn is_intrinsic(self) -> bool {
        (self.has_vex_form() || self.extension().is_some())
            && matches!(self.flags(), Flags::Keep | Flags::Write)
            && !matches!(self, Op::Mulx | Op::Rdrand | Op::Rdseed | Op::Maskmovdqu)
            && !self.mnemonic().contains("str")
            && !self.mnemonic().starts_with('k')
    }

    /// For a fused multiplication that replaces its addend, the one that replaces a factor. It is the row before.
    pub fn replacing_factor(self) -> Option<Op> {
        (self.extension() == Some(Extension::Fma) && self.mnemonic().contains("231"))
            .then(|| Op::ALL[self as usize - 1])
    }

    pub fn role(self) -> Role {
        DESCRIPTIONS[self as usize].role
    }

    pub fn flags(self) -> Flags {
        DESCRIPTIONS[self as usize].flags
    }

    pub fn spelling(self) -> Spelling {
        DESCRIPTIONS[self as usize].spelling
    }
}
