//! The memory graph: the states of memory in SSA form, and the [`order`] that accesses must keep.
//!
//! Memory splits into a bounded number of [`classes`], and each class has a chain of its own: a state for every node
//! that may write to it, and a phi where such states meet. A load reads one class, so it skips all writes to the others
//! at no cost. Within its class, a walk with a budget skips the writes that alias analysis rules out, round loops and
//! through joins too. Time and space are linear in the size of the function.

mod classes;
mod order;

use self::classes::Classes;
pub use self::classes::MemoryClass;
pub use self::order::may_stop;
use super::{AliasAnalysis, ControlFlow, Frontiers, Location};
use crate::{Block, Function, Handle, Node, Op, Symbols, Table};

crate::handle! {
    /// What one class of memory holds at some point.
    pub MemoryState, "m"
}

/// Where a [`MemoryState`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateOrigin {
    /// The function's caller.
    Initial,
    /// A node that may write to the class, and the state before it.
    Write(Node, MemoryState),
    /// The edges into a block, which bring different states.
    Join(Block),
}

/// The memory graph of one committed function. It holds while loads are replaced or moved.
#[derive(Debug)]
pub struct MemoryGraph {
    /// The alias analysis that it rests on.
    pub aliases: AliasAnalysis,
    classes: Classes,
    states: Table<MemoryState, (StateOrigin, Block)>,
    /// For each block and class, the states at its entry and exit.
    borders: Vec<[MemoryState; 2]>,
    /// For each load, its class and the state of that just before it.
    before: Table<Node, (MemoryClass, MemoryState)>,
}

impl MemoryGraph {
    /// Builds the graph.
    pub fn new(function: &Function, symbols: &Symbols, flow: &ControlFlow) -> MemoryGraph {
        let aliases = AliasAnalysis::new(function, symbols, &flow.cfg);
        let classes = Classes::new(function, &aliases);
        let count = classes.count();
        let mut masks = Vec::with_capacity(function.node_count() / 2);
        let mut written = Table::filled(function.blocks.len(), 0);
        for &block in flow.cfg.order() {
            for &node in &function.blocks[block].nodes {
                masks.push(classes.written_by(function, &aliases, node));
                written[block] |= masks[masks.len() - 1];
            }
        }
        let joins = joins(flow, &written, count);

        let state_count = masks.iter().chain(joins.values()).map(|mask| mask.count_ones() as usize).sum::<usize>();
        let mut states = Table::from(Vec::with_capacity(state_count + 1));
        states.push((StateOrigin::Initial, Function::ENTRY));
        let mut borders = vec![[MemoryState::new(0); 2]; function.blocks.len() * count];
        let mut before = Table::filled(function.node_count(), (MemoryClass(0), MemoryState::NONE));
        let mut masks = masks.into_iter();
        for &block in flow.cfg.order() {
            let here = block.index() * count;
            let above = flow.dominators.parent(block).unwrap_or(block).index() * count;
            for class in 0..count {
                let is_join = joins[block] >> class & 1 != 0;
                let state =
                    if is_join { states.push((StateOrigin::Join(block), block)) } else { borders[above + class][1] };
                borders[here + class] = [state; 2];
            }
            for (&node, mut mask) in function.blocks[block].nodes.iter().zip(&mut masks) {
                let read = Location::read_by(function, node).map(|location| classes.of(function, &aliases, &location));
                if let Some(class) = read.or((function.op(node) == Op::Call).then_some(MemoryClass::SHARED)) {
                    before[node] = (class, borders[here + usize::from(class.0)][1]);
                }
                while mask != 0 {
                    let state = &mut borders[here + mask.trailing_zeros() as usize][1];
                    *state = states.push((StateOrigin::Write(node, *state), block));
                    mask &= mask - 1;
                }
            }
        }
        MemoryGraph { aliases, classes, states, borders, before }
    }

    /// Every class.
    pub fn classes(&self) -> impl Iterator<Item = MemoryClass> + use<> {
        (0..self.classes.count() as u8).map(MemoryClass)
    }

    /// The class whose chain holds every write that may touch a location.
    #[inline]
    pub fn class_of(&self, function: &Function, location: &Location) -> MemoryClass {
        self.classes.of(function, &self.aliases, location)
    }

    /// The classes that a pinned node may write to.
    pub fn classes_written_by(&self, function: &Function, node: Node) -> impl Iterator<Item = MemoryClass> + use<> {
        let mask = self.classes.written_by(function, &self.aliases, node);
        self.classes().filter(move |class| mask >> class.0 & 1 != 0)
    }

    /// Where a state comes from.
    #[inline]
    pub fn origin(&self, state: MemoryState) -> StateOrigin {
        self.states[state].0
    }

    /// The node that makes a state, if one does.
    pub fn writer(&self, state: MemoryState) -> Option<Node> {
        if let StateOrigin::Write(node, _) = self.origin(state) { Some(node) } else { None }
    }

    /// The block where a state begins.
    #[inline]
    pub fn block_of(&self, state: MemoryState) -> Block {
        self.states[state].1
    }

    /// The state that a load, copy, move or call finds in the class that it reads.
    #[inline]
    pub fn before(&self, reader: Node) -> MemoryState {
        self.before[reader].1
    }

    /// The class that a load, copy or move reads.
    #[inline]
    pub fn class_read_by(&self, reader: Node) -> MemoryClass {
        self.before[reader].0
    }

    /// The state of a class where a block begins.
    #[inline]
    pub fn at_entry(&self, block: Block, class: MemoryClass) -> MemoryState {
        self.borders[block.index() * self.classes.count() + usize::from(class.0)][0]
    }

    /// The state of a class where a block ends.
    #[inline]
    pub fn at_exit(&self, block: Block, class: MemoryClass) -> MemoryState {
        self.borders[block.index() * self.classes.count() + usize::from(class.0)][1]
    }
}

/// For each block, the classes that need a phi there.
fn joins(flow: &ControlFlow, written: &Table<Block, u32>, classes: usize) -> Table<Block, u32> {
    let mut joins = Table::filled(written.len(), 0);
    let mut frontiers = Frontiers::new(&flow.cfg, &flow.dominators);
    let mut blocks = Vec::new();
    for bit in (0..classes).map(|class| 1 << class) {
        blocks.extend(flow.cfg.order().iter().filter(|&&block| written[block] & bit != 0));
        frontiers.iterate(&mut blocks, |join| joins[join] |= bit);
    }
    joins
}

/// One search for the last write to a location.
#[derive(Clone, Copy, Debug)]
pub struct Walk {
    /// What is read.
    pub location: Location,
    /// The chain to follow.
    pub class: MemoryClass,
    /// The block where the location's base is computed. The walk passes only the joins below it, since above that the
    /// base may have had another value.
    pub home: Block,
    /// A state at which to stop in any case; or [`MemoryState::NONE`].
    pub goal: MemoryState,
    /// How many states it may look at.
    pub budget: u32,
}

/// Walks the chains of the graph.
#[derive(Debug)]
pub struct Walker<'a> {
    graph: &'a MemoryGraph,
    flow: &'a ControlFlow,
    /// The last search that reached each state.
    reached: Table<MemoryState, u32>,
    search: u32,
    pending: Vec<MemoryState>,
    /// The write that last kept a walk from passing a join.
    pub obstacle: Option<Node>,
}

impl<'a> Walker<'a> {
    /// A walker for any number of walks.
    pub fn new(graph: &'a MemoryGraph, flow: &'a ControlFlow) -> Walker<'a> {
        let reached = Table::filled(graph.states.len(), 0);
        Walker { graph, flow, reached, search: 0, pending: Vec::new(), obstacle: None }
    }

    /// The earliest state, back from `state`, in which the location is sure to hold the same.
    pub fn walk(&mut self, function: &Function, mut state: MemoryState, mut walk: Walk) -> MemoryState {
        self.obstacle = None;
        while state != walk.goal && walk.budget > 0 {
            walk.budget -= 1;
            let earlier = match self.graph.origin(state) {
                StateOrigin::Write(node, earlier) if !self.graph.aliases.may_write(function, node, &walk.location) => {
                    Some(earlier)
                }
                StateOrigin::Join(block) => self.pass_join(function, state, block, &mut walk),
                _ => None,
            };
            let Some(earlier) = earlier else { break };
            state = earlier;
        }
        state
    }

    /// The state at the end of a join's dominator, if nothing on any path from there writes the location.
    fn pass_join(
        &mut self,
        function: &Function,
        join: MemoryState,
        block: Block,
        walk: &mut Walk,
    ) -> Option<MemoryState> {
        let (graph, tree) = (self.graph, &self.flow.dominators);
        let above = graph.at_exit(tree.parent(block).filter(|&above| tree.dominates(walk.home, above))?, walk.class);
        self.search += 1;
        self.reached[above] = self.search;
        self.pending.clear();
        self.pending.push(join);
        while let Some(state) = self.pending.pop() {
            if std::mem::replace(&mut self.reached[state], self.search) == self.search {
                continue;
            }
            walk.budget = walk.budget.checked_sub(1)?;
            match graph.origin(state) {
                StateOrigin::Write(node, _) if graph.aliases.may_write(function, node, &walk.location) => {
                    self.obstacle = Some(node);
                    return None;
                }
                StateOrigin::Write(_, earlier) => self.pending.push(earlier),
                StateOrigin::Join(inner) => {
                    let edges = self.flow.cfg.predecessors(inner);
                    walk.budget = walk.budget.checked_sub(edges.len() as u32 / 4)?;
                    self.pending.extend(edges.iter().map(|edge| graph.at_exit(edge.from, walk.class)));
                }
                StateOrigin::Initial => {}
            }
        }
        Some(above)
    }
}
