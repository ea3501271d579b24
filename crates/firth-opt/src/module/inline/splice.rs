//! Copies a callee's body in place of a call.

use firth_ir::analysis::{ControlFlow, calls_in_safepoints, homes};
use firth_ir::internal::*;
use firth_ir::{
    Access, Attributes, BitSet, Block, Builder, Edge, Function, Handle, Node, Op, Param, Payload, Position, Slot,
    Symbols, Table, Type,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::catching::Throwers;

/// Builds the body of the committed function `callee` at the builder's place, and returns the call's results.
pub(super) fn splice(
    builder: &mut Builder<'_>,
    call: Node,
    callee: &Function,
    symbols: &Symbols,
    throwers: &mut Throwers,
) -> Vec<Node> {
    let catch = builder.function.call_signature(call).catches();
    let position = builder.function.position;
    let slots: Table<Slot, Slot> =
        callee.slots.values().iter().map(|&slot| builder.function.slots.push(slot)).collect();
    let mut temporaries = slots_without_markers(callee, &slots);
    temporaries.iter().for_each(|&slot| builder.slot_begin(slot));
    let args = arguments(builder, call, callee, &mut temporaries);
    let grows_stack = callee.nodes().any(|node| callee.op(node) == Op::Alloca);
    let stack = grows_stack.then(|| builder.operation(Op::StackSave, Type::POINTER, &[], 0));

    let blocks: Table<Block, Block> = callee.blocks.keys().map(|_| builder.block()).collect();
    builder.jump(blocks[Function::ENTRY]);
    let function = &mut *builder.function;
    function.inlining_depth = function.inlining_depth.max(callee.inlining_depth + 1);
    // The stricter rules for floats serve both.
    let is_stricter = (callee.trapping_math && !function.trapping_math) || (function.quiet_nans && !callee.quiet_nans);
    if is_stricter && callee.nodes().any(|node| callee.op(node).raises()) {
        function.trapping_math |= callee.trapping_math;
        function.quiet_nans &= callee.quiet_nans;
    }
    let first = function.node_count();
    let symbol = function.callee(call).expect("only direct calls are inlined");
    let only_position = symbols[symbol].attributes.has(Attributes::ARTIFICIAL).then_some(position);
    let copies = copy_nodes(function, callee, &args, (&slots, &blocks), only_position);
    if only_position.is_none() {
        function.note_inlined_call((symbol, callee), (position, &args), first, &copies);
    }
    let after = function.add_block();
    for (block, data) in callee.blocks.iter() {
        let copy = &mut function.blocks[blocks[block]];
        (copy.terminator, copy.edges, copy.cases) = (copies[data.terminator], data.edges.clone(), data.cases.clone());
        for edge in &mut copy.edges {
            edge.target = blocks[edge.target];
            edge.args.iter_mut().for_each(|arg| *arg = copies[*arg]);
        }
        if callee.op(data.terminator) == Op::Return {
            let mut values: SmallVec<[Node; 4]> = function.operands(copies[data.terminator]).into();
            values.extend(catch.map(|_| function.int(Type::POINTER, 0)));
            function.jump(blocks[block], Edge::new(after, &values));
        }
    }

    function.position = position;
    let types = callee.signature.results.iter().map(Param::ty).chain(catch.map(|_| Type::POINTER));
    let results = types.map(|ty| function.add_phi(after, ty)).collect();
    if let Some(catch) = catch {
        let marks: FxHashMap<Node, Vec<Node>> = calls_in_safepoints(callee, callee.blocks.keys()).into_iter().collect();
        for inner in callee.nodes().filter(|&node| callee.op(node) == Op::Call) {
            throwers.add(function, copies[inner], catch, after, marks.get(&inner).map_or(0, Vec::len));
        }
    }
    builder.switch_to(after);
    if let Some(stack) = stack {
        builder.operation(Op::StackRestore, Type::Void, &[stack], 0);
    }
    temporaries.iter().for_each(|&slot| builder.slot_end(slot));
    results
}

/// The copies of the slots that live as long as the callee runs. Markers let them share space with other callees'.
fn slots_without_markers(callee: &Function, copies: &Table<Slot, Slot>) -> Vec<Slot> {
    let mut marked = BitSet::new(copies.len());
    for slot in callee.nodes().filter(|&node| callee.op(node) == Op::SlotBegin).filter_map(|node| callee.slot(node)) {
        marked.insert(slot);
    }
    copies.iter().filter(|&(slot, _)| !marked.contains(slot)).map(|(_, &copy)| copy).collect()
}

/// What stands for each parameter. An aggregate on the stack is copied, as the call would have done.
fn arguments(builder: &mut Builder<'_>, call: Node, callee: &Function, temporaries: &mut Vec<Slot>) -> Vec<Node> {
    let mut args = builder.function.operands(call)[1..].to_vec();
    for (arg, param) in args.iter_mut().zip(&callee.signature.params) {
        *arg = builder.function.resolve(*arg);
        if let Param::StackCopy { size, align } = *param {
            let slot = builder.slot(size, align);
            let (copy, length) = (builder.slot_address(slot), builder.int(Type::I64, size as i64));
            builder.slot_begin(slot);
            builder.copy(copy, *arg, length, Access::aligned(1));
            temporaries.push(slot);
            *arg = copy;
        }
    }
    args
}

/// Copies the nodes in the order of their numbers, which puts each after its operands and keeps the source's order.
fn copy_nodes(
    function: &mut Function,
    callee: &Function,
    args: &[Node],
    (slots, blocks): (&Table<Slot, Slot>, &Table<Block, Block>),
    only_position: Option<Position>,
) -> Table<Node, Node> {
    let mut copies: Table<Node, Node> = Table::new();
    let mut block = Function::ENTRY;
    // Nothing may float in a function that is not optimized. A node can always go where its operands become available.
    let homes = (callee.folds && !function.folds).then(|| homes(callee, &ControlFlow::new(callee).dominators));
    for node in callee.nodes() {
        let mut data = *callee.node(node);
        function.position = only_position.unwrap_or_else(|| callee.position_of(node));
        let copy = match data.op {
            Op::Param => args[data.payload as usize],
            Op::Phi => function.add_phi(blocks[block], data.ty),
            _ => {
                data.payload = match data.op.info().payload {
                    Payload::Slot => slots[Slot::new(data.payload as usize)].index() as u64,
                    Payload::Call => {
                        let attributes = callee.call_attributes(node).without(Attributes::MUST_TAIL);
                        function.call_payload(callee.call_signature(node), attributes)
                    }
                    _ => function.import_payload(callee, node),
                };
                let operands: SmallVec<[Node; 8]> = callee.operands(node).iter().map(|&input| copies[input]).collect();
                let data = function.with_operands(data, &operands);
                if callee.blocks.get(block).is_some_and(|data| data.terminator == node) {
                    block = Block::new(block.index() + 1);
                    function.pin(data)
                } else if let Some(homes) = homes.as_ref().filter(|_| !data.op.is_leaf()) {
                    function.append(blocks[homes[node]], data)
                } else if data.op == Op::Statement && function.folds {
                    Node::NONE
                } else if data.is_pinned() {
                    function.append(blocks[block], data)
                } else {
                    function.share(data)
                }
            }
        };
        copies.push(copy);
    }
    copies
}
