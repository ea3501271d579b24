//! The allocator's moves and spills, and the pseudo-instructions whose code depends on the allocation.

use firth_regalloc::{self as regalloc, Edit, Location, Register};

use crate::machine::finish::{self, PAGE, Rewrite};
use crate::machine::{Instruction, Kind};
use crate::x86_64::abi::{VECTOR_ARGUMENTS, va_list};
use crate::x86_64::constraints::ALLOCATABLE;
use crate::x86_64::instruction_set::Extension;
use crate::x86_64::isa::*;

type Rewriter<'a> = finish::Rewriter<'a, Inst>;

impl Rewrite for Inst {
    fn edit(rewriter: &mut Rewriter, edit: Edit) {
        rewriter.edit(edit);
    }

    fn locate(self, rewriter: &mut Rewriter, locations: &[Location]) {
        rewriter.inst(self, locations);
    }
}

fn kind_in(register: Register, bytes: u8) -> Kind {
    match (Reg::from(register).bank(), bytes) {
        (Bank::General, ..=4) => Kind::Int32,
        (Bank::General, _) => Kind::Int64,
        (Bank::Mask, _) => Kind::Mask,
        (_, ..=4) => Kind::Single,
        (_, 8) => Kind::Double,
        (_, 16) => Kind::Vector,
        (_, 32) => Kind::Wide,
        _ => Kind::ExtraWide,
    }
}

impl Rewriter<'_> {
    #[inline]
    fn push(&mut self, mut inst: Inst) {
        inst.vex |= self.code.notes.uses_vex && inst.op.has_vex_form();
        self.out.push(Inst { implicit: 0, ..inst.encodable() });
    }

    /// Of an instruction on masks of 16 bits and one on masks of 64, the longest that the function has.
    fn on_masks(&self, short: Op, long: Op) -> Op {
        if self.options.instruction_set.has(Extension::Avx512bw) { long } else { short }
    }

    fn transfer(&self, kind: Kind) -> Op {
        if kind == Kind::Mask { self.on_masks(Op::Kmovw, Op::Kmovq) } else { kind.transfer() }
    }

    fn slot(&self, slot: regalloc::Slot) -> Address {
        Address::at(self.spill_slot(slot))
    }

    fn edit(&mut self, edit: Edit) {
        match edit {
            Edit::Move { to, from, size } => {
                let kind = kind_in(to, size);
                let op = if kind.is_int() || kind == Kind::Mask { self.transfer(kind) } else { Op::Movaps };
                self.push(Inst::binary(op, kind.size(), Reg::from(to), Reg::from(from)));
            }
            Edit::Swap { first, second, size } if kind_in(first, size).is_int() => {
                self.push(Inst::binary(Op::Xchg, Size::Q, Reg::from(first), Reg::from(second)));
            }
            Edit::Swap { first, second, size } => {
                let (a, b) = (Reg::from(first), Reg::from(second));
                for (to, from) in [(a, b), (b, a), (a, b)] {
                    self.push(match kind_in(first, size) {
                        Kind::Mask => Inst::binary(self.on_masks(Op::Kxorw, Op::Kxorq), Size::None, to, to).with(from),
                        kind => Inst::binary(Op::Xorps, kind.size(), to, from).tied_to(to),
                    });
                }
            }
            Edit::Spill { to, from, size } => {
                let kind = kind_in(from, size);
                self.push(Inst::binary(self.transfer(kind), kind.size(), self.slot(to), Reg::from(from)));
            }
            Edit::Reload { to, from, size } => {
                let kind = kind_in(to, size);
                self.push(Inst::binary(self.transfer(kind), kind.size(), Reg::from(to), self.slot(from)));
            }
            Edit::Rematerialize { to, value } => {
                let mut recipe = self.recipe(value);
                recipe.set_operand(0, Reg::from(to).into());
                self.expand(recipe, None);
            }
        }
    }

    #[inline]
    fn operand(&self, location: Location) -> Operand {
        match location {
            Location::Register(register) => Operand::Reg(register.into()),
            Location::Slot(slot) => self.slot(slot).into(),
            Location::Home(value) => self.recipe(value).address.into(),
        }
    }

    fn inst(&mut self, mut inst: Inst, locations: &[Location]) {
        let mut locations = locations.iter().copied();
        let mut next = || locations.next().expect("each operand has a location");
        let tied = inst.tied.is_virtual().then(|| self.operand(next()));
        for index in 0..inst.slots.len() {
            match inst.slots[index].is_virtual().then(&mut next) {
                None => {}
                Some(Location::Register(register)) => inst.slots[index] = register.into(),
                Some(in_memory) => inst.set_operand(index, self.operand(in_memory)),
            }
        }
        for reg in [&mut inst.address.base, &mut inst.address.index] {
            if let Some(Location::Register(register)) = reg.is_virtual().then(&mut next) {
                *reg = register.into();
            }
        }
        if inst.masking != Masking::NONE {
            let Some(Location::Register(mask)) = locations.next_back() else { unreachable!("the mask comes last") };
            inst.masking = inst.masking.by(mask.into());
        }
        self.expand(inst, tied);
    }

    /// Adds the real instructions for `inst`, whose tied value is in `tied`.
    fn expand(&mut self, mut inst: Inst, mut tied: Option<Operand>) {
        let mut is_in_place = tied.is_some() && tied == inst.operand(0);
        if let Some(other) = tied.filter(|_| !is_in_place && inst.operand(1) == inst.operand(0))
            && !inst.has_three_address_form()
            && inst.op.role() != Role::Exchange
        {
            (tied, is_in_place) = (inst.operand(0), true);
            inst.set_operand(1, other);
            inst.cond = inst.cond.negated();
            inst.op = inst.op.replacing_factor().unwrap_or(inst.op);
        }
        inst.tied = if let Some(Operand::Reg(reg)) = tied { reg } else { Reg::NONE };
        let like = |model: Inst| Inst { position: inst.position, ..model };
        let popped = i64::from(self.code.implicit[inst.implicit as usize].popped);
        let leaves = self.code.notes.has_wide_values && matches!(inst.op, Op::Call | Op::TailCall | Op::Ret);
        if leaves && !self.code.implicit[inst.implicit as usize].passes_wide {
            self.push(like(Inst::new(Op::Zeroupper, Size::None)));
        }
        match inst.op {
            Op::Entry | Op::Goto | Op::Branch | Op::Unreachable => {}
            Op::Sum if is_in_place => self.push(Inst { op: Op::Add, ..inst }),
            Op::Sum => {
                let address = match inst.reg(1) {
                    // As a base, these two need a displacement.
                    Some(other) if matches!(inst.tied, RBP | R13) => Address::indexed(other, inst.tied, 1),
                    Some(other) => Address::indexed(inst.tied, other, 1),
                    None => Address::based(inst.tied, inst.immediate as i32),
                };
                self.push(like(Inst::binary(Op::Lea, inst.size, inst.reg(0).expect("a sum's register"), address)));
            }
            // With an EVEX prefix a comparison gives a mask.
            Op::AllOnes if let Some(reg) = inst.reg(0).filter(|reg| inst.size == Size::Z || reg.is_upper_vector()) => {
                self.push(like(Inst { immediate: 0xff, ..Inst::binary(Op::Pternlogd, inst.size, reg, reg).with(reg) }));
            }
            Op::Clear | Op::AllOnes | Op::CarryMask => {
                let reg = inst.reg(0).expect("a register to set");
                let op = [(Op::Clear, Op::Xorps), (Op::AllOnes, Op::Pcmpeqd)].iter().find(|pair| pair.0 == inst.op);
                self.push(like(Inst::binary(op.map_or(Op::Sbb, |pair| pair.1), inst.size, reg, reg).tied_to(reg)));
            }
            // A value that is in memory reaches a general register without crossing over.
            Op::Movd | Op::Movq if inst.has_memory() && inst.reg(0).is_some_and(|reg| reg.bank() == Bank::General) => {
                let size = if inst.op == Op::Movd { Size::L } else { Size::Q };
                self.push(Inst { op: Op::Mov, size, vex: false, ..inst });
            }
            Op::Ret | Op::TailCall => self.push(Inst { immediate: popped, ..inst }),
            Op::Call if popped > 0 => {
                self.push(inst);
                self.push(like(Inst::binary(Op::Sub, Size::Q, RSP, popped)));
            }
            // Only a call that returns twice keeps no register and catches nothing. Its second return is an indirect jump.
            Op::Call
                if self.options.mark_indirect_targets
                    && self.code.implicit[inst.implicit as usize].clobbers & ALLOCATABLE == ALLOCATABLE
                    && inst.catches().is_none() =>
            {
                self.push(inst);
                self.push(Inst::new(Op::Endbr64, Size::None));
            }
            Op::StackTop => {
                // Later calls may pass over-aligned arguments on the stack.
                if self.code.frame.align > 16 {
                    self.push(like(Inst::binary(Op::And, Size::Q, RSP, -i64::from(self.code.frame.align))));
                }
                let top = Address::based(RSP, self.code.frame.outgoing as i32);
                self.push(Inst { op: Op::Lea, ..inst.with(top) });
            }
            Op::MoveVectorIf => self.skip_if(inst.cond.negated(), [Inst { op: Op::Movaps, ..inst }]),
            Op::SaveVectors => {
                self.push(like(Inst::binary(Op::Test, Size::B, RAX, RAX)));
                let save = |index: u8| {
                    let place = inst.address.offset(va_list::INTEGERS_END + 16 * i32::from(index));
                    like(Inst::binary(Kind::Vector.transfer(), Size::X, place, Reg::xmm(index)))
                };
                self.skip_if(Cond::E, (inst.immediate as u8..VECTOR_ARGUMENTS).map(save));
            }
            Op::GrowStack => {
                let labels = [self.new_label(), self.new_label()];
                probe_loop(inst.tied, labels).into_iter().for_each(|step| self.push(like(step)));
            }
            _ => self.push(inst),
        }
    }

    fn skip_if(&mut self, cond: Cond, insts: impl IntoIterator<Item = Inst>) {
        let label = Anchor::Label(self.new_label());
        self.push(Inst::unary(Op::Jcc, Size::None, label).when(cond));
        insts.into_iter().for_each(|inst| self.push(inst));
        self.push(Inst::unary(Op::Label, Size::None, label));
    }
}

/// Lowers the stack pointer by the bytes in `count`, which it destroys, and touches each page on the way.
pub(super) fn probe_loop(count: Reg, labels: [u32; 2]) -> [Inst; 10] {
    let [again, done] = labels.map(Anchor::Label);
    let touch = Inst::binary(Op::Or, Size::Q, Address::based(RSP, 0), 0);
    [
        Inst::unary(Op::Label, Size::None, again),
        Inst::binary(Op::Cmp, Size::Q, count, PAGE),
        Inst::unary(Op::Jcc, Size::None, done).when(Cond::B),
        Inst::binary(Op::Sub, Size::Q, RSP, PAGE),
        touch,
        Inst::binary(Op::Sub, Size::Q, count, PAGE),
        Inst::unary(Op::Jmp, Size::None, again),
        Inst::unary(Op::Label, Size::None, done),
        Inst::binary(Op::Sub, Size::Q, RSP, count),
        touch,
    ]
}
