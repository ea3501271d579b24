//! The operations on atomics, lanes, the stack and the frame, each with typed arguments in place of its payload.

use super::Builder;
use crate::{Access, Node, Op, Ordering, SizeQuestion, TrapCode, Type};

/// No guard of a stack is smaller than this.
const PAGE: usize = 4096;

impl Builder<'_> {
    /// Copies `length` bytes (an `i64`) between places that may overlap.
    pub fn move_bytes(&mut self, to: Node, from: Node, length: Node, access: Access) {
        self.operation(Op::Move, Type::Void, &[to, from, length], access.pack());
    }

    /// Stores a value atomically, and gives the old one.
    pub fn atomic_swap(&mut self, address: Node, value: Node, access: Access) -> Node {
        self.operation(Op::AtomicSwap, self.ty(value), &[address, value], access.pack())
    }

    /// Adds to memory atomically, and gives the old value.
    pub fn atomic_add(&mut self, address: Node, value: Node, access: Access) -> Node {
        self.operation(Op::AtomicAdd, self.ty(value), &[address, value], access.pack())
    }

    /// Stores `new` if memory holds `expected`, atomically, and gives what it held.
    pub fn compare_swap(&mut self, address: Node, expected: Node, new: Node, access: Access) -> Node {
        self.operation(Op::CompareSwap, self.ty(new), &[address, expected, new], access.pack())
    }

    /// A fence. With an ordering that is not atomic, it holds back only the compiler.
    pub fn fence(&mut self, ordering: Ordering) {
        self.operation(Op::Fence, Type::Void, &[], Access::aligned(1).atomic(ordering).pack());
    }

    /// Hints that memory will be used. `locality` goes from 0, for once, to 3, for often.
    pub fn prefetch(&mut self, address: Node, locality: u8, for_writing: bool) {
        self.operation(Op::Prefetch, Type::Void, &[address], u64::from(locality.min(3)) + 4 * u64::from(for_writing));
    }

    /// One lane of a vector, whose lanes have the type `ty`.
    pub fn extract_lane(&mut self, ty: Type, vector: Node, lane: u32) -> Node {
        self.operation(Op::ExtractLane, ty, &[vector], lane.into())
    }

    /// A vector with one lane replaced.
    pub fn insert_lane(&mut self, vector: Node, value: Node, lane: u32) -> Node {
        self.operation(Op::InsertLane, self.ty(vector), &[vector, value], lane.into())
    }

    /// `left * right + addend`, rounded once.
    pub fn multiply_add(&mut self, [left, right, addend]: [Node; 3]) -> Node {
        self.operation(Op::FMulAdd, self.ty(left), &[left, right, addend], 0)
    }

    /// A pure operation that only the target knows, by the number that the target gives its name.
    pub fn intrinsic(&mut self, ty: Type, operands: &[Node], number: u64) -> Node {
        self.operation(Op::Intrinsic, ty, operands, number)
    }

    /// The same for one that reads or writes memory at an address among its operands.
    pub fn intrinsic_access(&mut self, ty: Type, operands: &[Node], number: u64) -> Node {
        self.operation(Op::IntrinsicAccess, ty, operands, number)
    }

    /// The bytes left in the object at an address, as far as optimization finds out.
    pub fn object_size(&mut self, address: Node, question: SizeQuestion) -> Node {
        self.operation(Op::ObjectSize, Type::I64, &[address], question.pack())
    }

    /// An address with at most so many bytes left in its object, or in its member, for [`Builder::object_size`].
    pub fn bounded(&mut self, address: Node, bytes: Node, is_member: bool) -> Node {
        self.operation(Op::Bounded, Type::POINTER, &[address, bytes], is_member.into())
    }

    /// Has the text of a datum reported, as a warning or an error, if this place outlives optimization.
    pub fn complain_if_kept(&mut self, text: Node, is_error: bool) {
        self.operation(Op::Complain, Type::Void, &[text], is_error.into());
    }

    /// So many bytes (an `i64`) of stack, until the function returns or the stack is restored.
    pub fn alloca(&mut self, size: Node, align: u32) -> Node {
        self.operation(Op::Alloca, Type::POINTER, &[size], align.into())
    }

    /// The stack pointer, for [`Builder::stack_restore`].
    pub fn stack_save(&mut self) -> Node {
        self.operation(Op::StackSave, Type::POINTER, &[], 0)
    }

    /// Frees each [`Builder::alloca`] since the stack pointer was saved.
    pub fn stack_restore(&mut self, saved: Node) {
        self.operation(Op::StackRestore, Type::Void, &[saved], 0);
    }

    /// The frame pointer.
    pub fn frame_address(&mut self) -> Node {
        self.operation(Op::FrameAddress, Type::POINTER, &[], 0)
    }

    /// Where the function returns to.
    pub fn return_address(&mut self) -> Node {
        self.operation(Op::ReturnAddress, Type::POINTER, &[], 0)
    }

    /// The base of this thread's storage.
    pub fn thread_pointer(&mut self) -> Node {
        self.operation(Op::ThreadPointer, Type::POINTER, &[], 0)
    }

    /// Sets up the `va_list` at an address.
    pub fn va_start(&mut self, list: Node) {
        self.operation(Op::VaStart, Type::Void, &[list], 0);
    }

    /// Fills a buffer of five words. Gives the `i32` 0, and 1 after a [`Builder::long_jump`].
    pub fn set_jump(&mut self, buffer: Node) -> Node {
        self.operation(Op::SetJump, Type::I32, &[buffer], 0)
    }

    /// Returns again from the [`Builder::set_jump`] that filled a buffer.
    pub fn long_jump(&mut self, buffer: Node) {
        self.operation(Op::LongJump, Type::Void, &[buffer], 0);
    }

    /// Names the frame's personality routine, and the address of a slot for it.
    pub fn on_unwind(&mut self, personality: Node, slot: Node) {
        self.operation(Op::OnUnwind, Type::Void, &[personality, slot], 0);
    }

    /// Stops the program.
    pub fn trap(&mut self) {
        self.operation(Op::Trap, Type::Void, &[], 0);
    }

    /// Ends the block with a trap that has a code.
    pub fn trap_with(&mut self, code: TrapCode) {
        if code == TrapCode::ABORT {
            let always = self.bits(Type::Bool, 1);
            self.trap_if(always, code);
        }
        self.operation(Op::Trap, Type::Void, &[], code.0.into());
        self.terminate(Op::Unreachable, &[], []);
    }

    /// Traps with [`TrapCode::STACK_OVERFLOW`] unless so many bytes of stack are left. Do this before calling code of
    /// the host's, in which an overflow could not be caught. It takes a load for each page.
    pub fn require_stack(&mut self, bytes: u32) {
        let top = self.stack_save();
        for above in (0..i64::from(bytes)).step_by(PAGE) {
            let address = self.binary_int(Op::Sub, top, above + PAGE as i64);
            self.load(Type::I8, address, Access::aligned(1).trapping(TrapCode::STACK_OVERFLOW));
        }
    }

    /// What the pinned register holds. The options must set one aside.
    pub fn get_pinned(&mut self) -> Node {
        self.operation(Op::GetPinned, Type::I64, &[], 0)
    }

    /// Puts an `i64` into the pinned register, where callees and callers find it.
    pub fn set_pinned(&mut self, value: Node) {
        self.operation(Op::SetPinned, Type::Void, &[value], 0);
    }

    /// `address` as a reference: a value that a garbage collector must find, and may change, during each call.
    ///
    /// Make one of each parameter, result or loaded value that is such an address, before the next call, and use only
    /// that from then on. It may go through variables. What is computed from it moves with it.
    pub fn reference(&mut self, address: Node) -> Node {
        self.operation(Op::Reference, Type::POINTER, &[address], 0)
    }

    /// Reads the lanes of a vector of type `ty` whose masks are set. The others are zero, and cannot fault.
    pub fn masked_load(&mut self, ty: Type, address: Node, masks: Node) -> Node {
        self.operation(Op::MaskedLoad, ty, &[address, masks], 0)
    }

    /// Writes the lanes of `vector` whose masks are set.
    pub fn masked_store(&mut self, address: Node, masks: Node, vector: Node) {
        self.operation(Op::MaskedStore, Type::Void, &[address, masks, vector], 0);
    }

    /// Adds an `i64` to a counter that only callees read. Such additions may be merged and moved out of loops.
    pub fn count(&mut self, address: Node, amount: Node, access: Access) {
        self.operation(Op::Count, Type::Void, &[address, amount], access.pack());
    }

    /// Whether optimization makes `value` a constant, as a `bool`.
    pub fn is_constant(&mut self, value: Node) -> Node {
        self.convert(Op::IsConstant, Type::Bool, value)
    }
}
