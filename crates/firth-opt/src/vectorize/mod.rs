//! The vectorizers. One takes its lanes from the iterations of a [loop](loops), and the other from statements that
//! stand side by side in a [block](blocks). From there on they share the work:
//!
//! 1. [`terms`] describe what every lane computes, in the types of the source;
//! 2. a [`recipe`] says with which vector operations, on lanes how wide, and what that costs;
//! 3. [`lanes`] follows the recipe and makes the nodes.
//!
//! Only the last step touches the function, so a vectorizer that gives up leaves it as it was.

pub(crate) mod blocks;
mod bundles;
mod lanes;
pub(crate) mod loops;
mod recipe;
mod terms;
pub(crate) mod versions;

use firth_ir::internal::*;
use firth_ir::{Access, AliasTag, Flags, Function, Node, Op, Type};

/// The width of the narrowest vectors.
const NARROW_BITS: u32 = 128;

/// Why scalars stay as they are.
type Refusal = &'static str;

/// The type that a load or store moves, if the access is plain and there are vectors of that type.
fn element_type(function: &Function, node: Node) -> Option<Type> {
    let ty = match function.op(node) {
        Op::Load => function.ty(node),
        Op::Store => function.ty(function.operand(node, 1)),
        _ => return None,
    };
    (function.access(node).is_plain() && ty.vector(NARROW_BITS).is_some()).then_some(ty)
}

/// The payload for a vector access that stands for some scalar ones.
fn joint_access(function: &Function, scalars: &[Node], element: Type) -> u64 {
    let first = function.access(scalars[0]);
    let all = scalars.iter().fold(first, |all, &scalar| all.either(function.access(scalar)));
    // A tag's member describes one element, not its neighbours.
    Access::aligned(all.align.min(element.bytes())).tagged(AliasTag::new(all.tag.class(), 0)).pack()
}

/// The operation that joins partial totals which were built with this node's, if their order does not matter.
fn combiner(function: &Function, node: Node) -> Option<Op> {
    let data = function.node(node);
    match data.op {
        Op::Sub => Some(Op::Add),
        Op::Add | Op::And | Op::Or | Op::Xor | Op::SMin | Op::SMax | Op::UMin | Op::UMax => Some(data.op),
        Op::FAdd | Op::FSub if data.flags.has(Flags::FAST_MATH) => Some(Op::FAdd),
        _ => None,
    }
}
