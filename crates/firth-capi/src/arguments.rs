//! Checks the pointers, numbers and names that C passes.

use std::ffi::{CStr, c_char};
use std::ops::BitOr;

use crate::objects::Outcome;

pub unsafe fn text<'a>(pointer: *const c_char) -> Outcome<&'a str> {
    Ok(unsafe { optional_text(pointer) }?.ok_or("a string is null")?)
}

pub unsafe fn optional_text<'a>(pointer: *const c_char) -> Outcome<Option<&'a str>> {
    // SAFETY: the crate's rule for pointers.
    Ok((!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str()).transpose()?)
}

pub unsafe fn array<'a, T>(pointer: *const T, count: usize) -> Outcome<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if pointer.is_null() || !pointer.is_aligned() => Err("a pointer is null or misaligned".into()),
        _ if count > u32::MAX as usize => Err(format!("the count {count} is too large").into()),
        // SAFETY: the crate's rule for pointers.
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer, count) }),
    }
}

/// What `convert` makes of each item of an array.
pub unsafe fn each<T, U>(pointer: *const T, count: usize, convert: impl FnMut(&T) -> Outcome<U>) -> Outcome<Vec<U>> {
    unsafe { array(pointer, count) }?.iter().map(convert).collect()
}

pub unsafe fn optional<'a, T>(pointer: *const T) -> Outcome<Option<&'a T>> {
    Ok(unsafe { array(pointer, usize::from(!pointer.is_null())) }?.first())
}

pub unsafe fn required<'a, T>(pointer: *const T) -> Outcome<&'a T> {
    Ok(&unsafe { array(pointer, 1) }?[0])
}

pub fn choose<T: Copy>(choices: &[T], number: u32, what: &str) -> Outcome<T> {
    Ok(*choices.get(number as usize).ok_or_else(|| format!("{number} is not {what}"))?)
}

/// The flags that `words` name, with spaces between them.
pub fn to_flags<F: Copy + Default + BitOr<Output = F>>(named: &[(F, &str)], words: &str, what: &str) -> Outcome<F> {
    words.split_whitespace().try_fold(F::default(), |all, word| {
        Ok(all | named.iter().find(|row| row.1 == word).ok_or_else(|| format!("there is no {what} `{word}`"))?.0)
    })
}

pub fn to_alignment(align: u32) -> Outcome<u32> {
    if align.is_power_of_two() { Ok(align) } else { Err(format!("the alignment {align} is not a power of two").into()) }
}
