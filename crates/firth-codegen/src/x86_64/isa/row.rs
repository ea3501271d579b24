//! A row of the instruction table: one choice of operands and its encoding, in the terms of Intel's manual, volume 2.

use super::{Bank, Inst, Masking, Reg, Rounding, Size};

/// Where an operand goes in the encoding, and so whether it may be a register, memory or either.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    /// A register, in ModRM's `reg` field.
    Reg,
    /// A register or memory, in ModRM's `r/m` field.
    RegOrMem,
    /// A register in the `r/m` field.
    RegOnly,
    MemOnly,
    /// Memory whose index is a vector register. The width is that register's.
    Gathered,
    /// A register in the opcode's low bits.
    Opcode,
    /// A register in VEX's `vvvv` field.
    Vvvv,
    /// A register in the high half of a trailing byte.
    Trailing,
    /// The register with this number, which is not encoded.
    Fixed(u8),
}

/// The register file of an operand, and how much of the register or of memory it covers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Width {
    /// A general register of the instruction's size.
    Sized,
    General(Size),
    /// `%xmm`, `%ymm` or `%zmm`, by the instruction's size.
    Vector,
    /// That, halved so many times. A register is at least an `%xmm`.
    Part(u8),
    Mask,
    /// Always `%xmm`, or this many bytes of memory.
    Xmm(u8),
    Stack,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Immediate {
    /// The number one, which is not encoded.
    One,
    Byte,
    Word,
    /// A byte that is sign-extended to the instruction's size.
    SignedByte,
    /// As wide as the instruction, but four bytes, sign-extended, for a quadword.
    Sized,
    Quad,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    None,
    Value(Place, Width),
    Immediate(Immediate),
    /// A 32-bit distance from the end of the instruction.
    Target,
}

/// Which of the two families of encodings a row has.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Scheme {
    Legacy,
    /// An SSE instruction, which also has an AVX form.
    Either,
    /// An instruction that has only its AVX form.
    Avx,
    /// An instruction on general registers that has a VEX prefix.
    GeneralVex,
    /// The same with the bit set that otherwise stands for 256 bits.
    LongVex,
    /// An instruction that has only its EVEX form.
    Evex,
}

/// What sets REX.W or VEX.W.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Wide {
    IfQuad,
    Always,
    Never,
}

/// What an operand is. Each is a bit, so that one test compares all operands of an instruction with a row's forms.
struct Kinds;

impl Kinds {
    const NONE: u64 = 1 << 0;
    const TARGET: u64 = 1 << 1;
    const IMMEDIATE: u64 = 1 << 2;
    const MEMORY: u64 = 1 << 3;
    const GATHERED: u64 = 1 << 4;
    const VIRTUAL: u64 = 1 << 5;
    /// How many bits each operand has.
    const BITS: usize = 16;

    const fn physical(bank: Bank) -> u64 {
        1 << (6 + bank as u32)
    }

    /// These kinds, for each of the three operands.
    const fn anywhere(kinds: u64) -> u64 {
        kinds | kinds << Kinds::BITS | kinds << (2 * Kinds::BITS)
    }
}

impl Inst {
    /// The [`Kinds`] of its operands.
    #[inline]
    pub(super) fn operand_kinds(&self) -> u64 {
        let kind = |slot: Reg| match slot {
            _ if slot.is_physical() && slot.bank() == Bank::General => Kinds::physical(Bank::General),
            _ if slot.is_virtual() => Kinds::VIRTUAL,
            Reg::NONE => Kinds::NONE,
            Reg::TARGET => Kinds::TARGET,
            Reg::IMMEDIATE => Kinds::IMMEDIATE,
            Reg::MEMORY if self.address.has_vector_index() => Kinds::GATHERED,
            Reg::MEMORY => Kinds::MEMORY,
            reg => Kinds::physical(reg.bank()),
        };
        self.slots.iter().rev().fold(0, |kinds, &slot| kinds << Kinds::BITS | kind(slot))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub forms: [Form; 3],
    /// The [`Kinds`] that each of those may take.
    kinds: u64,
    /// Those of them that a form takes only in part, such as an immediate.
    doubtful_kinds: u64,
    /// A bit for each [`Size`] allowed. Where bytes are one size of several, their opcode is one less.
    pub(super) sizes: u8,
    /// The mandatory prefix, or zero.
    pub(super) prefix: u8,
    /// The opcode with its escape bytes, as in `0x0f38_00`.
    pub(super) opcode: u32,
    /// The opcode's extension in ModRM's `reg` field.
    pub(super) digit: u8,
    pub(super) scheme: Scheme,
    pub(super) wide: Wide,
    /// Whether a byte follows the three operands, which is [`Inst::immediate`].
    pub has_byte: bool,
}

impl Immediate {
    /// The number of bytes in the encoding.
    pub(super) fn bytes(self, size: Size) -> usize {
        match self {
            Immediate::One => 0,
            Immediate::Byte | Immediate::SignedByte => 1,
            Immediate::Word => 2,
            Immediate::Sized => size.bytes().min(4) as usize,
            Immediate::Quad => 8,
        }
    }

    fn holds(self, value: i64, size: Size) -> bool {
        let fits = |bits: u32| bits >= 64 || (-(1 << (bits - 1))..1 << bits).contains(&value);
        let unused = 64 - size.bits().clamp(8, 64);
        let signed = value << unused >> unused;
        match self {
            Immediate::One => value == 1,
            Immediate::Byte => fits(8),
            Immediate::Word => fits(16),
            Immediate::SignedByte => fits(size.bits()) && i8::try_from(signed).is_ok(),
            Immediate::Sized => fits(size.bits()) && i32::try_from(signed).is_ok(),
            Immediate::Quad => true,
        }
    }
}

impl Width {
    /// The size by which a register of this width is named in an instruction of size `size`.
    pub fn register_size(self, size: Size) -> Size {
        match self {
            Width::Sized => size,
            Width::General(fixed) => fixed,
            Width::Vector if size.is_wide() => size,
            Width::Part(1) if size == Size::Z => Size::Y,
            Width::Vector | Width::Part(_) | Width::Xmm(_) => Size::X,
            Width::Stack | Width::Mask => Size::None,
        }
    }

    /// How many bytes a memory operand of this width covers.
    pub fn memory_bytes(self, size: Size) -> u32 {
        match self {
            Width::Xmm(bytes) => u32::from(bytes),
            Width::Part(halvings) => size.bytes() >> halvings,
            _ => self.register_size(size).bytes(),
        }
    }

    const fn kinds(self) -> u64 {
        match self {
            Width::Sized | Width::General(_) => Kinds::physical(Bank::General) | Kinds::physical(Bank::HighByte),
            Width::Vector | Width::Part(_) | Width::Xmm(_) => Kinds::physical(Bank::Vector),
            Width::Stack => Kinds::physical(Bank::Stack),
            Width::Mask => Kinds::physical(Bank::Mask),
        }
    }
}

impl Form {
    const fn kinds(self) -> u64 {
        match self {
            Form::None => Kinds::NONE,
            Form::Target => Kinds::TARGET,
            Form::Immediate(_) => Kinds::IMMEDIATE,
            Form::Value(Place::Gathered, _) => Kinds::GATHERED,
            Form::Value(Place::MemOnly, _) => Kinds::MEMORY,
            Form::Value(Place::RegOrMem, width) => width.kinds() | Kinds::VIRTUAL | Kinds::MEMORY,
            Form::Value(Place::Fixed(_), width) => width.kinds(),
            Form::Value(_, width) => width.kinds() | Kinds::VIRTUAL,
        }
    }

    /// Whether it takes this very operand, which is of one of its kinds.
    #[inline]
    fn takes(self, slot: Reg, inst: &Inst) -> bool {
        match self {
            Form::Immediate(kind) => kind.holds(inst.immediate, inst.size),
            Form::Value(Place::Fixed(number), _) if slot.number() != number => false,
            Form::Value(_, width) if slot.is_physical() && slot.bank() == Bank::HighByte => {
                width.register_size(inst.size) == Size::B
            }
            _ => true,
        }
    }
}

impl Row {
    pub fn allows(&self, size: Size) -> bool {
        let has = |size: Size| self.sizes & 1 << size as u8 != 0;
        has(size) || size == Size::Z && has(Size::Y)
    }

    /// Whether this row encodes `inst`, which has these [operands](Inst::operand_kinds). A virtual register passes for any
    /// register that the row does not fix.
    #[inline]
    pub(super) fn takes(&self, inst: &Inst, kinds: u64) -> bool {
        kinds & !self.kinds == 0
            && self.allows(inst.size)
            && self.has_scheme(inst.vex, inst.size)
            && (kinds & self.doubtful_kinds == 0
                || self.forms.iter().zip(inst.slots).all(|(form, slot)| form.takes(slot, inst)))
            && (!inst.is_evex() || self.takes_evex(inst))
    }

    /// Whether the EVEX form can have the mask and the rounding of `inst`.
    pub fn takes_evex(&self, inst: &Inst) -> bool {
        let may_round = !inst.has_memory() && (inst.size == Size::Z || !self.allows(Size::Z));
        inst.op.evex().is_some()
            && (inst.rounding == Rounding::Usual || may_round)
            && (inst.masking != Masking::NONE || !inst.address.has_vector_index())
    }

    /// Whether the row has only its AVX form at this size.
    pub fn needs_vex(&self, size: Size) -> bool {
        matches!(self.scheme, Scheme::Avx | Scheme::Evex) || size.is_wide()
    }

    /// Whether the row has an AVX form, if `vex`, or else another.
    #[inline]
    pub fn has_scheme(&self, vex: bool, size: Size) -> bool {
        if vex { matches!(self.scheme, Scheme::Either | Scheme::Avx | Scheme::Evex) } else { !self.needs_vex(size) }
    }

    /// Whether REX.W or VEX.W is set at this size.
    pub(super) fn is_wide(&self, size: Size) -> bool {
        self.wide == Wide::Always || self.wide == Wide::IfQuad && size == Size::Q
    }

    /// Whether the row has a use of its own for the `vvvv` field.
    pub(super) fn has_extra_source(&self) -> bool {
        self.forms.iter().any(|form| matches!(form, Form::Value(Place::Vvvv, _)))
    }

    /// A row whose `opcode` is written with its escape bytes.
    pub(super) const fn new(sizes: u8, opcode: u32, operands: &[Form]) -> Row {
        let mut forms = [Form::None; 3];
        forms.split_at_mut(operands.len()).0.copy_from_slice(operands);
        let (mut kinds, mut doubtful_kinds) = (0, Kinds::anywhere(Kinds::IMMEDIATE | Kinds::physical(Bank::HighByte)));
        let mut index = 0;
        while index < forms.len() {
            let own = forms[index].kinds() << (index * Kinds::BITS);
            kinds |= own;
            if let Form::Value(Place::Fixed(_), _) = forms[index] {
                doubtful_kinds |= own;
            }
            index += 1;
        }
        let (scheme, wide) = (Scheme::Legacy, Wide::IfQuad);
        Row { forms, kinds, doubtful_kinds, sizes, prefix: 0, opcode, digit: 0, scheme, wide, has_byte: false }
    }

    pub(super) const fn prefix(self, prefix: u8) -> Row {
        Row { prefix, ..self }
    }

    pub(super) const fn digit(self, digit: u8) -> Row {
        Row { digit, ..self }
    }

    pub(super) const fn scheme(self, scheme: Scheme) -> Row {
        Row { scheme, ..self }
    }

    pub(super) const fn wide(self, wide: Wide) -> Row {
        Row { wide, ..self }
    }

    pub(super) const fn with_byte(self) -> Row {
        Row { has_byte: true, ..self }
    }
}
