//! The shape of the blocks: what they list, and how they end.

use super::{Checked, Fault, Stage, require};
use crate::internal::*;
use crate::{BitSet, Block, BlockData, Effect, Function, Handle, Node, Op, SymbolKind, Symbols, Type};

pub(super) fn check(function: &Function, symbols: &Symbols, stage: Stage) -> Checked {
    let mut listed = BitSet::new(function.node_count());
    let mut has_indirect_jump = false;
    for (block, data) in function.blocks.iter() {
        let fault = |node: Option<Node>| move |message| Fault { block, node, message };
        for node in data.pinned() {
            require(node.index() < function.node_count(), "the block lists a node that does not exist")
                .map_err(fault(None))?;
            let inputs_exist = function.operands(node).iter().all(|operand| operand.index() < function.node_count());
            require(inputs_exist, "a node has an operand that does not exist").map_err(fault(None))?;
            require(listed.insert(node), "it is listed twice").map_err(fault(Some(node)))?;
            require(function.is_pinned(node), "it floats, but a block lists it").map_err(fault(Some(node)))?;
        }
        for (column, &phi) in data.phis.iter().enumerate() {
            let is_in_place = function.op(phi) == Op::Phi && function.phi_place(phi) == (block, column);
            require(is_in_place, "it is not the phi for its place").map_err(fault(Some(phi)))?;
        }
        for index in 0..data.nodes.len() {
            check_listed(function, &data.nodes[..=index], stage).map_err(fault(Some(data.nodes[index])))?;
        }
        require(block != Function::ENTRY || data.phis.is_empty(), "the entry has phis").map_err(fault(None))?;
        let is_own = |label| {
            function.labels.contains(&label) && symbols.get(label).is_some_and(|data| data.kind == SymbolKind::Label)
        };
        require(data.label.is_none_or(is_own), "its label is not one of the function's").map_err(fault(None))?;
        let Some(terminator) = data.terminator.some() else {
            require(stage == Stage::Built && data.edges.is_empty(), "it has no terminator").map_err(fault(None))?;
            continue;
        };
        let is_second = function.op(terminator) == Op::IndirectJump && std::mem::replace(&mut has_indirect_jump, true);
        require(!is_second, "a function has one indirect jump at most")
            .and_then(|()| check_edges(function, block, data))
            .and_then(|()| check_cases(function, data))
            .map_err(fault(Some(terminator)))?;
    }
    Ok(())
}

/// Checks the last of the nodes with which a block starts.
fn check_listed(function: &Function, nodes: &[Node], stage: Stage) -> Result<(), String> {
    let node = nodes[nodes.len() - 1];
    match function.op(node) {
        Op::Phi => Err("a phi is listed among the other nodes".to_owned()),
        op if op.effect() == Effect::Ends => Err("a terminator is in the middle of a block".to_owned()),
        Op::ReadVariable | Op::WriteVariable | Op::Removed => {
            require(stage == Stage::Built, "a commit leaves no such node")
        }
        Op::Result if stage > Stage::Built => {
            let source = nodes.iter().rev().find(|&&earlier| function.op(earlier) != Op::Result);
            require(source == Some(&function.operand(node, 0)), "it does not follow its call or asm")
        }
        _ => Ok(()),
    }
}

fn check_edges(function: &Function, block: Block, data: &BlockData) -> Result<(), String> {
    let op = function.op(data.terminator);
    let count_is_right = match op {
        Op::Jump => data.edges.len() == 1,
        Op::Branch => data.edges.len() == 2,
        Op::Switch | Op::JumpTable => !data.edges.is_empty(),
        Op::IndirectJump => true,
        Op::Return | Op::Unreachable => data.edges.is_empty(),
        _ => return Err("it is not a terminator".to_owned()),
    };
    require(count_is_right, "it has the wrong number of edges")?;
    for edge in &data.edges {
        let Some(target) = function.blocks.get(edge.target) else { return Err("an edge leads to no block".to_owned()) };
        require(edge.target != Function::ENTRY, "an edge leads to the entry")?;
        require(target.label.is_some() == (op == Op::IndirectJump), "an indirect jump, and no other, leads to labels")?;
        let is_share = (0.0..=1.001).contains(&edge.probability);
        require(is_share || !function.is_weighted(block), "a probability is not between zero and one")?;
        if edge.args.len() != target.phis.len() {
            return Err(format!(
                "{} has {} phis, but gets {} arguments",
                edge.target,
                target.phis.len(),
                edge.args.len()
            ));
        }
        for (column, (&arg, &phi)) in edge.args.iter().zip(&target.phis).enumerate() {
            require(arg.index().max(phi.index()) < function.node_count(), "an argument does not exist")?;
            let (given, wanted) = (function.ty(function.resolve(arg)), function.ty(phi));
            // Any access stands for the state of memory that it leaves.
            if given != wanted && wanted != Type::Memory && function.resolve(phi) == phi {
                return Err(format!("argument {column} for {} is {given}, not {wanted}", edge.target));
            }
        }
    }
    Ok(())
}

fn check_cases(function: &Function, data: &BlockData) -> Result<(), String> {
    if !matches!(function.op(data.terminator), Op::Switch | Op::JumpTable) {
        return require(data.cases.is_empty(), "only a switch has cases");
    }
    let largest = function.ty(function.resolve(function.operand(data.terminator, 0))).mask();
    require(
        data.cases.iter().all(|case| case.low <= case.high && u128::from(case.high) <= largest),
        "a case is out of range",
    )?;
    require(data.cases.iter().all(|case| (case.edge as usize) < data.edges.len()), "a case has no edge")?;
    require(data.cases.windows(2).all(|pair| pair[0].high < pair[1].low), "cases overlap or are out of order")
}
