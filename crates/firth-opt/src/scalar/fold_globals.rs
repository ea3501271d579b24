//! Folds what the module knows about its symbols into a function: the contents of constants, that an address is not
//! null, and the attributes of callees.

use firth_ir::internal::*;
use firth_ir::{Attributes, Data, Function, Linkage, Node, Op, Switches, Symbol, SymbolKind, Symbols, Type};

use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("fold-globals", "folds loads of constants and tests of addresses", run);

/// What a call inherits from its callee.
fn inherited(callee: Attributes) -> Attributes {
    use Attributes as A;
    callee & (A::NO_RETURN | A::READ_ONLY | A::NO_MEMORY | A::ALWAYS_RETURNS | A::ALLOCATES | A::COLD)
}

pub(super) fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let mut changed = false;
    for node in function.nodes() {
        // `object_sizes` calls this with replacements pending.
        if function.resolve(node) != node {
            continue;
        }
        changed |= function.refresh(node);
        let value = match function.op(node) {
            Op::Load => constant_load(function, context.symbols, node),
            Op::Eq | Op::Ne if !function.is_pinned(node) => compare_addresses(function, context, node),
            Op::Call => {
                changed |= inherit_attributes(function, context.symbols, node);
                None
            }
            _ => None,
        };
        if let Some(value) = value.filter(|_| function.resolve(node) == node) {
            function.replace(node, value);
            changed = true;
        }
    }
    changed | end_blocks_that_cannot_go_on(function)
}

fn inherit_attributes(function: &mut Function, symbols: &Symbols, call: Node) -> bool {
    let Some(callee) = function.symbol(function.resolve(function.operand(call, 0))) else { return false };
    function.add_call_attributes(call, inherited(symbols[callee].attributes))
}

/// Cuts off what follows a call that never returns. One that must be a tail call keeps its `return`.
fn end_blocks_that_cannot_go_on(function: &mut Function) -> bool {
    let mut changed = false;
    for block in function.blocks.keys() {
        let stops = |&node: &Node| {
            let has = |attribute| function.call_attributes(node).has(attribute);
            function.op(node) == Op::Call && has(Attributes::NO_RETURN) && !has(Attributes::MUST_TAIL)
        };
        if function.terminator_op(block) != Op::Unreachable
            && let Some(place) = function.blocks[block].nodes.iter().position(stops)
        {
            function.blocks[block].nodes.truncate(place + 1);
            function.terminate(block, Op::Unreachable, &[], []);
            changed = true;
        }
    }
    changed
}

fn symbol_and_offset(function: &Function, address: Node) -> Option<(Symbol, i64)> {
    let (base, offset) = function.base_and_offset(address);
    Some((function.symbol(base)?, offset))
}

fn constant_load(function: &mut Function, symbols: &Symbols, load: Node) -> Option<Node> {
    let (symbol, offset) = symbol_and_offset(function, function.operand(load, 0))?;
    let is_known = symbols[symbol].read_only && symbols.is_final(symbol) && function.access(load).is_plain();
    let data = symbols[symbol].data.as_ref().filter(|_| is_known)?;
    read(function, data, u64::try_from(offset).ok()?, function.ty(load))
}

fn read(function: &mut Function, data: &Data, start: u64, ty: Type) -> Option<Node> {
    let end = start.checked_add(ty.bytes().into()).filter(|&end| end <= data.size)?;
    let next = data.relocations.partition_point(|entry| entry.offset + u64::from(entry.size) <= start);
    if let Some(entry) = data.relocations.get(next).filter(|entry| entry.offset < end) {
        return (entry.offset == start && ty == Type::POINTER && entry.minus.is_none()).then(|| {
            let base = function.symbol_address(entry.symbol);
            function.binary_int(Op::PtrAdd, base, entry.addend)
        });
    }
    let byte = |offset: u64| data.bytes.get(offset as usize).copied().unwrap_or(0);
    let piece = |first: u64| (first..end.min(first + 16)).rev().fold(0, |bits, at| bits << 8 | u128::from(byte(at)));
    Some(function.constant_from_pieces(ty, &[0, 16, 32, 48].map(|offset| piece(start + offset))))
}

/// Decides whether a symbol's address equals null, or that of another.
fn compare_addresses(function: &mut Function, context: &Context<'_>, test: Node) -> Option<Node> {
    let symbols = context.symbols;
    let (left, _) = symbol_and_offset(function, function.operand(test, 0))?;
    let right = function.resolve(function.operand(test, 1));
    let is_own = |symbol: Symbol| {
        let data = &symbols[symbol];
        data.is_local() && data.defined && data.kind == SymbolKind::Function
    };
    let differ = match function.symbol(right) {
        Some(right) => {
            left != right && is_own(left) && is_own(right) && function.op(function.operand(test, 0)) == Op::Symbol
        }
        // A linker's script may give any value to a name that is only declared. As in GCC, a definition is not null.
        None if context.settings.has(Switches::NULL_IS_VALID) && !symbols[left].defined => false,
        None => function.constant(right) == Some(0) && symbols[left].linkage != Linkage::Weak,
    };
    differ.then(|| function.int(Type::Bool, (function.op(test) == Op::Ne).into()))
}
