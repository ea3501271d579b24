//! Masking MC/DC: which conditions of a decision have been shown to decide it, being true and being false
//! (Kvalsvik, *Modified condition/decision coverage in the GNU Compiler Collection*, 2025).
//!
//! While a decision is evaluated, two words collect the conditions that were true and those that were false. An edge
//! clears the bits of the conditions that it *masks*: those that no longer matter to the outcome. In `(a && b) || c`,
//! a true `c` masks `a` and `b`, and a false `b` masks `a`. At the outcome, the words are or-ed into two counters.
//!
//! All of it is selects in front of the branches, so the graph and its counters stay as they are.

use std::mem::replace;

use firth_ir::internal::*;
use firth_ir::{
    Access, Attributes, Builder, Condition, Decision, Function, Node, Op, Signature, Symbol, Type, Variable,
};

use super::CounterArray;
use super::outline::Outline;

/// A decision with more conditions than a counter has bits is not watched.
pub const MOST_CONDITIONS: usize = 64;

/// Takes the function's decisions, less the conditions that nothing leads to.
pub fn take_decisions(function: &mut Function, outline: &Outline) -> Vec<Decision> {
    let is_reached = |condition: &Condition| {
        outline.forks.contains_key(&condition.block) && function.terminator_op(condition.block) == Op::Branch
    };
    let pruned = |decision: &Decision| {
        let kept: Vec<u32> = (0..).zip(decision).filter(|entry| is_reached(entry.1)).map(|entry| entry.0).collect();
        let renumber =
            |next: u32| kept.binary_search(&next).map_or(next.max(decision.len() as u32), |index| index as u32);
        let renumbered = |&Condition { block, is_negated, next, .. }: &Condition| {
            Condition::new(block, is_negated, next.map(renumber))
        };
        kept.iter().map(|&index| renumbered(&decision[index as usize])).collect::<Decision>()
    };
    let mut decisions: Vec<Decision> = function.decisions.iter().map(pruned).collect();
    decisions.retain(|decision| (1..=MOST_CONDITIONS).contains(&decision.len()));
    function.decisions.clear();
    decisions
}

/// The conditions that are masked when the one at `index` leads to `target`.
///
/// Each earlier condition that leads there too ends an operand that could have gone either way. That operand consists
/// of the conditions from which every path meets one of its two exits.
fn masked(decision: &[Condition], index: usize, target: u32) -> u64 {
    let mut all = 0;
    for last in (0..index).filter(|&last| decision[last].next.contains(&target)) {
        let mut operand = 0u64;
        for earlier in (0..=last).rev() {
            let is_inside = |next: &u32| decision[last].next.contains(next) || operand.unbounded_shr(*next) & 1 != 0;
            operand |= u64::from(decision[earlier].next.iter().all(is_inside)) << earlier;
        }
        all |= operand;
    }
    all
}

/// How the words of a decision reach its counters.
#[derive(Clone, Copy)]
pub enum Update {
    Access(Access),
    /// By this function of the runtime, which is atomic.
    Call(Symbol),
}

/// Gives a decision the next two counters, and the code that fills them.
pub fn watch(function: &mut Function, decision: &[Condition], array: &mut CounterArray, update: Update) {
    let mut builder = Builder::new(function);
    let words: [(bool, Variable, u32); 2] =
        [true, false].map(|truth| (truth, builder.variable(Type::I64), array.add()));
    for (index, condition) in decision.iter().enumerate() {
        let branch = replace(&mut builder.function.blocks[condition.block].terminator, Node::NONE);
        let test = builder.function.operand(branch, 0);
        builder.switch_to(condition.block);
        let by_edge = |builder: &mut Builder<'_>, values: [u64; 2]| {
            let [first, second] = values.map(|value| builder.int(Type::I64, value as i64));
            builder.select(test, first, second)
        };
        let kept = by_edge(&mut builder, condition.next.map(|target| !masked(decision, index, target)));
        let ends = condition.next.map(|target| if target as usize >= decision.len() { u64::MAX } else { 0 });
        for (truth, variable, counter) in words {
            let old = if index == 0 { builder.int(Type::I64, 0) } else { builder.read(variable) };
            let own = by_edge(
                &mut builder,
                [true, false].map(|edge| u64::from((edge != condition.is_negated) == truth) << index),
            );
            let others = builder.binary(Op::And, old, kept);
            let new = builder.binary(Op::Or, others, own);
            builder.write(variable, new);
            if ends != [0; 2] {
                let (is_end, address) = (by_edge(&mut builder, ends), array.address(&mut builder, counter));
                let shown = builder.binary(Op::And, new, is_end);
                update.set_bits(&mut builder, address, shown);
            }
        }
        builder.function.blocks[condition.block].terminator = branch;
    }
}

impl Update {
    fn set_bits(self, builder: &mut Builder<'_>, address: Node, bits: Node) {
        match self {
            Update::Access(access) => {
                let old = builder.load(Type::I64, address, access);
                let new = builder.binary(Op::Or, old, bits);
                builder.store(address, new, access);
            }
            Update::Call(function) => {
                let callee = builder.symbol_address(function);
                builder.call(callee, &Signature::new([Type::I64; 2], []), Attributes::ALWAYS_RETURNS, &[address, bits]);
            }
        }
    }
}
