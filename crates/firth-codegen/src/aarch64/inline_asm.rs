//! GCC's constraints and modifiers for AArch64. Any text goes to the system's assembler, but for the loads and
//! stores of interleaved vectors, which the intrinsics need.
//!
//! An operand in memory is always a register in brackets, which suits every instruction and so every constraint.

use firth_ir::internal::*;
use firth_ir::{AsmOperand, Builder, Function, InlineAsm, Node, Op as Ir, Type};

use super::code::ALLOCATABLE;
use super::isa::*;
use super::select::Selector;
use crate::compiled::{CompiledFunction, Form, RelocationKind};
use crate::machine::NeedsText;
use crate::machine::inline_asm::{
    self, Allowed, Choice, Dialect, Filled, Location, Mask, Part, Rewriter, Statement, bit,
};
use crate::{Error, FunctionOptions};

#[derive(Default)]
pub struct Gnu;

#[derive(Clone, Copy, PartialEq)]
pub enum Special {
    StackPointer,
    /// In the flags: whether this condition holds.
    Flag(Cond),
}

fn named_register(name: &str) -> Option<Reg> {
    let number = |limit| name.get(1..)?.parse().ok().filter(|&number| number < limit);
    match name {
        "sp" | "wsp" => Some(SP),
        "fp" => Some(FP),
        "lr" => Some(LR),
        "ip0" => Some(SCRATCH),
        "ip1" => Some(SCRATCH2),
        _ if name.starts_with(['x', 'w', 'r']) => number(31).map(general),
        _ if name.starts_with(['v', 'q', 'd', 's', 'h', 'b']) => number(32).map(vector),
        _ => None,
    }
}

impl Dialect for Gnu {
    type Inst = Inst;
    type Address = Reg;
    type Special = Special;

    const GENERAL: Mask = ALLOCATABLE.0 & 0xffff_ffff;
    const VECTOR: Mask = 0xffff_ffff << 32;
    const COMFORTABLE_REGISTERS: usize = 24;
    const HAS_VARIANTS: bool = false;
    const ADDRESS_LETTERS: &str = "isSgX";
    const JUMP: &str = "b";
    const STACK_WORDS: &[&str] = &["sp", "bl", "x30", "lr"];

    fn allow(text: &str) -> Allowed<'_, Special> {
        let special = |special: Option<Special>| Allowed { special: special.map(Choice::Special), ..Allowed::NOTHING };
        if let Some(name) = text.strip_prefix("@cc") {
            let name = match name {
                "cs" => "hs",
                "cc" => "lo",
                other => other,
            };
            return special(Cond::ALL.into_iter().find(|cond| cond.name() == name).map(Special::Flag));
        }
        match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).map(named_register) {
            Some(Some(SP)) => return special(Some(Special::StackPointer)),
            Some(reg) => return Allowed { registers: reg.map_or(0, bit) & ALLOCATABLE.0, ..Allowed::NOTHING },
            None => {}
        }
        // The other letters of a constraint that starts with `U` are part of its name.
        let (letters, rest) = text.split_once('U').unwrap_or((text, ""));
        let class = |letter| match letter {
            'r' | 'p' | 'g' => Self::GENERAL,
            'X' => Self::GENERAL | Self::VECTOR,
            'w' => Self::VECTOR,
            'x' => 0xffff << 32,
            'y' => 0xff << 32,
            _ => 0,
        };
        let registers = letters.chars().fold(0, |all, letter| all | class(letter));
        let memory = letters.contains(['m', 'o', 'Q', 'V', 'g', 'X']) || rest.starts_with(['m', 't']);
        Allowed { letters, registers, memory, special: inline_asm::tie(letters) }
    }

    fn satisfies(number: i64, letter: char, _: Type) -> bool {
        match letter {
            'I' => is_arithmetic_immediate(number),
            'J' => is_arithmetic_immediate(number.wrapping_neg()),
            'K' => logical_immediate(number, 32).is_some(),
            'L' => logical_immediate(number, 64).is_some(),
            'M' => constant_steps(SCRATCH, number & 0xffff_ffff).len() == 1,
            'N' => constant_steps(SCRATCH, number).len() == 1,
            'Y' | 'Z' => number == 0,
            _ => letter == 'g',
        }
    }

    fn suits(special: Special, operand: &AsmOperand) -> bool {
        match special {
            Special::StackPointer => operand.ty == Type::POINTER,
            Special::Flag(_) => operand.ty.is_int() && !operand.takes_value(),
        }
    }

    fn clobbers(asm: &InlineAsm) -> Result<Mask, Error> {
        asm.clobbers.iter().try_fold(0, |mask, name| match named_register(name) {
            Some(FP) => Err(Error::new("'asm' cannot clobber x29, which frames need")),
            Some(SP | SCRATCH | SCRATCH2) => Ok(mask),
            Some(reg) => Ok(mask | bit(reg)),
            None if matches!(name.as_str(), "memory" | "cc" | "fpsr" | "fpcr") => Ok(mask),
            None => Err(Error::new(format!("unknown register name '{name}' in 'asm'"))),
        })
    }

    fn place(
        rewriter: &mut Rewriter<Gnu>,
        special: Special,
        _: usize,
        old: &AsmOperand,
        _: Option<Node>,
    ) -> Option<Part> {
        let Special::Flag(cond) = special else {
            if old.gives_result() {
                let output = rewriter.late_output(Type::POINTER, old.ty);
                rewriter.after += &format!("\n\tmov %{output}, sp");
            }
            return Some(Part::Text("sp".into()));
        };
        let output = old.gives_result().then(|| rewriter.late_output(Type::I32, old.ty))?;
        rewriter.after += &format!("\n\tcset %w{output}, {}", cond.name());
        Some(Part::Operand { index: output, modifier: None })
    }

    fn address(selector: &mut Selector, node: Node) -> (Reg, [Reg; 2]) {
        let base = selector.value(node);
        (base, [base, Reg::NONE])
    }

    fn modifiers(location: &Location<Reg>) -> &'static str {
        match location {
            Location::Register(_) => "wxbhsdqa",
            Location::Memory { .. } => "a",
            Location::Number(_) => "wxcn",
            Location::Symbol { .. } => "c",
            Location::Label(_) => "lc",
        }
    }

    fn instruction(index: usize) -> Inst {
        Inst::bare(Op::Asm).with(index as i64)
    }
}

/// Appends a statement's text, and says how many instructions that can be.
pub fn write(
    statement: &Statement<Reg>,
    registers: &[Reg],
    labels: &[u32],
    out: &mut CompiledFunction,
) -> Result<u32, NeedsText> {
    let filled = statement.fill(labels, |filled: &mut Filled, argument, modifier| {
        filled.text += &match (argument.location, modifier) {
            (Location::Register(index), Some('a')) | (Location::Memory { base: Some(index), .. }, _) => {
                format!("[{}]", register_name(registers[index], Size::X))
            }
            (Location::Register(index), _) => {
                match (is_vector(registers[index]), modifier.and_then(|letter| "bhsdq".find(letter))) {
                    (true, Some(lane)) => register_name(registers[index], Size::new(Shape::Scalar, lane as u8)),
                    (true, None) => format!("v{}", registers[index].index() - vector(0).index()),
                    (false, _) => {
                        register_name(registers[index], if modifier == Some('w') { Size::W } else { Size::X })
                    }
                }
            }
            (Location::Number(0), Some(width @ ('w' | 'x'))) => format!("{width}zr"),
            (Location::Number(number), Some('n')) => number.wrapping_neg().to_string(),
            (Location::Number(number), _) => number.to_string(),
            (Location::Symbol { symbol, offset, .. }, _) => {
                return filled.reference(Anchor::Symbol(symbol, Access::Direct), offset);
            }
            (Location::Memory { .. } | Location::Label(_), _) => unreachable!("it is a register, or filled in by now"),
        };
    });
    if filled.text.trim().is_empty() {
        return Ok(0);
    } else if out.form == Form::Bytes {
        out.code.extend(interleaved_access(&filled.text).ok_or(NeedsText)?.to_le_bytes());
        return Ok(1);
    }
    statement.print(&filled, out, |out, anchor, offset| {
        out.relocate(RelocationKind::Absolute64, anchor.referent(&[]), offset.into())
    });
    Ok(filled.text.split(['\n', ';']).count() as u32)
}

/// The word for a line such as `ld3 {v28.16b - v30.16b}, [x0]`.
fn interleaved_access(text: &str) -> Option<u32> {
    let words: Vec<&str> = text.split([' ', '{', '}', '[', ']', ',']).filter(|word| !word.is_empty()).collect();
    let [mnemonic, first, "-", last, base] = words[..] else { return None };
    let (first, arrangement) = first.strip_prefix('v')?.split_once('.')?;
    let form = ["8b", "16b", "4h", "8h", "2s", "4s", "", "2d"].iter().position(|&known| known == arrangement)? as u32;
    let kind = ["st4", "st3", "st2", "ld4", "ld3", "ld2"].iter().position(|&known| known == mnemonic)? as u32;
    let (first, base) = (u32::from(first.parse::<u8>().ok()?), named_register(base).filter(|_| base.starts_with('x'))?);
    let end = first + 3 - kind % 3;
    (end < 32 && !arrangement.is_empty() && last == format!("v{end}.{arrangement}")).then(|| {
        0x0c00_0000
            | (form % 2) << 30
            | (kind / 3) << 22
            | (kind % 3) << 14
            | (form / 2) << 10
            | u32::from(base.index()) << 5
            | first
    })
}

/// Whether the function is likely to need the assembler.
pub fn has_text(function: &Function) -> bool {
    function.nodes().any(|node| match function.op(node) {
        Ir::Asm => {
            let template = function.asm(node).template.trim();
            !template.is_empty() && template.get(3..6) != Some(" {v")
        }
        op => matches!(op, Ir::SetJump | Ir::LongJump),
    })
}

/// Makes statements of `set_jump` and `long_jump`, and simplifies every statement.
pub fn prepare(function: &mut Function, options: &FunctionOptions) -> Result<(), Error> {
    if function.nodes().any(|node| matches!(function.op(node), Ir::SetJump | Ir::LongJump)) {
        Builder::expand(function, |builder, node| jump_buffer(builder, node, options));
        function.commit();
    }
    if inline_asm::simplify::<Gnu>(function, str::to_owned)? {
        function.commit();
    }
    Ok(())
}

/// The buffer holds the frame pointer, where to go, the stack pointer, and the register that may point to the slots.
fn jump_buffer(builder: &mut Builder<'_>, node: Node, options: &FunctionOptions) -> bool {
    let buffer = builder.function.node(node).operand(0);
    match builder.function.op(node) {
        Ir::SetJump => {
            let mark = if options.mark_indirect_targets { "hint #36;" } else { "" };
            let template = format!(
                "adr x16, 1f; stp x29, x16, [%1]; mov x16, sp; stp x16, x19, [%1, #16]; mov %w0, #0; b 2f
                 1: {mark} mov %w0, #1
                 2:"
            );
            let mut asm = inline_asm::statement(template, &[("=&{x0}", Type::I32), ("+{x1}", Type::POINTER)]);
            let integers = (2..=30).filter(|number| ![19, 29].contains(number)).map(|number| format!("x{number}"));
            asm.clobbers.extend(integers.chain((0..32).map(|number| format!("v{number}"))));
            let result = builder.asm(asm, &[buffer])[0];
            builder.function.replace(node, result);
        }
        Ir::LongJump => {
            let template = "ldp x29, x17, [%0]; ldp x16, x19, [%0, #16]; mov sp, x16; br x17".to_owned();
            builder.asm(inline_asm::statement(template, &[("{x0}", Type::POINTER)]), &[buffer]);
        }
        _ => return false,
    }
    true
}
