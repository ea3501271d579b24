//! Values, as the host sees them and as compiled code does.

use firth::ir::{Convention, Lane, Signature, Type};
use wasmparser::{FuncType, ValType};

/// Floats are given by their bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    I32(i32),
    I64(i64),
    F32(u32),
    F64(u64),
    V128(u128),
    Null,
    /// A reference that means something only to the host.
    Extern(u32),
    /// A reference to a function or an exception. The host cannot give one back.
    Opaque,
}

impl Value {
    /// Its bits as a value of type `ty`, if it is one.
    pub(crate) fn to_bits(self, ty: ValType) -> Option<u128> {
        match (self, ty) {
            (Value::I32(number), ValType::I32) => Some((number as u32).into()),
            (Value::I64(number), ValType::I64) => Some((number as u64).into()),
            (Value::F32(bits), ValType::F32) => Some(bits.into()),
            (Value::F64(bits), ValType::F64) => Some(bits.into()),
            (Value::V128(bits), ValType::V128) => Some(bits),
            (Value::Null, ValType::Ref(ty)) if ty.is_nullable() => Some(0),
            (Value::Extern(number), ValType::Ref(ty)) if ty.is_extern_ref() => Some(u128::from(number) + 1),
            _ => None,
        }
    }

    pub(crate) fn from_bits(bits: u128, ty: ValType) -> Value {
        match ty {
            ValType::I32 => Value::I32(bits as i32),
            ValType::I64 => Value::I64(bits as i64),
            ValType::F32 => Value::F32(bits as u32),
            ValType::F64 => Value::F64(bits as u64),
            ValType::V128 => Value::V128(bits),
            ValType::Ref(_) if bits as u64 == 0 => Value::Null,
            ValType::Ref(ty) if ty.is_extern_ref() => Value::Extern((bits as u64 - 1) as u32),
            ValType::Ref(_) => Value::Opaque,
        }
    }
}

/// A `v128` between two instructions, each of which sees it with its own lanes.
pub(crate) const V128: Type = Type::Vector(Lane::I64, 2);

pub(crate) fn firth_type(ty: ValType) -> Type {
    match ty {
        ValType::I32 => Type::I32,
        ValType::I64 | ValType::Ref(_) => Type::I64,
        ValType::F32 => Type::F32,
        ValType::F64 => Type::F64,
        ValType::V128 => V128,
    }
}

pub(crate) fn firth_types(types: &[ValType]) -> Vec<Type> {
    types.iter().copied().map(firth_type).collect()
}

/// Under this convention `return_call` is always possible.
pub(crate) fn signature(ty: &FuncType) -> Signature {
    Signature::new(firth_types(ty.params()), firth_types(ty.results())).with_convention(Convention::Tail)
}
