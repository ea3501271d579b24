//! The integer and floating types, with their sizes and ranks under the LP64 data model.

use super::Type;

/// Declares an enumeration, with the list of its values in order.
macro_rules! kinds {
    ($(#[$attribute:meta])* $name:ident: $($kind:ident)*) => {
        $(#[$attribute])*
        pub(crate) enum $name { $($kind),* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$kind),*];
        }
    };
}

kinds! {
    /// An integer type. Plain `char` is a type of its own, whose sign an option chooses.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    IntegerKind:
    Bool PlainSignedChar PlainUnsignedChar SignedChar UnsignedChar Short UnsignedShort Int UnsignedInt
    Long UnsignedLong LongLong UnsignedLongLong Int128 UnsignedInt128
}

use IntegerKind::*;

impl IntegerKind {
    /// The usual type of a size in bytes.
    pub fn of_size(size: u64, signed: bool) -> Option<IntegerKind> {
        let kind = [SignedChar, Short, Int, Long, Int128].into_iter().find(|kind| kind.size() == size)?;
        Some(if signed { kind } else { kind.to_unsigned() })
    }

    pub const fn ty(self) -> Type {
        Type::predefined(Type::FIRST_INTEGER + self as u32)
    }

    /// The conversion rank of C17 6.3.1.1.
    pub fn rank(self) -> u8 {
        match self {
            Bool => 0,
            PlainSignedChar | PlainUnsignedChar | SignedChar | UnsignedChar => 1,
            Short | UnsignedShort => 2,
            Int | UnsignedInt => 3,
            Long | UnsignedLong => 4,
            LongLong | UnsignedLongLong => 5,
            Int128 | UnsignedInt128 => 6,
        }
    }

    pub fn size(self) -> u64 {
        [1, 1, 2, 4, 8, 8, 16][usize::from(self.rank())]
    }

    pub fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    pub fn is_signed(self) -> bool {
        matches!(self, PlainSignedChar | SignedChar | Short | Int | Long | LongLong | Int128)
    }

    pub fn to_unsigned(self) -> IntegerKind {
        [Bool, UnsignedChar, UnsignedShort, UnsignedInt, UnsignedLong, UnsignedLongLong, UnsignedInt128]
            [usize::from(self.rank())]
    }

    /// Reduces `value` to this type's range. An `unsigned __int128` is held as its bit pattern.
    pub fn wrap(self, value: i128) -> i128 {
        self.wrap_to(self.bits(), value)
    }

    /// The same for a type of this sign that has only `width` bits.
    pub fn wrap_to(self, width: u32, value: i128) -> i128 {
        let unused = 128 - width;
        match self {
            Bool => i128::from(value != 0),
            _ if self.is_signed() => value << unused >> unused,
            _ => ((value as u128) << unused >> unused) as i128,
        }
    }

    /// Whether `value` lies in this type's range.
    pub fn holds(self, value: i128) -> bool {
        self.wrap(value) == value && (value >= 0 || self.is_signed())
    }

    pub fn spelling(self) -> &'static str {
        match self {
            Bool => "_Bool",
            PlainSignedChar | PlainUnsignedChar => "char",
            SignedChar => "signed char",
            UnsignedChar => "unsigned char",
            Short => "short",
            UnsignedShort => "unsigned short",
            Int => "int",
            UnsignedInt => "unsigned int",
            Long => "long",
            UnsignedLong => "unsigned long",
            LongLong => "long long",
            UnsignedLongLong => "unsigned long long",
            Int128 => "__int128",
            UnsignedInt128 => "unsigned __int128",
        }
    }
}

/// How a floating type is represented.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FloatFormat {
    Single,
    Double,
    /// The x87's 80 bits, padded to 16 bytes.
    Extended,
    Quad,
    /// Only for storage: operations take place in `Single`.
    Half,
}

impl FloatFormat {
    pub fn of_long_double(target: firth::Target) -> FloatFormat {
        if target.description().long_double == firth::ir::Type::F80 { FloatFormat::Extended } else { FloatFormat::Quad }
    }

    pub fn size(self) -> u64 {
        match self {
            FloatFormat::Half => 2,
            FloatFormat::Single => 4,
            FloatFormat::Double => 8,
            FloatFormat::Extended | FloatFormat::Quad => 16,
        }
    }
}

kinds! {
    /// A real floating type. Of two operands, the later in this order gives the common type (C23 H.4.3).
    /// Arm's `__fp16` is only for storage: it is promoted to `float`, as a `short` is to `int`. Its `__bf16` is not
    /// even converted, so it counts as no real type, and its format gives only its size.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    FloatKind: Bf16 Fp16 Float16 Float Float32 Float32x Double Float64 Float64x LongDouble Float128
}

impl FloatKind {
    /// The type that a lower-case suffix gives to a literal or to the name of a mathematical function.
    pub fn of_suffix(suffix: &str) -> Option<FloatKind> {
        Some(match suffix {
            "" => FloatKind::Double,
            "f" => FloatKind::Float,
            "l" => FloatKind::LongDouble,
            "f16" => FloatKind::Float16,
            "f32" => FloatKind::Float32,
            "f32x" => FloatKind::Float32x,
            "f64" => FloatKind::Float64,
            "f64x" => FloatKind::Float64x,
            "f128" | "q" => FloatKind::Float128,
            _ => return None,
        })
    }

    pub const fn ty(self) -> Type {
        Type::predefined(Type::FIRST_FLOAT + self as u32)
    }

    pub fn format(self, long_double: FloatFormat) -> FloatFormat {
        match self {
            FloatKind::Bf16 | FloatKind::Fp16 | FloatKind::Float16 => FloatFormat::Half,
            FloatKind::Float | FloatKind::Float32 => FloatFormat::Single,
            FloatKind::Float32x | FloatKind::Double | FloatKind::Float64 => FloatFormat::Double,
            FloatKind::Float64x | FloatKind::LongDouble => long_double,
            FloatKind::Float128 => FloatFormat::Quad,
        }
    }

    pub fn spelling(self) -> &'static str {
        [
            "__bf16",
            "__fp16",
            "_Float16",
            "float",
            "_Float32",
            "_Float32x",
            "double",
            "_Float64",
            "_Float64x",
            "long double",
            "_Float128",
        ][self as usize]
    }
}
