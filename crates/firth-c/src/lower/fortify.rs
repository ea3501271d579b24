//! What `_FORTIFY_SOURCE` is made of: the sizes of objects, the library functions that check them, and the attributes
//! `error` and `warning`, which speak if a call outlives optimization.

use firth::ir::{self, Attributes, Node, Op, SizeQuestion};

use super::function::FunctionLowering;
use super::place::Value;
use super::symbol::is_defined;
use crate::diagnostic::{Severity, Warning};
use crate::tree::{ExprId, ExprKind, Flags, GlobalId, LocalId, StringFunction};
use crate::types::Type;

/// How seldom a check fails.
const NEVER: f32 = 1e-6;

impl FunctionLowering<'_, '_> {
    /// `__builtin_object_size`. Types show where a member ends, and only the optimizer can follow a pointer to its object.
    pub(super) fn object_size(&mut self, pointer: ExprId, kind: ExprId, at_run_time: bool) -> Node {
        let kind = self.unit.evaluate_integer(kind).unwrap_or(0);
        let innermost = kind & 1 != 0;
        let mut question = SizeQuestion::default();
        (question.at_least, question.at_run_time) = (kind & 2 != 0, at_run_time);
        (question.heeds_bounds, question.heeds_members) = (true, innermost);
        let known = |local| self.object_sizes.get(&local)?[usize::from(innermost)];
        let shown = self.unit.most_bytes_left(pointer, innermost, known).filter(|_| !question.at_least);
        let shown = self.size(shown.unwrap_or(question.safe_answer()));
        // The least that is left of the whole object says nothing about a member.
        if !self.options.optimize || innermost && question.at_least {
            return shown;
        }
        let pointer = self.scalar(pointer);
        let found = self.builder.object_size(pointer, question);
        if question.at_least { found } else { self.builder.binary(Op::UMin, found, shown) }
    }

    fn bounded(&mut self, address: Node, bytes: Node, is_member: bool) -> Node {
        self.builder.bounded(address, bytes, is_member)
    }

    /// The value of `pointer`, which is `&object`, with the sizes that the IR cannot see: those of a member, and of a
    /// variable whose definition the linker chooses.
    pub(super) fn bound_address(&mut self, mut address: Node, pointer: ExprId, object: ExprId) -> Node {
        let unit = self.unit;
        let whole = |&part: &ExprId| if let ExprKind::Member(base, _) = unit.kind(part) { Some(base) } else { None };
        if let Some(ExprKind::Global(id)) = std::iter::successors(Some(object), whole).last().map(|it| unit.kind(it))
            && let symbol = self.module.symbol(id)
            && (!is_defined(&unit.globals[id]) || !self.is_strong(symbol))
            && let Some(left) = unit.bytes_left_in_object(pointer, false, |_| None).filter(|&left| left > 0)
        {
            let bytes = self.size(left);
            address = self.bounded(address, bytes, false);
        }
        match self.types.array(unit.type_of(object)) {
            Some((element, _)) => self.bound_member(address, object, self.types.is_integer(element)),
            None => address,
        }
    }

    fn is_strong(&self, symbol: ir::Symbol) -> bool {
        !matches!(self.module.module.symbols[symbol].linkage, ir::Linkage::Weak | ir::Linkage::Common)
    }

    /// The result of converting `pointer` to the type `to`. Any member ends a string once it is seen as characters.
    pub(super) fn bound_conversion(&mut self, address: Node, pointer: ExprId, to: Type) -> Node {
        let is_text = |ty| self.types.is_integer(ty) && self.types.size_of(ty) == 1;
        match self.unit.kind(pointer) {
            ExprKind::AddressOf(object) if self.types.pointee(to).is_some_and(is_text) => {
                self.bound_member(address, object, true)
            }
            _ => address,
        }
    }

    /// A limit that is all ones hides that of any member through which this one was reached.
    fn bound_member(&mut self, address: Node, object: ExprId, holds_text: bool) -> Node {
        let ExprKind::Member(base, index) = self.unit.kind(object) else { return address };
        let has_end = holds_text && !self.unit.may_extend(base, index);
        let bytes = self.size(if has_end { self.types.size_of(self.unit.type_of(object)) } else { u64::MAX });
        self.bounded(address, bytes, true)
    }

    /// The result of a call through `callee`, bounded by its `alloc_size` where the call itself cannot carry that.
    pub(super) fn bound_allocation(&mut self, result: Value, callee: ExprId, arguments: &[(Value, Type)]) -> Value {
        let inner = |&expr: &ExprId| match self.unit.kind(expr) {
            ExprKind::AddressOf(inner) | ExprKind::Dereference(inner) | ExprKind::Convert(inner) => Some(inner),
            _ => None,
        };
        let named = std::iter::successors(Some(callee), inner).last().map(|expr| self.unit.kind(expr));
        let (Some(ExprKind::Global(id)), Value::Scalar(address)) = (named, result) else { return result };
        let (places, function) = (self.unit.globals[id].attributes.size_factors, &*self.builder.function);
        let is_marked = function.op(address) == Op::Call && {
            let attributes = function.call_attributes(address);
            attributes != attributes.without_sizes()
        };
        if places[0].is_none() || is_marked || self.builder.ty(address) != ir::Type::POINTER {
            return result;
        }
        let mut bytes = self.size(1);
        for place in places.into_iter().flatten() {
            let argument = arguments.get(usize::from(place.get()) - 1).filter(|entry| self.types.is_integer(entry.1));
            let Some(&(factor, _)) = argument else { return result };
            let factor = self.resize(factor.node(), ir::Type::I64, false);
            bytes = self.builder.binary(Op::Mul, bytes, factor);
        }
        Value::Scalar(self.bounded(address, bytes, false))
    }

    /// Bounds each pointer parameter for which the attribute `access` names another as its count of elements.
    pub(super) fn bound_parameters(&mut self, parameters: &[(LocalId, Type)]) {
        let counts = self.unit.globals[self.global].attributes.element_counts;
        for (&(pointer, _), count) in parameters.iter().zip(counts) {
            let Some(&(count, _)) = count.and_then(|place| parameters.get(usize::from(place.get()) - 1)) else {
                continue;
            };
            let [pointer_type, count_type] = [pointer, count].map(|local| self.unit.locals[local].ty);
            let Some(element) = self.types.pointee(pointer_type) else { continue };
            let each = if self.types.is_void(element) { 1 } else { self.types.size_of(element) };
            if each == 0 || !self.types.is_integer(count_type) || self.types.has_variable_size(element) {
                continue;
            }
            let [pointer, count] = [pointer, count].map(|local| self.local(local));
            let (address, count) = (self.load(pointer, pointer_type).node(), self.load(count, count_type).node());
            let count = self.resize(count, ir::Type::I64, self.types.is_signed(count_type));
            let bytes = self.builder.binary_int(Op::Mul, count, each as i64);
            let bounded = self.bounded(address, bytes, false);
            self.initialize_with(pointer, pointer_type, Value::Scalar(bounded));
        }
    }

    /// The result of a checking string function, in a form that shows it to point into the destination.
    pub(super) fn within_destination(&mut self, function: StringFunction, destination: Node, result: Node) -> Node {
        if !matches!(function, StringFunction::Stpcpy | StringFunction::Stpncpy) {
            return destination;
        }
        let length = self.builder.binary(Op::Sub, result, destination);
        let length = self.builder.unary(Op::Freeze, length);
        self.builder.binary(Op::PtrAdd, destination, length)
    }

    /// Ends the program if `length` is more than `room`. The operation that follows is then an ordinary one, which the
    /// optimizer understands, and the check folds away if the object is unknown or large enough.
    pub(super) fn check_room(&mut self, length: Node, room: Node) {
        let overflows = self.builder.binary(Op::ULt, room, length);
        if self.builder.function.constant(overflows) != Some(0) {
            let fatal = Attributes::NO_RETURN | Attributes::COLD;
            self.when(overflows, NEVER, |this| _ = this.call_runtime("__chk_fail", &[], Type::VOID, fatal));
        }
    }

    /// The function to call for a checking string function: the plain one, if optimization shows that nothing can
    /// overflow. That takes the same arguments but for the last, the room, which it leaves unread.
    pub(super) fn unless_safe(
        &mut self,
        function: StringFunction,
        checking: Node,
        arguments: &[(Value, Type)],
    ) -> Node {
        let (room, unlimited) = (arguments[arguments.len() - 1].0.node(), self.size(u64::MAX));
        let (plain, needed) = match function {
            StringFunction::Strcpy => ("strcpy", unlimited),
            StringFunction::Stpcpy => ("stpcpy", unlimited),
            StringFunction::Strcat => ("strcat", unlimited),
            StringFunction::Strncat => ("strncat", unlimited),
            StringFunction::Strncpy => ("strncpy", arguments[2].0.node()),
            StringFunction::Stpncpy => ("stpncpy", arguments[2].0.node()),
        };
        let fits = self.builder.binary(Op::ULe, needed, room);
        let is_settled = self.builder.convert(Op::IsConstant, ir::Type::Bool, fits);
        let is_safe = self.builder.binary(Op::And, is_settled, fits);
        let plain = self.module.runtime_function(plain);
        let plain = self.builder.symbol_address(plain);
        self.builder.select(is_safe, plain, checking)
    }

    /// Marks a call to a function that has the attribute `error` or `warning`.
    pub(super) fn complain_of_call(&mut self, call: ExprId, callee: GlobalId) {
        let (global, context) = (&self.unit.globals[callee], self.module.context);
        let Some(reason) = global.attributes.complaint else { return };
        let (severity, flag) = match global.attributes.has(Flags::FORBIDDEN) {
            true => (Some(Severity::Error), ""),
            false => {
                let location = self.unit.expressions[call].location;
                (context.severity_of(Warning::AttributeWarning, location), " [-Wattribute-warning]")
            }
        };
        let Some(severity) = severity else { return };
        let [name, reason] = [global.name, reason].map(|name| context.names.text(name));
        let kind = if flag.is_empty() { "error" } else { "warning" };
        // Linux's tests of its fortified functions look for the first words.
        let text = format!("call to '{name}' declared with attribute {kind}: {reason}{flag}");
        self.complain(text, severity);
    }

    /// Has `text` reported if the code at this place outlives optimization.
    pub(super) fn complain(&mut self, text: String, severity: Severity) {
        let message =
            self.module.private_data(format!(".Lcomplaint.{}", self.module.module.symbols.len()), text.into(), 1);
        let message = self.builder.symbol_address(message);
        self.builder.complain_if_kept(message, severity == Severity::Error);
    }
}
