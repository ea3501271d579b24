//! Atomic objects and builtins.
//!
//! An object of 1, 2, 4 or 8 bytes is accessed as an integer, whatever its type. Any other goes through `libatomic`,
//! as it does with GCC, so that both compilers' code takes the same locks. Only the `__sync` builtins, which must be
//! free of locks, use a compare-and-swap of 16 bytes if the processor has one.

use firth::ir::{self, Access, Attributes, Node, Op, Ordering};

use super::function::FunctionLowering;
use super::place::{Memory, Place, Value};
use super::shape::{Shape, integer_of_size};
use crate::tree::{AtomicOp, BinaryOp, Builtin, ExprId, ExprKind};
use crate::types::Type;

/// How often a compare-and-swap is expected to succeed.
const USUALLY: f32 = 0.95;

impl FunctionLowering<'_, '_> {
    /// The integer type through which an object can be accessed without a lock.
    fn atomic_word(&self, ty: Type) -> Option<ir::Type> {
        integer_of_size(self.types.size_of(ty)).filter(|word| word.bits() <= 64)
    }

    fn atomic_access(memory: Memory, word: ir::Type, ordering: Ordering) -> Access {
        Access::aligned(word.align()).volatile(memory.volatile).atomic(ordering)
    }

    /// The bits of a value as an integer of its size.
    pub(super) fn as_word(&mut self, value: Value, ty: Type, word: ir::Type) -> Node {
        if let Value::Scalar(node) = value {
            return self.bitcast(node, word);
        }
        let memory = self.spill(value, ty);
        self.builder.load(word, memory.address, memory.access())
    }

    pub(super) fn word_as(&mut self, word: Node, ty: Type) -> Value {
        if let Shape::Scalar(scalar) = self.shape(ty) {
            return Value::Scalar(self.bitcast(word, scalar));
        }
        let temporary = self.temporary(ty);
        self.builder.store(temporary.address, word, temporary.access());
        self.load(Place::Memory(temporary), ty.unqualified())
    }

    /// Calls one of `libatomic`'s functions, which take a size, some addresses and some orders.
    fn call_libatomic(
        &mut self,
        name: &'static str,
        ty: Type,
        places: &[Memory],
        orders: usize,
        result: Type,
    ) -> Value {
        let mut arguments = vec![(Value::Scalar(self.size(self.types.size_of(ty))), Type::SIZE)];
        arguments.extend(places.iter().map(|memory| (Value::Scalar(memory.address), Type::VOID_POINTER)));
        arguments.extend(std::iter::repeat_n(
            (Value::Scalar(self.builder.int(ir::Type::I32, Builtin::SEQUENTIAL_ORDER)), Type::INT),
            orders,
        ));
        self.call_runtime(name, &arguments, result, Attributes::NONE)
    }

    pub(super) fn atomic_load(&mut self, memory: Memory, ty: Type, ordering: Ordering) -> Value {
        let ordering =
            if matches!(ordering, Ordering::Relaxed | Ordering::Acquire) { ordering } else { Ordering::Sequential };
        let Some(word) = self.atomic_word(ty) else {
            let result = self.temporary(ty);
            self.call_libatomic("__atomic_load", ty, &[memory, result], 1, Type::VOID);
            return self.load(Place::Memory(result), ty);
        };
        let bits = self.builder.load(word, memory.address, Self::atomic_access(memory, word, ordering));
        self.word_as(bits, ty)
    }

    pub(super) fn atomic_store(&mut self, memory: Memory, ty: Type, value: Value, ordering: Ordering) {
        let ordering =
            if matches!(ordering, Ordering::Relaxed | Ordering::Release) { ordering } else { Ordering::Sequential };
        let Some(word) = self.atomic_word(ty) else {
            let source = self.spill(value, ty);
            self.call_libatomic("__atomic_store", ty, &[memory, source], 1, Type::VOID);
            return;
        };
        let bits = self.as_word(value, ty, word);
        self.builder.store(memory.address, bits, Self::atomic_access(memory, word, ordering));
    }

    fn atomic_exchange(&mut self, memory: Memory, ty: Type, value: Value, ordering: Ordering) -> Value {
        let Some(word) = self.atomic_word(ty) else {
            let (source, result) = (self.spill(value, ty), self.temporary(ty));
            self.call_libatomic("__atomic_exchange", ty, &[memory, source, result], 1, Type::VOID);
            return self.load(Place::Memory(result), ty);
        };
        let bits = self.as_word(value, ty, word);
        let access = Self::atomic_access(memory, word, ordering);
        let old = self.builder.atomic_swap(memory.address, bits, access);
        self.word_as(old, ty)
    }

    /// Returns a `bool` for success. After a failure, `expected` holds the value that was found.
    fn compare_exchange(
        &mut self,
        memory: Memory,
        ty: Type,
        expected: Memory,
        desired: Value,
        ordering: Ordering,
    ) -> Node {
        let Some(word) = self.atomic_word(ty) else {
            let source = self.spill(desired, ty);
            let success =
                self.call_libatomic("__atomic_compare_exchange", ty, &[memory, expected, source], 2, Type::BOOL);
            return self.is_nonzero(success);
        };
        let new = self.as_word(desired, ty, word);
        self.swap_word(memory, expected, new, ordering)
    }

    /// [`Self::compare_exchange`] in one instruction.
    fn swap_word(&mut self, memory: Memory, expected: Memory, new: Node, ordering: Ordering) -> Node {
        let word = self.builder.ty(new);
        let old = self.builder.load(word, expected.address, expected.access());
        let access = Self::atomic_access(memory, word, ordering);
        let found = self.builder.compare_swap(memory.address, old, new, access);
        let failed = self.builder.binary(Op::Ne, found, old);
        self.when(failed, 1.0 - USUALLY, |this| this.builder.store(expected.address, found, expected.access()));
        self.not(failed)
    }

    /// Replaces a value with what `compute` makes of it, trying until no other thread comes between. Returns both.
    fn update_by_retrying(
        &mut self,
        memory: Memory,
        ty: Type,
        ordering: Ordering,
        compute: impl FnOnce(&mut Self, Value) -> Value,
    ) -> (Value, Value) {
        let first = self.atomic_load(memory, ty, Ordering::Relaxed);
        self.retry(first, ty, |this, previous, expected| {
            let new = compute(this, previous);
            (new, this.compare_exchange(memory, ty, expected, new, ordering))
        })
    }

    /// Repeats `attempt`, which gets the expected value and its place, and gives the new value and its success.
    fn retry(
        &mut self,
        first: Value,
        ty: Type,
        attempt: impl FnOnce(&mut Self, Value, Memory) -> (Value, Node),
    ) -> (Value, Value) {
        let (expected, again, done) = (self.copy_to_temporary(first, ty), self.builder.block(), self.builder.block());
        self.continue_in(again);
        let previous = self.load(Place::Memory(expected), ty);
        let (new, success) = attempt(self, previous, expected);
        self.builder.branch(success, done, again);
        self.builder.weigh(&[USUALLY, 1.0 - USUALLY]);
        self.builder.switch_to(done);
        (previous, new)
    }

    fn fetch_and_add(&mut self, memory: Memory, amount: Node, ordering: Ordering) -> (Value, Value) {
        let word = self.builder.ty(amount);
        let previous = self.builder.atomic_add(memory.address, amount, Self::atomic_access(memory, word, ordering));
        (Value::Scalar(previous), Value::Scalar(self.builder.binary(Op::Add, previous, amount)))
    }

    /// A compound assignment to an atomic object, whose arithmetic wraps (C17 7.17.7.5). `compute` evaluates `value`.
    pub(super) fn atomic_modify(
        &mut self,
        memory: Memory,
        ty: Type,
        mut value: ExprId,
        compute: impl FnOnce(&mut Self, Value) -> Value,
    ) -> (Value, Value) {
        if let ExprKind::Convert(inner) = self.unit.kind(value) {
            value = inner;
        }
        let is_word = |ty| self.types.is_integer(ty) && !self.types.is_bool(ty);
        let adds = matches!(self.unit.kind(value), ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, ..));
        let word = self.atomic_word(ty).filter(|_| adds && is_word(ty) && is_word(self.unit.type_of(value)));
        let wraps = std::mem::replace(&mut self.signed_overflow_wraps, true);
        let result = match word {
            // What the assignment would make of zero is what it adds to any value.
            Some(word) => {
                let zero = self.builder.int(word, 0);
                let amount = compute(self, Value::Scalar(zero)).node();
                self.fetch_and_add(memory, amount, Ordering::Sequential)
            }
            None => self.update_by_retrying(memory, ty, Ordering::Sequential, compute),
        };
        self.signed_overflow_wraps = wraps;
        result
    }

    fn atomic_update(
        &mut self,
        op: AtomicOp,
        memory: Memory,
        ty: Type,
        operand: Node,
        ordering: Ordering,
    ) -> (Value, Value) {
        if matches!(op, AtomicOp::Add | AtomicOp::Subtract) && self.atomic_word(ty).is_some() {
            let zero = self.builder.int(self.builder.ty(operand), 0);
            let amount = self.updated(op, zero, operand);
            return self.fetch_and_add(memory, amount, ordering);
        }
        self.update_by_retrying(memory, ty, ordering, |this, previous| {
            Value::Scalar(this.updated(op, previous.node(), operand))
        })
    }

    fn updated(&mut self, op: AtomicOp, previous: Node, operand: Node) -> Node {
        let operation = match op {
            AtomicOp::Add => Op::Add,
            AtomicOp::Subtract => Op::Sub,
            AtomicOp::And | AtomicOp::Nand => Op::And,
            AtomicOp::Or => Op::Or,
            AtomicOp::Xor => Op::Xor,
        };
        let result = self.builder.binary(operation, previous, operand);
        if op == AtomicOp::Nand { self.builder.binary_int(Op::Xor, result, -1) } else { result }
    }

    /// A `__sync` builtin on 16 bytes. All but a compare-and-swap retry one, starting from a guess of zero.
    fn legacy_on_pair(&mut self, builtin: Builtin, memory: Memory, ty: Type, values: &[Value]) -> Value {
        let (word, operand) = (ir::Type::I128, values[0].node());
        if builtin == Builtin::AtomicCompareExchange {
            let success = self.swap_word(memory, self.object_at(operand, ty), values[1].node(), Ordering::Sequential);
            return Value::Scalar(self.builder.convert(Op::ZeroExtend, ir::Type::I8, success));
        }
        let guess = Value::Scalar(self.builder.int(word, 0));
        let (previous, new) = self.retry(guess, ty, |this, previous, expected| {
            let new = match builtin {
                Builtin::AtomicUpdate { op, .. } => this.updated(op, previous.node(), operand),
                _ => operand,
            };
            (Value::Scalar(new), this.swap_word(memory, expected, new, Ordering::Sequential))
        });
        match builtin {
            Builtin::AtomicStore => Value::None,
            Builtin::AtomicUpdate { yields_previous: false, .. } => new,
            _ => previous,
        }
    }

    /// An order that is not constant is taken for the strongest.
    fn ordering(&mut self, order: ExprId) -> Ordering {
        self.discard(order);
        match self.unit.evaluate_integer(order).map(|order| order & 0xffff) {
            Some(0) => Ordering::Relaxed,
            Some(1 | 2) => Ordering::Acquire,
            Some(3) => Ordering::Release,
            Some(4) => Ordering::AcquireRelease,
            _ => Ordering::Sequential,
        }
    }

    pub(super) fn atomic_builtin(&mut self, builtin: Builtin, arguments: &[ExprId]) -> Value {
        let (&order, operands) = arguments.split_last().expect("the order comes last");
        let values: smallvec::SmallVec<[Value; 3]> = operands.iter().map(|&operand| self.value(operand)).collect();
        let ordering = self.ordering(order);
        let Some(ty) = operands.first().and_then(|&object| self.types.pointee(self.unit.type_of(object))) else {
            let fence = if builtin == Builtin::SignalFence || ordering == Ordering::Relaxed {
                Ordering::NotAtomic
            } else {
                ordering
            };
            self.builder.fence(fence);
            return Value::None;
        };
        let memory = self.object_at(values[0].node(), ty);
        let is_legacy =
            self.unit.evaluate_integer(order).is_some_and(|order| order as i64 & Builtin::LEGACY_ORDER != 0);
        if is_legacy && self.types.size_of(ty) == 16 && self.swaps_pairs() {
            return self.legacy_on_pair(builtin, memory, ty, &values[1..]);
        }
        let result = match builtin {
            Builtin::AtomicLoad => self.atomic_load(memory, ty, ordering),
            Builtin::AtomicExchange => self.atomic_exchange(memory, ty, values[1], ordering),
            Builtin::AtomicCompareExchange => {
                let success =
                    self.compare_exchange(memory, ty, self.object_at(values[1].node(), ty), values[2], ordering);
                Value::Scalar(self.builder.convert(Op::ZeroExtend, ir::Type::I8, success))
            }
            Builtin::AtomicUpdate { op, yields_previous } => {
                let (previous, new) = self.atomic_update(op, memory, ty, values[1].node(), ordering);
                if yields_previous { previous } else { new }
            }
            _ => {
                self.atomic_store(memory, ty, values[1], ordering);
                return Value::None;
            }
        };
        if is_legacy && self.updates_in_two_steps() {
            self.builder.fence(Ordering::Sequential);
        }
        result
    }
}
