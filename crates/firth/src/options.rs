//! What to ask of the compiler.

use std::ffi::OsString;

use firth_ir::{Settings, Switches};

use crate::coalescing::{Coalescer, CopySurvey, Weights};
use crate::{Conventions, InstructionSet, Level, ObjectOptions, StackProtector, Target, Threads};

/// What [`compile`](crate::compile) produces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emit {
    /// A relocatable ELF object, for the system's linker.
    Object,
    /// Text for the GNU assembler.
    Assembly,
    /// The optimized module as IR text.
    Ir,
}

/// How to compile a module. Start from the default, which is `-O2` on one thread, and set what you need.
///
/// What the module will be linked into is part of the module: see [`Symbols`](crate::ir::Symbols).
///
/// ```
/// let mut options = firth::Options::default();
/// options.level = firth::Level::O1;
/// options.debug_info = true;
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How hard to optimize.
    pub level: Level,
    /// The passes to run, by name and in order, in place of the level's pipeline.
    pub passes: Option<Vec<String>>,
    /// The threads that a large module may use. They never change the output.
    pub threads: Threads,
    /// Whether to describe the source positions in DWARF. This never changes the code.
    pub debug_info: bool,
    /// The directory that debug information gives as the start of relative paths.
    pub directory: String,

    /// Whether to skip the check of the module that is given. A malformed one then gets an internal error, or wrong
    /// code, in place of an error that names the place. This is for front ends that are well tested.
    pub trust_input: bool,
    /// Whether to check the IR after every pass, and every register allocation.
    pub verify: bool,
    /// Whether to collect [`Output::remarks`](crate::Output::remarks).
    pub remarks: bool,
    /// Whether [`Output::timings`](crate::Output::timings) lists each pass of the optimizer, and not just their sum.
    pub time_passes: bool,
    /// The checks and traces for sanitizers and fuzzers.
    pub sanitizers: crate::Sanitizers,
    /// The optimizer skips every optional step after this many, which finds the one that breaks a program.
    pub bisect_limit: Option<u32>,
    /// Passes of your own. They run on each function after inlining, and can be named like any other.
    pub extra_passes: Vec<crate::Pass>,
    /// Decides, in place of the target, how many cycles of selects it is worth to be rid of a branch.
    pub branch_cost: Option<fn(&firth_ir::Conversion) -> u32>,
    /// The names of optional passes to skip.
    pub disabled_passes: Vec<String>,
    /// The names of the passes after which the IR is added to [`Output::dumps`](crate::Output::dumps).
    pub dump_after: Vec<String>,

    /// The processor and the system to compile for.
    pub target: Target,
    /// The instructions that the code may use.
    pub instruction_set: InstructionSet,
    /// What the code does beyond the usual ABI, as a kernel or a tracer may ask.
    pub conventions: Conventions,
    /// What an object holds besides its code and data.
    pub object: ObjectOptions,
    /// Whether to collect [`Output::frames`](crate::Output::frames).
    pub measure_frames: bool,
    /// Whether to save [`Output::ir`](crate::Output::ir), for a [whole program](crate::whole_program).
    pub save_ir: bool,
    /// Whether a product and a sum of floats may become one operation that rounds once, where there is one.
    pub fuse_floats: bool,
    /// How register copies are removed, in place of the level's choice.
    pub coalescer: Option<Coalescer>,
    /// What a register copy costs.
    pub copy_weights: Weights,
    /// Whether to compare all coalescers, for [`Output::copy_statistics`](crate::Output::copy_statistics).
    pub copy_survey: Option<CopySurvey>,

    /// Whether there may be memory at address zero, so that an access does not prove that a pointer is not null.
    pub null_is_valid: bool,
    /// Whether larger loops, and those with branches or calls, are unrolled too.
    pub unroll_eagerly: bool,
    /// Whether stack is scarce, so that no call is inlined which would make its caller's frame much larger.
    pub conserve_stack: bool,
    /// Whether a function with vector loops may get a second version for the wider vectors that most processors have
    /// beyond the instruction set. It asks the processor when it first runs.
    pub second_versions: bool,
    /// Whether every function keeps a frame pointer.
    pub keep_frame_pointer: bool,
    /// Whether the memory below the stack pointer must not be used.
    pub no_red_zone: bool,
    /// Whether a register is set aside for [`get_pinned`](crate::ir::Builder::get_pinned): `%rbx`, or `x19`. All code
    /// that shares its value must be compiled so. To other code it is a register that a callee keeps.
    pub pinned_register: bool,
    /// Which functions check a canary before they return.
    pub stack_protector: StackProtector,
    /// Whether a large frame touches each page as it grows, so that it cannot jump over a guard page.
    pub probe_stack: bool,
    /// Whether the targets of indirect calls and jumps are marked for the processor.
    pub mark_indirect_targets: bool,
    /// Whether the code that a profile shows never to run stays with the rest of its function.
    pub keep_functions_whole: bool,
    /// Whether each function gets a section of its own, so that the linker can drop it.
    pub function_sections: bool,
    /// Whether each variable gets a section of its own.
    pub data_sections: bool,
    /// The program and the arguments that assemble inline assembly beyond Firth's own assembler. Empty means the
    /// target's `as`.
    pub assembler: Vec<OsString>,
}

impl Options {
    /// The settings of a function that asks for no others.
    fn settings(&self) -> Settings {
        let switches = [
            (self.null_is_valid, Switches::NULL_IS_VALID),
            (self.fuse_floats, Switches::FUSE_FLOATS),
            (self.unroll_eagerly, Switches::UNROLL_EAGERLY),
            (self.second_versions && self.sanitizers == crate::Sanitizers::default(), Switches::SECOND_VERSIONS),
            (self.sanitizers.addresses, Switches::SANITIZED),
            (self.conserve_stack, Switches::CONSERVE_STACK),
            (self.keep_frame_pointer, Switches::FRAME_POINTER),
            (self.probe_stack, Switches::PROBE_STACK),
        ];
        let switches = switches.into_iter().filter(|row| row.0).fold(Switches::NONE, |all, row| all | row.1);
        let mut disabled = self.disabled_passes.clone();
        if !self.conventions.has_vector_registers() {
            disabled.extend(["vectorize-loops", "vectorize-blocks"].map(String::from));
        }
        // The sanitizer's library checks the calls of the C library, so they must be made.
        if self.sanitizers.addresses {
            disabled.push("fold-library-calls".to_owned());
        }
        Settings { level: self.level, stack_protector: self.stack_protector, switches, skipped_passes: disabled.into() }
    }

    pub(crate) fn for_optimizer(&self, emit: Emit) -> firth_opt::Options {
        firth_opt::Options {
            settings: self.settings(),
            passes: self.passes.clone(),
            dump_after: self.dump_after.clone(),
            watched: None,
            bisect_limit: self.bisect_limit,
            verify: self.verify,
            remarks: self.remarks,
            extra_passes: self.extra_passes.clone(),
            branch_cost: self.branch_cost,
            debug_info: self.debug_info,
            timings: self.time_passes,
            sanitizers: self.sanitizers,
            shadow_start: firth_codegen::backend_of(self.target).shadow_start(),
            for_back_end: emit != Emit::Ir,
            phases: firth_opt::Phases::All,
            unit_kinds: Vec::new(),
        }
    }

    /// What the optimizer is told about the target.
    pub(crate) fn costs(&self) -> Box<dyn firth_ir::Target> {
        firth_codegen::backend_of(self.target).costs(&self.for_back_end())
    }

    pub(crate) fn for_back_end(&self) -> firth_codegen::Options {
        let mut allocator = firth_regalloc::Options::default();
        allocator.weights = self.copy_weights;
        allocator.survey = self.copy_survey.clone();
        let mut object = self.object.clone();
        object.no_sections_by_heat |= self.level == Level::O0;
        firth_codegen::Options {
            target: self.target,
            allocator,
            coalescer: self.coalescer,
            instruction_set: self.instruction_set,
            conventions: self.conventions,
            object,
            debug_info: self.debug_info,
            directory: self.directory.clone(),
            verify: self.verify,
            no_red_zone: self.no_red_zone,
            pinned_register: self.pinned_register,
            mark_indirect_targets: self.mark_indirect_targets || self.conventions.marks_indirect_targets(),
            keep_functions_whole: self.keep_functions_whole,
            function_sections: self.function_sections,
            data_sections: self.data_sections,
            ..Default::default()
        }
    }
}
