//! The payload of `object_size`.

/// What an `object_size` asks about the bytes from its operand to the end of the object that it points into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SizeQuestion {
    /// Whether the answer errs low, and is zero for an unknown object. If not, it errs high, and is then all ones.
    pub at_least: bool,
    /// Whether the answer may be computed as the program runs. If not, it is a constant.
    pub at_run_time: bool,
}

impl SizeQuestion {
    /// The question as a node's payload.
    pub fn pack(self) -> u64 {
        u64::from(self.at_least) | u64::from(self.at_run_time) << 1
    }

    /// The question that a payload holds.
    pub fn unpack(payload: u64) -> SizeQuestion {
        SizeQuestion { at_least: payload & 1 != 0, at_run_time: payload & 2 != 0 }
    }

    /// The answer that is true of every pointer.
    #[doc(hidden)]
    pub fn safe_answer(self) -> u64 {
        if self.at_least { 0 } else { u64::MAX }
    }
}
