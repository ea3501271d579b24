//! Traps, and what ends a block.

use firth::ir::TrapCode;

use super::{FirthBlock, FirthBuilder, FirthValue, act};
use crate::arguments::*;
use crate::module::{FirthSymbol, to_symbol};

/// One case of a switch, from `first` to `last` inclusive.
#[repr(C)]
pub struct FirthCase {
    pub first: u64,
    pub last: u64,
    pub target: FirthBlock,
}

/// The block that a label stands for.
#[repr(C)]
pub struct FirthLabel {
    pub label: FirthSymbol,
    pub target: FirthBlock,
}

/// Traps with `FIRTH_TRAP_STACK_OVERFLOW` unless so many bytes of stack are left for the host's code.
#[unsafe(no_mangle)]
pub extern "C" fn firth_require_stack(builder: FirthBuilder, bytes: u32) -> bool {
    act(builder, |it| {
        it.builder.require_stack(bytes);
        Ok(())
    })
}

/// Traps if a condition holds. The codes from 1 to 239 are yours.
#[unsafe(no_mangle)]
pub extern "C" fn firth_trap_if(builder: FirthBuilder, condition: FirthValue, code: u8) -> bool {
    act(builder, |it| it.value(condition).map(|condition| it.builder.trap_if(condition, TrapCode(code))))
}

/// Ends the block with a trap.
#[unsafe(no_mangle)]
pub extern "C" fn firth_trap(builder: FirthBuilder, code: u8) -> bool {
    act(builder, |it| {
        it.builder.trap_with(TrapCode(code));
        Ok(())
    })
}

/// Ends the block with a jump.
#[unsafe(no_mangle)]
pub extern "C" fn firth_jump(builder: FirthBuilder, target: FirthBlock) -> bool {
    act(builder, |it| it.block(target).map(|target| it.builder.jump(target)))
}

/// Ends the block with a branch on a `FIRTH_BOOL`.
#[unsafe(no_mangle)]
pub extern "C" fn firth_branch(builder: FirthBuilder, condition: FirthValue, yes: FirthBlock, no: FirthBlock) -> bool {
    act(builder, |it| {
        it.builder.branch(it.value(condition)?, it.block(yes)?, it.block(no)?);
        Ok(())
    })
}

/// Ends the block with a switch on an integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_switch(
    builder: FirthBuilder,
    value: FirthValue,
    otherwise: FirthBlock,
    cases: *const FirthCase,
    count: usize,
) -> bool {
    act(builder, |it| {
        let cases = unsafe { each(cases, count, |case| Ok((case.first, case.last, it.block(case.target)?))) }?;
        it.builder.switch(it.value(value)?, it.block(otherwise)?, &cases);
        Ok(())
    })
}

/// Says how likely each way of the branch that was just built is, in proportion to `weights`. A switch has a way for
/// `otherwise`, and then one for each other block that its cases name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_weigh(builder: FirthBuilder, weights: *const f32, count: usize) -> bool {
    act(builder, |it| unsafe { array(weights, count) }.map(|weights| it.builder.weigh(weights)))
}

/// Ends the block with a jump to the address of one of these labels. A function has one such jump at most. Its copies
/// are made for each block that leads to it, as an interpreter needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_indirect_jump(
    builder: FirthBuilder,
    address: FirthValue,
    labels: *const FirthLabel,
    count: usize,
) -> bool {
    act(builder, |it| {
        let way = |given: &FirthLabel| Ok((to_symbol(it.module, given.label)?, it.block(given.target)?));
        let labels = unsafe { each(labels, count, way) }?;
        it.builder.function.labels.extend(labels.iter().map(|way| way.0));
        it.builder.indirect_jump(it.value(address)?, &labels);
        Ok(())
    })
}

/// Ends the block with the promise that it is never left.
#[unsafe(no_mangle)]
pub extern "C" fn firth_unreachable(builder: FirthBuilder) -> bool {
    act(builder, |it| {
        it.builder.unreachable();
        Ok(())
    })
}

/// Ends the block with a return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_return(builder: FirthBuilder, values: *const FirthValue, count: usize) -> bool {
    act(builder, |it| unsafe { it.values(values, count) }.map(|values| it.builder.ret(&values)))
}
