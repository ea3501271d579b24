//! Remembers the place of each formula until one of the values that it was found from moves.
//!
//! A function has a dozen variables in sight at each instruction, and an instruction moves one value or two.

use std::cell::Cell;

use firth_ir::Table;
use firth_ir::snapshot::FormulaId;
use firth_regalloc::VirtualReg;

use super::Place;
use super::holdings::Holdings;

/// Values are told apart by their numbers modulo this. To confuse two costs only a search.
const GROUPS: usize = u64::BITS as usize;

/// The groups of the values that a search has asked for.
#[derive(Default)]
pub struct Consulted(Cell<u64>);

impl Consulted {
    pub fn note(&self, value: VirtualReg) {
        self.0.update(|groups| groups | 1 << (value.index() % GROUPS));
    }
}

#[derive(Clone, Copy)]
struct Entry {
    /// [`Place::NONE`] if the formula has none.
    place: Place,
    groups: u64,
    /// When it was found. Zero is never.
    time: u32,
}

pub struct Memo {
    entries: Table<FormulaId, Entry>,
    holdings: Holdings,
    now: u32,
    /// When a value of each group last moved.
    moved_at: [u32; GROUPS],
}

impl Memo {
    pub fn new(formulas: usize) -> Memo {
        let entries = Table::filled(formulas, Entry { place: Place::NONE, groups: 0, time: 0 });
        Memo { entries, holdings: Holdings::default(), now: 1, moved_at: [0; GROUPS] }
    }

    /// Goes on to a step with these holdings.
    pub fn advance(&mut self, holdings: &Holdings) {
        self.now += 1;
        self.holdings.change_to(holdings, |value| self.moved_at[value.index() % GROUPS] = self.now);
    }

    /// What an earlier search found for `formula`, if that still holds.
    #[inline]
    pub fn get(&self, formula: FormulaId) -> Option<Place> {
        let Entry { place, mut groups, time } = self.entries[formula];
        while groups != 0 && self.moved_at[groups.trailing_zeros() as usize] <= time {
            groups &= groups - 1;
        }
        (groups == 0 && time != 0).then_some(place)
    }

    /// Records the outcome of a search, and readies `consulted` for the next.
    pub fn set(&mut self, formula: FormulaId, place: Place, consulted: &Consulted) {
        self.entries[formula] = Entry { place, groups: consulted.0.take(), time: self.now };
    }
}
