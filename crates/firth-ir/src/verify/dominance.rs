//! That every value is computed before it is used.
//!
//! A floating node is available wherever all its operands are. So its pinned ancestors must lie on one path of the
//! dominator tree, and the last of them, which is found once for each node, stands for it at every use.

use super::{Checked, Fault, Stage, require, typing};
use crate::analysis::{Cfg, DominatorTree};
use crate::internal::*;
use crate::{Block, Effect, Function, Handle, Node, Op, Payload, Symbols, Table, Type};

/// A block, and a place among its pinned nodes that counts from one.
type Point = (Block, u32);

const START: Point = (Function::ENTRY, 0);

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    /// A floating node whose operands are being visited.
    Open,
    /// Available after this point.
    From(Point),
    /// Its operands are never available together.
    Nowhere,
}

struct Checker<'a> {
    function: &'a Function,
    symbols: &'a Symbols,
    stage: Stage,
    tree: DominatorTree,
    states: Table<Node, State>,
    stack: Vec<Node>,
}

pub(super) fn check(function: &Function, symbols: &Symbols, stage: Stage) -> Checked {
    let cfg = Cfg::new(function);
    let (tree, mut states) = (DominatorTree::new(function, &cfg), Table::filled(function.node_count(), State::Unseen));
    let listed =
        |block: Block| function.blocks[block].pinned().zip(1..).filter(|&(node, _)| function.resolve(node) == node);
    for block in function.blocks.keys() {
        listed(block).for_each(|(node, place)| states[node] = State::From((block, place)));
    }
    let mut checker = Checker { function, symbols, stage, tree, states, stack: Vec::with_capacity(64) };
    for (block, data) in function.blocks.iter() {
        for (node, place) in listed(block) {
            let fault = |message| Fault { block, node: Some(node), message };
            let edges = if node == data.terminator { &data.edges[..] } else { &[] };
            let (state, args) = (function.memory_input(node), edges.iter().flat_map(|edge| &edge.args));
            for &value in function.operands(node).iter().chain(args).chain(&state) {
                let value = function.resolve(value);
                let is_available = matches!(checker.state(block, value)?, State::From(point) if checker.precedes(point, (block, place - 1)));
                if cfg.is_reachable(block) && !is_available {
                    return Err(fault(format!("{value} is not computed on every path to this use")));
                }
            }
            typing::check(function, symbols, node).map_err(fault)?;
            if edges.is_empty() && state.is_none() {
                continue;
            }
            let into_phis = edges.iter().flat_map(|edge| edge.args.iter().zip(&function.blocks[edge.target].phis));
            let mut states =
                into_phis.filter(|(_, phi)| function.ty(**phi) == Type::Memory).map(|pair| pair.0).chain(&state);
            require(states.all(|&state| is_memory_state(function, state)), "it follows what is no state of memory")
                .map_err(fault)?;
        }
    }
    Ok(())
}

fn is_memory_state(function: &Function, node: Node) -> bool {
    let data = function.node(function.resolve(node));
    let info = data.op.info();
    data.ty == Type::Memory || matches!(info.effect, Effect::Writes | Effect::Marks) || info.payload == Payload::Access
}

impl Checker<'_> {
    /// Whether what is available after `first` is available after `second`.
    fn precedes(&self, first: Point, second: Point) -> bool {
        if first.0 == second.0 { first.1 <= second.1 } else { self.tree.dominates(first.0, second.0) }
    }

    /// Where a value that `block` uses is available. Checks the floating nodes that it has not met before.
    #[inline]
    fn state(&mut self, block: Block, value: Node) -> Result<State, Fault> {
        if self.states[value] == State::Unseen { self.visit(block, value) } else { Ok(self.states[value]) }
    }

    fn visit(&mut self, block: Block, root: Node) -> Result<State, Fault> {
        let function = self.function;
        self.stack.push(root);
        while let Some(&node) = self.stack.last() {
            let fault = |message| Fault { block, node: Some(node), message };
            let operands = || function.operands(node).iter().map(|&operand| function.resolve(operand));
            match self.states[node] {
                State::Unseen => {
                    if operands().any(|operand| operand.index() >= function.node_count()) {
                        return Err(Fault {
                            block,
                            node: None,
                            message: format!("an operand of {node} does not exist"),
                        });
                    }
                    require(!function.is_pinned(node), "it is used, but no block lists it").map_err(fault)?;
                    self.states[node] = State::Open;
                    require(operands().all(|operand| self.states[operand] != State::Open), "it depends on itself")
                        .map_err(fault)?;
                    self.stack.extend(operands().filter(|&operand| self.states[operand] == State::Unseen));
                    continue;
                }
                State::Open => {
                    self.check_floating(node).map_err(fault)?;
                    self.states[node] =
                        operands().fold(State::From(START), |so_far, operand| self.later(so_far, self.states[operand]));
                }
                _ => {}
            }
            self.stack.pop();
        }
        Ok(self.states[root])
    }

    fn check_floating(&self, node: Node) -> Result<(), String> {
        let (function, op) = (self.function, self.function.op(node));
        require(self.stage < Stage::Placed || op.is_leaf(), "it still floats after placement")?;
        let joins_states =
            op != Op::Sync || function.operands(node).iter().all(|&state| is_memory_state(function, state));
        require(joins_states, "it joins what is no state of memory")?;
        typing::check(function, self.symbols, node)
    }

    fn later(&self, a: State, b: State) -> State {
        match (a, b) {
            (State::From(first), State::From(second)) if self.precedes(first, second) => b,
            (State::From(first), State::From(second)) if self.precedes(second, first) => a,
            _ => State::Nowhere,
        }
    }
}
