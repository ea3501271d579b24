//! The seven histograms: what their counters mean, and how two runs add up. The runtime has the same rules.
//!
//! The commonest values are found as by Misra and Gries (*Finding repeated elements*, 1982): a table has a few entries,
//! and a value that finds no room cancels out against all of them. So a count is never too high, and is too low by at
//! most a fifth of the total, after any number of merges.

/// How many values a table holds.
const ENTRIES: usize = 4;
/// How many bytes of a callee's name its entry holds, after the count and the callee's identity.
pub(crate) const NAME_BYTES: usize = 48;

/// What a [`Histogram`] records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HistogramKind {
    /// How often a quotient is zero, one, and anything else.
    Interval,
    /// How often a value is not a power of two, and how often it is.
    PowerOfTwo,
    /// The number of values, and a table of the commonest.
    SingleValue,
    /// The same for the steps from one value to the next. One more counter holds the latest value.
    ConstantDelta,
    /// The same for callees.
    IndirectCall,
    /// The sum of the values, and their number.
    Average,
    /// The bitwise or of the values.
    BitwiseOr,
}

use HistogramKind::*;

impl HistogramKind {
    pub(crate) const ALL: [HistogramKind; 7] =
        [Interval, PowerOfTwo, SingleValue, ConstantDelta, IndirectCall, Average, BitwiseOr];

    /// Its name, the tag of its records, and the number of words in each entry of its table, if it has one. The tags
    /// are GCC's, which has none left for the constant delta.
    const fn row(self) -> (&'static str, u32, usize) {
        match self {
            Interval => ("interval", 0x01a3_0000, 0),
            PowerOfTwo => ("power_of_two", 0x01a5_0000, 0),
            SingleValue => ("single_value", 0x01a7_0000, 2),
            ConstantDelta => ("constant_delta", 0x01f1_0000, 2),
            IndirectCall => ("indirect_call", 0x01a9_0000, 2 + NAME_BYTES / 8),
            Average => ("average", 0x01ab_0000, 0),
            BitwiseOr => ("bitwise_or", 0x01ad_0000, 0),
        }
    }

    /// Its name, such as `power_of_two`.
    pub fn name(self) -> &'static str {
        self.row().0
    }

    pub(crate) fn tag(self) -> u32 {
        self.row().1
    }

    /// How many counters one histogram has.
    pub(crate) fn width(self) -> usize {
        match self {
            Interval => 3,
            PowerOfTwo | Average => 2,
            BitwiseOr => 1,
            SingleValue | IndirectCall | ConstantDelta => self.table().end + usize::from(self == ConstantDelta),
        }
    }

    fn table(self) -> std::ops::Range<usize> {
        1..1 + ENTRIES * self.row().2
    }

    /// Adds the histograms in `from`, each so many times, to those in `to`.
    pub(crate) fn merge(self, to: &mut [u64], from: &[u64], weight: u64) {
        let add = |to: &mut u64, from: u64| *to = to.saturating_add(from.saturating_mul(weight));
        for (to, from) in to.chunks_exact_mut(self.width()).zip(from.chunks_exact(self.width())) {
            match self {
                Interval | PowerOfTwo | Average => to.iter_mut().zip(from).for_each(|(to, &from)| add(to, from)),
                BitwiseOr => to[0] |= from[0],
                SingleValue | ConstantDelta | IndirectCall => {
                    add(&mut to[0], from[0]);
                    for entry in from[self.table()].chunks_exact(self.row().2) {
                        tally(&mut to[self.table()], entry, entry[0].saturating_mul(weight));
                    }
                }
            }
        }
    }
}

/// Counts the value of `new` so many times in a table of entries like it.
fn tally(table: &mut [u64], new: &[u64], count: u64) {
    if let Some(entry) = table.chunks_exact_mut(new.len()).find(|entry| entry[0] > 0 && entry[1] == new[1]) {
        entry[0] = entry[0].saturating_add(count);
        return;
    }
    let cancelled = table.iter().step_by(new.len()).copied().fold(count, u64::min);
    table.iter_mut().step_by(new.len()).for_each(|count| *count -= cancelled);
    if let Some(entry) = table.chunks_exact_mut(new.len()).find(|entry| entry[0] == 0 && count > cancelled) {
        entry.copy_from_slice(new);
        entry[0] = count - cancelled;
    }
}

/// What the values at one place were like.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Histogram {
    /// What it records.
    pub kind: HistogramKind,
    pub(crate) counters: Vec<u64>,
}

/// One of the commonest values.
pub(crate) struct Entry {
    pub count: u64,
    pub value: u64,
    /// For a callee that was instrumented, the start of its name.
    pub name: String,
}

impl Histogram {
    /// How many values it has seen, if it counts them.
    pub fn total(&self) -> Option<u64> {
        match self.kind {
            Interval | PowerOfTwo => Some(self.counters.iter().copied().fold(0, u64::saturating_add)),
            SingleValue | ConstantDelta | IndirectCall => Some(self.counters[0]),
            Average => Some(self.counters[1]),
            BitwiseOr => None,
        }
    }

    /// Its contents, each number with what it stands for.
    pub fn rows(&self) -> Vec<(String, u64)> {
        let labelled =
            |labels: &[&str]| labels.iter().map(|&label| label.to_owned()).zip(self.counters.clone()).collect();
        let label = |entry: &Entry| match self.kind {
            IndirectCall if entry.name.is_empty() => "(not instrumented)".to_owned(),
            IndirectCall => entry.name.clone(),
            _ => (entry.value as i64).to_string(),
        };
        match self.kind {
            Interval => labelled(&["0", "1", "other"]),
            PowerOfTwo => labelled(&["no", "yes"]),
            Average => labelled(&["sum", "count"]),
            BitwiseOr => vec![("alignment".to_owned(), self.alignment())],
            _ => self.entries().iter().map(|entry| (label(entry), entry.count)).collect(),
        }
    }

    /// Empties its table, unless that would be the same for any order of the values.
    pub(crate) fn forget_order(&mut self) {
        if matches!(self.kind, SingleValue | ConstantDelta | IndirectCall) {
            let kept = self.entries().iter().map(|entry| entry.count).fold(0, u64::saturating_add);
            if self.kind == ConstantDelta || Some(kept) != self.total() {
                self.counters[self.kind.table()].fill(0);
            }
        }
    }

    /// The greatest power of two that divides all values.
    pub(crate) fn alignment(&self) -> u64 {
        1 << self.counters[0].trailing_zeros().min(63)
    }

    /// The share of the total that `count` is.
    pub(crate) fn share(&self, count: u64) -> f32 {
        (count as f32 / self.total().unwrap_or(0).max(1) as f32).min(1.0)
    }

    /// The entries of its table, the commonest first.
    pub(crate) fn entries(&self) -> Vec<Entry> {
        let entries = self.counters[self.kind.table()].chunks_exact(self.kind.row().2).map(|entry| {
            let name = entry[2..].iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
            Entry { count: entry[0], value: entry[1], name: String::from_utf8_lossy(&name.collect::<Vec<_>>()).into() }
        });
        let mut entries: Vec<Entry> = entries.filter(|entry| entry.count > 0).collect();
        entries.sort_by_key(|entry| (std::cmp::Reverse(entry.count), entry.value));
        entries
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_finds_no_room_cancels_out() {
        let mut sum = vec![100, 70, 1, 15, 2, 10, 3, 5, 4];
        SingleValue.merge(&mut sum, &[30, 10, 1, 20, 9, 0, 0, 0, 0], 2);
        let rows = Histogram { kind: SingleValue, counters: sum }.rows();
        assert_eq!(rows, [("1", 85), ("9", 35), ("2", 10), ("3", 5)].map(|(value, count)| (value.to_owned(), count)));
    }
}
