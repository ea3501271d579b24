//! Loads, stores, copies, atomics, and the operations on the stack.

use firth_ir::internal::*;
use firth_ir::{Node, Op as Ir, Ordering, Switches, Type};
use firth_regalloc::RegisterSet;

use super::Sign;
use super::constant::THREAD_POINTER;
use super::float::WHOLE;
use super::{Selector, exact_size, read_from, working_size, written_to};
use crate::Error;
use crate::machine::select::{bulk_function, chunks};
use crate::machine::{Instruction, Kind};
use crate::x86_64::instruction_set::Extension;
use crate::x86_64::isa::*;

/// The most bytes that are copied or filled without a call; and the same where size matters most.
const INLINE_BYTES: u64 = 256;
const INLINE_BYTES_FOR_SIZE: u64 = 32;

/// The most bytes of a `memmove` without a call. All of them are in registers at once.
const INLINE_MOVE_BYTES: u64 = 64;

/// Whether [`Selector::memory`] selects `op`.
pub(super) fn selects(op: Ir) -> bool {
    use Ir::*;
    matches!(op, Load | Store | Copy | Move | Fill | AtomicSwap | AtomicAdd | CompareSwap | Fence | Prefetch | Trap)
        || matches!(op, MaskedLoad | MaskedStore | GetPinned | SetPinned)
        || matches!(op, VaStart | Alloca | StackSave | StackRestore | FrameAddress | ReturnAddress | ThreadPointer)
}

impl Selector<'_> {
    pub(super) fn memory(&mut self, node: Node) -> Result<(), Error> {
        let (ty, [first, _]) = (self.ty(node), self.operands(node));
        let mut value = Reg::NONE;
        match self.op(node) {
            Ir::Load | Ir::AtomicSwap | Ir::AtomicAdd | Ir::CompareSwap if ty == Type::I128 => {
                return self.access_wide(node);
            }
            Ir::Load => {
                let address = self.address(first);
                value = self.load(ty, address);
            }
            Ir::Store => self.store_node(node),
            Ir::MaskedLoad | Ir::MaskedStore => value = self.masked_access(node)?,
            Ir::Copy | Ir::Move | Ir::Fill => self.bulk(node),
            Ir::AtomicSwap | Ir::AtomicAdd => value = self.exchange(node, ty),
            Ir::CompareSwap => value = self.compare_swap(node),
            Ir::Fence if self.function.access(node).ordering == Ordering::Sequential => {
                self.emit(Inst::new(Op::Mfence, Size::None))
            }
            Ir::Fence => {}
            Ir::Prefetch => {
                let hints = [Op::Prefetchnta, Op::Prefetcht2, Op::Prefetcht1, Op::Prefetcht0];
                let address = self.address(first);
                self.emit(Inst::unary(hints[self.function.node(node).payload as usize % 4], Size::None, address));
            }
            Ir::VaStart => self.start_list(first),
            Ir::Alloca => value = self.allocate(node),
            Ir::StackSave => value = self.compute(Op::Mov, ty, RSP),
            Ir::StackRestore => {
                let saved = self.value(first);
                self.emit(Inst::binary(Op::Mov, Size::Q, RSP, saved));
            }
            Ir::FrameAddress => {
                self.code.frame.has_frame_pointer = true;
                value = self.compute(Op::Mov, ty, RBP);
            }
            Ir::ReturnAddress => value = self.load(ty, Address::at(Anchor::Incoming).offset(-8)),
            Ir::ThreadPointer => value = self.load(ty, THREAD_POINTER),
            Ir::GetPinned => value = self.check_pinned_register().map(|()| self.compute(Op::Mov, ty, Inst::BASE))?,
            Ir::SetPinned => {
                let new = self.check_pinned_register().map(|()| self.value(first))?;
                self.emit(Inst::binary(Op::Mov, Size::Q, Inst::BASE, new));
            }
            _ => self.emit(match self.function.node(node).payload as i64 {
                0 => Inst::new(Op::Ud2, Size::None),
                code => Inst { immediate: code, ..Inst::new(Op::TrapIf, Size::None) }.stop(),
            }),
        }
        self.define(node, value);
        Ok(())
    }

    /// Loads a value that fits one register. A narrow integer is extended with zeros.
    pub(super) fn load(&mut self, ty: Type, address: Address) -> Reg {
        match ty {
            Type::I8 => self.compute(Op::Movzb, ty, address),
            Type::I16 => self.compute(Op::Movzw, ty, address),
            Type::F80 => {
                let (low, high) = (self.compute(Op::Movq, ty, address), self.load(Type::I16, address.offset(8)));
                self.make(ty, |result| Inst::binary(Op::Pinsrw, Size::X, result, high).with(4).tied_to(low))
            }
            _ => self.compute(Kind::of(ty).transfer(), ty, address),
        }
    }

    /// Stores a value that fits one register, and is not an `f80`.
    pub(super) fn store(&mut self, ty: Type, address: Address, value: impl Into<Operand>) {
        let size = if ty.is_int() { exact_size(ty) } else { working_size(ty) };
        self.emit(Inst::binary(Kind::of(ty).transfer(), size, address, value));
    }

    fn masked_access(&mut self, node: Node) -> Result<Reg, Error> {
        let operands = self.function.operands(node);
        let ty = self.ty(operands[1]);
        let op = match ty.lane() {
            Type::I32 if self.has(Extension::Avx) => Op::Maskmovps,
            Type::I64 if self.has(Extension::Avx) => Op::Maskmovpd,
            _ => return Err(Error::new("a masked access needs AVX, and lanes of 32 or 64 bits")),
        };
        let (address, masks, size) = (self.address(operands[0]), self.value(operands[1]), working_size(ty));
        let Some(&stored) = operands.get(2) else {
            return Ok(self.make(self.ty(node), |result| Inst::binary(op, size, result, masks).with(address)));
        };
        let value = self.value(stored);
        self.emit(Inst::binary(op, size, address, masks).with(value));
        Ok(Reg::NONE)
    }

    fn store_node(&mut self, node: Node) {
        let [target, value] = self.operands(node);
        let (ty, access) = (self.ty(value), self.function.access(node));
        if ty == Type::I128 && access.ordering != Ordering::NotAtomic {
            return self.atomic_by_runtime("__atomic_store_16", node, Type::Void);
        }
        if access.ordering == Ordering::Sequential && ty.is_int() {
            self.exchange(node, ty);
        } else if !(access.is_plain() && self.modify_in_place(target, value)) {
            let address = self.address(target);
            self.store_value(address, value);
        }
        if access.ordering == Ordering::Sequential && !ty.is_int() {
            self.emit(Inst::new(Op::Mfence, Size::None));
        }
    }

    /// Stores `node`, of any type.
    pub(super) fn store_value(&mut self, address: Address, node: Node) {
        let (ty, [inner, _]) = (self.ty(node), self.operands(node));
        let as_int = Type::int(ty.bits()).filter(|ty| ty.bits() <= 64);
        let number = self.function.constant(node).zip(as_int).map(|(bits, ty)| ty.signed(bits) as i64);
        match (ty, number.zip(as_int)) {
            // Clearing a register takes fewer bytes than the immediate, and it may serve again.
            (_, Some((0, ty))) if ty.bits() >= 32 && self.options.prefers_size() => {
                let zero = self.int(ty, 0);
                self.store(ty, address, zero);
            }
            (_, Some((number, ty))) if i32::try_from(number).is_ok() => self.store(ty, address, number),
            (Type::F80, _) => self.store_extended(address, node),
            _ if self.is_pair(ty) => {
                let ([low, high], part) = (self.pair(node), if ty.is_int() { Type::I64 } else { ty.half() });
                self.store(part, address, low);
                self.store(part, address.offset(part.bytes() as i32), high);
            }
            _ if self.op(node) == Ir::Bitcast && self.is_foldable(node) && as_int.is_some() => {
                let value = self.value(inner);
                self.store(self.ty(inner), address, value);
            }
            _ => {
                let value = self.value(node);
                self.store(ty, address, value);
            }
        }
    }

    /// Selects `*target = *target op x` as one instruction, if that is what storing `value` does.
    fn modify_in_place(&mut self, target: Node, value: Node) -> bool {
        let ty = self.ty(value);
        let op = match self.op(value) {
            _ if !ty.is_int() || !self.is_foldable(value) => return false,
            Ir::Add | Ir::PtrAdd => Op::Add,
            Ir::Sub => Op::Sub,
            Ir::And => Op::And,
            Ir::Or => Op::Or,
            Ir::Xor => Op::Xor,
            _ => return false,
        };
        let is_old = |node| self.is_foldable_load(node) && self.function.operand(node, 0) == target;
        let other = match self.operands(value) {
            [left, right] if is_old(left) => right,
            [left, right] if is_old(right) && op != Op::Sub => left,
            _ => return false,
        };
        if ty == Type::I128 {
            return self.modify_pair_in_place(op, target, other);
        }
        let (address, other) = (self.address(target), self.register_or_immediate(other));
        self.emit(Inst::binary(op, exact_size(ty), address, other));
        true
    }

    fn widest_access(&self) -> u64 {
        if self.options.conventions.has_vector_registers { 16 } else { 8 }
    }

    fn bulk(&mut self, node: Node) {
        let &[to, from, length] = self.function.operands(node) else { unreachable!("three operands") };
        let op = self.op(node);
        let limit = match op {
            _ if self.options.prefers_size() => INLINE_BYTES_FOR_SIZE,
            Ir::Move => INLINE_MOVE_BYTES,
            _ => INLINE_BYTES * self.widest_access() / 16,
        };
        let Some(bytes) = self.number(length).map(|bytes| bytes as u64).filter(|&bytes| bytes <= limit) else {
            self.call_runtime(bulk_function(op), &[to, from, length], Type::Void);
            return;
        };
        let to = self.address(to);
        if op == Ir::Fill {
            return self.fill(to, from, bytes);
        }
        let from = self.address(from);
        if op == Ir::Copy {
            return self.copy(to, from, bytes);
        }
        let widest = self.widest_access();
        let values: Vec<Reg> = chunks(bytes, widest).map(|(offset, ty)| self.load(ty, from.offset(offset))).collect();
        chunks(bytes, widest).zip(values).for_each(|((offset, ty), value)| self.store(ty, to.offset(offset), value));
    }

    /// Copies `bytes` bytes between places that are the same or do not overlap.
    pub(super) fn copy(&mut self, to: Address, from: Address, bytes: u64) {
        if bytes > INLINE_BYTES {
            let [to, from] = [to, from].map(|address| self.compute(Op::Lea, Type::I64, address));
            let count = self.int(Type::I64, bytes as i64);
            let operands = [read_from(to, RDI), read_from(from, RSI), read_from(count, RCX)];
            let clobbers = crate::machine::set_of(&[RDI, RSI, RCX]);
            return self.emit_with(Inst::new(Op::Movs, Size::B).prefixed(Prefix::Rep), &operands, clobbers);
        }
        for (offset, ty) in chunks(bytes, self.widest_access()) {
            let value = self.load(ty, from.offset(offset));
            self.store(ty, to.offset(offset), value);
        }
    }

    fn fill(&mut self, to: Address, byte: Node, bytes: u64) {
        const ONES: u128 = u128::MAX / 0xff;
        let pattern = self.function.constant(byte).map(|byte| byte * ONES);
        let word = match pattern {
            Some(pattern) => self.int(Type::I64, pattern as i64),
            None => {
                let (byte, ones) = (self.extend(byte, Sign::Unsigned, Type::I64), self.int(Type::I64, ONES as i64));
                self.combine(Op::Imul, Type::I64, byte, ones)
            }
        };
        let whole = (bytes.min(self.widest_access()) >= 16).then(|| match pattern {
            Some(pattern) => self.vector_bits(WHOLE, pattern),
            None => {
                let half = self.cross(WHOLE, 64, word);
                self.combine(Op::Punpcklqdq, WHOLE, half, half)
            }
        });
        for (offset, ty) in chunks(bytes, self.widest_access()) {
            let number =
                pattern.map(|pattern| ty.signed(pattern) as i64).filter(|&number| i32::try_from(number).is_ok());
            let value = whole.filter(|_| ty == WHOLE).map_or(number.map_or(word.into(), Operand::Imm), Operand::Reg);
            self.store(ty, to.offset(offset), value);
        }
    }

    /// An atomic swap or addition, which gives the old value.
    fn exchange(&mut self, node: Node, ty: Type) -> Reg {
        let [target, operand] = self.operands(node);
        let (address, size) = (self.address(target), exact_size(ty));
        if self.op(node) == Ir::AtomicAdd && self.survey.uses(node) == 0 {
            let operand = self.register_or_immediate(operand);
            self.emit(Inst::binary(Op::Add, size, address, operand).prefixed(Prefix::Lock));
            return Reg::NONE;
        }
        let (op, prefix) =
            if self.op(node) == Ir::AtomicAdd { (Op::Xadd, Prefix::Lock) } else { (Op::Xchg, Prefix::None) };
        let value = self.value(operand);
        self.make(ty, |old| Inst::binary(op, size, address, old).tied_to(value).prefixed(prefix))
    }

    fn compare_swap(&mut self, node: Node) -> Reg {
        let &[target, expected, new] = self.function.operands(node) else { unreachable!("three operands") };
        let (ty, address, expected, new) = (self.ty(node), self.address(target), self.value(expected), self.value(new));
        let (old, inst) = (self.new_value(ty), Inst::binary(Op::Cmpxchg, exact_size(ty), address, new));
        self.emit_with(
            inst.prefixed(Prefix::Lock),
            &[read_from(expected, RAX), written_to(old, RAX)],
            RegisterSet::EMPTY,
        );
        old
    }

    /// An access that gives an `i128`. The atomic ones that need a loop are libatomic's, as they are with GCC.
    fn access_wide(&mut self, node: Node) -> Result<(), Error> {
        let operands = self.function.operands(node);
        match self.op(node) {
            Ir::AtomicSwap => self.atomic_by_runtime("__atomic_exchange_16", node, Type::I128),
            Ir::AtomicAdd => self.atomic_by_runtime("__atomic_fetch_add_16", node, Type::I128),
            Ir::Load if self.function.access(node).ordering != Ordering::NotAtomic => {
                self.atomic_by_runtime("__atomic_load_16", node, Type::I128);
            }
            Ir::Load => {
                let address = self.address(operands[0]);
                let halves = [0, 8].map(|offset| self.load(Type::I64, address.offset(offset)));
                self.define_pair(node, halves);
            }
            _ => {
                let (address, expected, new) =
                    (self.address(operands[0]), self.pair(operands[1]), self.pair(operands[2]));
                let old = self.define_fresh(node);
                let operands = [
                    read_from(expected[0], RAX),
                    read_from(expected[1], RDX),
                    read_from(new[0], RBX),
                    read_from(new[1], RCX),
                    written_to(old[0], RAX),
                    written_to(old[1], RDX),
                ];
                let inst = Inst::unary(Op::Cmpxchg16b, Size::None, address).prefixed(Prefix::Lock);
                self.emit_with(inst, &operands, RegisterSet::EMPTY);
            }
        }
        Ok(())
    }

    fn allocate(&mut self, node: Node) -> Reg {
        let (size, align) = (self.function.operand(node, 0), (self.function.node(node).payload as i64).max(16));
        let size = match self.immediate(size).filter(|size| (0..1 << 30).contains(size)) {
            Some(size) => self.int(Type::I64, (size + align - 1) & -16),
            None => {
                let size = self.value(size);
                let padded = self.combine(Op::Sum, Type::I64, size, align - 1);
                self.combine(Op::And, Type::I64, padded, -16)
            }
        };
        if self.options.settings.has(Switches::PROBE_STACK) {
            self.update(Op::GrowStack, Type::I64, size);
        } else {
            self.emit(Inst::binary(Op::Sub, Size::Q, RSP, size));
        }
        let top = self.make(Type::I64, |top| Inst::unary(Op::StackTop, working_size(Type::I64), top));
        if align == 16 {
            return top;
        }
        let top = self.combine(Op::Sum, Type::I64, top, align - 1);
        self.combine(Op::And, Type::I64, top, -align)
    }
}
