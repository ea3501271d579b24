//! Placement: pins every floating node, but the leaves, into a block.
//!
//! Users are placed before their operands, as in Click's global code motion (1995), but a node may get several copies:
//! hoisting what sibling branches share to their common dominator would ruin an interpreter's loop. [`choice`] picks
//! the blocks, and [`order`] the order within each.

mod choice;
mod order;

use crate::analysis::{Cfg, ControlFlow, EdgeRef, Frequencies, homes};
use crate::{Block, Flags, Function, Node, Op, Table, Target};

/// Splits the critical edges of a committed function, and pins its nodes. The result is an ordinary scheduled CFG in
/// which only leaves float and no rule runs; the new blocks and nodes are in no particular order.
pub fn place(function: &mut Function, target: &dyn Target) {
    let sources = function.source_blocks();
    let first_edge_block = function.blocks.len();
    split_critical_edges(function);
    if !std::mem::replace(&mut function.folds, false) {
        return;
    }
    let flow = ControlFlow::new(function);
    let frequencies = Frequencies::new(function, &flow);
    let earliest = homes(function, &flow.dominators);
    let mut uses = Uses::of_pinned(function);
    let mut chooser = choice::Chooser::new(&flow, &frequencies, first_edge_block, function.node_count());
    let mut schedule = order::Schedule::new(function);
    let (mut sites, mut blocks) = (Vec::new(), Vec::new());
    for node in sources.keys().rev() {
        let data = *function.node(node);
        if data.is_pinned() || data.op.is_leaf() || !uses.take(node, &mut sites) {
            continue;
        }
        sites.sort_unstable_by_key(|site| flow.dominators.rank(site.block));
        let kind = choice::Kind::of(function, node, &sites);
        let request = choice::Request {
            kind,
            cost: target.cost(data.op, data.ty),
            earliest: earliest[node],
            source: sources[node],
        };
        chooser.choose(&request, &sites, &mut blocks);

        let mut sites = sites.iter().peekable();
        for (index, &block) in blocks.iter().enumerate() {
            let copy = if index == 0 { pin_in_place(function, node) } else { duplicate(function, node) };
            while let Some(site) = sites.next_if(|site| flow.dominators.dominates(block, site.block)) {
                site.set(function, copy);
            }
            uses.add_operands(function, copy, block);
            let is_at_home = index == 0 && block == request.source && kind == choice::Kind::Ordinary;
            schedule.add(copy, block, is_at_home && !is_step(function, node));
        }
    }
    let arena = &mut function.arena;
    arena.shared.retain(|&mut node| !arena.nodes[node].is_pinned());
    schedule.apply(function);
}

/// Whether a node adds a constant to a phi. If that comes after the phi's other uses, the two can share a register.
fn is_step(function: &Function, node: Node) -> bool {
    matches!(function.op(node), Op::Add | Op::PtrAdd)
        && function.op(function.operand(node, 0)) == Op::Phi
        && function.op(function.operand(node, 1)) == Op::Const
}

fn pin_in_place(function: &mut Function, node: Node) -> Node {
    function.arena.nodes[node].flags |= Flags::PINNED;
    node
}

fn duplicate(function: &mut Function, node: Node) -> Node {
    let operands: smallvec::SmallVec<[Node; 4]> = function.operands(node).into();
    let data = function.with_operands(*function.node(node), &operands);
    function.position = function.position_of(node);
    function.pin(data)
}

fn split_critical_edges(function: &mut Function) {
    let cfg = Cfg::new(function);
    for &block in cfg.order() {
        for index in 0..function.blocks[block].edges.len() {
            let edge = &function.blocks[block].edges[index];
            let is_join = cfg.predecessors(edge.target).len() > 1 || !edge.args.is_empty();
            if is_join && function.terminator_op(block) != Op::Jump {
                function.split_edge(block, index);
            }
        }
    }
}

/// One use of a floating node by something that has its place.
#[derive(Clone, Copy)]
struct Site {
    block: Block,
    /// The user; [`Node::NONE`] for an argument on the block's only edge.
    user: Node,
    index: u32,
}

impl Site {
    fn set(self, function: &mut Function, value: Node) {
        match self.user.some() {
            Some(user) => function.set_operand(user, self.index as usize, value),
            None => function.edge_mut(EdgeRef { from: self.block, index: 0 }).args[self.index as usize] = value,
        }
    }
}

/// For each floating node, a linked list of the sites found so far.
struct Uses {
    latest: Table<Node, u32>,
    links: Vec<(Site, u32)>,
}

impl Uses {
    fn of_pinned(function: &Function) -> Uses {
        let mut uses = Uses { latest: Table::filled(function.node_count(), u32::MAX), links: Vec::new() };
        for (block, data) in function.blocks.iter() {
            data.pinned().for_each(|node| uses.add_operands(function, node, block));
            if let [edge] = &data.edges[..] {
                uses.add(function, &edge.args, Node::NONE, block);
            }
        }
        uses
    }

    fn add_operands(&mut self, function: &Function, user: Node, block: Block) {
        self.add(function, function.operands(user), user, block);
    }

    fn add(&mut self, function: &Function, values: &[Node], user: Node, block: Block) {
        for (&value, index) in values.iter().zip(0..) {
            if !function.is_pinned(value) && !function.op(value).is_leaf() {
                let earlier = std::mem::replace(&mut self.latest[value], self.links.len() as u32);
                self.links.push((Site { block, user, index }, earlier));
            }
        }
    }

    /// Puts a node's sites into `sites`, and says whether there are any.
    fn take(&self, node: Node, sites: &mut Vec<Site>) -> bool {
        sites.clear();
        let mut link = self.latest[node];
        while let Some(&(site, earlier)) = self.links.get(link as usize) {
            sites.push(site);
            link = earlier;
        }
        !sites.is_empty()
    }
}
