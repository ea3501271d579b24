//! The allocator's moves and spills, and the pseudo-instructions that become loops or branches.

use firth_ir::Ordering;
use firth_regalloc::{Edit, Location, Register};

use crate::aarch64::code::ALLOCATABLE;
use crate::aarch64::isa::*;
use crate::machine::Instruction;
use crate::machine::finish::{self, PAGE, Rewrite};

type Rewriter<'a> = finish::Rewriter<'a, Inst>;

fn size_in(register: Register, bytes: u8) -> Size {
    Size::new(if is_vector(register.into()) { Shape::Scalar } else { Shape::General }, bytes.max(4).ilog2() as u8)
}

fn copy(to: Reg, from: Reg, size: Size) -> Inst {
    if is_vector(to) {
        Inst::new(Op::VOrr, Size::BYTES, &[to, from, from])
    } else {
        Inst::new(Op::Mov, size, &[to, from])
    }
}

impl Rewrite for Inst {
    fn edit(rewriter: &mut Rewriter, edit: Edit) {
        let transfer = |op, register, slot, bytes| {
            Inst::access(op, size_in(register, bytes), register.into(), Address::at(rewriter.spill_slot(slot)))
        };
        let inst = match edit {
            Edit::Move { to, from, size } => copy(to.into(), from.into(), size_in(to, size)),
            Edit::Spill { to, from, size } => transfer(Op::Str, from, to, size),
            Edit::Reload { to, from, size } => transfer(Op::Ldr, to, from, size),
            Edit::Swap { first, second, .. } => {
                let (a, b) = (first.into(), second.into());
                return rewriter.out.extend(match is_vector(a) {
                    true => [a, b, a].map(|to| Inst::new(Op::VEor, Size::BYTES, &[to, a, b])),
                    false => [(SCRATCH, a), (a, b), (b, SCRATCH)].map(|(to, from)| copy(to, from, Size::X)),
                });
            }
            Edit::Rematerialize { to, value } => {
                let mut recipe = rewriter.recipe(value);
                recipe.regs[0] = to.into();
                recipe
            }
        };
        rewriter.out.push(inst);
    }

    fn locate(mut self, rewriter: &mut Rewriter, locations: &[Location]) {
        for (reg, location) in self.registers().filter(|reg| reg.is_virtual()).zip(locations) {
            let Location::Register(register) = *location else { unreachable!("no operand accepts the stack") };
            *reg = register.into();
        }
        let start = rewriter.out.len();
        rewriter.expand(self);
        rewriter.out[start..].iter_mut().for_each(|inst| (inst.position, inst.implicit) = (self.position, 0));
    }
}

fn label(anchor: Anchor) -> Inst {
    Inst::bare(Op::Label).to(anchor)
}

impl Rewriter<'_> {
    fn expand(&mut self, inst: Inst) {
        let [first, second, ..] = inst.regs;
        let popped = i64::from(self.code.implicit[inst.implicit as usize].popped);
        match inst.op {
            Op::Bl | Op::Blr if popped > 0 => {
                self.out.extend([inst, Inst::new(Op::Locate, Size::X, &[SP, SP]).with(-popped)]);
            }
            Op::Entry | Op::Goto | Op::Unreachable | Op::BCond | Op::Cbz | Op::Cbnz | Op::Tbz | Op::Tbnz => {}
            Op::MoveIf => self.skip_if(inst.cond.negated(), copy(first, second, Size::Q)),
            // Only a call that returns twice keeps no register. Its second return is an indirect jump.
            Op::Bl | Op::Blr
                if self.options.mark_indirect_targets
                    && self.code.implicit[inst.implicit as usize].clobbers == ALLOCATABLE =>
            {
                self.out.extend([inst, Inst::bare(Op::BtiJump)]);
            }
            // A function's mark admits a jump only through a scratch register.
            Op::TailCall if first.is_some() => {
                self.out.extend([copy(SCRATCH2, first, Size::X), Inst::new(inst.op, Size::X, &[SCRATCH2]).with(popped)])
            }
            Op::Ret | Op::TailCall => self.out.push(inst.with(popped)),
            Op::StackTop => {
                self.out.push(Inst::new(Op::Locate, Size::X, &[first, SP]).with(self.code.frame.outgoing as i64))
            }
            // The address may be signed, and the one instruction that strips it on any processor works in place.
            Op::ReturnAddress => {
                let load = Inst::access(Op::Ldr, Size::X, LR, Address::based(FP, 8)).and(1);
                self.out.extend([load, Inst::bare(Op::Xpaclri), copy(first, LR, Size::X)]);
            }
            Op::GrowStack => {
                let labels = [self.new_label(), self.new_label()];
                self.out.push(copy(SCRATCH, first, Size::X));
                self.out.extend(probe_loop(labels));
            }
            Op::SwapLoop | Op::AddLoop | Op::CompareSwapLoop => self.exclusive_loop(inst),
            Op::PairSwapLoop => self.pair_swap_loop(),
            _ => self.out.push(inst),
        }
    }

    fn skip_if(&mut self, cond: Cond, inst: Inst) {
        let end = Anchor::Label(self.new_label());
        self.out.extend([Inst::bare(Op::BCond).when(cond).to(end), inst, label(end)]);
    }

    /// It is expanded only now because a spill between the two accesses could make the second fail for ever.
    fn exclusive_loop(&mut self, inst: Inst) {
        let ([old, address, mut new, expected], ordering) = (inst.regs, Ordering::ALL[usize::from(inst.extra)]);
        let load = if matches!(ordering, Ordering::Relaxed | Ordering::Release) { Op::Ldxr } else { Op::Ldaxr };
        let store = if matches!(ordering, Ordering::Relaxed | Ordering::Acquire) { Op::Stxr } else { Op::Stlxr };
        let [again, done] = [(); 2].map(|()| Anchor::Label(self.new_label()));
        let size = if inst.size == Size::X { Size::X } else { Size::W };
        self.out.extend([label(again), Inst::new(load, inst.size, &[old, address])]);
        if inst.op == Op::AddLoop {
            self.out.push(Inst::new(Op::Add, size, &[SCRATCH, old, std::mem::replace(&mut new, SCRATCH)]));
        } else if inst.op == Op::CompareSwapLoop {
            self.out
                .extend([Inst::new(Op::Cmp, size, &[old, expected]), Inst::bare(Op::BCond).when(Cond::Ne).to(done)]);
        }
        let retry = Inst::new(Op::Cbnz, Size::W, &[SCRATCH2]).to(again);
        self.out.extend([Inst::new(store, inst.size, &[new, address, SCRATCH2]), retry, label(done)]);
    }

    /// A pair is only known to have been read whole once a store has succeeded, so a mismatch writes the old value
    /// back.
    fn pair_swap_loop(&mut self) {
        let [low, high, expected_low, expected_high, new_low, new_high, address, status] =
            std::array::from_fn(|number| general(number as u8));
        let again = Anchor::Label(self.new_label());
        self.out.extend([
            label(again),
            Inst::new(Op::Ldaxp, Size::X, &[low, address, Reg::NONE, high]),
            Inst::new(Op::Cmp, Size::X, &[low, expected_low]),
            Inst::new(Op::Ccmp, Size::X, &[high, expected_high]).when(Cond::Eq),
            Inst::new(Op::Csel, Size::X, &[SCRATCH, new_low, low]).when(Cond::Eq),
            Inst::new(Op::Csel, Size::X, &[SCRATCH2, new_high, high]).when(Cond::Eq),
            Inst::new(Op::Stlxp, Size::X, &[SCRATCH, address, status, SCRATCH2]),
            Inst::new(Op::Cbnz, Size::W, &[status]).to(again),
            // Callers of `__sync` functions count on a full barrier.
            Inst::bare(Op::Dmb),
        ]);
    }
}

/// Lowers the stack pointer by the bytes in the scratch register, and touches each page on the way.
pub(super) fn probe_loop(labels: [u32; 2]) -> [Inst; 10] {
    let [again, done] = labels.map(Anchor::Label);
    let touch = Inst::access(Op::Ldr, Size::X, ZR, Address::based(SP, 0)).and(1);
    [
        label(again),
        Inst::new(Op::CmpImm, Size::X, &[SCRATCH]).with(PAGE),
        Inst::bare(Op::BCond).when(Cond::Lo).to(done),
        Inst::new(Op::SubImm, Size::X, &[SP, SP]).with(PAGE),
        touch,
        Inst::new(Op::SubImm, Size::X, &[SCRATCH, SCRATCH]).with(PAGE),
        Inst::bare(Op::B).to(again),
        label(done),
        Inst::new(Op::SubExtended, Size::X, &[SP, SP, SCRATCH]).modified(Modifier::Uxtx, 0),
        touch,
    ]
}
