//! Both sides of a call: passing and receiving arguments and results.
//!
//! The receiver of a narrow integer extends it, so the sender need not. A vector of 256 bits travels as a structure of
//! that size does: by the address of a copy.

use firth_ir::internal::*;
use firth_ir::{Attributes, Convention, Handle, Node, Param, Signature, TrapCode, Type};
use firth_regalloc::{self as regalloc, Origin, RegisterSet};
use smallvec::SmallVec;

use super::vector::WHOLE;
use super::{Feature, Selector};
use crate::Error;
use crate::aarch64::abi::{ARGUMENT_REGISTERS, Assigner, Home, RESULT_ADDRESS, kept_registers, va_list};
use crate::aarch64::code::{ALLOCATABLE, CALLER_SAVED, CATCHES, EXCEPTION, HALF_SAVED};
use crate::aarch64::features::guard_offset;
use crate::aarch64::isa::*;
use crate::machine::select::SEQUENTIALLY_CONSISTENT;
use crate::machine::{Kind, read_from, set_of, written_to};

type Operands = SmallVec<[regalloc::Operand; 10]>;
type Values = SmallVec<[[Reg; 2]; 2]>;

/// The function's own arguments.
#[derive(Default)]
pub(super) struct Arguments {
    /// Those that arrive in registers.
    definitions: Operands,
    /// What defines the others.
    loads: Vec<Inst>,
    /// Where to leave a wide result.
    result_address: Option<Reg>,
    /// The registers and the stack that they take up.
    taken: Assigner,
    /// Where a variadic function keeps the other registers, once it has asked for them.
    save_area: Option<Address>,
}

fn is_wide_result(results: &[Param]) -> bool {
    matches!(results, [only] if only.ty().is_wide())
}

/// Results come back in the registers that would carry them as arguments.
fn result_homes(results: &[Param]) -> Values {
    let mut assigner = Assigner::default();
    let home = |result: &Param| match assigner.argument(result) {
        Home::Registers(regs) => regs,
        Home::Stack(_) => unreachable!("lowering leaves only results that have homes"),
    };
    results.iter().filter(|_| !is_wide_result(results)).map(home).collect()
}

/// The registers of a home, each with the half that it carries.
fn halves(regs: [Reg; 2]) -> impl Iterator<Item = (usize, Reg)> {
    regs.into_iter().enumerate().filter(|half| half.1.is_some())
}

impl Selector<'_> {
    pub(super) fn assign_parameters(&mut self) {
        let signature = &self.function.signature;
        let pinned = if self.options.pinned_register { set_of(&[BASE]) } else { RegisterSet::EMPTY };
        self.code.frame.kept = kept_registers(signature.convention) - pinned;
        self.own.arguments.taken = Assigner::new(signature.convention);
        if is_wide_result(&signature.results) {
            self.own.arguments.result_address = Some(self.receive(Type::POINTER, RESULT_ADDRESS));
        }
        for (index, param) in signature.params.iter().enumerate() {
            let ty = param.ty();
            let part = if ty.is_wide() || ty == Type::I128 { Type::I64 } else { ty };
            let mut values = [Reg::NONE; 2];
            match self.own.arguments.taken.argument(param) {
                Home::Registers(regs) => halves(regs).for_each(|(half, reg)| values[half] = self.receive(part, reg)),
                Home::Stack(offset) => {
                    let (anchor, start) = self.own_arguments();
                    let address = Address::at(anchor).plus(i64::from(start) + offset as i64);
                    self.note_home(index, (anchor, address.offset as i32));
                    let is_copy = matches!(param, Param::StackCopy { .. });
                    values[0] = if is_copy { self.locate(address) } else { self.stack_argument(part, address) };
                    if ty == Type::I128 {
                        values[1] = self.stack_argument(part, address.plus(8));
                    }
                }
            }
            if ty.is_wide() {
                values = [0, 16].map(|offset| self.load_on_entry(ty.half(), Address::based(values[0], offset)));
            }
            self.params.push(values);
        }
    }

    fn receive(&mut self, ty: Type, home: Reg) -> Reg {
        let value = self.new_value(ty);
        self.own.arguments.definitions.push(written_to(value, home));
        value
    }

    fn load_on_entry(&mut self, ty: Type, address: Address) -> Reg {
        let value = self.new_value(ty);
        self.own.arguments.loads.push(Inst::access(Op::Ldr, Size::in_memory(ty), value, address));
        value
    }

    fn stack_argument(&mut self, ty: Type, address: Address) -> Reg {
        if !self.survey.keeps_stack_arguments() {
            return self.load_on_entry(ty, address);
        }
        let value = self.remade(
            Kind::of(ty),
            Origin::Memory,
            Inst::access(Op::Ldr, Size::in_memory(ty), Reg::NONE, address),
            false,
        );
        self.own.arguments.loads.push(Inst::new(Op::Define, Size::X, &[value]));
        value
    }

    pub(super) fn entry(&mut self) {
        let mut saved = Vec::new();
        if let Some(area) = self.own.arguments.save_area {
            let Assigner { integers, vectors, .. } = self.own.arguments.taken;
            let vectors = if self.has(Feature::GeneralOnly) { ARGUMENT_REGISTERS } else { vectors };
            let integers =
                (integers..ARGUMENT_REGISTERS).map(|index| (general(index), Type::I64, 8 * i64::from(index)));
            let vectors = (vectors..ARGUMENT_REGISTERS)
                .map(|index| (vector(index), WHOLE, va_list::INTEGERS_END + 16 * i64::from(index)));
            saved.extend(
                integers.chain(vectors).map(|(home, ty, offset)| (ty, area.plus(offset), self.receive(ty, home))),
            );
        }
        let definitions = std::mem::take(&mut self.own.arguments.definitions);
        self.emit_with(Inst::bare(Op::Entry), &definitions, RegisterSet::EMPTY);
        saved.into_iter().for_each(|(ty, address, value)| self.store(ty, address, value));
        if let Some(slot) = self.code.frame.canary {
            let canary = self.guard();
            self.store(Type::I64, Address::at(Anchor::Slot(slot)), canary);
        }
        std::mem::take(&mut self.own.arguments.loads).into_iter().for_each(|load| self.emit(load));
        if self.options.conventions.portable().is_some_and(|portable| portable.has_entry_hook) {
            let caller = self.return_address();
            self.invoke_runtime("_mcount", [read_from(caller, general(0))].into_iter().collect(), Type::Void);
        }
    }

    pub(super) fn return_address(&mut self) -> Reg {
        self.code.frame.has_frame_pointer = true;
        self.compute(Op::ReturnAddress, Type::I64, &[FP])
    }

    pub(super) fn start_list(&mut self, list: Node) {
        let area =
            self.own.arguments.save_area.unwrap_or_else(|| Address::at(self.add_slot(va_list::VECTORS_END as u64, 16)));
        self.own.arguments.save_area = Some(area);
        let (list, Assigner { integers, vectors, stack, .. }) = (self.based(list, Size::X), self.own.arguments.taken);
        let addresses = [
            (va_list::STACK, Address::at(Anchor::Incoming).plus(stack as i64)),
            (va_list::INTEGER_TOP, area.plus(va_list::INTEGERS_END)),
            (va_list::VECTOR_TOP, area.plus(va_list::VECTORS_END)),
        ];
        for (field, address) in addresses {
            let value = self.locate(address);
            self.store(Type::I64, list.plus(field), value);
        }
        for (field, taken, size) in [(va_list::INTEGER_OFFSET, integers, 8), (va_list::VECTOR_OFFSET, vectors, 16)] {
            let offset = self.int(Type::I32, -size * i64::from(ARGUMENT_REGISTERS - taken));
            self.store(Type::I32, list.plus(field), offset);
        }
    }

    /// The canary's true value. Its address is made afresh, as an overrun could change one that was spilled.
    fn guard(&mut self) -> Reg {
        if self.has(Feature::GuardInTask) {
            let task = self.compute(Op::TaskPointer, Type::I64, &[]);
            return self.load(Type::I64, Address::based(task, guard_offset(self.options.target)));
        }
        let access = if self.is_near_when_static() { Access::Direct } else { Access::Got };
        let anchor = Anchor::Runtime(self.runtime_index("__stack_chk_guard"), access);
        let address = self.compute_as(Inst::bare(Op::Locate).to(anchor), Type::I64, &[]);
        self.load(Type::I64, Address::based(address, 0))
    }

    fn check_canary(&mut self) {
        let Some(slot) = self.code.frame.canary else { return };
        let both = [self.load(Type::I64, Address::at(Anchor::Slot(slot))), self.guard()];
        self.emit(Inst::new(Op::Cmp, Size::X, &both));
        self.stop_in("__stack_chk_fail", Cond::Ne);
    }

    pub(super) fn trap_if(&mut self, node: Node) {
        let cond = self.condition(self.function.operand(node, 0));
        match TrapCode(self.function.node(node).payload as u8) {
            TrapCode::ABORT => self.stop_in("abort", cond),
            TrapCode(code) => self.emit(Inst::bare(Op::TrapIf).when(cond).with(code.into())),
        }
        self.code.has_side_exits = true;
    }

    /// Calls a function that never returns, if `cond` holds.
    fn stop_in(&mut self, name: &'static str, cond: Cond) {
        let function = Anchor::Runtime(self.runtime_index(name), Access::Plt);
        self.emit(Inst::bare(Op::TrapIf).to(function).when(cond));
        (self.code.frame.calls, self.code.has_side_exits) = (true, true);
    }

    pub(super) fn ret(&mut self, values: &[Node]) -> Result<(), Error> {
        let mut operands = Operands::new();
        for (&value, regs) in values.iter().zip(result_homes(&self.function.signature.results)) {
            operands.extend(halves(regs).map(|(half, reg)| read_from(self.half(value, half, false), reg)));
        }
        if let Some(address) = self.own.arguments.result_address {
            self.store_value(Address::based(address, 0), values[0]);
        }
        self.check_canary();
        self.emit_with(Inst::bare(Op::Ret), &operands, RegisterSet::EMPTY);
        self.pop_arguments(None);
        Ok(())
    }

    /// Puts the arguments in their homes. Those on the stack lie from `stack` on.
    fn pass_arguments(&mut self, signature: &Signature, arguments: &[Node], stack: Address) -> Operands {
        let (mut assigner, mut operands) = (Assigner::new(signature.convention), Operands::new());
        for (param, &node) in signature.params.iter().zip(arguments) {
            let copy = param.ty().is_wide().then(|| {
                let slot = Address::at(self.add_slot(32, 16));
                self.store_value(slot, node);
                self.locate(slot)
            });
            match (assigner.argument(param), param, copy) {
                (Home::Registers(regs), ..) => {
                    let value = |(half, reg)| read_from(copy.unwrap_or_else(|| self.half(node, half, false)), reg);
                    operands.extend(halves(regs).map(value));
                }
                (Home::Stack(offset), &Param::StackCopy { size, .. }, _) => {
                    let from = self.based(node, Size::X);
                    self.copy(stack.plus(offset as i64), from, size);
                }
                (Home::Stack(offset), _, Some(copy)) => self.store(Type::POINTER, stack.plus(offset as i64), copy),
                (Home::Stack(offset), ..) => self.store_value(stack.plus(offset as i64), node),
            }
        }
        self.code.frame.outgoing = self.code.frame.outgoing.max(assigner.stack.next_multiple_of(16));
        operands
    }

    /// Emits the call itself, and returns the registers of each result.
    fn invoke(&mut self, call: Inst, mut operands: Operands, signature: &Signature, keeps_none: bool) -> Values {
        let mut values: Values = signature.results.iter().map(|result| self.new_halves(result.ty())).collect();
        let (results, catch) = (signature.returned(), signature.catches());
        operands.extend(catch.map(|_| written_to(values[results.len()][0], EXCEPTION)));
        self.code.has_side_exits |= catch.is_some();
        let call = call.and(CATCHES.iter().position(|&known| known == catch).expect("every kind is listed") as u8);
        for (regs, value) in result_homes(results).into_iter().zip(&values) {
            operands.extend(halves(regs).map(|(half, reg)| written_to(value[half], reg)));
        }
        let slot = is_wide_result(results).then(|| Address::at(self.add_slot(32, 16)));
        operands.extend(slot.map(|slot| read_from(self.locate(slot), RESULT_ADDRESS)));
        let mut clobbered = ALLOCATABLE - kept_registers(signature.convention);
        // The unwinder restores only what C's convention keeps.
        clobbered |= if catch.is_some() { CALLER_SAVED } else { RegisterSet::EMPTY };
        let keeps_whole = signature.convention == Convention::PreserveAll && catch.is_none();
        let halved = if self.own.has_vectors && !keeps_whole { HALF_SAVED } else { RegisterSet::EMPTY };
        self.emit_with(call, &operands, if keeps_none { ALLOCATABLE } else { clobbered | halved });
        self.note_call(signature, clobbered);
        slot.into_iter().for_each(|slot| values[0] = self.load_pair(results[0].ty(), slot));
        values
    }

    /// `direct` to the function that `callee` names, or else `indirect` to the address that it is.
    fn transfer_to(&mut self, callee: Node, direct: Op, indirect: Op) -> Inst {
        let avoids_plt = |symbol| {
            (self.has(Feature::NoPlt)
                || self.must_bind_early()
                || self.symbols[symbol].attributes.has(Attributes::NO_PLT))
                && !self.symbols.binds_locally(symbol)
        };
        match self
            .function
            .symbol(callee)
            .filter(|&symbol| self.symbols[symbol].thread_local.is_none() && !avoids_plt(symbol))
        {
            Some(symbol) => Inst::bare(direct).to(Anchor::Symbol(symbol.index() as u32, Access::Plt)),
            None => Inst::new(indirect, Size::X, &[self.half(callee, 0, false)]),
        }
    }

    pub(super) fn call(&mut self, node: Node) -> Result<(), Error> {
        self.check_plain_call(node)?;
        let signature = self.function.call_signature(node);
        let (&callee, arguments) = self.function.operands(node).split_first().expect("a call has a callee");
        let operands = self.pass_arguments(signature, arguments, Address::based(SP, 0));
        let call = self.transfer_to(callee, Op::Bl, Op::Blr);
        let values = self.invoke(call, operands, signature, self.keeps_no_register(node));
        self.define_results(node, &values);
        Ok(())
    }

    pub(super) fn tail_call(&mut self, node: Node) {
        self.root = node;
        let (&callee, arguments) = self.function.operands(node).split_first().expect("a call has a callee");
        let signature = self.function.call_signature(node);
        let (anchor, start) = self.tail_arguments(signature);
        let operands = self.pass_arguments(signature, arguments, Address::at(anchor).plus(start.into()));
        let call = self.transfer_to(callee, Op::TailCall, Op::TailCall);
        self.check_canary();
        self.emit_with(call, &operands, RegisterSet::EMPTY);
        self.pop_arguments(Some(signature));
    }

    fn runtime_arguments(&mut self, arguments: &[Node]) -> Operands {
        let signature = Signature::new(arguments.iter().map(|&argument| self.ty(argument)), []);
        self.pass_arguments(&signature, arguments, Address::based(SP, 0))
    }

    fn invoke_runtime(&mut self, name: &'static str, operands: Operands, result: Type) -> [Reg; 2] {
        let call = Inst::bare(Op::Bl).to(Anchor::Runtime(self.runtime_index(name), Access::Plt));
        let signature = Signature::new(None, Some(result).filter(|&ty| ty != Type::Void));
        self.invoke(call, operands, &signature, false).first().copied().unwrap_or([Reg::NONE; 2])
    }

    /// Calls a function of the C library or the runtime library.
    pub(super) fn call_runtime(&mut self, name: &'static str, arguments: &[Node], result: Type) -> [Reg; 2] {
        let operands = self.runtime_arguments(arguments);
        self.invoke_runtime(name, operands, result)
    }

    /// Leaves an atomic operation on an `i128` to libatomic, whose functions take the ordering last.
    pub(super) fn atomic_by_runtime(&mut self, name: &'static str, node: Node) -> [Reg; 2] {
        let arguments = self.function.operands(node);
        let mut operands = self.runtime_arguments(arguments);
        let ordering = self.int(Type::I32, SEQUENTIALLY_CONSISTENT);
        // A value after the address starts at an even register.
        operands.push(read_from(ordering, general(if arguments.len() == 1 { 1 } else { 4 })));
        self.invoke_runtime(name, operands, self.ty(node))
    }
}
