//! Small improvements that depend on the flags or on physical registers.
//!
//! Selection repeats a comparison for each of its users, and the allocator must not touch the flags. Here, with the
//! final order known, a comparison goes if the flags already hold its answer, and a zero is made with `xor` where
//! they are dead.

use super::{Block, Body, Exit};
use crate::FunctionOptions;
use crate::x86_64::code::When;
use crate::x86_64::isa::*;

pub(super) fn run(body: &mut Body, order: &[u32], options: &FunctionOptions) {
    let predecessors = body.predecessor_counts(order);
    // The comparison whose flags each block starts with. They stay dead across the edges for all else.
    let mut inherited: Vec<Option<Inst>> = vec![None; body.blocks.len()];
    for &number in order {
        let block = &mut body.blocks[number as usize];
        branch_on_borrow(block);
        shorten(block, options);
        let comparison = drop_repeats(block, inherited[number as usize]);
        clear_before_set(&mut block.insts);
        if let Exit::Branch { targets, .. } = block.exit {
            for target in targets.into_iter().filter(|&target| predecessors[target as usize] == 1) {
                inherited[target as usize] = comparison;
            }
        }
    }
}

/// The conditions that will be read from the flags, a bit for each.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Readers(u16);

impl Readers {
    const NONE: Readers = Readers(0);
    const ANY: Readers = Readers(u16::MAX);

    fn and(self, cond: Cond) -> Readers {
        Readers(self.0 | 1 << cond as u16)
    }

    /// Whether they read only the zero and the sign flag.
    fn read_only_the_result(self) -> bool {
        self.0 & !Readers::NONE.and(Cond::E).and(Cond::Ne).and(Cond::S).and(Cond::Ns).0 == 0
    }

    /// The readers of the flags before `inst`, given those after it.
    fn before(self, inst: &Inst) -> Readers {
        match inst.op.flags() {
            Flags::Keep => self,
            Flags::Read => self.and(inst.cond),
            Flags::Write => Readers::NONE,
            Flags::ReadWrite => Readers::ANY,
        }
    }
}

/// Turns `add $-1; cmp $-1; je`, which is how `while (n--)` ends, into `sub $1; jb`.
fn branch_on_borrow(block: &mut Block) {
    let Exit::Branch { when: When { cond: cond @ (Cond::E | Cond::Ne), .. }, .. } = &mut block.exit else { return };
    let [.., step, compare] = &mut block.insts[..] else { return };
    let takes_minus_one = |inst: &Inst, op| inst.op == op && inst.operand(1) == Some(Operand::Imm(-1));
    if takes_minus_one(step, Op::Add)
        && takes_minus_one(compare, Op::Cmp)
        && step.reg(0).is_some()
        && (step.reg(0), step.size) == (compare.reg(0), compare.size)
    {
        (step.op, step.immediate) = (Op::Sub, 1);
        *cond = if *cond == Cond::E { Cond::B } else { Cond::Ae };
        block.insts.pop();
    }
}

/// Walks the block backwards, knowing who reads the flags.
fn shorten(block: &mut Block, options: &FunctionOptions) {
    let mut readers = match block.exit {
        Exit::Branch { when: When { cond, .. }, .. } => Readers::NONE.and(cond),
        _ => Readers::NONE,
    };
    let insts = &mut block.insts;
    let mut any_dropped = false;
    for index in (0..insts.len()).rev() {
        if !insts[index].has_immediate() {
            readers = readers.before(&insts[index]);
            continue;
        }
        let inst = insts[index];
        let like = |model: Inst| Inst { position: inst.position, ..model };
        match (inst.op, inst.reg(0), inst.operand(1)) {
            (Op::Mov, Some(reg), Some(Operand::Imm(0))) if readers == Readers::NONE => {
                insts[index] = like(Inst::binary(Op::Xor, Size::L, reg, reg));
            }
            (Op::Mov, Some(reg), Some(Operand::Imm(value)))
                if options.prefers_size()
                    && readers == Readers::NONE
                    && (value == -1 || (inst.size, value) == (Size::L, u32::MAX.into())) =>
            {
                insts[index] = like(Inst::binary(Op::Or, inst.size, reg, -1));
            }
            (Op::Cmp, Some(reg), Some(Operand::Imm(0))) => {
                if flags_describe(&insts[..index], reg, inst.size, readers) {
                    (insts[index].op, any_dropped) = (Op::Removed, true);
                    continue;
                }
                insts[index] = like(Inst::binary(Op::Test, inst.size, reg, reg));
            }
            (Op::Add, _, Some(Operand::Imm(128))) if readers == Readers::NONE => {
                insts[index] = Inst { op: Op::Sub, immediate: -128, ..inst };
            }
            (Op::Add, _, Some(Operand::Imm(step @ (1 | -1))))
                if options.prefers_size() && readers.read_only_the_result() =>
            {
                insts[index].op = if step == 1 { Op::Inc } else { Op::Dec };
                insts[index].slots[1] = Reg::NONE;
            }
            _ => {}
        }
        readers = readers.before(&inst);
    }
    if any_dropped {
        insts.retain(|inst| inst.op != Op::Removed);
    }
}

/// Whether, after `insts`, the flags tell `readers` what comparing `reg` with zero would.
fn flags_describe(insts: &[Inst], reg: Reg, size: Size, readers: Readers) -> bool {
    let Some(last) = insts.iter().rev().take(8).find(|inst| !is_transparent(inst) || writes(inst, reg)) else {
        return false;
    };
    let suffices = match last.op {
        Op::And | Op::Or | Op::Xor => true,
        Op::Add | Op::Sub | Op::Neg => readers.read_only_the_result(),
        Op::Shl | Op::Shr | Op::Sar => last.has_immediate() && last.immediate != 0 && readers.read_only_the_result(),
        _ => false,
    };
    suffices && last.reg(0) == Some(reg) && last.size == size
}

/// Whether `inst` keeps the flags, and writes nothing but its first operand.
fn is_transparent(inst: &Inst) -> bool {
    use Op::*;
    matches!(inst.op, Mov | Movzb | Movzw | Movsb | Movsw | Movsl | Lea | Cmov | Set | Movaps | Movss | Movsd)
}

fn writes(inst: &Inst, reg: Reg) -> bool {
    inst.reg(0) == Some(reg)
}

/// Drops comparisons of registers that the flags still hold, and returns the one that they hold at the end.
fn drop_repeats(block: &mut Block, inherited: Option<Inst>) -> Option<Inst> {
    let mut held = inherited;
    // Whether the flags are those of the comparison that was dropped, but with its operands exchanged.
    let mut is_swapped = false;
    let is_comparison =
        |inst: &Inst| matches!(inst.op, Op::Cmp | Op::Test | Op::Ucomiss | Op::Ucomisd) && !inst.has_memory();
    // Most blocks have no comparison but the one that they end in.
    if held.is_none() && block.insts.iter().position(is_comparison)? + 1 == block.insts.len() {
        return block.insts.last().copied();
    }
    let reads_overflow_or_carry =
        block.insts.iter().any(|inst| {
            inst.op.flags() == Flags::ReadWrite
                || matches!(inst.cond, Cond::O | Cond::No) && inst.op.flags() == Flags::Read
        }) || matches!(block.exit, Exit::Branch { when: When { cond: Cond::O | Cond::No, .. }, .. });
    block.insts.retain_mut(|inst| {
        if is_comparison(inst) {
            let reads = |order: [usize; 2]| {
                let same_operands =
                    |other: Inst| [0, 1].map(|at| other.operand(at)) == order.map(|at| inst.operand(at));
                held.is_some_and(|other| (other.op, other.size) == (inst.op, inst.size) && same_operands(other))
            };
            is_swapped = inst.op == Op::Cmp && !reads_overflow_or_carry && reads([1, 0]);
            let is_needed = !is_swapped && !reads([0, 1]);
            held = if is_needed { Some(*inst) } else { held };
            return is_needed;
        }
        match inst.op.flags() {
            Flags::Read if is_swapped => inst.cond = inst.cond.swapped(),
            Flags::Write => is_swapped = false,
            _ => {}
        }
        held = held.filter(|held| is_transparent(inst) && !mentions(held, inst.reg(0)));
        true
    });
    if let (Exit::Branch { when: When { cond, .. }, .. }, true) = (&mut block.exit, is_swapped) {
        *cond = cond.swapped();
    }
    held
}

fn mentions(inst: &Inst, reg: Option<Reg>) -> bool {
    reg.is_some_and(|reg| inst.slots.contains(&reg) || [inst.address.base, inst.address.index].contains(&reg))
}

/// Turns `cmp; setcc; movzb` into `xor; cmp; setcc`, which is a cycle shorter and does not wait for the old register.
fn clear_before_set(insts: &mut [Inst]) {
    for index in 2..insts.len() {
        let (compare, set, extend) = (&insts[index - 2], &insts[index - 1], &insts[index]);
        if (set.op, extend.op) == (Op::Set, Op::Movzb)
            && matches!(compare.op, Op::Cmp | Op::Test | Op::Bt | Op::Comiss | Op::Comisd)
            && let Some(reg) = set.reg(0).filter(|&reg| [extend.reg(0), extend.reg(1)] == [Some(reg); 2])
            && !mentions(compare, Some(reg))
        {
            insts[index] = Inst { position: compare.position, ..Inst::binary(Op::Xor, Size::L, reg, reg) };
            insts[index - 2..=index].rotate_right(1);
        }
    }
}
