//! Tells the nodes that run where the source has them from those that have moved.
//!
//! A floating node keeps the position of the first place that computed it, but it may end up in front of its loop,
//! above its branch, or in a sibling branch. Its snapshot may then describe a state that the program never reaches,
//! so debuggers must not stop there. A commit and placement both compare the block where a node was with the one where
//! it goes.

use crate::analysis::{Cfg, DominatorTree};
use crate::internal::*;
use crate::{BitSet, Block, Effect, Function, Handle, Node, Position, Table};

/// How far a node's position can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It runs when the source says.
    Exact,
    /// It came from an arm that had no pinned node, and is exact if placement puts it back under its branch.
    Conditional,
    /// Its line says where it came from, and nothing more.
    Displaced,
}

/// For each node, the first pinned one from it on in the order of the source, with the last block that lists that.
pub(super) fn anchors(function: &Function) -> Table<Node, (Block, Node)> {
    let snapshots = function.snapshots().expect("anchors serve snapshots");
    let mut at_time = Table::filled(function.node_count(), (Block::NONE, Node::NONE));
    for (block, data) in function.blocks.iter() {
        // A phi is numbered when something asks for it, not where its block starts.
        for &node in data.nodes.iter().chain([&data.terminator]).rev() {
            at_time[snapshots.time_of(node)] = (block, node);
        }
    }
    let mut next = (Block::NONE, Node::NONE);
    for anchor in at_time.values_mut().iter_mut().rev() {
        next = if anchor.1 == Node::NONE { next } else { *anchor };
        *anchor = next;
    }
    function.nodes().map(|node| at_time[snapshots.time_of(node)]).collect()
}

/// The new blocks in which the nodes of an old block keep their standing. One that cannot be reached has none.
#[derive(Clone, Copy)]
struct Destination {
    /// Its copy; or, if it is bypassed, that of the block that only it leads to.
    own: Block,
    /// If it is bypassed, the copy of a block that jumped to it.
    before: Block,
    /// The copy of the block whose branch it ends in, or whose branch led to it.
    branch: Block,
}

/// Where the nodes of a function came from, for one sweep of a commit.
pub(crate) struct Origins {
    anchors: Table<Node, (Block, Node)>,
    /// The blocks that can be reached, each with an earlier predecessor and whether it has no other.
    order: Vec<(Block, Block, bool)>,
    branched: BitSet<Block>,
    destinations: Table<Block, Destination>,
}

impl Origins {
    pub fn new(function: &Function, cfg: &Cfg) -> Origins {
        let order = cfg.order().iter().map(|&block| {
            let from = cfg.predecessors(block).iter().map(|edge| edge.from).min_by_key(|&from| cfg.rank(from));
            (block, from.unwrap_or(block), cfg.predecessors(block).len() == 1)
        });
        let mut branched = BitSet::new(function.blocks.len());
        function
            .blocks
            .iter()
            .filter(|(_, data)| data.edges.len() > 1)
            .for_each(|(block, _)| _ = branched.insert(block));
        let nowhere = Destination { own: Block::NONE, before: Block::NONE, branch: Block::NONE };
        let destinations = Table::filled(function.blocks.len(), nowhere);
        Origins { anchors: anchors(function), order: order.collect(), branched, destinations }
    }

    /// Learns which old block starts each new one, and which join their predecessors.
    pub fn expect(&mut self, function: &Function, heads: &[Block], merges: impl Fn(Block) -> bool) {
        let destinations = &mut self.destinations;
        for (copy, &head) in (0..).map(Block::new).zip(heads) {
            let next = |&block: &Block| function.blocks[block].successors().next().filter(|&next| merges(next));
            for block in std::iter::successors(Some(head), next) {
                let branch = if function.blocks[block].edges.len() > 1 { copy } else { Block::NONE };
                destinations[block] = Destination { own: copy, before: copy, branch };
            }
        }
        for &(block, from, _) in &self.order {
            if destinations[block].own == Block::NONE {
                let before = if self.branched.contains(from) { Block::NONE } else { destinations[from].before };
                destinations[block] = Destination { own: Block::NONE, before, branch: destinations[from].branch };
            }
        }
        for &(block, from, is_alone) in self.order.iter().rev() {
            if is_alone && destinations[from].own == Block::NONE && !self.branched.contains(from) {
                destinations[from].own = destinations[block].own;
            }
        }
    }

    /// Corrects the function's position, which is that of the old `node`, for a copy in its last block.
    pub fn judge(&self, function: &mut Function, node: Node) {
        let Some(&Destination { own, before, branch }) = self.destinations.get(self.anchors[node].0) else { return };
        let here = Block::new(function.blocks.len() - 1);
        let standing = match function.position.standing() {
            Standing::Exact if here == own || here == before => return,
            Standing::Exact | Standing::Conditional if here == branch => Standing::Conditional,
            _ => Standing::Displaced,
        };
        function.position = function.position.with_standing(standing);
    }
}

impl Function {
    /// Settles the standing of the nodes that were just placed. `sources` gives the block that each was in.
    pub(crate) fn follow_placement(&mut self, sources: &Table<Node, Block>, tree: &DominatorTree) {
        let Some(snapshots) = self.snapshots.as_deref() else { return };
        let mut is_copied = Table::filled(sources.len(), false);
        snapshots.stands_for.values().iter().filter_map(|node| node.some()).for_each(|node| is_copied[node] = true);
        for (block, data) in self.blocks.iter() {
            let mut last_write = Node::new(0);
            for &node in &data.nodes {
                let (original, position) = (snapshots.time_of(node), self.arena.positions[node]);
                let (source, is_conditional) = (sources[original], position.standing() == Standing::Conditional);
                let has_sunk = source != block && tree.dominates(source, block);
                self.arena.positions[node] = match () {
                    _ if source == block && !is_conditional && original >= last_write => position,
                    _ if has_sunk && is_conditional && is_copied[original] => Position::NONE,
                    _ if has_sunk && is_conditional => position.with_standing(Standing::Exact),
                    _ if has_sunk || tree.dominates(block, source) => position.displaced(),
                    _ => Position::NONE,
                };
                if self.arena.nodes[node].op.effect() == Effect::Writes {
                    last_write = original;
                }
            }
        }
    }
}
