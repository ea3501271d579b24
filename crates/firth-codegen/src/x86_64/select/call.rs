//! Both sides of a call: passing and receiving arguments and results.

use firth_ir::internal::*;
use firth_ir::{Extension, Handle, Node, Param, Signature, TrapCode, Type};
use firth_regalloc::{self as regalloc, Origin, RegisterSet};
use smallvec::SmallVec;

use super::Sign;
use super::float::WHOLE;
use super::{Selector, read_from, written_to};
use crate::Error;
use crate::machine::select::SEQUENTIALLY_CONSISTENT;
use crate::machine::{Instruction, Kind};
use crate::x86_64::abi::{
    Assigner, Home, INTEGER_ARGUMENTS, VECTOR_ARGUMENTS, integer_arguments, kept_registers, returns_wide_in_memory,
    va_list,
};
use crate::x86_64::code::EXCEPTION;
use crate::x86_64::constraints::{ALLOCATABLE, CALLER_SAVED, VECTOR_REGISTERS};
use crate::x86_64::instruction_set::InstructionSet;
use crate::x86_64::isa::*;

type Operands = SmallVec<[regalloc::Operand; 10]>;

/// The function's own arguments.
#[derive(Default)]
pub(super) struct Arguments {
    /// Those that arrive in registers.
    definitions: Operands,
    /// Where to leave a wide result, without AVX.
    result_address: Option<Reg>,
    /// What defines the others.
    loads: Vec<Inst>,
    /// The registers and the stack that they take up.
    taken: Assigner,
    /// Where a variadic function keeps the other registers, once it has asked for them.
    save_area: Option<Address>,
}

fn result_homes(results: &[Param], set: InstructionSet) -> SmallVec<[Home; 2]> {
    let (mut assigner, is_in_memory) = (Assigner::default(), returns_wide_in_memory(results, set));
    let home = |result: &Param| assigner.result(result.ty()).expect("lowering leaves only results that have homes");
    results.iter().filter(|_| !is_in_memory).map(home).collect()
}

impl Selector<'_> {
    pub(super) fn assign_parameters(&mut self) {
        let signature = &self.function.signature;
        let kept = &mut self.code.frame.kept;
        *kept = kept_registers(signature, self.options.instruction_set);
        if self.options.pinned_register {
            *kept -= RegisterSet::single(Inst::BASE.into());
        }
        if !self.options.conventions.has_vector_registers {
            *kept -= VECTOR_REGISTERS;
        }
        self.own.arguments.taken = Assigner::new(&signature.results, self.options.instruction_set);
        if returns_wide_in_memory(&signature.results, self.options.instruction_set) {
            let address = self.new_value(Type::POINTER);
            self.own.arguments.definitions.push(written_to(address, integer_arguments(signature.convention)[0]));
            self.own.arguments.result_address = Some(address);
        }
        let homes: SmallVec<[Home; 8]> = self.own.arguments.taken.arguments(signature).collect();
        for (param, home) in signature.params.iter().zip(homes) {
            let ty = param.ty();
            let halves = match (home, param) {
                (Home::Stack(offset), _) => {
                    let (anchor, start) = self.own_arguments();
                    let address = Address::at(anchor).offset(start + offset as i32);
                    self.note_home(self.params.len(), (anchor, address.displacement));
                    let (count, ty) = (if self.is_pair(ty) { 2 } else { 1 }, self.register_type(ty));
                    let kind = Kind::of(ty);
                    [0, 1].map(|half| match param {
                        _ if half >= count => Reg::NONE,
                        Param::StackCopy { .. } => self.address_value(address, false),
                        _ => {
                            let address = address.offset(i32::from(kind.bytes()) * half);
                            let load = Inst::binary(kind.transfer(), kind.size(), RAX, address);
                            self.stack_argument(ty, load)
                        }
                    })
                }
                _ => self.new_halves(ty),
            };
            self.own
                .arguments
                .definitions
                .extend(home.registers().zip(halves).map(|(home, value)| written_to(value, home)));
            self.params.push(halves);
        }
    }

    fn stack_argument(&mut self, ty: Type, mut load: Inst) -> Reg {
        let may_wait = self.survey.keeps_stack_arguments();
        let value = if may_wait { self.remade(Kind::of(ty), Origin::Memory, load, false) } else { self.new_value(ty) };
        load.set_operand(0, value.into());
        self.own.arguments.loads.push(if may_wait { Inst::unary(Op::Define, Size::None, value) } else { load });
        value
    }

    pub(super) fn entry(&mut self) -> Result<(), Error> {
        let mut definitions = std::mem::take(&mut self.own.arguments.definitions);
        let (mut saved, mut vectors_to_save) = (Vec::new(), Operands::new());
        if let Some(area) = self.own.arguments.save_area {
            let Assigner { integers, vectors, .. } = self.own.arguments.taken;
            for (index, home) in (0..).zip(INTEGER_ARGUMENTS).skip(integers.into()) {
                let value = self.new_value(Type::I64);
                definitions.push(written_to(value, home));
                saved.push((area.offset(8 * index), value));
            }
            if self.options.conventions.has_vector_registers && vectors < VECTOR_ARGUMENTS {
                for (home, ty) in (vectors..VECTOR_ARGUMENTS).map(|it| (Reg::xmm(it), WHOLE)).chain([(RAX, Type::I32)])
                {
                    let value = self.new_value(ty);
                    definitions.push(written_to(value, home));
                    vectors_to_save.push(read_from(value, home));
                }
            }
        }
        self.emit_with(Inst::new(Op::Entry, Size::None), &definitions, RegisterSet::EMPTY);
        saved.into_iter().for_each(|(address, value)| self.store(Type::I64, address, value));
        if let Some(area) = self.own.arguments.save_area.filter(|_| !vectors_to_save.is_empty()) {
            let save = Inst::binary(Op::SaveVectors, Size::X, area, i64::from(self.own.arguments.taken.vectors));
            self.emit_with(save, &vectors_to_save, RegisterSet::EMPTY);
        }
        if let Some(slot) = self.code.frame.canary {
            let guard = self.guard();
            let canary = self.load(Type::I64, guard);
            self.store(Type::I64, Address::at(Anchor::Slot(slot)), canary);
        }
        std::mem::take(&mut self.own.arguments.loads).into_iter().for_each(|load| self.emit(load));
        Ok(())
    }

    pub(super) fn start_list(&mut self, list: Node) {
        let has_vectors = self.options.conventions.has_vector_registers;
        let (size, align) = if has_vectors { (va_list::VECTORS_END, 16) } else { (va_list::INTEGERS_END, 8) };
        let area = self.own.arguments.save_area.unwrap_or_else(|| self.new_slot(size as u64, align));
        self.own.arguments.save_area = Some(area);
        let (list, Assigner { integers, vectors, stack, .. }) = (self.address(list), self.own.arguments.taken);
        self.store(Type::I32, list.offset(va_list::INTEGER_OFFSET), 8 * i64::from(integers));
        self.store(
            Type::I32,
            list.offset(va_list::VECTOR_OFFSET),
            i64::from(va_list::INTEGERS_END) + 16 * i64::from(vectors),
        );
        let on_stack = Address::at(Anchor::Incoming).offset(stack as i32);
        for (field, address) in [(va_list::STACK_AREA, on_stack), (va_list::SAVE_AREA, area)] {
            let value = self.address_value(address, false);
            self.store(Type::I64, list.offset(field), value);
        }
    }

    fn check_canary(&mut self) {
        let Some(slot) = self.code.frame.canary else { return };
        let saved = self.load(Type::I64, Address::at(Anchor::Slot(slot)));
        let guard = self.guard();
        self.combine(Op::Sub, Type::I64, saved, guard);
        self.stop_in("__stack_chk_fail", Cond::Ne);
    }

    pub(super) fn trap_if(&mut self, node: Node) {
        let cond = self.condition(self.function.operand(node, 0));
        match TrapCode(self.function.node(node).payload as u8) {
            TrapCode::ABORT => self.stop_in("abort", cond),
            TrapCode(code) => {
                self.emit(Inst { immediate: code.into(), ..Inst::new(Op::TrapIf, Size::None).when(cond) });
                self.code.has_side_exits = true;
            }
        }
    }

    /// Calls a function that never returns, if `cond` holds.
    fn stop_in(&mut self, name: &'static str, cond: Cond) {
        let target = self.runtime(name);
        self.emit(Inst::unary(Op::TrapIf, Size::None, target).when(cond));
        (self.code.frame.calls, self.code.has_side_exits) = (true, true);
    }

    pub(super) fn ret(&mut self, values: &[Node]) -> Result<(), Error> {
        let signature = &self.function.signature;
        let homes = result_homes(&signature.results, self.options.instruction_set);
        let mut operands = Operands::new();
        for ((param, &value), home) in signature.results.iter().zip(values).zip(homes).rev() {
            // The caller extends a narrow result.
            self.pass(&param.ty().into(), value, home, &mut operands);
        }
        if signature.params.first() == Some(&Param::ResultAddress) {
            operands.push(read_from(self.params[0][0], RAX));
        }
        if let Some(address) = self.own.arguments.result_address {
            self.store_value(Address::based(address, 0), values[0]);
            operands.push(read_from(address, RAX));
        }
        self.check_canary();
        self.emit_with(Inst::new(Op::Ret, Size::None), &operands, RegisterSet::EMPTY);
        self.note_passed(&signature.results);
        self.pop_arguments(None);
        Ok(())
    }

    /// Tells the call or the return that was emitted last what it passes.
    fn note_passed(&mut self, params: &[Param]) {
        let implicit = self.code.implicit.last_mut().expect("the table is never empty");
        implicit.passes_wide = params.iter().any(|param| param.ty().is_wide());
    }

    /// Puts an argument or a result in its home.
    fn pass(&mut self, param: &Param, node: Node, home: Home, operands: &mut Operands) {
        let extended = match *param {
            Param::Scalar(ty, extension @ (Extension::Zero | Extension::Sign)) if ty.bits() < 32 => {
                Some(self.widened(node, if extension == Extension::Zero { Sign::Unsigned } else { Sign::Signed }))
            }
            _ => None,
        };
        let Home::Stack(offset) = home else {
            if home == Home::X87 {
                self.push_extended(node);
            }
            for (half, register) in home.registers().enumerate() {
                operands.push(read_from(extended.unwrap_or_else(|| self.half(node, half, false)), register));
            }
            return;
        };
        let is_tail_call = self.survey.tail_call(self.block).is_some_and(|(_, call)| call == self.root);
        let start = is_tail_call.then(|| self.tail_arguments(self.function.call_signature(self.root)));
        let start = start.map_or(Address::based(RSP, 0), |(anchor, start)| Address::at(anchor).offset(start));
        let address = start.offset(offset as i32);
        match (param, extended) {
            (&Param::StackCopy { size, .. }, _) => {
                let from = if size > 16 { Address::based(self.value(node), 0) } else { self.address(node) };
                self.copy(address, from, size);
            }
            (_, Some(value)) => self.store(Type::I32, address, value),
            (_, None) => self.store_value(address, node),
        }
    }

    /// Puts the arguments in their homes, those on the stack first.
    fn pass_arguments(&mut self, signature: &Signature, arguments: &[Node]) -> Operands {
        let (mut assigner, mut operands) =
            (Assigner::new(signature.returned(), self.options.instruction_set), Operands::new());
        let homes: SmallVec<[Home; 8]> = assigner.arguments(signature).collect();
        for on_stack in [true, false] {
            for ((param, &argument), &home) in signature.params.iter().zip(arguments).zip(&homes) {
                if matches!(home, Home::Stack(_)) == on_stack {
                    self.pass(param, argument, home, &mut operands);
                }
            }
        }
        let conventions = &self.options.conventions;
        let counts_vectors = conventions.has_vector_registers || !conventions.skips_vector_count;
        if signature.variadic_after.is_some() && counts_vectors {
            let count =
                self.make(Type::I32, |count| Inst::binary(Op::Mov, Size::L, count, i64::from(assigner.vectors)));
            operands.push(read_from(count, RAX));
        }
        let frame = &mut self.code.frame;
        frame.outgoing = frame.outgoing.max(assigner.stack.next_multiple_of(16));
        frame.align = frame.align.max(assigner.align);
        operands
    }

    /// Emits the call itself, and returns the registers of each result.
    fn invoke(
        &mut self,
        target: Operand,
        mut operands: Operands,
        signature: &Signature,
        keeps_none: bool,
    ) -> SmallVec<[[Reg; 2]; 2]> {
        let (results, returned, catch) = (&signature.results, signature.returned(), signature.catches());
        let homes = result_homes(returned, self.options.instruction_set);
        let mut values: SmallVec<[[Reg; 2]; 2]> = results.iter().map(|result| self.new_halves(result.ty())).collect();
        for (&home, &halves) in homes.iter().zip(&values) {
            operands.extend(home.registers().zip(halves).map(|(home, value)| written_to(value, home)));
        }
        let mut call = Inst::unary(Op::Call, Size::None, target);
        if let Some(catch) = catch {
            operands.push(written_to(values[returned.len()][0], EXCEPTION));
            call = call.catching(catch, homes.iter().filter(|&&home| home == Home::X87).count());
            self.code.has_side_exits = true;
        }
        let mut clobbered = ALLOCATABLE - kept_registers(signature, self.options.instruction_set);
        // The unwinder restores only what C's convention keeps.
        clobbered |= if catch.is_some() { CALLER_SAVED } else { RegisterSet::EMPTY };
        self.emit_with(call, &operands, if keeps_none { ALLOCATABLE } else { clobbered });
        self.note_call(signature, clobbered);
        for (_, value) in homes.iter().zip(&mut values).filter(|(home, _)| **home == Home::X87) {
            value[0] = self.pop_x87(Type::F80);
        }
        values
    }

    fn direct_target(&self, callee: Node) -> Option<Operand> {
        let symbol = self.function.symbol(callee).filter(|&symbol| self.symbols[symbol].thread_local.is_none())?;
        Some(self.callee(|access| Anchor::Symbol(symbol.index() as u32, access), Some(symbol)))
    }

    /// Where a call goes: to a symbol, or else to what `computed` makes of its callee.
    fn target_of(&mut self, callee: Node, signature: &Signature, computed: fn(&mut Self, Node) -> Operand) -> Operand {
        match self.direct_target(callee).unwrap_or_else(|| computed(self, callee)) {
            // A thunk would load it into `%r11`.
            Operand::Mem(address)
                if self.needs_target_in_register() && integer_arguments(signature.convention).contains(&R11) =>
            {
                self.load(Type::POINTER, address).into()
            }
            target => target,
        }
    }

    pub(super) fn call(&mut self, node: Node) -> Result<(), Error> {
        let signature = self.function.call_signature(node);
        self.check_plain_call(node)?;
        let (&callee, arguments) = self.function.operands(node).split_first().expect("a call has a callee");
        let mut operands = self.pass_arguments(signature, arguments);
        let result_slot = returns_wide_in_memory(signature.returned(), self.options.instruction_set).then(|| {
            self.code.frame.align = self.code.frame.align.max(32);
            self.new_slot(32, 32)
        });
        operands.extend(
            result_slot
                .map(|slot| read_from(self.address_value(slot, false), integer_arguments(signature.convention)[0])),
        );
        let target = self.target_of(callee, signature, Self::register_or_memory);
        let mut values = self.invoke(target, operands, signature, self.keeps_no_register(node));
        self.note_passed(&signature.params);
        if let Some(slot) = result_slot {
            values[0] = self.load_halves(signature.results[0].ty(), slot);
        }
        self.define_results(node, &values);
        Ok(())
    }

    pub(super) fn tail_call(&mut self, node: Node) {
        self.root = node;
        let (&callee, arguments) = self.function.operands(node).split_first().expect("a call has a callee");
        let signature = self.function.call_signature(node);
        let operands = self.pass_arguments(signature, arguments);
        let target = self.target_of(callee, signature, |this, callee| this.value(callee).into());
        self.check_canary();
        self.emit_with(Inst::unary(Op::TailCall, Size::None, target), &operands, RegisterSet::EMPTY);
        self.pop_arguments(Some(signature));
    }

    fn runtime(&mut self, name: &'static str) -> Operand {
        let index = self.runtime_index(name);
        self.callee(|access| Anchor::Runtime(index, access), None)
    }

    fn runtime_arguments(&mut self, arguments: &[Node]) -> Operands {
        let params = arguments.iter().map(|&argument| Param::Scalar(self.ty(argument), Extension::Zero));
        self.pass_arguments(&Signature::new(params, []), arguments)
    }

    fn invoke_runtime(&mut self, name: &'static str, operands: Operands, result: Type) -> [Reg; 2] {
        let signature = Signature::new(None, Some(result).filter(|&ty| ty != Type::Void));
        let target = self.runtime(name);
        self.invoke(target, operands, &signature, false).first().copied().unwrap_or([Reg::NONE; 2])
    }

    /// Calls a function of the C library or the runtime library.
    pub(super) fn call_runtime(&mut self, name: &'static str, arguments: &[Node], result: Type) -> [Reg; 2] {
        let operands = self.runtime_arguments(arguments);
        self.invoke_runtime(name, operands, result)
    }

    /// Leaves an atomic operation to libatomic, whose functions take the ordering last.
    pub(super) fn atomic_by_runtime(&mut self, name: &'static str, node: Node, result: Type) {
        let mut operands = self.runtime_arguments(self.function.operands(node));
        let ordering = self.int(Type::I32, SEQUENTIALLY_CONSISTENT);
        operands.push(read_from(ordering, INTEGER_ARGUMENTS[operands.len()]));
        let halves = self.invoke_runtime(name, operands, result);
        self.define_pair(node, halves);
    }
}
