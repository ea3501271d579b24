//! Moves loads, pinned arithmetic, pure calls and checks out of the loops in which their result cannot change.
//!
//! A load is invariant if its address is and its memory chain leads out of the loop. It may move if it is sure to run
//! anyway, or cannot trap. Float operations stay in a loop that changes their mode or clears their exceptions. Pure
//! operations need no such pass: placement moves them.

use std::cell::OnceCell;

use firth_ir::analysis::{Location, Loop, MemoryState, Walk, Walker, is_dereferenceable};
use firth_ir::internal::*;
use firth_ir::{BitSet, Block, Function, Node, Table};

use super::{describe, is_plain_load};
use crate::loops::certainty::{Certain, certain};
use crate::loops::preheader;
use crate::scalar::reuse_results::{changes_float_environment, only_computes, reads_memory, uses_float_environment};
use crate::{Context, Pass};

pub(crate) const PASS: Pass =
    Pass::new("hoist-loads", "moves invariant loads, divisions and pure calls out of loops", run);

/// How many states a load may look at.
const BUDGET: u32 = 400;
/// How many loops of a nest a node may leave at once.
const MAX_DEPTH: usize = 6;
/// A load that is not sure to run moves only if it runs in this share of the iterations.
const MIN_SHARE: f32 = 0.25;

/// The functions by which the C library finds `errno` and the tables of `<ctype.h>`. They never trap. Of other `const`
/// functions that is not known: one may be weak and missing, or use an instruction that its caller has tested for.
const HARMLESS_FUNCTIONS: [&str; 4] =
    ["__errno_location", "__ctype_b_loc", "__ctype_tolower_loc", "__ctype_toupper_loc"];

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if function.is_straight() || context.flow(function).loops.is_empty() {
        return false;
    }
    let flow = context.flow(function);
    let mut judge =
        Judge { function, context, certain: OnceCell::new(), float_changers: OnceCell::new(), walker: None };
    let mut homes: Table<Node, Block> = Table::new();
    let mut hoisted: Vec<(Loop, Node)> = Vec::new();
    for (node, &block) in function.source_blocks().iter() {
        let home = flow.dominators.deepest(function.operands(node).iter().map(|&operand| homes[operand]));
        homes.push(if function.is_pinned(node) { block } else { home });
        if (is_plain_load(function, node) || only_computes(function, node) || function.op(node).is_check())
            && let Some(this) = judge.outermost_loop_to_leave(node, block, home)
        {
            context.remark(function, node, || "moved out of its loop".to_owned());
            // To the nodes that follow it stands above the loop, though it may come from several of the loop's entries.
            homes[node] = flow.dominators.parent(flow.loops[this].header).unwrap_or(Function::ENTRY);
            hoisted.push((this, node));
        }
    }

    let mut preheaders = Table::filled(flow.loops.all().len(), Block::NONE);
    for &(this, node) in &hoisted {
        if preheaders[this] == Block::NONE {
            preheaders[this] = preheader(function, flow, this);
        }
        function.position = function.position_of(node).displaced();
        let copy = function.append(preheaders[this], *function.node(node));
        function.replace(node, copy);
    }
    !hoisted.is_empty()
}

/// Decides about the nodes whose operands are invariant. Many functions have none, so it builds its analyses late.
struct Judge<'a> {
    function: &'a Function,
    context: &'a Context<'a>,
    certain: OnceCell<Certain>,
    /// The loops that may change the float environment.
    float_changers: OnceCell<BitSet<Loop>>,
    walker: Option<Walker<'a>>,
}

impl Judge<'_> {
    /// How far out a node of `block` may go, whose operands are available in `home`.
    fn outermost_loop_to_leave(&mut self, node: Node, block: Block, home: Block) -> Option<Loop> {
        let (function, flow) = (self.function, self.context.flow(self.function));
        let (mut left, mut is_certain) = (None, true);
        for this in flow.loops.around(block).take_while(|&this| !flow.loops.contains(this, home)).take(MAX_DEPTH) {
            let certain = self.certain.get_or_init(|| certain(function, self.context));
            is_certain &= left.map_or(certain.nodes.contains(node), |inner| certain.loops.contains(inner));
            if function.op(node).is_check() && !(is_certain && certain.is_movable_check(function, node, this))
                || !(is_certain || self.may_speculate(node, block, this))
                || !self.finds_float_environment_unchanged(node, this)
                || !self.finds_memory_unchanged(node, home, this)
            {
                break;
            }
            left = Some(this);
        }
        left
    }

    /// Whether a node of `block` that is not sure to run once the loop is entered cannot trap, and often runs.
    fn may_speculate(&self, node: Node, block: Block, this: Loop) -> bool {
        let (function, context, flow) = (self.function, self.context, self.context.flow(self.function));
        let is_harmless = || match function.callee(node) {
            Some(callee) => HARMLESS_FUNCTIONS.contains(&context.symbols[callee].name.as_str()),
            None => Location::read_by(function, node)
                .is_some_and(|location| is_dereferenceable(function, context.symbols, &location)),
        };
        let is_frequent = || {
            let frequencies = context.frequencies(function);
            frequencies.of(block) >= frequencies.of(flow.loops[this].header) * MIN_SHARE
        };
        let may_run = is_harmless() && is_frequent();
        if !may_run {
            context.missed(function, node, || "this may trap, and does not run in every iteration".to_owned());
        }
        may_run
    }

    /// Whether a node rounds the same way in each iteration, and need not raise its exceptions anew.
    fn finds_float_environment_unchanged(&self, node: Node, this: Loop) -> bool {
        let (function, symbols, flow) = (self.function, self.context.symbols, self.context.flow(self.function));
        let changers = || {
            let mut loops = BitSet::default();
            for (block, data) in function.blocks.iter() {
                if data.nodes.iter().any(|&node| changes_float_environment(function, symbols, node)) {
                    flow.loops.around(block).take_while(|&outer| loops.insert(outer)).for_each(drop);
                }
            }
            loops
        };
        !uses_float_environment(function, symbols, node) || !self.float_changers.get_or_init(changers).contains(this)
    }

    /// Whether nothing in the loop writes what a node reads. Its operands are available in `home`.
    fn finds_memory_unchanged(&mut self, node: Node, home: Block, this: Loop) -> bool {
        let (function, context, flow) = (self.function, self.context, self.context.flow(self.function));
        let is_outside = |state| !flow.loops.contains(this, context.memory(function).block_of(state));
        let Some(location) = Location::read_by(function, node) else {
            return !reads_memory(function, node) || is_outside(context.memory(function).before(node));
        };
        let graph = context.memory(function);
        let (walker, class) = (self.walker.get_or_insert_with(|| Walker::new(graph, flow)), graph.class_read_by(node));
        let above = flow.dominators.parent(flow.loops[this].header);
        let goal = above.map_or(MemoryState::NONE, |above| graph.at_exit(above, class));
        let state = walker.walk(function, graph.before(node), Walk { location, class, home, goal, budget: BUDGET });
        if !is_outside(state) {
            context.missed(function, node, || match walker.obstacle.or(graph.writer(state)) {
                Some(writer) => format!("this load stays in its loop: {} may alias it", describe(function, writer)),
                None => "this load stays in its loop: the loop is too large".to_owned(),
            });
        }
        is_outside(state)
    }
}
