//! Brings neighbouring stores together while `restrict` still shows that they may move.
//!
//! ```text
//! y[0] = x[0] + z[0]; y[1] = x[1] + z[1];   =>   a = x[0] + z[0]; b = x[1] + z[1]; y[0] = a; y[1] = b;
//! ```
//!
//! Inlining forgets the promise, but keeps the order. The vectorizer then has no access to move past another.

use firth_ir::{Function, Node, Op};
use rustc_hash::FxHashMap;

use super::forest::{Site, last_of};
use super::{moves, seeds};
use crate::vectorize::bundles::have_one_family;
use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("gather-stores", "brings the stores that could be a vector together", run);

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let (bits, mut destinations) = (context.target.vector_bits(), FxHashMap::<Node, Node>::default());
    if bits == 0 || context.prefers_size() {
        return false;
    }
    for block in function.blocks.keys() {
        let site = Site { function, context, block };
        for seed in seeds::store_runs(function, site.nodes()).iter().flat_map(|run| run.pieces(function, bits)) {
            let (stores, last) = (&seed.scalars, last_of(&seed.scalars));
            let first = stores.iter().fold(last, |first, &store| first.min(store));
            let mut between = site.nodes()[site.nodes().partition_point(|&node| node < first)..].iter();
            let has_load = between.find(|&&node| node == last || function.op(node) == Op::Load) != Some(&last);
            if has_load && have_one_family(function, &seed.values(function)) && moves::can_join(site, stores, |_| false)
            {
                context.remark(function, first, || format!("brought {} stores together", stores.len()));
                destinations.extend(stores.iter().map(|&store| (store, last)));
            }
        }
    }
    for block in function.blocks.keys().filter(|_| !destinations.is_empty()) {
        function.blocks[block].nodes.sort_by_key(|node| destinations.get(node).copied().unwrap_or(*node));
    }
    !destinations.is_empty()
}
