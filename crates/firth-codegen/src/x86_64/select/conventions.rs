//! What [`Conventions`](crate::x86_64::Conventions) change about selection: how symbols and the canary are reached, how
//! the stack is aligned, and which registers exist.

use firth_ir::{Attributes, Node, RelocationModel, Symbol, SymbolKind, Type};

use super::{Selector, read_from};
use crate::Error;
use crate::x86_64::conventions::{CodeModel, Thunk};
use crate::x86_64::isa::*;
use firth_regalloc::RegisterSet;

impl Selector<'_> {
    /// Whether a symbol may lie out of the reach of a 32-bit distance.
    pub(super) fn is_far(&self, symbol: Symbol) -> bool {
        let conventions = &self.options.conventions;
        let Some(threshold) = conventions.large_data_threshold() else { return false };
        let data = &self.symbols[symbol];
        match data.kind {
            SymbolKind::Label => false,
            _ if conventions.model == CodeModel::Large => true,
            SymbolKind::Function => false,
            _ => !self.symbols.is_final(symbol) || data.data.as_ref().is_none_or(|data| data.size > threshold),
        }
    }

    /// The operand that calls a function: its own address, or the entry of the global offset table that holds it.
    /// A function of the runtime has no `symbol`.
    pub(super) fn callee(&self, anchor: impl Fn(Access) -> Anchor, symbol: Option<Symbol>) -> Operand {
        let conventions = &self.options.conventions;
        let binds_locally = symbol.is_some_and(|symbol| self.symbols.binds_locally(symbol));
        let avoids_plt = !conventions.uses_plt
            || self.must_bind_early()
            || symbol.is_some_and(|it| self.symbols[it].attributes.has(Attributes::NO_PLT));
        match conventions.model == CodeModel::Large || avoids_plt && !binds_locally {
            true => Address::at(anchor(Access::Got)).into(),
            false => anchor(Access::Plt).into(),
        }
    }

    /// A jump to the address `target`, within the function.
    pub(super) fn jump_through(&mut self, target: Reg, prefix: Prefix) {
        if self.needs_target_in_register() {
            // An operand that the instruction names could be given its spill slot.
            let jump = Inst::unary(Op::Jmp, Size::None, RAX).prefixed(prefix);
            self.emit_with(jump, &[read_from(target, RAX)], RegisterSet::EMPTY);
            // A thunk pushes a return address, which must not land on a slot in the red zone.
            self.code.frame.calls = true;
        } else {
            self.emit(Inst::unary(Op::Jmp, Size::None, target).prefixed(prefix));
        }
    }

    pub(super) fn needs_target_in_register(&self) -> bool {
        self.options.conventions.branch_thunk != Thunk::Keep || self.options.conventions.branches_through_registers
    }

    /// Where the stack protector's canary is. glibc and Linux keep it 40 bytes into a segment.
    pub(super) fn guard(&mut self) -> Address {
        let (guard, model) = (self.options.conventions.guard, self.options.conventions.model);
        if guard.is_global {
            let index = self.runtime_index("__stack_chk_guard");
            if self.symbols.relocation_model == RelocationModel::Static && model != CodeModel::Large {
                return Address::at(Anchor::Runtime(index, Access::Direct));
            }
            return Address::based(self.load(Type::I64, Address::at(Anchor::Runtime(index, Access::Got))), 0);
        }
        let segment = guard.segment.unwrap_or(if model == CodeModel::Kernel { Segment::Gs } else { Segment::Fs });
        match guard.symbol {
            Some(name) => Address { segment, ..Address::at(Anchor::Runtime(self.runtime_index(name), Access::Direct)) },
            None => Address { segment, displacement: guard.offset, ..Address::NULL },
        }
    }

    /// Adds to the frame what the entry hook and the stack's alignment ask of it.
    pub(super) fn apply_conventions(&mut self) {
        let (conventions, code) = (&self.options.conventions, &mut self.code);
        if conventions.hook.is_wanted && !conventions.hook.comes_first {
            (code.frame.has_frame_pointer, code.frame.calls) = (true, true);
        }
        code.notes.hook_is_far =
            self.symbols.relocation_model != RelocationModel::Static || conventions.model == CodeModel::Large;
        if conventions.clearing.is_some() {
            let function = self.function;
            code.notes.uses_x87 = function.nodes().any(|node| function.ty(node) == Type::F80);
            code.notes.x87_results =
                function.signature.results.iter().filter(|result| result.ty() == Type::F80).count();
        }
        let frame = &mut code.frame;
        if conventions.entry_alignment() == 16 && conventions.call_alignment <= 16 {
            return;
        }
        let spills_vectors = code.values.iter().any(|value| value.kind.bytes() >= 16);
        let others = [
            frame.align,
            if frame.calls { conventions.call_alignment } else { 0 },
            if spills_vectors || frame.is_dynamic { 16 } else { 0 },
        ];
        let needed = frame.slots.iter().map(|slot| slot.align).chain(others).max().unwrap_or(0);
        if needed > conventions.entry_alignment() {
            // A prologue forces only an alignment beyond the usual one.
            frame.align = needed.max(32);
        }
    }

    /// Refuses a node whose values live in registers that the code must not touch.
    pub(super) fn check_registers(&self, node: Node) -> Result<(), Error> {
        let conventions = &self.options.conventions;
        if conventions.has_vector_registers && conventions.has_x87 {
            return Ok(());
        }
        for ty in self.function.operands(node).iter().chain([&node]).map(|&value| self.ty(value)) {
            if ty == Type::F80 && !conventions.has_x87 {
                return Err(Error::new("this needs the x87 registers, which are turned off"));
            } else if (ty.is_float() || ty.is_vector()) && !conventions.has_vector_registers {
                return Err(Error::new("this needs the SSE registers, which are turned off"));
            }
        }
        Ok(())
    }
}
