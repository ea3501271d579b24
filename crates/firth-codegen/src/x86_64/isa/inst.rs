//! A machine instruction, in the one form that it has from selection to encoding.

use super::{Bank, Op, Reg, Role, Row};
use crate::machine::{Access, Anchor};
use crate::x86_64::instruction_set::Extension;

/// An operand size, named by its AT&T suffix or its register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Size {
    B,
    W,
    L,
    Q,
    /// An `%xmm` register: the size of every SSE instruction whose general operands, if any, have one width.
    X,
    /// A `%ymm` register.
    Y,
    /// A `%zmm` register.
    Z,
    /// The size of an instruction that has no choice of size.
    None,
}

impl Size {
    pub const ALL: [Size; 8] = [Size::B, Size::W, Size::L, Size::Q, Size::X, Size::Y, Size::Z, Size::None];

    pub const fn bytes(self) -> u32 {
        if matches!(self, Size::None) { 0 } else { 1 << self as u32 }
    }

    pub const fn bits(self) -> u32 {
        self.bytes() * 8
    }

    /// The size of `bytes` bytes, which is a power of two up to 64.
    pub const fn of_bytes(bytes: u32) -> Size {
        Size::ALL[bytes.trailing_zeros() as usize]
    }

    pub const fn suffix(self) -> &'static str {
        ["b", "w", "l", "q", "", "", "", ""][self as usize]
    }

    pub const fn is_wide(self) -> bool {
        matches!(self, Size::Y | Size::Z)
    }
}

/// A condition on the flags, in the hardware's order: neighbours are each other's negation.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Cond {
    O,
    No,
    B,
    Ae,
    E,
    Ne,
    Be,
    A,
    S,
    Ns,
    P,
    Np,
    L,
    Ge,
    Le,
    G,
}

impl Cond {
    pub const ALL: [Cond; 16] = {
        use Cond::*;
        [O, No, B, Ae, E, Ne, Be, A, S, Ns, P, Np, L, Ge, Le, G]
    };

    pub const fn negated(self) -> Cond {
        Cond::ALL[self as usize ^ 1]
    }

    /// The condition that holds when the operands of the comparison change places.
    pub const fn swapped(self) -> Cond {
        match self {
            Cond::B => Cond::A,
            Cond::A => Cond::B,
            Cond::Ae => Cond::Be,
            Cond::Be => Cond::Ae,
            Cond::L => Cond::G,
            Cond::G => Cond::L,
            Cond::Ge => Cond::Le,
            Cond::Le => Cond::Ge,
            other => other,
        }
    }

    pub const fn name(self) -> &'static str {
        ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"][self as usize]
    }

    /// The condition called `name`, by any of its names.
    pub fn parse(name: &str) -> Option<Cond> {
        let positive = |name: &str| match name {
            "z" => Some(Cond::E),
            "c" => Some(Cond::B),
            "pe" => Some(Cond::P),
            "po" => Some(Cond::Np),
            _ => Cond::ALL.into_iter().find(|cond| cond.name() == name && !name.starts_with('n')),
        };
        name.strip_prefix('n').map_or_else(|| positive(name), |rest| positive(rest).map(Cond::negated))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Segment {
    None,
    Fs,
    Gs,
}

/// `segment:anchor+displacement(base, index, scale)`. An anchor with no register is relative to `%rip`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Address {
    pub anchor: Anchor,
    pub displacement: i32,
    pub base: Reg,
    pub index: Reg,
    /// 1, 2, 4 or 8.
    pub scale: u8,
    pub segment: Segment,
}

impl Address {
    /// The absolute address zero, from which the others are built.
    pub const NULL: Address = Address::at(Anchor::None);

    pub const fn at(anchor: Anchor) -> Address {
        Address { anchor, displacement: 0, base: Reg::NONE, index: Reg::NONE, scale: 1, segment: Segment::None }
    }

    pub const fn based(base: Reg, displacement: i32) -> Address {
        Address { base, displacement, ..Address::NULL }
    }

    pub const fn indexed(base: Reg, index: Reg, scale: u8) -> Address {
        Address { base, index, scale, ..Address::NULL }
    }

    pub const fn offset(self, bytes: i32) -> Address {
        Address { displacement: self.displacement + bytes, ..self }
    }

    #[inline]
    pub fn has_vector_index(&self) -> bool {
        self.index.is_physical() && self.index.bank() == Bank::Vector
    }

    pub fn is_rip_relative(&self) -> bool {
        let absolute = matches!(self.anchor, Anchor::None | Anchor::Symbol(_, Access::Absolute | Access::ThreadOffset));
        !absolute && self.base.is_none() && self.index.is_none()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operand {
    Reg(Reg),
    Mem(Address),
    Imm(i64),
    /// Where a direct call or jump goes.
    Target(Anchor),
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg)
    }
}

impl From<Address> for Operand {
    fn from(address: Address) -> Operand {
        Operand::Mem(address)
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Operand {
        Operand::Imm(value)
    }
}

impl From<Anchor> for Operand {
    fn from(anchor: Anchor) -> Operand {
        Operand::Target(anchor)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Prefix {
    None,
    Lock,
    Rep,
    /// Lets an indirect jump land where there is no `endbr64`.
    Notrack,
}

/// Which lanes an instruction of AVX-512 computes, as its prefix says it: the number of a mask register, or zero for
/// all lanes, and in the top bit whether the others are cleared.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Masking(pub(super) u8);

impl Masking {
    pub const NONE: Masking = Masking(0);
    /// The other lanes of the destination stay. Allocation puts another register in place of `%k1`.
    pub const MERGE: Masking = Masking(1);
    pub const ZERO: Masking = Masking(0x81);

    pub fn by(self, mask: Reg) -> Masking {
        Masking(self.0 & 0x80 | mask.number())
    }

    pub fn register(self) -> Option<Reg> {
        (self != Masking::NONE).then_some(Reg::mask(self.0 & 7))
    }

    pub fn merges(self) -> bool {
        matches!(self.0, 1..8)
    }
}

/// How an instruction of AVX-512 rounds. The directions are in the hardware's order, and raise no exception.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Rounding {
    Nearest,
    Down,
    Up,
    ToZero,
    /// It does not round, and raises no exception.
    Quiet,
    /// As the control register says.
    Usual,
}

/// One instruction. Operands are in Intel's order, the destination first.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Inst {
    pub op: Op,
    pub size: Size,
    /// The condition of a `jcc`, `setcc` or `cmovcc`.
    pub cond: Cond,
    pub prefix: Prefix,
    /// Whether an SSE instruction takes its AVX form, whose name starts with `v`.
    pub vex: bool,
    pub masking: Masking,
    pub rounding: Rounding,
    /// The operands; read them with [`Inst::operand`].
    pub slots: [Reg; 3],
    /// The value that the register which the instruction modifies holds beforehand. Allocation gives both one
    /// register, except in the AVX form, where this is an operand of its own: the second.
    pub tied: Reg,
    /// The memory operand, or the target.
    pub address: Address,
    pub immediate: i64,
    /// An index into the function's table of registers that the text does not name; zero if there are none.
    pub implicit: u32,
    /// The source position, which this module does not interpret.
    pub position: u32,
}

const _: () = assert!(size_of::<Inst>() == 64);

impl Inst {
    /// An instruction with no operand yet.
    pub const fn new(op: Op, size: Size) -> Inst {
        Inst {
            op,
            size,
            cond: Cond::O,
            prefix: Prefix::None,
            vex: false,
            masking: Masking::NONE,
            rounding: Rounding::Usual,
            slots: [Reg::NONE; 3],
            tied: Reg::NONE,
            address: Address::NULL,
            immediate: 0,
            implicit: 0,
            position: 0,
        }
    }

    #[inline]
    pub fn unary(op: Op, size: Size, operand: impl Into<Operand>) -> Inst {
        Inst::new(op, size).with(operand)
    }

    #[inline]
    pub fn binary(op: Op, size: Size, destination: impl Into<Operand>, source: impl Into<Operand>) -> Inst {
        Inst::new(op, size).with(destination).with(source)
    }

    /// Appends an operand. There are three at most, of which one may be memory and one an immediate.
    #[inline]
    pub fn with(mut self, operand: impl Into<Operand>) -> Inst {
        self.set_operand(self.operand_count(), operand.into());
        self
    }

    pub const fn when(self, cond: Cond) -> Inst {
        Inst { cond, ..self }
    }

    pub const fn prefixed(self, prefix: Prefix) -> Inst {
        Inst { prefix, ..self }
    }

    pub const fn tied_to(self, tied: Reg) -> Inst {
        Inst { tied, ..self }
    }

    #[inline]
    pub fn operand_count(&self) -> usize {
        self.slots.iter().take_while(|slot| slot.is_some()).count()
    }

    #[inline]
    pub fn operand(&self, index: usize) -> Option<Operand> {
        match *self.slots.get(index)? {
            Reg::NONE => None,
            Reg::MEMORY => Some(Operand::Mem(self.address)),
            Reg::IMMEDIATE => Some(Operand::Imm(self.immediate)),
            Reg::TARGET => Some(Operand::Target(self.address.anchor)),
            reg => Some(Operand::Reg(reg)),
        }
    }

    #[inline]
    pub fn set_operand(&mut self, index: usize, operand: Operand) {
        self.slots[index] = match operand {
            Operand::Reg(reg) => reg,
            Operand::Mem(address) => {
                self.address = address;
                Reg::MEMORY
            }
            Operand::Imm(value) => {
                self.immediate = value;
                Reg::IMMEDIATE
            }
            Operand::Target(anchor) => {
                self.address = Address::at(anchor);
                Reg::TARGET
            }
        };
    }

    /// Operand `index`, if it is a register.
    #[inline]
    pub fn reg(&self, index: usize) -> Option<Reg> {
        Some(self.slots[index]).filter(|&slot| slot < Reg::TARGET)
    }

    /// Every place that may hold a register: the tied value, the operands, the base and the index.
    #[inline]
    pub fn registers_mut(&mut self) -> [&mut Reg; 6] {
        let [first, second, third] = &mut self.slots;
        [&mut self.tied, first, second, third, &mut self.address.base, &mut self.address.index]
    }

    #[inline]
    pub fn has_memory(&self) -> bool {
        self.slots.contains(&Reg::MEMORY)
    }

    pub fn has_immediate(&self) -> bool {
        self.slots.contains(&Reg::IMMEDIATE)
    }

    /// The label that a direct jump goes to.
    pub fn target_label(&self) -> Option<u32> {
        match (self.slots[0], self.address.anchor) {
            (Reg::TARGET, Anchor::Label(label)) => Some(label),
            _ => None,
        }
    }

    /// The first row of the table, and so the shortest encoding, that takes these operands.
    pub fn row(&self) -> Option<&'static Row> {
        let kinds = self.operand_kinds();
        self.op.rows().iter().find(|row| row.takes(self, kinds))
    }

    /// Whether it takes an EVEX prefix. That is known for sure once its registers are physical.
    #[inline]
    pub fn is_evex(&self) -> bool {
        self.vex
            && (self.size == Size::Z
                || (self.masking, self.rounding) != (Masking::NONE, Rounding::Usual)
                || self.op.has_only_evex()
                || self.slots.iter().chain([&self.tied, &self.address.index]).any(|reg| reg.is_upper_vector()))
    }

    /// The instruction that does the same and has an EVEX form, if this needs one.
    #[inline]
    pub fn encodable(self) -> Inst {
        if self.masking == Masking::NONE && self.is_evex() { Inst { op: self.op.with_evex(), ..self } } else { self }
    }

    /// The extensions that it needs. AVX widened the instructions on floats, and AVX2 those on integers.
    pub fn extensions(&self) -> impl Iterator<Item = Extension> + use<> {
        let (own, later) = (self.op.extension(), self.op.evex().map(|evex| evex.extension));
        let needed = if self.is_evex() {
            let is_short =
                matches!(self.size, Size::X | Size::Y) && self.op.rows().iter().any(|row| row.allows(Size::Z));
            [Some(Extension::Avx512f), later, is_short.then_some(Extension::Avx512vl)]
        } else if self.size == Size::Y && matches!(own, Some(Extension::Aes | Extension::Pclmul)) {
            [later, Some(Extension::Avx), None]
        } else {
            let on_integers = self.op.mnemonic().starts_with('p') && self.op != Op::Ptest || self.op == Op::Mpsadbw;
            let is_widened = self.size == Size::Y && on_integers && own != Some(Extension::Avx);
            let has_new_predicate =
                matches!(self.op, Op::Cmpss | Op::Cmpsd | Op::Cmpps | Op::Cmppd) && self.immediate > 7;
            [is_widened.then_some(Extension::Avx2), own, (self.vex || has_new_predicate).then_some(Extension::Avx)]
        };
        needed.into_iter().flatten()
    }

    /// Whether the lanes that its mask leaves out come from a value that is none of its named operands.
    pub fn keeps_other_lanes(&self) -> bool {
        let is_tied = self.op.role() == Role::Modify && !self.has_three_address_form();
        self.masking.merges() && !is_tied && !self.op.gives_mask() && self.slots[0] != Reg::MEMORY
    }

    /// Whether [`Inst::tied`] is an operand of its own.
    #[inline]
    pub fn has_three_address_form(&self) -> bool {
        self.vex && self.op.role() == Role::Modify && self.op.rows().iter().all(|row| !row.has_extra_source())
    }
}
