//! The patterns of x86-64. [`crate::machine::select`] says how they are driven.
//!
//! Scalar operations that only compute are selected by the rules in `../rules`. Addresses, calls, conditions, vectors
//! and values that take two registers are here.

mod address;
mod call;
mod checked;
mod condition;
mod constant;
mod control;
mod conventions;
mod float;
mod float_pairs;
mod fused;
mod halves;
mod integer;
mod intrinsic;
mod mask;
mod memory;
mod rules;
mod vector;
mod wide;
mod x87;

use firth_ir::analysis::{ControlFlow, Frequencies};
use firth_ir::internal::*;
use firth_ir::{BitSet, Function, Node, Op as Ir, Signature, Symbols, Type};
use rustc_hash::FxHashMap;

use super::abi::Assigner;
use super::code::Code;
use super::inline_asm::{Gnu, frame_clobber};
use super::instruction_set::Extension;
use super::isa::*;
use crate::machine::select::{self, Select, Sign};
use crate::machine::{Kind, read_from, source_position, written_to};
use crate::{Error, FunctionOptions};

pub type Selector<'a> = select::Selector<'a, Inst>;

#[derive(Default)]
pub struct State {
    /// For a division, the later one that wants its other result.
    companions: FxHashMap<Node, Node>,
    /// The results of checked arithmetic that their tests compute.
    adopted: BitSet<Node>,
    arguments: call::Arguments,
    /// Sixteen bytes through which values pass between register files.
    scratch: Option<Address>,
    /// Whether the pattern at hand is emitted more than once, so that a load must not be folded into it.
    is_repeated: bool,
}

/// Selects instructions for `function`, which is placed and legal.
pub fn select(
    function: &Function,
    analyses: (&ControlFlow, Option<&Frequencies>),
    symbols: &Symbols,
    options: &FunctionOptions,
) -> Result<Code, Error> {
    let mut selector = Selector::new(function, analyses, symbols, options);
    selector.code.frame.has_frame_pointer &= !options.conventions.is_naked;
    selector.assign_parameters();
    selector.select_all()?;
    selector.apply_conventions();
    let mut code = selector.finish();
    code.notes.uses_vex = options.instruction_set.has(Extension::Avx);
    code.notes.has_wide_values = code.notes.uses_vex && code.values.iter().any(|value| value.kind.bytes() > 16);
    let has_masks = || code.values.iter().any(|value| value.kind == Kind::Mask);
    if options.instruction_set.has(Extension::Avx512f) && (code.insts.iter().any(Inst::is_evex) || has_masks()) {
        code.notes.evex = Some(options.instruction_set);
    }
    if code.notes.has_wide_values {
        let calls = code.insts.iter().filter(|inst| inst.op == Op::Call && inst.implicit != 0);
        let always = super::constraints::always_clobbered(&code);
        calls.for_each(|call| code.implicit[call.implicit as usize].clobbers |= always);
    }
    if let Some((reg, inst)) = frame_clobber(&code) {
        let message = format!("'asm' cannot clobber {}, which this function's frame needs", reg.name(Size::Q));
        return Err(Error::new(message).at(source_position(function, inst.position)));
    }
    Ok(code)
}

impl Select for Inst {
    type State = State;

    fn node(selector: &mut Selector) -> Result<(), Error> {
        selector.node()
    }

    fn entry(selector: &mut Selector) -> Result<(), Error> {
        selector.entry()
    }

    fn terminator(selector: &mut Selector) -> Result<(), Error> {
        selector.terminator()
    }

    fn leaf(selector: &mut Selector, node: Node, half: usize, may_hoist: bool) -> Reg {
        selector.leaf(node, half, may_hoist)
    }

    fn zero_extend(selector: &mut Selector, node: Node) -> Reg {
        selector.extend(node, Sign::Unsigned, Type::I32)
    }

    fn define(value: Reg) -> Inst {
        Inst::unary(Op::Define, Size::None, value)
    }

    fn is_zero_extended(function: &Function, node: Node, known: &BitSet<Node>) -> bool {
        let is_clean = |operand| known.contains(operand) || function.op(operand) == Ir::Const;
        function.op(node) == Ir::Load || Selector::integer_rules_zero_extend(function, node, is_clean)
    }

    fn stack_bytes(signature: &Signature) -> u64 {
        let mut assigner = Assigner::default().under(signature.convention);
        signature.params.iter().for_each(|param| _ = assigner.argument(param));
        assigner.stack
    }

    fn has_wide_registers(options: &FunctionOptions) -> bool {
        options.instruction_set.has(Extension::Avx)
    }

    fn check(selector: &Selector, node: Node) -> Result<(), Error> {
        selector.check_registers(node)
    }

    fn adapt(&mut self, options: &FunctionOptions) {
        let has = |extension| options.instruction_set.has(extension);
        self.vex = has(Extension::Avx) && self.op.has_vex_form();
        *self = self.encodable();
        // Without their extensions `tzcnt` still runs, as `bsf`.
        debug_assert!(self.op == Op::Tzcnt || self.extensions().all(has), "{self:?}");
    }
}

/// The size of the instructions that compute a value of type `ty`. Narrow integers are computed in 32 bits.
fn working_size(ty: Type) -> Size {
    Kind::of(ty).size()
}

/// The size of exactly the bits of the integer type `ty`.
fn exact_size(ty: Type) -> Size {
    Size::of_bytes(ty.bytes())
}

fn is_immediate(value: i64) -> bool {
    i32::try_from(value).is_ok()
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::new(format!("{what} is not supported on x86-64"))
}

impl Selector<'_> {
    fn node(&mut self) -> Result<(), Error> {
        let node = self.root;
        let data = self.function.node(node);
        let operand_type = self.function.operands(node).last().map_or(Type::Void, |&last| self.function.ty(last));
        let involves = |ty: Type| data.ty == ty || operand_type == ty;
        let value = match data.op {
            Ir::Call => return self.call(node),
            Ir::Asm => return self.asm::<Gnu>(node),
            Ir::TrapIf => {
                self.trap_if(node);
                return Ok(());
            }
            Ir::EnterSafepoint | Ir::LeaveSafepoint => return Ok(()),
            Ir::OnUnwind => return self.on_unwind(node),
            // The call or the `asm` before it defines it.
            Ir::Result => {
                self.needed.insert(data.operand(0));
                return Ok(());
            }
            Ir::Intrinsic | Ir::IntrinsicAccess => return self.intrinsic(node),
            _ if data.ty.is_wide() && self.is_pair(data.ty) => {
                let halves = self.pair_of_vectors(node);
                self.define_pair(node, halves);
                return Ok(());
            }
            Ir::Add | Ir::Sub | Ir::Mul if self.options.optimizes() && self.is_left_to_test(node) => return Ok(()),
            Ir::FMulAdd => self.multiply_add(node),
            Ir::Freeze if data.ty == Type::I128 => return self.wide(node),
            Ir::Freeze => self.value(data.operand(0)),
            Ir::IsConstant => self.int(Type::Bool, 0),
            op if memory::selects(op) => return self.memory(node),
            op if op.is_test() && data.ty == Type::Bool => self.materialize(node),
            _ if involves(Type::I128) => return self.wide(node),
            Ir::Select if self.ty(data.operand(0)).is_vector() => {
                self.select_lanes(data.operand(0), data.operand(1), data.operand(2))
            }
            Ir::Select if !data.ty.is_int() => self.float(node)?,
            Ir::Add | Ir::PtrAdd if let Some(address) = self.fixed_address(node) => self.address_value(address, false),
            Ir::Bitcast => self.float_pair(node).unwrap_or_else(|| self.bitcast(node)),
            _ if data.ty.is_vector() || data.op == Ir::ExtractLane => self.vector(node)?,
            _ if involves(Type::F128) => self.quad(node)?,
            _ if involves(Type::F80) => self.extended(node)?,
            _ if data.ty.is_float() || operand_type.is_float() => self.float(node)?,
            _ => self.integer_rules(node).ok_or_else(|| self.no_pattern(node))?,
        };
        self.define(node, value);
        Ok(())
    }

    fn no_pattern(&self, node: Node) -> Error {
        unsupported(format_args!("'{}' on {}", self.op(node).name(), self.ty(node)))
    }
}

/// Slots.
impl Selector<'_> {
    fn new_slot(&mut self, size: u64, align: u32) -> Address {
        Address::at(self.add_slot(size, align))
    }

    fn scratch(&mut self) -> Address {
        let scratch = self.own.scratch.unwrap_or_else(|| self.new_slot(16, 16));
        *self.own.scratch.insert(scratch)
    }
}

/// Questions about nodes.
impl Selector<'_> {
    /// The value of a constant that fits an instruction.
    fn immediate(&self, node: Node) -> Option<i64> {
        self.literal(node).filter(|&value| is_immediate(value))
    }

    fn has(&self, extension: Extension) -> bool {
        self.options.instruction_set.has(extension)
    }
}

/// Emitting instructions.
impl Selector<'_> {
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
