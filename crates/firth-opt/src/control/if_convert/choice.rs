//! Nested selects, seen as one multi-way choice: the value of the first arm whose condition holds, or else a default.
//!
//! In that form, neighbouring arms with one value merge, and an arm with the default's value goes if no later arm can
//! hold together with it. Either is done when the rules fold the new condition into one test, since joining two tests
//! costs more than the select that it saves.

use firth_ir::{Function, Node, Op};
use smallvec::SmallVec;

use crate::control::merge_tests::single_test;

/// The most arms that are looked at together.
const MAX_ARMS: usize = 6;

/// A select, in normal form with the selects that it holds.
pub(super) fn select(function: &mut Function, condition: Node, if_true: Node, if_false: Node) -> Node {
    let (mut arms, default) = flatten(function, condition, if_true, if_false);
    let count = arms.len();
    arms.dedup_by(|later, earlier| {
        let merged = (later.1 == earlier.1).then(|| single_test(function, Op::Or, earlier.0, later.0)).flatten();
        merged.map(|condition| earlier.0 = condition).is_some()
    });
    for index in (0..arms.len()).rev() {
        let (condition, value) = arms[index];
        let mut excludes = |later: &(Node, Node)| {
            // A later condition is then read where it was not before, so it must not be poison where this one is not.
            let is_shared =
                |&input: &Node| function.op(input) == Op::Const || function.operands(condition).contains(&input);
            function.op(later.0).is_test()
                && function.operands(later.0).iter().all(is_shared)
                && single_test(function, Op::And, condition, later.0)
                    .is_some_and(|both| function.constant(both) == Some(0))
        };
        if value == default && arms[index + 1..].iter().all(&mut excludes) {
            arms.remove(index);
        }
    }
    if arms.len() == count {
        return function.select(condition, if_true, if_false);
    }
    arms.iter().rev().fold(default, |rest, &(condition, value)| function.select(condition, value, rest))
}

fn flatten(
    function: &mut Function,
    condition: Node,
    if_true: Node,
    if_false: Node,
) -> (SmallVec<[(Node, Node); MAX_ARMS]>, Node) {
    let is_choice = |function: &Function, node: Node| {
        function.op(node) == Op::Select && function.ty(function.operand(node, 0)) == function.ty(condition)
    };
    let mut arms = SmallVec::new();
    let mut next = [condition, if_true, if_false];
    loop {
        let [condition, if_true, if_false] = next;
        let (arm, rest) = if is_choice(function, if_true) && !is_choice(function, if_false) {
            ((function.binary_int(Op::Xor, condition, 1), if_false), if_true)
        } else {
            ((condition, if_true), if_false)
        };
        arms.push(arm);
        if arms.len() == MAX_ARMS || !is_choice(function, rest) {
            return (arms, rest);
        }
        next = [0, 1, 2].map(|index| function.operand(rest, index));
    }
}
