//! Calls, variadic arguments and inline assembly.

use std::ffi::c_char;

use firth::ir::{AsmOperand, Attributes, Catch, InlineAsm, Type};

use super::{FirthBlock, FirthBuilder, FirthValue, Part, act, make, value};
use crate::arguments::*;
use crate::types::{FirthSignature, FirthType, to_param, to_signature, to_type};

/// One numbered operand of inline assembly.
#[repr(C)]
pub struct FirthAsmOperand {
    /// As in GCC, such as `"=&r"` or `"+m"`. A named register is `"{name}"`.
    pub constraint: *const c_char,
    /// For an operand in memory, a type of its size or else zero.
    pub ty: FirthType,
    /// Whether `value` is the operand's address.
    pub in_memory: bool,
    /// An output in a register that starts with `=` needs none.
    pub value: FirthValue,
}

/// A statement of inline assembly, in GCC's notation.
#[repr(C)]
pub struct FirthAsm {
    pub text: *const c_char,
    /// The outputs, and then the inputs.
    pub operands: *const FirthAsmOperand,
    pub operand_count: usize,
    /// Null, or what it overwrites, as in `"rax cc memory"`.
    pub clobbers: *const c_char,
    /// Whether it has effects beyond its outputs.
    pub is_volatile: bool,
}

/// Calls an address. `results` has room for the signature's results, or is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_call(
    builder: FirthBuilder,
    callee: FirthValue,
    signature: *const FirthSignature,
    args: *const FirthValue,
    count: usize,
    results: *mut FirthValue,
) -> bool {
    act(builder, |it| {
        let ((signature, attributes), args) = unsafe { (to_signature(signature)?, it.values(args, count)?) };
        let values = it.builder.call(it.value(callee)?, &signature, attributes, &args);
        unsafe { it.give(&values, results) };
        Ok(())
    })
}

/// The same, but an exception arrives in the new block that this gives, as the value in `*exception`. Building goes
/// on where the callee has returned. If `is_cleanup`, that block must pass the exception on with `_Unwind_Resume`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_try_call(
    builder: FirthBuilder,
    callee: FirthValue,
    signature: *const FirthSignature,
    args: *const FirthValue,
    count: usize,
    results: *mut FirthValue,
    exception: *mut FirthValue,
    is_cleanup: bool,
) -> FirthBlock {
    make(builder, |it| {
        let ((signature, attributes), args) = unsafe { (to_signature(signature)?, it.values(args, count)?) };
        let catch = if is_cleanup { Catch::Cleanup } else { Catch::All };
        let (values, landing) = it.builder.try_call(it.value(callee)?, &signature, attributes, &args, catch);
        unsafe { it.give(&values, results) };
        unsafe { it.give(&[landing.exception], exception) };
        Ok(Part::Block(landing.block))
    })
}

/// Ends the block with a call that takes this function's place on the stack.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_tail_call(
    builder: FirthBuilder,
    callee: FirthValue,
    signature: *const FirthSignature,
    args: *const FirthValue,
    count: usize,
) -> bool {
    act(builder, |it| {
        let ((signature, attributes), args) = unsafe { (to_signature(signature)?, it.values(args, count)?) };
        let results = it.builder.call(it.value(callee)?, &signature, attributes | Attributes::MUST_TAIL, &args);
        it.builder.ret(&results);
        Ok(())
    })
}

/// The next argument from the `va_list` at `list`, which the operation `"va_start"` sets up in 32 bytes.
#[unsafe(no_mangle)]
pub extern "C" fn firth_va_arg(builder: FirthBuilder, list: FirthValue, ty: FirthType) -> FirthValue {
    value(builder, |it| Ok(it.builder.va_arg(it.value(list)?, to_param(ty)?)))
}

/// Runs inline assembly. `results` has room for the outputs that are not in memory, or is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_asm(
    builder: FirthBuilder,
    statement: *const FirthAsm,
    results: *mut FirthValue,
) -> bool {
    act(builder, |it| {
        let (given, mut asm, mut args) = (unsafe { required(statement) }?, InlineAsm::default(), Vec::new());
        (asm.template, asm.volatile) = (unsafe { text(given.text) }?.to_owned(), given.is_volatile);
        let clobbers = unsafe { optional_text(given.clobbers) }?.unwrap_or_default();
        asm.clobbers = clobbers.split_whitespace().map(str::to_owned).collect();
        for given in unsafe { array(given.operands, given.operand_count) }? {
            let ty = if given.ty == 0 { Type::Void } else { to_type(given.ty)? };
            let operand = AsmOperand::new(unsafe { text(given.constraint) }?, ty, given.in_memory);
            args.extend(operand.takes_value().then(|| it.value(given.value)).transpose()?);
            asm.operands.push(operand);
        }
        let values = it.builder.asm(asm, &args);
        unsafe { it.give(&values, results) };
        Ok(())
    })
}
