//! Vectors. Legalization has left only what [`lane_instruction`] and the cases here cover.

use firth_ir::internal::*;
use firth_ir::{Node, Op as Ir, Type};

use super::Sign;
use super::float::{by_precision, predicate};
use super::{Extension, Selector, working_size};
use crate::Error;
use crate::x86_64::isa::*;
use crate::x86_64::legalize::{lane_instruction, uniform_lane};

impl Selector<'_> {
    pub(super) fn vector(&mut self, node: Node) -> Result<Reg, Error> {
        let (op, ty, [left, right]) = (self.op(node), self.ty(node), self.operands(node));
        let from = self.ty(left);
        if let Some(predicate) = predicate(op) {
            let op = by_precision(from, [Op::Cmpss, Op::Cmpsd, Op::Cmpps, Op::Cmppd]);
            let (left, right) = (self.value(left), self.register_or_memory(right));
            return Ok(self.combine_by(op, ty, left, right, predicate));
        }
        Ok(match (op, lane_instruction(op, from, self.options.instruction_set)) {
            (Ir::Splat, _) => self.splat(ty, left),
            (Ir::ExtractLane, _) => self.extract(node),
            (Ir::InsertLane, _) => self.insert(node),
            (Ir::Concat, _) => self.concat(node),
            (Ir::Half, _) => self.vector_half(node),
            (Ir::Shl | Ir::LShr | Ir::AShr, Some(inst)) => {
                let (value, amount) = (self.value(left), self.uniform_amount(right));
                self.combine(inst, ty, value, amount)
            }
            (Ir::SLt, Some(greater)) => {
                let (right, left) = (self.value(right), self.register_or_memory(left));
                self.combine(greater, ty, right, left)
            }
            (Ir::And, Some(and))
                if let Some((inverted, other)) = self.and_not(left, right).or(self.and_not(right, left)) =>
            {
                let (inverted, other) = (self.value(inverted), self.register_or_memory(other));
                self.combine(if and == Op::Pand { Op::Pandn } else { Op::Andnps }, ty, inverted, other)
            }
            (_, Some(inst)) if inst.role() == Role::Write => {
                let source = self.register_or_memory(left);
                self.compute(inst, ty, source)
            }
            (_, Some(inst)) => {
                let [left, right] = if op.is_commutative() { self.commuted(node) } else { [left, right] };
                let (left, right) = (self.value(left), self.register_or_memory(right));
                self.combine(inst, ty, left, right)
            }
            (Ir::Mul, None) => self.multiply_doublewords(ty, left, right),
            _ if ty.lane().is_float() => return self.float(node),
            _ => return Err(self.no_pattern(node)),
        })
    }

    /// `x` and `other`, if `inverted` is a foldable `~x`.
    fn and_not(&self, inverted: Node, other: Node) -> Option<(Node, Node)> {
        let [value, ones] = self.matches(inverted, Ir::Xor)?;
        (self.function.constant(ones) == Some(u128::MAX)).then_some((value, other))
    }

    /// A select by a vector of masks.
    pub(super) fn select_lanes(&mut self, mut test: Node, mut if_true: Node, mut if_false: Node) -> Reg {
        let ty = self.ty(if_true);
        let inner = if self.op(test) == Ir::Freeze { self.operands(test)[0] } else { test };
        if let Some((opposite, _)) = self.and_not(inner, inner) {
            (test, if_true, if_false) = (opposite, if_false, if_true);
        }
        let compared = self.operands(test);
        let extreme = match self.op(test) {
            Ir::FLt if compared == [if_true, if_false] => Some([Op::Minps, Op::Minpd]),
            Ir::FLt if compared == [if_false, if_true] => Some([Op::Maxps, Op::Maxpd]),
            _ => None,
        };
        if let Some(ops) = extreme {
            let (chosen, other) = (self.value(if_true), self.value(if_false));
            return self.combine(ops[usize::from(ty.lane() == Type::F64)], ty, chosen, other);
        }
        let has_integers = !ty.is_wide() || self.has(Extension::Avx2);
        let blend = match ty.lane().bits() {
            32 => Some(Op::Blendvps),
            64 => Some(Op::Blendvpd),
            _ => has_integers.then_some(Op::Pblendvb),
        };
        let mask = self.value(test);
        match (self.function.constant(if_true), self.function.constant(if_false), blend) {
            (_, Some(0), _) => {
                let chosen = self.register_or_memory(if_true);
                self.combine(if has_integers { Op::Pand } else { Op::Andps }, ty, mask, chosen)
            }
            (Some(0), ..) => {
                let other = self.register_or_memory(if_false);
                self.combine(if has_integers { Op::Pandn } else { Op::Andnps }, ty, mask, other)
            }
            (.., Some(op)) if self.has(Extension::Avx) && self.is_mask(test, 3) => {
                let (chosen, other) = (self.register_or_memory(if_true), self.value(if_false));
                self.make(ty, |result| Inst::binary(op, working_size(ty), result, chosen).with(mask).tied_to(other))
            }
            _ => {
                let (chosen, other) = (self.value(if_true), self.value(if_false));
                self.blend(ty, mask, chosen, other)
            }
        }
    }

    /// Whether each lane of `node` is sure to have all bits set or none, looking `depth` nodes deep.
    fn is_mask(&self, node: Node, depth: u32) -> bool {
        let all_are = || depth > 0 && self.function.operands(node).iter().all(|&each| self.is_mask(each, depth - 1));
        match self.op(node) {
            Ir::And | Ir::Or | Ir::Xor | Ir::Freeze => all_are(),
            op => op.is_test() || self.function.constant(node) == Some(u128::MAX),
        }
    }

    /// `result = op tied, source, control`.
    pub(super) fn combine_by(&mut self, op: Op, ty: Type, tied: Reg, source: impl Into<Operand>, control: i64) -> Reg {
        self.make(ty, |result| Inst::binary(op, working_size(ty), result, source).with(control).tied_to(tied))
    }

    /// `result = op source, control`.
    pub(super) fn permute(&mut self, op: Op, ty: Type, source: Reg, control: i64) -> Reg {
        self.make(ty, |result| Inst::binary(op, Size::X, result, source).with(control))
    }

    /// The amount of a shift that is the same in every lane.
    fn uniform_amount(&mut self, node: Node) -> Operand {
        if let Some(amount) = uniform_lane(self.function, node) {
            return Operand::Imm(amount as i64 & 63);
        }
        let amount = self.widened(self.function.operand(node, 0), Sign::Unsigned);
        self.cross(self.ty(node).narrow(), 32, amount).into()
    }

    /// SSE2 multiplies only the even lanes.
    fn multiply_doublewords(&mut self, ty: Type, left: Node, right: Node) -> Reg {
        let even = [self.value(left), self.value(right)];
        let odd = even.map(|value| self.permute(Op::Pshufd, ty, value, 0xf5));
        let [even, odd] = [even, odd].map(|[left, right]| {
            let products = self.combine(Op::Pmuludq, ty, left, right);
            self.permute(Op::Pshufd, ty, products, 0x08)
        });
        self.combine(Op::Punpckldq, ty, even, odd)
    }

    /// A narrow vector whose first lane is `scalar`. The other lanes are zero if that is an `i32` or an `i64`.
    fn first_lane(&mut self, ty: Type, scalar: Node) -> Reg {
        let bits = ty.lane().bits();
        if !ty.lane().is_int() {
            return self.value(scalar);
        }
        let source = self.register_or_memory(scalar);
        self.make(ty.narrow(), |result| {
            Inst::binary(if bits == 64 { Op::Movq } else { Op::Movd }, Size::X, result, source)
        })
    }

    fn splat(&mut self, ty: Type, scalar: Node) -> Reg {
        if self.has(Extension::Avx2) {
            let ops = [Op::Pbroadcastb, Op::Pbroadcastw, Op::Pbroadcastd, Op::Pbroadcastq];
            let source = self.folded_load(scalar).map_or_else(|| self.first_lane(ty, scalar).into(), Operand::Mem);
            return self.compute(ops[ty.lane().bytes().ilog2() as usize], ty, source);
        }
        let mut value = self.first_lane(ty, scalar);
        if ty.lane() == Type::I8 {
            value = self.combine(Op::Punpcklbw, ty, value, value);
        }
        if ty.lane().bits() <= 16 {
            value = self.permute(Op::Pshuflw, ty, value, 0);
        }
        self.permute(Op::Pshufd, ty, value, if ty.lane().bits() == 64 { 0x44 } else { 0 })
    }

    fn extract(&mut self, node: Node) -> Reg {
        let (ty, [vector, _], lane) = (self.ty(node), self.operands(node), self.function.node(node).payload as i64);
        if let Some(address) = self.folded_load(vector) {
            return self.load(ty, address.offset(lane as i32 * ty.bytes() as i32));
        }
        let (whole, mut value) = (self.ty(vector), self.value(vector));
        match (ty.bytes(), lane) {
            (_, 0) => {}
            (bytes @ (1 | 4 | 8), _) if ty.is_int() && self.has(Extension::Sse41) => {
                return self.permute([Op::Pextrb, Op::Pextrd, Op::Pextrq][bytes as usize / 4], ty, value, lane);
            }
            (1, _) if lane % 2 == 1 => {
                let word = self.permute(Op::Pextrw, ty, value, lane / 2);
                return self.combine(Op::Shr, ty, word, 8);
            }
            (bytes @ (1 | 2), _) => return self.permute(Op::Pextrw, ty, value, lane * i64::from(bytes) / 2),
            (4, _) => value = self.permute(Op::Pshufd, whole, value, lane),
            _ => value = self.permute(Op::Pshufd, whole, value, 0xee),
        }
        if ty.is_int() { self.cross(ty, ty.bits(), value) } else { value }
    }

    fn insert(&mut self, node: Node) -> Reg {
        let (ty, [vector, scalar], lane) =
            (self.ty(node), self.operands(node), self.function.node(node).payload as u32);
        let bits = ty.lane().bits();
        if lane == 0 && matches!(ty.lane(), Type::I32 | Type::I64) && self.function.constant(vector) == Some(0) {
            return self.first_lane(ty, scalar);
        }
        if lane == 0 && self.op(vector) == Ir::Undef {
            return self.first_lane(ty, scalar);
        }
        let vector = self.value(vector);
        let op = match (bits, lane) {
            (8 | 32 | 64, _) if ty.lane().is_int() && self.has(Extension::Sse41) => {
                let value = self.exact_operand(scalar);
                let op = [Op::Pinsrb, Op::Pinsrd, Op::Pinsrq][bits as usize / 32];
                return self.combine_by(op, ty, vector, value, lane.into());
            }
            (32, 1..) if self.has(Extension::Sse41) => {
                let value = self.value(scalar);
                return self.combine_by(Op::Insertps, ty, vector, value, (lane << 4).into());
            }
            (16, _) => {
                let value = self.value(scalar);
                return self.combine_by(Op::Pinsrw, ty, vector, value, lane.into());
            }
            (32, 0) => Op::MergeSingle,
            (64, 0) => Op::MergeDouble,
            (64, _) => Op::Movlhps,
            _ => {
                let (mask, value) = (self.vector_bits(ty, ty.lane().mask() << (bits * lane)), self.splat(ty, scalar));
                return self.blend(ty, mask, value, vector);
            }
        };
        let value = self.first_lane(ty, scalar);
        self.combine(op, ty, vector, value)
    }
}
