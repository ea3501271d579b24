//! Sparse conditional constant propagation (Wegman and Zadeck, 1991).
//!
//! Folding on construction finds every constant that follows from constants. This finds those that only hold because
//! they do: a value that stays constant round a loop since the branch that would change it is never taken. It assumes
//! that nothing runs, and revises that along def-use edges. Each node changes at most twice.

use firth_ir::analysis::{Cfg, EdgeRef, UsePosition};
use firth_ir::eval::evaluate;
use firth_ir::{BitSet, Block, Effect, Function, Node, Op, Table};
use smallvec::SmallVec;

use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("propagate-constants", "finds values that are constant on all live paths", run);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Value {
    /// Nothing that runs has computed it yet.
    Unseen,
    Constant(u64),
    Varying,
}

impl Value {
    fn meet(self, other: Value) -> Value {
        match (self, other) {
            (Value::Unseen, value) | (value, Value::Unseen) => value,
            _ if self == other => self,
            _ => Value::Varying,
        }
    }
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if function.is_straight() {
        return false;
    }
    let cfg = &context.flow(function).cfg;
    if !may_find_any(function, cfg) {
        return false;
    }
    let values = Solver::solve(function, cfg);
    let mut changed = false;
    // Once the phis are constants, the commit folds the rest.
    for (node, &value) in values.iter() {
        if let (Op::Phi, Value::Constant(bits)) = (function.op(node), value) {
            let constant = function.bits(function.ty(node), bits.into());
            function.replace(node, constant);
            changed = true;
        }
    }
    changed
}

/// Whether a phi on a cycle starts as a constant and is not simply counted up or down.
fn may_find_any(function: &Function, cfg: &Cfg) -> bool {
    function.blocks.values().iter().flat_map(|block| &block.phis).any(|&phi| {
        let block = function.phi_place(phi).0;
        let mut is_on_cycle = false;
        let is_candidate = cfg.phi_inputs(function, phi).all(|(edge, arg)| {
            let comes_round = cfg.is_retreating(edge.from, block);
            is_on_cycle |= comes_round;
            let data = function.node(arg);
            let steps = matches!(data.op, Op::Add | Op::PtrAdd) && data.operand(0) == phi;
            if comes_round { !steps } else { matches!(data.op, Op::Const | Op::Phi) }
        });
        is_candidate && is_on_cycle
    })
}

struct Solver<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    values: Table<Node, Value>,
    running: BitSet<Block>,
    /// Which of each block's edges can be taken.
    exits: Table<Block, std::ops::Range<usize>>,
    changed: Vec<Node>,
    newly_running: Vec<Block>,
}

impl<'a> Solver<'a> {
    fn solve(function: &'a Function, cfg: &'a Cfg) -> Table<Node, Value> {
        let (def_use, blocks) = (function.def_use(), function.source_blocks());
        let mut solver = Solver {
            function,
            cfg,
            values: Table::filled(function.node_count(), Value::Unseen),
            running: BitSet::new(function.blocks.len()),
            exits: Table::filled(function.blocks.len(), 0..0),
            changed: Vec::new(),
            newly_running: vec![Function::ENTRY],
        };
        solver.running.insert(Function::ENTRY);
        function
            .nodes()
            .filter(|&node| function.op(node) != Op::Phi)
            .for_each(|node| solver.values[node] = solver.compute(node));
        loop {
            if let Some(block) = solver.newly_running.pop() {
                solver.visit_terminator(block);
            } else if let Some(node) = solver.changed.pop() {
                def_use
                    .uses(node)
                    .iter()
                    .for_each(|edge| solver.visit_user(edge.user, edge.position(), blocks[edge.user]));
            } else {
                return solver.values;
            }
        }
    }

    fn visit_user(&mut self, user: Node, position: UsePosition, block: Block) {
        match (self.function.op(user), position) {
            (Op::Phi, UsePosition::Operand(index)) => {
                let edge = self.cfg.predecessors(block)[index as usize];
                if self.exits[edge.from].contains(&edge.index) {
                    self.lower(user, self.values[self.function.edge(edge).args[self.function.phi_place(user).1]]);
                }
            }
            (op, _) if op.effect() == Effect::Ends => self.visit_terminator(block),
            _ => self.lower(user, self.compute(user)),
        }
    }

    fn lower(&mut self, node: Node, value: Value) {
        let new = self.values[node].meet(value);
        if std::mem::replace(&mut self.values[node], new) != new {
            self.changed.push(node);
        }
    }

    fn compute(&self, node: Node) -> Value {
        let (function, data) = (self.function, self.function.node(node));
        let is_opaque = data.is_pinned() && !function.is_pinned_for_exceptions(node);
        if is_opaque || data.ty.bits() > 64 || (data.op.is_leaf() && data.op != Op::Const) {
            return Value::Varying;
        }
        if let Some(bits) = data.constant() {
            return Value::Constant(bits as u64);
        }
        let mut operands: SmallVec<[_; 3]> = SmallVec::new();
        for &operand in function.operands(node) {
            match self.values[operand] {
                Value::Constant(bits) if data.op == Op::Select => return self.values[data.operand(2 - bits as usize)],
                Value::Constant(bits) => operands.push((function.ty(operand), bits.into())),
                other => return other,
            }
        }
        let result = evaluate(data.op, data.flags, data.ty, &operands, data.payload).folded();
        result.map_or(Value::Varying, |bits| Value::Constant(bits as u64))
    }

    fn visit_terminator(&mut self, block: Block) {
        let (function, data) = (self.function, &self.function.blocks[block]);
        let condition = function.operands(data.terminator).first().map_or(Value::Varying, |&node| self.values[node]);
        let only = |index: usize| index..index + 1;
        let exits = match (function.op(data.terminator), condition) {
            _ if !self.running.contains(block) => return,
            (_, Value::Unseen) => return,
            (Op::Branch, Value::Constant(bits)) => only(usize::from(bits == 0)),
            (Op::Switch | Op::JumpTable, Value::Constant(bits)) => only(data.edge_for(bits)),
            _ => 0..data.edges.len(),
        };
        let known = std::mem::replace(&mut self.exits[block], exits.clone());
        for index in exits.filter(|index| !known.contains(index)) {
            let edge = function.edge(EdgeRef { from: block, index });
            for (&phi, &arg) in function.blocks[edge.target].phis.iter().zip(&edge.args) {
                self.lower(phi, self.values[arg]);
            }
            if self.running.insert(edge.target) {
                self.newly_running.push(edge.target);
            }
        }
    }
}
