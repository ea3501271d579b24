//! A selected `asm` statement, and how its template is filled in.

use std::fmt::Write;

use firth_ir::Position;

use super::parse::{self, Item, REFERENCE};
use super::template::{self, Part};
use crate::Error;
use crate::compiled::{AssemblyMark, Form};
use crate::machine::NeedsText;
use crate::x86_64::assembler::Assembler;
use crate::x86_64::isa::{Access, Address, Anchor, Bank, FieldKind, Reg, Size};

/// The character that stands for `%=` in a filled-in template.
const UNIQUE: char = '\u{1}';

/// Where an operand is. Registers are known by their place among the statement's operands for the allocator.
#[derive(Clone, Copy, Debug)]
pub enum Location {
    Register(usize),
    Memory {
        address: Address,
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
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub location: Location,
    /// The size of the value, which gives a register its name.
    pub size: Size,
}

#[derive(Clone, Debug)]
pub struct Statement {
    parts: Vec<Part>,
    arguments: Vec<Argument>,
    position: Position,
}

/// A filled-in template, in which a [`REFERENCE`] stands for each of `references` in turn.
#[derive(Default)]
struct Filled {
    text: String,
    references: Vec<(Anchor, i32)>,
}

impl Filled {
    fn reference(&mut self, anchor: Anchor, displacement: i32) {
        self.text.push(REFERENCE);
        self.references.push((anchor, displacement));
    }

    fn address(&mut self, address: Address) {
        address.print(&mut self.text, &mut |text, anchor, displacement| {
            text.push(REFERENCE);
            self.references.push((anchor, displacement));
        });
    }
}

impl Argument {
    fn accepts(self, modifier: char) -> bool {
        let modifiers = match self.location {
            Location::Register(_) => "bhwkqxtgzaAVPpyd",
            Location::Memory { .. } => "bhwkqxtgzAHPpy",
            Location::Number(_) => "bhwkqzacnPp",
            Location::Symbol { .. } => "bhwkqzacPp",
        };
        modifiers.contains(modifier)
    }
}

impl Statement {
    /// Checks that every operand that the template names suits its modifier.
    pub fn new(template: &str, arguments: Vec<Argument>, position: Position) -> Result<Self, Error> {
        let parts = template::split(template)?;
        for part in &parts {
            if let Part::Operand { index, modifier: Some(modifier) } = *part
                && !arguments[index].accepts(modifier)
            {
                return Err(Error::new(format!("the modifier '%{modifier}' does not suit its operand of 'asm'")));
            }
        }
        Ok(Self { parts, arguments, position })
    }

    /// Appends the statement's code. `resolve` turns an address in the frame into a register and a displacement.
    pub fn emit(
        &self,
        assembler: &mut Assembler,
        registers: &[Reg],
        resolve: &dyn Fn(Address) -> Address,
    ) -> Result<(), NeedsText> {
        let mut filled = Filled::default();
        for part in &self.parts {
            match *part {
                Part::Text(ref text) => filled.text.push_str(text),
                Part::Unique => filled.text.push(UNIQUE),
                Part::Operand { index, modifier } => {
                    fill(&mut filled, self.arguments[index], modifier, registers, resolve)
                }
            }
        }
        match assembler.out.form {
            _ if filled.text.trim().is_empty() => Ok(()),
            Form::Bytes => assemble(assembler, &filled),
            Form::Text => {
                self.print(assembler, &filled);
                Ok(())
            }
        }
    }

    fn print(&self, assembler: &mut Assembler, filled: &Filled) {
        let mark = |assembler: &mut Assembler, mark| assembler.out.assembly_marks.push((assembler.out.offset(), mark));
        mark(assembler, AssemblyMark::Start(self.position));
        assembler.text("\t");
        let mut references = filled.references.iter();
        for piece in filled.text.split_inclusive([REFERENCE, UNIQUE]) {
            assembler.text(piece.trim_end_matches([REFERENCE, UNIQUE]));
            if piece.ends_with(UNIQUE) {
                mark(assembler, AssemblyMark::Number);
            } else if let Some(&(anchor, displacement)) = references.next() {
                assembler.text_reference(anchor, displacement, FieldKind::Relative);
            }
        }
        assembler.text("\n");
        mark(assembler, AssemblyMark::End);
    }
}

fn fill(
    filled: &mut Filled,
    argument: Argument,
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
        (_, Some('z')) => text.write_str(argument.size.suffix()),
        (Location::Register(index), _) => text.write_str(&register_name(registers[index], argument.size, modifier)),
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
        Some('t') => Size::Y,
        _ => size,
    };
    let name = reg.name(size).to_string();
    match modifier {
        Some('h') if reg.bank() == Bank::General && reg.number() < 4 => Reg::high_byte(reg).name(Size::B).to_string(),
        // No such register exists, and the assembler says so.
        Some('h') => format!("{name}h"),
        Some('g') => name.replace("xmm", "zmm"),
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
