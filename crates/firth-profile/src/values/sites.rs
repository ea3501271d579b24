//! Finds the operations whose values are profiled, in a function as the front end built it.

use firth_ir::analysis::ControlFlow;
use firth_ir::{Attributes, Block, Builder, Function, Module, Node, Op, Symbol, Type};

use super::HistogramKind::{self, *};
use crate::format::Checksum;

/// The least step in bytes between accesses that a processor's own prefetcher does not follow.
pub const LONG_STRIDE: u64 = 2048;
/// How many operations deep an address is searched for a product.
const ADDRESS_DEPTH: u32 = 5;
/// How many blocks the arms of a branch may have in all, if it is to become selects.
const MAX_ARM_BLOCKS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteKind {
    Division,
    Remainder,
    /// A copy, move or fill of a length that varies.
    BlockOperation,
    IndirectCall,
    /// A load in an innermost loop that may walk through memory in long steps.
    StridedLoad,
    /// A branch that may become selects. What is summed is whether it goes the other way than the time before.
    Branch,
}

impl SiteKind {
    pub const ALL: [SiteKind; 6] =
        [Self::Division, Self::Remainder, Self::BlockOperation, Self::IndirectCall, Self::StridedLoad, Self::Branch];

    pub fn name(self) -> &'static str {
        ["division", "remainder", "block operation", "indirect call", "load", "branch"][self as usize]
    }

    pub fn histograms(self) -> &'static [HistogramKind] {
        match self {
            Self::Division => &[SingleValue],
            Self::Remainder => &[SingleValue, PowerOfTwo, Interval],
            Self::BlockOperation => &[SingleValue, Average, BitwiseOr],
            Self::IndirectCall => &[IndirectCall],
            Self::StridedLoad => &[ConstantDelta],
            Self::Branch => &[Average],
        }
    }
}

/// The sites of a function, in reverse postorder.
pub fn find(function: &Function, flow: &ControlFlow) -> Vec<(SiteKind, Node)> {
    let mut sites = Vec::new();
    for &block in flow.cfg.order() {
        let is_in_inner_loop = flow.loops.innermost(block).is_some_and(|this| flow.loops[this].is_innermost);
        for (index, &node) in function.blocks[block].nodes.iter().enumerate() {
            let varies = |index| function.constant(function.operand(node, index)).is_none();
            let is_word = matches!(function.ty(node), Type::I32 | Type::I64);
            let is_plain = || function.access(node).is_plain();
            let kind = match function.op(node) {
                Op::SDiv | Op::UDiv if is_word && varies(1) => SiteKind::Division,
                Op::SRem | Op::URem if is_word && varies(1) => SiteKind::Remainder,
                Op::Copy | Op::Move | Op::Fill if varies(2) && is_plain() => SiteKind::BlockOperation,
                Op::Call if is_ordinary_indirect_call(function, node) => SiteKind::IndirectCall,
                Op::Load if is_in_inner_loop && is_plain() && may_stride(function, block, index) => {
                    SiteKind::StridedLoad
                }
                _ => continue,
            };
            sites.push((kind, node));
        }
        if may_become_selects(function, flow, block) {
            sites.push((SiteKind::Branch, function.blocks[block].terminator));
        }
    }
    sites
}

/// Whether a block ends in a branch whose arms make no call, stay in its loop, and soon meet or return.
fn may_become_selects(function: &Function, flow: &ControlFlow, block: Block) -> bool {
    if function.op(function.blocks[block].terminator) != Op::Branch {
        return false;
    }
    let (mut open, mut has_returned): (Vec<Block>, _) = (function.blocks[block].successors().collect(), false);
    for _ in 0..=MAX_ARM_BLOCKS {
        open.sort_unstable_by_key(|&it| std::cmp::Reverse(flow.cfg.rank(it)));
        open.dedup();
        if open.len() <= usize::from(!has_returned) {
            return true;
        }
        let Some(next) = open.pop() else { break };
        let data = &function.blocks[next];
        if flow.loops.innermost(next) != flow.loops.innermost(block)
            || flow.cfg.is_retreating(block, next)
            || !matches!(function.op(data.terminator), Op::Jump | Op::Branch | Op::Return)
            || data.nodes.iter().any(|&node| function.op(node) == Op::Call)
        {
            break;
        }
        has_returned |= data.edges.is_empty();
        open.extend(data.successors());
    }
    false
}

fn is_ordinary_indirect_call(function: &Function, call: Node) -> bool {
    function.callee(call).is_none()
        && function.call_signature(call).results.len() <= 1
        && function.call_signature(call).catches().is_none()
        && !function.call_attributes(call).has(Attributes::MUST_TAIL | Attributes::RETURNS_TWICE)
}

/// Whether the load at `index` picks a row of a table, or takes a step along a list, as in `p = p->next`.
fn may_stride(function: &Function, block: Block, index: usize) -> bool {
    let nodes = &function.blocks[block].nodes;
    let address = function.operand(nodes[index], 0);
    let mut base = address;
    if function.op(base) == Op::PtrAdd {
        base = function.operand(base, 0);
    }
    // A local is a variable or a slot, as the front end saw fit.
    let writes_base = |&write: &Node| match (function.op(write), function.op(base)) {
        (Op::WriteVariable, Op::ReadVariable) => function.variable(write) == function.variable(base),
        (Op::Store, Op::Load) => function.operand(write, 0) == function.operand(base, 0),
        _ => false,
    };
    let next = nodes.get(index + 1).filter(|&&next| function.operands(next).last() == Some(&nodes[index]));
    next.is_some_and(writes_base) || has_long_factor(function, address, ADDRESS_DEPTH)
}

fn has_long_factor(function: &Function, value: Node, depth: u32) -> bool {
    let (op, operands) = (function.op(value), function.operands(value));
    let is_long = match (op, operands.iter().find_map(|&operand| function.signed_constant(operand))) {
        (Op::Mul, factor) => factor.is_none_or(|factor| factor.unsigned_abs() >= LONG_STRIDE),
        (Op::Shl, Some(shift)) => shift >= LONG_STRIDE.ilog2().into(),
        (Op::Add | Op::Sub | Op::PtrAdd | Op::SignExtend | Op::ZeroExtend, _) => false,
        _ => return false,
    };
    is_long || depth > 0 && operands.iter().any(|&operand| has_long_factor(function, operand, depth - 1))
}

/// The divisor of a remainder, or zero where a sign makes it differ from an unsigned remainder.
pub fn unsigned_divisor(builder: &mut Builder<'_>, op: Op, dividend: Node, divisor: Node) -> Node {
    if op == Op::URem {
        return divisor;
    }
    let (either, zero) = (builder.binary(Op::Or, dividend, divisor), builder.int(builder.ty(divisor), 0));
    let has_sign = builder.binary(Op::SLt, either, zero);
    builder.select(has_sign, zero, divisor)
}

/// What stands for a function in a histogram of callees. A local name is told from its namesakes by its file's.
pub fn identity(module: &Module, symbol: Symbol) -> u64 {
    let data = &module.symbols[symbol];
    let file = module.name.rsplit('/').next().unwrap_or_default();
    global_identity(&data.name) | if data.is_local() { global_identity(file) << 32 } else { 0 }
}

pub fn global_identity(name: &str) -> u64 {
    Checksum::default().bytes(name.as_bytes()).finish().into()
}
