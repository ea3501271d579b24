//! How to compile one function.
//!
//! The options of a compilation give the [`Settings`] of its functions. A function may ask for others, through its
//! [`overrides`](crate::Function::overrides) and its attributes. The three are put together once, before the first
//! pass, and all later steps read the result alone.

use std::fmt;
use std::sync::Arc;

use crate::flag_set::flag_set;
use crate::{Attributes, Function};

/// How hard to optimize. The levels mean what GCC's do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Not at all: the quickest compilation, and code that follows the source.
    O0,
    /// The cheap scalar passes, once.
    O1,
    /// Everything that usually pays.
    #[default]
    O2,
    /// As `O2`, with larger budgets.
    O3,
    /// As `O2`, but for small code.
    Os,
}

/// Which functions check a canary before they return.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum StackProtector {
    /// None.
    #[default]
    Off,
    /// Those with a slot whose address is used other than to load or store it, and those that call `alloca`.
    Strong,
    /// Every function.
    All,
}

flag_set! {
    /// The settings that are on or off.
    Switches: u16 {
        /// There may be memory at address zero, so an access does not prove that a pointer is not null.
        NULL_IS_VALID = 0, "null_is_valid";
        /// A product and a sum of floats may become one operation that rounds once.
        FUSE_FLOATS = 1, "fuse_floats";
        /// Larger loops, and those with branches or calls, are unrolled too.
        UNROLL_EAGERLY = 2, "unroll_eagerly";
        /// Loops do not become calls to `memcpy` or `memset`.
        KEEP_LOOPS = 3, "keep_loops";
        /// Switches make no indirect jump.
        AVOID_JUMP_TABLES = 4, "avoid_jump_tables";
        /// The frame stays on the stack during every call that need not be a tail call.
        AVOID_TAIL_CALLS = 5, "avoid_tail_calls";
        /// A frame pointer is kept.
        FRAME_POINTER = 6, "frame_pointer";
        /// A large frame touches each page as it grows, so that it cannot jump over a guard page.
        PROBE_STACK = 7, "probe_stack";
        /// The stack may be misaligned on entry.
        REALIGN_STACK = 8, "realign_stack";
        /// A function with vector loops may get a second version for wider vectors, which is chosen at run time.
        SECOND_VERSIONS = 9, "second_versions";
        /// It is exempt from AddressSanitizer.
        UNCHECKED_ADDRESSES = 10, "unchecked_addresses";
        /// It is exempt from ThreadSanitizer.
        UNCHECKED_RACES = 11, "unchecked_races";
        /// It tells a fuzzer nothing.
        UNTRACED = 12, "untraced";
        /// AddressSanitizer will check it, so no pass may hide a use after scope or merge the reports of two lines.
        SANITIZED = 13, "sanitized";
        /// Stack is scarce, so no call is inlined that would make the frame much larger.
        CONSERVE_STACK = 14, "conserve_stack";
    }
}

impl Switches {
    /// All the exemptions from sanitizers.
    pub const UNSANITIZED: Switches =
        Switches(Self::UNCHECKED_ADDRESSES.0 | Self::UNCHECKED_RACES.0 | Self::UNTRACED.0);
}

/// One way in which a function differs from the options that its module is compiled with.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Override {
    /// It has this level. At [`Level::O0`] it is also opaque to its callers.
    Level(Level),
    /// It has this protection.
    StackProtector(StackProtector),
    /// These switches are on.
    On(Switches),
    /// These switches are off.
    Off(Switches),
    /// The optional pass with this name does not run on it.
    Skip(String),
    /// That pass runs on it at the usual levels, though the options disable it.
    Allow(String),
}

/// All that decides how one function is compiled, but for what its target is told.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub level: Level,
    pub stack_protector: StackProtector,
    pub switches: Switches,
    pub skipped_passes: Arc<[String]>,
}

/// The attributes that stand for overrides. Of two that contradict each other, the later wins.
const IMPLIED: [(Attributes, Override); 7] = [
    (Attributes::CANARY, Override::StackProtector(StackProtector::All)),
    (Attributes::NO_CANARY, Override::StackProtector(StackProtector::Off)),
    (Attributes::KEEP_LOOPS, Override::On(Switches::KEEP_LOOPS)),
    (Attributes::NO_JUMP_TABLES, Override::On(Switches::AVOID_JUMP_TABLES)),
    (Attributes::NO_TAIL_CALLS, Override::On(Switches::AVOID_TAIL_CALLS)),
    (Attributes::FRAME_POINTER, Override::On(Switches::FRAME_POINTER)),
    (Attributes::REALIGN_STACK, Override::On(Switches::REALIGN_STACK)),
];

impl Settings {
    /// Whether any of these switches is on.
    #[inline]
    pub fn has(&self, switches: Switches) -> bool {
        self.switches.has(switches)
    }

    /// Whether code that was written for these settings keeps its meaning and its safety inside a function with those.
    pub fn can_move_into(&self, caller: &Settings) -> bool {
        let binding = Switches::NULL_IS_VALID | Switches::KEEP_LOOPS | Switches::PROBE_STACK;
        !(self.switches & binding).has(binding.without(caller.switches))
            && self.switches & Switches::UNSANITIZED == caller.switches & Switches::UNSANITIZED
            && (self.has(Switches::FUSE_FLOATS) || !caller.has(Switches::FUSE_FLOATS))
    }

    fn apply(&mut self, change: &Override) {
        match change {
            &Override::Level(level) => self.level = level,
            &Override::StackProtector(protector) => self.stack_protector = protector,
            &Override::On(switches) => self.switches |= switches,
            &Override::Off(switches) => self.switches = self.switches.without(switches),
            Override::Skip(pass) => self.skipped_passes = self.skipped_passes.iter().chain([pass]).cloned().collect(),
            Override::Allow(pass) => {
                self.skipped_passes = self.skipped_passes.iter().filter(|&name| name != pass).cloned().collect();
            }
        }
    }
}

impl Function {
    /// Works out the function's settings from those of its module and the attributes of its symbol.
    pub fn resolve_settings(&mut self, module: &Settings, attributes: Attributes) {
        self.settings = module.clone();
        self.overrides.iter().for_each(|change| self.settings.apply(change));
        IMPLIED.iter().filter(|row| attributes.has(row.0)).for_each(|row| self.settings.apply(&row.1));
    }
}

const LEVELS: [(Level, &str); 5] =
    [(Level::O0, "O0"), (Level::O1, "O1"), (Level::O2, "O2"), (Level::O3, "O3"), (Level::Os, "Os")];
const PROTECTORS: [(StackProtector, &str); 3] =
    [(StackProtector::Off, "off"), (StackProtector::Strong, "strong"), (StackProtector::All, "all")];

impl Override {
    /// Reads what `Display` writes, such as `level=O0` or `on=keep_loops,probe_stack`.
    pub(crate) fn parse(text: &str) -> Option<Override> {
        fn named<T: Copy>(table: &[(T, &str)], name: &str) -> Option<T> {
            table.iter().find(|row| row.1 == name).map(|row| row.0)
        }
        let (key, value) = text.split_once('=')?;
        let switches = || {
            value.split_terminator(',').try_fold(Switches::NONE, |all, name| Some(all | named(Switches::NAMED, name)?))
        };
        match key {
            "level" => named(&LEVELS, value).map(Override::Level),
            "stack_protector" => named(&PROTECTORS, value).map(Override::StackProtector),
            "on" => switches().map(Override::On),
            "off" => switches().map(Override::Off),
            "skip" => Some(Override::Skip(value.to_owned())),
            "allow" => Some(Override::Allow(value.to_owned())),
            _ => None,
        }
    }
}

impl fmt::Display for Override {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn names<T: Copy>(table: &[(T, &str)], is_meant: impl Fn(T) -> bool) -> String {
            table.iter().filter(|row| is_meant(row.0)).map(|row| row.1).collect::<Vec<_>>().join(",")
        }
        match self {
            &Override::Level(level) => write!(out, "level={}", names(&LEVELS, |each| each == level)),
            &Override::StackProtector(kind) => {
                write!(out, "stack_protector={}", names(&PROTECTORS, |each| each == kind))
            }
            Override::On(switches) => write!(out, "on={}", names(Switches::NAMED, |each| switches.has(each))),
            Override::Off(switches) => write!(out, "off={}", names(Switches::NAMED, |each| switches.has(each))),
            Override::Skip(pass) => write!(out, "skip={pass}"),
            Override::Allow(pass) => write!(out, "allow={pass}"),
        }
    }
}
