//! Edits to a graph. Those that concern a node's users are only recorded, and take effect at the next commit.

use std::mem::take;

use smallvec::{SmallVec, smallvec};

use crate::internal::*;
use crate::{Attributes, Block, BlockData, Edge, Flags, Function, Handle, Node, NodeData, Op, Type, Variable};

impl Function {
    /// Makes every user of `node` use `value`, which must be available wherever `node` is used and must not itself
    /// depend on `node`. A pinned `node` leaves its block.
    #[inline]
    pub fn replace(&mut self, node: Node, value: Node) {
        let value = self.resolve(value);
        if value != node {
            self.arena.replacements.grow(self.arena.nodes.len(), Node::NONE);
            self.arena.replacements[node] = value;
        }
    }

    /// Takes a pinned node that nothing uses out of its block. It panics for a floating one.
    pub fn remove(&mut self, node: Node) {
        self.overwrite(node, NodeData::new(Op::Removed, Type::Void, &[]));
    }

    /// Changes one operand of a pinned node. It panics for a floating one, which is shared: replace that instead.
    pub fn set_operand(&mut self, node: Node, index: usize, value: Node) {
        self.begin_change(node);
        self.arena.nodes[node].operands_in_mut(&mut self.arena.lists)[index] = value;
    }

    /// Makes a block always take one of its edges.
    pub fn keep_only_edge(&mut self, block: Block, index: usize) {
        let edge = self.blocks[block].edges.swap_remove(index);
        self.jump(block, edge);
    }
}

impl Function {
    fn begin_change(&mut self, node: Node) {
        assert!(self.is_pinned(node), "a floating node is shared, and cannot change");
        self.blocks.forget_uses();
    }

    /// Gives a block of a committed function a new order. It has all the block's pinned nodes, and any floating ones
    /// that the source computes there. Those float again after the commit, but count as written in their new places.
    pub fn reorder(&mut self, block: Block, order: Vec<Node>) {
        order.iter().for_each(|&node| self.arena.nodes[node].flags |= Flags::PINNED);
        self.blocks[block].nodes = order;
    }

    /// Adds an open block.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Adds a phi to a block. The caller must add its argument to every edge that leads there.
    pub fn add_phi(&mut self, block: Block, ty: Type) -> Node {
        let phi = self.pin(NodeData::new_phi(ty, block, self.blocks[block].phis.len()));
        self.blocks[block].phis.push(phi);
        phi
    }

    /// Adds a pinned node at the end of a block, before its terminator.
    pub fn append(&mut self, block: Block, data: NodeData) -> Node {
        let node = self.pin(data);
        self.blocks[block].nodes.push(node);
        node
    }

    /// Ends a block, in place of any terminator that it had.
    pub fn terminate(&mut self, block: Block, op: Op, operands: &[Node], edges: impl IntoIterator<Item = Edge>) {
        let data = self.node_data(op, Type::Void, operands);
        match self.blocks[block].terminator.some() {
            Some(terminator) => self.overwrite(terminator, data),
            None => self.blocks[block].terminator = self.pin(data),
        }
        self.blocks[block].edges = edges.into_iter().collect();
        self.blocks[block].cases = Vec::new();
    }

    /// Ends a block with a jump.
    pub fn jump(&mut self, block: Block, edge: impl Into<Edge>) {
        self.terminate(block, Op::Jump, &[], [Edge { probability: 1.0, ..edge.into() }]);
    }

    /// Gives a block's edges probabilities in proportion to `weights`. All zero says nothing.
    pub fn set_weights(&mut self, block: Block, weights: &[f32]) {
        let total: f32 = weights.iter().sum();
        if total > 0.0 {
            for (edge, weight) in self.blocks[block].edges.iter_mut().zip(weights) {
                edge.probability = weight / total;
            }
            self.arena.nodes[self.blocks[block].terminator].flags |= Flags::WEIGHTED;
        }
    }

    /// Whether a block's edges carry given probabilities.
    pub fn is_weighted(&self, block: Block) -> bool {
        self.node(self.blocks[block].terminator).flags.has(Flags::WEIGHTED)
    }

    /// Points an edge somewhere else, keeping its probability.
    pub fn redirect(&mut self, block: Block, index: usize, to: impl Into<Edge>) {
        let edge = &mut self.blocks[block].edges[index];
        *edge = Edge { probability: edge.probability, ..to.into() };
    }

    /// Puts a new block on an edge, and returns it.
    pub fn split_edge(&mut self, block: Block, index: usize) -> Block {
        let middle = self.add_block();
        let edge = &mut self.blocks[block].edges[index];
        let onward = Edge { target: edge.target, args: take(&mut edge.args), probability: 1.0 };
        edge.target = middle;
        self.position = self.position_of(self.blocks[block].terminator);
        self.blocks[middle].terminator = self.pin(NodeData::new(Op::Jump, Type::Void, &[]));
        self.blocks[middle].edges = smallvec![onward];
        middle
    }
}

#[easy_ext::ext(Editing)]
pub impl Function {
    /// What `node` has been replaced with since the last commit, or else `node`.
    #[inline]
    fn resolve(&self, node: Node) -> Node {
        self.arena.resolve(node)
    }

    /// If `node` floats and an operand of it has been replaced, replaces it with what it folds to now, and says so.
    /// A pass that does this to each node in order sees the consequences of its own replacements before the commit.
    #[inline]
    fn refresh(&mut self, node: Node) -> bool {
        let is_stale = |&operand: &Node| self.resolve(operand) != operand;
        if self.arena.replacements.is_empty() || self.is_pinned(node) || !self.operands(node).iter().any(is_stale) {
            return false;
        }
        // A second replacement would undo the first.
        if is_stale(&node) {
            return false;
        }
        let operands: SmallVec<[Node; 3]> = self.operands(node).iter().map(|&operand| self.resolve(operand)).collect();
        self.position = self.position_of(node);
        let data = self.with_operands(*self.node(node), &operands);
        let fresh = self.make(data);
        self.replace(node, fresh);
        true
    }

    /// Forgets all nodes but the first `count`, which must not use the others. So what a pass tried in vain cannot sway
    /// the next one. A memory graph stays.
    fn discard_nodes_after(&mut self, count: usize) {
        if self.node_count() > count && !self.has_memory_graph() {
            self.arena.nodes.truncate(count);
            self.arena.positions.truncate(count);
            self.forget_stand_ins();
        }
    }

    /// Gives a pinned node other contents.
    fn overwrite(&mut self, node: Node, data: NodeData) {
        self.begin_change(node);
        self.note_lost_write(node);
        self.arena.nodes[node] = data.with_flags(data.flags | Flags::PINNED);
    }

    /// Records more that is known about a call's callee, and says whether any of it is new.
    fn add_call_attributes(&mut self, call: Node, attributes: Attributes) -> bool {
        let known = self.call_attributes(call);
        let new = (attributes | known).for_call(self.call_signature(call)).without(known);
        self.arena.nodes[call].payload |= u64::from(new.0) << 32;
        new != Attributes::NONE
    }

    /// A node for a parameter that is distinct from any other until the commit, so that it can take part in replacing
    /// the parameter's usual node.
    fn fresh_param(&mut self, ty: Type, index: usize) -> Node {
        self.append(Function::ENTRY, NodeData::new(Op::Param, ty, &[]).with_payload(index as u64));
        let nodes = &mut self.blocks[Function::ENTRY].nodes;
        nodes.rotate_right(1);
        nodes[0]
    }

    /// Adds a node that floats if it can, and else goes at the end of `block`.
    fn make_at_end(&mut self, block: Block, data: NodeData) -> Node {
        if self.can_float(&data) { self.make(data) } else { self.append(block, data) }
    }

    /// The contents for a read of a variable.
    fn read_data(&self, variable: Variable) -> NodeData {
        NodeData::new(Op::ReadVariable, self.variables[variable], &[]).with_payload(variable.index() as u64)
    }

    /// The contents for an assignment to a variable.
    fn write_data(&self, variable: Variable, value: Node) -> NodeData {
        NodeData::new(Op::WriteVariable, Type::Void, &[value]).with_payload(variable.index() as u64)
    }

    /// The operation that ends a block.
    #[inline]
    fn terminator_op(&self, block: Block) -> Op {
        self.op(self.blocks[block].terminator)
    }

    /// Moves the terminator of `from`, with its edges, to the open block `to`. That leaves `from` open.
    fn move_exit(&mut self, from: Block, to: Block) {
        let source = &mut self.blocks[from];
        let terminator = std::mem::replace(&mut source.terminator, Node::NONE);
        let (edges, cases) = (take(&mut source.edges), take(&mut source.cases));
        let target = &mut self.blocks[to];
        (target.terminator, target.edges, target.cases) = (terminator, edges, cases);
    }

    /// Moves all that the entry block holds to a new block, and returns that. The entry is left empty and open.
    fn vacate_entry(&mut self) -> Block {
        let body = self.add_block();
        self.move_exit(Function::ENTRY, body);
        self.blocks[body].nodes = take(&mut self.blocks[Function::ENTRY].nodes);
        body
    }
}
