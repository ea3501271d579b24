//! Traces each byte of an integer through shifts, masks and extensions to where it comes from.

use firth_ir::internal::*;
use firth_ir::{Function, Node, Op};
use smallvec::SmallVec;

/// How many nodes one trace may look into.
const BUDGET: u32 = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Constant(u8),
    /// This byte, counted from the least significant, of a node that cannot be looked into.
    Byte(Node, u8),
}

impl Origin {
    pub(super) const ZERO: Origin = Origin::Constant(0);

    pub(super) fn constant(self) -> Option<u8> {
        if let Origin::Constant(byte) = self { Some(byte) } else { None }
    }
}

pub(super) type Origins = SmallVec<[Origin; 8]>;

/// The origin of each byte of an integer of 8 to 64 bits, the least significant first.
pub(super) fn origins(function: &Function, value: Node) -> Origins {
    trace(function, value, &mut { BUDGET })
}

fn trace(function: &Function, value: Node, budget: &mut u32) -> Origins {
    let opaque = || (0..function.ty(value).bytes() as u8).map(|index| Origin::Byte(value, index)).collect();
    look_into(function, value, budget).unwrap_or_else(opaque)
}

fn look_into(function: &Function, value: Node, budget: &mut u32) -> Option<Origins> {
    *budget = budget.checked_sub(1)?;
    let data = function.node(value);
    let size = data.ty.bytes() as usize;
    let mut operand = |index: usize| {
        let operand = data.operand(index);
        let ty = function.ty(operand);
        (ty.is_int() && (8..=64).contains(&ty.bits())).then(|| trace(function, operand, budget))
    };
    let distance = || {
        function
            .constant(data.operand(1))
            .filter(|bits| bits % 8 == 0 && bits / 8 < size as u128)
            .map(|bits| bits as usize / 8)
    };
    let moved = |from: Origins, source: &dyn Fn(usize) -> usize| {
        (0..size).map(|index| *from.get(source(index)).unwrap_or(&Origin::ZERO)).collect()
    };
    Some(match data.op {
        Op::Const => data.payload.to_le_bytes()[..size].iter().map(|&byte| Origin::Constant(byte)).collect(),
        Op::ZeroExtend | Op::Truncate => moved(operand(0)?, &|index| index),
        Op::ByteSwap => moved(operand(0)?, &|index| size - 1 - index),
        Op::Shl => distance().and_then(|by| Some(moved(operand(0)?, &|index| index.wrapping_sub(by))))?,
        Op::LShr => distance().and_then(|by| Some(moved(operand(0)?, &|index| index + by)))?,
        Op::RotateLeft => distance().and_then(|by| Some(moved(operand(0)?, &|index| (index + size - by) % size)))?,
        Op::AShr => {
            let (by, from) = (distance()?, operand(0)?);
            (0..size).map(|index| from.get(index + by).copied().unwrap_or(Origin::Byte(value, index as u8))).collect()
        }
        Op::And => {
            let mask = (function.constant(data.operand(1))? as u64).to_le_bytes();
            let masked = |(origin, mask)| if mask == 0xff { Some(origin) } else { (mask == 0).then_some(Origin::ZERO) };
            operand(0)?.into_iter().zip(mask).map(masked).collect::<Option<_>>()?
        }
        Op::Or | Op::Add | Op::Xor => {
            let left = operand(0).filter(|left| left.contains(&Origin::ZERO))?;
            let either = |(a, b)| if a == Origin::ZERO { Some(b) } else { (b == Origin::ZERO).then_some(a) };
            left.into_iter().zip(operand(1)?).map(either).collect::<Option<_>>()?
        }
        _ => return None,
    })
}
