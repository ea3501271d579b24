//! Spares the division in a remainder that only leads an index round a ring.
//!
//! ```text
//! for (i = 0; i < n; i++) next = (i + 1) % n;   =>   next = i + 1 < n ? i + 1 : i + 1 - n;
//! ```
//!
//! That is right for any dividend from zero to below twice the divisor. The facts have to show that it is a sum of
//! *indices*, which lie from zero to below the divisor, and perhaps of the divisor itself. An index also proves that the
//! divisor is above zero, so the division could not have trapped.

use firth_ir::analysis::Facts;
use firth_ir::internal::*;
use firth_ir::{Block, Flags, Function, Node, Op};
use smallvec::SmallVec;

use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("wrap-indices", "replaces remainders that wrap an index with selects", run);

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if context.prefers_size() {
        return false;
    }
    let pinned = function.blocks.iter().flat_map(|(block, data)| data.nodes.iter().map(move |&node| (block, node)));
    let remainders = pinned.filter(|&(_, node)| matches!(function.op(node), Op::SRem | Op::URem));
    let wraps = |&(block, node): &(Block, Node)| wraps_once(function, &context.facts(function), node, block);
    let found: Vec<(Block, Node)> = remainders.filter(wraps).collect();
    for &(_, node) in &found {
        context.remark(function, node, || "this remainder only wraps an index".to_owned());
        function.position = function.position_of(node);
        let [index, length] = [0, 1].map(|operand| function.operand(node, operand));
        let (is_inside, wrapped) = (function.binary(Op::ULt, index, length), function.binary(Op::Sub, index, length));
        let remainder = function.select(is_inside, index, wrapped);
        function.replace(node, remainder);
    }
    !found.is_empty()
}

/// Whether the dividend of a remainder in `block` is not negative, and less than twice the divisor.
fn wraps_once(function: &Function, facts: &Facts<'_>, remainder: Node, block: Block) -> bool {
    let (length, is_signed) = (function.operand(remainder, 1), function.op(remainder) == Op::SRem);
    let is_index = |term: Node| {
        let is_below = |op| facts.compare(op, term, length, block) == Some(true);
        !is_signed && is_below(Op::ULt) || facts.is_non_negative(term, block) && is_below(Op::SLt)
    };
    let sum = Sum::of(function, function.operand(remainder, 0));
    let promise = if is_signed { Flags::NO_SIGNED_WRAP } else { Flags::NO_UNSIGNED_WRAP };
    match (&sum.terms[..], sum.constant) {
        (&[index], 0 | 1) => is_index(index),
        _ if !sum.flags.has(promise) => false,
        (&[first, second], constant) if first == length || second == length => {
            (constant == 0 || constant == -1 && is_signed) && is_index(if first == length { second } else { first })
        }
        (&[first, second], 0 | 1) => is_index(first) && is_index(second),
        _ => false,
    }
}

/// A value as a few terms and a constant.
struct Sum {
    terms: SmallVec<[Node; 4]>,
    constant: i128,
    /// What all of its additions promise.
    flags: Flags,
}

impl Sum {
    fn of(function: &Function, value: Node) -> Sum {
        let flags = Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP;
        let mut sum = Sum { terms: SmallVec::new(), constant: 0, flags };
        sum.add(function, value, 2);
        sum
    }

    fn add(&mut self, function: &Function, value: Node, depth: u32) {
        let data = function.node(value);
        if let Some(constant) = function.signed_constant(value) {
            self.constant += i128::from(constant);
        } else if data.op == Op::Add && depth > 0 {
            self.flags = self.flags & data.flags;
            function.operands(value).iter().for_each(|&operand| self.add(function, operand, depth - 1));
        } else {
            self.terms.push(value);
        }
    }
}
