//! Copying blocks, for threading, rotation, unswitching and unrolling.
//!
//! It takes two steps. [`isolate`] makes the values of each region reach the rest of the function through variables.
//! After that, [`clone_region`] may copy a region any number of times and the pass may wire the copies as it likes:
//! each copy assigns the same variables, and the commit builds whatever phis that needs.

use firth_ir::analysis::{ControlFlow, EdgeRef, homes};
use firth_ir::internal::*;
use firth_ir::snapshot::Fate;
use firth_ir::{Block, Effect, Function, Handle, Node, Op, Table, Variable};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How deep an expression over a region's values is computed again outside it. A deeper one goes through a variable.
const MAX_RECOMPUTED_DEPTH: u32 = 24;

/// Whether a block may exist more than once.
pub(crate) fn can_clone(function: &Function, block: Block) -> bool {
    let data = &function.blocks[block];
    data.label.is_none()
        && function.op(data.terminator) != Op::IndirectJump
        && data.nodes.iter().all(|&node| function.op(node) != Op::Asm || function.asm(node).template.is_empty())
}

/// Closes each of some disjoint regions: afterwards nothing outside a region uses a node that is pinned inside it.
/// The function must be committed, and `flow` must describe it. Every block is dominated as before.
pub(crate) fn isolate<'a>(function: &mut Function, flow: &ControlFlow, regions: impl IntoIterator<Item = &'a [Block]>) {
    let mut region_of = Table::filled(function.blocks.len(), NO_REGION);
    for (blocks, region) in regions.into_iter().zip(0..) {
        blocks.iter().for_each(|&block| region_of[block] = region);
    }
    let mut isolator = Isolator {
        homes: homes(function, &flow.dominators),
        sources: function.source_blocks(),
        versions: function.nodes().collect(),
        region_of,
        variables: FxHashMap::default(),
        imports: FxHashMap::default(),
        reads: Vec::new(),
        writes: Vec::new(),
        function,
    };
    isolator.rewrite_floating_nodes();
    flow.cfg.order().iter().for_each(|&block| isolator.rewrite_block(block));
    isolator.rewrite_snapshots();
    let Isolator { reads, writes, .. } = isolator;
    for (block, write) in writes {
        function.blocks[block].nodes.push(write);
    }
    let reads = firth_ir::Lists::from_pairs(function.blocks.len(), &reads);
    for &block in flow.cfg.order().iter().filter(|&&block| !reads[block].is_empty()) {
        function.blocks[block].nodes.splice(0..0, reads[block].iter().copied());
    }
}

const NO_REGION: u32 = u32::MAX;

/// A floating node counts as lying in its home: the first block where its operands are available.
struct Isolator<'f> {
    function: &'f mut Function,
    region_of: Table<Block, u32>,
    homes: Table<Node, Block>,
    sources: Table<Node, Block>,
    /// What stands for each node in its own home.
    versions: Table<Node, Node>,
    variables: FxHashMap<Node, Variable>,
    /// What stands for a region's node in a block outside it.
    imports: FxHashMap<(Node, Block), Node>,
    reads: Vec<(Block, Node)>,
    writes: Vec<(Block, Node)>,
}

impl Isolator<'_> {
    fn rewrite_floating_nodes(&mut self) {
        let live = self.function.live_nodes();
        for node in self.versions.keys().filter(|&node| live.contains(node)) {
            let is_as_before =
                |&input: &Node| self.versions[input] == input && !self.is_foreign(input, self.homes[node]);
            if !self.function.is_pinned(node) && !self.function.operands(node).iter().all(is_as_before) {
                self.versions[node] = self.remake(node, self.homes[node], MAX_RECOMPUTED_DEPTH);
                // Nothing uses the old node any more, but this hands its place in the source's order to the new one.
                self.function.replace(node, self.versions[node]);
            }
        }
    }

    fn rewrite_block(&mut self, block: Block) {
        for place in 0..=self.function.blocks[block].nodes.len() {
            let data = &self.function.blocks[block];
            let node = data.nodes.get(place).copied().unwrap_or(data.terminator);
            for index in 0..self.function.operands(node).len() {
                let old = self.function.operand(node, index);
                let new = self.seen_from(old, block, MAX_RECOMPUTED_DEPTH);
                if new != old {
                    self.function.set_operand(node, index, new);
                }
            }
        }
        for index in 0..self.function.blocks[block].edges.len() {
            let edge = EdgeRef { from: block, index };
            for column in 0..self.function.edge(edge).args.len() {
                let new = self.seen_from(self.function.edge(edge).args[column], block, MAX_RECOMPUTED_DEPTH);
                self.function.edge_mut(edge).args[column] = new;
            }
        }
    }

    /// Lets debuggers see the values as the code does, but adds no variable for them.
    fn rewrite_snapshots(&mut self) {
        if self.function.snapshots().is_none() {
            return;
        }
        let is_pinned: Table<Node, bool> = self.versions.keys().map(|node| self.function.is_pinned(node)).collect();
        let region_of = |node| Some(self.region_of[*self.sources.get(node)?]);
        self.function.note_closed_regions(region_of, |node, from| match self.region_of[self.homes[node]] {
            region if region == NO_REGION || region == from => Fate::Node(self.versions[node]),
            _ if let Some(&variable) = self.variables.get(&node) => Fate::Variable(variable),
            _ if is_pinned[node] => Fate::Unknown,
            _ => Fate::Recomputed,
        });
    }

    /// A floating node over its operands as `block` sees them.
    fn remake(&mut self, node: Node, block: Block, depth: u32) -> Node {
        let mut operands: SmallVec<[Node; 3]> = SmallVec::from_slice(self.function.operands(node));
        operands.iter_mut().for_each(|operand| *operand = self.seen_from(*operand, block, depth));
        if operands[..] == *self.function.operands(node) {
            return node;
        }
        self.function.position = self.function.position_of(node);
        let data = self.function.with_operands(*self.function.node(node), &operands);
        let remade = self.function.share(data);
        self.function.note_stand_ins([remade], node);
        remade
    }

    /// Whether `node` lies in a region that `block` is not in.
    #[inline]
    fn is_foreign(&self, node: Node, block: Block) -> bool {
        let region = self.region_of[self.homes[node]];
        region != NO_REGION && region != self.region_of[block] && !self.function.op(node).is_leaf()
    }

    #[inline]
    fn seen_from(&mut self, node: Node, block: Block, depth: u32) -> Node {
        if self.is_foreign(node, block) { self.import(node, block, depth) } else { self.versions[node] }
    }

    fn import(&mut self, node: Node, block: Block, depth: u32) -> Node {
        if let Some(&known) = self.imports.get(&(node, block)) {
            return known;
        }
        let (data, region) = (self.function.node(node), self.region_of[self.homes[node]]);
        let is_free = data.op.is_test() || (data.op == Op::PtrAdd && self.function.op(data.operand(1)) == Op::Const);
        let recompute = !data.is_pinned() && depth > 0 && (is_free || self.region_of[self.sources[node]] != region);
        let import = if recompute { self.remake(node, block, depth - 1) } else { self.read(node, block) };
        self.imports.insert((node, block), import);
        import
    }

    fn read(&mut self, node: Node, block: Block) -> Node {
        let function = &mut *self.function;
        function.position = function.position_of(node);
        let variable = *self.variables.entry(node).or_insert_with(|| {
            let variable = function.variables.push(function.ty(node));
            self.writes.push((self.homes[node], function.pin(function.write_data(variable, self.versions[node]))));
            variable
        });
        let read = function.pin(function.read_data(variable));
        self.reads.push((block, read));
        read
    }
}

/// What became of a region's blocks and nodes in one copy of it.
pub(crate) struct RegionCopy {
    blocks: FxHashMap<Block, Block>,
    nodes: FxHashMap<Node, Node>,
}

impl RegionCopy {
    /// The copy of a block of the region; any other block is its own.
    pub(crate) fn block(&self, block: Block) -> Block {
        self.blocks.get(&block).copied().unwrap_or(block)
    }

    /// The copy of a node that the region holds or uses; one that does not depend on the region is its own.
    pub(crate) fn node(&self, node: Node) -> Node {
        self.nodes.get(&node).copied().unwrap_or(node)
    }
}

/// Copies an isolated region. Edges within it lead to the copies, and edges that leave it lead where they did.
/// Nothing leads to the copy yet.
pub(crate) fn clone_region(function: &mut Function, region: &[Block]) -> RegionCopy {
    let mut copy = RegionCopy { blocks: FxHashMap::default(), nodes: FxHashMap::default() };
    let mut nodes = Vec::new();
    for &block in region {
        let twin = function.add_block();
        copy.blocks.insert(block, twin);
        for index in 0..function.blocks[block].phis.len() {
            let phi = function.blocks[block].phis[index];
            function.position = function.position_of(phi);
            copy.nodes.insert(phi, function.add_phi(twin, function.ty(phi)));
        }
        let data = &function.blocks[block];
        nodes.extend(data.nodes.iter().chain([&data.terminator]));
    }
    add_floating_inputs(function, region, &mut nodes, &mut copy);

    // Copying in the order of the numbers keeps the order of the source, and puts floating nodes after their operands.
    nodes.sort_unstable();
    for &node in &nodes {
        let operands: SmallVec<[Node; 4]> = function.operands(node).iter().map(|&input| copy.node(input)).collect();
        if function.is_pinned(node) || operands[..] != *function.operands(node) {
            function.position = function.position_of(node);
            let data = function.with_operands(*function.node(node), &operands);
            copy.nodes.insert(node, if data.is_pinned() { function.pin(data) } else { function.share(data) });
        }
    }
    for &block in region {
        let mut data = function.blocks[block].clone();
        for node in data.nodes.iter_mut().chain([&mut data.terminator]) {
            // A pinned node may have been given an operand that is younger than itself.
            for index in 0..function.operands(*node).len() {
                function.set_operand(copy.node(*node), index, copy.node(function.operand(*node, index)));
            }
            *node = copy.node(*node);
        }
        data.phis.iter_mut().for_each(|phi| *phi = copy.node(*phi));
        for edge in &mut data.edges {
            edge.target = copy.block(edge.target);
            edge.args.iter_mut().for_each(|arg| *arg = copy.node(*arg));
        }
        function.blocks[copy.block(block)] = data;
    }
    function.note_copied_region(&copy.nodes, copy.node(function.blocks[region[0]].terminator));
    copy
}

/// Extends `nodes`, a region's pinned nodes, with the floating ones that it uses and that may depend on it.
fn add_floating_inputs(function: &Function, region: &[Block], nodes: &mut Vec<Node>, copy: &mut RegionCopy) {
    let blocks = || region.iter().map(|&block| &function.blocks[block]);
    let values = blocks().flat_map(|data| data.pinned()).filter(|&node| function.op(node).effect() != Effect::Ends);
    let Some(oldest) = values.map(Node::index).min() else { return };
    let mut pending: Vec<Node> = nodes.iter().flat_map(|&node| function.operands(node)).copied().collect();
    pending.extend(blocks().flat_map(|data| &data.edges).flat_map(|edge| &edge.args));
    while let Some(node) = pending.pop() {
        let may_depend = node.index() > oldest && !function.is_pinned(node) && !function.op(node).is_leaf();
        if may_depend && copy.nodes.insert(node, node).is_none() {
            nodes.push(node);
            pending.extend(function.operands(node));
        }
    }
}
