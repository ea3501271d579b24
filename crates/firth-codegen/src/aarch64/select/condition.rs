//! Conditions: setting the flags for a `bool`, and the branches that need none.
//!
//! A caller gets the registers of its other operands first, and emits nothing that writes the flags between the
//! comparison and its reader.

use firth_ir::internal::*;
use firth_ir::{Flags as IrFlags, Node, Op as Ir, Type};

use super::rules::logical_mask;
use super::{Selector, Sign};
use crate::aarch64::isa::*;
use crate::machine::select::quad_comparison;

/// The most comparisons that follow the first one in a chain.
const CHAIN_LENGTH: u32 = 4;

/// The condition that an integer comparison asks for.
fn integer_condition(op: Ir) -> Option<Cond> {
    Some(match op {
        Ir::Eq => Cond::Eq,
        Ir::Ne => Cond::Ne,
        Ir::SLt => Cond::Lt,
        Ir::SLe => Cond::Le,
        Ir::ULt => Cond::Lo,
        Ir::ULe => Cond::Ls,
        _ => return None,
    })
}

/// How narrow integers are extended for a comparison.
fn sign_for(cond: Cond) -> Sign {
    if matches!(cond, Cond::Lt | Cond::Le | Cond::Gt | Cond::Ge) { Sign::Signed } else { Sign::Unsigned }
}

/// Whether comparing with `number` only asks for the sign.
fn is_sign_test(cond: Cond, number: Option<i64>) -> bool {
    matches!((cond, number), (Cond::Lt | Cond::Ge, Some(0)) | (Cond::Le | Cond::Gt, Some(-1)))
}

/// The same test against the neighbouring constant.
fn neighbour(cond: Cond, number: i64) -> Option<(Cond, i64)> {
    use Cond::*;
    let pairs =
        [(Lt, Le, -1), (Ge, Gt, -1), (Lo, Ls, -1), (Hs, Hi, -1), (Le, Lt, 1), (Gt, Ge, 1), (Ls, Lo, 1), (Hi, Hs, 1)];
    let &(_, other, step) = pairs.iter().find(|pair| pair.0 == cond)?;
    // Well inside the range of every type that is compared in full, so the step cannot wrap.
    (2..1 << 30).contains(&number).then(|| (other, number + step))
}

impl Selector<'_> {
    /// The instruction that branches if `node` holds.
    pub(super) fn branch_on(&mut self, mut node: Node) -> Inst {
        let mut is_negated = false;
        while let Some(inner) = self.negation(node) {
            (node, is_negated) = (inner, !is_negated);
        }
        self.own.is_repeated = self.survey.uses(node) > 1;
        let branch = self.branch_on_register(node);
        self.own.is_repeated = false;
        let branch = branch.unwrap_or_else(|| Inst::bare(Op::BCond).when(self.condition(node)));
        if is_negated { branch.inverted() } else { branch }
    }

    fn negation(&self, node: Node) -> Option<Node> {
        self.matches(node, Ir::Xor).filter(|pair| self.literal(pair[1]) == Some(1)).map(|pair| pair[0])
    }

    /// A branch on a register being zero, or on one of its bits.
    fn branch_on_register(&mut self, node: Node) -> Option<Inst> {
        let on_bit = |this: &mut Self, value, bit| Inst::new(Op::Tbnz, Size::X, &[this.value(value)]).and(bit as u8);
        if let Some([value, _]) = self.matches(node, Ir::Truncate) {
            return Some(on_bit(self, value, 0));
        } else if !self.is_comparable(node) && !self.is_foldable_chain(node, CHAIN_LENGTH) {
            return Some(Inst::new(Op::Cbnz, Size::W, &[self.value(node)]));
        }
        let (cond, left, right) = self.integer_comparison(node)?;
        let branch = match (cond, self.literal(right)?) {
            (Cond::Eq | Cond::Ne, 0) => match self.masked(left) {
                Some((value, mask)) if mask.count_ones() == 1 => on_bit(self, value, mask.trailing_zeros()),
                _ => Inst::new(Op::Cbnz, Size::of(self.ty(left)), &[self.widened(left, Sign::Unsigned)]),
            },
            (_, number) if is_sign_test(cond, Some(number)) => on_bit(self, left, self.ty(left).bits() - 1),
            _ => return None,
        };
        Some(if matches!(cond, Cond::Ne | Cond::Lt | Cond::Le) { branch } else { branch.inverted() })
    }

    /// The operands of an `and` with a constant that has no other user.
    fn masked(&self, node: Node) -> Option<(Node, i64)> {
        let [value, mask] = self.operands(node);
        let mask =
            (self.op(node) == Ir::And && self.survey.uses(node) == 1).then(|| self.function.constant(mask))??;
        Some((value, mask as i64))
    }

    /// A comparison of integers that fit a register, with any constant on the right.
    fn integer_comparison(&self, node: Node) -> Option<(Cond, Node, Node)> {
        let (cond, [left, right]) = (integer_condition(self.op(node))?, self.operands(node));
        let ordered = if self.op(left) == Ir::Const { (cond.swapped(), right, left) } else { (cond, left, right) };
        (self.ty(left) != Type::I128).then_some(ordered)
    }

    /// Whether `node` is a comparison that its user should repeat.
    fn is_comparable(&self, node: Node) -> bool {
        self.op(node).is_test() && {
            let ty = self.ty(self.function.operand(node, 0));
            self.is_foldable(node) || ty.bits() <= 64 && (ty.is_int() || self.is_near(node) && self.may_put_off(node))
        }
    }

    /// Whether `node` is a `bool` that need never be in a register, since its one user can read the flags.
    pub(super) fn is_only_tested(&self, node: Node) -> bool {
        self.ty(node) == Type::Bool && self.is_foldable(node) && (self.op(node).is_test() || self.is_chain(node))
    }

    /// Sets the flags so that the condition that is returned holds if `node` does.
    pub(super) fn condition(&mut self, node: Node) -> Cond {
        if let Some(inner) = self.negation(node).filter(|&inner| self.op(inner) != Ir::Xor) {
            return self.condition(inner).negated();
        } else if self.is_comparable(node) {
            return self.compare(node);
        } else if self.is_foldable_chain(node, CHAIN_LENGTH) {
            return self.chain(node);
        }
        let value = self.matches(node, Ir::Truncate).map_or(node, |pair| pair[0]);
        let value = self.value(value);
        self.emit(Inst::new(Op::TstImm, Size::W, &[value]).with(1));
        Cond::Ne
    }

    /// The operands of an `and` or an `or` of `bool`s, the second of which a `ccmp` can test.
    fn links(&self, node: Node) -> Option<[Node; 2]> {
        let [left, right] =
            (matches!(self.op(node), Ir::And | Ir::Or) && self.ty(node) == Type::Bool).then(|| self.operands(node))?;
        [[left, right], [right, left]].into_iter().find(|pair| self.integer_comparison(pair[1]).is_some())
    }

    fn is_foldable_chain(&self, node: Node, length: u32) -> bool {
        length > 0 && self.is_foldable(node) && self.continues(node, length)
    }

    fn continues(&self, node: Node, length: u32) -> bool {
        self.links(node)
            .is_some_and(|[first, _]| self.is_comparable(first) || self.is_foldable_chain(first, length - 1))
    }

    pub(super) fn is_chain(&self, node: Node) -> bool {
        self.continues(node, CHAIN_LENGTH)
    }

    /// Tests `first && second` as "if `first` holds compare for `second`, else set flags under which that fails".
    pub(super) fn chain(&mut self, node: Node) -> Cond {
        let [first, second] = self.links(node).expect("this is a chain");
        let (cond, left, right) = self.integer_comparison(second).expect("a link is a comparison");
        self.own.is_repeated = true;
        let (size, sign) = (Size::of(self.ty(left)), sign_for(cond));
        let value = self.widened(left, sign);
        let inst = match self.extended_literal(right, sign) {
            Some(number @ 0..32) => Inst::new(Op::CcmpImm, size, &[value]).with(number),
            Some(number @ -31..0) => Inst::new(Op::CcmnImm, size, &[value]).with(-number),
            _ => Inst::new(Op::Ccmp, size, &[value, self.widened(right, sign)]),
        };
        self.own.is_repeated = false;
        let before = self.condition(first);
        self.emit(match self.op(node) {
            Ir::And => inst.when(before).and(cond.negated().witness()),
            _ => inst.when(before.negated()).and(cond.witness()),
        });
        cond
    }

    /// The constant `node` as a comparison sees it.
    fn extended_literal(&self, node: Node, sign: Sign) -> Option<i64> {
        let ty = self.ty(node);
        self.number(node)
            .map(|number| if sign == Sign::Unsigned && ty.bits() < 32 { number & ty.mask() as i64 } else { number })
    }

    /// Sets the flags for the comparison `node`.
    pub(super) fn compare(&mut self, node: Node) -> Cond {
        let (op, [left, right]) = (self.op(node), self.operands(node));
        self.own.is_repeated = self.survey.uses(node) > 1;
        let cond = match (self.integer_comparison(node), integer_condition(op)) {
            (Some((cond, left, right)), _) => self.order(cond, left, right),
            (None, Some(cond)) => self.compare_wide(cond, left, right),
            _ if self.ty(left).is_float() => self.compare_floats(node),
            _ => self.overflow(op, left, right),
        };
        self.own.is_repeated = false;
        cond
    }

    /// Compares two integers. What it returns holds if `cond` does.
    pub(super) fn order(&mut self, cond: Cond, left: Node, right: Node) -> Cond {
        let (ty, sign) = (self.ty(left), sign_for(cond));
        let (size, number) = (Size::of(ty), self.extended_literal(right, sign));
        if number.is_none() && self.modified_comparison(right).is_none() && self.modified_comparison(left).is_some() {
            return self.order(cond.swapped(), right, left);
        } else if matches!(ty, Type::I8 | Type::I16) && is_sign_test(cond, number) {
            let unless_negative = self.sign_test(left);
            return if matches!(cond, Cond::Ge | Cond::Gt) { unless_negative } else { unless_negative.negated() };
        }
        let is_zero_test = number == Some(0) && matches!(cond, Cond::Eq | Cond::Ne);
        let mask =
            self.masked(left).filter(|&(_, mask)| is_zero_test && logical_immediate(mask, size.lane_bits()).is_some());
        let by_immediate = |(cond, number): (Cond, i64)| match number {
            _ if is_arithmetic_immediate(number) => Some((Op::CmpImm, cond, number)),
            _ => is_arithmetic_immediate(number.wrapping_neg()).then(|| (Op::CmnImm, cond, -number)),
        };
        let immediate =
            number.and_then(|number| by_immediate((cond, number)).or_else(|| by_immediate(neighbour(cond, number)?)));
        let (inst, cond) = if let Some((value, mask)) = mask {
            (Inst::new(Op::TstImm, size, &[self.value(value)]).with(mask), cond)
        } else if let Some([a, b]) = self.matches(left, Ir::And).filter(|_| is_zero_test && ty.bits() >= 32) {
            (Inst::new(Op::Tst, size, &[self.value(a), self.value(b)]), cond)
        } else if let Some((op, cond, number)) = immediate {
            (Inst::new(op, size, &[self.widened(left, sign)]).with(number), cond)
        } else if let Some((op, how, amount)) = self.modified_comparison(right) {
            let regs = [self.value(left), self.value(self.function.operand(right, 0))];
            (Inst::new(op, size, &regs).modified(how, amount), cond)
        } else {
            (Inst::new(Op::Cmp, size, &[self.widened(left, sign), self.widened(right, sign)]), cond)
        };
        self.emit(inst);
        cond
    }

    /// How a comparison can shift or extend its second operand, if `node` does only that.
    fn modified_comparison(&self, node: Node) -> Option<(Op, Modifier, u8)> {
        let bits = Some(self.ty(node).bits()).filter(|&bits| bits >= 32)?;
        let how = match self.op(node) {
            Ir::Shl => Modifier::Lsl,
            Ir::LShr => Modifier::Lsr,
            Ir::AShr => Modifier::Asr,
            _ => return Some((Op::CmpExtended, self.extension(node)?, 0)),
        };
        let amount = self.function.constant(self.function.operand(node, 1))?;
        (amount < bits.into() && self.is_foldable(node)).then_some((Op::Cmp, how, amount as u8))
    }

    /// What it returns holds unless `node` is negative.
    pub(super) fn sign_test(&mut self, node: Node) -> Cond {
        let (ty, value) = (self.ty(node), self.value(node));
        let sign = logical_mask(1 << (ty.bits() - 1), ty).expect("one bit is a mask");
        self.emit(Inst::new(Op::TstImm, Size::of(ty), &[value]).with(sign));
        Cond::Eq
    }

    fn compare_floats(&mut self, node: Node) -> Cond {
        let (op, [left, right]) = (self.op(node), self.operands(node));
        let which = [Ir::FEq, Ir::FNe, Ir::FLt, Ir::FLe].iter().position(|&known| known == op).unwrap_or(4);
        if self.ty(left) == Type::F128 {
            let [order, _] = self.call_runtime(quad_comparison(op), &[left, right], Type::I32);
            self.emit(Inst::new(Op::CmpImm, Size::W, &[order]));
            return [Cond::Eq, Cond::Ne, Cond::Lt, Cond::Le, Cond::Ne][which];
        }
        let signals = matches!(op, Ir::FLt | Ir::FLe) && !self.function.node(node).flags.has(IrFlags::QUIET);
        let [plain, with_zero] = if signals { [Op::Fcmpe, Op::FcmpeZero] } else { [Op::Fcmp, Op::FcmpZero] };
        let (size, is_zero) = (Size::of(self.ty(left)), |node| self.function.constant(node) == Some(0));
        let (is_exchanged, has_zero) = (is_zero(left), is_zero(left) || is_zero(right));
        let first = self.value(if is_exchanged { right } else { left });
        let inst = if has_zero {
            Inst::new(with_zero, size, &[first])
        } else {
            Inst::new(plain, size, &[first, self.value(right)])
        };
        self.emit(inst);
        // An unordered pair sets the carry and the overflow flag, under which none of these four holds.
        let [less, at_most] = if is_exchanged { [Cond::Gt, Cond::Ge] } else { [Cond::Mi, Cond::Ls] };
        [Cond::Eq, Cond::Ne, less, at_most, Cond::Vs][which]
    }

    fn overflow(&mut self, op: Ir, left: Node, right: Node) -> Cond {
        let (ty, mut pair) = (self.ty(left), [self.value(left), self.value(right)]);
        let mut product = |op| self.compute(op, Type::I64, &pair);
        let inst = match (op, ty) {
            (Ir::SMulOverflows, Type::I32) => {
                Inst::new(Op::CmpExtended, Size::X, &[product(Op::Smull); 2]).modified(Modifier::Sxtw, 0)
            }
            (Ir::UMulOverflows, Type::I32) => Inst::new(Op::TstImm, Size::X, &[product(Op::Umull)]).with(-1 << 32),
            (Ir::SMulOverflows, _) => {
                Inst::new(Op::Cmp, Size::X, &[product(Op::Smulh), product(Op::Mul)]).modified(Modifier::Asr, 63)
            }
            (Ir::UMulOverflows, _) => Inst::new(Op::CmpImm, Size::X, &[product(Op::Umulh)]),
            _ => {
                if ty.bits() < 32 {
                    pair = pair.map(|value| self.compute_with(Op::LslImm, ty, value, (32 - ty.bits()).into()));
                }
                self.emit(Inst::new(if op == Ir::SAddOverflows { Op::Cmn } else { Op::Cmp }, Size::of(ty), &pair));
                return Cond::Vs;
            }
        };
        self.emit(inst);
        Cond::Ne
    }
}
