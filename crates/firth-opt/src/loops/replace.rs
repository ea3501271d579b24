//! Replaces a loop that only counts, fills or copies with a formula, a `fill` or a `copy`.
//!
//! The block operation goes in front of the loop. The loop's block stays, without its accesses, and runs once as the
//! last iteration would have, so whatever uses its counters afterwards sees their final values.

use firth_ir::analysis::Location;
use firth_ir::{Access, Function, Node, NodeData, Op, Switches, Type};

use super::induction::{Inductions, Linear, single_block_loops};
use super::new_preheaders;
use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("replace-loops", "replaces loops that only count, fill or copy", run);

/// The functions that `fill` and `copy` become calls of. Their own loops must stay.
const BLOCK_FUNCTIONS: [&str; 3] = ["memset", "memcpy", "memmove"];

/// What one store does over the whole loop.
struct Sweep {
    store: Node,
    to: Linear,
    source: Source,
}

enum Source {
    /// An `i8`.
    Byte(Node),
    Constant(u8),
    Memory(Linear),
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let flow = context.flow(function);
    let loops: Vec<_> = single_block_loops(function, flow)
        .filter(|&this| function.blocks[flow.loops[this].header].nodes.len() <= 2)
        .collect();
    if loops.is_empty() || context.settings.has(Switches::KEEP_LOOPS) {
        return false;
    }
    let homes = context.homes(function);
    let plan = |this| {
        let inductions = Inductions::new(function, flow, homes, this);
        let data = &function.blocks[inductions.header];
        inductions.trips.and(inductions.entry).filter(|_| inductions.variables.len() == data.phis.len())?;
        let sweep = if data.nodes.is_empty() { None } else { Some(sweep(function, context, &inductions)?) };
        Some((inductions, sweep))
    };
    let plans: Vec<_> = loops.into_iter().filter_map(plan).collect();
    let preheaders = new_preheaders(function, flow, plans.iter().map(|plan| plan.0.this));
    for ((inductions, sweep), preheader) in plans.iter().zip(preheaders) {
        let Some(trips) = inductions.trips else { continue };
        let starts = function.blocks[preheader].edges[0].args.clone();
        let rounds = trips.rounds(function, starts[trips.counter.column]);
        if let Some(sweep) = sweep {
            let operation = sweep.build(function, inductions, &starts, rounds);
            context.remark(function, sweep.store, || format!("replaced the loop with a {}", operation.op.name()));
            function.append(preheader, operation);
            function.remove(sweep.store);
        }
        for variable in &inductions.variables {
            function.blocks[preheader].edges[0].args[variable.column] =
                variable.after(function, starts[variable.column], rounds);
        }
        function.keep_only_edge(trips.exit.from, trips.exit.index);
    }
    !plans.is_empty()
}

fn sweep(function: &Function, context: &Context<'_>, inductions: &Inductions<'_>) -> Option<Sweep> {
    let (&store, before) = function.blocks[inductions.header].nodes.split_last()?;
    let is_block_function = BLOCK_FUNCTIONS.iter().any(|name| context.symbols.stands_for(context.symbol, name));
    if function.op(store) != Op::Store || is_block_function || inductions.counts_off_in_bulk(function) {
        return None;
    }
    let (value, size) = (function.operand(store, 1), function.ty(function.operand(store, 1)).bytes());
    let dense = |access: Node| {
        let address = inductions.linear_address(function, function.operand(access, 0))?;
        (address.stride.unsigned_abs() == size.into() && function.access(access).is_plain()).then_some(address)
    };
    let to = dense(store)?;
    let source = match (before, function.constant(value).map(u128::to_le_bytes)) {
        // A wide vector has these bytes in each half.
        ([], Some(bytes)) if bytes.iter().take(size as usize).all(|&byte| byte == bytes[0]) => {
            Source::Constant(bytes[0])
        }
        ([], None) if size == 1 && inductions.is_invariant(value) => Source::Byte(value),
        (&[load], _) if load == value && function.op(load) == Op::Load => {
            let from = dense(load).filter(|from| from.stride == to.stride)?;
            let (read, written) = (Location::read_by(function, load)?, Location::written_by(function, store)?);
            let aliases = context.aliases(function);
            (!aliases.may_ever_alias(function, &read, &written.untyped())).then_some(Source::Memory(from))?
        }
        _ => return None,
    };
    Some(Sweep { store, to, source })
}

impl Sweep {
    fn build(&self, function: &mut Function, inductions: &Inductions<'_>, starts: &[Node], rounds: Node) -> NodeData {
        function.position = function.position_of(self.store);
        let lowest = |function: &mut Function, address: &Linear| {
            let first = address.first(function, inductions, starts);
            let descent = function.binary_int(Op::Mul, rounds, address.stride.min(0));
            function.binary(Op::PtrAdd, first, descent)
        };
        let (op, source) = match &self.source {
            Source::Byte(byte) => (Op::Fill, *byte),
            Source::Constant(byte) => (Op::Fill, function.int(Type::I8, (*byte).into())),
            Source::Memory(from) => (Op::Copy, lowest(function, from)),
        };
        let (to, count) = (lowest(function, &self.to), function.binary_int(Op::Add, rounds, 1));
        let length = function.binary_int(Op::Mul, count, self.to.stride.abs());
        NodeData::new(op, Type::Void, &[to, source, length]).with_payload(Access::aligned(1).pack())
    }
}
