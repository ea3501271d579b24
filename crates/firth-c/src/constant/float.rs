//! Floating-point constants of every format, computed exactly as the target would.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float as _, FloatConvert, Round};

use crate::tree::BinaryOp;
use crate::types::{FloatFormat, IntegerKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Float {
    pub format: FloatFormat,
    pub bits: u128,
}

/// Evaluates `$body` with `$F` naming the software type of `$format`.
macro_rules! with_format {
    ($format:expr, $F:ident => $body:expr) => {
        match $format {
            FloatFormat::Half => with_format!(@ $F = Half, $body),
            FloatFormat::Single => with_format!(@ $F = Single, $body),
            FloatFormat::Double => with_format!(@ $F = Double, $body),
            FloatFormat::Extended => with_format!(@ $F = X87DoubleExtended, $body),
            FloatFormat::Quad => with_format!(@ $F = Quad, $body),
        }
    };
    (@ $F:ident = $software:ty, $body:expr) => {{
        type $F = $software;
        $body
    }};
}

pub(super) use with_format;

impl Float {
    /// Reads a decimal or hexadecimal constant that has neither a sign nor a suffix.
    pub fn parse(format: FloatFormat, text: &str) -> Option<Float> {
        let decimal = !text.starts_with("0x");
        let bits = match format {
            FloatFormat::Single if decimal => text.parse::<f32>().ok()?.to_bits().into(),
            FloatFormat::Double if decimal => text.parse::<f64>().ok()?.to_bits().into(),
            _ => with_format!(format, F => F::from_str_r(text, Round::NearestTiesToEven).ok()?.value.to_bits()),
        };
        Some(Float { format, bits })
    }

    pub fn from_integer(format: FloatFormat, value: i128, signed: bool) -> Float {
        let bits = with_format!(format, F => {
            if signed { F::from_i128(value) } else { F::from_u128(value as u128) }.value.to_bits()
        });
        Float { format, bits }
    }

    pub fn infinity(format: FloatFormat) -> Float {
        Float { format, bits: with_format!(format, F => F::INFINITY.to_bits()) }
    }

    pub fn smallest_normal(format: FloatFormat) -> Float {
        Float { format, bits: with_format!(format, F => F::smallest_normalized().to_bits()) }
    }

    pub fn nan(format: FloatFormat, payload: u128, signalling: bool) -> Float {
        let payload = Some(payload).filter(|&payload| payload != 0);
        let bits = with_format!(format, F => if signalling { F::snan(payload) } else { F::qnan(payload) }.to_bits());
        Float { format, bits }
    }

    fn sign_bit(self) -> u128 {
        with_format!(self.format, F => 1 << (F::BITS - 1))
    }

    pub fn is_negative(self) -> bool {
        self.bits & self.sign_bit() != 0
    }

    pub fn is_zero(self) -> bool {
        self.with_sign(false).bits == 0
    }

    pub fn is_finite(self) -> bool {
        with_format!(self.format, F => F::from_bits(self.bits).is_finite())
    }

    /// Whether it is zero or subnormal.
    pub fn is_tiny(self) -> bool {
        self.with_sign(false).bits < Float::smallest_normal(self.format).bits
    }

    pub fn with_sign(self, negative: bool) -> Float {
        Float { bits: self.bits & !self.sign_bit() | if negative { self.sign_bit() } else { 0 }, ..self }
    }

    pub fn negated(self) -> Float {
        self.with_sign(!self.is_negative())
    }

    /// Every format widens to `Quad` exactly, so going through it rounds only once.
    pub fn converted(self, format: FloatFormat) -> Float {
        if format == self.format {
            return self;
        }
        let widest: Quad = with_format!(self.format, F => F::from_bits(self.bits).convert(&mut false).value);
        let bits = with_format!(format, F => FloatConvert::<F>::convert(widest, &mut false).value.to_bits());
        Float { format, bits }
    }

    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.converted(FloatFormat::Double).bits as u64)
    }

    /// Rounds towards zero. A value out of range, for which C defines nothing, saturates.
    pub fn to_integer(self, kind: IntegerKind) -> i128 {
        let width = kind.bits() as usize;
        with_format!(self.format, F => {
            let value = F::from_bits(self.bits);
            if kind.is_signed() { value.to_i128(width).value } else { value.to_u128(width).value as i128 }
        })
    }

    pub fn compare(self, other: Float) -> Option<Ordering> {
        with_format!(self.format, F => F::from_bits(self.bits).partial_cmp(&F::from_bits(other.bits)))
    }

    pub fn arithmetic(self, op: BinaryOp, other: Float) -> Option<Float> {
        let bits = with_format!(self.format, F => {
            let (left, right) = (F::from_bits(self.bits), F::from_bits(other.bits));
            let result = match op {
                BinaryOp::Add => left + right,
                BinaryOp::Subtract => left - right,
                BinaryOp::Multiply => left * right,
                BinaryOp::Divide => left / right,
                _ => return None,
            };
            result.value.to_bits()
        });
        Some(Float { bits, ..self })
    }
}
