//! Nested functions: building displays, following static chains, and trampolines. See [`crate::tree::Nesting`].
//!
//! A direct call passes the static chain as a first argument, so the optimizer inlines nested functions like any
//! others. Only an address needs more: a *trampoline* on the stack, which makes the stack executable, as with GCC.
//! It puts the display in a register, and jumps to a function that passes that on.
//!
//! A `goto` to the label of an enclosing function is a `long_jump`, with the label's number beside the buffer.

use firth::ir::{self, Access, Attributes, Node, Op, Symbol, SymbolData, SymbolKind};

use super::aarch64::LOADING_TRAMPOLINE;
use super::function::FunctionLowering;
use super::place::{Place, Value};
use super::x86_64::MOVING_TRAMPOLINE;
use crate::tree::{GlobalId, LabelId, LocalId, Shared};
use crate::types::Type;

const WORD: u32 = 8;
/// The bytes of a buffer for `set_jump`.
const JUMP_BUFFER: u32 = 5 * WORD;
const RARELY: f32 = 1e-3;

/// A trampoline: its size, its constant parts, where the two addresses go, and the register for the display.
pub(super) struct Trampoline {
    pub bytes: u64,
    pub opcodes: [(i64, ir::Type, i64); 3],
    pub places: [i64; 2],
    pub chain: &'static str,
}

const EXECUTABLE_STACK: &str = ".pushsection .note.GNU-stack, \"x\", @progbits\n.popsection";

impl FunctionLowering<'_, '_> {
    /// Fills this function's display, if it has one, once the parameters have their places.
    pub(super) fn build_display(&mut self) {
        let Some(things) = self.unit.nesting.displays.get(&self.global) else { return };
        let slot = self.builder.slot((things.len() as u64 + 1) * u64::from(WORD), WORD);
        self.display = Some(self.builder.slot_address(slot));
        if let Some(chain) = self.static_chain() {
            self.set_display_entry(0, chain);
        }
        for (index, &thing) in (1..).zip(things) {
            let address = match thing {
                // It is entered when it is allocated.
                Shared::Variable(id) if self.types.has_variable_size(self.unit.locals[id].ty) => continue,
                Shared::Variable(id) => {
                    let Place::Memory(memory) = self.local(id) else { unreachable!("its address is taken") };
                    memory.address
                }
                Shared::Trampoline(function) => self.trampoline(function),
                Shared::Landing(_) => {
                    let slot = self.builder.slot((JUMP_BUFFER + WORD).into(), WORD);
                    self.builder.slot_address(slot)
                }
            };
            self.set_display_entry(index, address);
        }
        self.await_jumps();
    }

    /// Lets nested functions jump to this one's labels. A jump brings back the stack pointer of this moment, so this is
    /// done again whenever the stack has grown.
    pub(super) fn await_jumps(&mut self) {
        let Some(labels) = self.unit.nesting.landings.get(&self.global) else { return };
        let (buffer, number) = self.landing(self.global);
        let returned = self.builder.set_jump(buffer);
        let has_jumped = self.builder.binary_int(Op::Ne, returned, 0);
        self.when(has_jumped, RARELY, |this| {
            let number = this.builder.load(ir::Type::I64, number, Access::aligned(WORD).volatile(true));
            let cases: Vec<_> =
                (0..).zip(labels).map(|(index, &label)| (index, index, this.label_block(label))).collect();
            this.builder.switch(number, cases[0].2, &cases[1..]);
        });
    }

    pub(super) fn jump_out(&mut self, owner: GlobalId, label: LabelId) {
        let index = self.unit.nesting.landings[&owner].iter().position(|&other| other == label);
        let ((buffer, number), index) = (self.landing(owner), self.size(index.expect("it is listed") as u64));
        self.builder.store(number, index, Access::aligned(WORD).volatile(true));
        self.builder.long_jump(buffer);
        self.builder.unreachable();
    }

    /// The addresses of a function's buffer, and of the number of the label to go to.
    fn landing(&mut self, owner: GlobalId) -> (Node, Node) {
        let buffer =
            self.shared_address(Shared::Landing(owner)).expect("a function that is jumped to shares its buffer");
        (buffer, self.builder.offset(buffer, JUMP_BUFFER.into()))
    }

    /// Tells the nested functions where a variable-length array lies.
    pub(super) fn share_array(&mut self, id: LocalId, address: Node) {
        if let Some(&(_, index)) = self.unit.nesting.places.get(&Shared::Variable(id)) {
            self.set_display_entry(index, address);
        }
    }

    fn set_display_entry(&mut self, index: usize, value: Node) {
        let display = self.display_of(self.global);
        let entry = self.builder.offset(display, index as i64 * i64::from(WORD));
        self.builder.store(entry, value, Access::aligned(WORD));
    }

    fn static_chain(&mut self) -> Option<Node> {
        self.unit
            .nesting
            .has_chain(self.global)
            .then(|| self.builder.param(self.module.returns_through_memory(self.result).into()))
    }

    /// The display of this function or of one around it.
    pub(super) fn display_of(&mut self, owner: GlobalId) -> Node {
        if owner == self.global {
            return self.display.expect("a function that shares something has a display");
        }
        let functions = &self.unit.nesting.functions;
        let mut display = self.static_chain().expect("a function that reaches out has a chain");
        let mut outer = functions[&self.global].parent;
        while outer != owner {
            display = self.builder.load(ir::Type::POINTER, display, Access::aligned(WORD));
            outer = functions[&outer].parent;
        }
        display
    }

    /// The address of a trampoline, or of a variable of an enclosing function.
    #[inline]
    pub(super) fn shared_address(&mut self, thing: Shared) -> Option<Node> {
        let &(owner, index) = self.unit.nesting.places.get(&thing)?;
        if owner == self.global && matches!(thing, Shared::Variable(_)) {
            return None;
        }
        let display = self.display_of(owner);
        let entry = self.builder.offset(display, index as i64 * i64::from(WORD));
        Some(self.builder.load(ir::Type::POINTER, entry, Access::aligned(WORD)))
    }

    fn trampoline(&mut self, function: GlobalId) -> Node {
        let form = if self.types.target.has_instruction_sets { MOVING_TRAMPOLINE } else { LOADING_TRAMPOLINE };
        let (slot, entry) = (self.builder.slot(form.bytes, WORD), self.trampoline_entry(function, form.chain));
        let code = self.builder.slot_address(slot);
        let opcodes = form.opcodes.map(|(offset, ty, bytes)| (offset, self.builder.int(ty, bytes)));
        let addresses =
            [(form.places[0], self.display_of(self.global)), (form.places[1], self.builder.symbol_address(entry))];
        for (offset, value) in opcodes.into_iter().chain(addresses) {
            let place = self.builder.offset(code, offset);
            self.builder.store(place, value, Access::aligned(1).volatile(true));
        }
        if self.types.target.has_instruction_cache {
            let range = [code, self.builder.offset(code, form.bytes as i64)]
                .map(|end| (Value::Scalar(end), Type::VOID_POINTER));
            self.call_runtime("__clear_cache", &range, Type::VOID, Attributes::NONE);
        }
        // The optimizer cannot see that running this code reads the display.
        self.machine_code(String::new(), &[("r", ir::Type::POINTER); 2], &[code, addresses[0].1], &["memory"]);
        if !self.module.module.assembly.iter().any(|text| text == EXECUTABLE_STACK) {
            self.module.module.assembly.push(EXECUTABLE_STACK.into());
        }
        code
    }

    /// Defines the function that a trampoline jumps to.
    fn trampoline_entry(&mut self, id: GlobalId, register: &str) -> Symbol {
        let (global, module) = (&self.unit.globals[id], &mut *self.module);
        let (Some(declared), Some(body)) = (self.types.signature(global.ty), global.body()) else {
            unreachable!("it is defined")
        };
        if declared.variadic {
            module
                .errors
                .push((global.location, "the address of a nested function with '...' is not supported".into()));
        }
        let types: Vec<Type> =
            std::iter::once(Type::VOID_POINTER).chain(body.parameters.iter().map(|&(_, ty)| ty)).collect();
        let (target, inner) =
            (module.symbol(id), module.signature(declared.result, &types, None).with_convention(declared.convention));
        let name = format!("{}.entry.{}", module.module.symbols[target].name, module.module.symbols.len());
        let symbol = module.module.declare(SymbolData::new(name, SymbolKind::Function, ir::Linkage::Internal));
        let mut function = ir::Function::new(
            module.signature(declared.result, &types[1..], None).with_convention(declared.convention),
        );
        function.target = module.target_settings(global, Some(register));
        let first = usize::from(module.returns_through_memory(declared.result));
        let options = &module.context.options;
        let mut entry = FunctionLowering::new(module, &mut function, options, id, declared.result);
        let chain = entry.read_register(register, Type::VOID_POINTER);
        let mut arguments: Vec<Node> = (0..inner.params.len() - 1).map(|index| entry.builder.param(index)).collect();
        arguments.insert(first, chain);
        let address = entry.builder.symbol_address(target);
        let results = entry.builder.call(address, &inner, Attributes::NONE, &arguments);
        entry.builder.ret(&results);
        module.module.define_function(symbol, function);
        symbol
    }
}
