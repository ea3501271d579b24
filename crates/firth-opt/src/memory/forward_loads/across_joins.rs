//! Partial redundancy of loads.
//!
//! A load near the top of a join may have its value known along the edges that lead there: each from a store or a load
//! of its own. The load then becomes a phi. One edge may lack the value, and gets a copy of the load, if the others
//! are taken often enough. At a loop's header this carries a value from one iteration to the next.

use firth_ir::analysis::{ControlFlow, EdgeRef, MemoryState, StateOrigin};
use firth_ir::internal::*;
use firth_ir::{Block, Function, Node, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Forwarder;
use crate::Context;
use crate::memory::may_stop;

/// The most edges into a join, and the deepest address, that are looked at.
const MAX_EDGES: usize = 6;
const MAX_ADDRESS_DEPTH: u32 = 5;
/// The most loads that become phis at one join. Each takes a register.
const MAX_PHIS: usize = 6;
/// The share of the join's frequency that an edge may have and still get a copy of the load.
const MAX_MISSING_SHARE: f32 = 0.6;

/// The value of a load along one edge.
enum Input {
    Known(Node),
    Missing { address: Node },
}

/// `loads` are those that stay, in order, with their blocks and the states where their walks ended.
pub(super) fn run(
    function: &mut Function,
    context: &Context<'_>,
    forwarder: &mut Forwarder<'_>,
    loads: &[(Node, Block, MemoryState)],
) -> bool {
    let (cfg, graph, frequencies) = (&forwarder.flow.cfg, forwarder.graph, context.frequencies(function));
    let mut copies: Vec<(EdgeRef, Node)> = Vec::new();
    let mut changed = false;
    for group in loads.chunk_by(|a, b| a.1 == b.1) {
        let (block, mut phis) = (group[0].1, 0);
        let edges = cfg.predecessors(block);
        if !(2..=MAX_EDGES).contains(&edges.len()) {
            continue;
        }
        let first_stop = function.blocks[block].nodes.iter().copied().find(|&node| may_stop(function, node));
        for &(load, _, state) in group {
            let is_written_here = graph.block_of(state) == block && graph.origin(state) != StateOrigin::Join(block);
            if is_written_here || phis == MAX_PHIS {
                continue;
            }
            let inputs: Option<Vec<_>> =
                edges.iter().map(|&edge| input(function, forwarder, load, block, edge)).collect();
            let Some(inputs) = inputs else { continue };
            let mut missing = edges.iter().zip(&inputs).filter(|(_, input)| matches!(input, Input::Missing { .. }));
            let is_worthwhile = missing.next().is_none_or(|(&edge, _)| {
                missing.next().is_none()
                    && first_stop.is_none_or(|stop| load < stop)
                    && !cfg.is_retreating(edge.from, block)
                    && !context.prefers_size()
                    && frequencies.of_edge(edge) <= frequencies.of(block) * MAX_MISSING_SHARE
            });
            let moves = forwarder.homes.get(function.base_and_offset(function.operand(load, 0)).0) == Some(&block);
            if !is_worthwhile || (moves && slides(function, forwarder.flow, block, &inputs)) {
                continue;
            }
            context.remark(function, load, || "the value of this load is known on the way here".to_owned());
            replace_with_phi(function, load, block, edges.iter().copied().zip(inputs), &mut copies);
            (changed, phis) = (true, phis + 1);
        }
    }
    let mut holders = FxHashMap::default();
    for (edge, load) in copies {
        let holder = *holders.entry(edge).or_insert_with(|| function.split_edge(edge.from, edge.index));
        function.blocks[holder].nodes.push(load);
    }
    changed
}

/// Whether a load belongs to a window that slides over an array, as in `out[i] = in[i - 1] + in[i]`. To load it again
/// costs less than to pass it from register to register, and far less than to shift it through the lanes of a vector.
fn slides(function: &Function, flow: &ControlFlow, block: Block, inputs: &[Input]) -> bool {
    let Some(this) = flow.loops.headed_by(block).filter(|&this| flow.loops[this].is_innermost) else { return false };
    let is_loaded_in_loop = |(edge, input): (&EdgeRef, &Input)| {
        flow.loops.contains(this, edge.from) && matches!(*input, Input::Known(value) if function.op(value) == Op::Load)
    };
    inputs.iter().any(|input| matches!(input, Input::Missing { .. }))
        && flow.cfg.predecessors(block).iter().zip(inputs).any(is_loaded_in_loop)
}

/// Replaces a load of `block` with a phi of its `inputs`. A missing one is a new load, which `copies` gets to list.
fn replace_with_phi(
    function: &mut Function,
    load: Node,
    block: Block,
    inputs: impl Iterator<Item = (EdgeRef, Input)>,
    copies: &mut Vec<(EdgeRef, Node)>,
) {
    function.position = function.position_of(load);
    let phi = function.add_phi(block, function.ty(load));
    for (edge, input) in inputs {
        let value = match input {
            Input::Known(value) => value,
            Input::Missing { address } => {
                let data = function.with_operands(*function.node(load), &[address]);
                let copy = function.pin(data);
                copies.push((edge, copy));
                copy
            }
        };
        function.edge_mut(edge).args.push(value);
    }
    function.replace(load, phi);
}

/// What `load` would give along one edge into its block, if its address can be worked out there.
fn input(
    function: &mut Function,
    forwarder: &mut Forwarder<'_>,
    load: Node,
    block: Block,
    edge: EdgeRef,
) -> Option<Input> {
    let address = translate(function, forwarder, function.operand(load, 0), block, edge, MAX_ADDRESS_DEPTH)?;
    let place = forwarder.place(function, load, address, edge.from);
    let state = forwarder.graph.at_exit(edge.from, place.class);
    Some(forwarder.find(function, &place, edge.from, state).0.map_or(Input::Missing { address }, Input::Known))
}

/// A value of `block` in terms of what is available on an edge into it.
fn translate(
    function: &mut Function,
    forwarder: &Forwarder<'_>,
    value: Node,
    block: Block,
    edge: EdgeRef,
    depth: u32,
) -> Option<Node> {
    let value = function.resolve(value);
    if function.op(value) == Op::Phi && function.phi_place(value).0 == block {
        return Some(function.resolve(function.edge(edge).args[function.phi_place(value).1]));
    }
    let home = forwarder.homes.get(value).copied();
    if home.is_some_and(|home| home != block) || function.op(value).is_leaf() {
        return Some(value);
    }
    if function.is_pinned(value) {
        return (function.op(value) == Op::Phi).then_some(value);
    }
    let mut operands: SmallVec<[Node; 3]> = function.operands(value).into();
    for operand in &mut operands {
        *operand = translate(function, forwarder, *operand, block, edge, depth.checked_sub(1)?)?;
    }
    let data = function.with_operands(*function.node(value), &operands);
    Some(function.make(data))
}
