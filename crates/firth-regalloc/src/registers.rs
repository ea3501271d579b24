//! Physical registers, sets of them, and the description of a machine's register file.

use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

/// A machine register. The target numbers the registers of all classes together, from 0 to 63.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub u8);

impl Register {
    /// How many registers a machine may have.
    pub const LIMIT: usize = 64;

    /// The register's number, as an index.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Debug for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

/// A set of machine registers: bit `n` stands for `Register(n)`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RegisterSet(pub u64);

impl RegisterSet {
    /// No register.
    pub const EMPTY: Self = Self(0);
    /// Every register.
    pub const ALL: Self = Self(u64::MAX);

    /// The set that holds only `register`.
    pub const fn single(register: Register) -> Self {
        Self(1 << register.0)
    }

    /// The set that holds `registers`.
    pub const fn of(registers: &[Register]) -> Self {
        let (mut bits, mut index) = (0, 0);
        while index < registers.len() {
            bits |= 1 << registers[index].0;
            index += 1;
        }
        Self(bits)
    }

    /// Whether `register` is in the set.
    pub const fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    /// Adds `register`.
    pub fn insert(&mut self, register: Register) {
        self.0 |= 1 << register.0;
    }

    /// Removes `register`.
    pub fn remove(&mut self, register: Register) {
        self.0 &= !(1 << register.0);
    }

    /// Whether the set holds no register.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// How many registers the set holds.
    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The register with the lowest number.
    pub fn first(self) -> Option<Register> {
        (self.0 != 0).then(|| Register(self.0.trailing_zeros() as u8))
    }

    /// The set's register, if it holds exactly one.
    pub fn only(self) -> Option<Register> {
        self.first().filter(|_| self.0.is_power_of_two())
    }

    /// The registers, by rising number.
    pub fn iter(mut self) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let register = self.first()?;
            self.0 &= self.0 - 1;
            Some(register)
        })
    }
}

macro_rules! set_operator {
    ($operator:ident $method:ident, $assign:ident $assign_method:ident, |$a:ident, $b:ident| $bits:expr) => {
        impl $operator for RegisterSet {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.0, other.0);
                Self($bits)
            }
        }
        impl $assign for RegisterSet {
            fn $assign_method(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    };
}

set_operator!(BitOr bitor, BitOrAssign bitor_assign, |a, b| a | b);
set_operator!(BitAnd bitand, BitAndAssign bitand_assign, |a, b| a & b);
set_operator!(Sub sub, SubAssign sub_assign, |a, b| a & !b);

impl FromIterator<Register> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = Register>>(registers: I) -> Self {
        registers.into_iter().fold(Self::EMPTY, |set, register| set | Self::single(register))
    }
}

impl fmt::Debug for RegisterSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// A register class: an index into [`Machine::classes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class(pub u8);

impl Class {
    /// How many classes a machine may have.
    pub const LIMIT: usize = 3;
    pub(crate) const ALL: [Class; Class::LIMIT] = [Class(0), Class(1), Class(2)];

    /// The class's number, as an index.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// Registers that can stand in for one another. No register is in two classes.
#[derive(Clone, Debug)]
pub struct RegisterClass {
    /// The name that statistics show.
    pub name: &'static str,
    /// The registers that the allocator may hand out, cheapest first: callee-saved ones last.
    pub order: Vec<Register>,
}

/// The registers that one function may use. A function with a frame pointer simply leaves that register out.
#[derive(Clone, Debug)]
pub struct Machine {
    /// At most [`Class::LIMIT`] classes.
    pub classes: Vec<RegisterClass>,
    /// The registers that the function must save before it writes them.
    pub callee_saved: RegisterSet,
}
