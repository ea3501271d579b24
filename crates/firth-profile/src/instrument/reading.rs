//! When counts may be read, which decides how few counters will do.
//!
//! A thread or a signal's handler may save the counts while a function is under way. Flow is then not conserved in it,
//! and a count that follows from others by subtraction may be anything. So for coverage every count is a *sum* of
//! counters, and is zero only if they all are. A block's count is the sum of either its ways in or its ways out:
//!
//! ```text
//! x = 0;               a way in, from the counters on the sides of earlier branches
//! if (a)               ways out: `return`, and the ways out of the next line
//!     return;          counter
//! if (b) f();          ways out: a counter on each side
//! ```
//!
//! The first kind runs ahead of a thread, by code that is sure to follow. The second kind, a *lagging* block, runs behind
//! it, by code of which no other thread can tell whether it has run. Where the first kind leads to the second there is a
//! *stop*: a block with a fake arc, which takes up the difference. A call is one already.

use firth_ir::analysis::Cfg;
use firth_ir::{Function, Module, Node, Op, Payload, Position, Symbols};

use super::pieces::{Piece, Site, Way, heads_cycle};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// Only within a call that may not return, so that flow is conserved.
    AtRest,
    /// Also while a function is under way. Counts may still be merged and made early, but never late.
    Live,
    /// At any instruction, as after a crash. No block lags, and each count goes straight to memory.
    Exact,
}

const COUNTERS: &str = "__firth_profile_counters";
const LIVE_COUNTERS: &str = "__firth_profile_live_counters";

/// What lets a thread or a handler end the program while a function is in its loop.
const INTERRUPTERS: &[&str] = &["pthread_create", "thrd_create", "signal", "__sysv_signal", "sigaction"];

impl Reading {
    /// The name of the array of counters, which is how the optimizer knows the live ones.
    pub fn array_name(self) -> &'static str {
        if self == Reading::Live { LIVE_COUNTERS } else { COUNTERS }
    }

    pub fn of_array(name: &str) -> Reading {
        if name == LIVE_COUNTERS { Reading::Live } else { Reading::AtRest }
    }
}

/// Whether the counter of a `count` may be read while its function runs, so that it must not wait in a register.
pub fn is_read_live(function: &Function, symbols: &Symbols, count: Node) -> bool {
    let (array, _) = function.base_and_offset(function.operand(count, 0));
    function.symbol(array).is_some_and(|array| Reading::of_array(&symbols[array].name) == Reading::Live)
}

pub fn has_interrupter(module: &Module) -> bool {
    INTERRUPTERS.iter().any(|name| module.find(name).is_some())
}

/// Whether another thread or a handler can tell that a node has run. A call is not asked about.
pub fn is_visible(function: &Function, node: Node) -> bool {
    let op = function.op(node);
    op == Op::Asm || op.info().payload == Payload::Access && !function.access(node).is_plain()
}

/// Whether a function is likely to be in a loop at the end of the program. Even a mere profile should have that loop.
pub fn is_likely_interrupted(function: &Function, has_interrupter: bool) -> bool {
    let has_cycle = |cfg: Cfg| cfg.order().iter().any(|&block| heads_cycle(&cfg, block));
    let is_shared = |node| function.op(node) != Op::Asm && is_visible(function, node);
    (has_interrupter || function.nodes().any(is_shared)) && has_cycle(Cfg::new(function))
}

/// Puts a stop before each fork that could not lag without one, so that then all forks lag.
pub fn add_stops(blocks: Vec<Piece>, reading: Reading) -> Vec<Piece> {
    // For each block: its ways in, whether all come from forks or stops, and whether one comes from its own line.
    let mut entries = vec![(0, true, false); blocks.len()];
    entries[0].0 = 1;
    let lines: Vec<Vec<Position>> = blocks.iter().map(own_lines).collect();
    for (block, own) in blocks.iter().zip(&lines) {
        for way in &block.ways_on {
            let (count, can_lag, shares_line) = &mut entries[way.target];
            *count += 1;
            *can_lag &= block.may_leave || block.is_fork();
            *shares_line |= own.last().is_some_and(|line| lines[way.target].contains(line));
        }
    }
    let (mut stopped, mut places, mut stops) = (Vec::new(), Vec::new(), Vec::new());
    for ((mut block, own), (count, can_lag, shares_line)) in blocks.into_iter().zip(lines).zip(entries) {
        places.push(stopped.len());
        let must_lead = block.is_visible || reading == Reading::Exact;
        if let [Way { site: Site::Edge(edge), .. }, _, ..] = block.ways_on[..]
            && (must_lead || count > 1 || !can_lag)
        {
            // gcov shows a stop that has lines as a call. One without would count as a visit from another line.
            let lines = if must_lead || shares_line { std::mem::replace(&mut block.lines, own) } else { Vec::new() };
            stops.push((stopped.len(), Site::Before(edge.from, 0)));
            stopped.push(Piece { lines, frequency: block.frequency, may_leave: true, ..Piece::default() });
        }
        stopped.push(block);
    }
    stopped.iter_mut().flat_map(|block| &mut block.ways_on).for_each(|way| way.target = places[way.target]);
    for (stop, site) in stops {
        let frequency = stopped[stop].frequency;
        stopped[stop].ways_on.push(Way { target: stop + 1, site, frequency });
    }
    stopped
}

/// The lines that gcov takes a block to be on: the greatest of each run in one file.
fn own_lines(block: &Piece) -> Vec<Position> {
    let runs = block.lines.chunk_by(|a, b| a.file() == b.file());
    runs.map(|run| Position::new(run[0].file(), run.iter().map(|at| at.line()).max().unwrap_or(0), 0)).collect()
}

/// Whether the count of a way follows from others by addition, once there are stops.
pub fn is_sum(source: Option<&Piece>, target: &Piece) -> bool {
    target.is_fork() || source.is_some_and(|source| !source.is_fork() && !source.may_leave)
}
