//! The choices that shape the generated code.

/// Where the code may be loaded, which decides how it reaches symbols.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RelocationModel {
    /// An executable at a fixed address in the lowest 2 GB: `-fno-pic`.
    Static,
    /// An executable at any address: `-fPIE`.
    #[default]
    PositionIndependentExecutable,
    /// A shared library, whose exported symbols another module may replace: `-fPIC`.
    SharedLibrary,
}

/// Which functions check a canary before they return.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum StackProtector {
    /// None.
    #[default]
    Off,
    /// Those with a slot whose address is used other than to load or store it, and those that call `alloca`.
    Strong,
    /// Every function.
    All,
}

/// What the back end is asked for.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether to spend time on the code's quality. It is false at `-O0`.
    pub optimize: bool,
    /// Whether small code matters more than fast code.
    pub prefer_size: bool,
    pub relocation_model: RelocationModel,
    /// Whether the code may land any distance from the symbols that the module does not define, as a JIT's does.
    /// Their addresses must then come from the global offset table, those of data too.
    pub distant_imports: bool,
    /// Whether to produce line rows and debug information.
    pub debug_info: bool,
    /// Whether to check every register allocation.
    pub verify: bool,
    pub keep_frame_pointer: bool,
    pub no_red_zone: bool,
    pub stack_protector: StackProtector,
    /// Whether a large frame touches each page as it grows, so that it cannot jump over a guard page.
    pub probe_stack: bool,
    /// Whether the targets of indirect calls and jumps are marked for the processor.
    pub mark_indirect_targets: bool,
    /// Whether each function gets a section of its own.
    pub function_sections: bool,
    /// Whether each variable gets a section of its own.
    pub data_sections: bool,
}
