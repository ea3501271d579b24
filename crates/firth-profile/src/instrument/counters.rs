//! Puts the code that bumps counters into a function.
//!
//! In a small loop, adding to memory chains each iteration to the last. So the busiest counters of
//! an innermost loop without calls count in variables, which start at zero on the way in and are
//! added to memory on each way out.

use std::mem::{replace, take};

use firth_ir::analysis::{ControlFlow, EdgeRef, Loop};
use firth_ir::{
    Access, AliasTag, Block, Builder, Function, Linkage, Module, Node, Op, Ordering, Position, Symbol, SymbolData,
    SymbolKind, Type, Variable,
};

use super::pieces::{Site, Way};
use super::{CounterUpdate, Instrumentation};

/// Each counter in a variable takes a register from the loop, and an addition on every way out.
const MOST_IN_VARIABLES: usize = 3;
const MOST_EXITS: usize = 4;
/// A counter stays in memory if it is expected to run less than this share of its loop's busiest.
const LEAST_SHARE: f32 = 0.3;

/// No type of the program has this class, so its typed accesses never touch a counter.
const ALIAS_CLASS: u16 = u16::MAX;

/// The counters of a module.
pub struct CounterArray {
    pub symbol: Symbol,
    pub length: u32,
    update: CounterUpdate,
    survive_signals: bool,
}

#[derive(Clone, Copy)]
enum Step {
    Bump(u32),
    Clear(Variable),
    BumpVariable(Variable),
    AddVariable(u32, Variable),
}

impl CounterArray {
    pub fn declare(module: &mut Module, options: &Instrumentation) -> CounterArray {
        let mut data = SymbolData::new("__firth_profile_counters", SymbolKind::Data, Linkage::Internal);
        data.align = 8;
        let symbol = module.declare(data);
        CounterArray { symbol, length: 0, update: options.update, survive_signals: options.survive_signals }
    }

    /// Gives each of `ways` the next counter.
    pub fn count(&mut self, function: &mut Function, flow: &ControlFlow, ways: &[Way]) {
        let counters = || (self.length..).zip(ways);
        let mut steps: Vec<(Site, Step)> = counters().map(|(counter, way)| (way.site, Step::Bump(counter))).collect();
        if function.folds && !self.survive_signals {
            let mut in_loops: Vec<(Loop, usize)> =
                (0..ways.len()).filter_map(|index| Some((loop_of(function, flow, ways[index].site)?, index))).collect();
            in_loops.sort_by(|a, b| a.0.cmp(&b.0).then(ways[b.1].frequency.total_cmp(&ways[a.1].frequency)));
            for group in in_loops.chunk_by(|a, b| a.0 == b.0) {
                let least = ways[group[0].1].frequency * LEAST_SHARE;
                let busiest = group.iter().map(|&(_, index)| index).filter(|&index| ways[index].frequency >= least);
                self.keep_in_variables(function, flow, group[0].0, busiest.take(MOST_IN_VARIABLES), &mut steps);
            }
        }
        self.length += ways.len() as u32;
        self.insert(function, flow, steps);
    }

    /// Makes the steps with these `indices`, which are in one loop, count in variables.
    fn keep_in_variables(
        &self,
        function: &mut Function,
        flow: &ControlFlow,
        this: Loop,
        indices: impl Iterator<Item = usize>,
        steps: &mut Vec<(Site, Step)>,
    ) {
        let mut nodes = flow.loops.blocks(this).iter().flat_map(|&block| &function.blocks[block].nodes);
        let exits: Vec<EdgeRef> = flow.loops.exits(function, this).collect();
        if nodes.any(|&node| matches!(function.op(node), Op::Call | Op::Asm))
            || !(1..=MOST_EXITS).contains(&exits.len())
        {
            return;
        }
        for index in indices {
            let (counter, variable) = (self.length + index as u32, function.variables.push(Type::I64));
            steps[index].1 = Step::BumpVariable(variable);
            steps.extend(flow.loops.entries(&flow.cfg, this).map(|edge| (Site::Edge(edge), Step::Clear(variable))));
            steps.extend(exits.iter().map(|&edge| (Site::Edge(edge), Step::AddVariable(counter, variable))));
        }
    }

    fn insert(&self, function: &mut Function, flow: &ControlFlow, steps: Vec<(Site, Step)>) {
        let original_blocks = function.blocks.len();
        let mut placed: Vec<((Block, usize), Step)> =
            steps.into_iter().map(|(site, step)| (place(function, flow, original_blocks, site), step)).collect();
        placed.sort_by_key(|&(place, _)| place);
        let mut builder = Builder::new(function);
        builder.set_position(Position::NONE);
        for steps in placed.chunk_by(|a, b| a.0.0 == b.0.0) {
            let block = steps[0].0.0;
            let data = &mut builder.function.blocks[block];
            let (nodes, terminator) = (take(&mut data.nodes), replace(&mut data.terminator, Node::NONE));
            builder.switch_to(block);
            let mut kept = 0;
            for &((_, index), step) in steps {
                nodes[replace(&mut kept, index)..index].iter().for_each(|&node| builder.keep(node));
                self.build(&mut builder, step);
            }
            nodes[kept..].iter().for_each(|&node| builder.keep(node));
            builder.function.blocks[block].terminator = terminator;
        }
    }

    fn build(&self, builder: &mut Builder, step: Step) {
        match step {
            Step::Bump(counter) => {
                let one = builder.int(Type::I64, 1);
                self.add(builder, counter, one);
            }
            Step::Clear(variable) => {
                let zero = builder.int(Type::I64, 0);
                builder.write(variable, zero);
            }
            Step::BumpVariable(variable) => {
                let old = builder.read(variable);
                let new = builder.binary_int(Op::Add, old, 1);
                builder.write(variable, new);
            }
            Step::AddVariable(counter, variable) => {
                let amount = builder.read(variable);
                self.add(builder, counter, amount);
            }
        }
    }

    fn add(&self, builder: &mut Builder, counter: u32, amount: Node) {
        let array = builder.symbol_address(self.symbol);
        let address = builder.offset(array, i64::from(counter) * 8);
        let access = Access::aligned(8).tagged(AliasTag::new(ALIAS_CLASS, counter + 1)).volatile(self.survive_signals);
        if self.update == CounterUpdate::Atomic {
            builder.operation(Op::AtomicAdd, Type::I64, &[address, amount], access.atomic(Ordering::Relaxed).pack());
        } else {
            let old = builder.load(Type::I64, address, access);
            let new = builder.binary(Op::Add, old, amount);
            builder.store(address, new, access);
        }
    }
}

/// The loop that `site` lies within, if that holds no other.
fn loop_of(function: &Function, flow: &ControlFlow, site: Site) -> Option<Loop> {
    let (from, to) = match site {
        Site::Before(block, _) => (block, block),
        Site::Edge(edge) => (edge.from, function.edge(edge).target),
    };
    flow.loops.innermost(from).filter(|&this| flow.loops[this].is_innermost && flow.loops.contains(this, to))
}

/// The block and the index of the node that code for `site` goes before. A critical edge is split,
/// once: after that it leads to a block beyond the original ones.
fn place(function: &mut Function, flow: &ControlFlow, original_blocks: usize, site: Site) -> (Block, usize) {
    let edge = match site {
        Site::Before(block, index) => return (block, index),
        Site::Edge(edge) => edge,
    };
    let (source, target) = (&function.blocks[edge.from], function.edge(edge).target);
    if firth_ir::Handle::index(target) >= original_blocks || flow.cfg.predecessors(target).len() == 1 {
        (target, 0)
    } else if source.edges.len() == 1 {
        (edge.from, source.nodes.len())
    } else {
        (function.split_edge(edge.from, edge.index), 0)
    }
}
