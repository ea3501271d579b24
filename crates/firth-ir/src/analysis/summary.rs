//! What a call of a function does, as far as its caller can tell.

use crate::analysis::{PointerUse, Range};
use crate::{AliasTag, Function, Node, Symbol, Symbols, Type};

/// How many globals a summary names, among those that are read and among those that are written.
const MAX_GLOBALS: usize = 4;

/// The memory that a call may read, or that it may write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// A bit for each parameter through which it does.
    pub(crate) params: u32,
    /// The globals that it reaches by name.
    pub(crate) globals: [Option<Symbol>; MAX_GLOBALS],
    /// A bit for each class of type that it accesses in any way but by name. Class 0 stands for all.
    pub(crate) classes: u32,
    /// Whether it also reaches memory in a way that is not listed.
    pub is_open: bool,
}

impl Footprint {
    /// Adds an access through a parameter.
    pub fn add_param(&mut self, index: usize, tag: AliasTag) {
        self.params |= 1 << index;
        self.classes |= class_bit(tag);
    }

    /// Adds an access by name.
    pub fn add_global(&mut self, symbol: Symbol) {
        match self.globals.iter_mut().find(|entry| entry.is_none_or(|known| known == symbol)) {
            Some(entry) => *entry = Some(symbol),
            None => self.add_unknown(AliasTag::ANY),
        }
    }

    /// Adds an access through a pointer of unknown origin.
    pub fn add_unknown(&mut self, tag: AliasTag) {
        self.is_open = true;
        self.classes |= class_bit(tag);
    }

    /// Adds what a callee reaches other than through its parameters, and the types of what it reaches through them.
    pub fn add_callee(&mut self, callee: &Footprint) {
        callee.globals().for_each(|symbol| self.add_global(symbol));
        self.is_open |= callee.is_open;
        self.classes |= callee.classes;
    }

    /// Whether it includes what a parameter points to.
    pub fn has_param(&self, index: usize) -> bool {
        self.params.unbounded_shr(index as u32) & 1 != 0
    }

    /// The globals that it names.
    pub fn globals(&self) -> impl Iterator<Item = Symbol> {
        self.globals.into_iter().flatten()
    }

    /// A tag that adds no class to a footprint that has taken this one in.
    pub fn known_tag(&self) -> AliasTag {
        AliasTag::new(self.classes.trailing_zeros() as u16, 0)
    }

    /// Whether it may include any memory at all, as that of unknown code does.
    pub fn is_unbounded(&self) -> bool {
        self.is_open && self.classes & 1 != 0
    }

    /// Whether what it reaches through pointers may be accessed with this tag.
    pub fn has_class(&self, tag: AliasTag) -> bool {
        self.classes & (class_bit(tag) | 1) != 0 || class_bit(tag) == 1
    }
}

fn class_bit(tag: AliasTag) -> u32 {
    1u32.checked_shl(tag.class().into()).unwrap_or(1)
}

/// What a function does with memory and with its parameters, and what it returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallSummary {
    /// What it may read.
    pub reads: Footprint,
    /// What it may write.
    pub writes: Footprint,
    /// Whether it may write `errno` besides.
    pub sets_errno: bool,
    /// A bit for each parameter that it may keep, return or pass to code that is not known.
    pub(crate) captures: u32,
    pub(crate) param_count: usize,
    pub(crate) result: Option<(Type, i64, i64)>,
}

impl CallSummary {
    /// The summary of a function that does nothing, unless it has too many parameters to describe.
    pub fn new(param_count: usize) -> Option<CallSummary> {
        let (reads, writes) = Default::default();
        let summary = CallSummary { reads, writes, sets_errno: false, captures: 0, param_count, result: None };
        (param_count <= u32::BITS as usize).then_some(summary)
    }

    /// The summary of a direct call's callee, if it has one and gets the arguments that it expects.
    #[inline]
    pub fn of_call<'a>(function: &Function, symbols: &'a Symbols, call: Node) -> Option<&'a CallSummary> {
        let summary = symbols[function.callee(call)?].summary.as_deref()?;
        (summary.param_count + 1 == function.operands(call).len()).then_some(summary)
    }

    /// Whether a use lets an address outlive it, so that it may come back from anywhere.
    #[inline]
    pub fn is_capture(function: &Function, symbols: &Symbols, user: Node, how: PointerUse) -> bool {
        match how {
            PointerUse::Argument(index) => Self::of_call(function, symbols, user).is_none_or(|it| it.captures(index)),
            _ => how == PointerUse::Escape,
        }
    }

    /// Whether the address in a parameter may outlive the call.
    pub fn captures(&self, index: usize) -> bool {
        self.captures >> index & 1 != 0
    }

    /// Notes that it may.
    pub fn capture(&mut self, index: usize) {
        self.captures |= 1 << index;
    }

    /// The range of the result, for a call that expects this type.
    pub fn result(&self, expected: Type) -> Option<Range> {
        let (_, low, high) = self.result.filter(|result| result.0 == expected)?;
        Some(Range { low: low.into(), high: high.into() })
    }

    /// Notes the range of a result of at most 64 bits.
    pub fn set_result(&mut self, ty: Type, range: Range) {
        self.result = (range != Range::of_type(ty)).then_some((ty, range.low as i64, range.high as i64));
    }

    /// Takes a parameter away. If the function is given a symbol in its place, it reaches that by name from now on.
    pub fn remove_param(&mut self, index: usize, replacement: Option<Symbol>) {
        let below = (1 << index) - 1;
        let without = |bits: u32| bits & below | bits >> 1 & !below;
        for footprint in [&mut self.reads, &mut self.writes] {
            match replacement {
                _ if !footprint.has_param(index) => {}
                Some(symbol) => footprint.add_global(symbol),
                None => footprint.is_open = true,
            }
            footprint.params = without(footprint.params);
        }
        self.captures = without(self.captures);
        self.param_count -= 1;
    }
}
