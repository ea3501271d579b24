//! What each operation expects, in the words of an error.

use crate::{Function, Handle, NodeData, Op, Param, Typing, Variable};

pub(super) fn of(function: &Function, data: &NodeData) -> String {
    let list = |params: &[Param]| params.iter().map(|param| param.ty().to_string()).collect::<Vec<_>>().join(", ");
    match data.op {
        Op::Return => format!("the function's results, ({})", list(&function.signature.results)),
        Op::Call => format!("an i64 and then ({})", list(&function.signatures[data.payload as u32 as usize].params)),
        Op::ReadVariable | Op::WriteVariable => {
            format!("the variable's type, {}", function.variables[Variable::new(data.payload as usize)])
        }
        op => in_general(op).to_owned(),
    }
}

fn in_general(op: Op) -> &'static str {
    use Op::*;
    match (op, op.info().typing) {
        (PtrAdd | Bounded | Count, _) => "two i64s",
        (IsPoisoned | PtrAddWraps, _) => "two i64s, and gives a bool",
        (CheckRead | CheckWrite, _) => "two i64s, and an alignment that is a power of two",
        (ReportIf, _) => "a bool, a function's address, and i64s",
        (_, Typing::Int) => "integers that have the result's type",
        (_, Typing::Float) => "floats that have the result's type",
        (_, Typing::IntTest) => "two integers of one type",
        (_, Typing::FloatTest) => "two floats of one type",
        (ZeroExtend | SignExtend, _) => "an integer, and gives a wider one with as many lanes",
        (Truncate, _) => "an integer, and gives a narrower one with as many lanes",
        (SIntToFloat | UIntToFloat, _) => "an integer, and gives a float with as many lanes",
        (FloatToFloat, _) => "a float, and gives another kind with as many lanes",
        (Bitcast, _) => "a value as wide as its result",
        (_, Typing::Conversion) => "a float, and gives an integer with as many lanes",
        (Select, _) => "a bool or a vector of masks, and two values of one type",
        (Branch | TrapIf, _) => "a bool, which a comparison gives",
        (Switch, _) => "an integer of at most 64 bits",
        (Splat, _) => "a lane of the vector that it gives",
        (ExtractLane, _) => "a vector that has this lane",
        (InsertLane, _) => "a vector that has this lane, and a value for it",
        (Shuffle, _) => "two vectors of one type, and a constant one of indices",
        (Swizzle, _) => "two i8x16s",
        (DotPairs, _) => "two vectors of i16",
        (SumDistances, _) => "two vectors of i8",
        (SignBits, _) => "an i8x16, and gives an i32",
        (Peek, _) => "an i64, and gives a vector of 128 bits",
        (Concat, _) => "two vectors of one type and of 128 bits",
        (Half, _) => "a vector of 256 bits",
        (Load, _) => "an i64, and gives at least a byte",
        (Store, _) => "an i64, and a value of at least a byte",
        (MaskedLoad | MaskedStore, _) => "an i64, and a mask for each lane of a vector",
        (Copy | Move, _) => "three i64s",
        (Fill, _) => "an i64, an i8 and an i64",
        (AtomicSwap | AtomicAdd | CompareSwap, _) => "an i64, and values of one type that can be atomic",
        (Alloca, _) => "an i64, and an alignment that is a power of two",
        (Asm, _) => "a value for each operand that the statement reads",
        (Result, _) => "a call or an `asm` that has this result",
        (Complain, _) => "a symbol",
        (OnUnwind, _) => "a symbol and a slot",
        (Const | Undef | Phi | Freeze | Intrinsic, _) => "a type that a register can hold",
        _ if op.info().operands == Some(0) => "no operand, and the type that its description gives",
        _ => "an i64",
    }
}
