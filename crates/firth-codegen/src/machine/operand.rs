//! What the instructions of every target refer to: registers, and places that are not known yet.

use firth_regalloc::{self as regalloc, RegisterSet, VirtualReg};

use crate::compiled::{Label, Referent};

/// A register. Instructions name virtual registers before allocation and physical ones after it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Reg(pub u32);

const FIRST_VIRTUAL: u32 = 128;

/// From here on a target may use the numbers to mark operands that are no registers.
const FIRST_MARK: u32 = u32::MAX - 3;

impl Reg {
    /// The absence of a register.
    pub const NONE: Reg = Reg(u32::MAX);

    /// The physical register with this [`Reg::index`].
    pub const fn physical(index: u8) -> Reg {
        Reg(index as u32)
    }

    pub const fn new_virtual(index: u32) -> Reg {
        Reg(FIRST_VIRTUAL + index)
    }

    pub const fn is_none(self) -> bool {
        self.0 == Reg::NONE.0
    }

    pub const fn is_some(self) -> bool {
        !self.is_none()
    }

    pub const fn is_physical(self) -> bool {
        self.0 < FIRST_VIRTUAL
    }

    pub const fn is_virtual(self) -> bool {
        self.0 >= FIRST_VIRTUAL && self.0 < FIRST_MARK
    }

    pub const fn virtual_index(self) -> u32 {
        self.0 - FIRST_VIRTUAL
    }

    /// A physical register's place among all of them, as its target numbers them.
    pub const fn index(self) -> u8 {
        self.0 as u8
    }
}

impl From<Reg> for VirtualReg {
    fn from(reg: Reg) -> VirtualReg {
        VirtualReg(reg.virtual_index())
    }
}

impl From<Reg> for regalloc::Register {
    fn from(reg: Reg) -> regalloc::Register {
        regalloc::Register(reg.index())
    }
}

impl From<regalloc::Register> for Reg {
    fn from(register: regalloc::Register) -> Reg {
        Reg::physical(register.0)
    }
}

pub const fn set_of(regs: &[Reg]) -> RegisterSet {
    match regs {
        [] => RegisterSet::EMPTY,
        [first, rest @ ..] => RegisterSet(1 << first.index() | set_of(rest).0),
    }
}

pub fn read_from(value: Reg, register: Reg) -> regalloc::Operand {
    regalloc::Operand::read(value.into()).fixed(register.into())
}

pub fn written_to(value: Reg, register: Reg) -> regalloc::Operand {
    regalloc::Operand::write(value.into()).fixed(register.into())
}

/// How an instruction reaches a symbol.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Access {
    /// The symbol itself.
    Direct,
    /// The same by the address that it is linked at, wherever the code runs.
    Absolute,
    /// The function, or its entry in the procedure linkage table, as the target of a call or a jump.
    Plt,
    /// The entry of the global offset table that holds the symbol's address.
    Got,
    /// The symbol's offset from the thread pointer.
    ThreadOffset,
    /// The entry that holds that offset.
    GotThreadOffset,
    /// The entries from which the dynamic linker finds a thread-local.
    ThreadDescriptor,
}

/// What an address is counted from, where only the frame layout, the code layout or the linker knows its place.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Anchor {
    None,
    /// A symbol of the module, by its number.
    Symbol(u32, Access),
    /// A function of the C library or the runtime library, by its place in the function's list of them.
    Runtime(u32, Access),
    /// A label in the function. The first labels are its blocks.
    Label(u32),
    /// An entry of the function's constant pool.
    Constant(u32),
    JumpTable(u32),
    /// A slot of the frame. Frame layout replaces it with a register and a displacement.
    Slot(u32),
    /// The arguments that the caller left on the stack. Frame layout replaces this too.
    Incoming,
}

/// A fixed distance from an anchor.
pub type Spot = (Anchor, i32);

impl Anchor {
    /// What a relocation calls it. `runtime` is the function's list of runtime functions.
    pub fn referent(self, runtime: &[&'static str]) -> Referent {
        match self {
            Anchor::Symbol(symbol, _) => Referent::Symbol(symbol),
            Anchor::Runtime(index, _) => Referent::Runtime(runtime[index as usize]),
            Anchor::Label(label) => Referent::Label(Label(label)),
            Anchor::Constant(index) => Referent::Constant(index),
            Anchor::JumpTable(index) => Referent::JumpTable(index),
            Anchor::None | Anchor::Slot(_) | Anchor::Incoming => unreachable!("frame addresses are resolved by now"),
        }
    }
}
