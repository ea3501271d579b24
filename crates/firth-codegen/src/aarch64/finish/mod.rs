//! What AArch64 adds to [`crate::machine::finish`].
//!
//! | step | what it does |
//! |---|---|
//! | [`rewrite`] | makes the allocator's moves and spills, and expands the pseudo-instructions that branch |
//! | [`frame`] | lays the frame out, and writes prologues and epilogues |
//! | [`peephole`] | pairs accesses, folds steps into them, and drops comparisons whose flags are already there |
//! | [`emit`] | writes words or text, with the longer forms of constants, offsets and branches |

mod emit;
mod frame;
mod peephole;
mod rewrite;

use firth_ir::Function;
use firth_regalloc::Allocation;

use super::isa::{Inst, Op};
use crate::compiled::{CompiledFunction, Form};
use crate::machine::Code;
use crate::machine::finish::{self, Arranged};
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
    let order = finish::arrange(function, &mut body, &mut code, allocation, &frame, options);
    if options.optimizes() {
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
    let compiled =
        emit::emit(&Arranged { function, body: &body, order: &order, pools: &code.pools, options }, &frame, form)?;
    Ok(CompiledFunction { stack_usage: frame.usage(), ..compiled })
}
