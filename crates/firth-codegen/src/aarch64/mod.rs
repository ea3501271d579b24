//! The AArch64 target, for Linux and AAPCS64.
//!
//! | module | its job |
//! |---|---|
//! | `description`, `features` | what C and the system's tools need to know, and what `-march=` and the like allow |
//! | `abi` | the calling convention |
//! | `costs`, `legalize` | what the optimizer is told, and which operations have no pattern |
//! | `select`, `rules/` | choosing instructions, into the `code` that the machine layer sees |
//! | `finish` | everything after allocation: frames, peepholes, emission |
//! | `isa`, `elf` | the instruction table, and relocations |
//! | `intrinsic` | how a node names an instruction |
//! | `inline_asm` | GCC's constraints and modifiers |

mod abi;
mod code;
mod costs;
mod description;
mod descriptor;
mod elf;
mod erratum;
mod features;
mod finish;
#[cfg(target_arch = "aarch64")]
pub mod host;
mod inline_asm;
mod intrinsic;
mod isa;
mod legalize;
mod select;

use firth_ir::analysis::{ControlFlow, Frequencies, place};
use firth_ir::{Function, Module, Symbols};
use firth_regalloc::RegisterSet;

use crate::compiled::{CompiledFunction, Form};
use crate::object::Platform;
use crate::target::{Backend, Description};
use crate::{Clobbers, Error, FunctionOptions, Options};
use features::Feature;
pub use intrinsic::intrinsic;

/// The back end.
pub struct Aapcs64;

impl Backend for Aapcs64 {
    fn description(&self) -> &'static Description {
        &description::DESCRIPTION
    }

    fn platform(&self) -> &'static Platform {
        &elf::PLATFORM
    }

    fn with_setting(&self, features: u64, setting: &str) -> Option<u64> {
        features::with_setting(features, setting)
    }

    fn feature_macros(&self, features: u64) -> Vec<String> {
        features::macros(features)
    }

    fn shadow_start(&self) -> u64 {
        1 << 36
    }

    fn costs(&self, options: &Options) -> Box<dyn firth_ir::Target> {
        Box::new(costs::Costs::new(options.target))
    }

    fn prefers_text(&self, module: &Module) -> bool {
        !module.assembly.is_empty() || module.functions().any(|(_, function)| inline_asm::has_text(function))
    }

    fn compile(
        &self,
        symbols: &Symbols,
        function: &mut Function,
        callees: &Clobbers,
        options: &Options,
        form: Form,
    ) -> Result<CompiledFunction, Error> {
        let mut options = FunctionOptions::new(options, function);
        for setting in function.target.iter().flat_map(|settings| settings.split(',')) {
            match (options.target.with(setting), options.conventions.with(setting)) {
                (Some(target), _) => options.target = target,
                (_, Some(conventions)) if conventions.portable().is_some() => options.conventions = conventions,
                _ => return Err(Error::new(format!("'{setting}' is not supported on AArch64")).at(function.extent.0)),
            }
        }
        let Some(portable) = options.conventions.portable().filter(|_| options.instruction_set == Default::default())
        else {
            return Err(Error::new("these conventions and instruction sets are not AArch64's"));
        };
        options.mark_indirect_targets |= Feature::Bti.is_in(options.target);
        crate::machine::legalize::refuse_extra_wide(function)?;
        if crate::machine::aligned_slots::allocate(function, &options) {
            function.commit();
        }
        inline_asm::prepare(function, &options)?;
        let analyses = place(function, &*self.costs(&options));
        let was_legal = !legalize::legalize(function, !Feature::GeneralOnly.is_in(options.target));
        let (flow, frequencies) = analyses.filter(|_| was_legal).unzip();
        let flow = flow.unwrap_or_else(|| ControlFlow::new(function));
        let frequencies = options.optimizes().then(|| frequencies.unwrap_or_else(|| Frequencies::new(function, &flow)));
        let mut code = select::select(function, (&flow, frequencies.as_ref()), symbols, &options)?;
        code.frame.has_frame_pointer &= !portable.is_naked;
        if code.frame.has_base_pointer() && features::fixed_registers(options.target).contains(isa::BASE.into()) {
            return Err(Error::new("this function's frame needs a register that is set aside").at(function.extent.0));
        }
        code.narrow_clobbers(callees, RegisterSet::EMPTY);
        // A function of the runtime library may spoil the upper halves of the registers that it keeps.
        let unseen = if code.frame.calls { code::HALF_SAVED } else { RegisterSet::EMPTY };
        let mut allocation = code.allocate(function, &code::machine(&code.frame, &options), &options)?;
        let mut compiled =
            finish::finish(function, code, &allocation, &options, form).map_err(|error| error.at(function.extent.0))?;
        if compiled.stack_usage.is_dynamic {
            compiled.stack_usage.add_allocations(function, &flow);
        }
        let overwritten = if Feature::HiddenClobbers.is_in(options.target) || portable != Default::default() {
            code::ALLOCATABLE
        } else {
            allocation.used_registers() | unseen
        };
        Ok(CompiledFunction { copy_statistics: allocation.take_statistics(), overwritten, ..compiled })
    }
}
