//! What the rules leave of vectors: shuffles, casts, and vectors of 256 bits, which take two registers.

use firth_ir::internal::*;
use firth_ir::{Lane, Node, Op as Ir, Type};

use super::Selector;
use crate::aarch64::isa::*;

/// The type of a vector register whose lanes do not matter.
pub(super) const WHOLE: Type = Type::Vector(Lane::I64, 2);

impl Selector<'_> {
    /// The same bits as another type, or as the same one.
    pub(super) fn bitcast(&mut self, node: Node) -> [Reg; 2] {
        let (to, [operand, _]) = (self.ty(node), self.operands(node));
        let from = self.ty(operand);
        if to.is_int() == from.is_int() {
            return if self.is_pair(to) { self.pair(operand) } else { [self.value(operand), Reg::NONE] };
        }
        let value = if from == Type::I128 {
            let [low, high] = self.pair(operand);
            let low = self.compute_as(Inst::new(Op::FmovFromInt, Size::D, &[]), to, &[low]);
            self.compute_as(Inst::new(Op::Ins, Size::D, &[]).and(1).tied_to(low), to, &[high])
        } else if to == Type::I128 {
            let whole = self.value(operand);
            return [0, 1]
                .map(|half| self.compute_as(Inst::new(Op::UmovX, Size::D, &[]).and(half), Type::I64, &[whole]));
        } else if self.is_foldable_load(operand) {
            let address = self.address_of(operand, Size::in_memory(to));
            self.load(to, address)
        } else {
            let value = self.value(operand);
            self.cross(to, value)
        };
        [value, Reg::NONE]
    }

    /// Moves a scalar to the register file of the type `to`.
    pub(super) fn cross(&mut self, to: Type, value: Reg) -> Reg {
        let op = if to.is_int() { Op::FmovToInt } else { Op::FmovFromInt };
        self.compute_as(Inst::new(op, Size::of(to).shaped(Shape::Scalar), &[]), to, &[value])
    }

    /// An operation that gives or takes a wide vector, of those that legalization does not split.
    pub(super) fn vector_pair(&mut self, node: Node) -> Option<[Reg; 2]> {
        let (op, ty, [first, second]) = (self.op(node), self.ty(node), self.operands(node));
        let narrow = match op {
            Ir::Concat => return Some([self.value(first), self.value(second)]),
            Ir::Half => self.half(first, self.function.node(node).payload as usize, true),
            _ if ty.is_wide() => {
                let (size, value) = (Size::of(self.ty(first)), self.value(first));
                let (widen, convert) = match op {
                    Ir::SignExtend => (Op::Sxtl, None),
                    Ir::ZeroExtend => (Op::Uxtl, None),
                    Ir::FloatToFloat => (Op::Fcvtl, None),
                    Ir::SIntToFloat => (Op::Sxtl, Some(Op::VScvtf)),
                    Ir::UIntToFloat => (Op::Uxtl, Some(Op::VUcvtf)),
                    _ => return None,
                };
                return Some([Shape::Half, Shape::Full].map(|shape| {
                    let half = self.compute_as(Inst::new(widen, size.shaped(shape), &[]), ty.half(), &[value]);
                    convert.map_or(half, |op| self.compute(op, ty.half(), &[half]))
                }));
            }
            Ir::FloatToFloat => {
                let lower = Inst::new(Op::Fcvtn, Size::of(ty).shaped(Shape::Half), &[]);
                let halves = self.pair(first).map(|half| self.compute_as(lower, ty, &[half]));
                self.compute(Op::Zip1, WHOLE, &halves)
            }
            Ir::Truncate | Ir::FloatToSInt | Ir::FloatToUInt => {
                let mut halves = self.pair(first);
                if op != Ir::Truncate {
                    let convert = if op == Ir::FloatToSInt { Op::VFcvtzs } else { Op::VFcvtzu };
                    halves = halves.map(|half| self.compute(convert, WHOLE, &[half]));
                }
                self.compute(Op::Uzp1, ty, &halves)
            }
            _ => return None,
        };
        Some([narrow, Reg::NONE])
    }

    pub(super) fn shuffle(&mut self, left: Node, right: Node, indices: Node) -> Reg {
        let (ty, size) = (self.ty(left), Size::of(self.ty(left)));
        let count = ty.lanes() as usize;
        let lanes = self.function.constant_lanes(indices).expect("a shuffle's indices are constant");
        let lanes: Vec<usize> = lanes.map(|index| index as usize % (2 * count)).collect();
        let sources = match [false, true].map(|is_right| lanes.iter().all(|&lane| (lane >= count) == is_right)) {
            [true, _] => [left; 2],
            [_, true] => [right; 2],
            _ => [left, right],
        };
        // With one source, an index may name a lane in either of its two copies.
        let range = if sources[0] == sources[1] { count } else { 2 * count };
        let follows =
            |pattern: &dyn Fn(usize) -> usize| (0..count).all(|place| lanes[place] % range == pattern(place) % range);
        let (first, half, regs) = (lanes[0] % range, count / 2, sources.map(|source| self.value(source)));
        if follows(&|place| place) {
            return regs[0];
        } else if follows(&|_| first) {
            return self.compute_as(Inst::new(Op::DupLane, size, &[]).and(first as u8), ty, &regs[..1]);
        } else if follows(&|place| place ^ (half - 1)) {
            return self.compute(Op::VRev64, ty, &regs[..1]);
        } else if first < count && follows(&|place| first + place) {
            return self.compute_as(
                Inst::new(Op::Ext, Size::BYTES, &[]).with(first as i64 * size.lane_bytes()),
                ty,
                &regs,
            );
        }
        for (which, [zip, unzip, transpose]) in
            [[Op::Zip1, Op::Uzp1, Op::Trn1], [Op::Zip2, Op::Uzp2, Op::Trn2]].into_iter().enumerate()
        {
            let patterns: [(Op, &dyn Fn(usize) -> usize); 3] = [
                (zip, &|place| which * half + place / 2 + place % 2 * count),
                (unzip, &|place| 2 * place + which),
                (transpose, &|place| (place & !1) + which + place % 2 * count),
            ];
            if let Some((op, _)) = patterns.into_iter().find(|pattern| follows(pattern.1)) {
                return self.compute(op, ty, &regs);
            }
        }
        self.look_up(ty, &lanes.iter().map(|lane| lane % range).collect::<Vec<_>>(), &regs[..range / count])
    }

    /// Any shuffle, with each source as a table of bytes. An index beyond a table leaves its lane alone.
    fn look_up(&mut self, ty: Type, lanes: &[usize], tables: &[Reg]) -> Reg {
        let size = ty.lane().bytes() as usize;
        let mut result = Reg::NONE;
        for (&table, (op, start)) in tables.iter().zip([(Op::Tbl, 0), (Op::Tbx, 16)]) {
            let bytes =
                std::array::from_fn(|byte| ((lanes[byte / size] * size + byte % size) as u8).wrapping_sub(start));
            let indices = self.float_bits(WHOLE, u128::from_le_bytes(bytes), true);
            result = self.compute_as(Inst::new(op, Size::BYTES, &[]).tied_to(result), ty, &[table, indices]);
        }
        result
    }
}
