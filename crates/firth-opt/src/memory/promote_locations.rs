//! Keeps a location that a loop writes in a register while the loop runs.
//!
//! If nothing else in the loop may write the location, it is loaded once in front and its loads become reads of a
//! variable. If nothing else may read it either, and the loop cannot be left before it is stored, the stores move to
//! the exits. So no path gets a store that it did not have.

use firth_ir::analysis::{Alias, AliasAnalysis, ControlFlow, EdgeRef, Location, Loop, is_dereferenceable};
use firth_ir::internal::*;
use firth_ir::{Access, BitSet, Block, Function, Node, NodeData, Op, Table, Type};
use rustc_hash::FxHashMap;

use super::{describe, may_stop};
use crate::loops::{certainty::certain, preheader};
use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("promote-locations", "keeps what a loop stores in a register", run);

/// The same, for the few functions in which the vectorizers have left it new work.
pub(crate) const OF_VECTORS: Pass = Pass::new(PASS.name, PASS.summary, |function, context| {
    let loops = &context.flow(function).loops;
    let stores_to_one_place = |this: Loop| {
        loops.blocks(this).iter().flat_map(|&block| &function.blocks[block].nodes).any(|&node| {
            function.op(node) == Op::Store
                && function.ty(function.operand(node, 1)).is_vector()
                && !loops.contains(this, context.homes(function)[function.operand(node, 0)])
        })
    };
    loops.all().filter(|&this| loops[this].is_innermost).any(stores_to_one_place) && run(function, context)
});

/// The most pinned nodes of a loop that is looked at, the most locations tried, and the most promoted in one.
const MAX_NODES: usize = 400;
const MAX_TRIED: usize = 24;
const MAX_PROMOTED: usize = 8;
/// The most exits that get copies of a store.
const MAX_EXITS: usize = 6;

struct Promotion {
    this: Loop,
    /// The location's loads and stores, a store first.
    accesses: Vec<Node>,
    sinks_stores: bool,
    /// Whether the loop may read the value from before it.
    needs_load: bool,
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let flow = context.flow(function);
    let stores_in_loop = |&block: &Block| {
        flow.loops.depth(block) > 0 && function.blocks[block].nodes.iter().any(|&node| function.op(node) == Op::Store)
    };
    if !flow.cfg.order().iter().any(stores_in_loop) {
        return false;
    }
    let mut planner = Planner {
        aliases: &context.memory(function).aliases,
        homes: context.homes(function),
        certain: certain(function, context).nodes,
        taken: BitSet::new(function.node_count()),
        function,
        context,
        flow,
    };
    let promotions: Vec<Promotion> = flow.loops.all().rev().flat_map(|this| planner.plan(this)).collect();
    apply(function, flow, &promotions);
    !promotions.is_empty()
}

struct Planner<'a> {
    function: &'a Function,
    context: &'a Context<'a>,
    flow: &'a ControlFlow,
    aliases: &'a AliasAnalysis,
    homes: &'a Table<Node, Block>,
    certain: BitSet<Node>,
    /// The accesses that an outer loop has promoted.
    taken: BitSet<Node>,
}

impl Planner<'_> {
    fn plan(&mut self, this: Loop) -> Vec<Promotion> {
        let (function, loops) = (self.function, &self.flow.loops);
        let nodes = loops.blocks(this).iter().take(MAX_NODES).flat_map(|&block| &function.blocks[block].nodes);
        let nodes: Vec<Node> = nodes.copied().take(MAX_NODES).collect();
        let (mut promotions, mut tried) = (Vec::new(), Vec::new());
        if nodes.len().max(loops.blocks(this).len()) >= MAX_NODES {
            return promotions;
        }
        for &store in nodes.iter().filter(|&&node| function.op(node) == Op::Store && function.access(node).is_plain()) {
            let address = function.operand(store, 0);
            if self.taken.contains(store) || loops.contains(this, self.homes[address]) || tried.contains(&address) {
                continue;
            }
            tried.push(address);
            if let Some(promotion) = self.plan_location(this, &nodes, store) {
                promotion.accesses.iter().for_each(|&access| _ = self.taken.insert(access));
                self.context.remark(function, store, || "kept in a register through the loop".to_owned());
                promotions.push(promotion);
            }
            if tried.len() == MAX_TRIED || promotions.len() == MAX_PROMOTED {
                break;
            }
        }
        promotions
    }

    fn plan_location(&self, this: Loop, nodes: &[Node], store: Node) -> Option<Promotion> {
        let (function, flow, aliases) = (self.function, self.flow, self.aliases);
        let location = Location::written_by(function, store)?;
        let (mut accesses, mut is_watched) = (vec![store], false);
        for &node in nodes.iter().filter(|&&node| node != store) {
            let own = Location::read_by(function, node).or(Location::written_by(function, node));
            let is_same = own
                .is_some_and(|own| aliases.alias(function, &own, &location) == Alias::Must && own.tag == location.tag);
            if is_same
                && accessed_type(function, node) == accessed_type(function, store)
                && function.access(node).is_plain()
            {
                accesses.push(node);
            } else if aliases.may_write(function, node, &location) {
                let reason = || format!("this stays in memory: {} may alias it", describe(function, node));
                self.context.missed(function, store, reason);
                return None;
            } else {
                // A store of another type may take the bytes over, and a pointer may lead into a slot that ends.
                is_watched |= aliases.may_read(function, node, &location)
                    || aliases.may_write(function, node, &location.untyped())
                    || function.op(node) == Op::SlotEnd && function.slot(location.base).is_none()
                    || may_stop(function, node) && !function.op(node).is_check() && !is_in_frame(function, node);
            }
        }
        let exits: Vec<EdgeRef> = flow.loops.exits(function, this).collect();
        let stores = || accesses.iter().filter(|&&node| function.op(node) == Op::Store);
        let is_stored_before =
            |exit: &EdgeRef| stores().any(|&store| flow.dominators.dominates(self.homes[store], exit.from));
        let can_split = |exit: &EdgeRef| function.terminator_op(exit.from) != Op::IndirectJump;
        let sinks_stores = !is_watched
            && (1..=MAX_EXITS).contains(&exits.len())
            && exits.iter().all(|exit| is_stored_before(exit) && can_split(exit));
        let needs_load = accesses.len() > stores().count();
        let is_certain =
            |&node: &Node| self.certain.contains(node) && flow.loops.innermost(self.homes[node]) == Some(this);
        let can_load = accesses.iter().any(is_certain) || is_dereferenceable(function, self.context.symbols, &location);
        let is_possible = if needs_load { can_load } else { sinks_stores };
        is_possible.then_some(Promotion { this, accesses, sinks_stores, needs_load })
    }
}

/// Whether a node accesses a local variable. Even a volatile one is no device's, so nobody looks at memory then.
fn is_in_frame(function: &Function, node: Node) -> bool {
    accessed_type(function, node).is_some()
        && function.access(node).trap.is_none()
        && function.op(function.base_and_offset(function.operand(node, 0)).0) == Op::SlotAddress
}

fn accessed_type(function: &Function, node: Node) -> Option<Type> {
    match function.op(node) {
        Op::Load => Some(function.ty(node)),
        Op::Store => Some(function.ty(function.operand(node, 1))),
        _ => None,
    }
}

fn apply(function: &mut Function, flow: &ControlFlow, promotions: &[Promotion]) {
    let exits: Vec<Vec<EdgeRef>> =
        promotions.iter().map(|plan| flow.loops.exits(function, plan.this).collect()).collect();
    // An exit of one loop may be the entry of the next, so the exits are split last: their blocks then come first.
    let mut preheaders = FxHashMap::default();
    for plan in promotions {
        preheaders.entry(plan.this).or_insert_with(|| preheader(function, flow, plan.this));
    }
    let (mut landings, mut assignments) = (FxHashMap::default(), FxHashMap::default());
    for (plan, exits) in promotions.iter().zip(exits) {
        let model = plan.accesses[0];
        let (address, ty) = (function.operand(model, 0), function.ty(function.operand(model, 1)));
        let align = plan.accesses.iter().map(|&node| function.access(node).align).min().unwrap_or(1);
        let access = Access::aligned(align).tagged(function.access(model).tag).pack();
        let variable = function.variables.push(ty);
        function.position = function.position_of(model).displaced();
        if plan.needs_load {
            let value =
                function.append(preheaders[&plan.this], NodeData::new(Op::Load, ty, &[address]).with_payload(access));
            function.append(preheaders[&plan.this], function.write_data(variable, value));
        }
        for exit in exits.into_iter().filter(|_| plan.sinks_stores) {
            let landing = *landings.entry(exit).or_insert_with(|| function.split_edge(exit.from, exit.index));
            function.position = function.position_of(model).displaced();
            let value = function.append(landing, function.read_data(variable));
            function.append(landing, NodeData::new(Op::Store, Type::Void, &[address, value]).with_payload(access));
        }
        for &node in &plan.accesses {
            if function.op(node) == Op::Load {
                function.overwrite(node, function.read_data(variable));
            } else if plan.sinks_stores {
                function.overwrite(node, function.write_data(variable, function.operand(node, 1)));
            } else {
                assignments.insert(node, function.pin(function.write_data(variable, function.operand(node, 1))));
            }
        }
    }
    for block in function.blocks.values_mut().iter_mut().filter(|_| !assignments.is_empty()) {
        block.nodes =
            block.nodes.iter().flat_map(|node| [Some(node), assignments.get(node)]).flatten().copied().collect();
    }
}
