//! Tells debuggers which registers the nodes got.

use super::{FIRST_STAND_IN, Selector};
use crate::x86_64::code::Meanings;
use crate::x86_64::isa::Reg;

impl Selector<'_> {
    pub(super) fn take_meanings(&mut self) -> Meanings {
        let mut registers = std::mem::take(&mut self.meanings);
        for index in 0..registers.len() {
            let stand_in = |reg: Reg| reg.is_virtual().then(|| reg.virtual_index().checked_sub(FIRST_STAND_IN))?;
            while let Some(meant) = stand_in(registers[index]) {
                registers[index] = registers[meant as usize];
            }
        }
        let params = 0..self.function.signature.params.len();
        Meanings {
            registers,
            params: params.map(|index| [0, 1].map(|half| self.arguments.value(index, half))).collect(),
            terminators: self.survey.order.iter().map(|&block| self.function.blocks[block].terminator).collect(),
        }
    }
}
