//! The Boolean expressions of the source, for condition coverage.

use crate::Block;

/// A Boolean expression, as the branches that evaluate its conditions. They come in the order of the source.
pub type Decision = Vec<Condition>;

/// An operand of `&&` or `||` that holds no such operator itself; or a whole test that has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Condition {
    /// The block that ends in the `branch` on it.
    pub block: Block,
    /// Whether that branch takes its second edge when the condition holds.
    pub is_negated: bool,
    /// What each edge leads to: the index of a later condition, or one of two greater numbers that stand for the
    /// outcomes of the whole.
    pub next: [u32; 2],
}

impl Condition {
    /// A condition.
    pub fn new(block: Block, is_negated: bool, next: [u32; 2]) -> Condition {
        Condition { block, is_negated, next }
    }
}
