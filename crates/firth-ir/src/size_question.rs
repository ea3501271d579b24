//! The payload of `object_size`.

/// What an `object_size` asks about the bytes from its operand to the end of the object that it points into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SizeQuestion {
    /// Whether the answer errs low, and is zero for an unknown object. If not, it errs high, and is then all ones.
    pub at_least: bool,
    /// Whether the answer may be computed as the program runs. If not, it is a constant.
    pub at_run_time: bool,
    /// Whether an answer that errs high ends where a `bounded` says that the object does.
    pub heeds_bounds: bool,
    /// Whether it also ends where a `bounded` says that a member does.
    pub heeds_members: bool,
}

impl SizeQuestion {
    /// The question as a node's payload.
    pub fn pack(self) -> u64 {
        let flags = [self.at_least, self.at_run_time, self.heeds_bounds, self.heeds_members];
        flags.into_iter().rev().fold(0, |bits, flag| bits << 1 | u64::from(flag))
    }

    /// The question that a payload holds.
    pub fn unpack(payload: u64) -> SizeQuestion {
        let [at_least, at_run_time, heeds_bounds, heeds_members] = [0, 1, 2, 3].map(|bit| payload >> bit & 1 != 0);
        SizeQuestion { at_least, at_run_time, heeds_bounds, heeds_members }
    }

    /// The answer that is true of every pointer.
    pub fn safe_answer(self) -> u64 {
        if self.at_least { 0 } else { u64::MAX }
    }
}
