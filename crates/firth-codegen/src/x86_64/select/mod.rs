//! Instruction selection: a placed IR function to machine code over virtual registers.
//!
//! Blocks and nodes are visited last to first, so a node's users come before it. A user either folds the node into its
//! own pattern or asks for its [`value`](Selector::value), and a node without an effect is selected only if someone
//! asked. What the user gets is a stand-in for the node's register. Stand-ins are resolved at the end, so a node that
//! needs no instruction, such as a truncation, simply shares the register of its operand.
//!
//! The flags never live from one node to the next: each user of a comparison repeats it.

mod address;
mod asm;
mod bit_fields;
mod call;
mod condition;
mod constant;
mod control;
mod conventions;
mod extension;
mod float;
mod float_pairs;
mod fused;
mod halves;
mod integer;
mod intrinsic;
mod meanings;
mod memory;
mod survey;
mod vector;
mod wide;
mod x87;

use firth_ir::analysis::{ControlFlow, Frequencies};
use firth_ir::{BitSet, Block, Function, Handle, Node, Op as Ir, Symbols, Type};
use firth_regalloc::{self as regalloc, Origin, RegisterSet, VirtualReg};
use rustc_hash::FxHashMap;

use super::code::{self, Code, Implicit, Kind, Value};
use super::instruction_set::Extension;
use super::isa::*;
use crate::{Error, Options, lifetimes};
use survey::Survey;

/// The virtual registers from here on are stand-ins: two for each node, the second for the high half of an `i128`.
const FIRST_STAND_IN: u32 = 1 << 30;

pub struct Selector<'a> {
    pub function: &'a Function,
    pub symbols: &'a Symbols,
    pub options: &'a Options,
    flow: &'a ControlFlow,
    survey: Survey,
    code: Code,
    /// The nodes that a user has asked for.
    needed: BitSet<Node>,
    /// The `i128`s whose high half a user has asked for.
    needed_whole: BitSet<Node>,
    /// What each stand-in stands for, which may be another stand-in.
    meanings: Vec<Reg>,
    constants: constant::Constants,
    /// For a division, the later one that wants its other result.
    companions: FxHashMap<Node, Node>,
    arguments: call::Arguments,
    /// Sixteen bytes through which values pass between register files.
    scratch: Option<Address>,
    block: Block,
    /// The node that is being selected.
    root: Node,
    /// Whether the pattern at hand is emitted more than once, so that a load must not be folded into it.
    is_repeated: bool,
}

/// Selects instructions for `function`, which is placed and legal.
pub fn select(
    function: &Function,
    (flow, frequencies): (&ControlFlow, Option<&Frequencies>),
    symbols: &Symbols,
    options: &Options,
) -> Result<Code, Error> {
    let mut selector = Selector {
        function,
        symbols,
        options,
        flow,
        survey: Survey::new(function, flow, frequencies, options),
        code: Code { implicit: vec![Implicit::default()], ..Code::default() },
        needed: BitSet::new(function.node_count()),
        needed_whole: BitSet::default(),
        meanings: vec![Reg::NONE; 2 * function.node_count()],
        constants: constant::Constants::new(function, flow),
        companions: FxHashMap::default(),
        arguments: call::Arguments::default(),
        scratch: None,
        block: Function::ENTRY,
        root: Node::NONE,
        is_repeated: false,
    };
    selector.code.insts.reserve(function.node_count() + 8);
    selector.code.values.reserve(function.node_count());
    selector.start_frame();
    selector.assign_parameters();
    selector.code.blocks.resize(selector.survey.order.len(), code::Block::default());
    for number in (0..selector.survey.order.len()).rev() {
        selector.select_block(number).map_err(|error| error.at(function.position_of(selector.root)))?;
    }
    let code = selector.finish();
    if let Some((reg, inst)) = asm::frame_clobber(&code) {
        let message = format!("'asm' cannot clobber {}, which this function's frame needs", reg.name(Size::Q));
        return Err(Error::new(message).at(super::source_position(function, inst.position)));
    }
    Ok(code)
}

/// The size of the instructions that compute a value of type `ty`. Narrow integers are computed in 32 bits.
fn working_size(ty: Type) -> Size {
    Kind::of(ty).size()
}

/// The size of exactly the bits of the integer type `ty`.
fn exact_size(ty: Type) -> Size {
    Size::of_bytes(ty.bytes())
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::new(format!("{what} is not supported on x86-64"))
}

impl Selector<'_> {
    fn start_frame(&mut self) {
        let function = self.function;
        let lifetimes = lifetimes::of_slots(function);
        if self.options.realign_stack {
            // A prologue forces only an alignment beyond the usual one.
            self.code.frame.align = 32;
        }
        for (slot, data) in function.slots.iter() {
            let lifetime = lifetimes[slot].clone();
            let contents = if self.survey.needs_canary { data.contents } else { Default::default() };
            self.code.frame.slots.push(code::Slot { size: data.size, align: data.align, lifetime, contents });
            self.code.frame.align = self.code.frame.align.max(data.align);
        }
        let homes = function.homes.iter().filter_map(|&(variable, home)| Some((variable, function.slot(home)?)));
        self.code.pools.homes =
            homes.map(|(variable, slot)| (variable, Address::at(Anchor::Slot(slot.index() as u32)))).collect();
        self.code.frame.is_dynamic = self.survey.is_dynamic;
        self.code.frame.has_frame_pointer = self.options.keep_frame_pointer;
        self.code.calls_returning_twice = function.calls_returning_twice();
        if self.survey.needs_canary {
            self.code.frame.canary = Some(self.code.frame.slots.len() as u32);
            self.new_slot(8, 8);
        }
    }

    /// The instructions of each step are emitted in order and then reversed, and so in the end is the whole block.
    fn select_block(&mut self, number: usize) -> Result<(), Error> {
        self.block = self.survey.order[number];
        let data = &self.function.blocks[self.block];
        let start = self.code.insts.len();
        self.step(data.terminator, Self::terminator)?;
        self.step(Node::NONE, Self::define_hoisted_constants)?;
        let end = self.survey.tail_call(self.block).map_or(data.nodes.len(), |(place, _)| place);
        for &node in data.nodes[..end].iter().rev() {
            if self.needed.contains(node) || self.function.has_effect(node) {
                self.step(node, Self::node)?;
            }
        }
        if number == 0 {
            self.step(Node::NONE, Self::entry)?;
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
            self.check_registers(root)?;
        }
        select(self)?;
        self.code.insts[start..].reverse();
        Ok(())
    }

    fn node(&mut self) -> Result<(), Error> {
        let node = self.root;
        let data = self.function.node(node);
        let operand_type = self.function.operands(node).last().map_or(Type::Void, |&last| self.function.ty(last));
        let involves = |ty: Type| data.ty == ty || operand_type == ty;
        let value = match data.op {
            Ir::Call => return self.call(node),
            Ir::Asm => return self.asm(node),
            Ir::OnUnwind => return self.on_unwind(node),
            // The call or the `asm` before it defines it.
            Ir::Result => {
                self.needed.insert(data.operand(0));
                return Ok(());
            }
            Ir::Intrinsic => self.intrinsic(node)?,
            _ if data.ty.is_wide() && self.is_pair(data.ty) => {
                let halves = self.pair_of_vectors(node);
                self.define_pair(node, halves);
                return Ok(());
            }
            Ir::FMulAdd => self.multiply_add(node),
            Ir::Freeze if data.ty == Type::I128 => return self.wide(node),
            Ir::Freeze => self.value(data.operand(0)),
            Ir::IsConstant => self.int(Type::Bool, 0),
            op if memory::selects(op) => return self.memory(node),
            op if op.is_test() && data.ty == Type::Bool => self.materialize(node),
            _ if involves(Type::I128) => return self.wide(node),
            Ir::Select => self.select_value(node),
            Ir::Bitcast => self.float_pair(node).unwrap_or_else(|| self.bitcast(node)),
            _ if data.ty.is_vector() || data.op == Ir::ExtractLane => self.vector(node)?,
            _ if involves(Type::F128) => self.quad(node)?,
            _ if involves(Type::F80) => self.extended(node)?,
            _ if data.ty.is_float() || operand_type.is_float() => self.float(node)?,
            _ if let Some(value) = self.bit_field_operation(node) => value,
            _ => self.integer(node)?,
        };
        self.define(node, value);
        Ok(())
    }

    /// Resolves the stand-ins, and settles what the frame needs.
    fn finish(mut self) -> Code {
        let (meanings, code) = (&mut self.meanings, &mut self.code);
        let mut resolve = |reg: VirtualReg| resolve(meanings, reg);
        for reg in code.insts.iter_mut().flat_map(Inst::registers_mut).filter(|reg| reg.is_virtual()) {
            *reg = Reg::new_virtual(resolve((*reg).into()).0);
        }
        let operands = code.implicit_operands.iter_mut().map(|operand| &mut operand.value);
        let arguments = code.blocks.iter_mut().flat_map(|block| &mut block.arguments);
        operands.chain(arguments).for_each(|value| *value = resolve(*value));
        widen_arguments(code);
        self.apply_conventions();
        let frame = &mut self.code.frame;
        let probes = self.options.probe_stack && frame.slots.iter().any(|slot| slot.size > 1 << 14);
        frame.has_frame_pointer |= frame.is_dynamic || frame.align > 16 || probes;
        if self.options.debug_info && !self.options.name_nodes && self.function.snapshots().is_some() {
            self.code.meanings = Some(self.take_meanings());
        }
        self.code
    }
}

/// The register that `value` stands for. Chains are shortened on the way, so that they are walked once.
fn resolve(meanings: &mut [Reg], value: VirtualReg) -> VirtualReg {
    let place = |reg: Reg| reg.virtual_index().checked_sub(FIRST_STAND_IN).map(|index| index as usize);
    let mut reg = Reg::new_virtual(value.0);
    let mut end = reg;
    while let Some(index) = place(end) {
        end = meanings[index];
        assert!(end.is_some(), "node {} has a user but no register", index / 2);
    }
    while let Some(index) = place(reg) {
        reg = std::mem::replace(&mut meanings[index], end);
    }
    end.into()
}

/// A 32-bit value also serves as its own zero extension. If it does so for a phi, with which it may share a spill slot,
/// it must be moved in full.
fn widen_arguments(code: &mut Code) {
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
impl Selector<'_> {
    /// The register that holds `node`, or the low half of an `i128`.
    pub fn value(&mut self, node: Node) -> Reg {
        self.half(node, 0, true)
    }

    /// The low and the high half of an `i128`.
    fn pair(&mut self, node: Node) -> [Reg; 2] {
        [self.half(node, 0, true), self.half(node, 1, true)]
    }

    /// A constant that has to be made in a certain register anyway gains nothing from leaving a loop.
    fn half(&mut self, node: Node, half: usize, may_hoist: bool) -> Reg {
        let op = self.op(node);
        if op.is_leaf() || op == Ir::Concat && self.function.constant_halves(node).is_some() {
            return self.leaf(node, half, may_hoist);
        }
        self.needed.insert(node);
        if half == 1 {
            self.needed_whole.insert(node);
        }
        Reg::new_virtual(FIRST_STAND_IN + (2 * node.index() + half) as u32)
    }

    fn define(&mut self, node: Node, value: Reg) {
        self.meanings[2 * node.index()] = value;
    }

    fn define_pair(&mut self, node: Node, halves: [Reg; 2]) {
        self.meanings[2 * node.index()..][..2].copy_from_slice(&halves);
    }

    /// Gives `node` a new register, and a second one if it takes a pair.
    fn define_fresh(&mut self, node: Node) -> [Reg; 2] {
        let halves = self.new_halves(self.ty(node));
        self.define_pair(node, halves);
        halves
    }

    fn new_halves(&mut self, ty: Type) -> [Reg; 2] {
        let part = self.register_type(ty);
        [self.new_value(part), if self.is_pair(ty) { self.new_value(part) } else { Reg::NONE }]
    }

    pub fn new_value(&mut self, ty: Type) -> Reg {
        self.code.values.push(Value { kind: Kind::of(ty), origin: Origin::Computed, recipe: 0 });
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

    fn new_slot(&mut self, size: u64, align: u32) -> Address {
        self.code.frame.slots.push(code::Slot {
            size,
            align,
            lifetime: lifetimes::ALWAYS,
            contents: Default::default(),
        });
        Address::at(Anchor::Slot(self.code.frame.slots.len() as u32 - 1))
    }

    fn scratch(&mut self) -> Address {
        let scratch = self.scratch.unwrap_or_else(|| self.new_slot(16, 16));
        *self.scratch.insert(scratch)
    }
}

/// Questions about nodes.
impl Selector<'_> {
    fn ty(&self, node: Node) -> Type {
        self.function.ty(node)
    }

    fn op(&self, node: Node) -> Ir {
        self.function.op(node)
    }

    /// The first two operands.
    fn operands(&self, node: Node) -> [Node; 2] {
        let data = self.function.node(node);
        [data.operand(0), data.operand(1)]
    }

    fn number(&self, node: Node) -> Option<i64> {
        self.function.signed_constant(node)
    }

    /// The value of a constant that fits an instruction.
    fn immediate(&self, node: Node) -> Option<i64> {
        match self.ty(node) {
            Type::Bool => self.number(node).map(|value| value & 1),
            _ => self.number(node).filter(|&value| i32::try_from(value).is_ok()),
        }
    }

    /// Whether folding `node` into its user leaves no other reason to compute it, and moves it into no other block.
    fn is_foldable(&self, node: Node) -> bool {
        self.survey.uses(node) == 1 && self.survey.block_of(node) == self.block && self.may_put_off(node)
    }

    /// Whether `node` raises the same exceptions to the same effect if it is computed with the current root.
    fn may_put_off(&self, node: Node) -> bool {
        !self.function.may_raise(self.function.node(node)) || self.survey.same_environment(node, self.root)
    }

    /// The operands of `node`, if it is a foldable `op`.
    fn matches(&self, node: Node, op: Ir) -> Option<[Node; 2]> {
        (self.op(node) == op && self.is_foldable(node)).then(|| self.operands(node))
    }

    fn has(&self, extension: Extension) -> bool {
        self.options.instruction_set.has(extension)
    }
}

/// Emitting instructions.
impl Selector<'_> {
    fn emit(&mut self, mut inst: Inst) {
        inst.position = self.root.some().map_or(0, |root| root.index() as u32 + 1);
        inst.vex = self.has(Extension::Avx) && inst.op.has_vex_form();
        // Without their extensions `tzcnt` still runs, as `bsf`.
        debug_assert!(inst.op == Op::Tzcnt || inst.extensions().all(|extension| self.has(extension)), "{inst:?}");
        self.code.insts.push(inst);
    }

    /// Emits `inst` with registers that its text does not name.
    fn emit_with(&mut self, inst: Inst, operands: &[regalloc::Operand], clobbers: RegisterSet) {
        let start = self.code.implicit_operands.len() as u32;
        self.code.implicit_operands.extend_from_slice(operands);
        self.code.implicit.push(Implicit {
            operands: start..start + operands.len() as u32,
            clobbers,
            passes_wide: false,
        });
        self.emit(Inst { implicit: self.code.implicit.len() as u32 - 1, ..inst });
    }

    /// Emits the instruction that `build` makes for a new register of type `ty`, and returns that.
    fn make(&mut self, ty: Type, build: impl FnOnce(Reg) -> Inst) -> Reg {
        let result = self.new_value(ty);
        self.emit(build(result));
        result
    }

    /// `result = op source`.
    fn compute(&mut self, op: Op, ty: Type, source: impl Into<Operand>) -> Reg {
        self.make(ty, |result| Inst::binary(op, working_size(ty), result, source))
    }

    /// `result = tied op source`.
    fn combine(&mut self, op: Op, ty: Type, tied: Reg, source: impl Into<Operand>) -> Reg {
        self.make(ty, |result| Inst::binary(op, working_size(ty), result, source).tied_to(tied))
    }

    /// `result = op tied`.
    fn update(&mut self, op: Op, ty: Type, tied: Reg) -> Reg {
        self.make(ty, |result| Inst::unary(op, working_size(ty), result).tied_to(tied))
    }

    /// `result = if cond { source } else { tied }`.
    fn move_if(&mut self, cond: Cond, ty: Type, source: impl Into<Operand>, tied: Reg) -> Reg {
        let op = if ty.is_int() { Op::Cmov } else { Op::MoveVectorIf };
        self.make(ty, |result| Inst::binary(op, working_size(ty), result, source).tied_to(tied).when(cond))
    }
}

fn read_from(value: Reg, register: Reg) -> regalloc::Operand {
    regalloc::Operand::read(value.into()).fixed(register.into())
}

fn written_to(value: Reg, register: Reg) -> regalloc::Operand {
    regalloc::Operand::write(value.into()).fixed(register.into())
}
