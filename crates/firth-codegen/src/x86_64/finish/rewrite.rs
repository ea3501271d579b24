//! Applies a register allocation, and expands the pseudo-instructions whose code depends on it.

use firth_regalloc::{self as regalloc, Allocation, Edit, Location, Register};

use super::frame::PAGE;
use super::{Block, Body, Exit, FIRST_INNER_LABEL};
use crate::x86_64::code::{Code, Kind, Slot};
use crate::x86_64::constraints::ALLOCATABLE;
use crate::x86_64::instruction_set::Extension;
use crate::x86_64::isa::*;
use crate::{Options, lifetimes};

struct Rewriter<'a> {
    code: &'a Code,
    /// The number in the frame of the first spill slot.
    first_spill: u32,
    uses_vex: bool,
    has_wide_values: bool,
    marks_targets: bool,
    inner_labels: u32,
    out: Vec<Inst>,
}

/// Adds the spill slots to the frame, and returns the code with physical registers.
pub(super) fn apply(code: &mut Code, allocation: &Allocation, options: &Options) -> Body {
    let first_spill = code.frame.slots.len() as u32;
    let spill_slot = |&size: &u8| Slot {
        size: size.into(),
        align: code.frame.align.max(16).min(size.into()),
        lifetime: lifetimes::ALWAYS,
        contents: Default::default(),
    };
    code.frame.slots.extend(allocation.slot_sizes().iter().map(spill_slot));
    for (number, inst) in (0..).zip(&code.insts).filter(|(_, inst)| inst.op == Op::Asm) {
        let registers = allocation.locations(regalloc::Inst(number)).iter().map(|location| match *location {
            Location::Register(register) => Reg::from(register),
            _ => unreachable!("an operand of `asm` does not accept the stack"),
        });
        code.pools.asms[inst.immediate as usize].1 = registers.collect();
    }
    let (uses_vex, marks_targets) = (options.instruction_set.has(Extension::Avx), options.mark_indirect_targets);
    let has_wide_values = uses_vex && code.values.iter().any(|value| value.kind == Kind::Wide);
    let mut rewriter =
        Rewriter { code, first_spill, uses_vex, has_wide_values, marks_targets, inner_labels: 0, out: Vec::new() };
    let mut target_lists = Vec::new();
    let mut blocks = Vec::with_capacity(code.blocks.len() + 4);
    let (mut point, has_points) = (0, code.meanings.is_some());
    let mut end_step = |out: &mut Vec<Inst>, start: usize| {
        point += 1;
        out[start..].iter_mut().filter(|_| has_points).for_each(|inst| inst.position = point);
        (out.len(), point)
    };
    for (source, block) in (0..).zip(&code.blocks) {
        let (mut done, mut exit_point) = (0, 0);
        rewriter.out.reserve_exact(block.insts.len() * 5 / 4 + 2);
        for number in block.insts.clone() {
            let id = regalloc::Inst(number);
            for &edit in allocation.edits_before(id) {
                rewriter.edit(edit);
                (done, _) = end_step(&mut rewriter.out, done);
            }
            if !allocation.is_elided(id) {
                rewriter.inst(code.insts[number as usize], allocation.locations(id));
            }
            (done, exit_point) = end_step(&mut rewriter.out, done);
        }
        let last = &code.insts[block.insts.end as usize - 1];
        let exit = match (last.op, &block.successors[..]) {
            (Op::Goto, [target]) => Exit::Jump(target.0),
            (Op::Branch, [first, second]) => {
                let [a, b] = [first, second].map(|target| code.blocks[target.index()].frequency + f32::MIN_POSITIVE);
                let targets = [first.0, second.0];
                Exit::Branch { cond: last.cond, or_unordered: last.immediate != 0, targets, first_share: a / (a + b) }
            }
            (Op::Jmp, targets) => {
                target_lists.push(targets.iter().map(|target| target.0).collect());
                Exit::Indirect(target_lists.len() as u32 - 1)
            }
            _ => Exit::Leave,
        };
        let (insts, frequency) = (std::mem::take(&mut rewriter.out), block.frequency);
        // Without optimization, a jump without a position is none of the source's.
        let position = if has_points && (options.optimize || last.position != 0) { exit_point } else { last.position };
        blocks.push(Block { insts, exit, position, frequency, source, is_framed: false });
    }
    let mut body =
        Body { blocks, entry: 0, target_lists, inner_labels: rewriter.inner_labels, heat: None, points: None };
    if has_wide_values {
        super::upper_halves::drop_needless_clearing(&mut body);
    }
    body
}

fn kind_in(register: Register, bytes: u8) -> Kind {
    match (Reg::from(register).bank(), bytes) {
        (Bank::General, ..=4) => Kind::Int32,
        (Bank::General, _) => Kind::Int64,
        (_, ..=4) => Kind::Single,
        (_, 8) => Kind::Double,
        (_, 16) => Kind::Vector,
        _ => Kind::Wide,
    }
}

impl Rewriter<'_> {
    fn push(&mut self, mut inst: Inst) {
        inst.vex |= self.uses_vex && inst.op.has_vex_form();
        self.out.push(Inst { implicit: 0, ..inst });
    }

    fn slot(&self, slot: regalloc::Slot) -> Address {
        Address::at(Anchor::Slot(self.first_spill + slot.0))
    }

    fn recipe(&self, value: regalloc::VirtualReg) -> Inst {
        self.code.recipes[self.code.values[value.index()].recipe as usize]
    }

    fn edit(&mut self, edit: Edit) {
        match edit {
            Edit::Move { to, from, size } => {
                let kind = kind_in(to, size);
                let op = if kind.is_int() { Op::Mov } else { Op::Movaps };
                self.push(Inst::binary(op, kind.size(), Reg::from(to), Reg::from(from)));
            }
            Edit::Swap { first, second, size } if kind_in(first, size).is_int() => {
                self.push(Inst::binary(Op::Xchg, Size::Q, Reg::from(first), Reg::from(second)));
            }
            Edit::Swap { first, second, size } => {
                let (a, b) = (Reg::from(first), Reg::from(second));
                for (to, from) in [(a, b), (b, a), (a, b)] {
                    self.push(Inst::binary(Op::Xorps, kind_in(first, size).size(), to, from).tied_to(to));
                }
            }
            Edit::Spill { to, from, size } => {
                let kind = kind_in(from, size);
                self.push(Inst::binary(kind.transfer(), kind.size(), self.slot(to), Reg::from(from)));
            }
            Edit::Reload { to, from, size } => {
                let kind = kind_in(to, size);
                self.push(Inst::binary(kind.transfer(), kind.size(), Reg::from(to), self.slot(from)));
            }
            Edit::Rematerialize { to, value } => {
                let mut recipe = self.recipe(value);
                recipe.set_operand(0, Reg::from(to).into());
                self.expand(recipe, None);
            }
        }
    }

    fn inst(&mut self, mut inst: Inst, locations: &[Location]) {
        let mut locations = locations.iter().map(|&location| match location {
            Location::Register(register) => Operand::Reg(register.into()),
            Location::Slot(slot) => self.slot(slot).into(),
            Location::Home(value) => self.recipe(value).address.into(),
        });
        let mut locate = |reg: Reg| reg.is_virtual().then(|| locations.next().expect("each operand has a location"));
        let tied = locate(inst.tied);
        let named = [0, 1, 2].map(|index| inst.reg(index).and_then(&mut locate));
        for reg in [&mut inst.address.base, &mut inst.address.index] {
            if let Some(Operand::Reg(physical)) = locate(*reg) {
                *reg = physical;
            }
        }
        for (index, operand) in named.into_iter().enumerate() {
            operand.into_iter().for_each(|operand| inst.set_operand(index, operand));
        }
        self.expand(inst, tied);
    }

    /// Adds the real instructions for `inst`, whose tied value is in `tied`.
    fn expand(&mut self, mut inst: Inst, mut tied: Option<Operand>) {
        let destination = inst.operand(0);
        let three_address = inst.has_three_address_form() || inst.op.role() == Role::Exchange;
        if let Some(other) = tied.filter(|_| tied != destination && inst.operand(1) == destination && !three_address) {
            inst.set_operand(1, other);
            inst.cond = inst.cond.negated();
            inst.op = inst.op.replacing_factor().unwrap_or(inst.op);
            tied = destination;
        }
        inst.tied = if let Some(Operand::Reg(reg)) = tied { reg } else { Reg::NONE };
        let like = |model: Inst| Inst { position: inst.position, ..model };
        let leaves = self.has_wide_values && matches!(inst.op, Op::Call | Op::TailCall | Op::Ret);
        if leaves && !self.code.implicit[inst.implicit as usize].passes_wide {
            self.push(like(Inst::new(Op::Zeroupper, Size::None)));
        }
        match inst.op {
            Op::Entry | Op::Goto | Op::Branch | Op::Unreachable => {}
            Op::Sum if tied == destination => self.push(Inst { op: Op::Add, ..inst }),
            Op::Sum => {
                let address = match inst.reg(1) {
                    // As a base, these two need a displacement.
                    Some(other) if matches!(inst.tied, RBP | R13) => Address::indexed(other, inst.tied, 1),
                    Some(other) => Address::indexed(inst.tied, other, 1),
                    None => Address::based(inst.tied, inst.immediate as i32),
                };
                self.push(like(Inst::binary(Op::Lea, inst.size, inst.reg(0).expect("a sum's register"), address)));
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
            // Only a call that returns twice keeps no register. Its second return is an indirect jump.
            Op::Call if self.marks_targets && self.code.implicit[inst.implicit as usize].clobbers == ALLOCATABLE => {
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
            Op::MoveVectorIf => self.skip_if(inst.cond.negated(), Inst { op: Op::Movaps, ..inst }),
            Op::CallIf => self.skip_if(inst.cond.negated(), Inst { op: Op::Call, ..inst }),
            Op::GrowStack => {
                let labels = [self.new_label(), self.new_label()];
                probe_loop(inst.tied, labels).into_iter().for_each(|step| self.push(like(step)));
            }
            _ => self.push(inst),
        }
    }

    fn new_label(&mut self) -> u32 {
        self.inner_labels += 1;
        FIRST_INNER_LABEL + self.inner_labels - 1
    }

    fn skip_if(&mut self, cond: Cond, inst: Inst) {
        let label = Anchor::Label(self.new_label());
        self.push(Inst::unary(Op::Jcc, Size::None, label).when(cond));
        self.push(inst);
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
