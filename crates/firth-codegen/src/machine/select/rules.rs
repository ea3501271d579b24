//! What the compiled selection rules of every target call.

use std::sync::atomic::{AtomicBool, Ordering};

use firth_ir::{Function, Node, Op, Type};

/// The file, the line and the text of each rule.
const SOURCES: &[&str] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

static IS_USED: [AtomicBool; SOURCES.len()] = [const { AtomicBool::new(false) }; SOURCES.len()];

#[inline]
pub fn note_use(rule: usize) {
    if cfg!(debug_assertions) {
        IS_USED[rule].store(true, Ordering::Relaxed);
    }
}

/// The selection rules that this process has not applied, so that a test can fail if it misses one. Only a build with
/// debug assertions keeps track.
pub fn unused_rules() -> impl Iterator<Item = &'static str> {
    let is_unused = |&rule: &usize| cfg!(debug_assertions) && !IS_USED[rule].load(Ordering::Relaxed);
    (0..SOURCES.len()).filter(is_unused).map(|rule| SOURCES[rule])
}

/// The operation of `node` as a pattern names it. To a processor, a pointer is an integer.
#[inline]
pub fn shape(function: &Function, node: Node) -> Op {
    let op = function.op(node);
    if op == Op::PtrAdd { Op::Add } else { op }
}

/// The constant `node` as a rule sees it: with its sign, unless it is a `bool`.
#[inline]
pub fn literal(function: &Function, node: Node) -> Option<i64> {
    function.signed_constant(node).map(|value| if function.ty(node) == Type::Bool { value & 1 } else { value })
}

#[inline]
pub fn is_amount(amount: i64, ty: Type) -> bool {
    (0..ty.bits().into()).contains(&amount)
}

/// The operands of a commutative operation with a constant on the right, where only folding has put it so far.
#[inline]
pub fn constant_last(function: &Function, left: Node, right: Node) -> [Node; 2] {
    if function.op(left) == Op::Const && function.op(right) != Op::Const { [right, left] } else { [left, right] }
}
