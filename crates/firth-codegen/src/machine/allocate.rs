//! Machine code as the register allocator sees it.
//!
//! An instruction's operands are the virtual registers that it names, and then its implicit ones.

use std::ops::Range;

use firth_ir::Function;
use firth_regalloc::{
    self as regalloc, Allocation, Block, Class, Machine, Operand, RegisterSet, ValueInfo, VirtualReg,
};

use super::{Access, Anchor, Code, Instruction, Kind, Purpose, source_position, too_few_registers};
use crate::{Clobbers, Error, FunctionOptions};

/// A target's [`Machine`] lists its classes in this order.
const GENERAL: Class = Class(0);
const VECTOR: Class = Class(1);
const MASK: Class = Class(2);

impl<I: Instruction> Code<I> {
    /// Lets each call of a function that is already compiled destroy only what that function does, and `always`.
    pub fn narrow_clobbers(&mut self, callees: &Clobbers, always: RegisterSet) {
        for inst in self.insts.iter_mut().filter(|inst| inst.purpose() == Purpose::Call) {
            let (Anchor::Symbol(callee, Access::Plt), _) = inst.spot() else { continue };
            let Some(overwritten) = callees.of(callee) else { continue };
            let mut implicit = self.implicit[inst.implicit() as usize].clone();
            implicit.clobbers &= overwritten | always;
            *inst = inst.with_implicit(self.implicit.len() as u32);
            self.implicit.push(implicit);
        }
    }

    pub fn allocate(
        &self,
        function: &Function,
        machine: &Machine,
        options: &FunctionOptions,
    ) -> Result<Allocation, Error> {
        if self.frame.has_base_pointer() && (options.pinned_register || self.frame.clobbered.contains(I::BASE.into())) {
            let message = "a frame of variable size that must be realigned needs a register that is pinned, or that a \
                           `preserve_none` callee overwrites";
            return Err(Error::new(message).at(function.extent.0));
        }
        let allocation = regalloc::allocate(self, machine, &options.for_allocator()).map_err(|error| {
            let inst = &self.insts[error.inst.index()];
            let error =
                if inst.purpose() == Purpose::Asm { too_few_registers() } else { Error::new(error.to_string()) };
            error.at(source_position(function, inst.position()))
        })?;
        if options.verify
            && let Err(fault) = regalloc::check(self, machine, &allocation)
        {
            panic!("the register allocation is wrong: {fault}");
        }
        Ok(allocation)
    }
}

impl<I: Instruction> regalloc::Function for Code<I> {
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

    fn arguments(&self, block: Block, _successor: usize) -> &[VirtualReg] {
        &self.blocks[block.index()].arguments
    }

    fn frequency(&self, block: Block) -> f32 {
        self.blocks[block.index()].frequency
    }

    fn operands(&self, inst: regalloc::Inst, operands: &mut Vec<Operand>) {
        let inst = &self.insts[inst.index()];
        inst.named_operands(self, operands);
        operands.extend_from_slice(self.implicit_operands(inst));
    }

    fn clobbers(&self, inst: regalloc::Inst) -> RegisterSet {
        self.implicit[self.insts[inst.index()].implicit() as usize].clobbers
    }

    /// Selection gives a value and its copies one register.
    fn is_copy(&self, _: regalloc::Inst) -> bool {
        false
    }

    fn value(&self, value: VirtualReg) -> ValueInfo {
        let value = &self.values[value.index()];
        let class = match value.kind {
            Kind::Int32 | Kind::Int64 => GENERAL,
            Kind::Mask => MASK,
            _ => VECTOR,
        };
        ValueInfo { class, size: value.kind.bytes(), origin: value.origin }
    }

    fn calls_returning_twice(&self) -> bool {
        self.calls_returning_twice
    }
}
