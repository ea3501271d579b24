//! The choices that shape the generated code.

use firth_ir::{Function, Level, Settings};
use firth_regalloc::Coalescer;

use crate::Target;
use crate::targets::{Conventions, InstructionSet};

/// The start of a line that names a node by its number. With no number, what follows belongs to none.
pub const NODE_COMMENT: &str = "# node ";

/// What an object holds besides its code and data.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ObjectOptions {
    /// The version of DWARF, from 2 to 5. `None` is the latest.
    pub dwarf_version: Option<u16>,
    /// Whether the debug sections are compressed with zlib.
    pub compress_debug_info: bool,
    /// The file in which debuggers are to find the types and the variables, from DWARF 4 on. Those go into sections
    /// that no linker copies, and `objcopy --extract-dwo` makes the file of them.
    pub split_debug_file: Option<String>,
    /// Whether the line table leaves out the columns.
    pub no_columns: bool,
    /// Whether the unwind tables are left out, or with debug information moved where only debuggers find them.
    pub no_unwind_tables: bool,
    /// Whether the compiler's name is left out.
    pub no_identification: bool,
    /// Whether hot and cold functions lie among the others.
    pub no_sections_by_heat: bool,
    /// Whether the section `firth_traps` lists each instruction that may trap, with its code and its source position.
    pub trap_table: bool,
    /// The flags to record in the section `.GCC.command.line`.
    pub flags_in_section: Option<String>,
    /// The flags to record after the compiler's name in the debug information.
    pub flags_in_debug_info: Option<String>,
}

/// What the back end is asked for.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub target: Target,
    /// How register copies are removed, in place of the level's choice.
    pub coalescer: Option<Coalescer>,
    /// The instructions that the code may use.
    pub instruction_set: InstructionSet,
    pub conventions: Conventions,
    pub object: ObjectOptions,
    /// Whether to produce line rows and debug information.
    pub debug_info: bool,
    /// Whether assembly text says, after [`NODE_COMMENT`], which node the instructions that follow were selected for.
    pub name_nodes: bool,
    /// The directory that debug information gives as the start of relative paths.
    pub directory: String,
    /// Whether to check every register allocation.
    pub verify: bool,
    pub allocator: firth_regalloc::Options,
    pub no_red_zone: bool,
    /// Whether a register is set aside for `get_pinned` and `set_pinned`.
    pub pinned_register: bool,
    /// Whether the targets of indirect calls and jumps are marked for the processor.
    pub mark_indirect_targets: bool,
    /// Whether the code that a profile shows never to run stays with the rest of its function.
    pub keep_functions_whole: bool,
    /// Whether each function gets a section of its own.
    pub function_sections: bool,
    /// Whether each variable gets a section of its own.
    pub data_sections: bool,
}

/// What one function is compiled with: its own settings, and through `Deref` the options of its module.
pub(crate) struct FunctionOptions<'a> {
    module: &'a Options,
    pub settings: Settings,
    pub mark_indirect_targets: bool,
    /// The module's, as the function's `target` amends them.
    pub target: Target,
    pub instruction_set: InstructionSet,
    pub conventions: Conventions,
    never_ran: bool,
}

impl<'a> FunctionOptions<'a> {
    pub fn new(module: &'a Options, function: &Function) -> Self {
        let Options { target, mark_indirect_targets, instruction_set, conventions, .. } = *module;
        let (settings, never_ran) = (function.settings.clone(), function.entry_count == Some(0));
        FunctionOptions { module, settings, mark_indirect_targets, target, instruction_set, conventions, never_ran }
    }

    /// Whether to spend time on the code's quality.
    pub fn optimizes(&self) -> bool {
        self.settings.level != Level::O0
    }

    /// Whether small code matters more than fast code.
    pub fn prefers_size(&self) -> bool {
        self.settings.level == Level::Os || self.never_ran && self.optimizes()
    }

    pub fn for_allocator(&self) -> firth_regalloc::Options {
        let is_hasty = matches!(self.settings.level, Level::O0 | Level::O1);
        let mut options = self.allocator.clone();
        options.coalescer =
            self.coalescer.unwrap_or(if is_hasty { Coalescer::Preference } else { Coalescer::default() });
        options.is_local = !self.optimizes() && self.coalescer.is_none() && options.survey.is_none();
        options
    }
}

impl std::ops::Deref for FunctionOptions<'_> {
    type Target = Options;

    fn deref(&self) -> &Options {
        self.module
    }
}
