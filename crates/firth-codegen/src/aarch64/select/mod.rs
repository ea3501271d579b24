//! The patterns of AArch64. [`crate::machine::select`] says how they are driven.
//!
//! Operations that only compute are selected by the rules in `../rules`. Addresses, calls, conditions and values that
//! take two registers are here.

mod address;
mod call;
mod condition;
mod constant;
mod intrinsic;
mod memory;
mod rules;
mod vector;
mod wide;

use firth_ir::analysis::{ControlFlow, Frequencies};
use firth_ir::{BitSet, Function, Node, Op as Ir, Signature, Symbols, Type};

use super::abi::Assigner;
use super::features::Feature;
use super::isa::*;
use crate::machine::Code;
use crate::machine::select::{self, Select, Sign, runtime_name};
use crate::{Error, FunctionOptions};

pub type Selector<'a> = select::Selector<'a, Inst>;

#[derive(Default)]
pub struct State {
    arguments: call::Arguments,
    /// Whether the pattern at hand is emitted more than once, so that a load must not be folded into it.
    is_repeated: bool,
    /// Whether a value of sixteen bytes may be alive across a call.
    has_vectors: bool,
}

/// Selects instructions for `function`, which is placed and legal.
pub fn select(
    function: &Function,
    analyses: (&ControlFlow, Option<&Frequencies>),
    symbols: &Symbols,
    options: &FunctionOptions,
) -> Result<Code<Inst>, Error> {
    let mut selector = Selector::new(function, analyses, symbols, options);
    let mut types = function.nodes().map(|node| function.ty(node));
    selector.own.has_vectors = types.any(|ty| ty.is_vector() || ty == Type::F128);
    selector.assign_parameters();
    selector.select_all()?;
    Ok(selector.finish())
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::new(format!("{what} is not supported on AArch64"))
}

impl Select for Inst {
    type State = State;

    fn node(selector: &mut Selector) -> Result<(), Error> {
        selector.node()
    }

    fn terminator(selector: &mut Selector) -> Result<(), Error> {
        selector.terminator()
    }

    fn entry(selector: &mut Selector) -> Result<(), Error> {
        selector.entry();
        Ok(())
    }

    fn leaf(selector: &mut Selector, node: Node, half: usize, may_hoist: bool) -> Reg {
        selector.leaf(node, half, may_hoist)
    }

    fn zero_extend(selector: &mut Selector, node: Node) -> Reg {
        selector.extend(node, Sign::Unsigned, Type::I32)
    }

    fn define(value: Reg) -> Inst {
        Inst::new(Op::Define, Size::X, &[value])
    }

    fn is_zero_extended(function: &Function, node: Node, known: &BitSet<Node>) -> bool {
        let is_always = function.ty(node) == Type::Bool || function.op(node) == Ir::Load;
        is_always || Selector::integer_rules_zero_extend(function, node, |operand| known.contains(operand))
    }

    fn stack_bytes(signature: &Signature) -> u64 {
        let mut assigner = Assigner::new(signature.convention);
        signature.params.iter().for_each(|param| _ = assigner.argument(param));
        assigner.stack
    }

    fn check(selector: &Selector, node: Node) -> Result<(), Error> {
        for ty in selector.function.operands(node).iter().chain([&node]).map(|&value| selector.ty(value)) {
            if ty == Type::F80 {
                return Err(unsupported(ty));
            } else if (ty.is_float() || ty.is_vector()) && selector.has(Feature::GeneralOnly) {
                return Err(Error::new("this needs the float and vector registers, which are turned off"));
            }
        }
        Ok(())
    }
}

impl Selector<'_> {
    fn node(&mut self) -> Result<(), Error> {
        let node = self.root;
        let (op, ty) = (self.op(node), self.ty(node));
        let from = self.function.operands(node).last().map_or(Type::Void, |&last| self.ty(last));
        let single = |value: Option<Reg>| value.map(|value| [value, Reg::NONE]);
        let halves = match op {
            Ir::Call => return self.call(node),
            Ir::Asm => return self.asm::<super::inline_asm::Gnu>(node),
            Ir::EnterSafepoint | Ir::LeaveSafepoint => return Ok(()),
            Ir::OnUnwind => return self.on_unwind(node),
            // The call or the `asm` before it defines it.
            Ir::Result => {
                self.needed.insert(self.function.operand(node, 0));
                return Ok(());
            }
            Ir::Intrinsic => single(Some(self.intrinsic(node)?)),
            Ir::IntrinsicAccess => None,
            Ir::Freeze | Ir::Bitcast => Some(self.bitcast(node)),
            Ir::IsConstant => single(Some(self.int(Type::Bool, 0))),
            _ if let Some(halves) = self.memory(node)? => Some(halves),
            _ if op.is_test() && ty == Type::Bool => {
                let cond = self.compare(node);
                single(Some(self.make(ty, |result| Inst::new(Op::Cset, Size::W, &[result]).when(cond))))
            }
            _ if ty == Type::I128 || from == Type::I128 => self.wide(node),
            _ if ty.is_wide() || from.is_wide() => self.vector_pair(node),
            _ if ty.is_vector() || from.is_vector() => single(self.vector_rules(node)),
            _ if ty == Type::F128 || from == Type::F128 => single(self.quad_rules(node)),
            _ if ty.is_float() || from.is_float() => single(self.float_rules(node)),
            Ir::Add | Ir::PtrAdd if let Some(address) = self.fixed_address(node) => single(Some(self.locate(address))),
            _ => single(self.integer_rules(node)),
        };
        let name = || if (op, ty) == (Ir::FMulAdd, Type::F128) { Some("fmal") } else { runtime_name(op, from, ty) };
        let halves = halves.or_else(|| Some(self.call_runtime(name()?, self.function.operands(node), ty)));
        self.define_pair(node, halves.ok_or_else(|| unsupported(format_args!("'{}' on {ty}", op.name())))?);
        Ok(())
    }

    fn terminator(&mut self) -> Result<(), Error> {
        if let Some((_, call)) = self.survey.tail_call(self.block) {
            self.tail_call(call);
            return Ok(());
        }
        let (node, [operand, _]) = (self.root, self.operands(self.root));
        self.link_successors();
        let last = match self.op(node) {
            Ir::Jump => {
                self.jump();
                return Ok(());
            }
            Ir::Return => return self.ret(self.function.operands(node)),
            Ir::Branch if self.branch_on_exception() || self.branch_on_way() => return Ok(()),
            Ir::Branch => self.branch_on(operand),
            Ir::JumpTable => {
                let table = Address::at(self.new_jump_table());
                let (table, index) = (self.locate(table), self.value(operand));
                let entry = Address { index, shift: 2, ..Address::based(table, 0) };
                let distance = self.make(Type::I64, |distance| Inst::access(Op::LdrsX, Size::W, distance, entry));
                Inst::new(Op::Br, Size::X, &[self.compute(Op::Add, Type::I64, &[table, distance])])
            }
            Ir::IndirectJump => Inst::new(Op::Br, Size::X, &[self.value(operand)]),
            Ir::Unreachable => Inst::bare(Op::Unreachable),
            op => return Err(unsupported(format_args!("a '{}' that was not lowered", op.name()))),
        };
        self.emit(last);
        Ok(())
    }

    fn has(&self, feature: Feature) -> bool {
        feature.is_in(self.options.target)
    }

    /// `result = op sources`.
    fn compute(&mut self, op: Op, ty: Type, sources: &[Reg]) -> Reg {
        self.compute_as(Inst::new(op, Size::of(ty), &[]), ty, sources)
    }

    /// `result = op source, #immediate`.
    fn compute_with(&mut self, op: Op, ty: Type, source: Reg, immediate: i64) -> Reg {
        self.compute_as(Inst::new(op, Size::of(ty), &[]).with(immediate), ty, &[source])
    }

    /// Emits `inst` with a new register of type `ty` first, and `sources` after that.
    fn compute_as(&mut self, mut inst: Inst, ty: Type, sources: &[Reg]) -> Reg {
        inst.regs[0] = self.new_value(ty);
        inst.regs[1..=sources.len()].copy_from_slice(sources);
        self.emit(inst);
        inst.regs[0]
    }
}
