//! Types, layouts and signatures.

use std::ffi::c_char;

use firth::ir::{Attributes, Convention, Extension, Lane, Layout, Param, Signature, Type};

use crate::arguments::*;
use crate::objects::{Object, Outcome, add, guard, with};

/// The type of a value. An address is a `FIRTH_I64`. In a signature it may also be what `firth_aggregate` gives.
pub type FirthType = u64;
pub const FIRTH_BOOL: FirthType = 1;
pub const FIRTH_I8: FirthType = 2;
pub const FIRTH_I16: FirthType = 3;
pub const FIRTH_I32: FirthType = 4;
pub const FIRTH_I64: FirthType = 5;
pub const FIRTH_I128: FirthType = 6;
pub const FIRTH_F32: FirthType = 7;
pub const FIRTH_F64: FirthType = 8;
pub const FIRTH_F80: FirthType = 9;
pub const FIRTH_F128: FirthType = 10;
pub const FIRTH_I8X16: FirthType = 11;
pub const FIRTH_I16X8: FirthType = 12;
pub const FIRTH_I32X4: FirthType = 13;
pub const FIRTH_I64X2: FirthType = 14;
pub const FIRTH_F32X4: FirthType = 15;
pub const FIRTH_F64X2: FirthType = 16;
pub const FIRTH_I8X32: FirthType = 17;
pub const FIRTH_I16X16: FirthType = 18;
pub const FIRTH_I32X8: FirthType = 19;
pub const FIRTH_I64X4: FirthType = 20;
pub const FIRTH_F32X8: FirthType = 21;
pub const FIRTH_F64X4: FirthType = 22;
pub const FIRTH_I8X64: FirthType = 23;
pub const FIRTH_I16X32: FirthType = 24;
pub const FIRTH_I32X16: FirthType = 25;
pub const FIRTH_I64X8: FirthType = 26;
pub const FIRTH_F32X16: FirthType = 27;
pub const FIRTH_F64X8: FirthType = 28;
/// Added to a narrow integer type in a signature, as C's `short` and `unsigned short` need.
pub const FIRTH_SIGN_EXTENDED: FirthType = 256;
pub const FIRTH_ZERO_EXTENDED: FirthType = 512;

/// A calling convention.
pub type FirthConvention = u32;
pub const FIRTH_C: FirthConvention = 0;
pub const FIRTH_TAIL: FirthConvention = 1;
pub const FIRTH_PRESERVE_MOST: FirthConvention = 2;
pub const FIRTH_PRESERVE_ALL: FirthConvention = 3;
pub const FIRTH_PRESERVE_NONE: FirthConvention = 4;

/// How a function is called.
///
/// An aggregate is passed as C would pass it, but its value is always the address of its bytes. One that is returned
/// must be the only result. The place for it is then one more parameter, before all others, and no value is returned.
#[repr(C)]
pub struct FirthSignature {
    pub params: *const FirthType,
    pub param_count: usize,
    pub results: *const FirthType,
    pub result_count: usize,
    pub convention: FirthConvention,
    /// Whether further arguments may follow the named ones. The signature of a call lists them too.
    pub is_variadic: bool,
    /// If so, how many of `params` are named.
    pub named_count: u32,
    /// Null, or what is promised or wished of the function or of the call, as in IR text: `"noreturn cold"`.
    pub attributes: *const c_char,
}

/// A member of an aggregate. Its type may be another aggregate.
#[repr(C)]
pub struct FirthField {
    pub offset: u64,
    pub ty: FirthType,
}

impl Object for Layout {
    const KIND: &str = "aggregate";
}

/// No ABI looks at the fields of a larger aggregate.
const LARGEST_IN_REGISTERS: u64 = 64;

fn is_aggregate(ty: FirthType) -> bool {
    ty > u32::MAX.into()
}

fn to_layout(ty: FirthType) -> Outcome<Layout> {
    with(ty, |layout: &mut Layout| Ok(layout.clone()))
}

pub(crate) fn to_type(ty: FirthType) -> Outcome<Type> {
    use Type::*;
    let vectors = [128, 256, 512].into_iter().flat_map(|bits| Lane::ALL.map(|lane| lane.scalar().vector(bits)));
    let mut all = [Bool, I8, I16, I32, I64, I128, F32, F64, F80, F128].into_iter().chain(vectors.flatten());
    Ok(all.nth(ty.wrapping_sub(FIRTH_BOOL) as usize).ok_or_else(|| format!("{ty} is not the type of a value"))?)
}

pub(crate) fn to_param(ty: FirthType) -> Outcome<Param> {
    Ok(match ty {
        _ if is_aggregate(ty) => Param::Aggregate(to_layout(ty)?.into()),
        FIRTH_ZERO_EXTENDED.. => Param::Scalar(to_type(ty - FIRTH_ZERO_EXTENDED)?, Extension::Zero),
        FIRTH_SIGN_EXTENDED.. => Param::Scalar(to_type(ty - FIRTH_SIGN_EXTENDED)?, Extension::Sign),
        _ => to_type(ty)?.into(),
    })
}

pub(crate) unsafe fn to_attributes(words: *const c_char) -> Outcome<Attributes> {
    to_flags(Attributes::NAMED, unsafe { optional_text(words) }?.unwrap_or_default(), "attribute")
}

pub(crate) unsafe fn to_signature(signature: *const FirthSignature) -> Outcome<(Signature, Attributes)> {
    use Convention::*;
    let given = unsafe { required(signature) }?;
    let list = |types, count| unsafe { each(types, count, |&ty| to_param(ty)) };
    let (mut params, mut results) = (list(given.params, given.param_count)?, list(given.results, given.result_count)?);
    let mut named = given.named_count;
    if let [Param::Aggregate(layout)] = &results[..] {
        params.insert(0, Param::AggregateResult(layout.clone()));
        (results, named) = (Vec::new(), named.saturating_add(1));
    }
    let conventions = [C, Tail, PreserveMost, PreserveAll, PreserveNone];
    let convention = choose(&conventions, given.convention, "a calling convention")?;
    let mut signature = Signature::new(params, results).with_convention(convention);
    signature.variadic_after = given.is_variadic.then_some(named);
    Ok((signature, unsafe { to_attributes(given.attributes) }?))
}

/// Adds the scalars of a member to a layout, and gives the alignment that the member asks for.
fn add_field(layout: &mut Layout, &FirthField { offset, ty }: &FirthField) -> Outcome<u32> {
    let member = if is_aggregate(ty) {
        to_layout(ty)?
    } else {
        let ty = to_type(ty)?;
        Layout::new(ty.bytes().into(), ty.align(), vec![(0, ty)])
    };
    if offset.checked_add(member.size).is_none_or(|end| end > layout.size) {
        return Err(format!("the field at offset {offset} lies outside its aggregate of {} bytes", layout.size).into());
    }
    if layout.size <= LARGEST_IN_REGISTERS {
        let first = layout.fields.len();
        let own = is_aggregate(ty).then_some(0..member.fields.len());
        layout.nested.extend(own.iter().chain(&member.nested).map(|run| first + run.start..first + run.end));
        layout.fields.extend(member.fields.iter().map(|&(inner, ty)| (offset + inner, ty)));
    }
    Ok(member.align)
}

/// The type of a struct or a union, for signatures. An array has a field for each element. It lives until `firth_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_aggregate(size: u64, align: u32, fields: *const FirthField, count: usize) -> FirthType {
    guard(|| {
        let mut layout = Layout::new(size, to_alignment(align)?, Vec::new());
        let aligns = unsafe { each(fields, count, |field| add_field(&mut layout, field)) }?;
        layout.member_align = aligns.into_iter().max().map_or(align, |greatest| greatest.min(align));
        add(layout)
    })
}
