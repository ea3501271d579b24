//! Values as the bytes that they are in memory, for an access that covers part of another. Memory is little-endian.

use firth_ir::{Function, Node, Op, Type};

/// The integer type with the same bytes, if there is one.
pub(super) fn integer_for(ty: Type) -> Option<Type> {
    Type::int(ty.bits())
}

/// The same bits as another type of that width.
pub(super) fn reinterpret(function: &mut Function, ty: Type, value: Node) -> Node {
    if function.ty(value) == ty { value } else { function.unary(Op::Bitcast, ty, value) }
}

/// The bytes of `value` moved up by `distance`, or down if that is negative, as the integer type `ty`.
pub(super) fn shifted(function: &mut Function, ty: Type, value: Node, distance: i64) -> Node {
    let own = integer_for(function.ty(value)).expect("only a type with an integer of its size is taken apart");
    let mut bits = reinterpret(function, own, value);
    if distance < 0 {
        bits = function.binary_int(Op::LShr, bits, -8 * distance);
    }
    bits = function.resize(Op::ZeroExtend, ty, bits);
    if distance > 0 { function.binary_int(Op::Shl, bits, 8 * distance) } else { bits }
}

/// Whether [`extract`] makes cheap code for these types.
pub(super) fn can_extract(ty: Type, from: Type) -> bool {
    ty.bits() == from.bits() || (from.bytes() <= 8 && ty.bytes() < from.bytes())
}

/// What a load of type `ty` reads at `offset` within `value`.
pub(super) fn extract(function: &mut Function, ty: Type, value: Node, offset: u64) -> Node {
    let bits = match integer_for(ty) {
        Some(int) if ty.bits() != function.ty(value).bits() => shifted(function, int, value, -(offset as i64)),
        _ => value,
    };
    reinterpret(function, ty, bits)
}

/// A value of type `ty` whose every byte is `byte`.
pub(super) fn repeated(function: &mut Function, ty: Type, byte: u128) -> Node {
    function.bits(ty, u128::MAX / 0xff * byte)
}
