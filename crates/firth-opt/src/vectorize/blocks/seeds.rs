//! Where trees begin: at stores to neighbouring elements, and at sums whose terms load neighbouring elements.

use firth_ir::{BitSet, BlockData, Function, Handle, Node, Op, Target, Type};
use smallvec::SmallVec;

use crate::memory::may_stop;
use crate::vectorize::bundles::Element;
use crate::vectorize::{NARROW_BITS, combiner};

/// The fewest terms that are worth joining across the lanes of a vector, and the most of one sum.
const MIN_TERMS: usize = 4;
const MAX_TERMS: usize = 72;
/// How far below a term its load is looked for.
const MAX_DEPTH: u32 = 5;

/// Sorts nodes by their elements, and gives each run of neighbours that `is_long` enough.
fn runs(mut nodes: SmallVec<[(Element, Node); 8]>, is_long: impl Fn(Type, usize) -> bool) -> Vec<Vec<Node>> {
    nodes.sort_unstable();
    let runs = nodes.chunk_by(|a, b| a.0.plus(1) == b.0).filter(|run| is_long(run[0].0.ty, run.len()));
    runs.map(|run| run.iter().map(|entry| entry.1).collect()).collect()
}

/// The runs of stores among a block's nodes that fill a vector, each in the order of its addresses.
pub(super) fn store_runs(function: &Function, nodes: &[Node]) -> Vec<Vec<Node>> {
    let element = |&node: &Node| {
        let value = function.op((function.op(node) == Op::Store).then(|| function.operand(node, 1))?);
        // Constants are merged later. Two words that are only copied are the likeliest to have been written just now.
        let is_promising = |element: &Element| value != Op::Const && (value != Op::Load || element.ty.bits() < 64);
        Some((Element::of(function, node).filter(is_promising)?, node))
    };
    let stretches = nodes.split(|&node| may_stop(function, node)).filter(|stretch| stretch.len() > 1);
    let fills = |ty: Type, count: usize| count as u32 * ty.bits() >= NARROW_BITS;
    stretches.flat_map(|stretch| runs(stretch.iter().filter_map(element).collect(), fills)).collect()
}

/// Values that one operation joins, in any order.
pub(super) struct Sum {
    pub root: Node,
    pub op: Op,
    pub terms: Vec<Node>,
    /// The runs of terms that load neighbouring elements.
    pub runs: Vec<Vec<Node>>,
}

/// The sums that a block computes from neighbouring elements.
pub(super) fn sums(function: &Function, target: &dyn Target, block: &BlockData) -> Vec<Sum> {
    let loads = || block.nodes.iter().copied().filter(|&node| function.op(node) == Op::Load);
    let with_element = |load: Node| Some((Element::of(function, load)?, load));
    let is_long = |ty: Type, count: usize| count >= MIN_TERMS && count as u32 * ty.bits() >= NARROW_BITS;
    let joins = |node: Node| combiner(function, node) == Some(function.op(node));
    if loads().count() < MIN_TERMS {
        return Vec::new();
    }
    let later_nodes = || (block.nodes[0].index()..block.terminator.index()).map(Node::new);
    let is_chained = |node: Node| {
        joins(node) && function.operands(node).iter().any(|&input| function.op(input) == function.op(node))
    };
    if later_nodes().filter(|&node| is_chained(node)).count() < MIN_TERMS / 2
        || runs(loads().filter_map(with_element).collect(), is_long).is_empty()
    {
        return Vec::new();
    }
    let (mut inner, mut sums) = (BitSet::default(), Vec::new());
    for root in later_nodes().rev().filter(|&node| is_chained(node)) {
        let (op, vector) = (function.op(root), function.ty(root).vector(target.vector_bits()));
        if inner.contains(root) || !vector.is_some_and(|vector| target.has_vector_op(op, vector)) {
            continue;
        }
        let (mut pending, mut terms) = (function.operands(root).to_vec(), Vec::new());
        while let Some(node) = pending.pop() {
            let is_inner = function.op(node) == op && joins(node) && function.def_use().uses(node).len() == 1;
            if is_inner && terms.len() + pending.len() < MAX_TERMS {
                inner.insert(node);
                pending.extend(function.operands(node));
            } else {
                terms.push(node);
            }
        }
        let keyed = terms.iter().filter_map(|&term| Some((least_element(function, term, MAX_DEPTH)?, term)));
        let runs = runs(keyed.collect(), is_long);
        sums.extend((!runs.is_empty()).then_some(Sum { root, op, terms, runs }));
    }
    sums
}

/// The first, in their order, of the elements that a value is computed from.
fn least_element(function: &Function, value: Node, depth: u32) -> Option<Element> {
    match function.op(value) {
        Op::Load => Element::of(function, value),
        _ if depth == 0 || function.is_pinned(value) => None,
        _ => function.operands(value).iter().filter_map(|&input| least_element(function, input, depth - 1)).min(),
    }
}
