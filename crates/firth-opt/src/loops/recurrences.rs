//! Shortens the chains by which one iteration of a small loop waits for the one before.
//!
//! ```text
//! sum = c ? sum + x : sum;       =>   sum = sum + (c ? x : 0);
//! a[i] = f(a[i - 1]);            =>   last = f(last);  a[i] = last;
//! ```
//!
//! The second is the simplest case of scalar replacement (Callahan, Carr and Kennedy, 1990). It makes a phi that the
//! vectorizer could not handle, so the pass follows that.

use firth_ir::analysis::{EdgeRef, Location};
use firth_ir::internal::*;
use firth_ir::{Block, Function, Node, Op};

use super::induction::{Inductions, Linear, single_block_loops};
use super::new_preheaders;
use crate::memory::is_plain_load;
use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("shorten-recurrences", "lets an iteration wait less for the one before", run);

/// The most accesses that a loop may have, since each pair is compared.
const MAX_ACCESSES: usize = 16;
/// How many values a loop may carry. Each takes a register.
const MAX_PHIS: usize = 6;
/// How many nodes are followed back from a value to find a phi.
const MAX_VISITS: u32 = 64;

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let flow = context.flow(function);
    let (mut sums, mut loads) = (Vec::new(), Vec::new());
    for this in single_block_loops(function, flow) {
        let header = flow.loops[this].header;
        let data = &function.blocks[header];
        let back = EdgeRef { from: header, index: usize::from(data.edges[0].target != header) };
        let carried = data.phis.iter().zip(&function.edge(back).args);
        sums.extend(carried.filter_map(|(&phi, &next)| ConditionalSum::new(function, context, phi, next)));
        if data.phis.len() < MAX_PHIS && loads_and_stores(function, &data.nodes) {
            let homes = context.homes(function);
            let inductions = Inductions::new(function, flow, homes, this);
            let carried = data.nodes.iter().find_map(|&load| CarriedLoad::new(function, context, &inductions, load));
            loads.extend(carried.map(|carried| (carried, inductions, back)));
        }
    }
    sums.iter().for_each(|sum| sum.apply(function));
    let preheaders = new_preheaders(function, flow, loads.iter().map(|(_, inductions, _)| inductions.this));
    for ((carried, inductions, back), preheader) in loads.iter().zip(preheaders) {
        carried.apply(function, inductions, preheader, *back);
    }
    !sums.is_empty() || !loads.is_empty()
}

/// Whether some nodes are a few plain loads and stores, and both.
fn loads_and_stores(function: &Function, nodes: &[Node]) -> bool {
    let is_store = |&node: &Node| function.op(node) == Op::Store && function.access(node).is_plain();
    let is_load = |&node: &Node| is_plain_load(function, node);
    let others = || nodes.iter().filter(|&&node| !function.is_pinned_for_exceptions(node));
    others().count() <= MAX_ACCESSES
        && others().all(|node| is_store(node) || is_load(node))
        && nodes.iter().any(is_store)
        && nodes.iter().any(is_load)
}

/// The cycles from a phi to a value that depends on it within one iteration, as far as a bounded search finds.
pub(super) fn latency(function: &Function, context: &Context<'_>, phi: Node, value: Node) -> Option<u32> {
    fn search(function: &Function, context: &Context<'_>, phi: Node, value: Node, visits: &mut u32) -> Option<u32> {
        // Operands are older than their users.
        if value <= phi || *visits == MAX_VISITS {
            return (value == phi).then_some(0);
        }
        *visits += 1;
        let inputs = function.operands(value).iter().filter_map(|&input| search(function, context, phi, input, visits));
        Some(inputs.max()? + context.target.cost(function.op(value), function.ty(value)))
    }
    search(function, context, phi, value, &mut 0)
}

/// A select between a total and that total with a term taken in.
struct ConditionalSum {
    select: Node,
    /// Which operand of the select is the new total.
    arm: usize,
    op: Op,
    total: Node,
    term: Node,
}

impl ConditionalSum {
    fn new(function: &Function, context: &Context<'_>, total: Node, select: Node) -> Option<ConditionalSum> {
        let data = Some(function.node(select)).filter(|data| data.op == Op::Select && data.ty.is_int())?;
        let arm = [1, 2].into_iter().find(|&arm| data.operand(3 - arm) == total)?;
        let update = function.node(data.operand(arm));
        let term = match update.op {
            Op::Add | Op::Sub | Op::Or | Op::Xor if update.operand(0) == total => update.operand(1),
            Op::Add | Op::Or | Op::Xor if update.operand(1) == total => update.operand(0),
            _ => return None,
        };
        let is_free = [data.operand(0), term].iter().all(|&input| latency(function, context, total, input).is_none());
        is_free.then(|| {
            context.remark(function, select, || "the total no longer waits for this condition".to_owned());
            ConditionalSum { select, arm, op: update.op, total, term }
        })
    }

    fn apply(&self, function: &mut Function) {
        function.position = function.position_of(self.select);
        let (test, zero) = (function.operand(self.select, 0), function.int(function.ty(self.term), 0));
        let term =
            if self.arm == 1 { function.select(test, self.term, zero) } else { function.select(test, zero, self.term) };
        let sum = function.binary(self.op, self.total, term);
        function.replace(self.select, sum);
    }
}

/// A load of what a store wrote in the iteration before.
struct CarriedLoad {
    load: Node,
    store: Node,
    address: Linear,
}

impl CarriedLoad {
    fn new(function: &Function, context: &Context<'_>, inductions: &Inductions<'_>, load: Node) -> Option<CarriedLoad> {
        let (read, ty) = (inductions.entry.and(Location::read_by(function, load))?, function.ty(load));
        let address_of = |access: Node| inductions.linear_address(function, function.operand(access, 0));
        let address = address_of(load).filter(|address| address.stride.unsigned_abs() >= read.size)?;
        let nodes = &function.blocks[inductions.header].nodes;
        let mut stores = nodes.iter().filter_map(|&node| Some((node, Location::written_by(function, node)?)));
        let (store, _) = stores.clone().find(|&(store, _)| {
            function.ty(function.operand(store, 1)) == ty
                && address_of(store).and_then(|to| address.distance_to(&to)) == Some(address.stride)
        })?;
        let aliases = context.aliases(function);
        stores.all(|(other, written)| other == store || !aliases.may_ever_alias(function, &written, &read)).then(|| {
            context.remark(function, load, || "this value is kept from the iteration before".to_owned());
            CarriedLoad { load, store, address }
        })
    }

    /// Makes the load a phi of one in the preheader and of the stored value.
    fn apply(&self, function: &mut Function, inductions: &Inductions<'_>, preheader: Block, back: EdgeRef) {
        function.position = function.position_of(self.load).displaced();
        let starts = function.blocks[preheader].edges[0].args.clone();
        let address = self.address.first(function, inductions, &starts);
        let data = function.with_operands(*function.node(self.load), &[address]);
        let (first, phi) = (function.append(preheader, data), function.add_phi(inductions.header, data.ty));
        function.blocks[preheader].edges[0].args.push(first);
        let stored = function.operand(self.store, 1);
        function.edge_mut(back).args.push(stored);
        function.replace(self.load, phi);
    }
}
