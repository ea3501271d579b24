//! Writes the [`MemoryGraph`] into the IR, for people to read and for the interpreter to check: each access gets an edge to just what it may conflict with.
//!
//! For each class of memory it keeps the *frontier*: the writes that a later access may have to follow. An access
//! follows those of them that alias analysis cannot rule out, and a write also follows the reads of its own block that
//! it may disturb. Where frontiers meet, the class gets a phi. Frontiers and `sync`s are bounded, so the pass is
//! linear.
//!
//! Any order of a block that respects these edges and the operands computes the same. A commit drops them again.

use firth_ir::analysis::{
    ControlFlow, Location, MemoryClass, MemoryGraph, MemoryState, StateOrigin, Walk, Walker, homes,
};
use firth_ir::internal::*;
use firth_ir::{Block, Function, Node, NodeData, Op, Table, Type};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{describe, may_stop};
use crate::{Context, Pass};

pub(crate) const PASS: Pass =
    Pass::new("parallelize-memory", "shows which accesses are independent", |function, context| {
        // In the pipeline the step is only a place at which to dump: passes read the analysis itself.
        if context.options.passes.is_some() {
            build(function, context);
        }
        false
    });

/// The most writes in a frontier and reads in a block that are told apart. More are joined by a `sync`.
const MAX_FRONTIER: usize = 24;
/// A `sync` with more inputs is not merged into the next one, or each would hold all that came before it.
const MAX_FLATTENED: usize = MAX_FRONTIER;
/// How many states a load may look at to skip the joins before it.
const BUDGET: u32 = 100;

/// A memory phi or the initial memory first, or else a write that stands for all before it; then later writes.
type Frontier = SmallVec<[Node; 4]>;

/// Writes the edges into a committed function, unless it has them.
pub(crate) fn build(function: &mut Function, context: &Context<'_>) {
    if function.has_memory_graph() {
        return;
    }
    let (flow, graph) = (context.flow(function), context.memory(function));
    let mut builder = GraphBuilder {
        homes: homes(function, &flow.dominators),
        walker: Walker::new(graph, flow),
        exits: Table::filled(function.blocks.len(), Table::new()),
        initial: function.share(NodeData::new(Op::InitialMemory, Type::Memory, &[])),
        phis: FxHashMap::default(),
        unfilled: Vec::new(),
        context,
        flow,
        graph,
        function,
    };
    flow.cfg.order().iter().for_each(|&block| builder.visit(block));
    builder.fill_phis();
}

struct GraphBuilder<'a> {
    function: &'a mut Function,
    context: &'a Context<'a>,
    flow: &'a ControlFlow,
    graph: &'a MemoryGraph,
    walker: Walker<'a>,
    homes: Table<Node, Block>,
    initial: Node,
    /// The frontiers at the end of each block so far. [`Node::NONE`] stands for the phi of the nearest join.
    exits: Table<Block, Table<MemoryClass, Frontier>>,
    phis: FxHashMap<MemoryState, Node>,
    unfilled: Vec<(Block, MemoryClass)>,
}

impl GraphBuilder<'_> {
    fn visit(&mut self, block: Block) {
        let graph = self.graph;
        let at_entry = |class| match self.flow.dominators.parent(block) {
            None => smallvec![self.initial],
            Some(_) if graph.origin(graph.at_entry(block, class)) == StateOrigin::Join(block) => {
                smallvec![Node::NONE]
            }
            Some(above) => self.exits[above][class].clone(),
        };
        self.exits[block] = graph.classes().map(at_entry).collect();
        let (mut reads, mut last_stop) = (Vec::new(), None);
        for node in self.function.blocks[block].nodes.clone() {
            let stops = may_stop(self.function, node);
            if !stops && !graph.aliases.touches_memory(self.function, node) {
                continue;
            }
            let mut inputs = self.writes_before(node, block);
            inputs.extend(reads.iter().copied().filter(|&read| self.conflict(read, node)));
            inputs.extend(last_stop.filter(|&stop| graph.must_follow(self.function, stop, node)));
            let state = self.join(inputs);
            self.function.set_memory_input(node, state);
            last_stop = stops.then_some(node).or(last_stop);

            let mut writes = false;
            for class in graph.classes_written_by(self.function, node) {
                self.add_write(block, class, node);
                writes = true;
            }
            if !writes || Location::read_by(self.function, node).is_some() {
                reads.push(node);
            }
            if reads.len() > MAX_FRONTIER {
                reads = vec![self.join(reads.drain(..).collect())];
            }
        }
    }

    /// Whether `node` must follow `earlier`, which is an access or a `sync` of some.
    fn conflict(&self, earlier: Node, node: Node) -> bool {
        match self.function.op(earlier) {
            Op::Sync => self.function.op(node) != Op::Load || self.function.has_effect(node),
            _ => self.graph.aliases.conflict(self.function, earlier, node),
        }
    }

    fn writes_before(&mut self, node: Node, block: Block) -> Frontier {
        let mut sources: SmallVec<[(Block, MemoryClass); 4]> =
            self.graph.classes_written_by(self.function, node).map(|class| (block, class)).collect();
        if let Some(location) = Location::read_by(self.function, node) {
            let class = self.graph.class_read_by(node);
            let walk =
                Walk { location, class, home: self.homes[location.base], goal: MemoryState::NONE, budget: BUDGET };
            let state = self.walker.walk(self.function, self.graph.before(node), walk);
            if let Some(writer) = self.graph.writer(state).or(self.walker.obstacle) {
                self.context
                    .missed(self.function, node, || format!("{} may alias this", describe(self.function, writer)));
            }
            sources.push((self.graph.block_of(state), class));
        } else if sources.is_empty() {
            sources.push((block, MemoryClass::SHARED));
        }
        let mut inputs = Frontier::new();
        for (source, class) in sources {
            let frontier = &self.exits[source][class];
            let count = inputs.len();
            inputs.extend(frontier[1..].iter().copied().filter(|&write| self.conflict(write, node)));
            // Each write of a frontier follows its first entry already.
            if inputs.len() == count {
                inputs.push(self.base(source, class));
            }
        }
        inputs
    }

    fn add_write(&mut self, block: Block, class: MemoryClass, node: Node) {
        let function = &*self.function;
        let frontier = &mut self.exits[block][class];
        let written = Location::written_by(function, node).filter(|_| function.access(node).is_plain());
        let is_covered = |earlier: Node| {
            let earlier = Location::written_by(function, earlier);
            written
                .zip(earlier)
                .is_some_and(|(written, earlier)| written.covers(&earlier) && written.tag == earlier.tag)
        };
        let first = frontier.remove(0);
        frontier.retain(|&mut earlier| !is_covered(earlier));
        frontier.insert(0, first);
        frontier.push(node);
        if frontier.len() > MAX_FRONTIER || function.op(node) == Op::Call {
            let all = self.whole(block, class);
            self.exits[block][class] = smallvec![all];
        }
    }

    /// The state in which all of a frontier is done.
    fn whole(&mut self, block: Block, class: MemoryClass) -> Node {
        match &self.exits[block][class][1..] {
            [] => self.base(block, class),
            writes => self.join(writes.into()),
        }
    }

    /// The first entry of a frontier. A phi is only made when something needs it.
    fn base(&mut self, block: Block, class: MemoryClass) -> Node {
        self.exits[block][class][0].some().unwrap_or_else(|| {
            let mut state = self.graph.at_entry(block, class);
            while let StateOrigin::Write(_, earlier) = self.graph.origin(state) {
                state = earlier;
            }
            *self.phis.entry(state).or_insert_with(|| {
                self.unfilled.push((self.graph.block_of(state), class));
                self.function.add_phi(self.graph.block_of(state), Type::Memory)
            })
        })
    }

    fn fill_phis(&mut self) {
        // In the order in which they were made, which is that of their columns.
        let mut done = 0;
        while let Some(&(block, class)) = self.unfilled.get(done) {
            for &edge in self.flow.cfg.predecessors(block) {
                let state = self.whole(edge.from, class);
                self.function.edge_mut(edge).args.push(state);
            }
            done += 1;
        }
    }

    /// A `sync` in normal form: flat up to a size, sorted, without what another input follows, and gone if one is left.
    fn join(&mut self, inputs: Frontier) -> Node {
        let function = &*self.function;
        let parts = |state: Node| -> Frontier {
            let is_small_sync = function.op(state) == Op::Sync && function.operands(state).len() <= MAX_FLATTENED;
            if is_small_sync { function.operands(state).into() } else { smallvec![state] }
        };
        let mut flat: Frontier = inputs.into_iter().flat_map(parts).collect();
        flat.sort_unstable();
        flat.dedup();
        let mut implied: Vec<Node> =
            flat.iter().filter_map(|&input| function.memory_input(input)).flat_map(parts).collect();
        implied.extend((flat.len() > 1).then_some(self.initial));
        implied.sort_unstable();
        flat.retain(|input| implied.binary_search(input).is_err());
        match flat[..] {
            [only] => only,
            _ => {
                let data = self.function.node_data(Op::Sync, Type::Memory, &flat);
                self.function.share(data)
            }
        }
    }
}
