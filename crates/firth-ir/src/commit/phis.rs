//! Finds the phis that only ever have one value, cycles of them included.
//!
//! Each phi is first assumed to equal the first argument that reaches it, and the assumptions are revised in reverse
//! postorder until they hold (Simpson, 1996).

use crate::analysis::Cfg;
use crate::internal::*;
use crate::{Function, Node, Op, Table};

/// How often the assumptions are revised before giving up. It takes about as many rounds as loops are deep.
const MAX_ROUNDS: usize = 12;

pub(super) fn replace_redundant(function: &mut Function, cfg: &Cfg) {
    let phis = cfg.order().iter().flat_map(|&block| &function.blocks[block].phis);
    let mut candidates: Vec<Node> = phis.copied().filter(|&phi| function.resolve(phi) == phi).collect();
    if candidates.is_empty() {
        return;
    }
    let mut assumed: Table<Node, Node> = Table::filled(function.node_count(), Node::NONE);
    for _ in 0..MAX_ROUNDS {
        let mut changed = false;
        candidates.retain(|&phi| {
            let mut values = cfg.phi_inputs(function, phi).filter_map(|(_, arg)| {
                let arg = function.resolve(arg);
                let value = if function.op(arg) == Op::Phi { assumed[arg].some() } else { Some(arg) };
                value.filter(|&value| arg != phi && value != phi)
            });
            let value = values.next().filter(|&first| values.all(|other| other == first)).unwrap_or(phi);
            drop(values);
            changed |= std::mem::replace(&mut assumed[phi], value) != value;
            value != phi
        });
        if !changed || candidates.is_empty() {
            candidates.iter().for_each(|&phi| function.replace(phi, assumed[phi]));
            return;
        }
    }
}
