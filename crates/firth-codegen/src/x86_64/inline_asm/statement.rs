//! How the operands of an `asm` statement are spelled, and how its text is assembled.

use std::fmt::Write;

use firth_ir::Type;

use super::parse::{self, Item};
use crate::compiled::{CompiledFunction, Form, RelocationKind};
use crate::machine::NeedsText;
use crate::machine::inline_asm::{self, Argument, Filled, Location, REFERENCE};
use crate::x86_64::assembler::{Assembler, relocation_kind};
use crate::x86_64::isa::{Access, Address, Anchor, Bank, FieldKind, Reg, Size};

pub type Statement = inline_asm::Statement<Address>;

impl Filled {
    fn address(&mut self, address: Address) {
        address.print(&mut self.text, &mut |text, anchor, displacement| {
            text.push(REFERENCE);
            self.references.push((anchor, displacement));
        });
    }
}

impl Statement {
    /// Appends the statement's code. `resolve` turns an address in the frame into a register and a displacement.
    pub fn emit(
        &self,
        assembler: &mut Assembler,
        registers: &[Reg],
        labels: &[u32],
        resolve: &dyn Fn(Address) -> Address,
    ) -> Result<(), NeedsText> {
        let filled =
            self.fill(labels, |filled, argument, modifier| fill(filled, argument, modifier, registers, resolve));
        match assembler.out.form {
            _ if filled.text.trim().is_empty() => Ok(()),
            Form::Bytes => assemble(assembler, &filled),
            Form::Text => {
                let reference = |out: &mut CompiledFunction, anchor: Anchor, displacement: i32| {
                    let kind = relocation_kind(anchor, FieldKind::Relative, RelocationKind::Got);
                    out.relocate(kind, anchor.referent(&assembler.runtime), displacement.into());
                };
                self.print(&filled, &mut assembler.out, reference);
                Ok(())
            }
        }
    }
}

fn fill(
    filled: &mut Filled,
    argument: Argument<Address>,
    modifier: Option<char>,
    registers: &[Reg],
    resolve: &dyn Fn(Address) -> Address,
) {
    let text = &mut filled.text;
    let register = |index: Option<usize>, otherwise| index.map_or(otherwise, |index| registers[index]);
    if modifier == Some('A') {
        text.push('*');
    }
    let _ = match (argument.location, modifier) {
        (_, Some('z')) => text.write_str(operand_size(argument.ty).suffix()),
        (_, Some(suffix @ ('B' | 'W' | 'L' | 'Q' | 'S' | 'T'))) => text.write_char(suffix.to_ascii_lowercase()),
        (Location::Register(index), _) => {
            text.write_str(&register_name(registers[index], operand_size(argument.ty), modifier))
        }
        (Location::Number(number), Some('n')) => write!(text, "{}", number.wrapping_neg()),
        (Location::Number(number), Some('a' | 'c' | 'P' | 'p')) => write!(text, "{number}"),
        (Location::Number(number), _) => write!(text, "${number}"),
        (Location::Symbol { symbol, offset, is_near }, _) => {
            let access = if modifier == Some('P') && !is_near { Access::Plt } else { Access::Direct };
            let anchor = Anchor::Symbol(symbol, access);
            text.push_str(if matches!(modifier, Some('a' | 'c' | 'P' | 'p')) { "" } else { "$" });
            return match modifier {
                Some('a') => filled.address(Address::at(anchor).offset(offset)),
                _ => filled.reference(anchor, offset),
            };
        }
        (Location::Label(_), _) => unreachable!("labels are filled in for every target"),
        (Location::Memory { address, base, index }, _) => {
            let (base, index) = (register(base, address.base), register(index, address.index));
            let address = resolve(Address { base, index, ..address }).offset(if modifier == Some('H') { 8 } else { 0 });
            return match modifier {
                Some('P' | 'p') if address.is_rip_relative() => filled.reference(address.anchor, address.displacement),
                _ => filled.address(address),
            };
        }
    };
}

fn register_name(reg: Reg, size: Size, modifier: Option<char>) -> String {
    let size = match modifier {
        Some('b') => Size::B,
        Some('w') => Size::W,
        Some('k') => Size::L,
        Some('q' | 'a' | 'A' | 'V') => Size::Q,
        Some('x') => Size::X,
        Some('t') => Size::Y,
        Some('g') => Size::Z,
        _ => size,
    };
    let name = reg.name(size).to_string();
    match modifier {
        Some('h') if reg.bank() == Bank::General && reg.number() < 4 => Reg::high_byte(reg).name(Size::B).to_string(),
        // No such register exists, and the assembler says so.
        Some('h') => format!("{name}h"),
        Some('a') => format!("({name})"),
        Some('d') => format!("{name}, {name}"),
        Some('V') => name.replace('%', ""),
        _ => name,
    }
}

fn assemble(assembler: &mut Assembler, filled: &Filled) -> Result<(), NeedsText> {
    let items = parse::parse(&filled.text, &filled.references, &mut || assembler.new_label()).ok_or(NeedsText)?;
    for item in items {
        match item {
            Item::Inst(inst) => assembler.try_inst(&inst).map_err(|_| NeedsText)?,
            Item::Bytes(bytes) => assembler.bytes(&bytes),
            Item::Label(label) => assembler.bind(label),
            Item::Align { bytes, at_most } => assembler.align(bytes, at_most),
        }
    }
    Ok(())
}

fn operand_size(ty: Type) -> Size {
    if ty.is_int() && ty != Type::I128 || matches!(ty, Type::F32 | Type::F64) || ty.is_wide() {
        Size::of_bytes(ty.bytes())
    } else {
        Size::X
    }
}
