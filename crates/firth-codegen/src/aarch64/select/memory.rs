//! Loads, stores, copies, atomics, and the operations on the stack.
//!
//! Atomics follow the mapping of Arm's *C/C++ Atomics ABI*: an access acquires or releases by itself, and only a fence
//! is a `dmb`.

use firth_ir::internal::*;
use firth_ir::{Node, Op as Ir, Ordering, Switches, Type};

use super::vector::WHOLE;
use super::{Feature, Selector, Sign, unsupported};
use crate::Error;
use crate::aarch64::isa::*;
use crate::machine::select::{bulk_function, chunks};
use crate::machine::{Instruction, Purpose, read_from, set_of, written_to};

/// The most bytes that are copied or filled without a call; and the same where size matters most.
const INLINE_BYTES: u64 = 256;
const INLINE_BYTES_FOR_SIZE: u64 = 32;

/// The most bytes that are in registers at once. A longer `memmove` is a call.
const BYTES_AT_ONCE: u64 = 64;

impl Selector<'_> {
    /// Selects `node` if it concerns memory or the stack.
    pub(super) fn memory(&mut self, node: Node) -> Result<Option<[Reg; 2]>, Error> {
        let (ty, [first, second]) = (self.ty(node), self.operands(node));
        let mut value = Reg::NONE;
        match self.op(node) {
            Ir::Load | Ir::Store if self.function.access(node).ordering != Ordering::NotAtomic => {
                return self.atomic(node).map(Some);
            }
            Ir::AtomicSwap | Ir::AtomicAdd | Ir::CompareSwap => return self.atomic(node).map(Some),
            Ir::Load if self.is_pair(ty) => {
                let address = self.based(first, Size::X);
                return Ok(Some(self.load_pair(ty, address)));
            }
            Ir::Load => {
                let address = self.address_of(node, Size::in_memory(ty));
                value = self.load(ty, address);
            }
            Ir::Store => {
                let ty = self.ty(second);
                let address = if self.is_pair(ty) {
                    self.based(first, Size::X)
                } else {
                    self.address_of(node, Size::in_memory(ty))
                };
                self.store_value(address, second);
            }
            Ir::Copy | Ir::Move | Ir::Fill => self.bulk(node),
            Ir::Fence => match self.function.access(node).ordering {
                Ordering::NotAtomic | Ordering::Relaxed => {}
                Ordering::Acquire => self.emit(Inst::bare(Op::DmbLoads)),
                _ => self.emit(Inst::bare(Op::Dmb)),
            },
            Ir::Prefetch => {
                let (hint, address) = (self.function.node(node).payload as usize, self.based(first, Size::X));
                // Streaming into the first cache, or keeping in the third, the second or the first; and for writing.
                let kind = [1, 4, 2, 0][hint % 4] | if hint & 4 == 0 { 0 } else { 16 };
                self.emit(Inst::access(Op::Prfm, Size::X, Reg::NONE, address).and(kind));
            }
            Ir::Trap => self.emit(match self.function.node(node).payload as i64 {
                0 => Inst::for_purpose(Purpose::Trap),
                code => Inst::bare(Op::TrapIf).with(code).stop(),
            }),
            Ir::GetPinned => value = self.check_pinned_register().map(|()| self.compute(Op::Mov, ty, &[BASE]))?,
            Ir::SetPinned => {
                let new = self.check_pinned_register().map(|()| self.value(first))?;
                self.emit(Inst::new(Op::Mov, Size::X, &[BASE, new]));
            }
            Ir::TrapIf => self.trap_if(node),
            Ir::VaStart => self.start_list(first),
            Ir::Alloca => value = self.allocate(node),
            Ir::StackSave => value = self.compute_with(Op::AddImm, ty, SP, 0),
            Ir::StackRestore => {
                let saved = self.value(first);
                self.emit(Inst::new(Op::AddImm, Size::X, &[SP, saved]));
            }
            Ir::FrameAddress => {
                self.code.frame.has_frame_pointer = true;
                value = self.compute(Op::Mov, ty, &[FP]);
            }
            Ir::ReturnAddress => value = self.return_address(),
            Ir::ThreadPointer => value = self.thread_pointer(),
            _ => return Ok(None),
        }
        Ok(Some([value, Reg::NONE]))
    }

    /// An access for the root, which is marked if no peephole may join it to another.
    fn transfer(&self, op: Op, ty: Type, value: Reg, address: Address) -> Inst {
        let is_access = self.root != Node::NONE
            && matches!(self.op(self.root), Ir::Load | Ir::Store | Ir::Copy | Ir::Move | Ir::Fill);
        Inst::access(op, Size::in_memory(ty), value, address)
            .and((is_access && !self.function.access(self.root).is_plain()).into())
    }

    /// Loads a value that fits one register. A narrow integer is extended with zeros.
    pub(super) fn load(&mut self, ty: Type, address: Address) -> Reg {
        let value = self.new_value(ty);
        self.emit(self.transfer(Op::Ldr, ty, value, address));
        value
    }

    pub(super) fn store(&mut self, ty: Type, address: Address, value: Reg) {
        self.emit(self.transfer(Op::Str, ty, value, address));
    }

    pub(super) fn load_pair(&mut self, ty: Type, address: Address) -> [Reg; 2] {
        let part = if ty.is_int() { Type::I64 } else { ty.half() };
        [0, part.bytes()].map(|offset| self.load(part, address.plus(offset.into())))
    }

    /// Stores `node`, of any type.
    pub(super) fn store_value(&mut self, address: Address, node: Node) {
        let (ty, [inner, _]) = (self.ty(node), self.operands(node));
        let as_int = Type::int(ty.bits()).filter(|ty| ty.bits() <= 64);
        if self.is_pair(ty) {
            let ([low, high], part) = (self.pair(node), if ty.is_int() { Type::I64 } else { ty.half() });
            self.store(part, address, low);
            self.store(part, address.plus(part.bytes().into()), high);
        } else if let Some(ty) = as_int.filter(|_| self.function.constant(node) == Some(0)) {
            self.store(ty, address, ZR);
        } else {
            let node = if as_int.is_some() && self.matches(node, Ir::Bitcast).is_some() { inner } else { node };
            let value = self.value(node);
            self.store(self.ty(node), address, value);
        }
    }

    fn widest_access(&self) -> u64 {
        if self.has(Feature::GeneralOnly) { 8 } else { 16 }
    }

    fn bulk(&mut self, node: Node) {
        let (op, operands) = (self.op(node), self.function.operands(node));
        let limit = match op {
            _ if self.options.prefers_size() => INLINE_BYTES_FOR_SIZE,
            Ir::Move => BYTES_AT_ONCE,
            _ => INLINE_BYTES * self.widest_access() / 16,
        };
        let Some(bytes) = self.number(operands[2]).map(|bytes| bytes as u64).filter(|&bytes| bytes <= limit) else {
            self.call_runtime(bulk_function(op), operands, Type::Void);
            return;
        };
        let to = self.based(operands[0], Size::X);
        if op == Ir::Fill {
            return self.fill(to, operands[1], bytes);
        }
        let from = self.based(operands[1], Size::X);
        self.copy(to, from, bytes);
    }

    /// Copies a few bytes. Neighbouring loads come together, and so do stores, so that they can be paired.
    pub(super) fn copy(&mut self, to: Address, from: Address, bytes: u64) {
        let all: Vec<_> = chunks(bytes, self.widest_access()).collect();
        for group in all.chunks((BYTES_AT_ONCE / self.widest_access()) as usize) {
            let values: Vec<Reg> = group.iter().map(|&(offset, ty)| self.load(ty, from.plus(offset.into()))).collect();
            group.iter().zip(values).for_each(|(&(offset, ty), value)| self.store(ty, to.plus(offset.into()), value));
        }
    }

    fn fill(&mut self, to: Address, byte: Node, bytes: u64) {
        const ONES: i64 = (u64::MAX / 0xff) as i64;
        let word = match self.function.constant(byte) {
            Some(0) => ZR,
            Some(byte) => self.int(Type::I64, (byte as i64).wrapping_mul(ONES)),
            None => {
                let factors = [self.extend(byte, Sign::Unsigned, Type::I64), self.int(Type::I64, ONES)];
                self.compute(Op::Mul, Type::I64, &factors)
            }
        };
        // Two words are stored as a pair, which is as good as one vector.
        let widest = if bytes >= 48 { self.widest_access() } else { 8 };
        let whole = (widest == 16).then(|| self.compute(Op::Dup, WHOLE, &[word]));
        for (offset, ty) in chunks(bytes, widest) {
            self.store(ty, to.plus(offset.into()), whole.filter(|_| ty.is_vector()).unwrap_or(word));
        }
    }

    fn atomic(&mut self, node: Node) -> Result<[Reg; 2], Error> {
        let (op, operands, ordering) =
            (self.op(node), self.function.operands(node), self.function.access(node).ordering);
        let ty = if op == Ir::Store { self.ty(operands[1]) } else { self.ty(node) };
        if ty == Type::I128 {
            return Ok(self.atomic_pair(node));
        }
        let int = Type::int(ty.bits())
            .filter(|int| int.bits() <= 64)
            .ok_or_else(|| unsupported(format_args!("an atomic {ty}")))?;
        let (size, is_relaxed, address) =
            (Size::in_memory(int), ordering == Ordering::Relaxed, self.value(operands[0]));
        let inst = |relaxed, ordered| Inst::new(if is_relaxed { relaxed } else { ordered }, size, &[]);
        let by_loop = |op| Inst::new(op, size, &[]).and(ordering as u8);
        let value = match op {
            Ir::Load => {
                let value = self.compute_as(inst(Op::Ldr, Op::Ldar).and(1), int, &[address]);
                if ty == int { value } else { self.cross(ty, value) }
            }
            Ir::Store => {
                let value = if ty == int { self.operand(operands[1]) } else { self.value(operands[1]) };
                let value = if ty == int { value } else { self.cross(int, value) };
                self.emit(Inst { regs: [value, address, Reg::NONE, Reg::NONE], ..inst(Op::Str, Op::Stlr).and(1) });
                Reg::NONE
            }
            Ir::CompareSwap => {
                let (expected, new) = (self.widened(operands[1], Sign::Unsigned), self.value(operands[2]));
                match self.has(Feature::Lse) {
                    true => self.compute_as(inst(Op::Cas, Op::Casal).tied_to(expected), ty, &[address, new]),
                    false => self.compute_as(by_loop(Op::CompareSwapLoop), ty, &[address, new, expected]),
                }
            }
            _ => {
                let inst = match (op, self.has(Feature::Lse)) {
                    (Ir::AtomicAdd, true) => inst(Op::Ldadd, Op::Ldaddal),
                    (Ir::AtomicAdd, false) => by_loop(Op::AddLoop),
                    (_, true) => inst(Op::Swp, Op::Swpal),
                    (_, false) => by_loop(Op::SwapLoop),
                };
                let operand = self.value(operands[1]);
                self.compute_as(inst, ty, &[address, operand])
            }
        };
        Ok([value, Reg::NONE])
    }

    /// All but the compare-and-swap are libatomic's, as they are with GCC.
    fn atomic_pair(&mut self, node: Node) -> [Reg; 2] {
        let name = match self.op(node) {
            Ir::Load => "__atomic_load_16",
            Ir::Store => "__atomic_store_16",
            Ir::AtomicSwap => "__atomic_exchange_16",
            Ir::AtomicAdd => "__atomic_fetch_add_16",
            _ => {
                let operands = self.function.operands(node);
                let (address, expected, new) =
                    (self.value(operands[0]), self.pair(operands[1]), self.pair(operands[2]));
                let old = self.new_halves(Type::I128);
                let inputs = [expected[0], expected[1], new[0], new[1], address].into_iter().zip(2..);
                let outputs = old.into_iter().zip(0..).map(|(value, number)| written_to(value, general(number)));
                let all: Vec<_> =
                    inputs.map(|(value, number)| read_from(value, general(number))).chain(outputs).collect();
                self.emit_with(Inst::bare(Op::PairSwapLoop), &all, set_of(&[general(0), general(1), general(7)]));
                return old;
            }
        };
        self.atomic_by_runtime(name, node)
    }

    fn allocate(&mut self, node: Node) -> Reg {
        let (size, align) =
            (self.value(self.function.operand(node, 0)), (self.function.node(node).payload as i64).max(16));
        let round_up = |this: &mut Self, value, to: i64| {
            let padding = this.int(Type::I64, align - 1);
            let padded = this.compute(Op::Add, Type::I64, &[value, padding]);
            this.compute_with(Op::AndImm, Type::I64, padded, -to)
        };
        let size = round_up(self, size, 16);
        self.emit(match self.options.settings.has(Switches::PROBE_STACK) {
            true => Inst::new(Op::GrowStack, Size::X, &[size]),
            false => Inst::new(Op::SubExtended, Size::X, &[SP, SP, size]).modified(Modifier::Uxtx, 0),
        });
        let top = self.compute(Op::StackTop, Type::I64, &[]);
        if align == 16 { top } else { round_up(self, top, align) }
    }
}
