//! Hands out spill slots as the walk goes, and takes each back once its value is dead.
//!
//! A value that lives in one block dies at its last use. Any other dies after the last block that uses it, unless a loop
//! has begun since it got its slot and goes on beyond that block: the next round may use it again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use firth_table::Table;

use super::lives::Life;
use crate::allocation::Slot;
use crate::code::Code;
use crate::function::{Block, VirtualReg};

pub(super) struct Slots {
    of: Table<VirtualReg, Option<Slot>>,
    /// By the logarithm of their size.
    free: [Vec<Slot>; u8::BITS as usize],
    /// The rank of the current block.
    rank: u32,
    /// The global values that have slots: the last rank at which each is known to be live, and that at which it got it.
    leases: BinaryHeap<Reverse<(u32, u32, VirtualReg)>>,
    /// The ranks of the first and the last block of each loop that the walk is in.
    loops: Vec<(u32, u32)>,
}

impl Slots {
    pub fn new(code: &Code) -> Slots {
        let (free, leases, loops) = Default::default();
        Slots { of: Table::filled(code.values.len(), None), free, rank: 0, leases, loops }
    }

    pub fn of(&self, value: VirtualReg) -> Option<Slot> {
        self.of[value]
    }

    /// The slot of a value, which gets one if it has none.
    pub fn assign(&mut self, code: &Code, value: VirtualReg, life: &Life, sizes: &mut Table<Slot, u8>) -> Slot {
        *self.of[value].get_or_insert_with(|| {
            let size = code.values[value].size;
            if life.is_global {
                let since = self.rank.min(code.flow.rank[code.values[value].block]);
                self.leases.push(Reverse((life.last_rank, since, value)));
            }
            self.free[size.ilog2() as usize].pop().unwrap_or_else(|| sizes.push(size))
        })
    }

    pub fn release(&mut self, code: &Code, value: VirtualReg) {
        if let Some(slot) = self.of[value].filter(|_| code.shares_slots) {
            self.of[value] = None;
            self.free[code.values[value].size.ilog2() as usize].push(slot);
        }
    }

    pub fn advance_to(&mut self, code: &Code, block: Block) {
        self.rank = code.flow.rank[block];
        self.loops.retain(|&(_, last)| last >= self.rank);
        while let Some(&Reverse((_, since, value))) = self.leases.peek().filter(|lease| lease.0.0 < self.rank) {
            self.leases.pop();
            match self.loops.iter().filter(|&&(first, _)| first > since).map(|&(_, last)| last).max() {
                Some(last) => self.leases.push(Reverse((last, since, value))),
                None => self.release(code, value),
            }
        }
        let last = code.flow.predecessors[block].iter().map(|&from| code.flow.rank[from]).max();
        self.loops.extend(last.filter(|&last| last >= self.rank).map(|last| (self.rank, last)));
    }
}
