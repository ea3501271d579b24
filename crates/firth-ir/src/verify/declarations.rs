//! What a function declares besides its nodes: signatures, slots and variables.

use super::require;
use super::typing::is_value;
use crate::{Convention, Function, Layout, Param, Signature, Type};

/// Under the tail convention an aggregate becomes a parameter for each of its words.
const MAX_TAIL_AGGREGATE: u64 = 4096;

pub(super) fn check(function: &Function) -> Result<(), String> {
    check_signature(&function.signature).map_err(|message| format!("in its signature, {message}"))?;
    require(function.signature.catches().is_none(), "only a call can catch")?;
    for signature in &function.signatures {
        check_signature(signature).map_err(|message| format!("in the signature of a call, {message}"))?;
    }
    let params = &function.signature.params;
    let is_address = |&index: &u32| params.get(index as usize).is_some_and(|param| param.ty() == Type::POINTER);
    require(function.restrict_params.iter().all(is_address), "a `restrict` parameter is no address")?;
    if let Some((slot, data)) = function.slots.iter().find(|(_, data)| !data.align.is_power_of_two()) {
        return Err(format!("the alignment {} of slot {slot} is not a power of two", data.align));
    }
    Ok(())
}

fn check_signature(signature: &Signature) -> Result<(), String> {
    for (index, param) in signature.params.iter().enumerate() {
        check_param(param)?;
        let is_in_place = index == 0 && signature.returned().is_empty();
        require(
            is_in_place || !matches!(param, Param::AggregateResult(_)),
            "an aggregate result must be the first parameter, with no other result",
        )?;
    }
    for result in signature.returned() {
        check_param(result)?;
        require(matches!(result, Param::Scalar(..)), "an aggregate must be returned through a first parameter")?;
    }
    let can_be_variadic = !matches!(signature.convention, Convention::Tail | Convention::PreserveNone);
    require(can_be_variadic || signature.variadic_after.is_none(), "this calling convention cannot be variadic")?;
    let is_huge = |param: &Param| matches!(param, Param::Aggregate(layout) if layout.size > MAX_TAIL_AGGREGATE);
    if signature.convention == Convention::Tail && signature.params.iter().any(is_huge) {
        return Err(format!("the tail convention passes no aggregate of more than {MAX_TAIL_AGGREGATE} bytes"));
    }
    let is_extra_wide = signature.params.iter().any(|param| param.ty().is_extra_wide());
    require(
        signature.convention != Convention::Tail || !is_extra_wide,
        "the tail convention passes no vector of 512 bits",
    )?;
    let named = signature.variadic_after.unwrap_or(0) as usize;
    require(named <= signature.params.len(), "more parameters are named than there are")
}

fn check_param(param: &Param) -> Result<(), String> {
    match param {
        Param::Scalar(ty, _) => check_storable(*ty),
        Param::Aggregate(layout) | Param::AggregateResult(layout) => check_layout(layout),
        Param::StackCopy { align, .. } => require(align.is_power_of_two(), "an alignment is not a power of two"),
        Param::ResultAddress | Param::Reference => Ok(()),
        Param::Exception(_) => Err("an exception can only be the last result".to_owned()),
    }
}

fn check_layout(layout: &Layout) -> Result<(), String> {
    require(
        layout.align.is_power_of_two() && layout.member_align.is_power_of_two(),
        "an alignment is not a power of two",
    )?;
    layout
        .fields
        .iter()
        .filter(|field| ![Layout::SHORT_VECTOR, Layout::HALF_FLOAT].contains(&field.1))
        .try_for_each(|&(_, ty)| check_storable(ty))
}

fn check_storable(ty: Type) -> Result<(), String> {
    if is_value(ty) && ty != Type::Bool { Ok(()) } else { Err(format!("`{ty}` cannot be passed or returned")) }
}
