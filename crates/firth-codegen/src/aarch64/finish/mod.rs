//! What AArch64 adds to [`crate::machine::finish`].
//!
//! | step | what it does |
//! |---|---|
//! | [`rewrite`] | makes the allocator's moves and spills, and expands the pseudo-instructions that branch |
//! | [`frame`] | lays the frame out, and writes prologues and epilogues |
//! | [`chain`] | joins neighbouring branches with `ccmp` |
//! | [`peephole`] | pairs accesses, folds steps into them, and drops comparisons whose flags are already there |
//! | [`emit`] | writes words or text, with the longer forms of constants, offsets and branches |

mod chain;
mod emit;
mod frame;
mod peephole;
mod rewrite;

use firth_ir::Function;
use firth_regalloc::{Allocation, RegisterSet};

use super::code::CALLER_SAVED;
use super::features::{Feature, fixed_registers};
use super::isa::*;
use crate::compiled::{CompiledFunction, Form};
use crate::machine::finish::{self, Arranged};
use crate::machine::{Code, Instruction, Purpose, set_of};
use crate::{Error, FunctionOptions};
use frame::Frame;

type Body = finish::Body<Inst>;

/// Finishes `code`, which was selected for `function`.
pub fn finish(
    function: &Function,
    mut code: Code<Inst>,
    allocation: &Allocation,
    options: &FunctionOptions,
    form: Form,
) -> Result<CompiledFunction, Error> {
    let mut body = finish::rewrite(&mut code, allocation, options);
    let frame = Frame::lay_out(&code, &body, function.signature.convention, options)?;
    let mut order = finish::arrange(function, &mut body, &mut code, allocation, &frame, options);
    if options.optimizes() {
        let labelled = |block| code.pools.labels.iter().any(|label| label.0 == block);
        chain::run(&mut body, &mut order, options.prefers_size(), labelled);
        peephole::run(&mut body, &order, &frame);
    }
    for label in
        code.pools.jump_tables.iter().flat_map(|table| &table.entries).filter(|_| options.mark_indirect_targets)
    {
        let insts = &mut body.blocks[label.0 as usize].insts;
        if insts.first().is_none_or(|first| first.op != Op::BtiJump) {
            insts.insert(0, Inst::bare(Op::BtiJump));
        }
    }
    let arranged = Arranged { function, body: &body, order: &order, pools: &code.pools, options };
    let compiled = emit::emit(&arranged, &frame, &way_out(&code, allocation.used_registers(), options), form)?;
    Ok(CompiledFunction { stack_usage: frame.usage(), ..compiled })
}

/// What stands for a return: that, after clearing the registers that the conventions say.
fn way_out(code: &Code<Inst>, used: RegisterSet, options: &FunctionOptions) -> Vec<Inst> {
    let portable = options.conventions.portable().unwrap_or_default();
    let mut insts = Vec::new();
    if let Some(choice) = portable.clearing {
        let scratch = set_of(&[SCRATCH, SCRATCH2]);
        let spare = choice.spare(code, (CALLER_SAVED | scratch) - fixed_registers(options.target), used | scratch);
        for reg in spare.iter().map(Reg::from).filter(|reg| !choice.only_arguments || reg.index() % 32 < 8) {
            match is_vector(reg) {
                true if choice.only_general || Feature::GeneralOnly.is_in(options.target) => {}
                true => insts.push(Inst::new(Op::Movi, Size::BYTES, &[reg])),
                false => insts.push(Inst::new(Op::Movz, Size::X, &[reg])),
            }
        }
    }
    insts.push(if portable.is_naked { Inst::for_purpose(Purpose::Trap) } else { Inst::bare(Op::Ret) });
    insts
}
