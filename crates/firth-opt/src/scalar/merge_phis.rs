//! Merges the phis of a block that always have the same value, such as two counters that run in step.

use firth_ir::internal::*;
use firth_ir::{Function, Node};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("merge-phis", "merges phis that are always equal", run);

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let cfg = &context.flow(function).cfg;
    let (mut first_with, mut twins) = (FxHashMap::default(), Vec::new());
    for data in function.blocks.values().iter().filter(|data| data.phis.len() > 1) {
        first_with.clear();
        for &phi in &data.phis {
            // An argument is described in terms of the phi itself, so that equal steps of different phis look alike.
            let own = |node: Node| if node == phi { Node::NONE } else { node };
            let describe = |(_, arg): (_, Node)| match (function.node(arg), function.operands(arg)) {
                (step, &[left, right]) if !step.is_pinned() && left == phi => {
                    (Some((step.op, step.flags, step.payload)), own(right))
                }
                _ => (None, own(arg)),
            };
            let inputs: SmallVec<[_; 4]> = cfg.phi_inputs(function, phi).map(describe).collect();
            let first = *first_with.entry(inputs).or_insert(phi);
            twins.extend((first != phi).then_some((phi, first)));
        }
    }
    twins.iter().for_each(|&(phi, first)| function.replace(phi, first));
    !twins.is_empty()
}
