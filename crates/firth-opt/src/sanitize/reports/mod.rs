//! The checks of a language's own rules, which its front end states with `report_if` and `trap_if`.
//!
//! A condition is often an `or` of several *faults*: an address is null, or is misaligned. A fault is taken out if it
//! cannot happen, by the facts or by what [`pointers`] knows. It is also taken out if the same line has reported it already,
//! with the same values. In the end, what is left of the conditions becomes [`quick`] tests.

mod pointers;
mod quick;

use firth_ir::analysis::Facts;
use firth_ir::{Block, FileId, Function, Node, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::pointers::Pointers;
pub(super) use self::pointers::{tested_alignment, tested_for_null};
pub(super) use self::quick::expand;
use crate::Context;

/// How many faults a condition is taken apart into.
const MAX_FAULTS: usize = 6;

type Faults = SmallVec<[Node; 4]>;

pub(super) fn has_condition(function: &Function, node: Node) -> bool {
    matches!(function.op(node), Op::ReportIf | Op::TrapIf)
}

/// The tests of which one must hold for a report or a trap to happen.
pub(super) fn faults(function: &Function, check: Node) -> Faults {
    let (mut pending, mut found) = (Faults::from_slice(&[function.operand(check, 0)]), Faults::new());
    while let Some(test) = pending.pop() {
        if function.op(test) == Op::Or && found.len() + pending.len() + 2 <= MAX_FAULTS {
            pending.extend(function.operands(test).iter().rev().copied());
        } else {
            found.push(test);
        }
    }
    found
}

/// What a report says, apart from where it stands: its handler and its values.
fn message(function: &Function, check: Node) -> SmallVec<[Node; 4]> {
    let operands = function.operands(check);
    operands.get(1).into_iter().chain(operands.iter().skip(3)).copied().collect()
}

/// Takes the needless faults out of conditions, and says whether that changed any. Adds those left with none to `needless`.
pub(super) fn simplify(function: &mut Function, context: &Context<'_>, needless: &mut Vec<Node>) -> bool {
    if !function.folds || !function.may_have_traps() {
        return false;
    }
    let facts = context.facts(function);
    let mut judge =
        Judge { function, context, pointers: Pointers::new(function, context), facts, told: Default::default() };
    let mut smaller = Vec::new();
    for &block in context.flow(function).dominators.preorder() {
        for &node in &function.blocks[block].nodes {
            judge.pointers.pass(node, block);
            if has_condition(function, node) {
                let all = faults(function, node);
                let left: Faults = all.iter().copied().filter(|&fault| judge.may_be_news(fault, node, block)).collect();
                match left.len() {
                    0 => needless.push(node),
                    count if count < all.len() => smaller.push((node, left)),
                    _ => {}
                }
            }
        }
    }
    for (node, left) in &smaller {
        function.position = function.position_of(*node);
        let condition = left[1..].iter().fold(left[0], |any, &fault| function.binary(Op::Or, any, fault));
        function.set_operand(*node, 0, condition);
    }
    !smaller.is_empty()
}

/// Is asked about the faults in the preorder of the dominator tree.
struct Judge<'a> {
    function: &'a Function,
    context: &'a Context<'a>,
    facts: Facts<'a>,
    pointers: Pointers<'a>,
    /// The latest block that tests each fault, and what it says if the program can go on from there.
    told: FxHashMap<(Node, Option<Said>), Block>,
}

#[derive(PartialEq, Eq, Hash)]
struct Said {
    line: (FileId, u32),
    message: SmallVec<[Node; 4]>,
}

impl Judge<'_> {
    fn may_be_news(&mut self, fault: Node, check: Node, block: Block) -> bool {
        let function = self.function;
        if let Some(truth) = function.constant(fault) {
            return truth != 0;
        }
        let position = function.position_of(check);
        let said = || Said { line: (position.file(), position.line()), message: message(function, check) };
        let key = (fault, (!function.stops_if(check)).then(said));
        let tree = &self.context.flow(function).dominators;
        let is_placed = position.is_known() || function.stops_if(check);
        if is_placed && self.told.get(&key).is_some_and(|&earlier| tree.dominates(earlier, block)) {
            return false;
        }
        self.told.insert(key, block);
        !self.pointers.rule_out(fault, block) && self.facts.truth(fault, block) != Some(false)
    }
}
