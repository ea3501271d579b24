//! Decides whether a warning is ignored, shown or an error, from the flags and from `#pragma GCC diagnostic`.
//!
//! A warning may be found long after its place was read, so each pragma records the state that holds from it on.

use super::warning::{WARNINGS, Warning, WarningGroup, WarningOptions};
use crate::source::{Location, Sources};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Level {
    Ignored,
    Warning,
    Error,
}

/// The level of each warning.
type State = [Level; WARNINGS.len()];

pub(super) struct Levels {
    initial: State,
    /// In the order of the source.
    changes: Vec<(Location, State)>,
    pushed: Vec<State>,
    is_ever_on: [bool; WARNINGS.len()],
    is_silent: bool,
}

/// The warnings that `-Wname` covers, each with whether it is named outright.
fn covered_by(name: &str) -> impl Iterator<Item = (usize, bool)> {
    let (name, strength) = name.split_once('=').unwrap_or((name, ""));
    WARNINGS.iter().enumerate().filter_map(move |(index, &(warning, own_name, group))| {
        let is_member = match name {
            "all" => matches!(group, WarningGroup::All | WarningGroup::Unused),
            "unused" => group == WarningGroup::Unused || warning == Warning::UnusedParameter,
            "extra" => group == WarningGroup::Extra,
            "pedantic" => group == WarningGroup::Pedantic || warning == Warning::PointerSign,
            "implicit" => own_name.starts_with("implicit-"),
            "format" => warning == Warning::FormatExtraArgs || strength == "2" && warning == Warning::FormatSecurity,
            "uninitialized" => warning == Warning::MaybeUninitialized,
            _ => false,
        };
        let is_named = name == own_name.trim_end_matches('=') && !name.is_empty();
        (is_named || is_member).then_some((index, is_named))
    })
}

/// The state that the command line sets. As in GCC, a warning's own flag beats a group's wherever it stands.
fn initial_state(options: &WarningOptions) -> State {
    let mut by_group = [None; WARNINGS.len()];
    let mut by_name = by_group;
    let mut as_error = by_group;
    let mut all_are_errors = false;
    for flag in &options.flags {
        let (name, is_on) = flag.strip_prefix("no-").map_or((&**flag, true), |name| (name, false));
        if name == "error" {
            all_are_errors = is_on;
        }
        let error_name = name.strip_prefix("error=").or(name.strip_prefix("error-"));
        for (index, is_named) in covered_by(error_name.unwrap_or(name)) {
            if error_name.is_some() {
                as_error[index] = Some(is_on);
            }
            // `-Wunused` turns off the warning for parameters, but it takes `-Wextra` to turn it on.
            let needs_extra = is_on && name == "unused" && WARNINGS[index].2 == WarningGroup::Extra;
            if (error_name.is_none() || is_on) && !needs_extra {
                let setting = if is_named { &mut by_name[index] } else { &mut by_group[index] };
                *setting = Some(is_on && (!name.ends_with("=0") || WARNINGS[index].1.ends_with('=')));
            }
        }
    }
    std::array::from_fn(|index| {
        let (warning, _, group) = WARNINGS[index];
        let is_default = matches!(group, WarningGroup::Default | WarningGroup::Required);
        let is_pedantic_error = options.pedantic_errors
            && (matches!(group, WarningGroup::Required | WarningGroup::Pedantic) || warning == Warning::PointerSign);
        if !by_name[index].or(by_group[index]).unwrap_or(is_default || is_pedantic_error) {
            Level::Ignored
        } else if as_error[index].unwrap_or(all_are_errors || is_pedantic_error) {
            Level::Error
        } else {
            Level::Warning
        }
    })
}

impl Levels {
    pub fn new(options: &WarningOptions) -> Levels {
        let initial = initial_state(options);
        let is_ever_on = initial.map(|level| level != Level::Ignored);
        Levels { initial, changes: Vec::new(), pushed: Vec::new(), is_ever_on, is_silent: options.silent }
    }

    #[inline]
    pub fn is_ever_on(&self, warning: Warning) -> bool {
        !self.is_silent && self.is_ever_on[warning as usize]
    }

    pub fn at(&self, warning: Warning, location: Location, sources: &Sources) -> Level {
        let passed = self.changes.partition_point(|(from, _)| sources.compare(*from, location).is_le());
        self.changes[..passed].last().map_or(&self.initial, |(_, state)| state)[warning as usize]
    }

    /// Obeys `#pragma GCC diagnostic action "flag"`. Returns false if there is no such action.
    pub fn apply_pragma(&mut self, from: Location, action: &str, flag: &str) -> bool {
        let mut state = self.changes.last().map_or(self.initial, |(_, state)| *state);
        let level = match action {
            "ignored" => Level::Ignored,
            "warning" => Level::Warning,
            "error" => Level::Error,
            "push" => {
                self.pushed.push(state);
                return true;
            }
            "pop" => {
                self.changes.push((from, self.pushed.pop().unwrap_or(self.initial)));
                return true;
            }
            _ => return false,
        };
        for (index, _) in covered_by(flag.trim_start_matches("-W")) {
            state[index] = level;
            self.is_ever_on[index] |= level != Level::Ignored;
        }
        self.changes.push((from, state));
        true
    }
}
