//! The constants that fit into instructions, and the shortest way to make any other.

use smallvec::{SmallVec, smallvec};

use super::{Inst, Modifier, Op, Reg, Size, ZR};

/// Whether `add` and `sub` take it: twelve bits, which may be shifted by twelve.
pub fn is_arithmetic_immediate(value: i64) -> bool {
    value & !0xfff == 0 || value & !0xff_f000 == 0
}

/// The fields `N:immr:imms` of a logical instruction of `bits` bits. They describe a run of ones, rotated within an
/// element of 2 to 64 bits that repeats.
pub fn logical_immediate(value: i64, bits: u32) -> Option<u32> {
    let value = if bits == 32 { u64::from(value as u32) * 0x1_0000_0001 } else { value as u64 };
    if value == 0 || value == u64::MAX {
        return None;
    }
    let element = [2, 4, 8, 16, 32].into_iter().find(|&size| value.rotate_left(size) == value).unwrap_or(64);
    // A run starts at a one that has a zero below it.
    let start = (value & !value.rotate_left(1)).trailing_zeros();
    let run = value.rotate_right(start).trailing_ones();
    let is_only_run = value.count_ones() == run * (64 / element);
    let length = (!(2 * element - 1) | (run - 1)) & 0x3f;
    is_only_run.then_some(u32::from(element == 64) << 12 | ((element - start) % element) << 6 | length)
}

/// The eight bits that stand for a float in `fmov`: a sign, an exponent from -3 to 4, and four bits of fraction.
pub fn float_immediate(bits: i64, size: Size) -> Option<u32> {
    let wide = if size.lane == 2 { f64::from(f32::from_bits(bits as u32)).to_bits() } else { bits as u64 };
    let fits = wide << 16 == 0 && (1020..=1027).contains(&(wide >> 52 & 0x7ff));
    fits.then_some((wide >> 56 & 0x80 | wide >> 48 & 0x7f) as u32)
}

/// The instructions that put `value` into `to`. One of 32 bits is given without its sign.
pub fn constant_steps(to: Reg, value: i64) -> SmallVec<[Inst; 4]> {
    let size = if u32::try_from(value).is_ok() { Size::W } else { Size::X };
    let pieces = (0..size.lane_bits() as u8).step_by(16).map(|shift| (shift, value >> shift & 0xffff));
    let count = |filler| pieces.clone().filter(|piece| piece.1 != filler).count();
    let (first, filler) = if count(0xffff) < count(0) { (Op::Movn, 0xffff) } else { (Op::Movz, 0) };
    if count(filler) > 1 && logical_immediate(value, size.lane_bits()).is_some() {
        return smallvec![Inst::new(Op::OrrImm, size, &[to, ZR]).with(value)];
    }
    let step = |op, shift, piece| Inst::new(op, size, &[to]).with(piece).modified(Modifier::Lsl, shift);
    let mut needed = pieces.filter(|piece| piece.1 != filler);
    let (shift, piece) = needed.next().unwrap_or((0, filler));
    let rest = needed.map(|(shift, piece)| step(Op::Movk, shift, piece));
    std::iter::once(step(first, shift, piece ^ filler)).chain(rest).collect()
}
