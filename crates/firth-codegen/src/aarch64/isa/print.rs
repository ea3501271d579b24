//! From an instruction to its text.

use std::fmt::Write;

use super::table::{Field, Sizing, View};
use super::{Anchor, Inst, Modifier, Reg, SP, Shape, Size, ZR};

/// Stands in the text for the instruction's anchor and its offset.
pub const REFERENCE: char = '\0';

const LANES: [char; 5] = ['b', 'h', 's', 'd', 'q'];

/// The name of a physical register when `size` of it is used.
pub fn register_name(reg: Reg, size: Size) -> String {
    let (number, lane) = (reg.index() & 31, LANES[usize::from(size.lane)]);
    let general = if size.lane == 3 { 'x' } else { 'w' };
    match size.shape {
        Shape::General if reg == SP => (if size.lane == 3 { "sp" } else { "wsp" }).to_owned(),
        Shape::General if reg == ZR => format!("{general}zr"),
        Shape::General => format!("{general}{number}"),
        Shape::Scalar => format!("{lane}{number}"),
        Shape::Half => format!("v{number}.{}{lane}", 8 >> size.lane),
        Shape::Full => format!("v{number}.{}{lane}", 16 >> size.lane),
    }
}

/// The instruction, without a newline.
pub fn print(inst: &Inst) -> String {
    let (row, size) = (inst.op.row(), inst.size);
    let suffix = match row.sizing {
        Sizing::Access if size.shape == Shape::General => ["b", "h", "", ""][usize::from(size.lane)],
        Sizing::SignedAccess => ["b", "h", "w"][usize::from(size.lane)],
        Sizing::Narrow | Sizing::NarrowWidth | Sizing::NarrowFloat if size.shape == Shape::Full => "2",
        _ if row.fields.first() == Some(&Field::Suffix) => inst.cond.name(),
        _ => "",
    };
    let mut text = format!("{}{suffix}", row.mnemonic);
    for (index, operand) in row.fields.iter().filter_map(|&field| operand(inst, field)).enumerate() {
        let _ = write!(text, "{}{operand}", if index == 0 { "\t" } else { ", " });
    }
    text
}

fn register(inst: &Inst, reg: Reg, view: View) -> String {
    let size = inst.size;
    let element = |index| format!("v{}.{}[{index}]", reg.index() & 31, LANES[usize::from(size.lane)]);
    let size = match view {
        View::Own => size,
        View::X => Size::X,
        View::Extended if inst.modifier == Modifier::Uxtx => Size::X,
        View::W | View::Extended => Size::W,
        View::Int => size.shaped(Shape::General),
        View::Lane => size.shaped(Shape::Scalar),
        View::OtherFloat => Size { lane: size.lane ^ 1, ..size },
        View::Long => Size::new(Shape::Full, size.lane + 1),
        View::Quad => Size::Q,
        View::Bytes => Size { lane: 0, ..size },
        View::Halves => Size { lane: 1, ..size },
        View::AsManyHalves => {
            return format!("v{}.{}h", reg.index() & 31, if size.shape == Shape::Full { 4 } else { 2 });
        }
        View::List => return format!("{{{}}}", register_name(reg, Size::BYTES)),
        View::Base => return format!("[{}]", register_name(reg, Size::X)),
        View::Element | View::Factor => return element(inst.extra),
        View::Chosen => return element(inst.immediate as u8),
        View::FirstElement => return element(0),
    };
    register_name(reg, size)
}

fn modifier(inst: &Inst) -> String {
    format!("{:?} #{}", inst.modifier, inst.shift).to_lowercase()
}

fn operand(inst: &Inst, field: Field) -> Option<String> {
    let (value, extra) = (inst.immediate, inst.extra);
    let constant = || if inst.anchor == Anchor::None { format!("#{value}") } else { REFERENCE.to_string() };
    Some(match field {
        Field::Register(slot, _, view) => register(inst, inst.regs[slot], view),
        Field::Arithmetic | Field::Piece if inst.shift != 0 => format!("{}, {}", constant(), modifier(inst)),
        Field::Logical => format!("#{:#x}", value as u64 & u64::MAX >> (64 - inst.size.lane_bits())),
        Field::FloatConstant if inst.size.lane == 2 => format!("#{:?}", f32::from_bits(value as u32)),
        Field::FloatConstant => format!("#{:?}", f64::from_bits(value as u64)),
        Field::Shift if (inst.modifier, inst.shift) == (Modifier::Lsl, 0) => return None,
        Field::Shift | Field::Extension => modifier(inst),
        Field::Extract | Field::Insert => format!("#{value}, #{extra}"),
        Field::Condition | Field::Negated => inst.cond.name().to_owned(),
        Field::FlagBits | Field::BitNumber | Field::Hint => format!("#{extra}"),
        Field::Target(..) if inst.anchor == Anchor::None => format!(".{value:+}"),
        Field::Memory | Field::PairMemory => {
            let (base, index) = (register_name(inst.regs[1], Size::X), inst.regs[2]);
            match inst.modifier {
                Modifier::PreIndex => format!("[{base}, #{value}]!"),
                Modifier::PostIndex => format!("[{base}], #{value}"),
                Modifier::Lsl if index.is_some() && inst.shift == 0 => {
                    format!("[{base}, {}]", register_name(index, Size::X))
                }
                Modifier::Lsl if index.is_some() => {
                    format!("[{base}, {}, {}]", register_name(index, Size::X), modifier(inst))
                }
                _ if index.is_some() => {
                    format!("[{base}, {}, {}]", register_name(index, Size::W), modifier(inst).trim_end_matches(" #0"))
                }
                _ if value == 0 && inst.anchor == Anchor::None => format!("[{base}]"),
                _ => format!("[{base}, {}]", constant()),
            }
        }
        Field::Text(text) => text.to_owned(),
        Field::Suffix | Field::NoShift | Field::LaneSize => return None,
        _ => constant(),
    })
}
