//! Where trees begin: at stores to neighbouring elements, and at the totals of a loop and the terms of a sum that load
//! neighbouring elements.

use firth_ir::{BitSet, Block, BlockData, Edge, Function, Handle, Node, Op, Target, Type};
use smallvec::SmallVec;

use crate::Context;
use crate::loops::expected_iterations;
use crate::memory::may_stop;
use crate::vectorize::bundles::Element;
use crate::vectorize::terms::is_lanewise;
use crate::vectorize::{NARROW_BITS, combiner};

/// The fewest terms that are worth joining across the lanes of a vector, and the most of one sum.
const MIN_TERMS: usize = 4;
const MAX_TERMS: usize = 72;
/// How far below a term its load is looked for.
const MAX_DEPTH: u32 = 5;
/// The most phis of a loop whose totals are tried, and how long it must be to repay taking them in and out of vectors.
const MAX_PHIS: usize = 24;
const MIN_ITERATIONS: f32 = 6.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Stores,
    /// Phis of a loop of one block.
    Totals,
    Terms,
}

/// Scalars in the order of the elements that they store or load. As a *run*, it may be of any length.
#[derive(Clone)]
pub(super) struct Seed {
    pub kind: Kind,
    pub scalars: Vec<Node>,
}

impl Seed {
    /// What its stores store. Other scalars are their own values.
    pub fn values(&self, function: &Function) -> Vec<Node> {
        self.scalars.iter().map(|&scalar| self.value_of(function, scalar)).collect()
    }

    fn value_of(&self, function: &Function, scalar: Node) -> Node {
        if self.kind == Kind::Stores { function.operand(scalar, 1) } else { scalar }
    }

    pub fn ty(&self, function: &Function) -> Type {
        function.ty(self.value_of(function, self.scalars[0]))
    }

    /// The run in seeds that each fill one vector, as wide as can be.
    pub fn pieces(&self, function: &Function, vector_bits: u32) -> Vec<Seed> {
        let (ty, mut rest, mut pieces) = (self.ty(function), &self.scalars[..], Vec::new());
        while rest.len() >= least_lanes(self.kind, ty) {
            let count = 1 << rest.len().min((vector_bits / ty.bits()) as usize).ilog2();
            pieces.push(Seed { kind: self.kind, scalars: rest[..count].to_vec() });
            rest = &rest[count..];
        }
        pieces
    }
}

/// The fewest scalars that are worth a vector.
pub(super) fn least_lanes(kind: Kind, ty: Type) -> usize {
    if ty.is_float() && kind != Kind::Terms { 2 } else { (NARROW_BITS / ty.bits()) as usize }
}

/// Sorts nodes by their elements, and gives each run of neighbours that is long enough.
fn runs(kind: Kind, mut nodes: SmallVec<[(Element, Node); 8]>) -> Vec<Seed> {
    nodes.sort_unstable();
    let least = |ty: Type| least_lanes(kind, ty).max(if kind == Kind::Terms { MIN_TERMS } else { 0 });
    let runs = nodes.chunk_by(|a, b| a.0.plus(1) == b.0).filter(|run| run.len() >= least(run[0].0.ty));
    runs.map(|run| Seed { kind, scalars: run.iter().map(|entry| entry.1).collect() }).collect()
}

/// The runs of stores among a block's nodes.
pub(super) fn store_runs(function: &Function, nodes: &[Node]) -> Vec<Seed> {
    let element = |&node: &Node| {
        let value = function.op((function.op(node) == Op::Store).then(|| function.operand(node, 1))?);
        // Constants are merged later. Two words that are only copied are the likeliest to have been written just now.
        let is_promising = |element: &Element| value != Op::Const && (value != Op::Load || element.ty.bits() < 64);
        Some((Element::of(function, node).filter(is_promising)?, node))
    };
    let stretches = nodes.split(|&node| may_stop(function, node)).filter(|stretch| stretch.len() > 1);
    stretches.flat_map(|stretch| runs(Kind::Stores, stretch.iter().filter_map(element).collect())).collect()
}

/// The edge by which a block repeats itself, if it has just one.
pub(super) fn back_edge(function: &Function, block: Block) -> Option<&Edge> {
    let mut edges = function.blocks[block].edges.iter().filter(|edge| edge.target == block);
    edges.next().filter(|_| edges.next().is_none())
}

/// The runs of a loop's phis whose next values come from neighbouring elements.
pub(super) fn total_runs(function: &Function, context: &Context<'_>, block: Block) -> Vec<Seed> {
    let phis = &function.blocks[block].phis;
    let Some(back) = back_edge(function, block).filter(|_| (3..=MAX_PHIS).contains(&phis.len())) else {
        return Vec::new();
    };
    // A minimum and a maximum of one element go into different layers.
    let mut layers: Vec<SmallVec<[(Element, Node); 8]>> = Vec::new();
    for (&phi, &next) in phis.iter().zip(&back.args).filter(|(phi, _)| function.ty(**phi).vector(NARROW_BITS).is_some())
    {
        let mut found = elements(function, next, MAX_DEPTH);
        found.sort_unstable();
        found.dedup();
        for element in found {
            match layers.iter_mut().find(|layer| layer.iter().all(|known| known.0 != element)) {
                Some(layer) => layer.push((element, phi)),
                None => layers.push([(element, phi)][..].into()),
            }
        }
    }
    let mut found: Vec<Seed> = layers.into_iter().flat_map(|layer| runs(Kind::Totals, layer)).collect();
    let mut seen = BitSet::default();
    found.retain(|run| {
        run.scalars.iter().all(|&phi| function.ty(phi) == run.ty(function) && !seen.contains(phi))
            && run.scalars.iter().all(|&phi| seen.insert(phi))
    });
    let is_long = || {
        let this = context.flow(function).loops.headed_by(block);
        this.is_some_and(|this| expected_iterations(function, context, this) >= MIN_ITERATIONS)
    };
    if !found.is_empty() && is_long() { found } else { Vec::new() }
}

/// Values that one operation joins, in any order.
pub(super) struct Sum {
    pub root: Node,
    pub op: Op,
    pub terms: Vec<Node>,
    /// The runs of terms that load neighbouring elements.
    pub runs: Vec<Seed>,
}

/// The sums that a block computes from neighbouring elements.
pub(super) fn sums(function: &Function, target: &dyn Target, block: &BlockData) -> Vec<Sum> {
    let loads = || block.nodes.iter().copied().filter(|&node| function.op(node) == Op::Load);
    let with_element = |load: Node| Some((Element::of(function, load)?, load));
    let joins = |node: Node| combiner(function, node) == Some(function.op(node));
    if loads().count() < MIN_TERMS {
        return Vec::new();
    }
    let later_nodes = || (block.nodes[0].index()..block.terminator.index()).map(Node::new);
    let is_chained = |node: Node| {
        joins(node) && function.operands(node).iter().any(|&input| function.op(input) == function.op(node))
    };
    if later_nodes().filter(|&node| is_chained(node)).count() < MIN_TERMS / 2
        || runs(Kind::Terms, loads().filter_map(with_element).collect()).is_empty()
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
        let keyed =
            terms.iter().filter_map(|&term| Some((elements(function, term, MAX_DEPTH).into_iter().min()?, term)));
        let runs = runs(Kind::Terms, keyed.collect());
        sums.extend((!runs.is_empty()).then_some(Sum { root, op, terms, runs }));
    }
    sums
}

/// The elements that a value is computed from.
fn elements(function: &Function, value: Node, depth: u32) -> SmallVec<[Element; 4]> {
    match function.op(value) {
        Op::Load => Element::of(function, value).into_iter().collect(),
        _ if depth == 0 || !is_lanewise(function, value) => SmallVec::new(),
        _ => function.operands(value).iter().flat_map(|&input| elements(function, input, depth - 1)).collect(),
    }
}
