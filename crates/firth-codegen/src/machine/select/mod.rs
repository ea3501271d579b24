//! Instruction selection: a placed IR function to machine code over virtual registers.
//!
//! Blocks and nodes are visited last to first, so a node's users come before it. A user either folds the node into its
//! own pattern or asks for its [`value`](Selector::value), and a node without an effect is selected only if someone
//! asked. What the user gets is a stand-in for the node's register. Stand-ins are resolved at the end, so a node that
//! needs no instruction, such as a truncation, simply shares the register of its operand.
//!
//! The flags never live from one node to the next: each user of a comparison repeats it.

mod asm_goto;
mod call;
mod constant;
mod control;
mod extension;
pub mod rules;
mod runtime;
mod sites;
mod survey;

use firth_ir::analysis::{ControlFlow, Frequencies};
use firth_ir::internal::*;
use firth_ir::{BitSet, Function, Handle, Node, Op as Ir, Signature, Switches, Symbols, Type};
use firth_regalloc::{self as regalloc, Origin, RegisterSet, VirtualReg};

use super::{Anchor, Block, Code, Implicit, Instruction, Kind, Meanings, Reg, Slot, Value};
use crate::{Error, FunctionOptions, lifetimes};
pub use call::{has_wide, popped_bytes};
pub use runtime::*;
use survey::Survey;

/// The virtual registers from here on are stand-ins: two for each node, the second for the high half of an `i128`.
const FIRST_STAND_IN: u32 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

/// What the walk asks of a target. Its patterns are further methods of its own kind of [`Selector`].
pub trait Select: Instruction {
    /// What the patterns keep from one node to the next.
    type State: Default;

    /// Selects [`Selector::root`].
    fn node(selector: &mut Selector<Self>) -> Result<(), Error>;
    fn terminator(selector: &mut Selector<Self>) -> Result<(), Error>;
    /// Emits what starts the function. Every block has been selected by then.
    fn entry(selector: &mut Selector<Self>) -> Result<(), Error>;
    /// The register for one half of a parameter, a constant or the address of a symbol or a slot.
    fn leaf(selector: &mut Selector<Self>, node: Node, half: usize, may_hoist: bool) -> Reg;
    /// A narrow integer with zeros in all the other bits of its register.
    fn zero_extend(selector: &mut Selector<Self>, node: Node) -> Reg;
    /// The pseudo-instruction that says from where a value with a recipe may stay in a register.
    fn define(value: Reg) -> Self;

    /// Whether the pattern for the narrow integer `node` leaves zeros above it, given the nodes that are `known` to.
    fn is_zero_extended(function: &Function, node: Node, known: &BitSet<Node>) -> bool;
    /// The bytes of arguments that a lowered signature has on the stack.
    fn stack_bytes(signature: &Signature) -> u64;

    /// Whether one register holds a vector of 256 bits.
    fn has_wide_registers(_: &FunctionOptions) -> bool {
        false
    }

    /// Refuses a node that the options rule out.
    fn check(_: &Selector<Self>, _: Node) -> Result<(), Error> {
        Ok(())
    }

    /// Gives a new instruction the form that the options ask for.
    fn adapt(&mut self, _: &FunctionOptions) {}
}

pub struct Selector<'a, I: Select> {
    pub function: &'a Function,
    pub symbols: &'a Symbols,
    pub options: &'a FunctionOptions<'a>,
    pub flow: &'a ControlFlow,
    pub survey: Survey,
    pub code: Code<I>,
    /// The nodes that a user has asked for.
    pub needed: BitSet<Node>,
    /// The nodes whose second register a user has asked for, such as the high half of an `i128`.
    pub needed_whole: BitSet<Node>,
    /// The trapping loads that the instruction for their user makes.
    taken_over: BitSet<Node>,
    /// What each stand-in stands for, which may be another stand-in.
    meanings: Vec<Reg>,
    constants: constant::Constants,
    /// The registers of each parameter. The target fills this in before the walk.
    pub params: Vec<[Reg; 2]>,
    pub block: firth_ir::Block,
    /// The node that is being selected.
    pub root: Node,
    pub own: I::State,
}

impl<'a, I: Select> Selector<'a, I> {
    /// Starts on `function`, which is placed and legal.
    pub fn new(
        function: &'a Function,
        (flow, frequencies): (&'a ControlFlow, Option<&Frequencies>),
        symbols: &'a Symbols,
        options: &'a FunctionOptions,
    ) -> Self {
        let mut selector = Selector {
            function,
            symbols,
            options,
            flow,
            survey: Survey::new::<I>(function, flow, frequencies, options),
            code: Code::new(),
            needed: BitSet::new(function.node_count()),
            needed_whole: BitSet::default(),
            taken_over: BitSet::default(),
            meanings: vec![Reg::NONE; 2 * function.node_count()],
            constants: constant::Constants::new(function, flow),
            params: Vec::new(),
            block: Function::ENTRY,
            root: Node::NONE,
            own: I::State::default(),
        };
        selector.code.insts.reserve(function.node_count() + 8);
        selector.code.values.reserve(function.node_count());
        selector.code.implicit.reserve(8);
        selector.code.implicit_operands.reserve(16);
        selector.start_frame();
        selector
    }

    /// Selects every block, and resolves the stand-ins.
    pub fn select_all(&mut self) -> Result<(), Error> {
        self.code.blocks.resize_with(self.survey.order.len(), Block::default);
        for number in (0..self.survey.order.len()).rev() {
            self.select_block(number).map_err(|error| error.at(self.function.position_of(self.root)))?;
        }
        if self.function.may_have_references() {
            self.note_safepoints()?;
        }
        let (meanings, code) = (&mut self.meanings, &mut self.code);
        let mut resolve = |reg: VirtualReg| resolve(meanings, reg);
        for inst in &mut code.insts {
            let stand_ins = inst.registers().filter(|reg| stand_in_index(**reg).is_some());
            stand_ins.for_each(|reg| *reg = Reg::new_virtual(resolve((*reg).into()).0));
        }
        let operands = code.implicit_operands.iter_mut().map(|operand| &mut operand.value);
        let arguments = code.blocks.iter_mut().flat_map(|block| &mut block.arguments);
        operands.chain(arguments).for_each(|value| *value = resolve(*value));
        widen_arguments(code);
        Ok(())
    }

    /// Settles what the frame needs, and what debuggers are told.
    pub fn finish(mut self) -> Code<I> {
        let frame = &mut self.code.frame;
        let probes =
            self.options.settings.has(Switches::PROBE_STACK) && frame.slots.iter().any(|slot| slot.size > 1 << 14);
        frame.has_frame_pointer |= frame.is_dynamic || frame.align > 16 || probes;
        if self.options.debug_info && !self.options.name_nodes && self.function.snapshots().is_some() {
            let mut registers = self.meanings;
            for index in 0..registers.len() {
                while let Some(meant) = stand_in_index(registers[index]) {
                    registers[index] = registers[meant];
                }
            }
            let terminators = self.survey.order.iter().map(|&block| self.function.blocks[block].terminator).collect();
            self.code.meanings = Some(Meanings { registers, params: self.params, terminators });
        }
        self.code
    }

    fn start_frame(&mut self) {
        let function = self.function;
        let lifetimes = lifetimes::of_slots(function);
        if self.options.settings.has(Switches::REALIGN_STACK) {
            // A prologue forces only an alignment beyond the usual one.
            self.code.frame.align = 32;
        }
        for (slot, data) in function.slots.iter() {
            let lifetime = lifetimes[slot].clone();
            let contents = if self.survey.needs_canary { data.contents } else { Default::default() };
            self.code.frame.slots.push(Slot { size: data.size, align: data.align, lifetime, contents });
            self.code.frame.align = self.code.frame.align.max(data.align);
        }
        let spot =
            |(base, offset): (Node, i64)| Some((Anchor::Slot(function.slot(base)?.index() as u32), offset as i32));
        let homes =
            function.homes.iter().map(|&(variable, home)| Some((variable, spot(function.base_and_offset(home))?)));
        self.code.pools.homes = homes.flatten().collect();
        self.code.frame.is_dynamic = self.survey.is_dynamic;
        self.code.frame.arguments = self.survey.arguments;
        self.code.frame.has_frame_pointer = self.options.settings.has(Switches::FRAME_POINTER);
        self.code.calls_returning_twice = function.calls_returning_twice();
        if self.survey.needs_canary {
            self.code.frame.canary = Some(self.code.frame.slots.len() as u32);
            self.add_slot(8, 8);
        }
    }

    /// The instructions of each step are emitted in order and then reversed, and so in the end is the whole block.
    fn select_block(&mut self, number: usize) -> Result<(), Error> {
        self.block = self.survey.order[number];
        let data = &self.function.blocks[self.block];
        let start = self.code.insts.len();
        self.step(data.terminator, I::terminator)?;
        self.step(Node::NONE, Self::define_hoisted_constants)?;
        let end = self.survey.tail_call(self.block).map_or(data.nodes.len(), |(place, _)| place);
        for &node in data.nodes[..end].iter().rev() {
            let has_effect = self.function.has_effect(node) && !self.taken_over.contains(node);
            if self.needed.contains(node) || has_effect || self.needed_whole.contains(node) {
                self.step(node, I::node)?;
                self.note_trap(node);
            }
        }
        if number == 0 {
            self.step(Node::NONE, I::entry)?;
        }
        self.code.insts[start..].reverse();
        let mut parameters = smallvec::SmallVec::new();
        for &phi in &data.phis {
            parameters.extend(self.define_fresh(phi).into_iter().filter(|reg| reg.is_some()).map(VirtualReg::from));
        }
        self.code.pools.labels.extend(data.label.map(|symbol| (number as u32, symbol.index() as u32)));
        let block = &mut self.code.blocks[number];
        block.insts = start as u32..self.code.insts.len() as u32;
        (block.parameters, block.frequency) = (parameters, self.survey.frequency[self.block]);
        Ok(())
    }

    fn step(&mut self, root: Node, select: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        let start = self.code.insts.len();
        self.root = root;
        if root != Node::NONE {
            I::check(self, root)?;
        }
        select(self)?;
        self.code.insts[start..].reverse();
        Ok(())
    }
}

/// Where the meaning of `reg` is kept, if it is a stand-in.
#[inline]
fn stand_in_index(reg: Reg) -> Option<usize> {
    let index = reg.0.wrapping_sub(Reg::new_virtual(FIRST_STAND_IN).0);
    (index < FIRST_STAND_IN).then_some(index as usize)
}

/// The register that `value` stands for. Chains are shortened on the way, so that they are walked once.
fn resolve(meanings: &mut [Reg], value: VirtualReg) -> VirtualReg {
    let mut reg = Reg::new_virtual(value.0);
    let mut end = reg;
    while let Some(index) = stand_in_index(end) {
        end = meanings[index];
        assert!(end.is_some(), "node {} has a user but no register", index / 2);
    }
    while let Some(index) = stand_in_index(reg) {
        reg = std::mem::replace(&mut meanings[index], end);
    }
    end.into()
}

/// A 32-bit value also serves as its own zero extension. If it does so for a phi, with which it may share a spill slot,
/// it must be moved in full.
fn widen_arguments<I: Select>(code: &mut Code<I>) {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in code.blocks.iter().rev().filter(|block| !block.arguments.is_empty()) {
            for (argument, parameter) in
                block.arguments.iter().zip(&code.blocks[block.successors[0].index()].parameters)
            {
                if (code.values[argument.index()].kind, code.values[parameter.index()].kind)
                    == (Kind::Int32, Kind::Int64)
                {
                    code.values[argument.index()].kind = Kind::Int64;
                    changed = true;
                }
            }
        }
    }
}

/// Values and their registers.
impl<I: Select> Selector<'_, I> {
    /// The register that holds `node`, or the low half of an `i128`.
    pub fn value(&mut self, node: Node) -> Reg {
        self.half(node, 0, true)
    }

    /// The low and the high half of an `i128`.
    pub fn pair(&mut self, node: Node) -> [Reg; 2] {
        [self.half(node, 0, true), self.half(node, 1, true)]
    }

    /// A constant that has to be made in a certain register anyway gains nothing from leaving a loop.
    pub fn half(&mut self, node: Node, half: usize, may_hoist: bool) -> Reg {
        let op = self.op(node);
        if op.is_leaf() || op == Ir::Concat && self.function.constant_pieces(node).is_some() {
            return I::leaf(self, node, half, may_hoist);
        }
        self.needed.insert(node);
        if half == 1 {
            self.needed_whole.insert(node);
        }
        Reg::new_virtual(FIRST_STAND_IN + (2 * node.index() + half) as u32)
    }

    /// The register in which `node` also is, if its pattern leaves it in two register files. This does not ask for the
    /// first one.
    pub fn second_home(&mut self, node: Node) -> Reg {
        self.needed_whole.insert(node);
        Self::second_of(node)
    }

    /// The stand-in for the second register of `node`, which does not make that node needed.
    pub fn second_of(node: Node) -> Reg {
        Reg::new_virtual(FIRST_STAND_IN + (2 * node.index() + 1) as u32)
    }

    pub fn define_second(&mut self, node: Node, value: Reg) {
        self.meanings[2 * node.index() + 1] = value;
    }

    pub fn define(&mut self, node: Node, value: Reg) {
        self.meanings[2 * node.index()] = value;
    }

    pub fn define_pair(&mut self, node: Node, halves: [Reg; 2]) {
        self.meanings[2 * node.index()..][..2].copy_from_slice(&halves);
    }

    /// Gives `node` a new register, and a second one if it takes a pair.
    pub fn define_fresh(&mut self, node: Node) -> [Reg; 2] {
        let halves = self.new_halves(self.ty(node));
        self.define_pair(node, halves);
        halves
    }

    pub fn new_halves(&mut self, ty: Type) -> [Reg; 2] {
        let part = self.register_type(ty);
        [self.new_value(part), if self.is_pair(ty) { self.new_value(part) } else { Reg::NONE }]
    }

    pub fn new_value(&mut self, ty: Type) -> Reg {
        self.new_register(Kind::of(ty))
    }

    pub fn new_register(&mut self, kind: Kind) -> Reg {
        self.code.values.push(Value { kind, origin: Origin::Computed, recipe: 0 });
        Reg::new_virtual(self.code.values.len() as u32 - 1)
    }

    /// New registers for the results of the `asm` node, whose types are given.
    pub fn results(&mut self, node: Node, types: impl IntoIterator<Item = Type>) -> Vec<Reg> {
        let registers: Vec<Reg> = types.into_iter().map(|ty| self.new_value(ty)).collect();
        for (result, index) in self.survey.results(self.function, node) {
            self.define(result, registers[index]);
        }
        registers
    }

    /// Whether a value of type `ty` takes two registers.
    pub fn is_pair(&self, ty: Type) -> bool {
        ty == Type::I128 || ty.is_wide() && !I::has_wide_registers(self.options)
    }

    /// The type of each register of a value of type `ty`.
    pub fn register_type(&self, ty: Type) -> Type {
        if self.is_pair(ty) { ty.half() } else { ty }
    }

    pub fn add_slot(&mut self, size: u64, align: u32) -> Anchor {
        self.code.frame.slots.push(Slot { size, align, lifetime: lifetimes::ALWAYS, contents: Default::default() });
        Anchor::Slot(self.code.frame.slots.len() as u32 - 1)
    }
}

/// Questions about nodes.
impl<I: Select> Selector<'_, I> {
    pub fn ty(&self, node: Node) -> Type {
        self.function.ty(node)
    }

    pub fn op(&self, node: Node) -> Ir {
        self.function.op(node)
    }

    /// The first two operands.
    pub fn operands(&self, node: Node) -> [Node; 2] {
        let data = self.function.node(node);
        [data.operand(0), data.operand(1)]
    }

    pub fn number(&self, node: Node) -> Option<i64> {
        self.function.signed_constant(node)
    }

    /// The constant `node` as a rule sees it: with its sign, unless it is a `bool`.
    pub fn literal(&self, node: Node) -> Option<i64> {
        rules::literal(self.function, node)
    }

    /// Whether `node` is a load that only one user needs, and that can wait for the current root.
    pub fn is_movable_load(&self, node: Node) -> bool {
        self.op(node) == Ir::Load
            && self.survey.uses(node) == 1
            && self.survey.same_memory(node, self.root)
            && self.function.access(node).is_plain()
    }

    /// The next value of the phi `node` and how far that is from it, if it exists by now. An address that goes by way
    /// of it lets the two share a register.
    pub fn step_so_far(&self, node: Node) -> Option<(Node, i64)> {
        let step = self.survey.step_of(node).filter(|_| self.root != Node::NONE)?;
        let exists = match self.survey.block_of(step) {
            block if block == self.block => self.survey.place_of(step) < self.survey.place_of(self.root),
            block => self.flow.dominators.dominates(block, self.block),
        };
        let amount =
            self.literal(self.function.operand(step, 1)).filter(|&amount| exists && i32::try_from(amount).is_ok())?;
        Some((step, amount))
    }

    /// Whether folding `node` into its user leaves no other reason to compute it, and moves it into no other block.
    pub fn is_foldable(&self, node: Node) -> bool {
        self.survey.uses(node) == 1 && self.survey.block_of(node) == self.block && self.may_put_off(node)
    }

    /// Whether `node` raises the same exceptions to the same effect if it is computed with the current root.
    pub fn may_put_off(&self, node: Node) -> bool {
        !self.function.may_raise(self.function.node(node)) || self.survey.same_environment(node, self.root)
    }

    /// The operands of `node`, if it is a foldable `op`.
    pub fn matches(&self, node: Node, op: Ir) -> Option<[Node; 2]> {
        (self.op(node) == op && self.is_foldable(node)).then(|| self.operands(node))
    }
}

/// Emitting instructions.
impl<I: Select> Selector<'_, I> {
    pub fn emit(&mut self, mut inst: I) {
        inst.adapt(self.options);
        self.code.insts.push(inst.at(self.root.some().map_or(0, |root| root.index() as u32 + 1)));
    }

    /// Emits `inst` with registers that its text does not name.
    pub fn emit_with(&mut self, inst: I, operands: &[regalloc::Operand], clobbers: RegisterSet) {
        let start = self.code.implicit_operands.len() as u32;
        self.code.implicit_operands.extend_from_slice(operands);
        let operands = start..start + operands.len() as u32;
        self.code.implicit.push(Implicit { operands, clobbers, ..Implicit::default() });
        self.emit(inst.with_implicit(self.code.implicit.len() as u32 - 1));
    }

    /// Emits the instruction that `build` makes for a new register of type `ty`, and returns that.
    pub fn make(&mut self, ty: Type, build: impl FnOnce(Reg) -> I) -> Reg {
        let result = self.new_value(ty);
        self.emit(build(result));
        result
    }
}
