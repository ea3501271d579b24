//! What x86-64 adds to [`crate::machine::inline_asm`].
//!
//! | operand | becomes |
//! |---|---|
//! | `=@ccz` | a `setz` after the text |
//! | `t`, `u`, `f` | slots, which the text pushes first and pops last |
//! | `y` | slots, which the text moves to and from registers of MMX that it does not clobber |
//! | `A` | two registers |
//!
//! [`Statement::emit`] assembles the text itself if that uses only the instruction table and a few directives.

mod constraint;
mod mmx;
mod parse;
mod statement;
#[cfg(test)]
mod tests;

use std::fmt::Write;

use firth_ir::{AsmOperand, Function, InlineAsm, Node, Type};

use super::code::Code;
use super::instruction_set::{Extension, InstructionSet};
use super::isa::*;
use super::select::Selector;
use crate::Error;
use crate::machine::inline_asm::{self, Allowed, Dialect, Location, Mask, Part, Rewriter};
use constraint::Special;
pub use constraint::fixed_registers;
pub use statement::Statement;

const X87_DEPTH: usize = 8;

/// An operand on the x87 stack.
struct Stacked {
    /// Its number in the old statement.
    index: usize,
    depth: Option<u8>,
    ty: Type,
    /// The number of its slot among the new operands.
    slot: usize,
}

#[derive(Default)]
pub struct Gnu {
    pushed: Vec<Stacked>,
    popped: Vec<Stacked>,
    mmx: Vec<mmx::Operand>,
}

/// Simplifies every statement, and says whether there was one. The caller then commits.
pub fn simplify(function: &mut Function, set: InstructionSet) -> Result<bool, Error> {
    inline_asm::simplify::<Gnu>(function, |template| settle_escapes(template, set))
}

/// Replaces the `%` sequences that depend on no operand. `%;` stands for nothing.
fn settle_escapes(template: &str, set: InstructionSet) -> String {
    let has_avx = set.has(Extension::Avx);
    let escapes = [
        // The AVX form of a mnemonic starts with `v`, and names its destination twice, as the modifier `d` does.
        ("%v", if has_avx { "v" } else { "%;" }),
        ("%d", if has_avx { "%d" } else { "%" }),
        // The letter that tells `vinserti128` from `vinsertf128`.
        ("%~", if set.has(Extension::Avx2) { "i" } else { "f" }),
        ("%*", "*"),
        // The prefixes `addr32` and `notrack`, and a branch's hint, none of which GCC gives an `asm` statement.
        ("%^", "%;"),
        ("%!", "%;"),
        ("%+", "%;"),
    ];
    let settle = |piece: &str| escapes.iter().fold(piece.to_owned(), |text, (escape, new)| text.replace(escape, new));
    template.split("%%").map(settle).collect::<Vec<_>>().join("%%")
}

#[test]
fn escapes_follow_the_instruction_set() {
    let settle = |extensions| {
        settle_escapes("%vinsert%~128 %d0, %%~; %^%!jmp%+ %*%1", InstructionSet::BASELINE.with_all(extensions))
    };
    assert_eq!(settle(""), "%;insertf128 %0, %%~; %;%;jmp%; *%1");
    assert_eq!(settle("avx2"), "vinserti128 %d0, %%~; %;%;jmp%; *%1");
}

impl Dialect for Gnu {
    type Inst = Inst;
    type Address = Address;
    type Special = Special;

    const GENERAL: Mask = constraint::GENERAL;
    const VECTOR: Mask = constraint::VECTOR;
    const MASKS: Mask = constraint::MASKS;
    const COMFORTABLE_REGISTERS: usize = 12;
    const HAS_VARIANTS: bool = true;
    const ADDRESS_LETTERS: &str = "isgXp";
    const JUMP: &str = "jmp";
    const STACK_WORDS: &[&str] = &["sp", "call", "push"];
    const NO_WIDE_REGISTERS: &str = "a vector of 32 bytes in a register needs -mavx, or the attribute target(\"avx\")";

    fn allow(text: &str) -> Allowed<'_, Special> {
        constraint::allow(text)
    }

    fn satisfies(number: i64, letter: char, ty: Type) -> bool {
        constraint::satisfies(number, letter, ty)
    }

    fn suits(special: Special, operand: &AsmOperand) -> bool {
        match special {
            Special::X87(_) => matches!(operand.ty, Type::F32 | Type::F64 | Type::F80),
            Special::Flag(_) => operand.ty.is_int() && !operand.takes_value(),
            Special::Mmx => matches!(operand.ty.bytes(), 4 | 8),
            Special::Pair => operand.ty == Type::I128,
            Special::StackPointer => operand.ty == Type::POINTER,
        }
    }

    fn clobbers(asm: &InlineAsm) -> Result<Mask, Error> {
        constraint::clobbers(asm)
    }

    fn place(
        rewriter: &mut Rewriter<Gnu>,
        special: Special,
        index: usize,
        old: &AsmOperand,
        value: Option<Node>,
    ) -> Option<Part> {
        let number = |index| Part::Operand { index, modifier: None };
        Some(match special {
            Special::StackPointer => {
                if old.gives_result() {
                    let output = rewriter.late_output(Type::POINTER, old.ty);
                    let _ = write!(rewriter.after, "\n\tmovq %%rsp, %{output}");
                }
                Part::Text(RSP.name(Size::Q).to_string())
            }
            // An input that is tied to an output may not suit that one's place.
            _ if !Self::suits(special, old) => return None,
            Special::Pair => number(rewriter.pair([RAX, RDX], old, value)),
            Special::Mmx => {
                let slot = rewriter.slot(old, value);
                rewriter.dialect.mmx.push(mmx::Operand { index, slot });
                Part::Text(String::new())
            }
            Special::Flag(cond) => {
                let output = rewriter.late_output(Type::I8, old.ty);
                let _ = write!(rewriter.after, "\n\tset{} %{output}", cond.name());
                number(output)
            }
            Special::X87(depth) => {
                let (slot, ty) = (rewriter.slot(old, value), old.ty);
                rewriter.dialect.pushed.extend(value.map(|_| Stacked { index, depth, ty, slot }));
                rewriter.dialect.popped.extend(old.gives_result().then_some(Stacked { index, depth, ty, slot }));
                Part::Text(String::new())
            }
        })
    }

    /// The text pops the inputs that are clobbered or replaced by an output, and pushes the outputs. The other
    /// inputs are left beneath those.
    fn close(rewriter: &mut Rewriter<Gnu>, asm: &InlineAsm) -> Result<(), Error> {
        mmx::assign_registers(rewriter, asm)?;
        let suffix = |ty| match ty {
            Type::F32 => 's',
            Type::F64 => 'l',
            _ => 't',
        };
        for operands in [&mut rewriter.dialect.pushed, &mut rewriter.dialect.popped] {
            operands.sort_by_key(|operand| operand.depth.unwrap_or(u8::MAX));
            for (operand, depth) in operands.iter().zip(0..) {
                if operand.depth.is_some_and(|wanted| wanted != depth) || usize::from(depth) >= X87_DEPTH {
                    return Err(Error::new("the x87 operands of 'asm' must lie together at the top of the stack"));
                }
                rewriter.stand_ins[operand.index] = Part::Text(Reg::st(depth).name(Size::None).to_string());
            }
        }
        for input in rewriter.dialect.pushed.iter().rev() {
            let _ = write!(rewriter.before, "fld{} %{}\n\t", suffix(input.ty), input.slot);
        }
        for output in &rewriter.dialect.popped {
            let _ = write!(rewriter.after, "\n\tfstp{} %{}", suffix(output.ty), output.slot);
        }
        let clobbered = asm.clobbers.iter().filter_map(|name| constraint::named_register(name));
        let clobbered: Vec<u8> = clobbered.filter(|reg| reg.bank() == Bank::Stack).map(Reg::number).collect();
        for (input, depth) in rewriter.dialect.pushed.iter().zip(0..) {
            let is_replaced = input.depth.is_some() && usize::from(depth) < rewriter.dialect.popped.len();
            if !is_replaced && !clobbered.contains(&depth) {
                rewriter.after.push_str("\n\tfstp %%st");
            }
        }
        Ok(())
    }

    fn read_mask(selector: &mut Selector, node: Node) -> Result<Reg, Error> {
        selector.mask_register(node)
    }

    fn write_mask(selector: &mut Selector, result: Reg, ty: Type, mask: Reg) -> Result<(), Error> {
        selector.copy_mask(result, ty, mask)
    }

    fn address(selector: &mut Selector, node: Node) -> (Address, [Reg; 2]) {
        let address = selector.address(node);
        (address, [address.base, address.index])
    }

    fn modifiers(location: &Location<Address>) -> &'static str {
        match location {
            Location::Register(_) => "bhwkqxtgzaAVPpydBWLQST",
            Location::Memory { .. } => "bhwkqxtgzAHPpXyBWLQST",
            Location::Number(_) => "bhwkqzacnPpXBWLQST",
            Location::Symbol { .. } => "bhwkqzacPpXBWLQST",
            Location::Label(_) => "lcPp",
        }
    }

    fn instruction(index: usize) -> Inst {
        Inst { immediate: index as i64, ..Inst::new(Op::Asm, Size::None) }
    }
}

/// The statement that destroys a register which the frame is addressed from, if there is one.
pub fn frame_clobber(code: &Code) -> Option<(Reg, &Inst)> {
    let reserved = [(RBP, code.frame.has_frame_pointer), (RBX, code.frame.has_base_pointer())];
    let statements = code.insts.iter().filter(|inst| inst.op == Op::Asm);
    statements.take(code.pools.asms.len()).find_map(|inst| {
        let clobbers = code.implicit[inst.implicit as usize].clobbers;
        reserved
            .iter()
            .find(|&&(reg, is_reserved)| is_reserved && clobbers.contains(reg.into()))
            .map(|entry| (entry.0, inst))
    })
}
