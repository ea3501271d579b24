//! What nested functions share with the functions around them.
//!
//! A function that holds others has a *display*: an array of pointers, of which the first is its own *static chain*, the
//! display of the function around it. The others point to what inner functions use of its frame.

use rustc_hash::FxHashMap;

use super::{GlobalId, LabelId, LocalId};

/// Something in a frame that an inner function can reach.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Shared {
    Variable(LocalId),
    /// The code that stands for a nested function's address: it supplies the static chain, and jumps to the function.
    Trampoline(GlobalId),
    /// The buffer by which inner functions jump to this one's labels.
    Landing(GlobalId),
}

#[derive(Clone, Copy)]
pub(crate) struct Nested {
    pub parent: GlobalId,
    /// Whether it takes a static chain, as a hidden first parameter. One that does not is an ordinary local function.
    pub has_chain: bool,
}

#[derive(Default)]
pub(crate) struct Nesting {
    pub functions: FxHashMap<GlobalId, Nested>,
    /// What each display holds after the static chain.
    pub displays: FxHashMap<GlobalId, Vec<Shared>>,
    /// The function whose display points to a thing, and the index there.
    pub places: FxHashMap<Shared, (GlobalId, usize)>,
    /// The labels of each function that inner ones jump to, and the function of each such label.
    pub landings: FxHashMap<GlobalId, Vec<LabelId>>,
    pub label_owners: FxHashMap<LabelId, GlobalId>,
}

impl Nesting {
    pub fn has_chain(&self, function: GlobalId) -> bool {
        self.functions.get(&function).is_some_and(|nested| nested.has_chain)
    }

    pub fn share(&mut self, owner: GlobalId, thing: Shared) {
        let display = self.displays.entry(owner).or_default();
        self.places.entry(thing).or_insert_with(|| {
            display.push(thing);
            (owner, display.len())
        });
    }

    /// Gives a static chain to `user` and to each function between it and `owner`.
    pub fn link(&mut self, mut user: GlobalId, owner: GlobalId) {
        while user != owner
            && let Some(nested) = self.functions.get_mut(&user)
        {
            (nested.has_chain, user) = (true, nested.parent);
            self.displays.entry(user).or_default();
        }
    }
}
