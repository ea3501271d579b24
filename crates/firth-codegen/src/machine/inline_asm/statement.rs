//! A selected `asm` statement, and how its template is filled in.

use firth_ir::{Position, Type};

use super::Dialect;
use super::template::{self, Part};
use crate::Error;
use crate::compiled::{AssemblyMark, CompiledFunction};
use crate::machine::Anchor;

/// The character that stands for a symbol or a constant which the compiler put into the text.
pub const REFERENCE: char = '\0';

/// The character that stands for `%=` in a filled-in template.
const UNIQUE: char = '\u{1}';

/// Where an operand is. Registers are known by their place among the statement's operands for the allocator.
#[derive(Clone, Copy, Debug)]
pub enum Location<A> {
    Register(usize),
    Memory {
        address: A,
        base: Option<usize>,
        index: Option<usize>,
    },
    Number(i64),
    /// The address of a symbol, as a constant. A call reaches one that is not near through the linkage table.
    Symbol {
        symbol: u32,
        offset: i32,
        is_near: bool,
    },
    /// A label of `asm goto`, by its place among those.
    Label(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Argument<A> {
    pub location: Location<A>,
    /// The type of the value, which gives a register its name.
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Statement<A> {
    parts: Vec<Part>,
    arguments: Vec<Argument<A>>,
    position: Position,
}

/// A filled-in template, in which a [`REFERENCE`] stands for each of `references` in turn.
#[derive(Default)]
pub struct Filled {
    pub text: String,
    pub references: Vec<(Anchor, i32)>,
}

impl Filled {
    pub fn reference(&mut self, anchor: Anchor, displacement: i32) {
        self.text.push(REFERENCE);
        self.references.push((anchor, displacement));
    }
}

impl<A: Copy> Statement<A> {
    /// Checks that every operand that the template names suits its modifier.
    pub fn new<D: Dialect<Address = A>>(
        template: &str,
        arguments: Vec<Argument<A>>,
        position: Position,
    ) -> Result<Self, Error> {
        let parts = template::split(template, D::HAS_VARIANTS)?;
        for part in &parts {
            if let Part::Operand { index, modifier: Some(modifier) } = *part
                && !D::modifiers(&arguments[index].location).contains(modifier)
            {
                return Err(Error::new(format!("the modifier '%{modifier}' does not suit its operand of 'asm'")));
            }
        }
        Ok(Self { parts, arguments, position })
    }

    /// The template, with what `spell` appends for each operand and its modifier. `labels` are the blocks for an
    /// `asm goto`.
    pub fn fill(&self, labels: &[u32], spell: impl Fn(&mut Filled, Argument<A>, Option<char>)) -> Filled {
        let mut filled = Filled::default();
        for part in &self.parts {
            match *part {
                Part::Text(ref text) => filled.text.push_str(text),
                Part::Unique => filled.text.push(UNIQUE),
                Part::Operand { index, modifier } => match self.arguments[index].location {
                    Location::Label(label) => filled.reference(Anchor::Label(labels[label]), 0),
                    _ => spell(&mut filled, self.arguments[index], modifier),
                },
            }
        }
        filled
    }

    /// Appends the text, and leaves its references to `refer`.
    pub fn print(
        &self,
        filled: &Filled,
        out: &mut CompiledFunction,
        refer: impl Fn(&mut CompiledFunction, Anchor, i32),
    ) {
        let mark = |out: &mut CompiledFunction, mark| out.assembly_marks.push((out.offset(), mark));
        mark(out, AssemblyMark::Start(self.position));
        out.text("\t");
        let mut references = filled.references.iter();
        for piece in filled.text.split_inclusive([REFERENCE, UNIQUE]) {
            out.text(piece.trim_end_matches([REFERENCE, UNIQUE]));
            if piece.ends_with(UNIQUE) {
                mark(out, AssemblyMark::Number);
            } else if let Some(&(anchor, displacement)) = references.next() {
                refer(out, anchor, displacement);
            }
        }
        out.text("\n");
        mark(out, AssemblyMark::End);
    }
}
