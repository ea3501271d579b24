//! What selection has to know about a function beforehand: who uses what, and where folding is safe.

use firth_ir::analysis::{ControlFlow, Frequencies, PointerUse, tail_call};
use firth_ir::internal::*;
use firth_ir::{Attributes, BitSet, Block, Convention, Effect, Function, Node, Op, Param, Switches, Table, Type};

use super::extension::zero_extended;
use super::{Select, has_wide, popped_bytes};
use crate::machine::ArgumentArea;
use crate::{FunctionOptions, StackProtector};

/// What the bytes of an instruction count for, in runs of it for each call of the function.
const SIZE_WEIGHT: f32 = 0.03;

#[derive(Clone, Copy)]
struct Facts {
    block: Block,
    /// Its place in its block.
    place: u32,
    /// Two nodes have the same epoch if they are in one block and nothing between them writes memory.
    epoch: u32,
    /// Likewise if nothing between them may look at the float exceptions or change the mode.
    era: u32,
    uses: u8,
    feeds_phi: bool,
    /// Whether any use is other than as part of an address in the node's own block.
    is_data: bool,
    /// For a phi: the node that adds a constant to it and is its argument on some edge.
    step: Node,
}

pub struct Survey {
    facts: Table<Node, Facts>,
    zero_extended: BitSet<Node>,
    /// The blocks that get code, each after its dominators. A block's place here is its number in the machine code.
    pub order: Vec<Block>,
    pub number: Table<Block, u32>,
    pub frequency: Table<Block, f32>,
    /// The call that ends each block in place of its terminator, and its place.
    tail_calls: Table<Block, Option<(usize, Node)>>,
    pub is_dynamic: bool,
    pub has_asm_goto: bool,
    pub needs_canary: bool,
    pub arguments: ArgumentArea,
    /// Whether a tail call puts its arguments where the function's own are on the stack.
    overwrites_arguments: bool,
}

impl Survey {
    pub fn new<I: Select>(
        function: &Function,
        flow: &ControlFlow,
        frequencies: Option<&Frequencies>,
        options: &FunctionOptions,
    ) -> Survey {
        let blank = Facts {
            block: Block::NONE,
            place: 0,
            epoch: 0,
            era: 0,
            uses: 0,
            feeds_phi: false,
            is_data: false,
            step: Node::NONE,
        };
        let blocks = function.blocks.len();
        let mut survey = Survey {
            facts: Table::filled(function.node_count(), blank),
            zero_extended: BitSet::default(),
            order: Vec::with_capacity(blocks),
            number: Table::filled(blocks, u32::MAX),
            frequency: function
                .blocks
                .keys()
                .map(|block| frequencies.map_or(1.0, |all| weight(function, all, block, options)))
                .collect(),
            tail_calls: Table::filled(blocks, None),
            is_dynamic: false,
            has_asm_goto: false,
            needs_canary: false,
            arguments: ArgumentArea::default(),
            overwrites_arguments: false,
        };
        survey.locate(function, flow.cfg.order());
        survey.count_uses(function, flow.cfg.order());
        if options.optimizes() {
            survey.zero_extended = zero_extended(function, flow.cfg.order(), &survey.frequency, I::is_zero_extended);
        }
        survey.needs_canary = match options.settings.stack_protector {
            StackProtector::Off => false,
            StackProtector::Strong => survey.is_dynamic || exposes_a_slot(function),
            _ => true,
        };
        survey.choose_blocks::<I>(function, flow.cfg.order(), options);
        if function.signature.convention == Convention::Tail {
            let callees = survey.tail_calls.values().iter().flatten().map(|&(_, call)| function.call_signature(call));
            let own = popped_bytes::<I>(&function.signature);
            let size = callees.map(popped_bytes::<I>).fold(own, u32::max);
            survey.arguments = ArgumentArea { size, growth: size - own };
        }
        survey
    }

    fn locate(&mut self, function: &Function, order: &[Block]) {
        let (mut epoch, mut era) = (0, 0);
        for &block in order {
            epoch += 1;
            era += 1;
            let data = &function.blocks[block];
            data.phis.iter().for_each(|&phi| self.facts[phi].block = block);
            for (place, &node) in (0..).zip(data.nodes.iter().chain([&data.terminator])) {
                let op = function.op(node);
                self.facts[node] = Facts { block, place, epoch, era, ..self.facts[node] };
                era += u32::from(matches!(op, Op::Call | Op::Asm));
                epoch += u32::from(op.effect() == Effect::Writes || op == Op::Load && function.has_effect(node));
                self.has_asm_goto |= op == Op::Asm && function.asm(node).labels > 0;
                self.is_dynamic |= matches!(op, Op::Alloca | Op::StackRestore);
            }
        }
    }

    /// Whether a float operation may be put off from its own place to that of `later`.
    pub fn same_environment(&self, node: Node, later: Node) -> bool {
        self.facts[node].era == self.facts[later].era
    }

    fn count_uses(&mut self, function: &Function, order: &[Block]) {
        for &block in order.iter().rev() {
            let data = &function.blocks[block];
            for &argument in data.edges.iter().flat_map(|edge| &edge.args) {
                let facts = &mut self.facts[argument];
                (facts.uses, facts.feeds_phi, facts.is_data) = (facts.uses.saturating_add(1), true, true);
            }
            for edge in &data.edges {
                for (&argument, &phi) in edge.args.iter().zip(&function.blocks[edge.target].phis) {
                    let is_sum = matches!(function.op(argument), Op::Add | Op::PtrAdd);
                    if is_sum
                        && function.operand(argument, 0) == phi
                        && function.op(function.operand(argument, 1)) == Op::Const
                    {
                        self.facts[phi].step = argument;
                    }
                }
            }
            for &user in data.nodes.iter().chain([&data.terminator]).rev() {
                let addresses = match function.op(user) {
                    Op::Load | Op::Store => 1,
                    Op::Add | Op::PtrAdd | Op::Shl if !self.facts[user].is_data => 2,
                    _ => 0,
                };
                for (index, &operand) in function.operands(user).iter().enumerate() {
                    let facts = &mut self.facts[operand];
                    facts.uses = facts.uses.saturating_add(1);
                    facts.is_data |= index >= addresses || facts.block != block;
                }
            }
        }
    }

    /// Finds the tail calls, and numbers the blocks that can be reached without going past one.
    fn choose_blocks<I: Select>(&mut self, function: &Function, order: &[Block], options: &FunctionOptions) {
        let frame_is_unseen =
            function.signature.variadic_after.is_none() && (function.slots.is_empty() || !exposes_a_slot(function));
        let may_leave = options.optimizes()
            && !options.settings.has(Switches::AVOID_TAIL_CALLS)
            && frame_is_unseen
            && !self.is_dynamic
            && !function.calls_returning_twice();
        let mut is_reached = Table::filled(function.blocks.len(), false);
        is_reached[Function::ENTRY] = true;
        for &block in order {
            if !is_reached[block] {
                continue;
            }
            self.number[block] = self.order.len() as u32;
            self.order.push(block);
            let is_wanted = |call| may_leave || function.is_musttail_call(call);
            self.tail_calls[block] =
                tail_call(function, block).filter(|&(_, call)| is_wanted(call) && fits_in_place::<I>(function, call));
            self.overwrites_arguments |=
                self.tail_calls[block].is_some_and(|(_, call)| I::stack_bytes(function.call_signature(call)) > 0);
            if self.tail_calls[block].is_none() {
                function.blocks[block].successors().for_each(|successor| is_reached[successor] = true);
            }
        }
    }

    /// The `result` nodes of a call or an `asm`, each with the index of the result that it picks.
    pub fn results<'f>(&self, function: &'f Function, node: Node) -> impl Iterator<Item = (Node, usize)> + use<'f> {
        let Facts { block, place, uses, .. } = self.facts[node];
        let after = function.blocks[block].nodes[place as usize + 1..].iter();
        let results =
            after.filter(move |&&other| function.op(other) == Op::Result && function.operand(other, 0) == node);
        let count = if function.ty(node) == Type::Void { uses.into() } else { 0 };
        results.take(count).map(|&result| (result, function.node(result).payload as usize))
    }

    /// An argument on the stack is read from there whenever it is needed, unless a tail call overwrites it.
    /// An overrun could too, and the function would use the wrong value long before it checks its canary.
    pub fn keeps_stack_arguments(&self) -> bool {
        !self.overwrites_arguments && !self.needs_canary
    }

    pub fn tail_call(&self, block: Block) -> Option<(usize, Node)> {
        self.tail_calls[block]
    }

    /// The number of uses, up to 255.
    pub fn uses(&self, node: Node) -> u8 {
        self.facts[node].uses
    }

    pub fn block_of(&self, node: Node) -> Block {
        self.facts[node].block
    }

    pub fn place_of(&self, node: Node) -> usize {
        self.facts[node].place as usize
    }

    /// Whether memory is at `later` as it was at `earlier`.
    pub fn same_memory(&self, earlier: Node, later: Node) -> bool {
        self.facts[earlier].epoch == self.facts[later].epoch
    }

    /// Whether `effect`, which has one, is in the block of `later` and no other lies between them.
    pub fn is_last_effect_before(&self, effect: Node, later: Node) -> bool {
        self.block_of(effect) == self.block_of(later) && self.facts[effect].epoch + 1 == self.facts[later].epoch
    }

    pub fn feeds_phi(&self, node: Node) -> bool {
        self.facts[node].feeds_phi
    }

    pub fn step_of(&self, phi: Node) -> Option<Node> {
        self.facts[phi].step.some()
    }

    /// Whether it is only ever part of an address, in its own block.
    pub fn is_only_address(&self, node: Node) -> bool {
        !self.facts[node].is_data
    }

    pub fn is_zero_extended(&self, node: Node) -> bool {
        self.zero_extended.contains(node)
    }
}

/// What an instruction in a block costs: the time that it takes, with an allowance for its bytes unless a profile says
/// which code matters.
fn weight(function: &Function, frequencies: &Frequencies, block: Block, options: &FunctionOptions) -> f32 {
    match frequencies.of(block) {
        measured if function.entry_count.is_some_and(|count| count > 0) => measured,
        // Equal weights would save a little more, and slow an interpreter by a third.
        guessed if options.prefers_size() => guessed.sqrt(),
        guessed if frequencies.is_cold(block) => guessed,
        guessed => guessed + SIZE_WEIGHT,
    }
}

/// Whether the callee can take the function's place: its arguments fit, and it returns what the caller expects.
fn fits_in_place<I: Select>(function: &Function, call: Node) -> bool {
    let (own, callee) = (&function.signature, function.call_signature(call));
    let has_copy = own.params.iter().chain(&callee.params).any(|param| matches!(param, Param::StackCopy { .. }));
    let may_overwrite = function.is_musttail_call(call) && !has_copy && own.variadic_after.is_none();
    let has_room = match (own.convention, callee.convention) {
        (Convention::Tail, Convention::Tail) if may_overwrite => true,
        (Convention::Tail, _) | (_, Convention::Tail) => I::stack_bytes(callee) == 0,
        _ => I::stack_bytes(callee) <= if may_overwrite && !has_wide(own) { I::stack_bytes(own) } else { 0 },
    };
    // The callee must keep all that the function has to, and the epilogue must not restore an argument's register.
    let keeps_enough = !own.convention.keeps_more()
        && (callee.convention != Convention::PreserveNone || own.convention == Convention::PreserveNone);
    let result_address = |params: &[Param]| params.first() == Some(&Param::ResultAddress);
    let passes_it_on =
        || function.op(function.operand(call, 1)) == Op::Param && function.node(function.operand(call, 1)).payload == 0;
    let results_agree = match own.results[..] {
        [] if result_address(&own.params) => result_address(&callee.params) && passes_it_on(),
        [] => callee.results.iter().all(|result| result.ty() != Type::F80),
        _ => own.results == callee.results,
    };
    has_room
        && keeps_enough
        && results_agree
        && callee.catches().is_none()
        && !has_wide(callee)
        && !function.call_attributes(call).has(Attributes::RETURNS_TWICE)
}

/// Whether a slot's address is used other than to load or store at a constant offset from it.
fn exposes_a_slot(function: &Function) -> bool {
    let is_slot = |node: Node| function.op(node) == Op::SlotAddress;
    let is_field = |node: Node| {
        function.op(node) == Op::PtrAdd
            && is_slot(function.operand(node, 0))
            && function.op(function.operand(node, 1)) == Op::Const
    };
    let exposes = |&node: &Node| is_slot(node) || is_field(node);
    let is_harmless = |user: Node, index| match PointerUse::of(function, user, index) {
        PointerUse::Read | PointerUse::Write => matches!(function.op(user), Op::Load | Op::Store),
        how => how == PointerUse::Offset && is_field(user),
    };
    function.blocks.values().iter().any(|block| {
        block.edges.iter().flat_map(|edge| &edge.args).any(exposes)
            || block.pinned().any(|user| {
                function.operands(user).iter().enumerate().any(|(index, it)| exposes(it) && !is_harmless(user, index))
            })
    })
}
