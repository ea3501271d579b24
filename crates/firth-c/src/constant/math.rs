//! Calls of `<math.h>` whose arguments are constant.
//!
//! As in GCC, the result is the true value rounded once, whatever the C library would give. A call that would set
//! `errno`, or raise more than "inexact", is not constant.

use dashu_float::round::mode::HalfEven;
use dashu_float::{Context, FBig, FpResult};
use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float as _, Round, Status, StatusAnd};

use super::float::with_format;
use super::{Float, Number};
use crate::types::{FloatFormat, IntegerKind};

type Big = FBig<HalfEven, 2>;

/// The bits of an intermediate result. Those beyond the widest format's 113 make up for cancellation, and leave no
/// practical chance that rounding twice differs from rounding once.
const PRECISION: usize = 320;

/// No format holds the exponential of a larger number.
const MAX_LOGARITHM: f64 = 11_400.0;

/// The value of the function whose name for `double` is `name`. A complex argument counts as two.
pub(crate) fn mathematical_value(name: &str, arguments: &[Number]) -> Option<Number> {
    let &[Number::Float(x), ref others @ ..] = arguments else { return None };
    let is_finite = |number: &Number| !matches!(number, Number::Float(value) if !value.is_finite());
    if !arguments.iter().all(is_finite) {
        return None;
    }
    let result = match (name, others) {
        ("lround" | "llround", []) => return whole_number(exact_value("round", x, &[])?),
        ("lrint" | "llrint", []) => return whole_number(exact_value("rint", x, &[])?),
        ("ilogb", []) => return whole_number(exact_value("logb", x, &[])?),
        ("carg", &[Number::Float(y)]) => rounded_value("atan2", y, Some(x)),
        (_, []) => exact_value(name, x, others).or_else(|| rounded_value(name, x, None)),
        (_, &[Number::Float(y)]) => exact_value(name, x, others).or_else(|| rounded_value(name, x, Some(y))),
        _ => exact_value(name, x, others),
    };
    result.map(Number::Float)
}

fn whole_number(value: Float) -> Option<Number> {
    let value = value.to_integer(IntegerKind::Int128);
    IntegerKind::Long.holds(value).then_some(Number::Integer(value, IntegerKind::Long))
}

/// The functions that IEEE 754 defines.
fn exact_value(name: &str, first: Float, others: &[Number]) -> Option<Float> {
    let bits = with_format!(first.format, F => {
        let x = F::from_bits(first.bits);
        let real = |index: usize| match others.get(index) {
            Some(Number::Float(value)) if value.format == first.format => Some(F::from_bits(value.bits)),
            _ => None,
        };
        let plain = |result: StatusAnd<F>| (result.status - Status::INEXACT).is_empty().then_some(result.value);
        let normal = |result: F| result.is_normal().then_some(result);
        let result = match (name, others) {
            ("floor", _) => x.round_to_integral(Round::TowardNegative).value,
            ("ceil", _) => x.round_to_integral(Round::TowardPositive).value,
            ("trunc", _) => x.round_to_integral(Round::TowardZero).value,
            ("round", _) => x.round_to_integral(Round::NearestTiesToAway).value,
            ("roundeven", _) => x.round_to_integral(Round::NearestTiesToEven).value,
            // These obey the rounding mode even where the program has not announced that it changes it.
            ("rint" | "nearbyint", _) if x.is_integer() => x,
            ("logb", _) if !x.is_zero() => F::from_i128(x.ilogb().into()).value,
            ("fmin", _) => x.minimum(real(0)?),
            ("fmax", _) => x.maximum(real(0)?),
            ("fdim", _) => if x > real(0)? { plain(x - real(0)?)? } else { F::ZERO },
            ("fmod", _) => plain(x.c_fmod(real(0)?))?,
            ("remainder", _) => plain(x.ieee_rem(real(0)?))?,
            ("fma", _) => plain(x.mul_add(real(0)?, real(1)?))?,
            ("nextafter", _) if x == real(0)? => real(0)?,
            ("nextafter", _) => normal(if x < real(0)? { x.next_up() } else { x.next_down() }.value)?,
            ("ldexp" | "scalbn" | "scalbln", _) if x.is_zero() => x,
            ("ldexp" | "scalbn" | "scalbln", &[Number::Integer(power, _)]) => {
                normal(x.scalbn(i16::try_from(power).ok()?.into()))?
            }
            _ => return None,
        };
        result.to_bits()
    });
    Some(Float { bits, ..first })
}

fn rounded_value(name: &str, x: Float, y: Option<Float>) -> Option<Float> {
    let result = match y {
        None => of_one(name, &widened(x), x.to_f64())?,
        // Zero has no sign in `Big`, so the angle is taken in the upper half of the plane.
        Some(y) if name == "atan2" => {
            let angle = of_two(name, &widened(x.with_sign(false)), &widened(y), [x, y])?;
            return narrowed(&angle, x.format).map(|angle| angle.with_sign(x.is_negative()));
        }
        Some(y) => of_two(name, &widened(x), &widened(y), [x, y])?,
    };
    let result = narrowed(&result, x.format)?;
    Some(if result.is_zero() && y.is_none() { result.with_sign(x.is_zero() && x.is_negative()) } else { result })
}

fn value_of(result: FpResult<Big>) -> Option<Big> {
    Some(result.ok()?.value()).filter(|value| value.repr().is_finite())
}

/// `rough` is near `x`, and keeps the work bounded.
fn of_one(name: &str, x: &Big, rough: f64) -> Option<Big> {
    let (context, operand) = (Context::<HalfEven>::new(PRECISION), x.repr());
    let (is_moderate, is_finite) = (rough.abs() < MAX_LOGARITHM, rough.is_finite());
    value_of(match name {
        "sqrt" if *x >= Big::ZERO => context.sqrt(operand),
        "cbrt" => context.cbrt(operand),
        "exp" if is_moderate => context.exp(operand, None),
        "expm1" if is_moderate => context.exp_m1(operand, None),
        "exp2" if is_moderate => return power(&number(2), x, rough),
        "exp10" if is_moderate => return power(&number(10), x, rough),
        "log" if *x > Big::ZERO => context.ln(operand, None),
        "log2" if *x > Big::ZERO => context.log2(operand, None),
        "log10" if *x > Big::ZERO => context.log10(operand, None),
        "log1p" if rough > -1.0 => context.ln_1p(operand, None),
        "sin" if is_finite => context.sin(operand, None),
        "cos" if is_finite => context.cos(operand, None),
        "tan" if is_finite => context.tan(operand, None),
        "asin" => context.asin(operand, None),
        "acos" => context.acos(operand, None),
        "atan" => context.atan(operand, None),
        "sinh" if is_moderate => context.sinh(operand, None),
        "cosh" if is_moderate => context.cosh(operand, None),
        "tanh" if is_moderate => context.tanh(operand, None),
        "asinh" => context.asinh(operand, None),
        "acosh" => context.acosh(operand, None),
        "atanh" => context.atanh(operand, None),
        // Beyond 11, `erf` is too near to 1 for the difference to keep its digits.
        "erf" if rough.abs() <= 11.0 => return error_function(x),
        "erfc" if rough.abs() <= 11.0 => return Some(number(1) - error_function(x)?),
        "tgamma" if rough.abs() <= 200.0 && (rough > 0.0 || !operand.is_int()) => return gamma(x),
        _ => return None,
    })
}

fn of_two(name: &str, x: &Big, y: &Big, [first, second]: [Float; 2]) -> Option<Big> {
    let context = Context::<HalfEven>::new(PRECISION);
    match name {
        "hypot" | "cabs" => value_of(context.hypot(x.repr(), y.repr())),
        "atan2" if first.is_zero() => Some(if second.is_negative() { Big::pi(PRECISION) } else { Big::ZERO }),
        "atan2" => value_of(context.atan2(x.repr(), y.repr(), None)),
        "pow" if second.is_zero() => Some(Big::ONE),
        "pow" if first.is_zero() => (!first.is_negative() && !second.is_negative()).then_some(Big::ZERO),
        "pow" if (first.to_f64().abs().ln() * second.to_f64()).abs() < MAX_LOGARITHM => power(x, y, second.to_f64()),
        _ => None,
    }
}

fn power(base: &Big, exponent: &Big, rough: f64) -> Option<Big> {
    let context = Context::<HalfEven>::new(PRECISION);
    if exponent.repr().is_int() && rough.abs() < 1e9 {
        value_of(context.powi(base.repr(), exponent.to_int().value()))
    } else if *base > Big::ZERO {
        value_of(context.powf(base.repr(), exponent.repr(), None))
    } else {
        None
    }
}

/// The lower incomplete gamma function: z^a e^-z times the sum over k of z^k / (a (a + 1) ... (a + k)).
fn incomplete_gamma(a: &Big, z: &Big, terms: i32) -> Option<Big> {
    let mut term = number(1) / a;
    let mut sum = term.clone();
    for k in 1..terms {
        term = term * z / (a + number(k));
        sum += &term;
    }
    let context = Context::<HalfEven>::new(PRECISION);
    let logarithm = a * value_of(context.ln(z.repr(), None))? - z;
    Some(sum * value_of(context.exp(logarithm.repr(), None))?)
}

fn error_function(x: &Big) -> Option<Big> {
    if *x == Big::ZERO {
        return Some(Big::ZERO);
    }
    let magnitude = incomplete_gamma(&(number(1) / number(2)), &(x * x), 600)? / Big::pi(PRECISION).sqrt();
    Some(if *x < Big::ZERO { -magnitude } else { magnitude })
}

/// The rest of the integral, beyond 700, is too small to count.
fn gamma(x: &Big) -> Option<Big> {
    incomplete_gamma(x, &number(700), 1800)
}

fn number(value: i32) -> Big {
    Big::from(value).with_precision(PRECISION).value()
}

fn widened(value: Float) -> Big {
    if value.is_zero() {
        return number(0);
    }
    let wide = Quad::from_bits(value.converted(FloatFormat::Quad).bits);
    let exponent = wide.ilogb() - (Quad::PRECISION as i32 - 1);
    let significand = wide.scalbn(-exponent).to_i128(128).value;
    Big::from_parts(significand.into(), exponent as isize).with_precision(PRECISION).value()
}

/// `None` if the value overflows or underflows the format.
fn narrowed(value: &Big, format: FloatFormat) -> Option<Float> {
    let (significand, exponent) = (value.repr().significand(), value.repr().exponent());
    if significand.is_zero() {
        return Some(Float { format, bits: 0 });
    }
    let digits = format!("{significand:x}");
    let magnitude = Float::parse(format, &format!("0x{}p{exponent}", digits.trim_start_matches('-')))?;
    (magnitude.is_finite() && !magnitude.is_tiny()).then(|| magnitude.with_sign(digits.starts_with('-')))
}
