//! From an instruction to its word.

use super::table::{Field, Sizing, View};
use super::{Anchor, Inst, Modifier, Op, Shape, float_immediate, is_arithmetic_immediate, logical_immediate};

/// The word, unless a constant does not fit. What a relocation will fill in is zero. The immediate of a branch without
/// an anchor is its distance in bytes.
pub fn encode(inst: &Inst) -> Option<u32> {
    let row = inst.op.row();
    let is_on_halves = inst.size.lane == 1 && matches!(row.sizing, Sizing::Float | Sizing::FloatLanes);
    let word = if is_on_halves { half_precision(inst.op)? } else { row.word };
    row.fields.iter().try_fold(word | size_bits(inst, row.sizing)?, |word, &field| Some(word | bits(inst, field)?))
}

/// The word of a float operation for floats of 16 bits. Each class of those has its own place among the encodings.
fn half_precision(op: Op) -> Option<u32> {
    let row = op.row();
    match (row.sizing, row.fields) {
        _ if row.extension.is_some() => None,
        (Sizing::Float, _) if op != Op::Frecpx => Some(row.word | 0x00c0_0000),
        (_, [_, _]) => Some(row.word | 0x0058_0000),
        (_, [_, _, Field::Register(_, _, View::Own)]) => Some(row.word ^ 0x0060_c000),
        _ => None,
    }
}

fn size_bits(inst: &Inst, sizing: Sizing) -> Option<u32> {
    let (lane, is_full) = (u32::from(inst.size.lane), u32::from(inst.size.shape == Shape::Full));
    let (is_long, is_float) = (u32::from(lane == 3), u32::from(inst.size.shape != Shape::General));
    Some(match sizing {
        Sizing::Pseudo => return None,
        Sizing::Fixed => 0,
        Sizing::Int => is_long << 31,
        Sizing::BitField | Sizing::Crossing => is_long << 31 | is_long << 22,
        Sizing::Float => is_long << 22,
        Sizing::Width | Sizing::NarrowWidth => is_full << 30,
        Sizing::NarrowFloat => is_full << 30 | (lane >> 1) << 22,
        Sizing::Lanes | Sizing::Narrow => is_full << 30 | lane << 22,
        Sizing::FloatLanes => is_full << 30 | is_long << 22,
        Sizing::Access | Sizing::SignedAccess => (lane & 3) << 30 | is_float << 26 | (lane >> 2) << 23,
        Sizing::Pair if is_float == 1 => lane.checked_sub(2)? << 30 | 1 << 26,
        Sizing::Pair => lane.checked_sub(2)? << 31,
    })
}

fn unsigned(value: i64, width: u32) -> Option<u32> {
    (value >> width == 0).then_some(value as u32)
}

/// `value` in units of `1 << scale`, in two's complement.
fn signed(value: i64, scale: u8, width: u32) -> Option<u32> {
    let units = value >> scale;
    (units << scale == value && matches!(units >> (width - 1), 0 | -1)).then_some(units as u32 & ((1 << width) - 1))
}

fn bits(inst: &Inst, field: Field) -> Option<u32> {
    let value = if inst.anchor == Anchor::None { inst.immediate } else { 0 };
    let (width, shift, extra) = (inst.size.lane_bits(), u32::from(inst.shift), u32::from(inst.extra));
    let amount = || unsigned(value, width.ilog2());
    let lane = |number: u32| (2 * number + 1) << inst.size.lane << 16;
    Some(match field {
        Field::Register(slot, at, view) => {
            let lane = match view {
                View::Element => lane(extra),
                View::Factor if width == 64 => extra << 11,
                View::Factor => (extra >> 1) << 11 | (extra & 1) << 21,
                View::Chosen => unsigned(value, 2)? << 12,
                _ => 0,
            };
            u32::from(inst.regs[slot].index() & 31) << at | lane
        }
        Field::Quarters => ([0, 90, 180, 270].iter().position(|&angle| angle == value)? as u32) << 11,
        Field::OddQuarters => ([90, 270].iter().position(|&angle| angle == value)? as u32) << 12,
        Field::Unsigned(at, width) => unsigned(value, width)? << at,
        Field::Arithmetic if !is_arithmetic_immediate(value) => return None,
        Field::Arithmetic if value > 0xfff || shift == 12 => 1 << 22 | (value as u32) >> 2,
        Field::Arithmetic => (value as u32) << 10,
        Field::Logical => logical_immediate(value, width)? << 10,
        Field::Piece => (shift / 16) << 21 | unsigned(value, 16)? << 5,
        Field::FloatConstant => float_immediate(value, inst.size)? << 13,
        Field::VectorConstant => {
            let (byte, mode) = (unsigned(value, 8)?, [0b1110, 0b1000, 0].get(usize::from(inst.size.lane))?);
            (byte >> 5) << 16 | mode << 12 | (byte & 31) << 5
        }
        Field::Shift => (inst.modifier as u32 & 3) << 22 | shift << 10,
        Field::Extension => (inst.modifier as u32) << 13 | shift << 10,
        Field::LeftBy => ((width - amount()?) % width) << 16 | (width - 1 - amount()?) << 10,
        Field::RightBy => amount()? << 16 | (width - 1) << 10,
        Field::LanesLeftBy => (width + amount()?) << 16,
        Field::LanesRightBy => (2 * width - 1 - unsigned(value.wrapping_sub(1), width.ilog2())?) << 16,
        Field::Extract | Field::Insert if extra == 0 || amount()? + extra > width => return None,
        Field::Extract => amount()? << 16 | (amount()? + extra - 1) << 10,
        Field::Insert => ((width - amount()?) % width) << 16 | (extra - 1) << 10,
        Field::Condition => (inst.cond as u32) << 12,
        Field::Negated => (inst.cond.negated() as u32) << 12,
        Field::Suffix => inst.cond as u32,
        Field::FlagBits | Field::Hint => extra,
        Field::BitNumber => (extra >> 5) << 31 | (extra & 31) << 19,
        Field::Target(at, width) => signed(value, 2, width)? << at,
        Field::Memory => address(inst, value)?,
        Field::PairMemory => {
            let mode = match inst.modifier {
                Modifier::PostIndex => 1,
                Modifier::PreIndex => 3,
                _ => 2,
            };
            mode << 23 | signed(value, inst.size.lane, 7)? << 15 | u32::from(inst.regs[1].index() & 31) << 5
        }
        Field::NoShift => width << 16,
        Field::LaneSize => lane(0),
        Field::Symbol | Field::Text(_) => 0,
    })
}

fn address(inst: &Inst, offset: i64) -> Option<u32> {
    let (index, scale) = (inst.regs[2], inst.size.lane);
    let unscaled = || signed(offset, 0, 9).map(|offset| offset << 12);
    let mode = match inst.modifier {
        Modifier::PostIndex => unscaled()? | 0x400,
        Modifier::PreIndex => unscaled()? | 0xc00,
        modifier if index.is_some() => {
            let option = if modifier == Modifier::Lsl { Modifier::Uxtx } else { modifier } as u32;
            let is_scaled = (offset == 0 && (inst.shift == 0 || inst.shift == scale)).then_some(inst.shift != 0)?;
            0x20_0800 | u32::from(index.index() & 31) << 16 | option << 13 | u32::from(is_scaled) << 12
        }
        _ => match unsigned(offset >> scale, 12).filter(|_| offset.trailing_zeros() >= scale.into()) {
            Some(units) => 1 << 24 | units << 10,
            None => unscaled()?,
        },
    };
    Some(mode | u32::from(inst.regs[1].index() & 31) << 5)
}
