//! Both sides of a call: passing and receiving arguments and results.

use firth_ir::internal::*;
use firth_ir::{Attributes, Catch, Extension, Handle, Node, Param, Signature, TrapCode, Type};
use firth_regalloc::{self as regalloc, Origin, RegisterSet};
use smallvec::SmallVec;

use super::Sign;
use super::float::WHOLE;
use super::{Selector, read_from, unsupported, written_to};
use crate::Error;
use crate::machine::Kind;
use crate::machine::select::SEQUENTIALLY_CONSISTENT;
use crate::x86_64::abi::{Assigner, Home, INTEGER_ARGUMENTS, VECTOR_ARGUMENTS, returns_wide_in_memory, va_list};
use crate::x86_64::code::EXCEPTION;
use crate::x86_64::constraints::{ALLOCATABLE, CALLER_SAVED};
use crate::x86_64::instruction_set::{Extension as Isa, InstructionSet};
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

/// The registers of a home, the low half's first.
fn registers(home: Home) -> impl Iterator<Item = Reg> {
    match home {
        Home::Register(only) => [Some(only), None],
        Home::Pair(low, high) => [Some(low), Some(high)],
        Home::Stack(_) | Home::X87 => [None; 2],
    }
    .into_iter()
    .flatten()
}

fn result_homes(results: &[Param], set: InstructionSet) -> Result<SmallVec<[Home; 2]>, Error> {
    if results.iter().any(|result| result.ty().is_wide()) && !set.has(Isa::Avx) {
        return (results.len() == 1)
            .then(SmallVec::new)
            .ok_or_else(|| unsupported("a wide vector among several results, without AVX,"));
    }
    let mut assigner = Assigner::default();
    let homes: Option<SmallVec<_>> = results.iter().map(|result| assigner.result(result.ty())).collect();
    let fits = |homes: &SmallVec<[Home; 2]>| homes.iter().filter(|&&home| home == Home::X87).count() <= 2;
    homes.filter(fits).ok_or_else(|| unsupported("a function with more results than fit in two registers of each kind"))
}

impl Selector<'_> {
    pub(super) fn assign_parameters(&mut self) {
        let signature = &self.function.signature;
        self.own.arguments.taken = Assigner::new(&signature.results, self.options.instruction_set);
        if returns_wide_in_memory(&signature.results, self.options.instruction_set) {
            let address = self.new_value(Type::POINTER);
            self.own.arguments.definitions.push(written_to(address, RDI));
            self.own.arguments.result_address = Some(address);
        }
        let homes: SmallVec<[Home; 8]> = self.own.arguments.taken.arguments(signature).collect();
        for (param, home) in signature.params.iter().zip(homes) {
            let ty = param.ty();
            let halves = match (home, param) {
                (Home::Stack(offset), _) => {
                    let address = Address::at(Anchor::Incoming).offset(offset as i32);
                    self.note_home(self.params.len(), (Anchor::Incoming, offset as i32));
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
                .extend(registers(home).zip(halves).map(|(home, value)| written_to(value, home)));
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
        let mut saved = Vec::new();
        if let Some(area) = self.own.arguments.save_area {
            let Assigner { integers, vectors, .. } = self.own.arguments.taken;
            let integers =
                (0..).zip(INTEGER_ARGUMENTS).skip(integers.into()).map(|(index, home)| (home, Type::I64, 8 * index));
            let vectors = (vectors..if self.options.conventions.has_vector_registers { VECTOR_ARGUMENTS } else { 0 })
                .map(|index| (Reg::xmm(index), WHOLE, va_list::INTEGERS_END + 16 * i32::from(index)));
            for (home, ty, offset) in integers.chain(vectors) {
                let value = self.new_value(ty);
                definitions.push(written_to(value, home));
                saved.push((ty, area.offset(offset), value));
            }
        }
        self.emit_with(Inst::new(Op::Entry, Size::None), &definitions, RegisterSet::EMPTY);
        saved.into_iter().for_each(|(ty, address, value)| self.store(ty, address, value));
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
        let homes = result_homes(&signature.results, self.options.instruction_set)?;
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
            for (half, register) in registers(home).enumerate() {
                operands.push(read_from(extended.unwrap_or_else(|| self.half(node, half, false)), register));
            }
            return;
        };
        let is_tail_call = self.survey.tail_call(self.block).is_some_and(|(_, call)| call == self.root);
        let address =
            if is_tail_call { Address::at(Anchor::Incoming) } else { Address::based(RSP, 0) }.offset(offset as i32);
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
        results: &[Param],
        clobbers: RegisterSet,
    ) -> Result<SmallVec<[[Reg; 2]; 2]>, Error> {
        let catch = if let Some(&Param::Exception(catch)) = results.last() { Some(catch) } else { None };
        let returned = &results[..results.len() - usize::from(catch.is_some())];
        let homes = result_homes(returned, self.options.instruction_set)?;
        let mut values: SmallVec<[[Reg; 2]; 2]> = results.iter().map(|result| self.new_halves(result.ty())).collect();
        for (&home, &halves) in homes.iter().zip(&values) {
            operands.extend(registers(home).zip(halves).map(|(home, value)| written_to(value, home)));
        }
        let mut call = Inst::unary(Op::Call, Size::None, target);
        if let Some(catch) = catch {
            operands.push(written_to(values[returned.len()][0], EXCEPTION));
            call = call.catching(catch, homes.iter().filter(|&&home| home == Home::X87).count());
            self.code.has_side_exits = true;
        }
        self.emit_with(call, &operands, clobbers);
        self.code.frame.calls = true;
        for (_, value) in homes.iter().zip(&mut values).filter(|(home, _)| **home == Home::X87) {
            value[0] = self.pop_x87(Type::F80);
        }
        Ok(values)
    }

    fn direct_target(&self, callee: Node) -> Option<Operand> {
        let symbol = self.function.symbol(callee).filter(|&symbol| self.symbols[symbol].thread_local.is_none())?;
        Some(self.callee(|access| Anchor::Symbol(symbol.index() as u32, access), Some(symbol)))
    }

    pub(super) fn call(&mut self, node: Node) -> Result<(), Error> {
        let (signature, attributes) = (self.function.call_signature(node), self.function.call_attributes(node));
        self.check_plain_call(node)?;
        let (&callee, arguments) = self.function.operands(node).split_first().expect("a call has a callee");
        let mut operands = self.pass_arguments(signature, arguments);
        let result_slot = returns_wide_in_memory(signature.returned(), self.options.instruction_set).then(|| {
            self.code.frame.align = self.code.frame.align.max(32);
            self.new_slot(32, 32)
        });
        operands.extend(result_slot.map(|slot| read_from(self.address_value(slot, false), RDI)));
        let target = self.direct_target(callee).unwrap_or_else(|| self.register_or_memory(callee));
        // After a `longjmp` no register holds what it held when `setjmp` first returned.
        let keeps_none = attributes.has(Attributes::RETURNS_TWICE) || signature.catches() == Some(Catch::Asynchronous);
        let clobbers = if keeps_none { ALLOCATABLE } else { CALLER_SAVED };
        let mut values = self.invoke(target, operands, &signature.results, clobbers)?;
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
        let operands = self.pass_arguments(self.function.call_signature(node), arguments);
        let target = self.direct_target(callee).unwrap_or_else(|| self.value(callee).into());
        self.check_canary();
        self.emit_with(Inst::unary(Op::TailCall, Size::None, target), &operands, RegisterSet::EMPTY);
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
        let (target, results) = (self.runtime(name), [Param::from(result)]);
        let values = self.invoke(target, operands, &results[..usize::from(result != Type::Void)], CALLER_SAVED);
        values.expect("one result always has a home").first().copied().unwrap_or([Reg::NONE; 2])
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
