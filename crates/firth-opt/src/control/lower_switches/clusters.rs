//! Groups neighbouring cases of a switch that one jump table or a few bit tests can serve.

use firth_ir::{Case, Edge};

/// The fewest cases that are worth a table.
const MIN_TABLE_CASES: usize = 5;
/// The most entries that a table may have for each of its cases, for speed and for size.
const MAX_SPARSENESS: u64 = 10;
const MAX_SPARSENESS_FOR_SIZE: u64 = 3;
/// How many cases in a row may leave a table too sparse before it stops looking for denser ones.
const MAX_LOOKAHEAD: usize = 64;
/// The most entries that the first table gets in front, so that its index needs no subtraction.
const MAX_PADDING: u64 = 4;
/// The fewest cases that are worth bit tests, for one, two and three targets.
const MIN_BIT_TEST_CASES: [usize; 3] = [3, 4, 6];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    /// One case.
    Range,
    Table,
    Bits,
}

/// Which jump tables may be made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tables {
    Forbidden,
    Dense,
    Sparse,
}

pub(super) struct Cluster<'a> {
    pub cases: &'a [Case],
    pub method: Method,
    /// The value whose index is zero. Those between it and the first case take the default.
    low: u64,
    /// The probability of all its cases.
    pub weight: f32,
}

impl Cluster<'_> {
    pub(super) fn low(&self) -> u64 {
        self.low
    }

    pub(super) fn high(&self) -> u64 {
        self.cases[self.cases.len() - 1].high
    }
}

/// Takes the longest cluster that starts at the lowest case, again and again.
pub(super) fn group<'a>(mut cases: &'a [Case], edges: &[Edge], tables: Tables) -> Vec<Cluster<'a>> {
    let mut shares = vec![0.0f32; edges.len()];
    cases.iter().for_each(|case| shares[case.edge as usize] += 1.0);
    let mut clusters = Vec::new();
    while !cases.is_empty() {
        let table = match tables {
            Tables::Forbidden => 1,
            Tables::Dense => table_length(cases, MAX_SPARSENESS_FOR_SIZE),
            Tables::Sparse => table_length(cases, MAX_SPARSENESS),
        };
        let (method, length) = match bit_test_length(cases) {
            bits if bits > 0 && bits >= table => (Method::Bits, bits),
            _ if table >= MIN_TABLE_CASES => (Method::Table, table),
            _ => (Method::Range, 1),
        };
        let (taken, rest) = cases.split_at(length);
        let weights = taken.iter().map(|case| edges[case.edge as usize].probability / shares[case.edge as usize]);
        let is_padded = clusters.is_empty() && method == Method::Table && taken[0].low <= MAX_PADDING;
        let low = if is_padded { 0 } else { taken[0].low };
        clusters.push(Cluster { cases: taken, method, low, weight: weights.sum() });
        cases = rest;
    }
    clusters
}

fn table_length(cases: &[Case], sparseness: u64) -> usize {
    let mut best = 1;
    for (count, last) in (1..).zip(cases) {
        if last.high - cases[0].low < count as u64 * sparseness {
            best = count;
        } else if count > best + MAX_LOOKAHEAD {
            break;
        }
    }
    best
}

fn bit_test_length(cases: &[Case]) -> usize {
    let (mut best, mut targets) = (0, Vec::new());
    for (count, last) in (1..).zip(cases).take_while(|(_, last)| last.high - cases[0].low < 64) {
        if !targets.contains(&last.edge) {
            targets.push(last.edge);
        }
        match MIN_BIT_TEST_CASES.get(targets.len() - 1) {
            Some(&least) if count >= least => best = count,
            Some(_) => {}
            None => break,
        }
    }
    best
}
