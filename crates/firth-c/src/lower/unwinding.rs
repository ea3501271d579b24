//! `-fexceptions`: cleanups also run when an exception, `pthread_exit` or a cancellation unwinds their frame.
//!
//! C catches nothing, and a cleanup needs nothing but its variable's address. So there are no landing pads, and the CFG
//! has no hidden edges. A function that has cleanups keeps those in scope on a list in its frame:
//!
//! ```text
//! count | function, variable | function, variable | ...      the outermost first
//! ```
//!
//! The unwinder calls a frame's *personality routine* just before it leaves that frame (Itanium C++ ABI, "Exception
//! Handling", 1.6). Ours runs the list from its end, and lets the unwinder go on. Each object has its own copy, so no
//! runtime library is needed besides the unwinder.

use firth::ir::{self, Access, Attributes, Builder, Node, Op, Signature, Slot, Symbol, SymbolData, SymbolKind};
use rustc_hash::FxHashMap;

use super::ModuleLowering;
use super::function::FunctionLowering;
use super::place::Place;

use crate::tree::{ExprId, ExprKind, GlobalId, LocalId};
use crate::types::Type;

const WORD: i64 = 8;
const ENTRY_BYTES: i64 = 2 * WORD;

/// `_UA_CLEANUP_PHASE` and `_URC_CONTINUE_UNWIND`.
const CLEANUP_PHASE: i64 = 2;
const CONTINUE_UNWINDING: i64 = 8;

fn word() -> Access {
    Access::aligned(WORD as u32)
}

/// One function's list.
pub(super) struct CleanupList {
    slot: Slot,
    /// The place of each cleanup call on the list.
    places: FxHashMap<ExprId, i64>,
}

/// The functions that a module has for its lists.
#[derive(Default)]
pub(super) struct UnwindingSupport {
    personality: Option<Symbol>,
    adapters: FxHashMap<GlobalId, Symbol>,
}

impl FunctionLowering<'_, '_> {
    /// Gives the function an empty list, before anything can throw.
    pub(super) fn start_cleanup_list(&mut self) {
        let (slot, personality) = (self.builder.slot(WORD as u64, WORD as u32), self.module.personality());
        self.cleanup_list = Some(CleanupList { slot, places: FxHashMap::default() });
        self.set_cleanup_count(slot, 0);
        let operands = [self.builder.symbol_address(personality), self.builder.slot_address(slot)];
        self.builder.operation(Op::OnUnwind, ir::Type::Void, &operands, 0);
    }

    /// The list's slot and its length here, if the function has one.
    fn cleanup_count(&self) -> Option<(Slot, i64)> {
        let list = self.cleanup_list.as_ref()?;
        Some((list.slot, self.exits.cleanups.len() as i64))
    }

    fn set_cleanup_count(&mut self, slot: Slot, count: i64) {
        let (address, count) = (self.builder.slot_address(slot), self.builder.int(ir::Type::I64, count));
        self.builder.store(address, count, word());
    }

    /// Brings a variable's cleanup into scope.
    pub(super) fn add_cleanup(&mut self, local: LocalId, call: ExprId) {
        if let (Some((slot, place)), Some(list)) = (self.cleanup_count(), &mut self.cleanup_list) {
            list.places.insert(call, place);
            let size = &mut self.builder.function.slots[slot].size;
            *size = (*size).max((WORD + (place + 1) * ENTRY_BYTES) as u64);
            self.write_entry(local, call);
            self.set_cleanup_count(slot, place + 1);
        }
        self.exits.cleanups.push((local, call));
    }

    fn write_entry(&mut self, local: LocalId, call: ExprId) {
        let (Place::Memory(variable), ExprKind::Call(callee, _)) = (self.local(local), self.unit.kind(call)) else {
            unreachable!("a cleanup is a call with its variable's address");
        };
        let callee = self.unit.direct_callee(callee).expect("a cleanup is named");
        let (adapter, Some(list)) = (self.module.adapter(callee, self.global), &self.cleanup_list) else { return };
        let (start, offset) = (self.builder.slot_address(list.slot), WORD + list.places[&call] * ENTRY_BYTES);
        for (offset, value) in [(offset, self.builder.symbol_address(adapter)), (offset + WORD, variable.address)] {
            let address = self.builder.offset(start, offset);
            self.builder.store(address, value, word());
        }
    }

    /// Runs a cleanup in the ordinary way. It leaves the list first, lest it run again if it throws.
    pub(super) fn clean_up(&mut self, call: ExprId) {
        if let Some(list) = &self.cleanup_list {
            self.set_cleanup_count(list.slot, list.places[&call]);
        }
        self.discard(call);
    }

    /// Puts the list right where control may arrive from another scope: at a label, and after `setjmp`.
    pub(super) fn restate_cleanups(&mut self) {
        let Some((slot, count)) = self.cleanup_count() else { return };
        let may_be_skipped = |&(local, _): &(LocalId, ExprId)| !self.unit.locals[local].entered_in_order;
        for (local, call) in self.exits.cleanups.iter().rev().copied().filter(may_be_skipped).collect::<Vec<_>>() {
            self.write_entry(local, call);
        }
        self.set_cleanup_count(slot, count);
    }
}

impl ModuleLowering<'_> {
    fn support_function(
        &mut self,
        name: String,
        signature: Signature,
        build: impl FnOnce(&mut Self, &mut Builder<'_>),
    ) -> Symbol {
        let mut function = ir::Function::new(signature);
        (function.folds, function.rounding_math) = (self.context.options.optimize, self.context.options.rounding_math);
        function.trapping_math = !self.context.options.no_trapping_math;
        build(self, &mut Builder::new(&mut function));
        let mut data = SymbolData::new(name, SymbolKind::Function, ir::Linkage::Internal);
        data.attributes = Attributes::COLD | Attributes::NO_PROFILE;
        let symbol = self.module.declare(data);
        self.module.define_function(symbol, function);
        symbol
    }

    /// A `void (void *)` that calls `cleanup`, which may return anything, or exist only to be inlined.
    fn adapter(&mut self, cleanup: GlobalId, user: GlobalId) -> Symbol {
        if let Some(&known) = self.unwinding.adapters.get(&cleanup) {
            return known;
        }
        let (global, types) = (&self.unit.globals[cleanup], &self.unit.types);
        let declared = types.signature(global.ty).expect("a cleanup is a function");
        let name = format!("{}.unwind.{}", self.context.names.text(global.name), self.unwinding.adapters.len());
        let symbol = self.support_function(name, adapter_signature(), |this, builder| {
            let signature = this.signature(declared.result, &[Type::VOID_POINTER], declared.variadic.then_some(1));
            let result = this.returns_through_memory(declared.result).then(|| {
                let slot = builder.slot(types.size_of(declared.result), types.alignment_of(declared.result));
                builder.slot_address(slot)
            });
            let arguments: Vec<Node> = result.into_iter().chain([builder.param(0)]).collect();
            let callee = builder.symbol_address(this.callee(cleanup, &[], &[], user).0);
            builder.call(callee, &signature, Attributes::NONE, &arguments);
            builder.ret(&[]);
        });
        self.unwinding.adapters.insert(cleanup, symbol);
        symbol
    }

    fn personality(&mut self) -> Symbol {
        use ir::Type::{I32, I64};
        let known = self.unwinding.personality.unwrap_or_else(|| {
            let signature = Signature::new([I32, I32, I64, ir::Type::POINTER, ir::Type::POINTER], [I32]);
            self.support_function("cleanups.personality".into(), signature, Self::build_personality)
        });
        *self.unwinding.personality.insert(known)
    }

    fn build_personality(&mut self, builder: &mut Builder<'_>) {
        let (actions, frame) = (builder.param(1), builder.param(4));
        let [leaving, at_call, done] = [(); 3].map(|()| builder.block());
        let phase = builder.binary_int(Op::And, actions, CLEANUP_PHASE);
        let is_leaving = builder.binary_int(Op::Ne, phase, 0);
        builder.branch(is_leaving, leaving, done);

        // A signal may have stopped the function anywhere, and the list is only sure to be whole at its calls.
        builder.switch_to(leaving);
        let flag = builder.slot(4, 4);
        let flag = builder.slot_address(flag);
        self.ask_unwinder(builder, "_Unwind_GetIPInfo", &[frame, flag]);
        let flag = builder.load(ir::Type::I32, flag, Access::aligned(4));
        let is_interrupted = builder.binary_int(Op::Ne, flag, 0);
        builder.branch(is_interrupted, done, at_call);

        builder.switch_to(at_call);
        let list = self.find_list(builder, frame);
        run_list(builder, list, done);

        builder.switch_to(done);
        let verdict = builder.int(ir::Type::I32, CONTINUE_UNWINDING);
        builder.ret(&[verdict]);
    }

    /// The address of a frame's list, from the data that `on_unwind` leaves.
    fn find_list(&mut self, builder: &mut Builder<'_>, frame: Node) -> Node {
        let data = self.ask_unwinder(builder, "_Unwind_GetLanguageSpecificData", &[frame]);
        let [register, offset] = [0, 4].map(|offset| {
            let address = builder.offset(data, offset);
            builder.load(ir::Type::I32, address, Access::aligned(4))
        });
        let ([stack, other, join], base) = ([(); 3].map(|()| builder.block()), builder.variable(ir::Type::POINTER));
        let is_stack = builder.binary_int(Op::SLt, register, 0);
        builder.branch(is_stack, stack, other);
        for (block, name, arguments) in
            [(stack, "_Unwind_GetCFA", &[frame][..]), (other, "_Unwind_GetGR", &[frame, register])]
        {
            builder.switch_to(block);
            let value = self.ask_unwinder(builder, name, arguments);
            builder.write(base, value);
            builder.jump(join);
        }
        builder.switch_to(join);
        let (base, offset) = (builder.read(base), builder.convert(Op::SignExtend, ir::Type::I64, offset));
        builder.binary(Op::Add, base, offset)
    }

    fn ask_unwinder(&mut self, builder: &mut Builder<'_>, name: &'static str, arguments: &[Node]) -> Node {
        let signature = Signature::new(arguments.iter().map(|&argument| builder.ty(argument)), [ir::Type::POINTER]);
        let callee = builder.symbol_address(self.runtime_function(name));
        builder.call(callee, &signature, Attributes::NONE, arguments)[0]
    }
}

fn adapter_signature() -> Signature {
    Signature::new([ir::Type::POINTER], [])
}

/// Takes the last entry off the list and calls it, until none is left.
fn run_list(builder: &mut Builder<'_>, list: Node, done: ir::Block) {
    let [top, body] = [(); 2].map(|()| builder.block());
    builder.jump(top);
    builder.switch_to(top);
    let count = builder.load(ir::Type::I64, list, word());
    let is_empty = builder.binary_int(Op::Eq, count, 0);
    builder.branch(is_empty, done, body);

    builder.switch_to(body);
    let place = builder.binary_int(Op::Sub, count, 1);
    builder.store(list, place, word());
    let distance = builder.binary_int(Op::Mul, place, ENTRY_BYTES);
    let entry = builder.binary(Op::PtrAdd, list, distance);
    let [function, variable] = [WORD, 2 * WORD].map(|offset| {
        let address = builder.offset(entry, offset);
        builder.load(ir::Type::POINTER, address, word())
    });
    builder.call(function, &adapter_signature(), Attributes::NONE, &[variable]);
    builder.jump(top);
}
