//! A plain implementation of [`Function`] that tests build by hand or at random.

use std::ops::Range;

use firth_regalloc::*;

pub const INTEGER: ValueInfo = ValueInfo { class: Class(0), size: 8, origin: Origin::Computed };

/// A machine with `integers` registers from 0, of which the last `saved` are callee-saved, and four more from 32.
pub fn machine(integers: u8, saved: u8) -> Machine {
    let class = |name, numbers: Range<u8>| RegisterClass { name, order: numbers.map(Register).collect() };
    let callee_saved = (integers - saved..integers).map(Register).collect();
    Machine { classes: vec![class("integer", 0..integers), class("float", 32..36)], callee_saved }
}

pub fn caller_saved(machine: &Machine) -> RegisterSet {
    machine.classes.iter().flat_map(|class| &class.order).copied().collect::<RegisterSet>() - machine.callee_saved
}

/// The checked allocation, by the default coalescer, of a program that has one.
pub fn allocated(program: &Program, machine: &Machine) -> Allocation {
    program.allocate(machine, Coalescer::default()).unwrap()
}

#[derive(Clone, Debug, Default)]
pub struct Instruction {
    pub operands: Vec<Operand>,
    pub clobbers: RegisterSet,
    pub is_copy: bool,
}

#[derive(Clone, Debug, Default)]
pub struct BasicBlock {
    pub insts: Range<u32>,
    pub frequency: f32,
    pub parameters: Vec<VirtualReg>,
    pub successors: Vec<Block>,
    pub arguments: Vec<VirtualReg>,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub blocks: Vec<BasicBlock>,
    pub insts: Vec<Instruction>,
    pub values: Vec<ValueInfo>,
    pub returns_twice: bool,
    /// Where the block being written starts.
    start: u32,
}

impl Program {
    pub fn block(&mut self, frequency: f32) -> Block {
        self.blocks.push(BasicBlock { frequency, ..BasicBlock::default() });
        Block(self.blocks.len() as u32 - 1)
    }

    pub fn new_value(&mut self, info: ValueInfo) -> VirtualReg {
        self.values.push(info);
        VirtualReg(self.values.len() as u32 - 1)
    }

    pub fn parameter(&mut self, block: Block, info: ValueInfo) -> VirtualReg {
        let value = self.new_value(info);
        self.blocks[block.index()].parameters.push(value);
        value
    }

    pub fn push(&mut self, operands: impl IntoIterator<Item = Operand>, clobbers: RegisterSet) -> Inst {
        self.insts.push(Instruction { operands: operands.into_iter().collect(), clobbers, is_copy: false });
        Inst(self.insts.len() as u32 - 1)
    }

    /// Adds an instruction that computes an integer from `inputs`, in the register of the first.
    pub fn compute(&mut self, inputs: &[VirtualReg]) -> VirtualReg {
        let value = self.new_value(INTEGER);
        let output = Operand::write(value).tied(if inputs.is_empty() { Tie::None } else { Tie::To(0) });
        self.push(inputs.iter().copied().map(Operand::read).chain([output]), RegisterSet::EMPTY);
        value
    }

    pub fn consume(&mut self, inputs: &[VirtualReg]) -> Inst {
        self.push(inputs.iter().copied().map(Operand::read), RegisterSet::EMPTY)
    }

    /// Makes the instructions since the last call the body of `block`. The last of them is its terminator.
    pub fn close(&mut self, block: Block, successors: &[Block], arguments: &[VirtualReg]) {
        let block = &mut self.blocks[block.index()];
        block.insts = std::mem::replace(&mut self.start, self.insts.len() as u32)..self.insts.len() as u32;
        (block.successors, block.arguments) = (successors.to_vec(), arguments.to_vec());
    }

    /// Ends `block` with a terminator that has no operands.
    pub fn jump(&mut self, block: Block, successors: &[Block], arguments: &[VirtualReg]) {
        self.consume(&[]);
        self.close(block, successors, arguments);
    }

    /// Allocates registers and checks the result.
    pub fn allocate(&self, machine: &Machine, coalescer: Coalescer) -> Result<Allocation, ImpossibleConstraints> {
        let mut options = Options::default();
        options.coalescer = coalescer;
        self.allocate_with(machine, &options)
    }

    pub fn allocate_with(&self, machine: &Machine, options: &Options) -> Result<Allocation, ImpossibleConstraints> {
        let allocation = allocate(self, machine, options)?;
        if let Err(error) = check(self, machine, &allocation) {
            let inst = &self.insts[error.inst.index()];
            panic!(
                "{error}\n{inst:?}\n{:?}\n{:?}",
                allocation.edits_before(error.inst),
                allocation.locations(error.inst)
            );
        }
        Ok(allocation)
    }

    pub fn edits_in(&self, block: Block, allocation: &Allocation) -> Vec<Edit> {
        Function::insts(self, block).flat_map(|inst| allocation.edits_before(Inst(inst))).copied().collect()
    }
}

impl Function for Program {
    fn block_count(&self) -> usize {
        self.blocks.len()
    }
    fn inst_count(&self) -> usize {
        self.insts.len()
    }
    fn value_count(&self) -> usize {
        self.values.len()
    }
    fn insts(&self, block: Block) -> Range<u32> {
        self.blocks[block.index()].insts.clone()
    }
    fn successors(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }
    fn parameters(&self, block: Block) -> &[VirtualReg] {
        &self.blocks[block.index()].parameters
    }
    fn arguments(&self, block: Block, _: usize) -> &[VirtualReg] {
        &self.blocks[block.index()].arguments
    }
    fn frequency(&self, block: Block) -> f32 {
        self.blocks[block.index()].frequency
    }
    fn operands(&self, inst: Inst, operands: &mut Vec<Operand>) {
        operands.extend(&self.insts[inst.index()].operands);
    }
    fn clobbers(&self, inst: Inst) -> RegisterSet {
        self.insts[inst.index()].clobbers
    }
    fn is_copy(&self, inst: Inst) -> bool {
        self.insts[inst.index()].is_copy
    }
    fn value(&self, value: VirtualReg) -> ValueInfo {
        self.values[value.index()]
    }
    fn calls_returning_twice(&self) -> bool {
        self.returns_twice
    }
}
