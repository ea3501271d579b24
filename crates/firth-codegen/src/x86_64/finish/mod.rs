//! What x86-64 adds to [`crate::machine::finish`].
//!
//! | step | what it does |
//! |---|---|
//! | [`rewrite`] | makes the allocator's moves and spills, and expands pseudo-instructions |
//! | [`upper_halves`] | keeps the `vzeroupper`s that are needed |
//! | [`frame`] | lays the frame out, and writes prologues and epilogues |
//! | [`peephole`] | shortens instructions, and drops comparisons whose flags are already there |
//! | [`transfers`] | writes the hooks, thunks and clearing that conventions add to entries, returns and branches |
//! | [`emit`] | hands instructions to the assembler |

mod emit;
mod frame;
mod peephole;
mod rewrite;
mod transfers;
mod upper_halves;

use firth_ir::Function;
use firth_regalloc::Allocation;

use super::code::Code;
use super::isa::Inst;
use crate::compiled::{CompiledFunction, Form};
use crate::machine::NeedsText;
use crate::machine::finish::{self, Arranged, Exit};
use crate::{Error, FunctionOptions};
use frame::Frame;

type Body = finish::Body<Inst>;
type Block = finish::Block<Inst>;

/// Finishes `code`, which was selected for `function`.
pub fn finish(
    function: &Function,
    mut code: Code,
    allocation: &Allocation,
    options: &FunctionOptions,
    form: Form,
) -> Result<CompiledFunction, Error> {
    let mut body = finish::rewrite(&mut code, allocation, options);
    if code.notes.has_wide_values {
        upper_halves::drop_needless_clearing(&mut body);
    }
    let frame = Frame::lay_out(&mut code, function.signature.convention, allocation.used_registers(), options)?;
    let mut order = finish::arrange(function, &mut body, &mut code, allocation, &frame, options);
    if options.optimizes() {
        peephole::run(&mut body, &order, options);
    }
    if options.prefers_size() {
        finish::relay_jumps(&mut body, &mut order, |block| emit::estimated_bytes(block, &frame));
    }
    let transfers = transfers::Transfers::new(&code, allocation.used_registers(), options);
    let arranged = Arranged { function, body: &body, order: &order, pools: &code.pools, options };
    let emit = |form| emit::emit(&arranged, &frame, &transfers, form);
    let compiled = emit(form).or_else(|NeedsText| emit(Form::Text)).expect("text holds any assembly");
    Ok(CompiledFunction { stack_usage: frame.usage(), ..compiled })
}
