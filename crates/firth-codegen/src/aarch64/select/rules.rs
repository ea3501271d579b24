//! The compiled rules, and what their guards and results call.

use firth_ir::internal::*;
use firth_ir::{Function, Node, Op as Ir, Switches, Type};

use super::Selector;
use crate::aarch64::isa::*;
use crate::machine::legalize::uniform_lane;
use crate::machine::select::Sign::{self, Signed, Unsigned};
use crate::machine::select::rules::*;

#[allow(unused, irrefutable_let_patterns, clippy::all)]
mod generated {
    use super::*;
    use Modifier::*;

    include!(concat!(env!("OUT_DIR"), "/aarch64.rs"));
}

/// The most that an addition shifts its operand by without taking longer.
const FREE_SHIFT: i64 = 4;

/// An instruction's second constant.
pub(super) struct Extra(pub i64);

/// What an instruction in a rule is given. Registers fill its places from left to right.
#[derive(Clone, Copy)]
enum Argument {
    Reg(Reg),
    Immediate(i64),
    Extra(u8),
    Cond(Cond),
    Modifier(Modifier, u8),
    /// In place of the size of the result.
    Size(Size),
}

firth_ir::conversions_to!(Argument {
    Reg: reg => Argument::Reg(reg);
    i64: number => Argument::Immediate(number);
    Extra: Extra(number) => Argument::Extra(number as u8);
    Cond: cond => Argument::Cond(cond);
    (Modifier, i64): (modifier, amount) => Argument::Modifier(modifier, amount as u8);
    Size: size => Argument::Size(size);
});

/// How many ones `mask` has, if they are its lowest bits.
fn low_ones(mask: i64) -> Option<i64> {
    (mask > 0 && mask & mask.wrapping_add(1) == 0).then(|| mask.trailing_ones().into())
}

/// The `k` below `width` for which `factor` is `2^k`.
fn exponent(factor: i64, width: i64) -> Option<i64> {
    (factor.count_ones() == 1).then(|| factor.trailing_zeros().into()).filter(|&k| k < width)
}

/// The `k` for which `factor` is `2^k + 1`.
fn shift_and_add(factor: i64) -> Option<i64> {
    (factor > 2 && (factor - 1).count_ones() == 1).then(|| (factor - 1).trailing_zeros().into())
}

/// A mask that logical instructions take, and that agrees with `mask` in the bits of `ty`.
pub(super) fn logical_mask(mask: i64, ty: Type) -> Option<i64> {
    [mask & ty.mask() as i64, mask]
        .into_iter()
        .find(|&mask| logical_immediate(mask, Size::of(ty).lane_bits()).is_some())
}

fn lanes(lane: u8) -> Size {
    Size::new(Shape::Full, lane)
}

impl Selector<'_> {
    /// Emits `op` for a result of type `ty`. If it modifies a register, the first one that it is given is that.
    fn apply(&mut self, op: Op, ty: Type, arguments: &[Argument]) -> Reg {
        let is_bytewise = matches!(op, Op::VAnd | Op::VBic | Op::VOrr | Op::VEor | Op::Bsl | Op::Not);
        let mut inst = Inst::new(op, if is_bytewise { Size::BYTES } else { Size::of(ty) }, &[]);
        let mut place = 0;
        for &argument in arguments {
            match argument {
                Argument::Reg(reg) if op.role() == Role::Modify && inst.tied.is_none() => inst.tied = reg,
                Argument::Reg(reg) => {
                    place += 1;
                    inst.regs[place] = reg;
                }
                Argument::Immediate(number) => inst.immediate = number,
                Argument::Extra(number) => inst.extra = number,
                Argument::Cond(cond) => inst.cond = cond,
                Argument::Modifier(modifier, amount) => inst = inst.modified(modifier, amount),
                Argument::Size(size) => inst.size = size,
            }
        }
        self.compute_as(inst, ty, &[])
    }

    fn bits(&self, node: Node) -> i64 {
        self.ty(node).bits().into()
    }

    fn size(&self, node: Node) -> Size {
        Size::of(self.ty(node))
    }

    /// The size of the lower half of the vector `node`.
    fn lower(&self, node: Node) -> Size {
        self.size(node).shaped(Shape::Half)
    }

    fn lane(&self, node: Node) -> Extra {
        Extra(self.function.node(node).payload as i64)
    }

    /// The integer in every lane of a constant.
    fn uniform(&self, node: Node) -> Option<i64> {
        uniform_lane(self.function, node).map(|bits| self.ty(node).lane().signed(bits) as i64)
    }

    fn fuses(&self) -> bool {
        self.options.settings.has(Switches::FUSE_FLOATS)
    }

    /// The register for an operand that may be the zero register.
    pub(super) fn operand(&mut self, node: Node) -> Reg {
        if self.literal(node) == Some(0) { ZR } else { self.value(node) }
    }

    /// How a user can extend the operand of `node` by itself, if `node` is an extension that would take an instruction.
    pub(super) fn extension(&self, node: Node) -> Option<Modifier> {
        use Modifier::*;
        let [narrow, _] = self.operands(node);
        let choices = match self.op(node) {
            Ir::SignExtend if !self.is_foldable_load(narrow) => [Sxtb, Sxth, Sxtw],
            Ir::ZeroExtend if self.op(narrow) != Ir::Load && !self.survey.is_zero_extended(narrow) => {
                [Uxtb, Uxth, Uxtw]
            }
            _ => return None,
        };
        (self.is_near(node) && self.ty(narrow) != Type::Bool).then(|| choices[self.ty(narrow).bytes().ilog2() as usize])
    }

    /// Whether placement has left `node` in the current block. One that has left a loop must not return to it.
    pub(super) fn is_near(&self, node: Node) -> bool {
        self.survey.block_of(node) == self.block
    }

    /// Whether an addition may as well repeat the shift `node`, which has other users too. If all do, the shift goes.
    fn is_free_shift(&self, node: Node, amount: i64) -> bool {
        amount <= FREE_SHIFT && self.is_near(node)
    }

    /// Whether both factors are their lower 32 bits, extended with `sign`.
    fn are_words(&self, left: Node, right: Node, sign: Sign) -> bool {
        [left, right].into_iter().all(|node| match sign {
            Signed => self.function.sign_bits(node) > 32,
            Unsigned => (self.function.known_bits(node).zeros >> 32) as u32 == u32::MAX,
        })
    }

    /// A register that starts with the lower 32 bits of `node`.
    fn low_word(&mut self, node: Node) -> Reg {
        let is_extension = matches!(self.op(node), Ir::SignExtend | Ir::ZeroExtend);
        if is_extension && self.bits(self.function.operand(node, 0)) == 32 {
            self.narrow(node)
        } else {
            self.value(node)
        }
    }

    /// The register of what `node` extends.
    fn narrow(&mut self, node: Node) -> Reg {
        self.value(self.function.operand(node, 0))
    }

    /// A shift reads only the lowest bits of its amount, so a mask or an extension that keeps those is dropped.
    fn shift_amount(&mut self, mut node: Node) -> Reg {
        let read = i64::from(self.size(node).lane_bits() - 1);
        loop {
            let [inner, mask] = self.operands(node);
            match self.op(node) {
                Ir::And if self.literal(mask).is_some_and(|mask| mask & read == read) => node = inner,
                Ir::ZeroExtend | Ir::SignExtend if self.ty(inner) != Type::Bool => node = inner,
                _ => return self.value(node),
            }
        }
    }

    /// `node` with all the bits of its size specified.
    pub(super) fn widened(&mut self, node: Node, sign: Sign) -> Reg {
        if self.bits(node) >= 32 { self.value(node) } else { self.extend(node, sign, Type::I32) }
    }

    /// `node` extended to the wider type `to`.
    pub(super) fn extend(&mut self, node: Node, sign: Sign, to: Type) -> Reg {
        let from = self.ty(node);
        if let Some(bits) = self.function.constant(node) {
            return self.int(to, if sign == Signed { from.signed(bits) as i64 } else { bits as i64 });
        }
        let op = match (sign, from) {
            (Unsigned, _) if from == Type::Bool || self.op(node) == Ir::Load || self.survey.is_zero_extended(node) => {
                return self.value(node);
            }
            _ if let Some((whole, extract)) = self.extraction(node, sign, to) => {
                let whole = self.value(whole);
                return self.compute_as(extract, to, &[whole]);
            }
            (Unsigned, Type::I32) => Inst::new(Op::Mov, Size::W, &[]),
            (Unsigned, _) => Inst::new(Op::AndImm, Size::W, &[]).with(from.mask() as i64),
            (Signed, Type::Bool) => {
                let cond = self.condition(node);
                return self.compute_as(Inst::new(Op::Csetm, Size::of(to), &[]).when(cond), to, &[]);
            }
            _ if self.is_foldable_load(node) => {
                let (op, size) = (if to == Type::I64 { Op::LdrsX } else { Op::LdrsW }, Size::in_memory(from));
                let address = self.address_of(node, size);
                return self.make(to, |result| Inst::access(op, size, result, address));
            }
            _ => Inst::new([Op::Sxtb, Op::Sxth, Op::Sxtw][from.bytes().ilog2() as usize], Size::of(to), &[]),
        };
        let value = self.value(node);
        self.compute_as(op, to, &[value])
    }

    /// If `node` is a part that is cut from a wider integer, that integer and the instruction that extends the part.
    fn extraction(&self, node: Node, sign: Sign, to: Type) -> Option<(Node, Inst)> {
        let shifted = (self.op(node) == Ir::Truncate && self.bits(node) > 1).then(|| self.function.operand(node, 0))?;
        let is_shift = matches!(self.op(shifted), Ir::LShr | Ir::AShr) && self.bits(shifted) <= 64;
        let [whole, amount] = (is_shift && self.is_near(shifted)).then(|| self.operands(shifted))?;
        let start = self.literal(amount).filter(|start| (0..=self.bits(whole) - self.bits(node)).contains(start))?;
        let size = if start + self.bits(node) > 32 { Size::X } else { Size::of(to) };
        let op = match sign {
            Unsigned => Op::Ubfx,
            // A result of 32 bits must have zeros above it.
            Signed => (size == Size::of(to)).then_some(Op::Sbfx)?,
        };
        Some((whole, Inst::new(op, size, &[]).with(start).and(self.bits(node) as u8)))
    }

    /// If `node` has no bits outside the run of ones in `field`: a value whose lowest bits it has there, and the start
    /// and the width of the run. For `(y & 15) << 2` and `0b111100` that is `(y, 2, 4)`.
    fn insertion(&self, node: Node, field: i64) -> Option<(Node, i64, i64)> {
        let all = self.ty(node).mask() as u64;
        let field = Some(field as u64 & all).filter(|&field| field != 0 && self.op(node) != Ir::Const)?;
        let start = field.trailing_zeros();
        let bits = low_ones((field >> start) as i64)?;
        if (self.function.known_bits(node).zeros as u64 | field) & all != all {
            return None;
        }
        let unmasked = |node: Node, kept: u64| match self.matches(node, Ir::And) {
            Some([inner, mask]) if self.literal(mask).is_some_and(|mask| mask as u64 & kept == kept) => inner,
            _ => node,
        };
        let mut source = unmasked(node, field);
        if start > 0 {
            let is_by_start = |pair: &[Node; 2]| self.literal(pair[1]) == Some(start.into());
            source = unmasked(self.matches(source, Ir::Shl).filter(is_by_start)?[0], field >> start);
        }
        let narrow = self.matches(source, Ir::ZeroExtend).map(|pair| pair[0]);
        Some((narrow.filter(|&narrow| self.bits(narrow) >= bits).unwrap_or(source), start.into(), bits))
    }

    /// The vector and the lane that `node` repeats, if a product can read that by itself. A float is its own first lane.
    pub(super) fn repeated_lane(&self, node: Node) -> Option<(Node, Extra)> {
        let lane = self.ty(node).lane();
        if lane.bits() < 32 || !matches!(self.op(node), Ir::Splat | Ir::Shuffle) || !self.is_near(node) {
            return None;
        }
        if let &[left, right, indices] = self.function.operands(node) {
            let (index, count) = (uniform_lane(self.function, indices)? as u32, self.ty(node).lanes());
            let whole = if index % (2 * count) < count { left } else { right };
            return Some((whole, Extra((index % count).into())));
        }
        let scalar = self.function.operand(node, 0);
        match self.operands(scalar) {
            [whole, _] if self.op(scalar) == Ir::ExtractLane && !self.ty(whole).is_wide() => {
                Some((whole, self.lane(scalar)))
            }
            _ => lane.is_float().then_some((scalar, Extra(0))),
        }
    }

    /// Only the vector unit counts bits.
    fn count_ones(&mut self, node: Node) -> Reg {
        let (size, bytes) = (self.size(node).shaped(Shape::Scalar), Size::new(Shape::Half, 0));
        let steps = [(Op::FmovFromInt, size), (Op::Cnt, bytes), (Op::Addv, bytes)];
        let (mut value, ty) = (self.value(node), self.ty(node));
        // The first move clears the lanes above it, so its result must be moved and spilled in full.
        steps.into_iter().for_each(|(op, size)| value = self.compute_as(Inst::new(op, size, &[]), Type::F64, &[value]));
        self.compute_as(Inst::new(Op::FmovToInt, size, &[]), ty, &[value])
    }
}
