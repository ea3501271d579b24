//! The problem that every coalescer solves, for one function and one register class.

use firth_table::{Lists, Table, handle};

use crate::code::Flow;
use crate::function::Block;
use crate::registers::{Register, RegisterSet};

handle! {
    open
    /// A live range, which gets one register.
    pub(crate) Node, "n"
}

/// A register for each node.
pub(crate) type Colouring = Table<Node, Register>;

/// What a copy costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Weights {
    /// One for its size, and 100 for each time that it runs in one run of the function.
    #[default]
    Frequency,
    /// Ten to the power of its loop depth.
    LoopDepth,
    /// One.
    Unit,
}

impl Weights {
    /// Every choice, under its name on the command line.
    pub const NAMED: [(&str, Self); 3] =
        [("frequency", Self::Frequency), ("loop-depth", Self::LoopDepth), ("unit", Self::Unit)];

    pub(crate) fn of(self, flow: &Flow, block: Block) -> u64 {
        match self {
            Self::Frequency => 1 + (flow.frequency[block].min(1e8) * 100.0) as u64,
            Self::LoopDepth => 10u64.pow(flow.loops_around(block).take(9).count() as u32),
            Self::Unit => 1,
        }
    }
}

/// Why a copy exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CopyKind {
    /// It belongs to a phi, or to a cut through the live ranges.
    Permutation,
    /// It starts a tied definition.
    TwoAddress,
    /// It enters or leaves a fixed register.
    Constraint,
}

/// Two nodes that cost `weight` unless they get the same register. `first` is the lower.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Affinity {
    pub first: Node,
    pub second: Node,
    /// The end that the copy writes, such as a phi.
    pub target: Node,
    pub weight: u64,
}

impl Affinity {
    pub fn other_end(&self, end: Node) -> Node {
        if end == self.first { self.second } else { self.first }
    }
}

/// Collects a problem. Nodes come in an order in which greedy colouring cannot fail.
#[derive(Clone)]
pub(crate) struct ProblemBuilder {
    allowed: Table<Node, RegisterSet>,
    earlier: Lists<Node, Node>,
    affinities: Vec<Affinity>,
    pinned: [Option<Node>; Register::LIMIT],
    /// How many copies there are of each [`CopyKind`].
    pub copies: [u64; 3],
}

impl ProblemBuilder {
    /// An empty problem, with room for about so many nodes.
    pub fn new(nodes: usize) -> Self {
        let (allowed, earlier) = (Table::with_capacity(nodes), Lists::for_pushing(nodes, 6 * nodes));
        let affinities = Vec::with_capacity(nodes);
        Self { allowed, earlier, affinities, pinned: [None; Register::LIMIT], copies: [0; 3] }
    }

    /// Adds a node that interferes with `rivals`.
    #[inline]
    pub fn add_node(&mut self, allowed: RegisterSet, rivals: impl IntoIterator<Item = Node>) -> Node {
        self.earlier.push(rivals);
        self.allowed.push(allowed)
    }

    /// The node that stands for every operand fixed to `register`. It interferes with nothing: the ranges that are
    /// live beside such an operand are simply not allowed its register.
    pub fn pinned_node(&mut self, register: Register) -> Node {
        let node = self.pinned[register.index()].unwrap_or_else(|| self.add_node(RegisterSet::single(register), []));
        *self.pinned[register.index()].insert(node)
    }

    pub fn allowed(&self, node: Node) -> RegisterSet {
        self.allowed[node]
    }

    pub fn add_copy(&mut self, target: Node, source: Node, weight: u64, kind: CopyKind) {
        if target != source {
            self.copies[kind as usize] += 1;
            self.add_affinity(target, source, weight);
        }
    }

    pub fn add_affinity(&mut self, target: Node, source: Node, weight: u64) {
        self.affinities.push(Affinity { first: target.min(source), second: target.max(source), target, weight });
    }

    /// Notes that one register for both nodes makes the code a little shorter.
    pub fn add_hint(&mut self, a: Node, b: Node) {
        self.add_affinity(a, b, 1);
    }

    /// The problem, whose registers are liked in the given order.
    pub fn finish(self, order: &[Register]) -> Problem {
        let Self { allowed, earlier, affinities: copies, .. } = self;
        // A node is the higher end of few copies, so this is a quick way to sort them by both ends.
        let mut by_second = Lists::grouped(allowed.len(), copies.iter().map(|&copy| (copy.second, copy)));
        let mut affinities = copies;
        affinities.clear();
        for node in allowed.keys() {
            by_second[node].sort_unstable_by_key(|copy| copy.first);
            let sum = |same: &[Affinity]| Affinity { weight: same.iter().map(|copy| copy.weight).sum(), ..same[0] };
            affinities.extend(by_second[node].chunk_by(|a, b| a.first == b.first).map(sum));
        }
        affinities.sort_by_key(|affinity| std::cmp::Reverse(affinity.weight));
        let ends =
            |&Affinity { first, second, weight, .. }: &Affinity| [(first, (second, weight)), (second, (first, weight))];
        let partners = Lists::grouped(allowed.len(), affinities.iter().flat_map(ends));
        let later = earlier.transposed();
        Problem { order: order.to_vec(), allowed, earlier, later, affinities, partners }
    }
}

/// Give each node one of its allowed registers, and interfering nodes different ones, at the least cost in affinities.
pub(crate) struct Problem {
    /// The registers, cheapest first.
    pub order: Vec<Register>,
    pub allowed: Table<Node, RegisterSet>,
    /// The lower nodes that each interferes with. They are fewer than the registers.
    pub earlier: Lists<Node, Node>,
    /// The higher nodes that each interferes with, sorted.
    pub later: Lists<Node, Node>,
    /// Heaviest first, and one for each pair at most.
    pub affinities: Vec<Affinity>,
    /// The other end and the weight of each node's affinities, heaviest first.
    pub partners: Lists<Node, (Node, u64)>,
}

impl Problem {
    pub fn node_count(&self) -> usize {
        self.allowed.len()
    }

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + Clone + use<> {
        self.allowed.keys()
    }

    pub fn neighbours(&self, node: Node) -> impl Iterator<Item = Node> + Clone {
        self.earlier[node].iter().chain(&self.later[node]).copied()
    }

    pub fn degree(&self, node: Node) -> usize {
        self.earlier[node].len() + self.later[node].len()
    }

    pub fn interfere(&self, a: Node, b: Node) -> bool {
        self.earlier[a.max(b)].contains(&a.min(b))
    }

    /// The node's register, if it has no choice.
    pub fn pinned(&self, node: Node) -> Option<Register> {
        self.allowed[node].only()
    }

    /// Whether no colouring satisfies the affinity, for a reason that its two ends show.
    pub fn is_inevitable(&self, affinity: &Affinity) -> bool {
        let Affinity { first, second, .. } = *affinity;
        (self.allowed[first] & self.allowed[second]).is_empty() || self.interfere(first, second)
    }

    /// The summed weight of the node's affinities.
    pub fn weight_of(&self, node: Node) -> u64 {
        self.partners[node].iter().map(|partner| partner.1).sum()
    }

    /// The registers of `set`, cheapest first.
    pub fn in_order(&self, set: RegisterSet) -> impl Iterator<Item = Register> {
        self.order.iter().copied().filter(move |&register| set.contains(register))
    }

    /// Colours the nodes in order. `choose` picks among the registers that a node can still have, which are never none.
    pub fn colour_greedily(
        &self,
        mut choose: impl FnMut(Node, RegisterSet, &Colouring) -> Option<Register>,
    ) -> Colouring {
        let mut colouring: Colouring =
            self.nodes().map(|node| self.allowed[node].first().unwrap_or(Register(0))).collect();
        for node in self.nodes() {
            let free = self.allowed[node] - self.earlier[node].iter().map(|&rival| colouring[rival]).collect();
            colouring[node] = choose(node, free, &colouring).expect("spilling leaves a register for every range");
        }
        colouring
    }

    /// The colouring that ignores the affinities.
    pub fn plain_colouring(&self) -> Colouring {
        self.colour_greedily(|_, free, _| self.in_order(free).next())
    }

    pub fn is_valid(&self, colouring: &Colouring) -> bool {
        let differs = |node: Node| self.earlier[node].iter().all(|&rival| colouring[rival] != colouring[node]);
        self.nodes().all(|node| self.allowed[node].contains(colouring[node]) && differs(node))
    }

    /// The cost if every copy stays.
    pub fn maximum_cost(&self) -> u64 {
        self.affinities.iter().map(|affinity| affinity.weight).sum()
    }

    pub fn inevitable_cost(&self) -> u64 {
        self.affinities.iter().filter(|affinity| self.is_inevitable(affinity)).map(|affinity| affinity.weight).sum()
    }

    pub fn cost(&self, colouring: &Colouring) -> u64 {
        let broken = self.affinities.iter().filter(|affinity| colouring[affinity.first] != colouring[affinity.second]);
        broken.map(|affinity| affinity.weight).sum()
    }
}
