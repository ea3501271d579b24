//! Writing code into a function, block by block.

mod defined;
mod misuse;
mod named;
mod results;
mod special;
mod unwinding;

use std::mem::take;

use smallvec::SmallVec;

pub(crate) use self::misuse::Misuse;
pub use self::results::Results;
pub use self::unwinding::Landing;
use crate::debug::{DeclarationId, Scope, Storage};
use crate::internal::*;
use crate::snapshot::Snapshot;
use crate::verify::check_types;
use crate::{
    Access, Attributes, Block, Case, Edge, Flags, Function, Handle, InlineAsm, Node, NodeData, Op, Position, Signature,
    Slot, Symbol, Table, TrapCode, Type, Variable,
};

/// Appends operations to the current block of a function.
///
/// Values flow between blocks through variables: assign and read them anywhere, in any order, whatever the shape of
/// the CFG, and Firth builds the phis. Code that follows a terminator goes into a fresh block that nothing leads to.
/// Every block that can be reached needs a terminator. No edge may lead to the entry block.
///
/// No method fails. A mistake, such as operands of different types, is reported when the module is compiled.
pub struct Builder<'f> {
    /// The function, for what needs no place in a block.
    pub function: &'f mut Function,
    block: Block,
    /// The latest value of each variable with the block where that holds, so that rules see through variables.
    latest: Table<Variable, (Block, Node)>,
    /// The variables of the source that are bound here.
    scope: Snapshot,
    /// See [`Builder::fully_defined`].
    defines_all: bool,
}

impl<'f> Builder<'f> {
    /// A builder at the entry block.
    pub fn new(function: &'f mut Function) -> Builder<'f> {
        Builder { function, block: Function::ENTRY, latest: Table::new(), scope: Snapshot::EMPTY, defines_all: false }
    }

    /// Offers each pinned node of `function`, terminators included, to `rewrite`. If that returns true, what it built
    /// takes the node's place, and may span blocks; it must then have replaced the node if anything uses it.
    pub fn expand(function: &'f mut Function, rewrite: impl FnMut(&mut Builder<'_>, Node) -> bool) {
        Builder::expand_from(function, Function::ENTRY, rewrite);
    }

    /// As [`Builder::expand`], for the blocks from `first` on: those that an earlier expansion added, for example.
    pub fn expand_from(
        function: &'f mut Function,
        first: Block,
        mut rewrite: impl FnMut(&mut Builder<'_>, Node) -> bool,
    ) {
        let mut builder = Builder::new(function);
        for block in builder.function.blocks.keys().skip(first.index()) {
            let data = &mut builder.function.blocks[block];
            let (nodes, edges, cases) = (take(&mut data.nodes), take(&mut data.edges), take(&mut data.cases));
            let terminator = std::mem::replace(&mut data.terminator, Node::NONE);
            builder.block = block;
            for node in nodes {
                if !builder.offer(node, &mut rewrite) {
                    builder.keep(node);
                }
            }
            let Some(terminator) = terminator.some() else { continue };
            if !builder.offer(terminator, &mut rewrite) {
                let last = builder.open_block();
                let data = &mut builder.function.blocks[last];
                (data.terminator, data.edges, data.cases) = (terminator, edges, cases);
            }
        }
    }

    /// As [`Builder::expand_from`], for calls and inline assembly. `rewrite` gives the results of what it has built.
    pub fn expand_calls(
        function: &'f mut Function,
        first: Block,
        mut rewrite: impl FnMut(&mut Builder<'_>, Node) -> Option<Vec<Node>>,
    ) {
        let mut latest = (Node::NONE, Vec::new());
        Builder::expand_from(function, first, |builder, node| {
            let data = *builder.function.node(node);
            match data.op {
                Op::Result if data.operand(0) == latest.0 => {
                    builder.function.replace(node, latest.1[data.payload as usize]);
                }
                Op::Call | Op::Asm if let Some(results) = rewrite(builder, node) => {
                    if data.ty != Type::Void {
                        builder.function.replace(node, results[0]);
                    }
                    latest = (node, results);
                }
                _ => return false,
            }
            true
        });
    }

    #[inline]
    fn offer(&mut self, node: Node, rewrite: &mut impl FnMut(&mut Builder<'_>, Node) -> bool) -> bool {
        let (block, first) = (self.block, self.function.node_count());
        self.function.position = self.function.position_of(node);
        let is_rewritten = rewrite(self, node);
        if self.block == block {
            self.function.note_stand_ins((first..self.function.node_count()).map(Node::new), node);
        } else {
            self.function.note_stand_ins(self.function.blocks[block].terminator.some(), node);
        }
        is_rewritten
    }

    /// Sets the source position of what is built from now on.
    pub fn set_position(&mut self, position: Position) {
        let is_bound = self.scope != Snapshot::EMPTY;
        self.function.position = if is_bound { position.with_snapshot(self.scope) } else { position };
    }

    /// Tells debuggers where a variable of the source is kept, for all that is built from now on until its scope is
    /// left. They then find it at any level of optimization, wherever its value still exists. The code stays the same.
    ///
    /// Bind a parameter just after assigning it.
    pub fn bind(&mut self, declaration: DeclarationId, storage: Storage) {
        if !self.knows_storage(storage) {
            return;
        }
        if let Storage::Variable(variable) = storage
            && let Some(&(holder, value)) = self.latest.get(variable)
            && holder == Function::ENTRY
            && self.function.position == self.function.extent.0
        {
            self.function.bind_on_entry(declaration, value);
        }
        let inner = self.function.bind(self.scope, declaration, storage);
        self.return_to_scope(Scope(inner));
    }

    /// The variables of the source that are bound now.
    pub fn scope(&self) -> Scope {
        Scope(self.scope)
    }

    /// Unbinds the variables that were bound since `scope` was taken.
    pub fn return_to_scope(&mut self, scope: Scope) {
        self.scope = scope.0;
        self.function.position = self.function.position.with_snapshot(scope.0);
    }

    /// The type of a value.
    pub fn ty(&self, value: Node) -> Type {
        self.function.arena.nodes.get(value).map_or(Type::Void, |data| data.ty)
    }

    /// Adds a block.
    pub fn block(&mut self) -> Block {
        let block = self.function.add_block();
        self.issue(block)
    }

    /// Goes on building at the end of `block`.
    pub fn switch_to(&mut self, block: Block) {
        if self.knows_block(block) {
            self.block = block;
        }
    }

    /// The block that is being built.
    pub fn current_block(&self) -> Block {
        self.block
    }

    /// Whether the current block still lacks a terminator.
    pub fn is_open(&self) -> bool {
        self.function.blocks[self.block].terminator == Node::NONE
    }

    #[inline]
    fn open_block(&mut self) -> Block {
        if !self.is_open() {
            self.block = self.block();
        }
        self.block
    }

    #[inline]
    fn build(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Node], payload: u64) -> Node {
        if !self.accepts(op, operands, payload) {
            return self.function.undef(ty);
        }
        if self.defines_all {
            return self.build_defined(op, flags, ty, operands, payload);
        }
        let data = self.function.node_data(op, ty, operands).with_flags(flags).with_payload(payload);
        let node = self.add(data);
        self.issue(node)
    }

    /// Adds any operation, with a result of type `ty`. Each also has a method of its own, which is easier to get right.
    ///
    /// `payload` is the number that the operation's description speaks of, such as a lane; for one that touches
    /// memory, [`Access::pack`]; and else zero.
    pub fn operation(&mut self, op: Op, ty: Type, operands: &[Node], payload: u64) -> Node {
        self.build(op, Flags::NONE, ty, operands, payload)
    }

    /// An integer constant.
    pub fn int(&mut self, ty: Type, value: i64) -> Node {
        if ty.is_float() && value != 0 {
            self.complain(format!("the integer {value} cannot have the type {ty}"));
        }
        let node = self.function.int(ty, value);
        self.issue(node)
    }

    /// A constant of type [`Type::F32`].
    pub fn f32(&mut self, value: f32) -> Node {
        self.bits(Type::F32, value.to_bits().into())
    }

    /// A constant of type [`Type::F64`].
    pub fn f64(&mut self, value: f64) -> Node {
        self.bits(Type::F64, value.to_bits().into())
    }

    /// Some value of a type, not known which.
    pub fn undef(&mut self, ty: Type) -> Node {
        let node = if self.defines_all { self.function.bits(ty, 0) } else { self.function.undef(ty) };
        self.issue(node)
    }

    /// A constant of any type, from its bits.
    pub fn bits(&mut self, ty: Type, bits: u128) -> Node {
        let node = self.function.bits(ty, bits);
        self.issue(node)
    }

    /// One of the function's parameters.
    pub fn param(&mut self, index: usize) -> Node {
        if index >= self.function.signature.params.len() {
            return self.refuse(Type::POINTER, format!("there is no parameter {index}"));
        }
        let node = self.function.param(index);
        self.issue(node)
    }

    /// The address of a symbol.
    pub fn symbol_address(&mut self, symbol: Symbol) -> Node {
        self.check_symbol(symbol);
        let node = self.function.symbol_address(symbol);
        self.issue(node)
    }

    /// An operation on one value that keeps its type.
    pub fn unary(&mut self, op: Op, operand: Node) -> Node {
        self.convert(op, self.ty(operand), operand)
    }

    /// Like [`Builder::unary`], with promises.
    pub fn unary_with(&mut self, op: Op, flags: Flags, operand: Node) -> Node {
        self.build(op, flags, self.ty(operand), &[operand], 0)
    }

    /// A conversion to `ty`.
    pub fn convert(&mut self, op: Op, ty: Type, operand: Node) -> Node {
        self.build(op, Flags::NONE, ty, &[operand], 0)
    }

    /// An operation or a comparison on two values of one type. That holds for the amount of a shift too.
    pub fn binary(&mut self, op: Op, left: Node, right: Node) -> Node {
        self.binary_with(op, Flags::NONE, left, right)
    }

    /// Like [`Builder::binary`], with promises.
    pub fn binary_with(&mut self, op: Op, flags: Flags, left: Node, right: Node) -> Node {
        let ty = self.ty(left);
        self.build(op, flags, if op.is_test() { ty.comparison() } else { ty }, &[left, right], 0)
    }

    /// An operation on a value and a constant of its type.
    pub fn binary_int(&mut self, op: Op, left: Node, right: i64) -> Node {
        let right = self.int(self.ty(left), right);
        self.binary(op, left, right)
    }

    /// An address so many bytes further on.
    pub fn offset(&mut self, address: Node, bytes: i64) -> Node {
        if bytes == 0 { address } else { self.binary_int(Op::PtrAdd, address, bytes) }
    }

    /// One of two values, by a `bool`; or lane by lane, by the result of a vector comparison.
    pub fn select(&mut self, condition: Node, if_true: Node, if_false: Node) -> Node {
        self.operation(Op::Select, self.ty(if_true), &[condition, if_true, if_false], 0)
    }

    /// Adds a variable. A read that no assignment can reach is an error. On a path without one, it gives `undef`.
    pub fn variable(&mut self, ty: Type) -> Variable {
        let variable = self.function.variables.push(ty);
        if self.defines_all {
            self.start_at_zero(variable);
        }
        self.issue(variable)
    }

    /// The current value of a variable.
    pub fn read(&mut self, variable: Variable) -> Node {
        if !self.knows(variable) {
            return self.function.undef(Type::POINTER);
        }
        let block = self.open_block();
        match self.latest.get(variable) {
            Some(&(holder, value)) if holder == block => self.issue(value),
            _ => {
                let value = self.add(self.function.read_data(variable));
                self.latest.set(variable, (block, value), (Block::NONE, Node::NONE));
                self.issue(value)
            }
        }
    }

    /// Assigns to a variable.
    pub fn write(&mut self, variable: Variable, value: Node) {
        if !self.knows(variable) || !self.accepts(Op::WriteVariable, &[value], 0) {
            return;
        }
        self.add(self.function.write_data(variable, value));
        self.latest.set(variable, (self.block, value), (Block::NONE, Node::NONE));
    }

    /// Adds a stack slot.
    pub fn slot(&mut self, size: u64, align: u32) -> Slot {
        let slot = self.function.add_slot(size, align);
        self.issue(slot)
    }

    /// As [`Builder::slot`], for one that the stack protector must put next to its canary if it holds an array.
    pub fn slot_for(&mut self, contents: crate::SlotContents, size: u64, align: u32) -> Slot {
        let slot = self.slot(size, align);
        self.function.slots[slot].contents = contents;
        slot
    }

    /// The address of a stack slot.
    pub fn slot_address(&mut self, slot: Slot) -> Node {
        self.check_slot(slot);
        let node = self.function.slot_address(slot);
        self.issue(node)
    }

    /// Starts a slot's life. If a slot has such a marker, every path to a use of it must pass one.
    pub fn slot_begin(&mut self, slot: Slot) {
        self.check_slot(slot);
        self.operation(Op::SlotBegin, Type::Void, &[], slot.index() as u64);
    }

    /// Ends a slot's life. A path may skip this, which only makes the life longer.
    pub fn slot_end(&mut self, slot: Slot) {
        self.check_slot(slot);
        self.operation(Op::SlotEnd, Type::Void, &[], slot.index() as u64);
    }

    /// Marks the start of a statement at the current position, for coverage and debuggers.
    pub fn statement(&mut self) {
        self.operation(Op::Statement, Type::Void, &[], 0);
    }

    /// Reads memory.
    pub fn load(&mut self, ty: Type, address: Node, access: Access) -> Node {
        self.operation(Op::Load, ty, &[address], access.pack())
    }

    /// Writes memory.
    pub fn store(&mut self, address: Node, value: Node, access: Access) {
        self.operation(Op::Store, Type::Void, &[address, value], access.pack());
    }

    /// Copies `length` bytes (an `i64`) between places that are the same or do not overlap.
    pub fn copy(&mut self, to: Node, from: Node, length: Node, access: Access) {
        self.operation(Op::Copy, Type::Void, &[to, from, length], access.pack());
    }

    /// Sets `length` bytes (an `i64`) to `byte` (an `i8`).
    pub fn fill(&mut self, to: Node, byte: Node, length: Node, access: Access) {
        self.operation(Op::Fill, Type::Void, &[to, byte, length], access.pack());
    }

    /// Calls the function at the address `callee`, and returns its results.
    pub fn call(&mut self, callee: Node, signature: &Signature, attributes: Attributes, args: &[Node]) -> Results {
        let operands: SmallVec<[Node; 8]> = std::iter::once(callee).chain(args.iter().copied()).collect();
        let attributes = if self.defines_all { defined::without_promises(attributes) } else { attributes };
        let payload = self.function.call_payload(signature, attributes);
        let call = self.operation(Op::Call, signature.call_type(), &operands, payload);
        match signature.call_type() {
            Type::Void => self.results(call, signature.results.iter().map(|result| result.ty())),
            _ => Results(smallvec::smallvec![call]),
        }
    }

    /// Calls the function that a symbol names, and returns its results.
    pub fn call_symbol(&mut self, callee: Symbol, signature: &Signature, args: &[Node]) -> Results {
        let address = self.symbol_address(callee);
        self.call(address, signature, Attributes::NONE, args)
    }

    /// Ends the block with a call that takes this function's place on the stack, and returns its results. Compiling
    /// fails if that is impossible. It never is between two signatures of [`Convention::Tail`](crate::Convention::Tail)
    /// with the same results.
    pub fn tail_call(&mut self, callee: Node, signature: &Signature, args: &[Node]) {
        let results = self.call(callee, signature, Attributes::MUST_TAIL, args);
        self.ret(&results);
    }

    /// Stops the program if `condition` holds. The block goes on, so a loop of checked code is still one block.
    pub fn trap_if(&mut self, condition: Node, code: TrapCode) {
        self.operation(Op::TrapIf, Type::Void, &[condition], code.0.into());
    }

    /// Calls the function at `handler` with some `i64`s if `condition` holds. The block goes on, and the optimizer takes
    /// the call to be rare and to touch no memory but the data whose symbols are among the `words`. The first of those
    /// says where the check stands. Of the reports on one line that agree in all else, only the first may be made.
    ///
    /// If `stops`, the handler never returns.
    pub fn report_if(&mut self, condition: Node, handler: Node, words: &[Node], stops: bool) {
        self.operation(Op::ReportIf, Type::Void, &[&[condition, handler], words].concat(), stops.into());
    }

    /// [`Op::PtrAddWraps`].
    pub fn ptr_add_wraps(&mut self, address: Node, bytes: Node) -> Node {
        self.operation(Op::PtrAddWraps, Type::Bool, &[address, bytes], 0)
    }

    /// Runs inline assembly, and returns its results.
    pub fn asm(&mut self, asm: InlineAsm, operands: &[Node]) -> Results {
        let types: Vec<Type> = asm.result_types().collect();
        let payload = self.function.asm_payload(asm);
        let node = self.operation(Op::Asm, Type::Void, operands, payload);
        self.results(node, types.into_iter())
    }

    fn results(&mut self, node: Node, types: impl Iterator<Item = Type>) -> Results {
        Results(types.zip(0..).map(|(ty, index)| self.operation(Op::Result, ty, &[node], index)).collect())
    }

    /// The next argument from the `va_list` at `list`; for an aggregate, the address of its bytes.
    pub fn va_arg(&mut self, list: Node, param: crate::Param) -> Node {
        let ty = param.ty();
        let payload = self.function.call_payload(&Signature::new([param], []), Attributes::NONE);
        self.operation(Op::VaArg, ty, &[list], payload)
    }

    fn terminate(&mut self, op: Op, operands: &[Node], edges: impl IntoIterator<Item = Edge>) {
        let block = self.open_block();
        let edges: SmallVec<[Edge; 2]> = edges.into_iter().collect();
        let fits =
            |this: &mut Self, edge: &Edge| this.knows_block(edge.target) && this.accepts(Op::Return, &edge.args, 0);
        if self.accepts(op, operands, 0) && edges.iter().all(|edge| fits(self, edge)) {
            self.function.terminate(block, op, operands, edges);
        }
    }

    /// Ends the block with a jump.
    pub fn jump(&mut self, target: impl Into<Edge>) {
        self.terminate(Op::Jump, &[], [target.into()]);
    }

    /// Ends the block with a branch on a `bool`.
    pub fn branch(&mut self, condition: Node, if_true: impl Into<Edge>, if_false: impl Into<Edge>) {
        self.terminate(Op::Branch, &[condition], [if_true.into(), if_false.into()]);
    }

    /// Says how likely each edge of the terminator that was just built is, in proportion to `weights`.
    pub fn weigh(&mut self, weights: &[f32]) {
        if self.is_open() {
            return self.complain("weights are given before the block's terminator".to_owned());
        }
        if weights.iter().any(|weight| !(0.0..f32::INFINITY).contains(weight)) {
            return self.complain("a weight is negative or not finite".to_owned());
        }
        self.function.set_weights(self.block, weights);
    }

    /// Asks for the loop that the branch which was just built may leave to be unrolled: entirely, if it runs at most
    /// `times`, and else with up to so many copies. One forbids unrolling.
    pub fn unroll(&mut self, times: u16) {
        match self.function.terminator(self.block).filter(|&branch| self.function.op(branch) == Op::Branch) {
            Some(branch) => {
                self.function.overwrite(branch, self.function.node(branch).with_payload(times.max(1).into()))
            }
            None => self.complain("only a branch can ask for unrolling".to_owned()),
        }
    }

    /// Ends the block with a switch on an integer of at most 64 bits. Each case is a range, first and last value and
    /// target; the ranges are disjoint and do not wrap around when read as unsigned.
    pub fn switch(&mut self, value: Node, default: Block, ranges: &[(u64, u64, Block)]) {
        let mask = self.ty(value).mask() as u64;
        let mut edges = vec![Edge::from(default)];
        let mut edge_of = rustc_hash::FxHashMap::from_iter([(default, 0)]);
        let mut cases = Vec::with_capacity(ranges.len());
        for &(low, high, target) in ranges {
            [low, high].into_iter().for_each(|case| self.check_case(self.ty(value), case));
            let edge = *edge_of.entry(target).or_insert_with(|| {
                edges.push(target.into());
                edges.len() as u32 - 1
            });
            cases.push(Case { low: low & mask, high: high & mask, edge });
        }
        cases.sort_by_key(|case| case.low);
        self.terminate(Op::Switch, &[value], edges);
        self.function.blocks[self.block].cases = cases;
    }

    /// Ends the block with a jump to the label whose address is `address`. `labels` gives the block for each label
    /// symbol. A function has at most one such jump, which all its computed gotos share.
    pub fn indirect_jump(&mut self, address: Node, labels: &[(Symbol, Block)]) {
        let mut landings = Vec::with_capacity(labels.len());
        for &(symbol, target) in labels {
            self.check_symbol(symbol);
            self.knows_block(target);
            let landing = self.block();
            self.function.blocks[landing].label = Some(symbol);
            self.function.jump(landing, target);
            landings.push(Edge::from(landing));
        }
        self.terminate(Op::IndirectJump, &[address], landings);
    }

    /// Ends the block by returning.
    pub fn ret(&mut self, values: &[Node]) {
        self.terminate(Op::Return, values, []);
    }

    /// Ends the block with the promise that it is never left.
    pub fn unreachable(&mut self) {
        if self.defines_all {
            self.operation(Op::Trap, Type::Void, &[], TrapCode::UNREACHABLE.0.into());
        }
        self.terminate(Op::Unreachable, &[], []);
    }
}

#[easy_ext::ext(RawBuilding)]
pub impl<'f> Builder<'f> {
    /// Lists an existing pinned node, which no block lists, in the current block.
    #[inline]
    fn keep(&mut self, node: Node) {
        let block = self.open_block();
        self.function.blocks[block].nodes.push(node);
        if self.function.has_second_returns && self.function.returns_twice(node) {
            self.latest = Table::new();
        }
    }

    /// Adds any node but a phi or a terminator. It floats if it can.
    #[inline]
    fn add(&mut self, data: NodeData) -> Node {
        if self.function.can_float(&data) {
            if let Err(message) = check_types(self.function, &data) {
                self.complain(message);
            } else if self.function.misuse.is_none() && data.op.rounds() && self.function.arena.settled == 0 {
                return self.function.make_rounding(data, self.current_block());
            } else if self.function.misuse.is_none() || data.op.is_leaf() {
                return self.function.make(data.with_flags(data.flags.without(Flags::PINNED)));
            }
        }
        let node = self.function.pin(data);
        self.keep(node);
        node
    }
}
