//! The choices that shape the generated code.

use std::borrow::Cow;

use firth_ir::{Function, Level, Settings, StackProtector, Switches};
use firth_regalloc::Coalescer;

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
    /// Whether the line table leaves out the columns.
    pub no_columns: bool,
    /// Whether the unwind tables are left out, or with debug information moved where only debuggers find them.
    pub no_unwind_tables: bool,
    /// Whether the compiler's name is left out.
    pub no_identification: bool,
    /// Whether hot and cold functions lie among the others.
    pub no_sections_by_heat: bool,
    /// The flags to record in the section `.GCC.command.line`.
    pub flags_in_section: Option<String>,
    /// The flags to record after the compiler's name in the debug information.
    pub flags_in_debug_info: Option<String>,
}

/// What the back end is asked for.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What [`Options::with_settings`] was given last.
    pub settings: Settings,
    /// How register copies are removed, in place of the level's choice.
    pub coalescer: Option<Coalescer>,
    /// Whether to spend time on the code's quality. It is false at `-O0`.
    pub optimize: bool,
    /// Whether small code matters more than fast code.
    pub prefer_size: bool,
    /// The instructions that the code may use.
    pub instruction_set: crate::x86_64::InstructionSet,
    pub conventions: crate::x86_64::Conventions,
    pub object: ObjectOptions,
    /// Whether a product and a sum of floats may become one operation that rounds once.
    pub fuse_floats: bool,
    /// Whether to produce line rows and debug information.
    pub debug_info: bool,
    /// Whether assembly text says, after [`NODE_COMMENT`], which node the instructions that follow were selected for.
    pub name_nodes: bool,
    /// The directory that debug information gives as the start of relative paths.
    pub directory: String,
    /// Whether to check every register allocation.
    pub verify: bool,
    pub allocator: firth_regalloc::Options,
    pub keep_frame_pointer: bool,
    /// Whether the stack may be misaligned on entry.
    pub realign_stack: bool,
    pub no_red_zone: bool,
    /// Whether only the calls that must be tail calls are.
    pub no_tail_calls: bool,
    pub stack_protector: StackProtector,
    /// Whether a large frame touches each page as it grows, so that it cannot jump over a guard page.
    pub probe_stack: bool,
    /// Whether the targets of indirect calls and jumps are marked for the processor.
    pub mark_indirect_targets: bool,
    /// Whether the code that a profile shows never to run stays with the rest of its function.
    pub keep_functions_whole: bool,
    /// Whether each function gets a section of its own.
    pub function_sections: bool,
    /// Whether each variable gets a section of its own.
    pub data_sections: bool,
}

impl Options {
    /// The same options, with the fields that follow from `settings`.
    pub fn with_settings(mut self, settings: &Settings) -> Options {
        let is_hasty = matches!(settings.level, Level::O0 | Level::O1);
        let usual = if is_hasty { Coalescer::Preference } else { Coalescer::default() };
        self.allocator.coalescer = self.coalescer.unwrap_or(usual);
        Options {
            settings: settings.clone(),
            optimize: settings.level != Level::O0,
            prefer_size: settings.level == Level::Os,
            fuse_floats: settings.has(Switches::FUSE_FLOATS),
            keep_frame_pointer: settings.has(Switches::FRAME_POINTER),
            realign_stack: settings.has(Switches::REALIGN_STACK),
            no_tail_calls: settings.has(Switches::AVOID_TAIL_CALLS),
            probe_stack: settings.has(Switches::PROBE_STACK),
            stack_protector: settings.stack_protector,
            ..self
        }
    }

    /// These options, as a function's settings and profile amend them.
    pub fn for_function(&self, function: &Function) -> Cow<'_, Options> {
        let mut options = match function.settings == self.settings {
            true => Cow::Borrowed(self),
            false => Cow::Owned(self.clone().with_settings(&function.settings)),
        };
        if options.optimize && function.entry_count == Some(0) {
            options.to_mut().prefer_size = true;
        }
        options
    }
}
