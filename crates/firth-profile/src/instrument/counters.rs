//! Puts the `count`s into a function.
//!
//! They are no ordinary accesses, so they hinder the optimizer little: it inlines, threads and converts branches as if
//! they were not there, and then [merges](super::merging) them and takes them out of loops.

use std::mem::{replace, take};

use firth_ir::analysis::ControlFlow;
use firth_ir::internal::*;
use firth_ir::{Access, Block, Builder, Data, Function, Linkage, Module, Node, Op, Ordering, Position, Symbol, Type};

use super::CounterUpdate;
use super::outline::Outline;
use super::pieces::Site;
use super::reading::Reading;

/// An array of 64-bit counters that grows as they are handed out.
pub struct CounterArray {
    pub symbol: Symbol,
    pub length: u32,
}

impl CounterArray {
    pub fn declare(module: &mut Module, name: &str) -> CounterArray {
        CounterArray { symbol: module.declare_data(name, Linkage::Internal, 8), length: 0 }
    }

    /// Defines the counters that have been handed out, as zeros.
    pub fn define(&self, module: &mut Module) -> Symbol {
        module.undefine(self.symbol);
        module.define_data(self.symbol, Data::new(u64::from(self.length) * 8, Vec::new()));
        self.symbol
    }

    /// Hands out the next counter.
    pub fn add(&mut self) -> u32 {
        self.length += 1;
        self.length - 1
    }

    /// The address of the counter with this index.
    pub fn address(&self, builder: &mut Builder<'_>, index: u32) -> Node {
        let array = builder.symbol_address(self.symbol);
        builder.offset(array, i64::from(index) * 8)
    }

    /// The index of the counter at an address, if that is one of the array's.
    pub fn index_at(&self, function: &Function, address: Node) -> Option<u32> {
        let (base, offset) = function.base_and_offset(address);
        (function.symbol(base) == Some(self.symbol)).then_some((offset / 8) as u32)
    }

    /// Gives each of the outline's counted arcs the next counter.
    pub fn count(&mut self, function: &mut Function, flow: &ControlFlow, outline: &Outline, update: CounterUpdate) {
        let ways = &outline.counters;
        let ordering = if update == CounterUpdate::Atomic { Ordering::Relaxed } else { Ordering::NotAtomic };
        let access = Access::aligned(8).volatile(outline.reading == Reading::Exact).atomic(ordering);
        let mut placed: Vec<((Block, usize), u32)> =
            ways.iter().map(|way| place(function, flow, way.site)).zip(self.length..).collect();
        self.length += ways.len() as u32;
        placed.sort_unstable();
        let mut builder = Builder::new(function);
        builder.set_position(Position::NONE);
        for counters in placed.chunk_by(|a, b| a.0.0 == b.0.0) {
            let block = counters[0].0.0;
            let data = &mut builder.function.blocks[block];
            let (nodes, terminator) = (take(&mut data.nodes), replace(&mut data.terminator, Node::NONE));
            builder.switch_to(block);
            let mut kept = 0;
            for &((_, index), counter) in counters {
                nodes[replace(&mut kept, index)..index].iter().for_each(|&node| builder.keep(node));
                let operands = [self.address(&mut builder, counter), builder.int(Type::I64, 1)];
                builder.operation(Op::Count, Type::Void, &operands, access.pack());
            }
            nodes[kept..].iter().for_each(|&node| builder.keep(node));
            builder.function.blocks[block].terminator = terminator;
        }
    }
}

/// The block and the index of the node that code for `site` goes before. A critical edge is split.
fn place(function: &mut Function, flow: &ControlFlow, site: Site) -> (Block, usize) {
    match site {
        Site::Before(block, index) => (block, index),
        Site::Edge(edge) if site.needs_split(function, &flow.cfg) => (function.split_edge(edge.from, edge.index), 0),
        Site::Edge(edge) => (function.edge(edge).target, 0),
    }
}
