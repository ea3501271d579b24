//! The functions that the compiler knows by name: those of the C library, and the builtins with a fixed prototype.
//!
//! A prototype is spelled with one letter for each type, the result first, and a final `.` for an ellipsis:
//!
//! | | | | |
//! |---|---|---|---|
//! | `v` void | `b` bool | `h` unsigned short | `i` int, `u` unsigned |
//! | `l` long, `z` unsigned long | `L` long long, `Z` unsigned long long | `x` unsigned __int128 | `d` double |
//! | `p` void *, `P` const void * | `s` char *, `S` const char * | `V` a `va_list` parameter | `*t` a pointer to `t` |
//! | `R` the real type that the name's suffix gives | `C` its complex type | `e` long double | |

use firth::ir::Attributes as Code;

use crate::options::Standard;
use crate::tree::{self, BinaryOp, Builtin, Flags, Format, StringFunction};
use crate::types::FloatFormat;
use crate::types::FloatKind;

const NONE: Flags = Flags::NONE;
const CONST: Flags = Flags::CONST;
const PURE: Flags = Flags::PURE;
const FATAL: Flags = Flags::NO_RETURN.with(Flags::COLD);

/// A prototype, attributes, and the operation that a call stands for.
pub(crate) type Entry = (&'static str, Flags, Option<Builtin>);

/// The builtins that no library defines, by their names without `__builtin_`.
fn intrinsic(name: &str) -> Option<Entry> {
    use Builtin::*;
    let (prototype, flags, builtin) = match name {
        "alloca_with_align" => ("pzz", NONE, Alloca),
        "assume_aligned" => ("pPz.", CONST, Identity),
        "bswap16" => ("hh", CONST, ByteSwap),
        "bswap32" => ("uu", CONST, ByteSwap),
        "bswap64" => ("zz", CONST, ByteSwap),
        "bswap128" => ("xx", CONST, ByteSwap),
        "__clear_cache" => ("vpp", NONE, ClearCache),
        "expect" => ("lll", CONST, Expect),
        "expect_with_probability" => ("llld", CONST, Expect),
        "extract_return_addr" | "frob_return_addr" => ("pp", CONST, Identity),
        "frame_address" => ("pu", NONE, FrameAddress),
        "longjmp" => ("vpi", Flags::NO_RETURN, Longjmp),
        "prefetch" => ("vP.", NONE, Prefetch),
        "return_address" => ("pu", NONE, ReturnAddress),
        "setjmp" => ("ip", Flags::RETURNS_TWICE, Setjmp),
        "thread_pointer" => ("p", CONST, ThreadPointer),
        "trap" => ("v", FATAL, Trap),
        "unreachable" => ("v", FATAL, Unreachable),
        _ => return bit_count(name).or_else(|| checked_arithmetic(name)),
    };
    Some((prototype, flags, Some(builtin)))
}

fn bit_count(name: &str) -> Option<Entry> {
    let (stem, length) = match name.strip_suffix("imax") {
        Some(stem) => (stem, 1),
        None => (name.trim_end_matches('l'), name.len() - name.trim_end_matches('l').len()),
    };
    let (prototypes, builtin) = match stem {
        "clz" => (["iu", "iz", "iZ"], Builtin::LeadingZeros),
        "ctz" => (["iu", "iz", "iZ"], Builtin::TrailingZeros),
        "clrsb" => (["ii", "il", "iL"], Builtin::LeadingSignBits),
        "popcount" => (["iu", "iz", "iZ"], Builtin::Popcount),
        "parity" => (["iu", "iz", "iZ"], Builtin::Parity),
        _ => return None,
    };
    Some((*prototypes.get(length)?, CONST, Some(builtin)))
}

/// `sadd_overflow`, `umulll_overflow` and their kin.
fn checked_arithmetic(name: &str) -> Option<Entry> {
    let (stem, suffix) = name.strip_suffix("_overflow")?.split_at_checked(4)?;
    let length = ["", "l", "ll"].iter().position(|&known| known == suffix)?;
    let (sign, operation) = stem.split_at_checked(1)?;
    let prototypes = match sign {
        "s" => ["bii*i", "bll*l", "bLL*L"],
        "u" => ["buu*u", "bzz*z", "bZZ*Z"],
        _ => return None,
    };
    Some((prototypes[length], NONE, Some(Builtin::Overflow(checked_operation(operation)?))))
}

pub(crate) fn checked_operation(name: &str) -> Option<BinaryOp> {
    [("add", BinaryOp::Add), ("sub", BinaryOp::Subtract), ("mul", BinaryOp::Multiply)]
        .into_iter()
        .find(|entry| entry.0 == name)
        .map(|entry| entry.1)
}

fn library_function(name: &str) -> Option<Entry> {
    use Builtin::*;
    Some(match name {
        "abort" => ("v", FATAL, None),
        "exit" | "_exit" | "_Exit" => ("vi", Flags::NO_RETURN, None),
        "abs" => ("ii", CONST, Some(Abs)),
        "labs" | "imaxabs" => ("ll", CONST, Some(Abs)),
        "llabs" => ("LL", CONST, Some(Abs)),
        "ffs" => ("ii", CONST, Some(FirstSet)),
        "ffsl" => ("il", CONST, Some(FirstSet)),
        "ffsll" => ("iL", CONST, Some(FirstSet)),
        "alloca" => ("pz", NONE, Some(Alloca)),
        "malloc" => ("pz", Flags::MALLOC, None),
        "calloc" | "aligned_alloc" => ("pzz", Flags::MALLOC, None),
        "realloc" => ("ppz", NONE, None),
        "free" => ("vp", NONE, None),
        "memcpy" => ("ppPz", NONE, Some(Memcpy)),
        "mempcpy" => ("ppPz", NONE, Some(Mempcpy)),
        "memmove" => ("ppPz", NONE, Some(Memmove)),
        "memset" => ("ppiz", NONE, Some(Memset)),
        "memcmp" | "bcmp" => ("iPPz", PURE, Some(Memcmp)),
        "memchr" => ("pPiz", PURE, Some(Search(tree::Search::First))),
        "bcopy" => ("vPpz", NONE, None),
        "bzero" => ("vpz", NONE, None),
        "strlen" => ("zS", PURE, Some(Strlen)),
        "strnlen" => ("zSz", PURE, None),
        "strcmp" => ("iSS", PURE, Some(Strcmp)),
        "strcasecmp" => ("iSS", PURE, None),
        "strncmp" | "strncasecmp" => ("iSSz", PURE, None),
        "strchr" | "index" => ("sSi", PURE, Some(Search(tree::Search::First))),
        "strrchr" | "rindex" => ("sSi", PURE, Some(Search(tree::Search::Last))),
        "strstr" => ("sSS", PURE, Some(Search(tree::Search::Substring))),
        "strpbrk" => ("sSS", PURE, None),
        "strspn" | "strcspn" => ("zSS", PURE, None),
        "strcpy" => ("ssS", NONE, Some(Strcpy)),
        "stpcpy" | "strcat" => ("ssS", NONE, None),
        "strncpy" | "stpncpy" | "strncat" => ("ssSz", NONE, None),
        "strdup" => ("sS", Flags::MALLOC, None),
        "strndup" => ("sSz", Flags::MALLOC, None),
        "isalnum" | "isalpha" | "isblank" | "iscntrl" | "isgraph" | "islower" | "isprint" | "ispunct" | "isspace"
        | "isupper" | "isxdigit" | "tolower" | "toupper" => ("ii", PURE, None),
        // No locale changes these, and kernels use them without having the functions.
        "isascii" => ("ii", CONST, Some(IsAscii)),
        "isdigit" => ("ii", CONST, Some(IsDigit)),
        "toascii" => ("ii", CONST, Some(ToAscii)),
        "putchar" => ("ii", NONE, None),
        "puts" => ("iS", NONE, None),
        "fputc" | "putc" => ("iip", NONE, None),
        "fputs" => ("iSp", NONE, None),
        "fwrite" => ("zPzzp", NONE, None),
        "printf" | "scanf" => ("iS.", NONE, None),
        "fprintf" | "fscanf" => ("ipS.", NONE, None),
        "sprintf" => ("isS.", NONE, None),
        "sscanf" => ("iSS.", NONE, None),
        "snprintf" => ("iszS.", NONE, None),
        "vprintf" | "vscanf" => ("iSV", NONE, None),
        "vfprintf" | "vfscanf" => ("ipSV", NONE, None),
        "vsscanf" => ("iSSV", NONE, None),
        "vsprintf" => ("isSV", NONE, None),
        "vsnprintf" => ("iszSV", NONE, None),
        "__memcpy_chk" => ("ppPzz", NONE, Some(Memcpy)),
        "__mempcpy_chk" => ("ppPzz", NONE, Some(Mempcpy)),
        "__memmove_chk" => ("ppPzz", NONE, Some(Memmove)),
        "__memset_chk" => ("ppizz", NONE, Some(Memset)),
        "__strcpy_chk" => ("ssSz", NONE, Some(Checking(StringFunction::Strcpy))),
        "__stpcpy_chk" => ("ssSz", NONE, Some(Checking(StringFunction::Stpcpy))),
        "__strcat_chk" => ("ssSz", NONE, Some(Checking(StringFunction::Strcat))),
        "__strncpy_chk" => ("ssSzz", NONE, Some(Checking(StringFunction::Strncpy))),
        "__stpncpy_chk" => ("ssSzz", NONE, Some(Checking(StringFunction::Stpncpy))),
        "__strncat_chk" => ("ssSzz", NONE, Some(Checking(StringFunction::Strncat))),
        "__printf_chk" => ("iiS.", NONE, None),
        "__fprintf_chk" => ("ipiS.", NONE, None),
        "__sprintf_chk" => ("isizS.", NONE, None),
        "__snprintf_chk" => ("iszizS.", NONE, None),
        "__vprintf_chk" => ("iiSV", NONE, None),
        "__vfprintf_chk" => ("ipiSV", NONE, None),
        "__vsprintf_chk" => ("isizSV", NONE, None),
        "__vsnprintf_chk" => ("iszizSV", NONE, None),
        _ => return None,
    })
}

/// The functions of `<math.h>` and `<complex.h>`, by their names for `double`.
fn mathematical_function(name: &str) -> Option<Entry> {
    use Builtin::*;
    Some(match name {
        "fabs" => ("RR", CONST, Some(Fabs)),
        "copysign" => ("RRR", CONST, Some(Copysign)),
        "sqrt" => ("RR", NONE, Some(Math(tree::Math::Sqrt))),
        "creal" => ("RC", CONST, Some(RealPart)),
        "cimag" => ("RC", CONST, Some(ImaginaryPart)),
        "conj" => ("CC", CONST, Some(Conjugate)),
        "floor" => ("RR", CONST, Some(Math(tree::Math::Floor))),
        "ceil" => ("RR", CONST, Some(Math(tree::Math::Ceil))),
        "trunc" => ("RR", CONST, Some(Math(tree::Math::Trunc))),
        "round" | "roundeven" => ("RR", CONST, None),
        "fmin" => ("RRR", CONST, Some(Math(tree::Math::Fmin))),
        "fmax" => ("RRR", CONST, Some(Math(tree::Math::Fmax))),
        "acos" | "acosh" | "asin" | "asinh" | "atan" | "atanh" | "cbrt" | "cos" | "cosh" | "erf" | "erfc" | "exp"
        | "exp10" | "exp2" | "expm1" | "lgamma" | "log" | "log10" | "log1p" | "log2" | "logb" | "nearbyint"
        | "rint" | "sin" | "sinh" | "tan" | "tanh" | "tgamma" => ("RR", NONE, None),
        "atan2" | "fdim" | "fmod" | "hypot" | "nextafter" | "remainder" => ("RRR", NONE, None),
        "pow" => ("RRR", NONE, Some(Math(tree::Math::Pow))),
        "fma" => ("RRRR", NONE, Some(Math(tree::Math::Fma))),
        "frexp" => ("RR*i", NONE, None),
        "ilogb" => ("iR", NONE, None),
        "ldexp" | "scalbn" => ("RRi", NONE, None),
        "scalbln" => ("RRl", NONE, None),
        "lrint" => ("lR", NONE, Some(Math(tree::Math::Lrint))),
        "lround" => ("lR", NONE, None),
        "llrint" => ("LR", NONE, Some(Math(tree::Math::Lrint))),
        "llround" => ("LR", NONE, None),
        "modf" => ("RR*R", NONE, None),
        "nexttoward" => ("RRe", NONE, None),
        "remquo" => ("RRR*i", NONE, None),
        "sincos" => ("vR*R*R", NONE, None),
        "cabs" | "carg" => ("RC", NONE, None),
        "cacos" | "cacosh" | "casin" | "casinh" | "catan" | "catanh" | "ccos" | "ccosh" | "cexp" | "clog" | "cproj"
        | "csin" | "csinh" | "csqrt" | "ctan" | "ctanh" => ("CC", NONE, None),
        "cpow" => ("CCC", NONE, None),
        _ => return None,
    })
}

/// The name for `double` of a function of `<math.h>` or `<complex.h>`.
pub(crate) fn mathematical_stem(name: &str) -> Option<&str> {
    let name = name.strip_prefix("__builtin_").unwrap_or(name);
    with_float_suffix(name, |stem| mathematical_function(stem).map(|_| stem.len())).map(|(length, _)| &name[..length])
}

/// Finds a name that may end in the suffix of a floating type.
pub(crate) fn with_float_suffix<T>(name: &str, find: impl Fn(&str) -> Option<T>) -> Option<(T, FloatKind)> {
    (0..=4).find_map(|length| {
        let (stem, suffix) = name.split_at_checked(name.len().checked_sub(length)?)?;
        let kind = FloatKind::of_suffix(suffix)?;
        Some((find(stem)?, kind))
    })
}

pub(crate) fn known_function(name: &str) -> Option<(Entry, FloatKind)> {
    let plain = name.strip_prefix("__builtin_");
    let entry = plain.and_then(intrinsic).or_else(|| library_function(plain.unwrap_or(name)));
    entry
        .map(|entry| (entry, FloatKind::Double))
        .or_else(|| with_float_suffix(plain.unwrap_or(name), mathematical_function))
        .or_else(|| with_float_suffix(plain?, |stem| (stem == "powi").then_some(("RRi", CONST, None))))
        .filter(|&(_, real)| real != FloatKind::Float16)
}

/// The function that stands behind a name with `__builtin_`, if a library has one.
pub(crate) fn library_name(name: &str, real: FloatFormat) -> Option<String> {
    let plain = name.strip_prefix("__builtin_").filter(|plain| intrinsic(plain).is_none())?;
    let runtime = || format!("__powi{}f2", ["s", "d", "x", "t"][real as usize]);
    Some(if plain.starts_with("powi") { runtime() } else { plain.to_owned() })
}

/// Whether an edition of ISO C leaves the name of a known function to programs, which may give it any meaning.
/// Names that begin with `is`, `to`, `str`, `mem` or `_` are always the library's.
pub(crate) fn is_free_in(edition: Standard, name: &str) -> bool {
    const POSIX: &str = "alloca bcmp bcopy bzero ffs ffsl ffsll index rindex sincos stpcpy stpncpy";
    const C23: &str = "exp10 roundeven";
    const C11: &str = "aligned_alloc";
    const C99: &str = "acosh asinh atanh cabs cacos cacosh carg casin casinh catan catanh cbrt ccos ccosh cexp cimag \
        clog conj copysign cpow cproj creal csin csinh csqrt ctan ctanh erf erfc exp2 expm1 fdim fma fmax fmin hypot \
        ilogb imaxabs lgamma llabs llrint llround log1p log2 logb lrint lround nearbyint nextafter nexttoward \
        remainder remquo rint round scalbln scalbn snprintf tgamma trunc vfscanf vscanf vsnprintf vsscanf";
    let lists =
        |names: &str| with_float_suffix(name, |stem| names.split(' ').find(|&each| each == stem).map(drop)).is_some();
    let later = [(Standard::C23, C23), (Standard::C11, C11), (Standard::C99, C99)];
    lists(POSIX) || later.into_iter().any(|(first, names)| edition < first && lists(names))
}

pub(crate) fn is_library_builtin(name: &str) -> bool {
    known_function(name).is_some()
}

/// The arguments that give the size of what an allocator returns.
pub(crate) fn size_arguments(name: &str) -> Code {
    match name {
        "malloc" => Code::SIZE_FIRST,
        "calloc" => Code::SIZE_FIRST | Code::SIZE_SECOND,
        "realloc" | "aligned_alloc" => Code::SIZE_SECOND,
        _ => Code::NONE,
    }
}

/// Where the format is among the arguments of a function of the `printf` or `scanf` family.
pub(crate) fn format_of(name: &str, prototype: &str) -> Option<Format> {
    let string = prototype.strip_suffix("S.")?.len() as u8 - 1;
    Some(Format { scans: name.ends_with("scanf"), string, first_value: Some(string + 1) })
}
