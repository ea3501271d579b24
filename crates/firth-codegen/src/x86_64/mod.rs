//! The x86-64 target, for Linux and the System V ABI.
//!
//! | module | its job |
//! |---|---|
//! | `abi` | the calling convention, and lowering aggregates to it before optimization |
//! | `instruction_set` | the extensions that code may use, and the processors that have them |
//! | `conventions` | what kernels, tracers and hardened programs ask beyond the ABI |
//! | `legalize` | rewriting the operations that have no pattern |
//! | `select` | choosing instructions, into the `code` that `constraints` shows to the allocator |
//! | `slot_pointer` | deciding whether a register for the slots makes the code smaller |
//! | `finish` | everything after allocation: frames, layout, peepholes, emission |
//! | `isa`, `assembler` | the instruction table, and from instructions to bytes or text |

mod abi;
mod assembler;
mod code;
mod constraints;
mod conventions;
mod description;
mod elf;
mod finish;
#[cfg(target_arch = "x86_64")]
pub mod host;
mod inline_asm;
mod instruction_set;
mod intrinsic;
mod isa;
mod jump_buffer;
mod legalize;
mod select;
mod slot_pointer;
mod target;
mod upgrade;

pub use conventions::Conventions;
pub use instruction_set::InstructionSet;
pub use intrinsic::intrinsic;

use firth_ir::analysis::{ControlFlow, Frequencies, place};
use firth_ir::{Function, Symbols};
use firth_regalloc::{Allocation, RegisterSet};

use self::target::X86_64;
use crate::compiled::{CompiledFunction, Form};
use crate::object::Platform;
use crate::target::{Backend, Description};
use crate::{Clobbers, Error, FunctionOptions, Options};

/// The back end.
pub struct SystemV;

impl Backend for SystemV {
    fn description(&self) -> &'static Description {
        &description::DESCRIPTION
    }

    fn platform(&self) -> &'static Platform {
        &elf::PLATFORM
    }

    fn shadow_start(&self) -> u64 {
        0x7fff_8000
    }

    fn costs(&self, options: &Options) -> Box<dyn firth_ir::Target> {
        Box::new(X86_64::new(options.instruction_set).following(options.conventions))
    }

    fn compile(
        &self,
        symbols: &Symbols,
        function: &mut Function,
        callees: &Clobbers,
        options: &Options,
        form: Form,
    ) -> Result<CompiledFunction, Error> {
        let mut own = FunctionOptions::new(options, function);
        if function.target.is_some() {
            own.conventions = options.conventions.within(function);
            own.instruction_set = options.instruction_set.within(function);
        }
        compile(symbols, function, callees, &own, form)
    }
}

fn compile(
    symbols: &Symbols,
    function: &mut Function,
    callees: &Clobbers,
    options: &FunctionOptions,
    form: Form,
) -> Result<CompiledFunction, Error> {
    if !options.instruction_set.has(instruction_set::Extension::Avx512f) {
        crate::machine::legalize::refuse_extra_wide(function)?;
    }
    if crate::machine::aligned_slots::allocate(function, options) {
        function.commit();
    }
    if jump_buffer::expand(function, options) {
        function.commit();
    }
    if inline_asm::simplify(function, options.instruction_set)? {
        function.commit();
    }
    let analyses = place(function, &X86_64::new(options.instruction_set));
    let was_legal = !legalize::legalize(function, options.instruction_set);
    let (flow, frequencies) = analyses.filter(|_| was_legal).unzip();
    let flow = flow.unwrap_or_else(|| ControlFlow::new(function));
    let frequencies = options.optimizes().then(|| frequencies.unwrap_or_else(|| Frequencies::new(function, &flow)));
    let mut code = select::select(function, (&flow, frequencies.as_ref()), symbols, options)?;
    code.narrow_clobbers(callees, constraints::always_clobbered(&code));
    code.clobber_evex_registers();

    let mut allocation = allocate(function, &code, options)?;
    // A wide spill slot that straddles cache lines is slow. Aligning the frame takes a register, so it is seldom done.
    let may_align = options.optimizes()
        && !code.frame.is_dynamic
        && code.pools.asms.is_empty()
        && inline_asm::fixed_registers(function) == 0;
    let widest = allocation.slot_sizes().iter().copied().max().map_or(0, u32::from);
    if may_align && widest > code.frame.align.max(16) {
        (code.frame.align, code.frame.has_frame_pointer) = (widest, true);
        if allocation.used_registers().contains(isa::RBP.into()) {
            allocation = allocate(function, &code, options)?;
        }
    }
    if may_align && options.prefers_size() {
        slot_pointer::try_out(function, &mut code, &mut allocation, options);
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

fn allocate(function: &Function, code: &code::Code, options: &FunctionOptions) -> Result<Allocation, Error> {
    let mut fixed = RegisterSet(inline_asm::fixed_registers(function));
    let frame_registers = [(isa::RBP, code.frame.has_frame_pointer), (isa::RBX, code.frame.has_base_pointer())];
    if frame_registers.iter().any(|&(reg, is_needed)| is_needed && fixed.contains(reg.into())) {
        return Err(Error::new("this function's frame needs a register that is set aside").at(function.extent.0));
    }
    if options.pinned_register {
        fixed.insert(isa::RBX.into());
    }
    code.allocate(function, &constraints::machine(code, fixed), options)
}
