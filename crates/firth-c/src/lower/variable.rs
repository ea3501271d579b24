//! Automatic objects: where they live, how they start, and what happens when their scope is left.

use firth::ir::{self, Node, Op, Slot, Variable};
use rustc_hash::FxHashMap;

use super::function::FunctionLowering;
use super::place::{Memory, Place, Value};
use super::shape::Shape;
use super::symbol::ARRAY_ALIGNMENT;
use crate::tree::{ExprId, ExprKind, InitialValue, Initializer, InitializerId, LabelId, LocalId};
use crate::types::{ArrayLength, Type};

/// A temporary of at most this size will be split into variables, and needs no lifetime markers.
const SMALL_OBJECT: u64 = 16;

/// Every jump out of a scope ends the lives in it, so only this many at once have markers. Others last the whole call.
const MAX_MARKED_LIVES: usize = 128;

/// Something to do on leaving a variable's scope.
#[derive(Clone, Copy)]
pub(super) enum Exit {
    EndLife(Slot),
    Cleanup(ExprId),
    /// Frees a variable-length array, given the variable that holds the earlier stack pointer.
    RestoreStack(Variable),
    Nothing,
}

/// The slots of temporaries, which last until the end of their statement. Without optimization nothing would merge
/// them, so later statements use them again.
#[derive(Default)]
pub(super) struct Temporaries {
    live: Vec<Slot>,
    free: FxHashMap<(u64, u32), Vec<Slot>>,
}

impl<'a> FunctionLowering<'_, 'a> {
    pub(super) fn temporary(&mut self, ty: Type) -> Memory {
        let (size, align) = (self.types.size_of(ty), self.types.alignment_of(ty));
        let reused = self.temporaries.free.get_mut(&(size, align)).and_then(Vec::pop);
        let slot = reused.unwrap_or_else(|| self.builder.slot(size, align));
        if self.uses_variables && size > SMALL_OBJECT {
            self.builder.slot_begin(slot);
        }
        self.temporaries.live.push(slot);
        Memory::untyped(self.builder.slot_address(slot), align)
    }

    /// Runs `lower`, and ends the life of the temporaries that it makes.
    #[inline]
    pub(super) fn with_temporaries(&mut self, lower: impl FnOnce(&mut Self)) {
        let earlier = self.temporaries.live.len();
        lower(self);
        for index in earlier..self.temporaries.live.len() {
            let slot = self.temporaries.live[index];
            let shape = self.builder.function.slots[slot];
            if !self.options.optimize {
                self.temporaries.free.entry((shape.size, shape.align)).or_default().push(slot);
            } else if self.uses_variables && shape.size > SMALL_OBJECT && self.builder.is_open() {
                self.builder.slot_end(slot);
            }
        }
        self.temporaries.live.truncate(earlier);
    }

    /// Where a variable lives. That is decided at its first use, since a jump may pass its declaration.
    #[inline]
    pub(super) fn local(&mut self, id: LocalId) -> Place {
        match self.locals.get(&id).copied().unwrap_or_else(|| self.allocate(id)) {
            Place::Indirect(variable) => {
                let address = self.builder.read(variable);
                Place::Memory(self.object_at(address, self.unit.locals[id].ty))
            }
            place => place,
        }
    }

    fn allocate(&mut self, id: LocalId) -> Place {
        let local = &self.unit.locals[id];
        let (ty, size) = (local.ty, self.types.size_of(local.ty));
        let is_plain = !local.address_taken && !ty.is_volatile() && !ty.is_atomic();
        let place = match self.types.shape(ty) {
            Shape::Scalar(scalar) if is_plain && self.uses_variables => Place::Variable(self.builder.variable(scalar)),
            _ if self.types.has_variable_size(ty) => Place::Indirect(self.builder.variable(ir::Type::POINTER)),
            _ => {
                let preferred =
                    if self.types.is_array(ty) && size >= ARRAY_ALIGNMENT.into() { ARRAY_ALIGNMENT } else { 1 };
                let align = self.types.alignment_of(ty).max(local.alignment.unwrap_or(preferred));
                let slot = self.builder.slot(size, align);
                let address = self.builder.slot_address(slot);
                Place::Memory(Memory { align, ..self.object_at(address, ty) })
            }
        };
        self.locals.insert(id, place);
        place
    }

    /// The size of a type, which may be known only at run time.
    pub(super) fn size_of(&mut self, ty: Type) -> Node {
        let Some((element, length)) = self.types.array(ty).filter(|_| self.types.has_variable_size(ty)) else {
            return self.size(self.types.size_of(ty));
        };
        let count = match length {
            ArrayLength::Variable(length) => {
                let place = self.local(length);
                self.load(place, Type::SIZE).node()
            }
            ArrayLength::Fixed(length) => self.size(length),
            ArrayLength::Unknown => self.size(0),
        };
        let each = self.size_of(element);
        self.builder.binary(Op::Mul, count, each)
    }

    pub(super) fn declare(&mut self, id: LocalId, value: InitialValue) {
        self.describe_local(id);
        let local = &self.unit.locals[id];
        if !matches!(value, InitialValue::None) || self.types.has_variable_size(local.ty) {
            self.mark(local.location);
        }
        match self.locals.get(&id).copied().unwrap_or_else(|| self.allocate(id)) {
            Place::Indirect(variable) => self.allocate_array(id, variable),
            _ if self.options.no_stack_reuse => {}
            Place::Memory(memory)
                if self.uses_variables
                    && local.entered_in_order
                    && self.block_depth > 1
                    && self.exits.len() < MAX_MARKED_LIVES =>
            {
                let slot = self.builder.function.slot(memory.address).expect("a variable in memory has a slot");
                self.builder.slot_begin(slot);
                self.exits.push((id, Exit::EndLife(slot)));
            }
            _ => {}
        }
        match value {
            InitialValue::None => self.fill_uninitialized(id),
            // An initializer that can reach the variable through its address cannot be built in place. A jump back to
            // the declaration brings along the addresses that were taken later.
            InitialValue::Value(value)
                if local.address_taken_by_initializer || local.address_taken && !local.entered_in_order =>
            {
                let (value, place) = (self.value(value), self.local(id));
                self.initialize_with(place, local.ty, value);
            }
            InitialValue::Value(value) => {
                let place = self.local(id);
                self.initialize(place, local.ty, value);
            }
            InitialValue::Parts(initializer) => {
                let place = self.local(id);
                self.initialize_parts(place, local.ty, initializer);
            }
        }
        self.bind_local(id);
        if let Some(call) = local.cleanup {
            self.add_cleanup(id, call);
        }
    }

    /// Gives a variable that has no initializer the bytes that `-ftrivial-auto-var-init=` asks for.
    fn fill_uninitialized(&mut self, id: LocalId) {
        let Some(filler) = self.options.filler else { return };
        let (ty, place) = (self.unit.locals[id].ty, self.local(id));
        let memory = if let Place::Memory(memory) = place { memory } else { self.temporary(ty) };
        let byte = self.builder.int(ir::Type::I8, if self.types.is_bool(ty) { 0 } else { filler.into() });
        let length = self.size_of(ty);
        self.builder.fill(memory.address, byte, length, ir::Access::aligned(1));
        if let Place::Variable(_) = place {
            let value = self.load(Place::Memory(memory), ty);
            self.initialize_with(place, ty, value);
        }
    }

    fn allocate_array(&mut self, id: LocalId, variable: Variable) {
        let local = &self.unit.locals[id];
        let (saved, stack) = (
            self.builder.variable(ir::Type::POINTER),
            self.builder.operation(Op::StackSave, ir::Type::POINTER, &[], 0),
        );
        self.builder.write(saved, stack);
        self.exits.push((id, Exit::RestoreStack(saved)));
        let (size, align) =
            (self.size_of(local.ty), self.types.alignment_of(local.ty).max(local.alignment.unwrap_or(1)));
        let address = self.builder.operation(Op::Alloca, ir::Type::POINTER, &[size], align.max(ARRAY_ALIGNMENT).into());
        self.builder.write(variable, address);
        // Debuggers find the array through this copy of its address.
        if !self.options.optimize {
            let slot = self.builder.slot(ir::Type::POINTER.bytes().into(), ir::Type::POINTER.align());
            let pointer = self.builder.slot_address(slot);
            self.builder.store(pointer, address, ir::Access::aligned(ir::Type::POINTER.align()));
            self.module.descriptions.array_pointers.insert(id, pointer);
        }
    }

    /// Stack that `alloca` gives lasts until the function returns, so the arrays below it must last as long.
    pub(super) fn keep_stack(&mut self) {
        let since_last = self.exits.iter_mut().rev().take_while(|(_, exit)| !matches!(exit, Exit::Nothing));
        for (_, exit) in since_last.filter(|(_, exit)| matches!(exit, Exit::RestoreStack(_))) {
            *exit = Exit::Nothing;
        }
    }

    pub(super) fn compound_literal(&mut self, id: LocalId, initializer: InitializerId) -> Place {
        let local = &self.unit.locals[id];
        let is_scalar = matches!(self.types.shape(local.ty), Shape::Scalar(_));
        let place = if local.address_taken || is_scalar && self.uses_variables {
            self.local(id)
        } else {
            Place::Memory(self.temporary(local.ty))
        };
        self.initialize_parts(place, local.ty, initializer);
        place
    }

    /// Evaluates `expr` into an object that it cannot reach, building an aggregate in place where it can.
    pub(super) fn initialize(&mut self, place: Place, ty: Type, expr: ExprId) {
        if let (Place::Memory(memory), Shape::Memory) = (place, self.types.shape(ty))
            && !memory.volatile
            && memory.align >= self.types.alignment_of(ty)
        {
            match self.unit.kind(expr) {
                ExprKind::Call(callee, arguments) => {
                    self.call(expr, callee, arguments, Some(memory));
                    return;
                }
                ExprKind::CompoundLiteral(_, initializer) => return self.initialize_parts(place, ty, initializer),
                ExprKind::Conditional(test, yes, no) => {
                    return self.choose(test, [yes, no], |this, arm| this.initialize(place, ty, arm));
                }
                _ => {}
            }
        }
        let value = self.value(expr);
        self.initialize_with(place, ty, value);
    }

    /// Initialization is never atomic.
    pub(super) fn initialize_with(&mut self, place: Place, ty: Type, value: Value) {
        self.store(place, ty.unqualified(), value);
    }

    fn initialize_parts(&mut self, place: Place, ty: Type, initializer: InitializerId) {
        let initializer = &self.unit.initializers[initializer];
        let Place::Memory(memory) = place else { return self.initialize_variable(place, ty, initializer) };
        self.lay_background(memory, ty, initializer);
        let mut shared = FxHashMap::default();
        for item in &initializer.items {
            let part = Memory { typed: false, ..self.part_of(memory, item.offset) };
            let part = item.bits.map_or(Place::Memory(part), |bits| Place::Bits(part, bits, bits.bytes() as u8));
            // The object's address may be in use already, so no call writes its result straight into it.
            let value = match self.unit.kind(item.value) {
                _ if initializer.shares_values => *shared.entry(item.value).or_insert_with(|| self.value(item.value)),
                ExprKind::CompoundLiteral(..) => {
                    self.initialize(part, item.ty, item.value);
                    continue;
                }
                _ => self.value(item.value),
            };
            self.initialize_with(part, item.ty, value);
        }
    }

    /// Writes the constant bytes and the zeros that the items of an initializer leave uncovered.
    fn lay_background(&mut self, memory: Memory, ty: Type, initializer: &'a Initializer) {
        let whole = initializer.items.iter().filter(|item| item.bits.is_none());
        let covered: u64 = whole.map(|item| self.types.size_of(item.ty)).sum();
        let copied = initializer.bytes.len() as u64;
        if copied > 0 {
            let symbol = self.module.constant_symbol(&initializer.bytes, memory.align.min(ARRAY_ALIGNMENT));
            let source = Memory::untyped(self.builder.symbol_address(symbol), memory.align.min(ARRAY_ALIGNMENT));
            self.copy(memory, source, copied);
        }
        let length = match self.types.has_variable_size(ty) {
            true => self.size_of(ty),
            false if covered.max(copied) < initializer.size => self.size(initializer.size - copied),
            false => return,
        };
        let (rest, zero) = (self.part_of(memory, copied), self.builder.int(ir::Type::I8, 0));
        self.builder.fill(rest.address, zero, length, rest.access());
    }

    /// A scalar or a vector in braces.
    fn initialize_variable(&mut self, place: Place, ty: Type, initializer: &Initializer) {
        let (Place::Variable(variable), Shape::Scalar(scalar)) = (place, self.types.shape(ty)) else {
            unreachable!("only scalars live in variables");
        };
        let half = |bytes: &[u8]| bytes.iter().take(16).rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        let bits = [0, 16].map(|start| initializer.bytes.get(start..).map_or(0, half));
        let (mut whole, mut lanes) = (None, Vec::new());
        for item in &initializer.items {
            match self.scalar(item.value) {
                value if self.builder.ty(value) == scalar => whole = Some(value),
                value => lanes.push(((item.offset / self.types.size_of(item.ty)) as u32, value)),
            }
        }
        let whole = whole.unwrap_or_else(|| self.assemble(scalar, bits, &lanes));
        self.builder.write(variable, whole);
    }

    /// Runs `lower` in a new scope, and leaves that scope.
    pub(super) fn in_scope<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let (outside, bound) = (self.exits.len(), self.builder.scope());
        self.block_depth += 1;
        let result = lower(self);
        self.close_scope();
        self.block_depth -= 1;
        self.leave_scopes(outside);
        self.exits.truncate(outside);
        self.builder.return_to_scope(bound);
        result
    }

    /// Leaves the scopes that do not hold a label.
    pub(super) fn leave_scopes_for(&mut self, label: LabelId) {
        let position = self.unit.labels[label].position.unwrap_or(0);
        let staying = self.exits.iter().rposition(|&(local, _)| self.unit.locals[local].scope.contains(&position));
        self.leave_scopes(staying.map_or(0, |last| last + 1));
    }

    fn leave_scopes(&mut self, staying: usize) {
        for index in (staying..self.exits.len()).rev() {
            match self.exits[index].1 {
                _ if !self.builder.is_open() => return,
                Exit::EndLife(slot) => self.builder.slot_end(slot),
                Exit::Cleanup(call) => self.clean_up(call),
                Exit::RestoreStack(saved) => {
                    let stack = self.builder.read(saved);
                    self.builder.operation(Op::StackRestore, ir::Type::Void, &[stack], 0);
                }
                Exit::Nothing => {}
            }
        }
    }

    /// All that leaving every scope needs when the function returns.
    pub(super) fn run_cleanups(&mut self) {
        for index in (0..self.exits.len()).rev() {
            if let Exit::Cleanup(call) = self.exits[index].1 {
                self.clean_up(call);
            }
        }
    }
}
