//! The types of values.

use std::fmt;

/// The type of one element of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Lane {
    /// An 8-bit integer.
    I8,
    /// A 16-bit integer.
    I16,
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// IEEE 754 binary32.
    F32,
    /// IEEE 754 binary64.
    F64,
}

impl Lane {
    /// Every lane type.
    pub const ALL: [Lane; 6] = [Lane::I8, Lane::I16, Lane::I32, Lane::I64, Lane::F32, Lane::F64];

    /// The same type, as a scalar.
    pub const fn scalar(self) -> Type {
        match self {
            Lane::I8 => Type::I8,
            Lane::I16 => Type::I16,
            Lane::I32 => Type::I32,
            Lane::I64 => Type::I64,
            Lane::F32 => Type::F32,
            Lane::F64 => Type::F64,
        }
    }
}

/// The type of a node. Integers have no sign: operations do. Addresses are [`Type::POINTER`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Type {
    /// No value, or several that [`Op::Result`](crate::Op::Result) picks from.
    Void,
    /// A state of memory, in the memory graph.
    Memory,
    /// A one-bit integer: the result of a comparison. It is never in memory or in a signature.
    Bool,
    /// An 8-bit integer.
    I8,
    /// A 16-bit integer.
    I16,
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// A 128-bit integer.
    I128,
    /// IEEE 754 binary32.
    F32,
    /// IEEE 754 binary64.
    F64,
    /// The x87 extended format; ten bytes in memory.
    F80,
    /// IEEE 754 binary128.
    F128,
    /// So many lanes of one type, 128 bits in all or, in a *wide* vector, 256 or 512.
    Vector(Lane, u8),
}

impl Type {
    /// The type of addresses.
    pub const POINTER: Type = Type::I64;

    /// The integer type of `bits` bits.
    pub const fn int(bits: u32) -> Option<Type> {
        Some(match bits {
            1 => Type::Bool,
            8 => Type::I8,
            16 => Type::I16,
            32 => Type::I32,
            64 => Type::I64,
            128 => Type::I128,
            _ => return None,
        })
    }

    /// The vector of `bits` bits whose lanes have this type.
    pub fn vector(self, bits: u32) -> Option<Type> {
        let lane = Lane::ALL.into_iter().find(|lane| lane.scalar() == self)?;
        Some(Type::Vector(lane, (bits / self.bits()) as u8))
    }

    /// The width of a value.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Type::Vector(lane, lanes) => lane.scalar().scalar_bits() * lanes as u32,
            scalar => scalar.scalar_bits(),
        }
    }

    /// With only constants for results, this compiles to a table.
    #[inline]
    const fn scalar_bits(self) -> u32 {
        match self {
            Type::Void | Type::Memory | Type::Vector(..) => 0,
            Type::Bool => 1,
            Type::I8 => 8,
            Type::I16 => 16,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 => 64,
            Type::F80 => 80,
            Type::I128 | Type::F128 => 128,
        }
    }

    /// How many bytes a load or store touches.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The natural alignment in bytes.
    pub const fn align(self) -> u32 {
        self.bytes().next_power_of_two()
    }

    /// Whether this is a scalar integer, [`Type::Bool`] included.
    #[inline]
    pub const fn is_int(self) -> bool {
        matches!(self, Type::Bool | Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::I128)
    }

    /// Whether this is a scalar float.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64 | Type::F80 | Type::F128)
    }

    /// Whether this is a vector.
    #[inline]
    pub const fn is_vector(self) -> bool {
        matches!(self, Type::Vector(..))
    }

    /// Whether this is a vector of 256 or 512 bits.
    #[inline]
    pub const fn is_wide(self) -> bool {
        self.is_vector() && self.bits() > 128
    }

    /// Whether this is a vector of 512 bits, which only a function with AVX-512 may have.
    #[inline]
    pub const fn is_extra_wide(self) -> bool {
        self.is_vector() && self.bits() > 256
    }

    /// The type of 128 bits of a wide vector; any other type itself.
    pub const fn narrow(self) -> Type {
        self.half().half()
    }

    /// The type of either half of a wide vector; any other type itself.
    pub const fn half(self) -> Type {
        match self {
            Type::Vector(lane, lanes) if self.is_wide() => Type::Vector(lane, lanes / 2),
            _ => self,
        }
    }

    /// The wide vector whose halves have this type; any other type itself.
    pub const fn doubled(self) -> Type {
        match self {
            Type::Vector(lane, lanes) if !self.is_extra_wide() => Type::Vector(lane, 2 * lanes),
            _ => self,
        }
    }

    /// The type of a lane; a scalar is its own lane.
    #[inline]
    pub const fn lane(self) -> Type {
        match self {
            Type::Vector(lane, _) => lane.scalar(),
            scalar => scalar,
        }
    }

    /// The number of lanes; one for a scalar.
    #[inline]
    pub const fn lanes(self) -> u32 {
        match self {
            Type::Vector(_, lanes) => lanes as u32,
            _ => 1,
        }
    }

    /// The type of a comparison of two such values: a `Bool`, or a vector with all or no bits set in each lane.
    pub const fn comparison(self) -> Type {
        match self {
            Type::Vector(Lane::F32, lanes) => Type::Vector(Lane::I32, lanes),
            Type::Vector(Lane::F64, lanes) => Type::Vector(Lane::I64, lanes),
            Type::Vector(..) => self,
            _ => Type::Bool,
        }
    }

    /// The value with every bit set.
    #[inline]
    pub const fn mask(self) -> u128 {
        if self.bits() >= 128 { u128::MAX } else { (1 << self.bits()) - 1 }
    }

    /// Reads the bits of an integer of this type as a signed number.
    #[inline]
    pub const fn signed(self, bits: u128) -> i128 {
        let spare = 128 - self.bits();
        (bits << spare) as i128 >> spare
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Type::Void => formatter.write_str("void"),
            Type::Memory => formatter.write_str("memory"),
            Type::Bool => formatter.write_str("bool"),
            Type::Vector(lane, lanes) => write!(formatter, "{}x{lanes}", lane.scalar()),
            scalar => write!(formatter, "{}{}", if scalar.is_int() { 'i' } else { 'f' }, scalar.bits()),
        }
    }
}
