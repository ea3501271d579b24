//! Turns variables into SSA form, on any CFG.
//!
//! A variable may need a phi at the iterated dominance frontier of its assignments (Cytron and others, 1991), but a
//! phi is only made when a read reaches it, which gives pruned form without a liveness analysis. Front ends, slot
//! promotion, code duplication and the memory passes all leave their phis to this one construction.
//!
//! Thousands of variables that are all live through thousands of joins have a quadratic SSA form. So the work has a
//! budget, and the variables that remain when it is spent live in stack slots, where they would be spilled anyway.

use super::backing::Backing;
use crate::analysis::{Cfg, DominatorTree, Frontiers};
use crate::internal::*;
use crate::snapshot::Timeline;
use crate::{Block, Function, Lists, Node, Op, Table, Variable};

/// The steps through the CFG that any function may take, and how many more for each of its nodes.
const BASE_BUDGET: usize = 3_000_000;
const BUDGET_PER_NODE: usize = 64;
/// What an argument of a phi counts for. Every later pass pays for it too.
const ARGUMENT_STEPS: usize = 32;

/// Replaces every read of a variable, and removes every assignment.
pub(super) fn construct(function: &mut Function, cfg: &Cfg) {
    let timeline = Timeline::if_needed(function);
    let (assignments, reads) = resolve_within_blocks(function, cfg);
    let tree = DominatorTree::new(function, cfg);
    let mut frontiers = None;
    let mut search = Search {
        facts: Table::filled(cfg.block_count(), Facts::nothing_about(Variable::NONE)),
        cfg,
        tree: &tree,
        variable: Variable::NONE,
        unfilled: Vec::new(),
        phis: timeline.as_ref().map(|_| Vec::new()),
        steps: 0,
    };
    let budget = BASE_BUDGET + BUDGET_PER_NODE * function.node_count();
    let (mut blocks, mut left_over) = (Vec::new(), Vec::new());
    for variable in function.variables.keys().filter(|&variable| !reads[variable].is_empty()) {
        if let [(home, value)] = assignments[variable]
            && reads[variable].iter().all(|&(block, _)| block != home && tree.dominates(home, block))
        {
            reads[variable].iter().for_each(|&(_, read)| function.replace(read, value));
            continue;
        }
        if search.steps > budget {
            left_over.push(variable);
            continue;
        }
        search.variable = variable;
        for &(block, value) in &assignments[variable] {
            search.facts(block).at_exit = value;
            blocks.push(block);
        }
        let frontiers = frontiers.get_or_insert_with(|| Frontiers::new(cfg, &tree));
        frontiers.iterate(&mut blocks, |join| search.facts(join).joins = true);
        for &(block, read) in &reads[variable] {
            let value = search.at_entry(function, block);
            function.replace(read, value);
        }
        search.fill_phis(function);
    }
    if !left_over.is_empty() {
        keep_in_memory(function, &left_over, &assignments, &reads);
    }
    if let (Some(timeline), Some(phis)) = (timeline, search.phis) {
        let frontiers = frontiers.unwrap_or_else(|| Frontiers::new(cfg, &tree));
        timeline.resolve(function, &tree, frontiers, &assignments, &phis);
    }
    function.variables = Table::new();
}

type ByVariable = Lists<Variable, (Block, Node)>;

/// Replaces the reads that follow an assignment in their own block. Returns, for each variable, the last value that
/// each block assigns, and the other reads.
fn resolve_within_blocks(function: &mut Function, cfg: &Cfg) -> (ByVariable, ByVariable) {
    let mut assignments: Vec<(Variable, (Block, Node))> = Vec::with_capacity(2 * function.variables.len());
    let mut reads = Vec::with_capacity(4 * function.variables.len());
    let mut latest: Table<Variable, usize> = Table::filled(function.variables.len(), usize::MAX);
    for &block in cfg.order() {
        let mut nodes = std::mem::take(&mut function.blocks[block].nodes);
        nodes.retain(|&node| {
            let op = function.op(node);
            if op != Op::ReadVariable && op != Op::WriteVariable {
                return true;
            }
            let variable = function.variable(node);
            let local =
                assignments.get_mut(latest[variable]).map(|entry| &mut entry.1).filter(|entry| entry.0 == block);
            match (op, local) {
                (Op::ReadVariable, Some(entry)) => function.replace(node, entry.1),
                (Op::ReadVariable, None) => reads.push((variable, (block, node))),
                (_, Some(entry)) => entry.1 = function.operand(node, 0),
                (_, None) => {
                    latest[variable] = assignments.len();
                    assignments.push((variable, (block, function.operand(node, 0))));
                }
            }
            false
        });
        function.blocks[block].nodes = nodes;
    }
    (Lists::from_pairs(latest.len(), &assignments), Lists::from_pairs(latest.len(), &reads))
}

/// Loads variables at the start of the blocks that read them, and stores them at the end of those that assign them.
#[cold]
fn keep_in_memory(function: &mut Function, variables: &[Variable], assignments: &ByVariable, reads: &ByVariable) {
    let mut lists: Table<Block, [Vec<Node>; 2]> = Table::filled(function.blocks.len(), Default::default());
    for &variable in variables {
        let backing = Backing::new(function, variable);
        for &(block, read) in &reads[variable] {
            function.position = function.position_of(read).displaced();
            let value = backing.load(function, &mut lists[block][0]);
            function.replace(read, value);
        }
        for &(block, value) in &assignments[variable] {
            function.position = function.position_of(function.blocks[block].terminator).displaced();
            backing.store(function, value, &mut lists[block][1]);
        }
    }
    for (block, [loads, stores]) in lists.iter() {
        let nodes = &mut function.blocks[block].nodes;
        *nodes = [&loads[..], nodes, stores].concat();
    }
}

/// What is known about one variable in one block.
#[derive(Clone, Copy)]
struct Facts {
    variable: Variable,
    /// Whether different assignments meet here.
    joins: bool,
    at_entry: Node,
    /// The value that the block assigns, if it does.
    at_exit: Node,
}

impl Facts {
    fn nothing_about(variable: Variable) -> Facts {
        Facts { variable, joins: false, at_entry: Node::NONE, at_exit: Node::NONE }
    }
}

/// Finds the values of one variable after another.
struct Search<'a> {
    cfg: &'a Cfg,
    tree: &'a DominatorTree,
    variable: Variable,
    facts: Table<Block, Facts>,
    /// The blocks whose new phi has no arguments yet.
    unfilled: Vec<Block>,
    /// The new phis, if debuggers are to hear of them.
    phis: Option<Vec<(Variable, Node)>>,
    /// The work so far, for all variables.
    steps: usize,
}

impl Search<'_> {
    fn facts(&mut self, block: Block) -> &mut Facts {
        self.steps += 1;
        let facts = &mut self.facts[block];
        if facts.variable != self.variable {
            *facts = Facts::nothing_about(self.variable);
        }
        facts
    }

    /// Climbs the dominator tree to the nearest assignment or join, and notes the answer along the way.
    fn at_entry(&mut self, function: &mut Function, start: Block) -> Node {
        let ty = function.variables[self.variable];
        let mut top = start;
        let value = loop {
            let facts = *self.facts(top);
            if let Some(known) = facts.at_entry.some() {
                break known;
            }
            if facts.joins {
                self.unfilled.push(top);
                let phi = function.add_phi(top, ty);
                self.phis.iter_mut().for_each(|phis| phis.push((self.variable, phi)));
                break phi;
            }
            let Some(parent) = self.tree.parent(top) else { break function.undef(ty) };
            if let Some(assigned) = self.facts(parent).at_exit.some() {
                break assigned;
            }
            top = parent;
        };
        for block in self.tree.ancestors(start) {
            self.facts[block].at_entry = value;
            if block == top {
                break;
            }
        }
        value
    }

    fn fill_phis(&mut self, function: &mut Function) {
        while let Some(block) = self.unfilled.pop() {
            for &edge in self.cfg.predecessors(block) {
                let assigned = self.facts(edge.from).at_exit.some();
                let value = assigned.unwrap_or_else(|| self.at_entry(function, edge.from));
                function.edge_mut(edge).args.push(value);
                self.steps += ARGUMENT_STEPS;
            }
        }
    }
}
