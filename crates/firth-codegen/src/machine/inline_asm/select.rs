//! Inline assembly, once it is simplified: its operands become the allocator's.

use firth_ir::{AsmOperand, Handle, Node, RelocationModel, SymbolKind, Type};
use firth_regalloc::{self as regalloc, RegisterSet, Tie};

use super::constraint::{self, Constant, Mask};
use super::{Argument, Dialect, Location, Statement};
use crate::Error;
use crate::machine::select::{Select, Selector};
use crate::machine::{AsmGoto, Kind, Reg, too_few_registers};

/// The operands of one statement, as the allocator and as the template see them.
struct Operands<A> {
    registers: Vec<regalloc::Operand>,
    arguments: Vec<Argument<A>>,
    clobbers: Mask,
}

impl<A: Copy> Operands<A> {
    /// Adds `operand`, which may be in any of `allowed` that the statement does not destroy.
    fn add(&mut self, operand: regalloc::Operand, allowed: Mask) -> Result<usize, Error> {
        if allowed & !self.clobbers == 0 || self.registers.len() >= u8::MAX.into() {
            return Err(too_few_registers());
        }
        self.registers.push(operand.within(RegisterSet(allowed & !self.clobbers)));
        Ok(self.registers.len() - 1)
    }

    fn read(&mut self, value: Reg, allowed: Mask) -> Result<usize, Error> {
        self.add(regalloc::Operand::read(value.into()), allowed)
    }

    fn memory(&mut self, address: A, [base, index]: [Reg; 2], general: Mask) -> Result<Location<A>, Error> {
        let mut part = |reg: Reg| reg.is_virtual().then(|| self.read(reg, general)).transpose();
        Ok(Location::Memory { address, base: part(base)?, index: part(index)? })
    }

    /// Adds an input that shares the register of the output with this number.
    fn tied(&mut self, value: impl FnOnce(Mask) -> Result<Reg, Error>, output: usize) -> Result<usize, Error> {
        let Location::Register(output) = self.arguments[output].location else { unreachable!("outputs are registers") };
        if self.registers[output].tie != Tie::None {
            return Err(Error::new("two inputs of 'asm' cannot share one output's register"));
        }
        let allowed = self.registers[output].allowed.0;
        let input = self.read(value(allowed)?, allowed)?;
        self.registers[output].tie = Tie::To(input as u8);
        Ok(input)
    }
}

impl<I: Select> Selector<'_, I> {
    pub fn asm<D: Dialect<Inst = I>>(&mut self, node: Node) -> Result<(), Error>
    where
        I: Select<Statement = Statement<D::Address>>,
    {
        let asm = self.function.asm(node);
        if asm.operands.iter().any(|operand| !operand.in_memory && operand.ty.is_wide() && self.is_pair(operand.ty)) {
            return Err(Error::new(D::NO_WIDE_REGISTERS));
        }
        let mut operands = Operands { clobbers: D::clobbers(asm)?, registers: Vec::new(), arguments: Vec::new() };
        let mut results = self.results(node, asm.result_types()).into_iter();
        let mut values = self.function.operands(node).iter().copied();
        let mut masks = Vec::new();
        for operand in &asm.operands {
            let location = if operand.gives_result() {
                let mut result = results.next().expect("each output has a result");
                let is_early = operand.constraint.contains('&');
                let write = if is_early { regalloc::Operand::write_early } else { regalloc::Operand::write };
                let allowed = constraint::registers(&operand.constraint).expect("the statement is simplified");
                if allowed & D::MASKS != 0 {
                    let mask = self.new_register(Kind::Mask);
                    masks.push((std::mem::replace(&mut result, mask), operand.ty, mask));
                }
                Location::Register(operands.add(write(result.into()), allowed)?)
            } else {
                self.asm_input::<D>(operand, values.next().expect("each input has a value"), &mut operands)?
            };
            operands.arguments.push(Argument { location, ty: operand.ty });
        }
        if let Some(way) = results.next() {
            let operand = operands.add(regalloc::Operand::write(way.into()), D::GENERAL)?;
            let is_way = |index: usize| index + 1 == asm.result_types().count();
            let is_read = (self.survey.results(self.function, node))
                .any(|(result, index)| is_way(index) && self.needed.contains(result));
            let goto = AsmGoto { labels: asm.labels, way_operand: is_read.then_some(operand) };
            self.code.asm_gotos.insert(self.code.pools.asms.len() as u32, goto);
            let label = |index| Argument { location: Location::Label(index), ty: Type::POINTER };
            operands.arguments.extend((0..asm.labels as usize).map(label));
        }
        let statement = Statement::new::<D>(&asm.template, operands.arguments, self.function.position_of(node))?;
        let may_name_slot = !self.code.frame.slots.is_empty() && asm.operands.iter().any(|operand| operand.in_memory);
        if !may_name_slot && !D::STACK_WORDS.iter().any(|word| asm.template.to_ascii_lowercase().contains(word)) {
            self.code.asms_without_stack.push((self.code.pools.asms.len(), RegisterSet(operands.clobbers)));
        }
        self.code.pools.asms.push((statement, Vec::new()));
        let inst = D::instruction(self.code.pools.asms.len() - 1);
        self.emit_with(inst, &operands.registers, RegisterSet(operands.clobbers));
        masks.into_iter().try_for_each(|(result, ty, mask)| D::write_mask(self, result, ty, mask))
    }

    fn asm_input<D: Dialect<Inst = I>>(
        &mut self,
        operand: &AsmOperand,
        value: Node,
        operands: &mut Operands<D::Address>,
    ) -> Result<Location<D::Address>, Error> {
        if operand.in_memory {
            let (address, registers) = D::address(self, value);
            return operands.memory(address, registers, D::GENERAL);
        }
        let mut read =
            |allowed: Mask| if allowed & D::MASKS != 0 { D::read_mask(self, value) } else { Ok(self.value(value)) };
        if let Some(allowed) = constraint::registers(&operand.constraint) {
            return operands.read(read(allowed)?, allowed).map(Location::Register);
        }
        if let Ok(output) = operand.constraint.parse() {
            return operands.tied(read, output).map(Location::Register);
        }
        match Constant::of(self.function, value) {
            Some(Constant::Number(number)) => Ok(Location::Number(number)),
            Some(Constant::Address(symbol, offset)) => Ok(Location::Symbol {
                symbol: symbol.index() as u32,
                offset,
                is_near: self.symbols.binds_locally(symbol)
                    || self.symbols.relocation_model == RelocationModel::Static
                    || self.symbols[symbol].kind == SymbolKind::Data,
            }),
            None => Err(Error::new("an operand of 'asm' is not a constant")),
        }
    }
}
