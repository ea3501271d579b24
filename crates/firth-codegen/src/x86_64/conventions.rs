//! How code is shaped for its surroundings, beyond the usual ABI: what kernels, tracers and hardened programs ask for.
//!
//! Each choice has one spelling, that of GCC's flag without its `-m` or `-f`. A module gets them from the options, and
//! a function amends them through [`Function::target`], beside its instruction set.

use firth_ir::Function;

use super::instruction_set::{Extension, InstructionSet};
use super::isa::Segment;
use crate::machine::conventions::{Clearing, Portable};

/// How far apart code and data may lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CodeModel {
    /// All within 2 GB.
    Small,
    /// All in the top 2 GB. Addresses are always extended by their sign, so the code is that of the small model.
    Kernel,
    /// Large data may lie anywhere, and is reached through the global offset table.
    Medium,
    /// So may every symbol.
    Large,
}

/// What stands in for an indirect branch or a return, so that the processor cannot be led to guess its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Thunk {
    Keep,
    /// A jump to a routine that each object brings along.
    Shared,
    /// A jump to a routine that the program defines.
    External,
    Inline,
}

/// Where the stack protector's canary comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Guard {
    pub is_global: bool,
    /// `None` leaves it to the code model.
    pub segment: Option<Segment>,
    pub offset: i32,
    pub symbol: Option<&'static str>,
}

/// The call that starts each function for a profiler or a tracer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct EntryHook {
    pub is_wanted: bool,
    /// Whether it is `__fentry__`, before the prologue, and not `mcount`, after it.
    pub comes_first: bool,
    /// Whether a section lists its address.
    pub is_listed: bool,
    /// Whether it is a `nop` until something patches it.
    pub is_idle: bool,
}

/// The conventions that x86-64 code follows. The default is the System V ABI, with nothing added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conventions {
    pub(super) model: CodeModel,
    large_data_threshold: u64,
    pub(super) uses_plt: bool,
    /// Whether a thread-local of a shared library is found through a descriptor, and not by `__tls_get_addr`.
    pub(super) uses_descriptors: bool,
    pub(super) has_vector_registers: bool,
    pub(super) has_x87: bool,
    has_mmx: bool,
    /// Whether a variadic call leaves `%al` alone when there are no vector registers to count.
    pub(super) skips_vector_count: bool,
    /// The stack's alignment at a call, and on entry if that differs.
    pub(super) call_alignment: u32,
    entry_alignment: Option<u32>,
    pub(super) guard: Guard,
    pub(super) branch_thunk: Thunk,
    pub(super) return_thunk: Thunk,
    pub(super) branches_through_registers: bool,
    /// Whether a call to a thunk is padded to the length of the indirect call and fence that may replace it.
    pub(super) pads_thunk_calls: bool,
    /// Whether a trap follows each return, and each indirect jump, against straight-line speculation.
    pub(super) traps_after_returns: bool,
    pub(super) traps_after_jumps: bool,
    pub(super) hook: EntryHook,
    /// How many `nop`s a function has for patching, and how many of them lie before its entry.
    pub(super) patch_area: (u16, u16),
    pub(super) clearing: Option<Clearing>,
    /// Whether the function is its `asm` statements alone.
    pub(super) is_naked: bool,
    /// Whether an indirect call may land on the function where branches are tracked.
    pub(super) marks_entry: bool,
    shows_clobbers: bool,
    /// The value of `__CET__`: 1 for branches, 2 for returns, or both.
    pub(super) control_flow_protection: Option<u32>,
}

impl Default for Conventions {
    fn default() -> Conventions {
        Conventions {
            model: CodeModel::Small,
            large_data_threshold: 65536,
            uses_plt: true,
            uses_descriptors: false,
            has_vector_registers: true,
            has_x87: true,
            has_mmx: true,
            skips_vector_count: false,
            call_alignment: 16,
            entry_alignment: None,
            guard: Guard { is_global: false, segment: None, offset: 40, symbol: None },
            branch_thunk: Thunk::Keep,
            return_thunk: Thunk::Keep,
            branches_through_registers: false,
            pads_thunk_calls: false,
            traps_after_returns: false,
            traps_after_jumps: false,
            hook: EntryHook::default(),
            patch_area: (0, 0),
            clearing: None,
            is_naked: false,
            marks_entry: true,
            shows_clobbers: true,
            control_flow_protection: None,
        }
    }
}

fn choose<T: Copy>(value: &str, choices: &[(&str, T)]) -> Option<T> {
    choices.iter().find(|choice| choice.0 == value).map(|choice| choice.1)
}

fn clearing(value: &str) -> Option<Option<Clearing>> {
    let mut words = value.split('-').peekable();
    let only_used = choose(words.next()?, &[("used", true), ("all", false)]);
    let [only_general, only_arguments] = ["gpr", "arg"].map(|word| words.next_if_eq(&word).is_some());
    let clearing = only_used.map(|only_used| Clearing { only_used, only_general, only_arguments });
    (value == "skip" || clearing.is_some() && words.next().is_none()).then_some(clearing)
}

fn patch_area(value: &str) -> Option<(u16, u16)> {
    let (total, before) = value.split_once([',', ':']).unwrap_or((value, "0"));
    Some((total.parse().ok()?, before.parse().ok()?)).filter(|(total, before)| before <= total)
}

fn integer(text: &str) -> Option<i32> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i32::from_str_radix(digits, 16)).ok()
}

impl Conventions {
    /// These conventions after a setting such as `cmodel=kernel`, `no-sse` or `indirect-branch=thunk`. `None` if Firth
    /// does not know the setting or its value.
    pub fn with(mut self, setting: &str) -> Option<Conventions> {
        match (setting.split_once('='), setting.strip_prefix("no-")) {
            (Some((name, value)), _) => self.set_value(name, value)?,
            (None, Some(name)) => self.set_switch(name, false)?,
            (None, None) => self.set_switch(setting, true)?,
        }
        Some(self)
    }

    fn set_switch(&mut self, name: &str, is_on: bool) -> Option<()> {
        let needs_vectors = || InstructionSet::BASELINE.with(name).is_some_and(|set| set.has(Extension::Sse3));
        match name {
            "plt" => self.uses_plt = is_on,
            "entry-mark" => self.marks_entry = is_on,
            "sse" | "sse2" => self.has_vector_registers = is_on,
            "80387" | "hard-float" | "fp-ret-in-387" => self.has_x87 = is_on,
            "soft-float" => self.has_x87 = !is_on,
            "mmx" => self.has_mmx = is_on,
            "3dnow" | "3dnowa" if !is_on => {}
            "general-regs-only" if is_on => {
                (self.has_vector_registers, self.has_x87, self.has_mmx) = Default::default()
            }
            "skip-rax-setup" => self.skips_vector_count = is_on,
            "indirect-branch-register" => self.branches_through_registers = is_on,
            "indirect-branch-cs-prefix" => self.pads_thunk_calls = is_on,
            "entry-hook" => self.hook.is_wanted = is_on,
            "fentry" => self.hook.comes_first = is_on,
            "record-mcount" => self.hook.is_listed = is_on,
            "nop-mcount" => self.hook.is_idle = is_on,
            "naked" => self.is_naked = is_on,
            "ipa-ra" => self.shows_clobbers = is_on,
            _ if is_on && needs_vectors() => self.has_vector_registers = true,
            _ => return None,
        }
        Some(())
    }

    fn set_value(&mut self, name: &str, value: &str) -> Option<()> {
        use CodeModel::*;
        let thunk = || {
            let thunks = [("thunk", Thunk::Shared), ("thunk-extern", Thunk::External), ("thunk-inline", Thunk::Inline)];
            choose(value, &thunks).or((value == "keep").then_some(Thunk::Keep))
        };
        let alignment = || value.parse::<u32>().ok().filter(|power| (3..=12).contains(power)).map(|power| 1 << power);
        match name {
            "cmodel" => {
                self.model =
                    choose(value, &[("small", Small), ("kernel", Kernel), ("medium", Medium), ("large", Large)])?
            }
            "tls-dialect" => self.uses_descriptors = choose(value, &[("gnu", false), ("gnu2", true)])?,
            "large-data-threshold" => self.large_data_threshold = value.parse().ok()?,
            "preferred-stack-boundary" => self.call_alignment = alignment()?,
            "incoming-stack-boundary" => self.entry_alignment = Some(alignment()?),
            "stack-protector-guard" => self.guard.is_global = choose(value, &[("tls", false), ("global", true)])?,
            "stack-protector-guard-reg" => {
                self.guard.segment = Some(choose(value, &[("fs", Segment::Fs), ("gs", Segment::Gs)])?)
            }
            "stack-protector-guard-offset" => self.guard.offset = integer(value)?,
            // The back end names what it refers to for good, and a program gives this setting once.
            "stack-protector-guard-symbol" if !value.is_empty() => self.guard.symbol = Some(value.to_owned().leak()),
            "indirect-branch" => self.branch_thunk = thunk()?,
            "function-return" => self.return_thunk = thunk()?,
            "harden-sls" => {
                let kinds = choose(value, &[("none", 0), ("return", 1), ("indirect-jmp", 2), ("all", 3)])?;
                (self.traps_after_returns, self.traps_after_jumps) = (kinds & 1 != 0, kinds & 2 != 0);
            }
            "patchable-function-entry" => self.patch_area = patch_area(value)?,
            "zero-call-used-regs" => self.clearing = clearing(value)?,
            "cf-protection" => {
                let kinds = [("none", 0), ("check", 0), ("branch", 1), ("return", 2), ("full", 3)];
                self.control_flow_protection = Some(choose(value, &kinds)?);
            }
            _ => return None,
        }
        Some(())
    }

    /// What `function` follows in a module that has these conventions.
    pub(super) fn within(self, function: &Function) -> Conventions {
        let settings = function.target.iter().flat_map(|settings| settings.split(','));
        let mut own = settings.fold(self, |own, setting| own.with(setting).unwrap_or(own));
        own.hook.is_wanted &= !own.is_naked;
        own
    }

    /// These conventions as any target can follow them, unless they ask for something that only x86-64 has.
    pub(crate) fn portable(&self) -> Option<Portable> {
        let Conventions { patch_area, clearing, is_naked, .. } = *self;
        let hook = EntryHook { is_wanted: self.hook.is_wanted, ..EntryHook::default() };
        let has_entry_hook = hook.is_wanted && !is_naked;
        (*self == Conventions { hook, patch_area, clearing, is_naked, ..Conventions::default() }).then_some(Portable {
            has_entry_hook,
            patch_area,
            clearing,
            is_naked,
        })
    }

    /// Whether every target can follow these conventions.
    pub fn are_portable(&self) -> bool {
        self.portable().is_some()
    }

    /// The stack's alignment on entry, as far as frames can use it.
    pub(super) fn entry_alignment(&self) -> u32 {
        self.entry_alignment.unwrap_or(self.call_alignment).min(16)
    }

    /// Whether a caller may rely on the registers that a function's own code leaves alone.
    pub(super) fn shows_clobbers(&self) -> bool {
        let is_plain = !self.hook.is_wanted && self.patch_area.0 == 0 && self.clearing.is_none();
        self.shows_clobbers && is_plain && self.return_thunk != Thunk::External
    }

    /// The size above which data lies in a section of its own, which the linker puts after all others.
    pub(super) fn large_data_threshold(&self) -> Option<u64> {
        matches!(self.model, CodeModel::Medium | CodeModel::Large).then_some(self.large_data_threshold)
    }

    /// Whether code may use vector registers.
    pub fn has_vector_registers(&self) -> bool {
        self.has_vector_registers
    }

    /// Whether a variable that needs the alignment of a vector makes its function realign the stack.
    pub fn has_narrow_stack(&self) -> bool {
        self.entry_alignment() < 16
    }

    /// Whether switches should avoid jump tables: a thunk makes them slow, and the kernel's checker cannot follow them.
    pub fn avoids_jump_tables(&self) -> bool {
        self.branch_thunk != Thunk::Keep || self.model == CodeModel::Kernel
    }

    /// Whether the code can only be linked at a fixed address.
    pub fn needs_fixed_addresses(&self) -> bool {
        self.model == CodeModel::Kernel
    }

    /// Whether each function calls a profiler's hook.
    pub fn has_entry_hook(&self) -> bool {
        self.hook.is_wanted
    }

    /// Whether the targets of indirect branches are to be marked.
    pub fn marks_indirect_targets(&self) -> bool {
        self.control_flow_protection.is_some_and(|kinds| kinds & 1 != 0)
    }

    /// The flags that make the system's assembler agree.
    pub fn assembler_flags(&self) -> &'static [&'static str] {
        if self.model == CodeModel::Large { &["-mrelax-relocations=no"] } else { &[] }
    }

    /// The predefined macros of C that these conventions take away, and those that they add, as `NAME=VALUE`.
    pub fn macros(&self) -> (Vec<&'static str>, Vec<String>) {
        let lost = [
            ("__code_model_small__", self.model != CodeModel::Small),
            ("__SSE__ __SSE2__ __SSE_MATH__ __SSE2_MATH__ __MMX_WITH_SSE__", !self.has_vector_registers),
            ("__MMX__", !self.has_mmx),
        ];
        let added = [
            (self.model != CodeModel::Small).then(|| format!("__code_model_{:?}__=1", self.model).to_lowercase()),
            self.control_flow_protection.filter(|&kinds| kinds != 0).map(|kinds| format!("__CET__={kinds}")),
            (!self.has_x87).then(|| "_SOFT_FLOAT=1".to_owned()),
        ];
        let lost = lost.into_iter().filter(|entry| entry.1).flat_map(|entry| entry.0.split(' '));
        (lost.collect(), added.into_iter().flatten().collect())
    }
}
