//! The x86-64 target, for Linux and the System V ABI.
//!
//! | module | its job |
//! |---|---|
//! | `abi` | the calling convention, and lowering aggregates to it before optimization |
//! | `instruction_set` | the extensions that code may use, and the processors that have them |
//! | `conventions` | what kernels, tracers and hardened programs ask beyond the ABI |
//! | `legalize` | rewriting the operations that have no pattern |
//! | `select` | choosing instructions, into the `code` that `constraints` shows to the allocator |
//! | `finish` | everything after allocation: frames, layout, peepholes, emission |
//! | `isa`, `assembler` | the instruction table, and from instructions to bytes or text |

mod abi;
mod assembler;
mod code;
mod constraints;
mod conventions;
pub mod elf;
mod finish;
mod inline_asm;
mod instruction_set;
mod intrinsic;
mod isa;
mod jump_buffer;
mod legalize;
mod select;
mod target;

pub use conventions::Conventions;
pub use instruction_set::InstructionSet;
pub use intrinsic::intrinsic;
pub use target::X86_64;

use firth_ir::analysis::{ControlFlow, Frequencies, place};
use firth_ir::{Function, Handle, Node, Position, Symbols};

use crate::compiled::{CompiledFunction, Form};
use crate::{Clobbers, Error, Options};

/// Compiles a committed function whose ABI and switches are lowered. The function is used up as working space.
///
/// The result is text if that was asked for, or if the function's inline assembly needs the system's assembler.
pub fn compile_function(
    symbols: &Symbols,
    function: &mut Function,
    callees: &Clobbers,
    options: &Options,
    form: Form,
) -> Result<CompiledFunction, Error> {
    let own_options = function.target.is_some().then(|| {
        let conventions = options.conventions.within(function);
        let keep_frame_pointer = options.keep_frame_pointer && !conventions.is_naked;
        let instruction_set = options.instruction_set.within(function);
        Options { instruction_set, conventions, keep_frame_pointer, ..options.clone() }
    });
    let options = own_options.as_ref().unwrap_or(options);
    if jump_buffer::expand(function, options) {
        function.commit();
    }
    if inline_asm::simplify(function, options.instruction_set.has(instruction_set::Extension::Avx))? {
        function.commit();
    }
    let analyses = place(function, &X86_64::new(options.instruction_set));
    let was_legal = !legalize::legalize(function, options.instruction_set);
    let (flow, frequencies) = analyses.filter(|_| was_legal).unzip();
    let flow = flow.unwrap_or_else(|| ControlFlow::new(function));
    let frequencies = options.optimize.then(|| frequencies.unwrap_or_else(|| Frequencies::new(function, &flow)));
    let mut code = select::select(function, (&flow, frequencies.as_ref()), symbols, options)?;
    constraints::narrow_clobbers(&mut code, callees);

    let mut allocation = allocate(function, &code, options)?;
    // A wide spill slot that straddles cache lines is slow. Aligning the frame takes a register, so it is seldom done.
    let may_align = options.optimize
        && !code.frame.is_dynamic
        && code.pools.asms.is_empty()
        && inline_asm::fixed_registers(function) == 0;
    if may_align && code.frame.align < 32 && allocation.slot_sizes().contains(&32) {
        (code.frame.align, code.frame.has_frame_pointer) = (32, true);
        if allocation.used_registers().contains(isa::RBP.into()) {
            allocation = allocate(function, &code, options)?;
        }
    }
    let mut compiled =
        finish::finish(function, code, &allocation, options, form).map_err(|error| error.at(function.extent.0))?;
    if compiled.stack_usage.is_dynamic {
        compiled.stack_usage.add_allocations(function, &flow);
    }
    let unseen =
        if options.conventions.shows_clobbers() { constraints::PROLOGUE_SCRATCH } else { constraints::CALLER_SAVED };
    let overwritten = allocation.used_registers() | unseen;
    Ok(CompiledFunction { copy_statistics: allocation.take_statistics(), overwritten, ..compiled })
}

fn allocate(function: &Function, code: &code::Code, options: &Options) -> Result<firth_regalloc::Allocation, Error> {
    let fixed = firth_regalloc::RegisterSet(inline_asm::fixed_registers(function).into());
    let frame_registers = [(isa::RBP, code.frame.has_frame_pointer), (isa::RBX, code.frame.has_base_pointer())];
    if frame_registers.iter().any(|&(reg, is_needed)| is_needed && fixed.contains(reg.into())) {
        return Err(Error::new("this function's frame needs a register that is set aside").at(function.extent.0));
    }
    let machine = constraints::machine(&code.frame, fixed);
    let allocation = firth_regalloc::allocate(code, &machine, &options.allocator).map_err(|error| {
        let inst = &code.insts[error.inst.index()];
        let error =
            if inst.op == isa::Op::Asm { inline_asm::too_few_registers() } else { Error::new(error.to_string()) };
        error.at(source_position(function, inst.position))
    })?;
    if options.verify
        && let Err(fault) = firth_regalloc::check(code, &machine, &allocation)
    {
        panic!("the register allocation is wrong: {fault}");
    }
    Ok(allocation)
}

/// An instruction's position is one more than the number of the node that it came from, or zero.
fn source_position(function: &Function, position: u32) -> Position {
    position.checked_sub(1).map_or(Position::NONE, |node| function.position_of(Node::new(node as usize)))
}
