//! Small improvements that depend on physical registers and on the offsets in the frame.
//!
//! ```text
//! ldr x0, [x2, #8]; ldr x1, [x2, #16]   =>   ldp x0, x1, [x2, #8]
//! ldr x0, [x2]; add x2, x2, #8          =>   ldr x0, [x2], #8
//! ```
//!
//! Selection repeats a comparison for each of its users, so one also goes if the flags still hold its answer.

use super::Body;
use super::frame::Frame;
use crate::aarch64::isa::*;
use crate::machine::finish::Exit;
use crate::machine::{Instruction, Purpose};

/// How far apart two instructions may be, and still become one.
const WINDOW: usize = 8;
/// The same for an access and the step that follows it, which mostly ends the body of a loop.
const STEP_WINDOW: usize = 48;

pub(super) fn run(body: &mut Body, order: &[u32], frame: &Frame) {
    let predecessors = body.predecessor_counts(order);
    let mut inherited: Vec<Option<Inst>> = vec![None; body.blocks.len()];
    for &number in order {
        let block = &mut body.blocks[number as usize];
        let (mut insts, mut is_framed) = (std::mem::take(&mut block.insts), block.is_framed);
        for inst in &mut insts {
            *inst = frame.resolve(*inst, is_framed);
            is_framed |= inst.op == Op::Prologue;
        }
        join(body, &mut insts, pair);
        join(body, &mut insts, fold_step);
        let comparison = drop_repeats(&mut insts, inherited[number as usize]);
        let block = &mut body.blocks[number as usize];
        block.insts = insts;
        if let Exit::Branch { targets, .. } = block.exit {
            for target in targets.into_iter().filter(|&target| predecessors[target as usize] == 1) {
                inherited[target as usize] = comparison;
            }
        }
    }
}

/// An instruction that takes the place of the first or the last of a run. The other one goes.
enum Joined {
    First(Inst),
    Last(Inst),
}

/// Offers `rule` each short run that has no barrier in it. If it joins the ends, it may change what lies between.
fn join(body: &mut Body, insts: &mut Vec<Inst>, rule: impl Fn(Inst, &mut [Inst], Inst) -> Option<Joined>) {
    let mut kept: usize = 0;
    for index in 0..insts.len() {
        let last = insts[index];
        let reach = match step(&last) {
            Some(_) => STEP_WINDOW,
            None if is_access(&last) => WINDOW,
            None => 0,
        };
        let found = (kept.saturating_sub(reach)..kept).rev().find_map(|first| match is_transparent(&insts[first]) {
            true => rule(insts[first], &mut insts[first + 1..kept], last).map(|joined| Some((first, joined))),
            false => Some(None),
        });
        match found.flatten() {
            Some((first, Joined::First(inst))) => {
                insts[first] = inst;
                hide_result(body, last, &mut insts[first + 1..kept]);
            }
            Some((first, Joined::Last(inst))) => {
                let moved = insts[first];
                insts.copy_within(first + 1..kept, first);
                insts[kept - 1] = inst;
                hide_result(body, moved, &mut insts[first..kept]);
            }
            None => {
                insts[kept] = last;
                kept += 1;
            }
        }
    }
    insts.truncate(kept);
}

/// At the instructions that `moved` has passed, its register does not hold what a debugger was going to be told.
fn hide_result(body: &mut Body, moved: Inst, passed: &mut [Inst]) {
    for reg in moved.written() {
        passed.iter_mut().for_each(|inst| body.hide_register(inst, reg));
    }
}

/// A load or a store that is neither volatile nor atomic.
fn is_access(inst: &Inst) -> bool {
    matches!(inst.op, Op::Ldr | Op::Str | Op::LdrsW | Op::LdrsX | Op::Ldp | Op::Stp) && inst.extra == 0
}

fn is_comparison(inst: &Inst) -> bool {
    matches!(inst.op, Op::Cmp | Op::CmpImm | Op::CmnImm | Op::TstImm | Op::Fcmp | Op::FcmpZero)
}

/// Whether all that it does shows in its operands.
fn is_transparent(inst: &Inst) -> bool {
    is_access(inst)
        || is_comparison(inst)
        || inst.has_result() && !inst.op.touches_memory() && inst.purpose() == Purpose::Plain
}

fn has_plain_offset(inst: &Inst) -> bool {
    is_access(inst) && (inst.anchor, inst.regs[2], inst.modifier) == (Anchor::None, Reg::NONE, Modifier::Lsl)
}

fn writes(inst: &Inst, reg: Reg) -> bool {
    inst.written().any(|written| written == reg)
}

/// The second load moves up, and the first store moves down.
fn pair(first: Inst, between: &mut [Inst], last: Inst) -> Option<Joined> {
    let base = first.regs[1];
    let are_alike =
        (first.op, first.size, base) == (last.op, last.size, last.regs[1]) && matches!(first.op, Op::Ldr | Op::Str);
    if !are_alike
        || !has_plain_offset(&first)
        || !has_plain_offset(&last)
        || (first.immediate - last.immediate).abs() != first.size.lane_bytes()
    {
        return None;
    }
    let (is_load, [low, high]) =
        (first.op == Op::Ldr, if first.immediate < last.immediate { [first, last] } else { [last, first] });
    let moved = if is_load { last } else { first };
    let is_apart =
        |inst: &Inst| has_plain_offset(inst) && inst.regs[1] == base && (inst.immediate - moved.immediate).abs() >= 32;
    let is_harmless = |inst: &Inst| {
        let may_pass = !inst.op.touches_memory() || is_load && inst.has_result() || is_apart(inst);
        may_pass
            && !writes(inst, base)
            && !if is_load { inst.regs.contains(&moved.regs[0]) } else { writes(inst, moved.regs[0]) }
    };
    let regs = [low.regs[0], base, Reg::NONE, high.regs[0]];
    let inst = Inst {
        op: if is_load { Op::Ldp } else { Op::Stp },
        regs,
        immediate: low.immediate,
        ..if is_load { first } else { last }
    };
    let is_valid = between.iter().all(is_harmless)
        && !writes(&first, base)
        && !writes(&first, last.regs[0])
        && encode(&inst).is_some();
    is_valid.then_some(if is_load { Joined::First(inst) } else { Joined::Last(inst) })
}

/// The register and the amount of an instruction that steps an address in place.
fn step(inst: &Inst) -> Option<(Reg, i64)> {
    let is_step = matches!(inst.op, Op::AddImm | Op::SubImm)
        && (inst.size, inst.anchor, inst.regs[0]) == (Size::X, Anchor::None, inst.regs[1]);
    is_step.then(|| (inst.regs[0], if inst.op == Op::AddImm { inst.immediate } else { -inst.immediate }))
}

/// The step moves to the access. Other accesses that it passes on its way up make up for it in their offsets:
///
/// ```text
/// ldr x0, [x2]; ldr w1, [x2, #8]; add x2, x2, #12   =>   ldr x0, [x2], #12; ldr w1, [x2, #-4]
/// ```
fn fold_step(first: Inst, between: &mut [Inst], last: Inst) -> Option<Joined> {
    let is_stepped_first = step(&first).is_some();
    let (access, (base, amount)) = if is_stepped_first { (last, step(&first)?) } else { (first, step(&last)?) };
    let is_only_base =
        |inst: &Inst| has_plain_offset(inst) && inst.regs[1] == base && inst.regs[0] != base && inst.regs[3] != base;
    if base == SP || !is_only_base(&access) {
        return None;
    }
    let modifier = match access.immediate + if is_stepped_first { amount } else { 0 } {
        0 => Modifier::PostIndex,
        offset if offset == amount => Modifier::PreIndex,
        _ => return None,
    };
    let joined = access.with(amount).modified(modifier, 0);
    let rebased = |inst: &Inst| inst.with(inst.immediate - amount);
    let may_pass = |inst: &Inst| {
        !inst.regs.contains(&base) || !is_stepped_first && is_only_base(inst) && encode(&rebased(inst)).is_some()
    };
    if encode(&joined).is_none() || !between.iter().all(may_pass) {
        return None;
    }
    between.iter_mut().filter(|inst| inst.regs[1] == base).for_each(|inst| *inst = rebased(inst));
    Some(if is_stepped_first { Joined::Last(joined) } else { Joined::First(joined) })
}

/// Drops the comparisons that the flags still hold, and returns the one that they hold at the end.
fn drop_repeats(insts: &mut Vec<Inst>, mut held: Option<Inst>) -> Option<Inst> {
    insts.retain(|inst| {
        if is_comparison(inst) {
            return held.replace(inst.at(0)) != held;
        }
        let keeps = is_transparent(inst) && matches!(inst.flags(), Flags::Keep | Flags::Read);
        held = held.filter(|held| keeps && !inst.written().any(|reg| held.regs.contains(&reg)));
        true
    });
    held
}
