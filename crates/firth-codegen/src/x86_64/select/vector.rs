//! Vectors of 128 bits. Legalization has left only what [`lane_instruction`] and the cases here cover.

use firth_ir::{Node, Op as Ir, Type};

use super::float::{by_precision, predicate};
use super::{Selector, unsupported};
use crate::Error;
use crate::x86_64::isa::*;
use crate::x86_64::legalize::{Shuffle, lane_instruction, uniform_lane};

impl Selector<'_> {
    pub(super) fn vector(&mut self, node: Node) -> Result<Reg, Error> {
        let (op, ty, [left, right]) = (self.op(node), self.ty(node), self.operands(node));
        let from = self.ty(left);
        if let Some(predicate) = predicate(op) {
            let (op, left, right) = (
                by_precision(from, [Op::Cmpss, Op::Cmpsd, Op::Cmpps, Op::Cmppd]),
                self.value(left),
                self.register_or_memory(right),
            );
            return Ok(self.combine_by(op, ty, left, right, predicate));
        }
        Ok(match (op, lane_instruction(op, from, self.options.instruction_set)) {
            (Ir::Splat, _) => self.splat(ty, left),
            (Ir::ExtractLane, _) => self.extract(node),
            (Ir::InsertLane, _) => self.insert(node),
            (Ir::Shuffle, _) => self.shuffle(node),
            (Ir::Shl | Ir::LShr | Ir::AShr, Some(inst)) => {
                let (value, amount) = (self.value(left), self.uniform_amount(right));
                self.combine(inst, ty, value, amount)
            }
            (Ir::SLt, Some(greater)) => {
                let (right, left) = (self.value(right), self.register_or_memory(left));
                self.combine(greater, ty, right, left)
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
            _ if ty.lane().is_float() => return self.float_arithmetic(node),
            _ => return Err(unsupported(format_args!("'{}' on {ty}", op.name()))),
        })
    }

    /// `result = op tied, source, control`.
    fn combine_by(&mut self, op: Op, ty: Type, tied: Reg, source: impl Into<Operand>, control: i64) -> Reg {
        self.make(ty, |result| Inst::binary(op, Size::X, result, source).with(control).tied_to(tied))
    }

    /// `result = op source, control`.
    fn permute(&mut self, op: Op, ty: Type, source: Reg, control: i64) -> Reg {
        self.make(ty, |result| Inst::binary(op, Size::X, result, source).with(control))
    }

    /// The amount of a shift that is the same in every lane.
    fn uniform_amount(&mut self, node: Node) -> Operand {
        if let Some(amount) = uniform_lane(self.function, node) {
            return Operand::Imm(amount as i64 & 63);
        }
        let amount = self.widened(self.function.operand(node, 0), super::integer::Sign::Unsigned);
        self.cross(self.ty(node), 32, amount).into()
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

    /// A vector of type `ty` whose first lane is `scalar`.
    fn first_lane(&mut self, ty: Type, scalar: Node) -> Reg {
        let value = self.value(scalar);
        if ty.lane().is_int() { self.cross(ty, ty.lane().bits(), value) } else { value }
    }

    fn splat(&mut self, ty: Type, scalar: Node) -> Reg {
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
        let (bits, vector) = (ty.lane().bits(), self.value(vector));
        let op = match (bits, lane) {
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

    fn shuffle(&mut self, node: Node) -> Reg {
        let (ty, sources) = (self.ty(node), self.operands(node));
        match Shuffle::of(self.function, node).expect("legalization leaves only these shuffles") {
            Shuffle::Doublewords { from: [low, high], control } if low == high => {
                let value = self.value(sources[low]);
                self.permute(Op::Pshufd, ty, value, control.into())
            }
            Shuffle::Doublewords { from, control } => {
                let [low, high] = from.map(|source| self.value(sources[source]));
                self.combine_by(Op::Shufps, ty, low, high, control.into())
            }
            // The instructions saturate, so each lane is first made to fit.
            Shuffle::Pack if ty.lane() == Type::I8 => {
                let low_bytes = self.vector_bits(ty, u128::MAX / 0x101);
                let [low, high] = sources.map(|source| self.value(source));
                let [low, high] = [low, high].map(|value| self.combine(Op::Pand, ty, value, low_bytes));
                self.combine(Op::Packuswb, ty, low, high)
            }
            Shuffle::Pack => {
                let [low, high] = sources.map(|source| {
                    let value = self.value(source);
                    let raised = self.combine(Op::Pslld, ty, value, 16);
                    self.combine(Op::Psrad, ty, raised, 16)
                });
                self.combine(Op::Packssdw, ty, low, high)
            }
            Shuffle::Interleave { op, from } => {
                let [even, odd] = from.map(|source| self.value(sources[source]));
                self.combine(op, ty, even, odd)
            }
        }
    }
}
