//! GNU inline assembly.
//!
//! A statement passes three stages:
//!
//! 1. [`simplify`] settles each constraint, and rewrites the statement in the IR until every operand is a register,
//!    an address or a constant. Whatever else GCC's notation offers becomes more lines of the template.
//! 2. Selection hands the registers to the allocator.
//! 3. The target fills in the [`Statement`]. Unless it can assemble the text itself, the function is emitted as text,
//!    for the system's assembler.

mod constraint;
mod select;
mod simplify;
mod statement;
mod template;

use firth_ir::{AsmOperand, InlineAsm, Node, Type};

use super::Reg;
use super::select::{Select, Selector};
use crate::Error;
pub use constraint::{Allowed, Choice, Mask, bit, tie};
pub use simplify::{Rewriter, simplify};
pub use statement::{Argument, Filled, Location, REFERENCE, Statement};
pub use template::Part;

/// A target's constraints and modifiers. A value of it is what the target keeps while it simplifies one statement.
pub trait Dialect: Default {
    type Inst: Select;
    /// An operand in memory.
    type Address: Copy;
    /// A place for an operand that is neither a register nor memory.
    type Special: Copy + PartialEq;

    const GENERAL: Mask;
    const VECTOR: Mask;
    /// The mask registers, which hold integers.
    const MASKS: Mask = 0;
    /// Past this many operands in general registers, those that may be in memory go there.
    const COMFORTABLE_REGISTERS: usize;
    /// Whether braces in a template choose among the assembler's syntaxes.
    const HAS_VARIANTS: bool;
    /// The letters that the address of a symbol satisfies.
    const ADDRESS_LETTERS: &str;
    /// The mnemonic of a jump.
    const JUMP: &str;
    /// A template that holds one of these may rely on the stack being set up.
    const STACK_WORDS: &[&str];
    const NO_WIDE_REGISTERS: &str = "a vector of 32 bytes does not fit a register";

    /// What one alternative of a constraint allows, without the signs in front of it.
    fn allow(text: &str) -> Allowed<'_, Self::Special>;
    fn satisfies(number: i64, letter: char, ty: Type) -> bool;
    fn suits(special: Self::Special, operand: &AsmOperand) -> bool;
    /// The registers that the statement destroys.
    fn clobbers(asm: &InlineAsm) -> Result<Mask, Error>;

    /// Puts the operand with this index in a special place, and returns what stands for it in the template.
    fn place(
        rewriter: &mut Rewriter<Self>,
        special: Self::Special,
        index: usize,
        old: &AsmOperand,
        value: Option<Node>,
    ) -> Option<Part>;

    /// Adds what can only be written once every operand has its place.
    fn close(_: &mut Rewriter<Self>, _: &InlineAsm) -> Result<(), Error> {
        Ok(())
    }

    /// The integer `node` in a mask register.
    fn read_mask(selector: &mut Selector<Self::Inst>, node: Node) -> Result<Reg, Error> {
        Ok(selector.value(node))
    }

    /// Copies a mask register to `result`, whose type is `ty`.
    fn write_mask(_: &mut Selector<Self::Inst>, _result: Reg, _: Type, _mask: Reg) -> Result<(), Error> {
        Ok(())
    }

    /// The memory at `node`, with its base and its index.
    fn address(selector: &mut Selector<Self::Inst>, node: Node) -> (Self::Address, [Reg; 2]);
    /// The modifiers that an operand takes.
    fn modifiers(location: &Location<Self::Address>) -> &'static str;
    /// The pseudo-instruction for the statement with this index.
    fn instruction(index: usize) -> Self::Inst;
}

/// A volatile statement that may touch any memory, for a target that expands an operation into one.
pub fn statement(template: String, operands: &[(&str, Type)]) -> InlineAsm {
    let mut asm = InlineAsm::default();
    (asm.template, asm.volatile, asm.clobbers) = (template, true, vec!["memory".to_owned()]);
    asm.operands = operands.iter().map(|&(constraint, ty)| AsmOperand::new(constraint, ty, false)).collect();
    asm
}
