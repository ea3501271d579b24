//! Registers, sizes and conditions, and the instruction that is made of them.

use firth_ir::Type;

use super::{Anchor, Op, Reg};

/// The general register `xN`.
pub const fn general(number: u8) -> Reg {
    Reg::physical(number)
}

/// The float and vector register `vN`.
pub const fn vector(number: u8) -> Reg {
    Reg::physical(32 + number)
}

pub const fn is_vector(reg: Reg) -> bool {
    matches!(reg.0, 32..64)
}

/// These two are never allocated. Any sequence may use them, and so may the linker's veneers.
pub const SCRATCH: Reg = general(16);
pub const SCRATCH2: Reg = general(17);
/// It points to the slots when neither the stack pointer nor the frame pointer is at a known distance from them.
pub const BASE: Reg = general(19);
pub const FP: Reg = general(29);
pub const LR: Reg = general(30);
/// Both are encoded as 31. Which one an operand means depends on the instruction.
pub const SP: Reg = general(31);
pub const ZR: Reg = Reg::physical(64 + 31);

/// How much of which register file an instruction works on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Shape {
    General,
    /// The lowest lane of a vector register.
    Scalar,
    /// Its lower 64 bits.
    Half,
    Full,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Size {
    pub shape: Shape,
    /// The logarithm of the bytes in a lane.
    pub lane: u8,
}

impl Size {
    pub const W: Size = Size::new(Shape::General, 2);
    pub const X: Size = Size::new(Shape::General, 3);
    pub const D: Size = Size::new(Shape::Scalar, 3);
    pub const Q: Size = Size::new(Shape::Scalar, 4);
    pub const BYTES: Size = Size::new(Shape::Full, 0);

    pub const fn new(shape: Shape, lane: u8) -> Size {
        Size { shape, lane }
    }

    /// That of the instructions that compute a value of type `ty`. Narrow integers are computed in 32 bits.
    pub fn of(ty: Type) -> Size {
        let lane = ty.lane().bytes().max(1).ilog2() as u8;
        match ty {
            Type::Vector(..) => Size::new(Shape::Full, lane),
            _ if ty.is_int() => Size::new(Shape::General, lane.clamp(2, 3)),
            _ => Size::new(Shape::Scalar, lane),
        }
    }

    /// That of a load or a store of `ty`.
    pub fn in_memory(ty: Type) -> Size {
        Size::new(if ty.is_int() { Shape::General } else { Shape::Scalar }, ty.bytes().ilog2() as u8)
    }

    pub const fn lane_bytes(self) -> i64 {
        1 << self.lane
    }

    pub const fn lane_bits(self) -> u32 {
        8 << self.lane
    }

    pub const fn shaped(self, shape: Shape) -> Size {
        Size { shape, ..self }
    }
}

/// A condition on the flags, in the hardware's order: neighbours are each other's negation.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Cond {
    Eq,
    Ne,
    Hs,
    Lo,
    Mi,
    Pl,
    Vs,
    Vc,
    Hi,
    Ls,
    Ge,
    Lt,
    Gt,
    Le,
}

impl Cond {
    pub const ALL: [Cond; 14] = {
        use Cond::*;
        [Eq, Ne, Hs, Lo, Mi, Pl, Vs, Vc, Hi, Ls, Ge, Lt, Gt, Le]
    };

    pub const fn negated(self) -> Cond {
        Cond::ALL[self as usize ^ 1]
    }

    /// The condition that holds when the integers that are compared change places.
    pub const fn swapped(self) -> Cond {
        use Cond::*;
        [Eq, Ne, Ls, Hi, Mi, Pl, Vs, Vc, Lo, Hs, Le, Gt, Lt, Ge][self as usize]
    }

    pub const fn name(self) -> &'static str {
        ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"][self as usize]
    }

    /// Flags under which it holds, as the bits N, Z, C and V.
    pub const fn witness(self) -> u8 {
        let (negative, zero, carry, overflow) = (8, 4, 2, 1);
        match self {
            Cond::Eq | Cond::Le => zero,
            Cond::Hs | Cond::Hi => carry,
            Cond::Mi | Cond::Lt => negative,
            Cond::Vs => overflow,
            _ => 0,
        }
    }
}

/// What is done to the last register before it is used, or to the base of an address. Shifts and extensions are each
/// in the hardware's order.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Modifier {
    Uxtb,
    Uxth,
    Uxtw,
    Uxtx,
    Sxtb,
    Sxth,
    Sxtw,
    Lsl = 8,
    Lsr,
    Asr,
    Ror,
    /// The offset is added to the base, before or after the access.
    PreIndex,
    PostIndex,
}

/// `anchor + offset + base + (index extended << shift)`, as far as one instruction can add those. An anchor in the
/// frame stands in place of the base; a symbol adds its offset within its page to a base that holds the page.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Address {
    pub anchor: Anchor,
    pub offset: i64,
    pub base: Reg,
    pub index: Reg,
    pub modifier: Modifier,
    pub shift: u8,
}

impl Address {
    pub const fn based(base: Reg, offset: i64) -> Address {
        Address { anchor: Anchor::None, offset, base, index: Reg::NONE, modifier: Modifier::Lsl, shift: 0 }
    }

    pub const fn at(anchor: Anchor) -> Address {
        Address { anchor, ..Address::based(Reg::NONE, 0) }
    }

    pub const fn plus(self, bytes: i64) -> Address {
        Address { offset: self.offset + bytes, ..self }
    }
}

/// One instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Inst {
    pub op: Op,
    pub size: Size,
    pub cond: Cond,
    pub modifier: Modifier,
    /// The modifier's amount.
    pub shift: u8,
    /// A second constant: the width of a bit field, the flags of a `ccmp`, a lane, the kind of a prefetch, or what a
    /// call catches. A load or a store with a 1 here is volatile or atomic.
    pub extra: u8,
    /// In the order of the text. An access has its value, the base, the index, and the second value of a pair.
    pub regs: [Reg; 4],
    /// The value that the first register holds beforehand, if the instruction modifies that.
    pub tied: Reg,
    pub anchor: Anchor,
    /// The constant, or the offset from the anchor or the base.
    pub immediate: i64,
    pub implicit: u32,
    pub position: u32,
}

const _: () = assert!(size_of::<Inst>() <= 56);

impl Inst {
    pub fn new(op: Op, size: Size, regs: &[Reg]) -> Inst {
        Inst {
            op,
            size,
            cond: Cond::Eq,
            modifier: Modifier::Lsl,
            shift: 0,
            extra: 0,
            regs: std::array::from_fn(|index| regs.get(index).copied().unwrap_or(Reg::NONE)),
            tied: Reg::NONE,
            anchor: Anchor::None,
            immediate: 0,
            implicit: 0,
            position: 0,
        }
    }

    pub fn bare(op: Op) -> Inst {
        Inst::new(op, Size::X, &[])
    }

    /// A load or a store.
    pub fn access(op: Op, size: Size, value: Reg, address: Address) -> Inst {
        let Address { anchor, offset, base, index, modifier, shift } = address;
        Inst { anchor, immediate: offset, modifier, shift, ..Inst::new(op, size, &[value, base, index]) }
    }

    pub const fn with(self, immediate: i64) -> Inst {
        Inst { immediate, ..self }
    }

    pub const fn and(self, extra: u8) -> Inst {
        Inst { extra, ..self }
    }

    pub const fn when(self, cond: Cond) -> Inst {
        Inst { cond, ..self }
    }

    pub const fn to(self, anchor: Anchor) -> Inst {
        Inst { anchor, ..self }
    }

    pub const fn modified(self, modifier: Modifier, shift: u8) -> Inst {
        Inst { modifier, shift, ..self }
    }

    pub const fn tied_to(self, tied: Reg) -> Inst {
        Inst { tied, ..self }
    }

    /// The branch that is taken when this one is not.
    pub fn inverted(self) -> Inst {
        let op = match self.op {
            Op::Cbz => Op::Cbnz,
            Op::Cbnz => Op::Cbz,
            Op::Tbz => Op::Tbnz,
            Op::Tbnz => Op::Tbz,
            other => other,
        };
        Inst { op, cond: self.cond.negated(), ..self }
    }

    /// Whether its first register is a result.
    pub fn has_result(&self) -> bool {
        self.op.role() != super::Role::Read
    }

    /// The registers that it writes, once they are physical.
    pub fn written(&self) -> impl Iterator<Item = Reg> + use<> {
        let steps = matches!(self.modifier, Modifier::PreIndex | Modifier::PostIndex);
        [(self.has_result(), 0), (steps, 1), (self.op == Op::Ldp, 3)]
            .map(|(writes, slot)| writes.then_some(self.regs[slot]))
            .into_iter()
            .flatten()
    }
}
