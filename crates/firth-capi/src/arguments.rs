//! What C passes, and how it is checked.

use std::ffi::{CStr, c_char};

use firth::ir::{Convention, Lane, Linkage, Op, Signature, Type};
use firth::{Level, Options, Target};

use crate::objects::Outcome;

/// The type of a value. An address is a `FIRTH_I64`.
pub type FirthType = u32;
pub const FIRTH_BOOL: FirthType = 1;
pub const FIRTH_I8: FirthType = 2;
pub const FIRTH_I16: FirthType = 3;
pub const FIRTH_I32: FirthType = 4;
pub const FIRTH_I64: FirthType = 5;
pub const FIRTH_I128: FirthType = 6;
pub const FIRTH_F32: FirthType = 7;
pub const FIRTH_F64: FirthType = 8;
pub const FIRTH_I8X16: FirthType = 9;
pub const FIRTH_I16X8: FirthType = 10;
pub const FIRTH_I32X4: FirthType = 11;
pub const FIRTH_I64X2: FirthType = 12;
pub const FIRTH_F32X4: FirthType = 13;
pub const FIRTH_F64X2: FirthType = 14;

/// A calling convention.
pub type FirthConvention = u32;
pub const FIRTH_C: FirthConvention = 0;
pub const FIRTH_TAIL: FirthConvention = 1;
pub const FIRTH_PRESERVE_MOST: FirthConvention = 2;
pub const FIRTH_PRESERVE_ALL: FirthConvention = 3;
pub const FIRTH_PRESERVE_NONE: FirthConvention = 4;

/// Who can name a symbol.
pub type FirthLinkage = u32;
pub const FIRTH_EXTERNAL: FirthLinkage = 0;
pub const FIRTH_INTERNAL: FirthLinkage = 1;
pub const FIRTH_WEAK: FirthLinkage = 2;

/// How hard to optimize. Zero is `FIRTH_O2`.
pub type FirthLevel = u32;
pub const FIRTH_O2: FirthLevel = 0;
pub const FIRTH_O0: FirthLevel = 1;
pub const FIRTH_O1: FirthLevel = 2;
pub const FIRTH_O3: FirthLevel = 3;
pub const FIRTH_OS: FirthLevel = 4;

/// How a function is called.
#[repr(C)]
pub struct FirthSignature {
    pub params: *const FirthType,
    pub param_count: usize,
    pub results: *const FirthType,
    pub result_count: usize,
    pub convention: FirthConvention,
    /// For a variadic function, how many of the parameters are named. Otherwise zero.
    pub named_count: u32,
}

/// What to ask of the compiler. Zeros, or a null pointer, give the defaults.
#[repr(C)]
pub struct FirthOptions {
    pub level: FirthLevel,
    /// A triple such as `"aarch64-linux-gnu"`.
    pub target: *const c_char,
    /// Whether debuggers see names and lines.
    pub debug_info: bool,
    /// Whether a register is kept for `get_pinned` and `set_pinned`.
    pub pinned_register: bool,
    /// Whether an object file lists its traps.
    pub trap_table: bool,
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char) -> Outcome<&'a str> {
    if pointer.is_null() {
        return Err("a string is null".into());
    }
    // SAFETY: the crate's rule for pointers.
    Ok(unsafe { CStr::from_ptr(pointer) }.to_str()?)
}

pub(crate) unsafe fn array<'a, T>(pointer: *const T, count: usize) -> Outcome<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if pointer.is_null() || !pointer.is_aligned() => Err("a pointer is null or misaligned".into()),
        _ if count > u32::MAX as usize => Err(format!("the count {count} is too large").into()),
        // SAFETY: the crate's rule for pointers.
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer, count) }),
    }
}

pub(crate) fn choose<T: Copy>(choices: &[T], number: u32, what: &str) -> Outcome<T> {
    Ok(*choices.get(number as usize).ok_or_else(|| format!("{number} is not {what}"))?)
}

pub(crate) fn to_type(ty: FirthType) -> Outcome<Type> {
    Ok(match ty {
        FIRTH_BOOL => Type::Bool,
        FIRTH_I8 => Type::I8,
        FIRTH_I16 => Type::I16,
        FIRTH_I32 => Type::I32,
        FIRTH_I64 => Type::I64,
        FIRTH_I128 => Type::I128,
        FIRTH_F32 => Type::F32,
        FIRTH_F64 => Type::F64,
        FIRTH_I8X16 => Type::Vector(Lane::I8, 16),
        FIRTH_I16X8 => Type::Vector(Lane::I16, 8),
        FIRTH_I32X4 => Type::Vector(Lane::I32, 4),
        FIRTH_I64X2 => Type::Vector(Lane::I64, 2),
        FIRTH_F32X4 => Type::Vector(Lane::F32, 4),
        FIRTH_F64X2 => Type::Vector(Lane::F64, 2),
        _ => return Err(format!("{ty} is not a type").into()),
    })
}

pub(crate) fn to_linkage(linkage: FirthLinkage) -> Outcome<Linkage> {
    choose(&[Linkage::External, Linkage::Internal, Linkage::Weak], linkage, "a linkage")
}

pub(crate) fn to_alignment(align: u32) -> Outcome<u32> {
    if align.is_power_of_two() { Ok(align) } else { Err(format!("the alignment {align} is not a power of two").into()) }
}

pub(crate) unsafe fn to_op(name: *const c_char) -> Outcome<Op> {
    let name = unsafe { text(name) }?;
    Ok(*Op::ALL.iter().find(|op| op.name() == name).ok_or_else(|| format!("there is no operation `{name}`"))?)
}

pub(crate) unsafe fn to_signature(signature: *const FirthSignature) -> Outcome<Signature> {
    use Convention::*;
    let given = &unsafe { array(signature, 1) }?[0];
    let types =
        |types, count| unsafe { array(types, count) }?.iter().copied().map(to_type).collect::<Outcome<Vec<_>>>();
    let conventions = [C, Tail, PreserveMost, PreserveAll, PreserveNone];
    let signature = Signature::new(types(given.params, given.param_count)?, types(given.results, given.result_count)?)
        .with_convention(choose(&conventions, given.convention, "a calling convention")?);
    Ok(if given.named_count == 0 { signature } else { signature.variadic_after(given.named_count) })
}

pub(crate) unsafe fn to_options(given: *const FirthOptions) -> Outcome<Options> {
    let mut options = Options::default();
    if let [given] = unsafe { array(given, usize::from(!given.is_null())) }? {
        options.level = choose(&[Level::O2, Level::O0, Level::O1, Level::O3, Level::Os], given.level, "a level")?;
        (options.debug_info, options.pinned_register) = (given.debug_info, given.pinned_register);
        options.object.trap_table = given.trap_table;
        if !given.target.is_null() {
            let triple = unsafe { text(given.target) }?;
            options.target = Target::named(triple).ok_or_else(|| format!("there is no target '{triple}'"))?;
        }
    }
    Ok(options)
}
