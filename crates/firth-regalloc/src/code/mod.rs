//! The allocator's own view of a function: flat arrays, with the easy cases already removed.
//!
//! - In SSA form a copy only gives a value a second name, so copies, and parameters of blocks with one predecessor, are
//!   replaced by their sources. What remains of phis lies on plain jumps into joins.
//! - Every operand is either free within its class or fixed to one register ([`constraints`]).

mod constraints;
mod flow;

use std::ops::Range;

pub(crate) use constraints::Reserved;
pub(crate) use flow::{Flow, Loop};

use firth_table::{Lists, Table};

use crate::allocation::ImpossibleConstraints;
use crate::function::{Block, Function, Inst, Operand, Origin, Role, Tie, VirtualReg};
use crate::registers::{Class, Machine, Register, RegisterSet};

/// One `T` for each register class.
pub(crate) type PerClass<T> = [T; Class::LIMIT];

/// An operand whose constraint is at most one fixed register. A fixed operand has no tie and is never on the stack.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Op {
    pub value: VirtualReg,
    pub class: Class,
    pub role: Role,
    pub tie: Tie,
    pub accepts_stack: bool,
    pub fixed: Option<Register>,
    /// A use that the allocator copies to where the instruction wants it, being fixed or tied.
    pub is_copied: bool,
}

/// What defines a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Definition {
    Nothing,
    Parameter,
    Inst,
    Terminator,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Value {
    pub class: Class,
    pub size: u8,
    pub origin: Origin,
    pub definition: Definition,
    /// The block of the definition, if there is one.
    pub block: Block,
}

impl Value {
    pub fn is_undefined(&self) -> bool {
        self.origin == Origin::Computed && self.definition == Definition::Nothing
    }

    /// Whether the value is lost unless it is stored before it leaves its register.
    pub fn needs_store(&self) -> bool {
        self.origin == Origin::Computed && self.definition != Definition::Nothing
    }

    /// Whether making the value anew costs no more than copying it.
    pub fn is_free(&self) -> bool {
        self.origin == Origin::Constant || self.is_undefined()
    }

    pub fn is_parameter_of(&self, block: Block) -> bool {
        self.definition == Definition::Parameter && self.block == block
    }
}

pub(crate) struct Code {
    pub flow: Flow,
    pub values: Table<VirtualReg, Value>,
    pub parameters: Lists<Block, VirtualReg>,
    /// For a block that jumps to a join: what it passes to the join's parameters.
    pub arguments: Lists<Block, VirtualReg>,
    /// Empty for a copy. An elided definition keeps its operand, which bounds the value's live range.
    pub ops: Lists<Inst, Op>,
    pub elided: Table<Inst, bool>,
    /// The registers of each class.
    pub classes: PerClass<RegisterSet>,
    /// How many values each class has.
    pub value_counts: PerClass<usize>,
    pub shares_slots: bool,
    insts: Table<Block, Range<u32>>,
    /// Where the operands of each block lie among the items of `ops`.
    block_ops: Table<Block, Range<u32>>,
    /// An index into `reservations`, whose first entry reserves nothing.
    reservation: Table<Inst, u32>,
    reservations: Vec<Reserved>,
}

impl Code {
    pub fn import(function: &impl Function, machine: &Machine) -> Result<Self, ImpossibleConstraints> {
        let (blocks, insts) = (function.block_count(), function.inst_count());
        let mut classes = PerClass::default();
        for (set, class) in classes.iter_mut().zip(&machine.classes) {
            *set = class.order.iter().copied().collect();
        }
        let mut value_counts = PerClass::<usize>::default();
        let describe = |index| {
            let info = function.value(VirtualReg(index));
            value_counts[info.class.index()] += 1;
            let definition = Definition::Nothing;
            Value { class: info.class, size: info.size, origin: info.origin, definition, block: Block(0) }
        };
        let code = Code {
            flow: Flow::new(function),
            values: (0..function.value_count() as u32).map(describe).collect(),
            parameters: Lists::new(blocks),
            arguments: Lists::new(blocks),
            ops: Lists::with_capacity(insts, insts * 3),
            elided: Table::filled(insts, false),
            classes,
            value_counts,
            shares_slots: !function.calls_returning_twice(),
            insts: (0..blocks as u32).map(|block| function.insts(Block(block))).collect(),
            block_ops: Table::filled(blocks, 0..0),
            reservation: Table::filled(insts, 0),
            reservations: vec![Reserved::default()],
        };
        let source = code.values.keys().collect();
        let mut importer = Importer { machine, code, source, operands: Vec::with_capacity(8) };
        for index in 0..importer.code.flow.order.len() {
            importer.block(function, importer.code.flow.order[index])?;
        }
        Ok(importer.code)
    }

    pub fn block_count(&self) -> usize {
        self.insts.len()
    }

    pub fn inst_count(&self) -> usize {
        self.elided.len()
    }

    pub fn insts(&self, block: Block) -> impl DoubleEndedIterator<Item = Inst> + ExactSizeIterator + use<> {
        self.insts[block].clone().map(Inst)
    }

    /// The operands of all instructions of a block, in order.
    pub fn ops_in(&self, block: Block) -> &[Op] {
        let Range { start, end } = self.block_ops[block];
        &self.ops.items()[start as usize..end as usize]
    }

    pub fn terminator(&self, block: Block) -> Inst {
        Inst(self.insts[block].end - 1)
    }

    pub fn reserved(&self, inst: Inst) -> &Reserved {
        &self.reservations[self.reservation[inst] as usize]
    }

    /// The parameters of the join that `block` jumps to, each with its argument.
    pub fn phi_inputs(&self, block: Block) -> impl Iterator<Item = (VirtualReg, VirtualReg)> {
        let parameters = self.flow.join_after(block).map_or(&[][..], |join| &self.parameters[join]);
        parameters.iter().copied().zip(self.arguments[block].iter().copied())
    }

    /// The value at the end of `block` that goes by the name `value` in its successor.
    pub fn source_of(&self, block: Block, value: VirtualReg) -> VirtualReg {
        let is_phi = self.flow.join_after(block).is_some_and(|join| self.values[value].is_parameter_of(join));
        let input = if is_phi { self.phi_inputs(block).find(|input| input.0 == value) } else { None };
        input.map_or(value, |input| input.1)
    }

    /// Whether the use `op` gains from finding its value in a register. A constant is as quickly made as copied.
    pub fn wants_register(&self, op: &Op) -> bool {
        op.role == Role::Use && !(op.is_copied && self.values[op.value].is_free())
    }
}

struct Importer<'a> {
    machine: &'a Machine,
    code: Code,
    /// The value that each one is a copy of, or itself. Definitions are met before uses, so there are no chains.
    source: Table<VirtualReg, VirtualReg>,
    operands: Vec<Operand>,
}

impl Importer<'_> {
    fn block(&mut self, function: &impl Function, block: Block) -> Result<(), ImpossibleConstraints> {
        if self.code.flow.is_join(block) {
            for &parameter in function.parameters(block) {
                let value = &mut self.code.values[parameter];
                (value.origin, value.definition, value.block) = (Origin::Computed, Definition::Parameter, block);
            }
            self.code.parameters.set(block, function.parameters(block).iter().copied());
        }
        assert!(self.code.insts(block).len() > 0, "{block:?} has no terminator");
        let first_op = self.code.ops.items().len() as u32;
        for inst in self.code.insts(block) {
            self.inst(function, block, inst)?;
        }
        self.code.block_ops[block] = first_op..self.code.ops.items().len() as u32;
        if self.code.flow.join_after(block).is_some() {
            let jump = self.code.terminator(block);
            assert!(self.code.ops[jump].is_empty(), "{block:?} reaches a join by more than a plain jump");
            self.code.arguments.set(block, function.arguments(block, 0).iter().map(|&value| self.source[value]));
            return Ok(());
        }
        for (index, &successor) in function.successors(block).iter().enumerate() {
            assert!(!self.code.flow.is_join(successor), "the edge from {block:?} to {successor:?} is critical");
            for (&parameter, &argument) in function.parameters(successor).iter().zip(function.arguments(block, index)) {
                self.rename(parameter, argument);
            }
        }
        Ok(())
    }

    fn inst(&mut self, function: &impl Function, block: Block, inst: Inst) -> Result<(), ImpossibleConstraints> {
        self.operands.clear();
        function.operands(inst, &mut self.operands);
        if function.is_copy(inst) {
            let from = usize::from(self.operands[0].role != Role::Use);
            self.rename(self.operands[1 - from].value, self.operands[from].value);
            self.code.elided[inst] = true;
            return Ok(());
        }
        let definition = if inst == self.code.terminator(block) { Definition::Terminator } else { Definition::Inst };
        let Importer { machine, code, source, operands } = self;
        let (mut allowed_to_all, mut is_elided, mut has_tie) = (RegisterSet::ALL, false, false);
        let import = |&Operand { value, role, tie, accepts_stack, allowed }: &Operand| {
            let value = source[value];
            let info = &mut code.values[value];
            if role != Role::Use {
                (info.definition, info.block) = (definition, block);
                if operands.len() > 1 {
                    info.origin = Origin::Computed;
                }
                is_elided = info.origin != Origin::Computed;
            }
            allowed_to_all &= allowed;
            has_tie |= matches!(tie, Tie::To(_) | Tie::Either(..));
            Op { value, class: info.class, role, tie, accepts_stack, fixed: None, is_copied: false }
        };
        code.ops.set(inst, operands.iter().map(import));
        code.elided[inst] = is_elided;
        let (ops, clobbers) = (&mut code.ops[inst], function.clobbers(inst));
        if (allowed_to_all != RegisterSet::ALL || !clobbers.is_empty()) && !is_elided {
            let reserved = constraints::fix(ops, operands, clobbers, &code.classes, machine);
            code.reservation[inst] = code.reservations.len() as u32;
            code.reservations.push(reserved.ok_or(ImpossibleConstraints { inst })?);
        }
        for index in 0..if has_tie { ops.len() } else { 0 } {
            if let Tie::To(input) = ops[index].tie {
                ops[usize::from(input)].is_copied = true;
            }
        }
        Ok(())
    }

    fn rename(&mut self, copy: VirtualReg, original: VirtualReg) {
        let original = self.source[original];
        self.source[copy] = original;
        let size = self.code.values[copy].size;
        let value = &mut self.code.values[original];
        if size > value.size {
            value.size = size;
            // The value's home is too narrow for the copy's users to read.
            if value.origin == Origin::Memory {
                value.origin = Origin::Constant;
            }
        }
    }
}
