//! Operands in the registers of MMX, which hold no value outside an `asm` statement.

use std::fmt::Write;

use firth_ir::InlineAsm;

use super::{Gnu, constraint};
use crate::Error;
use crate::machine::inline_asm::{Choice, Part, Rewriter, tie};

const REGISTERS: u8 = 8;

pub struct Operand {
    /// Its number in the old statement.
    pub index: usize,
    /// The number of its slot among the new operands.
    pub slot: usize,
}

/// Gives each operand a register of its own, unless it is tied to an output, and moves it there and back.
pub fn assign_registers(rewriter: &mut Rewriter<Gnu>, asm: &InlineAsm) -> Result<(), Error> {
    let is_clobbered = |number| asm.clobbers.iter().any(|name| constraint::mmx_register(name) == Some(number));
    let mut free = (0..REGISTERS).filter(|&number| !is_clobbered(number));
    for Operand { index, slot } in std::mem::take(&mut rewriter.dialect.mmx) {
        let operand = &asm.operands[index];
        let register = match tie::<()>(&operand.constraint) {
            Some(Choice::Tied(output)) if output < index => rewriter.stand_ins[output].clone(),
            _ => {
                let number =
                    free.next().ok_or_else(|| Error::new("'asm' needs more registers of MMX than there are"))?;
                Part::Text(format!("%mm{number}"))
            }
        };
        let mnemonic = if operand.ty.bytes() == 4 { "movd" } else { "movq" };
        if operand.takes_value() {
            let _ = write!(rewriter.before, "{mnemonic} %{slot}, {register}\n\t");
        }
        if operand.gives_result() {
            let _ = write!(rewriter.after, "\n\t{mnemonic} {register}, %{slot}");
        }
        rewriter.stand_ins[index] = register;
    }
    Ok(())
}
