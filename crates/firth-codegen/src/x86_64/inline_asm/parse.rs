//! Reads the common part of the GNU assembler's language: instructions of our table in AT&T syntax, numeric labels,
//! alignment and data.
//!
//! Anything else, wrong text included, gives `None`. The system's assembler then has the last word, so nothing here
//! reports an error, and nothing may guess.

use std::slice;

use crate::compiled::Label;
use crate::machine::inline_asm::REFERENCE;
use crate::x86_64::isa::{Access, Address, Anchor, Bank, Cond, Form, Inst, Op, Operand, Reg, Segment, Size, Spelling};

const PREFIXES: [(&str, u8); 6] =
    [("lock", 0xf0), ("rep", 0xf3), ("repe", 0xf3), ("repz", 0xf3), ("repne", 0xf2), ("repnz", 0xf2)];
const LARGEST_ALIGNMENT: u32 = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    Inst(Inst),
    Bytes(Vec<u8>),
    Label(Label),
    Align { bytes: u32, at_most: u32 },
}

/// Reads `text`, in which each [`REFERENCE`] stands for the next of `references`.
pub fn parse(text: &str, references: &[(Anchor, i32)], new_label: &mut dyn FnMut() -> Label) -> Option<Vec<Item>> {
    let mut parser =
        Parser { references: references.iter(), new_label, behind: Vec::new(), ahead: Vec::new(), items: Vec::new() };
    for line in text.lines() {
        let (code, comment) = line.split_once('#').unwrap_or((line, ""));
        code.split(';').try_for_each(|statement| parser.statement(statement))?;
        comment.matches(REFERENCE).try_for_each(|_| parser.references.next().map(drop))?;
    }
    parser.ahead.is_empty().then_some(parser.items)
}

/// An operand, with the size that a register's name gives it.
type Sized = (Operand, Option<Size>);

struct Parser<'p> {
    references: slice::Iter<'p, (Anchor, i32)>,
    new_label: &'p mut dyn FnMut() -> Label,
    /// The numeric labels defined so far. `1b` means the latest of its number.
    behind: Vec<(u32, Label)>,
    /// The labels that `1f` has asked for, and that are still to be defined.
    ahead: Vec<(u32, Label)>,
    items: Vec<Item>,
}

impl Parser<'_> {
    fn statement(&mut self, mut text: &str) -> Option<()> {
        loop {
            text = text.trim();
            let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            if let Some((number, rest)) = text.split_once(':').and_then(|(name, rest)| Some((name.parse().ok()?, rest)))
            {
                self.define_label(number);
                text = rest;
            } else if let Some(&(_, byte)) = PREFIXES.iter().find(|(name, _)| *name == word) {
                self.items.push(Item::Bytes(vec![byte]));
                text = rest;
            } else if word.is_empty() {
                return Some(());
            } else {
                let item = if word.starts_with('.') { directive(word, rest)? } else { self.instruction(word, rest)? };
                self.items.push(item);
                return Some(());
            }
        }
    }

    fn define_label(&mut self, number: u32) {
        let awaited = self.ahead.iter().position(|&(awaited, _)| awaited == number);
        let label = awaited.map_or_else(&mut *self.new_label, |index| self.ahead.swap_remove(index).1);
        self.behind.push((number, label));
        self.items.push(Item::Label(label));
    }

    fn label(&mut self, text: &str) -> Option<Label> {
        if text.chars().eq([REFERENCE]) {
            let &(Anchor::Label(label), 0) = self.references.next()? else { return None };
            return Some(Label(label));
        }
        let (digits, direction) = text.split_at_checked(text.len().checked_sub(1)?)?;
        let number: u32 = digits.parse().ok()?;
        let find =
            |labels: &[(u32, Label)]| labels.iter().rfind(|(known, _)| *known == number).map(|&(_, label)| label);
        match direction {
            "b" => find(&self.behind),
            "f" => find(&self.ahead).or_else(|| {
                self.ahead.push((number, (self.new_label)()));
                find(&self.ahead)
            }),
            _ => None,
        }
    }

    fn instruction(&mut self, mnemonic: &str, operands: &str) -> Option<Item> {
        let is_transfer = mnemonic.starts_with('j') || mnemonic.starts_with("call");
        let mut operands: Vec<Sized> = split_operands(operands)
            .map(|text| match text.strip_prefix('*') {
                Some(indirect) if is_transfer => self.operand(indirect),
                None if is_transfer => Some((Anchor::Label(self.label(text)?.0).into(), None)),
                _ => self.operand(text),
            })
            .collect::<Option<_>>()?;
        operands.reverse();
        let mut matches = candidates(mnemonic).filter_map(|inst| with_operands(inst, &operands));
        let first = matches.next()?;
        matches.all(|other| other.size == first.size).then_some(Item::Inst(first))
    }

    fn operand(&mut self, text: &str) -> Option<Sized> {
        if let Some(value) = text.strip_prefix('$') {
            return Some((sum(value)?.into(), None));
        }
        if let Some((reg, size)) = register(text) {
            return Some((reg.into(), Some(size)));
        }
        let address = self.address(text)?;
        let index_size = if text.contains("%ymm") { Size::Y } else { Size::X };
        Some((address.into(), address.has_vector_index().then_some(index_size)))
    }

    /// `%segment:displacement(base, index, scale)`, of which any part may be missing.
    fn address(&mut self, text: &str) -> Option<Address> {
        let (segment, text) = match text.split_once(':') {
            Some(("%fs", rest)) => (Segment::Fs, rest),
            Some(("%gs", rest)) => (Segment::Gs, rest),
            _ => (Segment::None, text),
        };
        let (displacement, registers) = match text.split_once('(') {
            Some((displacement, rest)) => (displacement.trim(), rest.strip_suffix(')')?.trim()),
            None => (text, ""),
        };
        let (anchor, displacement) = match displacement {
            "" if !registers.is_empty() => (Anchor::None, 0),
            _ if displacement.chars().eq([REFERENCE]) => *self.references.next()?,
            _ => (Anchor::None, sum(displacement)?.try_into().ok()?),
        };
        let mut address = Address { segment, displacement, ..Address::at(anchor) };
        if registers != "%rip" {
            let mut parts = registers.split(',').map(str::trim);
            address.base = pointer_register(parts.next())?;
            let index = parts.next();
            let vector = index.and_then(register).map(|(reg, _)| reg).filter(|reg| reg.bank() == Bank::Vector);
            address.index = vector.or_else(|| pointer_register(index))?;
            address.scale = parts.next().map_or(Some(1), |scale| scale.parse().ok())?;
            let is_valid = matches!(address.scale, 1 | 2 | 4 | 8) && address.index != crate::x86_64::isa::RSP;
            (is_valid && parts.next().is_none()).then_some(())?;
        }
        let is_call = matches!(anchor, Anchor::Symbol(_, Access::Plt));
        (address.is_rip_relative() == (registers == "%rip") && !is_call).then_some(address)
    }
}

fn register(text: &str) -> Option<(Reg, Size)> {
    Reg::parse(text.strip_prefix('%')?)
}

fn pointer_register(text: Option<&str>) -> Option<Reg> {
    match text {
        None | Some("") => Some(Reg::NONE),
        Some(name) => register(name).filter(|&(_, size)| size == Size::Q).map(|(reg, _)| reg),
    }
}

/// Splits at the commas that are outside parentheses.
fn split_operands(text: &str) -> impl Iterator<Item = &str> {
    let mut is_inside = false;
    let parts = text.split(move |character| {
        is_inside = character == '(' || is_inside && character != ')';
        character == ',' && !is_inside
    });
    parts.map(str::trim).take(if text.trim().is_empty() { 0 } else { usize::MAX })
}

/// Numbers with `+` and `-` between them.
fn sum(text: &str) -> Option<i64> {
    let (mut total, mut rest) = (0i64, text.trim());
    loop {
        let is_negative = rest.starts_with('-');
        let unsigned = rest.strip_prefix(['+', '-']).unwrap_or(rest);
        let (term, tail) = unsigned.split_at(unsigned.find(['+', '-']).unwrap_or(unsigned.len()));
        let term = term.trim();
        let value = match term.strip_prefix("0x").or(term.strip_prefix("0X")) {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => u64::from_str_radix(term, if term.starts_with('0') { 8 } else { 10 }),
        };
        let value = value.ok()? as i64;
        total = total.wrapping_add(if is_negative { value.wrapping_neg() } else { value });
        if tail.is_empty() {
            return Some(total);
        }
        rest = tail;
    }
}

fn directive(name: &str, arguments: &str) -> Option<Item> {
    let arguments: Vec<&str> = arguments.split(',').map(str::trim).collect();
    let width = match name {
        ".byte" => 1,
        ".short" | ".word" | ".value" => 2,
        ".long" | ".int" => 4,
        ".quad" => 8,
        ".p2align" | ".balign" | ".align" => return alignment(name, &arguments),
        _ => return None,
    };
    let mut bytes = Vec::new();
    for argument in arguments {
        bytes.extend_from_slice(&sum(argument)?.to_le_bytes()[..width]);
    }
    Some(Item::Bytes(bytes))
}

fn alignment(name: &str, arguments: &[&str]) -> Option<Item> {
    let number = |text| u32::try_from(sum(text)?).ok();
    let amount = number(arguments[0])?;
    let bytes = if name == ".p2align" { 1u32.checked_shl(amount)? } else { amount };
    let at_most = match arguments {
        [_] => bytes,
        [_, "", limit] => number(limit).filter(|&limit| limit > 0)?,
        _ => return None,
    };
    (bytes.is_power_of_two() && bytes <= LARGEST_ALIGNMENT).then_some(Item::Align { bytes, at_most })
}

/// Every instruction, as yet without operands, that `mnemonic` may mean.
fn candidates(mnemonic: &str) -> impl Iterator<Item = Inst> {
    let spellings = [Some((mnemonic, false)), mnemonic.strip_prefix('v').map(|rest| (rest, true))];
    spellings.into_iter().flatten().flat_map(|(mnemonic, vex)| {
        let ops = Op::ALL
            .iter()
            .filter(|op| !op.has_only_evex())
            .filter_map(move |&op| Some((op, mnemonic.strip_prefix(op.mnemonic())?)));
        ops.flat_map(move |(op, suffix)| {
            Size::ALL.into_iter().filter_map(move |size| {
                let mut inst = Inst::new(op, size);
                inst.vex = vex;
                match op.spelling() {
                    Spelling::Plain => suffix.is_empty().then_some(inst),
                    Spelling::Sized => (suffix.is_empty() || suffix == size.suffix()).then_some(inst),
                    Spelling::Conditional => Some(inst.when(Cond::parse(suffix)?)),
                    Spelling::Pseudo => None,
                }
            })
        })
    })
}

/// `inst` with `operands`, the destination first, if a row takes them at the sizes that their names give.
fn with_operands(mut inst: Inst, operands: &[Sized]) -> Option<Inst> {
    let mut operands = operands.to_vec();
    if inst.has_three_address_form() {
        let (Operand::Reg(tied), size) = *operands.get(1)? else { return None };
        (tied.bank() == Bank::Vector && size == operands[0].1).then_some(())?;
        inst.tied = tied;
        operands.remove(1);
    }
    let count = |kind: fn(&Operand) -> bool| operands.iter().filter(|(operand, _)| kind(operand)).count();
    let fits = operands.len() <= 3
        && count(|operand| matches!(operand, Operand::Mem(_) | Operand::Target(_))) <= 1
        && count(|operand| matches!(operand, Operand::Imm(_))) <= 1;
    let inst = fits.then(|| operands.iter().fold(inst, |inst, &(operand, _)| inst.with(operand)))?;
    let sizes_agree = inst.row()?.forms.iter().zip(&operands).all(|(form, &(_, named))| match (form, named) {
        (Form::Value(_, width), Some(size)) => width.register_size(inst.size) == size,
        _ => true,
    });
    // AVX-512 is left to the system's assembler.
    (sizes_agree && !inst.is_evex()).then_some(inst)
}
