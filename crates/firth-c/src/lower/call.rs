//! Calls.

use firth::ir::{Attributes, Convention, Node};
use firth_table::Run;
use smallvec::SmallVec;

use super::function::FunctionLowering;
use super::place::{Memory, Place, Value};
use super::symbol::call_attributes;
use crate::tree::{Builtin, ExprId, ExprKind, Flags, GlobalId};
use crate::types::{Signature, Type};

pub(super) type Arguments = SmallVec<[(Value, Type); 6]>;

/// All that a call needs besides its arguments.
struct Callee {
    address: Node,
    convention: Convention,
    result: Type,
    /// The number of named parameters, if the function may have an ellipsis.
    named: Option<usize>,
    attributes: Attributes,
    /// Whether it is known to take a vector of 64 bytes in memory, even from a caller with AVX-512.
    lacks_extra_wide: bool,
}

impl FunctionLowering<'_, '_> {
    /// A call, which leaves an aggregate result at `destination` if that is given.
    pub(super) fn call(&mut self, expr: ExprId, callee: ExprId, arguments: Run, destination: Option<Memory>) -> Value {
        let (unit, ty) = (self.unit, self.unit.type_of(expr));
        let (arguments, direct) = (unit.arguments.run(arguments), unit.direct_callee(callee));
        let builtin = unit.builtin_call(expr).map(|(builtin, _)| builtin);
        if let Some(builtin) = builtin.filter(|builtin| !builtin.may_call_library()) {
            return self.builtin(expr, builtin, arguments);
        }
        let pointer = direct.is_none().then(|| self.scalar(callee));
        let function_type = self.types.pointee(unit.type_of(callee));
        let signature = function_type.and_then(|ty| self.types.signature(ty)).expect("only functions are called");
        let mut values = self.arguments(arguments, signature);
        self.locate(unit.expressions[expr].location);
        direct.into_iter().for_each(|function| self.check_arguments(function, &values));
        if signature.microsoft {
            let address = pointer.unwrap_or_else(|| self.scalar(callee));
            return self.microsoft_call(address, &values, ty);
        }
        let target = match (direct, pointer) {
            (Some(function), _) => self.direct_callee(function, signature, arguments, &values),
            (None, address) => {
                let named = named_parameters(signature, values.len());
                Callee {
                    address: address.expect("it has been evaluated"),
                    convention: signature.convention,
                    result: ty,
                    named,
                    attributes: Attributes::NONE,
                    lacks_extra_wide: false,
                }
            }
        };
        let mut target = Callee { attributes: target.attributes | self.site_attributes(expr), ..target };
        direct.into_iter().for_each(|function| self.complain_of_call(expr, function));
        if let Some(Builtin::Checking(function)) = builtin {
            target.address = self.unless_safe(function, target.address, &values);
        }
        if let Some(nested) =
            direct.and_then(|function| unit.nesting.functions.get(&function)).filter(|nested| nested.has_chain)
        {
            values.insert(0, (Value::Scalar(self.display_of(nested.parent)), Type::VOID_POINTER));
            (target.named, target.attributes) =
                (target.named.map(|named| named + 1), target.attributes.without_sizes().without(Attributes::NO_MEMORY));
        }
        let emit = |this: &mut Self| this.emit_call(&target, &values, destination);
        match builtin {
            Some(builtin) => self.library_function(builtin, arguments, &values, emit),
            None if self.module.marks_bounds => {
                let result = emit(self);
                self.bound_allocation(result, callee, &values)
            }
            None => emit(self),
        }
    }

    /// C leaves the order open. Where it may show, it is GCC's: from the last to the first.
    fn arguments(&mut self, arguments: &[ExprId], signature: &Signature) -> Arguments {
        let mut values = Arguments::new();
        let first_effect = arguments.iter().position(|&argument| self.unit.expressions[argument].has_effects);
        for step in 0..arguments.len() {
            let index = if first_effect.is_some() { arguments.len() - 1 - step } else { step };
            let argument = arguments[index];
            match (self.unit.kind(argument), &self.forwarded) {
                // The builtin counts as an effect, so the list is being built backwards.
                (ExprKind::Builtin(Builtin::VaArgPack, _), Some(forwarded)) if index >= signature.parameters.len() => {
                    values.extend(forwarded.iter().rev().copied());
                }
                _ => {
                    let ty = signature.parameters.get(index).copied().unwrap_or(self.unit.type_of(argument));
                    let mut value = self.value(argument);
                    // An aggregate still lies where it was assigned to, which another argument may change.
                    if matches!(value, Value::Memory(_))
                        && self.may_be_assignment(argument)
                        && first_effect < Some(index)
                    {
                        value = Value::Memory(self.copy_to_temporary(value, ty));
                    }
                    values.push((value, ty.unqualified()));
                }
            }
        }
        if first_effect.is_some() {
            values.reverse();
        }
        values
    }

    fn may_be_assignment(&self, expr: ExprId) -> bool {
        let node = &self.unit.expressions[expr];
        node.has_effects && !matches!(node.kind, ExprKind::Call(..) | ExprKind::CompoundLiteral(..))
    }

    fn direct_callee(
        &mut self,
        id: GlobalId,
        signature: &Signature,
        arguments: &[ExprId],
        values: &Arguments,
    ) -> Callee {
        let (global, result) = (&self.unit.globals[id], signature.result);
        let extra: SmallVec<[Type; 6]> = values[signature.parameters.len()..].iter().map(|&(_, ty)| ty).collect();
        let (symbol, takes_extra) = self.module.callee(id, arguments, &extra, self.global);
        // Without a prototype in sight, the whole unit may still show that there is no ellipsis.
        let is_fixed = |known: &Signature| !known.variadic && (known.prototyped || global.body().is_some());
        let is_fixed = takes_extra || self.types.signature(global.ty).is_some_and(is_fixed);
        let named = named_parameters(signature, values.len()).filter(|_| !is_fixed);
        let mut attributes = call_attributes(global);
        if self.options.exceptions && global.attributes.has(Flags::NO_THROW) {
            attributes |= Attributes::NO_UNWIND;
        }
        // The ABI may split or move any other kind of argument, and the marks for sizes go by place.
        if values.iter().all(|&(_, ty)| {
            self.types.is_pointer(ty) || self.types.integer(ty).is_some() && self.types.size_of(ty) <= 8
        }) && self.types.is_pointer(result)
        {
            attributes |= global.attributes.code.without(global.attributes.code.without_sizes());
        }
        let lacks_extra_wide =
            self.module.has_extra_wide && global.body().is_some() && !self.module.holds_extra_wide(global);
        Callee {
            address: self.builder.symbol_address(symbol),
            convention: signature.convention,
            result,
            named,
            attributes,
            lacks_extra_wide,
        }
    }

    /// Calls a function of the C library or of the compiler's runtime.
    pub(super) fn call_runtime(
        &mut self,
        name: &'static str,
        arguments: &[(Value, Type)],
        result: Type,
        attributes: Attributes,
    ) -> Value {
        let symbol = self.module.runtime_function(name);
        self.call_symbol(symbol, arguments, result, attributes)
    }

    pub(super) fn call_symbol(
        &mut self,
        symbol: firth::ir::Symbol,
        arguments: &[(Value, Type)],
        result: Type,
        attributes: Attributes,
    ) -> Value {
        let callee = Callee {
            address: self.builder.symbol_address(symbol),
            convention: Convention::C,
            result,
            named: None,
            attributes,
            lacks_extra_wide: false,
        };
        self.emit_call(&callee, arguments, None)
    }

    fn emit_call(&mut self, callee: &Callee, arguments: &[(Value, Type)], destination: Option<Memory>) -> Value {
        let types: SmallVec<[Type; 8]> = arguments.iter().map(|&(_, ty)| ty).collect();
        let has_extra_wide = self.module.has_extra_wide;
        self.module.has_extra_wide &= !callee.lacks_extra_wide;
        let named = callee.named.filter(|_| callee.convention != Convention::PreserveNone);
        let signature = self.module.signature(callee.result, &types, named).with_convention(callee.convention);
        let in_memory = self.module.returns_through_memory(callee.result);
        let destination = in_memory.then(|| destination.unwrap_or_else(|| self.temporary(callee.result)));
        let mut nodes: SmallVec<[Node; 8]> = destination.iter().map(|memory| memory.address).collect();
        nodes.extend(arguments.iter().map(|&(value, ty)| self.pass(value, ty)));
        self.module.has_extra_wide = has_extra_wide;
        let results = self.guarded_call(callee.address, &signature, callee.attributes, &nodes);
        if callee.attributes.has(Attributes::NO_RETURN) {
            self.builder.unreachable();
        }
        match (destination, &results[..]) {
            (Some(memory), _) => self.load(Place::Memory(memory), callee.result),
            (None, &[real, imaginary]) => Value::Complex(real, imaginary),
            (None, &[only]) => self.passed_value(only, callee.result),
            (None, _) => Value::None,
        }
    }

    /// The node for an argument: a scalar, or the address of plain and well-aligned bytes.
    fn pass(&mut self, value: Value, ty: Type) -> Node {
        match value {
            Value::Scalar(node) if self.module.passed_scalar(ty).is_some() => node,
            Value::Memory(memory) if !memory.volatile && memory.align >= self.types.alignment_of(ty) => memory.address,
            _ => self.copy_to_temporary(value, ty).address,
        }
    }
}

/// A function without a prototype may have an ellipsis, and is called as if one followed all its arguments.
fn named_parameters(signature: &Signature, arguments: usize) -> Option<usize> {
    if signature.prototyped { signature.variadic.then_some(signature.parameters.len()) } else { Some(arguments) }
}
