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
        let found = self.builder.operation(Op::ObjectSize, ir::Type::I64, &[pointer], question.pack());
        if question.at_least { found } else { self.builder.binary(Op::UMin, found, shown) }
    }

    fn bounded(&mut self, address: Node, bytes: Node, is_member: bool) -> Node {
        self.builder.operation(Op::Bounded, ir::Type::POINTER, &[address, bytes], is_member.into())
    }

    /// The address of `object`, with its size where the IR cannot see that: in a member or in another unit.
    pub(super) fn bound_address(&mut self, address: Node, object: ExprId) -> Node {
        let ty = self.unit.type_of(object);
        let (bytes, is_member) = match (self.unit.kind(object), self.types.array(ty)) {
            // A limit that is all ones hides that of any member through which this one was reached.
            (ExprKind::Member(base, index), Some((element, _))) => {
                let holds_text = self.types.is_integer(element) && !self.unit.may_extend(base, index);
                (if holds_text { self.types.size_of(ty) } else { u64::MAX }, true)
            }
            (ExprKind::Global(global), _) if !is_defined(&self.unit.globals[global]) && !self.types.is_function(ty) => {
                let Some(size) = self.unit.size_of_variable(object).filter(|&size| size > 0) else { return address };
                (size, false)
            }
            _ => return address,
        };
        let bytes = self.size(bytes);
        self.bounded(address, bytes, is_member)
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
        let text = format!("'{}' is called: {}{flag}", context.names.text(global.name), context.names.text(reason));
        self.complain(text, severity);
    }

    /// Has `text` reported if the code at this place outlives optimization.
    pub(super) fn complain(&mut self, text: String, severity: Severity) {
        let message =
            self.module.private_data(format!(".Lcomplaint.{}", self.module.module.symbols.len()), text.into(), 1);
        let message = self.builder.symbol_address(message);
        self.builder.operation(Op::Complain, ir::Type::Void, &[message], (severity == Severity::Error).into());
    }
}
