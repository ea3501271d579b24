//! Load forwarding: a load takes its value from the store that wrote it, or from an earlier load of the same place.
//!
//! Each load walks back along its memory chain, within a budget. What is left after that is tried [`across_joins`].

mod across_joins;

use firth_ir::analysis::{ControlFlow, Location, MemoryClass, MemoryGraph, MemoryState, StateOrigin, Walk, Walker};
use firth_ir::internal::*;
use firth_ir::{Block, Function, Node, Op, Table, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{bytes, describe, is_plain_load};
use crate::{Context, Pass};

pub(crate) const PASS: Pass =
    Pass::new("forward-loads", "reuses what earlier stores and loads know", |function, context| {
        run(function, context, false)
    });

pub(crate) const ACROSS_JOINS: Pass =
    Pass::new("merge-loads", "forwards loads, across joins and round loops too", |function, context| {
        run(function, context, true)
    });

/// How many states a load may look at on its way to an earlier load of its place, and when it can only hope for a store.
const BUDGET_TO_LOAD: u32 = 200;
const BUDGET_TO_STORE: u32 = 40;
/// How many of the latest loads of a place are looked at.
const MAX_CANDIDATES: usize = 8;

fn run(function: &mut Function, context: &Context<'_>, across_joins: bool) -> bool {
    if !function.nodes().any(|node| function.op(node) == Op::Load) {
        return false;
    }
    let (flow, graph) = (context.flow(function), context.memory(function));
    let mut forwarder =
        Forwarder { homes: Table::new(), walker: Walker::new(graph, flow), loads: FxHashMap::default(), flow, graph };
    let (mut changed, mut remaining) = (false, Vec::new());
    // The nodes are numbered in reverse postorder, so each address is up to date by the time that it is used.
    for (node, &block) in function.source_blocks().iter() {
        function.refresh(node);
        forwarder.add_home(function, node, block);
        if is_plain_load(function, node) {
            let place = forwarder.place(function, node, function.operand(node, 0), block);
            let (value, state) = forwarder.find(function, &place, block, graph.before(node));
            match value {
                Some(value) => {
                    context.remark(function, node, || "the value of this load is already known".to_owned());
                    function.replace(node, value);
                    changed = true;
                }
                None => {
                    if context.options.remarks
                        && let Some(writer) = forwarder.obstacle(function, &place, block, state)
                    {
                        let reason = || format!("this is loaded again: {} may alias it", describe(function, writer));
                        context.missed(function, node, reason);
                    }
                    forwarder.loads.entry(place.key()).or_default().push((node, block));
                    remaining.push((node, block, state));
                }
            }
        }
    }
    changed | (across_joins && across_joins::run(function, context, &mut forwarder, &remaining))
}

/// What a load reads.
struct Place {
    location: Location,
    ty: Type,
    class: MemoryClass,
    /// Where its base is computed.
    home: Block,
}

/// A base, an offset and a chain.
type PlaceKey = (Node, i64, MemoryClass);

impl Place {
    fn key(&self) -> PlaceKey {
        (self.location.base, self.location.offset, self.class)
    }
}

struct Forwarder<'a> {
    flow: &'a ControlFlow,
    graph: &'a MemoryGraph,
    walker: Walker<'a>,
    /// For the nodes seen so far, the first block where each is available.
    homes: Table<Node, Block>,
    /// The loads that stay, by their place.
    loads: FxHashMap<PlaceKey, SmallVec<[(Node, Block); 2]>>,
}

impl Forwarder<'_> {
    fn add_home(&mut self, function: &Function, node: Node, block: Block) {
        let home = if function.is_pinned(node) { block } else { self.home_of_operands(function, node, block) };
        self.homes.push(home);
    }

    fn home_of_operands(&self, function: &Function, node: Node, fallback: Block) -> Block {
        let homes = function.operands(node).iter().map(|&operand| self.homes.get(function.resolve(operand)));
        let homes = homes.map(|home| home.copied().unwrap_or(fallback));
        self.flow.dominators.deepest(homes)
    }

    /// What `load` would read at `address`, which is available in `block`.
    fn place(&self, function: &Function, load: Node, address: Node, block: Block) -> Place {
        let ty = function.ty(load);
        let location = Location::new(function, address, ty.bytes().into(), function.access(load).tag);
        let home = match self.homes.get(location.base) {
            Some(&home) => home,
            None if function.is_pinned(location.base) => block,
            None => self.home_of_operands(function, location.base, block),
        };
        // The chain is that of the load as the analysis saw it, before its address was simplified.
        Place { location, ty, class: self.graph.class_read_by(load), home }
    }

    /// The latest load of a place that is sure to have run before `block`.
    fn earlier_load(&self, function: &Function, place: &Place, block: Block) -> Option<Node> {
        let is_usable = |&&(load, home): &&(Node, Block)| {
            self.flow.dominators.dominates(home, block) && bytes::can_extract(place.ty, function.ty(load))
        };
        Some(self.loads.get(&place.key())?.iter().rev().take(MAX_CANDIDATES).find(is_usable)?.0)
    }

    /// The write at which the last search, which ended in `state`, failed to reach an earlier load.
    fn obstacle(&self, function: &Function, place: &Place, block: Block, state: MemoryState) -> Option<Node> {
        self.earlier_load(function, place, block).and(self.graph.writer(state).or(self.walker.obstacle))
    }

    /// What a place holds in `block`, in the given state of memory; and the state where the search ended.
    fn find(
        &mut self,
        function: &mut Function,
        place: &Place,
        block: Block,
        state: MemoryState,
    ) -> (Option<Node>, MemoryState) {
        let earlier = self.earlier_load(function, place, block);
        let goal = earlier.map_or(MemoryState::NONE, |load| self.graph.before(load));
        let budget = if earlier.is_some() { BUDGET_TO_LOAD } else { BUDGET_TO_STORE };
        let walk = Walk { location: place.location, class: place.class, home: place.home, goal, budget };
        let mut state = self.walker.walk(function, state, walk);
        if let (Some(load), StateOrigin::Write(store, before)) = (earlier, self.graph.origin(state))
            && state != goal
            && copies_harmlessly(function, store, load)
            && self.walker.walk(function, before, walk) == goal
        {
            state = goal;
        }
        let value = match (earlier, self.graph.origin(state)) {
            (Some(load), _) if state == goal => Some(bytes::extract(function, place.ty, load, 0)),
            (_, StateOrigin::Write(writer, _)) => written_value(function, writer, place),
            _ => None,
        };
        (value, state)
    }
}

/// Whether a node stores what `load` gave, and so leaves that load's place as it was. Two accesses that are aligned to
/// their one size are either apart or the same.
fn copies_harmlessly(function: &Function, store: Node, load: Node) -> bool {
    let is_whole =
        |node: Node| function.access(node).is_plain() && function.access(node).align >= function.ty(load).bytes();
    function.op(store) == Op::Store
        && function.resolve(function.operand(store, 1)) == load
        && is_whole(store)
        && is_whole(load)
}

/// What a place holds just after `writer`, if that says.
fn written_value(function: &mut Function, writer: Node, place: &Place) -> Option<Node> {
    let written = Location::written_by(function, writer).filter(|written| written.covers(&place.location))?;
    let source = function.resolve(function.operand(writer, 1));
    match function.op(writer) {
        _ if !function.access(writer).is_plain() => None,
        Op::Store if bytes::can_extract(place.ty, function.ty(source)) => {
            Some(bytes::extract(function, place.ty, source, (place.location.offset - written.offset) as u64))
        }
        Op::Fill => Some(bytes::repeated(function, place.ty, function.constant(source)?)),
        _ => None,
    }
}
