//! Which accesses of a nest may change places when it is jammed.
//!
//! The loads of all heads come first, then the rest of the heads, then the inner loops in step, and then each tail in
//! turn. So any two accesses may change places, unless both are in the tail. If one is a store, they must be apart by
//! the memory graph, or by a check of all the bytes that each touches in a group of outer iterations. Two accesses with
//! one address need neither in these cases:
//!
//! - It is a *cell*: it stays the same in the inner loop, and each outer iteration has another.
//! - It steps through the same array in each inner loop. Each element then sees the outer iterations in their order.

use firth_ir::analysis::{Location, MemoryGraph};
use firth_ir::{Function, Node, Op};

use super::Refusal;
use super::nest::{HEAD_LOAD, INNER_COUNTER, Nest, OUTER_COUNTER, Phase};

const MAX_CHECKS: usize = 4;
const MAY_MEET: Refusal = "an outer iteration may touch what another writes";

/// An address that is known before the nest runs, but for its steps in the inner loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Span {
    pub address: Node,
    pub size: i64,
    /// Whether it may go down in the inner loop, and whether it may go up.
    pub directions: [bool; 2],
}

pub(super) struct Hazards {
    /// The pairs that must not overlap.
    pub checks: Vec<[Span; 2]>,
    /// Whether each inner loop updates the same array.
    pub shares_an_array: bool,
}

#[derive(Clone, Copy)]
struct Access {
    node: Node,
    phase: Phase,
    is_store: bool,
    address: Node,
    size: i64,
}

impl Hazards {
    pub fn new(function: &Function, memory: &MemoryGraph, nest: &Nest<'_>) -> Result<Hazards, Refusal> {
        let access = |&(phase, node): &(Phase, Node)| {
            let size = Location::read_by(function, node).or(Location::written_by(function, node))?.size as i64;
            Some(Access {
                node,
                phase,
                is_store: function.op(node) == Op::Store,
                address: function.operand(node, 0),
                size,
            })
        };
        let accesses: Vec<Access> = nest.nodes.iter().filter_map(access).collect();
        let mut hazards = Hazards { checks: Vec::new(), shares_an_array: false };
        for (index, &earlier) in accesses.iter().enumerate().filter(|(_, access)| access.phase != Phase::Tail) {
            for &later in accesses[index..].iter().filter(|later| earlier.is_store || later.is_store) {
                hazards.add(function, memory, nest, [earlier, later]).ok_or(MAY_MEET)?;
            }
        }
        if hazards.checks.len() > MAX_CHECKS { Err("too many arrays may overlap") } else { Ok(hazards) }
    }

    fn add(&mut self, function: &Function, memory: &MemoryGraph, nest: &Nest<'_>, [a, b]: [Access; 2]) -> Option<()> {
        if (a.address, a.size) == (b.address, b.size) {
            let (this, is_inner) = match nest.sources(a.address) {
                OUTER_COUNTER if b.is_store || b.phase != Phase::Head => (&nest.outer, false),
                INNER_COUNTER if (a.phase, b.phase) == (Phase::Inner, Phase::Inner) => (&nest.inner, true),
                _ => return None,
            };
            self.shares_an_array |= is_inner;
            return (this.linear_address(function, a.address)?.stride.unsigned_abs() >= a.size as u64).then_some(());
        }
        if memory.may_meet(function, a.node, b.node)
            || (a.phase == b.phase && memory.may_meet(function, b.node, a.node))
        {
            // Parts of one array would mostly fail the check.
            let [first, second] = [a, b].map(|access| memory.aliases.root(function, access.address));
            let pair = [span(function, nest, a).filter(|_| first != second)?, span(function, nest, b)?];
            if !self.checks.contains(&pair) && !self.checks.contains(&[pair[1], pair[0]]) {
                self.checks.push(pair);
            }
        }
        Some(())
    }
}

fn span(function: &Function, nest: &Nest<'_>, Access { phase, address, size, .. }: Access) -> Option<Span> {
    let directions = match nest.sources(address) & !(OUTER_COUNTER | HEAD_LOAD) {
        0 => [false; 2],
        INNER_COUNTER if phase == Phase::Inner => match nest.inner.strided_address(function, address)? {
            sum if sum.products().is_empty() => [sum.stride < 0, sum.stride > 0],
            _ => [true; 2],
        },
        _ => return None,
    };
    Some(Span { address, size, directions })
}
