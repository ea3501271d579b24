//! Automatic objects and temporaries: where they live, and what their declarations do.

use firth::ir::{self, Node, Op, Slot, SlotContents, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::function::FunctionLowering;
use super::place::{Memory, Place};
use super::shape::Shape;
use super::symbol::ARRAY_ALIGNMENT;
use crate::diagnostic::Warning;
use crate::sanitizers::Checks;
use crate::tree::{InitialValue, LocalId};
use crate::types::{ArrayLength, Type};

/// A temporary of at most this size will be split into variables, and needs no lifetime markers.
const SMALL_OBJECT: u64 = 16;

/// The slots of temporaries, which last until the end of their statement. Without optimization nothing would merge
/// them, so later statements use them again.
#[derive(Default)]
pub(super) struct Temporaries {
    live: Vec<Slot>,
    free: FxHashMap<(u64, u32, SlotContents), Vec<Slot>>,
}

impl FunctionLowering<'_, '_> {
    pub(super) fn temporary(&mut self, ty: Type) -> Memory {
        if self.types.has_variable_size(ty) {
            let message = "a temporary of variable size, which this function needs, is not supported";
            self.module.errors.push((self.unit.globals[self.global].location, message.into()));
        }
        let (size, align) = (self.types.size_of(ty), self.types.alignment_of(ty));
        let contents = self.slot_contents(ty);
        let reused = self.temporaries.free.get_mut(&(size, align, contents)).and_then(Vec::pop);
        let slot = reused.unwrap_or_else(|| self.builder.slot_for(contents, size, align));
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
                self.temporaries.free.entry((shape.size, shape.align, shape.contents)).or_default().push(slot);
            } else if self.uses_variables && shape.size > SMALL_OBJECT && self.builder.is_open() {
                self.builder.slot_end(slot);
            }
        }
        self.temporaries.live.truncate(earlier);
    }

    /// Where a variable lives. That is decided at its first use, since a jump may pass its declaration.
    #[inline]
    pub(super) fn local(&mut self, id: LocalId) -> Place {
        if let Some(address) = self.shared_address(crate::tree::Shared::Variable(id)) {
            return Place::Memory(self.object_at(address, self.unit.locals[id].ty));
        }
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
        let place = match self.shape(ty) {
            Shape::Scalar(scalar) if is_plain && self.uses_variables => Place::Variable(self.builder.variable(scalar)),
            _ if self.types.has_variable_size(ty) => Place::Indirect(self.builder.variable(ir::Type::POINTER)),
            _ => {
                let is_long_array = self.types.is_array(ty) && size >= ARRAY_ALIGNMENT.into();
                let preferred = if is_long_array && !self.options.has_narrow_stack { ARRAY_ALIGNMENT } else { 1 };
                let align = self.types.alignment_of(ty).max(local.alignment.unwrap_or(preferred));
                let slot = self.builder.slot_for(self.slot_contents(ty), size, align);
                if let Some(name) = local.name.filter(|_| self.checks(Checks::ADDRESS)) {
                    let (context, names) = (self.module.context, &mut self.module.module.slot_names);
                    let line = context.sources.position(local.location).map_or(0, |position| position.line);
                    self.builder.function.slots[slot].name =
                        Some(names.push(format!("{}:{line}", context.names.text(name))));
                }
                let address = self.builder.slot_address(slot);
                Place::Memory(Memory { align, ..self.object_at(address, ty) })
            }
        };
        self.locals.insert(id, place);
        place
    }

    /// The size of a type, which may be known only at run time.
    pub(super) fn size_of(&mut self, ty: Type) -> Node {
        if let Some(layout) = self.types.record(ty).and_then(|record| record.variable.as_ref()) {
            return self.hidden_size(layout.size);
        }
        let Some((element, length)) = self.types.array(ty).filter(|_| self.types.has_variable_size(ty)) else {
            return self.size(self.types.size_of(ty));
        };
        let count = match length {
            ArrayLength::Variable(length) => self.hidden_size(length),
            ArrayLength::Fixed(length) => self.size(length),
            ArrayLength::Unknown => self.size(0),
        };
        let each = self.size_of(element);
        self.builder.binary(Op::Mul, count, each)
    }

    pub(super) fn hidden_size(&mut self, id: LocalId) -> Node {
        let place = self.local(id);
        self.load(place, Type::SIZE).node()
    }

    pub(super) fn declare(&mut self, id: LocalId, value: InitialValue) {
        self.describe_local(id);
        let local = &self.unit.locals[id];
        self.has_guarded_array |= !self.options.optimize
            && self.options.protects_stack
            && self.slot_contents(local.ty) != SlotContents::Scalars;
        if !matches!(value, InitialValue::None) || self.types.has_variable_size(local.ty) {
            self.mark(local.location);
        }
        match self.locals.get(&id).copied().unwrap_or_else(|| self.allocate(id)) {
            Place::Indirect(variable) => self.allocate_array(id, variable),
            _ if self.options.no_stack_reuse => {}
            Place::Memory(memory) if self.shares_stack(id) => {
                let slot = self.builder.function.slot(memory.address).expect("a variable in memory has a slot");
                self.begin_life(id, slot);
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

    /// Whether a variable in memory is worth the markers that let other blocks use its bytes.
    fn shares_stack(&self, id: LocalId) -> bool {
        let local = &self.unit.locals[id];
        let is_worthwhile =
            self.uses_variables || !self.options.optimize && self.types.size_of(local.ty) > SMALL_OBJECT;
        let is_worthwhile = if self.checks(Checks::ADDRESS) { !self.options.no_scope_checks } else { is_worthwhile };
        is_worthwhile
            && local.entered_in_order
            && self.block_depth > 1
            && !self.unit.nesting.landings.contains_key(&self.global)
    }

    /// What the stack protector needs to know about an object of this type, if it may guard this function.
    pub(super) fn slot_contents(&self, ty: Type) -> SlotContents {
        let is_forced = self.unit.globals[self.global].attributes.code.has(ir::Attributes::CANARY);
        if !self.options.protects_stack && !is_forced || self.types.is_scalar(ty) {
            return SlotContents::Scalars;
        }
        if self.types.array(ty).is_some_and(|(element, _)| self.types.size_of(element) == 1) {
            return SlotContents::Characters;
        }
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            if self.types.is_array(ty) {
                return SlotContents::Array;
            }
            let fields = self.types.record(ty).into_iter().flat_map(|record| &record.fields);
            pending.extend(fields.map(|field| field.ty).filter(|&ty| seen.insert(ty)));
        }
        SlotContents::Scalars
    }

    fn allocate_array(&mut self, id: LocalId, variable: Variable) {
        let local = &self.unit.locals[id];
        self.save_stack(id);
        let (size, align) =
            (self.size_of(local.ty), self.types.alignment_of(local.ty).max(local.alignment.unwrap_or(1)));
        self.check_stack_growth(Warning::VlaLargerThan, size, local.location);
        let address = self.builder.alloca(size, align.max(ARRAY_ALIGNMENT));
        self.builder.write(variable, address);
        self.share_array(id, address);
        self.await_jumps();
        // Debuggers find the array through this copy of its address.
        if !self.options.optimize {
            let slot = self.builder.slot(ir::Type::POINTER.bytes().into(), ir::Type::POINTER.align());
            let pointer = self.builder.slot_address(slot);
            self.builder.store(pointer, address, ir::Access::aligned(ir::Type::POINTER.align()));
            self.module.descriptions.array_pointers.insert(id, pointer);
        }
    }
}
