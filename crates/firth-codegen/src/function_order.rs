//! The order of a module's functions: with a profile, each hot one soon after the caller that calls it most.
//!
//! This is call-chain clustering (Ottoni and Maher, *Optimizing function placement for large-scale data-center
//! applications*, CGO 2017). From the most often called down, each function's cluster goes behind that of its busiest
//! caller, as long as the two stay small enough to share pages. The clusters with the most work for their size come first.

use firth_ir::analysis::{ControlFlow, Frequencies};
use firth_ir::{Attributes, Function, Module, Symbol, Table};
use rustc_hash::FxHashMap;

/// The most nodes that have run in a cluster: about two pages of code.
const MAX_CLUSTER: usize = 1500;

#[derive(Clone, Default)]
struct Cluster {
    functions: Vec<Symbol>,
    /// How many pinned nodes have run, and how often in all.
    size: usize,
    work: f32,
}

/// A key for each symbol to sort the functions by. All but the hot ones have the same, which is the greatest.
pub fn places(module: &Module) -> Table<Symbol, u32> {
    let mut places = Table::filled(module.symbols.len(), u32::MAX);
    let is_hot = |&(symbol, body): &(Symbol, &Function)| {
        body.entry_count.is_some() && module.symbols[symbol].attributes.has(Attributes::HOT)
    };
    let mut hot: Vec<(Symbol, &Function)> = module.functions().filter(is_hot).collect();
    hot.sort_by_key(|(_, body)| std::cmp::Reverse(body.entry_count));
    let mut callers = FxHashMap::default();
    let mut clusters: Vec<Cluster> = hot.iter().map(|&(symbol, body)| survey(symbol, body, &mut callers)).collect();
    let mut homes: FxHashMap<Symbol, usize> = hot.iter().map(|&(symbol, _)| symbol).zip(0..).collect();
    for (callee, _) in hot {
        let Some((caller, _)) = callers.get(&callee) else { continue };
        let (front, back) = (homes[caller], homes[&callee]);
        if front != back && clusters[front].size + clusters[back].size <= MAX_CLUSTER {
            let Cluster { functions, size, work } = std::mem::take(&mut clusters[back]);
            homes.extend(functions.iter().map(|&function| (function, front)));
            clusters[front].functions.extend(functions);
            clusters[front].size += size;
            clusters[front].work += work;
        }
    }
    let density = |cluster: &Cluster| cluster.work / cluster.size.max(1) as f32;
    clusters.sort_by(|a, b| density(b).total_cmp(&density(a)));
    clusters.iter().flat_map(|cluster| &cluster.functions).zip(0..).for_each(|(&symbol, place)| places[symbol] = place);
    places
}

/// The cluster of one function alone. Records it as the caller of the functions whose busiest call it has so far.
fn survey(symbol: Symbol, body: &Function, callers: &mut FxHashMap<Symbol, (Symbol, f32)>) -> Cluster {
    let frequencies = Frequencies::new(body, &ControlFlow::new(body));
    let mut cluster = Cluster { functions: vec![symbol], ..Cluster::default() };
    for (block, data) in body.blocks.iter().filter(|&(block, _)| !frequencies.is_cold(block)) {
        let (count, size) = (frequencies.count(block).unwrap_or(0.0), data.nodes.len() + 1);
        cluster.size += size;
        cluster.work += count * size as f32;
        for callee in data.nodes.iter().filter_map(|&node| body.callee(node)).filter(|&callee| callee != symbol) {
            let busiest = callers.entry(callee).or_insert((symbol, count));
            if count > busiest.1 {
                *busiest = (symbol, count);
            }
        }
    }
    cluster
}
