//! Inline assembly, once it is simplified: its operands become the allocator's.

use firth_ir::{AsmOperand, Handle, Node, Type};
use firth_regalloc::{self as regalloc, RegisterSet, Tie};

use super::Selector;
use crate::Error;
use crate::x86_64::code::Code;
use crate::x86_64::inline_asm::{self, Argument, Constant, Location, Statement};
use crate::x86_64::isa::*;

/// The operands of one statement, as the allocator and as the template see them.
#[derive(Default)]
struct Operands {
    registers: Vec<regalloc::Operand>,
    arguments: Vec<Argument>,
    clobbers: u32,
}

impl Operands {
    /// Adds `operand`, which may be in any of `allowed` that the statement does not destroy.
    fn add(&mut self, operand: regalloc::Operand, allowed: u32) -> Result<usize, Error> {
        if allowed & !self.clobbers == 0 || self.registers.len() >= u8::MAX.into() {
            return Err(crate::machine::too_few_registers());
        }
        self.registers.push(operand.within(RegisterSet((allowed & !self.clobbers).into())));
        Ok(self.registers.len() - 1)
    }

    fn read(&mut self, value: Reg, allowed: u32) -> Result<usize, Error> {
        self.add(regalloc::Operand::read(value.into()), allowed)
    }

    fn memory(&mut self, address: Address) -> Result<Location, Error> {
        let mut part = |reg: Reg| reg.is_virtual().then(|| self.read(reg, inline_asm::GENERAL)).transpose();
        Ok(Location::Memory { address, base: part(address.base)?, index: part(address.index)? })
    }

    /// Adds an input that shares the register of the output with this number.
    fn tied(&mut self, value: Reg, output: usize) -> Result<usize, Error> {
        let Location::Register(output) = self.arguments[output].location else { unreachable!("outputs are registers") };
        if self.registers[output].tie != Tie::None {
            return Err(Error::new("two inputs of 'asm' cannot share one output's register"));
        }
        let input = self.read(value, self.registers[output].allowed.0 as u32)?;
        self.registers[output].tie = Tie::To(input as u8);
        Ok(input)
    }
}

impl Selector<'_> {
    pub(super) fn asm(&mut self, node: Node) -> Result<(), Error> {
        let asm = self.function.asm(node);
        if asm.operands.iter().any(|operand| !operand.in_memory && operand.ty.is_wide() && self.is_pair(operand.ty)) {
            return Err(Error::new("a vector of 32 bytes in a register needs -mavx, or the attribute target(\"avx\")"));
        }
        let mut operands = Operands { clobbers: inline_asm::clobbers(asm)?, ..Operands::default() };
        let mut results = self.results(node, asm.result_types()).into_iter();
        let mut values = self.function.operands(node).iter().copied();
        for operand in &asm.operands {
            let location = if operand.gives_result() {
                let result = results.next().expect("each output has a result").into();
                let is_early = operand.constraint.contains('&');
                let write = if is_early { regalloc::Operand::write_early } else { regalloc::Operand::write };
                let allowed = inline_asm::registers(&operand.constraint).expect("the statement is simplified");
                Location::Register(operands.add(write(result), allowed)?)
            } else {
                self.asm_input(operand, values.next().expect("each input has a value"), &mut operands)?
            };
            operands.arguments.push(Argument { location, size: operand_size(operand.ty) });
        }
        let statement = Statement::new(&asm.template, operands.arguments, self.function.position_of(node))?;
        self.code.pools.asms.push((statement, Vec::new()));
        let mut inst = Inst::new(Op::Asm, Size::None);
        inst.immediate = self.code.pools.asms.len() as i64 - 1;
        self.emit_with(inst, &operands.registers, RegisterSet(operands.clobbers.into()));
        Ok(())
    }

    fn asm_input(&mut self, operand: &AsmOperand, value: Node, operands: &mut Operands) -> Result<Location, Error> {
        if operand.in_memory {
            return operands.memory(self.address(value));
        }
        if let Some(allowed) = inline_asm::registers(&operand.constraint) {
            return operands.read(self.value(value), allowed).map(Location::Register);
        }
        if let Ok(output) = operand.constraint.parse() {
            return operands.tied(self.value(value), output).map(Location::Register);
        }
        match Constant::of(self.function, value) {
            Some(Constant::Number(number)) => Ok(Location::Number(number)),
            Some(Constant::Address(symbol, offset)) => Ok(Location::Symbol {
                symbol: symbol.index() as u32,
                offset,
                is_near: self.symbols.binds_locally(symbol),
            }),
            None => Err(Error::new("an operand of 'asm' is not a constant")),
        }
    }
}

fn operand_size(ty: Type) -> Size {
    if ty.is_int() && ty != Type::I128 || matches!(ty, Type::F32 | Type::F64) || ty.is_wide() {
        Size::of_bytes(ty.bytes())
    } else {
        Size::X
    }
}

/// The statement that destroys a register which the frame is addressed from, if there is one.
pub(super) fn frame_clobber(code: &Code) -> Option<(Reg, &Inst)> {
    let reserved = [(RBP, code.frame.has_frame_pointer), (RBX, code.frame.has_base_pointer())];
    let statements = code.insts.iter().filter(|inst| inst.op == Op::Asm);
    statements.take(code.pools.asms.len()).find_map(|inst| {
        let clobbers = code.implicit[inst.implicit as usize].clobbers;
        reserved
            .iter()
            .find(|&&(reg, is_reserved)| is_reserved && clobbers.contains(reg.into()))
            .map(|entry| (entry.0, inst))
    })
}
