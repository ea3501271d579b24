//! The encoder: an instruction with physical registers to its bytes.

use super::row::Scheme;
use super::{Address, Anchor, Bank, Cond, Form, Inst, Place, Prefix, RSP, Reg, Rounding, Row, Segment, Size, Spelling};

/// How a field depends on its anchor.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FieldKind {
    /// Four bytes: the anchor's address, sign-extended.
    Absolute,
    /// Four bytes: the distance from the field to the anchor, in a memory operand.
    Relative,
    /// The same, in a direct call or jump.
    Branch,
}

/// The part of an encoding that is left zero until the place of its anchor is known.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Field {
    /// From the start of the instruction.
    pub offset: u8,
    pub kind: FieldKind,
    pub anchor: Anchor,
    /// To be added to the anchor. A distance's addend includes the step from the field to the instruction's end.
    pub addend: i64,
}

/// How far a direct jump must be able to go.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reach {
    Short,
    Near,
}

#[derive(Clone, Copy, Debug)]
pub struct Encoded {
    buffer: [u8; 24],
    length: u8,
    pub field: Option<Field>,
    /// Whether there is a REX prefix, which a linker that rewrites the instruction has to know.
    pub has_rex: bool,
}

impl Encoded {
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..usize::from(self.length)]
    }

    /// Appends the bytes. Copying the whole buffer is quicker, as its length is known.
    #[inline]
    pub fn append_to(&self, out: &mut Vec<u8>) {
        let end = out.len() + usize::from(self.length);
        out.extend_from_slice(&self.buffer);
        out.truncate(end);
    }

    fn push(&mut self, byte: u8) {
        self.buffer[usize::from(self.length)] = byte;
        self.length += 1;
    }

    fn push_integer(&mut self, value: i64, bytes: usize) {
        self.buffer[usize::from(self.length)..][..8].copy_from_slice(&value.to_le_bytes());
        self.length += bytes as u8;
    }

    fn push_field(&mut self, kind: FieldKind, anchor: Anchor, addend: i32) {
        self.field = Some(Field { offset: self.length, kind, anchor, addend: addend.into() });
        self.push_integer(0, 4);
    }
}

/// The operands, sorted into the fields of the encoding.
#[derive(Default)]
struct Fields {
    reg: u8,
    rm: Option<u8>,
    memory: bool,
    in_opcode: u8,
    vvvv: u8,
    /// The immediate and its length.
    trailing: (i64, usize),
    /// `%spl`, `%bpl`, `%sil` and `%dil` exist only with a REX prefix, and the high bytes only without one.
    needs_rex: bool,
    forbids_rex: bool,
}

impl Fields {
    fn of(inst: &Inst, row: &Row) -> Option<Fields> {
        let mut fields = Fields { reg: row.digit, ..Fields::default() };
        for (form, slot) in row.forms.into_iter().zip(inst.slots) {
            match form {
                Form::None | Form::Target => {}
                Form::Immediate(kind) => fields.trailing = (inst.immediate, kind.bytes(inst.size)),
                Form::Value(..) if slot == Reg::MEMORY => fields.memory = true,
                Form::Value(_, _) if !slot.is_physical() => return None,
                Form::Value(place, width) => {
                    let number = slot.number();
                    fields.forbids_rex |= slot.bank() == Bank::HighByte;
                    fields.needs_rex |=
                        slot.bank() == Bank::General && number >= 4 && width.register_size(inst.size) == Size::B;
                    match place {
                        Place::Reg => fields.reg = number,
                        Place::RegOrMem | Place::RegOnly | Place::MemOnly | Place::Gathered => fields.rm = Some(number),
                        Place::Opcode => fields.in_opcode = number,
                        Place::Vvvv => fields.vvvv = number,
                        Place::Trailing => fields.trailing = (i64::from(number) << 4, 1),
                        Place::Fixed(_) => {}
                    }
                }
            }
        }
        if row.has_byte {
            fields.trailing = (inst.immediate, 1);
        }
        if inst.has_three_address_form() {
            fields.vvvv = inst.tied.is_physical().then_some(inst.tied.number())?;
            // A shift by an immediate has its destination in `vvvv` and its source in `r/m`.
            if let (Form::Value(Place::RegOnly, _), Some(rm)) = (row.forms[0], &mut fields.rm) {
                std::mem::swap(&mut fields.vvvv, rm);
            }
        }
        Some(fields)
    }

    /// The R, X and B bits of a REX prefix.
    fn extension_bits(&self, address: &Address) -> u8 {
        let high = |reg: Reg| if self.memory && reg.is_some() { reg.number() >> 3 } else { 0 };
        let base = high(address.base) | (self.rm.unwrap_or(0) | self.in_opcode) >> 3;
        // With an EVEX prefix, X is the fifth bit of a register in `r/m`.
        (self.reg >> 3 & 1) << 2 | (high(address.index) & 1) << 1 | base
    }
}

/// Encodes `inst`, or returns `None` if the processor has no such instruction.
pub fn encode(inst: &Inst) -> Option<Encoded> {
    let row = inst.row()?;
    let fields = Fields::of(inst, row)?;
    let mut out = Encoded { buffer: [0; 24], length: 0, field: None, has_rex: false };
    let mut opcode = row.opcode + u32::from(fields.in_opcode & 7);
    if inst.size == Size::B && row.allows(Size::L) {
        opcode -= 1;
    }
    if inst.op.spelling() == Spelling::Conditional {
        opcode += inst.cond as u32;
    }
    push_opcode(&mut out, inst, row, &fields, opcode)?;
    if let Some(rm) = fields.rm {
        out.push(0xc0 | (fields.reg & 7) << 3 | rm & 7);
    } else if fields.memory {
        push_address(&mut out, fields.reg & 7, &inst.address, displacement_unit(inst, row))?;
    } else if row.forms[0] == Form::Target {
        out.push_field(FieldKind::Branch, inst.address.anchor, inst.address.displacement);
    }
    out.push_integer(fields.trailing.0, fields.trailing.1);
    if let Some(field) = out.field.as_mut().filter(|field| field.kind != FieldKind::Absolute) {
        field.addend -= i64::from(out.length - field.offset);
    }
    Some(out)
}

/// Writes the prefixes and the opcode.
fn push_opcode(out: &mut Encoded, inst: &Inst, row: &Row, fields: &Fields, opcode: u32) -> Option<()> {
    match inst.address.segment {
        Segment::None => {}
        Segment::Fs => out.push(0x64),
        Segment::Gs => out.push(0x65),
    }
    if inst.size == Size::W {
        out.push(0x66);
    }
    match inst.prefix {
        Prefix::None => {}
        Prefix::Lock => out.push(0xf0),
        Prefix::Rep => out.push(0xf3),
        Prefix::Notrack => out.push(0x3e),
    }
    if inst.vex || matches!(row.scheme, Scheme::GeneralVex | Scheme::LongVex) {
        return push_vex_opcode(out, inst, row, fields, opcode);
    }
    if row.prefix != 0 {
        out.push(row.prefix);
    }
    let (wide, extension) = (row.is_wide(inst.size), fields.extension_bits(&inst.address));
    out.has_rex = wide || extension != 0 || fields.needs_rex;
    if out.has_rex {
        if fields.forbids_rex {
            return None;
        }
        out.push(0x40 | u8::from(wide) << 3 | extension);
    }
    for shift in [16, 8] {
        if opcode >> shift != 0 {
            out.push((opcode >> shift) as u8);
        }
    }
    out.push(opcode as u8);
    Some(())
}

/// Writes a VEX or an EVEX prefix, which holds the mandatory prefix and the escape bytes, and the opcode's last byte.
fn push_vex_opcode(out: &mut Encoded, inst: &Inst, row: &Row, fields: &Fields, opcode: u32) -> Option<()> {
    let (wide, extension) = (row.is_wide(inst.size), fields.extension_bits(&inst.address));
    let map = match opcode >> 8 {
        0x0f => 1,
        0x0f38 => 2,
        _ => 3,
    };
    let prefix = [0, 0x66, 0xf3, 0xf2].iter().position(|&known| known == row.prefix)? as u8;
    let source_and_prefix = (!fields.vvvv & 15) << 3 | prefix;
    let last = source_and_prefix | u8::from(inst.size == Size::Y || row.scheme == Scheme::LongVex) << 2;
    if inst.is_evex() {
        let length = match inst.rounding {
            Rounding::Usual => {
                [Size::Y, Size::Z].iter().position(|&size| size == inst.size).map_or(0, |place| place as u8 + 1)
            }
            direction => direction as u8 & 3,
        };
        let fifth_bit = if inst.address.has_vector_index() { inst.address.index.number() } else { fields.vvvv } >> 4;
        out.push(0x62);
        out.push(!extension << 5 | !fields.reg & 16 | map);
        out.push(u8::from(wide || inst.op.evex()?.is_wide) << 7 | 4 | source_and_prefix);
        out.push(inst.masking.0 | length << 5 | u8::from(inst.rounding != Rounding::Usual) << 4 | (fifth_bit ^ 1) << 3);
    } else if map == 1 && !wide && extension & 3 == 0 {
        out.push(0xc5);
        out.push((!extension & 4) << 5 | last);
    } else {
        out.push(0xc4);
        out.push(!extension << 5 | map);
        out.push(u8::from(wide) << 7 | last);
    }
    out.push(opcode as u8);
    Some(())
}

/// What a displacement of one byte counts in. After an EVEX prefix that is the size of the access.
fn displacement_unit(inst: &Inst, row: &Row) -> i32 {
    if !inst.is_evex() {
        return 1;
    }
    match row.forms.into_iter().zip(inst.slots).find(|operand| operand.1 == Reg::MEMORY) {
        Some((Form::Value(Place::Gathered, _), _)) => 4 << u8::from(row.is_wide(inst.size)),
        Some((Form::Value(_, width), _)) => width.memory_bytes(inst.size) as i32,
        _ => 1,
    }
}

/// Writes ModRM, SIB and the displacement.
fn push_address(out: &mut Encoded, reg: u8, address: &Address, unit: i32) -> Option<()> {
    const HAS_SIB: u8 = 4;
    const NO_BASE: u8 = 5;
    let &Address { anchor, displacement, base, index, scale, .. } = address;
    let usable = |reg: Reg| reg.is_none() || reg.is_physical() && reg.bank() == Bank::General;
    if !usable(base)
        || !(usable(index) || address.has_vector_index())
        || index == RSP
        || !matches!(scale, 1 | 2 | 4 | 8)
    {
        return None;
    }
    if address.is_rip_relative() {
        out.push(reg << 3 | NO_BASE);
        out.push_field(FieldKind::Relative, anchor, displacement);
        return Some(());
    }
    let base_bits = if base.is_some() { base.number() & 7 } else { NO_BASE };
    let (mode, bytes) = match displacement {
        _ if base.is_none() => (0, 4),
        _ if anchor != Anchor::None => (2, 4),
        0 if base_bits != NO_BASE => (0, 0),
        _ if displacement & (unit - 1) == 0 && i8::try_from(displacement >> unit.ilog2()).is_ok() => (1, 1),
        _ => (2, 4),
    };
    if index.is_some() || base.is_none() || base_bits == HAS_SIB {
        let index_bits = if index.is_some() { index.number() & 7 } else { RSP.number() };
        out.push(mode << 6 | reg << 3 | HAS_SIB);
        out.push((scale.trailing_zeros() as u8) << 6 | index_bits << 3 | base_bits);
    } else {
        out.push(mode << 6 | reg << 3 | base_bits);
    }
    match anchor {
        Anchor::None if bytes == 1 => out.push((displacement >> unit.ilog2()) as u8),
        Anchor::None => out.push_integer(displacement.into(), bytes),
        _ => out.push_field(FieldKind::Absolute, anchor, displacement),
    }
    Some(())
}

/// Appends a direct jump, whose `distance` counts from its end.
pub fn jump(out: &mut Vec<u8>, cond: Option<Cond>, reach: Reach, distance: i32) {
    match (reach, cond) {
        (Reach::Short, None) => out.push(0xeb),
        (Reach::Short, Some(cond)) => out.push(0x70 + cond as u8),
        (Reach::Near, None) => out.push(0xe9),
        (Reach::Near, Some(cond)) => out.extend([0x0f, 0x80 + cond as u8]),
    }
    match reach {
        Reach::Short => out.push(distance as u8),
        Reach::Near => out.extend(distance.to_le_bytes()),
    }
}

/// Appends `length` bytes of padding, as the fewest instructions that do nothing.
pub fn nops(out: &mut Vec<u8>, mut length: usize) {
    const NOPS: [&[u8]; 11] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0],
        &[0x0f, 0x1f, 0x40, 0],
        &[0x0f, 0x1f, 0x44, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
        &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    ];
    while length > 0 {
        let nop = NOPS[length.min(NOPS.len()) - 1];
        out.extend_from_slice(nop);
        length -= nop.len();
    }
}
